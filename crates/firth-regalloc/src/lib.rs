//! Firth's SSA register allocator, with its coalescers and its checker.
