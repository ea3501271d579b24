//! Typed `u32` handles, and the dense tables that they index.
//!
//! This crate is internal: depend on `firth`.

#![warn(missing_docs)]

mod bit_set;
mod handle;
mod lists;
mod partition;
mod pool;
mod table;

pub use bit_set::BitSet;
pub use handle::Handle;
pub use lists::Lists;
pub use partition::Partition;
pub use pool::{Pool, Run};
pub use table::Table;
