//! Which vector operations the processor has, and expansions of the others. The last resort is lane by lane.

use firth_ir::{Builder, Effect, Function, Node, Op, Type, Typing};

use super::{
    Expansion, Extension, InstructionSet, Operation, choose_extreme, conversion, magnitude, rotate_by_shifts, shuffle,
    splat_constant, uniform_lane,
};
use crate::machine::legalize::float;
use crate::machine::legalize::vector::{by_halves, by_lanes, in_one_half, swizzle_in_memory};
use crate::x86_64::intrinsic::Intrinsic;
use crate::x86_64::isa::{Inst, Op as X, Size};

/// The one instruction for `op` on operands of type `ty`. That for "less" has its operands exchanged, and those for
/// shifts take one amount for all lanes.
pub fn lane_instruction(op: Op, ty: Type, set: InstructionSet) -> Option<X> {
    let as_floats = ty.is_wide() && !set.has(Extension::Avx2);
    let by_width = match (op, ty.lane()) {
        (Op::Sqrt, Type::F32) => return Some(X::Sqrtps),
        (Op::Sqrt, Type::F64) => return Some(X::Sqrtpd),
        (Op::SIntToFloat, Type::I32) => return Some(X::Cvtdq2ps),
        (Op::FloatToSInt, Type::F32) => return Some(X::Cvttps2dq),
        (Op::DotPairs, _) => return Some(X::Pmaddwd),
        (Op::SumDistances, _) => return Some(X::Psadbw),
        (Op::And, _) => return Some(if as_floats { X::Andps } else { X::Pand }),
        (Op::Or, _) => return Some(if as_floats { X::Orps } else { X::Por }),
        (Op::Xor, _) => return Some(if as_floats { X::Xorps } else { X::Pxor }),
        (Op::Add, _) => [X::Paddb, X::Paddw, X::Paddd, X::Paddq].map(Some),
        (Op::Sub, _) => [X::Psubb, X::Psubw, X::Psubd, X::Psubq].map(Some),
        (Op::Mul, _) => [None, Some(X::Pmullw), Some(X::Pmulld), Some(X::Pmullq)],
        (Op::SMulHigh, _) => [None, Some(X::Pmulhw), None, None],
        (Op::UMulHigh, _) => [None, Some(X::Pmulhuw), None, None],
        (Op::Shl, _) => [None, Some(X::Psllw), Some(X::Pslld), Some(X::Psllq)],
        (Op::LShr, _) => [None, Some(X::Psrlw), Some(X::Psrld), Some(X::Psrlq)],
        (Op::AShr, _) => [None, Some(X::Psraw), Some(X::Psrad), Some(X::Psraq)],
        (Op::SMin, _) => [Some(X::Pminsb), Some(X::Pminsw), Some(X::Pminsd), Some(X::Pminsq)],
        (Op::SMax, _) => [Some(X::Pmaxsb), Some(X::Pmaxsw), Some(X::Pmaxsd), Some(X::Pmaxsq)],
        (Op::UMin, _) => [Some(X::Pminub), Some(X::Pminuw), Some(X::Pminud), Some(X::Pminuq)],
        (Op::UMax, _) => [Some(X::Pmaxub), Some(X::Pmaxuw), Some(X::Pmaxud), Some(X::Pmaxuq)],
        (Op::Abs, _) => [Some(X::Pabsb), Some(X::Pabsw), Some(X::Pabsd), Some(X::Pabsq)],
        (Op::RotateLeft, _) => [None, None, Some(X::Prolvd), Some(X::Prolvq)],
        (Op::Eq, _) => [Some(X::Pcmpeqb), Some(X::Pcmpeqw), Some(X::Pcmpeqd), Some(X::Pcmpeqq)],
        (Op::SLt, _) => [Some(X::Pcmpgtb), Some(X::Pcmpgtw), Some(X::Pcmpgtd), Some(X::Pcmpgtq)],
        _ => return None,
    };
    by_width.get(ty.lane().bytes().ilog2() as usize)?.filter(|&inst| {
        let has_length = !inst.has_only_evex() || ty.is_extra_wide() || set.has(Extension::Avx512vl);
        has_length && inst.extension().is_none_or(|needed| set.has(needed))
    })
}

/// Whether selection has a pattern for `op` on operands of type `ty`, if the registers hold those.
fn is_selected(op: Op, ty: Type, set: InstructionSet) -> bool {
    match (op, op.info().typing) {
        (Op::FMulAdd, _) => set.has(Extension::Fma),
        _ if op == Op::Swizzle || float::expansion::<()>(op).is_some() => false,
        (Op::Bitcast, _) | (_, Typing::Float | Typing::FloatTest | Typing::Special) => true,
        _ => (op, ty.lane()) == (Op::Mul, Type::I32) || lane_instruction(op, ty, set).is_some(),
    }
}

