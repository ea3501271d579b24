//! Takes the `count`s of coverage out of innermost loops, and at last turns all that remain into accesses. Before
//! that, [`firth_profile::merge_counts`] has left as few as it can.
//!
//! In a small loop, adding to memory chains each iteration to the last. Where the number of iterations is known on
//! entry, what every one of them counts is added in front of the loop, at once. The busiest other counters count in
//! variables, which start at zero on the way in and are added to memory on each way out.
//!
//! A counter that another thread may read meanwhile never waits in a variable. It counts in front only if the loop walks
//! through memory, which ends soon, and shows nobody how far it has come.

use firth_ir::analysis::{ControlFlow, EdgeRef, Loop};
use firth_ir::internal::*;
use firth_ir::{Access, Block, Builder, Function, Node, NodeData, Op, Ordering, Type, Variable};
use firth_profile::is_read_live;

use super::induction::{Induction, Inductions};
use crate::memory::may_stop;
use crate::{Context, Pass};

pub(crate) const MERGE: Pass =
    Pass::of_module("merge-counts", "makes do with fewer counters of coverage", |module, _| {
        firth_profile::merge_counts(module);
    });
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
    /// The blocks that run in each of a known number of iterations, with whether the last runs them before it leaves.
    regular: Vec<(Block, bool)>,
    /// The counts that every iteration makes alike.
    steady: Vec<(Block, Node)>,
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
    let (flow, homes) = (context.flow(function), context.homes(function));
    let innermost = flow.loops.all().filter(|&this| flow.loops[this].is_innermost && is_closed(function, flow, this));
    let plans: Vec<Plan<'_>> = innermost
        .map(|this| Plan::new(function, context, Inductions::new(function, flow, homes, this)))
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
                Op::Call | Op::SetJump | Op::LongJump => false,
                Op::Asm => function.asm(node).template.trim().is_empty(),
                _ => true,
            })
    };
    flow.loops.blocks(this).iter().all(is_closed) && flow.loops.exits(function, this).next().is_some()
}

fn is_unseen_walk(function: &Function, inductions: &Inductions<'_>) -> bool {
    let walks = |access| {
        inductions.unwrapped_address(function, function.operand(access, 0)).is_some_and(|address| address.stride != 0)
    };
    let is_seen = |node| match function.op(node) {
        Op::Load | Op::Store => !function.access(node).is_plain(),
        _ => may_stop(function, node) || function.stops_if(node),
    };
    inductions.accesses(function).any(walks) && !inductions.nodes(function).any(is_seen)
}

