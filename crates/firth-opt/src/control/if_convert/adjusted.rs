//! A store that one arm of the next branch overwrites. It can as well be made in the other arm, which adds no store to
//! any path, and leaves two arms that end alike.
//!
//! ```text
//! *p = x; if (c) *p = y;   =>   if (c) *p = y; else *p = x;   =>   *p = c ? y : x;
//! ```

use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op};
use rustc_hash::FxHashMap;

use super::arm::Arm;
use crate::Context;

/// How many nodes in front of a branch, and in its arm, are looked at.
const MAX_NODES: usize = 8;

/// For each store that ends an arm, the one in front of the branch that it overwrites, if nothing needs that before.
pub(super) struct Adjusted(FxHashMap<(Block, Node), Node>);

impl Adjusted {
    pub fn new(function: &Function, context: &Context<'_>) -> Adjusted {
        let branches = function.blocks.keys().filter(|&block| function.terminator_op(block) == Op::Branch);
        let arms = branches.flat_map(|block| function.blocks[block].successors().map(move |arm| (block, arm)));
        let pair = |(block, arm)| find(function, context, block, arm).map(|(first, last)| ((block, last), first));
        Adjusted(arms.filter_map(pair).collect())
    }

    /// If one arm of a block overwrites a store and the other touches no memory, gives the other that store.
    pub fn lend(&self, block: Block, arms: &mut [Arm; 2]) {
        for (own, other) in [(0, 1), (1, 0)] {
            if arms[own].blocks.len() == 1 && arms[other].nodes.is_empty() && arms[other].store.is_none() {
                arms[other].store = arms[own].store.and_then(|last| self.0.get(&(block, last)).copied());
            }
        }
    }
}

/// The store of `block` that the last node of `arm` overwrites, and that node.
fn find(function: &Function, context: &Context<'_>, block: Block, arm: Block) -> Option<(Node, Node)> {
    let (&last, in_arm) = function.blocks[arm].nodes.split_last()?;
    let address = |node: Node| (function.op(node) == Op::Store).then(|| function.operand(node, 0));
    if address(last).is_none() || in_arm.len() > MAX_NODES || function.terminator_op(arm) == Op::Branch {
        return None;
    }
    let nodes = &function.blocks[block].nodes;
    let distance = nodes.iter().rev().take(MAX_NODES).position(|&node| address(node) == address(last))?;
    let (&first, later) = nodes[nodes.len() - 1 - distance..].split_first()?;
    let is_needed = |&node: &Node| context.memory(function).must_follow(function, first, node);
    (!later.iter().chain(in_arm).any(is_needed)).then_some((first, last))
}
