//! Passes that look at more than one function.

mod bottom_up;
pub(crate) mod dead_symbols;
mod effects;
pub(crate) mod inline;
pub(crate) mod library;
pub(crate) mod pair_sines;
pub(crate) mod signatures;
pub(crate) mod specialize;
pub(crate) mod split_arguments;
pub(crate) mod statics;
pub(crate) mod tabulate_switches;

pub(crate) use bottom_up::{BottomUp, Callees};
