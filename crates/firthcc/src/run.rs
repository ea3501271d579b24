//! Carries out a command line: each source as far as the flags ask, and then the link.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Instant;
use std::{env, fs, panic, thread};

use firth::ir::Module;
use firth::{Emit, Threads};
use firth_c::diagnostic::Warning;

use crate::copy_statistics::{self, Record};
use crate::failure::{Failure, Result};
use crate::invocation::{Input, Invocation, Language, Stage};
use crate::{
    arguments, assemble, files, intermediates, link, precompiled, profiling, report, split_debug, stack_usage,
    translate,
};

/// The front end recurses as deeply as its limits on nesting allow. Only the pages that it touches take memory.
const STACK_SIZE: usize = 512 << 20;

/// Where in Firth's source the first panic happened.
static PANIC_PLACE: OnceLock<String> = OnceLock::new();

/// The whole of the `firthcc` program.
pub fn main() -> ExitCode {
    let threads = Threads::from_environment();
    if env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|panic| {
            _ = PANIC_PLACE.set(panic.location().map(ToString::to_string).unwrap_or_default())
        }));
    }
    let outcome = on_large_stack(|| {
        let mut invocation = arguments::parse(target_in_name().into_iter().chain(env::args_os().skip(1)).collect())?;
        crate::tuning::obey(&mut invocation);
        complete_back_end_options(&mut invocation, threads);
        run(&invocation)?;
        // All is written. Joining this thread and handing memory back piece by piece would only take time, but a
        // build for `bench/train` has its counts still to write.
        if cfg!(training) { Ok(()) } else { signal_hook::low_level::exit(0) }
    });
    let status = outcome.map_or_else(|failure| failure.report("firthcc"), |()| 0);
    // A panic of the built-in linker only hands its work to the system's.
    if let Some(place) = PANIC_PLACE.get().filter(|_| status == 4) {
        report::tell(format!("It happened at {place}.\n"));
    }
    ExitCode::from(status)
}

/// The IR of one C file under GCC's `flags`, or nothing once the reason is printed on the standard error.
pub fn translate_c(source: &Path, flags: Vec<OsString>) -> Option<Module> {
    let outcome = on_large_stack(|| translate::translate(&arguments::parse(flags)?, source, Language::C));
    report_for_tool(outcome)
}

/// What GCC's `flags` ask of the library, or nothing once the reason is printed on the standard error.
pub fn back_end_options(flags: Vec<OsString>, threads: Threads) -> Option<firth::Options> {
    let mut invocation = report_for_tool(arguments::parse(flags))?;
    complete_back_end_options(&mut invocation, threads);
    Some(invocation.back_end)
}

/// Writes a whole output file or none of it, or gives nothing once the reason is printed on the standard error.
pub fn write_output(path: &Path, bytes: &[u8]) -> Option<()> {
    report_for_tool(files::write(path, bytes))
}

/// The three functions above serve the `firth` program, so their errors bear its name.
fn report_for_tool<T>(outcome: Result<T>) -> Option<T> {
    outcome.map_err(|failure| failure.report("firth")).ok()
}

/// The library turns its own panics into errors, so one that ends this thread comes from the front end.
fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let worker =
            worker.map_err(|error| Failure::new(format_args!("cannot reserve the compiler's stack: {error}")))?;
        worker.join().unwrap_or_else(|payload| Err(firth::Error::from_panic(payload).into()))
    })
}

/// The flag for the target, if the program was run by a name such as `TRIPLE-firthcc`.
fn target_in_name() -> Option<std::ffi::OsString> {
    let program = std::path::PathBuf::from(env::args_os().next()?);
    let (triple, _) = program.file_name()?.to_str()?.rsplit_once('-')?;
    firth::Target::named(triple).map(|_| format!("--target={triple}").into())
}

pub(crate) fn complete_back_end_options(invocation: &mut Invocation, threads: Threads) {
    invocation.back_end.assembler = assemble::command_line(invocation);
    if !["memset", "memcpy", "memmove"].iter().all(|name| invocation.front_end.knows_library_function(name)) {
        invocation.allow_pass("replace-loops", false);
    }
    let options = &mut invocation.back_end;
    options.threads = invocation.threads.take().unwrap_or(threads);
    options.instruction_set = invocation.extensions.instruction_set();
    options.fuse_floats = invocation.extensions.contracts.unwrap_or(invocation.front_end.fast_math);
    options.second_versions = !invocation.extensions.are_named && !invocation.front_end.freestanding;
    options.trust_input = true;
    options.save_ir = invocation.lto.is_on() && invocation.stage >= Stage::Object && !invocation.profile.adds_counters;
    let limits = [Warning::FrameLargerThan, Warning::StackUsage].map(|it| invocation.front_end.warnings.limit(it));
    options.measure_frames = invocation.reports.stack_usage || limits != [None; 2];
    options.time_passes = invocation.reports.times;
    options.remarks = invocation.reports.passed.is_some() || invocation.reports.missed.is_some();
    if options.debug_info {
        let directory = env::current_dir().unwrap_or_default();
        options.directory = invocation.front_end.debug_prefix_map.apply(&directory.to_string_lossy());
    }
}

