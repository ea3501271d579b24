//! Operations on integers of any width, held in 128 bits and extended with zeros.

use super::Outcome;
use crate::{Flags, Op, Type};

/// Applies `op` to operands of type `from`. An operation on one operand ignores `b`.
pub(super) fn evaluate(op: Op, flags: Flags, ty: Type, from: Type, a: u128, b: u128) -> Outcome {
    let (width, signed_a, signed_b) = (from.bits(), from.signed(a), from.signed(b));
    let signed_fits = |exact: Option<i128>| exact.is_some_and(|exact| from.signed(exact as u128) == exact);
    let unsigned_fits = |exact: Option<u128>| exact.is_some_and(|exact| exact <= from.mask());
    let promised = |bits: u128, signed: Option<i128>, unsigned: Option<u128>| {
        let is_broken = (flags.has(Flags::NO_SIGNED_WRAP) && !signed_fits(signed))
            || (flags.has(Flags::NO_UNSIGNED_WRAP) && !unsigned_fits(unsigned));
        Outcome::unless(is_broken, bits & ty.mask())
    };
    let bits = match op {
        Op::Add | Op::PtrAdd => return promised(a.wrapping_add(b), signed_a.checked_add(signed_b), a.checked_add(b)),
        Op::Sub => return promised(a.wrapping_sub(b), signed_a.checked_sub(signed_b), a.checked_sub(b)),
        Op::Mul => return promised(a.wrapping_mul(b), signed_a.checked_mul(signed_b), a.checked_mul(b)),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => return divide(op, flags, ty, a, b),
        Op::Shl | Op::LShr | Op::AShr => return shift(op, flags, ty, a, b),
        Op::LeadingZeros | Op::TrailingZeros if a == 0 => {
            return Outcome::unless(flags.has(Flags::NON_ZERO), width.into());
        }
        Op::UMulHigh => high_product(width, a, b),
        // Read as unsigned, a negative factor is too large by 2^width, which adds the other factor to the high half.
        Op::SMulHigh => high_product(width, a, b)
            .wrapping_sub(if signed_a < 0 { b } else { 0 })
            .wrapping_sub(if signed_b < 0 { a } else { 0 }),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::RotateLeft => {
            let amount = (b % u128::from(width)) as u32;
            a << amount | a >> ((width - amount) % width)
        }
        Op::SMin => signed_a.min(signed_b) as u128,
        Op::SMax => signed_a.max(signed_b) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::Abs => signed_a.unsigned_abs(),
        Op::LeadingZeros => (a.leading_zeros() - (128 - width)).into(),
        Op::TrailingZeros => a.trailing_zeros().into(),
        Op::PopCount => a.count_ones().into(),
        Op::ByteSwap => a.swap_bytes() >> (128 - 8 * from.bytes()),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::SLt => (signed_a < signed_b).into(),
        Op::SLe => (signed_a <= signed_b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SAddOverflows => (!signed_fits(signed_a.checked_add(signed_b))).into(),
        Op::SSubOverflows => (!signed_fits(signed_a.checked_sub(signed_b))).into(),
        Op::SMulOverflows => (!signed_fits(signed_a.checked_mul(signed_b))).into(),
        Op::UMulOverflows => (!unsigned_fits(a.checked_mul(b))).into(),
        Op::ZeroExtend | Op::Truncate => a,
        Op::SignExtend => signed_a as u128,
        _ => return Outcome::Unknown,
    };
    Outcome::Value(bits & ty.mask())
}

fn divide(op: Op, flags: Flags, ty: Type, a: u128, b: u128) -> Outcome {
    let is_signed = matches!(op, Op::SDiv | Op::SRem);
    if b == 0 || (is_signed && b == ty.mask() && a == 1 << (ty.bits() - 1)) {
        return Outcome::Trap;
    }
    let (quotient, remainder) = match is_signed {
        true => ((ty.signed(a) / ty.signed(b)) as u128, (ty.signed(a) % ty.signed(b)) as u128),
        false => (a / b, a % b),
    };
    match op {
        Op::SRem | Op::URem => Outcome::Value(remainder & ty.mask()),
        _ => Outcome::unless(flags.has(Flags::EXACT) && remainder != 0, quotient & ty.mask()),
    }
}

fn shift(op: Op, flags: Flags, ty: Type, a: u128, amount: u128) -> Outcome {
    if amount >= ty.bits().into() {
        return Outcome::Poison(if op == Op::AShr && ty.signed(a) < 0 { ty.mask() } else { 0 });
    }
    if op == Op::Shl {
        let bits = a << amount & ty.mask();
        let is_broken = (flags.has(Flags::NO_SIGNED_WRAP) && ty.signed(bits) >> amount != ty.signed(a))
            || (flags.has(Flags::NO_UNSIGNED_WRAP) && bits >> amount != a);
        return Outcome::unless(is_broken, bits);
    }
    let bits = if op == Op::LShr { a >> amount } else { (ty.signed(a) >> amount) as u128 & ty.mask() };
    Outcome::unless(flags.has(Flags::EXACT) && a >> amount << amount != a, bits)
}

/// The high half of the unsigned product.
fn high_product(width: u32, a: u128, b: u128) -> u128 {
    if width <= 64 {
        return (a * b) >> width;
    }
    let (low, high) = (|value: u128| value & u128::from(u64::MAX), |value: u128| value >> 64);
    let first = high(a) * low(b) + high(low(a) * low(b));
    let second = low(a) * high(b) + low(first);
    high(a) * high(b) + high(first) + high(second)
}
