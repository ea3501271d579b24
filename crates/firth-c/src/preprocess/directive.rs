//! Recognises directives, and obeys those that have no file of their own: `#line`, `#error` and `#warning`.

use super::Preprocessor;
use super::conditional::Test;
use super::history::{Event, Transition};
use crate::diagnostic::Warning;
use crate::literal::Encoding;
use crate::name::{Name, Names};
use crate::options::InputKind;
use crate::options::Standard;
use crate::suggest;
use crate::token::{Flags, Token, TokenKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Directive {
    Define,
    Undef,
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Include,
    IncludeNext,
    Import,
    Embed,
    Line,
    Error,
    Warning,
    Pragma,
    /// `#ident`, whose text goes into the object's `.comment`.
    Ident,
}

/// The commonest come first.
const DIRECTIVES: &[(&str, Directive)] = &[
    ("define", Directive::Define),
    ("endif", Directive::Endif),
    ("if", Directive::If(Test::Expression)),
    ("ifdef", Directive::If(Test::Defined)),
    ("ifndef", Directive::If(Test::Undefined)),
    ("else", Directive::Else),
    ("include", Directive::Include),
    ("undef", Directive::Undef),
    ("elif", Directive::Elif(Test::Expression)),
    ("elifdef", Directive::Elif(Test::Defined)),
    ("elifndef", Directive::Elif(Test::Undefined)),
    ("include_next", Directive::IncludeNext),
    ("import", Directive::Import),
    ("embed", Directive::Embed),
    ("line", Directive::Line),
    ("error", Directive::Error),
    ("warning", Directive::Warning),
    ("pragma", Directive::Pragma),
    ("ident", Directive::Ident),
    ("sccs", Directive::Ident),
];

pub(super) fn by_name(names: &mut Names) -> Vec<(Name, Directive)> {
    DIRECTIVES.iter().map(|&(spelling, directive)| (names.intern(spelling), directive)).collect()
}

impl Preprocessor<'_> {
    /// Obeys the directive whose `#` has just been read.
    #[inline(never)]
    pub(super) fn directive(&mut self, hash: Token) {
        self.lexer.in_directive = true;
        let (name, directive) = self.directive_name();
        if matches!(directive, Some(Directive::IncludeNext | Directive::Import | Directive::Ident)) {
            let message = format!("ISO C does not have '#{}'", self.word(name));
            self.context.warn(Warning::Pedantic, name.location, message);
        }
        if matches!(directive, Some(Directive::Warning | Directive::Elif(Test::Defined | Test::Undefined)))
            && self.context.options.standard < Standard::C23
        {
            let message = format!("ISO C does not have '#{}' before C23", self.word(name));
            self.context.warn(Warning::Pedantic, name.location, message);
        }
        match directive {
            // Preprocessed text has no macros to replace, although `-dD` leaves their definitions in it.
            Some(Directive::Define) if self.input_kind() == InputKind::Preprocessed => {}
            Some(Directive::Define) => self.define(),
            Some(Directive::Undef) => self.undefine(),
            Some(Directive::If(test)) => self.open_conditional(hash, test),
            Some(directive @ (Directive::Elif(_) | Directive::Else)) => self.leave_taken_branch(name, directive),
            Some(Directive::Endif) => self.close_conditional(name),
            Some(directive @ (Directive::Include | Directive::IncludeNext | Directive::Import)) => {
                return self.include(directive);
            }
            Some(Directive::Embed) => return self.embed(),
            Some(Directive::Pragma) => return self.pragma_directive(hash),
            Some(Directive::Line) => self.line(hash, false),
            Some(directive @ (Directive::Error | Directive::Warning)) => self.user_diagnostic(name, directive),
            Some(Directive::Ident) => return self.ident_directive(hash),
            None if name.kind == TokenKind::End => {}
            None if self.dialect.is_assembly => {
                // An assembler's comment: it stays in the text.
                self.lexer.in_directive = false;
                self.unread(name);
                return self.unread(Token { flags: hash.flags.without(Flags::DIRECTIVE), ..hash });
            }
            None if name.kind == TokenKind::Number => {
                self.unread(name);
                self.line(hash, true);
            }
            None => self.unknown_directive(name),
        }
        self.finish_directive();
    }

    pub(super) fn directive_name(&mut self) -> (Token, Option<Directive>) {
        let name = self.lexer.next(self.context);
        let directive = self.directives.iter().find(|entry| entry.0 == name.name).map(|entry| entry.1);
        // Before C23, a group that is skipped may hold these as it may any other text.
        let is_known = |directive: &Directive| {
            !matches!(directive, Directive::Elif(Test::Defined | Test::Undefined))
                || !self.context.options.strict
                || self.context.options.standard >= crate::options::Standard::C23
        };
        (name, directive.filter(is_known))
    }

    /// Drops what is left of the directive's line.
    pub(super) fn finish_directive(&mut self) {
        self.expander.pending.clear();
        self.lexer.finish_directive(self.context);
    }

    /// Warns if `next` gives another token.
    pub(super) fn expect_end_of_line(&mut self, next: fn(&mut Self) -> Token, warning: Warning) {
        let token = next(self);
        if token.kind != TokenKind::End {
            self.context.warn(warning, token.location, "extra tokens at the end of the directive");
        }
    }

    /// The tokens that `next` gives, up to the end of the line.
    pub(super) fn rest_of_line(&mut self, next: fn(&mut Self) -> Token) -> Vec<Token> {
        std::iter::repeat_with(|| next(self)).take_while(|token| token.kind != TokenKind::End).collect()
    }

    fn unknown_directive(&mut self, name: Token) {
        let closest = suggest::closest(self.word(name), DIRECTIVES.iter().map(|entry| entry.0));
        let hint = closest.map(|directive| format!("; did you mean '#{directive}'?")).unwrap_or_default();
        let message = format!("invalid preprocessing directive {}{hint}", self.describe(name));
        self.context.error(name.location, message);
    }

    fn user_diagnostic(&mut self, name: Token, directive: Directive) {
        let tokens = self.rest_of_line(Self::next_raw);
        let message = format!("#{} {}", self.word(name), String::from_utf8_lossy(&self.spell(&tokens)));
        match directive {
            Directive::Error => self.context.error(name.location, message.trim_end()),
            _ => self.context.warn(Warning::Cpp, name.location, message.trim_end()),
        }
    }

    /// `#line 12 "file"`, or the marker `# 12 "file" flags` that `-E` prints.
    fn line(&mut self, hash: Token, is_marker: bool) {
        let number = self.next_expanded();
        let digits = self.context.names.text(number.name).replace('\'', "");
        let (TokenKind::Number, Ok(line)) = (number.kind, digits.parse::<u32>()) else {
            return self.expected("a line number", number);
        };
        if !is_marker && !(1..=i32::MAX as u32).contains(&line) {
            self.context.warn(Warning::Pedantic, number.location, "ISO C does not have this line number");
        }
        if is_marker && self.input_kind() == InputKind::C {
            self.context.warn(Warning::Pedantic, number.location, "ISO C does not have line markers; use '#line'");
        }
        let Some(position) = self.context.sources.position(number.location) else { return };
        let (mut file, mut is_system) = (position.file, self.in_system_header());
        if let [name, flags @ ..] = &self.rest_of_line(Self::next_expanded)[..] {
            let Some(name) = self.string_value(*name) else { return };
            file = self.context.sources.file_id(&name);
            if is_marker {
                is_system = flags.iter().any(|flag| self.context.names.bytes(flag.name) == b"3");
            } else if let Some(extra) = flags.first() {
                self.context.warn(Warning::Constraint, extra.location, "extra tokens at the end of the directive");
            }
        }
        // The marker that opens preprocessed text names the source that it was made from.
        if self.input_kind() == InputKind::Preprocessed && self.is_first_in_file(hash) {
            self.context.sources.set_main_file(file);
        }
        self.finish_directive();
        self.context.sources.renumber(self.lexer.location(), file, line, is_system);
        self.set_system_header(is_system);
        self.record(Event::File(self.lexer.location(), Transition::Renumber));
    }

    /// The text of a string literal that names a file, a macro or an option.
    pub(super) fn string_value(&mut self, token: Token) -> Option<String> {
        let [b'"', inner @ .., b'"'] = self.context.names.bytes(token.name) else {
            self.expected("a string literal", token);
            return None;
        };
        let mut text = Vec::new();
        Encoding::Plain.decode(inner, &mut text).map_err(|problem| self.context.error(token.location, problem)).ok()?;
        Some(String::from_utf8_lossy(&text).into_owned())
    }
}
