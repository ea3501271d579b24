//! Coverage, and profiles of edges and values.
//!
//! - [`flow`] is the theory: where counters go on a graph, and how all counts follow from theirs.
//! - [`mod@format`] reads and writes gcov's `.gcno` and `.gcda` files.
//! - [`instrument()`] adds counters to a module, and the program that [`RUNTIME_SOURCE`] is linked into saves them.
//! - [`merge_counts`] is the optimizer's pass that makes do with fewer of them.
//! - [`coverage`] joins the two files and turns the counts of arcs into those of source lines.
//! - [`Profile`] holds the counts of a module, and `feedback` brings them back into it, to guide optimization.
//!   After an edit, `matching` finds the branches that are still there.
//! - `values` records the operands of some operations, and specializes those for the usual ones.
//!
//! This crate is internal: depend on `firth`.

pub mod coverage;
mod error;
mod feedback;
pub mod flow;
pub mod format;
mod instrument;
mod matching;
mod profile;
mod values;

pub use error::{Cause, FileError};
pub use feedback::Unprofiled;
pub use instrument::{
    CounterUpdate, Counters, Instrumentation, MOST_CONDITIONS, RUNTIME_EXPORT, RUNTIME_SOURCE, has_counts_to_merge,
    instrument, is_read_live, merge_counts,
};
pub use profile::{FunctionProfile, Profile};
pub use values::{Histogram, HistogramKind, ValueSite, expose_callees};
