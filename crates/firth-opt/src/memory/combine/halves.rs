//! The opposite of combining: a float that is cut out of a wider load gets a load of its own.
//!
//! A struct of two floats is loaded as one word to be passed. Once the callee is inlined, that only hinders.

use firth_ir::internal::*;
use firth_ir::{Function, Node, NodeData, Op, Type};

use super::MAX_BLOCK;
use super::origins::{Origin, origins};
use crate::memory::is_plain_load;

pub(super) fn load_floats_apart(function: &mut Function) -> bool {
    let is_float_from_bits = |&node: &Node| function.op(node) == Op::Bitcast && function.ty(node) == Type::F32;
    let parts: Vec<_> =
        function.nodes().filter(is_float_from_bits).filter_map(|node| part_of_load(function, node)).collect();
    if parts.is_empty() {
        return false;
    }
    let (blocks, mut changed) = (function.source_blocks(), false);
    for (float, wide, offset) in parts {
        let Some(place) = function.blocks[blocks[wide]].nodes.iter().take(MAX_BLOCK).position(|&node| node == wide)
        else {
            continue;
        };
        function.position = function.position_of(wide);
        let address = function.binary_int(Op::PtrAdd, function.operand(wide, 0), offset.into());
        let access = function.access(wide).at_offset(offset.into());
        let load = function.pin(NodeData::new(Op::Load, Type::F32, &[address]).with_payload(access.pack()));
        function.blocks[blocks[wide]].nodes.insert(place, load);
        function.replace(float, load);
        changed = true;
    }
    changed
}

/// A `bitcast` to a float, with the wider load and the offset in it that its bytes come from.
fn part_of_load(function: &Function, float: Node) -> Option<(Node, Node, u8)> {
    let bytes = origins(function, Some(function.operand(float, 0)).filter(|&bits| function.ty(bits) == Type::I32)?);
    let Origin::Byte(word, offset) = bytes[0] else { return None };
    let wide = if function.op(word) == Op::Bitcast { function.operand(word, 0) } else { word };
    let is_run = bytes.iter().zip(offset..).all(|(&byte, index)| byte == Origin::Byte(word, index));
    (is_run && is_plain_load(function, wide) && function.ty(wide).bytes() == 8).then_some((float, wide, offset))
}
