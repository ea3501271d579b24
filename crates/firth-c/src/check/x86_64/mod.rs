//! The attributes, builtins and register names that x86-64 has.

mod clones;
mod processor;
mod register;
mod target;

pub(crate) use register::{general_register, is_frame_pointer, is_stack_pointer};
pub(crate) use target::TargetPragmas;
