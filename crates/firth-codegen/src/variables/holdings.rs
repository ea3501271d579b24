//! Which registers and spill slots hold which values, at each step of allocated code.
//!
//! A *step* is one of the allocator's edits, or an instruction. This is a forward problem over the steps, in which a
//! fact must hold on every path. It follows a value until it is overwritten, so also beyond its last use. A fact that
//! holds on every path is about the latest run of the value's definition, since the first path to that has none.

use std::ops::Range;

use firth_regalloc::{
    Allocation, Block, Edit, Function, Inst, Location, Register, RegisterSet, Role, Slot, VirtualReg,
};

/// The most facts at one step, which keeps the work linear. Beyond that, spill slots are not followed.
const MAX_FACTS: usize = 160;

/// A register's number, or this plus a slot's.
const FIRST_SLOT: u32 = 64;

fn number(location: Location) -> Option<u32> {
    match location {
        Location::Register(register) => Some(register.0.into()),
        Location::Slot(slot) => Some(FIRST_SLOT + slot.0),
        Location::Home(_) => None,
    }
}

/// Pairs of a value and a place that holds it, sorted.
#[derive(Clone, Default)]
pub struct Holdings(Vec<(u32, u32)>);

impl Holdings {
    /// A place that holds `value`: a slot if there is one, since that tends to last longest.
    pub fn find(&self, value: VirtualReg) -> Option<Location> {
        let &(_, place) = self.of(value).last()?;
        Some(match place.checked_sub(FIRST_SLOT) {
            Some(slot) => Location::Slot(Slot(slot)),
            None => Location::Register(Register(place as u8)),
        })
    }

    /// Becomes `other`, and reports each value that gains or loses a place by that.
    pub fn change_to(&mut self, other: &Holdings, mut moved: impl FnMut(VirtualReg)) {
        let (mut old, mut new) = (&self.0[..], &other.0[..]);
        while let ([first, ..], [second, ..]) = (old, new) {
            if first != second {
                moved(VirtualReg(first.min(second).0));
            }
            (old, new) = (&old[usize::from(first <= second)..], &new[usize::from(second <= first)..]);
        }
        old.iter().chain(new).for_each(|fact| moved(VirtualReg(fact.0)));
        self.0.clone_from(&other.0);
    }

    fn of(&self, value: VirtualReg) -> &[(u32, u32)] {
        let rest = &self.0[self.0.partition_point(|fact| fact.0 < value.0)..];
        &rest[..rest.iter().take_while(|fact| fact.0 == value.0).count()]
    }

    fn add(&mut self, value: u32, place: u32) {
        if let Err(index) = self.0.binary_search(&(value, place))
            && (place < FIRST_SLOT || self.0.len() < MAX_FACTS)
        {
            self.0.insert(index, (value, place));
        }
    }
}

/// Part of what a step does.
#[derive(Clone, Copy)]
enum Change {
    Destroy(RegisterSet),
    Overwrite(u32),
    Hold(u32, u32),
    /// Copies so many bytes, to a place that is overwritten first.
    Copy {
        to: u32,
        from: u32,
        size: u8,
    },
    Swap(u32, u32),
}

/// What every step of a function does. They are numbered block by block, each instruction after its edits.
pub struct Steps {
    changes: Vec<Change>,
    /// Where the changes of each step start, and where the last one's end.
    starts: Vec<u32>,
    blocks: Vec<Range<usize>>,
    sizes: Vec<u8>,
    is_wanted: Vec<bool>,
}

