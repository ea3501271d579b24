//! Going on after an error, without the errors that would only follow from it.
//!
//! A rule that fails returns [`Reported`] up to the nearest condition, statement, member or declaration, which skips to
//! its own end. Three things keep that from starting a cascade:
//!
//! - A `;` that is missing at the end of a line is taken as read, so nothing is skipped.
//! - A name that skipped text may have declared is *excused*: no error says that it is unknown.
//! - An unknown type name stands for an *erroneous* type, and an expression that has one fails in silence.

use std::fmt::Display;

use super::Parser;
use crate::check::{Parsed, Reported};
use crate::keyword::Keyword;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::ExprId;
use crate::types::Type;

impl Parser<'_, '_> {
    #[cold]
    pub(super) fn expected(&mut self, what: impl Display) -> Reported {
        self.expected_at(self.token.location, what)
    }

    fn expected_at(&mut self, location: Location, what: impl Display) -> Reported {
        if self.token.kind == TokenKind::End {
            let end = self.checker.preprocessor.context.after_token(self.previous);
            return self.checker.error(end, format_args!("expected {what} at the end of the input"));
        }
        let spelling = self.token.spelling(&self.checker.preprocessor.context.names);
        let found: String = String::from_utf8_lossy(spelling).chars().take(40).collect();
        self.checker.error(location, format_args!("expected {what} before '{found}'"))
    }

    /// Reports that a punctuator is missing, which would close the bracket at `opening` if that is given.
    #[cold]
    pub(super) fn missing(&mut self, punct: Punct, opening: Option<Location>) -> Parsed<()> {
        let context = &self.checker.preprocessor.context;
        let line = |location| context.sources.position(location).map(|position| (position.file, position.line));
        let is_at_end = line(self.previous) != line(self.token.location) || self.token.is(Punct::RightBrace);
        let location = if is_at_end { context.after_token(self.previous) } else { self.token.location };
        let reported = self.expected_at(location, format_args!("'{}'", punct.text()));
        if let Some(opening) = opening {
            self.checker.context().note(opening, "to match this bracket");
        }
        if let Some(definition) = self.unindented_definition.filter(|_| self.token.kind == TokenKind::End) {
            self.checker.context().note(definition, "is a '}' missing before this definition?");
        }
        let starts_anew = matches!(
            self.token.kind,
            TokenKind::Identifier | TokenKind::Keyword(_) | TokenKind::Punct(Punct::RightBrace)
        );
        if punct == Punct::Semicolon && is_at_end && starts_anew { Ok(()) } else { Err(reported) }
    }

    /// Runs a rule for something that ends in `;` or `}`, and after an error skips to that end.
    pub(super) fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (braces, in_for) = (self.open_braces, self.token.is_keyword(Keyword::For));
        let for_header = in_for.then_some(self.open_parentheses);
        let result = self.attempt(parse).ok();
        if result.is_none() {
            self.skip_construct(braces, for_header);
        }
        result
    }

    /// Runs a rule for a condition in parentheses. After an error in it, the statement that it controls is still read.
    pub(super) fn recovering_condition(&mut self, parse: fn(&mut Self) -> Parsed<ExprId>) -> Parsed<ExprId> {
        let (braces, parentheses) = (self.open_braces, self.open_parentheses);
        self.attempt(|parser| parser.parenthesized(parse)).or_else(|reported| {
            let is_unclosed = |parser: &Self| match parser.token.kind {
                TokenKind::Punct(Punct::Semicolon | Punct::RightBrace) => parser.open_braces <= braces,
                kind => kind == TokenKind::End,
            };
            if self.open_parentheses == parentheses {
                return Err(reported);
            }
            while self.open_parentheses != parentheses
                && !(self.token.is(Punct::LeftBrace) && self.open_braces == braces)
            {
                if is_unclosed(self) {
                    return Err(reported);
                }
                self.skip_token();
            }
            Ok(self.checker.integer(1, Type::INT, self.previous))
        })
    }

    /// Runs a rule, and if it fails undoes what it has left open.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (scopes, lengths) = (self.checker.scopes.depth(), self.checker.pending_lengths.len());
        let in_static_initializer = self.checker.in_static_initializer;
        parse(self).inspect_err(|_| {
            self.checker.scopes.unwind_to(scopes);
            self.checker.pending_lengths.truncate(lengths);
            self.checker.in_static_initializer = in_static_initializer;
        })
    }

    fn skip_token(&mut self) -> Token {
        let token = self.advance();
        if token.kind == TokenKind::Identifier {
            self.checker.excuse(token.name);
        }
        token
    }

    /// `for_header` is the number of parentheses around a `for`, whose own hold `;`s that do not end it.
    #[cold]
    fn skip_construct(&mut self, braces: u32, mut for_header: Option<u32>) {
        while self.token.kind != TokenKind::End && !(self.token.is(Punct::RightBrace) && self.open_braces <= braces) {
            for_header = for_header.filter(|&outside| self.open_parentheses != outside);
            let token = self.skip_token();
            let ends = match token.kind {
                _ if self.open_braces > braces => false,
                TokenKind::Punct(Punct::Semicolon) => for_header.is_none(),
                TokenKind::Punct(Punct::RightBrace) => {
                    !matches!(self.token.kind, TokenKind::Punct(next) if next != Punct::RightBrace)
                }
                _ => false,
            };
            if ends && !self.token.is_keyword(Keyword::Else) {
                return;
            }
        }
    }
}
