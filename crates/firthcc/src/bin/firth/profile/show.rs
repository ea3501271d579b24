//! `firth profile show`.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use firth::profile::{Coverage, FunctionProfile, Profile, ValueSite};
use serde_json::{Value, json};

use super::read_all;
use crate::coverage_files::Outcome;

const BINS: usize = 20;
const LONGEST_BAR: usize = 40;

#[derive(clap::Args)]
pub struct Options {
    /// .gcda files, or directories of them
    #[arg(value_name = "PROFILE", default_value = ".")]
    inputs: Vec<PathBuf>,
    /// How many functions, lines and places with histograms to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Summary {
    totals: Vec<(&'static str, usize)>,
    /// How many of each list to show.
    top: usize,
    /// All that ran, the hottest first, each with the sum of its blocks' counts and its share of all those.
    functions: Vec<(FunctionProfile, u64, f64)>,
    /// The count, the file and the number.
    lines: Vec<(u64, String, u32)>,
    /// The two-way branches that ran, by how often they took their first edge.
    bins: [usize; BINS],
}

pub fn run(options: &Options) -> Outcome<()> {
    let mut profiles = Vec::new();
    for input in &options.inputs {
        profiles.extend(read_all(input)?.into_values());
    }
    let summary = Summary::new(&profiles, options.top);
    let mut out = io::stdout().lock();
    Ok(if options.json { writeln!(out, "{:#}", summary.to_json()) } else { summary.write(&mut out) }?)
}

impl Summary {
    fn new(profiles: &[Profile], top: usize) -> Summary {
        let all: Vec<FunctionProfile> = profiles.iter().flat_map(Profile::functions).collect();
        let sum = |of: fn(&FunctionProfile) -> usize| all.iter().map(of).sum();
        let objects = || profiles.iter().map(Profile::object);
        let totals = vec![
            ("files", profiles.len()),
            ("runs", objects().filter_map(|object| object.runs).max().unwrap_or(0) as usize),
            ("functions", all.len()),
            ("functions run", sum(|function| usize::from(function.calls > 0))),
            ("functions repaired", objects().map(|object| object.repaired_functions().count()).sum()),
            ("blocks", sum(|function| function.blocks.len())),
            ("edges", sum(|function| function.edges)),
            ("fake edges", sum(|function| function.fake_edges)),
            ("instrumented edges", sum(|function| function.counted_edges)),
            ("ignored edges", sum(|function| function.ignored_edges)),
            ("split edges", sum(|function| function.split_edges)),
            ("solver passes", sum(|function| function.solver_passes as usize)),
            ("value sites", sum(|function| function.values.len())),
        ];

        let mut bins = [0; BINS];
        for ways in all.iter().flat_map(|function| &function.branches) {
            if let [held, failed] = ways[..]
                && let Some(bin) = (u128::from(held) * BINS as u128).checked_div(u128::from(held) + u128::from(failed))
            {
                bins[(bin as usize).min(BINS - 1)] += 1;
            }
        }

        let work = |function: &FunctionProfile| function.blocks.iter().copied().fold(0, u64::saturating_add);
        let all_work: f64 = all.iter().map(|function| work(function) as f64).sum();
        let functions = all.into_iter().map(|function| (work(&function), function)).filter(|(work, _)| *work > 0);
        let mut functions: Vec<_> =
            functions.map(|(work, function)| (function, work, work as f64 / all_work)).collect();
        functions.sort_by_key(|&(_, work, _)| Reverse(work));
        Summary { totals, top, functions, lines: hottest_lines(&Coverage::new(objects()), top), bins }
    }

    /// The mean overlap of the static estimate with the profile: with every function alike, and by their shares.
    fn mean_overlaps(&self) -> Option<[f64; 2]> {
        let known = self.functions.iter().filter_map(|(function, _, share)| Some((function.estimate_overlap?, *share)));
        let mean = |weigh: fn(f64) -> f64| {
            let total: f64 = known.clone().map(|(_, share)| weigh(share)).sum();
            (total > 0.0).then(|| known.clone().map(|(overlap, share)| overlap * weigh(share)).sum::<f64>() / total)
        };
        Some([mean(|_| 1.0)?, mean(|share| share)?])
    }

    fn hottest_sites(&self) -> Vec<(&FunctionProfile, &ValueSite)> {
        let functions = self.functions.iter().map(|(function, ..)| function);
        let sites = functions.flat_map(|function| function.values.iter().map(move |site| (function, site)));
        let mut sites: Vec<_> = sites.filter(|(_, site)| site.count() > 0 && site.operation() != "branch").collect();
        sites.sort_by_key(|(_, site)| Reverse(site.count()));
        sites.truncate(self.top);
        sites
    }

