//! Firth's graph IR, with its builder, text form, verifier, interpreter and analyses.
