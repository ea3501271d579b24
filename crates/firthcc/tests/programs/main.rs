//! Tests that run the two programs as a user would. GCC, binutils and gdb are the oracles.

mod abi;
mod debugging;
mod harness;
mod inline_assembly;
mod objects;
mod tool;
