//! Links within this process, with the `libwild` crate.
//!
//! Whatever it has to say, an error or a warning, the system's linker says instead, in the words that build systems
//! and users know. It never gets the user's path, since it would replace a device by a plain file.

use std::ffi::{OsStr, OsString};
use std::panic;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use object::{Object as _, ObjectSection, SectionKind};

use super::command::LinkCommand;
use super::inputs::{self, Elf};
use super::resolve::Resolution;
use super::{Attempt, Obstacle, doubts};
use crate::arguments::response_file;
use crate::files::{Draft, Scratch};
use crate::invocation::Invocation;

/// A thread is worth starting for objects of this size.
const BYTES_PER_THREAD: usize = 2 << 20;

/// Does what GNU's linker would with `arguments`, or says why that must do it.
pub fn link(invocation: &Invocation, arguments: &[OsString], output: &Path, scratch: &Scratch) -> Attempt<()> {
    doubts::check_choice(invocation)?;
    let erratum = invocation.paths.target.description().erratum.as_ref();
    let mut arguments = response_file::expand(arguments.to_vec()).map_err(Obstacle::Fatal)?;
    arguments.retain(|argument| erratum.is_none_or(|erratum| argument != erratum.linker_flag));
    doubts::check_flags(&arguments)?;
    let mut command =
        LinkCommand::parse(&arguments, &invocation.paths)?.ok_or_else(|| unclear("the link is partial"))?;
    doubts::check_command(&command)?;
    let resolution = Resolution::of(&mut command)?;
    doubts::check_inputs(&command, &resolution, output)?;

    let draft = Draft::new(output, scratch).ok_or_else(|| unclear("the output cannot simply be replaced"))?;
    let arguments = redirect(&arguments, draft.path())?;
    let size: usize = resolution.objects.iter().map(|object| object.bytes.len()).sum();
    invocation.back_end.threads.reserve(size / BYTES_PER_THREAD, |threads| run(&arguments, threads))?;
    if let Some(erratum) = erratum
        && has_code(draft.path(), erratum.is_in)?
    {
        return Err(unclear(&format!("the code needs '{}'", erratum.linker_flag)));
    }
    draft.publish().map_err(Obstacle::Fatal)
}

fn unclear(reason: &str) -> Obstacle {
    Obstacle::Unclear(reason.to_owned())
}

/// The arguments with `draft` for their output.
fn redirect<'a>(arguments: &'a [OsString], draft: &'a Path) -> Attempt<Vec<&'a str>> {
    let mut arguments: Vec<&OsStr> = arguments.iter().map(OsString::as_os_str).collect();
    let places: Vec<usize> = (1..arguments.len()).filter(|&place| arguments[place - 1] == "-o").collect();
    let [place] = places[..] else { return Err(unclear("there are two outputs")) };
    arguments[place] = draft.as_os_str();
    let texts: Option<Vec<&str>> = arguments.into_iter().map(OsStr::to_str).collect();
    texts.ok_or_else(|| unclear("an argument is not UTF-8"))
}

fn run(arguments: &[&str], threads: usize) -> Attempt<()> {
    let threads = format!("--threads={threads}");
    // It would drop unused sections unasked, and end with a signal when the disk is full.
    let first = ["ld", "--no-gc-sections", "--no-mmap-output-file", &threads];
    let all = || first.iter().chain(arguments);
    let warning = Arc::new(OnceLock::new());
    let outcome = panic::catch_unwind(|| {
        let (mut settings, warning) = (libwild::Args::new(all)?, warning.clone());
        settings.on_warning(Box::new(move |new| _ = warning.set(new.to_string())));
        settings.parse(all)?;
        libwild::run(settings)
    });
    let complaint = match outcome {
        Ok(Ok(())) => warning.get().cloned(),
        Ok(Err(error)) => Some(error.to_string()),
        Err(_) => Some("it has a bug".to_owned()),
    };
    complaint
        .map_or(Ok(()), |text| Err(unclear(&format!("the built-in one says: {}", text.lines().next().unwrap_or("")))))
}

/// Whether the code of a linked file passes a test, which gets each section's address and contents.
fn has_code(path: &Path, test: fn(u64, &[u8]) -> bool) -> Attempt<bool> {
    let elf = Elf::parse(inputs::map(path)?).map_err(|_| unclear("the built-in one wrote a damaged file"))?;
    let mut code = elf.sections().filter(|section| section.kind() == SectionKind::Text);
    Ok(code.any(|section| test(section.address(), section.data().unwrap_or_default())))
}