/// Whether `op` on the wide type `ty` must be done on each half.
fn is_split(op: Op, ty: Type, set: InstructionSet) -> bool {
    let is_on_floats = matches!(op.info().typing, Typing::Float | Typing::FloatTest | Typing::Conversion);
    let is_in_avx = is_on_floats || matches!(op, Op::And | Op::Or | Op::Xor | Op::Select);
    ty.is_wide() && !set.has(if is_in_avx { Extension::Avx } else { Extension::Avx2 })
}

/// Whether an instruction does `op` on 512 bits at once. A comparison of those would give a mask register.
fn is_whole(op: Op, from: Type, set: InstructionSet) -> bool {
    let has_evex = |op: X| {
        let inst = Inst { vex: true, ..Inst::new(op, Size::Z) }.encodable();
        inst.op.evex().is_some() && inst.extensions().all(|needed| set.has(needed))
    };
    match op {
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMulAdd | Op::FNeg | Op::FAbs | Op::CopySign => true,
        Op::Splat => from.bits() >= 32 || set.has(Extension::Avx512bw),
        Op::Select => from == Type::Bool,
        _ => lane_instruction(op, from, set).is_some_and(has_evex),
    }
}

/// The expansion of `op` into a few vector operations, if there is one.
fn short_expansion(op: Op, ty: Type, set: InstructionSet) -> Option<Expansion> {
    let has = |op| is_selected(op, ty, set);
    Some(match (op, ty.lane()) {
        (Op::Ne, _) if has(Op::Eq) => compare_indirectly,
        (Op::ULe, _) if has(Op::UMin) => compare_by_minimum,
        (Op::SLe | Op::ULt | Op::ULe, _) if has(Op::SLt) => compare_indirectly,
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax, _) if has(Op::SLt) => choose_extreme,
        (Op::Abs, _) if has(Op::AShr) => magnitude,
        (Op::RotateLeft, _) if has(Op::Shl) => rotate_by_shifts,
        (Op::Mul, Type::I64) => multiply_quadwords,
        (Op::UMulHigh, Type::I32) => high_product,
        (Op::SMulHigh, Type::I32) if set.has(Extension::Sse41) => high_product,
        _ if rounds_at_once(op, set) => round,
        (Op::Swizzle, _) if set.has(Extension::Ssse3) => swizzle,
        (Op::FMin | Op::FMax, _) => return float::expansion(op),
        _ => return None,
    })
}

/// Whether `op` on operands of type `ty` takes a few instructions at most. A shift must have one amount for all lanes.
pub fn has_vector_op(op: Op, ty: Type, set: InstructionSet) -> bool {
    // A conversion that keeps the width is asked about by either of its types.
    let converts = matches!(op, Op::SIntToFloat | Op::FloatToSInt) && ty.lane().bits() == 32;
    converts || is_selected(op, ty, set) || short_expansion(op, ty, set).is_some()
}

/// Whether the conversion `op` between vectors with as many lanes takes a few instructions at most.
pub fn has_vector_conversion(op: Op, from: Type, to: Type, set: InstructionSet) -> bool {
    if from.bits() == to.bits() { is_selected(op, from, set) } else { conversion::expansion(op, from, to).is_some() }
}

/// The instruction that shifts each lane by its own amount.
fn lane_shift(op: Op, ty: Type) -> Option<X> {
    Some(match (op, ty.lane()) {
        (Op::Shl, Type::I32) => X::Psllvd,
        (Op::Shl, Type::I64) => X::Psllvq,
        (Op::LShr, Type::I32) => X::Psrlvd,
        (Op::LShr, Type::I64) => X::Psrlvq,
        (Op::AShr, Type::I32) => X::Psravd,
        _ => return None,
    })
}

/// Whether one instruction does the shift `op` by an amount for each lane.
pub fn has_lane_shifts(op: Op, ty: Type, set: InstructionSet) -> bool {
    set.has(Extension::Avx2) && lane_shift(op, ty).is_some()
}

pub(super) fn expansion(function: &Function, operation: Operation) -> Option<Expansion> {
    let Operation { op, ty, from, right, set, .. } = operation;
    let is_uniform = || function.op(right) == Op::Splat || uniform_lane(function, right).is_some();
    match op {
        Op::Shuffle => Some(shuffle::expand),
        Op::ExtractLane | Op::InsertLane => from.is_wide().then_some(in_one_half),
        Op::Bitcast | Op::Freeze | Op::Concat | Op::Half => None,
        _ if matches!(op.effect(), Effect::Reads | Effect::Writes) => None,
        _ if op.info().typing == Typing::Conversion && from.bits() != ty.bits() => {
            Some(match from.is_extra_wide() || ty.is_extra_wide() {
                true if from.is_wide() && ty.is_wide() => by_halves,
                true => by_lanes,
                false => conversion::expansion(op, from, ty).unwrap_or(by_lanes),
            })
        }
        _ if ty.is_extra_wide() && !is_whole(op, from, set) => Some(by_halves),
        _ if is_split(op, ty, set) => Some(by_halves),
        Op::Shl | Op::LShr | Op::AShr if !is_uniform() => {
            Some(if has_lane_shifts(op, ty, set) { shift_each_lane } else { by_lanes })
        }
        _ if is_selected(op, from, set) => None,
        Op::Swizzle => short_expansion(op, from, set).or(Some(swizzle_in_memory)),
        _ => short_expansion(op, from, set).or(float::expansion(op)).or(Some(by_lanes)),
    }
}

