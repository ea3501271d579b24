//! Combines narrow accesses to neighbouring bytes into one wide access, with a byte swap if need be.
//!
//! ```text
//! p[0] << 8 | p[1]            =>   bswap(load i16 p)
//! p[0] = x; p[1] = x >> 8;    =>   store p, trunc i16 x
//! ```
//!
//! Both directions rest on tracing each byte of a value to its [`origins`].

mod halves;
mod origins;

use firth_ir::analysis::Location;
use firth_ir::internal::*;
use firth_ir::{Access, BitSet, Block, Function, Node, NodeData, Op, Type};
use smallvec::SmallVec;

use self::origins::{Origin, origins};
use super::{bytes, is_plain_load, may_stop};
use crate::{Context, Pass};

pub(crate) const LOADS: Pass = Pass::new("combine-loads", "loads neighbouring bytes at once", |function, _| {
    combine_loads(function) || halves::load_floats_apart(function)
});
pub(crate) const STORES: Pass = Pass::new("combine-stores", "stores neighbouring bytes at once", combine_stores);

/// How many pinned nodes may lie between the first and the last of the accesses that are combined.
const MAX_DISTANCE: usize = 40;
/// How far into a block loads are combined, since each is searched for from its start.
const MAX_BLOCK: usize = 2000;
/// How many bytes of zeros one store clears, as a vector.
const MAX_ZEROS: u64 = 16;

fn combine_loads(function: &mut Function) -> bool {
    let mut blocks = None;
    let mut combined = BitSet::default();
    let mut changed = false;
    // The outermost expression comes first, and takes its loads from those inside it.
    for node in function.nodes().rev() {
        if matches!(function.op(node), Op::Or | Op::Add | Op::Xor)
            && matches!(function.ty(node), Type::I16 | Type::I32 | Type::I64)
        {
            let Some(wide) = wide_load(function, node).filter(|wide| !combined.contains(wide.loads[0])) else {
                continue;
            };
            let block = blocks.get_or_insert_with(|| function.source_blocks())[wide.loads[0]];
            if wide.apply(function, node, block).is_some() {
                wide.loads.iter().for_each(|&load| _ = combined.insert(load));
                changed = true;
            }
        }
    }
    changed
}

/// A value that is some neighbouring bytes of memory, shifted up and extended with zeros.
struct WideLoad {
    /// The load of each byte.
    loads: SmallVec<[Node; 8]>,
    base: Node,
    offset: i64,
    is_swapped: bool,
    shift: usize,
}

fn wide_load(function: &Function, value: Node) -> Option<WideLoad> {
    let all = origins(function, value);
    let shift = all.iter().position(|&origin| origin != Origin::ZERO)?;
    let (mut loads, mut places) = (SmallVec::<[Node; 8]>::new(), SmallVec::<[(Node, i64); 8]>::new());
    for &origin in &all[shift..=all.iter().rposition(|&origin| origin != Origin::ZERO)?] {
        let Origin::Byte(load, index) = origin else { return None };
        let (base, offset) =
            function.base_and_offset(is_plain_load(function, load).then(|| function.operand(load, 0))?);
        loads.push(load);
        places.push((base, offset.checked_add(index.into())?));
    }
    let (base, offset) = *places.iter().min()?;
    let runs =
        |step: i64| places.windows(2).all(|pair| pair[0].0 == pair[1].0 && pair[1].1.wrapping_sub(pair[0].1) == step);
    let is_wide = loads.len().is_power_of_two() && loads.iter().any(|&load| load != loads[0]);
    (is_wide && (runs(1) || runs(-1))).then(|| WideLoad { loads, base, offset, is_swapped: runs(-1), shift })
}

impl WideLoad {
    fn apply(&self, function: &mut Function, value: Node, block: Block) -> Option<()> {
        let nodes = &function.blocks[block].nodes;
        let (first, last) = (*self.loads.iter().min()?, *self.loads.iter().max()?);
        let start = nodes.iter().take(MAX_BLOCK).position(|&node| node == first)?;
        let length = nodes[start..]
            .iter()
            .take(MAX_DISTANCE)
            .take_while(|&&node| {
                !function.has_effect(node) || function.op(node) == Op::Count || function.op(node).is_check()
            })
            .position(|&node| node == last)?;
        let ty = Type::int(8 * self.loads.len() as u32)?;
        let access =
            self.loads.iter().fold(function.access(first), |access, &load| access.either(function.access(load)));
        function.position = function.position_of(first);
        let address = function.binary_int(Op::PtrAdd, self.base, self.offset);
        let mut wide = function
            .pin(NodeData::new(Op::Load, ty, &[address]).with_payload(Access::aligned(1).tagged(access.tag).pack()));
        function.blocks[block].nodes.insert(start + length, wide);
        if self.is_swapped {
            wide = function.unary(Op::ByteSwap, ty, wide);
        }
        wide = function.resize(Op::ZeroExtend, function.ty(value), wide);
        wide = function.binary_int(Op::Shl, wide, 8 * self.shift as i64);
        function.replace(value, wide);
        Some(())
    }
}

