//! Gives an edge to each way out of the middle of a block: an exception from a call, and a conditional trap.
//!
//! The allocator saw the exception as a result of the call, and may have put moves and spills between the call and the
//! branch on that result. Both ways need those, so each gets a copy:
//!
//! ```text
//! call f                    call f  ----throws---->  exception = what the unwinder brings
//! spill result        =>    exception = 0            spill result
//! goto pad or next          spill result             jump pad
//!                           jump next
//! ```
//!
//! Where the optimizer has left no such branch just after a call, the two ways meet again at once.

use firth_ir::Catch;
use rustc_hash::FxHashMap;

use super::{Block, Body, Exit};
use crate::machine::{Instruction, Purpose};

/// How often a side exit is taken, for each run of its block.
const RARE: f32 = 1e-5;

pub(super) fn split<I: Instruction>(body: &mut Body<I>, keeps_positions: bool) {
    let (count, pads) = (body.blocks.len(), pads(body));
    let mut traps: FxHashMap<I, u32> = FxHashMap::default();
    for number in 0..count {
        let is_side_exit = |inst: &I| inst.purpose() == Purpose::TrapIf || inst.catches().is_some();
        if !body.blocks[number].insts.iter().any(is_side_exit) {
            continue;
        }
        let mut current = number;
        let insts = std::mem::take(&mut body.blocks[number].insts);
        let last_call = insts.iter().rposition(|inst| inst.catches().is_some());
        let mut insts = insts.into_iter().enumerate();
        while let Some((place, inst)) = insts.next() {
            if inst.purpose() == Purpose::TrapIf {
                let stop = inst.stop().with_implicit(inst.implicit());
                let stop = if keeps_positions { stop } else { stop.at(0) };
                let trap = *traps.entry(stop).or_insert_with(|| body.add_rare(current, vec![stop], Exit::Leave));
                let next = body.add_continuation(current);
                let exit = Exit::Branch { when: inst.condition(&[]), targets: [trap, next], first_share: RARE };
                (body.blocks[current].exit, body.blocks[current].position) = (exit, inst.position());
                current = next as usize;
                continue;
            }
            body.blocks[current].insts.push(inst);
            let Some(catch) = inst.catches() else { continue };
            let [mut returned, mut thrown] = inst.receive_exception();
            let next = body.add_continuation(current);
            let (onward, pad) = match body.blocks[current].exit {
                Exit::Catch { targets: [pad, onward], .. } if last_call == Some(place) => {
                    for (_, inst) in insts.by_ref() {
                        returned.push(inst);
                        thrown.push(inst);
                    }
                    (onward, pad)
                }
                _ => [body.add_continuation(current); 2].into(),
            };
            (body.blocks[next as usize].insts, body.blocks[next as usize].exit) = (returned, Exit::Jump(onward));
            let landing = body.add_rare(current, thrown, Exit::Jump(pad));
            let pad = pads.get(pad as usize).copied().unwrap_or(pad);
            body.blocks[current].exit = Exit::Catch { catch, targets: [landing, next], pad };
            current = onward as usize;
        }
    }
}

/// For each block, the first one from there on that several edges enter, as far as jumps lead.
fn pads<I: Instruction>(body: &Body<I>) -> Vec<u32> {
    let mut entries = vec![0u32; body.blocks.len()];
    body.blocks.iter().flat_map(|block| block.exit.targets()).for_each(|&target| entries[target as usize] += 1);
    let mut pads: Vec<u32> = (0..body.blocks.len() as u32).collect();
    // A block with one entry comes after the block that leads to it.
    for (number, block) in body.blocks.iter().enumerate().rev() {
        if let (Exit::Jump(target), 1) = (block.exit, entries[number]) {
            pads[number] = if entries[target as usize] == 1 { pads[target as usize] } else { target };
        }
    }
    pads
}

impl<I: Instruction> Body<I> {
    /// An empty block that ends as `block` does.
    fn add_continuation(&mut self, block: usize) -> u32 {
        self.add_block(Block { insts: Vec::new(), ..self.blocks[block] })
    }

    fn add_rare(&mut self, from: usize, insts: Vec<I>, exit: Exit<I::Condition>) -> u32 {
        let frequency = self.blocks[from].frequency * RARE;
        self.add_block(Block { insts, exit, position: 0, frequency, source: u32::MAX, is_framed: false })
    }

    /// For each block that lies between asynchronous calls with one pad, where an interruption of it lands.
    ///
    /// Such calls cut the function into regions. One qualifies if every way into it and out of it is such a call.
    /// The pad takes all its values from the frame, and they live until the last of those calls, so it may as well be
    /// entered from anywhere in between.
    pub(super) fn asynchronous_landings(&self, order: &[u32]) -> Vec<Option<u32>> {
        let mut neighbours: Vec<Vec<u32>> = vec![Vec::new(); self.blocks.len()];
        let mut arrivals: Vec<Vec<Option<(u32, u32)>>> = vec![Vec::new(); self.blocks.len()];
        arrivals[self.entry as usize].push(None);
        for &number in order {
            let block = &self.blocks[number as usize];
            if let Exit::Catch { catch, targets: [landing, next], pad } = block.exit {
                arrivals[landing as usize].push(None);
                arrivals[next as usize].push((catch == Catch::Asynchronous).then_some((pad, landing)));
                continue;
            }
            for &next in self.successors(block) {
                neighbours[number as usize].push(next);
                neighbours[next as usize].push(number);
            }
        }
        let (mut landings, mut is_seen) = (vec![None; self.blocks.len()], vec![false; self.blocks.len()]);
        for &start in order {
            let mut region = Vec::new();
            let mut pending = vec![start];
            while let Some(block) = pending.pop() {
                if !std::mem::replace(&mut is_seen[block as usize], true) {
                    region.push(block as usize);
                    pending.extend(&neighbours[block as usize]);
                }
            }
            let mut entries = region.iter().flat_map(|&block| &arrivals[block]);
            let Some(&Some((pad, landing))) = entries.next() else { continue };
            let mut exits = (region.iter())
                .filter_map(|&block| match self.blocks[block].exit {
                    Exit::Catch { pad: other, .. } => Some(other == pad),
                    Exit::Leave => Some(false),
                    _ => None,
                })
                .peekable();
            if entries.all(|entry| entry.is_some_and(|entry| entry.0 == pad))
                && exits.peek().is_some()
                && exits.all(|same| same)
            {
                region.iter().for_each(|&block| landings[block] = Some(landing));
            }
        }
        landings
    }
}
