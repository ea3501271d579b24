//! `#if` and its relatives, and the detection of include guards.
//!
//! A file is guarded if its first token opens `#ifndef NAME` or `#if !defined NAME`, and that conditional has no other
//! branch and closes at the file's end. While the name is defined, such a file is not read again.

use super::Preprocessor;
use super::directive::Directive;
use crate::diagnostic::Warning;
use crate::name::Name;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Test {
    Expression,
    Defined,
    Undefined,
}

/// A conditional whose `#endif` is still to come.
pub(super) struct Conditional {
    location: Location,
    has_else: bool,
    /// The name that guards the file, if this conditional can be its guard.
    guard: Option<Name>,
}

impl Preprocessor<'_> {
    pub(super) fn open_conditional(&mut self, hash: Token, test: Test) {
        let guard = if self.is_first_in_file(hash) { self.guard_name(test) } else { None };
        self.conditionals.push(Conditional { location: hash.location, has_else: false, guard });
        if !self.test(test) {
            self.skip_branches(false);
        }
    }

    /// Meets `#elif` or `#else` at the end of the branch that was taken.
    pub(super) fn leave_taken_branch(&mut self, name: Token, directive: Directive) {
        if self.begin_branch(name, directive) {
            self.skip_branches(true);
        }
    }

    pub(super) fn close_conditional(&mut self, name: Token) {
        if !self.check_open_conditional(name) {
            return;
        }
        self.expect_end_of_line(Self::next_raw, Warning::EndifLabels);
        self.finish_directive();
        if let Some(guard) = self.conditionals.pop().and_then(|conditional| conditional.guard)
            && self.lexer.is_at_end(self.context)
            && let Some(id) = self.open_files.last().and_then(|file| file.id)
        {
            self.files[id].guard = Some(guard);
        }
    }

    /// Reports the conditionals above the first `kept`, which the end of their file has left open.
    pub(super) fn abandon_conditionals(&mut self, kept: usize) {
        for conditional in self.conditionals.drain(kept..) {
            self.context.error(conditional.location, "unterminated conditional: its '#endif' is missing");
        }
    }

    fn test(&mut self, test: Test) -> bool {
        if test == Test::Expression {
            return self.condition();
        }
        let Some(name) = self.macro_name() else { return false };
        self.expect_end_of_line(Self::next_raw, Warning::Constraint);
        self.is_defined(name.name) == (test == Test::Defined)
    }

    /// Skips to the first branch whose test holds, or to the `#endif` if there is none or one was taken already.
    fn skip_branches(&mut self, was_taken: bool) {
        let mut depth = 0u32;
        loop {
            self.finish_directive();
            if !self.lexer.skip_to_directive(self.context) {
                return;
            }
            let (name, Some(directive)) = self.directive_name() else { continue };
            match directive {
                Directive::If(_) => depth += 1,
                Directive::Endif if depth > 0 => depth -= 1,
                Directive::Endif => return self.close_conditional(name),
                Directive::Else if depth == 0 && self.begin_branch(name, directive) && !was_taken => return,
                Directive::Elif(test)
                    if depth == 0 && self.begin_branch(name, directive) && !was_taken && self.test(test) =>
                {
                    return;
                }
                _ => {}
            }
        }
    }

    /// Checks that an `#elif` or `#else` may stand here.
    fn begin_branch(&mut self, name: Token, directive: Directive) -> bool {
        if !self.check_open_conditional(name) {
            return false;
        }
        let Some(conditional) = self.conditionals.last_mut() else { return false };
        conditional.guard = None;
        if std::mem::replace(&mut conditional.has_else, directive == Directive::Else) {
            let (opening, message) = (conditional.location, format!("'#{}' after '#else'", self.word(name)));
            self.context.error(name.location, message);
            self.context.note(opening, "the conditional begins here");
        }
        if directive == Directive::Else {
            self.expect_end_of_line(Self::next_raw, Warning::EndifLabels);
        }
        true
    }

    fn check_open_conditional(&mut self, name: Token) -> bool {
        let is_open = self.open_files.last().is_some_and(|file| self.conditionals.len() > file.outer_conditionals);
        if !is_open {
            let message = format!("'#{}' without '#if'", self.word(name));
            self.context.error(name.location, message);
        }
        is_open
    }

    /// The name whose absence the test ahead asks for, if that is all it asks.
    fn guard_name(&mut self, test: Test) -> Option<Name> {
        let mut ahead = self.lexer.clone();
        let line = std::iter::repeat_with(|| ahead.next(self.context)).take_while(|token| token.kind != TokenKind::End);
        let is_parenthesis = |token: &Token| token.is(Punct::LeftParen) || token.is(Punct::RightParen);
        match (test, &line.filter(|token| !is_parenthesis(token)).take(4).collect::<Vec<_>>()[..]) {
            (Test::Undefined, [name]) => Some(name.name),
            (Test::Expression, &[not, defined, name]) if not.is(Punct::Bang) && self.word(defined) == "defined" => {
                Some(name.name)
            }
            _ => None,
        }
    }
}
