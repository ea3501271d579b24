//! Firth's C front end: preprocessor, parser, type checker and lowering.

pub mod context;
pub mod diagnostic;
mod features;
pub mod keyword;
mod lex;
pub mod name;
pub mod options;
pub mod preprocess;
pub mod source;
pub mod suggest;
pub mod token;
