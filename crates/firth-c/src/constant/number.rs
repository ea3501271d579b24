//! Arithmetic on real and complex constants.

use std::cmp::Ordering;

use super::Float;
use crate::tree::BinaryOp;
use crate::types::{FloatFormat, IntegerKind, Type, Types};

/// A real constant, which knows its representation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    /// Always within the range of its kind; see [`IntegerKind::wrap`].
    Integer(i128, IntegerKind),
    Float(Float),
}

impl Number {
    pub fn integer(value: i128, kind: IntegerKind) -> Number {
        Number::Integer(kind.wrap(value), kind)
    }

    pub fn truth(value: bool) -> Number {
        Number::Integer(value.into(), IntegerKind::Int)
    }

    /// The number that has these bits in a real or pointer type.
    pub fn from_bits(bits: u128, ty: Type, types: &Types) -> Number {
        match types.float(ty) {
            Some(kind) => Number::Float(Float { format: kind.format(types.long_double), bits }),
            None => Number::integer(bits as i128, types.integer(ty).unwrap_or(IntegerKind::UnsignedLong)),
        }
    }

    pub fn bits(self) -> u128 {
        match self {
            Number::Integer(value, _) => value as u128,
            Number::Float(value) => value.bits,
        }
    }

    pub fn is_zero(self) -> bool {
        match self {
            Number::Integer(value, _) => value == 0,
            Number::Float(value) => value.is_zero(),
        }
    }

    /// Zero, in the same representation.
    pub fn zeroed(self) -> Number {
        match self {
            Number::Integer(_, kind) => Number::Integer(0, kind),
            Number::Float(value) => Number::Float(Float { bits: 0, ..value }),
        }
    }

    pub fn negated(self) -> Number {
        match self {
            Number::Integer(value, kind) => Number::integer(value.wrapping_neg(), kind),
            Number::Float(value) => Number::Float(value.negated()),
        }
    }

    /// Converts to a real or pointer type.
    pub fn converted(self, ty: Type, types: &Types) -> Number {
        if let Some(kind) = types.float(ty) {
            return Number::Float(self.to_float(kind.format(types.long_double)));
        }
        match (self, types.integer(ty).unwrap_or(IntegerKind::UnsignedLong)) {
            (_, IntegerKind::Bool) => Number::Integer((!self.is_zero()).into(), IntegerKind::Bool),
            (Number::Integer(value, _), kind) => Number::integer(value, kind),
            (Number::Float(value), kind) => Number::integer(value.to_integer(kind), kind),
        }
    }

    fn to_float(self, format: FloatFormat) -> Float {
        match self {
            Number::Integer(value, kind) => Float::from_integer(format, value, kind.is_signed()),
            Number::Float(value) => value.converted(format),
        }
    }

    pub fn compare(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Number::Integer(left, kind), Number::Integer(right, _)) if kind.is_signed() => Some(left.cmp(&right)),
            (Number::Float(left), Number::Float(right)) => left.compare(right),
            _ => Some(self.bits().cmp(&other.bits())),
        }
    }

    /// `None` if the operation is undefined or does not apply.
    pub fn binary(self, op: BinaryOp, other: Number) -> Option<Number> {
        match (self, other) {
            _ if op.is_comparison() => Some(Number::truth(satisfies(op, self.compare(other)))),
            (Number::Integer(left, kind), Number::Integer(right, _)) => {
                Some(Number::integer(integer_arithmetic(op, left, right, kind)?, kind))
            }
            (Number::Float(left), Number::Float(right)) => left.arithmetic(op, right).map(Number::Float),
            _ => None,
        }
    }
}

/// Whether operands in this order satisfy a comparison.
pub(super) fn satisfies(op: BinaryOp, order: Option<Ordering>) -> bool {
    match op {
        BinaryOp::Equal => order == Some(Ordering::Equal),
        BinaryOp::Less => order.is_some_and(Ordering::is_lt),
        BinaryOp::LessEqual => order.is_some_and(Ordering::is_le),
        BinaryOp::Greater => order.is_some_and(Ordering::is_gt),
        BinaryOp::GreaterEqual => order.is_some_and(Ordering::is_ge),
        _ => order != Some(Ordering::Equal),
    }
}

fn integer_arithmetic(op: BinaryOp, left: i128, right: i128, kind: IntegerKind) -> Option<i128> {
    let signed = kind.is_signed();
    Some(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide | BinaryOp::Remainder if right == 0 => return None,
        BinaryOp::Divide if signed => left.wrapping_div(right),
        BinaryOp::Divide => (left as u128 / right as u128) as i128,
        BinaryOp::Remainder if signed => left.wrapping_rem(right),
        BinaryOp::Remainder => (left as u128 % right as u128) as i128,
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight if right < 0 => return None,
        // Like GCC, shift all the bits out when the count is too large.
        BinaryOp::ShiftRight if signed => left >> right.min(127),
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight if right > 127 => 0,
        BinaryOp::ShiftLeft => left << right,
        BinaryOp::ShiftRight => (left as u128 >> right) as i128,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        _ => return None,
    })
}

