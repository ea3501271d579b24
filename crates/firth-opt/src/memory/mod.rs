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

pub(crate) use firth_ir::analysis::may_stop;
use firth_ir::{Function, Node, Op};

/// Whether a node is a load that may be moved, merged or removed.
pub(crate) fn is_plain_load(function: &Function, node: Node) -> bool {
    function.op(node) == Op::Load && function.access(node).is_plain()
}

/// Names an access for a remark.
pub(crate) fn describe(function: &Function, node: Node) -> String {
    match function.position_of(node) {
        position if position.is_known() => format!("the {} at line {}", function.op(node).name(), position.line()),
        _ => format!("a {}", function.op(node).name()),
    }
}
