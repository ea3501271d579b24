//! The forest of natural loops. A cycle with more than one entry is not a loop here.

use super::{Cfg, DominatorTree, EdgeRef};
use crate::{Block, Function, Table};

crate::handle! {
    /// A loop of a [`Loops`] forest. Inner loops are numbered before the loops around them.
    pub Loop, "loop"
}

/// What is known about one loop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopData {
    /// The block that dominates all the others.
    pub header: Block,
    /// The loop just around it.
    pub parent: Option<Loop>,
    /// One for an outermost loop.
    pub depth: u32,
    /// Whether it holds no other loop.
    pub is_innermost: bool,
    start: u32,
    size: u32,
}

/// The loops of a function.
#[derive(Debug)]
pub struct Loops {
    loops: Table<Loop, LoopData>,
    innermost: Table<Block, Loop>,
    /// The blocks in an order in which each loop is contiguous, and each block's place in it.
    order: Vec<Block>,
    place: Table<Block, u32>,
}

impl Loops {
    /// Finds the loops, inner ones first, by walking back from each back edge to its header.
    pub fn new(cfg: &Cfg, tree: &DominatorTree) -> Loops {
        let mut loops: Table<Loop, LoopData> = Table::new();
        let mut innermost = Table::filled(cfg.block_count(), Loop::NONE);
        // A shortcut from each loop towards the outermost one found around it so far.
        let mut outer: Table<Loop, Loop> = Table::new();
        let mut pending = Vec::new();
        let sources = |block| cfg.predecessors(block).iter().map(|edge| edge.from);
        for &header in cfg.order().iter().rev() {
            pending.extend(sources(header).filter(|&from| tree.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let this = loops.push(LoopData { header, parent: None, depth: 1, is_innermost: true, start: 0, size: 1 });
            outer.push(this);
            innermost[header] = this;
            while let Some(block) = pending.pop() {
                let Some(mut inner) = innermost[block].some() else {
                    innermost[block] = this;
                    loops[this].size += 1;
                    pending.extend(sources(block));
                    continue;
                };
                while outer[inner] != inner {
                    inner = std::mem::replace(&mut outer[inner], this);
                }
                if inner != this {
                    outer[inner] = this;
                    loops[inner].parent = Some(this);
                    loops[this].is_innermost = false;
                    loops[this].size += loops[inner].size;
                    pending.extend(sources(loops[inner].header));
                }
            }
        }
        let place = Table::filled(cfg.block_count(), u32::MAX);
        let mut forest = Loops { loops, innermost, order: cfg.order().to_vec(), place };
        forest.lay_out(cfg);
        forest
    }

    fn lay_out(&mut self, cfg: &Cfg) {
        let mut next: Table<Loop, u32> = Table::filled(self.loops.len(), 0);
        let mut next_outside = 0;
        for &block in cfg.order() {
            let mut claim = |next: &mut Table<Loop, u32>, holder: Option<Loop>, size: u32| {
                let cursor = holder.map_or(&mut next_outside, |holder| &mut next[holder]);
                std::mem::replace(cursor, *cursor + size)
            };
            if let Some(this) = self.headed_by(block) {
                let LoopData { parent, size, .. } = self.loops[this];
                next[this] = claim(&mut next, parent, size);
                self.loops[this].start = next[this];
                self.loops[this].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            }
            self.place[block] = claim(&mut next, self.innermost(block), 1);
            self.order[self.place[block] as usize] = block;
        }
    }

    /// Every loop, inner ones first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// Whether there is no loop.
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block)?.some()
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&inner| self.loops[inner].parent)
    }

    /// The loop whose header this block is.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&this| self.loops[this].header == block)
    }

    /// How many loops hold a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.loops[this].depth)
    }

    /// Whether a loop, or one inside it, holds a block. None holds a block that was added after the analysis.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        let LoopData { start, size, .. } = self.loops[this];
        self.place.get(block).is_some_and(|place| (start..start + size).contains(place))
    }

    /// A loop's blocks, those of inner loops included: the header first, and each after its dominators.
    pub fn blocks(&self, this: Loop) -> &[Block] {
        &self.order[self.loops[this].start as usize..][..self.loops[this].size as usize]
    }

    /// The edges that enter a loop from outside.
    pub fn entries<'a>(&'a self, cfg: &'a Cfg, this: Loop) -> impl Iterator<Item = EdgeRef> + 'a {
        cfg.predecessors(self.loops[this].header).iter().copied().filter(move |edge| !self.contains(this, edge.from))
    }

    /// The edges that lead back to a loop's header.
    pub fn back_edges<'a>(&'a self, cfg: &'a Cfg, this: Loop) -> impl Iterator<Item = EdgeRef> + 'a {
        cfg.predecessors(self.loops[this].header).iter().copied().filter(move |edge| self.contains(this, edge.from))
    }

    /// The edges that leave a loop.
    pub fn exits<'a>(&'a self, function: &'a Function, this: Loop) -> impl Iterator<Item = EdgeRef> + 'a {
        self.blocks(this).iter().flat_map(move |&from| {
            let targets = function.blocks[from].successors().enumerate();
            targets.filter(move |&(_, to)| !self.contains(this, to)).map(move |(index, _)| EdgeRef { from, index })
        })
    }
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;

    #[inline]
    fn index(&self, this: Loop) -> &LoopData {
        &self.loops[this]
    }
}
