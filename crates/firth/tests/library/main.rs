//! The library, as a front end uses it.

#![allow(unsafe_code)]

mod assembly;
mod c_library;
mod exceptions;
mod jit;
mod lazy;
mod misuse;
mod modules;
mod operations;
mod runtime;
mod tools;

use firth::ir::{Module, text};

fn module(source: &str) -> Module {
    text::parse(source).unwrap()
}
