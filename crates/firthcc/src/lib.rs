//! The `firthcc` command: reads GCC's flags, and takes each input through the compiler, the assembler and the linker.

mod arguments;
mod assemble;
pub mod copy_statistics;
mod dependencies;
mod diagnostics;
mod extensions;
mod failure;
mod files;
mod heap;
mod intermediates;
mod invocation;
mod link;
mod lto;
mod precompiled;
mod profiling;
mod query;
mod report;
mod run;
mod sanitizers;
mod split_debug;
mod stack_usage;
mod toolchain;
mod translate;
pub mod tuning;

pub use arguments::target_named;
pub use heap::Heap;
pub use run::{back_end_options, main, translate_c, write_output};
