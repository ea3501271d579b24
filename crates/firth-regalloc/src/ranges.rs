//! Cuts values into the live ranges that get one register each, and states the colouring problem over them.
//!
//! This replays the spiller's decisions. A new range starts at each definition and each reload, at a join where the
//! predecessors disagree, at each loop header, and before an instruction that names registers, where every range that
//! might be in the way is cut. The ranges are thus in SSA form themselves, and are numbered in dominance order. Each
//! interferes with the ones that are live where it starts: fewer than there are registers, so the graph is linear in
//! the size of the code, and colouring it greedily in order always succeeds (Hack, Grund and Goos, CC 2006).

use smallvec::SmallVec;

use crate::coalesce::{CopyKind, Node, ProblemBuilder, Weights};
use crate::code::{Definition, Op, PerClass};
use crate::function::{Block, Inst, Role, Tie, VirtualReg};
use crate::liveness::NextUse;
use crate::registers::{Register, RegisterSet};
use crate::spill::{Access, Context, Spilling, find_resident};
use crate::table::Lists;

/// Where a value is, before colouring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// In the register of a live range, which belongs to the problem of the value's class.
    Range(Node),
    /// In its slot, or to be rematerialised.
    Memory,
}

/// The steps between two instructions, in their order. The transfers of one step happen at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// Values leave the fixed registers that defined them.
    Release,
    Store,
    /// Values go where the next instruction wants them.
    Prepare,
    /// Values go where a join wants them. Every live register takes part, if only by staying.
    Edge,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub step: Step,
    pub to: (VirtualReg, Place),
    pub from: (VirtualReg, Place),
}

pub(crate) struct Ranges {
    /// For each entry of [`crate::code::Code::ops`]. A tied use has the place that it is copied to.
    pub places: Vec<Place>,
    pub before: Lists<Inst, Transfer>,
    /// The transfers of [`Step::Edge`], which come last before a jump.
    pub on_edge: Lists<Block, Transfer>,
    /// The range of each entry of the spiller's entry lists.
    pub entry: Lists<Block, Node>,
    /// The range of each entry of the spiller's exit lists.
    pub exit: Lists<Block, Node>,
}

/// A range that is live at the current point.
#[derive(Clone, Copy)]
struct Live {
    value: VirtualReg,
    node: Node,
}

struct Cutter<'a> {
    context: Context<'a>,
    spilling: &'a Spilling,
    weights: Weights,
    ranges: Ranges,
    problems: PerClass<ProblemBuilder>,
    live: PerClass<Vec<Live>>,
    /// The transfers before the next instruction.
    transfers: Vec<Transfer>,
    block: Block,
    /// What a copy costs in `block`.
    weight: u64,
}

impl Ranges {
    pub fn cut(context: Context<'_>, spilling: &Spilling, weights: Weights) -> (Self, PerClass<ProblemBuilder>) {
        let code = context.code;
        let ranges = Ranges {
            places: vec![Place::Memory; code.ops.items().len()],
            before: Lists::with_capacity(code.inst_count(), code.inst_count()),
            on_edge: Lists::new(code.block_count()),
            entry: Lists::new(code.block_count()),
            exit: Lists::new(code.block_count()),
        };
        let (problems, live, transfers) = Default::default();
        let mut cutter =
            Cutter { context, spilling, weights, ranges, problems, live, transfers, block: Block(0), weight: 0 };
        for &block in &code.flow.order {
            cutter.move_to(block);
            cutter.walk_block();
        }
        for &block in &code.flow.order {
            if let Some(join) = code.flow.join_after(block) {
                cutter.move_to(block);
                cutter.connect(join);
            }
        }
        (cutter.ranges, cutter.problems)
    }

    /// Where `value` is at the end of `block`.
    pub fn place_at_exit(&self, spilling: &Spilling, block: Block, value: VirtualReg) -> Place {
        let index = find_resident(&spilling.residency.exit[block], value);
        index.map_or(Place::Memory, |index| Place::Range(self.exit[block][index]))
    }
}

