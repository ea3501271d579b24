//! Estimates of the size of code, in about one unit for each instruction.

use firth_ir::{Block, Effect, Function, Handle, Node, Op, Table};

/// What a call costs besides its arguments.
pub(crate) const CALL: u32 = 2;

pub(crate) fn of_node(function: &Function, node: Node) -> u32 {
    let data = function.node(node);
    match data.op {
        op if op.is_leaf() || op.effect() == Effect::Marks => 0,
        Op::Phi | Op::Result | Op::Jump | Op::Return | Op::Unreachable | Op::Truncate | Op::Freeze => 0,
        // A program that is measured should be optimized like one that is not.
        Op::Count => 0,
        Op::PtrAdd if function.op(data.operand(1)) == Op::Const => 0,
        Op::Call => CALL + function.operands(node).len() as u32 - 1,
        Op::Copy | Op::Move | Op::Fill | Op::Asm => 4,
        _ => 1,
    }
}

/// The size of each block of a committed function, with the floating nodes that the source computes there.
pub(crate) fn of_blocks(function: &Function) -> Table<Block, u32> {
    let live = function.live_nodes();
    let mut start = 0;
    let sizes = function.blocks.values().iter().map(|data| {
        let end = data.terminator.index() + 1;
        let nodes = (std::mem::replace(&mut start, end)..end).map(Node::new).filter(|&node| live.contains(node));
        nodes.map(|node| of_node(function, node)).sum::<u32>() + data.cases.len() as u32
    });
    sizes.collect()
}

/// The size of a committed function.
pub(crate) fn of_function(function: &Function) -> u32 {
    of_blocks(function).values().iter().sum()
}
