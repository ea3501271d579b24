//! The replacement for `gcov`. Other programs parse what it prints, so the wording is gcov 12's.

mod json;
mod listing;
mod names;
mod numbers;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use firth::profile::{Coverage, ExitKind, GcovVersion, Lines, Object, Source, Tally};

use crate::coverage_files::{self as files, Outcome};
use listing::Listing;
use numbers::percentage;

#[derive(clap::Args)]
pub struct Options {
    /// Source, object, .gcno or .gcda files
    #[arg(value_name = "SOURCE|OBJ", required_unless_present = "version")]
    inputs: Vec<PathBuf>,
    /// Show the count of every basic block
    #[arg(short, long)]
    all_blocks: bool,
    /// Show how often each branch was taken and each call returned
    #[arg(short, long)]
    branch_probabilities: bool,
    /// Give branches as counts, not percentages
    #[arg(short = 'c', long)]
    branch_counts: bool,
    /// Show which conditions lack a case (MC/DC), in code built with -fcondition-coverage
    #[arg(short = 'g', long)]
    conditions: bool,
    /// Say which input is being read
    #[arg(short, long)]
    display_progress: bool,
    /// Print a summary for each function
    #[arg(short, long)]
    function_summaries: bool,
    /// Write NAME.gcov.json.gz for each input in place of listings
    #[arg(short, long, short_alias = 'i')]
    json_format: bool,
    /// Shorten large counts, as in 1.2k
    #[arg(short = 'H', long)]
    human_readable: bool,
    /// Colour the lines that did not run
    #[arg(short = 'k', long)]
    use_colors: bool,
    /// Name the listing of an included file after the input too
    #[arg(short, long)]
    long_file_names: bool,
    /// Accepted for gcov's sake: names are shown as the notes give them
    #[arg(short = 'm', long)]
    demangled_names: bool,
    /// Print the summaries and write no file
    #[arg(short, long)]
    no_output: bool,
    /// Look for the notes and counts in this directory, or beside this object
    #[arg(short, long, value_name = "DIR|FILE", alias = "object-file")]
    object_directory: Option<PathBuf>,
    /// Keep whole paths in the names of listings, with # for /
    #[arg(short, long)]
    preserve_paths: bool,
    /// Colour the numbers of the hottest lines
    #[arg(short = 'q', long)]
    use_hotness_colors: bool,
    /// Leave out sources with absolute paths
    #[arg(short, long)]
    relative_only: bool,
    /// Drop this prefix from the names of sources
    #[arg(short, long, value_name = "DIR")]
    source_prefix: Option<PathBuf>,
    /// Write to standard output, not to files
    #[arg(short = 't', long)]
    stdout: bool,
    /// Show unconditional branches too
    #[arg(short, long)]
    unconditional_branches: bool,
    /// Print the version
    #[arg(short, long)]
    version: bool,
    /// Show the numbers of basic blocks
    #[arg(short = 'w', long)]
    verbose: bool,
    /// Put a hash of the source's path in the name of its listing
    #[arg(short = 'x', long)]
    hash_filenames: bool,
}

/// One argument, and what it led to.
struct Input<'a> {
    argument: &'a Path,
    notes_path: PathBuf,
    counts_path: PathBuf,
    object: Object,
}

pub fn run(options: &Options) -> Outcome<ExitCode> {
    let mut out = io::stdout().lock();
    if options.version {
        writeln!(out, "gcov (Firth {}) {}", env!("CARGO_PKG_VERSION"), GcovVersion::default())?;
        return Ok(ExitCode::SUCCESS);
    }
    let (inputs, status) = read_inputs(options, &mut out)?;
    if inputs.is_empty() {
        return Ok(status);
    }
    let mut printer = Printer { options, out, total: Tally::default() };
    if options.json_format {
        inputs.iter().try_for_each(|input| printer.json(input))?;
    } else {
        printer.listings(&inputs)?;
    }
    if !options.stdout {
        printer.lines_executed(printer.total)?;
    }
    Ok(status)
}

/// Reads what can be read. An input that cannot is reported, and makes the status a failure.
fn read_inputs<'a>(options: &'a Options, out: &mut impl Write) -> Outcome<(Vec<Input<'a>>, ExitCode)> {
    let mut inputs: Vec<Input> = Vec::new();
    let mut status = ExitCode::SUCCESS;
    for (index, argument) in options.inputs.iter().enumerate() {
        if options.display_progress {
            writeln!(out, "Processing file {} out of {}", index + 1, options.inputs.len())?;
        }
        let notes_path = names::notes_path(argument, options);
        let counts_path = notes_path.with_extension("gcda");
        if inputs.iter().any(|input| input.notes_path == notes_path) {
            eprintln!("'{}' file is already processed", argument.display());
            continue;
        }
        match Object::read(&notes_path, &counts_path) {
            Ok(object) => {
                if object.runs.is_none() {
                    eprintln!("{}:cannot open data file, assuming not executed", counts_path.display());
                }
                files::warn_of_repairs(&object, &counts_path);
                inputs.push(Input { argument, notes_path, counts_path, object });
            }
            Err(error) => status = files::exit_status(Err(error.into())),
        }
    }
    Ok((inputs, status))
}

