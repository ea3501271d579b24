//! `firth profile overlap`: the sum, over all blocks, of the lesser share that a block has of its
//! profile (Feller, *Value profiling for instructions and memory locations*, 1998). Profiles in
//! proportion overlap wholly, and those with no block in common not at all.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::read_all;
use crate::coverage_files::Outcome;

#[derive(clap::Args)]
pub struct Options {
    /// A .gcda file, or a directory of them
    a: PathBuf,
    /// Another
    b: PathBuf,
    /// How many of the functions that differ most to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Outcome<()> {
    let (a, b) = (block_shares(&options.a)?, block_shares(&options.b)?);
    let mut differences = Vec::new();
    let mut overlap = 0.0;
    for key in a.keys().chain(b.keys().filter(|key| !a.contains_key(*key))) {
        let [a, b] = [&a, &b].map(|shares| shares.get(key).map_or(&[][..], Vec::as_slice));
        let common: f64 = a.iter().zip(b).map(|(a, b)| a.min(*b)).fold(0.0, |sum, share| sum + share);
        let [a, b] = [a, b].map(|shares| shares.iter().fold(0.0, |sum, share| sum + share));
        overlap += common;
        differences.push((a + b - 2.0 * common, &key.0, [a, b, common]));
    }
    differences.retain(|(difference, ..)| *difference > 1e-9);
    differences.sort_by(|x, y| y.0.total_cmp(&x.0));
    differences.truncate(options.top);

    let mut out = io::stdout().lock();
    if options.json {
        let functions = differences
            .iter()
            .map(|(_, name, [a, b, common])| json!({ "name": name, "a": a, "b": b, "common": common }));
        let document = json!({ "version": 1, "overlap": overlap, "differences": functions.collect::<Vec<_>>() });
        return Ok(writeln!(out, "{document:#}")?);
    }
    writeln!(out, "Overlap: {:.2}%", overlap * 100.0)?;
    if !differences.is_empty() {
        writeln!(out, "\n{:>8}{:>9}{:>9}  Function", "In A", "In B", "Common")?;
    }
    for (_, name, shares) in differences {
        writeln!(out, "{} {name}", shares.map(|share| format!("{:>7.2}% ", share * 100.0)).concat())?;
    }
    Ok(())
}

/// Each block's share of all that ran, by the name and the shape of its function. Copies of one
/// function in several objects are added up, so the two profiles need not name their files alike.
fn block_shares(root: &Path) -> Outcome<BTreeMap<(String, u32), Vec<f64>>> {
    let mut functions: BTreeMap<(String, u32), Vec<f64>> = BTreeMap::new();
    for function in read_all(root)?.values().flat_map(|profile| profile.functions()) {
        let sums = functions.entry((function.name, function.shape)).or_default();
        sums.resize(sums.len().max(function.blocks.len()), 0.0);
        sums.iter_mut().zip(function.blocks).for_each(|(sum, count)| *sum += count as f64);
    }
    let total = functions.values().flatten().sum::<f64>().max(1.0);
    functions.values_mut().flatten().for_each(|count| *count /= total);
    Ok(functions)
}
