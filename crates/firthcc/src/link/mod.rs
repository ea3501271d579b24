//! Links, within this process where that gives what GNU's linker would, and with the system's linker otherwise.
//!
//! | module | its job |
//! |---|---|
//! | `arguments` | the command line that GCC would give its linker |
//! | `command`, `script` | what those arguments and the scripts say |
//! | `inputs` | the symbols of objects, archives and shared libraries |
//! | `resolve` | which members and libraries the link takes |
//! | `indirect` | the libraries that those need |
//! | `foreign` | refusing the objects of GCC's `-flto` |
//! | `doubts` | the links that are left to the system's linker |
//! | `built_in` | linking with the `libwild` crate |

mod arguments;
mod built_in;
pub mod command;
mod doubts;
mod foreign;
pub mod indirect;
pub mod inputs;
pub mod resolve;
mod script;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::failure::{Failure, Result};
use crate::files::{self, Scratch};
use crate::invocation::{Input, Invocation, Language};
use crate::{lto, profiling, report, toolchain};

/// Why Firth cannot work on a link by itself.
pub enum Obstacle {
    /// It cannot tell what the system's linker will do, which then gets the link as it is.
    Unclear(String),
    Fatal(Failure),
}

pub type Attempt<T> = std::result::Result<T, Obstacle>;

/// Links the inputs. `objects` holds the object of each source, in order.
pub fn link(invocation: &Invocation, objects: Vec<Vec<u8>>) -> Result {
    let scratch = Scratch::new()?;
    let output = invocation.output.as_deref().unwrap_or(Path::new("a.out"));
    let arguments = arguments::for_linker(invocation, output, inputs(invocation, objects, &scratch)?)?;
    run(invocation, arguments, output, &scratch).inspect_err(|_| files::discard(output))
}

/// The user's part of the linker's arguments, with a file in `scratch` for each source.
fn inputs(invocation: &Invocation, objects: Vec<Vec<u8>>, scratch: &Scratch) -> Result<Vec<OsString>> {
    let (mut objects, mut inputs) = (objects.into_iter(), Vec::new());
    for (index, input) in invocation.inputs.iter().enumerate() {
        inputs.push(match input {
            Input::Source(_, Language::Header) => continue,
            Input::Source(source, _) => {
                let stem = source.file_stem().unwrap_or_default().to_string_lossy();
                let path = scratch.path(&format!("{index}-{stem:.50}.o"));
                fs::write(&path, objects.next().unwrap_or_default())
                    .map_err(|error| Failure::file("write", &path, &error))?;
                path.into()
            }
            Input::LinkerFile(path) => path.into(),
            Input::LinkerFlag(flag) => flag.clone(),
        });
    }
    inputs.extend(profiling::linker_inputs(invocation, scratch)?);
    Ok(inputs)
}

fn run(invocation: &Invocation, arguments: Vec<OsString>, output: &Path, scratch: &Scratch) -> Result {
    let (mut command, package) = system_linker(invocation);
    if invocation.is_dry_run || invocation.link.is_partial {
        return toolchain::run(invocation, command.args(arguments), package.as_deref());
    }
    let arguments = match invocation.lto.is_on() {
        true => lto::prepare_link(invocation, arguments, scratch)?,
        false => arguments,
    };
    command.args(&arguments);
    let reason = match built_in::link(invocation, &arguments, output, scratch) {
        Ok(()) => {
            // Build systems read the libraries and their directories from this line.
            if invocation.is_verbose {
                report::command(&command);
                report::tell("firthcc: the built-in linker did that\n");
            }
            return Ok(());
        }
        Err(Obstacle::Fatal(failure)) => return Err(failure),
        Err(Obstacle::Unclear(reason)) => reason,
    };
    if invocation.is_verbose {
        report::tell(format!("firthcc: the system's linker runs, because {reason}\n"));
    }
    foreign::check_named_inputs(invocation)?;
    toolchain::run(invocation, &mut command, package.as_deref())
}

/// The linker, and the package that installs it, if that is known.
fn system_linker(invocation: &Invocation) -> (Command, Option<String>) {
    let (program, package) = match invocation.link.linker.as_deref() {
        None => ("ld".to_owned(), Some(invocation.paths.binutils())),
        Some(path) if path.contains('/') => (path.to_owned(), None),
        Some(name @ ("bfd" | "gold")) => (format!("ld.{name}"), Some(invocation.paths.binutils())),
        Some(name) => (format!("ld.{name}"), matches!(name, "lld" | "mold").then(|| name.to_owned())),
    };
    (Command::new(invocation.paths.program(&program)), package)
}
