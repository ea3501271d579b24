//! The lexer: turns one text into preprocessing tokens.
//!
//! A backslash and a newline may stand anywhere, but almost never stand inside a token. So tokens are scanned in place
//! as if there were no splices, and one that stops at a backslash is scanned again from a copy without them. Text that
//! is not needed (a false conditional, the body of a macro that is not yet used) is skipped without making tokens.

pub(crate) mod encoding;
mod scan;

use std::rc::Rc;

pub(crate) use scan::{Dialect, Lexeme};
use scan::{MAX_SHARED_NUMBER, after_splice, byte_at};

use crate::context::Context;
use crate::diagnostic::Warning;
use crate::name::{Name, Names};
use crate::source::{Location, Text};
use crate::token::{Flags, Punct, Token, TokenKind};

#[derive(Clone)]
pub(crate) struct Lexer {
    text: Rc<Text>,
    position: usize,
    /// The location of the text's first byte.
    base: Location,
    dialect: Dialect,
    at_line_start: bool,
    /// While set, the end of the line is the end of the input.
    pub in_directive: bool,
    /// Whether a comment outside directives is a token, and whether one inside the current directive is.
    pub keeps_comments: [bool; 2],
}

impl Lexer {
    pub fn new(text: Rc<Text>, base: Location, dialect: Dialect) -> Lexer {
        Lexer {
            text,
            position: 0,
            base,
            dialect,
            at_line_start: true,
            in_directive: false,
            keeps_comments: [dialect.keeps_comments, false],
        }
    }

    pub fn location(&self) -> Location {
        self.base.advanced(self.position as u32)
    }

    #[inline(never)]
    pub fn next(&mut self, context: &mut Context) -> Token {
        let (flags, location) = (self.skip_blanks(context), self.location());
        let window = self.text.bytes()[self.position..].first_chunk();
        let Some((window, (kind, length))) = window.and_then(|window| Some((window, scan::plain(window)?))) else {
            return self.next_of_any_kind(flags, context);
        };
        let name = match kind {
            TokenKind::Punct(_) => Name::EMPTY,
            _ => context.names.intern_start(window, length),
        };
        self.position += length;
        self.finish(Token { kind, flags, name, location })
    }

    /// Outside a directive, gives `take` one token after another until it says no more, or until anything comes that
    /// needs care: a comment, a directive, a splice or a mistake. The tokens have no flags.
    #[inline(always)]
    pub fn run(&mut self, names: &mut Names, mut take: impl FnMut(Token) -> bool) {
        let (text, mut position) = (self.text.bytes(), self.position);
        loop {
            let start = scan::end_of_space(text, position);
            let Some(window) = text[start..].first_chunk() else { break };
            let (kind, name, end) = match scan::plain(window) {
                Some((TokenKind::Punct(Punct::Hash), _)) => break,
                Some((kind @ TokenKind::Punct(_), length)) => (kind, Name::EMPTY, start + length),
                Some((kind, length)) => (kind, names.intern_start(window, length), start + length),
                None => match self.dialect.scan(text, start) {
                    (Lexeme::Token(TokenKind::Stray | TokenKind::Punct(Punct::Hash)), _) => break,
                    (lexeme @ Lexeme::Token(kind), end) if !may_span_splice(text, lexeme, end) => {
                        (kind, lexeme.intern(&text[start..end], names), end)
                    }
                    _ => break,
                },
            };
            position = end;
            if !take(Token::new(kind, name, self.base.advanced(start as u32))) {
                break;
            }
        }
        self.at_line_start &= position == self.position;
        self.position = position;
    }

    /// The token that comes after blanks which have left these `flags`.
    #[inline(never)]
    fn next_of_any_kind(&mut self, mut flags: Flags, context: &mut Context) -> Token {
        loop {
            let (text, start, location) = (self.text.bytes(), self.position, self.location());
            if text.get(start).is_none_or(|&byte| byte == b'\n') {
                return Token::new(TokenKind::End, Name::EMPTY, location);
            }
            let (mut lexeme, mut end) = self.dialect.scan(text, start);
            let name = if may_span_splice(text, lexeme, end) {
                let spelling;
                (lexeme, spelling, end) = self.scan_spliced(start);
                lexeme.intern(&spelling, &mut context.names)
            } else {
                lexeme.intern(&text[start..end], &mut context.names)
            };
            self.position = end;
            match lexeme.kind() {
                Some(kind) => return self.finish(Token { kind, flags, name, location }),
                None => self.skip_comment(lexeme, location, context),
            }
            if self.keeps_comments[usize::from(self.in_directive)] {
                let name = context.names.intern_bytes(&self.text.bytes()[start..self.position]);
                return self.finish(Token { kind: TokenKind::Comment, flags, name, location });
            }
            flags |= Flags::SPACE | self.skip_blanks(context);
        }
    }

