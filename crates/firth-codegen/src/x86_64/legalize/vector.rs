//! Which vector operations the processor has, and expansions of the others. The last resort is lane by lane.

use firth_ir::{Builder, Function, Node, Op, Type, Typing};

use super::{
    Expansion, Extension, InstructionSet, Operation, choose_extreme, magnitude, rotate_by_shifts, splat_constant,
};
use crate::x86_64::isa::Op as X;

/// The one instruction for `op` on operands of type `ty`. That for "less" has its operands exchanged, and those for
/// shifts take one amount for all lanes.
pub fn lane_instruction(op: Op, ty: Type, set: InstructionSet) -> Option<X> {
    let newer = |inst| (set.has(Extension::Sse42)).then_some(inst);
    let by_width = match (op, ty.lane()) {
        (Op::Sqrt, Type::F32) => return Some(X::Sqrtps),
        (Op::Sqrt, Type::F64) => return Some(X::Sqrtpd),
        (Op::SIntToFloat, Type::I32) => return Some(X::Cvtdq2ps),
        (Op::FloatToSInt, Type::F32) => return Some(X::Cvttps2dq),
        (Op::And, _) => return Some(X::Pand),
        (Op::Or, _) => return Some(X::Por),
        (Op::Xor, _) => return Some(X::Pxor),
        (Op::Add, _) => [X::Paddb, X::Paddw, X::Paddd, X::Paddq].map(Some),
        (Op::Sub, _) => [X::Psubb, X::Psubw, X::Psubd, X::Psubq].map(Some),
        (Op::Mul, _) => [None, Some(X::Pmullw), newer(X::Pmulld), None],
        (Op::SMulHigh, _) => [None, Some(X::Pmulhw), None, None],
        (Op::UMulHigh, _) => [None, Some(X::Pmulhuw), None, None],
        (Op::Shl, _) => [None, Some(X::Psllw), Some(X::Pslld), Some(X::Psllq)],
        (Op::LShr, _) => [None, Some(X::Psrlw), Some(X::Psrld), Some(X::Psrlq)],
        (Op::AShr, _) => [None, Some(X::Psraw), Some(X::Psrad), None],
        (Op::SMin, _) => [newer(X::Pminsb), Some(X::Pminsw), newer(X::Pminsd), None],
        (Op::SMax, _) => [newer(X::Pmaxsb), Some(X::Pmaxsw), newer(X::Pmaxsd), None],
        (Op::UMin, _) => [Some(X::Pminub), newer(X::Pminuw), newer(X::Pminud), None],
        (Op::UMax, _) => [Some(X::Pmaxub), newer(X::Pmaxuw), newer(X::Pmaxud), None],
        (Op::Abs, _) => [newer(X::Pabsb), newer(X::Pabsw), newer(X::Pabsd), None],
        (Op::Eq, _) => [Some(X::Pcmpeqb), Some(X::Pcmpeqw), Some(X::Pcmpeqd), newer(X::Pcmpeqq)],
        (Op::SLt, _) => [Some(X::Pcmpgtb), Some(X::Pcmpgtw), Some(X::Pcmpgtd), newer(X::Pcmpgtq)],
        _ => return None,
    };
    *by_width.get(ty.lane().bytes().trailing_zeros() as usize)?
}

/// Whether selection has a pattern for `op` on operands of type `ty`.
fn is_selected(op: Op, ty: Type, set: InstructionSet) -> bool {
    let is_lanewise = matches!(op.info().typing, Typing::Int | Typing::IntTest | Typing::Conversion);
    !is_lanewise
        || op == Op::Bitcast
        || (op, ty.lane()) == (Op::Mul, Type::I32)
        || lane_instruction(op, ty, set).is_some()
}

/// The expansion of `op` into a few vector operations, if there is one.
fn short_expansion(op: Op, ty: Type, set: InstructionSet) -> Option<Expansion> {
    let has = |op| is_selected(op, ty, set);
    Some(match op {
        Op::Ne if has(Op::Eq) => compare_indirectly,
        Op::SLe | Op::ULt | Op::ULe if has(Op::SLt) => compare_indirectly,
        Op::SMin | Op::SMax | Op::UMin | Op::UMax if has(Op::SLt) => choose_extreme,
        Op::Abs if has(Op::AShr) => magnitude,
        Op::RotateLeft if has(Op::Shl) => rotate_by_shifts,
        _ => return None,
    })
}

