//! How often each block runs for each call of its function, and what that makes it: cold, hot or neither.
//!
//! The frequencies follow from the probabilities of the edges ([`visits`]). With a profile, the function's entry count
//! turns them into counts.

use super::{ControlFlow, EdgeRef, Probabilities, visits};
use crate::internal::*;
use crate::{BitSet, Block, Function, Op, Table};

/// The most iterations that a loop is credited with, by a guess and by a profile: one that never ends needs a number.
const MAX_ITERATIONS: f64 = 4096.0;
const MAX_COUNTED_ITERATIONS: f64 = 1e12;
/// Below these probabilities, the edge of a branch and any other edge lead to cold code.
const UNLIKELY: f32 = 0.03;
const HOPELESS: f32 = 0.0006;
/// Frequencies stay within these, so that sums and ratios of them stay finite.
const RANGE: (f32, f32) = (1e-14, 1e18);

/// The frequency of every block and edge. The entry has one.
#[derive(Debug)]
pub struct Frequencies {
    blocks: Table<Block, f32>,
    warm: BitSet<Block>,
    heat: Option<Heat>,
    /// The probabilities that they come from.
    pub probabilities: Probabilities,
}

/// What a profile makes of the frequencies in one function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Heat {
    /// How often the function was entered.
    pub entries: f32,
    /// Code with a lower frequency never ran.
    pub cold_below: f32,
    /// Code with this frequency or more is where the program spends its time.
    pub hot_from: f32,
}

impl Heat {
    /// Code with a lower count never ran. It is far below one, since a copy of a block has only a part of its count.
    const LEAST_COUNT: f32 = 0.01;

    /// That of a function with a profile.
    pub fn of(function: &Function) -> Option<Heat> {
        let entries = function.entry_count? as f32;
        Some(Heat {
            entries,
            cold_below: Self::LEAST_COUNT / entries,
            hot_from: function.hot_count.max(1) as f32 / entries,
        })
    }
}

impl Frequencies {
    /// Estimates the frequencies in a function.
    pub fn new(function: &Function, flow: &ControlFlow) -> Frequencies {
        let (probabilities, heat) = (Probabilities::new(function, flow), Heat::of(function));
        let max_iterations = if heat.is_some() { MAX_COUNTED_ITERATIONS } else { MAX_ITERATIONS };
        let visits = visits::solve(function, &flow.cfg, &probabilities, max_iterations);
        let blocks = visits.values().iter().map(|&visits| (visits as f32).clamp(RANGE.0, RANGE.1)).collect();
        let mut result = Frequencies { blocks, warm: BitSet::new(function.blocks.len()), heat, probabilities };
        result.find_warm_blocks(function, flow);
        result
    }

    /// An estimated frequency says little about this: each arm of an interpreter has a tiny one. So without a profile,
    /// a block is warm if some path leads there without taking a branch the unlikely way.
    fn find_warm_blocks(&mut self, function: &Function, flow: &ControlFlow) {
        for &block in flow.cfg.order() {
            let is_likely = |&edge: &EdgeRef| {
                let leaves_loop =
                    flow.loops.depth(block) < flow.loops.depth(edge.from) && !function.is_weighted(edge.from);
                let is_branch = function.terminator_op(edge.from) == Op::Branch;
                let least = if is_branch && !leaves_loop { UNLIKELY } else { HOPELESS };
                self.warm.contains(edge.from) && self.probabilities.of(edge) >= least
            };
            let is_warm = match self.heat {
                Some(heat) => self.of(block) >= heat.cold_below,
                None => block == Function::ENTRY || flow.cfg.predecessors(block).iter().any(is_likely),
            };
            if is_warm {
                self.warm.insert(block);
            }
        }
    }

    /// Whether a block seldom or never runs, so that its size matters more than its speed.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        !self.warm.contains(block)
    }

    /// Whether a profile shows that the program spends its time in blocks like this one.
    #[inline]
    pub fn is_hot(&self, block: Block) -> bool {
        self.heat.is_some_and(|heat| self.of(block) >= heat.hot_from)
    }

    /// How often a block ran, if there is a profile.
    #[inline]
    pub fn count(&self, block: Block) -> Option<f32> {
        Some(self.of(block) * self.heat?.entries)
    }

    /// How often a block runs.
    #[inline]
    pub fn of(&self, block: Block) -> f32 {
        self.blocks[block]
    }

    /// How often an edge is taken.
    #[inline]
    pub fn of_edge(&self, edge: EdgeRef) -> f32 {
        self.blocks[edge.from] * self.probabilities.of(edge)
    }
}
