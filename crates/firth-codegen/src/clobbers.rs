//! Which registers a callee leaves alone.
//!
//! A small function of this module alone is compiled before its callers, if it calls nothing but others of its kind.
//! They may then keep values in the registers that it turned out not to touch, though the calling convention would let
//! it.

use firth_ir::{Attributes, BitSet, Function, Handle, Op, Symbol, Symbols};
use firth_regalloc::RegisterSet;
use rustc_hash::FxHashMap;

use crate::compiled::{self, CompiledFunction};

/// A larger function uses every register, and its callers need not wait for it.
const MAX_NODES: usize = 400;
/// So does a longer chain of calls, and the threads wait for one another after each stage.
const MAX_STAGES: usize = 3;

/// The registers that each of some finished functions may overwrite.
#[derive(Debug, Default)]
pub struct Clobbers(FxHashMap<compiled::Symbol, RegisterSet>);

impl Clobbers {
    /// The functions that are worth compiling before the others, in stages. Each calls only those of earlier stages.
    pub fn stages<'a>(symbols: &Symbols, functions: impl Iterator<Item = (Symbol, &'a Function)>) -> Vec<Vec<Telling>> {
        let mut waiting: Vec<Telling> =
            functions.filter_map(|(symbol, body)| Telling::new(symbols, symbol, body)).collect();
        let (mut stages, mut known) = (Vec::new(), BitSet::default());
        for _ in 0..MAX_STAGES {
            let is_ready = |function: &mut Telling| function.callees.iter().all(|&callee| known.contains(callee));
            let stage: Vec<Telling> = waiting.extract_if(.., is_ready).collect();
            stage.iter().for_each(|function| _ = known.insert(function.symbol));
            stages.extend((!stage.is_empty()).then_some(stage));
        }
        stages
    }

    /// Learns from the code of a function, once those of the stages before have been recorded.
    pub fn record(&mut self, function: &Telling, code: &CompiledFunction) {
        // A tail call overwrites registers after the function's own code has ended.
        let mut callees = function.callees.iter().map(|callee| self.of(callee.index() as compiled::Symbol));
        let overwritten = callees.try_fold(code.overwritten, |all, callee| Some(all | callee?));
        self.0.extend(overwritten.map(|all| (function.symbol.index() as compiled::Symbol, all)));
    }

    pub(crate) fn of(&self, symbol: compiled::Symbol) -> Option<RegisterSet> {
        self.0.get(&symbol).copied()
    }
}

/// A function whose code may tell its callers something.
#[derive(Debug)]
pub struct Telling {
    pub symbol: Symbol,
    callees: Vec<Symbol>,
}

impl Telling {
    fn new(symbols: &Symbols, symbol: Symbol, function: &Function) -> Option<Telling> {
        let is_own = |symbol: Symbol| {
            let data = &symbols[symbol];
            (data.is_local() || data.is_in_program) && !data.attributes.has(Attributes::OPAQUE)
        };
        if !is_own(symbol) || !function.folds || function.node_count() > MAX_NODES {
            return None;
        }
        let calls = function.nodes().filter(|&node| matches!(function.op(node), Op::Call | Op::Asm));
        let callees =
            calls.map(|call| function.callee(call).filter(|&callee| is_own(callee))).collect::<Option<_>>()?;
        Some(Telling { symbol, callees })
    }
}
