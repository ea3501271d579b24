//! Takes the `count`s of coverage out of innermost loops, and at last turns all that remain into accesses.
//!
//! In a small loop, adding to memory chains each iteration to the last. Where the number of iterations is known on
//! entry, what every one of them counts is added in front of the loop, at once. The busiest other counters count in
//! variables, which start at zero on the way in and are added to memory on each way out.

use firth_ir::analysis::{ControlFlow, EdgeRef, Frequencies, Loop, homes};
use firth_ir::{Access, Block, Builder, Function, Node, NodeData, Op, Ordering, Type};

use super::induction::Inductions;
use crate::{Context, Pass};

pub(crate) const HOIST: Pass = Pass::new("hoist-counts", "takes the counters of coverage out of loops", hoist);
pub(crate) const EXPAND: Pass =
    Pass::new("expand-counts", "turns the counters of coverage into accesses", expand).required();

/// Each counter in a variable takes a register from the loop, and an addition on every way out.
const MOST_VARIABLES: usize = 3;
const MOST_EXITS: usize = 4;
/// A counter stays in memory if it is expected to run in less than this share of the iterations.
const LEAST_SHARE: f32 = 0.3;

/// What is to become of one loop's counts.
struct Plan<'a> {
    inductions: Inductions<'a>,
    exits: Vec<EdgeRef>,
    /// The counts that every iteration makes alike, each with whether the last does so before it leaves.
    steady: Vec<(Node, bool)>,
    /// For each variable, the counts of its counter with their blocks.
    tallies: Vec<Vec<(Block, Node)>>,
}

fn has_counts(function: &Function) -> bool {
    function.nodes().any(|node| function.op(node) == Op::Count)
}

fn hoist(function: &mut Function, context: &Context<'_>) -> bool {
    if !has_counts(function) {
        return false;
    }
    let (flow, frequencies) = (context.flow(function), context.frequencies(function));
    let homes = homes(function, &flow.dominators);
    let innermost = flow.loops.all().filter(|&this| flow.loops[this].is_innermost && is_closed(function, flow, this));
    let plans: Vec<Plan<'_>> = innermost
        .map(|this| Plan::new(function, flow, frequencies, Inductions::new(function, flow, &homes, this)))
        .filter(|plan| !plan.steady.is_empty() || !plan.tallies.is_empty())
        .collect();
    // An exit of one loop may be the entry of the next, so the exits are split last: their blocks then come first.
    let preheaders: Vec<Block> =
        plans.iter().map(|plan| super::preheader(function, flow, plan.inductions.this)).collect();
    for (plan, preheader) in plans.iter().zip(preheaders) {
        plan.count_in_front(function, preheader);
        plan.count_in_variables(function, preheader);
    }
    !plans.is_empty()
}

/// Whether the loop has exits, and the counts cannot be saved before it takes one.
fn is_closed(function: &Function, flow: &ControlFlow, this: Loop) -> bool {
    let is_closed = |&block: &Block| {
        function.terminator_op(block) != Op::IndirectJump
            && function.blocks[block].nodes.iter().all(|&node| match function.op(node) {
                Op::Call => false,
                Op::Asm => function.asm(node).template.trim().is_empty(),
                _ => true,
            })
    };
    flow.loops.blocks(this).iter().all(is_closed) && flow.loops.exits(function, this).next().is_some()
}

impl<'a> Plan<'a> {
    fn new(function: &Function, flow: &ControlFlow, frequencies: &Frequencies, inductions: Inductions<'a>) -> Self {
        let this = inductions.this;
        let exits: Vec<EdgeRef> = flow.loops.exits(function, this).collect();
        let trips = inductions.trips.filter(|_| exits.len() == 1 && inductions.entry.is_some());
        let (mut steady, mut others) = (Vec::new(), Vec::new());
        for &block in flow.loops.blocks(this) {
            let is_movable = |&node: &Node| {
                function.op(node) == Op::Count
                    && !function.access(node).volatile
                    && inductions.is_invariant(function.operand(node, 0))
            };
            let dominates = |edge: EdgeRef| flow.dominators.dominates(block, edge.from);
            let trips = trips.filter(|_| flow.loops.back_edges(&flow.cfg, this).all(dominates));
            for count in function.blocks[block].nodes.iter().copied().filter(is_movable) {
                match trips.filter(|_| function.constant(function.operand(count, 1)).is_some()) {
                    Some(trips) => steady.push((count, dominates(trips.exit))),
                    None => others.push((block, count)),
                }
            }
        }
        let counter = |&(_, count): &(Block, Node)| function.operand(count, 0);
        let frequency = |tally: &[(Block, Node)]| tally.iter().map(|&(block, _)| frequencies.of(block)).sum::<f32>();
        let least = frequencies.of(inductions.header) * LEAST_SHARE;
        others.sort_by_key(counter);
        let tallies = others.chunk_by(|a, b| counter(a) == counter(b)).filter(|tally| frequency(tally) >= least);
        let mut tallies: Vec<Vec<_>> = tallies.map(<[_]>::to_vec).collect();
        tallies.sort_by(|a, b| frequency(b).total_cmp(&frequency(a)));
        tallies.truncate(if exits.len() <= MOST_EXITS { MOST_VARIABLES } else { 0 });
        Plan { inductions, exits, steady, tallies }
    }

