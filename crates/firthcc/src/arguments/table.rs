//! The flags. One that changes a program's meaning or promises safety is honoured or refused, never ignored.

use std::os::unix::ffi::{OsStrExt, OsStringExt};

use firth::coalescing::{Coalescer, CopySurvey, Weights};
use firth::ir::{Attributes, RelocationModel};
use firth::{StackProtector, Threads};
use firth_c::options::{MacroOption, Standard};
use firth_c::sanitizers::Checks;

use super::Action::{Joined, List, Number, Path, Plain, Switch, Text, Word};
use super::{Flag, values};
use crate::dependencies::quote_for_make;
use crate::invocation::{Invocation, Stage};
use crate::lto::CacheChoice;
use crate::query::Query;
use crate::sanitizers;

fn pass_on(it: &mut Invocation, flag: &str, value: std::path::PathBuf) {
    it.pass_to_linker(std::ffi::OsString::from_vec([flag.as_bytes(), value.as_os_str().as_bytes()].concat()));
}

/// Firth's own runtime takes the place of libgcov.
fn library(it: &mut Invocation, name: std::path::PathBuf) {
    if name.as_os_str() == "gcov" { it.profile.links_runtime = true } else { pass_on(it, "-l", name) }
}

fn directory(path: std::path::PathBuf) -> Option<std::path::PathBuf> {
    Some(path).filter(|path| !path.as_os_str().is_empty())
}

fn relocation(it: &mut Invocation, is_on: bool, model: RelocationModel, is_small: bool) {
    it.has_small_offset_table = is_small;
    it.relocation_model = if is_on { model } else { RelocationModel::Static };
}

/// `name` is the definition of the macro that tells a program which flag it was.
fn protector(it: &mut Invocation, is_on: bool, protector: StackProtector, name: &'static str) {
    it.back_end.stack_protector = if is_on { protector } else { StackProtector::Off };
    (it.protector_macro, it.front_end.protects_stack) =
        (is_on.then_some(name), it.back_end.stack_protector != StackProtector::Off);
}

