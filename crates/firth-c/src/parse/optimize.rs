//! Reads the attribute `optimize` and `#pragma GCC optimize`. [`crate::function_options`] says what they mean.

use super::{Parsed, Parser};
use crate::function_options;
use crate::name::Name;
use crate::source::Location;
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

    /// The list `earlier` with more options, which commas separate.
    pub(super) fn add_options(&mut self, earlier: Option<Name>, options: &str, location: Location) -> Option<Name> {
        if let Err(option) = function_options::restrict(&mut self.context().options, options) {
            self.error(location, format_args!("the option '{option}' cannot be given for a part of a file"));
        }
        let list = format!("{},{options}", earlier.map_or("", |earlier| self.text(earlier)));
        Some(self.intern(&list))
    }
}
