//! Coverage and edge profiles.
//!
//! - [`flow`] is the theory: where counters go on a graph, and how all counts follow from theirs.
//! - [`format`] reads and writes gcov's `.gcno` and `.gcda` files.
//! - [`coverage`] joins the two files and turns the counts of arcs into those of source lines.

pub mod coverage;
mod error;
pub mod flow;
pub mod format;

pub use error::{Cause, FileError};