impl Steps {
    /// Only the values that are `wanted` are followed, and those that reach them through phis.
    pub fn new(code: &impl Function, allocation: &Allocation, wanted: Vec<VirtualReg>) -> Steps {
        let sizes = (0..code.value_count() as u32).map(|value| code.value(VirtualReg(value)).size).collect();
        let is_wanted = with_arguments(code, wanted);
        let mut steps = Steps { changes: Vec::new(), starts: vec![0], blocks: Vec::new(), sizes, is_wanted };
        let mut operands = Vec::new();
        for block in (0..code.block_count() as u32).map(Block) {
            let first = steps.starts.len() - 1;
            for inst in code.insts(block).map(Inst) {
                allocation.edits_before(inst).iter().for_each(|&edit| steps.add_edit(edit));
                if !allocation.is_elided(inst) {
                    operands.clear();
                    code.operands(inst, &mut operands);
                    let located = operands.iter().zip(allocation.locations(inst));
                    let located = located.filter_map(|(operand, &at)| Some((operand.role, operand.value, number(at)?)));
                    steps.add_inst(located, code.clobbers(inst));
                }
                steps.starts.push(steps.changes.len() as u32);
            }
            steps.blocks.push(first..steps.starts.len() - 1);
        }
        steps
    }

    fn hold(&mut self, value: VirtualReg, place: u32) {
        self.changes.extend(self.is_wanted[value.index()].then_some(Change::Hold(value.0, place)));
    }

    fn add_edit(&mut self, edit: Edit) {
        let mut copy = |to, from, size| self.changes.extend([Change::Overwrite(to), Change::Copy { to, from, size }]);
        match edit {
            Edit::Move { to, from, size } => copy(to.0.into(), from.0.into(), size),
            Edit::Spill { to, from, size } => copy(FIRST_SLOT + to.0, from.0.into(), size),
            Edit::Reload { to, from, size } => copy(to.0.into(), FIRST_SLOT + from.0, size),
            Edit::Swap { first, second, .. } => self.changes.push(Change::Swap(first.0.into(), second.0.into())),
            Edit::Rematerialize { to, value } => {
                self.changes.push(Change::Overwrite(to.0.into()));
                self.hold(value, to.0.into());
            }
        }
        self.starts.push(self.changes.len() as u32);
    }

    /// A use shows where its value is, even if that is undefined on some path.
    fn add_inst(&mut self, operands: impl Iterator<Item = (Role, VirtualReg, u32)> + Clone, clobbers: RegisterSet) {
        let definitions = operands.clone().filter(|operand| operand.0 != Role::Use);
        operands.filter(|operand| operand.0 == Role::Use).for_each(|(_, value, place)| self.hold(value, place));
        self.changes.extend((clobbers != RegisterSet::EMPTY).then_some(Change::Destroy(clobbers)));
        self.changes.extend(definitions.clone().map(|(_, _, place)| Change::Overwrite(place)));
        definitions.for_each(|(_, value, place)| self.hold(value, place));
    }

    fn changes(&self, step: usize) -> &[Change] {
        &self.changes[self.starts[step] as usize..self.starts[step + 1] as usize]
    }

    /// Takes out of `holdings` what a step destroys.
    pub fn apply_losses(&self, step: usize, holdings: &mut Holdings) {
        for &change in self.changes(step) {
            holdings.0.retain(|&(_, place)| match change {
                Change::Destroy(set) => place >= FIRST_SLOT || !set.contains(Register(place as u8)),
                Change::Overwrite(to) => place != to,
                Change::Swap(first, second) => place != first && place != second,
                Change::Hold(..) | Change::Copy { .. } => true,
            });
        }
    }

