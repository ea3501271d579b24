//! A function as one pass left it, for those who want to watch the optimizer.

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
        let (trail, options) = (function.restart_trail(), Options::default());
        let mut with_memory = function.clone();
        parallelize::build(&mut with_memory, &Context::new(self.symbol, self.symbols, self.target, &options));
        Checkpoint { pass, summary, function: function.clone(), with_memory, trail }
    }
}
