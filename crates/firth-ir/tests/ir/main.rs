//! Tests of the IR through its public interface.

mod analyses;
mod interpreter;
mod text;
mod verifier;
