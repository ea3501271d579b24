//! Warnings about code that is valid but probably wrong. Each errs on the side of silence.

mod aliases;
mod flow;
mod names;
mod operands;
mod statements;
