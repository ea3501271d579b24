//! The lifetimes of stack slots, so that slots which are never alive together can share their bytes.
//!
//! A forward data-flow problem finds where each slot may be alive. Its lifetime is then the smallest interval of the
//! blocks' order that covers all those places.

use std::ops::Range;

use firth_ir::{Block, Effect, Function, Handle, Lists, Op, Slot, Table};

/// The lifetime of a slot that shares with no other.
pub const ALWAYS: Range<u32> = 0..u32::MAX;

/// The most words that the sets of all blocks may take. Beyond that no slot shares.
const BUDGET: usize = 1 << 22;

/// The lifetime of each slot. Two slots may share if theirs are disjoint.
pub fn of_slots(function: &Function) -> Table<Slot, Range<u32>> {
    let slots = function.slots.len();
    let mut lifetimes = Table::filled(slots, ALWAYS);
    let words = slots.div_ceil(64);
    if slots < 2 || words * function.blocks.len() > BUDGET || function.calls_returning_twice() {
        return lifetimes;
    }
    let markers = find_markers(function);
    if !markers.items().iter().any(|marker| marker.begins) {
        return lifetimes;
    }
    let alive_on_entry = solve(function, &markers, words);
    let mut cover = |slot: Slot, time: u32| {
        let lifetime: &mut Range<u32> = &mut lifetimes[slot];
        *lifetime = if *lifetime == ALWAYS { time } else { lifetime.start }..time + 1;
    };
    let (mut time, mut alive) = (0, vec![0; words]);
    // The blocks on split edges come last in the order, and would stretch each loop's slots to the function's end.
    let may_use_slots = |nodes: &[firth_ir::Node]| nodes.iter().any(|&node| function.op(node).effect() != Effect::Pure);
    for (block, data) in function.blocks.iter().filter(|(_, data)| may_use_slots(&data.nodes)) {
        alive.copy_from_slice(&alive_on_entry[block.index() * words..][..words]);
        members(&alive).for_each(|slot| cover(slot, time));
        for marker in &markers[block] {
            if marker.apply(&mut alive) {
                cover(marker.slot, time + marker.place);
            }
        }
        time += data.nodes.len() as u32;
        members(&alive).for_each(|slot| cover(slot, time));
        time += 1;
    }
    lifetimes
}

/// The slots that may be alive on entry to each block.
fn solve(function: &Function, markers: &Lists<Block, Marker>, words: usize) -> Vec<u64> {
    let mut alive_on_entry = vec![0u64; words * function.blocks.len()];
    let mut is_stale = vec![true; function.blocks.len()];
    let mut alive = vec![0; words];
    while is_stale.contains(&true) {
        for (block, data) in function.blocks.iter() {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            alive.copy_from_slice(&alive_on_entry[block.index() * words..][..words]);
            for marker in &markers[block] {
                marker.apply(&mut alive);
            }
            for successor in data.successors() {
                for (known, &word) in alive_on_entry[successor.index() * words..].iter_mut().zip(&alive) {
                    is_stale[successor.index()] |= word & !*known != 0;
                    *known |= word;
                }
            }
        }
    }
    alive_on_entry
}

/// The start or the end of a slot's life.
struct Marker {
    /// Among the nodes of its block, counted from one.
    place: u32,
    slot: Slot,
    begins: bool,
}

impl Marker {
    /// Updates `alive`, and says whether the slot is alive on either side.
    fn apply(&self, alive: &mut [u64]) -> bool {
        let (word, bit) = (&mut alive[self.slot.index() / 64], 1 << (self.slot.index() % 64));
        let was_alive = *word & bit != 0;
        *word = if self.begins { *word | bit } else { *word & !bit };
        self.begins || was_alive
    }
}

fn find_markers(function: &Function) -> Lists<Block, Marker> {
    let mut markers = Lists::new(function.blocks.len());
    for (block, data) in function.blocks.iter() {
        let marker = |(place, &node)| match function.op(node) {
            op @ (Op::SlotBegin | Op::SlotEnd) => {
                Some(Marker { place, slot: function.slot(node)?, begins: op == Op::SlotBegin })
            }
            _ => None,
        };
        markers.set(block, (1..).zip(&data.nodes).filter_map(marker));
    }
    markers
}

fn members(set: &[u64]) -> impl Iterator<Item = Slot> {
    set.iter().enumerate().flat_map(|(index, &word)| {
        let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        rest.take_while(|&word| word != 0).map(move |word| Slot::new(index * 64 + word.trailing_zeros() as usize))
    })
}
