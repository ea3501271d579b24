//! Orders independent accesses for low register pressure.
//!
//! Where a block loads more values ahead of their use than there are registers, each load moves down to its first
//! user, or to the first access that follows it in the memory graph.

use firth_ir::{Block, Function, Node, Op, Table, Type};

use super::{is_plain_load, parallelize};
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("order-accesses", "moves loads down to their users where registers are short", run);

/// The blocks that load more values ahead of their use than there are registers for.
fn crowded_blocks(function: &Function, context: &Context<'_>) -> Vec<Block> {
    let registers = context.target.registers(Type::POINTER) as usize;
    if function.blocks.values().iter().all(|block| block.nodes.len() <= registers) {
        return Vec::new();
    }
    let mut first_users = Table::filled(function.node_count(), Node::NONE);
    for node in function.nodes().rev() {
        function.operands(node).iter().for_each(|&operand| first_users[operand] = node);
    }
    let is_crowded = |&block: &Block| {
        let mut waiting: Vec<Node> = Vec::new();
        function.blocks[block].nodes.iter().filter(|&&node| is_plain_load(function, node)).any(|&load| {
            waiting.retain(|&user| user > load);
            waiting.extend(Some(first_users[load]).filter(|&user| user < function.blocks[block].terminator));
            waiting.len() > registers * 2 / 3
        })
    };
    function.blocks.keys().filter(is_crowded).collect()
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let crowded = crowded_blocks(function, context);
    if crowded.is_empty() {
        return false;
    }

    parallelize::build(function, context);
    let def_use = function.def_use();
    // A `sync` stands for the first access that follows it. It is older than any other `sync` that uses it.
    let mut followers: Table<Node, Node> = function.nodes().collect();
    for sync in function.nodes().rev().filter(|&node| function.op(node) == Op::Sync) {
        followers[sync] = def_use.uses(sync).iter().map(|edge| followers[edge.user]).min().unwrap_or(Node::NONE);
    }
    let deadline = |load: Node| {
        let users = def_use.uses(load).iter().filter_map(|edge| followers[edge.user].some());
        users.filter(|&user| user > load).min().unwrap_or(load)
    };
    let sorted = crowded.iter().map(|&block| {
        let mut nodes = function.blocks[block].nodes.clone();
        // A load goes just before its deadline. One that feeds another load's address has that load as its deadline.
        nodes.sort_by_cached_key(|&node| if is_plain_load(function, node) { (deadline(node), 0) } else { (node, 1) });
        nodes
    });
    for (block, nodes) in crowded.iter().zip(sorted.collect::<Vec<_>>()) {
        function.blocks[*block].nodes = nodes;
    }
    true
}
