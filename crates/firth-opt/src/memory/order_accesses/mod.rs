//! The scheduler: orders a block that would run out of registers so that fewer values are live at once.
//!
//! ```text
//! a = p[0]; b = p[1]; c = p[2]; q[0] = a; q[1] = b; q[2] = c;   =>   a = p[0]; q[0] = a; b = p[1]; q[1] = b; ...
//! ```
//!
//! A processor that runs out of order finds the independent work in a block by itself, but cannot undo a spill. So the
//! order of the source stays, with two exceptions. What only takes a register waits until something needs it, and what
//! frees more than it takes runs as soon as it can. The memory graph says how far each access may move, and the new
//! order is kept only if it lowers the [`pressure`]. A node moves past a bounded number of accesses, so this is linear.

mod pressure;

use firth_ir::analysis::MemoryGraph;
use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Table};

use self::pressure::{LastUses, Live, Region, Value};
use crate::{Context, Pass, size};

pub(crate) const PASS: Pass = Pass::new("order-accesses", "orders a block so that it needs fewer registers", run);

/// A block with fewer nodes seldom runs out of registers.
const MIN_NODES: usize = 28;
/// The most pinned nodes that wait at once, and the furthest that one moves up.
const MAX_WAITING: usize = 48;
const MAX_ADVANCE: usize = 128;
/// How many spills a new order must save.
const MIN_GAIN: u32 = 2;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let is_long = |&block: &Block| size::nodes_of(function, block).nth(MIN_NODES).is_some();
    let mut last_uses = None;
    let mut orders = Vec::new();
    for block in function.blocks.keys().filter(is_long) {
        let region = Region::new(function, context, last_uses.get_or_insert_with(|| LastUses::new(function)), block);
        let before = region.spills(region.steps.iter().copied());
        if before < MIN_GAIN {
            continue;
        }
        let [first, second] = [Patience::Short, Patience::Long].map(|patience| {
            let order = Scheduler::new(function, context.memory(function), &region).run(patience);
            (region.spills(order.iter().copied()), order)
        });
        let (after, order) = std::cmp::min_by_key(first, second, |tried| tried.0);
        if after + MIN_GAIN <= before {
            let message = || format!("reordered the block, which spares about {} spills", before - after);
            context.remark(function, function.blocks[block].terminator, message);
            orders.push((block, order.iter().map(|&value| region.values[value].node).collect()));
        }
    }
    let changed = !orders.is_empty();
    orders.into_iter().for_each(|(block, order)| function.reorder(block, order));
    changed
}

/// Whether a node may leave its place, as far as its operands and the memory graph allow.
fn is_movable(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Load | Op::Store => function.access(node).is_plain(),
        _ => !function.is_pinned(node) || function.is_pinned_for_exceptions(node),
    }
}

/// Which steps wait until something needs them. Neither suits every block, so both are tried.
#[derive(Clone, Copy)]
enum Patience {
    /// Those that free no register, and whose operands do not wait themselves. Mostly these are loads.
    Short,
    /// All that free no more registers than they take, so that whole chains of work are put off.
    Long,
}

struct Scheduler<'a> {
    function: &'a Function,
    memory: &'a MemoryGraph,
    region: &'a Region,
    live: Live<'a>,
    is_done: Table<Value, bool>,
    /// How many steps of the source's order have been looked at, and the pinned ones among them that wait.
    cursor: usize,
    waiting: Vec<Value>,
    order: Vec<Value>,
}

impl<'a> Scheduler<'a> {
    fn new(function: &'a Function, memory: &'a MemoryGraph, region: &'a Region) -> Self {
        let mut is_done = Table::filled(region.values.len(), true);
        region.steps.iter().for_each(|&step| is_done[step] = false);
        let (live, waiting, order) = (Live::new(region), Vec::new(), Vec::new());
        Scheduler { function, memory, region, live, is_done, cursor: 0, waiting, order }
    }

    fn run(mut self, patience: Patience) -> Vec<Value> {
        while let Some(&step) = self.region.steps.get(self.cursor) {
            self.cursor += 1;
            let data = &self.region.values[step];
            let may_wait = !self.region.users[step].is_empty()
                && is_movable(self.function, data.node)
                && self.waiting.len() < MAX_WAITING
                && match patience {
                    Patience::Short => self.live.freed_by(step) == 0 && self.missing_operand(step).is_none(),
                    Patience::Long => self.live.freed_by(step) <= data.width,
                };
            if self.is_done[step] {
                continue;
            } else if !may_wait {
                self.emit(step);
            } else if self.function.is_pinned(data.node) {
                self.waiting.push(step);
            }
        }
        self.order
    }

    /// Whether two steps must keep their order although neither is an operand of the other.
    fn depends(&self, earlier: Value, later: Value) -> bool {
        let (function, [earlier, later]) = (self.function, [earlier, later].map(|step| self.region.values[step].node));
        function.is_pinned(earlier)
            && function.is_pinned(later)
            && (!is_movable(function, earlier)
                || !is_movable(function, later)
                || self.memory.must_follow(function, earlier, later))
    }

    /// Lists a step, after the waiting ones that it needs, and then all that this lets free a register.
    fn emit(&mut self, step: Value) {
        let (region, mut next) = (self.region, self.order.len());
        let mut stack = vec![step];
        stack.extend(self.waiting.iter().rev().filter(|&&other| self.depends(other, step)));
        while let Some(&top) = stack.last() {
            match self.missing_operand(top) {
                Some(operand) => stack.push(operand),
                None => stack.pop().into_iter().for_each(|top| self.list(top)),
            }
        }
        while let Some(&listed) = self.order.get(next) {
            next += 1;
            // The last but one user of a value makes the last one worth looking at too.
            let nearly_dead = region.values[listed].operands.iter().filter(|&&value| self.live.has_one_use_left(value));
            let values: Vec<Value> = nearly_dead.copied().chain([listed]).collect();
            for &user in values.into_iter().flat_map(|value| &region.users[value]) {
                if !self.is_done[user] && self.live.freed_by(user) > region.values[user].width && self.is_ready(user) {
                    self.list(user);
                }
            }
        }
    }

    fn missing_operand(&self, step: Value) -> Option<Value> {
        self.region.values[step].operands.iter().copied().find(|&operand| !self.is_done[operand])
    }

    /// Whether a step may run now, ahead of its turn.
    fn is_ready(&self, step: Value) -> bool {
        let data = &self.region.values[step];
        let passes_nothing = || {
            let ahead = &self.region.steps[self.cursor..];
            let passed = &ahead[..ahead.partition_point(|&other| other < step)];
            passed.len() <= MAX_ADVANCE
                && self
                    .waiting
                    .iter()
                    .chain(passed)
                    .all(|&other| self.is_done[other] || other > step || !self.depends(other, step))
        };
        self.missing_operand(step).is_none()
            && is_movable(self.function, data.node)
            && (!self.function.is_pinned(data.node) || passes_nothing())
    }

    fn list(&mut self, step: Value) {
        if !std::mem::replace(&mut self.is_done[step], true) {
            self.waiting.retain(|&other| other != step);
            self.live.pass(step);
            self.order.push(step);
        }
    }
}
