//! A WebAssembly runtime: version 2.0, with SIMD, tail calls and exceptions.
//!
//! | module | its job |
//! |---|---|
//! | `module` | validates a binary, and gathers its sections |
//! | `store` | links, compiles and starts an instance, and calls its functions |
//! | `objects` | memories, tables and exceptions, and what compiled code asks the host to do with them |
//! | `translate` | from WebAssembly's instructions to Firth's |
//! | `trampolines` | the way into compiled code, and out to a function of the host's |
//! | `wasi` | arguments, the standard streams and the clock, for programs in C |
//!
//! A module is compiled when it is instantiated, so the addresses of its memory, tables and imports are constants in
//! its code, and no function needs a parameter for its context.

#![allow(unsafe_code)]

mod module;
mod objects;
mod store;
mod trampolines;
mod translate;
mod value;
pub mod wasi;

use std::fmt;

use firth::ir::TrapCode;

pub use module::Module;
pub use store::{Extern, Instance, Store};
pub use value::Value;

/// The traps that Firth has no code for.
mod trap {
    use firth::ir::TrapCode;

    pub const TABLE: TrapCode = TrapCode(1);
    pub const UNDEFINED_ELEMENT: TrapCode = TrapCode(2);
    pub const UNINITIALIZED_ELEMENT: TrapCode = TrapCode(3);
    pub const WRONG_TYPE: TrapCode = TrapCode(4);
    pub const NOT_A_NUMBER: TrapCode = TrapCode(5);
    pub const NULL_EXCEPTION: TrapCode = TrapCode(6);
}

#[derive(Debug)]
pub enum Error {
    /// The module is malformed, or uses what this runtime lacks; or a call has the wrong arguments.
    Invalid(String),
    /// An import is not what the module asks for.
    Link(String),
    /// With the offset of the instruction in its module, if one is to blame.
    Trap(TrapCode, Option<u32>),
    /// Nothing caught an exception.
    Exception,
    Compiler(firth::Error),
    System(std::io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Invalid(message) | Error::Link(message) => out.write_str(message),
            Error::Trap(code, None) => out.write_str(describe(*code)),
            Error::Trap(code, Some(offset)) => write!(out, "{} at offset {offset:#x}", describe(*code)),
            Error::Exception => out.write_str("uncaught exception"),
            Error::Compiler(error) => error.fmt(out),
            Error::System(error) => error.fmt(out),
        }
    }
}

/// A trap, in the specification's words.
fn describe(code: TrapCode) -> &'static str {
    match code {
        TrapCode::MEMORY => "out of bounds memory access",
        TrapCode::DIVISION_BY_ZERO => "integer divide by zero",
        TrapCode::OVERFLOW => "integer overflow",
        TrapCode::STACK_OVERFLOW => "call stack exhausted",
        trap::TABLE => "out of bounds table access",
        trap::UNDEFINED_ELEMENT => "undefined element",
        trap::UNINITIALIZED_ELEMENT => "uninitialized element",
        trap::WRONG_TYPE => "indirect call type mismatch",
        trap::NOT_A_NUMBER => "invalid conversion to integer",
        trap::NULL_EXCEPTION => "null exception reference",
        _ => "unreachable",
    }
}

impl std::error::Error for Error {}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Error {
        Error::Invalid(error.to_string())
    }
}

impl From<firth::Error> for Error {
    fn from(error: firth::Error) -> Error {
        Error::Compiler(error)
    }
}

fn unsupported(what: impl fmt::Debug) -> Error {
    Error::Invalid(format!("{what:?} is not supported"))
}
