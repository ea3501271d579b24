//! The count of a line that several blocks end on: how often control came to those blocks from
//! elsewhere, plus how often it went round a loop among them.
//!
//! The trips round loops are found by cancelling cycles: one depth-first search follows arcs that
//! have some count left, and when it meets its own path, it takes the least count of that cycle
//! off all its arcs. Each cancellation empties an arc, so the time is at most arcs × blocks, where
//! listing all cycles would be exponential.

use super::{Block, ExitKind};

/// The count of the line that `blocks` end on. They are of one function, and sorted by number.
pub fn line_count(blocks: &[Block]) -> u64 {
    let mut inner: Vec<Vec<InnerArc>> = Vec::with_capacity(blocks.len());
    for block in blocks {
        let exits = block.exits.iter().filter(|exit| exit.kind != ExitKind::Call);
        let arcs = exits.filter_map(|exit| {
            let target = blocks.binary_search_by_key(&exit.target, |block| block.number).ok()?;
            Some(InnerArc { target, left: exit.count })
        });
        inner.push(arcs.rev().collect());
    }
    let visits: u128 = blocks.iter().map(|block| u128::from(block.count)).sum();
    let from_within: u128 = inner.iter().flatten().map(|arc| u128::from(arc.left)).sum();
    u64::try_from(visits.saturating_sub(from_within) + cancel_cycles(inner)).unwrap_or(u64::MAX)
}

/// An arc between two blocks of the line.
struct InnerArc {
    target: usize,
    left: u64,
}

/// The search follows the last arc of each block on its path, and drops an arc once it is empty
/// or leads to a block with no arcs left.
fn cancel_cycles(mut arcs: Vec<Vec<InnerArc>>) -> u128 {
    let mut trips = 0;
    let mut depths: Vec<Option<usize>> = vec![None; arcs.len()];
    for start in 0..arcs.len() {
        let mut path = vec![start];
        depths[start] = Some(0);
        while let Some(&block) = path.last() {
            let Some(&InnerArc { target, left }) = arcs[block].last() else {
                depths[block] = None;
                path.pop();
                continue;
            };
            if left == 0 || arcs[target].is_empty() {
                arcs[block].pop();
            } else if let Some(depth) = depths[target] {
                let cycle = &path[depth..];
                let least = cycle.iter().filter_map(|&block| arcs[block].last()).map(|arc| arc.left).min().unwrap_or(0);
                for &block in cycle {
                    arcs[block].last_mut().into_iter().for_each(|arc| arc.left -= least);
                }
                trips += u128::from(least);
                path.drain(depth + 1..).for_each(|block| depths[block] = None);
            } else {
                depths[target] = Some(path.len());
                path.push(target);
            }
        }
    }
    trips
}
