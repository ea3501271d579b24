//! The x86-64 target, for Linux and the System V ABI.
#![allow(dead_code, unused_imports)]

mod assembler;
pub mod elf;
mod inline_asm;
mod isa;
