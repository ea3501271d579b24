//! Going on after an error, without the errors that would only follow from it.
//!
//! A rule that fails returns [`Reported`] up to the nearest condition, statement, member or declaration, which skips to
//! its own end. Three things keep that from starting a cascade:
//!
//! - A `;` that is missing at the end of a line is taken as read, so nothing is skipped.
//! - A name that skipped text may have declared is *excused*: no error says that it is unknown.
//! - An unknown type name stands for an *erroneous* type, and an expression that has one fails in silence.

use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::{Parsed, Parser, Reported};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::ExprId;
use crate::types::Type;

#[derive(Default)]
pub(super) struct Recovery {
    /// Whether the tree lacks something. A warning that `-Werror` made an error does not count.
    pub has_failed: bool,
    excused: FxHashSet<Name>,
    /// The first nested function that starts in the first column, as if it were meant to be at file scope.
    pub unindented_definition: Option<Location>,
    /// How many searches "did you mean" has made.
    pub searches: u32,
}

impl Parser<'_, '_> {
    /// Whether the tree holds all that has been read, so that what is absent from it is absent from the program.
    pub fn is_whole(&self) -> bool {
        !self.recovery.has_failed
    }

    /// Excuses a name from now on, and says whether that is new.
    pub fn excuse(&mut self, name: Name) -> bool {
        self.recovery.excused.insert(name)
    }

    /// Fails in silence if an unknown type name went into `ty`.
    #[inline]
    pub fn require_known(&self, ty: Type) -> Parsed<()> {
        if self.recovery.has_failed && self.types().is_erroneous(ty) { Err(Reported) } else { Ok(()) }
    }

    #[cold]
    pub(super) fn expected(&mut self, what: impl Display) -> Reported {
        self.expected_at(self.token.location, what)
    }

    fn expected_at(&mut self, location: Location, what: impl Display) -> Reported {
        if self.token.kind == TokenKind::End {
            let end = self.preprocessor.context.after_token(self.previous);
            return self.error(end, format_args!("expected {what} at the end of the input"));
        }
        let spelling = self.token.spelling(&self.preprocessor.context.names);
        let found: String = String::from_utf8_lossy(spelling).chars().take(40).collect();
        self.error(location, format_args!("expected {what} before '{found}'"))
    }

    /// Reports that a punctuator is missing, which would close the bracket at `opening` if that is given.
    #[cold]
    pub(super) fn missing(&mut self, punct: Punct, opening: Option<Location>) -> Parsed<()> {
        let context = &self.preprocessor.context;
        let line = |location| context.sources.position(location).map(|position| (position.file, position.line));
        let is_at_end = line(self.previous) != line(self.token.location) || self.token.is(Punct::RightBrace);
        let location = if is_at_end { context.after_token(self.previous) } else { self.token.location };
        let reported = self.expected_at(location, format_args!("'{}'", punct.text()));
        if let Some(opening) = opening {
            self.context().note(opening, "to match this bracket");
        }
        if let Some(definition) = self.recovery.unindented_definition.filter(|_| self.token.kind == TokenKind::End) {
            self.context().note(definition, "is a '}' missing before this definition?");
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
            Ok(self.integer(1, Type::INT, self.previous))
        })
    }

    /// Runs a rule, and if it fails undoes what it has left open.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let (scopes, lengths) = (self.scopes.depth(), self.pending_lengths.len());
        let in_static_initializer = self.in_static_initializer;
        parse(self).inspect_err(|_| {
            self.scopes.unwind_to(scopes);
            self.pending_lengths.truncate(lengths);
            self.in_static_initializer = in_static_initializer;
        })
    }

    fn skip_token(&mut self) -> Token {
        let token = self.advance();
        if token.kind == TokenKind::Identifier {
            self.excuse(token.name);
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
