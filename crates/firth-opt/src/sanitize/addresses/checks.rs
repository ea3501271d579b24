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

/// Whether a node is a copy whose two sides may overlap by mistake. An aligned one assigns a structure, and cannot.
pub(super) fn may_overlap(function: &Function, node: Node) -> bool {
    function.op(node) == Op::Copy && function.access(node).align == 1
}

/// Whether a copy or a fill stays as it is. Any other is left to the library, which also looks for overlap.
pub(super) fn is_small(function: &Function, node: Node) -> bool {
    let Some(length) = function.constant(function.operand(node, 2)) else { return false };
    match may_overlap(function, node) {
        // As in GCC, this is a load and a store.
        true => length <= LEAST_GUARD.into() && length.count_ones() <= 1,
        false => length <= (MAX_GRANULES * GRANULE).into(),
    }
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
    let length = builder.int(Type::I64, size as i64);
    if size > LEAST_GUARD {
        by_library(runtime, builder, [address, length], writes);
    } else if check.is_natural() {
        probe(runtime, builder, address, size, Report { writes, size: &size.to_string(), arguments: &[address] });
    } else {
        for offset in [0, size - 1] {
            let byte = builder.offset(address, offset as i64);
            probe(runtime, builder, byte, 1, Report { writes, size: "_n", arguments: &[address, length] });
        }
    }
}

/// Builds an `is_poisoned`, or a check whose length is no constant.
pub(super) fn range(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node) {
    let bytes = [0, 1].map(|index| builder.function.operand(node, index));
    match builder.function.op(node) {
        Op::IsPoisoned => {
            let (is_poisoned, _) = first_bad_byte(runtime, builder, bytes);
            builder.function.replace(node, is_poisoned);
        }
        op => by_library(runtime, builder, bytes, op == Op::CheckWrite),
    }
}

/// Whether any of the bytes at an address is poisoned, and the first that is.
fn first_bad_byte(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, bytes: [Node; 2]) -> (Node, Node) {
    let first = runtime.ask(builder, "__asan_region_is_poisoned", &bytes, Type::POINTER);
    (builder.binary_int(Op::Ne, first, 0), first)
}

/// The library names a fault by the shadow of the address that it is given, so it gets the first bad one.
fn by_library(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, bytes: [Node; 2], writes: bool) {
    let (is_poisoned, first) = first_bad_byte(runtime, builder, bytes);
    let next = rarely(builder, is_poisoned);
    Report { writes, size: "_n", arguments: &[first, bytes[1]] }.make(runtime, builder);
    rejoin(builder, next);
}

/// Makes a report unless `size` bytes may be used, which are a part of one granule or whole ones.
fn probe(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, address: Node, size: u64, report: Report<'_>) {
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
    report.make(runtime, builder);
    rejoin(builder, next);
}

struct Report<'a> {
    writes: bool,
    /// How the name of the library's function ends.
    size: &'a str,
    arguments: &'a [Node],
}

impl Report<'_> {
    fn make(self, runtime: &mut Runtime<'_>, builder: &mut Builder<'_>) {
        let name = format!("__asan_report_{}{}", if self.writes { "store" } else { "load" }, self.size);
        if runtime.options.sanitizers.recover {
            runtime.call_with(builder, &(name + "_noabort"), self.arguments, None, Attributes::COLD);
        } else {
            runtime.call_with(builder, &name, self.arguments, None, Attributes::COLD | Attributes::NO_RETURN);
            builder.unreachable();
        }
    }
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
