//! Profiles: reading one, bringing it back into a module, and adding and comparing them.
//!
//! A profile carries the graphs that it was measured on, so it is solved without the module. A
//! function then needs only the same name and the same shape of CFG to get its counts: its
//! position, its callees and the placement of its counters may all have changed.

use std::path::{Path, PathBuf};

use firth_ir::analysis::Cfg;
use firth_ir::{Attributes, Function, Module, Symbol};
use rustc_hash::FxHashMap;

use crate::coverage::{Object, SolvedFunction};
use crate::flow::{ENTRY, EXIT};
use crate::format::{Counts, Notes};
use crate::instrument::{close_open_blocks, profiled_functions, shape_checksum};
use crate::values::specialize::Specializer;
use crate::{Cause, FileError, HistogramKind, ValueSite};

/// What an edge that never ran is credited with. Few runs thus prove less than many.
const UNSEEN_WEIGHT: f32 = 1e-5;

/// A block is hot if it ran at least once for this many runs of the program's busiest counter.
const HOT_RATIO: u64 = 10_000;
/// And at least this often: a profile of next to nothing shows no hot code.
const LEAST_HOT_COUNT: u64 = 100;

/// The counts of one module, from a program built with Firth's instrumentation.
#[derive(Debug)]
pub struct Profile {
    path: PathBuf,
    counts: Counts,
    object: Object,
}

/// What a [`Profile`] says of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionProfile {
    /// The name of its symbol.
    pub name: String,
    /// A checksum of the shape of its CFG.
    #[doc(hidden)]
    pub shape: u32,
    /// How often it was called.
    pub calls: u64,
    /// How often each of its blocks ran.
    pub blocks: Vec<u64>,
    /// For each branch or switch, how often it went each way.
    pub branches: Vec<Vec<u64>>,
    /// The number of edges in its graph.
    #[doc(hidden)]
    pub edges: usize,
    /// How many of those are fake: they stand for calls that may not return.
    #[doc(hidden)]
    pub fake_edges: usize,
    /// How many of those have a counter.
    #[doc(hidden)]
    pub counted_edges: usize,
    /// How many of those were split to make room for it.
    #[doc(hidden)]
    pub split_edges: usize,
    /// How many edges could be neither counted nor deduced, and were left out of the graph.
    #[doc(hidden)]
    pub ignored_edges: usize,
    /// How many passes deduce the other edges' counts, each from those of the passes before.
    #[doc(hidden)]
    pub solver_passes: u32,
    /// How well the static estimate foretold each block's share of what ran, from zero to one; if any did run.
    #[doc(hidden)]
    pub estimate_overlap: Option<f64>,
    /// The file that it is in.
    pub file: String,
    /// What was seen where values were profiled.
    #[doc(hidden)]
    pub values: Vec<ValueSite>,
}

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
    /// Reads a `.gcda` file and, unless that holds its own notes, the `.gcno` file beside it.
    pub fn read(path: &Path) -> Result<Profile, FileError> {
        Profile::solve(Counts::read(path)?, path)
    }

    /// The profile for the counts of the file at `path`.
    pub(crate) fn solve(mut counts: Counts, path: &Path) -> Result<Profile, FileError> {
        if !counts.written_by_firth {
            return Err(Cause::Foreign("the profile is another compiler's".into()).in_file(path));
        }
        let (notes, notes_path) = match counts.notes.clone() {
            Some(notes) => (notes, path.to_owned()),
            None => (Notes::read(&path.with_extension("gcno"))?, path.with_extension("gcno")),
        };
        counts.notes.get_or_insert_with(|| notes.clone());
        let object = Object::join(notes, &notes_path, Some(&counts), path)?;
        Ok(Profile { path: path.to_owned(), counts, object })
    }

    /// The solved counts, for [`Coverage`](crate::coverage::Coverage).
    #[doc(hidden)]
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Its functions.
    pub fn functions(&self) -> impl Iterator<Item = FunctionProfile> {
        self.object.functions.iter().map(FunctionProfile::new)
    }

    /// The count from which a block is hot. The summary tells of the whole program, but in only 32 bits.
    fn hot_count(&self) -> u64 {
        let counters = self.counts.functions.iter().flat_map(|function| &function.arcs).copied();
        let greatest = self.counts.counter_limit().unwrap_or_else(|| counters.fold(u32::MAX.into(), u64::max));
        (greatest / HOT_RATIO).max(LEAST_HOT_COUNT)
    }

    /// Gives the functions of `module`, which must not yet be optimized, their entry counts and
    /// the probabilities of their edges, and returns those that get none.
    ///
    /// A function with a hot block is marked hot. One that never ran is marked cold, unless `partial_training` says that the runs
    /// left out things that matter.
    pub fn apply(&self, module: &mut Module, partial_training: bool) -> Vec<Unprofiled> {
        close_open_blocks(module);
        let measured: FxHashMap<&str, &SolvedFunction> =
            self.object.functions.iter().map(|function| (function.notes.name.as_str(), function)).collect();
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
        let functions = self.object.functions.iter().filter(|function| !function.values.is_empty());
        let functions: Vec<_> =
            functions.filter_map(|function| Some((*symbols.get(function.notes.name.as_str())?, function))).collect();
        let mut specializer = Specializer::new(module);
        for (symbol, function) in functions {
            specializer.run(symbol, &function.values, function.notes.start.line);
        }
    }

    /// The `.gcda` file for the sum of some profiles of one build, each counted so many times.
    #[doc(hidden)]
    pub fn merge(first: (&Profile, u32), others: &[(&Profile, u32)]) -> Result<Vec<u8>, FileError> {
        let mut sum = Counts { runs: 0, sum_of_maxima: 0, ..first.0.counts.clone() };
        for function in &mut sum.functions {
            function.values.iter_mut().chain([&mut function.arcs]).for_each(|counters| counters.fill(0));
        }
        for (profile, weight) in std::iter::once(&first).chain(others) {
            if profile.counts.stamp != sum.stamp || profile.counts.functions.len() != sum.functions.len() {
                let cause = format!("the profile is of another build than '{}'", first.0.path.display());
                return Err(Cause::Mismatched(cause).in_file(&profile.path));
            }
            sum.runs = sum.runs.saturating_add(profile.counts.runs);
            sum.sum_of_maxima = sum.sum_of_maxima.saturating_add(profile.counts.sum_of_maxima.saturating_mul(*weight));
            for (to, from) in sum.functions.iter_mut().zip(&profile.counts.functions) {
                for kind in HistogramKind::ALL {
                    kind.merge(&mut to.values[kind as usize], &from.values[kind as usize], u64::from(*weight));
                }
                for (to, from) in to.arcs.iter_mut().zip(&from.arcs) {
                    *to = to.saturating_add(from.saturating_mul(u64::from(*weight)));
                }
            }
        }
        Ok(sum.to_bytes())
    }
}

