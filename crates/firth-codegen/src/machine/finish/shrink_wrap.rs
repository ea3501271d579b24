//! Shrink-wrapping: paths that leave early, before anything needs the frame, skip the prologue and the epilogue.
//!
//! The framed part is every block that needs the frame and all that follows one. A prologue goes on the edges into it
//! and an epilogue before each of its returns. A small returning block that both parts lead to is copied, so that it
//! does not draw the early paths in. After Chow, "Minimizing register usage penalty at procedure calls", PLDI 1988.

use firth_regalloc::RegisterSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, Body, Exit, Frame};
use crate::machine::{Code, Instruction, Purpose, Reg};

/// The most copies of the prologue that a function gets.
const MOST_PROLOGUES: usize = 2;

/// The longest returning block that is copied, in instructions.
const RETURN_LENGTH: usize = 6;

/// Inserts the prologues and epilogues, and says for each block whether it starts with the frame set up.
pub(super) fn place_frame<I: Instruction>(body: &mut Body<I>, code: &Code<I>, frame: &impl Frame<I>, may_shrink: bool) {
    if frame.is_empty() {
        return;
    }
    if !(may_shrink && frame.can_start_late() && shrink(body, frame, &asms_without_frame(code, frame))) {
        body.blocks.iter_mut().for_each(|block| block.is_framed = true);
        body.entry = add_prologue(body, body.entry, 1.0);
    }
    for block in body.blocks.iter_mut().filter(|block| block.is_framed) {
        if let Some(&last) =
            block.insts.last().filter(|last| matches!(last.purpose(), Purpose::Return | Purpose::TailCall))
        {
            let epilogue = I::for_purpose(Purpose::Epilogue).at(last.position());
            block.insts.insert(block.insts.len() - 1, epilogue);
        }
    }
}

/// Adds a block that sets up the frame and goes on to `target`.
fn add_prologue<I: Instruction>(body: &mut Body<I>, target: u32, frequency: f32) -> u32 {
    let Block { ref insts, position, source, .. } = body.blocks[target as usize];
    // A late prologue counts as part of the line that needs it.
    let position = if target == body.entry { 0 } else { insts.first().map_or(position, |first| first.position()) };
    let insts = vec![I::for_purpose(Purpose::Prologue).at(position)];
    body.add_block(Block { insts, exit: Exit::Jump(target), position, frequency, source, is_framed: false })
}

/// The `asm` statements that use neither the stack nor a register that the prologue saves.
fn asms_without_frame<I: Instruction>(code: &Code<I>, frame: &impl Frame<I>) -> FxHashSet<i64> {
    let is_free = |&&(index, clobbers): &&(usize, RegisterSet)| {
        let operands = code.pools.asms[index].1.iter().copied();
        !operands.chain(clobbers.iter().map(Reg::from)).any(|reg| frame.guards(reg))
    };
    code.asms_without_stack.iter().filter(is_free).map(|&(index, _)| index as i64).collect()
}

/// Frames only part of the function. Changes nothing and returns false if no path would gain.
fn shrink<I: Instruction>(body: &mut Body<I>, frame: &impl Frame<I>, free_asms: &FxHashSet<i64>) -> bool {
    let is_needed_by = |inst: &I| match inst.purpose() {
        Purpose::Asm => !free_asms.contains(&inst.number()),
        _ => frame.is_needed_by(inst),
    };
    let needs_frame =
        |block: &Block<I>| matches!(block.exit, Exit::Indirect(_)) || block.insts.iter().any(is_needed_by);
    if needs_frame(&body.blocks[body.entry as usize]) {
        return false;
    }
    let needs: Vec<bool> = body.blocks.iter().map(needs_frame).collect();
    let blocks = || 0..body.blocks.len() as u32;
    let framed = body.reach(blocks().filter(|&block| needs[block as usize]), |_| true);
    let is_copied = |number: u32| {
        let block = &body.blocks[number as usize];
        // An `asm` may define a label too.
        let may_repeat = |inst: &I| !matches!(inst.purpose(), Purpose::Label | Purpose::Asm);
        let is_small = block.insts.len() <= RETURN_LENGTH && block.insts.iter().all(may_repeat);
        block.exit == Exit::Leave && !needs[number as usize] && is_small
    };
    let early = body.reach([body.entry], |block| !framed[block as usize] || is_copied(block));
    let mut borders = Vec::new();
    for block in blocks().filter(|&block| early[block as usize]) {
        borders.extend(body.blocks[block as usize].exit.targets().iter().filter(|&&target| !early[target as usize]));
    }
    borders.sort_unstable();
    borders.dedup();
    let leaves_early = blocks().any(|block| early[block as usize] && body.blocks[block as usize].exit == Exit::Leave);
    if !leaves_early || borders.len() > MOST_PROLOGUES {
        return false;
    }
    let mut detours = FxHashMap::default();
    for block in 0..framed.len() {
        if early[block] && framed[block] {
            detours.insert(block as u32, body.add_block(body.blocks[block].clone()));
        }
        body.blocks[block].is_framed = framed[block];
    }
    for target in borders {
        detours.insert(target, add_prologue(body, target, body.blocks[target as usize].frequency.min(1.0)));
    }
    for block in (0..framed.len()).filter(|&block| !framed[block]) {
        for target in body.blocks[block].exit.targets_mut() {
            *target = detours.get(target).copied().unwrap_or(*target);
        }
    }
    true
}