    fn count_in_front(&self, function: &mut Function, preheader: Block) {
        let Some(trips) = self.inductions.trips.filter(|_| !self.steady.is_empty()) else { return };
        let start = function.blocks[preheader].edges[0].args[trips.counter.column];
        let rounds = trips.rounds(function, start);
        for &(count, is_before_exit) in &self.steady {
            let runs = function.binary_int(Op::Add, rounds, is_before_exit.into());
            let amount = function.binary(Op::Mul, runs, function.operand(count, 1));
            function.append(preheader, with_amount(function, count, amount));
            function.remove(count);
        }
    }

    fn count_in_variables(&self, function: &mut Function, preheader: Block) {
        let exits = self.exits.iter().filter(|_| !self.tallies.is_empty());
        let landings: Vec<Block> = exits.map(|exit| function.split_edge(exit.from, exit.index)).collect();
        for tally in &self.tallies {
            let (variable, zero) = (function.variables.push(Type::I64), function.int(Type::I64, 0));
            function.append(preheader, function.write_data(variable, zero));
            for &landing in &landings {
                let amount = function.append(landing, function.read_data(variable));
                function.append(landing, with_amount(function, tally[0].1, amount));
            }
            for &(block, count) in tally {
                let old = function.append(block, function.read_data(variable));
                let new = function.binary(Op::Add, old, function.operand(count, 1));
                function.append(block, function.write_data(variable, new));
                function.remove(count);
            }
        }
    }
}

fn with_amount(function: &Function, count: Node, amount: Node) -> NodeData {
    NodeData::new(Op::Count, Type::Void, &[function.operand(count, 0), amount])
        .with_payload(function.node(count).payload)
}

fn expand(function: &mut Function, _: &Context<'_>) -> bool {
    if !has_counts(function) {
        return false;
    }
    if function.folds {
        function.blocks.keys().for_each(|block| merge_neighbours(function, block));
    }
    Builder::expand(function, |builder, node| {
        let data = *builder.function.node(node);
        if data.op == Op::Count {
            add_to_memory(builder, data.operand(0), data.operand(1), builder.function.access(node));
        }
        data.op == Op::Count
    });
    true
}

/// Makes one of the counts of a counter that no call separates, as inlining and unrolling leave them.
fn merge_neighbours(function: &mut Function, block: Block) {
    /// How many counts each one looks back at.
    const WINDOW: usize = 16;
    let mut earlier: Vec<Node> = Vec::new();
    for place in 0..function.blocks[block].nodes.len() {
        let node = function.blocks[block].nodes[place];
        match function.op(node) {
            Op::Call | Op::Asm => earlier.clear(),
            Op::Count if !function.access(node).volatile => {
                let is_same = |other: &&mut Node| function.operand(**other, 0) == function.operand(node, 0);
                let Some(other) = earlier.iter_mut().rev().take(WINDOW).find(is_same) else {
                    earlier.push(node);
                    continue;
                };
                let amount = function.binary(Op::Add, function.operand(*other, 1), function.operand(node, 1));
                function.set_operand(node, 1, amount);
                function.remove(std::mem::replace(other, node));
            }
            _ => {}
        }
    }
}

fn add_to_memory(builder: &mut Builder<'_>, address: Node, amount: Node, access: Access) {
    if access.ordering == Ordering::NotAtomic {
        let old = builder.load(Type::I64, address, access);
        let new = builder.binary(Op::Add, old, amount);
        builder.store(address, new, access);
    } else {
        builder.operation(Op::AtomicAdd, Type::I64, &[address, amount], access.pack());
    }
}
