//! The parser: recursive descent, with precedence climbing for binary operators.
//!
//! C cannot be parsed without knowing which names are types, so one pass parses and checks. The modules here follow
//! the grammar, and hand each construct to the [`Checker`] as soon as it is read. [`recovery`] goes on after an error.

mod asm;
mod attribute;
mod conventions;
mod declaration;
mod declarator;
mod enumeration;
mod expression;
mod function;
mod initializer;
mod intrinsic;
mod jump;
mod literal;
mod nested;
mod optimize;
mod postponed;
mod pragma;
mod recovery;
mod special_form;
mod specifiers;
mod statement;
mod tagged;

use crate::check::{Checker, Meaning, Parsed, Space};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Options;
use crate::preprocess::Preprocessor;
use crate::source::Location;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::{NESTING_LIMIT, Unit};
use crate::types::{Type, Types};

struct Parser<'a, 'c> {
    checker: Checker<'a, 'c>,
    token: Token,
    lookahead: Option<Token>,
    previous: Location,
    open_braces: u32,
    open_parentheses: u32,
    nesting: u32,
    /// The structures and unions whose members are being read.
    open_records: Vec<Type>,
    /// How many parameter lists are being read, and where the innermost has had `[*]`.
    open_prototypes: u32,
    unspecified_length: Option<Location>,
    /// The first nested function that starts in the first column, as if it were meant to be at file scope.
    unindented_definition: Option<Location>,
    /// The latest `;` that came straight after a tag which was known already.
    after_known_tag: Location,
    /// The tokens of the count that `#pragma GCC unroll` gives for the next loop.
    unroll_count: Vec<Token>,
    intrinsics: intrinsic::Intrinsics,
    postponed: postponed::Postponed,
}

/// Parses and checks a translation unit. The tree is whole only if no error was reported.
pub(crate) fn parse(preprocessor: &mut Preprocessor<'_>) -> Unit {
    let mut parser = Parser {
        checker: Checker::new(preprocessor),
        token: Token::new(TokenKind::End, Name::EMPTY, Location::NONE),
        lookahead: None,
        previous: Location::NONE,
        open_braces: 0,
        open_parentheses: 0,
        nesting: 0,
        open_records: Vec::new(),
        open_prototypes: 0,
        unspecified_length: None,
        unindented_definition: None,
        after_known_tag: Location::NONE,
        unroll_count: Vec::new(),
        intrinsics: Default::default(),
        postponed: Default::default(),
    };
    parser.advance();
    if parser.token.kind == TokenKind::End {
        parser.checker.extension(parser.token.location, "empty translation units");
    }
    while parser.token.kind != TokenKind::End {
        if parser.recovering(Parser::external_declaration).is_none() {
            parser.checker.function = None;
            parser.eat(Punct::RightBrace);
        }
    }
    parser.define_intrinsic_functions();
    parser.checker.finish_unit();
    parser.checker.unit
}

impl Parser<'_, '_> {
    fn options(&self) -> &Options {
        self.checker.options()
    }

    fn is_c23(&self) -> bool {
        self.checker.is_c23()
    }

    fn types(&self) -> &Types {
        self.checker.types()
    }

    fn text(&self, name: Name) -> &str {
        self.checker.text(name)
    }

    fn describe(&self, ty: Type) -> String {
        self.checker.describe(ty)
    }

    /// The preprocessor's next token. If it names a function whose declaration has been postponed, that is read now.
    #[inline(always)]
    fn next_token(&mut self) -> Token {
        let token = self.checker.preprocessor.next_token();
        if let Some(Meaning::Postponed(index)) = self.checker.scopes.find(Space::Ordinary, token.name) {
            self.read_postponed(token.name, index);
        }
        token
    }

    /// The next token that is no part of a pragma.
    #[inline]
    fn fetch(&mut self) -> Token {
        loop {
            let token = self.next_token();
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
        self.checker.boundary = [token.location, self.token.location];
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
            return Err(self.checker.too_deep(self.token.location, "code is"));
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    /// Runs a rule for an operand that is not evaluated.
    fn unevaluated<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.checker.unevaluated, true);
        let result = self.nested(parse);
        self.checker.unevaluated = outer;
        result
    }

    /// Runs a rule for an operand that may be evaluated only if `may_run`.
    fn guarded<T>(&mut self, may_run: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.checker.never_runs;
        self.checker.never_runs |= !may_run;
        let result = parse(self);
        self.checker.never_runs = outer;
        result
    }

    /// Runs a rule for something that `__extension__` may precede.
    fn after_extension_keywords<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.checker.in_extension;
        while self.eat_keyword(Keyword::Extension) {
            self.checker.in_extension = true;
        }
        let result = parse(self);
        self.checker.in_extension = outer;
        result
    }

    /// Runs a rule on `tokens`, and then goes on where the parser was.
    fn read_inserted<T>(&mut self, tokens: Vec<Token>, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let place = (self.token, self.lookahead.take(), self.previous, self.checker.boundary);
        let (brackets, depth) = ((self.open_braces, self.open_parentheses), self.checker.scopes.depth());
        // The parser looks at most two tokens ahead.
        let end = tokens.last().map_or(Location::NONE, |token| token.location);
        let padding = [Token::new(TokenKind::Punct(Punct::Semicolon), Name::EMPTY, end); 3];
        let height = self.checker.preprocessor.insert(tokens.into_iter().chain(padding));
        self.advance();
        let result = parse(self);
        self.checker.scopes.unwind_to(depth);
        self.checker.preprocessor.withdraw(height);
        (self.open_braces, self.open_parentheses) = brackets;
        (self.token, self.lookahead, self.previous, self.checker.boundary) = place;
        result
    }

    /// Skips what is left of a list whose `(` has been read, and its `)`. Returns how many parts it had.
    fn skip_arguments(&mut self) -> Parsed<usize> {
        let (mut depth, mut count) = (1, usize::from(!self.token.is(Punct::RightParen)));
        while depth > 0 {
            match self.advance().kind {
                TokenKind::Punct(Punct::LeftParen) => depth += 1,
                TokenKind::Punct(Punct::RightParen) => depth -= 1,
                TokenKind::Punct(Punct::Comma) if depth == 1 => count += 1,
                TokenKind::End => return Err(self.expected("')'")),
                _ => {}
            }
        }
        Ok(count)
    }
}
