//! The code of a check. On the usual path it is one test of the shadow against zero.

use firth_ir::analysis::Location;
use firth_ir::internal::*;
use firth_ir::{Access, AliasTag, Attributes, BitSet, Builder, Function, Node, Op, Type};

use super::neighbours::{Group, MAX_GRANULES};
use super::{GRANULE, SCALE, shadow_of};
use crate::sanitize::runtime::{Runtime, rarely, rejoin};

/// No guard is shorter, so an access of this size cannot leap one.
const LEAST_GUARD: u64 = 16;
/// How far from its base a field may lie, for its shadow to be found from that of the base.
const MAX_FIELD_OFFSET: i64 = 4096;

/// A `check_read` or `check_write` of a constant length.
#[derive(Clone, Copy)]
pub(super) struct Check {
    pub address: Node,
    pub size: u64,
    pub align: u64,
    pub writes: bool,
}

impl Check {
    pub fn of(function: &Function, node: Node) -> Option<Check> {
        let data = Some(function.node(node)).filter(|data| matches!(data.op, Op::CheckRead | Op::CheckWrite))?;
        let size = function.constant(data.operand(1)).filter(|&size| size < Location::UNBOUNDED.into())? as u64;
        Some(Check { address: data.operand(0), size, align: data.payload, writes: data.op == Op::CheckWrite })
    }

    pub fn location(self, function: &Function) -> Location {
        Location::new(function, self.address, self.size, AliasTag::ANY)
    }

    /// Whether it is a part of one granule, or whole ones that one number describes.
    fn is_natural(self) -> bool {
        self.size.is_power_of_two() && self.size <= 2 * GRANULE && self.align >= self.size.min(GRANULE)
    }
}

/// Whether a copy or a fill stays as it is. Any other is left to the library, which also looks for overlap. That cannot
/// be at fault where a structure is assigned, which is what an aligned copy is.
pub(super) fn is_small(function: &Function, node: Node) -> bool {
    let may_overlap = function.op(node) == Op::Copy && function.access(node).align == 1;
    let most = if may_overlap { LEAST_GUARD } else { MAX_GRANULES * GRANULE };
    function.constant(function.operand(node, 2)).is_some_and(|length| length <= most.into())
}

/// The checks that stand just before a copy or a fill for which the library makes them anyway.
pub(super) fn made_by_library(function: &Function) -> BitSet<Node> {
    let mut made = BitSet::new(function.node_count());
    for nodes in function.blocks.values().iter().map(|block| &block.nodes) {
        for (place, &node) in nodes.iter().enumerate() {
            if !matches!(function.op(node), Op::Copy | Op::Move | Op::Fill) || is_small(function, node) {
                continue;
            }
            let [to, from, length] = [0, 1, 2].map(|index| function.operand(node, index));
            let is_its_own = |&&check: &&Node| match function.op(check) {
                Op::CheckRead => *function.operands(check) == [from, length],
                op => op == Op::CheckWrite && *function.operands(check) == [to, length],
            };
            nodes[..place].iter().rev().take_while(is_its_own).for_each(|&check| _ = made.insert(check));
        }
    }
    made
}

/// Tests the shadow of a whole group, and checks each member if any of it is marked.
pub(super) fn together(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, group: &Group) {
    let (low, granules) = group.extent();
    if let [only] = &group.members[..]
        && (only.check.is_natural() || granules > MAX_GRANULES)
    {
        return exactly(runtime, builder, only.check);
    }
    let ty = [Type::I8, Type::I16, Type::I32, Type::I32].get(granules as usize - 1).copied().unwrap_or(Type::I64);
    let start = builder.offset(group.base, low);
    let place = shadow_of_field(runtime, builder, start);
    let shadow = builder.load(ty, place, Access::aligned(1));
    let wanted = builder.binary_int(Op::Shl, shadow, i64::from(ty.bits()) - 8 * granules as i64);
    let is_marked = builder.binary_int(Op::Ne, wanted, 0);
    let next = rarely(builder, is_marked);
    let positions: Vec<_> = group.members.iter().map(|member| builder.function.position_of(member.node)).collect();
    for (member, &position) in group.members.iter().zip(&positions) {
        builder.set_position(position);
        let address = builder.offset(group.base, member.offset);
        exactly(runtime, builder, Check { address, ..member.check });
    }
    builder.set_position(positions[0]);
    rejoin(builder, next);
}

/// The address of the shadow of an address. Fields that lie whole granules apart share the shift of their base, on a
/// target whose shadow is near enough for all the rest to be an instruction's displacement.
fn shadow_of_field(runtime: &Runtime<'_>, builder: &mut Builder<'_>, address: Node) -> Node {
    let (base, offset) = builder.function.base_and_offset(address);
    let is_field = (-MAX_FIELD_OFFSET..MAX_FIELD_OFFSET).contains(&offset) && offset % GRANULE as i64 == 0;
    if !is_field || i32::try_from(runtime.options.shadow_start).is_err() {
        // A sum of its own can be shifted where it is, and leaves the access its displacement.
        let sum = builder.binary_int(Op::Add, base, offset);
        return shadow_of(runtime, builder, sum);
    }
    let of_base = shadow_of(runtime, builder, base);
    builder.offset(of_base, offset >> SCALE)
}

fn exactly(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, check: Check) {
    let Check { address, size, writes, .. } = check;
    let (verb, suffix, length) = (verb(writes), suffix(runtime), builder.int(Type::I64, size as i64));
    if size > 2 * LEAST_GUARD {
        return runtime.call(builder, &format!("__asan_{verb}N{suffix}"), &[address, length]);
    }
    if check.is_natural() {
        return probe(runtime, builder, address, size, (&format!("__asan_report_{verb}{size}{suffix}"), &[address]));
    }
    for offset in (0..size - 1).step_by(LEAST_GUARD as usize).chain([size - 1]) {
        let byte = builder.offset(address, offset as i64);
        probe(runtime, builder, byte, 1, (&format!("__asan_report_{verb}_n{suffix}"), &[address, length]));
    }
}

fn verb(writes: bool) -> &'static str {
    if writes { "store" } else { "load" }
}

fn suffix(runtime: &Runtime<'_>) -> &'static str {
    if runtime.options.sanitizers.recover { "_noabort" } else { "" }
}

/// Asks the library about a range of any length.
pub(super) fn range(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node) {
    let (op, operands) = (builder.function.op(node), builder.function.operands(node).to_vec());
    if op == Op::IsPoisoned {
        let first_bad = runtime.ask(builder, "__asan_region_is_poisoned", &operands, Type::POINTER);
        let answer = builder.binary_int(Op::Ne, first_bad, 0);
        builder.function.replace(node, answer);
    } else {
        runtime.call(builder, &format!("__asan_{}N{}", verb(op == Op::CheckWrite), suffix(runtime)), &operands);
    }
}

/// Makes the call `report` unless `size` bytes may be used, which are a part of one granule or whole ones.
fn probe(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, address: Node, size: u64, report: (&str, &[Node])) {
    let place = shadow_of_field(runtime, builder, address);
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
