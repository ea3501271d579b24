//! An optimizing compiler library.

pub use firth_ir as ir;
