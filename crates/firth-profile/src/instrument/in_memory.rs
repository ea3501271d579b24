//! Counters that are read straight from running code, with no runtime and no file.

use std::path::Path;

use firth_ir::{Linkage, Module};

use super::registration::blank_counts;
use super::{CounterUpdate, Instrumentation, add_counters};
use crate::format::Counts;
use crate::{FileError, Profile};

/// The counters of a module that is compiled into memory.
#[derive(Clone, Debug)]
pub struct Counters {
    symbol: String,
    blank: Counts,
}

impl Counters {
    /// Adds counters to `module`, which must be valid and not yet optimized. With atomic updates, they may be read while
    /// other threads still run.
    pub fn add_to(module: &mut Module, update: CounterUpdate) -> Counters {
        let options = Instrumentation { update, only_for_feedback: true, ..Instrumentation::default() };
        let (notes, array) = add_counters(module, &options, true);
        let array = array.expect("counters were asked for").arcs;
        array.define(module);
        // The module never reads them, so the optimizer must know that others do.
        module.symbols[array.symbol].linkage = Linkage::External;
        Counters { symbol: module.symbols[array.symbol].name.clone(), blank: blank_counts(&notes, true) }
    }

    /// The name of the module's array of 64-bit counters.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The profile for the `values` in that array.
    pub fn profile(&self, values: &[u64]) -> Result<Profile, FileError> {
        let greatest = values.iter().copied().max().unwrap_or(0);
        let mut counts =
            Counts { runs: 1, sum_of_maxima: greatest.try_into().unwrap_or(u32::MAX), ..self.blank.clone() };
        let arcs = counts.functions.iter_mut().flat_map(|function| &mut function.arcs);
        arcs.zip(values).for_each(|(arc, &value)| *arc = value);
        Profile::solve(counts, Path::new(&self.symbol))
    }
}
