//! Whether converting a branch pays.
//!
//! A branch costs a misprediction now and then. Selects cost the work of the arm that was not wanted, and in a loop
//! they put the condition on the path from one iteration to the next.

use firth_ir::analysis::{EdgeRef, Frequencies};
use firth_ir::internal::*;
use firth_ir::{Block, Conversion, Effect, Function, Node, Op, Table};
use rustc_hash::FxHashMap;

use super::arm::{Arm, End, Refusal};
use super::twins::Twin;
use crate::Context;

/// A branch that goes one way more often than this is left alone, unless a profile knows better.
const PREDICTABLE: f32 = 0.94;
/// So is one that a profile shows to be mispredicted less often than this.
const FEW_MISSES: f32 = 0.01;
/// Where size matters, the most that the arms may cost. A select takes more bytes than the jump that it saves.
const MAX_COST_FOR_SIZE: u32 = 2;
/// How many nodes are looked at before the arms count as too costly.
const MAX_NODES: usize = 48;
/// How many operations back the latency of a condition is followed.
const LATENCY_DEPTH: u32 = 4;

/// Bias is not predictability. Two branches that each go their rarer way one time in twenty:
///
/// ```text
/// ..................xx (in long runs)     changes seldom, and misses once at each change
/// ....x.......x..x.... (scattered)        changes often, and misses at each `x`
/// ```
///
/// One that changes nearly always is as easy as one that never does.
fn is_predictable(probability: f32, change_rate: Option<f32>) -> bool {
    let rarer = probability.min(1.0 - probability);
    change_rate.map_or(1.0 - rarer > PREDICTABLE, |changes| rarer.min(changes).min(1.0 - changes) < FEW_MISSES)
}

pub(super) struct Costs<'a> {
    context: &'a Context<'a>,
    frequencies: &'a Frequencies,
    /// How often each node was used when the pass began.
    uses: Table<Node, u32>,
}

impl<'a> Costs<'a> {
    pub(super) fn new(function: &Function, context: &'a Context<'a>) -> Costs<'a> {
        let (live, mut uses) = (function.live_nodes(), Table::filled(function.node_count(), 0));
        let operands = function.nodes().filter(|&node| live.contains(node)).flat_map(|node| function.operands(node));
        operands.copied().chain(function.edge_args()).for_each(|value| uses[value] += 1);
        Costs { context, frequencies: context.frequencies(function), uses }
    }

    pub(super) fn check_profit(
        &self,
        function: &mut Function,
        block: Block,
        condition: Node,
        arms: [&Arm; 2],
        twins: &[Twin],
    ) -> Result<(), Refusal> {
        let target = self.context.target;
        let stored = arms.map(|arm| arm.store.map(|store| function.operand(store, 1)));
        let pairs = arms[0].values.iter().copied().zip(arms[1].values.iter().copied()).chain(stored[0].zip(stored[1]));
        // One of two twins runs in any case, so only their operands count.
        let differs = |&(a, b): &(Node, Node)| a != b && twins.iter().all(|twin| twin.nodes != [a, b]);
        let operands = twins.iter().flat_map(|twin| twin.operands.iter().copied());
        let pairs: Vec<(Node, Node)> = pairs.chain(operands).filter(differs).collect();
        let (mut selects, mut cost) = (0, 0);
        for &(a, b) in &pairs {
            // The rules may make something cheaper of a select, such as a minimum.
            let select = super::choice::select(function, condition, a, b);
            if function.op(select) == Op::Select {
                if !target.has_select(function.ty(a)) {
                    return Err(Refusal::NoSelect);
                }
                selects += 1;
                cost += target.cost(Op::Select, function.ty(a));
            }
        }
        for node in arms.iter().flat_map(|arm| arm.raising(function)).filter(|_| twins.is_empty()) {
            let ty = function.ty(function.operand(node, 0));
            if !target.has_select(ty) {
                return Err(Refusal::NoSelect);
            }
            cost += super::idle::stand_ins(function, node).len() as u32;
        }
        let loads = arms.iter().flat_map(|arm| &arm.nodes).copied().filter(|_| twins.is_empty());
        cost += self.exclusive_cost(function, arms, pairs.iter().flat_map(|&(a, b)| [a, b]).chain(loads).collect());

        let probability = self.frequencies.probabilities.of(EdgeRef { from: block, index: 0 });
        let loops = &self.context.flow(function).loops;
        let is_in_loop = matches!(arms[0].end, End::Join(join) if loops.depth(join) > 0);
        if is_predictable(probability, function.change_rate(function.blocks[block].terminator))
            && (selects > 0 || cost > 1)
        {
            return Err(Refusal::Predictable);
        }
        let conversion =
            Conversion::new(cost, selects, probability, is_in_loop, self.latency(function, condition, LATENCY_DEPTH));
        let limit = self
            .context
            .options
            .branch_cost
            .map_or_else(|| target.branch_cost(&conversion), |decide| decide(&conversion));
        let limit = if self.context.prefers_size() { limit.min(MAX_COST_FOR_SIZE) } else { limit };
        if cost > limit { Err(Refusal::TooCostly { cost, limit }) } else { Ok(()) }
    }

    /// The cycles that a node takes. A division that floats is by a constant, and will become shifts or a product.
    fn cost(&self, function: &Function, node: Node) -> u32 {
        let (data, target) = (function.node(node), self.context.target);
        if data.op.effect() != Effect::Traps || data.is_pinned() {
            return target.cost(data.op, data.ty);
        }
        let is_shift = function.constant(data.operand(1)).is_some_and(u128::is_power_of_two);
        3 * target.cost(Op::Add, data.ty) + if is_shift { 0 } else { target.cost(Op::SMulHigh, data.ty) }
    }

    /// The cycles on the longest way to a value from the phis and calls that it depends on.
    fn latency(&self, function: &Function, value: Node, depth: u32) -> u32 {
        let data = function.node(value);
        if depth == 0 || data.op.is_leaf() || matches!(data.op, Op::Phi | Op::Call | Op::Result) {
            return 0;
        }
        let inputs = function.operands(value).iter().map(|&operand| self.latency(function, operand, depth - 1));
        self.cost(function, value) + inputs.max().unwrap_or(0)
    }

    /// The cost of the nodes that only the arms need: those whose every use has been reached from `pending`.
    fn exclusive_cost(&self, function: &Function, arms: [&Arm; 2], mut pending: Vec<Node>) -> u32 {
        let mut reached: FxHashMap<Node, u32> = FxHashMap::default();
        let mut cost = 0;
        while let Some(node) = pending.pop() {
            let inner = arms.iter().flat_map(|arm| &arm.phis).find(|entry| entry.0 == node);
            let node = function.resolve(inner.map_or(node, |entry| entry.1));
            let data = function.node(node);
            let is_in_arm = arms.iter().any(|arm| arm.nodes.contains(&node));
            if data.op.is_leaf() || (data.is_pinned() && !is_in_arm) {
                continue;
            }
            let count = reached.entry(node).or_insert(0);
            *count += 1;
            // A node that this pass made is needed by nothing else.
            if *count == self.uses.get(node).map_or(1, |&uses| if is_in_arm { 1 } else { uses.max(1) }) {
                cost += self.cost(function, node).min(if data.op == Op::Load { 2 } else { u32::MAX });
                pending.extend(function.operands(node));
            }
            if reached.len() > MAX_NODES {
                return u32::MAX / 2;
            }
        }
        cost
    }
}
