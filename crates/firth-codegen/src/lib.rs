//! Firth's back end: instruction selection, frames, layout and object files.

#[cfg_attr(not(feature = "aarch64"), allow(dead_code))]
mod aarch64;
mod clobbers;
pub mod compiled;
pub mod data_order;
mod error;
pub mod function_order;
pub mod jit;
mod layout;
mod lifetimes;
#[cfg_attr(not(all(feature = "x86-64", feature = "aarch64")), allow(dead_code))]
mod machine;
pub mod object;
mod options;
mod stack_usage;
mod target;
pub mod targets;
pub mod variables;
#[cfg_attr(not(feature = "x86-64"), allow(dead_code))]
mod x86_64;

pub use clobbers::{Clobbers, Telling};
pub use error::Error;
pub use firth_ir::StackProtector;
pub use machine::select::rules::unused_rules;
use options::FunctionOptions;
pub use options::{NODE_COMMENT, ObjectOptions, Options};
pub use stack_usage::StackUsage;
pub use target::{Description, Erratum, Target, VaList, backend_of};
