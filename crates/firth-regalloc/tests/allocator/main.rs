//! Tests of the allocator through its public interface.

mod budgets;
mod checker;
mod program;
mod quality;
mod random;