#[rustfmt::skip]
pub(super) const FLAGS: &[Flag] = &[
    // What to do.
    Flag("-E", Plain(|it| it.stop_after(Stage::Preprocess)), "preprocess only"),
    Flag("-fsyntax-only", Plain(|it| it.stop_after(Stage::Check)), "check the source and write nothing"),
    Flag("--emit-ir -emit-ir", Plain(|it| it.stop_after(Stage::Ir)), "write the optimized IR as text"),
    Flag("-S", Plain(|it| it.stop_after(Stage::Assembly)), "write assembly text"),
    Flag("-c", Plain(|it| it.stop_after(Stage::Object)), "write an object and do not link"),
    Flag("-o --output=", Path(|it, path| it.output = Some(path)), "the output file"),
    Flag("-x", Text(values::language), "the language of the inputs that follow"),
    Flag("-O", Joined(values::level), "optimize: 0, 1, 2, 3, s, g or fast"),
    Flag("-g", Joined(values::debug_info), "describe the program for debuggers"),

    // The language.
    Flag("-std= --std= --std", Text(values::standard), "c89, c99, c11, c17, c23, or the same with gnu"),
    Flag("-ansi", Plain(|it| values::set_standard(it, Standard::C89, true)), ""),
    Flag("-fwrapv", Switch(|it, on| it.front_end.wrapv = on), "signed arithmetic wraps"),
    Flag("-ftrapv", Switch(|it, on| it.front_end.set_trapv(on)), "signed overflow aborts the program"),
    Flag("-fstrict-overflow", Switch(|it, on| it.front_end.wrapv |= !on), ""),
    Flag("-fstrict-aliasing", Switch(|it, on| it.front_end.no_strict_aliasing = !on), "tell accesses apart by their types"),
    Flag("-fgnu89-inline", Switch(|it, on| it.front_end.gnu89_inline = Some(on)), "'inline' as it was before C99"),
    Flag("-frounding-math", Switch(|it, on| it.front_end.rounding_math = on), "the rounding mode may change at run time"),
    Flag("-ftrapping-math", Switch(|it, on| it.trapping_math = Some(on)), "the program may test or trap floating-point exceptions (the default)"),
    Flag("-fsignaling-nans", Switch(|it, on| it.front_end.signaling_nans = on), "a value may be a signalling NaN"),
    Flag("-ffast-math", Switch(values::fast_math), "floating point need not follow IEEE 754"),
    Flag("-fdollars-in-identifiers", Switch(|it, on| it.front_end.no_dollars = !on), ""),
    Flag("-funsafe-math-optimizations", Switch(values::unsafe_math), ""),
    Flag("-ffinite-math-only", Switch(|it, on| values::liberties(it, on).finite_only = on), ""),
    Flag("-fassociative-math", Switch(|it, on| values::liberties(it, on).associative = on), ""),
    Flag("-freciprocal-math", Switch(|it, on| values::liberties(it, on).reciprocal = on), ""),
    Flag("-fsigned-zeros", Switch(|it, on| values::liberties(it, !on).no_signed_zeros = !on), ""),
    Flag("-fcx-limited-range -fcx-fortran-rules", Switch(|it, on| values::liberties(it, on).limited_complex = on), ""),
    Flag("-fexceptions", Switch(|it, on| it.front_end.exceptions = on), "run cleanups when an exception or a cancellation passes"),
    Flag("-fstack-reuse=", Joined(|it, name| values::choose(name, &[("all", false), ("named_vars", false), ("none", true)]).map(|chosen| it.front_end.no_stack_reuse = chosen)), ""),
    Flag("-fmath-errno", Switch(|it, on| it.math_errno = Some(on)), ""),
    Flag("-funsigned-char", Switch(|it, on| it.front_end.unsigned_char = on), "plain 'char' is unsigned"),
    Flag("-fsigned-char", Switch(|it, on| it.front_end.unsigned_char = !on), ""),
    Flag("-fshort-enums", Switch(|it, on| it.front_end.short_enums = on), ""),
    Flag("-fshort-wchar", Switch(|it, on| it.front_end.short_wchar = on), ""),
    Flag("-fpack-struct", Switch(|it, on| it.front_end.pack_records = on), ""),
    Flag("-fpack-struct=", Joined(|it, bytes| values::choose(bytes, &[("1", 1), ("2", 2), ("4", 4), ("8", 8), ("16", 16)]).map(|bytes| it.front_end.initial_pack = Some(bytes))), ""),
    Flag("-mms-bitfields", Switch(|it, on| it.front_end.ms_bit_fields = on), ""),
    Flag("-fms-extensions", Switch(|it, on| it.front_end.ms_extensions = on), "any structure or union may be an anonymous member"),
    Flag("-flax-vector-conversions", Switch(|it, on| it.front_end.lax_vectors = on), ""),
    Flag("-finstrument-functions", Switch(|it, on| it.front_end.function_hooks.enabled = on), "call hooks on entering and leaving each function"),
    Flag("-finstrument-functions-exclude-function-list=", List(|it, part| it.front_end.function_hooks.excluded_functions.push(part.into())), ""),
    Flag("-finstrument-functions-exclude-file-list=", List(|it, part| it.front_end.function_hooks.excluded_files.push(part.into())), ""),
    Flag("-fcommon", Switch(|it, on| it.front_end.common = on), "tentative definitions are merged when linking"),
    Flag("-fkeep-static-functions", Switch(|it, on| it.front_end.keep_static_functions = on), "emit unused static functions when optimizing too"),
    Flag("-fkeep-inline-functions", Switch(|it, on| it.front_end.keep_inline_functions = on), "emit unused static inline functions"),
    Flag("-fkeep-static-consts", Plain(|_| ()), ""),
    Flag("-ffreestanding", Switch(|it, on| it.front_end.freestanding = on), "there is no C library"),
    Flag("-fhosted", Switch(|it, on| it.front_end.freestanding = !on), ""),
    Flag("-fbuiltin", Switch(|it, on| it.front_end.no_builtin = !on), "know the C library's functions"),
    Flag("-fno-builtin-", Word(|it, name| it.front_end.no_builtin_names.push(name)), ""),
    Flag("-fasm", Switch(|it, on| it.front_end.no_asm_keywords = !on), ""),
    Flag("-fvisibility=", Joined(values::visibility), "the default visibility of symbols"),
    Flag("-fexcess-precision=", Joined(|_, value| values::only(value, "standard fast")), ""),
    Flag("-ffp-contract=", Joined(values::contraction), "off, on or fast: whether a * b + c may round once"),
    Flag("-finput-charset= -fexec-charset=", Joined(|_, value| values::only(&value.to_uppercase(), "UTF-8 UTF8")), ""),

    // The preprocessor.
    Flag("-D", Word(|it, text| it.front_end.preprocessor.macros.push(MacroOption::Define(text))), "define NAME or NAME=VALUE"),
    Flag("-U", Word(|it, name| it.front_end.preprocessor.macros.push(MacroOption::Undefine(name))), "undefine a macro"),
    Flag("-I", Path(|it, path| it.paths.user.push(path)), "a directory of headers"),
    Flag("-iquote", Path(|it, path| it.paths.quote.push(path)), ""),
    Flag("-isystem", Path(|it, path| it.paths.system.push(path)), "a directory of headers that get no warnings"),
    Flag("-idirafter", Path(|it, path| it.paths.after.push(path)), ""),
    Flag("-isysroot", Path(|it, path| it.paths.header_root = Some(path)), ""),
    Flag("--sysroot= --sysroot", Path(|it, path| it.paths.sysroot = path), "the root of the system's headers and libraries"),
    Flag("--embed-dir=", Path(|it, path| it.front_end.preprocessor.embed_path.push(path)), "a directory for #embed"),
    Flag("-nostdinc", Plain(|it| it.paths.no_standard_headers = true), ""),
    Flag("-include --include= --include", Word(|it, path| it.front_end.preprocessor.forced_includes.push(path)), "read this header first"),
    Flag("-imacros", Word(|it, path| it.front_end.preprocessor.macro_files.push(path)), ""),
    Flag("-undef", Plain(|it| it.front_end.preprocessor.no_target_macros = true), ""),
    Flag("-fpreprocessed", Switch(|it, on| it.is_preprocessed = on), ""),
    Flag("-trigraphs", Plain(|it| it.front_end.preprocessor.trigraphs = true), ""),
    Flag("-P", Plain(|it| it.printing.omit_line_markers = true), "with -E, write no line markers"),
    Flag("-dM", Plain(|it| it.printing.only_definitions = true), "with -E, list the macros"),
    Flag("-dD", Plain(|it| it.printing.keep_definitions = true), ""),
    Flag("-H", Plain(|it| it.front_end.preprocessor.lists_headers = true), "list the headers as they are read"),
    Flag("-C", Plain(|it| it.printing.keep_comments = true), "with -E, keep comments"),
    Flag("-CC", Plain(|it| (it.printing.keep_comments, it.printing.keep_macro_comments) = (true, true)), ""),
    Flag("-Wp,", Joined(values::preprocessor_flags), ""),
    Flag("-Xpreprocessor -fpch-preprocess -fno-working-directory", Plain(|_| ()), ""),
    Flag("-M", Joined(values::dependencies), "-M, -MM, -MD or -MMD: write a make rule"),
    Flag("-MF", Path(|it, path| it.dependencies.file = Some(path)), "the file for the make rule"),
    Flag("-MT", Path(|it, name| it.dependencies.targets.push(name.into_os_string().into_vec())), "the rule's target"),
    Flag("-MQ", Path(|it, name| it.dependencies.targets.push(quote_for_make(&name))), ""),
    Flag("-MP", Plain(|it| it.dependencies.add_phony_targets = true), "add an empty rule for each header"),
    Flag("-MG", Plain(|it| it.front_end.preprocessor.allow_missing_headers = true), ""),
    Flag("-fmacro-prefix-map=", Joined(values::macro_prefix_map), ""),
    Flag("-fdebug-prefix-map=", Joined(values::debug_prefix_map), ""),
    Flag("-ffile-prefix-map=", Joined(values::file_prefix_map), "OLD=NEW: rename paths in the output"),

    // Diagnostics.
    Flag("-W", Joined(values::warning), "a warning, or all, extra, error, error=NAME or no-NAME"),
    Flag("-w", Plain(|it| it.front_end.warnings.silent = true), "give no warnings"),
    Flag("-pedantic --pedantic", Plain(|it| it.front_end.warnings.flags.push("pedantic".into())), ""),
    Flag("-pedantic-errors", Plain(|it| it.front_end.warnings.pedantic_errors = true), ""),
    Flag("-fmax-errors=", Number(|it, count| it.front_end.warnings.error_limit = count), "stop after this many errors"),
    Flag("-fdiagnostics-format=", Joined(|it, name| values::choose(name, &[("text", false), ("json", true)]).map(|is_json| it.reports.json = is_json.then(Default::default))), "text or json"),
    Flag("-Wfatal-errors", Plain(|it| it.front_end.warnings.error_limit = 1), ""),
    Flag("-fdiagnostics-color", Joined(values::colour), "=always, =never or =auto"),
    Flag("-fno-diagnostics-color -fdiagnostics-plain-output", Plain(|it| it.reports.use_colour = Some(false)), ""),

    // Code generation.
    Flag("-fPIC", Switch(|it, on| relocation(it, on, RelocationModel::Pic, false)), "code for a shared library"),
    Flag("-fpic", Switch(|it, on| relocation(it, on, RelocationModel::Pic, true)), ""),
    Flag("-fPIE", Switch(|it, on| relocation(it, on, RelocationModel::Pie, false)), "code for a movable executable (the default)"),
    Flag("-fpie", Switch(|it, on| relocation(it, on, RelocationModel::Pie, true)), ""),
    Flag("-fsemantic-interposition", Switch(|it, on| it.trusts_definitions = !on), "another library may replace an exported definition"),
    Flag("-fwhole-program", Switch(|it, on| it.front_end.is_whole_program = on), ""),
    Flag("-feliminate-unused-debug-types", Switch(|it, on| it.front_end.describes_unused_types = !on), ""),
    Flag("-mtls-dialect=", Joined(values::tls_dialect), ""),
    Flag("-ftls-model=", Joined(values::tls_model), ""),
    Flag("-ffunction-sections", Switch(|it, on| it.back_end.function_sections = on), "a section for each function"),
    Flag("-fdata-sections", Switch(|it, on| it.back_end.data_sections = on), "a section for each variable"),
    Flag("-fcoalesce=", Joined(|it, name| values::choose(name, &Coalescer::NAMED).map(|chosen| it.back_end.coalescer = Some(chosen))), "none, preference, units, chunks, optimistic or ilp"),
    Flag("-fcopy-weights=", Joined(|it, name| values::choose(name, &Weights::NAMED).map(|chosen| it.back_end.copy_weights = chosen)), "a copy's cost: frequency, loop-depth or unit"),
    Flag("-fcopy-stats", Switch(|it, on| it.back_end.copy_survey = on.then(CopySurvey::default)), "compare the coalescers, in NAME.copies.json"),
    Flag("-fomit-frame-pointer", Switch(|it, on| it.omits_frame_pointer = Some(on)), "use the frame pointer as a register"),
    Flag("-fstack-protector-strong", Switch(|it, on| protector(it, on, StackProtector::Strong, "__SSP_STRONG__=3")), "guard frames that hold arrays"),
    Flag("-fstack-protector", Switch(|it, on| protector(it, on, StackProtector::Strong, "__SSP__=1")), ""),
    Flag("-fstack-protector-explicit", Switch(|it, on| protector(it, on, StackProtector::Off, "__SSP_EXPLICIT__=4")), ""),
    Flag("-fstack-protector-all", Switch(|it, on| protector(it, on, StackProtector::All, "__SSP_ALL__=2")), ""),
    Flag("-fstack-clash-protection", Switch(|it, on| it.back_end.probe_stack = on), "touch each page of a large frame"),
    Flag("-fconserve-stack", Switch(|it, on| it.back_end.conserve_stack = on), "inline no call that makes a frame much larger"),
    Flag("-fcf-protection", Joined(values::control_flow_protection), "=branch, =return, =full or =none: protect the control flow"),
    Flag("-ftrivial-auto-var-init=", Joined(values::filler), "zero or pattern: fill the variables that have no initializer"),
    Flag("-fjump-tables", Switch(|it, on| it.give_functions(Attributes::NO_JUMP_TABLES, !on)), ""),
    Flag("-foptimize-sibling-calls", Switch(|it, on| it.give_functions(Attributes::NO_TAIL_CALLS, !on)), ""),
    Flag("-falign-functions=", Joined(values::function_alignment), ""),
    Flag("-fzero-initialized-in-bss", Switch(|it, on| it.front_end.zeros_in_data = !on), ""),
    Flag("-fzero-call-used-regs=", Joined(|it, value| values::convention(it, &format!("zero-call-used-regs={value}"))), "clear registers before a return: used, all, used-gpr and so on"),
    Flag("-fpatchable-function-entry=", Joined(|it, value| values::convention(it, &format!("patchable-function-entry={value}"))), ""),
    Flag("-pg -p", Plain(|it| it.switch_convention("entry-hook", true)), "call mcount from each function, for gprof"),
    Flag("-fplt", Switch(|it, on| it.switch_convention("plt", on)), "call other objects through the procedure linkage table"),
    Flag("-fipa-ra", Switch(|it, on| it.switch_convention("ipa-ra", on)), ""),
    Flag("-ftoplevel-reorder -funit-at-a-time", Switch(|it, on| it.front_end.keeps_order = !on), "definitions need not keep the order of the source"),
    Flag("-freorder-functions", Switch(|it, on| it.back_end.object.no_sections_by_heat = !on), ""),
    Flag("-fasynchronous-unwind-tables", Switch(|it, on| it.no_asynchronous_unwinding = !on), "describe frames in .eh_frame"),
    Flag("-funwind-tables", Switch(|it, on| it.wants_unwind_tables = on), ""),
    Flag("-fident", Switch(|it, on| it.back_end.object.no_identification = !on), ""),
    Flag("-Qn", Plain(|it| it.back_end.object.no_identification = true), ""),
    Flag("-frecord-gcc-switches", Switch(|it, on| it.back_end.object.flags_in_section = on.then(String::new)), "record the flags in the object"),
    Flag("-fstack-usage", Switch(|it, on| it.reports.stack_usage = on), "list each function's stack in NAME.su"),
    Flag("-save-temps --save-temps", Joined(values::intermediate_files), "keep the .i, .s and .o files"),
    Flag("-mstackrealign", Switch(|it, on| it.give_functions(Attributes::REALIGN_STACK, on)), ""),
    Flag("-mred-zone", Switch(|it, on| it.back_end.no_red_zone = !on), ""),
    Flag("--target= -target", Word(|_, _| ()), "the processor and system to compile for, as -dumpmachine names them"),
    Flag("-mtune= -mprefer-vector-width=", Word(|_, _| ()), ""),
    Flag("-m64 -m32 -m16 -mfxsr -mieee-fp", Plain(|_| ()), ""),
    Flag("--param= --param", Word(|_, _| ()), ""),
    Flag("-pipe -no-canonical-prefixes -pass-exit-codes -fno-stack-check -shared-libgcc", Plain(|_| ()), ""),

    // The whole program.
    Flag("-flto", Switch(|it, on| it.lto.is_wanted = Some(on)), "keep IR in objects, and optimize them as one program when linking"),
    Flag("-flto=", Joined(|it, value| it.lto.set(value)), ""),
    Flag("-flto-incremental=", Path(|it, path| it.lto.cache = directory(path).map_or(CacheChoice::Usual, CacheChoice::In)), "the directory for what earlier links have compiled"),
    Flag("-fno-lto-incremental", Plain(|it| it.lto.cache = CacheChoice::None), "use no such directory"),

    // Sanitizers and fuzzers.
    Flag("-fsanitize=", Joined(sanitizers::enable), "check the running program: address, undefined, thread, leak or fuzzer"),
    Flag("-fno-sanitize=", Joined(|it, names| sanitizers::change(&mut it.front_end.checks, names, false)), ""),
    Flag("-fsanitize-recover=", Joined(|it, names| sanitizers::recover(it, names, true)), "go on after a report"),
    Flag("-fno-sanitize-recover=", Joined(|it, names| sanitizers::recover(it, names, false)), ""),
    Flag("-fsanitize-recover", Switch(|it, on| it.front_end.fatal_checks = if on { Checks::NONE } else { Checks::ALL }), ""),
    Flag("-fsanitize-trap=", Joined(|it, names| sanitizers::change(&mut it.front_end.trapping_checks, names, true)), "trap on undefined behaviour, and need no library"),
    Flag("-fno-sanitize-trap=", Joined(|it, names| sanitizers::change(&mut it.front_end.trapping_checks, names, false)), ""),
    Flag("-fsanitize-trap -fsanitize-undefined-trap-on-error", Switch(|it, on| it.front_end.trapping_checks = if on { Checks::ALL } else { Checks::NONE }), ""),
    Flag("-fsanitize-address-use-after-scope", Switch(|it, on| it.front_end.no_scope_checks = !on), ""),
    Flag("-fsanitize-coverage=", Joined(|it, names| sanitizers::trace(it, names, true)), "tell a fuzzer of edges and comparisons"),
    Flag("-fno-sanitize-coverage=", Joined(|it, names| sanitizers::trace(it, names, false)), ""),
    Flag("-static-libasan", Plain(|it| it.link.static_libraries.push("asan")), ""),
    Flag("-static-liblsan", Plain(|it| it.link.static_libraries.push("lsan")), ""),
    Flag("-static-libtsan", Plain(|it| it.link.static_libraries.push("tsan")), ""),
    Flag("-static-libubsan", Plain(|it| it.link.static_libraries.push("ubsan")), ""),

    // Coverage and profiles.
    Flag("--coverage -coverage", Plain(|it| (it.profile.adds_counters, it.profile.writes_notes) = (true, true)), "count what runs, for gcov or 'firth cov'"),
    Flag("-fprofile-arcs", Switch(|it, on| it.profile.adds_counters = on), "count branches, and save the counts in NAME.gcda"),
    Flag("-fcondition-coverage", Switch(|it, on| it.front_end.condition_coverage = on), "record which conditions decide their expressions (MC/DC)"),
    Flag("-fprofile-generate", Switch(|it, on| (it.profile.adds_counters, it.profile.implies_values) = (on, on)), "count branches and values, for -fprofile-use"),
    Flag("-ftest-coverage", Switch(|it, on| it.profile.writes_notes = on), "describe the blocks and lines in NAME.gcno"),
    Flag("-fprofile-generate=", Path(|it, path| (it.profile.adds_counters, it.profile.implies_values, it.profile.directory) = (true, true, directory(path))), ""),
    Flag("-fbranch-probabilities", Switch(|it, on| it.profile.uses_profile = on), "optimize for the counted branches"),
    Flag("-fprofile-use", Switch(|it, on| (it.profile.uses_profile, it.profile.implies_values) = (on, on)), "optimize for the counted branches and values"),
    Flag("-fprofile-use=", Path(|it, path| (it.profile.uses_profile, it.profile.implies_values, it.profile.directory) = (true, true, directory(path))), ""),
    Flag("-fprofile-dir=", Path(|it, path| it.profile.directory = directory(path)), "the directory for the counts"),
    Flag("-fprofile-update=", Joined(values::counter_update), "single, atomic or prefer-atomic"),
    Flag("-fprofile-dump-on-signal", Switch(|it, on| it.profile.survive_signals = on), "save the counts on SIGINT, SIGTERM and SIGHUP"),
    Flag("-fprofile-gcov-version=", Joined(|it, text| text.parse().map(|version| it.profile.version = Some(version))), "the gcov that is to read the files"),
    Flag("-fprofile-partial-training", Switch(|it, on| it.profile.partial_training = on), "code that never ran is not cold"),
    Flag("-freorder-blocks-and-partition", Switch(|it, on| it.back_end.keep_functions_whole = !on), "move code that never ran out of its function"),
    Flag("-fprofile-abs-path", Switch(|it, on| it.profile.absolute_paths = on), ""),
    Flag("-fprofile-correction", Switch(|it, on| it.profile.repairs_quietly = on), "repair inconsistent counts without a warning"),
    Flag("-fprofile-filter-files=", Joined(|it, text| values::patterns(text).map(|all| it.profile.only_files = all)), "REGEX;...: count only in these sources"),
    Flag("-fprofile-exclude-files=", Joined(|it, text| values::patterns(text).map(|all| it.profile.excluded_files = all)), "REGEX;...: do not count in these sources"),
    Flag("-fprofile-note=", Path(|it, path| it.profile.notes_path = directory(path)), "the file for the notes"),
    Flag("-fprofile-prefix-path=", Path(|it, path| it.profile.build_directory = directory(path)), "leave this out of the names in the directory for the counts"),
    Flag("-fprofile-prefix-map=", Joined(values::profile_prefix_map), "OLD=NEW: rename paths in the notes"),
    Flag("-fprofile-reproducible=", Joined(values::reproducible_profile), "serial, parallel-runs or multithreaded"),
    Flag("-fprofile-values -fvpt", Switch(|it, on| it.profile.values = Some(on)), "profile values too, or use their profile"),

    // Assembling and linking.
    Flag("-Wa,", List(|it, flag| it.assembler_flags.push(flag.into())), "flags for the assembler"),
    Flag("-Xassembler", Path(|it, flag| it.assembler_flags.push(flag.into())), ""),
    Flag("-Wl,", List(|it, flag| it.pass_to_linker(flag)), "flags for the linker"),
    Flag("-Xlinker", Path(|it, flag| it.pass_to_linker(flag)), ""),
    Flag("-l", Path(library), "link with a library"),
    Flag("-L", Path(|it, path| it.paths.libraries.push(path)), "a directory of libraries"),
    Flag("-B", Path(|it, path| it.paths.prefixes.push(path)), "a directory of programs and start-up files"),
    Flag("-T", Path(|it, script| pass_on(it, "-T", script)), ""),
    Flag("-u", Path(|it, symbol| pass_on(it, "--undefined=", symbol)), ""),
    Flag("-e --entry=", Path(|it, symbol| pass_on(it, "--entry=", symbol)), ""),
    Flag("-z", Path(|it, keyword| pass_on(it, "-z", keyword)), ""),
    Flag("-s", Plain(|it| it.pass_to_linker("-s")), ""),
    Flag("-rdynamic -export-dynamic", Plain(|it| it.pass_to_linker("--export-dynamic")), ""),
    Flag("-shared --shared", Plain(|it| it.link.is_shared = true), "link a shared library"),
    Flag("-static --static", Plain(|it| it.link.is_static = true), "link without shared libraries"),
    Flag("-static-pie", Plain(|it| (it.link.is_static, it.link.is_static_pie) = (true, true)), ""),
    Flag("-pie", Plain(|it| it.link.no_pie = false), ""),
    Flag("-no-pie", Plain(|it| it.link.no_pie = true), "link an executable at a fixed address"),
    Flag("-r", Plain(|it| it.link.is_partial = true), ""),
    Flag("-nostartfiles", Plain(|it| it.link.no_start_files = true), ""),
    Flag("-nodefaultlibs", Plain(|it| it.link.no_default_libraries = true), ""),
    Flag("-nostdlib", Plain(|it| (it.link.no_start_files, it.link.no_default_libraries) = (true, true)), "link nothing but the inputs"),
    Flag("-nolibc", Plain(|it| it.link.no_libc = true), ""),
    Flag("-static-libgcc", Plain(|it| it.link.static_libgcc = true), ""),
    Flag("-pthread", Plain(|it| it.uses_threads = true), "compile and link for POSIX threads"),
    Flag("-fuse-ld=", Word(|it, name| it.link.linker = Some(name)), "bfd, gold, lld, mold or a path"),

    // Looking inside the compiler.
    Flag("-fthreads=", Number(|it, count| it.threads = Some(Threads::exactly(count as usize))), "how many threads to compile on"),
    Flag("-fverify", Switch(|it, on| it.back_end.verify = on), "check the IR after each pass, and each allocation"),
    Flag("-ftime-report", Plain(|it| it.reports.times = true), "print the time of each phase and pass"),
    Flag("-fopt-bisect-limit=", Number(|it, count| it.back_end.bisect_limit = Some(count)), "skip optional steps after this many"),
    Flag("-fdisable-pass=", List(|it, name| it.back_end.disabled_passes.push(name.into())), "skip these passes"),
    Flag("-fdelete-null-pointer-checks", Switch(|it, on| (it.back_end.null_is_valid, it.front_end.null_is_valid) = (!on, !on)), "an access proves that a pointer is not null"),
    Flag("-fif-conversion", Switch(|it, on| it.allow_pass("if-convert", on)), "turn branches into selects"),
    Flag("-finline", Switch(|it, on| it.allow_pass("inline", on)), ""),
    Flag("-funroll-loops", Switch(|it, on| it.unroll_loops(on)), "unroll larger loops too"),
    Flag("-ftree-vectorize", Switch(|it, on| ["vectorize-loops", "vectorize-blocks"].iter().for_each(|pass| it.allow_pass(pass, on))), ""),
    Flag("-ftree-loop-vectorize", Switch(|it, on| it.allow_pass("vectorize-loops", on)), ""),
    Flag("-ftree-slp-vectorize", Switch(|it, on| it.allow_pass("vectorize-blocks", on)), ""),
    Flag("-ftree-loop-distribute-patterns", Switch(|it, on| it.allow_pass("replace-loops", on)), ""),
    Flag("-fdump-ir-after=", List(|it, name| it.back_end.dump_after.push(name.into())), "print the IR after these passes, or after all"),
    Flag("-Rpass=", Joined(|it, text| values::pattern(text).map(|passes| it.reports.passed = passes)), "report what the matching passes did"),
    Flag("-Rpass-missed=", Joined(|it, text| values::pattern(text).map(|passes| it.reports.missed = passes)), "report what they could not do"),

    // Questions.
    Flag("-v --verbose", Plain(|it| it.is_verbose = true), "print the search path and the commands run"),
    Flag("-###", Plain(|it| (it.is_verbose, it.is_dry_run) = (true, true)), "print the commands and run none"),
    Flag("--version", Plain(|it| it.queries.push(Query::Version)), "print the version"),
    Flag("--help", Plain(|it| it.queries.push(Query::Help)), "print this list"),
    Flag("-dumpversion", Plain(|it| it.queries.push(Query::Fixed("12"))), ""),
    Flag("-dumpfullversion", Plain(|it| it.queries.push(Query::Fixed(crate::query::GCC_VERSION))), ""),
    Flag("-dumpmachine -print-multiarch --print-multiarch", Plain(|it| it.queries.push(Query::Fixed(it.back_end.target.triple()))), ""),
    Flag("-print-multi-directory --print-multi-directory", Plain(|it| it.queries.push(Query::Fixed("."))), ""),
    Flag("-print-multi-lib --print-multi-lib", Plain(|it| it.queries.push(Query::Fixed(".;"))), ""),
    Flag("-print-multi-os-directory --print-multi-os-directory", Plain(|it| it.queries.push(Query::Fixed("../lib"))), ""),
    Flag("-print-sysroot --print-sysroot", Plain(|it| it.queries.push(Query::Sysroot)), ""),
    Flag("-print-search-dirs --print-search-dirs", Plain(|it| it.queries.push(Query::SearchDirectories)), ""),
    Flag("-print-libgcc-file-name --print-libgcc-file-name", Plain(|it| it.queries.push(Query::File("libgcc.a".into()))), ""),
    Flag("-print-file-name= --print-file-name= --print-file-name", Word(|it, name| it.queries.push(Query::File(name))), ""),
    Flag("-print-prog-name= --print-prog-name= --print-prog-name", Word(|it, name| it.queries.push(Query::Program(name))), ""),
];

/// Flags that Firth cannot honour, and what it lacks for them.
pub(super) const REFUSED: &[(&str, &str)] = &[
    ("-fprofile-info-section -fprofile-info-section=", "counts without its runtime"),
    ("-fauto-profile -fauto-profile=", "sampled profiles; see -fprofile-generate"),
    ("-fpath-coverage", "coverage of paths; see -fcondition-coverage"),
    ("-fopenmp -fopenacc", "OpenMP or OpenACC"),
    ("-mx32", "targets of fewer than 64 bits"),
    ("-fno-inline-atomics", "way to leave atomic operations to a library"),
    ("-fnon-call-exceptions", "exceptions but those that calls throw"),
    ("-fstack-check -fstack-check= -fsplit-stack", "such checks of the stack; see -fstack-clash-protection"),
    ("-funsigned-bitfields -fno-signed-bitfields", "layout but that of System V"),
    ("-fplan9-extensions -traditional -traditional-cpp", "such dialect"),
    ("-fplugin= -specs= --specs=", "plug-ins, and knows only the spec files of Debian's and Fedora's build flags"),
    ("-emit-llvm", "LLVM IR; see --emit-ir"),
];
