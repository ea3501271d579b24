//! The exact solver: the 0-1 program of Grund and Hack ("A fast cutting-plane algorithm for optimal coalescing", CC 2007).
//!
//! 1. [`reduce`] removes the nodes that can always be coloured last, and splits the rest into independent parts.
//! 2. [`relaxation`] solves, for each part, the program's projection on "which affinities are broken", under path and
//!    clique cuts. That bounds the cost from below, and has none of the symmetry that makes colourings hard to search.
//!    Usually the best heuristic meets the bound, or [`realise`] finds a colouring that does.
//! 3. Otherwise [`program`] solves the whole program, with those cuts and warm-started from the best colouring so far.

#![cfg_attr(not(feature = "ilp"), allow(dead_code))]

mod cuts;
#[cfg(feature = "ilp")]
mod program;
mod realise;
mod reduce;
#[cfg(feature = "ilp")]
mod relaxation;

use std::time::{Duration, Instant};

use super::{Coalescer, Colouring, Problem, Solver};

/// Without the feature the best heuristic stands, and nothing is proved.
const STAGES: &[fn(&mut Part, &mut Effort)] = &[
    #[cfg(feature = "ilp")]
    relaxation::solve,
    #[cfg(feature = "ilp")]
    program::solve,
];

/// When the exact solver gives up on one problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// After this much work, counted in simplex iterations times the rows that each touches. It is reproducible.
    Steps(u64),
    /// After this long.
    Time(Duration),
}

impl Default for Limit {
    fn default() -> Self {
        Self::Steps(5_000_000)
    }
}

pub(crate) struct Ilp {
    pub limit: Limit,
}

/// What the exact solver found, and what that took.
pub(crate) struct Outcome {
    pub colouring: Colouring,
    /// No colouring costs less. If this one costs as much, it is optimal.
    pub lower_bound: u64,
    /// The sizes of the last program for each part, summed.
    pub variables: u64,
    pub constraints: u64,
    /// Simplex iterations.
    pub iterations: u64,
    /// The best cost from each moment on.
    pub history: Vec<(Duration, u64)>,
}

/// The work done on one problem.
struct Effort {
    limit: Limit,
    start: Instant,
    steps: u64,
    iterations: u64,
    history: Vec<(Duration, u64)>,
}

impl Effort {
    fn is_spent(&self) -> bool {
        match self.limit {
            Limit::Steps(steps) => self.steps >= steps,
            Limit::Time(time) => self.start.elapsed() >= time,
        }
    }

    fn improve(&mut self, gain: u64) {
        let cost = self.history.last().map_or(0, |entry| entry.1);
        self.history.push((self.start.elapsed(), cost - gain));
    }
}

/// An independent part of the problem, and what is known about it.
struct Part {
    problem: Problem,
    best: Colouring,
    cost: u64,
    lower_bound: u64,
    cuts: Vec<cuts::Cut>,
    /// The variables and the constraints of the last program.
    size: (usize, usize),
}

impl Part {
    fn new(problem: Problem, best: Colouring) -> Self {
        let (cost, lower_bound) = (problem.cost(&best), problem.inevitable_cost());
        Part { problem, best, cost, lower_bound, cuts: Vec::new(), size: (0, 0) }
    }

    fn is_solved(&self) -> bool {
        self.lower_bound >= self.cost
    }

    /// Keeps `colouring` if it is the best so far.
    fn offer(&mut self, colouring: Colouring, effort: &mut Effort) {
        let cost = self.problem.cost(&colouring);
        if cost < self.cost && self.problem.is_valid(&colouring) {
            effort.improve(self.cost - cost);
            (self.best, self.cost) = (colouring, cost);
        }
    }
}

impl Solver for Ilp {
    fn solve(&self, problem: &Problem) -> Colouring {
        self.optimise(problem).colouring
    }
}

impl Ilp {
    pub fn optimise(&self, problem: &Problem) -> Outcome {
        self.optimise_by(problem, STAGES)
    }

    fn optimise_by(&self, problem: &Problem, stages: &[fn(&mut Part, &mut Effort)]) -> Outcome {
        let start = Instant::now();
        let starts = Coalescer::HEURISTICS.map(|heuristic| heuristic.solve(problem));
        let reduction = reduce::Reduction::new(problem);
        let mut parts = reduction.parts(problem, &starts);
        let history = vec![(start.elapsed(), reduction.fixed_cost + parts.iter().map(|part| part.cost).sum::<u64>())];
        let mut effort = Effort { limit: self.limit, start, steps: 0, iterations: 0, history };
        let mut smallest_first: Vec<&mut Part> = parts.iter_mut().collect();
        smallest_first.sort_by_key(|part| part.problem.node_count());
        for stage in stages {
            smallest_first.iter_mut().filter(|part| !part.is_solved()).for_each(|part| stage(part, &mut effort));
        }
        Outcome {
            colouring: reduction.assemble(problem, &parts),
            lower_bound: reduction.fixed_cost + parts.iter().map(|part| part.lower_bound.min(part.cost)).sum::<u64>(),
            variables: parts.iter().map(|part| part.size.0 as u64).sum(),
            constraints: parts.iter().map(|part| part.size.1 as u64).sum(),
            iterations: effort.iterations,
            history: effort.history,
        }
    }

    /// The optimum by the whole program alone, which tests compare with the usual way.
    #[cfg(test)]
    pub(super) fn optimise_without_relaxation(&self, problem: &Problem) -> Outcome {
        self.optimise_by(problem, &[program::solve])
    }
}
