//! How `firth tune` steers the compilers that a build runs, and hears back from them.
//!
//! The orders travel in the environment, so the build's own files need no change. Each compilation adds lines of JSON to
//! a journal.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use firth::Level;
use serde_json::{Value, json};

use crate::invocation::{Invocation, Stage};

const VARIABLES: [&str; 4] = ["FIRTH_TUNE", "FIRTH_TUNE_PROFILE", "FIRTH_TUNE_ROOT", "FIRTH_TUNE_JOURNAL"];

/// What a build is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Count,
    Optimize,
    OptimizeWholeProgram,
}

const PURPOSES: [(Purpose, &str); 3] =
    [(Purpose::Count, "count"), (Purpose::Optimize, "optimize"), (Purpose::OptimizeWholeProgram, "optimize-whole")];

/// What every compilation of a build is told. The paths are absolute.
pub struct Orders {
    pub purpose: Purpose,
    /// The directory of the counts. Their names are the objects' paths from `root`.
    pub profile: PathBuf,
    pub root: PathBuf,
    pub journal: PathBuf,
}

/// How well a profile fits the functions that were compiled with it.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub unchanged: u64,
    pub changed: u64,
    /// Those that the profile of their file does not know.
    pub new: u64,
    /// The branches of the changed ones, and how many of those have kept their counts.
    pub branches: u64,
    pub kept_branches: u64,
}

/// What the compilations of a build have reported.
#[derive(Default)]
pub struct Journal {
    /// The object or the program that each source went into.
    pub outputs: Vec<PathBuf>,
    /// How many sources were compiled at `-O0`, and how many had a profile.
    pub unoptimized: usize,
    pub profiled: usize,
    pub fit: Fit,
    /// Each source with functions that are changed or new, after their number.
    pub stale: Vec<(u64, String)>,
}

impl Orders {
    /// The variables that pass the orders on.
    pub fn environment(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        let purpose = PURPOSES.iter().filter(|row| row.0 == self.purpose).map(|row| row.1.into());
        VARIABLES.into_iter().zip(purpose.chain([&self.profile, &self.root, &self.journal].map(Into::into)))
    }

    /// A server that a build has started may outlive `firth tune`. Its orders end with the journal.
    fn from_environment() -> Option<Orders> {
        let [purpose, profile, root, journal] = VARIABLES.map(env::var_os);
        let purpose = PURPOSES.iter().find(|row| purpose.as_deref() == Some(row.1.as_ref()))?.0;
        let orders = Orders { purpose, profile: profile?.into(), root: root?.into(), journal: journal?.into() };
        orders.journal.exists().then_some(orders)
    }

    /// One write to a file that is open for appending is never mixed with another.
    fn note(&self, entry: Value) {
        let file = fs::OpenOptions::new().append(true).open(&self.journal);
        file.and_then(|mut file| file.write_all(format!("{entry}\n").as_bytes())).ok();
    }
}

impl Journal {
    /// What a journal says so far.
    pub fn read(path: &Path) -> Journal {
        let mut journal = Journal::default();
        let text = fs::read_to_string(path).unwrap_or_default();
        for entry in text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            journal.outputs.extend(entry["output"].as_str().map(PathBuf::from));
            journal.unoptimized += usize::from(entry["is_optimized"] == false);
            let Some(source) = entry["source"].as_str() else { continue };
            let (fit, number) = (&mut journal.fit, |key: &str| entry[key].as_u64().unwrap_or(0));
            fit.unchanged += number("unchanged");
            fit.changed += number("changed");
            fit.new += number("new");
            fit.branches += number("branches");
            fit.kept_branches += number("kept_branches");
            journal.profiled += 1;
            journal.stale.extend(Some((number("changed") + number("new"), source.to_owned())).filter(|it| it.0 > 0));
        }
        journal
    }
}

/// Adds what the orders ask to the command line, if there are any. A build's own `-fno-lto` still holds.
pub(crate) fn obey(invocation: &mut Invocation) {
    let Some(orders) = Orders::from_environment() else { return };
    let (profile, counts) = (&mut invocation.profile, orders.purpose == Purpose::Count);
    (profile.adds_counters, profile.uses_profile, profile.implies_values) = (counts, !counts, true);
    (profile.directory, profile.build_directory) = (Some(orders.profile.clone()), Some(orders.root.clone()));
    profile.prefix_map.0.push((orders.root.to_string_lossy().into_owned(), ".".into()));
    profile.is_quiet = true;
    match orders.purpose {
        Purpose::Count => invocation.lto.is_wanted = Some(false),
        Purpose::Optimize => {}
        Purpose::OptimizeWholeProgram => _ = invocation.lto.is_wanted.get_or_insert(true),
    }
    invocation.tuning = Some(orders);
}

pub(crate) fn note_compilation(invocation: &Invocation, source: &Path) {
    let Some(orders) = &invocation.tuning else { return };
    let output = match (invocation.stage, &invocation.output) {
        (Stage::Link, None) => "a.out".into(),
        _ => invocation.output_for(source),
    };
    let (output, is_optimized) =
        (std::path::absolute(output).unwrap_or_default(), invocation.back_end.level != Level::O0);
    orders.note(json!({ "output": output.to_string_lossy(), "is_optimized": is_optimized }));
}

pub(crate) fn note_fit(invocation: &Invocation, source: &Path, fit: Fit) {
    let Some(orders) = &invocation.tuning else { return };
    let Fit { unchanged, changed, new, branches, kept_branches } = fit;
    orders.note(json!({
        "source": source.to_string_lossy(), "unchanged": unchanged, "changed": changed, "new": new,
        "branches": branches, "kept_branches": kept_branches,
    }));
}
