//! Reads the attribute `optimize` and `#pragma GCC optimize`. [`crate::function_options`] says what they mean.

use super::Parser;
use crate::check::Parsed;
use crate::token::{Punct, TokenKind};

impl Parser<'_, '_> {
    /// The attribute's arguments, strings or numbers, as one list.
    pub(super) fn optimize_arguments(&mut self) -> Parsed<String> {
        let mut parts = Vec::new();
        while matches!(self.token.kind, TokenKind::String | TokenKind::Number) {
            parts.push(self.string_list()?);
            if self.token.kind == TokenKind::Number {
                let number = self.advance();
                parts.push(self.text(number.name).to_owned());
                self.eat(Punct::Comma);
            }
        }
        Ok(parts.join(","))
    }
}
