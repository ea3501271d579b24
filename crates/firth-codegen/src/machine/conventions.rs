//! The conventions that mean the same on every target.

use firth_regalloc::RegisterSet;

use super::{Code, Instruction, Purpose};
use crate::compiled::{Label, Listing};

/// What tracers and hardened programs ask of a function's entry and its returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Portable {
    /// Whether it starts by calling a profiler.
    pub(crate) has_entry_hook: bool,
    /// How many `nop`s it has for patching, and how many of them lie before its entry.
    pub(crate) patch_area: (u16, u16),
    pub(crate) clearing: Option<Clearing>,
    /// Whether it is its `asm` statements alone.
    pub(crate) is_naked: bool,
}

/// Which of the registers that a call may overwrite are cleared before a return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clearing {
    pub only_used: bool,
    pub only_general: bool,
    pub only_arguments: bool,
}

impl Clearing {
    /// Those of `candidates` that hold no result and need not be kept, and that the function has `used` if that matters.
    pub fn spare<I: Instruction>(self, code: &Code<I>, candidates: RegisterSet, used: RegisterSet) -> RegisterSet {
        let returns = code.insts.iter().filter(|inst| inst.purpose() == Purpose::Return);
        let returned = returns.flat_map(|inst| code.implicit_operands(inst));
        let candidates = candidates - code.frame.kept;
        returned
            .fold(if self.only_used { candidates & used } else { candidates }, |spare, result| spare - result.allowed)
    }
}

/// What tells a program where a function's `nop`s start: at `place`, or else before its entry.
pub fn patch_listing(place: Option<Label>) -> Listing {
    Listing { section: "__patchable_function_entries", is_writable: true, place }
}