impl FunctionProfile {
    fn new(solved: &SolvedFunction) -> FunctionProfile {
        let graph = &solved.notes.graph;
        let blocks: Vec<u64> = graph.block_counts(&solved.arc_counts).into_iter().map(|n| n.max(0) as u64).collect();
        let ways_on = |block| {
            let real = graph.arcs_from(block).filter(|&index| !graph.arcs[index].fake);
            real.map(|index| solved.arc_counts[index] as u64).collect::<Vec<_>>()
        };
        FunctionProfile {
            name: solved.notes.name.clone(),
            shape: solved.notes.key.graph_checksum,
            calls: blocks[ENTRY as usize],
            blocks: blocks[EXIT as usize + 1..].to_vec(),
            branches: (0..graph.blocks).map(ways_on).filter(|ways| ways.len() > 1).collect(),
            edges: graph.arcs.len(),
            fake_edges: graph.arcs.iter().filter(|arc| arc.fake).count(),
            counted_edges: graph.counters(),
            split_edges: solved.notes.split_edges as usize,
            // Only fake edges cannot be counted, and as they all end at the exit, they always fit on the tree.
            ignored_edges: 0,
            solver_passes: solved.solver_passes,
            estimate_overlap: overlap(&solved.notes.estimates, &blocks[EXIT as usize + 1..]),
            file: solved.notes.file.clone(),
            values: solved.values.clone(),
        }
    }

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

/// The sum, over all blocks, of the lesser of their shares by the estimate and by the counts.
fn overlap(estimates: &[u32], counts: &[u64]) -> Option<f64> {
    let estimates = estimates.iter().map(|&bits| f64::from(f32::from_bits(bits)).max(0.0));
    let counts = counts.iter().map(|&count| count as f64);
    let (expected, seen): (f64, f64) = (estimates.clone().sum(), counts.clone().sum());
    (expected.is_normal() && seen > 0.0).then(|| estimates.zip(counts).map(|(a, b)| (a / expected).min(b / seen)).sum())
}
