//! Finds the extent and the kind of one token in text that has no line splices.

use std::ops::RangeInclusive;

use crate::name::ENTRY;
use crate::options::{InputKind, Options, Standard};
use crate::token::{Punct, TokenKind};

/// What a piece of text is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Lexeme {
    Token(TokenKind),
    Digraph(Punct),
    /// An identifier with characters beyond ASCII, in UTF-8 or as universal character names.
    ExtendedIdentifier,
    /// A literal whose quote is not closed before the end of the line, or before a splice.
    Unterminated,
    /// Just the opening `/*`.
    BlockComment,
    /// Just the opening `//`.
    LineComment,
}

/// The lexical rules that differ between dialects.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    /// The classes of byte that continue an identifier.
    word: u8,
    unicode_literals: bool,
    raw_strings: bool,
    /// Strict C89, in which `//*` is a division and the start of a comment.
    pub is_c89: bool,
    digraphs: bool,
    /// `-pedantic` has yet to report a `//` comment, which came with C99.
    pub reports_line_comments: bool,
    /// Whether the text is the body of a macro of the program's own.
    pub is_in_definition: bool,
    /// `-C`.
    pub keeps_comments: bool,
    /// Digit separators and `u8` character constants.
    c23: bool,
    pub is_assembly: bool,
}

const LETTER_OR_DIGIT: u8 = 1;
const DOLLAR: u8 = 2;
/// A blank, or what may start a comment or a splice.
const BLANK: u8 = 4;

/// Numbers of up to so many characters are few, and recur.
pub(super) const MAX_SHARED_NUMBER: usize = 6;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            _ if is_letter_or_digit(byte) => LETTER_OR_DIGIT,
            b'$' => DOLLAR,
            b'\n' | b'/' | b'\\' | b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c' | 0 => BLANK,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub(super) fn may_start_blank(byte: u8) -> bool {
    CLASSES[byte as usize] & BLANK != 0
}

#[inline(always)]
const fn is_letter_or_digit(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte == b'_')
}

/// Whether a byte can neither end a line nor hide its end.
#[inline(always)]
pub(super) fn is_idle_when_skipping(byte: u8) -> bool {
    (byte != b'\n') & (byte != b'/') & (byte != b'\\') & (byte != b'"') & (byte != b'\'')
}

/// How many of the first bytes pass a test. One without branches is done on all at once.
#[inline(always)]
fn run_length(window: &[u8; ENTRY], passes: impl Fn(u8) -> bool) -> usize {
    let mut failures = *window;
    for byte in &mut failures {
        *byte = if passes(*byte) { 0 } else { u8::MAX };
    }
    u128::from_le_bytes(failures).trailing_zeros() as usize / 8
}

/// The index of the first byte from `index` on that fails a test.
#[inline(always)]
pub(super) fn end_of_run(text: &[u8], mut index: usize, passes: impl Fn(u8) -> bool + Copy) -> usize {
    while let Some(window) = text[index..].first_chunk() {
        match run_length(window, passes) {
            ENTRY => index += ENTRY,
            length => return index + length,
        }
    }
    index + text[index..].iter().take_while(|&&byte| passes(byte)).count()
}

/// The index of the first byte from `index` on that is not white space. One blank or none is the rule.
#[inline(always)]
pub(super) fn end_of_space(text: &[u8], mut index: usize) -> usize {
    let is_space = |byte: u8| (byte == b' ') | (byte == b'\n') | (byte == b'\t') | (byte == b'\r');
    index += usize::from(byte_at(text, index) == b' ');
    if byte_at(text, index) > b' ' { index } else { end_of_run(text, index, is_space) }
}

/// For each byte, the punctuator that it is if it is among these.
const fn punctuators_by_byte(mut rest: &[Punct]) -> [Option<Punct>; 256] {
    let mut table = [None; 256];
    while let [punct, others @ ..] = rest {
        (table[punct.text().as_bytes()[0] as usize], rest) = (Some(*punct), others);
    }
    table
}

