//! The choice of the register allocator's coalescer. The program `firth coalesce` compares them.

pub use firth_regalloc::{Coalescer, Weights};
pub use firth_regalloc::{CopyStatistics, CopySurvey, Limit};
