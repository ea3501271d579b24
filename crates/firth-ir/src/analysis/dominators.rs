//! Dominator trees and dominance frontiers.
//!
//! If every cycle has one entry, one scan in reverse postorder finds the tree (Cooper, Harvey and Kennedy, 2001). Any
//! other graph, and one on which that scan is slow, takes the Semi-NCA algorithm (Georgiadis, Tarjan and Werneck, 2006).

use smallvec::SmallVec;

use super::Cfg;
use crate::{Block, Function, Lists, Table};

const UNSEEN: u32 = u32::MAX;

/// How many steps up the tree the scan may take for each edge.
const STEPS_PER_EDGE: usize = 16;

/// The frontiers may have this many entries for each block, and this many more.
const FRONTIER_ENTRIES: (usize, usize) = (32, 100_000);

/// A block `a` dominates `b` if every path from the root to `b` passes through `a`.
#[derive(Debug)]
pub struct DominatorTree {
    parent: Table<Block, Block>,
    preorder: Vec<Block>,
    /// Where each block's subtree lies in `preorder`.
    span: Table<Block, (u32, u32)>,
}

impl DominatorTree {
    /// The dominators of a function's blocks.
    pub fn new(function: &Function, cfg: &Cfg) -> DominatorTree {
        DominatorTree::of_reducible(function, cfg).unwrap_or_else(|| {
            DominatorTree::of_graph(
                cfg.block_count(),
                Function::ENTRY,
                |block| function.blocks[block].successors(),
                |block| cfg.predecessors(block).iter().map(|edge| edge.from),
            )
        })
    }

    /// Finds the tree without the retreating edges. It is the true one if each of those leads to a dominator.
    fn of_reducible(function: &Function, cfg: &Cfg) -> Option<DominatorTree> {
        let (mut parents, mut steps) = (Vec::with_capacity(cfg.order().len()), 0usize);
        let mut retreating: SmallVec<[(Block, Block); 16]> = SmallVec::new();
        for (&block, rank) in cfg.order().iter().zip(0..) {
            let mut common = None;
            for edge in cfg.predecessors(block).iter().rev() {
                let mut source = cfg.rank(edge.from);
                if source >= rank {
                    retreating.push((edge.from, block));
                    continue;
                }
                steps += STEPS_PER_EDGE;
                let common = common.get_or_insert(source);
                while *common != source {
                    let deeper = if *common > source { &mut *common } else { &mut source };
                    *deeper = parents[*deeper as usize];
                    steps = steps.checked_sub(1)?;
                }
            }
            parents.push(common.unwrap_or(0));
        }
        let tree = DominatorTree::from_parents(function.blocks.len(), cfg.order(), &parents);
        retreating.iter().all(|&(from, to)| tree.dominates(to, from)).then_some(tree)
    }

    /// The dominators in any graph of `count` vertices.
    pub(super) fn of_graph<S: Iterator<Item = Block>, P: Iterator<Item = Block>>(
        count: usize,
        root: Block,
        successors: impl Fn(Block) -> S,
        predecessors: impl Fn(Block) -> P,
    ) -> DominatorTree {
        // Vertices are named by their number in a depth-first search.
        let mut number = Table::filled(count, UNSEEN);
        let (mut vertices, mut parent) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut stack = Vec::with_capacity(count);
        stack.push((root, 0));
        while let Some((block, from)) = stack.pop() {
            if number[block] == UNSEEN {
                number[block] = vertices.len() as u32;
                vertices.push(block);
                parent.push(from);
                stack.extend(successors(block).map(|next| (next, number[block])));
            }
        }

        let mut forest = Forest { ancestor: parent.clone(), least: (0..vertices.len() as u32).collect(), path: vec![] };
        let mut semi = vec![0; vertices.len()];
        for vertex in (1..vertices.len()).rev() {
            let sources = predecessors(vertices[vertex]).map(|block| number[block]).filter(|&source| source != UNSEEN);
            semi[vertex] = sources.map(|source| forest.least_above(source, vertex as u32)).min().unwrap_or(0);
            forest.least[vertex] = semi[vertex];
        }
        climb_to_semidominators(&mut parent, &semi);
        DominatorTree::from_parents(count, &vertices, &parent)
    }

    /// Lays the tree out. Each vertex comes after its parent, so two scans do the work of a traversal.
    fn from_parents(count: usize, vertices: &[Block], parents: &[u32]) -> DominatorTree {
        // The size of each vertex's subtree, and where its next child goes.
        let mut subtrees: SmallVec<[(u32, u32); 32]> = smallvec::smallvec![(1, 1); vertices.len()];
        let subtrees = &mut subtrees[..];
        for vertex in (1..vertices.len()).rev() {
            subtrees[parents[vertex] as usize].0 += subtrees[vertex].0;
        }
        let mut tree = DominatorTree {
            parent: Table::filled(count, Block::NONE),
            preorder: vertices.to_vec(),
            span: Table::filled(count, (UNSEEN, 0)),
        };
        tree.span[vertices[0]] = (0, subtrees[0].0);
        for (vertex, &block) in vertices.iter().enumerate().skip(1) {
            let (parent, size) = (parents[vertex] as usize, subtrees[vertex].0);
            let start = subtrees[parent].1;
            subtrees[parent].1 += size;
            subtrees[vertex].1 = start + 1;
            tree.parent[block] = vertices[parent];
            tree.span[block] = (start, start + size);
            tree.preorder[start as usize] = block;
        }
        tree
    }

