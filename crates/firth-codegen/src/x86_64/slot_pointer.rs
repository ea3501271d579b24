//! Where size matters, a function that often uses its frame addresses it from `%rbp`.
//!
//! An address from `%rsp` takes a byte more, and three more again beyond 127 bytes. `%rbp` points [`BIAS`] bytes into
//! the slots, so that nearly twice as many are that near. It is no frame pointer: unwinders go on using `%rsp`.
//!
//! That costs a register, so the function is allocated both ways and keeps the shorter.

use firth_ir::Function;
use firth_regalloc::{self as regalloc, Allocation, Edit, Location};

use super::code::Code;
use super::isa::{Anchor, RBP};
use crate::FunctionOptions;

/// How far above the stack pointer it points, if the slots need that.
pub(super) const BIAS: i32 = 120;

/// About how many bytes it takes to set it up, to copy a register, and to reach a slot from `%rbp`.
const SETUP_BYTES: usize = 10;
const MOVE_BYTES: usize = 3;
const SPILL_BYTES: usize = 4;

/// Sets `%rbp` aside, and replaces the allocation, if that pays.
pub(super) fn try_out(function: &Function, code: &mut Code, allocation: &mut Allocation, options: &FunctionOptions) {
    let frame = &code.frame;
    let is_free = !frame.has_frame_pointer && frame.kept.contains(RBP.into()) && !frame.clobbered.contains(RBP.into());
    // The tools that check a kernel, and the collectors that walk a stack, know only the usual frames.
    let is_watched = options.conventions.needs_fixed_addresses() || function.may_have_references();
    if !is_free || is_watched || code.calls_returning_twice {
        return;
    }
    let (bytes, accesses) = traffic(code, allocation);
    if accesses <= SETUP_BYTES {
        return;
    }
    code.notes.has_slot_pointer = true;
    let is_large = allocation.slot_sizes().iter().map(|&size| i32::from(size)).sum::<i32>() > BIAS;
    let saved = if is_large { accesses * 3 / 2 } else { accesses };
    match super::allocate(function, code, options) {
        Ok(other) if traffic(code, &other).0 + SETUP_BYTES < bytes + saved => *allocation = other,
        _ => code.notes.has_slot_pointer = false,
    }
}

/// About how many bytes an allocation adds to the code, and how many instructions then address a slot.
fn traffic(code: &Code, allocation: &Allocation) -> (usize, usize) {
    let (mut bytes, mut accesses) = (0, 0);
    let in_frame = |anchor| usize::from(matches!(anchor, Anchor::Slot(_)));
    for (id, inst) in (0..).map(regalloc::Inst).zip(&code.insts) {
        let in_slots = allocation.locations(id).iter().filter(|it| matches!(it, Location::Slot(_))).count().min(1);
        bytes += in_slots;
        accesses += in_slots + in_frame(inst.address.anchor);
        for edit in allocation.edits_before(id) {
            let (length, count) = match *edit {
                Edit::Move { .. } | Edit::Swap { .. } => (MOVE_BYTES, 0),
                Edit::Spill { .. } | Edit::Reload { .. } => (SPILL_BYTES, 1),
                Edit::Rematerialize { value, .. } => {
                    let recipe = &code.recipes[code.values[value.0 as usize].recipe as usize];
                    (SPILL_BYTES, in_frame(recipe.address.anchor))
                }
            };
            (bytes, accesses) = (bytes + length, accesses + count);
        }
    }
    (bytes, accesses)
}