    #[inline(always)]
    fn finish(&mut self, mut token: Token) -> Token {
        if std::mem::take(&mut self.at_line_start) && !self.in_directive {
            token.flags |= Flags::LINE_START | Flags::SPACE;
            if token.is(Punct::Hash) {
                token.flags |= Flags::DIRECTIVE;
            }
        }
        token
    }

    /// Moves to the next token, or in a directive to the end of the line, and says whether it passed any space.
    #[inline(always)]
    pub fn skip_blanks(&mut self, context: &mut Context) -> Flags {
        let mut flags = Flags::NONE;
        let (mut text, mut position) = (self.text.bytes(), self.position);
        while let Some(&byte) = text.get(position) {
            match byte {
                _ if !scan::may_start_blank(byte) => break,
                _ if byte == b' ' => position += 1,
                b'\t' | b'\r' | b'\x0b' | b'\x0c' | 0 => position += 1,
                b'\n' if !self.in_directive => {
                    self.at_line_start = true;
                    position += 1;
                }
                b'/' if matches!(byte_at(text, position + 1), b'*' | b'/') => {
                    if self.keeps_comments[usize::from(self.in_directive)]
                        || self.dialect.is_division(&text[position..])
                    {
                        break;
                    }
                    let comment = if text[position + 1] == b'*' { Lexeme::BlockComment } else { Lexeme::LineComment };
                    self.position = position + 2;
                    self.skip_comment(comment, self.base.advanced(position as u32), context);
                    (text, position) = (self.text.bytes(), self.position);
                }
                b'\\' => {
                    let Some(after) = after_splice(text, position) else { break };
                    position = after;
                    continue;
                }
                _ => break,
            }
            flags = Flags::SPACE;
        }
        self.position = position;
        flags
    }

    pub fn set_in_definition(&mut self, is_in_definition: bool) {
        self.dialect.is_in_definition = is_in_definition;
    }

    /// Whether nothing but blanks and comments is left.
    pub fn is_at_end(&mut self, context: &mut Context) -> bool {
        self.skip_blanks(context);
        self.position == self.text.bytes().len()
    }

    /// Skips the rest of a comment whose opening has been read.
    fn skip_comment(&mut self, comment: Lexeme, opening: Location, context: &mut Context) {
        let (text, start) = (self.text.bytes(), self.position);
        let rest = &text[start..];
        let length = if comment == Lexeme::LineComment {
            if std::mem::take(&mut self.dialect.reports_line_comments) {
                context.warn(Warning::Pedantic, opening, "ISO C does not have '//' comments before C99");
            }
            memchr::memchr_iter(b'\n', rest).find(|&index| before_splice(&rest[..=index]).is_none())
        } else {
            let closes = |&slash: &usize| {
                std::iter::successors(Some(&rest[..slash]), |&text| before_splice(text))
                    .last()
                    .is_some_and(|before| before.ends_with(b"*"))
            };
            let slash = memchr::memchr_iter(b'/', rest).find(closes);
            if slash.is_none() {
                context.error(opening, "unterminated comment");
            }
            slash.map(|slash| slash + 1)
        };
        self.position = start + length.unwrap_or(rest.len());
    }

    /// Scans the lexeme at `start` from a copy without splices. Returns it, its spelling and its end in the text.
    #[cold]
    fn scan_spliced(&self, start: usize) -> (Lexeme, Vec<u8>, usize) {
        /// The furthest that the scanner looks past a lexeme's end: one universal character name.
        const LOOKAHEAD: usize = 10;
        let mut window = 64;
        loop {
            let mut spelling: Vec<u8> =
                unspliced(self.text.bytes(), start).take(window).map(|(_, byte)| byte).collect();
            let (lexeme, length) = self.dialect.scan(&spelling, 0);
            if length + LOOKAHEAD <= window {
                spelling.truncate(length);
                let last = unspliced(self.text.bytes(), start).nth(length - 1).map_or(start, |(index, _)| index);
                return (lexeme, spelling, last + 1);
            }
            window *= 2;
        }
    }

    /// Moves to the end of the logical line.
    pub fn skip_line(&mut self, context: &mut Context) {
        self.at_line_start = false;
        loop {
            let text = self.text.bytes();
            let start = scan::end_of_run(text, self.position, scan::is_idle_when_skipping);
            self.position = start;
            if text.get(start).is_none_or(|&byte| byte == b'\n') {
                return;
            }
            if let Some(after) = after_splice(text, start) {
                self.position = after;
                continue;
            }
            // The quote of a digit separator or of a raw string is part of a token that begins before it.
            let word =
                text[..start].iter().rev().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
            let is_inside = match text[start] {
                b'\'' => text[start - word].is_ascii_digit(),
                byte => byte == b'"' && text[..start].ends_with(b"R"),
            };
            let (mut lexeme, mut end) = self.dialect.scan(text, if is_inside { start - word } else { start });
            if end <= start {
                (lexeme, end) = self.dialect.scan(text, start);
            }
            if may_span_splice(text, lexeme, end) {
                (lexeme, _, end) = self.scan_spliced(start);
            }
            self.position = end;
            if lexeme.kind().is_none() {
                self.skip_comment(lexeme, self.base.advanced(start as u32), context);
            }
        }
    }

