//! The `firthcc` command: reads GCC's flags, and takes each input through the compiler, the assembler and the linker.

mod arguments;
mod assemble;
mod dependencies;
mod extensions;
mod failure;
mod files;
mod invocation;
mod link;
mod profiling;
mod query;
mod report;
mod run;
mod toolchain;
mod translate;

pub use run::{main, translate_c, write_output};
