//! The operations that the C library or the runtime library does, and the small copies that it need not.

use firth_ir::{Lane, Op, Type};

/// The number of `memory_order_seq_cst`.
pub const SEQUENTIALLY_CONSISTENT: i64 = 5;

/// The function of the runtime library that does `op` from one type to another, if there is no instruction for it.
pub fn runtime_name(op: Op, from: Type, to: Type) -> Option<&'static str> {
    use Type::{F32, F64, F80, F128, I64, I128};
    let by_float =
        |float, names: [&'static str; 4]| Some(names[[F32, F64, F80, F128].iter().position(|&ty| ty == float)?]);
    match (op, from, to) {
        (Op::SIntToFloat, I128, _) => by_float(to, ["__floattisf", "__floattidf", "__floattixf", "__floattitf"]),
        (Op::UIntToFloat, I128, _) => {
            by_float(to, ["__floatuntisf", "__floatuntidf", "__floatuntixf", "__floatuntitf"])
        }
        (Op::FloatToSInt, _, I128) => by_float(from, ["__fixsfti", "__fixdfti", "__fixxfti", "__fixtfti"]),
        (Op::FloatToUInt, _, I128) => by_float(from, ["__fixunssfti", "__fixunsdfti", "__fixunsxfti", "__fixunstfti"]),
        (Op::FloatToFloat, _, F128) => by_float(from, ["__extendsftf2", "__extenddftf2", "__extendxftf2", ""]),
        (Op::FloatToFloat, F128, _) => by_float(to, ["__trunctfsf2", "__trunctfdf2", "__trunctfxf2", ""]),
        (Op::SIntToFloat, I64, F128) => Some("__floatditf"),
        (Op::UIntToFloat, I64, F128) => Some("__floatunditf"),
        (Op::FloatToSInt, F128, _) => Some("__fixtfdi"),
        (Op::FloatToUInt, F128, _) => Some("__fixunstfdi"),
        (Op::FAdd, F128, _) => Some("__addtf3"),
        (Op::FSub, F128, _) => Some("__subtf3"),
        (Op::FMul, F128, _) => Some("__multf3"),
        (Op::FDiv, F128, _) => Some("__divtf3"),
        (Op::Sqrt, F128, _) => Some("sqrtf128"),
        (Op::SDiv, I128, _) => Some("__divti3"),
        (Op::UDiv, I128, _) => Some("__udivti3"),
        (Op::SRem, I128, _) => Some("__modti3"),
        (Op::URem, I128, _) => Some("__umodti3"),
        _ => None,
    }
}

/// The function that compares two `f128`s. Its result relates to zero as they relate to each other.
pub fn quad_comparison(op: Op) -> &'static str {
    match op {
        Op::FEq => "__eqtf2",
        Op::FNe => "__netf2",
        Op::FLt => "__lttf2",
        Op::FLe => "__letf2",
        _ => "__unordtf2",
    }
}

/// The function for a `copy`, a `move` or a `fill`.
pub fn bulk_function(op: Op) -> &'static str {
    match op {
        Op::Copy => "memcpy",
        Op::Move => "memmove",
        _ => "memset",
    }
}

/// Accesses that cover `length` bytes: their offsets and types. The last may overlap the one before.
pub fn chunks(length: u64, widest: u64) -> impl Iterator<Item = (i32, Type)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let left = length.checked_sub(done).filter(|&left| left > 0)?;
        let overlapping = left.next_power_of_two().min(widest);
        let bytes = if overlapping <= length { overlapping } else { overlapping / 2 };
        let offset = done.min(length - bytes);
        done = offset + bytes;
        Some((offset as i32, if bytes == 16 { Type::Vector(Lane::I64, 2) } else { Type::int(8 * bytes as u32)? }))
    })
}
