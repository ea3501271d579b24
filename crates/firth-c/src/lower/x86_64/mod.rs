//! Lowering what only x86-64 has: its instructions, its segments and register variables, and Microsoft's convention.

mod extension;
mod machine_place;
mod microsoft;

/// The registers that the allocator may not have, as [`crate::check::general_register`] names them.
pub(super) const STACK_POINTER: &str = "rsp";
pub(super) const FRAME_POINTER: &str = "rbp";