/// Whether `op` on operands of type `ty` takes a few instructions at most. A shift must have one amount for all lanes.
pub fn has_vector_op(op: Op, ty: Type, set: InstructionSet) -> bool {
    // A conversion is asked about by either of its types.
    let converts = matches!(op, Op::SIntToFloat | Op::FloatToSInt) && ty.lanes() == 4;
    converts || is_selected(op, ty, set) || short_expansion(op, ty, set).is_some()
}

pub(super) fn expansion(function: &Function, operation: Operation, set: InstructionSet) -> Option<Expansion> {
    let Operation { node, op, from, right, .. } = operation;
    let is_uniform = || function.op(right) == Op::Splat || uniform_lane(function, right).is_some();
    match op {
        Op::Shuffle if Shuffle::of(function, node).is_none() => Some(shuffle_by_lanes),
        Op::Shl | Op::LShr | Op::AShr if !is_uniform() => Some(by_lanes),
        _ if is_selected(op, from, set) => None,
        _ => short_expansion(op, from, set).or(Some(by_lanes)),
    }
}

fn constant_lanes(function: &Function, node: Node) -> Option<impl Iterator<Item = u128> + Clone + use<>> {
    let (bits, ty) = (function.constant(node)?, function.ty(node));
    Some((0..ty.lanes()).map(move |index| bits >> (index * ty.lane().bits()) & ty.lane().mask()))
}

/// The value in every lane of `node`, if it is such a constant.
pub fn uniform_lane(function: &Function, node: Node) -> Option<u128> {
    let mut lanes = constant_lanes(function, node)?;
    lanes.next().filter(|&first| lanes.all(|lane| lane == first))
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

fn extract(builder: &mut Builder<'_>, vector: Node, index: u64) -> Node {
    builder.operation(Op::ExtractLane, builder.ty(vector).lane(), &[vector], index)
}

fn assemble(builder: &mut Builder<'_>, ty: Type, mut lane: impl FnMut(&mut Builder<'_>, u64) -> Node) -> Node {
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

/// The indices of a shuffle, into the lanes of its first operand and then those of its second.
fn indices(function: &Function, node: Node) -> Vec<usize> {
    let lanes = constant_lanes(function, function.operand(node, 2)).expect("a shuffle's indices are constant");
    lanes.map(|index| index as usize % (2 * function.ty(node).lanes() as usize)).collect()
}

fn shuffle_by_lanes(builder: &mut Builder<'_>, Operation { node, ty, left, right, .. }: Operation) -> Node {
    let indices = indices(builder.function, node);
    assemble(builder, ty, |builder, place| {
        let index = indices[place as usize];
        extract(builder, [left, right][index / indices.len()], (index % indices.len()) as u64)
    })
}

/// A shuffle that is one instruction. `from` says which operand gives which part of the result.
pub enum Shuffle {
    /// Each half is any two doublewords of one operand.
    Doublewords { from: [usize; 2], control: u8 },
    /// The even and the odd lanes come, in order, from the lower or the upper halves of the operands.
    Interleave { op: X, from: [usize; 2] },
    /// The even bytes or words of both operands.
    Pack,
}

impl Shuffle {
    pub fn of(function: &Function, node: Node) -> Option<Shuffle> {
        let indices = indices(function, node);
        let lanes = indices.len();
        let bytes: Vec<usize> = indices.iter().flat_map(|index| index * 16 / lanes..(index + 1) * 16 / lanes).collect();
        let are_whole = bytes.chunks(4).all(|word| word[0] % 4 == 0 && word.iter().copied().eq(word[0]..word[0] + 4));
        if are_whole && bytes[0] / 16 == bytes[4] / 16 && bytes[8] / 16 == bytes[12] / 16 {
            let control = (0..4).fold(0, |control, word| control | (bytes[4 * word] % 16 / 4) << (2 * word));
            return Some(Shuffle::Doublewords { from: [bytes[0] / 16, bytes[8] / 16], control: control as u8 });
        }
        if indices.iter().copied().eq((0..2 * lanes).step_by(2)) {
            return Some(Shuffle::Pack);
        }
        let (from, start) = ([indices[0] / lanes, indices[1] / lanes], indices[0] % lanes);
        let interleaves = (0..lanes).all(|place| indices[place] == from[place % 2] * lanes + start + place / 2);
        let ops = match lanes {
            16 => [X::Punpcklbw, X::Punpckhbw],
            8 => [X::Punpcklwd, X::Punpckhwd],
            _ => [X::Punpckldq, X::Punpckhdq],
        };
        (interleaves && start % (lanes / 2) == 0)
            .then(|| Shuffle::Interleave { op: ops[usize::from(start != 0)], from })
    }
}
