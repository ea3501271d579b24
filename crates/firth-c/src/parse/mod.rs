//! The parser: recursive descent, with precedence climbing for binary operators.
//!
//! C cannot be parsed without knowing which names are types, so one pass parses and checks. The modules here follow
//! the grammar; those of [`crate::check`] apply the rules for types and build the nodes. After an error, a function
//! returns [`Reported`] up to the nearest statement, member or declaration, which skips to its end and goes on.

mod asm;
mod attribute;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initializer;
mod jump;
mod literal;
mod pragma;
mod scope;
mod special_form;
mod specifiers;
mod statement;
mod tagged;

use std::fmt::Display;

pub(crate) use attribute::has_attribute;
pub(crate) use function::FunctionState;
pub(crate) use scope::{Meaning, Scopes};
pub(crate) use special_form::is_special_form;

use crate::context::Context;
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::{Options, Standard};
use crate::preprocess::Preprocessor;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{ExprId, NESTING_LIMIT, Unit};
use crate::types::{Type, Types};

/// Stands for an error that the user has been told about.
#[derive(Debug)]
pub(crate) struct Reported;

pub(crate) type Parsed<T> = Result<T, Reported>;

/// Reports an error and returns from the calling function.
macro_rules! fail {
    ($parser:expr, $location:expr, $($message:tt)*) => {{
        let message = format!($($message)*);
        return Err($parser.error($location, message));
    }};
}

/// Reports a warning. The message is built only if the warning may be on.
macro_rules! warning {
    ($parser:expr, $warning:ident, $location:expr, $($message:tt)*) => {
        if $parser.preprocessor.context.may_warn($crate::diagnostic::Warning::$warning) {
            let (location, message) = ($location, format!($($message)*));
            $parser.context().warn($crate::diagnostic::Warning::$warning, location, message);
        }
    };
}

pub(crate) use {fail, warning};

pub(crate) struct Parser<'a, 'c> {
    pub preprocessor: &'a mut Preprocessor<'c>,
    pub unit: Unit,
    pub scopes: Scopes,
    /// The function whose body is being read.
    pub function: Option<FunctionState>,
    /// The type of `__builtin_va_list`.
    pub va_list: Type,
    /// The greatest height of an expression so far in the innermost statement expression.
    pub tallest: u16,
    /// Whether an operand is being read only for its type.
    pub unevaluated: bool,
    /// Assignments to the hidden lengths of variable-length arrays, which the enclosing construct has yet to place.
    pending_lengths: Vec<ExprId>,
    /// Whether the initializer of a static object is being read, so that compound literals are static too.
    pub in_static_initializer: bool,
    pragmas: pragma::Pragmas,
    token: Token,
    lookahead: Option<Token>,
    previous: Location,
    open_braces: u32,
    nesting: u32,
}

/// Parses a translation unit. The tree is whole only if no error was reported.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_>) -> Unit {
    let mut parser = Parser {
        unit: Unit::new(Types::new(!preprocessor.context.options.unsigned_char)),
        preprocessor,
        scopes: Scopes::default(),
        function: None,
        va_list: Type::VOID,
        tallest: 0,
        unevaluated: false,
        pending_lengths: Vec::new(),
        in_static_initializer: false,
        pragmas: pragma::Pragmas::default(),
        token: Token::new(TokenKind::End, Name::EMPTY, Location::NONE),
        lookahead: None,
        previous: Location::NONE,
        open_braces: 0,
        nesting: 0,
    };
    parser.declare_builtin_types();
    parser.advance();
    while parser.token.kind != TokenKind::End {
        if parser.recovering(Parser::external_declaration).is_none() {
            parser.function = None;
            parser.eat(Punct::RightBrace);
        }
    }
    parser.finish_unit();
    parser.unit
}

impl Parser<'_, '_> {
    pub fn context(&mut self) -> &mut Context {
        self.preprocessor.context
    }

    pub fn options(&self) -> &Options {
        &self.preprocessor.context.options
    }

    pub fn is_c23(&self) -> bool {
        self.options().standard >= Standard::C23
    }

    pub fn types(&self) -> &Types {
        &self.unit.types
    }

    pub fn text(&self, name: Name) -> &str {
        self.preprocessor.context.names.text(name)
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.context().names.intern(text)
    }

    /// A type in quotes, for a message.
    pub fn describe(&self, ty: Type) -> String {
        self.types().describe(ty, &self.preprocessor.context.names)
    }

    #[cold]
    pub fn error(&mut self, location: Location, message: impl Display) -> Reported {
        self.context().error(location, message);
        Reported
    }

    /// Reports that a stated limit on depth is passed, which ends the compilation.
    #[cold]
    pub fn too_deep(&mut self, location: Location, what: &str) -> Reported {
        self.context().fatal(location, format_args!("{what} nested more than {NESTING_LIMIT} levels deep"));
        Reported
    }