    /// The text that has been passed since this lexer was as `earlier` is.
    pub fn text_since(&self, earlier: &Lexer) -> &[u8] {
        &self.text.bytes()[earlier.position..self.position]
    }

    /// Leaves a directive, skipping what is left of it, and moves to the start of the next line.
    pub fn finish_directive(&mut self, context: &mut Context) {
        if std::mem::take(&mut self.in_directive) {
            self.skip_line(context);
            self.position = (self.position + 1).min(self.text.bytes().len());
            self.at_line_start = true;
        }
    }

    /// From the start of a line, skips to the next directive and enters it. Returns false at the end of the text.
    pub fn skip_to_directive(&mut self, context: &mut Context) -> bool {
        let kept = std::mem::take(&mut self.keeps_comments);
        let found = self.find_directive(context);
        self.keeps_comments = kept;
        found
    }

    fn find_directive(&mut self, context: &mut Context) -> bool {
        while !self.is_at_end(context) {
            if matches!(self.text.bytes()[self.position], b'#' | b'%') && self.next(context).is(Punct::Hash) {
                self.in_directive = true;
                return true;
            }
            self.skip_line(context);
        }
        false
    }

    /// Reads `<name>` or `"name"` with its delimiters, if one comes next. Neither escapes nor comments count in it.
    pub fn header_name(&mut self, context: &mut Context) -> Option<Vec<u8>> {
        self.skip_blanks(context);
        let close = match byte_at(self.text.bytes(), self.position) {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let mut spelling = Vec::with_capacity(32);
        for (index, byte) in unspliced(self.text.bytes(), self.position).take_while(|&(_, byte)| byte != b'\n') {
            spelling.push(byte);
            if byte == close && spelling.len() > 1 {
                self.position = index + 1;
                return Some(spelling);
            }
        }
        None
    }
}

impl Lexeme {
    /// The kind of token that this is, unless it opens a comment.
    #[inline(always)]
    pub fn kind(self) -> Option<TokenKind> {
        match self {
            Lexeme::Token(kind) => Some(kind),
            Lexeme::Digraph(punct) => Some(TokenKind::Punct(punct)),
            Lexeme::ExtendedIdentifier => Some(TokenKind::Identifier),
            Lexeme::Unterminated => Some(TokenKind::Stray),
            Lexeme::BlockComment | Lexeme::LineComment => None,
        }
    }

    /// The name that a token with this spelling carries.
    #[inline(always)]
    pub fn intern(self, spelling: &[u8], names: &mut Names) -> Name {
        match self {
            Lexeme::Token(TokenKind::Punct(_)) => Name::EMPTY,
            Lexeme::Token(TokenKind::Number) if spelling.len() > MAX_SHARED_NUMBER => names.add_unshared(spelling),
            Lexeme::ExtendedIdentifier => names.intern(&to_utf8(spelling)),
            _ => names.intern_bytes(spelling),
        }
    }
}

/// An identifier with its universal character names replaced by the characters.
#[cold]
fn to_utf8(spelling: &[u8]) -> String {
    let (mut text, mut index) = (String::new(), 0);
    while index < spelling.len() {
        let (character, length) = scan::extended_character(spelling, index).unwrap_or((spelling[index].into(), 1));
        text.push(character);
        index += length;
    }
    text
}

/// Whether a splice could have cut short the lexeme that ends at `end`. `...` and `%:%:` look two bytes ahead.
#[inline(always)]
fn may_span_splice(text: &[u8], lexeme: Lexeme, end: usize) -> bool {
    byte_at(text, end) == b'\\' && lexeme != Lexeme::Token(TokenKind::String)
        || matches!(lexeme, Lexeme::Token(TokenKind::Punct(Punct::Dot)) | Lexeme::Digraph(_))
            && byte_at(text, end + 1) == b'\\'
}

/// If `text` ends with a splice, what comes before it.
fn before_splice(text: &[u8]) -> Option<&[u8]> {
    let line = text.strip_suffix(b"\n")?;
    let blanks = line.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    line[..line.len() - blanks].strip_suffix(b"\\")
}

/// The bytes from `index` on, with their indices, less the splices.
fn unspliced(text: &[u8], mut index: usize) -> impl Iterator<Item = (usize, u8)> {
    std::iter::from_fn(move || {
        while let Some(after) = after_splice(text, index) {
            index = after;
        }
        index += 1;
        Some((index - 1, *text.get(index - 1)?))
    })
}

/// The length of the token at the start of `text`, for underlining it.
pub(crate) fn token_length(text: &[u8], dialect: Dialect) -> usize {
    if text.is_empty() { 0 } else { dialect.scan(text, 0).1 }
}
