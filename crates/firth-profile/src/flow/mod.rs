//! Counting few arcs of a control-flow graph and deducing the rest.
//!
//! Close the graph with an arc from its exit to its entry, and what enters each block leaves it.
//! Those equations determine the arcs of a spanning tree from all the others (Knuth and Stevenson,
//! *Optimal measurement points for program frequency counts*, BIT 1973), so only the others need
//! counters.

mod repair;
mod solve;
mod spanning_tree;

pub use repair::repair;
pub(crate) use solve::leaves_first;
pub use solve::{solve, solve_in_passes};
pub(crate) use spanning_tree::Components;
pub use spanning_tree::{Candidate, Placement, place_counters};

/// The block that stands for the function's callers as they call it.
pub const ENTRY: u32 = 0;
/// The block that stands for every way of leaving the function.
pub const EXIT: u32 = 1;

/// A control-flow graph as gcov sees it. The closing arc from [`EXIT`] to [`ENTRY`] is implied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlowGraph {
    /// The number of blocks, with the entry and the exit.
    pub blocks: u32,
    /// The arcs, sorted by source. Those off the tree own the counters, in this order.
    pub arcs: Vec<Arc>,
}

/// An edge of a [`FlowGraph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arc {
    pub source: u32,
    pub target: u32,
    /// The arc has no counter: its count is deduced.
    pub on_tree: bool,
    /// No jump follows the arc. It carries the calls of its source that did not return, less
    /// those that returned twice, so its count alone may be negative.
    pub fake: bool,
    /// Control goes this way when no jump is taken.
    pub fallthrough: bool,
}

impl Arc {
    /// The least count that a run can give this arc, as far as `count` lets us tell.
    fn lower_bound(&self, count: i64) -> i64 {
        if self.fake && self.source != ENTRY { count.min(0) } else { 0 }
    }
}

impl FlowGraph {
    /// The number of arcs that have a counter.
    pub fn counters(&self) -> usize {
        self.arcs.iter().filter(|arc| !arc.on_tree).count()
    }

    /// The indices of the arcs that leave `block`.
    pub fn arcs_from(&self, block: u32) -> std::ops::Range<usize> {
        let start = self.arcs.partition_point(|arc| arc.source < block);
        start..self.arcs.partition_point(|arc| arc.source <= block)
    }

    /// How often each block ran, given how often each arc did.
    pub fn block_counts(&self, arc_counts: &[i64]) -> Vec<i64> {
        let mut blocks = vec![0i64; self.blocks as usize];
        for (arc, &count) in self.arcs.iter().zip(arc_counts) {
            let entered = &mut blocks[arc.target as usize];
            *entered = entered.saturating_add(count);
            if arc.source == ENTRY {
                blocks[ENTRY as usize] = blocks[ENTRY as usize].saturating_add(count);
            }
        }
        blocks
    }

    /// Whether some run could give these counts, which must conserve flow. An arc above its block
    /// needs no test of its own: it leaves a sibling negative.
    pub fn is_consistent(&self, arc_counts: &[i64]) -> bool {
        self.arcs.iter().zip(arc_counts).all(|(arc, &count)| count >= arc.lower_bound(count))
    }
}

/// The node of `block` once the closing arc is contracted, which makes the entry and exit one.
fn closed(block: u32) -> usize {
    if block == EXIT { ENTRY as usize } else { block as usize }
}
