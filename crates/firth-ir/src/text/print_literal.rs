//! Printing numbers, strings, names and positions.

use std::fmt::{self, Display, Formatter, Write};

use super::is_word_byte;
use crate::eval::lanes;
use crate::{Handle, Position, Symbol, Symbols, Type};

/// Writes each item with `write`, and commas between them.
pub(super) fn separated<T>(
    out: &mut Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        out.write_str(if index == 0 { "" } else { ", " })?;
        write(out, item)?;
    }
    Ok(())
}

/// A constant, without its type.
pub(super) struct Constant(pub Type, pub u128);

impl Display for Constant {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Constant(ty, bits) = *self;
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
        match ty {
            Type::Bool => write!(out, "{}", bits != 0),
            Type::F32 if single.is_finite() => write!(out, "{single:?}"),
            Type::F64 if double.is_finite() => write!(out, "{double:?}"),
            Type::Vector(..) => {
                out.write_char('<')?;
                separated(out, lanes(ty, bits), |out, lane| Constant(ty.lane(), lane).fmt(out))?;
                out.write_char('>')
            }
            _ if ty.is_int() && ty.signed(bits).unsigned_abs() < 1 << 24 => write!(out, "{}", ty.signed(bits)),
            _ => write!(out, "{bits:#x}"),
        }
    }
}

/// Bytes in quotes. All but printable ASCII is a backslash and two hexadecimal digits.
pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02x}")?,
            }
        }
        out.write_char('"')
    }
}

/// A symbol's name, or its number if the names are not at hand.
pub(super) struct SymbolName<'a>(pub Option<&'a Symbols>, pub Symbol);

impl Display for SymbolName<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0.and_then(|symbols| symbols.get(self.1)).map(|data| &data.name) {
            Some(name) if !name.is_empty() && name.bytes().all(is_word_byte) => write!(out, "@{name}"),
            Some(name) => write!(out, "@{}", Quoted(name.as_bytes())),
            None => self.1.fmt(out),
        }
    }
}

/// A position after a word, if it is known.
pub(super) struct Located(pub &'static str, pub Position);

impl Display for Located {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Located(word, position) = *self;
        if position == Position::NONE {
            return Ok(());
        }
        write!(out, " {word} {}:{}:{}", position.file().index(), position.line(), position.column())
    }
}

/// Writes, each after a space, the names of the flags for which `is_set` holds.
pub(super) fn write_flags<T: Copy>(
    out: &mut Formatter<'_>,
    named: &[(T, &str)],
    is_set: impl Fn(T) -> bool,
) -> fmt::Result {
    named.iter().filter(|entry| is_set(entry.0)).try_for_each(|entry| write!(out, " {}", entry.1))
}
