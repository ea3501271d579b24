//! The C interface of Firth, from which cbindgen makes `include/firth.h`.
//!
//! C holds numbers and never addresses of ours, so a stale or stray handle is an error like any other.
//!
//! # Safety
//! Every function asks the same: a pointer is null, or points to what its type and its count say.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod arguments;
mod builder;
mod compile;
mod debug;
mod jit;
mod module;
mod objects;
mod runtime;
mod types;

pub use builder::*;
pub use compile::*;
pub use debug::*;
pub use jit::*;
pub use module::*;
pub use objects::*;
pub use runtime::*;
pub use types::*;
