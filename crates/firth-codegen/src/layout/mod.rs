//! Block layout: an order of blocks in which the frequent edges fall through.
//!
//! Chains of blocks are joined along edges, the most rewarding edge first (Pettis and Hansen, "Profile guided code
//! positioning", PLDI 1990). That also rotates a loop whose back edge is its best one. The chains then follow the
//! order of the source, zone by zone; with a profile, the hot ones are ordered by their [`distances`].

pub mod distances;

use firth_ir::analysis::Heat;

/// Without a profile, a block that runs less often than this for each call of the function is rare.
const RARE: f32 = 1.0 / 200.0;

/// The parts of a function's code, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Zone {
    Main,
    /// What a profile shows to run, but not to be hot. It may lie in one chain with the main blocks.
    Lukewarm,
    Rare,
    /// What a profile shows never to run.
    Unused,
}

impl Zone {
    /// That of a block which runs so often for each call.
    pub fn of(frequency: f32, heat: Option<Heat>) -> Zone {
        match heat {
            Some(heat) if heat.entries > 0.0 && frequency < heat.cold_below => Zone::Unused,
            Some(heat) if heat.entries > 0.0 && frequency < heat.hot_from => Zone::Lukewarm,
            None if frequency < RARE => Zone::Rare,
            _ => Zone::Main,
        }
    }
}

/// An edge that needs no jump if its target follows its source.
#[derive(Clone, Copy, Debug)]
pub struct Fallthrough {
    pub from: u32,
    pub to: u32,
    /// What is saved if it falls through.
    pub gain: f32,
}

/// A block to place.
#[derive(Clone, Copy, Debug)]
pub struct Placeable {
    pub block: u32,
    pub zone: Zone,
}

/// Orders `blocks`, which come in source order with the entry first and have numbers below `limit`.
pub fn order(blocks: &[Placeable], mut edges: Vec<Fallthrough>, limit: usize) -> Vec<u32> {
    const NONE: u32 = u32::MAX;
    let mut zones = vec![Zone::Main; limit];
    for placeable in &blocks[1..] {
        zones[placeable.block as usize] = placeable.zone;
    }
    let may_join = |a: Zone, b: Zone| a == b || a.max(b) == Zone::Lukewarm;
    let (mut next, mut previous) = (vec![NONE; limit], vec![NONE; limit]);
    // For the first block of a chain its last, and for the last its first.
    let mut other_end: Vec<u32> = (0..limit as u32).collect();
    edges.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    for Fallthrough { from, to, .. } in edges {
        let (source, target) = (from as usize, to as usize);
        let are_ends = next[source] == NONE && previous[target] == NONE && other_end[source] != to;
        if are_ends && to != blocks[0].block && may_join(zones[source], zones[target]) {
            (next[source], previous[target]) = (to, from);
            let (first, last) = (other_end[source], other_end[target]);
            (other_end[first as usize], other_end[last as usize]) = (last, first);
        }
    }
    let mut order = Vec::with_capacity(blocks.len());
    let mut placed = vec![false; limit];
    for zone in [Zone::Main, Zone::Lukewarm, Zone::Rare, Zone::Unused] {
        for &Placeable { mut block, .. } in blocks {
            if placed[block as usize] || zones[block as usize] != zone {
                continue;
            }
            while previous[block as usize] != NONE {
                block = previous[block as usize];
            }
            while block != NONE {
                order.push(block);
                placed[block as usize] = true;
                block = next[block as usize];
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out(frequencies: &[f32], edges: &[(u32, u32, f32)]) -> Vec<u32> {
        let blocks: Vec<_> = (0..)
            .zip(frequencies)
            .map(|(block, &frequency)| Placeable { block, zone: Zone::of(frequency, None) })
            .collect();
        order(&blocks, edges.iter().map(|&(from, to, gain)| Fallthrough { from, to, gain }).collect(), blocks.len())
    }

    #[test]
    fn a_cold_arm_goes_last() {
        assert_eq!(lay_out(&[1.0, 0.001, 1.0], &[(0, 1, 0.001), (0, 2, 0.999), (1, 2, 0.002)]), [0, 2, 1]);
    }

    #[test]
    fn a_loop_that_tests_first_is_rotated() {
        let edges = [(0, 1, 2.0), (1, 2, 9.0), (1, 3, 1.0), (2, 1, 18.0)];
        assert_eq!(lay_out(&[1.0, 10.0, 9.0, 1.0], &edges), [0, 2, 1, 3]);
    }
}
