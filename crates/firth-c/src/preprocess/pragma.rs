//! `#pragma` and `_Pragma`. The preprocessor obeys those about files, macros and diagnostics, and hands the parser those
//! that change what declarations mean.

use super::Preprocessor;
use super::builtin::Builtin;
use super::history::{Event, Transition};
use super::macros::Form;
use crate::diagnostic::{Severity, Warning};
use crate::lex::Lexer;
use crate::name::Name;
use crate::source::{Location, Text};
use crate::token::{Flags, Punct, Token, TokenKind};

impl Preprocessor<'_> {
    pub(super) fn pragma_directive(&mut self, hash: Token) {
        let tokens = self.rest_of_line(Self::next_raw);
        self.finish_directive();
        self.pragma(hash.location, tokens);
    }

    pub(super) fn ident_directive(&mut self, hash: Token) {
        let text = self.next_expanded();
        self.finish_directive();
        if text.kind != TokenKind::String {
            return self.expected("a string literal", text);
        }
        if self.events.is_some() {
            return self.record(Event::Ident(text));
        }
        let word = Token::new(TokenKind::Identifier, self.context.names.intern("ident"), hash.location);
        self.pass_on(hash.location, vec![word, text], Flags::NO_EXPAND);
    }

    /// `_Pragma("text")`. In an argument it waits for the rescan, so that it acts once and in its place.
    pub(super) fn pragma_operator(&mut self, name: Token) -> bool {
        if self.expander.depth > 0 || self.lexer.in_directive {
            return false;
        }
        let Some(text) = self.nested(name.location, Self::pragma_operand).map(Text::new) else { return true };
        let Some(start) = self.context.sources.include("<_Pragma>", text.clone(), name.location, false) else {
            return true;
        };
        let mut lexer = Lexer::new(text, start, self.dialect);
        lexer.in_directive = true;
        let tokens =
            std::iter::repeat_with(|| lexer.next(self.context)).take_while(|token| token.kind != TokenKind::End);
        let tokens = tokens.map(|token| Token { location: name.location, ..token }).collect();
        self.pragma(name.location, tokens);
        true
    }

    /// Reads `("text")`, and undoes the escapes of quotes and backslashes.
    fn pragma_operand(&mut self) -> Option<Vec<u8>> {
        self.expect(Punct::LeftParen)?;
        let literal = self.next_expanded();
        if literal.kind != TokenKind::String {
            self.expected("a string literal", literal);
            return None;
        }
        self.expect(Punct::RightParen)?;
        let mut bytes =
            self.context.names.bytes(literal.name).iter().copied().skip_while(|&byte| byte != b'"').skip(1).peekable();
        let mut text = Vec::new();
        while let Some(byte) = bytes.next() {
            text.push(bytes.next_if(|next| byte == b'\\' && b"\\\"".contains(next)).unwrap_or(byte));
        }
        text.pop();
        Some(text)
    }

    fn pragma(&mut self, location: Location, tokens: Vec<Token>) {
        let word = |index: usize| tokens.get(index).map_or("", |&token| self.word(token)).to_owned();
        let (first, second) = (word(0), word(1));
        match (&*first, &*second) {
            ("once", _) => {
                if let Some(id) = self.open_files.last().and_then(|file| file.id) {
                    self.files[id].is_once_only = true;
                }
            }
            ("push_macro" | "pop_macro", _) => {
                match self.first_string(location, &tokens).map(|name| self.context.names.intern(&name)) {
                    Some(name) if first == "push_macro" => self.macros.push(name),
                    Some(name) => self.macros.pop(name),
                    None => {}
                }
            }
            ("GCC", "system_header") => self.become_system_header(),
            ("GCC", "poison") => {
                for token in tokens[2..].iter().filter(|token| token.kind == TokenKind::Identifier) {
                    self.macros.define(token.name, token.location, Form::Builtin(Builtin::Poisoned));
                }
            }
            ("GCC", "warning" | "error") => match self.first_string(location, &tokens) {
                Some(message) if second == "error" => self.context.error(location, message),
                Some(message) => self.context.warn(Warning::Other, location, message),
                None => {}
            },
            ("GCC", "unroll") | ("redefine_extname", _) => self.pass_on(location, tokens, Flags::NONE),
            _ if self.events.is_some() => self.pass_on(location, tokens, Flags::NO_EXPAND),
            ("pack" | "weak" | "STDC" | "scalar_storage_order", _)
            | (
                "GCC",
                "visibility" | "target" | "optimize" | "push_options" | "pop_options" | "reset_options" | "ivdep",
            ) => {
                self.pass_on(location, tokens, Flags::NO_EXPAND);
            }
            ("GCC", "diagnostic") => self.diagnostic_pragma(location, &tokens),
            ("message", _) => self.message_pragma(location, &tokens),
            ("" | "GCC", "" | "dependency") => {}
            _ => self.context.warn(Warning::UnknownPragmas, location, format_args!("ignoring '#pragma {first}'")),
        }
    }

    /// Pushes a pragma's tokens between its two brackets.
    fn pass_on(&mut self, location: Location, tokens: Vec<Token>, flags: Flags) {
        let pending = &mut self.expander.pending;
        pending.push(Token::new(TokenKind::PragmaEnd, Name::EMPTY, location));
        pending.extend(tokens.into_iter().rev().map(|token| Token { flags: token.flags | flags, ..token }));
        pending.push(Token::new(TokenKind::Pragma, Name::EMPTY, location));
    }

    fn first_string(&mut self, location: Location, tokens: &[Token]) -> Option<String> {
        let literal = tokens.iter().find(|token| token.kind == TokenKind::String);
        if literal.is_none() {
            self.context.warn(Warning::Pragmas, location, "ignoring this pragma: it needs a string literal");
        }
        self.string_value(*literal?)
    }

    fn become_system_header(&mut self) {
        let here = self.lexer.location();
        if let Some(position) = self.context.sources.position(here).filter(|_| self.open_files.len() > 1) {
            self.context.sources.renumber(here, position.file, position.line, true);
            self.set_system_header(true);
            self.record(Event::File(here, Transition::Renumber));
        }
    }

    fn message_pragma(&mut self, location: Location, tokens: &[Token]) {
        let strings = tokens.iter().filter(|token| token.kind == TokenKind::String);
        let message: String = strings.filter_map(|&token| self.string_value(token)).collect();
        self.context.report(Severity::Note, None, location.into(), &format_args!("'#pragma message: {message}'"));
    }

    fn diagnostic_pragma(&mut self, location: Location, tokens: &[Token]) {
        let action = tokens.get(2).map_or("", |&token| self.word(token)).to_owned();
        let flag =
            if matches!(&*action, "push" | "pop") { Some(String::new()) } else { self.first_string(location, tokens) };
        // A macro's arguments lie after its name, so a `pop` from its body acts from the end of the use.
        let from = if action == "pop" { self.lexer.location() } else { location };
        if flag.is_some_and(|flag| !self.context.diagnostics.apply_pragma(from, &action, &flag)) {
            self.context.warn(Warning::Pragmas, location, "expected 'push', 'pop', 'ignored', 'warning' or 'error'");
        }
    }
}
