//! Gives an edge to each way out of an `asm goto`.
//!
//! The allocator saw a statement that gives the number of its way, and may have put moves and spills between it and the
//! branches on that number. Every way needs those, so each gets a copy:
//!
//! ```text
//! asm                        asm  ----its label---->  spill x
//! spill x               =>   spill x                  jump slow
//! goto slow or fast          jump fast
//! ```
//!
//! A way sets the number only if something else reads it. Where no such branch follows, the ways meet again at once.

use rustc_hash::FxHashMap;

use super::{Block, Body, Exit};
use crate::machine::{AsmGoto, Code, Instruction, Purpose};

/// How often a label is taken to be jumped to if no branch tells, for each run of its statement.
const SELDOM: f32 = 0.1;

/// `branches` has, by the list of its two targets, the ways for which each branch on a number goes to the first.
pub(super) fn split<I: Instruction>(body: &mut Body<I>, code: &Code<I>, branches: &FxHashMap<u32, u64>) {
    let goto_of = |inst: &I| code.asm_gotos.get(&(inst.number() as u32)).filter(|_| inst.purpose() == Purpose::Asm);
    for number in 0..body.blocks.len() {
        // From the last statement to the first, so that each ends what is left of the block.
        let mut end = body.blocks[number].insts.len();
        while let Some(place) = body.blocks[number].insts[..end].iter().rposition(|inst| goto_of(inst).is_some()) {
            let asm = body.blocks[number].insts[place];
            let &AsmGoto { labels, way_operand } = goto_of(&asm).expect("it has just been found");
            let register = way_operand.map(|operand| code.pools.asms[asm.number() as usize].1[operand]);
            let insts = body.blocks[number].insts.split_off(place + 1);
            let rest = body.add_block(Block { insts, ..body.blocks[number] });
            let ways = (0..=labels).map(|way| {
                let mut block = follow(body, rest, way, branches);
                block.insts.splice(..0, register.map(|register| I::set_number(register, way).at(asm.position())));
                body.add_block(block)
            });
            let (ways, list) = (ways.collect(), body.target_lists.len() as u32);
            body.target_lists.push(ways);
            body.way_lists.insert(asm.number() as u32, list);
            (body.blocks[number].exit, end) = (Exit::Ways(list), place);
        }
    }
    // Nothing reaches the branches any more.
    for block in &mut body.blocks {
        if matches!(block.exit, Exit::Ways(list) if branches.contains_key(&list)) {
            (block.insts, block.exit) = (Vec::new(), Exit::Leave);
        }
    }
    branches.keys().for_each(|&list| body.target_lists[list as usize].clear());
}

/// A block that does what one way does from `start` on, until it has passed all the branches on its number.
fn follow<I: Instruction>(body: &Body<I>, start: u32, way: u32, branches: &FxHashMap<u32, u64>) -> Block<I> {
    let first = &body.blocks[start as usize];
    let (mut insts, mut target) = (Vec::new(), start);
    // A branch after another statement asks about that one.
    while let Exit::Ways(list) = body.blocks[target as usize].exit
        && let Some(ways) = branches.get(&list)
        && !body.blocks[target as usize].insts.iter().any(|inst| inst.purpose() == Purpose::Asm)
    {
        insts.extend_from_slice(&body.blocks[target as usize].insts);
        target = body.target_lists[list as usize][usize::from(ways >> way & 1 == 0)];
    }
    let Block { frequency, source, .. } = body.blocks[target as usize];
    let frequency = if target == start && way > 0 { SELDOM * frequency } else { frequency.min(first.frequency) };
    Block { insts, exit: Exit::Jump(target), frequency, source, ..*first }
}
