//! `-flto`: optimizes the IR in a link's objects as one program, and gives the linker new objects in their place.
//!
//! The linker needs no plug-in, and runs once. So this works out by itself what the linker will take and who can see
//! each symbol, and then leaves the linker no choice about that. [`crate::link`] reads the command line and the inputs.
//!
//! | module | its job |
//! |---|---|
//! | `section` | the IR and the options in an object |
//! | `scope` | which objects join the program, and which symbols are seen from outside it |
//! | `rewrite` | the new arguments |
//! | `cache` | the objects of earlier links |
//!
//! Every object has machine code too. Whatever is in doubt keeps that, which costs only speed.

mod cache;
mod rewrite;
mod scope;
mod section;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use firth::ir::LoadError;
use firth::whole_program::{Cache, Objects, Program, ProgramError, Unit};
pub use section::{add_ir, may_leave_assembler};

use self::scope::Scope;
use crate::failure::{Failure, Result};
use crate::files::Scratch;
use crate::invocation::Invocation;
use crate::link::command::LinkCommand;
use crate::link::resolve::Resolution;
use crate::link::{Attempt, Obstacle, inputs};
use crate::report;

#[derive(Default)]
pub struct LtoOptions {
    /// What the latest `-flto` or `-fno-lto` says.
    pub is_wanted: Option<bool>,
    /// The number in `-flto=N`.
    pub jobs: Option<usize>,
    pub cache: CacheChoice,
}

#[derive(Default)]
pub enum CacheChoice {
    /// In the user's cache directory, if the program is large enough to gain from it.
    #[default]
    Usual,
    In(PathBuf),
    None,
}

impl LtoOptions {
    pub fn is_on(&self) -> bool {
        self.is_wanted == Some(true)
    }

    /// Obeys `-flto=VALUE`.
    pub fn set(&mut self, value: &str) -> std::result::Result<(), String> {
        self.jobs = value.parse().ok().filter(|&jobs| jobs > 0);
        self.is_wanted = Some(true);
        let is_valid = self.jobs.is_some() || ["auto", "jobserver", "full", "thin"].contains(&value);
        if is_valid { Ok(()) } else { Err("'{flag}' needs 'auto', 'jobserver' or a number of threads".into()) }
    }
}

/// The arguments to give the linker in place of `arguments`. The files that they name anew are in `scratch`.
pub fn prepare_link(invocation: &Invocation, arguments: Vec<OsString>, scratch: &Scratch) -> Result<Vec<OsString>> {
    match optimize(invocation, &arguments, scratch) {
        Ok(changed) => Ok(changed.unwrap_or(arguments)),
        Err(Obstacle::Fatal(failure)) => Err(failure),
        Err(Obstacle::Unclear(reason)) => {
            warn(invocation, &format!("the program is not optimized as a whole: {reason}"));
            Ok(arguments)
        }
    }
}

fn warn(invocation: &Invocation, message: &str) {
    if !invocation.front_end.warnings.silent {
        report::tell(format!("firthcc: warning: {message}\n"));
    }
}

/// The new arguments, if there is any IR.
fn optimize(invocation: &Invocation, arguments: &[OsString], scratch: &Scratch) -> Attempt<Option<Vec<OsString>>> {
    let arguments = crate::arguments::response_file::expand(arguments.to_vec()).map_err(Obstacle::Fatal)?;
    let Some(mut command) = LinkCommand::parse(&arguments, &invocation.paths)? else { return Ok(None) };
    let resolution = Resolution::of(&mut command)?;
    let (members, mut units) = units(invocation, &command, &resolution)?;
    if units.is_empty() {
        return Ok(None);
    }
    let scope = Scope::new(&command, &resolution, &members)?;
    for (unit, &object) in units.iter_mut().zip(&members) {
        unit.required = scope.required_by(object);
    }
    let cache = cache::Directory::open(&invocation.lto.cache, units.iter().map(|unit| unit.ir.len()).sum());
    let mut program = Program::new(command.model);
    (program.units, program.cache) = (units, cache.as_ref().map(|cache| cache as &dyn Cache));
    let mut options = invocation.back_end.clone();
    options.threads = invocation.lto.jobs.map_or(options.threads, firth::Threads::exactly);
    let is_visible = |name: &str, visibility| scope.is_visible(name, visibility);
    let outcome = scratch.interruptibly(|| program.optimize(&is_visible, &options));
    let Objects { objects, cached, report, .. } = outcome.map_err(|error| match error {
        ProgramError::Load(unit, _) => damaged(&resolution.objects[members[unit]]),
        ProgramError::Compile(error) => Obstacle::Fatal(error.into()),
        other => Obstacle::Unclear(other.to_string()),
    })?;
    invocation.reports.compilation(None, &report);
    if invocation.is_verbose {
        report::tell(format!("firthcc: {} objects are one program; {cached} are from the cache\n", members.len()));
    }
    let replacements = members.into_iter().zip(objects).collect();
    rewrite::arguments(&arguments, &resolution, &replacements, scratch).map(Some).map_err(Obstacle::Fatal)
}

fn damaged(object: &inputs::Object) -> Obstacle {
    Obstacle::Fatal(Failure::new(format_args!("the IR in '{}' is damaged; compile it again", object.file)))
}

/// The objects that join the program, and the unit that each is.
fn units(
    invocation: &Invocation,
    command: &LinkCommand,
    link: &Resolution,
) -> Attempt<(Vec<usize>, Vec<Unit<'static>>)> {
    let (mut members, mut units, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for (index, object) in link.objects.iter().enumerate().filter(|&(index, _)| scope::may_join(command, link, index)) {
        let unit = section::read(object).transpose().map(|saved| {
            let saved = saved?;
            let options = known.entry(saved.options).or_insert_with(|| section::options(saved.options, invocation));
            Ok(Unit::new(saved.ir, options.clone().ok_or(LoadError::OtherVersion)?))
        });
        match unit {
            None => {}
            Some(Ok(mut unit)) => {
                unit.references = object.references().collect();
                members.push(index);
                units.push(unit);
            }
            Some(Err(LoadError::OtherVersion)) => {
                let file = &object.file;
                warn(invocation, &format!("'{file}' is from another version of Firth, so its machine code is used"));
            }
            Some(Err(_)) => return Err(damaged(object)),
        }
    }
    Ok((members, units))
}
