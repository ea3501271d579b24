//! An optimizing compiler library, for x86-64 and AArch64 Linux.
//!
//! Build a [`Module`](ir::Module) of functions with a [`Builder`](ir::Builder), or read one from
//! [text](ir::text::parse). Then [`compile`] it to an object file or to assembly text, or let a [`Jit`] turn it into
//! code that you can call. [`Options`] says how.
//!
//! ```
//! use firth::ir::{Builder, Function, Linkage, Module, Op, Signature, Type};
//!
//! let mut function = Function::new(Signature::new([Type::I32], [Type::I32]));
//! let mut builder = Builder::new(&mut function);
//! let value = builder.param(0);
//! let square = builder.binary(Op::Mul, value, value);
//! builder.ret(&[square]);
//!
//! let mut module = Module::new("example");
//! let symbol = module.declare_function("square", Linkage::External);
//! module.define_function(symbol, function);
//!
//! let output = firth::compile(module, firth::Emit::Assembly, &firth::Options::default())?;
//! assert!(String::from_utf8_lossy(&output.bytes).contains("imull"));
//! # Ok::<(), firth::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | build functions, data and calls with aggregates | [`ir`] |
//! | run code in this process | [`Jit`] |
//! | catch its traps, and find its references | [`runtime`] |
//! | read the graph and its analyses, or add a pass | [`ir::analysis`], [`Pass`] |
//! | measure coverage, or optimize with a profile | [`profile`] |
//! | merge, save and load modules | [`Module::merge`](ir::Module::merge), [`Module::to_bytes`](ir::Module::to_bytes) |
//! | optimize separately compiled modules as one program | [`whole_program`] |
//!
//! # Stability
//!
//! What this reference shows follows semantic versioning. It hides nothing. There is no such promise for
//! the `firth-*` crates behind this one, for the set of passes, and for the wording of messages.

#![warn(missing_docs)]

mod assembler;
mod check;
pub mod coalescing;
mod compile;
mod complaints;
mod error;
mod generate;
pub mod ir;
mod jit;
mod library;
mod optimize;
mod options;
mod output;
mod personality;
pub mod profile;
pub mod runtime;
mod threads;
mod trace;
pub mod whole_program;

pub use compile::compile;
pub use error::{Error, Position};
pub use firth_codegen::targets::{Conventions, InstructionSet};
pub use firth_codegen::{Description, Erratum, ObjectOptions, StackProtector, StackUsage, Target, VaList};
pub use firth_opt::Checkpoint;
pub use firth_opt::pipeline::passes;
pub use firth_opt::{Context, Level, Pass, Sanitizers};
pub use jit::{Code, Jit, Program, Tiering};
pub use options::{Emit, Options};
pub use output::{Frame, Output, Remark, Timing, Warning};
pub use threads::Threads;
pub use trace::{Trace, trace};

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../RUNTIMES.md")]
struct Runtimes;