impl<'a> Plan<'a> {
    fn new(function: &Function, context: &Context<'_>, inductions: Inductions<'a>) -> Self {
        let (flow, frequencies, this) = (inductions.flow, context.frequencies(function), inductions.this);
        let exits: Vec<EdgeRef> = flow.loops.exits(function, this).collect();
        // In a cycle with two entries, which is no loop of its own, a block may run twice in one iteration.
        let goes_forward = |&block: &Block| {
            let is_back = |next: Block| next != inductions.header && flow.cfg.is_retreating(block, next);
            !function.blocks[block].successors().any(is_back)
        };
        let is_simple = exits.len() == 1 && flow.loops.blocks(this).iter().all(goes_forward);
        let trips = inductions.trips.filter(|_| is_simple && inductions.entry.is_some());
        let is_unseen_walk = trips.is_some() && is_unseen_walk(function, &inductions);
        let (mut regular, mut steady, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for &block in flow.loops.blocks(this) {
            let is_movable = |&node: &Node| {
                function.op(node) == Op::Count
                    && !function.access(node).volatile
                    && inductions.is_invariant(function.operand(node, 0))
            };
            let dominates = |edge: EdgeRef| flow.dominators.dominates(block, edge.from);
            let trips = trips.filter(|_| flow.loops.back_edges(&flow.cfg, this).all(dominates));
            regular.extend(trips.map(|trips| (block, dominates(trips.exit))));
            for count in function.blocks[block].nodes.iter().copied().filter(is_movable) {
                let is_steady = trips.is_some() && function.constant(function.operand(count, 1)).is_some();
                if !is_read_live(function, context.symbols, count) || is_steady && is_unseen_walk {
                    if is_steady { &mut steady } else { &mut others }.push((block, count));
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
        regular.sort_unstable();
        Plan { inductions, exits, regular, steady, tallies }
    }

    /// How often a block will run, if that is known on entry.
    fn runs(&self, function: &mut Function, preheader: Block, block: Block) -> Option<Node> {
        let (_, is_before_exit) = self.regular[self.regular.binary_search_by_key(&block, |entry| entry.0).ok()?];
        let trips = self.inductions.trips?;
        let start = function.blocks[preheader].edges[0].args[trips.counter.column];
        let rounds = trips.rounds(function, start);
        Some(function.binary_int(Op::Add, rounds, is_before_exit.into()))
    }

    fn count_in_front(&self, function: &mut Function, preheader: Block) {
        for &(block, count) in &self.steady {
            let runs = self.runs(function, preheader, block).expect("a steady count is in a regular block");
            let amount = function.binary(Op::Mul, runs, function.operand(count, 1));
            function.append(preheader, with_amount(function, count, amount));
            function.remove(count);
        }
    }

    fn count_in_variables(&self, function: &mut Function, preheader: Block) {
        let exits = self.exits.iter().filter(|_| !self.tallies.is_empty());
        let landings: Vec<Block> = exits.map(|exit| function.split_edge(exit.from, exit.index)).collect();
        for tally in &self.tallies {
            let variable = self.add_variable(function, preheader, tally);
            for &landing in &landings {
                let sum = function.append(landing, function.read_data(variable));
                let sum = function.resize(Op::ZeroExtend, Type::I64, sum);
                function.append(landing, with_amount(function, tally[0].1, sum));
            }
            tally.iter().for_each(|&(_, count)| function.remove(count));
        }
    }

    /// A variable that adds up what some counts do. It is narrow if it can be, which gives a vector more lanes.
    fn add_variable(&self, function: &mut Function, preheader: Block, tally: &[(Block, Node)]) -> Variable {
        let is_short = |counter: Induction| counter.is_non_negative && function.ty(counter.phi) == Type::I32;
        let is_narrow = self.inductions.trips.is_some_and(|trips| is_short(trips.counter))
            && matches!(tally, &[(block, count)] if self.regular.iter().any(|entry| entry.0 == block)
                && function.known_bits(function.operand(count, 1)).zeros == Type::I64.mask() - 1);
        let ty = if is_narrow { Type::I32 } else { Type::I64 };
        let (variable, zero) = (function.variables.push(ty), function.int(ty, 0));
        function.append(preheader, function.write_data(variable, zero));
        for &(block, count) in tally {
            let old = function.append(block, function.read_data(variable));
            let amount = function.resize(Op::ZeroExtend, ty, function.operand(count, 1));
            let new = function.binary(Op::Add, old, amount);
            function.append(block, function.write_data(variable, new));
        }
        variable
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
            Op::Call | Op::Asm | Op::SetJump => earlier.clear(),
            Op::Count if !function.access(node).volatile => {
                let is_same = |other: &&Node| function.operand(**other, 0) == function.operand(node, 0);
                // The sum takes the earlier place, so that no count comes late. Only a constant is sure to be known there.
                let is_known = function.constant(function.operand(node, 1)).is_some();
                let Some(&other) = earlier.iter().rev().take(WINDOW).find(is_same).filter(|_| is_known) else {
                    earlier.push(node);
                    continue;
                };
                let amount = function.binary(Op::Add, function.operand(other, 1), function.operand(node, 1));
                function.set_operand(other, 1, amount);
                function.remove(node);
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
