//! Turns short copies and fills into plain loads and stores, which the other passes see through.
//!
//! A small record is mostly written field by field. A processor cannot forward two stores to one wide load, so a copy
//! in words is also far quicker than one with a vector register.

use firth_ir::internal::*;
use firth_ir::{Builder, Function, Node, Op, Type};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("split-copies", "turns short copies and fills into loads and stores", run);

/// The longest aligned copy that is split into words; and the longest from a slot, which was probably just written.
const MAX_BYTES: u128 = 16;
const MAX_BYTES_FROM_SLOT: u128 = 32;

fn run(function: &mut Function, _: &Context<'_>) -> bool {
    let has_any = function.nodes().any(|node| words(function, node).is_some());
    if has_any {
        Builder::expand(function, |builder, node| split(builder, node).is_some());
    }
    has_any
}

/// The type and the number of the words that a copy or fill is to become.
fn words(function: &Function, node: Node) -> Option<(Type, u64)> {
    let op = function.op(node);
    let is_block = matches!(op, Op::Copy | Op::Move | Op::Fill) && function.access(node).is_plain();
    let length = is_block.then(|| function.constant(function.operand(node, 2)))??;
    let is_from_slot = function.slot(function.base_and_offset(function.operand(node, 1)).0).is_some();
    let limit = if is_from_slot { MAX_BYTES_FROM_SLOT } else { MAX_BYTES };
    match length {
        0 => Some((Type::I8, 0)),
        1 | 2 | 4 | 8 => Some((Type::int(8 * length as u32)?, 1)),
        _ if op == Op::Fill || function.access(node).align < 8 || length % 8 != 0 => None,
        _ => (length <= limit).then_some((Type::I64, length as u64 / 8)),
    }
}

fn split(builder: &mut Builder<'_>, node: Node) -> Option<()> {
    let (ty, count) = words(builder.function, node)?;
    let (data, access) = (*builder.function.node(node), builder.function.access(node));
    let read = |offset: u64| {
        if data.op == Op::Fill {
            let byte = builder.function.resize(Op::ZeroExtend, ty, data.operand(1));
            return (offset, builder.binary_int(Op::Mul, byte, 0x0101_0101_0101_0101));
        }
        let address = builder.offset(data.operand(1), offset as i64);
        (offset, builder.load(ty, address, access.at_offset(offset)))
    };
    for (offset, value) in (0..count).map(|index| 8 * index).map(read).collect::<Vec<_>>() {
        let address = builder.offset(data.operand(0), offset as i64);
        builder.store(address, value, access.at_offset(offset));
    }
    Some(())
}
