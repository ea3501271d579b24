//! The arguments that say what to compile and how, which several subcommands share.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::ValueEnum;
use firth::ir::{self, Module};
use firth::{Options, Threads};

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(name = "0")]
    O0,
    #[value(name = "1")]
    O1,
    #[value(name = "2")]
    O2,
    #[value(name = "3")]
    O3,
    #[value(name = "s")]
    Os,
}

#[derive(clap::Args)]
pub struct Input {
    /// The optimization level
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2")]
    level: Level,
    /// Check the IR after every pass, and every register allocation
    #[arg(long)]
    verify: bool,
    /// IR text, or C if its name ends in `.c`; `-` reads IR text from standard input
    pub file: PathBuf,
}

impl Input {
    pub fn options(&self, threads: Threads) -> Options {
        let mut options = Options::default();
        options.level = match self.level {
            Level::O0 => firth::Level::O0,
            Level::O1 => firth::Level::O1,
            Level::O2 => firth::Level::O2,
            Level::O3 => firth::Level::O3,
            Level::Os => firth::Level::Os,
        };
        options.verify = self.verify;
        options.threads = threads;
        options
    }

    pub fn module(&self) -> Result<Module, String> {
        let name = self.file.display();
        let text =
            if self.file == Path::new("-") { io::read_to_string(io::stdin()) } else { fs::read_to_string(&self.file) };
        let text = text.map_err(|error| format!("firth: error: cannot read '{name}': {error}"))?;
        ir::text::parse(&text)
            .map_err(|error| format!("{name}:{}:{}: error: {}", error.line, error.column, error.message))
    }

    /// The message for an error in compiling this input.
    pub fn describe(&self, error: firth::Error) -> String {
        let place = error.position().map_or_else(|| self.file.display().to_string(), ToString::to_string);
        format!("{place}: error: {}", error.message())
    }
}
