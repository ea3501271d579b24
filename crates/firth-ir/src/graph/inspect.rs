//! Reading a function's blocks without knowing how they are stored.

use crate::internal::*;
use crate::{Block, Case, Edge, Flags, Function, Node, Payload};

impl Function {
    /// Every block. In a committed function they are all reachable, and come in reverse postorder.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        self.blocks.keys()
    }

    /// Whether the function is one block, as many are, so that there is no flow of control to analyse.
    pub fn is_straight(&self) -> bool {
        self.blocks.len() == 1
    }

    /// A block's phis. Each edge that leads there has an argument for each.
    pub fn phis(&self, block: Block) -> &[Node] {
        &self.blocks[block].phis
    }

    /// A block's pinned nodes in their order, without its phis and its terminator.
    pub fn nodes_in(&self, block: Block) -> &[Node] {
        &self.blocks[block].nodes
    }

    /// The node that ends a block, unless it is still open.
    pub fn terminator(&self, block: Block) -> Option<Node> {
        self.blocks[block].terminator.some()
    }

    /// The ways out of a block.
    pub fn edges(&self, block: Block) -> &[Edge] {
        &self.blocks[block].edges
    }

    /// If a block ends in a switch, its disjoint cases in rising order.
    pub fn cases(&self, block: Block) -> &[Case] {
        &self.blocks[block].cases
    }

    /// The number that an operation such as `param`, `result` or `extract` carries beside its operands.
    pub fn number(&self, node: Node) -> Option<u64> {
        (self.op(node).info().payload == Payload::Number).then(|| self.node(node).payload)
    }

    /// What a node promises.
    pub fn flags(&self, node: Node) -> Flags {
        self.node(node).flags.without(Flags::PINNED | Flags::WEIGHTED)
    }
}
