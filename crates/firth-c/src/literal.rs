//! The values of numbers, character constants and string literals, from their spellings (C17 6.4.4, 6.4.5).

use std::borrow::Cow;

use crate::constant::Float;
use crate::options::Options;
use crate::types::{FloatFormat, FloatKind, IntegerKind};

pub(crate) enum Numeral {
    Integer(u64, IntegerKind),
    /// With the suffix `wb`, and whether it is signed.
    BitInt(u128, bool),
    Float(Float, FloatKind),
}

/// Reads a preprocessing number. The flag says whether it has GNU C's suffix for imaginary numbers.
pub(crate) fn number(spelling: &[u8]) -> Result<(Numeral, bool), String> {
    number_for(spelling, FloatFormat::Quad)
}

/// The same where the value of a `long double` matters.
pub(crate) fn number_for(spelling: &[u8], long_double: FloatFormat) -> Result<(Numeral, bool), String> {
    if let Some(numeral) = usual_integer(spelling) {
        return Ok((numeral, false));
    }
    let mut text = String::from_utf8_lossy(spelling).to_ascii_lowercase();
    let is_digit = |byte: &u8| if text.starts_with("0x") { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    if spelling.windows(3).any(|around| around[1] == b'\'' && !(is_digit(&around[0]) && is_digit(&around[2]))) {
        return Err("a digit separator must stand between two digits".into());
    }
    text.retain(|character| character != '\'');
    if spelling.windows(2).any(|pair| matches!(pair, b"lL" | b"Ll")) {
        return Err("the two letters of the suffix 'll' must have the same case".into());
    }
    let (radix, start) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, 2),
        [b'0', b'b', ..] => (2, 2),
        _ => (10, 0),
    };
    let digits_end = |from: usize, radix| from + text[from..].chars().take_while(|digit| digit.is_digit(radix)).count();
    let integer_end = digits_end(start, radix.max(10));
    let mut end = integer_end;
    if text[end..].starts_with('.') {
        end = digits_end(end + 1, radix.max(10));
    }
    if text[end..].starts_with(if radix == 16 { 'p' } else { 'e' }) {
        end = digits_end(end + 1 + usize::from(text[end + 1..].starts_with(['+', '-'])), 10);
    }
    let (digits, suffix) = text.split_at(end);
    let real_suffix = suffix.replacen(['i', 'j'], "", 1);
    let numeral = if end == integer_end {
        integer(&digits[start..], if radix == 10 && digits.starts_with('0') { 8 } else { radix }, &real_suffix)?
    } else {
        float(long_double, digits, &real_suffix)?
    };
    Ok((numeral, real_suffix.len() != suffix.len()))
}

/// The quick way, for an integer as nearly all are written. Tables hold millions of them.
#[inline]
fn usual_integer(spelling: &[u8]) -> Option<Numeral> {
    let (radix, mut rest) = match spelling {
        [b'0', b'x' | b'X', digits @ ..] if digits.first()?.is_ascii_hexdigit() => (16, digits),
        [b'0', ..] => (8, spelling),
        _ => (10, spelling),
    };
    let mut value = 0u64;
    while let [byte, later @ ..] = rest
        && let Some(digit) = char::from(*byte).to_digit(radix)
    {
        (value, rest) = (value.checked_mul(radix.into())?.checked_add(digit.into())?, later);
    }
    let (is_unsigned, length) = match rest {
        [b'u' | b'U', length @ ..] => (true, length),
        length => (false, length),
    };
    Some(typed_integer(value, radix, is_unsigned, kinds_of_length(length)?))
}

/// The signed types that a constant with this suffix may have, in order.
fn kinds_of_length(suffix: &[u8]) -> Option<&'static [IntegerKind]> {
    match suffix {
        b"" => Some(&[IntegerKind::Int, IntegerKind::Long]),
        b"l" | b"L" => Some(&[IntegerKind::Long]),
        b"ll" | b"LL" => Some(&[IntegerKind::LongLong]),
        _ => None,
    }
}

