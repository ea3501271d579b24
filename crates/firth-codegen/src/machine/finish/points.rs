//! What a debugger should see at each step of the allocated code: a position, and a place for each variable.
//!
//! It is worked out while the code is still in SSA form. From then on an instruction's `position` is the number of its
//! *point*, so it stays true when blocks are copied and ordered.
//!
//! A step that has no position of its own, or that has been displaced, shows the state of the nearest step in its
//! block that runs when the source says.

use std::ops::Range;

use firth_ir::internal::*;
use firth_ir::snapshot::{Formula, FormulaId, Inlining, Snapshot, Snapshots, Standing};
use firth_ir::{Function, Handle, Node, Position, Slot};
use firth_regalloc::{self as regalloc, Allocation, Edit, Location, Origin, VirtualReg};
use rustc_hash::FxHashMap;

use super::Frame;
use crate::machine::{Anchor, Code, Instruction, Meanings, Purpose, Reg, Spot, source_position};
use crate::variables::holdings::{Holdings, Steps};
use crate::variables::memo::{Consulted, Memo};
use crate::variables::places::{self, Held, Machine};
use crate::variables::{CallSite, Instance, Place, Term, Whereabouts};

/// A range of [`Points::seen`].
pub(super) type View = Range<u32>;

#[derive(Clone)]
pub(super) struct Point {
    pub position: Position,
    pub inlining: Inlining,
    /// Whether the variables are those of its own position, so that a debugger may stop there.
    pub is_exact: bool,
    /// The variables before the step, and those while it is under way.
    pub before: View,
    pub within: View,
}

impl Point {
    pub const UNKNOWN: Point =
        Point { position: Position::NONE, inlining: Inlining::NONE, is_exact: false, before: 0..0, within: 0..0 };
}

pub(super) struct Points {
    /// That of the function's first instruction is the first. One for each step follows.
    pub points: Vec<Point>,
    pub seen: Vec<(Instance, Place)>,
    /// The points that are calls. Their ends are yet to be filled in.
    pub calls: FxHashMap<u32, CallSite>,
    /// All but the sightings and the calls.
    pub whereabouts: Whereabouts,
}

impl Points {
    pub fn new<I: Instruction>(
        function: &Function,
        code: &Code<I>,
        allocation: &Allocation,
        frame: &impl Frame<I>,
    ) -> Option<Points> {
        let (snapshots, meanings) = (function.snapshots()?, code.meanings.as_ref()?);
        let registers = places::wanted_nodes(function, snapshots).into_iter().flat_map(|node| meanings.of(node));
        let wanted = registers.chain(meanings.params.iter().flatten().copied()).filter(|reg| reg.is_virtual());
        let steps = Steps::new(code, allocation, wanted.map(VirtualReg::from).collect());
        let whereabouts = Whereabouts { inlinings: snapshots.inlinings.clone(), ..Whereabouts::default() };
        let first_spill = (code.frame.slots.len() - allocation.slot_sizes().len()) as u32;
        let mut surveyor = Surveyor {
            state: State {
                code,
                meanings,
                frame,
                first_spill,
                holdings: Holdings::default(),
                arrivals: Vec::new(),
                consulted: Consulted::default(),
            },
            out: Points { points: vec![Point::UNKNOWN], seen: Vec::new(), calls: FxHashMap::default(), whereabouts },
            instances: FxHashMap::default(),
            memo: Memo::new(snapshots.formulas.len()),
            places: FxHashMap::default(),
            terms: Vec::new(),
            latest: None,
            function,
            snapshots,
            steps: &steps,
        };
        for (block, holdings) in steps.solve(code).into_iter().enumerate() {
            surveyor.state.holdings = holdings;
            surveyor.block(block, allocation);
        }
        Some(surveyor.out)
    }

    pub fn view(&self, view: &View) -> &[(Instance, Place)] {
        &self.seen[view.start as usize..view.end as usize]
    }

