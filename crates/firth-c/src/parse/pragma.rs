//! Reads pragmas, which the checker obeys.

use super::Parser;
use crate::check::{Parsed, fail, warning};
use crate::name::Name;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};

impl Parser<'_, '_> {
    /// Reads a pragma's tokens and acts on them.
    #[cold]
    pub(super) fn pragma(&mut self, location: Location) {
        let is_inside = |token: &Token| !matches!(token.kind, TokenKind::PragmaEnd | TokenKind::End);
        let tokens: Vec<Token> = std::iter::repeat_with(|| self.next_token()).take_while(is_inside).collect();
        if let [space, name, _, ..] = tokens[..]
            && (self.text(space.name), self.text(name.name)) == ("GCC", "unroll")
        {
            self.unroll_count = tokens[2..].to_vec();
            return;
        }
        let named = tokens.iter().filter(|token| !matches!(token.kind, TokenKind::Punct(_)));
        let words: Vec<String> = named.map(|token| self.text(token.name).trim_matches('"').to_owned()).collect();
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

    /// How often the loop that starts here is to be unrolled, if a pragma says. A pragma is read ahead of the parser,
    /// so its tokens are put back into the input, and parsed now.
    pub(super) fn unrolling(&mut self) -> Parsed<Option<u16>> {
        let Some(&first) = self.unroll_count.first() else { return Ok(None) };
        let end = Token::new(TokenKind::Punct(Punct::Semicolon), Name::EMPTY, first.location);
        let tokens = self.unroll_count.drain(1..).chain([end, self.token]).chain(self.lookahead.take());
        self.checker.preprocessor.insert(tokens);
        self.unroll_count.clear();
        self.token = first;
        let count = self.nested(Self::assignment_expression)?;
        self.expect(Punct::Semicolon)?;
        match u16::try_from(self.checker.require_integer_constant(count)?) {
            Ok(count) => Ok(Some(count)),
            Err(_) => fail!(self.checker, count, "'#pragma GCC unroll' needs a count from 0 to {}", u16::MAX),
        }
    }
}
