//! Builds a macro's replacement from its body and its arguments, applying `#`, `##` and `__VA_OPT__`.

use std::ops::Range;

use smallvec::SmallVec;

use super::Preprocessor;
use super::expand::Invocation;
use super::macros::{Item, Role};
use crate::diagnostic::Warning;
use crate::source::Location;
use crate::token::{Flags, Punct, Token, TokenKind};

/// Maps the locations of a macro's body to those of one expansion.
#[derive(Clone, Copy)]
struct Relocation {
    body: Location,
    expansion: Option<Location>,
    used_at: Location,
}

impl Relocation {
    #[inline]
    fn apply(self, token: Token) -> Token {
        let offset = token.location.distance_from(self.body);
        Token { location: self.expansion.map_or(self.used_at, |start| start.advanced(offset)), ..token }
    }
}

/// Whether a placemarker, which is what an empty argument leaves, stands at either end of some tokens (C23 6.10.5.1).
/// It takes the `##` on its side, so that the token next to it is not pasted.
#[derive(Clone, Copy, Default)]
struct Placemarkers {
    first: bool,
    last: bool,
}

impl Preprocessor<'_> {
    /// Pushes the replacement of a use, to be rescanned.
    pub(super) fn push_replacement(&mut self, invocation: &Invocation) {
        let (name, body) = (invocation.name, invocation.definition.body.clone());
        if body.is_empty() || !self.charge(body.len(), name.location) {
            return;
        }
        let [first, last] = [body.start, body.end - 1].map(|index| self.macros.items[index].token.location);
        let expansion = self.context.sources.expand(name.name, first, last.distance_from(first) + 1, name.location);
        let relocation = Relocation { body: first, expansion, used_at: name.location };
        if invocation.definition.is_plain && invocation.definition.parameters.is_empty() {
            self.expander.pending.extend(self.macros.items[body].iter().rev().map(|item| relocation.apply(item.token)));
            return;
        }
        // All arguments are expanded first, because that builds other replacements in the same buffer.
        for index in body.clone() {
            let item = self.macros.items[index];
            let parameter = match item.role {
                Role::Parameter(parameter) if !item.takes_raw_argument() => parameter as usize,
                Role::Optional(_) => invocation.definition.parameters.len() - 1,
                _ => continue,
            };
            self.expand_argument(invocation.first_argument + parameter, name.location);
        }
        if invocation.definition.is_plain {
            return self.push_plain(invocation, relocation);
        }
        self.substitute(invocation, body, relocation);
        self.expander.pending.extend(self.expander.replacement.drain(..).rev());
    }

    /// The short way for a body without operators, whose items can be pushed one by one, from the last.
    fn push_plain(&mut self, invocation: &Invocation, relocation: Relocation) {
        let height = self.expander.pending.len();
        for index in invocation.definition.body.clone().rev() {
            let Item { token, role, .. } = self.macros.items[index];
            let Role::Parameter(parameter) = role else {
                self.expander.pending.push(relocation.apply(token));
                continue;
            };
            let argument = &self.expander.arguments[invocation.first_argument + parameter as usize];
            let tokens = argument.expanded.clone().unwrap_or_default();
            if !self.charge(tokens.len(), invocation.name.location) {
                return;
            }
            let replaced = if tokens.is_empty() { Flags::NONE } else { Flags::SPACE };
            self.expander.pending.extend(self.expander.argument_tokens[tokens].iter().rev());
            // The space before an empty argument goes to the token after it.
            if let Some(first) = self.expander.pending[height..].last_mut() {
                first.flags = first.flags.without(replaced) | token.flags.spacing();
            }
        }
    }

    /// Appends what `items` stand for to the replacement.
    fn substitute(&mut self, invocation: &Invocation, mut items: Range<usize>, relocation: Relocation) -> Placemarkers {
        // Where the tokens of the current run of `##` operands begin: an empty operand pastes as nothing.
        let mut run_start = 0;
        let mut spacing = Flags::NONE;
        let (origin, mut ends, mut in_first_run) = (self.expander.replacement.len(), Placemarkers::default(), true);
        while let Some(index) = items.next() {
            let (item, start) = (self.macros.items[index], self.expander.replacement.len());
            let (token, mut inner) = (relocation.apply(item.token), Placemarkers::default());
            match item.role {
                // Most items stand alone, and all that follows would leave them as they are.
                Role::Plain if !item.takes_raw_argument() => {
                    self.expander
                        .replacement
                        .push(Token { flags: token.flags | std::mem::take(&mut spacing), ..token });
                    (in_first_run, ends.last) = (false, false);
                    continue;
                }
                Role::Plain => self.expander.replacement.push(token),
                Role::Parameter(parameter) => self.append_argument(invocation, item, parameter as usize),
                Role::Optional(length) => {
                    items.start += length as usize;
                    if self.has_variable_arguments(invocation) {
                        inner = self.substitute(invocation, index + 1..items.start, relocation);
                    }
                }
            }
            if item.is_stringified {
                self.stringify(start, token.location);
                inner = Placemarkers::default();
            }
            let mut is_joined = false;
            if !item.pastes_left {
                run_start = start;
                spacing |= token.flags.spacing();
            } else if self.is_comma_before_variable_arguments(invocation, index) {
                if invocation.omits_variable_arguments {
                    self.expander.replacement.pop();
                }
                is_joined = true;
            } else if inner.first {
                spacing |= Flags::SPACE;
            } else if run_start < start && start < self.expander.replacement.len() {
                self.paste(start);
                is_joined = true;
            }
            if let Some(first) = self.expander.replacement.get_mut(start).filter(|_| !is_joined) {
                first.flags = first.flags.without(Flags::SPACE) | std::mem::take(&mut spacing);
            }
            let end = self.expander.replacement.len();
            if inner.last {
                run_start = end;
            }
            if !item.pastes_right && std::mem::take(&mut in_first_run) {
                ends.first = end == origin;
            }
            ends.last = run_start == end;
        }
        ends
    }

    fn append_argument(&mut self, invocation: &Invocation, item: Item, parameter: usize) {
        let argument = self.expander.arguments[invocation.first_argument + parameter].clone();
        let tokens = argument.expanded.filter(|_| !item.takes_raw_argument()).unwrap_or(argument.raw);
        if self.charge(tokens.len(), invocation.name.location) {
            self.expander.replacement.extend_from_slice(&self.expander.argument_tokens[tokens]);
        }
    }

    fn has_variable_arguments(&self, invocation: &Invocation) -> bool {
        let last = &self.expander.arguments[invocation.first_argument + invocation.definition.parameters.len() - 1];
        last.expanded.as_ref().is_some_and(|tokens| !tokens.is_empty())
    }

    /// GNU's `, ## __VA_ARGS__`, which pastes nothing and drops the comma if the arguments are left out.
    fn is_comma_before_variable_arguments(&self, invocation: &Invocation, index: usize) -> bool {
        let (definition, [before, item]) = (&invocation.definition, [index - 1, index].map(|at| self.macros.items[at]));
        definition.is_variadic
            && item.role == Role::Parameter(definition.parameters.len() as u32 - 1)
            && !item.is_stringified
            && before.token.is(Punct::Comma)
    }

    /// Turns the replacement's tokens from `start` on into one string literal.
    fn stringify(&mut self, start: usize, location: Location) {
        let mut text = vec![b'"'];
        for index in start..self.expander.replacement.len() {
            let token = self.expander.replacement[index];
            if index > start && token.flags.has(Flags::SPACE) {
                text.push(b' ');
            }
            if token.kind == TokenKind::Comment {
                continue;
            }
            let before = text.len();
            for &byte in token.spelling(&self.context.names) {
                if byte == b'\n' {
                    text.extend(b"\\n");
                    continue;
                }
                if byte == b'"' || byte == b'\\' && matches!(token.kind, TokenKind::String | TokenKind::Character) {
                    text.push(b'\\');
                }
                text.push(byte);
            }
            if !self.charge(text.len() - before, location) {
                break;
            }
        }
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            self.context.warn(
                Warning::Other,
                location,
                "ignoring the backslash at the end of the string that '#' makes",
            );
            text.pop();
        }
        text.push(b'"');
        let name = self.context.names.intern_bytes(&text);
        self.expander.replacement.truncate(start);
        self.expander.replacement.push(Token::new(TokenKind::String, name, location));
    }

    /// Joins the replacement's token at `index` to the one before it.
    fn paste(&mut self, index: usize) {
        let [left, right] = [index - 1, index].map(|index| self.expander.replacement[index]);
        let mut text = SmallVec::<[u8; 64]>::from_slice(left.spelling(&self.context.names));
        text.extend_from_slice(right.spelling(&self.context.names));
        if text.is_empty() || !self.charge(text.len(), left.location) {
            return;
        }
        let (lexeme, length) = self.dialect.scan(&text, 0);
        if let Some(kind) = lexeme.kind().filter(|_| length == text.len()) {
            let name = lexeme.intern(&text, &mut self.context.names);
            self.expander.replacement[index - 1] = Token { kind, name, flags: left.flags.spacing(), ..left };
            self.expander.replacement.remove(index);
            return;
        }
        self.expander.replacement[index].flags = right.flags.without(Flags::SPACE);
        // C23's `::` is two tokens here.
        if !self.dialect.is_assembly
            && (text[..] != *b"::"
                || self.context.options.strict && self.context.options.standard < crate::options::Standard::C23)
        {
            let message = format!("pasting {} and {} does not give a token", self.describe(left), self.describe(right));
            self.context.error(left.location, message);
        }
    }
}
