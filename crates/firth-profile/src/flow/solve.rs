//! Deduces the counts of the tree's arcs by plucking its leaves: at a leaf only one arc is
//! unknown, and it must carry what the others leave over. Linear in the size of the graph.

use super::{ENTRY, FlowGraph, closed};

/// The count of every arc, from one counter for each arc off the tree. The counts conserve flow,
/// but may be negative if the counters are wrong. None exceeds the sum of the counters, which
/// must fit in an `i64`.
///
/// Gives `None` if the counters are too few or too many, or the arcs on the tree form a cycle.
pub fn solve(graph: &FlowGraph, counters: &[u64]) -> Option<Vec<i64>> {
    solve_in_passes(graph, counters).map(|(counts, _)| counts)
}

/// As [`solve`], and the number of passes: an arc is deduced one pass after the last of the arcs that it follows from.
pub fn solve_in_passes(graph: &FlowGraph, counters: &[u64]) -> Option<(Vec<i64>, u32)> {
    if counters.len() != graph.counters() {
        return None;
    }
    let mut counts = vec![0i64; graph.arcs.len()];
    // For each block, the known flow in less the known flow out, and the pass in which the last of it became known.
    let mut surpluses = vec![0i64; graph.blocks as usize];
    let mut passes = vec![0u32; graph.blocks as usize];
    for ((arc, count), &counter) in graph.arcs.iter().zip(&mut counts).filter(|(arc, _)| !arc.on_tree).zip(counters) {
        *count = counter as i64;
        surpluses[closed(arc.source)] -= *count;
        surpluses[closed(arc.target)] += *count;
    }
    for Leaf { block, parent, arc, is_source } in leaves_first(graph)? {
        counts[arc] = if is_source { surpluses[block] } else { -surpluses[block] };
        surpluses[parent] += surpluses[block];
        passes[parent] = passes[parent].max(passes[block] + 1);
    }
    Some((counts, passes.into_iter().max().unwrap_or(0)))
}

/// A block that only one arc of the tree still touches.
pub(crate) struct Leaf {
    pub block: usize,
    /// The other end of that arc.
    pub parent: usize,
    pub arc: usize,
    /// The arc goes from the block to its parent.
    pub is_source: bool,
}

/// An order in which to pluck the whole tree, down to the entry. There is none if its arcs form a cycle.
pub(crate) fn leaves_first(graph: &FlowGraph) -> Option<Vec<Leaf>> {
    // For each block, how many arcs of the tree touch it, and the exclusive or of their indices: at a leaf, the index.
    let mut touching = vec![(0u32, 0usize); graph.blocks as usize];
    for (index, arc) in graph.arcs.iter().enumerate().filter(|(_, arc)| arc.on_tree) {
        for end in [arc.source, arc.target].map(closed) {
            touching[end] = (touching[end].0 + 1, touching[end].1 ^ index);
        }
    }
    let mut leaves = Vec::new();
    for mut block in 0..touching.len() {
        while block != ENTRY as usize && touching[block].0 == 1 {
            let (_, arc) = std::mem::take(&mut touching[block]);
            let (source, target) = (closed(graph.arcs[arc].source), closed(graph.arcs[arc].target));
            let parent = if source == block { target } else { source };
            touching[parent] = (touching[parent].0 - 1, touching[parent].1 ^ arc);
            leaves.push(Leaf { block, parent, arc, is_source: source == block });
            block = parent;
        }
    }
    touching.iter().all(|&(arcs, _)| arcs == 0).then_some(leaves)
}
