//! Splitting IR text into tokens, and reading the small things that both modules and functions contain.

use std::fmt;

use rustc_hash::FxHashMap;

use super::Words;
use super::literal::is_word_byte;
use crate::eval::{from_lanes, parse_float};
use crate::{Extension, FileId, Handle, Lane, Layout, Param, Position, Signature, Symbol, Type};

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

    /// An error at a token.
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

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.require("a number in range", |token| token.parse().ok())
    }

    pub fn alignment(&mut self) -> Result<u32> {
        self.require("a power of two", |token| token.parse().ok().filter(|align: &u32| align.is_power_of_two()))
    }

    pub fn size_and_alignment(&mut self) -> Result<(u64, u32)> {
        self.expect("size")?;
        Ok((self.number()?, self.after("align", Self::alignment)?.unwrap_or(1)))
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        self.require("a string", unquote)
    }

    pub fn string(&mut self) -> Result<String> {
        self.require("a string in UTF-8", |token| String::from_utf8(unquote(token)?).ok())
    }

    pub fn symbol_name(&mut self) -> Result<String> {
        self.require("a symbol", |token| match token.strip_prefix('@')? {
            "" => None,
            name if name.starts_with('"') => String::from_utf8(unquote(name)?).ok(),
            name => Some(name.to_owned()),
        })
    }

    pub fn symbol(&mut self) -> Result<Symbol> {
        let (token, name) = (self.peek(), self.symbol_name()?);
        self.symbols.get(&name).copied().ok_or_else(|| self.error(token, format!("`{token}` is not declared")))
    }

    /// The line of the next token, if the text is its own source.
    pub fn own_position(&self) -> Position {
        let offset = self.peek().as_ptr().addr() - self.text.as_ptr().addr();
        let line = self.line_ends.as_ref().map(|ends| ends.partition_point(|&end| end < offset) + 1);
        line.map_or(Position::NONE, |line| Position::new(FileId::new(0), line as u32, 0))
    }

    /// The position that follows `word`, if that is next.
    pub fn position(&mut self, word: &str) -> Result<Position> {
        if !self.eat(word) {
            return Ok(if word == "at" { self.own_position() } else { Position::NONE });
        }
        let file_count = self.file_count;
        let file =
            self.require("the number of a file", |token| token.parse().ok().filter(|&file| file < file_count))?;
        self.expect(":")?;
        let line = self.number()?;
        Ok(Position::new(FileId::new(file), line, self.after(":", Self::number)?.unwrap_or(0)))
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.require("a type", type_named)
    }

    /// The bits of a constant of type `ty`.
    pub fn constant(&mut self, ty: Type) -> Result<u128> {
        let start = self.peek();
        if ty.is_vector() && self.eat("<") {
            let lanes = self.list(">", |cursor| cursor.constant(ty.lane()))?;
            return match lanes.len() == ty.lanes() as usize {
                true if ty.is_wide() && lanes[..lanes.len() / 2] != lanes[lanes.len() / 2..] => {
                    Err(self.error(start, "the halves of a wide constant must be equal; join others with `concat`"))
                }
                true => Ok(from_lanes(ty, lanes)),
                false => Err(self.error(start, format!("`{ty}` has {} lanes", ty.lanes()))),
            };
        }
        self.accept(|token| scalar_bits(ty, token)).ok_or_else(|| self.expected(&format!("a value of type `{ty}`")))
    }

    pub fn param(&mut self) -> Result<Param> {
        Ok(if self.eat("aggregate") {
            Param::Aggregate(self.layout()?)
        } else if self.eat("aggregate_result") {
            Param::AggregateResult(self.layout()?)
        } else if self.eat("stack_copy") {
            let Layout { size, align, .. } = *self.layout()?;
            Param::StackCopy { size, align }
        } else if self.eat("result_address") {
            Param::ResultAddress
        } else {
            let ty = self.ty()?;
            Param::Scalar(ty, self.word(&[(Extension::Zero, "zext"), (Extension::Sign, "sext")]).unwrap_or_default())
        })
    }

    fn layout(&mut self) -> Result<Box<Layout>> {
        self.expect("(")?;
        let ((size, align), mut fields) = (self.size_and_alignment()?, Vec::new());
        let mut nested = Vec::new();
        while self.list_continues(false, ")")? {
            if self.eat("nested") {
                let start = self.number()?;
                self.expect("to")?;
                nested.push(start..self.number()?);
                continue;
            }
            let offset = self.number()?;
            self.expect(":")?;
            fields.push((offset, self.ty()?));
        }
        Ok(Box::new(Layout { nested, ..Layout::new(size, align, fields) }))
    }

    /// Reads a signature, leaving each parameter to `read_param`.
    pub fn signature(&mut self, mut read_param: impl FnMut(&mut Self) -> Result<Param>) -> Result<Signature> {
        let mut signature = Signature::default();
        self.expect("(")?;
        self.list(")", |cursor| {
            match signature.variadic_after.is_none() && cursor.eat("...") {
                true => signature.variadic_after = Some(signature.params.len() as u32),
                false => signature.params.push(read_param(cursor)?),
            }
            Ok(())
        })?;
        while self.eat(if signature.results.is_empty() { "->" } else { "," }) {
            signature.results.push(self.param()?);
        }
        Ok(signature)
    }
}

pub(super) fn type_named(name: &str) -> Option<Type> {
    if let Some((lane, lanes)) = name.split_once('x') {
        let lane = Lane::ALL.into_iter().find(|known| known.scalar().to_string() == lane)?;
        let narrow = lane.scalar().vector(128)?;
        return [narrow, narrow.doubled()].into_iter().find(|ty| lanes.parse() == Ok(ty.lanes()));
    }
    Some(match name {
        "void" => Type::Void,
        "memory" => Type::Memory,
        "bool" => Type::Bool,
        "f32" => Type::F32,
        "f64" => Type::F64,
        "f80" => Type::F80,
        "f128" => Type::F128,
        _ => Type::int(name.strip_prefix('i')?.parse().ok()?)?,
    })
}

fn scalar_bits(ty: Type, token: &str) -> Option<u128> {
    let bits = match token.strip_prefix("0x") {
        _ if ty.bits() == 0 => None,
        Some(digits) => u128::from_str_radix(digits, 16).ok(),
        None if ty == Type::Bool => token.parse::<bool>().ok().map(u128::from),
        // Only these two numbers mean the same for the whole and for each lane.
        None if ty.is_vector() => (token == "0").then_some(0).or((token == "-1").then_some(ty.mask())),
        None if ty.is_float() => parse_float(ty, token),
        None if token.starts_with('-') => {
            let value = token.parse::<i128>().ok().filter(|&value| ty.signed(value as u128) == value)?;
            Some(value as u128 & ty.mask())
        }
        None => token.parse().ok(),
    };
    bits.filter(|&bits| bits <= ty.mask())
}

fn unquote(token: &str) -> Option<Vec<u8>> {
    let mut pieces = token.strip_prefix('"')?.strip_suffix('"')?.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend_from_slice(rest.as_bytes());
    }
    Some(bytes)
}
