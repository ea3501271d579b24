//! The parser: recursive descent, with precedence climbing for binary operators.
//!
//! C cannot be parsed without knowing which names are types, so one pass parses and checks. The modules here follow
//! the grammar; those of [`crate::check`] apply the rules for types and build the nodes. [`report`] and
//! [`recovery`] deal with errors.

mod asm;
mod attribute;
mod clones;
mod constraints;
mod conventions;
mod declaration;
mod declarator;
mod enumeration;
mod expression;
mod function;
mod initializer;
mod jump;
mod linkage;
mod literal;
mod nested;
mod optimize;
mod pragma;
mod recovery;
mod register;
mod report;
mod scope;
mod special_form;
mod specifiers;
mod statement;
mod suggest;
mod tagged;
mod target;
mod type_attribute;

use rustc_hash::FxHashSet;

pub(crate) use attribute::has_attribute;
pub(crate) use function::FunctionState;
pub(crate) use register::general_register;
pub(crate) use report::{Parsed, Reported, Subject, fail, warning};
pub(crate) use scope::{Meaning, Scopes, Space};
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

pub(crate) struct Parser<'a, 'c> {
    pub preprocessor: &'a mut Preprocessor<'c>,
    pub unit: Unit,
    pub scopes: Scopes,
    /// The function whose body is being read.
    pub function: Option<FunctionState>,
    /// The functions around that one, outermost first.
    enclosing_functions: Vec<FunctionState>,
    /// The type of `__builtin_va_list`.
    pub va_list: Type,
    /// The greatest height of an expression so far in the innermost statement expression.
    pub tallest: u16,
    /// Whether an operand is being read only for its type.
    pub unevaluated: bool,
    /// Whether an operand is being read that a constant condition keeps from running.
    never_runs: bool,
    /// Whether `__extension__` covers what is being read.
    in_extension: bool,
    /// Assignments to the hidden lengths of variable-length arrays, which the enclosing construct has yet to place.
    pending_lengths: Vec<ExprId>,
    /// Whether the initializer of a static object is being read, so that compound literals are static too.
    pub in_static_initializer: bool,
    /// The declarations that have the attribute `unavailable`.
    unavailable: FxHashSet<(Name, Meaning)>,
    /// Where functions that are `inline` but not `static` use something that is `static`.
    static_uses: Vec<(crate::tree::GlobalId, crate::tree::GlobalId, Location)>,
    /// The structures and unions whose members are being read.
    open_records: Vec<Type>,
    pragmas: pragma::Pragmas,
    recovery: recovery::Recovery,
    token: Token,
    lookahead: Option<Token>,
    previous: Location,
    open_braces: u32,
    open_parentheses: u32,
    nesting: u32,
}

/// Parses a translation unit. The tree is whole only if no error was reported.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_>) -> Unit {
    let mut parser = Parser {
        unit: Unit {
            null_is_valid: preprocessor.context.options.null_is_valid,
            ..Unit::new(Types::new(!preprocessor.context.options.unsigned_char))
        },
        preprocessor,
        scopes: Scopes::default(),
        function: None,
        enclosing_functions: Vec::new(),
        va_list: Type::VOID,
        tallest: 0,
        unevaluated: false,
        never_runs: false,
        in_extension: false,
        pending_lengths: Vec::new(),
        in_static_initializer: false,
        unavailable: FxHashSet::default(),
        static_uses: Vec::new(),
        open_records: Vec::new(),
        pragmas: pragma::Pragmas::default(),
        recovery: recovery::Recovery::default(),
        token: Token::new(TokenKind::End, Name::EMPTY, Location::NONE),
        lookahead: None,
        previous: Location::NONE,
        open_braces: 0,
        open_parentheses: 0,
        nesting: 0,
    };
    parser.pragmas.pack = parser.options().initial_pack;
    parser.declare_builtin_types();
    parser.advance();
    if parser.token.kind == TokenKind::End {
        parser.extension(parser.token.location, "empty translation units");
    }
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
            TokenKind::Punct(Punct::LeftParen) => self.open_parentheses = self.open_parentheses.wrapping_add(1),
            TokenKind::Punct(Punct::RightParen) => self.open_parentheses = self.open_parentheses.wrapping_sub(1),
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
        if self.eat(punct) { Ok(()) } else { self.missing(punct, None) }
    }

    /// Reads the bracket that closes the one at `opening`.
    #[inline]
    fn close(&mut self, punct: Punct, opening: Location) -> Parsed<()> {
        if self.eat(punct) { Ok(()) } else { self.missing(punct, Some(opening)) }
    }

    fn eat_identifier(&mut self) -> Option<Name> {
        (self.token.kind == TokenKind::Identifier).then(|| self.advance().name)
    }

    fn identifier(&mut self) -> Parsed<Name> {
        self.eat_identifier().ok_or_else(|| self.expected("an identifier"))
    }

    fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Punct::LeftParen)?;
        let (opening, inside) = (self.previous, parse(self)?);
        self.close(Punct::RightParen, opening)?;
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

    /// Runs a rule for an operand that may be evaluated only if `may_run`.
    fn guarded<T>(&mut self, may_run: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.never_runs;
        self.never_runs |= !may_run;
        let result = parse(self);
        self.never_runs = outer;
        result
    }

    /// Runs a rule for something that `__extension__` may precede.
    fn after_extension_keywords<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.in_extension;
        while self.eat_keyword(Keyword::Extension) {
            self.in_extension = true;
        }
        let result = parse(self);
        self.in_extension = outer;
        result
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
}
