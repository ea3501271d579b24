//! Deduces the counts of the tree's arcs by plucking its leaves: at a leaf only one arc is
//! unknown, and it must carry what the others leave over. Linear in the size of the graph.

use super::{FlowGraph, closed};

/// What is still open at a block.
#[derive(Clone, Copy, Default)]
struct Balance {
    /// The known flow in, less the known flow out.
    surplus: i64,
    unknown_arcs: u32,
    /// The exclusive or of the unknown arcs' indices: at a leaf, the index of the only one.
    unknown_index: usize,
    /// The pass in which the latest of its other arcs became known.
    pass: u32,
}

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
    let mut counters = counters.iter();
    let mut counts = vec![0i64; graph.arcs.len()];
    let mut balances = vec![Balance::default(); graph.blocks as usize];
    for (index, arc) in graph.arcs.iter().enumerate() {
        if arc.on_tree {
            for end in [arc.source, arc.target] {
                balances[closed(end)].unknown_arcs += 1;
                balances[closed(end)].unknown_index ^= index;
            }
        } else {
            counts[index] = *counters.next()? as i64;
            balances[closed(arc.source)].surplus -= counts[index];
            balances[closed(arc.target)].surplus += counts[index];
        }
    }

    let mut passes = 0;
    for start in 0..balances.len() {
        let mut leaf = start;
        while balances[leaf].unknown_arcs == 1 {
            let Balance { surplus, unknown_index: index, pass, .. } = std::mem::take(&mut balances[leaf]);
            let (source, target) = (closed(graph.arcs[index].source), closed(graph.arcs[index].target));
            (counts[index], leaf) = if source == leaf { (surplus, target) } else { (-surplus, source) };
            let parent = &mut balances[leaf];
            parent.surplus += surplus;
            parent.unknown_arcs -= 1;
            parent.unknown_index ^= index;
            parent.pass = parent.pass.max(pass + 1);
            passes = passes.max(pass + 1);
        }
    }
    balances.iter().all(|balance| balance.unknown_arcs == 0).then_some((counts, passes))
}
