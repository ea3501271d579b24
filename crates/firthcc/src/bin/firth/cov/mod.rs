//! `firth cov`: a replacement for `gcov`, and `firth cov report`, which needs no other tool.

mod gcov;
mod report;

use std::process::ExitCode;

use crate::coverage_files::exit_status;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, disable_help_subcommand = true)]
#[command(disable_version_flag = true, args_override_self = true, infer_long_args = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    gcov: gcov::Options,
}

#[derive(clap::Subcommand)]
enum Command {
    Report(report::Options),
}

pub fn run(arguments: Arguments) -> ExitCode {
    let outcome = match arguments.command {
        Some(Command::Report(options)) => report::run(&options),
        None => gcov::run(&arguments.gcov),
    };
    exit_status(outcome)
}

/// Runs as `gcov`, if that is the name of the link that started the program.
pub fn run_if_named_gcov() -> Option<ExitCode> {
    /// Report which lines and branches of a program built with --coverage ran
    #[derive(clap::Parser)]
    #[command(name = "gcov", args_override_self = true, infer_long_args = true)]
    struct Gcov {
        #[command(flatten)]
        options: gcov::Options,
    }
    let program = std::path::PathBuf::from(std::env::args_os().next()?);
    let is_gcov = program.file_name()?.to_str()?.split('-').any(|word| word == "gcov");
    is_gcov.then(|| exit_status(gcov::run(&<Gcov as clap::Parser>::parse().options)))
}
