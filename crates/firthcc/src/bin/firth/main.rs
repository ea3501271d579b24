//! The `firth` program: the compiler's tools, one subcommand each.

mod coalesce;
mod compile;
mod cov;
mod coverage_files;
mod input;
mod markup;
mod profile;
mod run;
mod tune;
mod view;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use firth::Threads;

#[global_allocator]
static HEAP: firthcc::Heap = firthcc::Heap;

const EXAMPLES: &str = "\
Examples:
  firth run hello.c                      Compile into memory, and run
  firthcc -O0 --emit-ir -o a.fir a.c     Get IR text from C
  firth opt --passes if-convert a.fir    Print the IR after these passes
  firth compile a.fir -o a.o             Make an object of IR text
  firth view a.c --function main         See what each pass does, in a web page
  firth coalesce a.c -- -O2 -Iinclude    Show how far register copies are from the optimum
  firth cov report build --html          Write the coverage of a build as web pages
  firth tune --train ./bench -- make     Optimize a build for what a command runs
  source <(firth completions bash)       Complete commands and options in this shell";

/// Tools of the Firth compiler. To compile C as GCC does, use firthcc.
#[derive(Parser)]
#[command(name = "firth", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Optimize a module and print its IR text
    Opt(compile::OptArguments),
    /// Compile a module to an object or to assembly text
    Compile(compile::CompileArguments),
    /// Compile a module into memory and call its `main`
    Run(run::Arguments),
    /// Write a web page with a function's source, its IR after each pass, its graphs and its assembly
    View(view::Arguments),
    /// Compare the register allocator's coalescers with the optimum
    Coalesce(coalesce::Arguments),
    /// Report which lines and branches of a program built with --coverage ran, as gcov does
    Cov(cov::Arguments),
    /// Show, add and compare the profiles of a program built with -fprofile-generate
    #[command(subcommand)]
    Profile(profile::Command),
    /// Build with counters, train, and build again with the profile
    Tune(tune::Arguments),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let threads = Threads::from_environment();
    if let Some(status) = cov::run_if_named_gcov() {
        return status;
    }
    let result = match Arguments::parse().command {
        Command::Opt(arguments) => compile::opt(arguments, threads),
        Command::Compile(arguments) => compile::compile(arguments, threads),
        Command::Run(arguments) => run::run(arguments, threads),
        Command::View(arguments) => view::run(arguments, threads),
        Command::Coalesce(arguments) => coalesce::run(arguments, threads),
        Command::Cov(arguments) => return cov::run(arguments),
        Command::Profile(command) => return profile::run(command),
        Command::Tune(arguments) => return tune::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "firth", &mut script);
            io::copy(&mut &script[..], &mut io::stdout()).map(drop).map_err(|error| format!("firth: error: {error}"))
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) if message.is_empty() => ExitCode::FAILURE,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}
