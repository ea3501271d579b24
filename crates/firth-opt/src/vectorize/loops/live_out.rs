//! What the rest of the function takes from the loops that are vectorized.
//!
//! If that is only their totals, the vector loops may finish alone. Any other value must come from the original loop,
//! which then keeps at least one iteration.

use firth_ir::analysis::DominatorTree;
use firth_ir::internal::*;
use firth_ir::{BitSet, Block, Edge, Function, Node, Table};

use super::early_exit::Skip;
use super::plan::Plan;
use crate::loops::induction::Inductions;

pub(super) struct LiveOut {
    /// The last values of the reductions, as far as they can be had from the vector loops.
    totals: BitSet<Node>,
    /// The home of each node, were those totals known from the start.
    homes: Table<Node, Block>,
    /// The blocks whose other values reach other blocks in any way but as the arguments of their own edges.
    needed: BitSet<Block>,
}

impl LiveOut {
    pub fn new(
        function: &Function,
        tree: &DominatorTree,
        homes: &Table<Node, Block>,
        plans: &[Plan<'_>],
        skips: &[Skip<'_>],
    ) -> LiveOut {
        let mut totals = BitSet::new(function.node_count());
        plans.iter().flat_map(|plan| plan.totals(function)).for_each(|total| _ = totals.insert(total));
        let loops: Vec<&Inductions<'_>> =
            plans.iter().map(|plan| &plan.inductions).chain(skips.iter().map(|skip| &skip.inductions)).collect();
        if feed_a_loop(function, homes, &loops, &totals) {
            totals = BitSet::default();
        }
        let mut homes = homes.clone();
        for node in function.nodes().filter(|&node| !function.is_pinned(node)) {
            let inputs = function.operands(node).iter().filter(|_| !totals.contains(node));
            homes[node] = tree.deepest(inputs.map(|&input| homes[input]));
        }
        let mut needed = BitSet::new(function.blocks.len());
        let mut note = |block: Block, values: &[Node]| {
            values.iter().filter(|&&value| homes[value] != block).for_each(|&value| _ = needed.insert(homes[value]));
        };
        let users = function.nodes().filter(|&user| !totals.contains(user));
        users.for_each(|user| note(homes[user], function.operands(user)));
        for (block, data) in function.blocks.iter() {
            data.edges.iter().for_each(|edge| note(block, &edge.args));
        }
        // A total hides its own loop, but not what that takes from earlier ones.
        for plan in plans {
            for total in plan.totals(function).filter(|&total| totals.contains(total)) {
                note(plan.inductions.header, function.operands(total));
            }
        }
        LiveOut { totals, homes, needed }
    }

    /// Whether all that follows a loop can do with the last values of its phis' arguments.
    pub fn can_skip(&self, function: &Function, plan: &Plan<'_>) -> bool {
        let (header, nexts) = (plan.inductions.header, &function.edge(plan.trips.onward()).args);
        let is_known = |value: &Node| self.homes[*value] != header || nexts.contains(value);
        !self.needed.contains(header) && function.edge(plan.trips.exit).args.iter().all(is_known)
    }

    /// Leads a loop's exit through a new block, and returns it. Its phis match the header's, and stand for their last
    /// arguments from then on.
    pub fn add_landing(&self, function: &mut Function, plan: &Plan<'_>) -> Block {
        let (header, landing) = (plan.inductions.header, function.add_block());
        let mut nexts = function.edge(plan.trips.onward()).args.clone();
        let phis: Vec<Node> = nexts.iter().map(|&next| function.add_phi(landing, function.ty(next))).collect();
        let mut onward = function.edge(plan.trips.exit).clone();
        for arg in &mut onward.args {
            *arg = nexts.iter().position(|next| next == arg).map_or(*arg, |column| phis[column]);
        }
        function.jump(landing, onward);
        // Nothing else in the loop uses a total, so the loop can have a copy, and all other users get the phi.
        for (next, &phi) in nexts.iter_mut().zip(&phis).filter(|(next, _)| self.totals.contains(**next)) {
            function.replace(*next, phi);
            function.position = function.position_of(*next);
            *next = function.append(header, *function.node(*next));
        }
        function.redirect(header, plan.trips.exit.index, Edge::new(landing, &nexts));
        function.edge_mut(plan.trips.onward()).args = nexts;
        landing
    }
}

/// Whether one of the loops depends on another's total. Its vector code would be simplified with that total's operands.
fn feed_a_loop(
    function: &Function,
    homes: &Table<Node, Block>,
    loops: &[&Inductions<'_>],
    totals: &BitSet<Node>,
) -> bool {
    let mut headers = BitSet::new(function.blocks.len());
    loops.iter().flat_map(|each| each.flow.loops.blocks(each.this)).for_each(|&block| _ = headers.insert(block));
    // For each node that is computed from totals, the header of their loop.
    let mut sources: Table<Node, Option<Block>> = Table::filled(function.node_count(), None);
    for node in function.nodes() {
        let mut inputs = function.operands(node).iter().filter_map(|&input| sources[input]);
        if headers.contains(homes[node]) && inputs.clone().any(|source| source != homes[node]) {
            return true;
        }
        let inherited = inputs.next().filter(|_| !function.is_pinned(node));
        sources[node] = totals.contains(node).then_some(homes[node]).or(inherited);
    }
    let entries = loops.iter().flat_map(|each| each.entries());
    entries.flat_map(|entry| &function.edge(entry).args).any(|&start| sources[start].is_some())
}
