//! A function as one pass left it, for those who want to watch the optimizer.

use firth_ir::internal::*;
use firth_ir::{Function, Symbol, Symbols, Target, Trail};

use crate::memory::parallelize;
use crate::{Context, Options};

/// A function after a pass that may have changed it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The name of the pass.
    pub pass: &'static str,
    /// What the pass does, in a line.
    pub summary: &'static str,
    /// The function, committed.
    pub function: Function,
    /// The same nodes with the memory graph, whose phis and `sync` nodes have the numbers after them.
    pub with_memory: Function,
    /// From the checkpoint before this one, to this one.
    pub trail: Trail,
}

/// What it takes to work out a function's memory graph.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    /// The function's own symbol.
    pub symbol: Symbol,
    /// The module's symbols.
    pub symbols: &'a Symbols,
    /// The processor.
    pub target: &'a dyn Target,
}

impl Watcher<'_> {
    /// Copies a committed function, and starts the trail that leads to its next checkpoint.
    pub fn take(self, function: &mut Function, pass: &'static str, summary: &'static str) -> Checkpoint {
        let trail = function.restart_trail();
        Checkpoint { pass, summary, function: function.clone(), with_memory: self.with_memory(function), trail }
    }

    /// A copy of a committed function that has the memory graph.
    pub(crate) fn with_memory(self, function: &Function) -> Function {
        let (mut copy, options) = (function.clone(), Options::default());
        parallelize::build(&mut copy, &Context::new(self.symbol, self.symbols, self.target, &options));
        copy
    }
}
