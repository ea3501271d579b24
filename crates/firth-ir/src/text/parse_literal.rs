//! Parsing numbers, strings, names, positions, types and constants.

use super::cursor::{Cursor, Result};
use crate::eval::{from_lanes, parse_float};
use crate::{FileId, Handle, Lane, Position, Symbol, Type};

impl Cursor<'_> {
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
                true if !lanes.ends_with(&lanes[..lanes.len() - ty.narrow().lanes() as usize]) => {
                    Err(self.error(start, "the halves of a wide constant must be equal; join others with `concat`"))
                }
                true => Ok(from_lanes(ty, lanes)),
                false => Err(self.error(start, format!("`{ty}` has {} lanes", ty.lanes()))),
            };
        }
        self.accept(|token| scalar_bits(ty, token)).ok_or_else(|| self.expected(&format!("a value of type `{ty}`")))
    }
}

pub(super) fn type_named(name: &str) -> Option<Type> {
    if let Some((lane, lanes)) = name.split_once('x') {
        let lane = Lane::ALL.into_iter().find(|known| known.scalar().to_string() == lane)?;
        let narrow = lane.scalar().vector(128)?;
        return [narrow, narrow.doubled(), narrow.doubled().doubled()]
            .into_iter()
            .find(|ty| lanes.parse() == Ok(ty.lanes()));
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
