//! Control flow after allocation: fewer jumps, and the order of the blocks.

use super::{Block, Body, Exit, Frame};
use crate::FunctionOptions;
use crate::layout::{self, Fallthrough, Placeable, Zone};
use crate::machine::{Instruction, Pools, Purpose};

/// The longest block that is copied in place of a jump to it, in instructions.
const TAIL_LENGTH: usize = 4;

/// The same for a block that ends in an indirect jump. Each copy of that jump gets its own prediction.
const DISPATCH_LENGTH: usize = 12;

/// A jump that runs less often than this, for each call, is not worth a copy.
const TAIL_FREQUENCY: f32 = 0.2;

/// The size of an average instruction, and how many blocks that are not hot may move with the last hot one.
const INSTRUCTION_BYTES: f32 = 4.0;
const MAX_CHAIN_END: usize = 16;

/// The fewest instructions that are worth a cold part, with its own unwind table and longer jumps.
const LEAST_COLD_PART: usize = 6;

/// Sends every edge into a block that only jumps to where that leads.
pub(super) fn bypass_empty_blocks<I: Instruction>(body: &mut Body<I>, pools: &mut Pools<I>, options: &FunctionOptions) {
    let count = body.blocks.len();
    let mut destination: Vec<u32> = (0..count as u32).collect();
    let mut is_seen = vec![false; count];
    let mut path = Vec::new();
    for start in 0..count {
        let mut current = start;
        while !std::mem::replace(&mut is_seen[current], true) {
            let block = &body.blocks[current];
            // Without optimization, a jump that the source wrote is a place for a breakpoint.
            let is_kept = !options.optimizes() && block.position != 0;
            let (Exit::Jump(target), true) = (block.exit, block.insts.is_empty() && !is_kept) else { break };
            path.push(current);
            current = target as usize;
        }
        let end = destination[current];
        path.drain(..).for_each(|block| destination[block] = end);
    }
    let tables = pools.jump_tables.iter_mut().flat_map(|table| &mut table.entries).map(|label| &mut label.0);
    let targets = (body.blocks.iter_mut().flat_map(|block| block.exit.targets_mut()))
        .chain(body.target_lists.iter_mut().flatten())
        .chain(tables)
        .chain(pools.labels.iter_mut().map(|(block, _)| block));
    targets.for_each(|target| *target = destination[*target as usize]);
    for block in &mut body.blocks {
        if let Exit::Branch { targets: [first, second], .. } = block.exit
            && first == second
        {
            block.exit = Exit::Jump(first);
        }
    }
}

/// The reachable blocks, in the order in which they are emitted.
pub(super) fn lay_out<I: Instruction>(body: &Body<I>, pools: &Pools<I>, options: &FunctionOptions) -> Vec<u32> {
    let reachable = body.reachable();
    let mut order: Vec<u32> = (0..body.blocks.len() as u32).filter(|&block| reachable[block as usize]).collect();
    order.sort_by_key(|&block| (block != body.entry, body.blocks[block as usize].source));
    if !options.optimizes() {
        return order;
    }
    let mut edges = Vec::with_capacity(2 * order.len());
    let mut blocks = Vec::with_capacity(order.len());
    let staying = if body.heat.is_some() { staying_blocks(body, pools) } else { Vec::new() };
    for from in order {
        let Block { exit, frequency, .. } = body.blocks[from as usize];
        let last_zone = if staying.get(from as usize) == Some(&true) { Zone::Rare } else { Zone::Unused };
        blocks.push(Placeable { block: from, zone: Zone::of(frequency, body.heat).min(last_zone) });
        match exit {
            // A jump that falls through is an instruction less as well as a taken branch less.
            Exit::Jump(to) | Exit::Catch { targets: [_, to], .. } => {
                edges.push(Fallthrough { from, to, gain: 2.0 * frequency })
            }
            Exit::Ways(list) => {
                edges.push(Fallthrough { from, to: body.target_lists[list as usize][0], gain: 2.0 * frequency })
            }
            Exit::Branch { targets, first_share, .. } => {
                let mut ways = [(targets[0], first_share), (targets[1], 1.0 - first_share)];
                ways.sort_by_key(|&(to, _)| body.blocks[to as usize].source);
                edges.extend(ways.map(|(to, share)| Fallthrough { from, to, gain: frequency * share }));
            }
            Exit::Leave | Exit::Indirect(_) => {}
        }
    }
    let measured = body.heat.map(|_| edges.clone());
    let mut order = layout::order(&blocks, edges, body.blocks.len());
    if let Some(edges) = measured {
        let is_hot = |&block: &u32| Zone::of(body.blocks[block as usize].frequency, body.heat) == Zone::Main;
        let last = order.iter().rposition(is_hot).unwrap_or(0);
        // The chain of the last hot block stays whole.
        let is_linked = |pair: &[u32]| edges.iter().any(|edge| [edge.from, edge.to] == *pair);
        let rest = order[last..].windows(2).take(MAX_CHAIN_END).take_while(|pair| is_linked(pair));
        let is_used = |pair: &&[u32]| Zone::of(body.blocks[pair[1] as usize].frequency, body.heat) != Zone::Unused;
        let end = last + 1 + rest.take_while(is_used).count();
        let bytes = |block: u32| INSTRUCTION_BYTES * (body.blocks[block as usize].insts.len() + 1) as f32;
        layout::distances::shorten(&mut order[..end], &edges, bytes);
    }
    order
}

