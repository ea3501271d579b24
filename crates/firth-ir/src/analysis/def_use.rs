//! Def-use edges: for every node, its users.
//!
//! The graph only points from users to operands. The reverse edges are derived when asked for, into one array, and
//! never maintained. The function keeps them until it changes, and only lends them out, so stale edges cannot be read.

use super::Cfg;
use crate::internal::*;
use crate::{BitSet, Block, Function, Handle, Lists, Node, Op, Table};

/// Where in its user a value stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UsePosition {
    /// This operand. For a phi, the argument from this one of its block's predecessors.
    Operand(u32),
    /// The user's edge in the memory graph.
    Memory,
}

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The node that uses it.
    pub user: Node,
    position: u32,
}

impl Use {
    /// Where in the user it stands.
    #[inline]
    pub fn position(self) -> UsePosition {
        if self.position == u32::MAX { UsePosition::Memory } else { UsePosition::Operand(self.position) }
    }
}

/// One step of a walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit<T> {
    /// Before all that is first reached through it.
    Enter(T),
    /// After all that is first reached through it.
    Leave(T),
}

/// Visits all that can be reached from `start`, depth first and without recursion.
fn walk<T: Handle, I: Iterator<Item = T>>(start: T, next: impl Fn(T) -> I, mut visit: impl FnMut(Visit<T>)) {
    let mut seen = BitSet::default();
    seen.insert(start);
    visit(Visit::Enter(start));
    let mut stack = vec![(start, next(start))];
    while let Some((current, rest)) = stack.last_mut() {
        if let Some(found) = rest.find(|&found| seen.insert(found)) {
            visit(Visit::Enter(found));
            stack.push((found, next(found)));
        } else {
            visit(Visit::Leave(*current));
            stack.pop();
        }
    }
}

/// The users of every node, and the successors of every block. A floating node that nothing needs is not a user.
#[derive(Debug)]
pub struct DefUse {
    uses: Lists<Node, Use>,
    node_count: usize,
    /// Each block's successors, and then the function's end if a keep-alive edge leads there.
    successors: Lists<Block, Block>,
    end: Block,
}

impl DefUse {
    /// Builds the edges, with one pass to count them and one to fill them in.
    fn new(function: &Function) -> DefUse {
        let (cfg, live) = (Cfg::new(function), function.live_nodes());
        let uses = Lists::build(function.node_count(), |add| {
            for user in function.nodes().filter(|&node| live.contains(node)) {
                let mut add_at = |position: usize, value| add(value, Use { user, position: position as u32 });
                if function.op(user) == Op::Phi {
                    cfg.phi_inputs(function, user).enumerate().for_each(|(index, (_, value))| add_at(index, value));
                }
                function.operands(user).iter().enumerate().for_each(|(index, &value)| add_at(index, value));
                if let Some(state) = function.memory_input(user) {
                    add_at(u32::MAX as usize, state);
                }
            }
        });
        let (end, last_blocks) = (Block::new(function.blocks.len()), cfg.last_blocks(function));
        let successors = Lists::build(function.blocks.len(), |add| {
            function.blocks.iter().for_each(|(block, data)| data.successors().for_each(|next| add(block, next)));
            last_blocks
                .iter()
                .filter(|&&block| !function.blocks[block].edges.is_empty())
                .for_each(|&block| add(block, end));
        });
        DefUse { uses, node_count: function.node_count(), successors, end }
    }

    /// Every use of a node, in the order of the users.
    #[inline]
    pub fn uses(&self, node: Node) -> &[Use] {
        if node.index() < self.node_count { &self.uses[node] } else { &[] }
    }

    /// The target of each of a block's edges.
    pub fn successors(&self, block: Block) -> &[Block] {
        let all = &self.successors[block];
        all.strip_suffix(&[self.end]).unwrap_or(all)
    }

    /// Those, and [`DefUse::end`] if this block holds an endless loop in the graph by a keep-alive edge.
    pub fn successors_with_keep_alive(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// The block that stands for the function's end. It is not one of the function's.
    pub fn end(&self) -> Block {
        self.end
    }

    /// Walks forward from a node to all that depend on it.
    pub fn walk(&self, start: Node, visit: impl FnMut(Visit<Node>)) {
        walk(start, |node| self.uses(node).iter().map(|edge| edge.user), visit);
    }

    /// Walks forward from a block to all that it can reach.
    pub fn walk_blocks(&self, start: Block, visit: impl FnMut(Visit<Block>)) {
        walk(start, |block| self.successors(block).iter().copied(), visit);
    }
}

impl Function {
    /// The def-use edges. They are built only if the graph has changed since they were last asked for.
    pub fn def_use(&self) -> &DefUse {
        self.blocks.def_use.get_or_init(|| Box::new(DefUse::new(self)))
    }

    /// The pinned nodes, and the floating ones that they or the edges need. No replacement may be pending.
    pub fn live_nodes(&self) -> BitSet<Node> {
        if let Some(count) = self.arena.all_live.filter(|_| self.blocks.is_as_committed) {
            return BitSet::full(count);
        }
        let mut live = BitSet::new(self.node_count());
        for block in self.blocks.values() {
            for node in block.pinned() {
                live.insert(node);
                for &input in self.operands(node).iter().chain(&self.memory_input(node)) {
                    live.insert(input);
                }
            }
            for &arg in block.edges.iter().flat_map(|edge| &edge.args) {
                live.insert(arg);
            }
        }
        // A floating node is younger than its operands, so one scan from the youngest reaches them all.
        for node in self.nodes().rev() {
            if live.contains(node) && !self.is_pinned(node) {
                for &operand in self.operands(node) {
                    live.insert(operand);
                }
            }
        }
        live
    }
}

/// The block of each pinned node, and for each floating one the first block where its operands are all available.
/// That is the entry for a leaf.
pub fn homes(function: &Function, tree: &super::DominatorTree) -> Table<Node, Block> {
    // Of the blocks that dominate one place, the deepest has the highest rank.
    let mut ranks: Table<Node, u32> = Table::filled(function.node_count(), 0);
    for (&block, rank) in tree.preorder().iter().zip(0..) {
        function.blocks[block].pinned().for_each(|node| ranks[node] = rank);
    }
    for node in function.nodes().filter(|&node| !function.is_pinned(node)) {
        let deepest = |operands: &[Node]| operands.iter().fold(0, |deepest, &operand| ranks[operand].max(deepest));
        let padded = function.node(node).padded_operands(node);
        ranks[node] = padded.map_or_else(|| deepest(function.operands(node)), |operands| deepest(&operands));
    }
    ranks.values().iter().map(|&rank| tree.preorder()[rank as usize]).collect()
}
