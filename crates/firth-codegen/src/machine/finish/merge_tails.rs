//! Tail merging: blocks that end in the same instructions and go to the same place share those instructions.
//!
//! Most such tails are the moves and reloads that the allocator puts on the edges into a join. The shared tail becomes
//! a block that the most frequent sharer falls into, so a merge is made only where it adds no jump that matters.
//! Where size matters none does, and blocks that end in the same branch share that too.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Block, Body, Exit};
use crate::FunctionOptions;
use crate::machine::{Flags, Instruction, Purpose};

/// A block may take one more jump in order to share a tail if it runs less often than this: by a guess, for each call,
/// and with a profile, for each run of a block that is just hot.
const GUESSED_RARE: f32 = 0.3;
const RARE: f32 = 0.05;

type Blocks = SmallVec<[u32; 4]>;

/// Says whether it merged any.
pub(super) fn run<I: Instruction>(body: &mut Body<I>, options: &FunctionOptions) -> bool {
    // The blocks that jump to each block. Those that leave the function, without and with a frame, come last.
    let count = body.blocks.len();
    let mut arrivals: Vec<Blocks> = (0..count + 2).map(|_| Blocks::new()).collect();
    let (reachable, mut forks) = (body.reachable(), FxHashMap::default());
    for (number, block) in (0..).zip(&body.blocks).filter(|&(number, _)| reachable[number as usize]) {
        match block.exit {
            _ if block.insts.first().is_some_and(|first| first.purpose() == Purpose::Prologue) => {}
            Exit::Leave if options.settings.has(firth_ir::Switches::SANITIZED) => {}
            Exit::Leave => arrivals[count + usize::from(block.is_framed)].push(number),
            // Each of these is about to get its own copy of the indirect jump.
            Exit::Jump(target)
                if matches!(body.blocks[target as usize].exit, Exit::Indirect(_)) && !options.prefers_size() => {}
            Exit::Jump(target) => arrivals[target as usize].push(number),
            Exit::Branch { targets, .. } if options.prefers_size() => {
                let index = *forks.entry(targets).or_insert(arrivals.len());
                arrivals.resize_with(arrivals.len().max(index + 1), Blocks::new);
                arrivals[index].push(number);
            }
            Exit::Branch { .. } | Exit::Catch { .. } | Exit::Indirect(_) | Exit::Ways(_) => {}
        }
    }
    let rare = if options.prefers_size() {
        f32::INFINITY
    } else {
        body.heat.map_or(GUESSED_RARE, |heat| heat.hot_from * RARE)
    };
    while let Some(blocks) = arrivals.pop() {
        if blocks.len() > 1 {
            merge_among(body, blocks, rare, &mut arrivals);
        }
    }
    body.blocks.len() > count
}

/// Merges the tails of `blocks`, which have one exit. Adds to `pending` each set that then shares a new exit.
fn merge_among<I: Instruction>(body: &mut Body<I>, mut blocks: Blocks, rare: f32, pending: &mut Vec<Blocks>) {
    let frequency = |body: &Body<I>, block: u32| body.blocks[block as usize].frequency;
    blocks.sort_by(|&a, &b| frequency(body, b).total_cmp(&frequency(body, a)));
    let last_hash =
        |&block: &u32| Some((FxBuildHasher.hash_one(body.blocks[block as usize].insts.last()?.at(0)), block));
    let mut by_last: SmallVec<[(u64, u32); 4]> = blocks.iter().filter_map(last_hash).collect();
    by_last.sort_by_key(|&(hash, _)| hash);
    for group in by_last.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        let leader = &body.blocks[group[0].1 as usize];
        // The shared tail then falls into the target, so the others only jump somewhere else than before.
        let is_free = (group[0].1 == blocks[0] || rare.is_infinite()) && leader.exit != Exit::Leave;
        let (mut sharers, mut length) = (Blocks::from_slice(&[group[0].1]), leader.insts.len());
        for &(_, number) in &group[1..] {
            let block = &body.blocks[number as usize];
            let shared = shared_length(leader, block);
            if shared > 0 && (is_free || shared == block.insts.len() || (shared > 1 && block.frequency < rare)) {
                sharers.push(number);
                length = length.min(shared);
            }
        }
        if sharers.len() > 1 {
            let insts = leader.insts[leader.insts.len() - length..].to_vec();
            let frequency = sharers.iter().map(|&block| frequency(body, block)).sum();
            let tail = body.add_block(Block { insts, frequency, ..*leader });
            sharers[1..].iter().for_each(|&sharer| merge_points(body, tail, sharer));
            for &number in &sharers {
                let block = &mut body.blocks[number as usize];
                block.insts.truncate(block.insts.len() - length);
                block.exit = Exit::Jump(tail);
            }
            pending.push(sharers);
        }
    }
}

/// Lets debuggers see in `tail` only what is true of the end of `sharer` too.
fn merge_points<I: Instruction>(body: &mut Body<I>, tail: u32, sharer: u32) {
    let Some(points) = &mut body.points else { return };
    let [tail, sharer] = body.blocks.get_disjoint_mut([tail as usize, sharer as usize]).expect("the tail is new");
    tail.position = points.merge(tail.position, sharer.position);
    for (inst, twin) in tail.insts.iter_mut().rev().zip(sharer.insts.iter().rev()) {
        *inst = inst.at(points.merge(inst.position(), twin.position()));
    }
}

/// The length of the longest tail that both have, and that does not read flags from before it.
fn shared_length<I: Instruction>(a: &Block<I>, b: &Block<I>) -> usize {
    if a.exit.condition() != b.exit.condition() {
        return 0;
    }
    let equal = a.insts.iter().rev().zip(b.insts.iter().rev()).take_while(|(a, b)| a.at(0) == b.at(0));
    let (mut length, mut reads_flags) = (0, a.exit.condition().is_some());
    for (index, (inst, _)) in equal.enumerate() {
        reads_flags = if inst.flags() == Flags::Keep { reads_flags } else { inst.flags() != Flags::Write };
        length = if reads_flags { length } else { index + 1 };
    }
    length
}
