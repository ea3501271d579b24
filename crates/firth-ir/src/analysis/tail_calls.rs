//! Calls after which a function only returns. Whether such a call can take its caller's frame is the back end's affair.

use smallvec::SmallVec;

use crate::internal::*;
use crate::{Block, Effect, Function, Node, Op, Type};

/// The most jumps between a block and the return that follows it.
const MAX_JUMPS: usize = 6;

/// What the function returns, if it does nothing else after `block`. The phis on the way stand for their arguments.
pub fn returned_after(function: &Function, block: Block) -> Option<SmallVec<[Node; 2]>> {
    follow(function, block, MAX_JUMPS)
}

fn follow(function: &Function, block: Block, jumps: usize) -> Option<SmallVec<[Node; 2]>> {
    let data = &function.blocks[block];
    let is_idle =
        |block: Block| function.blocks[block].nodes.iter().all(|&node| function.op(node).effect() == Effect::Marks);
    match (function.op(data.terminator), &data.edges[..]) {
        (Op::Return, _) => Some(function.operands(data.terminator).into()),
        (Op::Jump, [edge]) if is_idle(edge.target) => {
            let passed = |value: Node| match function.op(value) == Op::Phi && function.phi_place(value).0 == edge.target
            {
                true => edge.args[function.phi_place(value).1],
                false => value,
            };
            Some(follow(function, edge.target, jumps.checked_sub(1)?)?.into_iter().map(passed).collect())
        }
        _ => None,
    }
}

/// The call that is the last thing that `block` does, and its place, if the function then returns its results or
/// nothing.
pub fn tail_call(function: &Function, block: Block) -> Option<(usize, Node)> {
    let is_inert = |op: Op| op == Op::Result || op.effect() == Effect::Marks;
    let nodes = &function.blocks[block].nodes;
    let place = nodes.iter().rposition(|&node| !is_inert(function.op(node)))?;
    let call = Some(nodes[place]).filter(|&node| function.op(node) == Op::Call)?;
    let is_result = |(&value, index): (&Node, u64)| match function.ty(call) {
        Type::Void => {
            let data = function.node(value);
            (data.op, data.operand(0), data.payload) == (Op::Result, call, index)
        }
        _ => value == call,
    };
    let returned = returned_after(function, block)?;
    let are_results =
        returned.len() == function.call_signature(call).results.len() && returned.iter().zip(0..).all(is_result);
    (returned.is_empty() || are_results).then_some((place, call))
}
