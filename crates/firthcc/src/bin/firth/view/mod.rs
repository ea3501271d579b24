//! `firth view`: what the compiler does to one function, as a web page or for Graphviz.
//!
//! | module | its job |
//! |---|---|
//! | `choice` | finding the function, or saying why it cannot be shown |
//! | `names` | giving a value one name in all the checkpoints |
//! | `stage` | turning a checkpoint into lines and edges |
//! | `source` | choosing the source lines |
//! | `page`, `dot` | writing these out; the page's own script lays out the graphs |

mod choice;
mod dot;
mod names;
mod page;
mod source;
mod stage;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use firth::Threads;
use firth::ir::{self, Module};

use crate::input::{self, Input};
use crate::markup;
use source::Sources;

const EXAMPLES: &str = "\
Examples:
  firth view a.c --function main                   Write a.main.html
  firth view a.c -f sum -O3 -- -funroll-loops      With other flags of firthcc
  firth view a.fir -f sum --passes if-convert      Only these passes
  firth view a.c -f sum --dot=data | dot -Tsvg     The data and memory graph, for Graphviz";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The function to show; it can be left out if the file defines only one
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    /// Compile the function even if every call of it is inlined
    #[arg(long)]
    keep: bool,
    /// Run these passes, in this order, in place of the level's pipeline
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    passes: Option<Vec<String>>,
    /// Write a graph for Graphviz, not a page
    #[arg(long, value_name = "GRAPH", num_args = 0..=1, require_equals = true, default_missing_value = "cfg")]
    dot: Option<dot::Graph>,
    /// Draw the function as this pass last changed it [default: as it is at the end]
    #[arg(long, value_name = "PASS", requires = "dot")]
    after: Option<String>,
    /// Where to write; `-` is standard output [default: a.f.html for `f` in a.c, or `-` for a graph]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    /// More flags, as for firthcc
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<OsString>,
}

/// An empty error has been printed already.
pub fn run(arguments: Arguments, threads: Threads) -> Result<(), String> {
    let Arguments { function, keep, passes, dot, after, output, input, flags } = arguments;
    // With `-c`, a profile is looked for under the name of the object.
    // `-g` gives the names of variables, and never changes the code.
    let flags = [vec!["-c".into(), "-g".into()], input.c_flags(), flags].concat();
    let mut options = firthcc::back_end_options(flags.clone(), threads).ok_or_else(String::new)?;
    options.verify |= input.options(options.threads.clone()).verify;
    (options.passes, options.trust_input) = (passes, input::is_c(&input.file));

    let (mut module, own_text) = read(&input.file, flags)?;
    let in_file = |message| format!("{}: error: {message}", input.file.display());
    let symbol = choice::find(&module, function.as_deref()).map_err(in_file)?;
    module.symbols[symbol].keep |= keep;
    let trace = firth::trace(module.clone(), symbol, &options).map_err(|error| input.describe(error))?;
    choice::check_survival(&module, &trace.module, symbol).map_err(in_file)?;

    let (name, story) = (&module.symbols[symbol].name, stage::Story::new(&trace));
    if let Some(graph) = dot {
        let stage = story.stage_after(after.as_deref()).map_err(in_file)?;
        return input.write_output(&output.unwrap_or("-".into()), dot::write(name, stage, graph).as_bytes());
    }
    let sources = Sources::gather(&module, symbol, &story, own_text.as_deref());
    let subject = format!("{} at -{:?}", input.file.display(), options.level);
    let path = output.clone().unwrap_or_else(|| page_path(&input.file, name));
    input.write_output(&path, page::write(name, &subject, &story, &sources, &trace.remarks).as_bytes())?;
    if output.is_none() {
        eprintln!("firth: wrote {}", path.display());
    }
    Ok(())
}

/// The module, and its IR text if that is its only source.
fn read(file: &Path, flags: Vec<OsString>) -> Result<(Module, Option<String>), String> {
    let Some(text) = input::read_ir(file)? else { return Ok((input::read_module(file, flags)?, None)) };
    let name = file.to_string_lossy();
    let module = ir::text::parse_as_source(&text, &name).map_err(|error| input::describe_syntax(file, error))?;
    let is_own_source = module.files.values() == [&*name];
    Ok((module, is_own_source.then_some(text)))
}

fn page_path(input: &Path, function: &str) -> PathBuf {
    let stem = input.file_stem().filter(|&stem| stem != "-").map_or("a".into(), |stem| stem.to_string_lossy());
    format!("{stem}.{}.html", markup::plain_name(function)).into()
}