#[inline]
fn typed_integer(value: u64, radix: u32, is_unsigned: bool, signed_kinds: &[IntegerKind]) -> Numeral {
    for &kind in signed_kinds {
        if !is_unsigned && kind.holds(value.into()) {
            return Numeral::Integer(value, kind);
        }
        if (is_unsigned || radix != 10) && kind.to_unsigned().holds(value.into()) {
            return Numeral::Integer(value, kind.to_unsigned());
        }
    }
    Numeral::Integer(value, IntegerKind::Int128)
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Result<Numeral, String> {
    let length = suffix.strip_prefix('u').or(suffix.strip_suffix('u'));
    let signed_kinds = match length.unwrap_or(suffix) {
        "wb" => return Ok(Numeral::BitInt(magnitude(digits, radix, 128)?, length.is_none())),
        length => kinds_of_length(length.as_bytes())
            .ok_or_else(|| format!("invalid suffix '{suffix}' on an integer constant"))?,
    };
    let value = magnitude(digits, radix, 64)? as u64;
    Ok(typed_integer(value, radix, length.is_some(), signed_kinds))
}

fn magnitude(digits: &str, radix: u32, bits: u32) -> Result<u128, String> {
    match u128::from_str_radix(digits, radix) {
        Ok(value) if value.leading_zeros() + bits >= 128 => Ok(value),
        Err(error) if *error.kind() != std::num::IntErrorKind::PosOverflow => {
            Err(format!("invalid digits in an integer constant of base {radix}"))
        }
        _ => Err(format!("the integer constant does not fit in {bits} bits")),
    }
}

fn float(long_double: FloatFormat, digits: &str, suffix: &str) -> Result<Numeral, String> {
    let kind = match suffix {
        "d" => FloatKind::Double,
        "w" => FloatKind::LongDouble,
        "df" | "dd" | "dl" => {
            return Err(format!("floating constants with the suffix '{suffix}' are not supported"));
        }
        _ => FloatKind::of_suffix(suffix).ok_or_else(|| format!("invalid suffix '{suffix}' on a floating constant"))?,
    };
    // A constant has the precision in which its type's operations take place.
    let format = if kind == FloatKind::Float16 { FloatFormat::Single } else { kind.format(long_double) };
    let value = Float::parse(format, digits).ok_or("malformed floating constant")?;
    Ok(Numeral::Float(value, kind))
}

/// What is wrong with a literal that has a value all the same.
pub(crate) type Doubt = Option<String>;

/// What the prefix of a character constant or a string literal says.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Encoding {
    Plain,
    Utf8,
    Utf16,
    Utf32,
    Wide,
}

impl Encoding {
    /// The encoding of a literal, and what lies between its quotes.
    pub fn split<'a>(spelling: &'a [u8], options: &Options) -> (Encoding, Cow<'a, [u8]>) {
        let (encoding, prefix) = match spelling {
            [b'u', b'8', ..] => (Encoding::Utf8, 2),
            [b'u', ..] => (Encoding::Utf16, 1),
            [b'U', ..] => (Encoding::Utf32, 1),
            [b'L', ..] if options.short_wchar => (Encoding::Utf16, 1),
            [b'L', ..] => (Encoding::Wide, 1),
            _ => (Encoding::Plain, 0),
        };
        let [b'R', b'"', raw @ .., b'"'] = &spelling[prefix..] else {
            return (encoding, spelling.get(prefix + 1..spelling.len() - 1).unwrap_or(&[]).into());
        };
        // A raw string's text is the same as an ordinary one's in which each backslash is doubled.
        let margin = memchr::memchr(b'(', raw).map_or(0, |delimiter| delimiter + 1);
        let pieces: Vec<_> = raw[margin..raw.len() - margin].split(|&byte| byte == b'\\').collect();
        (encoding, pieces.join(&b"\\\\"[..]).into())
    }

    /// The bytes in one code unit.
    pub fn width(self) -> usize {
        match self {
            Encoding::Plain | Encoding::Utf8 => 1,
            Encoding::Utf16 => 2,
            Encoding::Utf32 | Encoding::Wide => 4,
        }
    }

    fn push_unit(self, unit: u32, out: &mut Vec<u8>) {
        out.extend_from_slice(&unit.to_le_bytes()[..self.width()]);
    }

    fn push_character(self, character: char, out: &mut Vec<u8>) {
        match self.width() {
            1 => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| self.push_unit(unit.into(), out)),
            _ => self.push_unit(character.into(), out),
        }
    }

    /// Appends the code units for the text between a literal's quotes.
    pub fn decode(self, mut text: &[u8], out: &mut Vec<u8>) -> Result<Doubt, String> {
        let mut doubt = None;
        loop {
            let (plain, rest) = text.split_at(memchr::memchr(b'\\', text).unwrap_or(text.len()));
            if self.width() == 1 {
                out.extend_from_slice(plain);
            } else {
                // Bytes that are not UTF-8 are taken for Latin-1.
                for chunk in plain.utf8_chunks() {
                    let characters = chunk.valid().chars().chain(chunk.invalid().iter().map(|&byte| char::from(byte)));
                    characters.for_each(|character| self.push_character(character, out));
                }
            }
            let [_, escape @ ..] = rest else { return Ok(doubt) };
            text = &escape[self.escape(escape, out, &mut doubt)?..];
        }
    }

    /// Appends what the text after a backslash stands for, and returns how many bytes of it that took.
    fn escape(self, text: &[u8], out: &mut Vec<u8>, doubt: &mut Doubt) -> Result<usize, String> {
        let digits = |skip: usize, radix: u32, most: usize| {
            let digits = text[skip..].iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            digits.fold((0u32, skip), |(value, end), digit| (value.wrapping_mul(radix).wrapping_add(digit), end + 1))
        };
        let (unit, length) = match *text.first().ok_or("a backslash ends the literal")? {
            b'0'..=b'7' => digits(0, 8, 3),
            b'x' => Some(digits(1, 16, usize::MAX)).filter(|&(_, end)| end > 1).ok_or("'\\x' has no digits")?,
            letter @ (b'u' | b'U') => {
                let count = if letter == b'u' { 4 } else { 8 };
                let (code, end) = digits(1, 16, count);
                let character =
                    char::from_u32(code).filter(|_| end > count).ok_or("invalid universal character name")?;
                if code < 0xa0 && !"$@`".contains(character) {
                    *doubt = Some("a universal character name cannot stand for a basic character".to_owned());
                }
                self.push_character(character, out);
                return Ok(end);
            }
            b'e' | b'E' => (27, 1),
            other => (memchr::memchr(other, b"abtnvfr").map_or(other.into(), |index| index as u32 + 7), 1),
        };
        if unit == text[0].into() && length == 1 && !b"\\'\"?".iter().chain(GNU_ESCAPES).any(|&it| it == text[0]) {
            *doubt = Some(format!("unknown escape sequence '\\{}'", text[0].escape_ascii()));
        } else if u64::from(unit) >> (8 * self.width()) != 0 {
            *doubt = Some("an escape sequence is out of the range of its character type".to_owned());
        }
        self.push_unit(unit, out);
        Ok(length)
    }
}

