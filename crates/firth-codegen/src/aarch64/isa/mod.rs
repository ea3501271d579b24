//! The A64 instruction set: what an instruction is, and how it is written as a word and as text.
//!
//! A row of the `table` gives an operation's fixed bits and lists its operands. Each kind of operand is a `Field`,
//! which knows its bits and its spelling, so an instruction is described once.

mod encode;
mod immediate;
mod inst;
mod print;
mod table;
#[cfg(test)]
mod tests;

pub use crate::machine::{Access, Anchor, Flags, Reg};
pub use encode::encode;
pub use immediate::{constant_steps, float_immediate, is_arithmetic_immediate, logical_immediate};
pub use inst::*;
pub use print::{REFERENCE, print, register_name};
pub use table::{ALL, Op, Role};
