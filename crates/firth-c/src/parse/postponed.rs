//! Prototypes in the system's headers, which are parsed only once the program mentions their name.
//!
//! A small file includes a thousand prototypes and uses ten. The tokens of each are kept, and its name is bound to them
//! at file scope. Whatever a program could do with the function, it has to name it first. So when that name next comes
//! out of the preprocessor, the parser steps aside to file scope and reads the declaration, before any rule has seen the
//! token.
//!
//! Only a declaration of this plain form can wait, since it declares nothing else, emits nothing, and means the same
//! later on:
//!
//! ```text
//! extern size_t strlen (const char *__s) __attribute__ ((__pure__));
//!        ╰result╯ ╰new╯ ╰─ parameters ─╯ ╰─ attributes without a string ─╯
//! ```
//!
//! Its types must all be known, so a header that lacks one is refused at once.

use std::mem::take;
use std::ops::Range;

use super::Parser;
use crate::check::{Meaning, Space};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::token::{Punct, Token, TokenKind};
use crate::tree::Attributes;

#[derive(Default)]
pub(super) struct Postponed {
    tokens: Vec<Token>,
    /// The tokens of each declaration. [`Meaning::Postponed`] has an index into this.
    declarations: Vec<Range<usize>>,
}

impl Parser<'_, '_> {
    /// At an `extern` at file scope, reads past the declaration if that can wait, and says whether it did.
    pub(super) fn postpone_declaration(&mut self) -> bool {
        let checker = &self.checker;
        if !checker.preprocessor.in_system_header() || checker.pragmas.bear_on_prototypes() || self.lookahead.is_some()
        {
            return false;
        }
        let start = self.postponed.tokens.len();
        self.postponed.tokens.push(self.token);
        let Some(name) = self.plain_prototype() else {
            self.checker.preprocessor.insert(self.postponed.tokens.drain(start + 1..));
            self.postponed.tokens.truncate(start);
            return false;
        };
        self.checker.scopes.bind(name, Meaning::Postponed(self.postponed.declarations.len() as u32));
        self.postponed.declarations.push(start..self.postponed.tokens.len());
        self.token = self.postponed.tokens[self.postponed.tokens.len() - 1];
        self.advance();
        true
    }

    /// Keeps tokens up to the `;` of a plain prototype and returns its name, or up to the first that does not fit.
    fn plain_prototype(&mut self) -> Option<Name> {
        let name = self.keep_type()?;
        let scopes = &self.checker.scopes;
        let is_new = scopes.find(Space::Ordinary, name.name).is_none() && scopes.linked(name.name).is_none();
        (name.kind == TokenKind::Identifier && is_new && self.keep().is(Punct::LeftParen)).then_some(())?;
        while self.keep_parameter()?.is(Punct::Comma) {}
        loop {
            match self.keep().kind {
                TokenKind::Punct(Punct::Semicolon) => return Some(name.name),
                TokenKind::Keyword(Keyword::Attribute) => self.keep_attributes()?,
                _ => return None,
            }
        }
    }

    #[inline]
    fn keep(&mut self) -> Token {
        let token = self.next_token();
        self.postponed.tokens.push(token);
        token
    }

    /// Keeps the words and stars of a type, or a `...`, and returns the token after them.
    fn keep_type(&mut self) -> Option<Token> {
        use Keyword::*;
        let mut has_type = false;
        loop {
            let token = self.keep();
            match token.kind {
                TokenKind::Keyword(Const | Volatile | Restrict) | TokenKind::Punct(Punct::Star) => continue,
                TokenKind::Keyword(Void | Bool | Char | Short | Int | Long | Signed | Unsigned | Float | Double) => {}
                TokenKind::Keyword(Complex | Float32 | Float32x | Float64 | Float64x | Float128) => {}
                TokenKind::Punct(Punct::Ellipsis) => {}
                TokenKind::Keyword(Struct | Union) => {
                    let tag = self.keep();
                    self.checker.scopes.find(Space::Tag, tag.name)?;
                }
                TokenKind::Identifier if !has_type => _ = self.checker.scopes.typedef(token.name)?,
                _ => return has_type.then_some(token),
            }
            has_type = true;
        }
    }

    /// Returns the `,` or `)` after the parameter.
    fn keep_parameter(&mut self) -> Option<Token> {
        let next = self.keep_type()?;
        let end = if next.kind == TokenKind::Identifier { self.keep() } else { next };
        (end.is(Punct::Comma) || end.is(Punct::RightParen)).then_some(end)
    }

    /// Keeps a list in parentheses. Each attribute that defines a symbol or renames one takes a string.
    fn keep_attributes(&mut self) -> Option<()> {
        let mut depth = 0u32;
        loop {
            match self.keep().kind {
                TokenKind::Punct(Punct::LeftParen) => depth += 1,
                TokenKind::Punct(Punct::RightParen) if depth == 1 => return Some(()),
                TokenKind::Punct(Punct::RightParen) => depth = depth.checked_sub(1)?,
                TokenKind::Identifier | TokenKind::Number | TokenKind::Punct(Punct::Comma) if depth > 1 => {}
                TokenKind::Keyword(Keyword::Const) if depth == 2 => {}
                _ => return None,
            }
        }
    }

    /// Reads the declaration of `name` that has waited, as if it were still where it stood.
    #[cold]
    #[inline(never)]
    pub(super) fn read_postponed(&mut self, name: Name, index: u32) {
        let tokens = self.postponed.tokens[self.postponed.declarations[index as usize].clone()].to_vec();
        self.checker.scopes.unbind(name);
        let (surroundings, unspecified_length) = (self.checker.step_aside(), take(&mut self.unspecified_length));
        let open_prototypes = take(&mut self.open_prototypes);
        _ = self.read_inserted(tokens, |parser| parser.nested(|parser| parser.declaration(Attributes::default())));
        (self.open_prototypes, self.unspecified_length) = (open_prototypes, unspecified_length);
        self.checker.step_back(surroundings);
    }
}
