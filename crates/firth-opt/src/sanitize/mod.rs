//! Checks and traces for the sanitizers' run-time libraries and for fuzzers.
//!
//! | module | what it adds | when |
//! |---|---|---|
//! | [`races`] | a call of ThreadSanitizer for each shared access | after inlining, before any pass may invent an access |
//! | [`feedback`] | a fuzzer's view of edges and comparisons | after inlining, while branches are still branches |
//! | [`addresses`] | AddressSanitizer's checks, with guards around variables | last, so that only real accesses pay |

mod addresses;
mod feedback;
mod races;
mod runtime;

use crate::Pass;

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