/// Beside the escape character, GCC lets brackets and `%` be escaped, for editors' sake.
const GNU_ESCAPES: &[u8] = b"eE([{%";

/// Whether the spelling of a character constant or a string has an escape that ISO C lacks.
pub(crate) fn has_gnu_escape(spelling: &[u8]) -> bool {
    let is_raw = spelling.split(|&byte| matches!(byte, b'"' | b'\'')).next().is_some_and(|it| it.ends_with(b"R"));
    let mut bytes = spelling.iter();
    let mut escapes = std::iter::from_fn(|| bytes.find(|&&byte| byte == b'\\').and_then(|_| bytes.next()));
    !is_raw && escapes.any(|letter| GNU_ESCAPES.contains(letter))
}

/// A character constant.
pub(crate) struct Character {
    pub value: i64,
    pub kind: IntegerKind,
    /// Whether it has more than one code unit.
    pub is_multiple: bool,
    pub doubt: Doubt,
}

pub(crate) fn character(spelling: &[u8], options: &Options) -> Result<Character, String> {
    let (encoding, text) = Encoding::split(spelling, options);
    let mut bytes = Vec::new();
    let doubt = encoding.decode(&text, &mut bytes)?;
    let last = bytes.rchunks(encoding.width()).next().ok_or("empty character constant")?;
    let last = last.iter().rev().fold(0, |value, &byte| value << 8 | i128::from(byte));
    let is_multiple = bytes.len() > encoding.width();
    let (value, kind) = match encoding {
        Encoding::Plain if is_multiple => {
            (bytes.iter().fold(0, |value, &byte| value << 8 | i128::from(byte)), IntegerKind::Int)
        }
        Encoding::Utf8 if is_multiple => return Err("a 'u8' character constant must be one byte".into()),
        Encoding::Plain if options.unsigned_char => (last, IntegerKind::Int),
        Encoding::Plain => (IntegerKind::SignedChar.wrap(last), IntegerKind::Int),
        Encoding::Utf8 => (last, IntegerKind::UnsignedChar),
        Encoding::Utf16 => (last, IntegerKind::UnsignedShort),
        Encoding::Wide if options.target.description().wchar_is_signed => (last, IntegerKind::Int),
        Encoding::Utf32 | Encoding::Wide => (last, IntegerKind::UnsignedInt),
    };
    Ok(Character { value: kind.wrap(value) as i64, kind, is_multiple, doubt })
}
