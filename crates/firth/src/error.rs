//! Why a module was not compiled.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

use firth_ir::{FileId, Table, activity};

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The file's path, as the module has it.
    pub file: String,
    /// The line, counted from one.
    pub line: u32,
    /// The column, counted from one, or zero if it is unknown.
    pub column: u32,
}

impl Position {
    pub(crate) fn new(files: &Table<FileId, String>, position: firth_ir::Position) -> Option<Position> {
        let file = files.get(position.file()).filter(|_| position.is_known())?;
        Some(Position { file: file.clone(), line: position.line(), column: position.column() })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(out, ":{}", self.column) }
    }
}

/// A fault in the module, a failure of the system, or a bug in Firth.
///
/// It displays as its position, if it has one, and its message.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    position: Option<Position>,
    is_internal: bool,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), position: None, is_internal: false }
    }

    pub(crate) fn at(self, position: Option<Position>) -> Error {
        Error { position, ..self }
    }

    pub(crate) fn after_pass(self, pass: &str) -> Error {
        Error { message: format!("the pass '{pass}' left invalid IR: {}", self.message), ..self }
    }

    pub(crate) fn from_back_end(error: firth_codegen::Error, files: &Table<FileId, String>) -> Error {
        Error::new(error.message).at(Position::new(files, error.position))
    }

    /// The internal error for a panic that a front end has caught.
    pub fn from_panic(payload: Box<dyn Any + Send>) -> Error {
        internal_error(payload)
    }

    /// What went wrong, without the position.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where in the source the cause lies, if that is known.
    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    /// Whether this is a bug in Firth. The message then names the function and the pass.
    pub fn is_internal(&self) -> bool {
        self.is_internal
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(out, "{position}: ")?;
        }
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Runs `work`, and turns a panic into an internal error.
pub(crate) fn catch_bugs<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(internal_error(payload)))
}

/// A worker thread passes on a panic with the finished error as its payload.
fn internal_error(payload: Box<dyn Any + Send>) -> Error {
    if let Some(error) = payload.downcast_ref::<Error>() {
        return error.clone();
    }
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    let place =
        activity::take_interrupted().map(|(function, pass)| format!(" in pass '{pass}' on function '{function}'"));
    let message = format!(
        "internal error{}: {}\nThis is a bug in Firth. Please report it, with the input and the options.",
        place.unwrap_or_default(),
        text.unwrap_or("a panic without a message")
    );
    Error { is_internal: true, ..Error::new(message) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_names_its_function_and_its_pass() {
        let error = catch_bugs::<()>(|| {
            let _outer = activity::enter("main", "pipeline");
            let _inner = activity::enter("main", "inline");
            panic!("no block {}", 7)
        })
        .unwrap_err();
        assert!(error.is_internal());
        assert!(error.message().starts_with("internal error in pass 'inline' on function 'main': no block 7\n"));
    }
}
