//! Post-dominators, and control dependence (Ferrante, Ottenstein and Warren, 1987).

use super::{Cfg, DominatorTree, EdgeRef};
use crate::{BitSet, Block, Function, Handle, Lists};

/// A block `a` post-dominates `b` if every path from `b` to the function's end passes through `a`.
///
/// The end is a block of its own, which every block without successors leads to. So does one block of each endless
/// loop, by a *keep-alive* edge that holds the loop in the graph.
#[derive(Debug)]
pub struct PostDominators {
    tree: DominatorTree,
    end: Block,
}

impl PostDominators {
    /// Analyses a function.
    pub fn new(function: &Function, cfg: &Cfg) -> PostDominators {
        let end = Block::new(cfg.block_count());
        let sources = |block| cfg.predecessors(block).iter().map(|edge| edge.from);
        let (last_blocks, mut ends) = (cfg.last_blocks(function), BitSet::default());
        last_blocks.iter().for_each(|&block| _ = ends.insert(block));
        let tree = DominatorTree::of_graph(
            cfg.block_count() + 1,
            end,
            |block| if block == end { last_blocks.clone() } else { sources(block).collect() }.into_iter(),
            |block| function.blocks[block].successors().chain(ends.contains(block).then_some(end)),
        );
        PostDominators { tree, end }
    }

    /// The immediate post-dominator, unless that is the end.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.tree.parent(block).filter(|&parent| parent != self.end)
    }

    /// Whether `a` post-dominates `b`. A reachable block post-dominates itself.
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        self.tree.dominates(a, b)
    }

    /// The blocks that [depend](ControlDependence) on an edge from `from` to `to`, in the order in which they run.
    pub fn dependents(&self, from: Block, to: Block) -> impl Iterator<Item = Block> {
        let meeting = self.tree.parent(from);
        self.tree.ancestors(to).take_while(move |&block| Some(block) != meeting && block != self.end)
    }
}

/// A block depends on an edge if taking that edge makes it sure to run, and another edge of the same block does not.
#[derive(Debug)]
pub struct ControlDependence {
    deciders: Lists<Block, EdgeRef>,
}

impl ControlDependence {
    /// Analyses a function.
    pub fn new(function: &Function, cfg: &Cfg, post: &PostDominators) -> ControlDependence {
        let deciders = Lists::build(cfg.block_count(), |add| {
            for &from in cfg.order() {
                for (index, target) in function.blocks[from].successors().enumerate() {
                    post.dependents(from, target).for_each(|block| add(block, EdgeRef { from, index }));
                }
            }
        });
        ControlDependence { deciders }
    }

    /// The edges that decide whether a block runs. There are none if it always does.
    pub fn deciders(&self, block: Block) -> &[EdgeRef] {
        &self.deciders[block]
    }
}
