//! The reference interpreter: what a module means, stated as simply as possible.
//!
//! It tracks poison, and stops at undefined behaviour: a branch, an address or a divisor that is poison, an access
//! outside a living object or at a false alignment, a broken `restrict`, and `unreachable`.
//! A load gives poison if its alias tag rules out the store that it reads.
//! A call of a function that has no body is only recorded, and gives zeros.

mod frame;
mod memory;
mod promises;
mod reorder;
mod wide;

use std::fmt;

use crate::eval::Exceptions;
use crate::random::Random;
use crate::{Module, Symbol, SymbolKind};
use frame::Frame;
use memory::Memory;
use wide::WideValues;

/// How deep calls may nest. It bounds the interpreter's own stack.
const MAX_CALL_DEPTH: u32 = 200;

/// The bits of a value, or `None` for poison. A vector of 256 bits is a number that only its interpreter can read.
pub type Value = Option<u128>;

/// Why a run ended without a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The program did something that has no meaning; the text says what and where.
    Undefined(String),
    /// It ran a `trap`.
    Trapped,
    /// It took too many steps, too much memory or too many nested calls.
    Exhausted,
    /// It ran an operation that only a processor can, such as `asm`.
    Unsupported(&'static str),
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Undefined(what) => write!(out, "undefined behaviour: {what}"),
            Stop::Trapped => out.write_str("the program trapped"),
            Stop::Exhausted => out.write_str("the program went beyond the interpreter's limits"),
            Stop::Unsupported(what) => write!(out, "`{what}` cannot be interpreted"),
        }
    }
}

impl std::error::Error for Stop {}

fn undefined(what: &str) -> Stop {
    Stop::Undefined(what.to_owned())
}

/// Something that the world outside the module can see: a call of a function that has no body, with its name and
/// arguments, or a volatile `load` or `store` with its value.
pub type Event = (String, Vec<Value>);

/// The state of a running module. The module must have been verified.
pub struct Interpreter<'m> {
    module: &'m Module,
    memory: Memory,
    wide: WideValues,
    /// What has been seen so far.
    pub events: Vec<Event>,
    /// The float exceptions that functions with `trapping_math` have raised, by the number of events before them.
    pub exceptions: Vec<Exceptions>,
    /// How many more pinned nodes may run.
    pub steps_left: u64,
    /// If set, each block of a function with a memory graph runs in a random order that the graph allows.
    pub reordering: Option<Random>,
    depth: u32,
}

impl<'m> Interpreter<'m> {
    /// A module with its data initialized, which may take `steps` steps.
    pub fn new(module: &'m Module, steps: u64) -> Result<Self, Stop> {
        let memory = Memory::of_symbols(&module.symbols)?;
        Ok(Interpreter {
            module,
            memory,
            wide: WideValues::new(),
            events: Vec::new(),
            exceptions: Vec::new(),
            steps_left: steps,
            reordering: None,
            depth: 0,
        })
    }

    /// The address of a symbol.
    pub fn address_of(&self, symbol: Symbol) -> Value {
        Some(memory::address_of(&self.module.symbols, symbol).into())
    }

    fn raise(&mut self, exceptions: Exceptions) {
        self.exceptions.resize(self.events.len() + 1, Exceptions::NONE);
        self.exceptions[self.events.len()] |= exceptions;
    }

    /// Calls a function. One without a body has no results.
    pub fn call(&mut self, symbol: Symbol, args: &[Value]) -> Result<Vec<Value>, Stop> {
        let module = self.module;
        let data = &module.symbols[symbol];
        let Some(function) = module.bodies[symbol].as_deref() else {
            if data.kind != SymbolKind::Function {
                return Err(undefined("a call of what is not a function"));
            }
            self.events.push((data.name.clone(), args.to_vec()));
            return Ok(Vec::new());
        };
        if self.depth == MAX_CALL_DEPTH {
            return Err(Stop::Exhausted);
        }
        self.depth += 1;
        let results = Frame::run(self, &data.name, function, args);
        self.depth -= 1;
        results
    }
}
