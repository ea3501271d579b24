//! Which variables need guards, and which accesses a check.
//!
//! An access needs none if it lies within a variable that is in scope, or if the same bytes have passed a check on
//! every path to it and nothing since can have freed them.

use firth_ir::analysis::{ControlFlow, Location, PointerUse, Roots};
use firth_ir::{AliasTag, BitSet, Block, Function, Node, Op, Ordering, Param, Payload, Slot, Symbols, Table};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A longer copy or fill is left to the library, which also looks for overlap.
const MAX_SMALL: u64 = 16;
/// How many valid places are remembered.
const MAX_VALID: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Check {
    pub address: Node,
    pub size: u64,
    pub align: u32,
    pub writes: bool,
}

pub(super) type Checks = SmallVec<[Check; 2]>;

impl Check {
    pub fn location(self, function: &Function) -> Location {
        Location::new(function, self.address, self.size, AliasTag::ANY)
    }
}

fn small_length(function: &Function, node: Node) -> Option<u64> {
    function.constant(function.operand(node, 2)).map(|length| length as u64).filter(|&length| length <= MAX_SMALL)
}

/// Whether a copy or a fill is checked in place.
pub(super) fn is_small(function: &Function, node: Node) -> bool {
    small_length(function, node).is_some()
}

/// The accesses of a constant size that a node makes.
fn accesses(function: &Function, node: Node) -> Checks {
    let (op, mut found) = (function.op(node), Checks::new());
    let mut add = |index: usize, size: u64, align: u32, writes| {
        found.extend((size > 0).then(|| Check { address: function.operand(node, index), size, align, writes }));
    };
    let bytes = |value: Node| u64::from(function.ty(value).bytes());
    let align = || function.access(node).align;
    match op {
        Op::Load => add(0, bytes(node), align(), false),
        Op::Store | Op::AtomicSwap | Op::AtomicAdd | Op::CompareSwap => {
            add(0, bytes(function.operand(node, 1)), align(), true);
        }
        Op::Copy | Op::Move | Op::Fill if let Some(length) = small_length(function, node) => {
            if op != Op::Fill {
                add(1, length, align(), false);
            }
            add(0, length, align(), true);
        }
        Op::Call => {
            for (index, param) in (1..).zip(&function.call_signature(node).params) {
                if let Param::StackCopy { size, .. } = *param {
                    add(index, size, 1, false);
                }
            }
        }
        _ => {}
    }
    found
}

fn is_within(location: &Location, size: u64) -> bool {
    u64::try_from(location.offset).is_ok_and(|offset| offset.saturating_add(location.size) <= size)
}

/// The slots that are not only accessed at constant places within them.
pub(super) fn exposed_slots(function: &Function) -> BitSet<Slot> {
    let mut exposed = BitSet::new(function.slots.len());
    if function.slots.is_empty() {
        return exposed;
    }
    let roots = Roots::new(function);
    roots.for_each_use(function, |root, user, usage| {
        let Some(slot) = function.slot(root).filter(|_| usage != PointerUse::Inspect) else { return };
        let places = [Location::read_by(function, user), Location::written_by(function, user)];
        let mut own = places.iter().flatten().filter(|place| roots.of(function, place.base) == root);
        let stays_inside = own.all(|place| place.base == root && is_within(place, function.slots[slot].size));
        if !matches!(usage, PointerUse::Read | PointerUse::Write) || !stays_inside {
            exposed.insert(slot);
        }
    });
    exposed
}

/// Whether memory that was valid before a node may be freed or out of scope after it.
fn may_invalidate(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Call => function.call_attributes(node).may_write(),
        Op::SlotEnd | Op::StackRestore | Op::Asm | Op::SetJump => true,
        // Another thread may have freed it by the time that this one synchronizes.
        op => op.info().payload == Payload::Access && function.access(node).ordering != Ordering::NotAtomic,
    }
}

pub(super) fn needed_checks(function: &Function, symbols: &Symbols, guarded: &BitSet<Slot>) -> FxHashMap<Node, Checks> {
    let mut scoped = BitSet::new(function.slots.len());
    for slot in function.nodes().filter(|&node| function.op(node) == Op::SlotEnd).filter_map(|node| function.slot(node))
    {
        scoped.insert(slot);
    }
    let is_always_valid = |place: &Location| match (function.slot(place.base), function.symbol(place.base)) {
        (Some(slot), _) => {
            !(guarded.contains(slot) && scoped.contains(slot)) && is_within(place, function.slots[slot].size)
        }
        // Whatever another file defines has at least its first scalar.
        (_, Some(symbol)) => {
            is_within(place, symbols[symbol].data.as_ref().map_or(place.size.min(8), |data| data.size))
        }
        _ => false,
    };
    let flow = ControlFlow::new(function);
    let unsettled = unsettled_headers(function, &flow);
    let (mut at_end, mut needed) = (Table::filled(function.blocks.len(), Vec::new()), FxHashMap::default());
    for &block in flow.cfg.order() {
        let mut valid = if unsettled.contains(block) { Vec::new() } else { on_all_entries(&flow, &at_end, block) };
        for &node in &function.blocks[block].nodes {
            let mut checks = accesses(function, node);
            checks.retain(|check| {
                let place = check.location(function);
                let is_needed = !is_always_valid(&place) && !valid.iter().any(|known| known.covers(&place));
                valid.extend(is_needed.then_some(place));
                is_needed
            });
            valid.drain(..valid.len().saturating_sub(MAX_VALID));
            needed.extend((!checks.is_empty()).then_some((node, checks)));
            if may_invalidate(function, node) {
                // Only its own end takes a variable out of scope.
                let ended = function.slot(node);
                valid.retain(|known| function.slot(known.base).is_some_and(|slot| Some(slot) != ended));
            }
        }
        at_end[block] = valid;
    }
    needed
}

/// The blocks to which a path comes back after something that may invalidate memory.
fn unsettled_headers(function: &Function, flow: &ControlFlow) -> BitSet<Block> {
    let (mut unsettled, mut loops) = (BitSet::new(function.blocks.len()), BitSet::new(flow.loops.all().len()));
    for (block, data) in function.blocks.iter() {
        if data.nodes.iter().any(|&node| may_invalidate(function, node)) {
            flow.loops.around(block).take_while(|&this| loops.insert(this)).for_each(drop);
        }
    }
    for (block, data) in function.blocks.iter() {
        for header in data.successors().filter(|&next| flow.cfg.is_retreating(block, next)) {
            let is_quiet = |this| flow.loops.contains(this, block) && !loops.contains(this);
            if !flow.loops.headed_by(header).is_some_and(is_quiet) {
                unsettled.insert(header);
            }
        }
    }
    unsettled
}

fn on_all_entries(flow: &ControlFlow, at_end: &Table<Block, Vec<Location>>, block: Block) -> Vec<Location> {
    let mut entries = flow.cfg.predecessors(block).iter().filter(|edge| !flow.cfg.is_retreating(edge.from, block));
    let mut valid = entries.next().map_or(Vec::new(), |first| at_end[first.from].clone());
    entries.for_each(|edge| valid.retain(|known| at_end[edge.from].contains(known)));
    valid
}
