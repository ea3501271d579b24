//! The x86-64 instruction set: what an instruction is, and how it is written as bytes and as text.
//!
//! [`Op`] names an operation. Its rows in the table say which operands it takes and how each choice is encoded. The
//! encoder, the printer and the assembler of inline assembly all read those rows, so an instruction is described once.

mod encode;
mod inst;
mod print;
mod register;
mod row;
mod table;
#[cfg(test)]
mod tests;

pub use crate::machine::{Access, Anchor, Flags};
pub use encode::{Field, FieldKind, Reach, encode, jump, nops};
pub use inst::{Address, Cond, Inst, Masking, Operand, Prefix, Rounding, Segment, Size};
pub use print::print;
pub use register::*;
pub use row::{Form, Immediate, Place, Row, Width};
pub use table::{Op, Role, Spelling};