fn combine_stores(function: &mut Function, context: &Context<'_>) -> bool {
    let (blocks, mut taken) = (function.blocks.values().iter(), BitSet::default());
    let groups: Vec<Group> = blocks.flat_map(|data| groups(function, context, &data.nodes, &mut taken)).collect();
    let widest = if context.target.vector_bits() == 0 { Type::I64.bytes().into() } else { MAX_ZEROS };
    let mut changed = false;
    for mut group in groups {
        group.sort_by_key(|member| member.0.offset);
        let mut rest = &group[..];
        while !rest.is_empty() {
            let merged = (2..=rest.len().min(MAX_ZEROS as usize))
                .rev()
                .find(|&count| merge_stores(function, &rest[..count], widest).is_some());
            changed |= merged.is_some();
            rest = &rest[merged.unwrap_or(1)..];
        }
    }
    changed
}

/// Narrow stores with one base, each of which may move down to any later one.
type Group = Vec<(Location, Node)>;

/// The groups among the nodes of a block. `taken` has the stores that have joined one.
fn groups(function: &Function, context: &Context<'_>, nodes: &[Node], taken: &mut BitSet<Node>) -> Vec<Group> {
    let mut groups = Vec::new();
    for (start, &first) in nodes.iter().enumerate() {
        let Some(location) = narrow_store(function, first).filter(|_| !taken.contains(first)) else { continue };
        let window = &nodes[start + 1..nodes.len().min(start + MAX_DISTANCE)];
        let sibling = |node: Node| narrow_store(function, node).filter(|other| other.base == location.base);
        let Some(last) = window.iter().rposition(|&node| sibling(node).is_some()) else { continue };
        let (aliases, mut group) = (context.aliases(function), vec![(location, first)]);
        for &node in &window[..=last] {
            if may_stop(function, node) || group.iter().any(|member| aliases.conflict(function, member.1, node)) {
                break;
            }
            group.extend(sibling(node).filter(|_| taken.insert(node)).map(|location| (location, node)));
        }
        groups.extend((group.len() > 1).then_some(group));
    }
    groups
}

fn narrow_store(function: &Function, node: Node) -> Option<Location> {
    let is_narrow = |value: Node| match function.ty(value) {
        Type::I8 | Type::I16 | Type::I32 => true,
        Type::F32 => function.op(value) == Op::Const,
        Type::I64 | Type::F64 => function.constant(value) == Some(0),
        _ => false,
    };
    (function.op(node) == Op::Store && is_narrow(function.operand(node, 1)) && function.access(node).is_plain())
        .then(|| Location::written_by(function, node))?
}

/// Replaces stores, which are sorted by address, with one, if they write a constant or the bytes of one value.
fn merge_stores(function: &mut Function, stores: &[(Location, Node)], widest: u64) -> Option<()> {
    let touch = |pair: &[(Location, Node)]| pair[1].0.offset.wrapping_sub(pair[0].0.offset) == pair[0].0.size as i64;
    let size: u64 = stores.iter().map(|store| store.0.size).sum();
    let ty = Type::int(8 * size as u32).filter(|_| size <= widest && stores.windows(2).all(touch))?;
    let bytes: SmallVec<[Origin; 8]> =
        stores.iter().flat_map(|store| origins(function, function.operand(store.1, 1))).collect();
    let last = stores.iter().map(|store| store.1).max()?;
    function.position = function.position_of(last);
    let value = match (bytes[0], bytes[bytes.len() - 1]) {
        _ if size == MAX_ZEROS => {
            bytes.iter().all(|&byte| byte == Origin::ZERO).then_some(())?;
            function.bits(Type::I64.vector(ty.bits())?, 0)
        }
        (Origin::Byte(source, from), Origin::Byte(_, to)) => {
            let index = |place: u8| if from < to { from + place } else { from.wrapping_sub(place) };
            bytes.iter().zip(0..).all(|(&byte, place)| byte == Origin::Byte(source, index(place))).then_some(())?;
            let value = bytes::extract(function, ty, source, from.min(to).into());
            if from < to { value } else { function.unary(Op::ByteSwap, ty, value) }
        }
        _ => {
            let bits = bytes.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | u128::from(byte.constant()?)))?;
            function.bits(ty, bits)
        }
    };
    let tag = stores.iter().fold(stores[0].0.tag, |tag, store| tag.either(store.0.tag));
    let access = Access::aligned(function.access(stores[0].1).align).tagged(tag);
    let data = NodeData::new(Op::Store, Type::Void, &[function.operand(stores[0].1, 0), value]);
    stores.iter().for_each(|store| function.remove(store.1));
    function.overwrite(last, data.with_payload(access.pack()));
    Some(())
}
