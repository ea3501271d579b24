//! Which values are live where, how far each is from its next use in its block, and each block's register pressure.
//!
//! A value's live range is found by walking back from its uses to its definition (Brandner and others, "Computing
//! liveness sets for SSA-form programs", 2011), which needs no fixed point. That costs the sum of all the ranges'
//! lengths, which is quadratic in a function with thousands of long ones. Past a budget, a long range is therefore
//! *confined*: the value is stored once, to a slot of its own, and each block that uses it treats it as a local.

use firth_table::{Lists, Table};

use crate::code::{Code, Definition, PerClass};
use crate::function::{Block, Role, VirtualReg};
use crate::registers::Class;

/// The live sets may hold this many entries for each instruction, on top of [`BASE_BUDGET`].
const BUDGET_PER_INST: usize = 16;
const BASE_BUDGET: usize = 500_000;
/// A range of this many blocks is never confined.
const SHORT_RANGE: usize = 16;

/// The position in its block of the instruction that next reads a value, or one of the two constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NextUse(pub u32);

impl NextUse {
    pub const LATER_BLOCK: Self = Self(u32::MAX - 1);
    pub const NEVER: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LiveIn {
    pub value: VirtualReg,
    pub first_use: NextUse,
}

/// What a block asks of the register file if nothing is spilled.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pressure {
    /// The most registers needed at once. Those that an instruction reserves or clobbers count.
    pub peak: PerClass<u32>,
    /// The position of the first instruction that destroys most of the first class: in practice, a call.
    pub first_call: Option<u32>,
}

pub(crate) struct Liveness {
    /// The values that are live at the start of each block, its live parameters included, sorted by value.
    pub live_in: Lists<Block, LiveIn>,
    /// For each entry of [`Code::ops`]: the value's next use after that instruction.
    pub next_use: Vec<NextUse>,
    pub pressure: Table<Block, Pressure>,
    /// The values that are live only in memory between blocks, and so are in no live set.
    pub confined: Table<VirtualReg, bool>,
}

impl Liveness {
    pub fn new(code: &Code) -> Self {
        let (live_in, confined) = walk_ranges(code);
        let next_use = vec![NextUse::NEVER; code.ops.items().len()];
        let pressure = Table::filled(code.block_count(), Pressure::default());
        let mut liveness = Liveness { live_in, next_use, pressure, confined };
        let next = Table::filled(code.values.len(), (Block(0), NextUse::NEVER));
        let mut live = LiveSet { block: Block(0), next, count: PerClass::default() };
        for &block in &code.flow.order {
            liveness.scan(code, block, &mut live);
        }
        liveness
    }

    /// The first use of `value` in `block` or beyond, if it is live at the start.
    pub fn first_use(&self, block: Block, value: VirtualReg) -> Option<NextUse> {
        let live = &self.live_in[block];
        live.binary_search_by_key(&value, |entry| entry.value).ok().map(|index| live[index].first_use)
    }

    pub fn is_live_in(&self, block: Block, value: VirtualReg) -> bool {
        self.first_use(block, value).is_some()
    }

    /// Walks `block` backwards to note next uses and pressure.
    fn scan(&mut self, code: &Code, block: Block, live: &mut LiveSet) {
        (live.block, live.count) = (block, PerClass::default());
        for &successor in &code.flow.successors[block] {
            let passing = self.live_in[successor].iter().map(|entry| entry.value);
            for value in passing.filter(|&value| !code.values[value].is_parameter_of(successor)) {
                live.set(code.values[value].class, value, NextUse::LATER_BLOCK);
            }
        }
        for &argument in code.arguments[block].iter().filter(|&&argument| !code.values[argument].is_free()) {
            live.set(code.values[argument].class, argument, NextUse::LATER_BLOCK);
        }
        let mut pressure = Pressure { peak: live.count, first_call: None };
        for (position, inst) in code.insts(block).enumerate().rev() {
            let (ops, reserved) = (&code.ops[inst], code.reserved(inst));
            let mut claimed = PerClass::<u32>::default();
            if !reserved.all().is_empty() {
                claimed = code.classes.map(|class| (class & reserved.all()).len() as u32);
                if (code.classes[0] & reserved.destroyed).len() * 2 > code.classes[0].len() && position > 0 {
                    pressure.first_call = Some(position as u32);
                }
            }
            for (op, next_use) in ops.iter().zip(&mut self.next_use[code.ops.span(inst)]) {
                *next_use = live.get(op.value);
                if op.role != Role::Use {
                    live.set(op.class, op.value, NextUse::NEVER);
                    claimed[op.class.index()] += u32::from(op.fixed.is_none());
                }
            }
            let through = live.count;
            for op in ops.iter().filter(|op| code.wants_register(op)) {
                live.set(op.class, op.value, NextUse(position as u32));
            }
            for (class, peak) in pressure.peak.iter_mut().enumerate() {
                *peak = (*peak).max(through[class] + claimed[class]).max(live.count[class]);
            }
        }
        self.pressure[block] = pressure;
        for entry in &mut self.live_in[block] {
            entry.first_use = live.get(entry.value);
        }
    }
}

