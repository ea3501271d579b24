//! Joins the notes and the counts of one compilation, and solves each function's graph.

use std::io::ErrorKind;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::flow::{repair, solve_in_passes};
use crate::format::{Counts, FunctionCounts, FunctionNotes, GcovVersion, Notes};
use crate::{Cause, FileError, ValueSite};

/// More than a function can count in years. Keeping below it keeps sums of counts from overflowing.
const GREATEST_TOTAL: u64 = 1 << 58;

/// The count of every arc of one compilation.
#[derive(Debug)]
#[non_exhaustive]
pub struct Object {
    /// The version that the notes are stamped with.
    pub version: GcovVersion,
    /// Where the compiler ran: the names of sources are relative to it.
    pub directory: String,
    /// How many runs were counted, or `None` if there is no counts file.
    pub runs: Option<u32>,
    pub(crate) functions: Vec<SolvedFunction>,
}

#[derive(Debug)]
pub(crate) struct SolvedFunction {
    pub notes: FunctionNotes,
    pub arc_counts: Vec<i64>,
    pub repaired: bool,
    pub solver_passes: u32,
    pub values: Vec<ValueSite>,
    pub conditions: Vec<u64>,
}

impl Object {
    /// Reads a `.gcno` file and its `.gcda` file. If the latter is missing, nothing ran.
    pub fn read(notes_path: &Path, counts_path: &Path) -> Result<Object, FileError> {
        let notes = Notes::read(notes_path)?;
        let counts = match Counts::read(counts_path) {
            Err(FileError { cause: Cause::Io(error), .. }) if error.kind() == ErrorKind::NotFound => None,
            counts => Some(counts?),
        };
        Object::join(notes, notes_path, counts.as_ref(), counts_path)
    }

    pub(crate) fn join(
        notes: Notes,
        notes_path: &Path,
        counts: Option<&Counts>,
        counts_path: &Path,
    ) -> Result<Object, FileError> {
        let mismatch = |what: &str| {
            let advice = "run the program again after compiling it";
            Cause::Mismatched(format!("{what} '{}': {advice}", notes_path.display())).in_file(counts_path)
        };
        if counts.is_some_and(|counts| counts.stamp != notes.stamp) {
            return Err(mismatch("stamp mismatch with notes file"));
        }
        let mut measured: FxHashMap<u32, &FunctionCounts> =
            counts.iter().flat_map(|counts| &counts.functions).map(|counts| (counts.key.ident, counts)).collect();
        let limit = counts.and_then(Counts::counter_limit).unwrap_or(u64::MAX);

        let mut functions = Vec::with_capacity(notes.functions.len());
        for function in notes.functions {
            let expected = function.graph.counters();
            let counts = measured.remove(&function.key.ident);
            let values = counts.map_or(Vec::new(), |counts| ValueSite::all(&function, &counts.values));
            let conditions = counts.map_or(Vec::new(), |counts| counts.conditions.clone());
            let counters = match counts {
                None => vec![0; expected],
                Some(counts) if counts.key == function.key && counts.arcs.len() == expected => counts.arcs.clone(),
                Some(_) => return Err(mismatch(&format!("the counters of '{}' do not match", function.name))),
            };
            let solved = SolvedFunction::new(function, counters, limit).map_err(|cause| cause.in_file(notes_path))?;
            functions.push(SolvedFunction { values, conditions, ..solved });
        }
        if !measured.is_empty() {
            return Err(mismatch("it counts functions that are missing from"));
        }
        let runs = counts.map(|counts| counts.runs);
        Ok(Object { version: notes.version, directory: notes.directory, runs, functions })
    }

    /// The functions whose counts no run could give, and which were repaired.
    pub fn repaired_functions(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().filter(|function| function.repaired).map(|function| function.notes.name.as_str())
    }
}

impl SolvedFunction {
    fn new(notes: FunctionNotes, mut counters: Vec<u64>, limit: u64) -> Result<Self, Cause> {
        let limit = limit.min(GREATEST_TOTAL / counters.len().max(1) as u64);
        let mut repaired = false;
        for counter in counters.iter_mut().filter(|counter| **counter > limit) {
            (*counter, repaired) = (limit, true);
        }
        let (mut arc_counts, solver_passes) = solve_in_passes(&notes.graph, &counters)
            .ok_or_else(|| Cause::Corrupt(format!("the graph of '{}' cannot be solved", notes.name)))?;
        if !notes.graph.is_consistent(&arc_counts) {
            repair(&notes.graph, &mut arc_counts);
            repaired = true;
        }
        Ok(SolvedFunction { notes, arc_counts, repaired, solver_passes, values: Vec::new(), conditions: Vec::new() })
    }
}
