//! The code of a check. On the usual path it is one test of the shadow against zero.

use firth_ir::{Access, Attributes, Builder, Node, Op, Symbol, Type};

use super::neighbours::Group;
use super::plan::Check;
use super::{GRANULE, shadow_of};
use crate::sanitize::runtime::{Runtime, rarely, rejoin};

/// No guard is shorter, so an access of this size cannot leap one.
const LEAST_GUARD: u64 = 16;

pub(super) fn together(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, group: &Group) {
    if let [only] = &group.members[..] {
        return build(runtime, builder, only.check);
    }
    let (low, granules) = group.extent();
    let ty = [Type::I8, Type::I16, Type::I32, Type::I32].get(granules as usize - 1).copied().unwrap_or(Type::I64);
    let start = builder.offset(group.base, low);
    let place = shadow_of(runtime, builder, start);
    let shadow = builder.load(ty, place, Access::aligned(1));
    let wanted = builder.binary_int(Op::Shl, shadow, i64::from(ty.bits()) - 8 * granules as i64);
    let is_marked = builder.binary_int(Op::Ne, wanted, 0);
    let next = rarely(builder, is_marked);
    let positions: Vec<_> = group.members.iter().map(|member| builder.function.position_of(member.node)).collect();
    for (member, &position) in group.members.iter().zip(&positions) {
        builder.set_position(position);
        let address = builder.offset(group.base, member.offset);
        build(runtime, builder, Check { address, ..member.check });
    }
    builder.set_position(positions[0]);
    rejoin(builder, next);
}

fn build(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, check: Check) {
    let Check { address, size, align, writes } = check;
    let (verb, length) = (if writes { "store" } else { "load" }, builder.int(Type::I64, size as i64));
    let suffix = if runtime.options.sanitizers.recover { "_noabort" } else { "" };
    if size > 2 * LEAST_GUARD {
        return runtime.call(builder, &format!("__asan_{verb}N{suffix}"), &[address, length]);
    }
    if size.is_power_of_two() && size <= 2 * GRANULE && u64::from(align) >= size.min(GRANULE) {
        return probe(runtime, builder, address, size, (&format!("__asan_report_{verb}{size}{suffix}"), &[address]));
    }
    for offset in (0..size - 1).step_by(LEAST_GUARD as usize).chain([size - 1]) {
        let byte = builder.offset(address, offset as i64);
        probe(runtime, builder, byte, 1, (&format!("__asan_report_{verb}_n{suffix}"), &[address, length]));
    }
}

/// Makes the call `report` unless `size` bytes may be used, which are a part of one granule or whole ones.
fn probe(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, address: Node, size: u64, report: (&str, &[Node])) {
    let place = shadow_of(runtime, builder, address);
    let shadow = builder.load(if size > GRANULE { Type::I16 } else { Type::I8 }, place, Access::aligned(1));
    let is_marked = builder.binary_int(Op::Ne, shadow, 0);
    let next = rarely(builder, is_marked);
    if size < GRANULE {
        // Reading it again lets the usual path compare in memory.
        let usable = builder.load(Type::I8, place, Access::aligned(1).volatile(true));
        let low = builder.convert(Op::Truncate, Type::I8, address);
        let first = builder.binary_int(Op::And, low, GRANULE as i64 - 1);
        let last = builder.binary_int(Op::Add, first, size as i64 - 1);
        let (is_beyond, bad) = (builder.binary(Op::SLe, usable, last), builder.block());
        builder.branch(is_beyond, bad, next);
        builder.switch_to(bad);
    }
    if runtime.options.sanitizers.recover {
        runtime.call_with(builder, report.0, report.1, None, Attributes::COLD);
    } else {
        runtime.call_with(builder, report.0, report.1, None, Attributes::COLD | Attributes::NO_RETURN);
        builder.unreachable();
    }
    rejoin(builder, next);
}

/// Leaves a copy or a fill to the library.
pub(super) fn bulk(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node) {
    let mut operands = builder.function.operands(node).to_vec();
    let name = match builder.function.op(node) {
        Op::Copy => "__asan_memcpy",
        Op::Move => "__asan_memmove",
        _ => {
            operands[1] = builder.convert(Op::ZeroExtend, Type::I32, operands[1]);
            "__asan_memset"
        }
    };
    runtime.call(builder, name, &operands);
}

/// Checks each lane of a masked access. An idle one is checked at the function's own code, which is never poisoned.
pub(super) fn lanes(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node, own: Symbol) {
    let [start, masks] = [0, 1].map(|index| builder.function.operand(node, index));
    let (ty, writes) = (builder.ty(masks), builder.function.op(node) == Op::MaskedStore);
    let (size, harmless) = (u64::from(ty.lane().bytes()), builder.symbol_address(own));
    for lane in 0..u64::from(ty.lanes()) {
        let mask = builder.extract_lane(ty.lane(), masks, lane as u32);
        let (is_used, address) = (builder.binary_int(Op::SLt, mask, 0), builder.offset(start, (lane * size) as i64));
        let address = builder.select(is_used, address, harmless);
        build(runtime, builder, Check { address, size, align: size as u32, writes });
    }
}
