//! Splitting a block that several paths share, so that one path has a copy of its own.
//!
//! ```text
//! if (a && b) *p = 1; else *p = 2;   =>   if (a) { if (b) *p = 1; else *p = 2; } else *p = 2;
//! ```
//!
//! The copies belong to no block until the branch is converted. If it stays, they are dropped.

use firth_ir::internal::*;
use firth_ir::{Block, Function, Node};
use smallvec::SmallVec;

use super::arm::passed_on;

/// The most nodes that are looked at for one arm.
const MAX_NODES: usize = 32;

/// The shared blocks of one arm, as its path sees them.
#[derive(Default)]
pub(super) struct Split {
    copies: SmallVec<[(Node, Node); 8]>,
    /// No node with a lower number depends on the blocks.
    oldest: Option<Node>,
    visits: usize,
}

impl Split {
    /// Adds copies of a block's pinned nodes to `nodes`. `values` are its phis' inputs, and become what it passes on.
    pub(super) fn copy_block(
        &mut self,
        function: &mut Function,
        block: Block,
        values: &mut SmallVec<[Node; 4]>,
        nodes: &mut impl Extend<Node>,
    ) -> Option<()> {
        let data = &function.blocks[block];
        self.oldest = data.pinned().chain(self.oldest).min();
        self.copies.extend(data.phis.iter().copied().zip(values.iter().copied()));
        for node in data.nodes.clone() {
            nodes.extend([self.copy(function, node)?]);
        }
        *values =
            passed_on(function, block).into_iter().map(|value| self.value(function, value)).collect::<Option<_>>()?;
        Some(())
    }

    fn value(&mut self, function: &mut Function, node: Node) -> Option<Node> {
        let node = function.resolve(node);
        match self.copies.iter().find(|entry| entry.0 == node) {
            Some(entry) => Some(entry.1),
            None if Some(node) < self.oldest || function.is_pinned(node) || function.op(node).is_leaf() => Some(node),
            None => self.copy(function, node),
        }
    }

    fn copy(&mut self, function: &mut Function, node: Node) -> Option<Node> {
        self.visits = Some(self.visits + 1).filter(|&visits| visits <= MAX_NODES)?;
        let mut operands: SmallVec<[Node; 3]> = function.operands(node).into();
        for operand in &mut operands {
            *operand = self.value(function, *operand)?;
        }
        function.position = function.position_of(node);
        let data = function.with_operands(*function.node(node), &operands);
        let copy = if data.is_pinned() { function.pin(data) } else { function.share(data) };
        self.copies.push((node, copy));
        Some(copy)
    }
}
