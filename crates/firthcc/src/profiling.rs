//! Coverage and profiles: what the flags ask for, GCC's names for the files, and the runtime.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use firth::ir::{Attributes, FileId, Module, Table};
use firth::profile::{
    Cause, CounterUpdate, FileError, GcovVersion, Instrumentation, MOST_CONDITIONS, Profile, RUNTIME_EXPORT,
    RUNTIME_SOURCE, Unprofiled, instrument,
};
use firth::{Emit, Level};
use firth_c::context::Context;
use firth_c::diagnostic::Warning;
use firth_c::options::PrefixMap;
use firth_c::source::Location;
use regex_lite::Regex;

use crate::failure::{Failure, Result};
use crate::files::{self, Scratch};
use crate::invocation::{Input, Invocation, Language, Stage};
use crate::tuning::Fit;
use crate::{arguments, translate};

#[derive(Default)]
pub struct ProfileOptions {
    /// `-fprofile-arcs`.
    pub adds_counters: bool,
    /// `-ftest-coverage`.
    pub writes_notes: bool,
    /// `-lgcov`.
    pub links_runtime: bool,
    /// `-fprofile-use`.
    pub uses_profile: bool,
    /// `-fprofile-generate` or `-fprofile-use`, which take in values unless `values` says otherwise.
    pub implies_values: bool,
    /// `-fprofile-values` or `-fvpt`.
    pub values: Option<bool>,
    pub partial_training: bool,
    pub survive_signals: bool,
    /// `-fprofile-abs-path`.
    pub absolute_paths: bool,
    /// Where the counts are, if not beside the object. For `-fprofile-use`, it may be their file.
    pub directory: Option<PathBuf>,
    pub update: Option<CounterUpdate>,
    pub version: Option<GcovVersion>,
    /// `-fprofile-correction`.
    pub repairs_quietly: bool,
    /// Whether a profile that does not fit gives no warning, since `firth tune` sums that up.
    pub is_quiet: bool,
    /// `-fprofile-filter-files`.
    pub only_files: Vec<Regex>,
    /// `-fprofile-exclude-files`.
    pub excluded_files: Vec<Regex>,
    /// `-fprofile-note`.
    pub notes_path: Option<PathBuf>,
    /// `-fprofile-prefix-path`.
    pub build_directory: Option<PathBuf>,
    pub prefix_map: PrefixMap,
    /// `-fprofile-reproducible`: the code must not depend on the order in which values were counted.
    pub runs_in_any_order: bool,
}

impl ProfileOptions {
    fn has_values(&self) -> bool {
        self.values.unwrap_or(self.implies_values)
    }

    /// Marks the functions of the sources that the filters leave out.
    fn filter_functions(&self, module: &mut Module) {
        let is_counted = |file: &str| {
            let matches = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(file));
            (self.only_files.is_empty() || matches(&self.only_files)) && !matches(&self.excluded_files)
        };
        let counted: Table<FileId, bool> = module.files.values().iter().map(|file| is_counted(file)).collect();
        for symbol in module.symbols.keys() {
            if module.body(symbol).is_some_and(|body| counted.get(body.extent.0.file()) == Some(&false)) {
                module.symbols[symbol].attributes |= Attributes::NO_PROFILE;
            }
        }
    }

    /// Markers shape the front end's blocks, so the build that uses a profile needs them as much as the one that made it.
    pub fn needs_markers(&self) -> bool {
        self.adds_counters || self.writes_notes || self.uses_profile
    }
}

/// Gives `module` its counters and writes its notes, as far as the flags ask.
pub fn add_counters(invocation: &Invocation, source: &Path, module: &mut Module) -> Result {
    let (flags, conditions) = (&invocation.profile, invocation.front_end.condition_coverage);
    if !flags.adds_counters && !flags.writes_notes && !conditions {
        return Ok(());
    }
    let here = env::current_dir().map_err(|error| Failure::file("find", Path::new("."), &error))?;
    let counts_path = counts_path(invocation, source, &here);
    let mut options = Instrumentation::default();
    options.counts_path = (flags.adds_counters || conditions).then(|| counts_path.clone());
    options.conditions = conditions;
    options.directory = flags.prefix_map.apply(&here.to_string_lossy());
    options.absolute_paths = flags.absolute_paths;
    options.embed_notes = !flags.writes_notes;
    options.only_for_feedback = flags.implies_values && !flags.writes_notes;
    options.survive_signals = flags.survive_signals;
    options.profile_values = flags.has_values();
    options.version = flags.version.unwrap_or_else(GcovVersion::installed);
    let default_update = if invocation.uses_threads { CounterUpdate::Atomic } else { CounterUpdate::Single };
    options.update = flags.update.unwrap_or(default_update);
    flags.filter_functions(module);
    let renamed = module.files.values().iter().map(|file| flags.prefix_map.apply(file)).collect();
    let files = std::mem::replace(&mut module.files, renamed);
    let notes = instrument(module, &options);
    module.files = files;
    if flags.writes_notes {
        files::write(&flags.notes_path.clone().unwrap_or_else(|| companion(invocation, source, "gcno")), &notes)?;
        // Stamps depend on the notes alone, so the counts of an edited source might pass for this build's.
        if !flags.uses_profile {
            files::discard(&counts_path);
        }
    }
    Ok(())
}

