//! Firth's optimization passes and their pipeline.
//!
//! [`pipeline`] lists the passes in order; [`optimize`] runs them. Each pass is a file in the folder for what it
//! works on. This crate is internal: depend on `firth`.

mod checkpoint;
mod context;
mod control;
mod duplicate;
mod loops;
mod memory;
mod module;
mod options;
mod pass;
pub mod pipeline;
mod references;
mod runner;
mod sanitize;
mod scalar;
mod session;
mod size;
mod vectorize;

pub use checkpoint::{Checkpoint, Watcher};
pub use context::Context;
pub use firth_ir::Level;
pub use options::{Options, Phases, Remark, Report};
pub use pass::Pass;
pub use sanitize::Sanitizers;
pub use session::{UnknownPass, Workers, optimize, optimize_units};
