//! The choice of the register allocator's coalescer, and the figures that compare them.

pub use firth_regalloc::{Coalescer, CopyStatistics, CopySurvey, Limit, Weights};