impl Cutter<'_> {
    fn move_to(&mut self, block: Block) {
        (self.block, self.weight) = (block, self.weights.of(&self.context.code.flow, block));
    }

    fn class_of(&self, value: VirtualReg) -> usize {
        self.context.code.values[value].class.index()
    }

    /// Starts a range of `value` that interferes with the live ones, except for those of the values in `except`.
    fn start(&mut self, value: VirtualReg, allowed: RegisterSet, except: &[VirtualReg]) -> Node {
        let class = self.class_of(value);
        let rivals = self.live[class].iter().filter(|live| !except.contains(&live.value));
        let node = self.problems[class].add_node(allowed, rivals.map(|live| live.node));
        self.live[class].push(Live { value, node });
        node
    }

    fn transfer(&mut self, step: Step, to: (VirtualReg, Place), from: (VirtualReg, Place), kind: CopyKind) {
        // A constant is made anew, so that it asks nothing of the colouring.
        let is_remade =
            step == Step::Prepare && kind != CopyKind::Permutation && self.context.code.values[from.0].is_free();
        let from = if is_remade { (from.0, Place::Memory) } else { from };
        if let (Place::Range(a), Place::Range(b)) = (to.1, from.1) {
            self.problems[self.class_of(to.0)].add_copy(a, b, self.weight, kind);
        }
        self.transfers.push(Transfer { step, to, from });
    }

    fn store(&mut self, value: VirtualReg, node: Node) {
        self.transfers.push(Transfer {
            step: Step::Store,
            to: (value, Place::Memory),
            from: (value, Place::Range(node)),
        });
    }

    fn walk_block(&mut self) {
        let (code, block) = (self.context.code, self.block);
        self.enter();
        for inst in code.insts(block) {
            for &value in &self.spilling.stores.before[inst] {
                let Place::Range(node) = place_in(&self.live[self.class_of(value)], value) else {
                    unreachable!("{value:?} is stored from no register")
                };
                self.store(value, node);
            }
            if !code.elided[inst] {
                self.prepare(inst);
            }
            if !self.transfers.is_empty() {
                self.ranges.before.set(inst, self.transfers.drain(..));
            }
            if !code.elided[inst] {
                self.define(inst);
            }
        }
        let node_of = |value| match place_in(&self.live[code.values[value].class.index()], value) {
            Place::Range(node) => node,
            Place::Memory => unreachable!("{value:?} has left its register unnoticed"),
        };
        self.ranges.exit.set(block, self.spilling.residency.exit[block].iter().map(|resident| node_of(resident.value)));
        self.live.iter_mut().for_each(Vec::clear);
    }

    /// Takes over the ranges that all predecessors agree on, and starts new ones for the other residents.
    fn enter(&mut self) {
        let (Context { code, supply, .. }, block) = (self.context, self.block);
        let (residents, predecessors) = (&self.spilling.residency.entry[block], &code.flow.predecessors[block]);
        let inherited = |cutter: &Self, value| {
            let mut places = predecessors.iter().map(|&from| cutter.ranges.place_at_exit(cutter.spilling, from, value));
            let is_new = code.flow.loop_headed_by(block).is_some() || code.values[value].is_parameter_of(block);
            match if is_new { None } else { places.next() } {
                Some(Place::Range(node)) if places.all(|place| place == Place::Range(node)) => Some(node),
                _ => None,
            }
        };
        let mut nodes: SmallVec<[Option<Node>; 32]> =
            residents.iter().map(|resident| inherited(self, resident.value)).collect();
        // Just after the prologue, one move to a callee-saved register can serve all the calls below.
        let follows_prologue = matches!(*predecessors, [from] if supply.registers(from) != supply.registers(block));
        for (resident, node) in residents.iter().zip(&nodes).filter(|_| !follows_prologue) {
            self.live[self.class_of(resident.value)].extend(node.map(|node| Live { value: resident.value, node }));
        }
        for (value, node) in residents.iter().map(|resident| resident.value).zip(&mut nodes) {
            if node.is_some() && !follows_prologue {
                continue;
            }
            let new = self.start(value, self.context.registers(block, self.class_of(value)), &[]);
            if let Some(old) = node.replace(new) {
                self.transfer(
                    Step::Release,
                    (value, Place::Range(new)),
                    (value, Place::Range(old)),
                    CopyKind::Permutation,
                );
            } else if code.values[value].is_parameter_of(block) && self.spilling.stores.at_definition[value] {
                self.store(value, new);
            }
        }
        self.ranges.entry.set(block, nodes.into_iter().flatten());
    }

    /// Brings the uses of `inst` to their places, and starts the ranges of its early and tied definitions.
    fn prepare(&mut self, inst: Inst) {
        let Context { code, liveness, .. } = self.context;
        let (ops, span, reserved) = (&code.ops[inst], code.ops.span(inst), code.reserved(inst));
        let (accesses, next_uses) = (&self.spilling.residency.access[span.clone()], &liveness.next_use[span.clone()]);
        let evicted = &self.spilling.residency.evicted[inst];
        let sources: SmallVec<[Place; 8]> =
            ops.iter().map(|op| place_in(&self.live[op.class.index()], op.value)).collect();
        let ends = |index: usize| {
            next_uses[index] == NextUse::NEVER || evicted.iter().any(|resident| resident.value == ops[index].value)
        };
        let is_constrained = |op: &Op| !(code.classes[op.class.index()] & reserved.all()).is_empty();
        let uses = || ops.iter().enumerate().filter(|(_, op)| op.role == Role::Use);
        let is_read_in_place =
            |value| uses().any(|(index, op)| op.value == value && accesses[index] == Access::Register);

        // End the ranges that the instruction does not read where they are.
        for (_, op) in uses().filter(|&(index, op)| ends(index) && (is_constrained(op) || !is_read_in_place(op.value)))
        {
            self.end(op.value);
        }
        for resident in evicted.iter().filter(|resident| !is_read_in_place(resident.value)) {
            self.end(resident.value);
        }
        if !reserved.all().is_empty() {
            (0..code.classes.len()).for_each(|class| self.clear_the_way(inst, class));
        }
        let free_uses = || uses().filter(|&(index, _)| accesses[index] == Access::Register);
        for (index, op) in free_uses().filter(|&(index, _)| !ends(index)) {
            self.ranges.places[span.start + index] = self.fetch(op, sources[index], reserved.all());
        }
        for (index, op) in ops.iter().enumerate().filter(|(_, op)| op.role != Role::Use && op.fixed.is_none()) {
            let (input, other) = match accesses[index] {
                Access::Tied(input) => (Some(usize::from(input)), None),
                Access::TiedEither(input, other) => (Some(usize::from(input)), Some(ops[usize::from(other)].value)),
                Access::Register if op.role == Role::EarlyDef => (None, None),
                _ => continue,
            };
            // The definition may overwrite a last use of the very value that it starts as.
            let same = input.filter(|&input| op.role == Role::Def && ends(input)).map(|input| ops[input].value);
            let except: SmallVec<[_; 2]> = same.into_iter().chain(other).collect();
            let allowed = self.context.registers(self.block, op.class.index()) - reserved.all();
            let place = Place::Range(self.start(op.value, allowed, &except));
            self.ranges.places[span.start + index] = place;
            if let Some(input) = input {
                self.ranges.places[span.start + input] = place;
                self.transfer(
                    Step::Prepare,
                    (ops[input].value, place),
                    (ops[input].value, sources[input]),
                    CopyKind::TwoAddress,
                );
            }
        }
        for (index, op) in free_uses().filter(|&(index, _)| ends(index)) {
            self.ranges.places[span.start + index] = self.fetch(op, sources[index], reserved.before());
        }
        for (index, op, register) in uses().filter_map(|(index, op)| Some((index, op, op.fixed?))) {
            let place = self.pinned(op, register);
            self.ranges.places[span.start + index] = place;
            self.transfer(Step::Prepare, (op.value, place), (op.value, sources[index]), CopyKind::Constraint);
        }
        free_uses().filter(|&(index, _)| ends(index)).for_each(|(_, op)| self.end(op.value));
    }

    fn end(&mut self, value: VirtualReg) {
        let live = &mut self.live[self.context.code.values[value].class.index()];
        if let Some(index) = live.iter().position(|live| live.value == value) {
            live.swap_remove(index);
        }
    }

    fn pinned(&mut self, op: &Op, register: Register) -> Place {
        Place::Range(self.problems[op.class.index()].pinned_node(register))
    }

    /// The range in which a free use finds its value. If none is live, one starts from `source`, outside `closed`.
    fn fetch(&mut self, op: &Op, source: Place, closed: RegisterSet) -> Place {
        if let place @ Place::Range(_) = place_in(&self.live[op.class.index()], op.value) {
            return place;
        }
        let allowed = self.context.registers(self.block, op.class.index()) - closed;
        let place = Place::Range(self.start(op.value, allowed, &[]));
        self.transfer(Step::Prepare, (op.value, place), (op.value, source), CopyKind::Permutation);
        place
    }

    /// Cuts each range that lives through `inst` and might have one of the registers that it reserves.
    fn clear_the_way(&mut self, inst: Inst, class: usize) {
        let (code, problem) = (self.context.code, &self.problems[class]);
        let reserved = code.reserved(inst);
        let is_in_the_way = |live: &mut Live| !(problem.allowed(live.node) & reserved.all()).is_empty();
        let cut: SmallVec<[Live; 16]> = self.live[class].extract_if(.., is_in_the_way).collect();
        for Live { value, node } in cut {
            // A value may stay in a register that the instruction only reads it from.
            let own: RegisterSet =
                code.ops[inst].iter().filter(|op| op.value == value).filter_map(|op| op.fixed).collect();
            let allowed = self.context.registers(self.block, class) - (reserved.read - own) - reserved.destroyed;
            let new = Place::Range(self.start(value, allowed, &[]));
            self.transfer(Step::Prepare, (value, new), (value, Place::Range(node)), CopyKind::Permutation);
        }
    }

    /// Starts the ranges of the late definitions of `inst`, and moves the fixed ones on to ranges of their own.
    fn define(&mut self, inst: Inst) {
        let Context { code, liveness, .. } = self.context;
        let (ops, span) = (&code.ops[inst], code.ops.span(inst));
        let (accesses, next_uses) = (&self.spilling.residency.access[span.clone()], &liveness.next_use[span.clone()]);
        let definitions =
            || ops.iter().enumerate().filter(|&(index, op)| op.role != Role::Use && accesses[index] != Access::Memory);
        for (index, op) in definitions()
            .filter(|&(index, op)| op.role == Role::Def && accesses[index] == Access::Register && op.fixed.is_none())
        {
            let allowed = self.context.registers(self.block, op.class.index()) - code.reserved(inst).destroyed;
            let node = self.start(op.value, allowed, &[]);
            self.ranges.places[span.start + index] = Place::Range(node);
            if let Tie::Prefer(first, second) = op.tie
                && let Some(input) =
                    [first, second].map(usize::from).into_iter().find(|&input| next_uses[input] == NextUse::NEVER)
                && let Place::Range(old) = self.ranges.places[span.start + input]
            {
                self.problems[op.class.index()].add_hint(node, old);
            }
        }
        let is_stored = |op: &Op| self.spilling.stores.at_definition[op.value];
        let is_unused = |index: usize| next_uses[index] == NextUse::NEVER;
        for (_, op) in definitions().filter(|&(index, op)| is_unused(index) && !is_stored(op) && op.fixed.is_none()) {
            self.end(op.value);
        }
        for (index, op, register) in definitions().filter_map(|(index, op)| Some((index, op, op.fixed?))) {
            let pinned = self.pinned(op, register);
            self.ranges.places[span.start + index] = pinned;
            if code.values[op.value].definition == Definition::Terminator {
                self.start(op.value, RegisterSet::single(register), &[]);
            } else if !is_unused(index) || is_stored(op) {
                let node = self.start(op.value, self.context.registers(self.block, op.class.index()), &[]);
                self.transfer(Step::Release, (op.value, Place::Range(node)), (op.value, pinned), CopyKind::Constraint);
            }
        }
        for (index, op) in definitions().filter(|(_, op)| is_stored(op)) {
            if let Place::Range(node) = place_in(&self.live[op.class.index()], op.value) {
                self.store(op.value, node);
            }
            if is_unused(index) {
                self.end(op.value);
            }
        }
    }

    /// Adds the transfers on the edge from the current block to `join`.
    fn connect(&mut self, join: Block) {
        let (code, block, spilling) = (self.context.code, self.block, self.spilling);
        let residents = &spilling.residency.entry[join];
        for (index, value) in residents.iter().map(|resident| resident.value).enumerate() {
            if !code.values[value].is_parameter_of(join) {
                let (to, from) =
                    (Place::Range(self.ranges.entry[join][index]), self.ranges.place_at_exit(spilling, block, value));
                self.transfer(Step::Edge, (value, to), (value, from), CopyKind::Permutation);
            }
        }
        for (parameter, argument) in code.phi_inputs(block) {
            let is_free = code.values[argument].is_free();
            let from = if is_free { Place::Memory } else { self.ranges.place_at_exit(spilling, block, argument) };
            let register =
                find_resident(residents, parameter).map(|index| Place::Range(self.ranges.entry[join][index]));
            let needs_store = spilling.stores.fills_slot(self.context, &spilling.residency, parameter)
                && !self.is_in_slot_of(argument, parameter);
            for to in register.into_iter().chain(needs_store.then_some(Place::Memory)) {
                self.transfer(Step::Edge, (parameter, to), (argument, from), CopyKind::Permutation);
            }
        }
        self.ranges.on_edge.set(block, self.transfers.drain(..));
    }

    /// Whether the slot of `parameter` holds `argument` at the end of the current block.
    fn is_in_slot_of(&self, argument: VirtualReg, parameter: VirtualReg) -> bool {
        let Spilling { residency, stores, slot_of, .. } = self.spilling;
        let exit = &residency.exit[self.block];
        let is_stored = stores.at_definition[argument]
            || stores.is_mirrored[argument]
            || find_resident(exit, argument).is_none_or(|index| exit[index].is_clean);
        let size = |value| self.context.code.values[value].size;
        is_stored && slot_of[argument] == slot_of[parameter] && size(argument) >= size(parameter)
    }
}

fn place_in(live: &[Live], value: VirtualReg) -> Place {
    live.iter().find(|live| live.value == value).map_or(Place::Memory, |live| Place::Range(live.node))
}