/// One instruction, whose operands may be vectors of any lanes.
pub(super) fn instruction(builder: &mut Builder<'_>, op: X, ty: Type, operands: &[Node]) -> Node {
    builder.operation(Op::Intrinsic, ty, operands, Intrinsic::payload(op))
}

pub(super) fn instruction_with(builder: &mut Builder<'_>, op: X, ty: Type, operands: &[Node], immediate: u8) -> Node {
    let immediate = builder.int(Type::I32, immediate.into());
    instruction(builder, op, ty, &[operands, &[immediate]].concat())
}

pub(super) fn sign_bits(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation) -> Node {
    instruction(builder, X::Pmovmskb, ty, &[left])
}

fn shift_each_lane(builder: &mut Builder<'_>, Operation { op, ty, left, right, .. }: Operation) -> Node {
    instruction(builder, lane_shift(op, ty).expect("only these shifts are expanded so"), ty, &[left, right])
}

/// The operations that round, in the order of the modes that an instruction's immediate names.
const ROUNDINGS: [Op; 4] = [Op::RoundToEven, Op::Floor, Op::Ceiling, Op::RoundToZero];

pub(super) fn rounds_at_once(op: Op, set: InstructionSet) -> bool {
    ROUNDINGS.contains(&op) && set.has(Extension::Sse41)
}

pub(super) fn round(builder: &mut Builder<'_>, Operation { op, ty, left, .. }: Operation) -> Node {
    const NEVER_INEXACT: u8 = 8;
    let mode = ROUNDINGS.iter().position(|&known| known == op).expect("only these are expanded so") as u8;
    let (op, operands) = match (ty.lane(), ty.is_vector()) {
        (Type::F32, true) => (X::Roundps, &[left][..]),
        (_, true) => (X::Roundpd, &[left][..]),
        (Type::F32, false) => (X::Roundss, &[left, left][..]),
        (_, false) => (X::Roundsd, &[left, left][..]),
    };
    instruction_with(builder, op, ty, operands, mode | NEVER_INEXACT)
}

/// The instruction gives zero for an index whose top bit is set, and the saturating sum sets that in each above 15.
fn swizzle(builder: &mut Builder<'_>, Operation { ty, left, right, .. }: Operation) -> Node {
    let bias = splat_constant(builder, ty, 0x70);
    let indices = instruction(builder, X::Paddusb, ty, &[right, bias]);
    instruction(builder, X::Pshufb, ty, &[left, indices])
}

/// Long multiplication with digits of 32 bits.
fn multiply_quadwords(builder: &mut Builder<'_>, Operation { ty, left, right, .. }: Operation) -> Node {
    let digit = splat_constant(builder, ty, 32);
    let [left_high, right_high] = [left, right].map(|factor| builder.binary(Op::LShr, factor, digit));
    let pairs = [[left, right], [left_high, right], [left, right_high]];
    let [low, first, second] = pairs.map(|pair| instruction(builder, X::Pmuludq, ty, &pair));
    let middle = builder.binary(Op::Add, first, second);
    let middle = builder.binary(Op::Shl, middle, digit);
    builder.binary(Op::Add, low, middle)
}

/// The whole products of the even lanes and of the odd ones, and then their upper halves.
fn high_product(builder: &mut Builder<'_>, Operation { op, ty, left, right, .. }: Operation) -> Node {
    let multiply = if op == Op::SMulHigh { X::Pmuldq } else { X::Pmuludq };
    let odd = [left, right].map(|factor| instruction_with(builder, X::Pshufd, ty, &[factor], 0xf5));
    let products = [[left, right], odd].map(|factors| instruction(builder, multiply, ty, &factors));
    let upper = instruction_with(builder, X::Shufps, ty, &products, 0xdd);
    instruction_with(builder, X::Pshufd, ty, &[upper], 0xd8)
}

fn compare_by_minimum(builder: &mut Builder<'_>, Operation { left, right, .. }: Operation) -> Node {
    let least = builder.binary(Op::UMin, left, right);
    builder.binary(Op::Eq, least, left)
}

/// The processor compares only for "equal" and for signed "greater".
fn compare_indirectly(builder: &mut Builder<'_>, Operation { op, ty, left, right, .. }: Operation) -> Node {
    let opposite = match op {
        Op::Ne => builder.binary(Op::Eq, left, right),
        Op::SLe => builder.binary(Op::SLt, right, left),
        Op::ULe => builder.binary(Op::ULt, right, left),
        _ => {
            let sign = splat_constant(builder, ty, 1 << (ty.lane().bits() - 1));
            let [left, right] = [left, right].map(|value| builder.binary(Op::Xor, value, sign));
            return builder.binary(Op::SLt, left, right);
        }
    };
    builder.binary_int(Op::Xor, opposite, -1)
}
