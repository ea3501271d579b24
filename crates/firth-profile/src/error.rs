//! What can be wrong with a notes or counts file.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// A file that cannot be used, and why.
#[derive(Debug)]
#[non_exhaustive]
pub struct FileError {
    /// The file at fault.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// Why a file cannot be used.
#[derive(Debug)]
#[non_exhaustive]
pub enum Cause {
    /// The system refused to read or write it.
    Io(io::Error),
    /// It is another kind of file, or a version with another layout.
    Foreign(String),
    /// It ends in the middle of what it says.
    Truncated,
    /// It contradicts itself.
    Corrupt(String),
    /// It comes from another build than the file that it is read with.
    Mismatched(String),
}

impl Cause {
    /// Blames `path` for this cause.
    pub fn in_file(self, path: &Path) -> FileError {
        FileError { path: path.to_owned(), cause: self }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Io(error) => error.fmt(out),
            Cause::Foreign(what) | Cause::Mismatched(what) => out.write_str(what),
            Cause::Truncated => out.write_str("the file is truncated"),
            Cause::Corrupt(what) => write!(out, "the file is corrupt: {what}"),
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for FileError {}
