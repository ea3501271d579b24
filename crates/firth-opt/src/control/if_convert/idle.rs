//! Float operations in an arm that was not chosen. They get operands on which they raise no exception.
//!
//! ```text
//! if (c) q = x / y;   =>   q = c ? x / (c ? y : 1) : q
//! ```
//!
//! Their results are thrown away, so any such operands will do. Zero is the cheapest, since a mask gives it.

use firth_ir::eval::{Exceptions, evaluate, exceptions};
use firth_ir::internal::*;
use firth_ir::{Flags, Function, Node, Op, Type};
use smallvec::SmallVec;

/// Some operands of one node by their places, each with the bits that stand in for it.
pub(crate) type StandIns = SmallVec<[(usize, u128); 3]>;

/// Whether an operation can be made harmless in this way.
pub(super) fn can_idle(function: &Function, node: Node) -> bool {
    function.is_pinned_for_exceptions(node) && function.op(node) != Op::Intrinsic && !function.ty(node).is_vector()
}

/// The fewest operands that must be replaced for a node to raise nothing.
pub(crate) fn stand_ins(function: &Function, node: Node) -> StandIns {
    let (data, operands) = (function.node(node), function.operands(node));
    let ty = function.ty(operands[0]);
    let constant = |index: usize| function.constant(function.resolve(operands[index]));
    let one = || evaluate(Op::SIntToFloat, Flags::NONE, ty, &[(Type::I32, 1)], 0).bits().unwrap_or_default();
    let is_arithmetic = matches!(data.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv);
    // Beside the neutral element, only a signalling NaN raises. No result is one, but memory that is not meant to be
    // read may hold one. A running total is best left alone, so that it does not wait for the condition.
    let is_total = |&index: &usize| function.quiet_nans && function.op(operands[index]) == Op::Phi;
    let is_result =
        |&index: &usize| function.op(operands[index]).rounds() && function.op(operands[index]) != Op::Intrinsic;
    if is_arithmetic && constant(0).is_none() && constant(1).is_none() {
        let mut sides = 0..1 + usize::from(data.op.is_commutative());
        if let Some(kept) = sides.clone().find(is_total).or_else(|| sides.find(is_result)) {
            return [(1 - kept, if matches!(data.op, Op::FAdd | Op::FSub) { 0 } else { one() })][..].into();
        }
    }
    let harmless = |index: usize| if (data.op, index) == (Op::FDiv, 1) { one() } else { 0 };
    let values: SmallVec<[_; 3]> =
        (0..operands.len()).map(|index| (ty, [constant(index).unwrap_or_else(|| harmless(index)), 0])).collect();
    let keeps_constants = exceptions(data, &values) == Exceptions::NONE;
    let replaced = (0..operands.len()).filter(|&index| !keeps_constants || constant(index).is_none());
    replaced.map(|index| (index, harmless(index))).collect()
}

/// Makes a node harmless unless `condition` is `chosen`.
pub(super) fn guard(function: &mut Function, node: Node, condition: Node, chosen: bool) {
    for (index, bits) in stand_ins(function, node) {
        let operand = function.operand(node, index);
        let stand_in = function.bits(function.ty(operand), bits);
        let [a, b] = if chosen { [operand, stand_in] } else { [stand_in, operand] };
        let guarded = function.select(condition, a, b);
        function.set_operand(node, index, guarded);
    }
}
