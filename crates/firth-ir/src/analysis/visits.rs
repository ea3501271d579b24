//! How often a random walk from the entry visits each block, given the probability of each edge.
//!
//! This is Gaussian elimination in the form that never subtracts (Grassmann, Taksar and Heyman, *Regenerative analysis
//! and steady state distributions for Markov chains*, 1985), so a loop that is left once in a billion rounds is solved
//! as well as any, and so is a cycle with several entries.
//!
//! Blocks are eliminated from the last in reverse postorder to the first. A walk that goes on from a block then either
//! ends or comes back to the head of a cycle around it, so each equation is as short as its block is deep.

use std::collections::BinaryHeap;
use std::mem::take;

use super::{Cfg, EdgeRef, Probabilities};
use crate::{Block, Function, Table};

/// The most cycles around a block that its equation tells apart. A walk that reaches another is taken to end.
const MAX_TERMS: usize = 32;
/// How many terms may be substituted for each edge. Only tangles of many cycles come near this.
const TERMS_PER_EDGE: usize = 2 * MAX_TERMS;

/// A block, by its rank, and the chance of getting there.
type Term = (u32, f64);

/// What becomes of a walk that leaves a block, once all later blocks are eliminated.
#[derive(Clone, Default)]
struct Equation {
    /// How often it visits the block before it ends or reaches an earlier one.
    rounds: f64,
    /// The chance that it ends.
    end: f64,
    /// The earlier blocks that it may reach first, in [`Elimination::backward`].
    backward: std::ops::Range<usize>,
    /// The later blocks, each with the chance of getting there by still later ones, in [`Elimination::forward`].
    forward: std::ops::Range<usize>,
}

#[derive(Default)]
struct Elimination {
    equations: Vec<Equation>,
    backward: Vec<Term>,
    forward: Vec<Term>,
    /// The terms of the equation at hand: a chance for each rank, and the ranks where that is not zero.
    chances: Vec<f64>,
    pending: BinaryHeap<u32>,
    budget: usize,
}

/// The expected visits of each block. No cycle is credited with more than `max_rounds` for each time that it is entered.
pub(super) fn solve(function: &Function, cfg: &Cfg, odds: &Probabilities, max_rounds: f64) -> Table<Block, f64> {
    let order = cfg.order();
    let (equations, chances) = (vec![Equation::default(); order.len()], vec![0.0; order.len()]);
    let mut state =
        Elimination { equations, chances, forward: Vec::with_capacity(2 * order.len()), ..Elimination::default() };
    for &from in order.iter().rev() {
        let data = &function.blocks[from];
        for (index, target) in data.successors().enumerate() {
            state.add(cfg.rank(target), odds.of(EdgeRef { from, index }).into());
            state.budget += TERMS_PER_EDGE;
        }
        state.eliminate(cfg.rank(from), max_rounds);
    }

    let mut visits = Table::filled(function.blocks.len(), 0.0);
    visits[Function::ENTRY] = 1.0;
    for (&block, equation) in order.iter().zip(&state.equations) {
        visits[block] = (visits[block] * equation.rounds).min(f32::MAX.into());
        for &(rank, chance) in &state.forward[equation.forward.clone()] {
            visits[order[rank as usize]] += visits[block] * chance;
        }
    }
    visits
}

impl Elimination {
    #[inline]
    fn add(&mut self, rank: u32, chance: f64) {
        if self.chances[rank as usize] == 0.0 && chance > 0.0 {
            self.pending.push(rank);
        }
        self.chances[rank as usize] += chance;
    }

    /// Makes the pending terms the equation of the block with rank `own`.
    fn eliminate(&mut self, own: u32, max_rounds: f64) {
        let (first_backward, first_forward) = (self.backward.len(), self.forward.len());
        let (mut end, mut repeats) = (if self.pending.is_empty() { 1.0 } else { 0.0 }, false);
        while let Some(rank) = self.pending.pop() {
            let chance = take(&mut self.chances[rank as usize]);
            if rank > own {
                self.forward.push((rank, chance));
                end += self.substitute(rank, chance);
            } else if rank == own {
                repeats = true;
            } else if self.backward.len() - first_backward < MAX_TERMS {
                self.backward.push((rank, chance));
            } else {
                end += chance;
            }
        }
        let mut rounds = 1.0;
        if repeats {
            let terms = &mut self.backward[first_backward..];
            let leaves = end + terms.iter().map(|term| term.1).sum::<f64>();
            let credited = leaves.max(1.0 / max_rounds);
            rounds = 1.0 / credited;
            end = (end + (credited - leaves)) * rounds;
            terms.iter_mut().for_each(|term| term.1 *= rounds);
        }
        let (backward, forward) = (first_backward..self.backward.len(), first_forward..self.forward.len());
        self.equations[own as usize] = Equation { rounds, end, backward, forward };
    }

    /// Replaces a later block by where it leads, and returns the chance that the walk ends that way.
    fn substitute(&mut self, rank: u32, chance: f64) -> f64 {
        let Equation { end, backward, .. } = self.equations[rank as usize].clone();
        let Some(budget) = self.budget.checked_sub(backward.len()) else { return chance };
        self.budget = budget;
        for index in backward {
            let (earlier, onward) = self.backward[index];
            self.add(earlier, chance * onward);
        }
        chance * end
    }
}
