//! Brings a profile back into a module, to guide its optimization.
//!
//! A function needs only the same name and the same shape of CFG to get its counts: its position, its callees and the
//! placement of its counters may all have changed. If its shape has changed too, the branches that
//! [match](crate::matching) keep theirs.

use firth_ir::analysis::Cfg;
use firth_ir::{Attributes, Function, Module, Symbol, Symbols};
use rustc_hash::FxHashMap;

use crate::coverage::SolvedFunction;
use crate::instrument::{close_open_blocks, profiled_functions, shape_checksum};
use crate::values::specialize::Specializer;
use crate::{FunctionProfile, Profile, matching};

/// What an edge that never ran is credited with. Few runs thus prove less than many.
const UNSEEN_WEIGHT: f32 = 1e-5;

/// A changed function keeps its profile if one in so many of its branches match.
const LEAST_MATCH: usize = 3;

/// A block is hot if it ran at least once for this many runs of the program's busiest counter.
const HOT_RATIO: u64 = 10_000;
/// And at least this often: a profile of next to nothing shows no hot code.
const LEAST_HOT_COUNT: u64 = 100;

/// A function that a profile has no counts for, or only some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unprofiled {
    /// The profile does not name it.
    Missing(Symbol),
    /// Its control flow has changed beyond recognition.
    Changed(Symbol),
    /// Its control flow has changed, and it has kept its entry count and the odds of some branches.
    Stale {
        /// The function.
        symbol: Symbol,
        /// How many branches it has now.
        branches: usize,
        /// How many of them have kept their odds.
        kept: usize,
    },
}

impl Profile {
    /// The count from which a block is hot. The summary tells of the whole program, but in only 32 bits.
    fn hot_count(&self) -> u64 {
        let counters = self.counts.functions.iter().flat_map(|function| &function.arcs).copied();
        let greatest = self.counts.counter_limit().unwrap_or_else(|| counters.fold(u32::MAX.into(), u64::max));
        (greatest / HOT_RATIO).max(LEAST_HOT_COUNT)
    }

    /// Gives the functions of `module`, which must not yet be optimized, their entry counts and
    /// the probabilities of their edges, and returns those that do not get all.
    ///
    /// A function with a hot block is marked hot. One that never ran is marked cold, unless `partial_training` says
    /// that the runs left out things that matter.
    pub fn apply(&self, module: &mut Module, partial_training: bool) -> Vec<Unprofiled> {
        close_open_blocks(module);
        let measured: FxHashMap<&str, &SolvedFunction> =
            self.object().functions.iter().map(|function| (function.notes.name.as_str(), function)).collect();
        let (mut unprofiled, hot_count) = (Vec::new(), self.hot_count());
        for symbol in profiled_functions(module) {
            let name = module.symbols[symbol].name.as_str();
            let (Some(solved), Some(function)) = (measured.get(name), &mut module.bodies[symbol]) else {
                unprofiled.push(Unprofiled::Missing(symbol));
                continue;
            };
            let measured = FunctionProfile::new(solved);
            let busiest = measured.blocks.iter().copied().max().unwrap_or(0);
            let misfit =
                measured.weigh((symbol, function), &module.symbols, &solved.notes.fingerprints, partial_training);
            unprofiled.extend(misfit);
            let data = &mut module.symbols[symbol];
            if misfit == Some(Unprofiled::Changed(symbol)) {
                continue;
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
        let mut specializer = Specializer::new(module, self.is_for_whole_program);
        for (symbol, function) in functions {
            specializer.run(symbol, &function.values, function.notes.start.line);
        }
    }
}

impl FunctionProfile {
    /// Sets the probabilities of `function`'s edges, and tells if it is not the function that was measured.
    fn weigh(
        &self,
        (symbol, function): (Symbol, &mut Function),
        symbols: &Symbols,
        fingerprints: &[u32],
        partial_training: bool,
    ) -> Option<Unprofiled> {
        let cfg = Cfg::new(function);
        let forks: Vec<_> = matching::forks(function, &cfg).collect();
        let widths: Vec<usize> = forks.iter().map(|&block| function.blocks[block].edges.len()).collect();
        let is_same = self.shape == shape_checksum(function, &cfg)
            && widths.iter().copied().eq(self.branches.iter().map(Vec::len));
        let mut pairs = match is_same {
            true => (0..forks.len()).zip(0..).collect(),
            false => matching::align(fingerprints, &matching::fingerprints(function, &cfg, symbols)),
        };
        pairs.retain(|&(old, new)| self.branches.get(old).is_some_and(|counts| counts.len() == widths[new]));
        if !is_same && (pairs.is_empty() || pairs.len() * LEAST_MATCH < forks.len()) {
            return Some(Unprofiled::Changed(symbol));
        }
        let least = if partial_training { 1.0 } else { UNSEEN_WEIGHT };
        for (counts, block) in pairs.iter().map(|&(old, new)| (&self.branches[old], forks[new])) {
            if counts.iter().any(|&count| count > 0) {
                function.set_weights(block, &counts.iter().map(|&count| least.max(count as f32)).collect::<Vec<_>>());
            }
        }
        (!is_same).then_some(Unprofiled::Stale { symbol, branches: forks.len(), kept: pairs.len() })
    }
}
