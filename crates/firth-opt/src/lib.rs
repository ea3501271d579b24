//! Firth's optimization passes and their pipeline.
