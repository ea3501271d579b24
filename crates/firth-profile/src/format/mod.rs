//! gcov's two files, in the layout that GCC has used since version 12.
//!
//! The compiler writes the *notes* (`.gcno`): each function's graph and source lines. The program
//! writes the *counts* (`.gcda`). Each is a header followed by records, and a reader skips a
//! record whose tag it does not know.

mod checksum;
mod counts;
mod notes;
mod records;
mod version;

use std::path::Path;

pub use checksum::Checksum;
pub use counts::{Counts, FunctionCounts, ValueCounters};
pub use notes::{BlockLines, FunctionNotes, Notes, Position};
pub use version::GcovVersion;

use crate::{Cause, FileError};

/// What ties a function's counts to its notes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionKey {
    /// Tells the function from the others of its file.
    pub ident: u32,
    /// A checksum of where the function is.
    pub position_checksum: u32,
    /// A checksum of its graph.
    pub graph_checksum: u32,
}

fn read_file<T>(path: &Path, parse: fn(&[u8]) -> Result<T, Cause>) -> Result<T, FileError> {
    std::fs::read(path).map_err(Cause::Io).and_then(|bytes| parse(&bytes)).map_err(|cause| cause.in_file(path))
}
