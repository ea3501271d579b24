//! Literals as expressions.

use super::Parser;
use crate::check::{Parsed, fail, warning};
use crate::constant::Number;
use crate::diagnostic::Warning;
use crate::literal::{self, Encoding, Numeral};
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Token, TokenKind};
use crate::tree::{ExprId, ExprKind, StringLiteral};
use crate::types::{FloatKind, IntegerKind, Type};

impl Parser<'_, '_> {
    pub(super) fn number(&mut self) -> Parsed<ExprId> {
        let Token { name, location, .. } = self.advance();
        let read =
            literal::number_for(self.checker.preprocessor.context.names.bytes(name), self.checker.types().long_double);
        let (numeral, imaginary) = read.map_err(|message| self.checker.error(location, message))?;
        let is_long_long =
            matches!(self.checker.preprocessor.context.names.bytes(name), [.., b'l' | b'L', b'l' | b'L']);
        let (number, ty) = match numeral {
            Numeral::Integer(value, IntegerKind::Int128)
                if self.options().standard < Standard::C99 && !is_long_long =>
            {
                warning!(self.checker, Other, location, "this decimal constant is unsigned only before C99");
                (Number::Integer(value.into(), IntegerKind::UnsignedLong), IntegerKind::UnsignedLong.ty())
            }
            Numeral::Integer(value, kind) => (Number::Integer(value.into(), kind), kind.ty()),
            Numeral::BitInt(_, _) if imaginary => fail!(self.checker, location, "a '_BitInt' cannot be imaginary"),
            Numeral::BitInt(value, signed) => {
                let width = (128 - value.leading_zeros()).max(1) + u32::from(signed);
                let ty = self.checker.bit_int_type(width.into(), signed, location)?;
                return Ok(self.checker.constant(Number::from_bits(value, ty, self.types()), ty, location));
            }
            Numeral::Float(value, kind) => {
                if !value.is_finite() {
                    warning!(self.checker, Overflow, location, "the constant is too large for '{}'", kind.spelling());
                }
                (Number::Float(value), kind.ty())
            }
        };
        let (spelling, is_float) =
            (self.checker.preprocessor.context.names.bytes(name), matches!(number, Number::Float(_)));
        if is_float && matches!(spelling, [b'0', b'x' | b'X', ..]) {
            self.checker.feature(location, Standard::C99, "hexadecimal floating constants");
        } else if is_float && matches!(spelling, [.., b'q' | b'Q' | b'w' | b'W' | b'd' | b'D']) {
            self.checker.extension(location, "this suffix");
        } else if is_float
            && !matches!(self.types().float(ty), Some(FloatKind::Float | FloatKind::Double | FloatKind::LongDouble))
        {
            self.checker.feature(location, Standard::C23, "this suffix");
        } else if ty == IntegerKind::Int128.ty() {
            warning!(self.checker, Constraint, location, "the constant is too large for any signed type of ISO C");
        } else if self.options().standard < Standard::C99
            && self.types().integer(ty).is_some_and(|kind| kind.rank() == IntegerKind::LongLong.rank())
        {
            warning!(self.checker, LongLong, location, "ISO C does not have 'long long' before C99");
        }
        if let [b'0', b'b' | b'B', ..] = self.checker.preprocessor.context.names.bytes(name) {
            self.checker.feature(location, Standard::C23, "binary constants");
        }
        let real = self.checker.evaluation_type(ty);
        let mut value = self.checker.constant(number, real, location);
        if imaginary {
            self.checker.extension(location, "imaginary constants");
            let (zero, complex) =
                (self.checker.constant(number.zeroed(), real, location), self.checker.unit.types.complex_of(real));
            value = self.checker.make(ExprKind::MakeComplex(zero, value), complex, location);
        }
        Ok(self.checker.with_excess_precision(value, ty))
    }

