//! `firth cov report`: the coverage of a whole build, for people and for other programs.

mod changes;
mod cobertura;
mod html;
mod lcov;
mod pairs;
mod project;
mod terminal;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use glob::Pattern;

use crate::coverage_files::{self as files, Outcome};
use project::{Project, percent};

/// Summarize the coverage of everything built under some directories
#[derive(clap::Args)]
#[command(after_help = "Example:\n  firth cov report build --exclude 'tests/*' --html coverage --fail-under 80")]
pub struct Options {
    /// Where to look for .gcno and .gcda files
    #[arg(value_name = "DIR", default_value = ".")]
    directories: Vec<PathBuf>,
    /// Write an lcov tracefile (- for standard output)
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "coverage.info")]
    lcov: Option<PathBuf>,
    /// Write Cobertura XML (- for standard output)
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "coverage.xml")]
    cobertura: Option<PathBuf>,
    /// Write annotated sources as web pages into this directory
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = "coverage")]
    html: Option<PathBuf>,
    /// Leave out the sources whose path, or any run of its components, matches
    #[arg(long, value_name = "GLOB", value_parser = parse_pattern)]
    exclude: Vec<Pattern>,
    /// Report only the lines that have changed since the branch left this revision of git
    #[arg(long, value_name = "REV")]
    diff: Option<String>,
    /// Exit with status 2 if a smaller share of the lines ran
    #[arg(long, value_name = "PERCENT", value_parser = parse_percentage)]
    fail_under: Option<f64>,
}

fn parse_pattern(text: &str) -> Result<Pattern, glob::PatternError> {
    Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

fn parse_percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("expected a number from 0 to 100")
}

pub fn run(options: &Options) -> Outcome<ExitCode> {
    let mut project = Project::gather(&options.directories, &options.exclude)?;
    let had_code = !project.files.is_empty();
    if let Some(revision) = &options.diff {
        changes::keep_changed_lines(&mut project, revision)?;
    }
    let mut summary_wanted = true;
    let formats = [(&options.lcov, lcov::write as Format), (&options.cobertura, cobertura::write)];
    for (path, format) in formats {
        let Some(path) = path else { continue };
        let mut text = Vec::new();
        format(&project, &mut text)?;
        files::write(path, &text)?;
        summary_wanted &= path != Path::new("-");
    }
    if let Some(directory) = &options.html {
        html::write(&project, directory)?;
        eprintln!("firth: wrote {}", directory.join("index.html").display());
    }
    if summary_wanted {
        terminal::write(&project, &mut io::stdout().lock())?;
        if options.diff.is_some() {
            terminal::write_misses(&project, &mut io::stdout().lock())?;
        }
    }

    let lines = project.totals().lines;
    match options.fail_under {
        // A change that touches no code leaves nothing untested.
        _ if had_code && lines.total == 0 => Ok(ExitCode::SUCCESS),
        Some(least) if (lines.covered * 100) as f64 / (lines.total.max(1) as f64) < least => {
            eprintln!("firth: error: {} of the lines ran, which is under {least}%", percent(lines));
            Ok(ExitCode::from(2))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

type Format = fn(&Project, &mut Vec<u8>) -> io::Result<()>;
