//! Splitting IR text into tokens, and stepping through them.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Words, is_word_byte};
use crate::{FileId, Handle, Position, Symbol};

/// What is wrong with IR text, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseError {
    /// The line, from one.
    pub line: u32,
    /// The column in bytes, from one.
    pub column: u32,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for ParseError {}

pub(super) type Result<T> = std::result::Result<T, ParseError>;

/// The token that ends each line that has any other.
pub(super) const LINE_END: &str = "\n";

/// A place in a text. A token is a slice of the text; at the end, an empty one.
pub(super) struct Cursor<'t> {
    text: &'t str,
    tokens: Vec<&'t str>,
    /// The index of the next token.
    pub at: usize,
    pub symbols: FxHashMap<String, Symbol>,
    pub file_count: usize,
    /// Where each line ends, if the text is its own source.
    pub line_ends: Option<Vec<usize>>,
}

/// The length of the token that starts `rest`.
fn token_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let run = |from: usize, goes_on: &dyn Fn(usize) -> bool| {
        (from..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
    };
    let string = |from: usize| {
        let end = run(from, &|at| !matches!(bytes[at], b'"' | b'\n'));
        end + usize::from(bytes.get(end) == Some(&b'"'))
    };
    match bytes {
        [b'-', b'>', ..] => 2,
        [b'"', ..] => string(1),
        [b'@', b'"', ..] => string(2),
        [b'-' | b'0'..=b'9', ..] => {
            run(1, &|at| is_word_byte(bytes[at]) || (matches!(bytes[at], b'+' | b'-') && bytes[at - 1] == b'e'))
        }
        [first, ..] if is_word_byte(*first) || b"%@$#".contains(first) => run(1, &|at| is_word_byte(bytes[at])),
        _ => rest.chars().next().map_or(0, char::len_utf8),
    }
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        let (mut tokens, mut rest) = (Vec::new(), text.strip_prefix('\u{feff}').unwrap_or(text));
        loop {
            rest = rest.trim_start_matches([' ', '\t']);
            if rest.starts_with(';') {
                rest = &rest[rest.find(['\r', '\n']).unwrap_or(rest.len())..];
            }
            // A carriage return alone stays a token, so that it gets an error and hides no line in a comment.
            rest = if rest.starts_with("\r\n") { &rest[1..] } else { rest };
            let (token, after) = rest.split_at(token_length(rest));
            if token != LINE_END || tokens.last().is_some_and(|&last| last != LINE_END) {
                tokens.push(token);
            }
            if token.is_empty() {
                return Cursor { text, tokens, at: 0, symbols: FxHashMap::default(), file_count: 0, line_ends: None };
            }
            rest = after;
        }
    }

    pub fn peek(&self) -> &'t str {
        self.tokens[self.at]
    }

    pub fn advance(&mut self) -> &'t str {
        let token = self.peek();
        self.at += usize::from(!token.is_empty());
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), LINE_END | "")
    }

    pub fn end_line(&mut self) -> Result<()> {
        if !self.at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.advance();
        Ok(())
    }

    /// Moves to the next line, and gives the last token of this one.
    pub fn skip_line(&mut self) -> &'t str {
        let mut last = "";
        while !self.at_line_end() {
            last = self.advance();
        }
        self.advance();
        last
    }

    /// The line of the next token, if the text is its own source.
    pub fn own_position(&self) -> Position {
        let offset = self.peek().as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_ends.as_ref().map(|ends| ends.partition_point(|&end| end < offset) + 1);
        line.map_or(Position::NONE, |line| Position::new(FileId::new(0), line as u32, 0))
    }

    /// An error at a token. It counts the lines before it, so only one that ends the parsing may be made.
    pub fn error(&self, token: &str, message: impl Into<String>) -> ParseError {
        let before = &self.text[..token.as_ptr().addr() - self.text.as_ptr().addr()];
        let column = before.len() - before.rfind('\n').map_or(0, |end| end + 1);
        ParseError { line: before.matches('\n').count() as u32 + 1, column: column as u32 + 1, message: message.into() }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        let found = match self.peek() {
            "" => "the end of the text".to_owned(),
            LINE_END => "the end of the line".to_owned(),
            token => format!("`{}`", token.escape_debug()),
        };
        self.error(self.peek(), format!("expected {what}, found {found}"))
    }

    /// Takes the next token if `convert` accepts it.
    pub fn accept<T>(&mut self, convert: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let value = convert(self.peek())?;
        self.advance();
        Some(value)
    }

    /// Takes the next token, which `convert` must accept.
    pub fn require<T>(&mut self, what: &str, convert: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        self.accept(convert).ok_or_else(|| self.expected(what))
    }

    /// Takes one of some words.
    pub fn word<T: Copy>(&mut self, words: Words<T>) -> Option<T> {
        self.accept(|token| words.iter().find(|entry| entry.1 == token).map(|entry| entry.0))
    }

    /// Reads what follows `word`, if that is next.
    pub fn after<T>(&mut self, word: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(word).then(|| read(self)).transpose()
    }

    /// Whether a list goes on: takes the comma before an item but the first, or else the closing token.
    pub fn list_continues(&mut self, is_first: bool, close: &str) -> Result<bool> {
        match self.eat(close) {
            false if !is_first && !self.eat(",") => Err(self.expected(&format!("`,` or `{close}`"))),
            is_closed => Ok(!is_closed),
        }
    }

    /// Reads items with commas between them, up to a closing token.
    pub fn list<T>(&mut self, close: &str, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.list_continues(items.is_empty(), close)? {
            items.push(read(self)?);
        }
        Ok(items)
    }
}
