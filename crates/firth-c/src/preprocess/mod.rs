//! The preprocessor. The parser pulls tokens from it one at a time; nothing is written out in between.
//!
//! There are four layers, each reading from the one before:
//!
//! 1. `next_raw` gives the next token that a macro left to be rescanned, or else the next token of the file.
//! 2. `next_expanded` replaces macros.
//! 3. `next_preprocessed` obeys directives and moves from file to file.
//! 4. `next_token` serves the parser, and takes the tokens that the others would leave alone in one go.
//!
//! A directive reads its operands from the first or the second layer, where the end of its line is the end of the input.

mod builtin;
mod conditional;
mod define;
mod directive;
mod embed;
mod expand;
mod expression;
mod files;
mod headers;
mod history;
mod include;
mod macros;
mod pragma;
mod predefined;
mod print;
mod ready;
mod substitute;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::SystemTime;

pub use files::Dependency;
pub use print::PrintOptions;

use crate::context::Context;
use crate::keyword::{self, Keyword};
use crate::lex::{Dialect, Lexer};
use crate::name::Name;
use crate::options::InputKind;
use crate::source::{Location, Text};
use crate::token::{Flags, Punct, Token, TokenKind};

/// How a precompiled header of Firth's starts. What follows is C that includes the real one.
pub const PRECOMPILED_MARK: &[u8] = b"/* A precompiled header of Firth. */\n";

/// Turns a source file into tokens, one at a time.
pub struct Preprocessor<'a> {
    pub context: &'a mut Context,
    dialect: Dialect,
    /// Reads the innermost of `open_files`.
    lexer: Lexer,
    open_files: Vec<include::OpenFile>,
    /// The `-include` files that are still to be read, last first.
    forced_includes: Vec<String>,
    files: files::Files,
    conditionals: Vec<conditional::Conditional>,
    macros: macros::Macros,
    expander: expand::Expander,
    /// The tokens that are ready for the parser. The next is the last.
    ready: Vec<Token>,
    keywords: Vec<Option<Keyword>>,
    directives: Vec<(Name, directive::Directive)>,
    /// What has happened between the tokens. Present only for `-E` and `-g3`.
    events: Option<Vec<history::Event>>,
    /// `-CC`.
    keeps_macro_comments: bool,
    /// The next value of `__COUNTER__`.
    counter: u32,
    /// How many texts have been entered.
    inclusions: usize,
    /// The moment that `__DATE__` and `__TIME__` give, fixed at their first use.
    started: Option<SystemTime>,
}

