//! Passes over branches and switches.

pub(crate) mod lower_switches;
