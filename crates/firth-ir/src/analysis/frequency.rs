//! How often each block runs for each call of its function (Wu and Larus, 1994).
//!
//! From the inside out, find each loop's chance of coming round again, which gives its number of iterations; then push
//! frequencies forward through the whole function. Flow round a *tangle*, a cycle with several entries, is
//! followed for a fixed number of rounds.

use super::{ControlFlow, EdgeRef, Probabilities};
use crate::{BitSet, Block, Function, Op, Table};

/// The most iterations that a loop is credited with: one that never ends still needs a number.
const MAX_ITERATIONS: f32 = 4096.0;
/// What a loop is credited with once the budget for solving is spent.
const USUAL_ITERATIONS: f32 = 8.0;
/// How many blocks may be visited to solve loops, for each block of the function. Only deep nests reach this.
const VISITS_PER_BLOCK: usize = 16;
/// How often flow is pushed round the tangles.
const TANGLE_ROUNDS: usize = 12;
/// Below these probabilities, the edge of a branch and any other edge lead to cold code.
const UNLIKELY: f32 = 0.03;
const HOPELESS: f32 = 0.0006;
/// Frequencies stay within these, so that sums and ratios of them stay finite.
const RANGE: (f32, f32) = (1e-9, 1e18);

/// The frequency of every block and edge. The entry has one.
#[derive(Debug)]
pub struct Frequencies {
    blocks: Table<Block, f32>,
    warm: BitSet<Block>,
    /// The probabilities that they come from.
    pub probabilities: Probabilities,
}

impl Frequencies {
    /// Estimates the frequencies in a function.
    pub fn new(function: &Function, flow: &ControlFlow) -> Frequencies {
        let count = function.blocks.len();
        let probabilities = Probabilities::new(function, flow);
        let mut result = Frequencies { blocks: Table::filled(count, 0.0), warm: BitSet::new(count), probabilities };
        let mut iterations = Table::filled(count, 1.0);
        let mut budget = VISITS_PER_BLOCK * count;
        for this in flow.loops.all() {
            let blocks = flow.loops.blocks(this);
            iterations[blocks[0]] = USUAL_ITERATIONS;
            if let Some(rest) = budget.checked_sub(blocks.len()) {
                budget = rest;
                result.propagate(flow, blocks, &iterations, false);
                let again: f32 = flow.loops.back_edges(&flow.cfg, this).map(|edge| result.of_edge(edge)).sum();
                iterations[blocks[0]] = 1.0 / (1.0 - again).max(1.0 / MAX_ITERATIONS);
            }
        }
        result.propagate(flow, flow.cfg.order(), &iterations, false);
        let is_tangled =
            |&block: &Block| flow.cfg.predecessors(block).iter().any(|&edge| closes_tangle(flow, edge, block));
        if flow.cfg.order().iter().any(is_tangled) {
            (0..TANGLE_ROUNDS).for_each(|_| result.propagate(flow, flow.cfg.order(), &iterations, true));
        }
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
            let is_warm = match function.entry_count {
                Some(count) => self.of(block) * count as f32 >= 1.0,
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

    /// Sets the frequencies of `blocks` relative to the first.
    fn propagate(&mut self, flow: &ControlFlow, blocks: &[Block], iterations: &Table<Block, f32>, round_tangles: bool) {
        self.blocks[blocks[0]] = 1.0;
        for &block in &blocks[1..] {
            let counts = |edge: &&EdgeRef| {
                !flow.cfg.is_retreating(edge.from, block) || (round_tangles && closes_tangle(flow, **edge, block))
            };
            let forward = flow.cfg.predecessors(block).iter().filter(counts);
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

fn closes_tangle(flow: &ControlFlow, edge: EdgeRef, target: Block) -> bool {
    flow.cfg.is_retreating(edge.from, target) && !flow.dominators.dominates(target, edge.from)
}