/// The kind and the length of the token at the start of `window`, if it is one of those that make up most of any file
/// and are the same in every dialect: a punctuator of one character, a short name, or a small number.
#[inline(always)]
pub(super) fn plain(window: &[u8; ENTRY]) -> Option<(TokenKind, usize)> {
    use Punct::*;
    static ALONE: [Option<Punct>; 256] = punctuators_by_byte(&[
        LeftParen,
        RightParen,
        LeftBracket,
        RightBracket,
        LeftBrace,
        RightBrace,
        Comma,
        Semicolon,
    ]);
    static UNLESS_JOINED: [Option<Punct>; 256] =
        punctuators_by_byte(&[Star, Hash, Equal, Amp, Plus, Minus, Bang, Less, Greater, Pipe, Question, Colon]);
    if let Some(punct) = ALONE[usize::from(window[0])] {
        return Some((TokenKind::Punct(punct), 1));
    }
    if let Some(punct) = UNLESS_JOINED[usize::from(window[0])] {
        let is_apart = window[1] == b' ' || CLASSES[usize::from(window[1])] & LETTER_OR_DIGIT != 0;
        return is_apart.then_some((TokenKind::Punct(punct), 1));
    }
    let length = run_length(window, is_letter_or_digit);
    match (window[0], *window.get(length)?) {
        _ if length == 0 => None,
        (_, b'"' | b'\'' | b'$' | b'\\' | 0x80..) | (b'0'..=b'9', b'.' | b'+' | b'-') => None,
        (b'0'..=b'9', _) => (length <= MAX_SHARED_NUMBER).then_some((TokenKind::Number, length)),
        _ => Some((TokenKind::Identifier, length)),
    }
}

/// The byte at `index`, or zero past the end.
#[inline(always)]
pub(super) fn byte_at(text: &[u8], index: usize) -> u8 {
    text.get(index).copied().unwrap_or(0)
}

