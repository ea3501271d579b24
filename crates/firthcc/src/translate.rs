//! Runs the C front end on one source file.

use std::path::Path;

use firth::Level;
use firth::ir::{Module, RelocationModel};
use firth_c::context::Context;
use firth_c::diagnostic::Warning;
use firth_c::options::{InputKind, MacroOption};
use firth_c::preprocess::{Dependency, Preprocessor};
use firth_c::source::Location;

use crate::failure::{Failure, Result};
use crate::invocation::{Invocation, Language, Stage};
use crate::{dependencies, files, profiling, report};

/// The last second of the year 9999.
const LATEST_SOURCE_DATE: u64 = 253_402_300_799;

/// The text of `source` after preprocessing.
pub fn preprocess(invocation: &Invocation, source: &Path, language: Language) -> Result<Vec<u8>> {
    run_front_end(invocation, source, language, |context, name, text| {
        if invocation.stage == Stage::Preprocess && !invocation.printing.omit_line_markers {
            context.options.preprocessor.header_copies = header_cache();
        }
        let (text, dependencies) = Preprocessor::print(context, name, text, invocation.printing);
        (Some(text), dependencies)
    })
    .map(|(text, _)| text)
}

/// As [`preprocess`], for a source that will be read again, which is when its diagnostics are shown.
pub fn preprocess_quietly(invocation: &Invocation, source: &Path, language: Language) -> Option<Vec<u8>> {
    let mut context = Context::new(options(invocation, language).ok()?);
    Some(Preprocessor::print(&mut context, source, files::read(source).ok()?, Default::default()).0)
}

/// Where the built-in headers are kept for the tools that open the files which line markers name.
fn header_cache() -> Option<std::path::PathBuf> {
    Some(files::cache_directory()?.join("headers"))
}

/// The IR of `source`.
pub fn translate(invocation: &Invocation, source: &Path, language: Language) -> Result<Module> {
    translate_for_code(invocation, source, language).map(|(module, _)| module)
}

/// The IR of `source`, and the front end's context if that has yet to judge the functions' frames.
pub fn translate_for_code(
    invocation: &Invocation,
    source: &Path,
    language: Language,
) -> Result<(Module, Option<Context>)> {
    let (mut module, context) = run_front_end(invocation, source, language, |context, name, text| {
        let mut preprocessor = Preprocessor::new(context, name, text);
        let mut module = firth_c::compile(&mut preprocessor);
        if let Some(module) = &mut module {
            profiling::warn_of_long_decisions(module, preprocessor.context);
            profiling::use_profile(invocation, source, module, preprocessor.context);
        }
        (module, preprocessor.dependencies().to_vec())
    })?;
    module.symbols.relocation_model = invocation.relocation_model;
    for symbol in module.symbols.keys().filter(|&symbol| module.bodies[symbol].is_some()) {
        let function = &mut module.symbols[symbol];
        function.attributes |= invocation.function_attributes;
        function.align = function.align.max(invocation.function_alignment);
    }
    if invocation.trusts_definitions {
        module.symbols.values_mut().iter_mut().for_each(|symbol| symbol.trusted = true);
    }
    if let Some(least) = invocation.tls_model {
        // The models are ordered from the most general to the fastest.
        for model in module.symbols.values_mut().iter_mut().filter_map(|symbol| symbol.thread_local.as_mut()) {
            *model = least.max(*model);
        }
    }
    Ok((module, Some(context).filter(Context::limits_stack_usage)))
}

/// Gives `work` the source's name and text, then prints the diagnostics and writes the make rule.
fn run_front_end<T>(
    invocation: &Invocation,
    source: &Path,
    language: Language,
    work: impl FnOnce(&mut Context, &Path, Vec<u8>) -> (Option<T>, Vec<Dependency>),
) -> Result<(T, Context)> {
    let mut context = Context::new(options(invocation, language)?);
    if invocation.is_verbose {
        report::include_path(&context.options.preprocessor.include_path);
    }
    for flag in &invocation.foreign_flags {
        context.warn(
            Warning::Other,
            Location::NONE,
            format_args!("command-line option '{flag}' is valid for C++/ObjC++ but not for C"),
        );
    }
    let name = if source == Path::new("-") { Path::new("<stdin>") } else { source };
    let (result, dependencies) = work(&mut context, name, files::read(source)?);
    if !context.header_listing.is_empty() {
        report::tell(&context.header_listing);
    }
    invocation.reports.show_diagnostics(&mut context);
    let result = result.filter(|_| !context.diagnostics.has_errors()).ok_or(Failure::Reported)?;
    if language != Language::PreprocessedC {
        dependencies::write(invocation, source, &dependencies)?;
    }
    Ok((result, context))
}

fn options(invocation: &Invocation, language: Language) -> Result<firth_c::options::Options> {
    let mut options = invocation.front_end.clone();
    options.coverage = invocation.profile.needs_markers() || options.condition_coverage;
    options.instruction_set = invocation.extensions.instruction_set();
    let preprocessor = &mut options.preprocessor;
    preprocessor.input_kind = match language {
        Language::C if invocation.is_preprocessed => InputKind::Preprocessed,
        Language::C | Language::Header => InputKind::C,
        Language::PreprocessedC => InputKind::Preprocessed,
        Language::Assembly | Language::AssemblyToPreprocess => InputKind::Assembly,
    };
    preprocessor.include_path = invocation.paths.include_path();
    preprocessor.advice_for_missing_header = invocation.paths.advice_for_missing_header(&preprocessor.include_path);
    let (lost, added) = invocation.back_end.conventions.macros();
    let lost = lost.into_iter().map(|name| MacroOption::Undefine(name.into()));
    let added = code_generation_macros(invocation).into_iter().chain(added).map(MacroOption::Define);
    preprocessor.macros.splice(0..0, lost.chain(added));
    preprocessor.source_date = source_date()?;
    preprocessor.time_zone = Some(offset_from_utc);
    Ok(options)
}

/// The macros that tell a program how its code is generated.
fn code_generation_macros(invocation: &Invocation) -> Vec<String> {
    let (model, back_end) = (invocation.relocation_model, &invocation.back_end);
    let is_small = invocation.has_small_offset_table;
    let macros = [
        (if is_small { "__PIC__=1 __pic__=1" } else { "__PIC__=2 __pic__=2" }, model != RelocationModel::Static),
        (if is_small { "__PIE__=1 __pie__=1" } else { "__PIE__=2 __pie__=2" }, model == RelocationModel::Pie),
        ("__OPTIMIZE_SIZE__", back_end.level == Level::Os),
        ("_REENTRANT", invocation.uses_threads),
    ];
    let defined = macros.into_iter().filter(|(_, applies)| *applies).flat_map(|(text, _)| text.split(' '));
    defined.chain(invocation.protector_macro).map(Into::into).chain(invocation.extensions.macros()).collect()
}

#[allow(unsafe_code)]
fn offset_from_utc(time: u64) -> i64 {
    // SAFETY: zeros are a valid `tm`, and both pointers are to live variables.
    unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&(time as libc::time_t), &mut local);
        local.tm_gmtoff
    }
}

fn source_date() -> Result<Option<u64>> {
    let Some(text) = std::env::var_os("SOURCE_DATE_EPOCH").filter(|text| !text.is_empty()) else { return Ok(None) };
    match text.to_str().and_then(|text| text.parse().ok()) {
        Some(seconds @ 0..=LATEST_SOURCE_DATE) => Ok(Some(seconds)),
        _ => Err(Failure::new(format_args!("SOURCE_DATE_EPOCH must be a whole number from 0 to {LATEST_SOURCE_DATE}"))),
    }
}
