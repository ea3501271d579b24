//! Firth's back end: instruction selection, frames, layout and object files.

mod clobbers;
pub mod compiled;
mod error;
pub mod function_order;
pub mod jit;
mod layout;
mod lifetimes;
pub mod object;
mod options;
mod stack_usage;
pub mod variables;
pub mod x86_64;

pub use clobbers::Clobbers;
pub use error::Error;
pub use firth_ir::StackProtector;
pub use options::{NODE_COMMENT, ObjectOptions, Options};
pub use stack_usage::StackUsage;
