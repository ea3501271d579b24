//! Says what the profile holds, and how well it fits the sources.

use std::io::{self, Write};

use firth::profile::Profile;
use firthcc::tuning::{Fit, Journal};

use super::Arguments;
use crate::coverage_files::{self as files, Outcome};

/// How many stale sources are named.
const NAMED_SOURCES: usize = 5;

/// A number with its noun.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn print(arguments: &Arguments, journal: &Journal) -> Outcome<()> {
    let (mut out, directory) = (io::stdout().lock(), arguments.profile.display());
    let (mut known, mut ran) = (0, 0);
    for path in files::find(&arguments.profile, &["gcda"])? {
        for function in Profile::read(&path).iter().flat_map(Profile::functions) {
            known += 1;
            ran += usize::from(function.calls > 0);
        }
    }
    let sources = count(journal.outputs.len(), "source");
    let manner = if arguments.no_lto { "" } else { " with -flto" };
    writeln!(out, "Built {sources}{manner}, {} of them with the profile in '{directory}'.", journal.profiled)?;
    writeln!(out, "In the training, {ran} of {} ran.", count(known, "function"))?;
    write_staleness(&mut out, journal)?;
    if journal.unoptimized > 0 {
        let sources = count(journal.unoptimized, "source");
        writeln!(out, "The build does not optimize {sources}, where a profile does little: add -O2 to its flags.")?;
    }
    if !arguments.train.is_empty() {
        writeln!(
            out,
            "To build with this profile again, here or elsewhere, keep '{directory}' and leave out --train."
        )?;
    }
    Ok(())
}

fn write_staleness(out: &mut impl Write, journal: &Journal) -> io::Result<()> {
    let Fit { unchanged, changed, new, branches, kept_branches } = journal.fit;
    if changed + new == 0 {
        return if unchanged == 0 { Ok(()) } else { writeln!(out, "The profile is up to date.") };
    }
    let share = 100.0 * (changed + new) as f64 / (unchanged + changed + new) as f64;
    writeln!(
        out,
        "The profile is stale for {share:.1}% of the functions: {changed} changed, {new} new, {unchanged} unchanged."
    )?;
    if branches > 0 {
        writeln!(out, "In the changed ones, {kept_branches} of {branches} branches keep their counts.")?;
    }
    let mut stale = journal.stale.clone();
    stale.sort_by(|a, b| (b.0, &a.1).cmp(&(a.0, &b.1)));
    let line =
        |(functions, source): &(u64, String)| writeln!(out, "  {source}: {}", count(*functions as usize, "function"));
    stale.iter().take(NAMED_SOURCES).try_for_each(line)
}
