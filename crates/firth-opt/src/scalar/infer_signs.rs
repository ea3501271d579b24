//! Extends with zeros the counters that are never negative, which costs a processor less than extending their sign.
//!
//! ```text
//! i = phi 0, (add.nsw i, zext c)      sext i   =>   zext i
//! ```
//!
//! A phi is never negative if each of its inputs either is not, or adds such a value to it without wrapping. That covers
//! the indices that advance only sometimes, which are no induction variables.

use firth_ir::analysis::Cfg;
use firth_ir::{Flags, Function, Node, Op};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("infer-signs", "extends with zeros what is never negative", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let is_extended_phi =
        |&node: &Node| function.op(node) == Op::SignExtend && function.op(function.operand(node, 0)) == Op::Phi;
    let holds = |&node: &Node| is_never_negative(function, &context.flow(function).cfg, function.operand(node, 0));
    let extensions: Vec<Node> = function.nodes().filter(is_extended_phi).filter(holds).collect();
    for &node in &extensions {
        function.position = function.position_of(node);
        let plain = function.unary(Op::ZeroExtend, function.ty(node), function.operand(node, 0));
        function.replace(node, plain);
    }
    !extensions.is_empty()
}

/// Whether a phi is never negative, unless it is poison.
pub(crate) fn is_never_negative(function: &Function, cfg: &Cfg, phi: Node) -> bool {
    let is_known = |value: Node| value == phi || function.range(value).low >= 0;
    let is_sum = |value: Node| {
        (function.op(value) == Op::Add && function.node(value).flags.has(Flags::NO_SIGNED_WRAP))
            && function.operands(value).iter().all(|&term| is_known(term))
    };
    function.ty(phi).is_int() && cfg.phi_inputs(function, phi).all(|(_, input)| is_known(input) || is_sum(input))
}
