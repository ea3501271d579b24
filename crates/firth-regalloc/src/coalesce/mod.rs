//! Colouring and copy coalescing: one explicit [`Problem`], and five solvers behind one trait.
//!
//! No solver may cut a live range, so their costs can be compared, and any of them can compile real code.

mod chunks;
mod grouping;
mod ilp;
mod optimistic;
mod preference;
mod problem;
mod quotient;
mod recolour;
#[cfg(test)]
mod tests;
mod units;

pub use ilp::Limit;
pub(crate) use ilp::{Ilp, Outcome};
pub use problem::Weights;
pub(crate) use problem::{Colouring, CopyKind, Node, Problem, ProblemBuilder};

/// A way to colour a [`Problem`].
trait Solver {
    /// A valid colouring, as cheap as the method can make it. It depends on the problem alone.
    fn solve(&self, problem: &Problem) -> Colouring;
}

/// How the copies for phis, two-address instructions and fixed registers are removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coalescer {
    /// They are not: each live range gets the first free register.
    None,
    /// Preference-guided colouring, which is the quickest.
    Preference,
    /// Recolouring of each phi with its arguments.
    Units,
    /// Recolouring of affinity chunks.
    #[default]
    Chunks,
    /// Aggressive coalescing, undone where it cannot be coloured.
    Optimistic,
    /// The optimum by integer programming, or the best colouring that a fixed number of steps finds.
    Ilp,
}

impl Coalescer {
    /// Every choice, under its name on the command line.
    pub const NAMED: [(&str, Self); 6] = [
        ("none", Self::None),
        ("preference", Self::Preference),
        ("units", Self::Units),
        ("chunks", Self::Chunks),
        ("optimistic", Self::Optimistic),
        ("ilp", Self::Ilp),
    ];
    pub(crate) const HEURISTICS: [Self; 4] = [Self::Preference, Self::Units, Self::Chunks, Self::Optimistic];

    pub(crate) fn solve(self, problem: &Problem) -> Colouring {
        let solver: &dyn Solver = match self {
            _ if problem.affinities.is_empty() => return problem.plain_colouring(),
            Self::None => return problem.plain_colouring(),
            Self::Preference => &preference::Preference,
            Self::Units => &units::Units,
            Self::Chunks => &chunks::Chunks,
            Self::Optimistic => &optimistic::Optimistic,
            Self::Ilp => &Ilp { limit: Limit::default() },
        };
        solver.solve(problem)
    }
}
