//! The order of the blocks, and their predecessors.

use crate::{BitSet, Block, Edge, Function, Lists, Node, Table};

/// Names one edge by its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeRef {
    /// The block that it leaves.
    pub from: Block,
    /// Its place among that block's edges.
    pub index: usize,
}

impl Function {
    /// The edge that `at` names.
    #[inline]
    pub fn edge(&self, at: EdgeRef) -> &Edge {
        &self.blocks[at.from].edges[at.index]
    }

    /// The edge that `at` names, to change it.
    #[inline]
    pub fn edge_mut(&mut self, at: EdgeRef) -> &mut Edge {
        &mut self.blocks[at.from].edges[at.index]
    }
}

/// The reachable blocks in reverse postorder. Where there is a choice, a block's first edge comes first.
pub(crate) fn reverse_postorder(function: &Function) -> Vec<Block> {
    if function.blocks.is_in_order || function.is_straight() {
        return function.blocks.keys().collect();
    }
    let mut order = Vec::with_capacity(function.blocks.len());
    let mut seen = BitSet::new(function.blocks.len());
    let mut stack = Vec::with_capacity(function.blocks.len().min(256));
    stack.push((Function::ENTRY, function.blocks[Function::ENTRY].edges.iter()));
    seen.insert(Function::ENTRY);
    while let Some((block, edges)) = stack.last_mut() {
        match edges.next_back() {
            Some(edge) if seen.insert(edge.target) => {
                stack.push((edge.target, function.blocks[edge.target].edges.iter()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The reachable part of the control-flow graph.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    rank: Table<Block, u32>,
    predecessors: Lists<Block, EdgeRef>,
}

impl Cfg {
    /// Analyses a function.
    pub fn new(function: &Function) -> Cfg {
        let order = reverse_postorder(function);
        let mut rank = Table::filled(function.blocks.len(), u32::MAX);
        order.iter().zip(0..).for_each(|(&block, place)| rank[block] = place);
        let edges_from = |&from: &Block| {
            function.blocks[from]
                .edges
                .iter()
                .enumerate()
                .map(move |(index, edge)| (edge.target, EdgeRef { from, index }))
        };
        let predecessors = Lists::grouped(function.blocks.len(), order.iter().flat_map(edges_from));
        Cfg { order, rank, predecessors }
    }

    /// Whether `function` has just the blocks and edges that it had when this was built. All that was derived from them
    /// then still holds.
    pub fn describes(&self, function: &Function) -> bool {
        let leads_to = |edge: &EdgeRef| function.blocks[edge.from].edges.get(edge.index).map(|edge| edge.target);
        let (mut leaving, mut arriving) = (0, 0);
        let is_as_before = |&block: &Block| {
            leaving += function.blocks[block].edges.len();
            arriving += self.predecessors(block).len();
            self.predecessors(block).iter().all(|edge| leads_to(edge) == Some(block))
        };
        function.blocks.len() == self.block_count() && self.order.iter().all(is_as_before) && leaving == arriving
    }

    /// The number of blocks, reachable or not.
    pub fn block_count(&self) -> usize {
        self.rank.len()
    }

    /// The reachable blocks in reverse postorder.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A block's place in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    /// Whether a path from the entry leads to this block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != u32::MAX
    }

    /// Whether an edge goes against the order. Every cycle has such an edge.
    #[inline]
    pub fn is_retreating(&self, from: Block, to: Block) -> bool {
        self.rank[to] <= self.rank[from]
    }

    /// The edges that lead to a block from reachable ones, in the order of their sources.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[EdgeRef] {
        &self.predecessors[block]
    }

    /// The blocks that lead to the function's end: those without successors, and the last of each endless loop.
    pub(super) fn last_blocks(&self, function: &Function) -> Vec<Block> {
        let (mut last_blocks, mut pending, mut reached) = (Vec::new(), Vec::new(), BitSet::default());
        let true_ends = self.order.iter().filter(|&&block| function.blocks[block].edges.is_empty());
        for &start in true_ends.chain(self.order.iter().rev()) {
            if reached.insert(start) {
                last_blocks.push(start);
                pending.push(start);
            }
            while let Some(block) = pending.pop() {
                pending
                    .extend(self.predecessors(block).iter().map(|edge| edge.from).filter(|&from| reached.insert(from)));
            }
        }
        last_blocks
    }

    /// A phi's argument on each of its block's [`Cfg::predecessors`].
    #[inline]
    pub fn phi_inputs<'a>(&'a self, function: &'a Function, phi: Node) -> impl Iterator<Item = (EdgeRef, Node)> + 'a {
        let (block, column) = function.phi_place(phi);
        self.predecessors(block).iter().map(move |&edge| (edge, function.edge(edge).args[column]))
    }
}
