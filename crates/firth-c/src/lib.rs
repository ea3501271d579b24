//! Firth's C front end: preprocessor, parser, type checker and lowering.
