//! Estimates of the size of code, in about one unit for each instruction.

use firth_ir::internal::*;
use firth_ir::{Block, Effect, Function, Handle, Node, Op, Table};

/// What a call costs besides its arguments.
pub(crate) const CALL: u32 = 2;

pub(crate) fn of_node(function: &Function, node: Node) -> u32 {
    let data = function.node(node);
    match data.op {
        op if op.is_leaf() || op.effect() == Effect::Marks => 0,
        Op::Phi | Op::Result | Op::Jump | Op::Return | Op::Unreachable | Op::Truncate | Op::Freeze => 0,
        // A program that is measured should be optimized like one that is not.
        Op::Count | Op::CheckRead | Op::CheckWrite => 0,
        Op::PtrAdd if function.op(data.operand(1)) == Op::Const => 0,
        Op::Call => CALL + function.operands(node).len() as u32 - 1,
        Op::Copy | Op::Move | Op::Fill | Op::Asm => 4,
        _ => 1,
    }
}

/// The nodes of a block of a committed function, with the floating ones that the source computes there. Some may be dead.
pub(crate) fn nodes_of(function: &Function, block: Block) -> impl Iterator<Item = Node> + use<> {
    let end_of = |block| function.blocks[block].terminator.index() + 1;
    (block.index().checked_sub(1).map_or(0, |before| end_of(Block::new(before)))..end_of(block)).map(Node::new)
}

/// The size of each block of a committed function.
pub(crate) fn of_blocks(function: &Function) -> Table<Block, u32> {
    let live = function.live_nodes();
    let sizes = function.blocks.iter().map(|(block, data)| {
        let nodes = nodes_of(function, block).filter(|&node| live.contains(node));
        nodes.map(|node| of_node(function, node)).sum::<u32>() + data.cases.len() as u32
    });
    sizes.collect()
}

/// The size of a committed function.
pub(crate) fn of_function(function: &Function) -> u32 {
    of_blocks(function).values().iter().sum()
}
