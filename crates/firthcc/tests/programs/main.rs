//! Tests that run the two programs as a user would. GCC, binutils and gdb are the oracles.

mod abi;
mod build_systems;
mod coalescing;
mod code_options;
mod code_quality;
mod command_line;
mod coverage;
mod debugging;
mod debugging_optimized;
mod diagnostics;
mod hardening;
mod harness;
mod inline_assembly;
mod intrinsics;
mod language;
mod mistakes;
mod objects;
mod profiles;
mod random_ir;
mod remarks;
mod tool;
mod value_profiles;
mod view;
