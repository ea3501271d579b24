//! An optimizing compiler library.

#![warn(missing_docs)]

mod assembler;
pub mod coalescing;
mod compile;
mod error;
mod generate;
mod jit;
mod optimize;
mod options;
mod output;
pub mod profile;
mod threads;

pub use compile::compile;
pub use error::{Error, Position};
pub use firth_codegen::StackProtector;
pub use firth_codegen::x86_64::Level as InstructionSet;
pub use firth_ir as ir;
pub use firth_opt::Level;
pub use jit::{Code, Jit};
pub use options::{Emit, Options};
pub use output::{Output, Remark, Timing};
pub use threads::Threads;
