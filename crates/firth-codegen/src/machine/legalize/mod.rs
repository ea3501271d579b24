//! Legalization: rewrites the operations that selection has no pattern for in terms of those that it has.
//!
//! It runs on the placed function, where no rule can fold an expansion back. An expansion may itself hold operations
//! that need one, so the pass repeats until none is left. Most functions have none, and pay for one scan.

pub mod float;
pub mod scalar;
pub mod vector;

use firth_ir::eval::from_lanes;
use firth_ir::internal::*;
use firth_ir::{Builder, Function, Node, NodeData, Op, Type};

use crate::Error;

/// Builds the value that replaces a node.
pub type Expansion<S> = fn(&mut Builder<'_>, Operation<S>) -> Node;

/// The node that is being expanded.
#[derive(Clone, Copy)]
pub struct Operation<S> {
    pub node: Node,
    pub op: Op,
    pub ty: Type,
    pub left: Node,
    /// The second operand, if there is one.
    pub right: Node,
    /// The type of the first operand.
    pub from: Type,
    /// The instructions that the target may use.
    pub set: S,
}

impl<S> Operation<S> {
    pub fn is_on_vectors(&self) -> bool {
        self.ty.is_vector() || self.op == Op::ExtractLane
    }
}

/// Expands each node for which `choose` has an expansion. Says whether there was any.
pub fn run<S: Copy>(
    function: &mut Function,
    set: S,
    choose: impl Fn(&Function, Operation<S>) -> Option<Expansion<S>>,
) -> bool {
    let expansion = |function: &Function, node: Node| {
        let data = function.node(node);
        if !matches!(data.op.info().operands, Some(1..)) || data.ty == Type::Void {
            return None;
        }
        let (left, right) = (data.operand(0), data.operand(1));
        let operation = Operation { node, op: data.op, ty: data.ty, left, right, from: function.ty(left), set };
        Some((if data.op == Op::Peek { vector::peek as Expansion<S> } else { choose(function, operation)? }, operation))
    };
    let node_count = function.node_count();
    while function
        .blocks
        .values()
        .iter()
        .flat_map(|block| &block.nodes)
        .any(|&node| expansion(function, node).is_some())
    {
        Builder::expand(function, |builder, node| {
            if let Some((expand, operation)) = expansion(builder.function, node) {
                // The node stays as a copy of its expansion, which costs no instruction and spares a commit.
                let value = expand(builder, operation);
                builder.function.overwrite(node, NodeData::new(Op::Freeze, operation.ty, &[value]));
            }
            false
        });
    }
    function.node_count() != node_count
}

/// Refuses the vectors of 512 bits, for a function that has no register for them.
pub fn refuse_extra_wide(function: &Function) -> Result<(), Error> {
    let signature = &function.signature;
    let is_passed = signature.params.iter().chain(&signature.results).any(|param| param.ty().is_extra_wide());
    if is_passed || function.nodes().any(|node| function.ty(node).is_extra_wide()) {
        let message = "a vector of 512 bits needs -mavx512f, or the attribute target(\"avx512f\")";
        return Err(Error::new(message).at(function.extent.0));
    }
    Ok(())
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
pub fn splat_constant(builder: &mut Builder<'_>, ty: Type, value: u128) -> Node {
    builder.bits(ty, from_lanes(ty, std::iter::repeat(value)))
}

/// A minimum or a maximum, as a comparison and a select.
pub fn choose_extreme<S: Copy>(builder: &mut Builder<'_>, Operation { op, left, right, .. }: Operation<S>) -> Node {
    let less = builder.binary(if matches!(op, Op::SMin | Op::SMax) { Op::SLt } else { Op::ULt }, left, right);
    if matches!(op, Op::SMin | Op::UMin) {
        builder.select(less, left, right)
    } else {
        builder.select(less, right, left)
    }
}

/// A magnitude, as `(x ^ sign) - sign`.
pub fn magnitude<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, .. }: Operation<S>) -> Node {
    let amount = splat_constant(builder, ty, (ty.lane().bits() - 1).into());
    let sign = builder.binary(Op::AShr, left, amount);
    let flipped = builder.binary(Op::Xor, left, sign);
    builder.binary(Op::Sub, flipped, sign)
}

/// A rotation, as two shifts.
pub fn rotate_by_shifts<S: Copy>(builder: &mut Builder<'_>, Operation { ty, left, right, .. }: Operation<S>) -> Node {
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

/// The value in every lane of `node`, if it is such a constant.
pub fn uniform_lane(function: &Function, node: Node) -> Option<u128> {
    let mut lanes = function.constant_lanes(node)?;
    lanes.next().filter(|&first| lanes.all(|lane| lane == first))
}