/// If a backslash and a newline start at `index`, the index after them. As in GCC, blanks may stand between the two.
#[inline]
pub(super) fn after_splice(text: &[u8], index: usize) -> Option<usize> {
    if byte_at(text, index) != b'\\' {
        return None;
    }
    let blanks = text[index + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
    (byte_at(text, index + 1 + blanks) == b'\n').then_some(index + blanks + 2)
}

impl Dialect {
    pub fn new(options: &Options) -> Dialect {
        let is_assembly = options.preprocessor.input_kind == InputKind::Assembly;
        Dialect {
            word: if is_assembly || options.no_dollars { LETTER_OR_DIGIT } else { LETTER_OR_DIGIT | DOLLAR },
            unicode_literals: options.standard >= if options.strict { Standard::C11 } else { Standard::C99 },
            raw_strings: !options.strict && !is_assembly && options.standard >= Standard::C99,
            keeps_comments: false,
            is_c89: options.strict && options.standard < Standard::C99,
            digraphs: !options.strict || options.standard > Standard::C89,
            reports_line_comments: options.standard < Standard::C99 && !is_assembly,
            is_in_definition: false,
            c23: options.standard >= Standard::C23,
            is_assembly,
        }
    }

    /// Whether `text` starts with two slashes that C89 gives another meaning than a comment's.
    #[inline]
    pub fn is_division(self, text: &[u8]) -> bool {
        self.is_c89 && text.starts_with(if self.is_in_definition { b"//" } else { b"//*" })
    }

    /// Scans the lexeme that begins at `start`, and returns it with its end.
    #[inline(always)]
    pub fn scan(self, text: &[u8], start: usize) -> (Lexeme, usize) {
        match text[start] {
            b'0'..=b'9' => self.number(text, start),
            first if self.is_word(first) => self.identifier(text, start),
            b'"' | b'\'' => quoted(text, start),
            b'.' if byte_at(text, start + 1).is_ascii_digit() => self.number(text, start),
            b'\\' | 0x80.. if extended_character(text, start).is_some_and(|(first, _)| !is_combining(first)) => {
                self.extended_identifier(text, start)
            }
            b'/' if self.is_division(&text[start..]) => (Lexeme::Token(TokenKind::Punct(Punct::Slash)), start + 1),
            first => match punctuator(text, start) {
                (Lexeme::Digraph(_), _) if !self.digraphs => (punctuator(&[first], 0).0, start + 1),
                (lexeme, length) => (lexeme, start + length),
            },
        }
    }

    #[inline(always)]
    fn is_word(self, byte: u8) -> bool {
        CLASSES[byte as usize] & self.word != 0
    }

    #[inline(always)]
    fn identifier(self, text: &[u8], start: usize) -> (Lexeme, usize) {
        let mut end = end_of_run(text, start, is_letter_or_digit);
        while self.is_word(byte_at(text, end)) {
            end += 1;
        }
        match byte_at(text, end) {
            quote @ (b'"' | b'\'') if self.is_literal_prefix(&text[start..end], quote) => quoted(text, end),
            b'"' if self.raw_strings && matches!(&text[start..end], b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => {
                raw_string(text, end)
            }
            b'\\' | 0x80.. if extended_character(text, end).is_some() => self.extended_identifier(text, end),
            _ => (Lexeme::Token(TokenKind::Identifier), end),
        }
    }

    fn is_literal_prefix(self, word: &[u8], quote: u8) -> bool {
        match word {
            b"L" => true,
            b"u" | b"U" => self.unicode_literals,
            b"u8" => self.unicode_literals && (quote == b'"' || self.c23),
            _ => false,
        }
    }

    #[cold]
    fn extended_identifier(self, text: &[u8], mut end: usize) -> (Lexeme, usize) {
        loop {
            match extended_character(text, end) {
                Some((_, length)) => end += length,
                None if self.is_word(byte_at(text, end)) => end += 1,
                None => return (Lexeme::ExtendedIdentifier, end),
            }
        }
    }

    #[inline]
    fn number(self, text: &[u8], start: usize) -> (Lexeme, usize) {
        let mut end = start + 1;
        loop {
            match byte_at(text, end) {
                byte if self.is_word(byte) || byte == b'.' => {}
                b'+' | b'-' if matches!(text[end - 1], b'e' | b'E') && text[end - 2] != b'\'' => {}
                b'+' | b'-' if matches!(text[end - 1], b'p' | b'P') && text[end - 2] != b'\'' && !self.is_c89 => {}
                b'\'' if self.c23 && self.is_word(byte_at(text, end + 1)) => {}
                b'\\' | 0x80.. if let Some((_, length)) = extended_character(text, end) => end += length - 1,
                _ => return (Lexeme::Token(TokenKind::Number), end),
            }
            end += 1;
        }
    }
}

/// Scans a character constant or a string literal from its opening quote.
pub(super) fn quoted(text: &[u8], open: usize) -> (Lexeme, usize) {
    let quote = text[open];
    let mut index = open + 1;
    while let Some(&byte) = text.get(index) {
        match byte {
            _ if byte == quote => {
                let kind = if quote == b'"' { TokenKind::String } else { TokenKind::Character };
                return (Lexeme::Token(kind), index + 1);
            }
            b'\n' => break,
            b'\\' if after_splice(text, index).or_else(|| after_splice(text, index + 1)).is_some() => break,
            b'\\' => index += 2,
            _ => index += 1,
        }
    }
    (Lexeme::Unterminated, index.min(text.len()))
}

/// Scans `"delimiter(text)delimiter"` from its opening quote. The text may hold anything, lines too.
#[cold]
fn raw_string(text: &[u8], open: usize) -> (Lexeme, usize) {
    const MAX_DELIMITER: usize = 16;
    let rest = &text[open + 1..];
    let length =
        rest.iter().take(MAX_DELIMITER).take_while(|byte| byte.is_ascii_graphic() && !b"()\\".contains(byte)).count();
    if byte_at(rest, length) != b'(' {
        return (Lexeme::Unterminated, open + 1);
    }
    let closing = [b")", &rest[..length], b"\""].concat();
    match memchr::memmem::find(&rest[length..], &closing) {
        Some(distance) => (Lexeme::Token(TokenKind::String), open + 1 + length + distance + closing.len()),
        None => (Lexeme::Unterminated, text.len()),
    }
}

/// The character beyond ASCII at `index` and its length in the text, if it may be part of an identifier.
pub(super) fn extended_character(text: &[u8], index: usize) -> Option<(char, usize)> {
    let rest = text.get(index..)?;
    let (character, length) = match rest {
        [b'\\', letter @ (b'u' | b'U'), digits @ ..] => {
            let digits = digits.get(..if *letter == b'u' { 4 } else { 8 })?;
            let code = digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))?;
            (char::from_u32(code)?, 2 + digits.len())
        }
        _ => first_character(rest).map(|character| (character, character.len_utf8()))?,
    };
    let is_excluded = NOT_IN_IDENTIFIERS.iter().any(|range| range.contains(&u32::from(character)));
    (!is_excluded
        || matches!(character, '¨' | 'ª' | '¯' | '²'..='µ' | '·'..='º' | '¼'..='¾' | '‿' | '⁀' | '⁔' | '❶'..='➓'))
    .then_some((character, length))
}

