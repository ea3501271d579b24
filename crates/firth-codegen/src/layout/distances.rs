//! Orders the hot chains of blocks so that frequent jumps are short, and so stay within the lines and the pages that
//! the processor has fetched.
//!
//! The measure is the extended travelling salesman's (Newell and Pupyrev, "Improved basic block reordering", 2020). An
//! edge scores its frequency if it falls through, a tenth of that if it jumps next door, and less the further it goes.
//! The two groups of chains whose joining scores most are joined, until none gain. Each join looks at every edge
//! between groups, so the number of chains is bounded.

use rustc_hash::FxHashMap;

use super::Fallthrough;

const MAX_CHAINS: usize = 160;
/// What a jump of no length scores, and from how many bytes on it scores nothing.
const JUMP: f32 = 0.1;
const FORWARD_REACH: f32 = 1024.0;
const BACKWARD_REACH: f32 = 640.0;

/// Blocks that lie together.
#[derive(Default)]
struct Group {
    blocks: Vec<u32>,
    bytes: f32,
}

/// The group of a block, and where in it the block starts and ends.
#[derive(Clone, Copy)]
struct Place {
    group: usize,
    start: f32,
    end: f32,
}

fn score(distance: f32) -> f32 {
    match distance {
        0.0 => 1.0,
        0.0.. => JUMP * (1.0 - distance / FORWARD_REACH).max(0.0),
        _ => JUMP * (1.0 + distance / BACKWARD_REACH).max(0.0),
    }
}

/// Rearranges the chains of `order`, whose first block stays first. `bytes` gives about the size of a block.
pub fn shorten(order: &mut [u32], edges: &[Fallthrough], bytes: impl Fn(u32) -> f32) {
    let linked: rustc_hash::FxHashSet<(u32, u32)> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
    let chains = order.chunk_by(|&from, &to| linked.contains(&(from, to)));
    if !(3..=MAX_CHAINS).contains(&chains.clone().count()) {
        return;
    }
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for (group, chain) in chains.enumerate() {
        let mut end = 0.0;
        for &block in chain {
            let start = end;
            end += bytes(block);
            places.insert(block, Place { group, start, end });
        }
        groups.push(Group { blocks: chain.to_vec(), bytes: end });
    }
    let mut edges: Vec<&Fallthrough> =
        edges.iter().filter(|edge| places.contains_key(&edge.from) && places.contains_key(&edge.to)).collect();
    loop {
        edges.retain(|edge| places[&edge.from].group != places[&edge.to].group);
        let Some((front, back)) = best_join(&groups, &places, &edges) else { break };
        let (moved, shift) = (std::mem::take(&mut groups[back]), groups[front].bytes);
        for &block in &moved.blocks {
            let Place { start, end, .. } = places[&block];
            places.insert(block, Place { group: front, start: start + shift, end: end + shift });
        }
        groups[front].blocks.extend(moved.blocks);
        groups[front].bytes += moved.bytes;
    }
    order.iter_mut().zip(groups.into_iter().flat_map(|group| group.blocks)).for_each(|(place, block)| *place = block);
}

/// The group that should go in front of another, and that other.
fn best_join(groups: &[Group], places: &FxHashMap<u32, Place>, edges: &[&Fallthrough]) -> Option<(usize, usize)> {
    let mut gains: FxHashMap<(usize, usize), f32> = FxHashMap::default();
    for edge in edges {
        let (from, to) = (places[&edge.from], places[&edge.to]);
        let forward = groups[from.group].bytes + to.start - from.end;
        let backward = to.start - groups[to.group].bytes - from.end;
        *gains.entry((from.group, to.group)).or_default() += edge.gain * score(forward);
        *gains.entry((to.group, from.group)).or_default() += edge.gain * score(backward);
    }
    let joins = gains.into_iter().filter(|&((_, back), gain)| back != 0 && gain > 0.0);
    joins.max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0))).map(|join| join.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_of_a_frequent_jump_comes_before_a_large_block_of_a_rarer_one() {
        let edges = [(0, 1, 50.0), (0, 2, 1.0), (0, 3, 9.0), (3, 1, 9.0), (2, 1, 1.0)];
        let edges = edges.map(|(from, to, gain)| Fallthrough { from, to, gain });
        let mut order = [0, 1, 2, 3];
        shorten(&mut order, &edges, |block| if block == 2 { 900.0 } else { 16.0 });
        assert_eq!(order, [0, 1, 3, 2]);
    }
}
