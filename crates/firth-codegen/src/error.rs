//! Why code could not be generated.

use std::fmt;

/// Input that the back end cannot compile, such as an impossible constraint in inline assembly.
/// A fault in the back end itself is a panic instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// The index of the source file, the line and the column.
    pub position: Option<(u32, u32, u32)>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
