//! Follows nodes, blocks and slots through the commits that renumber them.
//!
//! A commit knows the copy of everything that it keeps, and through the replacements what became of the rest. A
//! function that has a trail adds that to it; any other pays one test for each sweep.

use crate::{Block, Function, Node, Slot, Table};

/// What has become of each node, block and slot that a function once had. `NONE` stands for what is gone.
///
/// A node that was replaced, or folded, leads to the value that took its place, so several may lead to one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trail {
    /// The present node for each earlier one.
    pub nodes: Table<Node, Node>,
    /// The present block for each earlier one. A block that has joined its predecessor is gone.
    pub blocks: Table<Block, Block>,
    /// The present slot for each earlier one.
    pub slots: Table<Slot, Slot>,
}

impl Trail {
    /// Takes one more step, given the copy of each node, block and slot.
    pub(super) fn advance(
        &mut self,
        node: impl Fn(Node) -> Node,
        block: impl Fn(Block) -> Block,
        slot: impl Fn(Slot) -> Slot,
    ) {
        self.nodes.values_mut().iter_mut().for_each(|old| *old = old.some().map_or(Node::NONE, &node));
        self.blocks.values_mut().iter_mut().for_each(|old| *old = old.some().map_or(Block::NONE, &block));
        self.slots.values_mut().iter_mut().for_each(|old| *old = old.some().map_or(Slot::NONE, &slot));
    }
}

#[easy_ext::ext(Trailing)]
pub impl Function {
    /// Starts a trail at the function as it is now, and returns the one that ends here: at first, an empty one.
    fn restart_trail(&mut self) -> Trail {
        let (blocks, slots) = (self.blocks.keys().collect(), self.slots.keys().collect());
        let trail = Trail { nodes: self.nodes().collect(), blocks, slots };
        self.trail.replace(Box::new(trail)).map_or_else(Trail::default, |ended| *ended)
    }
}
