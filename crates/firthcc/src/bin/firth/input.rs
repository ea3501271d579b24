//! The arguments that say what to compile and how, which several subcommands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::ValueEnum;
use firth::ir::{self, Module};
use firth::{Options, Target, Threads};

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
    /// For C, a directory to search for headers
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include: Vec<PathBuf>,
    /// For C, a macro to define
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<OsString>,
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
        options.trust_input = is_c(&self.file);
        options.threads = threads;
        options
    }

    pub fn module(&self, target: Target) -> Result<Module, String> {
        read_module(&self.file, [self.c_flags(), vec![format!("--target={}", target.triple()).into()]].concat())
    }

    pub fn c_flags(&self) -> Vec<OsString> {
        let level = self.level.to_possible_value().map(|level| format!("-O{}", level.get_name()).into());
        let includes = self.include.iter().flat_map(|directory| ["-I".into(), directory.into()]);
        let macros = self.define.iter().flat_map(|definition| ["-D".into(), definition.clone()]);
        level.into_iter().chain(includes).chain(macros).collect()
    }

    /// Writes a whole output file, unless that would replace the input.
    pub fn write_output(&self, path: &Path, bytes: &[u8]) -> Result<(), String> {
        if fs::canonicalize(path).is_ok_and(|path| fs::canonicalize(&self.file).is_ok_and(|input| input == path)) {
            return Err(format!("firth: error: the output would overwrite '{}'", self.file.display()));
        }
        firthcc::write_output(path, bytes).ok_or_else(String::new)
    }

    pub fn describe(&self, error: firth::Error) -> String {
        describe(&self.file, error)
    }
}

/// Whether `file` is C. Its module is not checked, since C allows calls that the check takes for mistakes.
pub fn is_c(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "c")
}

/// The C front end prints its own messages, so its error is empty.
pub fn read_module(file: &Path, c_flags: Vec<OsString>) -> Result<Module, String> {
    match read_ir(file)? {
        Some(text) => ir::text::parse(&text).map_err(|error| describe_syntax(file, error)),
        None => firthcc::translate_c(file, c_flags).ok_or_else(String::new),
    }
}

/// The text of `file`, unless it is C.
pub fn read_ir(file: &Path) -> Result<Option<String>, String> {
    if is_c(file) {
        return Ok(None);
    }
    let text = if file == Path::new("-") { io::read_to_string(io::stdin()) } else { fs::read_to_string(file) };
    text.map(Some).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => format!("firth: error: '{}' is neither IR text nor a .c file", file.display()),
        _ => format!("firth: error: cannot read '{}': {error}", file.display()),
    })
}

/// The message for an error in the IR text `file`.
pub fn describe_syntax(file: &Path, error: ir::text::ParseError) -> String {
    let is_named_as_ir = file.extension().is_some_and(|extension| extension == "fir");
    let note =
        if is_named_as_ir { "" } else { "\nnote: this was read as IR text; the name of a C file must end in .c" };
    format!("{}:{}:{}: error: {}{note}", file.display(), error.line, error.column, error.message)
}

/// The message for an error in compiling `file`.
pub fn describe(file: &Path, error: firth::Error) -> String {
    let place = error.position().map_or_else(|| file.display().to_string(), ToString::to_string);
    format!("{place}: error: {}", error.message())
}
