//! Firth's register allocator, with its coalescers and its checker. It knows no target and no IR.
//!
//! It works on SSA form, where the interference graph is chordal and so the steps come apart:
//!
//! | module | step |
//! |---|---|
//! | `code` | reads the [`Function`], finds its loops, and reduces constraints to fixed registers |
//! | `liveness` | live sets, next uses and pressure |
//! | `callee_saved` | which callee-saved registers are worth their price, and where |
//! | `spill` | which values are in registers where; stores and slots |
//! | `ranges` | cuts values into live ranges, and states the colouring problem |
//! | `coalesce` | gives each range a register, so that few copies remain |
//! | `lower`, `moves` | writes out the [`Allocation`] |
//! | `check` | proves the result right |
//! | `statistics` | compares the coalescers |
//!
//! For code that is not optimized, `local` takes the place of the steps from `liveness` to `lower`.

mod allocation;
mod callee_saved;
mod check;
mod coalesce;
mod code;
mod function;
mod holding;
mod liveness;
mod local;
mod lower;
mod moves;
mod pipeline;
mod ranges;
mod registers;
mod spill;
mod statistics;

pub use allocation::{Allocation, Edit, ImpossibleConstraints, Location, Slot};
pub use check::{CheckError, check};
pub use coalesce::{Coalescer, Limit, Weights};
pub use function::{Block, Function, Inst, Operand, Origin, Role, Tie, ValueInfo, VirtualReg};
pub use pipeline::{Options, allocate};
pub use registers::{Class, Machine, Register, RegisterClass, RegisterSet};
pub use statistics::{CopyStatistics, CopySurvey};
