//! Joins two branches that share a target into one, by making the second comparison conditional.
//!
//! ```text
//! cmp w0, w1; b.hi out            cmp w0, w1
//! cmp w2, #0; b.le out      =>    ccmp w2, #0, #4, ls; b.le out
//! ```
//!
//! If the first branch would have been taken, `ccmp` sets flags under which the second is. The optimizer does not know
//! which comparisons are left alone in their blocks, so this comes after allocation.

use super::Body;
use crate::aarch64::code::When;
use crate::aarch64::isa::*;
use crate::machine::Instruction;
use crate::machine::finish::{Block, Exit};

/// It saves an instruction if the second test is reached, and costs one if not. Near the balance, size decides.
const LEAST_SHARE: f32 = 0.45;

/// Joins what neighbours in `order` allow, and takes the second block of each pair out of it. `labelled` says which
/// blocks have their address taken.
pub(super) fn run(body: &mut Body, order: &mut Vec<u32>, prefers_size: bool, labelled: impl Fn(u32) -> bool) {
    let (predecessors, least_share) = (body.predecessor_counts(order), if prefers_size { 0.0 } else { LEAST_SHARE });
    let mut previous = None;
    order.retain(|&number| {
        if let Some(first) = previous.filter(|_| predecessors[number as usize] == 1)
            && let Some((inst, exit)) = chained(body, first, number, least_share)
            && !labelled(number)
        {
            let position = body.blocks[number as usize].position;
            let block = &mut body.blocks[first as usize];
            block.insts.push(inst);
            (block.exit, block.position) = (exit, position);
            return false;
        }
        previous = Some(number);
        true
    });
}

/// One way out of a branch on the flags.
struct Way {
    cond: Cond,
    target: u32,
    share: f32,
}

/// The two ways out of `block`, with the one to `target` first.
fn ways(block: &Block<Inst>, target: u32) -> Option<[Way; 2]> {
    let Exit::Branch { when, targets, first_share } = block.exit else { return None };
    let Inst { op: Op::BCond, cond, .. } = when.branch() else { return None };
    let taken = Way { cond, target: targets[0], share: first_share };
    let other = Way { cond: cond.negated(), target: targets[1], share: 1.0 - first_share };
    if targets[0] == target { Some([taken, other]) } else { (targets[1] == target).then_some([other, taken]) }
}

/// The `ccmp` and the exit with which the block `first` does the work of `second` too.
fn chained(body: &Body, first: u32, second: u32, least_share: f32) -> Option<(Inst, Exit<When>)> {
    let [comparison] = body.blocks[second as usize].insts[..] else { return None };
    let op = match comparison.op {
        Op::Cmp if comparison.shift == 0 => Op::Ccmp,
        Op::CmpImm => Op::CcmpImm,
        Op::CmnImm => Op::CcmnImm,
        _ => return None,
    };
    let [onward, out] = ways(&body.blocks[first as usize], second)?;
    let [also_out, beyond] = ways(&body.blocks[second as usize], out.target)?;
    let inst = Inst { op, ..comparison }.when(onward.cond).and(also_out.cond.witness());
    let when = Inst::bare(Op::BCond).when(beyond.cond).condition(&[]);
    let exit = Exit::Branch { when, targets: [beyond.target, out.target], first_share: onward.share * beyond.share };
    (onward.share >= least_share && encode(&inst).is_some()).then_some((inst, exit))
}
