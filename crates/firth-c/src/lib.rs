//! Firth's C front end: preprocessor, parser, type checker and lowering.

pub mod context;
pub mod diagnostic;
pub mod keyword;
pub mod name;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod token;