    /// Runs a step, and says whether anything may have changed.
    pub fn apply(&self, step: usize, holdings: &mut Holdings) -> bool {
        let mut changed = false;
        for &change in self.changes(step) {
            let before = holdings.0.len();
            let facts = &mut holdings.0;
            match change {
                Change::Destroy(set) => {
                    facts.retain(|fact| fact.1 >= FIRST_SLOT || !set.contains(Register(fact.1 as u8)))
                }
                Change::Overwrite(to) => facts.retain(|fact| fact.1 != to),
                Change::Hold(value, place) => holdings.add(value, place),
                Change::Copy { to, from, size } => {
                    let fits = |&&(value, place): &&(u32, u32)| place == from && self.sizes[value as usize] <= size;
                    let values: smallvec::SmallVec<[u32; 4]> = facts.iter().filter(fits).map(|fact| fact.0).collect();
                    values.into_iter().for_each(|value| holdings.add(value, to));
                }
                Change::Swap(first, second) => {
                    for (_, place) in facts.iter_mut().filter(|fact| fact.1 == first || fact.1 == second) {
                        (*place, changed) = (*place ^ first ^ second, true);
                    }
                    facts.sort_unstable();
                }
            }
            changed |= holdings.0.len() != before;
        }
        changed
    }

    /// What holds on entry to each block.
    pub fn solve(&self, code: &impl Function) -> Vec<Holdings> {
        let mut on_entry: Vec<Option<Holdings>> = vec![None; self.blocks.len()];
        let mut is_stale = vec![false; self.blocks.len()];
        (on_entry[0], is_stale[0]) = (Some(Holdings::default()), true);
        while is_stale.contains(&true) {
            for (block, steps) in (0..).map(Block).zip(&self.blocks) {
                if !std::mem::take(&mut is_stale[block.index()]) {
                    continue;
                }
                let mut holdings = on_entry[block.index()].clone().expect("a block is reached before it is visited");
                steps.clone().for_each(|step| _ = self.apply(step, &mut holdings));
                for (index, &next) in code.successors(block).iter().enumerate() {
                    let named = self.name_phis(&holdings, code.arguments(block, index), code.parameters(next));
                    is_stale[next.index()] |= meet(&mut on_entry[next.index()], named.as_ref().unwrap_or(&holdings));
                }
            }
        }
        on_entry.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// Beyond an edge, what holds an argument holds its phi, and nothing else does.
    fn name_phis(&self, before: &Holdings, arguments: &[VirtualReg], phis: &[VirtualReg]) -> Option<Holdings> {
        let wanted = || phis.iter().zip(arguments).filter(|(phi, _)| self.is_wanted[phi.index()]);
        wanted().next()?;
        let mut after = before.clone();
        wanted().for_each(|(phi, _)| after.0.retain(|fact| fact.0 != phi.0));
        for (phi, &argument) in wanted() {
            let fits = |place: u32| place < FIRST_SLOT || self.sizes[phi.index()] <= self.sizes[argument.index()];
            before.of(argument).iter().filter(|fact| fits(fact.1)).for_each(|fact| after.add(phi.0, fact.1));
        }
        Some(after)
    }
}

/// Keeps in `known` what `arriving` has too, and says whether that is news.
fn meet(known: &mut Option<Holdings>, arriving: &Holdings) -> bool {
    let Some(Holdings(facts)) = known else {
        *known = Some(arriving.clone());
        return true;
    };
    let before = facts.len();
    facts.retain(|fact| arriving.0.binary_search(fact).is_ok());
    facts.len() != before
}

/// Marks the `pending` values, and all that phis pass on to them.
fn with_arguments(code: &impl Function, mut pending: Vec<VirtualReg>) -> Vec<bool> {
    let mut passed: Vec<(u32, VirtualReg)> = Vec::new();
    for block in (0..code.block_count() as u32).map(Block) {
        for (index, &next) in code.successors(block).iter().enumerate() {
            let phis = code.parameters(next).iter().map(|phi| phi.0);
            passed.extend(phis.zip(code.arguments(block, index).iter().copied()));
        }
    }
    passed.sort_unstable_by_key(|pair| pair.0);
    let mut is_wanted = vec![false; code.value_count()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_wanted[value.index()], true) {
            let rest = passed[passed.partition_point(|pair| pair.0 < value.0)..].iter();
            pending.extend(rest.take_while(|pair| pair.0 == value.0).map(|pair| pair.1));
        }
    }
    is_wanted
}
