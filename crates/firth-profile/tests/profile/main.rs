//! Tests of counter placement, flow solving and the file formats.

mod flow;
mod formats;
