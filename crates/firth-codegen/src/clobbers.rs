//! Which registers a callee leaves alone.
//!
//! A function of this module alone that calls nothing is compiled before its callers. They may then keep values in
//! the registers that it turned out not to touch, though the calling convention would let it.

use firth_ir::{Attributes, Function, Handle, Op, Symbol, Symbols};
use firth_regalloc::RegisterSet;
use rustc_hash::FxHashMap;

use crate::compiled::{self, CompiledFunction};

/// A larger function uses every register, and its callers need not wait for it.
const MAX_NODES: usize = 400;

/// The registers that each of some finished functions may overwrite.
#[derive(Debug, Default)]
pub struct Clobbers(FxHashMap<compiled::Symbol, RegisterSet>);

impl Clobbers {
    /// Whether it is worth compiling a function before the others.
    pub fn would_tell(symbols: &Symbols, symbol: Symbol, function: &Function) -> bool {
        let data = &symbols[symbol];
        ((data.is_local() || data.is_in_program) && !data.attributes.has(Attributes::OPAQUE))
            && (function.folds && function.node_count() <= MAX_NODES)
            && function.nodes().all(|node| !matches!(function.op(node), Op::Call | Op::Asm))
    }

    /// Learns from a function for which [`Clobbers::would_tell`] held.
    pub fn record(&mut self, symbol: Symbol, function: &CompiledFunction) {
        self.0.insert(symbol.index() as compiled::Symbol, function.overwritten);
    }

    pub(crate) fn of(&self, symbol: compiled::Symbol) -> Option<RegisterSet> {
        self.0.get(&symbol).copied()
    }
}
