//! Colouring and copy coalescing.

mod chunks;
mod grouping;
mod preference;
mod problem;
mod recolour;

pub use problem::Weights;
pub(crate) use problem::{Colouring, CopyKind, Node, Problem, ProblemBuilder};

/// A way to colour a [`Problem`].
trait Solver {
    /// A valid colouring, as cheap as the method can make it.
    fn solve(&self, problem: &Problem) -> Colouring;
}

/// How the copies that remain after colouring are removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coalescer {
    /// Not at all.
    None,
    /// Preference-guided colouring: the quickest.
    Preference,
    /// Recolouring of affinity chunks.
    #[default]
    Chunks,
}

impl Coalescer {
    pub(crate) fn solve(self, problem: &Problem) -> Colouring {
        match self {
            _ if problem.affinities.is_empty() => problem.plain_colouring(),
            Self::None => problem.plain_colouring(),
            Self::Preference => preference::Preference.solve(problem),
            Self::Chunks => chunks::Chunks.solve(problem),
        }
    }
}
