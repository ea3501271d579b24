//! GNU inline assembly.
//!
//! A statement passes three stages:
//!
//! 1. [`simplify`] settles each constraint, and rewrites the statement in the IR until every operand is a register,
//!    an address or a constant. Whatever else GCC's notation offers becomes more lines of the template.
//! 2. Selection hands the registers to the allocator.
//! 3. [`Statement::emit`] fills in the template. It assembles the text itself if that uses only the instruction
//!    table and a few directives. Otherwise the function is emitted as text, for the system's assembler.

mod constraint;
mod parse;
mod simplify;
mod statement;
mod template;
#[cfg(test)]
mod tests;

pub use constraint::{Constant, GENERAL, clobbers, fixed_registers, registers};
pub use simplify::simplify;
pub use statement::{Argument, Location, Statement};
