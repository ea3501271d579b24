//! Cleaning up the CFG: decided branches, empty blocks, and branches whose edges all do the same.

use super::liveness::Live;
use crate::analysis::Cfg;
use crate::internal::*;
use crate::{Block, BlockData, Edge, Function, Handle, Node, Op};

/// The edge that a block's terminator takes, if its operand `value` is a constant.
pub(super) fn decided_edge(function: &Function, block: &BlockData, op: Op, value: Node) -> Option<usize> {
    match op {
        Op::Branch => Some(usize::from(function.constant(value)? == 0)),
        Op::Switch | Op::JumpTable => Some(block.edge_for(function.constant(value)? as u64)),
        _ => None,
    }
}

/// Turns each branch or switch on a constant into a jump.
pub(super) fn decide_terminators(function: &mut Function) {
    for block in function.blocks.keys() {
        let data = &function.blocks[block];
        if let &[value] = function.operands(data.terminator)
            && let Some(index) = decided_edge(function, data, function.op(data.terminator), function.resolve(value))
        {
            function.keep_only_edge(block, index);
        }
    }
}

/// What tidying did to the CFG.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tidied {
    Nothing,
    Edges,
    /// A branch has become pointless, and its condition may be dead.
    Branches,
}

/// Leads edges past the blocks that only jump.
///
/// Successors come first, so that a whole nest of empty arms collapses in one pass.
pub(super) fn bypass_empty_blocks(function: &mut Function, cfg: &Cfg, live: &Live) -> Tidied {
    let mut tidied = Tidied::Nothing;
    for &block in cfg.order().iter().rev() {
        for index in 0..function.blocks[block].edges.len() {
            let next = function.blocks[block].edges[index].target;
            if is_only(function, next, Op::Jump) && !is_loop_body(function, cfg, live, next) {
                function.redirect(block, index, function.blocks[next].edges[0].clone());
                tidied = tidied.max(Tidied::Edges);
            }
        }
        if let Some(index) = only_useful_edge(function, block) {
            function.keep_only_edge(block, index);
            tidied = Tidied::Branches;
        }
    }
    tidied
}

/// Whether a block ends a loop in which the source computed floating nodes there. It stays, so that the loop still
/// shows that its test comes before that work, and can be rotated.
fn is_loop_body(function: &Function, cfg: &Cfg, live: &Live, block: Block) -> bool {
    let data = &function.blocks[block];
    let before = (0..data.terminator.index()).rev().map(Node::new).filter(|&node| live[node]);
    cfg.is_retreating(block, data.edges[0].target)
        && before.take_while(|&node| !function.is_pinned(node)).any(|node| !function.op(node).is_leaf())
}

/// Whether a block holds nothing but a terminator of this kind.
fn is_only(function: &Function, block: Block, op: Op) -> bool {
    let data = &function.blocks[block];
    data.nodes.is_empty() && data.phis.is_empty() && data.label.is_none() && function.terminator_op(block) == op
}

/// For a branch or switch whose edges all do the same or are never taken, one that can stand for them all.
fn only_useful_edge(function: &Function, block: Block) -> Option<usize> {
    if !matches!(function.terminator_op(block), Op::Branch | Op::Switch) {
        return None;
    }
    let edges = function.blocks[block].edges.iter().enumerate();
    let mut useful = edges.filter(|(_, edge)| !is_only(function, edge.target, Op::Unreachable));
    let Some((index, first)) = useful.next() else { return Some(0) };
    let same_args =
        |edge: &Edge| edge.args.iter().zip(&first.args).all(|(&a, &b)| function.resolve(a) == function.resolve(b));
    useful.all(|(_, edge)| edge.target == first.target && same_args(edge)).then_some(index)
}
