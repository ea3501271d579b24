//! The lifetimes of stack slots, so that slots which are never alive together can share their bytes.
//!
//! A forward data-flow problem finds where each slot may be alive. Its lifetime is then the smallest interval of the
//! blocks' order that covers all those places.

use std::ops::Range;

use firth_ir::{Effect, Function, Handle, Op, Slot, Table};

/// The lifetime of a slot that shares with no other.
pub const ALWAYS: Range<u32> = 0..u32::MAX;

/// The most words that the sets of all blocks may take. Beyond that no slot shares.
const BUDGET: usize = 1 << 22;

/// The lifetime of each slot. Two slots may share if theirs are disjoint.
pub fn of_slots(function: &Function) -> Table<Slot, Range<u32>> {
    let slots = function.slots.len();
    let mut lifetimes = Table::filled(slots, ALWAYS);
    let words = slots.div_ceil(64);
    let has_markers = || function.nodes().any(|node| function.op(node) == Op::SlotBegin);
    if slots < 2 || words * function.blocks.len() > BUDGET || !has_markers() || function.calls_returning_twice() {
        return lifetimes;
    }
    let alive_on_entry = solve(function, words);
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
        for &node in &data.nodes {
            time += 1;
            if let Some(slot) = step(function, node, &mut alive) {
                cover(slot, time);
            }
        }
        members(&alive).for_each(|slot| cover(slot, time));
        time += 1;
    }
    lifetimes
}

/// The slots that may be alive on entry to each block.
fn solve(function: &Function, words: usize) -> Vec<u64> {
    let mut alive_on_entry = vec![0u64; words * function.blocks.len()];
    let mut is_stale = vec![true; function.blocks.len()];
    let mut alive = vec![0; words];
    while is_stale.contains(&true) {
        for (block, data) in function.blocks.iter() {
            if !std::mem::take(&mut is_stale[block.index()]) {
                continue;
            }
            alive.copy_from_slice(&alive_on_entry[block.index() * words..][..words]);
            for &node in &data.nodes {
                step(function, node, &mut alive);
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

/// Applies a lifetime marker to `alive`, and returns the slot if it is alive on either side of it.
fn step(function: &Function, node: firth_ir::Node, alive: &mut [u64]) -> Option<Slot> {
    let op = function.op(node);
    let slot = function.slot(node).filter(|_| op != Op::SlotAddress)?;
    let (word, bit) = (&mut alive[slot.index() / 64], 1 << (slot.index() % 64));
    let matters = op == Op::SlotBegin || *word & bit != 0;
    *word = if op == Op::SlotBegin { *word | bit } else { *word & !bit };
    matters.then_some(slot)
}

fn members(set: &[u64]) -> impl Iterator<Item = Slot> {
    set.iter().enumerate().flat_map(|(index, &word)| {
        let rest = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
        rest.take_while(|&word| word != 0).map(move |word| Slot::new(index * 64 + word.trailing_zeros() as usize))
    })
}