fn run(invocation: &Invocation) -> Result {
    if invocation.is_verbose {
        report::banner(invocation.back_end.target.triple());
    }
    if let Some(query) = invocation.queries.first() {
        return files::write(Path::new("-"), (query.answer(invocation) + "\n").as_bytes());
    }
    if invocation.inputs.is_empty() {
        return if invocation.is_verbose { Ok(()) } else { Err(Failure::new("no input files")) };
    }
    check_files(invocation)?;
    let (mut objects, mut has_failed) = (Vec::new(), false);
    for (source, language) in invocation.sources().filter(|_| !invocation.is_dry_run) {
        match process(invocation, source, language) {
            Ok(object) => {
                objects.extend(object);
                invocation.reports.finish_source(None);
            }
            Err(bug @ Failure::Internal(_)) => return Err(bug),
            Err(failure) => {
                has_failed = true;
                invocation.reports.finish_source(Some(failure));
            }
        }
    }
    let headers = invocation.sources().filter(|&(_, language)| language == Language::Header).count();
    match invocation.stage {
        _ if has_failed => Err(Failure::Reported),
        Stage::Link if headers == 0 || headers < invocation.files().count() => link::link(invocation, objects),
        _ => Ok(()),
    }
}

/// Refuses what would lose the user's work, and warns of inputs that go unused.
fn check_files(invocation: &Invocation) -> Result {
    let output = invocation.output.as_deref().and_then(files::identity);
    for input in &invocation.inputs {
        let path = match input {
            Input::Source(path, _) | Input::LinkerFile(path) => path.as_path(),
            // Another word for the linker, such as the library's own name, may well be that of the output.
            Input::LinkerFlag(flag) if Path::new(flag).extension().is_some_and(|it| it == "o" || it == "a") => {
                flag.as_ref()
            }
            Input::LinkerFlag(_) => continue,
        };
        if output.is_some() && files::identity(path) == output {
            return Err(Failure::new(format_args!("the output would replace the input '{}'", path.display())));
        }
        if matches!(input, Input::LinkerFile(_)) && invocation.stage != Stage::Link {
            fs::metadata(path).map_err(|error| Failure::file("read", path, &error))?;
            report::tell(format!("firthcc: warning: '{}' is not used, because nothing is linked\n", path.display()));
        }
    }
    let has_own_outputs = !matches!(invocation.stage, Stage::Check | Stage::Link);
    if invocation.output.is_some() && has_own_outputs && invocation.sources().count() > 1 {
        return Err(Failure::new("'-o' names one file, but there are several sources and nothing is linked"));
    }
    Ok(())
}

/// Takes one source to the last stage. Returns its object if that is to be linked.
fn process(invocation: &Invocation, source: &Path, language: Language) -> Result<Option<Vec<u8>>> {
    intermediates::keep_preprocessed(invocation, source, language)?;
    let product = product(invocation, source, language);
    let output = invocation.output_for(source);
    match (invocation.stage, product) {
        (Stage::Link, Ok(Some(object))) => {
            intermediates::keep_object(invocation, source, &object).map(|()| Some(object))
        }
        (Stage::Link, product) => product,
        (Stage::Check, product) => product.map(|_| None),
        (_, Ok(None)) => Ok(None),
        (_, Ok(Some(bytes))) => files::write(&output, &bytes).map(|()| None),
        (_, Err(failure)) if language == Language::Header && invocation.output.is_none() => Err(failure),
        (_, Err(failure)) => {
            files::discard(&output);
            Err(failure)
        }
    }
}

fn product(invocation: &Invocation, source: &Path, language: Language) -> Result<Option<Vec<u8>>> {
    let preprocess = || translate::preprocess(invocation, source, language);
    let assemble = |text| split_debug::extract(invocation, source, assemble::assemble(invocation, source, text)?);
    let emit = match (language, invocation.stage) {
        (Language::Assembly, Stage::Object | Stage::Link) => return assemble(None).map(Some),
        (Language::Assembly, _) => return Ok(None),
        (Language::AssemblyToPreprocess, Stage::Object | Stage::Link) => {
            return assemble(Some(preprocess()?)).map(Some);
        }
        (_, Stage::Preprocess) | (Language::AssemblyToPreprocess, _) => {
            return Ok(Some(preprocess()?).filter(|_| !invocation.dependencies.is_only_output));
        }
        (_, Stage::Check) => return translate::translate(invocation, source, language).map(|_| None),
        (Language::Header, _) => {
            translate::translate(invocation, source, language)?;
            return precompiled::write(invocation, source).map(|()| None);
        }
        (_, Stage::Ir) => Emit::Ir,
        (_, Stage::Assembly) => Emit::Assembly,
        (_, Stage::Object | Stage::Link) => Emit::Object,
    };
    compile(invocation, source, language, emit).map(Some)
}

fn compile(invocation: &Invocation, source: &Path, language: Language, emit: Emit) -> Result<Vec<u8>> {
    let start = Instant::now();
    let (mut module, context) = translate::translate_for_code(invocation, source, language)?;
    profiling::add_counters(invocation, source, &mut module)?;
    let front_end_time = start.elapsed();
    if emit == Emit::Object {
        intermediates::keep_assembly(invocation, source, &module)?;
    }
    let keeps_ir = invocation.back_end.save_ir && crate::lto::may_leave_assembler(invocation, &module);
    let output = firth::compile(module, emit, &split_debug::options(invocation, source))?;
    invocation.reports.compilation(Some(front_end_time), &output);
    crate::tuning::note_compilation(invocation, source);
    stack_usage::report(invocation, source, &output.frames, context)?;
    if invocation.back_end.copy_survey.is_some() {
        let text = copy_statistics::to_json(&Record::of_source(source, output.copy_statistics));
        files::write(&profiling::companion(invocation, source, copy_statistics::EXTENSION), text.as_bytes())?;
    }
    let bytes = split_debug::extract(invocation, source, output.bytes)?;
    Ok(match output.ir.filter(|_| keeps_ir) {
        Some(ir) => crate::lto::add_ir(invocation, bytes, &ir),
        None => bytes,
    })
}
