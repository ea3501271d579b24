//! Constants, and the operations that go by their names.

use std::collections::HashMap;
use std::ffi::c_char;
use std::sync::LazyLock;

use firth::ir::{Builder, Flags, Node, Op, Payload, Type};

use super::{FirthBuilder, FirthValue, value};
use crate::arguments::*;
use crate::module::{FirthSymbol, to_symbol};
use crate::objects::Outcome;
use crate::types::{FirthType, to_type};

/// An operation with the promises that follow its name, as in `add nsw`.
fn to_op(words: &str) -> Outcome<(Op, Flags)> {
    static NAMED: LazyLock<HashMap<&str, Op>> = LazyLock::new(|| Op::ALL.iter().map(|&op| (op.name(), op)).collect());
    const PROMISES: [Flags; 5] =
        [Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP, Flags::EXACT, Flags::NON_ZERO, Flags::FAST_MATH];
    let (name, rest) = words.split_once(' ').unwrap_or((words, ""));
    let op = *NAMED.get(name).ok_or_else(|| format!("there is no operation `{name}`"))?;
    if op.is_terminator() || op.is_leaf() || !matches!(op.info().payload, Payload::None | Payload::Number) {
        return Err(format!("`{name}` has a function of its own").into());
    }
    let flags = to_flags(Flags::NAMED, rest, "flag")?;
    if PROMISES.into_iter().fold(flags, Flags::without) != Flags::NONE {
        return Err(format!("`{rest}` is no promise about an operation").into());
    }
    Ok((op, flags))
}

fn plain_op(words: &str) -> Outcome<Op> {
    match to_op(words)? {
        (op, Flags::NONE) => Ok(op),
        (op, _) => Err(format!("`{}` takes no flags here", op.name()).into()),
    }
}

/// What the builder puts together from other operations.
fn composite<'f>(name: &str) -> Option<fn(&mut Builder<'f>, Node, Node) -> Node> {
    Some(match name {
        "sgt" => Builder::sgt,
        "sge" => Builder::sge,
        "ugt" => Builder::ugt,
        "uge" => Builder::uge,
        "fgt" => Builder::fgt,
        "fge" => Builder::fge,
        "rotr" => Builder::rotate_right,
        "uadd_overflows" => Builder::uadd_overflows,
        "usub_overflows" => Builder::usub_overflows,
        "dot_pairs" => Builder::dot_pairs,
        "sum_distances" => Builder::sum_distances,
        "concat" => Builder::concat,
        _ => return None,
    })
}

/// A parameter, counted from zero.
#[unsafe(no_mangle)]
pub extern "C" fn firth_param(builder: FirthBuilder, index: usize) -> FirthValue {
    value(builder, |it| Ok(it.builder.param(index)))
}

/// An integer constant, in each lane if the type is a vector.
#[unsafe(no_mangle)]
pub extern "C" fn firth_int(builder: FirthBuilder, ty: FirthType, number: i64) -> FirthValue {
    value(builder, |it| Ok(it.builder.int_in_lanes(to_type(ty)?, number)))
}

/// A `FIRTH_F32` constant.
#[unsafe(no_mangle)]
pub extern "C" fn firth_f32(builder: FirthBuilder, number: f32) -> FirthValue {
    value(builder, |it| Ok(it.builder.f32(number)))
}

/// A `FIRTH_F64` constant.
#[unsafe(no_mangle)]
pub extern "C" fn firth_f64(builder: FirthBuilder, number: f64) -> FirthValue {
    value(builder, |it| Ok(it.builder.f64(number)))
}

/// A constant of any type, from the low and the high half of its bits. A wider vector repeats them.
#[unsafe(no_mangle)]
pub extern "C" fn firth_bits(builder: FirthBuilder, ty: FirthType, low: u64, high: u64) -> FirthValue {
    value(builder, |it| Ok(it.builder.bits(to_type(ty)?, u128::from(high) << 64 | u128::from(low))))
}

/// Some value of a type, not known which.
#[unsafe(no_mangle)]
pub extern "C" fn firth_undef(builder: FirthBuilder, ty: FirthType) -> FirthValue {
    value(builder, |it| Ok(it.builder.undef(to_type(ty)?)))
}

/// The address of a function or of data.
#[unsafe(no_mangle)]
pub extern "C" fn firth_symbol_address(builder: FirthBuilder, symbol: FirthSymbol) -> FirthValue {
    value(builder, |it| Ok(it.builder.symbol_address(to_symbol(it.module, symbol)?)))
}

/// An operation of one operand, by its name in IR text, such as `"fneg"`; or `"neg"` or `"not"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_unary(builder: FirthBuilder, name: *const c_char, operand: FirthValue) -> FirthValue {
    value(builder, |it| {
        let operand = it.value(operand)?;
        match unsafe { text(name) }? {
            "neg" => Ok(it.builder.ineg(operand)),
            "not" => Ok(it.builder.not(operand)),
            name => to_op(name).map(|(op, flags)| it.builder.unary_with(op, flags, operand)),
        }
    })
}

/// An operation of two operands, such as `"slt"` or `"add nsw"`. Besides those of IR text there are `"sgt"`, `"sge"`,
/// `"ugt"`, `"uge"`, `"fgt"`, `"fge"`, `"rotr"`, `"uadd_overflows"` and `"usub_overflows"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_binary(
    builder: FirthBuilder,
    name: *const c_char,
    left: FirthValue,
    right: FirthValue,
) -> FirthValue {
    value(builder, |it| {
        let (name, left, right) = (unsafe { text(name) }?, it.value(left)?, it.value(right)?);
        match composite(name) {
            Some(build) => Ok(build(&mut it.builder, left, right)),
            None => to_op(name).map(|(op, flags)| it.builder.binary_with(op, flags, left, right)),
        }
    })
}

/// `"sdiv"`, `"udiv"`, `"srem"` or `"urem"`, which traps where the plain operation is undefined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_trapping_division(
    builder: FirthBuilder,
    name: *const c_char,
    dividend: FirthValue,
    divisor: FirthValue,
) -> FirthValue {
    value(builder, |it| {
        let op = plain_op(unsafe { text(name) }?)?;
        Ok(it.builder.trapping_division(op, it.value(dividend)?, it.value(divisor)?))
    })
}

/// A conversion, such as `"sext"`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_convert(
    builder: FirthBuilder,
    name: *const c_char,
    ty: FirthType,
    operand: FirthValue,
) -> FirthValue {
    value(builder, |it| Ok(it.builder.convert(plain_op(unsafe { text(name) }?)?, to_type(ty)?, it.value(operand)?)))
}

/// Another operation, such as `"select"`, `"alloca"` or `"reference"`. `ty` is that of its result, or zero if it has
/// none. `number` is the lane or the alignment that it takes, or zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_operation(
    builder: FirthBuilder,
    name: *const c_char,
    ty: FirthType,
    operands: *const FirthValue,
    count: usize,
    number: u64,
) -> FirthValue {
    value(builder, |it| {
        let (op, operands) = unsafe { (plain_op(text(name)?)?, it.values(operands, count)?) };
        Ok(it.builder.operation(op, if ty == 0 { Type::Void } else { to_type(ty)? }, &operands, number))
    })
}
