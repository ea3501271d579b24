//! Firth's back end: instruction selection, frames, layout and object files.

pub mod compiled;
mod error;
mod options;

pub use error::Error;
pub use options::{Options, RelocationModel, StackProtector};
