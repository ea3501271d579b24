//! `firth opt` and `firth compile`.

use std::path::{Path, PathBuf};

use firth::{Emit, Options, Target, Threads};

use crate::input::Input;

#[derive(clap::Args)]
struct Machine {
    /// The processor and system to compile for, as GCC's -dumpmachine names them [default: this machine]
    #[arg(long, value_name = "TRIPLE", value_parser = firthcc::target_named)]
    target: Option<Target>,
}

#[derive(clap::Args)]
pub struct OptArguments {
    /// Run these passes, in this order, in place of the level's pipeline
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    passes: Option<Vec<String>>,
    /// Where to write the IR text
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
pub struct CompileArguments {
    /// Write assembly text, not an object
    #[arg(short = 'S')]
    assembly: bool,
    /// Describe the source positions in DWARF
    #[arg(short = 'g')]
    debug_info: bool,
    /// Where to write it; `-` is standard output [default: the input's name, ending in .o or .s]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    input: Input,
}

pub fn opt(arguments: OptArguments, threads: Threads) -> Result<(), String> {
    let mut options = arguments.input.options(threads);
    options.target = arguments.machine.target.unwrap_or_default();
    options.passes = arguments.passes;
    produce(&arguments.input, Emit::Ir, &options, &arguments.output)
}

pub fn compile(arguments: CompileArguments, threads: Threads) -> Result<(), String> {
    let mut options = arguments.input.options(threads);
    options.target = arguments.machine.target.unwrap_or_default();
    options.debug_info = arguments.debug_info;
    options.directory = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
    let (emit, extension) = if arguments.assembly { (Emit::Assembly, "s") } else { (Emit::Object, "o") };
    let name = arguments.input.file.file_name().filter(|&name| name != "-").unwrap_or("a".as_ref());
    let output = arguments.output.unwrap_or_else(|| Path::new(name).with_extension(extension));
    produce(&arguments.input, emit, &options, &output)
}

fn produce(input: &Input, emit: Emit, options: &Options, path: &Path) -> Result<(), String> {
    let output = firth::compile(input.module(options.target)?, emit, options).map_err(|error| input.describe(error))?;
    eprint!("{}", output.assembler_messages);
    input.write_output(path, &output.bytes)
}