    /// The immediate dominator; none for the root or an unreachable block.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block].some()
    }

    /// A block, then its dominators up to the root.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.parent(block))
    }

    /// The blocks that a reachable block immediately dominates.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let (start, end) = self.span[block];
        let at = move |place: u32| (place < end).then(|| self.preorder[place as usize]);
        std::iter::successors(at(start + 1), move |&child| at(self.span[child].1))
    }

    /// Whether `a` dominates `b`. A reachable block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (start, end) = self.span[a];
        (start..end).contains(&self.span[b].0)
    }

    /// The deepest block that dominates two reachable blocks.
    #[inline]
    pub fn common(&self, a: Block, b: Block) -> Block {
        let (mut upper, lower) = if self.rank(a) <= self.rank(b) { (a, b) } else { (b, a) };
        while !self.dominates(upper, lower) {
            upper = self.parent[upper];
        }
        upper
    }

    /// Of some blocks that all dominate another, the one nearest to it; the root if there are none.
    #[inline]
    pub fn deepest(&self, blocks: impl Iterator<Item = Block>) -> Block {
        blocks.max_by_key(|&block| self.rank(block)).unwrap_or(self.preorder[0])
    }

    /// The reachable blocks, each followed by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block's place in [`DominatorTree::preorder`]. Of two blocks that dominate a third, the deeper ranks higher.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.span[block].0
    }
}

/// Turns each parent in the search tree into the immediate dominator: its nearest ancestor in the dominator tree that is
/// not below the semidominator. Each vertex has a shortcut to a far ancestor, which makes a climb logarithmic (Myers,
/// "An applicative random-access stack", 1983).
fn climb_to_semidominators(parent: &mut [u32], semi: &[u32]) {
    // The far ancestor, and how many levels up it is.
    let mut shortcuts = vec![(0u32, 0u32); parent.len()];
    for vertex in 1..parent.len() {
        let mut above = parent[vertex];
        while above > semi[vertex] {
            let (far, _) = shortcuts[above as usize];
            above = if far > semi[vertex] { far } else { parent[above as usize] };
        }
        parent[vertex] = above;
        let (far, distance) = shortcuts[above as usize];
        let (further, onward) = shortcuts[far as usize];
        shortcuts[vertex] = if distance == onward { (further, 2 * distance + 1) } else { (above, 1) };
    }
}

/// The part of the search tree that has been processed, with compressed paths.
struct Forest {
    ancestor: Vec<u32>,
    /// The least semidominator on the path from each vertex up to its `ancestor`.
    least: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The least semidominator among `vertex` and its ancestors that are numbered above `current`.
    fn least_above(&mut self, vertex: u32, current: u32) -> u32 {
        if vertex <= current {
            return vertex;
        }
        let mut top = vertex as usize;
        while self.ancestor[top] > current {
            self.path.push(top);
            top = self.ancestor[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            self.least[below] = self.least[below].min(self.least[top]);
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.least[vertex as usize]
    }
}

/// For each block, the joins where its dominance ends (Cooper, Harvey and Kennedy, 2001).
///
/// Loops that are nested thousands deep have frontiers of quadratic size. Past a budget, the iterated frontier of any
/// block is therefore taken to be every join, which costs needless phis and nothing else.
#[derive(Debug)]
pub struct Frontiers {
    lists: Lists<Block, Block>,
    /// The last query that reached each block.
    reached: Table<Block, u32>,
    query: u32,
}

impl Frontiers {
    /// The frontiers of a function's blocks.
    pub fn new(cfg: &Cfg, tree: &DominatorTree) -> Frontiers {
        let mut pairs = Vec::with_capacity(cfg.block_count());
        let mut latest = Table::filled(cfg.block_count(), Block::NONE);
        let joins = || cfg.order().iter().copied().filter(|&block| cfg.predecessors(block).len() > 1);
        for join in joins() {
            if pairs.len() > FRONTIER_ENTRIES.0 * cfg.block_count() + FRONTIER_ENTRIES.1 {
                // Each block leads to the first join, and each join to the next.
                let first = joins().next().unwrap_or(join);
                pairs = cfg.order().iter().map(|&block| (block, first)).chain(joins().zip(joins().skip(1))).collect();
                break;
            }
            for edge in cfg.predecessors(join) {
                let mut runner = edge.from;
                while runner != tree.parent[join] && latest[runner] != join {
                    latest[runner] = join;
                    pairs.push((runner, join));
                    runner = tree.parent[runner];
                }
            }
        }
        let count = cfg.block_count();
        Frontiers { lists: Lists::from_pairs(count, &pairs), reached: Table::filled(count, 0), query: 0 }
    }

    /// Reports the iterated frontier of `blocks`: where a value that is assigned in them may need a phi (Cytron and
    /// others, 1991). It leaves `blocks` empty.
    pub fn iterate(&mut self, blocks: &mut Vec<Block>, mut report: impl FnMut(Block)) {
        self.query += 1;
        while let Some(block) = blocks.pop() {
            for &join in &self.lists[block] {
                if std::mem::replace(&mut self.reached[join], self.query) != self.query {
                    report(join);
                    blocks.push(join);
                }
            }
        }
    }
}
