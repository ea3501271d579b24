//! The control-flow graph: its order and its loops.
//!
//! Loops are Havlak's ("Nesting of reducible and irreducible loops", TOPLAS 1997): a header is the target of a back
//! edge of the depth-first search, and its loop holds the descendants that reach it. Every other edge runs forward in
//! [`Flow::order`], in irreducible code too.

use firth_table::{Lists, Partition, Table, handle};
use smallvec::SmallVec;

use crate::function::{Block, Function};

handle! {
    open
    /// A loop. Inner loops have lower numbers than those around them.
    pub(crate) Loop, "loop"
}

pub(crate) struct LoopInfo {
    pub header: Block,
    pub parent: Option<Loop>,
    /// Whether the header is the only way in.
    pub is_reducible: bool,
    /// How often the header is reached from outside.
    pub entry_frequency: f32,
}

const UNREACHED: u32 = u32::MAX;
/// A side entry is handed on to each loop around the one that it enters, this many times for each block in all. Past
/// that, loops may lack some of their blocks, and none is taken to be reducible.
const SIDE_ENTRIES_PER_BLOCK: usize = 16;

pub(crate) struct Flow {
    /// The reachable blocks in reverse postorder, with likelier successors first.
    pub order: Vec<Block>,
    /// Each block's place in `order`.
    pub rank: Table<Block, u32>,
    pub successors: Lists<Block, Block>,
    pub predecessors: Lists<Block, Block>,
    /// Runs of each block for one run of the entry: positive and finite.
    pub frequency: Table<Block, f32>,
    /// This and the next are empty until [`Flow::find_loops`] has run.
    pub loops: Table<Loop, LoopInfo>,
    /// The innermost loop around each block.
    pub loop_of: Table<Block, Option<Loop>>,
    /// Each block's place in the preorder of the search.
    preorder: Table<Block, u32>,
    join_after: Table<Block, Option<Block>>,
}

impl Flow {
    pub fn new(function: &impl Function) -> Self {
        let count = function.block_count();
        let blocks = (0..count as u32).map(Block);
        let entry = Some(function.frequency(Block(0))).filter(|&entry| entry > 0.0).unwrap_or(1.0);
        let relative = |block| Some(function.frequency(block) / entry).filter(|ratio| !ratio.is_nan()).unwrap_or(1.0);
        let frequency: Table<Block, f32> = blocks.clone().map(|block| relative(block).clamp(1e-6, 1e12)).collect();
        let mut successors = Lists::with_capacity(count, count * 2);
        for block in blocks {
            successors.set(block, function.successors(block).iter().copied());
            successors[block].sort_by(|&a, &b| frequency[a].total_cmp(&frequency[b]));
        }
        let (order, preorder) = search(&successors, count);
        let mut rank = Table::filled(count, UNREACHED);
        for (index, &block) in order.iter().enumerate() {
            rank[block] = index as u32;
        }
        let edges = order.iter().flat_map(|&from| successors[from].iter().map(move |&to| (to, from)));
        let predecessors = Lists::grouped(count, edges);
        assert!(predecessors[Block(0)].is_empty(), "the entry block has a predecessor");
        let join_after = |block| match successors[block] {
            [successor] if predecessors[successor].len() > 1 => Some(successor),
            _ => None,
        };
        let (join_after, (loops, loop_of)) = (rank.keys().map(join_after).collect(), Default::default());
        Flow { order, rank, successors, predecessors, frequency, loops, loop_of, preorder, join_after }
    }

    pub fn is_join(&self, block: Block) -> bool {
        self.predecessors[block].len() > 1
    }

    /// The join that `block` jumps to, if it does.
    pub fn join_after(&self, block: Block) -> Option<Block> {
        self.join_after[block]
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.loop_of[block].filter(|&inner| self.loops[inner].header == block)
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.rank[from] >= self.rank[to]
    }

    /// The predecessors that come before `block` in the order: all but the sources of back edges.
    pub fn forward_predecessors(&self, block: Block) -> &[Block] {
        let all = &self.predecessors[block];
        &all[..all.partition_point(|&from| !self.is_back_edge(from, block))]
    }

    /// The loops around `block`, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = &LoopInfo> {
        std::iter::successors(self.loop_of[block], |&inner| self.loops[inner].parent).map(|inner| &self.loops[inner])
    }

    /// How often the edge runs. No edge is critical, so one of its ends runs exactly as often.
    pub fn edge_frequency(&self, from: Block, to: Block) -> f32 {
        self.frequency[if self.is_join(to) { from } else { to }]
    }

    pub fn find_loops(&mut self) {
        self.loop_of = Table::filled(self.rank.len(), None);
        let is_header =
            |&block: &Block| self.predecessors[block].last().is_some_and(|&from| self.is_back_edge(from, block));
        let mut headers: Vec<Block> = self.order.iter().copied().filter(is_header).collect();
        headers.sort_unstable_by_key(|&header| std::cmp::Reverse(self.preorder[header]));
        let mut outermost = Partition::<Block>::new(if headers.is_empty() { 0 } else { self.rank.len() });
        // The blocks from which each loop is entered, at its header or not.
        let mut entries = Table::<Loop, SmallVec<[Block; 2]>>::default();
        let (mut pending, mut budget) = (Vec::new(), SIDE_ENTRIES_PER_BLOCK * self.rank.len());
        for header in headers {
            let forward = self.forward_predecessors(header);
            pending.extend_from_slice(&self.predecessors[header][forward.len()..]);
            let entry_frequency = forward.iter().map(|&from| self.frequency[from]).sum();
            let current = entries.push(forward.into());
            self.loops.push(LoopInfo { header, parent: None, is_reducible: budget > 0, entry_frequency });
            self.loop_of[header] = Some(current);
            while let Some(block) = pending.pop() {
                if self.preorder[block] < self.preorder[header] || self.rank[block] < self.rank[header] {
                    self.loops[current].is_reducible = false;
                    budget = budget.saturating_sub(1);
                    entries[current].extend((budget > 0).then_some(block));
                    continue;
                }
                let block = outermost.find(block);
                if block == header {
                    continue;
                }
                outermost.merge_into(block, header);
                if let Some(inner) = self.loop_of[block] {
                    self.loops[inner].parent = Some(current);
                    pending.extend(std::mem::take(&mut entries[inner]));
                } else {
                    self.loop_of[block] = Some(current);
                    pending.extend_from_slice(&self.predecessors[block]);
                }
            }
        }
    }
}

/// A depth-first search from the entry. Gives the reverse postorder, and each block's place in the preorder.
fn search(successors: &Lists<Block, Block>, count: usize) -> (Vec<Block>, Table<Block, u32>) {
    let (mut postorder, mut preorder) = (Vec::with_capacity(count), Table::filled(count, UNREACHED));
    let mut stack = Vec::with_capacity(count);
    stack.push((Block(0), successors[Block(0)].iter()));
    preorder[Block(0)] = 0;
    while let Some((block, rest)) = stack.last_mut() {
        if let Some(&next) = rest.find(|&&next| preorder[next] == UNREACHED) {
            preorder[next] = (postorder.len() + stack.len()) as u32;
            stack.push((next, successors[next].iter()));
        } else {
            postorder.push(*block);
            stack.pop();
        }
    }
    postorder.reverse();
    (postorder, preorder)
}
