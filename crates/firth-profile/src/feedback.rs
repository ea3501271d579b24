//! Brings a profile back into a module, to guide its optimization.
//!
//! A function needs only the same name and the same shape of CFG to get its counts: its position, its callees and the
//! placement of its counters may all have changed.

use firth_ir::analysis::Cfg;
use firth_ir::{Attributes, Function, Module, Symbol};
use rustc_hash::FxHashMap;

use crate::coverage::SolvedFunction;
use crate::instrument::{close_open_blocks, profiled_functions, shape_checksum};
use crate::values::specialize::Specializer;
use crate::{FunctionProfile, Profile};

/// What an edge that never ran is credited with. Few runs thus prove less than many.
const UNSEEN_WEIGHT: f32 = 1e-5;

/// A block is hot if it ran at least once for this many runs of the program's busiest counter.
const HOT_RATIO: u64 = 10_000;
/// And at least this often: a profile of next to nothing shows no hot code.
const LEAST_HOT_COUNT: u64 = 100;

/// A function that a profile has no counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unprofiled {
    /// The profile does not name it.
    Missing(Symbol),
    /// Its control flow has changed.
    Changed(Symbol),
}

impl Profile {
    /// The count from which a block is hot. The summary tells of the whole program, but in only 32 bits.
    fn hot_count(&self) -> u64 {
        let counters = self.counts.functions.iter().flat_map(|function| &function.arcs).copied();
        let greatest = self.counts.counter_limit().unwrap_or_else(|| counters.fold(u32::MAX.into(), u64::max));
        (greatest / HOT_RATIO).max(LEAST_HOT_COUNT)
    }

    /// Gives the functions of `module`, which must not yet be optimized, their entry counts and
    /// the probabilities of their edges, and returns those that get none.
    ///
    /// A function with a hot block is marked hot. One that never ran is marked cold, unless `partial_training` says
    /// that the runs left out things that matter.
    pub fn apply(&self, module: &mut Module, partial_training: bool) -> Vec<Unprofiled> {
        close_open_blocks(module);
        let measured: FxHashMap<&str, &SolvedFunction> =
            self.object().functions.iter().map(|function| (function.notes.name.as_str(), function)).collect();
        let (mut unprofiled, hot_count) = (Vec::new(), self.hot_count());
        for symbol in profiled_functions(module) {
            let data = &mut module.symbols[symbol];
            let (Some(measured), Some(function)) = (measured.get(data.name.as_str()), &mut module.bodies[symbol])
            else {
                unprofiled.push(Unprofiled::Missing(symbol));
                continue;
            };
            let measured = FunctionProfile::new(measured);
            let busiest = measured.blocks.iter().copied().max().unwrap_or(0);
            if !measured.weigh(function, partial_training) {
                unprofiled.push(Unprofiled::Changed(symbol));
            } else if busiest > 0 {
                (function.entry_count, function.hot_count) = (Some(measured.calls.max(1)), hot_count);
                if busiest >= hot_count {
                    data.attributes = data.attributes.without(Attributes::COLD) | Attributes::HOT;
                }
            } else if !partial_training {
                function.entry_count = Some(0);
                data.attributes |=
                    if data.attributes.has(Attributes::HOT) { Attributes::NONE } else { Attributes::COLD };
            }
        }
        unprofiled
    }

    /// After [`Profile::apply`], gives hot divisions, block operations, indirect calls and strided loads a quick way
    /// for their usual operands, if values were profiled. That makes the code larger.
    pub fn specialize(&self, module: &mut Module) {
        let symbols: FxHashMap<&str, Symbol> =
            module.functions().map(|(symbol, _)| (module.symbols[symbol].name.as_str(), symbol)).collect();
        let functions = self.object().functions.iter().filter(|function| !function.values.is_empty());
        let functions: Vec<_> =
            functions.filter_map(|function| Some((*symbols.get(function.notes.name.as_str())?, function))).collect();
        let mut specializer = Specializer::new(module);
        for (symbol, function) in functions {
            specializer.run(symbol, &function.values, function.notes.start.line);
        }
    }
}

impl FunctionProfile {
    /// Sets the probabilities of `function`'s edges, and tells whether it has the shape for them.
    fn weigh(&self, function: &mut Function, partial_training: bool) -> bool {
        let cfg = Cfg::new(function);
        let branches: Vec<_> = cfg.order().iter().filter(|&&block| function.blocks[block].edges.len() > 1).collect();
        let widths = branches.iter().map(|&&block| function.blocks[block].edges.len());
        if self.shape != shape_checksum(function, &cfg) || !widths.eq(self.branches.iter().map(Vec::len)) {
            return false;
        }
        let least = if partial_training { 1.0 } else { UNSEEN_WEIGHT };
        for (&block, counts) in branches.into_iter().zip(&self.branches) {
            if counts.iter().any(|&count| count > 0) {
                function.set_weights(block, &counts.iter().map(|&count| least.max(count as f32)).collect::<Vec<_>>());
            }
        }
        true
    }
}
