//! Passes over loads, stores and stack slots.

mod bytes;
pub(crate) mod combine;
pub(crate) mod dead_stores;
pub(crate) mod forward_loads;
pub(crate) mod hoist_loads;
pub(crate) mod order_accesses;
pub(crate) mod parallelize;
pub(crate) mod promote_locations;
pub(crate) mod promote_slots;
pub(crate) mod split_copies;

use firth_ir::{Attributes, Effect, Function, Node, Op};

/// Whether a node is a load that may be moved, merged or removed.
pub(crate) fn is_plain_load(function: &Function, node: Node) -> bool {
    function.op(node) == Op::Load && function.access(node).is_plain()
}

/// Whether the program may end or hang at a pinned node, so that nothing that can trap may move above it.
pub(crate) fn may_stop(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Call => !function.call_attributes(node).has(Attributes::ALWAYS_RETURNS),
        Op::Load | Op::Store | Op::Copy | Op::Move | Op::Fill => function.access(node).volatile,
        Op::Asm => !function.asm(node).template.is_empty(),
        Op::WriteVariable | Op::Prefetch | Op::Count => false,
        op => op.effect() == Effect::Writes,
    }
}

/// Names an access for a remark.
pub(crate) fn describe(function: &Function, node: Node) -> String {
    match function.position_of(node) {
        position if position.is_known() => format!("the {} at line {}", function.op(node).name(), position.line()),
        _ => format!("a {}", function.op(node).name()),
    }
}
