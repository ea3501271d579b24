//! The rules for vectors, which mostly see through the nodes that put one together.

use smallvec::SmallVec;

use crate::eval::{evaluate_halves, from_lanes};
use crate::internal::*;
use crate::{Function, Node, NodeData, Op, Type};

/// Simplifies a node that gives a vector, or one lane of it.
pub(super) fn simplify(function: &mut Function, data: &NodeData, operands: &[Node]) -> Option<Node> {
    if let Some(constant) = fold(function, data, operands) {
        return Some(constant);
    }
    let (first, place) = (*operands.first()?, data.payload as usize);
    let (inner, last) = (*function.node(first), *function.node(*operands.last()?));
    let on = |operand: Node| NodeData::new(data.op, data.ty, &[operand]);
    Some(match (data.op, inner.op) {
        (Op::Bitcast, _) if inner.ty == data.ty => first,
        (Op::Bitcast, Op::Bitcast) => function.make(on(inner.operand(0))),
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, _) if last.constant() == Some(0) => {
            first
        }
        (Op::And, _) if last.constant() == Some(u128::MAX) => first,

        // The evaluator stops at 256 bits.
        (Op::Bitcast | Op::Half, Op::Const) => function.bits(data.ty, inner.constant()?),
        (Op::Concat, Op::Const) if inner == last => function.bits(data.ty, inner.constant()?),
        (Op::Splat, Op::Const) => function.bits(data.ty, from_lanes(data.ty, std::iter::repeat(inner.constant()?))),

        (Op::Half, Op::Concat) => inner.operand(place),
        (Op::Half, Op::Splat) => function.unary(Op::Splat, data.ty, inner.operand(0)),
        (Op::Half, Op::Bitcast) => {
            let half = function.half(inner.operand(0), place);
            function.unary(Op::Bitcast, data.ty, half)
        }
        (Op::Concat, Op::Splat) if inner == last => function.unary(Op::Splat, data.ty, inner.operand(0)),
        (Op::Concat, Op::Half) if inner.payload == 0 && last == inner.with_payload(1) => inner.operand(0),

        (Op::InsertLane, Op::Undef)
            if last.op == Op::ExtractLane
                && (function.ty(last.operand(0)), last.payload) == (data.ty, data.payload) =>
        {
            last.operand(0)
        }
        (Op::Splat, Op::ExtractLane) if function.ty(inner.operand(0)) == data.ty && moves_at_once(data.ty) => {
            pick(function, inner.operand(0), std::iter::repeat(inner.payload.into()))
        }
        (Op::Shuffle, Op::Shuffle)
            if operands[1] == first && inner.operand(0) == inner.operand(1) && moves_at_once(data.ty) =>
        {
            let earlier: SmallVec<[u128; 4]> = function.constant_lanes(inner.operand(2))?.collect();
            let lanes = function.constant_lanes(operands[2])?.map(|lane| earlier[lane as usize % earlier.len()]);
            pick(function, inner.operand(0), lanes)
        }
        (Op::ExtractLane, Op::Splat) => inner.operand(0),
        (Op::ExtractLane, Op::InsertLane) if inner.payload == data.payload => inner.operand(1),
        (Op::ExtractLane, Op::InsertLane) => function.make(on(inner.operand(0)).with_payload(data.payload)),
        (Op::ExtractLane, Op::Concat) => {
            let count = inner.ty.half().lanes() as usize;
            function.make(on(inner.operand(place / count)).with_payload((place % count) as u64))
        }
        _ => return None,
    })
}

/// Whether one instruction puts the lanes of such a vector into any order.
fn moves_at_once(ty: Type) -> bool {
    !ty.is_wide() && ty.lane().bits() >= 32
}

/// These lanes of one vector.
fn pick(function: &mut Function, vector: Node, lanes: impl Iterator<Item = u128>) -> Node {
    let ty = function.ty(vector);
    let indices = function.vector_constant(ty.comparison(), lanes);
    function.make(NodeData::new(Op::Shuffle, ty, &[vector, vector, indices]))
}

/// Applies an operation to constants, taking zero for `undef`.
fn fold(function: &mut Function, data: &NodeData, operands: &[Node]) -> Option<Node> {
    let value = |&operand: &Node| match function.op(operand) {
        Op::Undef => Some((function.ty(operand), [0; 2])),
        _ => Some((function.ty(operand), function.constant_halves(operand)?)),
    };
    let values: SmallVec<[_; 3]> = operands.iter().map(value).collect::<Option<_>>()?;
    let bits = evaluate_halves(data, &values).folded()?;
    Some(function.constant_from_pieces(data.ty, &bits))
}
