//! Decides the branches whose outcome follows from earlier ones, and reuses the result of an earlier equal division.

use firth_ir::{Block, Effect, Function, Node, Op};
use rustc_hash::FxHashMap;

use super::conditions::{Conditions, Viewpoint};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("decide-branches", "removes tests that earlier tests have answered", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    let conditions = Conditions::new(function, context);
    let mut changed = false;
    let mut decisions = Vec::new();
    let mut latest: FxHashMap<(Op, Node, Node), (Block, Node)> = FxHashMap::default();
    for &block in flow.dominators.preorder() {
        if let &[value] = function.operands(function.blocks[block].terminator) {
            let taken = conditions.edge_taken(function, block, value, Viewpoint { block, further: &[] });
            decisions.extend(taken.map(|index| (block, index)));
        }
        for place in 0..function.blocks[block].nodes.len() {
            let node = function.blocks[block].nodes[place];
            let data = *function.node(node);
            if data.op.effect() == Effect::Traps {
                let earlier = latest.entry((data.op, data.operand(0), data.operand(1))).or_insert((block, node));
                if !flow.dominators.dominates(earlier.0, block) || function.node(earlier.1).flags != data.flags {
                    *earlier = (block, node);
                }
                changed |= earlier.1 != node;
                function.replace(node, earlier.1);
            }
        }
    }
    for &(block, index) in &decisions {
        context.remark(function, function.blocks[block].terminator, || "earlier tests decide this one".to_owned());
        function.keep_only_edge(block, index);
    }
    changed || !decisions.is_empty()
}
