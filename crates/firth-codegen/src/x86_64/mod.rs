//! The x86-64 target, for Linux and the System V ABI.

pub mod elf;
