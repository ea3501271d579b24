//! Reads pragmas, which the checker obeys.

use super::Parser;
use crate::check::warning;
use crate::source::Location;
use crate::token::TokenKind;

impl Parser<'_, '_> {
    /// Reads a pragma's tokens and acts on them.
    #[cold]
    pub(super) fn pragma(&mut self, location: Location) {
        let mut words = Vec::new();
        loop {
            let token = self.checker.preprocessor.next_token();
            match token.kind {
                TokenKind::PragmaEnd | TokenKind::End => break,
                TokenKind::Punct(_) => {}
                _ => words.push(self.text(token.name).trim_matches('"').to_owned()),
            }
        }
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if self.checker.obey_pragma(&words, location).is_none() {
            warning!(
                self.checker,
                Pragmas,
                location,
                "ignoring a malformed '#pragma {}'",
                words.first().unwrap_or(&"")
            );
        }
    }
}