/// How many blocks of `order` stay in the function's own section. The rest never ran, and go to a cold one.
pub fn hot_length<I: Instruction>(body: &Body<I>, order: &[u32], pools: &Pools<I>, options: &FunctionOptions) -> usize {
    // A table of landing pads counts from the start of one piece of code.
    let catches = || body.blocks.iter().any(|block| matches!(block.exit, Exit::Catch { .. }));
    if body.heat.is_none() || !options.optimizes() || options.keep_functions_whole || catches() {
        return order.len();
    }
    let staying = staying_blocks(body, pools);
    let zone = |block: u32| Zone::of(body.blocks[block as usize].frequency, body.heat);
    let length = order
        .iter()
        .rposition(|&block| staying[block as usize] || zone(block) != Zone::Unused)
        .map_or(0, |last| last + 1);
    let moved: usize = order[length..].iter().map(|&block| body.blocks[block as usize].insts.len()).sum();
    if moved >= LEAST_COLD_PART { length } else { order.len() }
}

/// The blocks that must lie in the function's own section: labels may be subtracted from one another, and assembly may
/// do anything.
fn staying_blocks<I: Instruction>(body: &Body<I>, pools: &Pools<I>) -> Vec<bool> {
    let has_assembly = |block: &Block<I>| block.insts.iter().any(|inst| inst.purpose() == Purpose::Asm);
    let mut staying: Vec<bool> = body.blocks.iter().map(has_assembly).collect();
    let ways = body.way_lists.values().flat_map(|&list| body.target_lists[list as usize].iter().copied());
    pools
        .labels
        .iter()
        .map(|&(block, _)| block)
        .chain(ways)
        .chain([body.entry])
        .for_each(|block| staying[block as usize] = true);
    staying
}

/// Replaces jumps to small blocks with copies of them. This gives each computed goto its own jump back.
pub(super) fn copy_tails<I: Instruction>(
    body: &mut Body<I>,
    order: &mut Vec<u32>,
    frame: &impl Frame<I>,
    options: &FunctionOptions,
) {
    for (place, &number) in order.iter().enumerate() {
        let next = order.get(place + 1);
        let Block { exit: Exit::Jump(target), frequency, .. } = body.blocks[number as usize] else { continue };
        let tail = &body.blocks[target as usize];
        let prefers_size = options.prefers_size() || Zone::of(frequency, body.heat) == Zone::Unused;
        let is_hot = frequency >= body.heat.map_or(TAIL_FREQUENCY, |heat| heat.hot_from) && !prefers_size;
        let limit = match tail.exit {
            Exit::Indirect(_) if !prefers_size => DISPATCH_LENGTH,
            _ if next == Some(&target) || target == number => continue,
            Exit::Leave | Exit::Indirect(_) => {
                if is_hot {
                    TAIL_LENGTH
                } else {
                    1
                }
            }
            // Unless one way falls through, the copy needs a jump of its own.
            Exit::Branch { targets, .. } if is_hot && next.is_some_and(|next| targets.contains(next)) => TAIL_LENGTH,
            Exit::Jump(_) if is_hot => 2,
            Exit::Branch { .. } | Exit::Jump(_) | Exit::Catch { .. } | Exit::Ways(_) => continue,
        };
        let length = |op: Purpose| match op {
            Purpose::Epilogue => frame.epilogue_length(),
            Purpose::Label | Purpose::Prologue | Purpose::Asm | Purpose::Call | Purpose::Landing => limit + 1,
            _ => 1,
        };
        if tail.insts.len() <= limit + 1 && tail.insts.iter().map(|inst| length(inst.purpose())).sum::<usize>() <= limit
        {
            let tail = tail.clone();
            let block = &mut body.blocks[number as usize];
            block.insts.extend(tail.insts);
            (block.exit, block.position) = (tail.exit, tail.position);
        }
    }
    let reachable = body.reachable();
    order.retain(|&block| reachable[block as usize]);
}
