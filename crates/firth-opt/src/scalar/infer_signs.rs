//! Reads as unsigned the values that are never negative, which costs a processor less.
//!
//! ```text
//! i = phi 0, (add.nsw i, zext c)      sext i   =>   zext i       srem i, 8   =>   urem i, 8
//! ```
//!
//! The rules do this where the operations below a value show it. The facts also see through phis. A floating node is
//! shared, so only what holds everywhere counts.

use firth_ir::internal::*;
use firth_ir::{Function, Node, NodeData, Op};

use crate::{Context, Pass};

pub(crate) const DIVISIONS: Pass =
    Pass::new("unsign-divisions", "divides as unsigned what is never negative", |function, context| {
        run(function, context, |function, data| {
            let op = [(Op::SDiv, Op::UDiv), (Op::SRem, Op::URem)].into_iter().find(|pair| pair.0 == data.op)?.1;
            (!data.is_pinned() && function.signed_constant(data.operand(1))? > 0).then_some(op)
        })
    });

pub(crate) const EXTENSIONS: Pass =
    Pass::new("infer-signs", "extends with zeros what is never negative", |function, context| {
        run(function, context, |function, data| {
            (data.op == Op::SignExtend && function.op(data.operand(0)) == Op::Phi).then_some(Op::ZeroExtend)
        })
    });

/// `unsigned` gives the operation that does what a node's does, if its first operand is not negative.
fn run(function: &mut Function, context: &Context<'_>, unsigned: impl Fn(&Function, &NodeData) -> Option<Op>) -> bool {
    let candidates = function.nodes().filter_map(|node| Some((node, unsigned(function, function.node(node))?)));
    let holds =
        |&(node, _): &(Node, Op)| context.facts(function).is_non_negative(function.operand(node, 0), Function::ENTRY);
    let changes: Vec<(Node, Op)> = candidates.filter(holds).collect();
    for &(node, op) in &changes {
        let mut data = *function.node(node);
        (data.op, function.position) = (op, function.position_of(node));
        let plain = function.make(data);
        function.replace(node, plain);
    }
    !changes.is_empty()
}
