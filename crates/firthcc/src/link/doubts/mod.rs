//! Finds the links of which the built-in linker might make something other than GNU's does.
//!
//! Each doubt costs only time, so the checks ask for what is known to be the same, and not for what is known to differ.
//! This file looks at the command, and the others at what the link takes.

mod libraries;
mod sections;
mod symbols;

use std::env;
use std::ffi::OsString;
use std::path::Path;

use firth::ir::RelocationModel;
use rustc_hash::FxHashSet;

use super::command::LinkCommand;
use super::resolve::Resolution;
use super::{Attempt, Obstacle};
use crate::files;
use crate::invocation::Invocation;

/// The flags that mean the same to both linkers, besides `-l`, `-L` and `-z`, which the built-in one checks. Those that
/// end in `=` may have their value joined.
const SHARED_FLAGS: &str = "( ) Bdynamic Bstatic E O O0 O1 O2 O3 S allow-shlib-undefined as-needed build-id \
    disable-new-dtags dynamic-linker= eh-frame-hdr enable-new-dtags end-group export-dynamic fatal-warnings gc-sections \
    h hash-style= m no-as-needed no-gc-sections no-undefined no-whole-archive o pie pop-state push-state rpath= \
    rpath-link= s shared soname= sort-common start-group strip-all strip-debug sysroot= whole-archive";

/// Fails if there is a reason.
fn doubt(reason: Option<impl Into<String>>) -> Attempt<()> {
    reason.map_or(Ok(()), |reason| Err(Obstacle::Unclear(reason.into())))
}

/// Whether the user has chosen a linker, or takes more care of the link than an ordinary program needs.
pub fn check_choice(invocation: &Invocation) -> Attempt<()> {
    let (options, paths) = (&invocation.link, &invocation.paths);
    let is_chosen = options.linker.is_some() || paths.program("ld").as_os_str() != paths.target.tool("ld").as_str();
    doubt(is_chosen.then_some("it was asked for"))?;
    doubt(options.no_start_files.then_some("the program has its own start-up code"))?;
    let mut variables = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    doubt(variables.find(|name| name == "LD_RUN_PATH" || name.starts_with("WILD_")).map(|name| format!("of '{name}'")))
}

pub fn check_flags(arguments: &[OsString]) -> Attempt<()> {
    let is_known = |flag: &str| {
        let name = flag.trim_start_matches('-').split_inclusive('=').next().unwrap_or_default();
        ["-l", "-L", "-z"].iter().any(|start| flag.starts_with(start))
            || SHARED_FLAGS.split(' ').any(|known| known == name || known.strip_suffix('=') == Some(name))
    };
    let mut flags = arguments.iter().map(|argument| argument.to_string_lossy()).filter(|text| text.starts_with('-'));
    doubt(flags.find(|flag| !is_known(flag)).map(|flag| format!("of '{flag}'")))
}

pub fn check_command(command: &LinkCommand) -> Attempt<()> {
    // The built-in linker gives a library's function no address that all parts of such a program agree on.
    doubt((command.model == RelocationModel::Static).then_some("the program lies at a fixed address"))?;
    doubt(command.is_lazy.then_some("calls are to be bound lazily"))
}

pub fn check_inputs(command: &LinkCommand, link: &Resolution, output: &Path) -> Attempt<()> {
    // The C library's scripts only list files.
    let does_more = |script: &String| script.contains(['{', '=']);
    doubt(command.scripts.iter().any(does_more).then_some("of a script"))?;
    doubt(link.decided_by_order.map(|name| format!("the order of the libraries decides where '{name}' is from")))?;

    let mut seen = FxHashSet::default();
    let repeated = link.objects.iter().find(|object| !seen.insert((&object.file.path, object.file.member)));
    doubt(repeated.map(|object| format!("'{}' comes twice", object.file)))?;
    let old = files::identity(output);
    let mut found = link.archives.iter().map(|it| &it.file).chain(link.libraries.iter().map(|it| &it.file));
    doubt(found.any(|file| old.is_some() && files::identity(&file.path) == old).then_some("the output is an input"))?;

    sections::check(command, link)?;
    symbols::check(link)?;
    libraries::check(command, link)
}
