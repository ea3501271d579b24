//! Checks and traces for the sanitizers' run-time libraries and for fuzzers.
//!
//! A check is an operation that stands in the code before any pass has run. So the optimizer may remove, move or widen
//! the access that it guards, and the fault is still found. It splits no block until the very end.
//!
//! | module | what it does | when |
//! |---|---|---|
//! | [`addresses`] | puts a `check_read` or `check_write` before each access | first |
//! | [`addresses`], [`reports`] | drop the checks that cannot fail, and those that repeat another | several times |
//! | [`races`] | adds a call of ThreadSanitizer for each shared access | after inlining, before any pass may invent an access |
//! | [`feedback`] | adds a fuzzer's view of edges and comparisons | after inlining, while branches are still branches |
//! | [`loops`] | gives a counted loop a copy without checks, behind a test of its whole range | before vectorization |
//! | [`addresses`], [`reports`] | turn the checks into code, and put guards around variables | last |

mod addresses;
mod feedback;
mod loops;
mod races;
mod reports;
mod runtime;

use firth_ir::Function;

pub(crate) use self::addresses::{Threats, mark_accesses};
use crate::{Context, Pass};

/// What the code tells the sanitizers and fuzzers. The program must be linked with their libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sanitizers {
    /// Accesses are checked against AddressSanitizer's shadow memory.
    pub addresses: bool,
    /// The program may go on after a bad access.
    pub recover: bool,
    /// Accesses and atomic operations go through ThreadSanitizer.
    pub races: bool,
    /// Each edge has a counter of eight bits, as libFuzzer wants.
    pub edge_counters: bool,
    /// Each edge calls `__sanitizer_cov_trace_pc_guard`, as AFL++ wants.
    pub edge_guards: bool,
    /// Each edge calls `__sanitizer_cov_trace_pc`.
    pub edge_calls: bool,
    /// The operands of integer comparisons and switches are reported.
    pub comparisons: bool,
}

pub(crate) const RACES: Pass =
    Pass::of_module("check-races", "reports shared accesses to ThreadSanitizer", races::run).required();
pub(crate) const FEEDBACK: Pass =
    Pass::of_module("trace-for-fuzzers", "reports edges and comparisons to a fuzzer", feedback::run).required();
pub(crate) const ADDRESSES: Pass =
    Pass::of_module("check-addresses", "checks accesses against AddressSanitizer's shadow", addresses::run).required();
pub(crate) const DROP: Pass = Pass::new("drop-checks", "removes the checks that can find nothing new", drop_checks);
/// The same, for the functions in which that may let a slot be promoted.
pub(crate) const DROP_FOR_SLOTS: Pass = Pass::new(DROP.name, DROP.summary, |function, context| {
    !function.slots.is_empty() && drop_checks(function, context)
});
pub(crate) const VERSION: Pass = Pass::new(
    "version-checked-loops",
    "checks a loop's whole range at once, and runs a copy without checks",
    loops::run,
);
pub(crate) const EXPAND: Pass =
    Pass::new("expand-reports", "turns each `report_if` into a quick test and a rare call", reports::expand).required();

fn drop_checks(function: &mut Function, context: &Context<'_>) -> bool {
    if !function.may_have_checks() {
        return false;
    }
    let mut needless = addresses::needless(function, context);
    let has_simplified = reports::simplify(function, context, &mut needless);
    for &check in &needless {
        context.remark(function, check, || "this check can find nothing new".to_owned());
        function.remove(check);
    }
    has_simplified || !needless.is_empty()
}
