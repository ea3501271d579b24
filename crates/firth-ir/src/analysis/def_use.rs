//! Def-use edges: for every node, its users.
//!
//! The graph only points from users to operands. The reverse edges are derived when asked for, into one array, and
//! never maintained. They borrow the function, so it cannot change while they exist and stale edges cannot be read.

use super::Cfg;
use crate::{BitSet, Block, Function, Lists, Node, Op, Table};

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
pub(super) fn walk<T: crate::Handle, I: Iterator<Item = T>>(
    start: T,
    next: impl Fn(T) -> I,
    mut visit: impl FnMut(Visit<T>),
) {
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

/// The users of every node. A floating node that no pinned node needs is not a user.
#[derive(Debug)]
pub struct DefUse<'f> {
    function: &'f Function,
    live: BitSet<Node>,
    uses: Lists<Node, Use>,
}

impl<'f> DefUse<'f> {
    /// Builds the edges, with one pass to count them and one to fill them in.
    pub fn new(function: &'f Function, cfg: &Cfg) -> DefUse<'f> {
        let live = function.live_nodes();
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
        DefUse { function, live, uses }
    }

    /// The function that the edges describe.
    pub fn function(&self) -> &'f Function {
        self.function
    }

    /// Whether a node is pinned, or is needed by one that is.
    #[inline]
    pub fn is_live(&self, node: Node) -> bool {
        self.live.contains(node)
    }

    /// Every use of a node, in the order of the users.
    #[inline]
    pub fn uses(&self, node: Node) -> &[Use] {
        &self.uses[node]
    }

    /// Walks forward from a node to all that depend on it.
    pub fn walk(&self, start: Node, visit: impl FnMut(Visit<Node>)) {
        walk(start, |node| self.uses(node).iter().map(|edge| edge.user), visit);
    }

    /// Walks forward from a block to all that it can reach.
    pub fn walk_blocks(&self, start: Block, visit: impl FnMut(Visit<Block>)) {
        walk(start, |block| self.function.blocks[block].successors(), visit);
    }
}

impl Function {
    /// The pinned nodes, and the floating ones that they or the edges need. No replacement may be pending.
    pub fn live_nodes(&self) -> BitSet<Node> {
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
    let mut homes = Table::filled(function.node_count(), Function::ENTRY);
    for &block in tree.preorder() {
        function.blocks[block].pinned().for_each(|node| homes[node] = block);
    }
    for node in function.nodes().filter(|&node| !function.is_pinned(node)) {
        let blocks = function.operands(node).iter().map(|&operand| homes[operand]);
        homes[node] = blocks.max_by_key(|&block| tree.rank(block)).unwrap_or(Function::ENTRY);
    }
    homes
}
