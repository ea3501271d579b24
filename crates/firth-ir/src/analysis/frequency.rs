//! How often each block runs for each call of its function (Wu and Larus, 1994).
//!
//! From the inside out, find each loop's chance of coming round again, which gives its number of iterations; then push
//! frequencies forward through the whole function. Flow that goes round a cycle with several entries is not counted.

use super::{ControlFlow, EdgeRef, Probabilities};
use crate::{Block, Function, Table};

/// The most iterations that a loop is credited with: one that never ends still needs a number.
const MAX_ITERATIONS: f32 = 4096.0;
/// What a loop is credited with once the budget for solving is spent.
const USUAL_ITERATIONS: f32 = 8.0;
/// How many blocks may be visited to solve loops, for each block of the function. Only deep nests reach this.
const VISITS_PER_BLOCK: usize = 16;
/// Frequencies stay within these, so that sums and ratios of them stay finite.
const RANGE: (f32, f32) = (1e-9, 1e18);

/// The frequency of every block and edge. The entry has one.
#[derive(Debug)]
pub struct Frequencies {
    blocks: Table<Block, f32>,
    /// The probabilities that they come from.
    pub probabilities: Probabilities,
}

impl Frequencies {
    /// Estimates the frequencies in a function.
    pub fn new(function: &Function, flow: &ControlFlow) -> Frequencies {
        let count = function.blocks.len();
        let probabilities = Probabilities::new(function, flow);
        let mut result = Frequencies { blocks: Table::filled(count, 0.0), probabilities };
        let mut iterations = Table::filled(count, 1.0);
        let mut budget = VISITS_PER_BLOCK * count;
        for this in flow.loops.all() {
            let blocks = flow.loops.blocks(this);
            iterations[blocks[0]] = USUAL_ITERATIONS;
            if let Some(rest) = budget.checked_sub(blocks.len()) {
                budget = rest;
                result.propagate(flow, blocks, &iterations);
                let again: f32 = flow.loops.back_edges(&flow.cfg, this).map(|edge| result.of_edge(edge)).sum();
                iterations[blocks[0]] = 1.0 / (1.0 - again).max(1.0 / MAX_ITERATIONS);
            }
        }
        result.propagate(flow, flow.cfg.order(), &iterations);
        result
    }

    /// Sets the frequencies of `blocks` relative to the first.
    fn propagate(&mut self, flow: &ControlFlow, blocks: &[Block], iterations: &Table<Block, f32>) {
        self.blocks[blocks[0]] = 1.0;
        for &block in &blocks[1..] {
            let forward = flow.cfg.predecessors(block).iter().filter(|edge| !flow.cfg.is_retreating(edge.from, block));
            let inflow: f32 = forward.map(|&edge| self.of_edge(edge)).sum();
            self.blocks[block] = (inflow * iterations[block]).clamp(RANGE.0, RANGE.1);
        }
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
