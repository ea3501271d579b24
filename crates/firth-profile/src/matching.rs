//! Finds, after an edit, which branches of a function are those that a profile counted.
//!
//! A branch has a *fingerprint* that depends neither on lines nor on the names of local variables. Its upper half
//! hashes the condition, and its lower half what the code around it does. The old and the new branches are then aligned
//! as `diff` aligns lines (compare Ayupov, Panchenko and Pupyrev, "Stale profile matching", CC 2024):
//!
//! ```text
//! counted:   i < n    p == 0             x & 1
//! now:       i < n    p == 0    len > 8    x & 1        `len > 8` gets a guess, and the others keep their odds
//! ```
//!
//! Odds need no flow to be conserved, so nothing has to be repaired.

use firth_ir::analysis::Cfg;
use firth_ir::{Block, Function, Node, Op, Symbols};

use crate::format::Checksum;

/// How many operations deep a condition is hashed.
const DEPTH: u32 = 4;
/// The largest table that an alignment fills. Beyond it, only a common start and a common end are paired.
const MAX_CELLS: usize = 1 << 22;
const CONDITION: u32 = 0xffff_0000;

/// The blocks with several ways on, in the order in which a profile lists them.
pub(crate) fn forks<'a>(function: &'a Function, cfg: &'a Cfg) -> impl Iterator<Item = Block> + 'a {
    cfg.order().iter().copied().filter(|&block| function.blocks[block].edges.len() > 1)
}

/// One for each of the [`forks`].
pub(crate) fn fingerprints(function: &Function, cfg: &Cfg, symbols: &Symbols) -> Vec<u32> {
    let fingerprint = |block: Block| {
        let data = &function.blocks[block];
        let width = Checksum::default().word(data.edges.len() as u32);
        let condition = hash_value(width, function, symbols, data.terminator, DEPTH);
        let nearby = [block].into_iter().chain(data.successors().take(2)).flat_map(|it| &function.blocks[it].nodes);
        let effects = nearby.filter(|&&node| matches!(function.op(node), Op::Call | Op::Store));
        let context = effects.fold(condition, |sum, &node| hash_value(sum, function, symbols, node, 1));
        condition.finish() & CONDITION | context.finish() >> 16
    };
    forks(function, cfg).map(fingerprint).collect()
}

fn hash_value(sum: Checksum, function: &Function, symbols: &Symbols, node: Node, depth: u32) -> Checksum {
    // A local is a variable or a slot, as the front end saw fit.
    let op = function.op(node);
    if op == Op::ReadVariable || op == Op::Load && function.op(function.operand(node, 0)) == Op::SlotAddress {
        return sum.word(0);
    }
    let sum = sum.bytes(op.name().as_bytes());
    match (function.constant(node), function.symbol(node)) {
        (Some(bits), _) => sum.word(bits as u32),
        // The number after the dot in a made-up name changes with any edit.
        (_, Some(symbol)) => sum.bytes(symbols[symbol].name.split('.').next().unwrap_or_default().as_bytes()),
        _ if depth == 0 => sum,
        _ => function.operands(node).iter().fold(sum, |sum, &it| hash_value(sum, function, symbols, it, depth - 1)),
    }
}

/// The indices of the old and the new branches that are taken to be the same.
pub(crate) fn align(old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let middle = align_best(&old[start..old.len() - end], &new[start..new.len() - end]);
    let ends = (1..=end).rev().map(|back| (old.len() - back, new.len() - back));
    (0..start).zip(0..).chain(middle.into_iter().map(|(a, b)| (start + a, start + b))).chain(ends).collect()
}

/// The common subsequence of the greatest worth, by dynamic programming.
fn align_best(old: &[u32], new: &[u32]) -> Vec<(usize, usize)> {
    let worth = |a: usize, b: usize| match old[a] ^ new[b] {
        0 => Some(3),
        difference => (difference & CONDITION == 0).then_some(2),
    };
    if old.len().saturating_mul(new.len()) > MAX_CELLS {
        return Vec::new();
    }
    // The worth of the best alignment of what follows these two places.
    let mut best = vec![vec![0u32; new.len() + 1]; old.len() + 1];
    for a in (0..old.len()).rev() {
        for b in (0..new.len()).rev() {
            let paired = worth(a, b).map_or(0, |worth| worth + best[a + 1][b + 1]);
            best[a][b] = paired.max(best[a + 1][b]).max(best[a][b + 1]);
        }
    }
    let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
    while a < old.len() && b < new.len() {
        if worth(a, b).is_some_and(|worth| best[a][b] == worth + best[a + 1][b + 1]) {
            pairs.push((a, b));
            (a, b) = (a + 1, b + 1);
        } else if best[a][b] == best[a + 1][b] {
            a += 1;
        } else {
            b += 1;
        }
    }
    pairs
}

#[test]
fn like_conditions_are_told_apart_by_their_surroundings() {
    let (test, other) = (0x1_0000, 0x2_0000);
    assert_eq!(align(&[other, test | 1, test | 2, other], &[other | 9, test | 2, other]), [(0, 0), (2, 1), (3, 2)]);
}
