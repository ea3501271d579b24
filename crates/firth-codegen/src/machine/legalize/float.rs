//! Expansions of rounding, minima, maxima and saturating conversions, for scalars and vectors of any float type.
//!
//! Every step is exact, so the rounding mode does not matter.

use firth_ir::eval::evaluate;
use firth_ir::{Builder, Flags, Node, Op, Type};

use super::{Expansion, Operation, splat_constant};

/// A conversion of vectors must keep their width.
pub fn expansion<S: Copy>(op: Op) -> Option<Expansion<S>> {
    match op {
        Op::Floor | Op::Ceiling | Op::RoundToZero | Op::RoundToEven => Some(round),
        Op::FMin | Op::FMax => Some(extreme),
        Op::SaturateToSInt | Op::SaturateToUInt => Some(saturate),
        _ => None,
    }
}

fn constant(builder: &mut Builder<'_>, ty: Type, value: f64) -> Node {
    let double = [(Type::F64, value.to_bits().into())];
    let bits = evaluate(Op::FloatToFloat, Flags::NONE, ty.lane(), &double, 0).bits().expect("it is a number");
    splat_constant(builder, ty, bits)
}

/// Goes by way of an integer. From some magnitude on, every float is whole already.
fn round<S: Copy>(builder: &mut Builder<'_>, Operation { op, ty, left, .. }: Operation<S>) -> Node {
    let (int, fraction_bits) = match ty.lane() {
        Type::F32 => (Type::I32, 23),
        Type::F64 => (Type::I64, 52),
        Type::F80 => (Type::I64, 63),
        _ => (Type::I128, 112),
    };
    let int = if ty.is_vector() { ty.comparison() } else { int };
    let [zero, half, one, limit] = [0.0, 0.5, 1.0, 2f64.powi(fraction_bits)].map(|value| constant(builder, ty, value));
    let magnitude = builder.fabs(left);
    let is_small = builder.flt(magnitude, limit);
    let small = builder.select(is_small, magnitude, zero);
    let count = builder.float_to_signed(int, small);
    let mut whole = builder.signed_to_float(ty, count);
    let fraction = builder.fsub(small, whole);
    let goes_up = match op {
        Op::RoundToZero => None,
        Op::RoundToEven => {
            let (lowest, none) = (builder.int_in_lanes(int, 1), builder.int_in_lanes(int, 0));
            let parity = builder.and(count, lowest);
            let (is_odd, is_tie, is_above) =
                (builder.ine(parity, none), builder.feq(fraction, half), builder.flt(half, fraction));
            let is_odd_tie = builder.and(is_odd, is_tie);
            Some(builder.or(is_above, is_odd_tie))
        }
        _ => {
            let signed = builder.copy_sign(fraction, left);
            Some(if op == Op::Floor { builder.flt(signed, zero) } else { builder.flt(zero, signed) })
        }
    };
    if let Some(goes_up) = goes_up {
        let step = builder.select(goes_up, one, zero);
        whole = builder.fadd(whole, step);
    }
    // The addition makes a NaN quiet.
    let (rounded, large) = (builder.copy_sign(whole, left), builder.fadd(left, zero));
    builder.select(is_small, rounded, large)
}

fn extreme<S: Copy>(builder: &mut Builder<'_>, Operation { op, ty, left, right, .. }: Operation<S>) -> Node {
    let [if_less, otherwise] = if op == Op::FMin { [left, right] } else { [right, left] };
    // Two zeros are told apart by their signs.
    let [zero, one] = [0.0, 1.0].map(|value| constant(builder, ty, value));
    let sign = builder.copy_sign(one, left);
    let (is_negative, is_less, is_equal) =
        (builder.flt(sign, zero), builder.flt(left, right), builder.feq(left, right));
    let [of_equals, of_others] = [is_negative, is_less].map(|holds| builder.select(holds, if_less, otherwise));
    let ordered = builder.select(is_equal, of_equals, of_others);
    let (is_unordered, nan) = (builder.unordered(left, right), builder.fadd(left, right));
    builder.select(is_unordered, nan, ordered)
}

fn saturate<S: Copy>(builder: &mut Builder<'_>, Operation { op, ty, left, from, .. }: Operation<S>) -> Node {
    let is_signed = op == Op::SaturateToSInt;
    let greatest = ty.lane().mask() >> u32::from(is_signed);
    let end = 2f64.powi(greatest.count_ones() as i32);
    let [zero, low, high] = [0.0, if is_signed { -end } else { 0.0 }, end].map(|value| constant(builder, from, value));
    let is_not_low = builder.fle(low, left);
    let value = builder.select(is_not_low, left, zero);
    let is_not_high = builder.flt(value, high);
    let value = builder.select(is_not_high, value, zero);
    let converted = builder.convert(if is_signed { Op::FloatToSInt } else { Op::FloatToUInt }, ty, value);
    let (most, is_high) = (splat_constant(builder, ty, greatest), builder.fle(high, left));
    let result = builder.select(is_high, most, converted);
    if !is_signed {
        return result;
    }
    let (least, is_low) = (splat_constant(builder, ty, !greatest), builder.flt(left, low));
    builder.select(is_low, least, result)
}
