//! Why a command did not succeed.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Diagnostics have said why already.
    Reported,
    /// The cause, and the place in the source if there is one.
    Error { place: Option<firth::Position>, message: String },
    /// A bug in Firth.
    Internal(String),
}

impl Failure {
    pub fn new(message: impl Display) -> Failure {
        Failure::Error { place: None, message: message.to_string() }
    }

    /// An operation on a file failed. `verb` says which.
    pub fn file(verb: &str, path: &Path, error: &io::Error) -> Failure {
        let reason = error.to_string();
        let reason = reason.split(" (os error").next().unwrap_or_default();
        Failure::new(format_args!("cannot {verb} '{}': {reason}", path.display()))
    }

    /// Tells the user in the name of `program`, and returns the exit status, which is GCC's.
    pub fn report(self, program: &str) -> u8 {
        let (text, status) = match self {
            Failure::Reported => return 1,
            Failure::Error { place, message } => {
                (format!("{}: error: {message}\n", place.map_or(program.to_owned(), |place| place.to_string())), 1)
            }
            Failure::Internal(message) => (format!("{program}: {message}\n"), 4),
        };
        crate::report::tell(text);
        status
    }
}

impl From<firth::Error> for Failure {
    fn from(error: firth::Error) -> Failure {
        if error.is_internal() {
            return Failure::Internal(error.to_string());
        }
        Failure::Error { place: error.position().cloned(), message: error.message().to_owned() }
    }
}