    pub(super) fn character(&mut self) -> Parsed<ExprId> {
        let Token { name, location, .. } = self.advance();
        let read = literal::character(self.checker.preprocessor.context.names.bytes(name), self.options());
        let character = read.map_err(|message| self.checker.error(location, message))?;
        if character.is_multiple {
            warning!(self.checker, Multichar, location, "the character constant has more than one character");
        }
        if let Some(doubt) = character.doubt {
            warning!(self.checker, Constraint, location, "{doubt}");
        }
        self.note_escapes(name, location);
        Ok(self.checker.integer(character.value, character.kind.ty(), location))
    }

    /// Notes, for `-pedantic`, the escapes of a literal that only GNU C has.
    fn note_escapes(&mut self, spelling: Name, location: Location) {
        if self.checker.may_warn(Warning::Pedantic)
            && literal::has_gnu_escape(self.checker.preprocessor.context.names.bytes(spelling))
        {
            self.checker.extension(location, "this escape sequence");
        }
    }

    /// Joins adjacent string literals. The bytes have no terminator.
    fn string_bytes(&mut self) -> Parsed<(Encoding, Vec<u8>)> {
        let mut pieces = smallvec::SmallVec::<[Token; 4]>::new();
        let mut encoding = Encoding::Plain;
        while self.token.kind == TokenKind::String {
            let piece = self.advance();
            match Encoding::split(self.checker.preprocessor.context.names.bytes(piece.name), self.options()).0 {
                Encoding::Plain => {}
                prefixed if encoding == Encoding::Plain || encoding == prefixed => encoding = prefixed,
                _ => fail!(self.checker, piece.location, "string literals with different prefixes cannot be joined"),
            }
            pieces.push(piece);
        }
        if pieces.is_empty() {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        for piece in pieces {
            self.note_escapes(piece.name, piece.location);
            let text = Encoding::split(self.checker.preprocessor.context.names.bytes(piece.name), self.options()).1;
            bytes.reserve(text.len() + 1);
            if let Some(doubt) =
                encoding.decode(&text, &mut bytes).map_err(|message| self.checker.error(piece.location, message))?
            {
                warning!(self.checker, Constraint, piece.location, "{doubt}");
            }
        }
        Ok((encoding, bytes))
    }

    pub(super) fn string(&mut self) -> Parsed<ExprId> {
        let location = self.token.location;
        let (encoding, mut bytes) = self.string_bytes()?;
        bytes.resize(bytes.len() + encoding.width(), 0);
        let element = match encoding {
            Encoding::Utf8 if self.is_c23() => IntegerKind::UnsignedChar.ty(),
            Encoding::Plain | Encoding::Utf8 => self.types().char,
            Encoding::Utf16 => IntegerKind::UnsignedShort.ty(),
            Encoding::Wide if self.checker.types().target.wchar_is_signed => Type::INT,
            Encoding::Utf32 | Encoding::Wide => Type::UNSIGNED,
        };
        let most = if self.options().standard < Standard::C99 { 509 } else { 4095 };
        if bytes.len() / encoding.width() > most + 1 {
            warning!(self.checker, OverlengthStrings, location, "ISO C only promises strings of {most} characters");
        }
        let string =
            self.checker.unit.strings.push(StringLiteral { bytes, width: encoding.width() as u8, is_object: false });
        Ok(self.checker.string_reference(string, element, location))
    }

    /// A string that is meant for the compiler or the assembler.
    pub(super) fn narrow_string(&mut self) -> Parsed<String> {
        let location = self.token.location;
        let (encoding, bytes) = self.string_bytes()?;
        if encoding.width() != 1 {
            fail!(self.checker, location, "a wide string cannot be used here");
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A string of any width that is meant for the user.
    pub(super) fn message_string(&mut self) -> Parsed<String> {
        let (_, mut bytes) = self.string_bytes()?;
        bytes.retain(|&byte| byte != 0);
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A string that names a symbol or a section.
    pub(super) fn string_as_name(&mut self) -> Parsed<Name> {
        let location = self.token.location;
        let text = self.narrow_string()?;
        if text.is_empty() || text.contains('\0') {
            fail!(self.checker, location, "this name must not be empty or hold a null character");
        }
        Ok(self.checker.intern(&text))
    }
}