struct Printer<'a> {
    options: &'a Options,
    out: io::StdoutLock<'static>,
    total: Tally,
}

impl Printer<'_> {
    fn listings(&mut self, inputs: &[Input]) -> Outcome<()> {
        let options = self.options;
        let coverage = Coverage::new(inputs.iter().map(|input| &input.object));
        self.function_summaries(&coverage)?;
        for (name, source) in shown_sources(&coverage, options) {
            let lines = coverage.summed_lines(source);
            self.source_summary(name, &lines)?;
            if options.no_output {
                continue;
            }
            let path = names::listing_path(inputs[inputs.len() - 1].argument, name, options);
            let text = Listing::render(&coverage, source, &lines, inputs, options)?;
            if options.stdout {
                self.out.write_all(&text)?;
            } else if lines.is_empty() {
                writeln!(self.out, "Removing '{}'\n", path.display())?;
                _ = std::fs::remove_file(path);
            } else {
                writeln!(self.out, "Creating '{}'\n", path.display())?;
                files::write(&path, &text)?;
            }
        }
        Ok(())
    }

    fn json(&mut self, input: &Input) -> Outcome<()> {
        let options = self.options;
        let coverage = Coverage::new([&input.object]);
        self.function_summaries(&coverage)?;
        for (name, source) in shown_sources(&coverage, options) {
            self.source_summary(name, &source.lines)?;
            if !options.stdout && !options.no_output {
                writeln!(self.out)?;
            }
        }
        if options.no_output {
            return Ok(());
        }
        let document = json::document(&coverage, input, options);
        if options.stdout {
            return Ok(writeln!(self.out, "{document}")?);
        }
        let path = names::json_path(input.argument, options);
        writeln!(self.out, "Creating '{}'", path.display())?;
        files::write(&path, &json::compress(&document)?)
    }

    fn function_summaries(&mut self, coverage: &Coverage) -> io::Result<()> {
        for function in coverage.functions.iter().filter(|_| self.options.function_summaries) {
            writeln!(self.out, "Function '{}'", function.name)?;
            self.lines_executed(function.lines)?;
            writeln!(self.out)?;
        }
        Ok(())
    }

    fn source_summary(&mut self, name: &Path, lines: &Lines) -> io::Result<()> {
        let executed: Tally = lines.values().map(|line| line.count > 0).collect();
        self.total = [self.total, executed].into_iter().sum();
        if self.options.stdout {
            return Ok(());
        }
        writeln!(self.out, "File '{}'", name.display())?;
        self.lines_executed(executed)?;
        if self.options.branch_probabilities {
            let exits = || lines.values().flat_map(|line| line.exits());
            let branches = || exits().filter(|(_, exit)| exit.kind.is_branch());
            let calls = exits().filter(|(_, exit)| exit.kind == ExitKind::Call);
            self.share("Branches executed", branches().map(|(block, _)| block.count > 0).collect(), "No branches\n")?;
            self.share("Taken at least once", branches().map(|(_, exit)| exit.count > 0).collect(), "")?;
            self.share("Calls executed", calls.map(|(block, _)| block.count > 0).collect(), "No calls\n")?;
        }
        if self.options.conditions {
            let outcomes = lines.values().flat_map(|line| line.decisions()).map(|decision| decision.tally());
            self.share("Condition outcomes covered", outcomes.sum(), "No conditions\n")?;
        }
        Ok(())
    }

    fn lines_executed(&mut self, lines: Tally) -> io::Result<()> {
        self.share("Lines executed", lines, "No executable lines\n")
    }

    fn share(&mut self, what: &str, tally: Tally, if_none: &str) -> io::Result<()> {
        match tally.total {
            0 => write!(self.out, "{if_none}"),
            total => writeln!(self.out, "{what}:{} of {total}", percentage(tally.covered, total, 2)),
        }
    }
}

/// The sources that the options ask for, each with the name to show.
fn shown_sources<'a>(coverage: &'a Coverage, options: &Options) -> impl Iterator<Item = (&'a Path, &'a Source)> {
    let named = coverage.sources.iter().map(|source| (names::shown(source, options), source));
    named.filter(|(name, _)| !options.relative_only || name.is_relative())
}
