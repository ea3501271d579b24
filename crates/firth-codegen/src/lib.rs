//! Firth's back end: instruction selection, frames, layout and object files.

pub mod compiled;
