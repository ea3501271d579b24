//! Infers from a function's body which attributes hold for it.

use firth_ir::{Attributes, Effect, Function, Node, Op, Symbols};

use super::roots::roots;

/// Whether a committed function writes or reads memory that its caller can see, and whether it returns.
pub(super) fn infer(function: &Function, symbols: &Symbols) -> Attributes {
    let (mut reads, mut writes, mut may_return, mut may_hang) = (false, false, false, false);
    let roots = roots(function);
    let root = |node: Node, index| roots[function.operand(node, index)];
    let is_own = |node, index| function.op(root(node, index)) == Op::SlotAddress;
    let is_constant = |node, index| function.symbol(root(node, index)).is_some_and(|symbol| symbols[symbol].read_only);
    for (block, data) in function.blocks.iter() {
        may_hang |= data.successors().any(|next| next <= block);
        may_return |= function.op(data.terminator) == Op::Return;
        for &node in &data.nodes {
            match function.op(node) {
                op @ (Op::Load | Op::Store | Op::Fill | Op::Copy | Op::Move) if function.access(node).is_plain() => {
                    let source = usize::from(op != Op::Load);
                    reads |= !matches!(op, Op::Store | Op::Fill) && !is_own(node, source) && !is_constant(node, source);
                    writes |= op != Op::Load && !is_own(node, 0);
                }
                Op::Call => {
                    let attributes = function.call_attributes(node);
                    reads |= !attributes.has(Attributes::NO_MEMORY);
                    writes |= attributes.may_write();
                    may_hang |= !attributes.has(Attributes::ALWAYS_RETURNS);
                }
                Op::Count => writes = true,
                Op::Result => {}
                op if op.effect() == Effect::Marks || op.effect() == Effect::Traps => {}
                _ if function.is_pinned_for_exceptions(node) => {}
                _ => (writes, may_hang) = (true, true),
            }
        }
    }
    let holding = [
        (!writes, Attributes::READ_ONLY),
        (!writes && !reads, Attributes::NO_MEMORY),
        (may_return && !may_hang, Attributes::ALWAYS_RETURNS),
        (!may_return && may_hang && !has_assembly(function), Attributes::NO_RETURN),
    ];
    holding.into_iter().filter(|entry| entry.0).fold(Attributes::NONE, |all, entry| all | entry.1)
}

/// Inline assembly may return in a way that the graph does not show.
fn has_assembly(function: &Function) -> bool {
    function.nodes().any(|node| function.op(node) == Op::Asm)
}