    fn write_values(&self, out: &mut impl Write) -> io::Result<()> {
        for (index, (function, site)) in self.hottest_sites().into_iter().enumerate() {
            if index == 0 {
                writeln!(out, "\n{:>14}  Hottest values", "Count")?;
            }
            let place = format!("{}:{}:{}", function.file, site.line, site.column);
            writeln!(out, "{:>14}  {} in {} at {place}", site.count(), site.operation(), function.name)?;
            for histogram in &site.histograms {
                let rows: Vec<String> =
                    histogram.rows().iter().map(|(label, count)| format!("{label}: {count}")).collect();
                let rows = if rows.is_empty() { "none is common".to_owned() } else { rows.join(", ") };
                writeln!(out, "{:18}{:16}{rows}", "", histogram.kind.name().replace('_', " "))?;
            }
        }
        Ok(())
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let percent = |share: f64| format!("{:.1}%", share * 100.0);
        for (name, total) in &self.totals {
            writeln!(out, "{total:>14}  {name}")?;
        }
        if let Some([plain, weighted]) = self.mean_overlaps().map(|means| means.map(percent)) {
            writeln!(
                out,
                "{plain:>14}  overlap of the static estimate in the mean function ({weighted} by blocks run)"
            )?;
        }
        writeln!(out, "\n{:>14}{:>8}{:>14}{:>9}  Hottest functions", "Blocks run", "Share", "Calls", "Overlap")?;
        for (function, work, share) in self.functions.iter().take(self.top) {
            let (share, overlap) = (percent(*share), function.estimate_overlap.map(percent).unwrap_or_default());
            writeln!(out, "{work:>14}{share:>8}{:>14}{overlap:>9}  {}", function.calls, function.name)?;
        }
        writeln!(out, "\n{:>14}  Hottest lines", "Count")?;
        for (count, file, number) in &self.lines {
            writeln!(out, "{count:>14}  {file}:{number}")?;
        }
        self.write_values(out)?;
        writeln!(out, "\n{:>14}  Branches, by how often they took their first edge", "Probability")?;
        let fullest = self.bins.into_iter().fold(1, usize::max);
        for (bin, branches) in self.bins.into_iter().enumerate() {
            let range = format!("{}-{}%", bin * 100 / BINS, (bin + 1) * 100 / BINS);
            let row = format!("{range:>14}  {branches:>6} {}", "#".repeat((branches * LONGEST_BAR).div_ceil(fullest)));
            writeln!(out, "{}", row.trim_end())?;
        }
        Ok(())
    }

    fn to_json(&self) -> Value {
        let functions = self.functions.iter().take(self.top).map(|(function, work, share)| {
            json!({ "name": function.name, "calls": function.calls, "blocks_run": work, "share": share })
        });
        let lines = self.lines.iter().map(|(count, file, line)| json!({ "file": file, "line": line, "count": count }));
        let overlaps = self.functions.iter().map(|(function, ..)| {
            json!({ "name": function.name, "file": function.file, "overlap": function.estimate_overlap })
        });
        let [mean, weighted] = self.mean_overlaps().map_or([None; 2], |means| means.map(Some));
        json!({
            "version": 1,
            "totals": self.totals.iter().map(|(name, total)| (name.replace(' ', "_"), *total)).collect::<Value>(),
            "hottest_functions": functions.collect::<Value>(),
            "hottest_lines": lines.collect::<Value>(),
            "hottest_values": self.hottest_sites().into_iter().map(site_to_json).collect::<Value>(),
            "static_estimate": { "overlap": mean, "weighted_overlap": weighted, "functions": overlaps.collect::<Value>() },
            "branches_by_probability": self.bins,
        })
    }
}

fn site_to_json((function, site): (&FunctionProfile, &ValueSite)) -> Value {
    let histograms = site.histograms.iter().map(|histogram| (histogram.kind.name(), json!(histogram.rows())));
    json!({
        "function": function.name,
        "file": function.file,
        "line": site.line,
        "column": site.column,
        "operation": site.operation(),
        "count": site.count(),
        "histograms": histograms.collect::<Value>(),
    })
}

fn hottest_lines(coverage: &Coverage, top: usize) -> Vec<(u64, String, u32)> {
    let mut lines = Vec::new();
    for source in &coverage.sources {
        let ran = coverage.summed_lines(source).into_iter().filter(|(_, line)| line.count > 0);
        lines.extend(ran.map(|(number, line)| (line.count, &source.name, number)));
    }
    lines.sort_by_key(|&(count, ..)| Reverse(count));
    lines.into_iter().take(top).map(|(count, file, number)| (count, file.clone(), number)).collect()
}
