//! Passes over branches and switches.

pub(crate) mod decide_branches;
pub(crate) mod explain_branches;
pub(crate) mod hoist_common;
pub(crate) mod if_convert;
pub(crate) mod lower_switches;
pub(crate) mod merge_tests;
pub(crate) mod tail_recursion;
pub(crate) mod thread_jumps;
