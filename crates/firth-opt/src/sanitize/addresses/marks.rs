//! Puts a check before each access, as the front end wrote it.

use firth_ir::internal::*;
use firth_ir::{Builder, Function, Node, Op, Param, Switches, Type};

use super::checks::{is_small, may_overlap};
use crate::Context;

pub(crate) fn mark_accesses(function: &mut Function, context: &Context<'_>) {
    if !context.options.sanitizers.addresses || context.settings.has(Switches::UNCHECKED_ADDRESSES) {
        return;
    }
    Builder::expand(function, |builder, node| {
        mark_node(builder, node);
        false
    });
}

fn mark_node(builder: &mut Builder<'_>, node: Node) {
    let function = &*builder.function;
    let (operand, align) = (|index| function.operand(node, index), || function.access(node).align);
    let bytes = |value: Node| u64::from(function.ty(value).bytes());
    match function.op(node) {
        Op::Load => {
            let (address, size, align) = (operand(0), bytes(node), align());
            check(builder, Op::CheckRead, address, size, align);
        }
        Op::Store | Op::AtomicSwap | Op::AtomicAdd | Op::CompareSwap => {
            let (address, size, align) = (operand(0), bytes(operand(1)), align());
            check(builder, Op::CheckWrite, address, size, align);
        }
        op @ (Op::Copy | Op::Move | Op::Fill) => {
            let ([to, from, length], align) = ([0, 1, 2].map(operand), align().into());
            // Only the library finds an overlap, so no pass may take this copy apart.
            if may_overlap(function, node) && function.constant(length).is_some() && !is_small(function, node) {
                let kept = function.node(node).with_payload(function.access(node).volatile(true).pack());
                builder.function.overwrite(node, kept);
            }
            if op != Op::Fill {
                builder.operation(Op::CheckRead, Type::Void, &[from, length], align);
            }
            builder.operation(Op::CheckWrite, Type::Void, &[to, length], align);
        }
        Op::Call => {
            let copies = (1..).zip(&function.call_signature(node).params).filter_map(|(index, param)| match *param {
                Param::StackCopy { size, .. } => Some((operand(index), size)),
                _ => None,
            });
            for (address, size) in copies.collect::<Vec<_>>() {
                check(builder, Op::CheckRead, address, size, 1);
            }
        }
        Op::MaskedLoad => check_lanes(builder, Op::CheckRead, node),
        Op::MaskedStore => check_lanes(builder, Op::CheckWrite, node),
        _ => {}
    }
}

fn check(builder: &mut Builder<'_>, op: Op, address: Node, size: u64, align: u32) {
    let length = builder.int(Type::I64, size as i64);
    builder.operation(op, Type::Void, &[address, length], align.into());
}

/// Checks each lane of a masked access. An idle one is checked at address zero, which is never poisoned.
fn check_lanes(builder: &mut Builder<'_>, op: Op, node: Node) {
    let [start, masks] = [0, 1].map(|index| builder.function.operand(node, index));
    let ty = builder.ty(masks);
    let (size, harmless) = (ty.lane().bytes(), builder.int(Type::POINTER, 0));
    for lane in 0..ty.lanes() {
        let mask = builder.extract_lane(ty.lane(), masks, lane);
        let (is_used, address) = (builder.binary_int(Op::SLt, mask, 0), builder.offset(start, (lane * size).into()));
        let address = builder.select(is_used, address, harmless);
        check(builder, op, address, size.into(), size);
    }
}
