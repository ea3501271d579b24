//! `firth tune`: builds with counters, trains, and builds again with the profile.

mod command;
mod products;
mod report;
mod store;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use firthcc::tuning::{Journal, Orders, Purpose};

use self::command::Runner;
use self::products::Products;
use crate::coverage_files::{self as files, Outcome, about};

const EXAMPLES: &str = "\
Examples:
  firth tune --train 'make check' -- make CC=firthcc
  firth tune --train 'ctest --test-dir build' -- cmake --build build
  firth tune -- make CC=firthcc          Build with the profile that is there, and say how stale it is";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A shell command that runs the program on typical input; may be given more than once
    #[arg(long, value_name = "COMMAND")]
    train: Vec<OsString>,
    /// The directory that holds the profile
    #[arg(long, value_name = "DIRECTORY", default_value = "firth-profile")]
    profile: PathBuf,
    /// Do not add -flto to the last build
    #[arg(long)]
    no_lto: bool,
    /// Show the output of the commands, even if they succeed
    #[arg(short, long)]
    verbose: bool,
    /// The command that builds the program with firthcc
    #[arg(last = true, required = true, value_name = "BUILD")]
    build: Vec<OsString>,
}

struct Tuner<'a> {
    arguments: &'a Arguments,
    root: PathBuf,
    work: &'a Path,
    runner: Runner,
    products: Products,
}

pub fn run(arguments: Arguments) -> ExitCode {
    files::exit_status(tune(&arguments).map(|()| ExitCode::SUCCESS))
}

fn tune(arguments: &Arguments) -> Outcome<()> {
    let profile = &arguments.profile;
    if !arguments.train.is_empty() {
        store::check_replaceable(profile)?;
    } else if files::find(profile, &["gcda"]).is_err() {
        return Err(format!("there is no profile in '{}'; make one with --train", profile.display()).into());
    }
    let (root, work) = (std::env::current_dir()?, tempfile::TempDir::with_prefix("firth-tune")?);
    let steps = if arguments.train.is_empty() { 1 } else { arguments.train.len() + 2 };
    let runner = Runner::new(work.path().join("log"), steps, arguments.verbose)?;
    let products = Products::outdate_all(&root, &arguments.build);
    let mut tuner = Tuner { arguments, root, work: work.path(), runner, products };
    if !arguments.train.is_empty() {
        let trained = tuner.train();
        // Whether or not that worked, no build may take the objects with counters for up to date.
        tuner.products.outdate_counting(&Journal::read(&tuner.orders(Purpose::Count).journal).outputs);
        let had_profile = profile.exists();
        trained.map_err(|error| match had_profile {
            true => format!("{error}\nThe profile in '{}' is as it was.", profile.display()).into(),
            false => error,
        })?;
    }
    let purpose = if arguments.no_lto { Purpose::Optimize } else { Purpose::OptimizeWholeProgram };
    let journal = tuner.build("Building with the profile", &tuner.orders(purpose))?;
    report::print(arguments, &journal)
}

impl Tuner<'_> {
    fn orders(&self, purpose: Purpose) -> Orders {
        let (profile, journal) = match purpose {
            Purpose::Count => (self.work.join("counts"), "counting"),
            _ => (self.root.join(&self.arguments.profile), "optimizing"),
        };
        Orders { purpose, profile, root: self.root.clone(), journal: self.work.join(journal) }
    }

    fn build(&mut self, title: &str, orders: &Orders) -> Outcome<Journal> {
        fs::write(&orders.journal, "").map_err(about(&orders.journal))?;
        self.runner.run(title, &self.arguments.build, orders)?;
        let journal = Journal::read(&orders.journal);
        if journal.outputs.is_empty() {
            return Err(
                "the build compiled nothing with firthcc; give make 'CC=firthcc', or configure the build with it"
                    .into(),
            );
        }
        Ok(journal)
    }

    /// Replaces the profile, unless anything fails.
    fn train(&mut self) -> Outcome<()> {
        let orders = self.orders(Purpose::Count);
        self.build("Building with counters", &orders)?;
        // What the build's own tools have run is no training.
        fs::remove_dir_all(&orders.profile).ok();
        for command in &self.arguments.train {
            self.runner.run("Training", &["sh".into(), "-c".into(), command.clone()], &orders)?;
        }
        let counts = files::find(&orders.profile, &["gcda"]).map_err(|_| {
            "the training left no counts: it ran no program of this build, or those were killed before they could exit"
        })?;
        store::replace(&self.arguments.profile, &counts)
    }
}
