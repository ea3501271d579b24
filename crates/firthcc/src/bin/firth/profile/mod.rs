//! `firth profile`: shows, adds and compares profiles.

mod merge;
mod overlap;
mod show;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use firth::profile::Profile;

use crate::coverage_files::{self as files, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the hottest functions and lines, and how branches went
    Show(show::Options),
    /// Add up profiles of one build
    Merge(merge::Options),
    /// Tell how alike two profiles are
    Overlap(overlap::Options),
}

pub fn run(command: Command) -> ExitCode {
    let outcome = match command {
        Command::Show(options) => show::run(&options),
        Command::Merge(options) => merge::run(&options),
        Command::Overlap(options) => overlap::run(&options),
    };
    files::exit_status(outcome.map(|()| ExitCode::SUCCESS))
}

/// The profiles under `root`, by their paths from it. If `root` is a file, that path is empty.
fn read_all(root: &Path) -> Outcome<BTreeMap<PathBuf, Profile>> {
    let read = |path: PathBuf| {
        let profile = Profile::read(&path)?;
        files::warn_of_repairs(profile.object(), &path);
        Ok((path.strip_prefix(root)?.to_owned(), profile))
    };
    files::find(root, &["gcda"])?.into_iter().map(read).collect()
}
