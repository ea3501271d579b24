//! Reads a profile, tells what it holds, and adds profiles up.
//!
//! A profile carries the graphs that it was measured on, so it is solved without the module.

use std::path::{Path, PathBuf};

use crate::coverage::{Object, SolvedFunction};
use crate::flow::{ENTRY, EXIT};
use crate::format::{Counts, Notes};
use crate::{Cause, FileError, Histogram, HistogramKind, ValueSite};

/// The counts of one module, from a program built with Firth's instrumentation.
#[derive(Debug)]
pub struct Profile {
    path: PathBuf,
    pub(crate) counts: Counts,
    object: Object,
    pub(crate) is_for_whole_program: bool,
}

/// What a [`Profile`] says of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionProfile {
    /// The name of its symbol.
    pub name: String,
    /// A checksum of the shape of its CFG.
    pub shape: u32,
    /// How often it was called.
    pub calls: u64,
    /// How often each of its blocks ran.
    pub blocks: Vec<u64>,
    /// For each branch or switch, how often it went each way.
    pub branches: Vec<Vec<u64>>,
    /// The number of edges in its graph.
    pub edges: usize,
    /// How many of those are fake: they stand for calls that may not return.
    pub fake_edges: usize,
    /// How many of those have a counter.
    pub counted_edges: usize,
    /// How many of those were split to make room for it.
    pub split_edges: usize,
    /// How many edges could be neither counted nor deduced, and were left out of the graph.
    pub ignored_edges: usize,
    /// How many passes deduce the other edges' counts, each from those of the passes before.
    pub solver_passes: u32,
    /// How well the static estimate foretold each block's share of what ran, from zero to one; if any did run.
    pub estimate_overlap: Option<f64>,
    /// The file that it is in.
    pub file: String,
    /// What was seen where values were profiled.
    pub values: Vec<ValueSite>,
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
        Ok(Profile { path: path.to_owned(), counts, object, is_for_whole_program: false })
    }

    /// The solved counts, for [`Coverage`](crate::coverage::Coverage).
    pub fn object(&self) -> &Object {
        &self.object
    }

    /// Its functions.
    pub fn functions(&self) -> impl Iterator<Item = FunctionProfile> {
        self.object.functions.iter().map(FunctionProfile::new)
    }

    /// Drops the histograms that depend on the order in which runs and threads came, so that a build is reproducible.
    pub fn forget_order_of_values(&mut self) {
        let sites = self.object.functions.iter_mut().flat_map(|function| &mut function.values);
        sites.flat_map(|site| &mut site.histograms).for_each(Histogram::forget_order);
    }

    /// Lets [`Profile::specialize`] count on a callee in another module being inlined, even a local one.
    pub fn expect_whole_program(&mut self) {
        self.is_for_whole_program = true;
    }

    /// The `.gcda` file for the sum of some profiles of one build, each counted so many times.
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
                to.conditions.iter_mut().zip(&from.conditions).for_each(|(to, from)| *to |= from);
                for (to, from) in to.arcs.iter_mut().zip(&from.arcs) {
                    *to = to.saturating_add(from.saturating_mul(u64::from(*weight)));
                }
            }
        }
        Ok(sum.to_bytes())
    }
}

impl FunctionProfile {
    pub(crate) fn new(solved: &SolvedFunction) -> FunctionProfile {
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
}

/// The sum, over all blocks, of the lesser of their shares by the estimate and by the counts.
fn overlap(estimates: &[u32], counts: &[u64]) -> Option<f64> {
    let estimates = estimates.iter().map(|&bits| f64::from(f32::from_bits(bits)).max(0.0));
    let counts = counts.iter().map(|&count| count as f64);
    let (expected, seen): (f64, f64) = (estimates.clone().sum(), counts.clone().sum());
    (expected.is_normal() && seen > 0.0).then(|| estimates.zip(counts).map(|(a, b)| (a / expected).min(b / seen)).sum())
}
