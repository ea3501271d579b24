//! `firth coalesce`: runs every coalescer on real code, and shows how far each is from the optimum.

mod html;
mod tables;

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use firth::coalescing::{CopySurvey, Limit};
use firth::{Emit, Options, Threads};
use firthcc::copy_statistics::{self, Record};

use crate::input;

#[derive(clap::Args)]
pub struct Arguments {
    /// C (`.c`), IR text, or statistics from firthcc -fcopy-stats or --json (`.json`), which are summed
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How long the exact solver may work on one function's register class
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    time_limit: Duration,
    /// Limit the exact solver by steps instead, so that the costs are the same on every run
    #[arg(long, value_name = "COUNT", conflicts_with = "time_limit")]
    steps: Option<u64>,
    /// List every function and register class, not only the totals
    #[arg(long)]
    functions: bool,
    /// Write every figure as JSON; `-` is standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-", value_parser = output_path)]
    json: Option<PathBuf>,
    /// Write one self-contained page with charts
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "coalescing.html", value_parser = output_path)]
    html: Option<PathBuf>,
    /// Flags as for firthcc, such as -I, -D, -fprofile-use or -fcopy-weights=unit; -O2 is the default
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("not a number of seconds".into())
}

/// The file name is optional, so an input that follows the flag could be taken for it.
fn output_path(text: &str) -> Result<PathBuf, String> {
    let is_input = ["c", "fir", copy_statistics::EXTENSION].iter().any(|kind| text.ends_with(&format!(".{kind}")));
    if is_input { Err("that would overwrite an input; name the inputs first".into()) } else { Ok(text.into()) }
}

/// An empty error has been printed already.
pub fn run(arguments: Arguments, threads: Threads) -> Result<(), String> {
    let flags: Vec<OsString> = std::iter::once("-O2".into()).chain(arguments.flags).collect();
    let mut options = firthcc::back_end_options(flags.clone(), threads).ok_or_else(String::new)?;
    let mut survey = CopySurvey::default();
    survey.limit = arguments.steps.map_or(Limit::Time(arguments.time_limit), Limit::Steps);
    options.copy_survey = Some(survey.clone());

    let mut records = Vec::new();
    for (index, file) in arguments.files.iter().enumerate() {
        options.trust_input = input::is_c(file);
        let place = format!("{} ({} of {})", file.display(), index + 1, arguments.files.len());
        records.append(&mut with_progress(&place, &survey, || read(file, &flags, &options))?);
    }
    let write = |path: &Path, text: String| firthcc::write_output(path, text.as_bytes()).ok_or_else(String::new);
    if let Some(path) = &arguments.json {
        write(path, copy_statistics::to_json(&records))?;
    }
    if let Some(path) = &arguments.html {
        write(path, html::page(&records, &subject(&arguments.files, &options)))?;
        if path != Path::new("-") {
            eprintln!("firth: wrote {}", path.display());
        }
    }
    let standard_output = Path::new("-");
    if [arguments.json, arguments.html].iter().flatten().any(|path| path == standard_output) {
        return Ok(());
    }
    let listing = arguments.functions.then(|| tables::functions(&records));
    let text: Vec<String> = listing.into_iter().chain(tables::summary(&records)).map(|table| table.text()).collect();
    write(standard_output, text.join("\n"))
}

/// The inputs, and the level of those that were compiled just now.
fn subject(files: &[PathBuf], options: &Options) -> String {
    let describe = |file: &PathBuf| match file.extension().is_some_and(|extension| extension == "json") {
        true => format!("the statistics in {}", file.display()),
        false => format!("{} at -{:?}", file.display(), options.level),
    };
    files.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn read(file: &Path, flags: &[OsString], options: &Options) -> Result<Vec<Record>, String> {
    if file.extension().is_some_and(|extension| extension == "json") {
        let records =
            fs::read(file).map_err(|error| error.to_string()).and_then(|text| copy_statistics::from_json(&text));
        return records.map_err(|reason| format!("firth: error: cannot read '{}': {reason}", file.display()));
    }
    let output = firth::compile(input::read_module(file, flags.to_vec())?, Emit::Assembly, options);
    Ok(Record::of_source(file, output.map_err(|error| input::describe(file, error))?.copy_statistics))
}

/// Runs `work`, and meanwhile says on the standard error how far the survey is.
fn with_progress<T>(place: &str, survey: &CopySurvey, work: impl FnOnce() -> T) -> T {
    let (interval, end) = if io::stderr().is_terminal() { (1, "\r") } else { (10, "\n") };
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut width = 0;
            while finished.recv_timeout(Duration::from_secs(interval)) == Err(RecvTimeoutError::Timeout) {
                let line = format!("{place}: {} problems measured", survey.progress.load(Ordering::Relaxed));
                eprint!("{line}{end}");
                width = line.chars().count();
            }
            if width > 0 && end == "\r" {
                eprint!("{:width$}\r", "");
            }
        });
        let _running = running;
        work()
    })
}
