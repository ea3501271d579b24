//! Firth's SSA register allocator, with its coalescers and its checker.
#![allow(dead_code)]

mod allocation;
mod function;
mod registers;
mod table;

pub use allocation::{Allocation, Edit, ImpossibleConstraints, Location, Slot};
pub use function::{Block, Function, Inst, Operand, Origin, Role, Tie, ValueInfo, VirtualReg};
pub use registers::{Class, Machine, Register, RegisterClass, RegisterSet};

/// How the copies that remain after colouring are removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coalescer {
    /// Preference-guided colouring: the quickest.
    Preference,
    /// Recolouring of affinity chunks.
    #[default]
    Chunks,
}

/// What the caller may choose.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The coalescer.
    pub coalescer: Coalescer,
}

/// Allocates registers for `function`.
pub fn allocate(_: &impl Function, _: &Machine, _: &Options) -> Result<Allocation, ImpossibleConstraints> {
    unimplemented!("the allocator")
}

/// Proves that `allocation` gives every instruction of `function` the values that it asks for.
pub fn check(_: &impl Function, _: &Machine, _: &Allocation) -> Result<(), String> {
    unimplemented!("the checker")
}