/// Whether C11's Annex D keeps `character` from the start of an identifier.
fn is_combining(character: char) -> bool {
    matches!(u32::from(character), 0x300..=0x36f | 0x1dc0..=0x1dff | 0x20d0..=0x20ff | 0xfe20..=0xfe2f)
}

/// The gaps in C11's Annex D that text from a word processor falls into: spaces, dashes, quotes and symbols.
const NOT_IN_IDENTIFIERS: [RangeInclusive<u32>; 8] = [
    0..=0xbf,
    0xd7..=0xd7,
    0xf7..=0xf7,
    0x2000..=0x206f,
    0x2190..=0x245f,
    0x2500..=0x2bff,
    0x2e00..=0x2e7f,
    0x3000..=0x3003,
];

fn first_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// Scans a punctuator, the start of a comment or a stray character, and returns it with its length.
#[inline(always)]
fn punctuator(text: &[u8], start: usize) -> (Lexeme, usize) {
    use Punct::*;
    let ahead = |distance| byte_at(text, start + distance);
    let (punct, length) = match (text[start], ahead(1)) {
        (b'(', _) => (LeftParen, 1),
        (b')', _) => (RightParen, 1),
        (b'[', _) => (LeftBracket, 1),
        (b']', _) => (RightBracket, 1),
        (b'{', _) => (LeftBrace, 1),
        (b'}', _) => (RightBrace, 1),
        (b',', _) => (Comma, 1),
        (b';', _) => (Semicolon, 1),
        (b'~', _) => (Tilde, 1),
        (b'?', _) => (Question, 1),
        (b'.', b'.') if ahead(2) == b'.' => (Ellipsis, 3),
        (b'.', _) => (Dot, 1),
        (b'-', b'>') => (Arrow, 2),
        (b'-', b'-') => (MinusMinus, 2),
        (b'-', b'=') => (MinusEqual, 2),
        (b'-', _) => (Minus, 1),
        (b'+', b'+') => (PlusPlus, 2),
        (b'+', b'=') => (PlusEqual, 2),
        (b'+', _) => (Plus, 1),
        (b'&', b'&') => (AmpAmp, 2),
        (b'&', b'=') => (AmpEqual, 2),
        (b'&', _) => (Amp, 1),
        (b'|', b'|') => (PipePipe, 2),
        (b'|', b'=') => (PipeEqual, 2),
        (b'|', _) => (Pipe, 1),
        (b'*', b'=') => (StarEqual, 2),
        (b'*', _) => (Star, 1),
        (b'/', b'*') => return (Lexeme::BlockComment, 2),
        (b'/', b'/') => return (Lexeme::LineComment, 2),
        (b'/', b'=') => (SlashEqual, 2),
        (b'/', _) => (Slash, 1),
        (b'%', b':') if ahead(2) == b'%' && ahead(3) == b':' => return (Lexeme::Digraph(HashHash), 4),
        (b'%', b':') => return (Lexeme::Digraph(Hash), 2),
        (b'%', b'>') => return (Lexeme::Digraph(RightBrace), 2),
        (b'%', b'=') => (PercentEqual, 2),
        (b'%', _) => (Percent, 1),
        (b'^', b'=') => (CaretEqual, 2),
        (b'^', _) => (Caret, 1),
        (b'!', b'=') => (BangEqual, 2),
        (b'!', _) => (Bang, 1),
        (b'=', b'=') => (EqualEqual, 2),
        (b'=', _) => (Equal, 1),
        (b'<', b'<') if ahead(2) == b'=' => (ShiftLeftEqual, 3),
        (b'<', b'<') => (ShiftLeft, 2),
        (b'<', b'=') => (LessEqual, 2),
        (b'<', b':') => return (Lexeme::Digraph(LeftBracket), 2),
        (b'<', b'%') => return (Lexeme::Digraph(LeftBrace), 2),
        (b'<', _) => (Less, 1),
        (b'>', b'>') if ahead(2) == b'=' => (ShiftRightEqual, 3),
        (b'>', b'>') => (ShiftRight, 2),
        (b'>', b'=') => (GreaterEqual, 2),
        (b'>', _) => (Greater, 1),
        (b':', b'>') => return (Lexeme::Digraph(RightBracket), 2),
        (b':', _) => (Colon, 1),
        (b'#', b'#') => (HashHash, 2),
        (b'#', _) => (Hash, 1),
        _ => return (Lexeme::Token(TokenKind::Stray), first_character(&text[start..]).map_or(1, char::len_utf8)),
    };
    (Lexeme::Token(TokenKind::Punct(punct)), length)
}
