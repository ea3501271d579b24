//! Inlining into a function that has the attribute `flatten`: every call, and then the calls that those bring along.

use firth_ir::{Function, Node};
use rustc_hash::FxHashMap;

use super::benefit::{can_hold, fits};
use crate::Context;
use crate::module::Callees;

/// How many levels of calls are inlined, and the number of nodes at which the function stops growing.
const MAX_DEPTH: usize = 16;
const MAX_NODES: usize = 100_000;

pub(super) fn run(function: &mut Function, context: &Context<'_>, callees: Callees<'_>) -> bool {
    for depth in 0..MAX_DEPTH {
        let mut room = MAX_NODES.saturating_sub(function.node_count());
        let choose = |call: Node| {
            let symbol = function.callee(call)?;
            let (body, _) =
                callees.get(symbol).filter(|(body, it)| fits(function, call, body) && it.can_move(context, symbol))?;
            let is_recursive = body.nodes().any(|node| body.callee(node) == Some(symbol));
            room = room.checked_sub(body.node_count()).filter(|_| !is_recursive && can_hold(context, body))?;
            Some((call, body))
        };
        let chosen: FxHashMap<Node, &Function> = function.nodes().filter_map(choose).collect();
        if !super::inline(function, context, &chosen) {
            return depth > 0;
        }
        function.commit();
    }
    true
}
