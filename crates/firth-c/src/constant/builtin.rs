//! Builtins whose arguments are constant.

use super::{Constant, Evaluator, Float, Number};
use crate::tree::{BinaryOp, Builtin, ExprId, Search, UnaryOp};
use crate::types::{IntegerKind, Type};

impl Evaluator<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[ExprId], ty: Type) -> Option<Constant> {
        let unit = self.unit;
        let result = match (builtin, arguments) {
            (Builtin::Identity | Builtin::Expect, &[value, ref others @ ..]) => {
                return self.value(value).filter(|_| others.iter().all(|&other| !unit.expressions[other].has_effects));
            }
            (Builtin::Fabs, &[value]) => return Some(float_constant(self.float(value)?.with_sign(false))),
            (Builtin::RealPart | Builtin::ImaginaryPart, &[value]) => {
                let Constant::Complex(parts) = self.value(value)? else { return None };
                return Some(Constant::Real(parts[usize::from(builtin == Builtin::ImaginaryPart)]));
            }
            (Builtin::Conjugate, &[value]) => return self.unary(UnaryOp::Complement, value),
            (Builtin::Copysign, &[magnitude, sign]) => {
                return Some(float_constant(self.float(magnitude)?.with_sign(self.float(sign)?.is_negative())));
            }
            // In code, the optimizer may yet find the value.
            (Builtin::ConstantP, &[value]) if self.skips_commas => self.real(value).map(|_| 1)?,
            // What is not known by now cannot be waited for in an initializer.
            (Builtin::ConstantP, &[value]) if self.reads_const_objects => self.real(value).is_some().into(),
            (Builtin::SignBit, &[value]) => self.float(value)?.is_negative().into(),
            (Builtin::QuietLess { or_equal }, &[left, right]) => {
                let order = self.float(left)?.compare(self.float(right)?);
                order.is_some_and(|order| order.is_lt() || or_equal && order.is_eq()).into()
            }
            (Builtin::Search(search), &[text, sought, ref rest @ ..]) => {
                let null = Constant::Real(Number::from_bits(0, ty, &unit.types));
                return self
                    .search(search, text, sought, rest.first().copied())?
                    .map_or(Some(null), |index| self.value(text)?.displaced(index as i128));
            }
            (Builtin::Strlen, &[text]) => unit.c_string(text)?.len() as i128,
            (Builtin::Strcmp, &[left, right]) => unit.c_string(left)?.cmp(unit.c_string(right)?) as i128,
            (Builtin::Memcmp, &[left, right, size]) => {
                let size = usize::try_from(self.integer(size)?).ok()?;
                unit.string_bytes(left)?.get(..size)?.cmp(unit.string_bytes(right)?.get(..size)?) as i128
            }
            (Builtin::WouldOverflow(op), &[left, right, result])
                if !unit.expressions[result].has_effects && unit.named_bits(result).is_none() =>
            {
                let (left, right) = (self.narrow_integer(left)?, self.narrow_integer(right)?);
                let exact = match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Subtract => left - right,
                    _ => left.checked_mul(right)?,
                };
                let (ty, kind) = (unit.type_of(result), unit.types.integer(unit.type_of(result))?);
                (!kind.holds(exact) || kind.wrap_to(unit.types.width(ty), exact) != exact).into()
            }
            (_, &[value]) if unit.types.is_integer(ty) => match self.real(value)? {
                Number::Integer(value, kind) => count_bits(builtin, value, kind)?,
                Number::Float(_) => return None,
            },
            _ => return None,
        };
        Some(Constant::Real(Number::integer(result, unit.types.integer(ty)?)))
    }

    /// Where a search of a string literal ends, or `Some(None)` if it finds nothing.
    fn search(&mut self, search: Search, text: ExprId, sought: ExprId, size: Option<ExprId>) -> Option<Option<usize>> {
        let unit = self.unit;
        let bytes = match size {
            Some(size) => unit.string_bytes(text)?.get(..usize::try_from(self.integer(size)?).ok()?)?,
            None => &unit.string_bytes(text)?[..=unit.c_string(text)?.len()],
        };
        if unit.expressions[sought].has_effects || unit.expressions[text].has_effects {
            return None;
        }
        Some(match search {
            Search::First => memchr::memchr(self.integer(sought)? as u8, bytes),
            Search::Last => memchr::memrchr(self.integer(sought)? as u8, bytes),
            Search::Substring => memchr::memmem::find(bytes, unit.c_string(sought)?),
        })
    }

    fn float(&mut self, expr: ExprId) -> Option<Float> {
        if let Number::Float(value) = self.real(expr)? { Some(value) } else { None }
    }

    /// An integer of at most 64 bits.
    fn narrow_integer(&mut self, expr: ExprId) -> Option<i128> {
        self.integer(expr).filter(|_| self.unit.types.size_of(self.unit.type_of(expr)) <= 8)
    }
}

fn float_constant(value: Float) -> Constant {
    Constant::Real(Number::Float(value))
}

/// The builtins of one integer.
fn count_bits(builtin: Builtin, value: i128, kind: IntegerKind) -> Option<i128> {
    let (bits, unused) = (kind.to_unsigned().wrap(value) as u128, 128 - kind.bits());
    Some(match builtin {
        Builtin::Abs => value.wrapping_abs(),
        Builtin::ByteSwap => (bits.swap_bytes() >> unused) as i128,
        Builtin::LeadingZeros => (bits.leading_zeros() - unused).into(),
        Builtin::TrailingZeros => bits.trailing_zeros().min(kind.bits()).into(),
        Builtin::LeadingSignBits => ((value ^ value >> 127).leading_zeros() - unused - 1).into(),
        Builtin::FirstSet if bits == 0 => 0,
        Builtin::FirstSet => (bits.trailing_zeros() + 1).into(),
        Builtin::IsAscii => (bits < 0x80).into(),
        Builtin::IsDigit => u8::try_from(bits).is_ok_and(|byte| byte.is_ascii_digit()).into(),
        Builtin::ToAscii => value & 0x7f,
        Builtin::Popcount => bits.count_ones().into(),
        Builtin::Parity => (bits.count_ones() & 1).into(),
        _ => return None,
    })
}
