//! Guards around the variables of a frame, and around what `alloca` gives.
//!
//! The exposed slots move into one, whose first words describe it to the library. For `int n; char text[13];`:
//!
//! ```text
//! bytes    | magic, description, function | n |      | text |             |
//! shadow     f1 f1 f1 f1                    04 f2 f2 f2 00 05 f3 f3 f3 f3 f3 f3
//! ```
//!
//! To catch a use after return, the library may hand out a frame that outlives the call. Every address in the frame
//! then has the distance to that one added.

use firth_ir::analysis::{Location, PointerUse, Roots};
use firth_ir::internal::*;
use firth_ir::{Access, BitSet, Builder, Function, Node, Op, Slot, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::validity::is_within;
use super::{GRANULE, shadow_of};
use crate::sanitize::runtime::{Runtime, prepend, rarely, rejoin};

/// The least guard, and the alignment of what is guarded.
const GUARD: u64 = 32;
/// What the shadow holds before the variables, between them, after them, and for one that is out of scope.
const LEFT: u8 = 0xf1;
const MIDDLE: u8 = 0xf2;
const RIGHT: u8 = 0xf3;
const OUT_OF_SCOPE: u8 = 0xf8;
/// The first word of a frame that is in use, and of one that has returned.
const IN_USE: i64 = 0x41b5_8ab3;
const RETIRED: i64 = 0x45e0_360e;
/// The library's frames have sizes that double from the least.
const LEAST_FRAME: u64 = 64;
const FRAME_CLASSES: u32 = 11;
/// A longer stretch of shadow is written by the library.
const MAX_INLINE_SHADOW: u64 = 64;

#[derive(Default)]
pub(super) struct Frame {
    /// The offset of each guarded slot.
    offsets: FxHashMap<Slot, u64>,
    /// The node that stands for each in the function.
    addresses: Vec<(Slot, Node)>,
    size: u64,
    /// Present if a slot is guarded.
    places: Option<Places>,
    /// Where the stack ended on entry, if the function grows it.
    stack_top: Option<Node>,
    /// What follows a call that must take the function's place. The frame is left before such a call.
    after_tail_calls: FxHashSet<Node>,
}

#[derive(Clone, Copy)]
struct Places {
    start: Node,
    /// From the frame on the stack to the one that is used.
    distance: Node,
    shadow: Node,
}

impl Frame {
    /// Lays out the frame, and builds what sets it up.
    pub fn enter(runtime: &mut Runtime<'_>, symbol: Symbol, function: &mut Function, guarded: &BitSet<Slot>) -> Frame {
        let grows = function.nodes().any(|node| function.op(node) == Op::Alloca);
        let mut slots: Vec<Slot> = function.slots.keys().filter(|&slot| guarded.contains(slot)).collect();
        if slots.is_empty() && !grows {
            return Frame::default();
        }
        let Some(after_tail_calls) = after_tail_calls(function) else { return Frame::default() };
        slots.sort_by_key(|&slot| function.slots[slot].size);
        let mut frame = Frame { size: GUARD, after_tail_calls, ..Frame::default() };
        for &slot in &slots {
            let data = function.slots[slot];
            let offset = frame.size.next_multiple_of(data.align.into());
            frame.offsets.insert(slot, offset);
            frame.size = (offset + data.size + guard_for(data.size)).next_multiple_of(GUARD);
        }
        prepend(function, |builder| {
            frame.stack_top = grows.then(|| stack_top(builder));
            if !slots.is_empty() {
                frame.set_up(runtime, builder, symbol, &slots);
            }
        });
        frame
    }

    /// The size of the library's frames that would do.
    fn class(&self) -> Option<u32> {
        Some(self.size.div_ceil(LEAST_FRAME).next_power_of_two().ilog2()).filter(|&class| class < FRAME_CLASSES)
    }

    fn set_up(&mut self, runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, symbol: Symbol, slots: &[Slot]) {
        let align = slots.iter().map(|&slot| builder.function.slots[slot].align).fold(16, u32::max);
        let own = builder.slot(self.size, align);
        let own = builder.slot_address(own);
        let distance = self.distance_to_lasting_frame(runtime, builder, own);
        let start = builder.binary(Op::Add, own, distance);
        let description = runtime.text(&self.describe(runtime, builder.function, slots));
        let header =
            [builder.int(Type::I64, IN_USE), builder.symbol_address(description), builder.symbol_address(symbol)];
        for (word, offset) in header.into_iter().zip((0..).step_by(8)) {
            let address = builder.offset(start, offset);
            builder.store(address, word, Access::aligned(8));
        }
        let shadow = shadow_of(runtime, builder, start);
        self.places = Some(Places { start, distance, shadow });
        let mut guard = (0, LEFT);
        for &slot in slots {
            let (offset, size) = (self.offsets[&slot], builder.function.slots[slot].size);
            write_shadow(runtime, builder, shadow, guard.0..offset, guard.1);
            mark_tail(builder, shadow, offset, size);
            guard = ((offset + size).next_multiple_of(GRANULE), MIDDLE);
            let address = builder.offset(own, offset as i64);
            self.addresses.push((slot, builder.binary(Op::Add, address, distance)));
            // A debugger looks in the frame on the stack, which is the usual one.
            let old = builder.slot_address(slot);
            builder.function.homes.iter_mut().filter(|home| home.1 == old).for_each(|home| home.1 = address);
        }
        write_shadow(runtime, builder, shadow, guard.0..self.size, RIGHT);
    }

    fn distance_to_lasting_frame(&self, runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, own: Node) -> Node {
        let zero = builder.int(Type::I64, 0);
        let Some(class) = self.class().filter(|_| !builder.function.calls_returning_twice()) else { return zero };
        let distance = builder.variable(Type::I64);
        builder.write(distance, zero);
        let option = builder.symbol_address(runtime.variable("__asan_option_detect_stack_use_after_return"));
        let option = builder.load(Type::I32, option, Access::aligned(4));
        let is_wanted = builder.binary_int(Op::Ne, option, 0);
        let next = rarely(builder, is_wanted);
        let size = builder.int(Type::I64, self.size as i64);
        let given = runtime.ask(builder, &format!("__asan_stack_malloc_{class}"), &[size], Type::POINTER);
        let (is_refused, apart) = (builder.binary_int(Op::Eq, given, 0), builder.binary(Op::Sub, given, own));
        let chosen = builder.select(is_refused, zero, apart);
        builder.write(distance, chosen);
        rejoin(builder, next);
        builder.read(distance)
    }

    /// The number of variables, and of each its offset, its size, and its name with the length of that.
    fn describe(&self, runtime: &Runtime<'_>, function: &Function, slots: &[Slot]) -> String {
        let entry = |slot: &Slot| {
            let name = function.slots[*slot].name.map_or("<temporary>", |name| &runtime.module.slot_names[name]);
            format!(" {} {} {} {name}", self.offsets[slot], function.slots[*slot].size.max(1), name.len())
        };
        std::iter::once(slots.len().to_string()).chain(slots.iter().map(entry)).collect()
    }

    /// Builds what a node means for the frame, and says whether that takes the node's place.
    pub fn rewrite(&self, runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, node: Node) -> bool {
        let slot = builder.function.slot(node).and_then(|slot| Some((slot, *self.offsets.get(&slot)?)));
        match (builder.function.op(node), slot.zip(self.places)) {
            (op, _) if self.after_tail_calls.contains(&node) => return matches!(op, Op::SlotBegin | Op::SlotEnd),
            (op @ (Op::SlotBegin | Op::SlotEnd), Some(((slot, offset), Places { shadow, .. }))) => {
                let size = builder.function.slots[slot].size;
                if op == Op::SlotBegin {
                    write_shadow(runtime, builder, shadow, offset..offset + size, 0);
                    mark_tail(builder, shadow, offset, size);
                } else {
                    write_shadow(
                        runtime,
                        builder,
                        shadow,
                        offset..(offset + size).next_multiple_of(GRANULE),
                        OUT_OF_SCOPE,
                    );
                }
            }
            (Op::Alloca, _) if self.stack_top.is_some() => allocate(runtime, builder, node),
            (Op::StackRestore, _) if self.stack_top.is_some() => {
                let low = stack_top(builder);
                builder.stack_restore(builder.function.operand(node, 0));
                let high = stack_top(builder);
                runtime.call(builder, "__asan_allocas_unpoison", &[low, high]);
            }
            (op, _) if op == Op::Return || builder.function.is_musttail_call(node) => {
                self.leave(runtime, builder);
                return false;
            }
            _ => return false,
        }
        true
    }

    fn leave(&self, runtime: &mut Runtime<'_>, builder: &mut Builder<'_>) {
        if let Some(high) = self.stack_top {
            let low = stack_top(builder);
            runtime.call(builder, "__asan_allocas_unpoison", &[low, high]);
        }
        let Some(Places { start, distance, shadow }) = self.places else { return };
        write_shadow(runtime, builder, shadow, 0..self.size, 0);
        if let Some(class) = self.class() {
            let is_lasting = builder.binary_int(Op::Ne, distance, 0);
            let next = rarely(builder, is_lasting);
            let [retired, size] = [RETIRED, self.size as i64].map(|number| builder.int(Type::I64, number));
            builder.store(start, retired, Access::aligned(8));
            runtime.call(builder, &format!("__asan_stack_free_{class}"), &[start, size]);
            rejoin(builder, next);
        }
    }

    /// Puts each guarded slot's place in the frame in place of its address.
    pub fn move_slots(&self, function: &mut Function) {
        for &(slot, address) in &self.addresses {
            let old = function.slot_address(slot);
            function.replace(old, address);
        }
    }
}

/// The slots that have a check left, or are not only accessed at constant places within them.
pub(super) fn exposed_slots(function: &Function) -> BitSet<Slot> {
    let mut exposed = BitSet::new(function.slots.len());
    if function.slots.is_empty() {
        return exposed;
    }
    let roots = Roots::new(function);
    roots.for_each_use(function, |root, user, usage| {
        let is_followed = usage != PointerUse::Inspect || function.op(user).reads_shadow();
        let Some(slot) = function.slot(root).filter(|_| is_followed) else { return };
        let places = [Location::read_by(function, user), Location::written_by(function, user)];
        let mut own = places.iter().flatten().filter(|place| roots.of(function, place.base) == root);
        let stays_inside = own.all(|place| place.base == root && is_within(place, function.slots[slot].size));
        if !matches!(usage, PointerUse::Read | PointerUse::Write) || !stays_inside {
            exposed.insert(slot);
        }
    });
    exposed
}

/// The nodes from each `musttail` call to its return, or `None` if one of those returns is in another block.
fn after_tail_calls(function: &Function) -> Option<FxHashSet<Node>> {
    let mut after = FxHashSet::default();
    for block in function.blocks.values() {
        let Some(place) = block.nodes.iter().position(|&node| function.is_musttail_call(node)) else { continue };
        if function.op(block.terminator) != Op::Return {
            return None;
        }
        after.extend(block.nodes[place + 1..].iter().copied().chain([block.terminator]));
    }
    Some(after)
}

/// A larger object gets a longer guard, since its overruns go further.
pub(super) fn guard_for(size: u64) -> u64 {
    (size / 8).clamp(GUARD / 2, 8 * GUARD)
}

/// The lowest address that `alloca` has given so far.
fn stack_top(builder: &mut Builder<'_>) -> Node {
    let nothing = builder.int(Type::I64, 0);
    builder.alloca(nothing, 16)
}

fn allocate(runtime: &mut Runtime<'_>, builder: &mut Builder<'_>, alloca: Node) {
    let (size, align) = (builder.function.operand(alloca, 0), builder.function.node(alloca).payload.max(GUARD));
    // The library wants a guard on the left, the rest of the last 32 bytes, and a guard on the right.
    let padded = builder.binary_int(Op::Add, size, (align + 2 * GUARD) as i64);
    let start = builder.alloca(padded, align as u32);
    let address = builder.offset(start, align as i64);
    runtime.call(builder, "__asan_alloca_poison", &[address, size]);
    builder.function.replace(alloca, address);
}

/// Gives the shadow of the whole granules among some bytes of the frame one value.
fn write_shadow(
    runtime: &mut Runtime<'_>,
    builder: &mut Builder<'_>,
    shadow: Node,
    bytes: std::ops::Range<u64>,
    value: u8,
) {
    let (mut next, end) = (bytes.start / GRANULE, bytes.end / GRANULE);
    if end.saturating_sub(next) > MAX_INLINE_SHADOW {
        let arguments = [builder.offset(shadow, next as i64), builder.int(Type::I64, (end - next) as i64)];
        return runtime.call(builder, &format!("__asan_set_shadow_{value:02x}"), &arguments);
    }
    while next < end {
        let width = 1 << (end - next).min(8).ilog2();
        let ty = Type::int(8 * width).expect("it is a power of two");
        let (address, word) = (builder.offset(shadow, next as i64), builder.int(ty, i64::from_le_bytes([value; 8])));
        builder.store(address, word, Access::aligned(1));
        next += u64::from(width);
    }
}

/// Says how much of its last granule an object has, if not all.
fn mark_tail(builder: &mut Builder<'_>, shadow: Node, offset: u64, size: u64) {
    if !size.is_multiple_of(GRANULE) {
        let address = builder.offset(shadow, ((offset + size) / GRANULE) as i64);
        let used = builder.int(Type::I8, (size % GRANULE) as i64);
        builder.store(address, used, Access::aligned(1));
    }
}
