//! Why code could not be generated.

use std::fmt;

use firth_ir::Position;

/// Input that the back end cannot compile, such as an impossible constraint in inline assembly.
/// A fault in the back end itself is a panic instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub position: Position,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), position: Position::NONE }
    }

    /// This error at `position`, unless it has one already.
    pub fn at(self, position: Position) -> Self {
        if self.position.is_known() { self } else { Self { position, ..self } }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
