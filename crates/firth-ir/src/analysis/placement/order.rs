//! Orders the nodes within each block.
//!
//! Programmers mostly write in an order that keeps few values live, so a node that stays in its own block keeps its
//! place in the source. Any other goes just before its first user, or else at the end.

use crate::{BitSet, Block, Function, Lists, Node, Table};

pub(super) struct Schedule {
    /// The block of each node that is being placed.
    blocks: Table<Node, Block>,
    /// The nodes that keep their place in the source, and the others; both with users first.
    fixed: Vec<(Block, Node)>,
    lazy: Vec<(Block, Node)>,
}

impl Schedule {
    pub(super) fn new(function: &Function) -> Schedule {
        let count = function.node_count();
        Schedule { blocks: Table::filled(count, Block::NONE), fixed: Vec::with_capacity(count / 2), lazy: Vec::new() }
    }

    pub(super) fn add(&mut self, node: Node, block: Block, keeps_its_place: bool) {
        self.blocks.set(node, block, Block::NONE);
        if keeps_its_place { &mut self.fixed } else { &mut self.lazy }.push((block, node));
    }

    pub(super) fn apply(self, function: &mut Function) {
        let fixed = Lists::from_pairs(function.blocks.len(), &self.fixed);
        let lazy = Lists::from_pairs(function.blocks.len(), &self.lazy);
        let mut listed = BitSet::new(function.node_count());
        let (mut stack, mut roots) = (Vec::new(), Vec::new());
        for block in function.blocks.keys().filter(|&block| !fixed[block].is_empty() || !lazy[block].is_empty()) {
            let data = &function.blocks[block];
            roots.reserve(data.nodes.len() + fixed[block].len() + 2 * lazy[block].len());
            let mut placed = fixed[block].iter().rev().peekable();
            for &pinned in &data.nodes {
                roots.extend(std::iter::from_fn(|| placed.next_if(|&&node| node < pinned)));
                roots.push(pinned);
            }
            roots.extend(placed);
            // A branch's condition comes last, so that nothing falls between the test and the branch.
            let condition = function.operands(data.terminator).first();
            roots.extend(
                lazy[block].iter().rev().filter(|&node| Some(node) != condition && !function.op(*node).is_test()),
            );
            roots.extend(lazy[block].iter().rev());

            let mut list = Vec::with_capacity(roots.len());
            for root in roots.drain(..) {
                stack.extend(listed.insert(root).then_some(root));
                while let Some(&node) = stack.last() {
                    let is_due = |&&operand: &&Node| self.blocks.get(operand) == Some(&block) && listed.insert(operand);
                    match function.operands(node).iter().find(is_due) {
                        Some(&operand) => stack.push(operand),
                        None => list.extend(stack.pop()),
                    }
                }
            }
            function.blocks[block].nodes = list;
        }
    }
}
