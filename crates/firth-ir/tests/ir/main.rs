//! Tests of the IR through its public interface.

mod interpreter;
mod text;
mod verifier;
