//! Measures the coalescing problems of a function, and how every solver does on them.

mod phis;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::coalesce::{Coalescer, Colouring, Ilp, Limit, Outcome, Problem};
use crate::spill::Context;

/// The last bucket of a histogram that stands for one number. Larger ones count as "more".
const HISTOGRAM_LIMIT: usize = 20;
/// The exact solver's best cost is noted after this many seconds.
const CHECKPOINTS: [u64; 2] = [5, 30];

/// Asks for [`CopyStatistics`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CopySurvey {
    /// When the exact solver gives up on one problem.
    pub limit: Limit,
    /// Counts the problems that have been measured, so that another thread can show progress.
    pub progress: Arc<AtomicU64>,
}

/// The figures for one function and one register class.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CopyStatistics {
    /// The function's name. The allocator leaves it empty.
    pub function: String,
    /// The register class's name.
    pub class: String,
    /// The figures by name, such as `cost.inevitable` or `phis.arity.2`. All can be summed, and a missing one is zero.
    pub figures: BTreeMap<String, u64>,
}

impl CopyStatistics {
    fn add(&mut self, name: impl Into<String>, amount: u64) {
        *self.figures.entry(name.into()).or_default() += amount;
    }

    fn tally(&mut self, histogram: &str, size: usize) {
        self.add(if size > HISTOGRAM_LIMIT { format!("{histogram}.more") } else { format!("{histogram}.{size}") }, 1);
    }

    fn add_outcome(&mut self, outcome: &Outcome, cost: u64, time: Duration) {
        let is_proven = outcome.lower_bound == cost;
        self.add("cost.lower_bound", outcome.lower_bound);
        self.add("ilp.variables", outcome.variables);
        self.add("ilp.constraints", outcome.constraints);
        self.add("ilp.iterations", outcome.iterations);
        self.add("ilp.proven", u64::from(is_proven));
        self.add("ilp.proven_in_5s", u64::from(is_proven && time.as_secs() < CHECKPOINTS[0]));
        for seconds in CHECKPOINTS {
            let by_then = outcome.history.iter().rfind(|entry| entry.0.as_secs() < seconds).or(outcome.history.first());
            self.add(format!("ilp.cost_at_{seconds}s"), by_then.map_or(cost, |entry| entry.1));
        }
    }
}

/// Runs every solver on `problem`, which has `copies` of each kind, and shows each result to `verify`.
pub(crate) fn measure(
    context: Context<'_>,
    class: usize,
    (problem, copies): (&Problem, [u64; 3]),
    survey: &CopySurvey,
    mut verify: impl FnMut(&str, Colouring),
) -> CopyStatistics {
    let mut statistics = CopyStatistics::default();
    statistics.add("problems", 1);
    statistics.add("nodes", problem.node_count() as u64);
    statistics.add("blocks", context.code.flow.order.len() as u64);
    for (kind, count) in ["permutation", "two_address", "constraint"].into_iter().zip(copies) {
        statistics.add(format!("copies.{kind}"), count);
    }
    phis::measure(context, class, &mut statistics);
    if !problem.affinities.is_empty() {
        statistics.add("problems_with_affinities", 1);
        statistics.add("cost.maximum", problem.maximum_cost());
        statistics.add("cost.inevitable", problem.inevitable_cost());
        for (name, coalescer) in Coalescer::NAMED {
            let start = Instant::now();
            let outcome = (coalescer == Coalescer::Ilp).then(|| Ilp { limit: survey.limit }.optimise(problem));
            let colouring =
                outcome.as_ref().map_or_else(|| coalescer.solve(problem), |outcome| outcome.colouring.clone());
            let (time, cost) = (start.elapsed(), problem.cost(&colouring));
            statistics.add(format!("solvers.{name}.cost"), cost);
            statistics.add(format!("solvers.{name}.nanoseconds"), time.as_nanos() as u64);
            outcome.iter().for_each(|outcome| statistics.add_outcome(outcome, cost, time));
            verify(name, colouring);
        }
    }
    statistics.figures.retain(|_, figure| *figure > 0);
    survey.progress.fetch_add(1, Ordering::Relaxed);
    statistics
}
