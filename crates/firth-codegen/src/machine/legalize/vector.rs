//! The expansions of vector operations that any target can fall back on: by halves, and lane by lane.

use firth_ir::internal::*;
use firth_ir::{Access, Builder, Node, Op, Type};

use super::Operation;

/// One half of `vector`. No rule runs here, so this sees through what has put it together.
pub fn half_of(builder: &mut Builder<'_>, vector: Node, which: usize) -> Node {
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

pub fn by_halves<S: Copy>(builder: &mut Builder<'_>, Operation { node, op, ty, .. }: Operation<S>) -> Node {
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
pub fn in_one_half<S: Copy>(
    builder: &mut Builder<'_>,
    Operation { node, op, left, right, from, .. }: Operation<S>,
) -> Node {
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

pub fn extract(builder: &mut Builder<'_>, vector: Node, index: u64) -> Node {
    builder.operation(Op::ExtractLane, builder.ty(vector).lane(), &[vector], index)
}

/// A vector that is put together lane by lane.
pub fn assemble(builder: &mut Builder<'_>, ty: Type, mut lane: impl FnMut(&mut Builder<'_>, u64) -> Node) -> Node {
    (0..ty.lanes().into()).fold(builder.function.undef(ty), |vector, index| {
        let value = lane(builder, index);
        builder.operation(Op::InsertLane, ty, &[vector, value], index)
    })
}

pub fn by_lanes<S: Copy>(builder: &mut Builder<'_>, Operation { node, op, ty, .. }: Operation<S>) -> Node {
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

/// A swizzle, as loads from a copy of its table that a zero follows.
pub fn swizzle_in_memory<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, right, .. }: Operation<S>) -> Node {
    let slot = builder.slot(17, 16);
    let (table, zero, limit) = (builder.slot_address(slot), builder.int(Type::I8, 0), builder.int_in_lanes(ty, 16));
    let end = builder.offset(table, 16);
    builder.store(table, left, Access::aligned(16));
    builder.store(end, zero, Access::aligned(1));
    let indices = builder.umin(right, limit);
    assemble(builder, ty, |builder, lane| {
        let index = extract(builder, indices, lane);
        let index = builder.zero_extend(Type::I64, index);
        let address = builder.ptr_add(table, index);
        builder.load(Type::I8, address, Access::aligned(1))
    })
}

/// To the processor it is a load like any other.
pub fn peek<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation<S>) -> Node {
    builder.load(ty, left, Access::aligned(1))
}

pub fn signs_by_lanes<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, from, .. }: Operation<S>) -> Node {
    (0..from.lanes()).fold(builder.int(ty, 0), |signs, lane| {
        let byte = extract(builder, left, lane.into());
        let sign = builder.binary_int(Op::LShr, byte, 7);
        let sign = builder.zero_extend(ty, sign);
        let placed = builder.binary_int(Op::Shl, sign, lane.into());
        builder.binary(Op::Or, signs, placed)
    })
}
