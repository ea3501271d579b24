//! Finds the checks of variables that are in scope on every path.

use firth_ir::analysis::Cfg;
use firth_ir::{BitSet, Function, Node, Op, Slot, Table};

/// How many slots are followed at once, as the bits of a word, and how often that is done. Further ones keep their checks.
const BATCH: usize = u64::BITS as usize;
const MAX_BATCHES: usize = 32;

/// Those of some checks, each given with its slot, that no path reaches from the end of that slot without a new start.
pub(super) fn in_scope(function: &Function, cfg: &Cfg, checks: &[(Node, Slot)]) -> BitSet<Node> {
    let mut ends = BitSet::new(function.slots.len());
    for slot in function.nodes().filter(|&node| function.op(node) == Op::SlotEnd).filter_map(|it| function.slot(it)) {
        ends.insert(slot);
    }
    let (mut found, mut scoped) = (BitSet::new(function.node_count()), Vec::new());
    let mut slot_of = Table::filled(function.node_count(), None);
    for &(check, slot) in checks {
        if ends.contains(slot) {
            slot_of[check] = Some(slot);
            scoped.push(slot);
        } else {
            found.insert(check);
        }
    }
    scoped.sort_unstable();
    scoped.dedup();
    for batch in scoped.chunks(BATCH).take(MAX_BATCHES) {
        follow(function, cfg, batch, &slot_of, &mut found);
    }
    found
}

/// Spreads, to a fixed point, which of a batch of slots may have ended.
fn follow(
    function: &Function,
    cfg: &Cfg,
    batch: &[Slot],
    slot_of: &Table<Node, Option<Slot>>,
    found: &mut BitSet<Node>,
) {
    let bit =
        |slot: Option<Slot>| slot.and_then(|slot| batch.binary_search(&slot).ok()).map_or(0, |index| 1u64 << index);
    let (mut at_start, mut must_repeat) = (Table::filled(function.blocks.len(), 0u64), true);
    while std::mem::take(&mut must_repeat) {
        for &block in cfg.order() {
            let mut ended = at_start[block];
            for &node in &function.blocks[block].nodes {
                match (function.op(node), bit(slot_of[node])) {
                    (Op::SlotBegin, _) => ended &= !bit(function.slot(node)),
                    (Op::SlotEnd, _) => ended |= bit(function.slot(node)),
                    (_, 0) => {}
                    (_, own) if ended & own == 0 => _ = found.insert(node),
                    _ => found.remove(node),
                }
            }
            for next in function.blocks[block].successors() {
                must_repeat |= ended & !at_start[next] != 0 && cfg.is_retreating(block, next);
                at_start[next] |= ended;
            }
        }
    }
}
