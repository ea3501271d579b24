//! Joins a branch with one that follows it and shares a target, if the two tests fold into one, as the two ends of a
//! range do.

use firth_ir::analysis::Cfg;
use firth_ir::internal::*;
use firth_ir::{Block, Edge, Function, Node, Op};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("merge-tests", "joins two branches whose tests fold into one", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let cfg = &context.flow(function).cfg;
    // Later blocks first, so that a chain of any length folds.
    cfg.order().iter().rev().filter(|&&block| merge(function, cfg, block).is_some()).count() > 0
}

/// Two conditions joined by `and` or `or`, if that folds away.
pub(super) fn single_test(function: &mut Function, op: Op, a: Node, b: Node) -> Option<Node> {
    let joined = function.binary(op, a, b);
    (function.op(joined).is_test() || function.op(joined) == Op::Const).then_some(joined)
}

fn merge(function: &mut Function, cfg: &Cfg, block: Block) -> Option<()> {
    // A promise about one test says too little about both, but a profile has measured each.
    let is_plain_branch = |block| {
        function.terminator_op(block) == Op::Branch && (!function.is_weighted(block) || function.entry_count.is_some())
    };
    let edges = &is_plain_branch(block).then_some(&function.blocks[block])?.edges;
    let (onward, shared) = [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().find(|&(onward, shared)| {
        let (inner, data) = (edges[onward].target, &function.blocks[edges[onward].target]);
        let is_bare = cfg.predecessors(inner).len() == 1 && data.nodes.is_empty() && data.phis.is_empty();
        let is_other = |edge: &Edge| (edge.target, &edge.args) == (edges[1 - onward].target, &edges[1 - onward].args);
        is_bare && is_plain_branch(inner) && is_other(&data.edges[shared])
    })?;
    let inner = edges[onward].target;
    let tests = [(block, onward), (inner, 1 - shared)].map(|(block, index)| {
        let condition = function.operand(function.blocks[block].terminator, 0);
        if index == 0 { condition } else { function.binary_int(Op::Xor, condition, 1) }
    });
    let both = single_test(function, Op::And, tests[0], tests[1])?;
    let edges = [1 - shared, shared].map(|index| function.blocks[inner].edges[index].clone());
    let is_weighted = function.is_weighted(block);
    let chances = |block: Block, index: usize| {
        let edges = &function.blocks[block].edges;
        [index, 1 - index].map(|index| if function.is_weighted(block) { edges[index].probability } else { 0.5 })
    };
    let ([goes_on, stops], [passes, fails]) = (chances(block, onward), chances(inner, 1 - shared));
    function.terminate(block, Op::Branch, &[both], edges);
    if is_weighted {
        function.set_weights(block, &[goes_on * passes, stops + goes_on * fails]);
    }
    Some(())
}
