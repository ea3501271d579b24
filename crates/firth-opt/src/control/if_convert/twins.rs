//! Arms that do the same operations on different operands. Each pair becomes one, which does just what the chosen arm
//! would, so it needs no guard against traps or exceptions.
//!
//! ```text
//! c ? p->left : p->right      =>   *(c ? &p->left : &p->right)
//! c ? v - 0.5 : v + 0.5       =>   v + (c ? -0.5 : 0.5)
//! ```

use firth_ir::internal::*;
use firth_ir::{Function, Node, NodeData, Op};
use smallvec::SmallVec;

use super::arm::Arm;
use crate::memory::is_plain_load;

/// An operation of each arm, and the one that replaces both, with the operands that each gives it.
pub(super) struct Twin {
    pub nodes: [Node; 2],
    pub data: NodeData,
    pub operands: SmallVec<[(Node, Node); 3]>,
}

/// The pinned nodes of two arms in pairs. It is empty unless they all pair up.
pub(super) fn find(function: &mut Function, arms: [&Arm; 2]) -> Vec<Twin> {
    let [first, second] = arms.map(|arm| &arm.nodes);
    match (&first[..], &second[..]) {
        (&[a], &[b]) if function.op(a) == Op::Load => loads(function, [a, b], arms).into_iter().collect(),
        _ if first.len() != second.len() => Vec::new(),
        _ => {
            first.iter().zip(second).map(|(&a, &b)| floats(function, [a, b])).collect::<Option<_>>().unwrap_or_default()
        }
    }
}

/// Loads of one field or another of the same record, for the same use.
fn loads(function: &Function, [a, b]: [Node; 2], arms: [&Arm; 2]) -> Option<Twin> {
    let base =
        |load: Node| is_plain_load(function, load).then(|| function.base_and_offset(function.operand(load, 0)).0);
    let is_one_value = arms[0].values.iter().zip(&arms[1].values).any(|pair| pair == (&a, &b));
    (is_one_value && base(a).is_some() && base(a) == base(b)).then(|| Twin {
        nodes: [a, b],
        data: function.node(a).with_payload(function.access(a).either(function.access(b)).pack()),
        operands: [(function.operand(a, 0), function.operand(b, 0))][..].into(),
    })
}

fn floats(function: &mut Function, nodes: [Node; 2]) -> Option<Twin> {
    let [mut a, mut b] = nodes.map(|node| *function.node(node));
    if !a.op.raises() || !b.op.raises() {
        return None;
    } else if a.op != b.op {
        (a, b) = (as_sum(function, a), as_sum(function, b));
    }
    let shape = |data: NodeData| (data.op, data.ty, data.flags, data.payload, function.ty(data.operand(0)));
    let operands = (0..function.operands(nodes[0]).len()).map(|index| (a.operand(index), b.operand(index)));
    (shape(a) == shape(b)).then(|| Twin { nodes, data: a, operands: operands.collect() })
}

/// `x - c` as `x + -c`, which gives the same bits and the same exceptions unless `c` is a NaN.
fn as_sum(function: &mut Function, data: NodeData) -> NodeData {
    let is_number = |function: &mut Function, value| {
        function.constant(value).is_some()
            && function.binary(Op::FEq, value, value) == function.int(firth_ir::Type::Bool, 1)
    };
    if data.op != Op::FSub || !is_number(function, data.operand(1)) {
        return data;
    }
    let negated = function.unary(Op::FNeg, data.ty, data.operand(1));
    NodeData::new(Op::FAdd, data.ty, &[data.operand(0), negated]).with_flags(data.flags)
}
