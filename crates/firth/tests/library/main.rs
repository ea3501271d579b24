//! The library, as a front end uses it.

#![allow(unsafe_code)]

mod c_library;
mod exceptions;
mod jit;
mod misuse;
mod modules;

use firth::ir::{Module, text};

fn module(source: &str) -> Module {
    text::parse(source).unwrap()
}