/// Says which decisions are too long for condition coverage.
pub fn warn_of_long_decisions(module: &Module, context: &mut Context) {
    for (symbol, function) in module.functions() {
        for count in function.decisions.iter().map(Vec::len).filter(|&count| count > MOST_CONDITIONS) {
            let name = &module.symbols[symbol].name;
            let message =
                format!("a decision in '{name}' has {count} conditions; coverage watches at most {MOST_CONDITIONS}");
            context.warn(Warning::CoverageMismatch, Location::NONE, message);
        }
    }
}

/// Gives `module` its measured counts, if the flags ask. A profile is advice, so its faults are warnings.
pub fn use_profile(invocation: &Invocation, source: &Path, module: &mut Module, context: &mut Context) {
    if !invocation.profile.uses_profile || invocation.stage == Stage::Check {
        return;
    }
    invocation.profile.filter_functions(module);
    let mut warn = |warning, message: String| {
        if !invocation.profile.is_quiet {
            context.warn(warning, Location::NONE, message);
        }
    };
    let path = match &invocation.profile.directory {
        Some(file) if file.is_file() || file.extension() == Some("gcda".as_ref()) && !file.is_dir() => file.clone(),
        _ => counts_path(invocation, source, &env::current_dir().unwrap_or_default()),
    };
    let path = if path.exists() { path } else { moved_profile(invocation, source, module).unwrap_or(path) };
    let (source_path, source, shown) = (source, source.display(), path.display());
    let mut profile = match Profile::read(&path) {
        Ok(profile) => profile,
        Err(_)
            if module.functions().all(|(symbol, _)| module.symbols[symbol].attributes.has(Attributes::NO_PROFILE)) =>
        {
            return;
        }
        Err(FileError { cause: Cause::Io(error), path: missing, .. })
            if error.kind() == ErrorKind::NotFound && missing == path =>
        {
            return warn(Warning::MissingProfile, format!("'{source}' has no profile: '{shown}' does not exist"));
        }
        Err(error) => {
            return warn(Warning::CoverageMismatch, format!("'{source}' is compiled without a profile: {error}"));
        }
    };
    if !invocation.profile.repairs_quietly && profile.object().repaired_functions().next().is_some() {
        warn(Warning::CoverageMismatch, format!("the counts in '{shown}' were inconsistent and have been repaired"));
    }
    let unprofiled = profile.apply(module, invocation.profile.partial_training);
    crate::tuning::note_fit(invocation, source_path, fit(module, &unprofiled));
    for unprofiled in unprofiled {
        let (warning, symbol, problem) = match unprofiled {
            Unprofiled::Missing(symbol) => (Warning::MissingProfile, symbol, "has no profile: it is not in".into()),
            Unprofiled::Changed(symbol) => {
                (Warning::CoverageMismatch, symbol, "has no profile: its control flow has changed since".into())
            }
            Unprofiled::Stale { symbol, branches, kept } => {
                let problem = format!("keeps the counts of {kept} of its {branches} branches: it has changed since");
                (Warning::CoverageMismatch, symbol, problem)
            }
            _ => continue,
        };
        warn(warning, format!("'{}' in '{source}' {problem} '{shown}'", module.symbols[symbol].name));
    }
    if invocation.profile.has_values() && matches!(invocation.back_end.level, Level::O1 | Level::O2 | Level::O3) {
        if invocation.profile.runs_in_any_order {
            profile.forget_order_of_values();
        }
        if invocation.lto.is_on() {
            profile.expect_whole_program();
        }
        profile.specialize(module);
    }
}

fn fit(module: &Module, unprofiled: &[Unprofiled]) -> Fit {
    let counted = module.functions().filter(|(_, body)| body.entry_count.is_some()).count();
    let mut fit = Fit { unchanged: counted as u64, ..Fit::default() };
    for function in unprofiled {
        match *function {
            Unprofiled::Missing(_) => fit.new += 1,
            Unprofiled::Stale { symbol, branches, kept } => {
                fit.unchanged -= u64::from(module.body(symbol).is_some_and(|body| body.entry_count.is_some()));
                fit.changed += 1;
                fit.branches += branches as u64;
                fit.kept_branches += kept as u64;
            }
            _ => fit.changed += 1,
        }
    }
    fit
}