/// Arithmetic on complex numbers. An operand without an imaginary part is real, and no zero is made up for it, as that
/// would spoil infinities and signed zeros (C17 G.5).
pub(super) fn complex_arithmetic(
    op: BinaryOp,
    (a, b): (Number, Option<Number>),
    (c, d): (Number, Option<Number>),
) -> Option<[Number; 2]> {
    use BinaryOp::{Add, Divide, Multiply, Subtract};
    let products = |w: Number, x, op, y: Number, z| w.binary(Multiply, x)?.binary(op, y.binary(Multiply, z)?);
    Some(match (op, b, d) {
        (Add | Subtract, Some(b), Some(d)) => [a.binary(op, c)?, b.binary(op, d)?],
        (Add | Subtract, Some(b), None) => [a.binary(op, c)?, b],
        (Add, None, Some(d)) => [a.binary(op, c)?, d],
        (Subtract, None, Some(d)) => [a.binary(op, c)?, d.negated()],
        (Multiply | Divide, Some(b), None) => [a.binary(op, c)?, b.binary(op, c)?],
        (Multiply, None, Some(d)) => [a.binary(op, c)?, a.binary(op, d)?],
        // GCC divides integers by Smith's method too, though the ratio is truncated.
        (Divide, b, Some(d @ Number::Integer(second, _))) if let Number::Integer(first, _) = c => {
            let b = b.unwrap_or(a.zeroed());
            let is_steep = first.unsigned_abs() < second.unsigned_abs();
            let [a, b, c, d] = if is_steep { [b, a, d, c] } else { [a, b, c, d] };
            let ratio = d.binary(Divide, c)?;
            let plus = |x: Number, y: Number| x.binary(Add, y.binary(Multiply, ratio)?);
            let scaled = a.binary(Multiply, ratio)?;
            let imaginary = if is_steep { scaled.binary(Subtract, b) } else { b.binary(Subtract, scaled) }?;
            [plus(a, b)?.binary(Divide, plus(c, d)?)?, imaginary.binary(Divide, plus(c, d)?)?]
        }
        (Multiply | Divide, b, Some(d)) => {
            // The widest format keeps the intermediate products from overflowing or losing digits.
            let in_format = |number, format| match number {
                Number::Float(value) => Number::Float(value.converted(format)),
                integer => integer,
            };
            let format = if let Number::Float(value) = a { value.format } else { FloatFormat::Quad };
            let [a, b, c, d] = [a, b.unwrap_or(a.zeroed()), c, d].map(|part| in_format(part, FloatFormat::Quad));
            let compute = |[a, b, c, d]: [Number; 4]| {
                Some(if op == Multiply {
                    [products(a, c, Subtract, b, d)?, products(a, d, Add, b, c)?]
                } else {
                    let norm = products(c, c, Add, d, d)?;
                    [products(a, c, Add, b, d)?.binary(op, norm)?, products(b, c, Subtract, a, d)?.binary(op, norm)?]
                })
            };
            let mut parts = compute([a, b, c, d])?;
            if parts.iter().all(|&part| part.compare(part).is_none()) {
                parts =
                    recovered(op, [a, b, c, d].map(|part| part.to_float(FloatFormat::Quad)), compute).unwrap_or(parts);
            }
            parts.map(|part| in_format(part, format))
        }
        _ => return None,
    })
}

/// The infinity or zero that annex G (G.5.1) wants of a product or quotient whose parts have both come out as NaNs.
///
/// An infinite operand is replaced by its direction, so (inf + NaN i) becomes (1 + 0i), and the result is scaled back.
fn recovered(
    op: BinaryOp,
    [a, b, c, d]: [Float; 4],
    compute: impl Fn([Number; 4]) -> Option<[Number; 2]>,
) -> Option<[Number; 2]> {
    let (infinity, whole) = (Float::infinity(a.format), |value| Float::from_integer(a.format, value, true));
    let is_infinite = |part: Float| part.with_sign(false) == infinity;
    let (left, right) = (is_infinite(a) || is_infinite(b), is_infinite(c) || is_infinite(d));
    let direction = |part: Float, of_infinity: bool| {
        let keeps = !of_infinity && part.is_finite();
        Number::Float(if keeps { part } else { whole(is_infinite(part).into()).with_sign(part.is_negative()) })
    };
    let directions = [direction(a, left), direction(b, left), direction(c, right), direction(d, right)];
    let (parts, scale) = match op {
        BinaryOp::Multiply if left || right => (compute(directions)?, infinity),
        BinaryOp::Divide if c.is_zero() && d.is_zero() => {
            ([a, b].map(Number::Float), infinity.with_sign(c.is_negative()))
        }
        BinaryOp::Divide if left && c.is_finite() && d.is_finite() => (compute(directions)?, infinity),
        BinaryOp::Divide if right && a.is_finite() && b.is_finite() => (compute(directions)?, whole(0)),
        _ => return None,
    };
    let scaled = |part: Number| part.binary(BinaryOp::Multiply, Number::Float(scale));
    Some([scaled(parts[0])?, scaled(parts[1])?])
}
