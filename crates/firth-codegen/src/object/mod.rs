//! From compiled functions and the module's data to an object file or assembly text.
//!
//! ```text
//!                                  ┌─► assembly text
//! module + functions ─► Unit ──────┤
//!                                  └─► Image ─► ELF object, or the JIT's memory
//! ```
//!
//! A [`Unit`] holds every decision: which sections and symbols there are, and what lies where. The writers only
//! spell it out, which is why assembling the text gives the same program as writing the object directly.

mod assembly;
mod code;
mod cold;
mod debug;
mod dwarf_writer;
mod elf;
pub(crate) mod image;
mod module;
mod platform;
mod read;
mod section;
pub mod tables;
pub(crate) mod unit;
mod unwind;

pub use cold::name_cold_part;
pub(crate) use platform::relocations;
pub use platform::{Platform, RelocationSpelling};
pub use unit::Unit;

/// How objects name the compiler that made them.
const PRODUCER: &str = concat!("Firth ", env!("CARGO_PKG_VERSION"));
