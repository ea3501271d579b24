//! Legalization: rewrites the operations that selection has no pattern for in terms of those that it has.
//!
//! It runs on the placed function, where no rule can fold an expansion back. An expansion may itself hold operations
//! that need one, so the pass repeats until none is left. Most functions have none, and pay for one scan.

mod conversion;
mod scalar;
mod shuffle;
mod vector;

pub use vector::{has_lane_shifts, has_vector_conversion, has_vector_op, lane_instruction, uniform_lane};

use firth_ir::eval::from_lanes;
use firth_ir::{Builder, Function, Node, NodeData, Op, Type};

use super::instruction_set::{Extension, InstructionSet};

/// Builds the value that replaces a node.
type Expansion = fn(&mut Builder<'_>, Operation) -> Node;

/// The node that is being expanded.
#[derive(Clone, Copy)]
struct Operation {
    node: Node,
    op: Op,
    ty: Type,
    left: Node,
    /// The second operand, if there is one.
    right: Node,
    /// The type of the first operand.
    from: Type,
    set: InstructionSet,
}

fn expansion(function: &Function, node: Node, set: InstructionSet) -> Option<(Expansion, Operation)> {
    let data = function.node(node);
    if !matches!(data.op.info().operands, Some(1..)) || data.ty == Type::Void {
        return None;
    }
    let (left, right) = (data.operand(0), data.operand(1));
    let operation = Operation { node, op: data.op, ty: data.ty, left, right, from: function.ty(left), set };
    let expand = match data.ty.is_vector() || data.op == Op::ExtractLane {
        true => vector::expansion(function, operation),
        false => scalar::expansion(operation, set),
    };
    Some((expand?, operation))
}

/// Says whether it rewrote anything.
pub fn legalize(function: &mut Function, set: InstructionSet) -> bool {
    let node_count = function.node_count();
    let is_illegal = |function: &Function, node: &Node| expansion(function, *node, set).is_some();
    while function.blocks.values().iter().flat_map(|block| &block.nodes).any(|node| is_illegal(function, node)) {
        Builder::expand(function, |builder, node| {
            if let Some((expand, operation)) = expansion(builder.function, node, set) {
                // The node stays as a copy of its expansion, which costs no instruction and spares a commit.
                let value = expand(builder, operation);
                builder.function.overwrite(node, NodeData::new(Op::Freeze, operation.ty, &[value]));
            }
            false
        });
    }
    function.node_count() != node_count
}

/// The extension under which `op` gives the same answer on wider operands.
fn extension_for(op: Op) -> Op {
    use Op::*;
    match op {
        SDiv | SRem | AShr | SMin | SMax | Abs | SLt | SLe | SMulHigh | SIntToFloat => SignExtend,
        SAddOverflows | SSubOverflows | SMulOverflows => SignExtend,
        _ => ZeroExtend,
    }
}

/// A constant with `value` in every lane.
fn splat_constant(builder: &mut Builder<'_>, ty: Type, value: u128) -> Node {
    builder.bits(ty, from_lanes(ty, std::iter::repeat(value)))
}

/// A minimum or a maximum, as a comparison and a select.
fn choose_extreme(builder: &mut Builder<'_>, Operation { op, left, right, .. }: Operation) -> Node {
    let less = builder.binary(if matches!(op, Op::SMin | Op::SMax) { Op::SLt } else { Op::ULt }, left, right);
    if matches!(op, Op::SMin | Op::UMin) {
        builder.select(less, left, right)
    } else {
        builder.select(less, right, left)
    }
}

/// A magnitude, as `(x ^ sign) - sign`.
fn magnitude(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation) -> Node {
    let amount = splat_constant(builder, ty, (ty.lane().bits() - 1).into());
    let sign = builder.binary(Op::AShr, left, amount);
    let flipped = builder.binary(Op::Xor, left, sign);
    builder.binary(Op::Sub, flipped, sign)
}

/// A rotation, as two shifts.
fn rotate_by_shifts(builder: &mut Builder<'_>, Operation { ty, left, right, .. }: Operation) -> Node {
    let mask = u128::from(ty.lane().bits() - 1);
    let [up, down] = match uniform_lane(builder.function, right) {
        Some(amount) => [amount, amount.wrapping_neg()].map(|amount| splat_constant(builder, ty, amount & mask)),
        // Shifts by one amount for all lanes are the quick ones, so that is worked out as a scalar.
        None if builder.function.op(right) == Op::Splat => {
            let amount = builder.function.operand(right, 0);
            rotation_amounts(builder, amount).map(|amount| builder.convert(Op::Splat, ty, amount))
        }
        None => rotation_amounts(builder, right),
    };
    let (high, low) = (builder.binary(Op::Shl, left, up), builder.binary(Op::LShr, left, down));
    builder.binary(Op::Or, high, low)
}

/// By how much a rotation by `amount` shifts up and down.
fn rotation_amounts(builder: &mut Builder<'_>, amount: Node) -> [Node; 2] {
    let ty = builder.ty(amount);
    let (zero, mask) = (builder.int(ty, 0), splat_constant(builder, ty, (ty.lane().bits() - 1).into()));
    [amount, builder.binary(Op::Sub, zero, amount)].map(|amount| builder.binary(Op::And, amount, mask))
}