impl<'a> Preprocessor<'a> {
    /// Starts on `text`, the contents of the file `path`.
    pub fn new(context: &'a mut Context, path: &Path, text: Vec<u8>) -> Preprocessor<'a> {
        let mut preprocessor = Preprocessor::idle(context);
        preprocessor.start(path, text);
        preprocessor
    }

    fn idle(context: &'a mut Context) -> Preprocessor<'a> {
        let dialect = Dialect::new(&context.options);
        Preprocessor {
            dialect,
            lexer: Lexer::new(Text::new(Vec::new()), Location::NONE, dialect),
            open_files: Vec::new(),
            forced_includes: Vec::new(),
            files: files::Files::default(),
            conditionals: Vec::new(),
            macros: macros::Macros::default(),
            expander: expand::Expander::default(),
            ready: Vec::new(),
            keywords: keyword::keywords_by_name(&context.options),
            directives: directive::by_name(&mut context.names),
            events: context.options.describes_macros.then(Vec::new),
            keeps_macro_comments: false,
            counter: 0,
            inclusions: 0,
            started: None,
            context,
        }
    }

    fn start(&mut self, path: &Path, text: Vec<u8>) {
        let is_preprocessed = self.input_kind() == InputKind::Preprocessed;
        if !is_preprocessed {
            self.define_builtins();
            self.predefine();
        }
        self.enter_main_file(path, text);
        if !is_preprocessed {
            self.forced_includes = self.context.options.preprocessor.forced_includes.iter().rev().cloned().collect();
            self.enter_next_forced_include();
        }
    }

    /// The keywords, and the names of the macros that are defined.
    pub(crate) fn reserved_names(&self) -> impl Iterator<Item = Name> {
        let is_keyword = |name: Name| matches!(self.keywords.get(name.index()), Some(Some(_)));
        self.context.names.all().filter(move |&name| is_keyword(name) || self.is_defined(name))
    }

    /// The headers and embedded files that have been read, each once, in order.
    pub fn dependencies(&self) -> &[Dependency] {
        self.files.dependencies()
    }

    #[inline(always)]
    fn next_preprocessed(&mut self) -> Token {
        loop {
            if self.context.diagnostics.has_stopped() {
                return self.end_token();
            }
            let token = self.next_expanded();
            if token.flags.has(Flags::DIRECTIVE) {
                self.directive(token);
            } else if token.kind != TokenKind::End || !self.leave_file() {
                return token;
            }
        }
    }

    fn end_token(&self) -> Token {
        Token::new(TokenKind::End, Name::EMPTY, self.lexer.location())
    }

    fn input_kind(&self) -> InputKind {
        self.context.options.preprocessor.input_kind
    }

    /// A token that is to share its line with what follows: a `//` comment is closed.
    #[inline]
    fn within_line(&mut self, token: Token) -> Token {
        if token.kind != TokenKind::Comment {
            return token;
        }
        let Some(text) = self.context.names.bytes(token.name).strip_prefix(b"//") else { return token };
        let closed = format!("/*{}*/", String::from_utf8_lossy(text).replace("*/", "*|"));
        Token { name: self.context.names.intern(&closed), ..token }
    }

    /// A token's spelling, for a message.
    fn describe(&self, token: Token) -> String {
        match token.kind {
            TokenKind::End => "the end of the line".to_owned(),
            _ => format!("'{}'", String::from_utf8_lossy(token.spelling(&self.context.names))),
        }
    }

    fn expected(&mut self, what: &str, found: Token) {
        let message = format!("expected {what}, found {}", self.describe(found));
        self.context.error(found.location, message);
    }

    /// Reads a punctuator, after replacing macros.
    fn expect(&mut self, punct: Punct) -> Option<()> {
        let token = self.next_expanded();
        if !token.is(punct) {
            self.expected(&format!("'{}'", punct.text()), token);
            self.unread(token);
        }
        token.is(punct).then_some(())
    }

    /// The text of an identifier, and nothing for any other token.
    fn word(&self, token: Token) -> &str {
        if token.kind == TokenKind::Identifier { self.context.names.text(token.name) } else { "" }
    }

    #[inline]
    fn is_word(&self, token: Token, word: &str) -> bool {
        token.kind == TokenKind::Identifier && self.context.names.bytes(token.name) == word.as_bytes()
    }

    /// The tokens as text, with one space wherever the source had any.
    fn spell(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.flags.has(Flags::SPACE) && !text.is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(token.spelling(&self.context.names));
        }
        text
    }

    #[cold]
    fn report_stray(&mut self, token: Token) {
        let spelling = token.spelling(&self.context.names);
        let message = match (spelling.iter().find(|byte| b"\"'".contains(byte)), str::from_utf8(spelling)) {
            (Some(&quote), _) => format!("missing terminating {} character", char::from(quote)),
            (None, Ok(text)) if text.is_ascii() && !spelling[0].is_ascii_control() => {
                format!("stray '{text}' in program")
            }
            (None, Ok(text)) => {
                format!("stray character U+{:04X} in program", text.chars().next().map_or(0, u32::from))
            }
            (None, Err(_)) => format!("stray byte 0x{:02x} in program; names must be in UTF-8", spelling[0]),
        };
        self.context.error(token.location, message);
    }
}

/// `text` as a C string literal.
fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            '\0'..' ' => literal.push_str(&format!("\\{:03o}", u32::from(character))),
            _ => literal.push(character),
        }
    }
    literal + "\""
}