/// The profile of `source` from a build in another directory. Its name in the directory of profiles spells out where
/// that was, so it is the one whose path ends most like ours, provided that it knows one of the module's functions.
fn moved_profile(invocation: &Invocation, source: &Path, module: &Module) -> Option<PathBuf> {
    /// The most entries of the directory and those below it that are looked at.
    const MAX_ENTRIES: usize = 100_000;
    fn parts_from_last(path: &Path) -> impl Iterator<Item = &[u8]> {
        path.as_os_str().as_bytes().rsplit(|byte| b"/#".contains(byte)).filter(|&part| part != b".")
    }
    let ours = env::current_dir().ok()?.join(companion(invocation, source, "gcda"));
    let (mut pending, mut candidates) = (vec![invocation.profile.directory.clone()?], Vec::new());
    let mut budget = MAX_ENTRIES;
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
            budget = budget.checked_sub(1)?;
            let path = entry.path();
            let alike = parts_from_last(&path).zip(parts_from_last(&ours)).take_while(|(a, b)| a == b).count();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(path);
            } else if alike > 0 {
                candidates.push((Reverse(alike), path));
            }
        }
    }
    candidates.sort();
    let names: HashSet<&str> = module.functions().map(|(symbol, _)| module.symbols[symbol].name.as_str()).collect();
    let knows_module = |profile: Profile| profile.functions().any(|function| names.contains(function.name.as_str()));
    candidates.into_iter().map(|(_, path)| path).find(|path| Profile::read(path).is_ok_and(knows_module))
}

/// The file with `extension` that goes with the product of `source`. An object that is linked at once has no name, so
/// the program's and the source's are joined, as in `app-main.gcno`.
pub fn companion(invocation: &Invocation, source: &Path, extension: &str) -> PathBuf {
    let output = invocation.output.as_deref().filter(|path| !matches!(path.to_str(), Some("-" | "/dev/null")));
    let stem = source.file_stem().unwrap_or_default();
    let mut name = match (invocation.stage, output) {
        (Stage::Link, output) => {
            let program = output.unwrap_or(Path::new("a"));
            let has_suffix = program.ends_with("a.out") || program.extension() == Some("exe".as_ref());
            let program = if has_suffix { program.with_extension("") } else { program.to_owned() };
            let files = invocation.inputs.iter().filter(|input| !matches!(input, Input::LinkerFlag(_)));
            let is_namesake = program.file_name() == Some(stem) && files.count() == 1;
            if is_namesake { program.into() } else { [program.as_os_str(), stem].join(OsStr::new("-")) }
        }
        (_, Some(output)) => output.with_extension("").into(),
        (_, None) => stem.to_owned(),
    };
    name.push(format!(".{extension}"));
    name.into()
}

/// Where the program keeps the counts of `source`. In a directory of profiles, a relative name is made whole and then
/// flat, with `#` for `/` and `^` for `..`.
fn counts_path(invocation: &Invocation, source: &Path, here: &Path) -> PathBuf {
    let name = companion(invocation, source, "gcda");
    let whole = here.join(&name);
    let Some(directory) = &invocation.profile.directory else { return whole };
    let within_build = invocation.profile.build_directory.as_ref().and_then(|build| whole.strip_prefix(build).ok());
    let parts = within_build.unwrap_or(&whole).as_os_str().as_bytes().split(|&byte| byte == b'/');
    let flat = parts.map(|part| if part == b".." { b"^" } else { part }).collect::<Vec<_>>().join(&b'#');
    // `firth tune` keeps one flat directory, in which no name tells where the build was.
    let nested = name.strip_prefix("/").ok().filter(|_| invocation.tuning.is_none());
    directory.join(nested.map_or_else(|| OsString::from_vec(flat).into(), Path::to_owned))
}

/// What the linker needs for instrumented objects: the runtime, compiled into `scratch`, and a flag.
pub fn linker_inputs(invocation: &Invocation, scratch: &Scratch) -> Result<Vec<OsString>> {
    let (flags, link) = (&invocation.profile, &invocation.link);
    let counts = flags.adds_counters || invocation.front_end.condition_coverage;
    if link.is_partial || !(flags.links_runtime || counts && !link.no_default_libraries) {
        return Ok(Vec::new());
    }
    const NAME: &str = "firth-profile.c";
    let (source, object) = (scratch.path(NAME), scratch.path("firth-profile.o"));
    fs::write(&source, RUNTIME_SOURCE).map_err(|error| Failure::file("write", &source, &error))?;
    // Only the functions that record values run often enough to be worth optimizing.
    let level = if flags.has_values() { "-O1" } else { "-O0" };
    let place = if link.is_shared { "-UFIRTH_PROFILE_IN_EXECUTABLE" } else { "-DFIRTH_PROFILE_IN_EXECUTABLE" };
    let mut own = {
        let target = invocation.back_end.target;
        let triple = format!("--target={}", target.triple());
        let protection =
            if target.description().has_instruction_sets { "-fcf-protection" } else { "-mbranch-protection=standard" };
        arguments::parse([&triple, level, place, "-fPIC", "-w", protection].map(Into::into).into())?
    };
    own.paths.sysroot.clone_from(&invocation.paths.sysroot);
    let mut module = translate::translate(&own, &source, Language::C)?;
    module.name = NAME.into();
    let bytes = firth::compile(module, Emit::Object, &own.back_end)?.bytes;
    fs::write(&object, bytes).map_err(|error| Failure::file("write", &object, &error))?;
    let export =
        (!link.is_static && !link.is_shared).then(|| format!("--export-dynamic-symbol={RUNTIME_EXPORT}").into());
    Ok([object.into()].into_iter().chain(export).collect())
}
