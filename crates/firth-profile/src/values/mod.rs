//! Value profiles (Calder, Feller and Eustace, *Value profiling and optimization*, 1999).
//!
//! [`sites`] finds the operations whose operands are worth watching. [`record`] has the runtime keep a few
//! [`histogram`]s for each, and [`specialize`] later gives the hot ones a quick way for their usual operands. That way
//! is always behind a test, so a histogram that is wrong costs time and nothing else.

mod callees;
mod histogram;
pub(crate) mod record;
pub(crate) mod sites;
pub(crate) mod specialize;

pub use callees::expose_callees;
pub use histogram::{Histogram, HistogramKind};
pub(crate) use sites::SiteKind;

use crate::format::{FunctionNotes, ValueCounters};

/// What was seen at one place in a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ValueSite {
    pub(crate) kind: SiteKind,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// Its histograms.
    pub histograms: Vec<Histogram>,
}

impl ValueSite {
    /// Deals a function's counters out to its sites. Gives none if they are not the counters of those sites.
    pub(crate) fn all(notes: &FunctionNotes, counters: &ValueCounters) -> Vec<ValueSite> {
        let mut rest = counters.each_ref().map(Vec::as_slice);
        let sites = notes.sites.iter().map(|&(kind, at)| {
            let histograms = kind.histograms().iter().map(|&kind| {
                Some(Histogram { kind, counters: rest[kind as usize].split_off(..kind.width())?.to_vec() })
            });
            Some(ValueSite { kind, line: at.line, column: at.column, histograms: histograms.collect::<Option<_>>()? })
        });
        sites.collect::<Option<_>>().unwrap_or_default()
    }

    /// What the program does there, such as "division".
    pub fn operation(&self) -> &'static str {
        self.kind.name()
    }

    /// How often it did so.
    pub fn count(&self) -> u64 {
        self.histograms.iter().find_map(Histogram::total).unwrap_or(0)
    }
}
