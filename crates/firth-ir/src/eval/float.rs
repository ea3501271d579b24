//! Operations on floats, in software, so that the result does not depend on the machine that compiles.

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::Outcome;
use crate::{Flags, Op, Type};

/// Evaluates `body` with `Format` naming the software float for `ty`.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format => $body; F32 Single, F64 Double, F80 X87DoubleExtended; Quad)
    };
    ($ty:expr, $format:ident => $body:expr; $($variant:ident $software:ty),*; $last:ty) => {
        match $ty {
            $(Type::$variant => {
                type $format = $software;
                $body
            })*
            _ => {
                type $format = $last;
                $body
            }
        }
    };
}

pub(super) use with_format;

/// The bits of the float of type `ty` that is nearest to a decimal number.
pub fn parse_float(ty: Type, text: &str) -> Option<u128> {
    with_format!(ty, Format => text.parse::<Format>().ok().map(Float::to_bits))
}

/// Applies `op` to operands of type `from`. An operation on one operand ignores `b`.
pub(super) fn evaluate(op: Op, flags: Flags, ty: Type, from: Type, a: u128, b: u128) -> Outcome {
    let sign = 1 << (from.bits() - 1);
    match op {
        Op::FNeg => Outcome::Value(a ^ sign),
        Op::FAbs => Outcome::Value(a & !sign),
        Op::CopySign => Outcome::Value(a & !sign | b & sign),
        Op::SIntToFloat => with_format!(ty, Format => rounded(Format::from_i128(from.signed(a)))),
        Op::UIntToFloat => with_format!(ty, Format => rounded(Format::from_u128(a))),
        _ if from == Type::F80 && !(is_canonical_x87(a) && is_canonical_x87(b)) => Outcome::Unknown,
        Op::Sqrt => square_root(ty, a),
        Op::FloatToFloat => with_format!(from, Source => with_format!(ty, Format => {
            rounded(FloatConvert::<Format>::convert(Source::from_bits(a), &mut false))
        })),
        _ => with_format!(from, Format => apply(op, flags, ty, Format::from_bits(a), Format::from_bits(b))),
    }
}

/// `a * b + c`, rounded once.
pub(super) fn multiply_add(ty: Type, operands: [u128; 3]) -> Outcome {
    if ty == Type::F80 && !operands.into_iter().all(is_canonical_x87) {
        return Outcome::Unknown;
    }
    with_format!(ty, Format => {
        let [a, b, c] = operands.map(Format::from_bits);
        let result = a.mul_add(b, c);
        if result.value.is_nan() { Outcome::AtRunTime(result.value.to_bits()) } else { rounded(result) }
    })
}

/// Whether the explicit integer bit agrees with the exponent. The x87 rejects most encodings in which it does not.
fn is_canonical_x87(bits: u128) -> bool {
    (bits >> 63 & 1 == 1) == (bits >> 64 & 0x7fff != 0)
}

fn apply<F: Float>(op: Op, flags: Flags, ty: Type, a: F, b: F) -> Outcome {
    let test = |holds: bool| match is_invalid_test(op, flags, a, b) {
        true => Outcome::AtRunTime(holds.into()),
        false => Outcome::Value(holds.into()),
    };
    let result = match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FEq => return test(a == b),
        Op::FNe => return test(a != b),
        Op::FLt => return test(a < b),
        Op::FLe => return test(a <= b),
        Op::FUnordered => return test(a.is_nan() || b.is_nan()),
        Op::Floor => a.round_to_integral(Round::TowardNegative),
        Op::Ceiling => a.round_to_integral(Round::TowardPositive),
        Op::RoundToZero => a.round_to_integral(Round::TowardZero),
        Op::RoundToEven => a.round_to_integral(Round::NearestTiesToEven),
        Op::FMin | Op::FMax if a.is_nan() || b.is_nan() => a + b,
        Op::FMin | Op::FMax => {
            let is_less = a < b || a == b && a.is_negative();
            Status::OK.and(if is_less == (op == Op::FMin) { a } else { b })
        }
        Op::FloatToSInt | Op::FloatToUInt | Op::SaturateToSInt | Op::SaturateToUInt => {
            let (width, is_signed) = (ty.bits() as usize, matches!(op, Op::FloatToSInt | Op::SaturateToSInt));
            // The software saturates, but cannot do so to a sign alone, which holds -1 or 0.
            let whole = match (is_signed, width) {
                (true, 1) => (-a).to_u128(1),
                (true, _) => a.to_i128(width).map(|value| value as u128),
                (false, _) => a.to_u128(width),
            };
            let must_fit = matches!(op, Op::FloatToSInt | Op::FloatToUInt);
            return Outcome::unless(must_fit && whole.status.contains(Status::INVALID_OP), whole.value & ty.mask());
        }
        _ => return Outcome::Unknown,
    };
    if !result.value.is_nan() {
        return rounded(result);
    }
    // SSE passes on the first NaN, made quiet, and makes a negative one if there is none.
    let passed_on = [a, b].into_iter().find(|operand| operand.is_nan());
    Outcome::AtRunTime(passed_on.map_or((-F::NAN).to_bits(), |nan| nan.to_bits() | F::NAN.to_bits()))
}

/// Whether a comparison raises "invalid": any does for a signalling NaN, and one for order does for every NaN.
pub(super) fn is_invalid_test<F: Float>(op: Op, flags: Flags, a: F, b: F) -> bool {
    let signals = matches!(op, Op::FLt | Op::FLe) && !flags.has(Flags::QUIET | Flags::FAST_MATH);
    [a, b].into_iter().any(|operand| operand.is_signaling() || (signals && operand.is_nan()))
}

fn rounded<F: Float>(result: StatusAnd<F>) -> Outcome {
    let raises =
        result.status.intersects(Status::INVALID_OP | Status::DIV_BY_ZERO | Status::OVERFLOW | Status::UNDERFLOW);
    if raises { Outcome::AtRunTime(result.value.to_bits()) } else { Outcome::Value(result.value.to_bits()) }
}

/// IEEE 754 fixes every bit of a square root that is a number, so the host's serves.
pub(super) fn square_root(ty: Type, a: u128) -> Outcome {
    let (single, double) = (f32::from_bits(a as u32), f64::from_bits(a as u64));
    match ty {
        Type::F32 if single >= 0.0 => Outcome::Value(single.sqrt().to_bits().into()),
        Type::F64 if double >= 0.0 => Outcome::Value(double.sqrt().to_bits().into()),
        Type::F32 => {
            Outcome::AtRunTime(if single.is_nan() { a } else { (-Single::NAN).to_bits() } | Single::NAN.to_bits())
        }
        Type::F64 => {
            Outcome::AtRunTime(if double.is_nan() { a } else { (-Double::NAN).to_bits() } | Double::NAN.to_bits())
        }
        _ => Outcome::Unknown,
    }
}