/// The live values at one point of a backward scan.
struct LiveSet {
    block: Block,
    /// An entry counts only if it was made in `block`, so nothing needs clearing.
    next: Table<VirtualReg, (Block, NextUse)>,
    count: PerClass<u32>,
}

impl LiveSet {
    #[inline]
    fn get(&self, value: VirtualReg) -> NextUse {
        let (block, next) = self.next[value];
        if block == self.block { next } else { NextUse::NEVER }
    }

    #[inline]
    fn set(&mut self, class: Class, value: VirtualReg, next: NextUse) {
        let was_live = self.get(value) != NextUse::NEVER;
        let count = &mut self.count[class.index()];
        *count = *count + u32::from(next != NextUse::NEVER) - u32::from(was_live);
        self.next[value] = (self.block, next);
    }
}

/// The blocks at whose start each value is known to be live, because they use it and no instruction there defines it.
fn upward_exposed_uses(code: &Code) -> Lists<VirtualReg, Block> {
    let mut uses = Vec::with_capacity(code.inst_count());
    for &block in &code.flow.order {
        let mut note = |value| {
            let info = &code.values[value];
            if info.definition == Definition::Parameter
                || (info.definition != Definition::Nothing && info.block != block)
            {
                uses.push((value, block));
            }
        };
        code.ops_in(block).iter().filter(|op| code.wants_register(op)).for_each(|op| note(op.value));
        code.arguments[block].iter().filter(|&&value| !code.values[value].is_free()).for_each(|&value| note(value));
    }
    Lists::grouped(code.values.len(), uses.iter().copied())
}

fn walk_ranges(code: &Code) -> (Lists<Block, LiveIn>, Table<VirtualReg, bool>) {
    let mut confined = Table::filled(code.values.len(), false);
    if code.block_count() == 1 {
        return (Lists::new(1), confined);
    }
    let uses = upward_exposed_uses(code);
    let budget = BASE_BUDGET + BUDGET_PER_INST * code.inst_count();
    let mut visited = Table::<Block, _>::filled(code.block_count(), None);
    let (mut entries, mut pending) = (Vec::with_capacity(code.inst_count()), Vec::with_capacity(16));
    for value in code.values.keys().filter(|&value| !uses[value].is_empty()) {
        let info = &code.values[value];
        let start = entries.len();
        // Nothing can be stored after a terminator, so what one defines cannot be confined.
        let is_limited = start > budget && info.definition != Definition::Terminator;
        pending.extend_from_slice(&uses[value]);
        while let Some(block) = pending.pop() {
            let is_defined_inside = block == info.block && info.definition != Definition::Parameter;
            if is_defined_inside || visited[block].replace(value) == Some(value) {
                continue;
            }
            entries.push((block, value));
            if is_limited && entries.len() - start > SHORT_RANGE {
                confined[value] = true;
                entries.truncate(start);
                pending.clear();
            } else if block != info.block {
                assert!(block != Block(0), "the definition of {value:?} does not dominate its uses");
                code.flow.predecessors[block].iter().for_each(|&from| pending.push(from));
            }
        }
    }
    let entries = entries.iter().map(|&(block, value)| (block, LiveIn { value, first_use: NextUse::NEVER }));
    (Lists::grouped(code.block_count(), entries), confined)
}
