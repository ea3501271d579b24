//! Blocks and the edges between them.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::analysis::DefUse;
use crate::{Node, Symbol, Table};

crate::brand::branded_handle! {
    /// A basic block of a [`Function`](crate::Function).
    pub Block, "b"
}

impl Block {
    pub(crate) const ENTRY: Block = Block(0);
}

/// One way out of a block. Two edges of a block may have the same target.
///
/// The edge carries the arguments of its target's phis, so redirecting, splitting or copying an edge is a local edit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// Where it leads.
    pub target: Block,
    /// A value for each of the target's phis.
    pub args: SmallVec<[Node; 4]>,
    /// The share of executions that leave this way, if the terminator is [`WEIGHTED`](crate::Flags::WEIGHTED).
    pub probability: f32,
}

impl Edge {
    /// An edge with arguments.
    pub fn new(target: Block, args: &[Node]) -> Edge {
        Edge { target, args: args.into(), probability: 1.0 }
    }

    /// A value for each of the target's phis.
    pub fn arguments(&self) -> &[Node] {
        &self.args
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Edge {
        Edge::new(target, &[])
    }
}

/// A range of values, read as unsigned, for which a switch takes one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The first value.
    pub low: u64,
    /// The last value.
    pub high: u64,
    /// The index of the edge.
    pub edge: u32,
}

/// The contents of a block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BlockData {
    /// The phis.
    pub phis: Vec<Node>,
    /// The other pinned nodes, in a valid order.
    pub nodes: Vec<Node>,
    /// The node that ends the block; [`Node::NONE`] while the block is open.
    pub terminator: Node,
    /// The ways out.
    pub edges: SmallVec<[Edge; 2]>,
    /// For a `switch` or `jump_table`, its disjoint cases in rising order.
    pub cases: Vec<Case>,
    /// The symbol for this block's address. Only the function's one `indirect_jump` leads to such a block, so that
    /// the edge never needs splitting. The block is never copied, merged or bypassed.
    pub label: Option<Symbol>,
}

impl Default for BlockData {
    fn default() -> BlockData {
        let (phis, nodes, cases) = (Vec::new(), Vec::new(), Vec::new());
        BlockData { phis, nodes, terminator: Node::NONE, edges: SmallVec::new(), cases, label: None }
    }
}

impl BlockData {
    /// The target of each edge.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self.edges.iter().map(|edge| edge.target)
    }

    /// The phis, the other pinned nodes and the terminator.
    pub fn pinned(&self) -> impl DoubleEndedIterator<Item = Node> {
        self.phis.iter().chain(&self.nodes).copied().chain(self.terminator.some())
    }

    /// The index of the edge that a `switch` or `jump_table` takes for `value`.
    pub fn edge_for(&self, value: u64) -> usize {
        let case = self.cases.get(self.cases.partition_point(|case| case.high < value));
        case.filter(|case| case.low <= value).map_or(0, |case| case.edge as usize)
    }
}

/// The blocks of a function, with what is known about them. Any change drops that.
#[derive(Debug, Default)]
pub struct Blocks {
    pub(crate) table: Table<Block, BlockData>,
    pub(crate) def_use: OnceLock<Box<DefUse>>,
    /// Whether all are reachable, and numbered in reverse postorder.
    pub(crate) is_in_order: bool,
    /// Whether no block and no pinned node has changed since the last commit.
    pub(crate) is_as_committed: bool,
}

impl Blocks {
    #[inline]
    pub(crate) fn forget_uses(&mut self) {
        if self.def_use.get().is_some() {
            self.def_use = OnceLock::new();
        }
        self.is_as_committed = false;
    }
}

impl From<Vec<BlockData>> for Blocks {
    fn from(blocks: Vec<BlockData>) -> Blocks {
        Blocks { table: blocks.into(), ..Blocks::default() }
    }
}

impl Clone for Blocks {
    fn clone(&self) -> Blocks {
        self.table.values().to_vec().into()
    }
}

impl Deref for Blocks {
    type Target = Table<Block, BlockData>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

impl DerefMut for Blocks {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.forget_uses();
        self.is_in_order = false;
        &mut self.table
    }
}
