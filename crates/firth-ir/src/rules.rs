//! The rewrite rules that run when a node is created.

use crate::eval::evaluate;
use crate::{Function, Node, NodeData, Type};

/// A node that computes what `data` would, if a rule gives a better one.
pub(crate) fn simplify(function: &mut Function, data: &NodeData) -> Option<Node> {
    let count = usize::from(data.op.info().operands?);
    let mut operands = [(Type::Void, 0); 3];
    for (index, operand) in operands[..count].iter_mut().enumerate() {
        let data = function.node(data.operand(index));
        *operand = (data.ty, data.constant()?);
    }
    let bits = evaluate(data.op, data.flags, data.ty, &operands[..count], data.payload).folded()?;
    Some(function.bits(data.ty, bits))
}
