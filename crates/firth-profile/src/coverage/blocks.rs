//! Tells calls, branches and exceptions apart. The notes say only whether an arc is fake and
//! whether it falls through: a block with a fake arc ends in a call, and any way out of such a
//! block that does not fall through is an exception's.

use super::{Block, DecisionCoverage, Exit, ExitKind, SolvedFunction};
use crate::flow::{Arc, ENTRY, FlowGraph};

/// Every block of `function`, by number.
pub fn describe_blocks(function: &SolvedFunction) -> Vec<Block> {
    let graph = &function.notes.graph;
    let counts = graph.block_counts(&function.arc_counts);
    let mut predecessors = vec![0u32; counts.len()];
    for arc in &graph.arcs {
        predecessors[arc.target as usize] += 1;
    }
    let mut blocks: Vec<Block> = (0..)
        .zip(counts.iter().zip(ordinary_blocks(graph)))
        .map(|(number, (&count, is_ordinary))| Block {
            number,
            count: count.max(0) as u64,
            is_ordinary,
            follows_call: false,
            exits: Vec::new(),
            decision: None,
        })
        .collect();
    for (index, &(block, conditions)) in function.notes.decisions.iter().enumerate() {
        let shown = [0, 1].map(|truth| function.conditions.get(2 * index + truth).copied().unwrap_or(0));
        blocks[block as usize].decision = Some(DecisionCoverage { conditions, shown });
    }
    let mut first_lines = vec![None; blocks.len()];
    for run in function.notes.lines.iter().rev() {
        first_lines[run.block as usize] = run.lines.first().copied();
    }

    // A stop without lines stands for the block that follows it.
    for number in
        (2..graph.blocks.saturating_sub(1)).filter(|&number| ends_in_call(&graph.arcs[graph.arcs_from(number)]))
    {
        first_lines[number as usize] = first_lines[number as usize].or(first_lines[number as usize + 1]);
    }

    for number in 0..graph.blocks {
        let range = graph.arcs_from(number);
        let arcs = &graph.arcs[range.clone()];
        let (calls, ways_on) = (ends_in_call(arcs), arcs.iter().filter(|arc| !arc.fake).count());
        let mut exits = Vec::with_capacity(arcs.len());
        for (arc, &count) in arcs.iter().zip(&function.arc_counts[range]) {
            let kind = match arc {
                Arc { fake: true, .. } => ExitKind::Call,
                Arc { fallthrough: true, .. } if ways_on > 1 => ExitKind::Fallthrough,
                _ if ways_on > 1 && calls => ExitKind::Throw,
                _ if ways_on > 1 => ExitKind::Branch,
                Arc { fallthrough: true, .. } if calls && predecessors[arc.target as usize] == 1 => ExitKind::AfterCall,
                _ => ExitKind::Jump,
            };
            blocks[arc.target as usize].follows_call |= kind == ExitKind::AfterCall;
            let count = if arc.fake { counts[number as usize].saturating_sub(count) } else { count };
            exits.push(Exit {
                kind,
                count: count.max(0) as u64,
                target: arc.target,
                target_line: first_lines[arc.target as usize],
            });
        }
        exits.sort_by_key(|exit| exit.target);
        blocks[number as usize].exits = exits;
    }
    blocks
}

fn ends_in_call(arcs: &[Arc]) -> bool {
    arcs.iter().any(|arc| arc.fake && arc.source != ENTRY)
}

/// Which blocks can run without an exception being thrown.
fn ordinary_blocks(graph: &FlowGraph) -> Vec<bool> {
    let mut reached = vec![false; graph.blocks as usize];
    let mut throws = false;
    let mut pending = vec![ENTRY];
    while let Some(block) = pending.pop() {
        let arcs = &graph.arcs[graph.arcs_from(block)];
        let calls = ends_in_call(arcs);
        for arc in arcs.iter().filter(|arc| !arc.fake) {
            if calls && !arc.fallthrough {
                throws = true;
            } else if !std::mem::replace(&mut reached[arc.target as usize], true) {
                pending.push(arc.target);
            }
        }
    }
    if !throws {
        reached.fill(true);
    }
    reached
}
