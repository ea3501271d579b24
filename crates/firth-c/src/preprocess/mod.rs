//! The preprocessor.

use crate::context::Context;
use crate::name::Name;
use crate::source::Location;
use crate::token::{Token, TokenKind};

/// What the rest of the front end supports, for the `__has_*` tests. Each takes the name as it was written.
#[derive(Clone, Copy)]
pub struct Features {
    pub has_builtin: fn(&str) -> bool,
    pub has_attribute: fn(&str) -> bool,
}

/// Turns a source file into tokens, one at a time.
pub struct Preprocessor<'a> {
    pub context: &'a mut Context,
}

impl<'a> Preprocessor<'a> {
    /// Starts on `text`, the contents of the file `path`.
    pub fn new(context: &'a mut Context, _features: Features, _path: &str, _text: Vec<u8>) -> Preprocessor<'a> {
        Preprocessor { context }
    }

    /// The next token for the parser. At the end of the input, or once the diagnostics have stopped the compilation,
    /// it is [`TokenKind::End`] for ever.
    pub fn next_token(&mut self) -> Token {
        Token::new(TokenKind::End, Name::EMPTY, Location::NONE)
    }
}