    /// A point like this one, without the variables that depend on the register with this DWARF number.
    pub fn without_register(&mut self, point: u32, register: u16) -> u32 {
        let (old, places) = (self.points[point as usize].clone(), &self.whereabouts.places);
        let is_it = |term: &Term| matches!(*term, Term::Register(used, _) | Term::InRegister(used) if used == register);
        let stays = |seen: &(Instance, Place)| !places[seen.1].iter().any(is_it);
        if self.view(&old.before).iter().chain(self.view(&old.within)).all(stays) {
            return point;
        }
        let kept = [&old.before, &old.within].map(|view| Vec::from_iter(self.view(view).iter().copied().filter(stays)));
        let [before, within] = kept.map(|seen| self.add_view(seen));
        self.points.push(Point { before, within, ..old });
        self.points.len() as u32 - 1
    }

    fn add_view(&mut self, seen: Vec<(Instance, Place)>) -> View {
        let start = self.seen.len() as u32;
        self.seen.extend(seen);
        start..self.seen.len() as u32
    }

    /// The point for one instruction that does the work of two. It keeps what they agree on.
    pub fn merge(&mut self, first: u32, second: u32) -> u32 {
        if first == second || first == 0 || second == 0 {
            return first.min(second);
        }
        let [a, b] = [first, second].map(|point| self.points[point as usize].clone());
        let line = |point: &Point| (point.position.file(), point.position.line(), point.inlining);
        let (position, is_exact) =
            if line(&a) == line(&b) { (a.position, a.is_exact && b.is_exact) } else { (Position::NONE, false) };
        let (mut inlining, mut other) = (a.inlining, b.inlining);
        while inlining != other && inlining != Inlining::NONE && other != Inlining::NONE {
            (inlining, other) = (inlining.min(other), self.whereabouts.inlinings[inlining.max(other)].caller);
        }
        let [before, within] = [(a.before, b.before), (a.within, b.within)].map(|(a, b)| {
            let shared: Vec<_> = self.view(&a).iter().copied().filter(|seen| self.view(&b).contains(seen)).collect();
            self.add_view(shared)
        });
        self.points.push(Point { position, inlining: inlining.max(other), is_exact, before, within });
        self.points.len() as u32 - 1
    }
}

/// The machine at one step.
struct State<'a, I: Instruction> {
    code: &'a Code<I>,
    meanings: &'a Meanings,
    frame: &'a dyn Frame<I>,
    first_spill: u32,
    holdings: Holdings,
    /// The integers that have arrived in registers, with the DWARF numbers of those.
    arrivals: Vec<(Reg, u16)>,
    consulted: Consulted,
}

impl<I: Instruction> State<'_, I> {
    fn address(&self, spot: Spot) -> Option<Term> {
        match spot.0 {
            Anchor::Slot(_) => Some(Term::Frame(self.frame.home(spot))),
            Anchor::Incoming => Some(Term::Incoming(spot.1 - self.code.frame.arguments.size as i32)),
            _ => None,
        }
    }

    fn held(&self, reg: Reg) -> Option<Held> {
        let value = reg.is_virtual().then(|| self.code.value(reg))?;
        let recipe = (value.origin != Origin::Computed).then(|| &self.code.recipes[value.recipe as usize]);
        if let Some(address) = recipe.and_then(|recipe| self.address(recipe.spot())) {
            return Some(if value.origin == Origin::Constant {
                Held::Address(address)
            } else {
                Held::Memory(address, value.kind.bytes())
            });
        }
        self.consulted.note(reg.into());
        let Some(location) = self.holdings.find(reg.into()) else {
            let &(_, register) = self.arrivals.iter().find(|arrival| arrival.0 == reg)?;
            return Some(Held::Address(Term::AtEntry(register)));
        };
        match location {
            Location::Register(register) => Some(Held::Register(I::dwarf_number(register.into()))),
            Location::Slot(slot) => {
                let address = self.address((Anchor::Slot(self.first_spill + slot.0), 0))?;
                Some(Held::Memory(address, value.kind.bytes()))
            }
            Location::Home(_) => None,
        }
    }

    /// The number that an integer is, if its recipe is no more than that.
    fn number(&self, reg: Reg) -> Option<u64> {
        let value = Some(self.code.value(reg)).filter(|value| value.origin == Origin::Constant)?;
        let recipe =
            Some(&self.code.recipes[value.recipe as usize]).filter(|recipe| recipe.spot().0 == Anchor::None)?;
        Some(recipe.number() as u64 & u64::MAX >> (64 - 8 * value.kind.bytes()))
    }

    /// The integers that an instruction has in registers without naming them, and whether it reads each.
    fn implicit_integers(&self, inst: &I, locations: &[Location]) -> impl Iterator<Item = (Reg, u16, bool)> {
        let operands = self.code.implicit_operands(inst);
        operands.iter().zip(&locations[locations.len() - operands.len()..]).filter_map(|(operand, location)| {
            let (reg, &Location::Register(register)) = (Reg::new_virtual(operand.value.0), location) else {
                return None;
            };
            self.code
                .value(reg)
                .kind
                .is_int()
                .then(|| (reg, I::dwarf_number(register.into()), operand.role == regalloc::Role::Use))
        })
    }

    /// What can be told of a call while it is under way. A direct one is worth telling if some argument can be found.
    fn call_site(&self, inst: &I, locations: &[Location]) -> Option<CallSite> {
        let (Purpose::Call, Anchor::Symbol(callee, _)) = (inst.purpose(), inst.spot().0) else { return None };
        let argument = |(reg, register, is_read): (Reg, u16, bool)| {
            let number = is_read.then(|| self.number(reg))?.map(|number| Held::Address(Term::Number(number)));
            let mut terms = Vec::new();
            number.or_else(|| self.held(reg))?.push(&mut terms);
            Some((register, terms.into()))
        };
        let arguments: Vec<_> = self.implicit_integers(inst, locations).filter_map(argument).collect();
        (!arguments.is_empty()).then_some(CallSite { end: 0, callee: Some(callee), arguments })
    }
}

