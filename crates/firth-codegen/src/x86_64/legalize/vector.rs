//! Which vector operations the processor has, and expansions of the others. The last resort is lane by lane.

use firth_ir::{Builder, Effect, Function, Node, Op, Type, Typing};

use super::{
    Expansion, Extension, InstructionSet, Operation, choose_extreme, conversion, magnitude, rotate_by_shifts, shuffle,
    splat_constant,
};
use crate::x86_64::intrinsic::Intrinsic;
use crate::x86_64::isa::Op as X;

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
        (Op::Mul, _) => [None, Some(X::Pmullw), Some(X::Pmulld), None],
        (Op::SMulHigh, _) => [None, Some(X::Pmulhw), None, None],
        (Op::UMulHigh, _) => [None, Some(X::Pmulhuw), None, None],
        (Op::Shl, _) => [None, Some(X::Psllw), Some(X::Pslld), Some(X::Psllq)],
        (Op::LShr, _) => [None, Some(X::Psrlw), Some(X::Psrld), Some(X::Psrlq)],
        (Op::AShr, _) => [None, Some(X::Psraw), Some(X::Psrad), None],
        (Op::SMin, _) => [Some(X::Pminsb), Some(X::Pminsw), Some(X::Pminsd), None],
        (Op::SMax, _) => [Some(X::Pmaxsb), Some(X::Pmaxsw), Some(X::Pmaxsd), None],
        (Op::UMin, _) => [Some(X::Pminub), Some(X::Pminuw), Some(X::Pminud), None],
        (Op::UMax, _) => [Some(X::Pmaxub), Some(X::Pmaxuw), Some(X::Pmaxud), None],
        (Op::Abs, _) => [Some(X::Pabsb), Some(X::Pabsw), Some(X::Pabsd), None],
        (Op::Eq, _) => [Some(X::Pcmpeqb), Some(X::Pcmpeqw), Some(X::Pcmpeqd), Some(X::Pcmpeqq)],
        (Op::SLt, _) => [Some(X::Pcmpgtb), Some(X::Pcmpgtw), Some(X::Pcmpgtd), Some(X::Pcmpgtq)],
        _ => return None,
    };
    by_width
        .get(ty.lane().bytes().ilog2() as usize)?
        .filter(|inst| inst.extension().is_none_or(|needed| set.has(needed)))
}

/// Whether selection has a pattern for `op` on operands of type `ty`, if the registers hold those.
fn is_selected(op: Op, ty: Type, set: InstructionSet) -> bool {
    match (op, op.info().typing) {
        (Op::FMulAdd, _) => set.has(Extension::Fma),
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
            conversion::expansion(op, from, ty).or(Some(by_lanes))
        }
        _ if is_split(op, ty, set) => Some(by_halves),
        Op::Shl | Op::LShr | Op::AShr if !is_uniform() => {
            Some(if has_lane_shifts(op, ty, set) { shift_each_lane } else { by_lanes })
        }
        _ if is_selected(op, from, set) => None,
        _ => short_expansion(op, from, set).or(Some(by_lanes)),
    }
}

/// The value in every lane of `node`, if it is such a constant.
pub fn uniform_lane(function: &Function, node: Node) -> Option<u128> {
    let mut lanes = function.constant_lanes(node)?;
    lanes.next().filter(|&first| lanes.all(|lane| lane == first))
}

/// One instruction, whose operands may be vectors of any lanes.
pub(super) fn instruction(builder: &mut Builder<'_>, op: X, ty: Type, operands: &[Node]) -> Node {
    builder.operation(Op::Intrinsic, ty, operands, Intrinsic::payload(op))
}

pub(super) fn instruction_with(builder: &mut Builder<'_>, op: X, ty: Type, operands: &[Node], immediate: u8) -> Node {
    let immediate = builder.int(Type::I32, immediate.into());
    instruction(builder, op, ty, &[operands, &[immediate]].concat())
}

/// One half of `vector`. No rule runs here, so this sees through what has put it together.
pub(super) fn half_of(builder: &mut Builder<'_>, vector: Node, which: usize) -> Node {
    let mut data = *builder.function.node(vector);
    if data.op == Op::Freeze {
        data = *builder.function.node(data.operand(0));
    }
    match (data.op, data.constant()) {
        (_, Some(bits)) => builder.bits(data.ty.half(), bits),
        (Op::Concat, _) => data.operand(which),
        (Op::Splat, _) => builder.convert(Op::Splat, data.ty.half(), data.operand(0)),
        _ => builder.half(vector, which),
    }
}

fn by_halves(builder: &mut Builder<'_>, Operation { node, op, ty, .. }: Operation) -> Node {
    let operands = builder.function.operands(node).to_vec();
    let [low, high] = [0, 1].map(|which| {
        let part =
            |&operand: &Node| if builder.ty(operand).is_wide() { half_of(builder, operand, which) } else { operand };
        let parts: Vec<Node> = operands.iter().map(part).collect();
        builder.operation(op, ty.half(), &parts, 0)
    });
    builder.concat(low, high)
}

/// Reads or replaces a lane in the half that has it.
fn in_one_half(builder: &mut Builder<'_>, Operation { node, op, left, right, from, .. }: Operation) -> Node {
    let (lane, count) = (builder.function.node(node).payload, u64::from(from.half().lanes()));
    let which = (lane / count) as usize;
    let half = half_of(builder, left, which);
    if op == Op::ExtractLane {
        return extract(builder, half, lane % count);
    }
    let mut halves = [half_of(builder, left, 1 - which); 2];
    halves[which] = builder.operation(Op::InsertLane, from.half(), &[half, right], lane % count);
    builder.concat(halves[0], halves[1])
}

fn shift_each_lane(builder: &mut Builder<'_>, Operation { op, ty, left, right, .. }: Operation) -> Node {
    instruction(builder, lane_shift(op, ty).expect("only these shifts are expanded so"), ty, &[left, right])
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

pub(super) fn extract(builder: &mut Builder<'_>, vector: Node, index: u64) -> Node {
    builder.operation(Op::ExtractLane, builder.ty(vector).lane(), &[vector], index)
}

/// A vector that is put together lane by lane.
pub(super) fn assemble(
    builder: &mut Builder<'_>,
    ty: Type,
    mut lane: impl FnMut(&mut Builder<'_>, u64) -> Node,
) -> Node {
    (0..ty.lanes().into()).fold(builder.function.undef(ty), |vector, index| {
        let value = lane(builder, index);
        builder.operation(Op::InsertLane, ty, &[vector, value], index)
    })
}

fn by_lanes(builder: &mut Builder<'_>, Operation { node, op, ty, .. }: Operation) -> Node {
    let operands = builder.function.operands(node).to_vec();
    assemble(builder, ty, |builder, index| {
        let scalars: Vec<Node> = operands.iter().map(|&operand| extract(builder, operand, index)).collect();
        if !op.is_test() {
            return builder.operation(op, ty.lane(), &scalars, 0);
        }
        let holds = builder.binary(op, scalars[0], scalars[1]);
        builder.convert(Op::SignExtend, ty.lane(), holds)
    })
}
