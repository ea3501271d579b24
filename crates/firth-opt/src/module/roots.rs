//! What each address is derived from, for the passes that look at every function of a module.

use firth_ir::{Function, Node, Op, Table};

/// For each node of a committed function, the address from which it comes by adding offsets, or else itself.
///
/// Alias analysis also sees through phis and selects, but needs the CFG for that and costs several times as much.
pub(super) fn roots(function: &Function) -> Table<Node, Node> {
    let mut roots: Table<Node, Node> = function.nodes().collect();
    for node in function.nodes().filter(|&node| function.op(node) == Op::PtrAdd) {
        roots[node] = roots[function.operand(node, 0)];
    }
    roots
}
