//! `#define` and `#undef`.

use super::Preprocessor;
use super::builtin::Builtin;
use super::history::Event;
use super::macros::{Definition, Form, Item, MacroId, Role};
use crate::diagnostic::Warning;
use crate::lex::Lexer;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Flags, Punct, Token, TokenKind};

const MAX_PARAMETERS: usize = 4096;

impl Preprocessor<'_> {
    pub(super) fn define(&mut self) {
        let Some(name) = self.definable_name() else { return };
        let start = self.lexer.clone();
        let form = if self.in_system_header() {
            Form::Unparsed(start)
        } else if self.macros.get(name.name).is_none() && self.skip_harmless_definition(&start) {
            let Some(()) = self.check_parameters(&start) else { return };
            Form::Unparsed(start)
        } else {
            self.lexer = start;
            self.lexer.set_in_definition(true);
            let definition = self.parse_definition();
            self.lexer.set_in_definition(false);
            let Some(definition) = definition else { return };
            self.check_redefinition(name, &definition);
            Form::Parsed(definition)
        };
        self.macros.define(name.name, name.location, form);
        self.record(Event::Macro(name, self.macros.get(name.name)));
    }

    /// Moves from `start`, just after a macro's name, to the end of the line. Says whether only the names of its
    /// parameters could be wrong with it: it has no `#`, `%:`, `...` or `__VA_`, nor a comment that C89 reads otherwise.
    fn skip_harmless_definition(&mut self, start: &Lexer) -> bool {
        self.lexer.skip_line(self.context);
        let text = self.lexer.text_since(start);
        let [first, rest @ ..] = text else { return true };
        let is_doubtful = |(&a, &b): (&u8, &u8)| {
            // A splice may stand between any two.
            let is_pair = |first, second| (a == first) & ((b == second) | (b == b'\\'));
            (b == b'#') | is_pair(b'%', b':') | is_pair(b'.', b'.') | is_pair(b'_', b'V')
        };
        // Without a branch, all pairs are tested at once.
        let has_doubts = text.iter().zip(rest).fold(false, |found, pair| found | is_doubtful(pair));
        matches!(first, b' ' | b'\t' | b'(') && !has_doubts && !self.dialect.is_c89
    }

    /// Reports what is wrong with the parameters of the definition at `start` that has just been skipped.
    fn check_parameters(&mut self, start: &Lexer) -> Option<()> {
        if !self.lexer.text_since(start).starts_with(b"(") {
            return Some(());
        }
        let (end, count) = (std::mem::replace(&mut self.lexer, start.clone()), self.macros.parameters.len());
        self.lexer.next(self.context);
        let parsed = self.parse_parameters();
        self.macros.parameters.truncate(count);
        self.lexer = end;
        parsed.map(drop)
    }

    /// Defines a macro as 1 or undefines it, on behalf of the pragma at `location`.
    pub(crate) fn set_flag_macro(&mut self, name: &str, is_set: bool, location: Location) {
        let name = self.context.names.intern(name);
        if !is_set {
            return self.macros.undefine(name);
        }
        let (token, start) =
            (Token::new(TokenKind::Number, self.context.names.intern("1"), location), self.macros.items.len());
        self.macros.items.push(Item {
            token,
            role: Role::Plain,
            is_stringified: false,
            pastes_left: false,
            pastes_right: false,
        });
        let definition = Definition { is_plain: true, body: start..start + 1, ..Definition::default() };
        self.macros.define(name, location, Form::Parsed(definition));
    }

    pub(super) fn undefine(&mut self) {
        let Some(name) = self.definable_name() else { return };
        self.macros.undefine(name.name);
        self.record(Event::Macro(name, None));
        self.expect_end_of_line(Self::next_raw, Warning::Constraint);
    }

    /// Reads the name of the macro that a directive is about.
    pub(super) fn macro_name(&mut self) -> Option<Token> {
        let token = self.lexer.next(self.context);
        if token.kind != TokenKind::Identifier {
            self.expected("the name of a macro", token);
            return None;
        }
        Some(token)
    }

    fn definable_name(&mut self) -> Option<Token> {
        let token = self.macro_name()?;
        if self.is_word(token, "defined") {
            self.expected("the name of a macro", token);
            return None;
        }
        Some(token)
    }

    pub(super) fn is_defined(&self, name: Name) -> bool {
        let is_real = |id| !matches!(self.macros[id].form, Form::Builtin(Builtin::Poisoned | Builtin::Misplaced));
        self.macros.get(name).is_some_and(is_real)
    }

    /// The definition of a macro that is not built in.
    #[inline]
    pub(super) fn definition(&mut self, id: MacroId) -> Option<Definition> {
        match &self.macros[id].form {
            Form::Parsed(definition) => Some(definition.clone()),
            Form::Builtin(_) => None,
            Form::Unparsed(lexer) => {
                let current = std::mem::replace(&mut self.lexer, lexer.clone());
                let definition = self.parse_definition().unwrap_or_default();
                self.lexer = current;
                self.macros[id].form = Form::Parsed(definition.clone());
                Some(definition)
            }
        }
    }

    fn check_redefinition(&mut self, name: Token, new: &Definition) {
        let Some(id) = self.macros.get(name.name) else { return };
        let old = self.definition(id);
        if !old.as_ref().is_some_and(|old| self.macros.are_identical(old, new, &self.context.names)) {
            let message = format!("{} redefined", self.describe(name));
            let warning = if old.is_some() { Warning::Constraint } else { Warning::BuiltinMacroRedefined };
            self.context.warn(warning, name.location, message);
            if old.is_some() {
                self.context.note(self.macros[id].location, "the previous definition is here");
            }
        }
    }

    /// Parses what follows a macro's name.
    fn parse_definition(&mut self) -> Option<Definition> {
        let first_parameter = self.macros.parameters.len();
        let mut definition = Definition { parameters: first_parameter..first_parameter, ..Definition::default() };
        let mut first = self.lexer.next(self.context);
        if first.is(Punct::LeftParen) && !first.flags.has(Flags::SPACE) {
            definition.is_function_like = true;
            definition.is_variadic = self.parse_parameters()?;
            definition.parameters.end = self.macros.parameters.len();
            first = self.lexer.next(self.context);
        }
        if !definition.is_function_like
            && first.kind != TokenKind::End
            && !first.flags.has(Flags::SPACE)
            && self.context.options.standard >= Standard::C99
            && !self.dialect.is_assembly
        {
            self.context.warn(Warning::Constraint, first.location, "a space must follow the name of the macro");
        }
        first.flags = Flags::NONE;
        let start = self.macros.items.len();
        self.lexer.keeps_comments[1] = self.keeps_macro_comments;
        let parsed = self.parse_items(&definition, first, false);
        self.lexer.keeps_comments[1] = false;
        parsed?;
        definition.body = start..self.macros.items.len();
        let has_operator = |item: &Item| item.takes_raw_argument() || matches!(item.role, Role::Optional(_));
        definition.is_plain = !self.macros.items[start..].iter().any(has_operator);
        Some(definition)
    }

    /// Parses a parameter list after its `(`, and says whether it is variadic.
    fn parse_parameters(&mut self) -> Option<bool> {
        let first = self.macros.parameters.len();
        loop {
            let mut token = self.lexer.next(self.context);
            let name = match token.kind {
                TokenKind::Punct(Punct::RightParen) if self.macros.parameters.len() == first => return Some(false),
                TokenKind::Punct(Punct::Ellipsis) => self.context.names.intern("__VA_ARGS__"),
                TokenKind::Identifier => token.name,
                _ => {
                    self.expected("the name of a parameter", token);
                    return None;
                }
            };
            let earlier = &self.macros.parameters[first..];
            if earlier.len() == MAX_PARAMETERS {
                self.context
                    .error(token.location, format_args!("a macro may have at most {MAX_PARAMETERS} parameters"));
                return None;
            }
            if earlier.contains(&name) {
                let message = format!("duplicate macro parameter {}", self.describe(token));
                self.context.error(token.location, message);
                return None;
            }
            self.macros.parameters.push(name);
            if token.kind == TokenKind::Identifier {
                token = self.lexer.next(self.context);
            }
            let is_variadic = token.is(Punct::Ellipsis);
            if is_variadic {
                self.warn_of_variadic_macro(name, token);
                token = self.lexer.next(self.context);
            }
            if token.is(Punct::RightParen) {
                return Some(is_variadic);
            }
            if is_variadic || !token.is(Punct::Comma) {
                self.expected(if is_variadic { "')'" } else { "',' or ')'" }, token);
                return None;
            }
        }
    }

    fn warn_of_variadic_macro(&mut self, parameter: Name, ellipsis: Token) {
        let message = if self.context.options.standard < Standard::C99 {
            "ISO C does not have variadic macros before C99"
        } else if self.context.names.bytes(parameter) != b"__VA_ARGS__" {
            "ISO C does not have names for a macro's '...'"
        } else {
            return;
        };
        self.context.warn(Warning::VariadicMacros, ellipsis.location, message);
    }

    /// Parses a body from `token` to the end of the line, or the contents of a `__VA_OPT__` up to its `)`.
    fn parse_items(&mut self, definition: &Definition, mut token: Token, in_optional: bool) -> Option<()> {
        let mut previous: Option<usize> = None;
        let mut depth = 0;
        while token.kind != TokenKind::End && !(in_optional && depth == 0 && token.is(Punct::RightParen)) {
            if token.is(Punct::HashHash) {
                let Some(previous) = previous else { return self.misplaced_paste(token) };
                self.macros.items[previous].pastes_right = true;
            } else {
                depth += i32::from(token.is(Punct::LeftParen)) - i32::from(token.is(Punct::RightParen));
                let pastes_left = previous.is_some_and(|previous| self.macros.items[previous].pastes_right);
                previous = Some(self.macros.items.len());
                self.parse_item(definition, token, pastes_left, in_optional)?;
            }
            token = self.lexer.next(self.context);
        }
        if previous.is_some_and(|previous| self.macros.items[previous].pastes_right) {
            return self.misplaced_paste(token);
        }
        if in_optional && token.kind == TokenKind::End {
            self.expected("')' to close '__VA_OPT__'", token);
            return None;
        }
        Some(())
    }

    fn parse_item(
        &mut self,
        definition: &Definition,
        mut token: Token,
        pastes_left: bool,
        in_optional: bool,
    ) -> Option<()> {
        let mut is_stringified = false;
        token = self.within_line(token);
        if token.is(Punct::Hash) && definition.is_function_like {
            let mut ahead = self.lexer.clone();
            let operand = ahead.next(self.context);
            is_stringified = self.role(definition, operand) != Role::Plain;
            if is_stringified {
                (self.lexer, token) = (ahead, Token { flags: token.flags, ..operand });
            } else if !self.dialect.is_assembly {
                self.context.error(token.location, "'#' is not followed by a macro parameter");
                return None;
            }
        }
        let (index, role) = (self.macros.items.len(), self.role(definition, token));
        if role == Role::Plain && self.is_word(token, "__VA_OPT__") {
            self.context.warn(
                Warning::Pedantic,
                token.location,
                "'__VA_OPT__' can stand only in a macro that has '...'",
            );
        }
        if role == Role::Plain && self.is_word(token, "__VA_ARGS__") {
            self.warn_of_misplaced_arguments(token);
        }
        self.macros.items.push(Item { token, role, is_stringified, pastes_left, pastes_right: false });
        if let Role::Optional(_) = role {
            if in_optional || !self.lexer.next(self.context).is(Punct::LeftParen) {
                self.context.error(token.location, "'__VA_OPT__' must be followed by '(' and cannot be nested");
                return None;
            }
            let first = self.lexer.next(self.context);
            self.parse_items(definition, first, true)?;
            self.macros.items[index].role = Role::Optional((self.macros.items.len() - index - 1) as u32);
        }
        Some(())
    }

    pub(super) fn warn_of_misplaced_arguments(&mut self, name: Token) {
        let message = "'__VA_ARGS__' can stand only in a macro that has an unnamed '...'";
        self.context.warn(Warning::Constraint, name.location, message);
    }

    fn role(&self, definition: &Definition, token: Token) -> Role {
        if token.kind != TokenKind::Identifier {
            return Role::Plain;
        }
        match self.macros.parameters[definition.parameters.clone()].iter().position(|&name| name == token.name) {
            Some(index) => Role::Parameter(index as u32),
            None if definition.is_variadic && self.is_word(token, "__VA_OPT__") => Role::Optional(0),
            None => Role::Plain,
        }
    }

    fn misplaced_paste(&mut self, token: Token) -> Option<()> {
        self.context.error(token.location, "'##' cannot stand at either end of a macro's replacement");
        None
    }
}