impl<I: Instruction> Machine for State<'_, I> {
    fn node(&self, node: Node, half: usize) -> Option<Held> {
        self.held(self.meanings.of(node)[half])
    }

    fn param(&self, index: usize, half: usize) -> Option<Held> {
        self.held(self.meanings.params.get(index)?[half])
    }

    fn slot(&self, slot: Slot) -> Option<Term> {
        self.address((Anchor::Slot(slot.index() as u32), 0))
    }
}

/// The state of the source that a step shows.
#[derive(Clone, Copy)]
struct Context {
    position: Position,
    snapshot: Snapshot,
    /// Whether the variables in memory have the values that go with it.
    trusts_memory: bool,
}

struct Surveyor<'a, I: Instruction> {
    function: &'a Function,
    snapshots: &'a Snapshots,
    steps: &'a Steps,
    state: State<'a, I>,
    out: Points,
    instances: FxHashMap<(Inlining, firth_ir::debug::DeclarationId), Instance>,
    places: FxHashMap<Box<[Term]>, Place>,
    memo: Memo,
    terms: Vec<Term>,
    /// The view that was made last, for as long as the holdings stay the same.
    latest: Option<((Snapshot, bool), View)>,
}

impl<I: Instruction> Surveyor<'_, I> {
    fn context_at(&self, node: Node) -> Context {
        let position = self.function.position_of(node);
        if position == self.function.extent.0 && position.snapshot() == Snapshot::EMPTY {
            return self.entry_context();
        }
        Context { position, snapshot: position.snapshot(), trusts_memory: true }
    }

    fn entry_context(&self) -> Context {
        Context { position: self.function.extent.0, snapshot: self.snapshots.entry, trusts_memory: false }
    }

    fn exact_context(&self, position: u32) -> Option<Context> {
        let context = self.context_at(Node::new(position.checked_sub(1)? as usize));
        (context.position.is_known() && context.position.standing() == Standing::Exact).then_some(context)
    }

    fn block(&mut self, block: usize, allocation: &Allocation) {
        let code = self.state.code;
        let numbers = code.blocks[block].insts.clone();
        let insts = &code.insts[numbers.start as usize..numbers.end as usize];
        let first = insts.iter().find_map(|inst| self.exact_context(inst.position()));
        let (mut context, mut is_exact) = match first {
            _ if block == 0 => (self.entry_context(), true),
            Some(first) => (first, true),
            None => (self.context_at(self.state.meanings.terminators[block]), false),
        };
        self.latest = None;
        for (index, (number, inst)) in numbers.zip(insts).enumerate() {
            for edit in allocation.edits_before(regalloc::Inst(number)) {
                self.step(context, context.position, is_exact, usize::from(matches!(edit, Edit::Swap { .. })), None);
            }
            let own = source_position(self.function, inst.position());
            if let Some(exact) = self.exact_context(inst.position()) {
                (context, is_exact) = (exact, true);
            }
            let inlining = |position: Position| self.snapshots.inlining(position.snapshot());
            let is_call = matches!(inst.purpose(), Purpose::Call | Purpose::HiddenCall | Purpose::TailCall);
            let keeps_line = own.is_known() && (is_call || inlining(own) == inlining(context.position));
            let position = if keeps_line { own } else { context.position };
            let steps_under_way = match inst.purpose() {
                _ if insts.get(index + 1).is_some_and(I::may_write_early)
                    && allocation.edits_before(regalloc::Inst(number + 1)).is_empty() =>
                {
                    2
                }
                Purpose::Asm | Purpose::Sequence => 1,
                _ => usize::from(is_call),
            };
            let locations = || allocation.locations(regalloc::Inst(number));
            let call = is_call.then(|| (inst, locations()));
            self.step(context, position, is_exact && position == context.position, steps_under_way, call);
            if inst.purpose() == Purpose::Entry {
                let arrivals =
                    self.state.implicit_integers(inst, locations()).map(|(reg, register, _)| (reg, register));
                self.state.arrivals = arrivals.collect();
                let view = self.view(context);
                let (before, within) = (view.clone(), view);
                self.out.points[0] = Point { before, within, ..self.out.points[self.out.points.len() - 1].clone() };
            }
        }
    }

    /// Adds the next step's point. What so many steps destroy is lost from its second byte on.
    fn step(
        &mut self,
        context: Context,
        position: Position,
        is_exact: bool,
        steps_under_way: usize,
        call: Option<(&I, &[Location])>,
    ) {
        let step = self.out.points.len() - 1;
        let before = self.view(context);
        let mut within = before.clone();
        if steps_under_way > 0 {
            let whole = self.state.holdings.clone();
            (step..step + steps_under_way).for_each(|step| self.steps.apply_losses(step, &mut self.state.holdings));
            self.latest = None;
            within = self.view(context);
            let site = call.and_then(|(inst, locations)| self.state.call_site(inst, locations));
            self.out.calls.extend(site.map(|site| (step as u32 + 1, site)));
            (self.state.holdings, self.latest) = (whole, None);
        }
        let inlining = self.snapshots.inlining(position.snapshot());
        self.out.points.push(Point { position, inlining, is_exact, before, within });
        if self.steps.apply(step, &mut self.state.holdings) {
            self.latest = None;
        }
        (step + 1..step + steps_under_way).for_each(|next| self.steps.apply_losses(next, &mut self.state.holdings));
    }

    fn view(&mut self, Context { snapshot, trusts_memory, .. }: Context) -> View {
        if let Some((_, view)) = self.latest.as_ref().filter(|latest| latest.0 == (snapshot, trusts_memory)) {
            return view.clone();
        }
        self.memo.advance(&self.state.holdings);
        let (start, snapshots) = (self.out.seen.len() as u32, self.snapshots);
        for binding in snapshots.bindings(snapshot) {
            let is_trusted = trusts_memory || !matches!(snapshots.formulas[binding.value], Formula::Stored(_));
            let place = self.memo.get(binding.value).unwrap_or_else(|| self.find_place(binding.value));
            if is_trusted && place != Place::NONE {
                let (variable, variables) =
                    ((binding.inlining, binding.declaration), &mut self.out.whereabouts.variables);
                let instance = *self.instances.entry(variable).or_insert_with(|| variables.push(variable));
                self.out.seen.push((instance, place));
            }
        }
        let view = start..self.out.seen.len() as u32;
        self.latest = Some(((snapshot, trusts_memory), view.clone()));
        view
    }

    /// Where a debugger finds the value of `formula` now, or [`Place::NONE`].
    fn find_place(&mut self, formula: FormulaId) -> Place {
        let found = places::find(self.function, &self.state, self.snapshots.formulas[formula], &mut self.terms);
        let (terms, all) = (&self.terms[..], &mut self.out.whereabouts.places);
        let known = found.map_or(Some(Place::NONE), |()| self.places.get(terms).copied());
        let place = known.unwrap_or_else(|| *self.places.entry(terms.into()).or_insert(all.push(terms.into())));
        self.memo.set(formula, place, &self.state.consulted);
        place
    }
}