    #[inline]
    fn fetch(&mut self) -> Token {
        loop {
            let token = self.preprocessor.next_token();
            if token.kind != TokenKind::Pragma {
                return token;
            }
            self.pragma(token.location);
        }
    }

    /// Moves on, and returns the token that was current.
    fn advance(&mut self) -> Token {
        let token = self.token;
        match token.kind {
            TokenKind::Punct(Punct::LeftBrace) => self.open_braces += 1,
            TokenKind::Punct(Punct::RightBrace) => self.open_braces = self.open_braces.saturating_sub(1),
            _ => {}
        }
        self.previous = token.location;
        self.token = self.lookahead.take().unwrap_or_else(|| self.fetch());
        token
    }

    /// The token after the current one.
    fn peek(&mut self) -> Token {
        let next = self.lookahead.unwrap_or_else(|| self.fetch());
        *self.lookahead.insert(next)
    }

    #[inline]
    fn eat(&mut self, punct: Punct) -> bool {
        let found = self.token.is(punct);
        if found {
            self.advance();
        }
        found
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.token.is_keyword(keyword);
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    fn expect(&mut self, punct: Punct) -> Parsed<()> {
        if self.eat(punct) { Ok(()) } else { Err(self.expected(format_args!("'{}'", punct.text()))) }
    }

    fn eat_identifier(&mut self) -> Option<Name> {
        (self.token.kind == TokenKind::Identifier).then(|| self.advance().name)
    }

    fn identifier(&mut self) -> Parsed<Name> {
        self.eat_identifier().ok_or_else(|| self.expected("an identifier"))
    }

    #[cold]
    fn expected(&mut self, what: impl Display) -> Reported {
        if self.token.kind == TokenKind::End {
            return self.error(self.previous, format_args!("expected {what} at the end of the input"));
        }
        let context = &self.preprocessor.context;
        let found: String = String::from_utf8_lossy(self.token.spelling(&context.names)).chars().take(40).collect();
        // What is missing at the end of a line is best shown there, not on the next.
        let line = |location| context.sources.position(location).map(|position| (position.file, position.line));
        let at_line_end = line(self.previous) != line(self.token.location) && what.to_string() == "';'";
        let location = if at_line_end { self.previous } else { self.token.location };
        self.error(location, format_args!("expected {what} before '{found}'"))
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Punct::LeftParen)?;
        let inside = parse(self)?;
        self.expect(Punct::RightParen)?;
        Ok(inside)
    }

    /// Runs a rule that may contain itself.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == NESTING_LIMIT {
            return Err(self.too_deep(self.token.location, "code is"));
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    /// Runs a rule for an operand that is not evaluated.
    fn unevaluated<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.unevaluated, true);
        let result = self.nested(parse);
        self.unevaluated = outer;
        result
    }

    /// Runs a rule for something that ends in `;` or `}`, and after an error skips to that end.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (braces, scopes, lengths) = (self.open_braces, self.scopes.depth(), self.pending_lengths.len());
        let (in_for, in_static_initializer) = (self.token.is_keyword(Keyword::For), self.in_static_initializer);
        let result = parse(self).ok();
        if result.is_none() {
            self.scopes.unwind_to(scopes);
            self.pending_lengths.truncate(lengths);
            self.in_static_initializer = in_static_initializer;
            self.skip_construct(braces, in_for);
        }
        result
    }

    #[cold]
    fn skip_construct(&mut self, braces: u32, mut in_for_header: bool) {
        let mut parentheses = 0;
        while self.token.kind != TokenKind::End && !(self.token.is(Punct::RightBrace) && self.open_braces <= braces) {
            let token = self.advance();
            if self.open_braces > braces {
                continue;
            }
            let ends = match token.kind {
                TokenKind::Punct(Punct::LeftParen) => {
                    parentheses += 1;
                    false
                }
                TokenKind::Punct(Punct::RightParen) => {
                    parentheses -= 1;
                    in_for_header &= parentheses >= 0;
                    false
                }
                TokenKind::Punct(Punct::Semicolon) => !in_for_header,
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

    /// Skips what is left of a parenthesized list whose `(` has been read, and its `)`.
    fn skip_to_closing_parenthesis(&mut self) -> Parsed<()> {
        let mut depth = 1;
        while depth > 0 {
            match self.advance().kind {
                TokenKind::Punct(Punct::LeftParen) => depth += 1,
                TokenKind::Punct(Punct::RightParen) => depth -= 1,
                TokenKind::End => return Err(self.expected("')'")),
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds "did you mean" to the error just reported, if one of `candidates` is close to `name`.
    #[cold]
    pub fn suggest(&mut self, location: Location, name: Name, candidates: &[Name]) {
        let words = candidates.iter().map(|&candidate| self.text(candidate));
        if let Some(word) = crate::suggest::closest(self.text(name), words).map(str::to_owned) {
            self.context().note(location, format_args!("did you mean '{word}'?"));
        }
    }
}
