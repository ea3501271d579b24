//! Which safepoints each call lies in.

use crate::{Block, Function, Node, Op, Table};

/// The calls that lie between an `enter_safepoint` and its `leave_safepoint`, each with those marks, outermost first.
/// All paths to a block agree on them. Each block of `order` but the first comes after one that leads to it.
pub fn calls_in_safepoints(function: &Function, order: impl Iterator<Item = Block>) -> Vec<(Node, Vec<Node>)> {
    let mut on_entry: Table<Block, Option<Vec<Node>>> = Table::filled(function.blocks.len(), None);
    let mut calls = Vec::new();
    for block in order {
        let mut open = on_entry[block].take().unwrap_or_default();
        for &node in function.nodes_in(block) {
            match function.op(node) {
                Op::EnterSafepoint => open.push(node),
                Op::LeaveSafepoint => _ = open.pop(),
                Op::Call if !open.is_empty() => calls.push((node, open.clone())),
                _ => {}
            }
        }
        function.blocks[block].successors().for_each(|next| _ = on_entry[next].get_or_insert_with(|| open.clone()));
    }
    calls
}
