//! Reads a command line in GCC's syntax, by looking each flag up in a table.

pub mod response_file;
mod spec_files;
mod table;
mod values;
mod x86_64;

pub use x86_64::BASELINE_PROCESSOR;

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use firth_c::suggest;
use table::{FLAGS, REFUSED};
use x86_64::{FLAGS as MACHINE_FLAGS, REFUSED as MACHINE_REFUSED, narrow};

use crate::failure::{Failure, Result};
use crate::invocation::{Input, Invocation, Language};

/// The names of GCC's warnings, each without its `-W`. Those that Firth does not have are accepted all the same.
const GCC_WARNINGS: &str = include_str!("gcc_warnings.txt");
/// GCC's flags that tune its optimizer or its messages, each without its `-f`. No program can tell that they are ignored.
const GCC_TUNING: &str = include_str!("gcc_tuning.txt");

/// GCC's flags that only concern C++. Builds that mix the languages pass them to both compilers, and get a warning.
const GCC_CXX: &str = include_str!("gcc_cxx.txt");

/// The width of the first column of `--help`. A flag that would fill it gets a line of its own.
const USAGE_WIDTH: usize = 32;

const EXAMPLES: &str = "
Examples:
  firthcc -O2 main.c util.c -o program    Compile and link
  firthcc -O2 -g -c util.c                Compile to util.o, with debug information
  firthcc --coverage main.c -o program    Count what runs, for `firth cov report`
  make CC=firthcc                         Build a project
";

/// A row of the table: the spellings, separated by spaces; what the flag does; and its line of help, if it has one.
struct Flag(&'static str, Action, &'static str);

#[derive(Clone, Copy)]
enum Action {
    Plain(fn(&mut Invocation)),
    /// `-fname` or `-fno-name`, and likewise with `-m`.
    Switch(fn(&mut Invocation, bool)),
    /// The value follows in the same argument, and may be empty. The error says what would be valid.
    Joined(fn(&mut Invocation, &str) -> Valid),
    /// The value follows in the same argument or the next.
    Text(fn(&mut Invocation, &str) -> Valid),
    /// As `Text`, where every value is valid.
    Word(fn(&mut Invocation, String)),
    /// As `Text`, for a whole number.
    Number(fn(&mut Invocation, u32)),
    /// As `Text`, for values separated by commas.
    List(fn(&mut Invocation, &str)),
    /// As `Text`, for a value that need not be UTF-8.
    Path(fn(&mut Invocation, PathBuf)),
}

type Valid = std::result::Result<(), String>;

pub fn parse(arguments: Vec<OsString>) -> Result<Invocation> {
    let mut invocation = Invocation::default();
    invocation.back_end.level = firth::Level::O0;
    let arguments = spec_files::expand(response_file::expand(arguments)?);
    choose_target(&mut invocation, &arguments).map_err(Failure::new)?;
    invocation.narrow_mode = narrow::chosen_mode(&invocation, &arguments);
    apply_all(&mut invocation, arguments).map_err(Failure::new)?;
    narrow::settle(&mut invocation).map_err(Failure::new)?;
    settle_output(&mut invocation).map_err(Failure::new)?;
    crate::sanitizers::settle(&mut invocation).map_err(Failure::new)?;
    // Without a frame pointer, gdb's `step` stops before the parameters are in their places.
    let omits_frame_pointer = invocation.omits_frame_pointer.unwrap_or(invocation.back_end.level != firth::Level::O0);
    invocation.back_end.keep_frame_pointer = !omits_frame_pointer;
    let traps = invocation.trapping_math.unwrap_or(!invocation.is_fastest);
    invocation.front_end.no_trapping_math = !traps;
    invocation.front_end.fast_math = invocation.fast_math.unwrap_or(invocation.is_fastest) && !traps;
    // With `-flto` the program is all the files of the link.
    invocation.front_end.is_whole_program &= !invocation.lto.is_on();
    invocation.link.flushes_denormals |= invocation.is_fastest;
    invocation.front_end.no_math_errno = invocation.math_errno.map_or(invocation.is_fastest, |is_set| !is_set);
    Ok(invocation)
}

/// Obeys the last `--target=`. It comes first, as the defaults and the `-m` flags depend on it.
fn choose_target(invocation: &mut Invocation, arguments: &[OsString]) -> Valid {
    let named = |(place, argument): (usize, &OsString)| match argument.to_str()? {
        "-target" => arguments.get(place + 1)?.to_str().map(str::to_owned),
        other => other.strip_prefix("--target=").map(str::to_owned),
    };
    if let Some(triple) = arguments.iter().enumerate().rev().find_map(named) {
        invocation.back_end.target = target_named(&triple)?;
    }
    invocation.paths.target = invocation.back_end.target;
    invocation.front_end.unsigned_char = !invocation.back_end.target.description().char_is_signed;
    Ok(())
}

/// The target that `triple` names, or a message that lists those that there are.
pub fn target_named(triple: &str) -> std::result::Result<firth::Target, String> {
    let known = || Vec::from_iter(firth::Target::all().map(firth::Target::triple)).join(" and ");
    let unknown = || format!("'{}' is not a target that Firth knows; it has {}", triple.escape_debug(), known());
    firth::Target::named(triple).ok_or_else(unknown)
}

/// Draws the conclusions about the object and its code that depend on several flags.
fn settle_output(invocation: &mut Invocation) -> Valid {
    let target = invocation.back_end.target;
    (invocation.front_end.target, invocation.front_end.preprocessor.target) = (target, target);
    if !target.description().has_instruction_sets && !invocation.back_end.conventions.are_portable() {
        return Err(format!("'-fcf-protection' is not supported for {}; see '-mbranch-protection'", target.triple()));
    }
    let (conventions, object) = (invocation.back_end.conventions, &mut invocation.back_end.object);
    let needs_tables = invocation.wants_unwind_tables || invocation.front_end.exceptions;
    object.no_unwind_tables = invocation.no_asynchronous_unwinding && !needs_tables;
    for flags in [&mut object.flags_in_section, &mut object.flags_in_debug_info].into_iter().flatten() {
        *flags = invocation.code_flags.join(" ");
    }
    let is_described = invocation.back_end.debug_info && invocation.sources().next().is_some();
    if is_described && invocation.back_end.object.dwarf_version.is_some_and(|it| it < 4) {
        let flags = [("-gsplit-dwarf", invocation.splits_dwarf), ("-gstrict-dwarf", invocation.is_strict_dwarf)];
        if let Some((flag, _)) = flags.iter().find(|flag| flag.1) {
            return Err(format!("'{flag}' is not supported before DWARF 4, whose additions Firth needs"));
        }
    }
    if conventions.needs_fixed_addresses() && invocation.relocation_model != firth::ir::RelocationModel::Static {
        return Err("this code model is not position-independent; add '-fno-pie'".into());
    }
    invocation.front_end.has_narrow_stack = conventions.has_narrow_stack();
    invocation.front_end.no_vector_registers = !conventions.has_vector_registers();
    if conventions.avoids_jump_tables() {
        invocation.give_functions(firth::ir::Attributes::NO_JUMP_TABLES, true);
    }
    Ok(())
}

/// Whether a flag shapes the code, and names nothing that differs from one build to the next.
fn is_worth_recording(flag: &str) -> bool {
    const SHAPING: &str = "-O* -f* -m* -g* -std= -ansi -p -pg";
    const INCIDENTAL: &str = "-fdiagnostics-* -fno-diagnostics-* -fdump-* -fthreads= -frecord-gcc-switches \
        -grecord-gcc-switches -ffile-prefix-map= -fdebug-prefix-map= -fmacro-prefix-map=";
    lists(SHAPING, flag) && !lists(INCIDENTAL, flag)
}

fn apply_all(invocation: &mut Invocation, arguments: Vec<OsString>) -> Valid {
    let mut arguments = arguments.into_iter();
    while let Some(argument) = arguments.next() {
        match argument.as_bytes() {
            [b'-', _, ..] => apply(invocation, &argument, &mut arguments)?,
            _ => add_operand(invocation, argument.into())?,
        }
    }
    Ok(())
}

fn apply(invocation: &mut Invocation, argument: &OsStr, rest: &mut impl Iterator<Item = OsString>) -> Valid {
    let text = argument.to_string_lossy();
    let target = invocation.back_end.target;
    if !target.description().has_instruction_sets {
        match text.strip_prefix("-m").or(text.strip_prefix("-f")).map(|setting| target.with(setting)) {
            Some(Some(target)) => {
                invocation.back_end.target = target;
                invocation.code_flags.push(text.into_owned());
                return Ok(());
            }
            Some(None) if text.starts_with("-m") => {
                return Err(format!("'{text}' is not supported for {}", target.triple()));
            }
            _ if text == "-fcf-protection=none" => return Ok(()),
            _ => {}
        }
    }
    if invocation.narrow_mode.is_some() && text.starts_with("-m") {
        return Ok(());
    }
    if let Some((_, what)) =
        REFUSED.iter().chain(MACHINE_REFUSED).find(|(flags, _)| flags.split(' ').any(|flag| is_listed_as(&text, flag)))
    {
        return Err(format!("'{text}' is not supported: Firth has no {what}"));
    }
    if text.starts_with("-fno-") && lists(GCC_CXX, &text.replacen("no-", "", 1)) || lists(GCC_CXX, &text) {
        invocation.foreign_flags.push(text.into_owned());
        return Ok(());
    }
    if is_worth_recording(&text) {
        invocation.code_flags.push(text.to_string());
    }
    let Some((name, action)) = find(&text) else {
        let tuning = text.strip_prefix("-fno-").or(text.strip_prefix("-f"));
        return if tuning.is_some_and(|name| lists(GCC_TUNING, name)) { Ok(()) } else { Err(unknown(&text)) };
    };
    let joined = OsStr::from_bytes(&argument.as_bytes()[name.len()..]);
    let mut value = || match joined.is_empty() && !name.ends_with('=') {
        true => rest.next().ok_or_else(|| format!("'{name}' needs a value")),
        false => Ok(joined.to_owned()),
    };
    let utf8 = |value: OsString| value.into_string().map_err(|_| format!("the value of '{name}' is not in UTF-8"));
    let check = |set: fn(&mut Invocation, &str) -> Valid, invocation: &mut Invocation, value: String| {
        set(invocation, &value).map_err(|problem| problem.replace("{flag}", &format!("{name}{value}")))
    };
    match action {
        Action::Plain(set) => set(invocation),
        Action::Switch(set) => set(invocation, joined.is_empty()),
        Action::Joined(set) => check(set, invocation, utf8(joined.to_owned())?)?,
        Action::Text(set) => check(set, invocation, utf8(value()?)?)?,
        Action::Word(set) => set(invocation, utf8(value()?)?),
        Action::Number(set) => {
            set(invocation, utf8(value()?)?.parse().or(Err(format!("'{text}' needs a whole number")))?)
        }
        Action::List(set) => utf8(value()?)?.split(',').for_each(|item| set(invocation, item)),
        Action::Path(set) => set(invocation, value()?.into()),
    }
    Ok(())
}

/// The longest spelling in the table that `argument` matches.
fn find(argument: &str) -> Option<(&'static str, Action)> {
    let negated = argument.get(2..).and_then(|rest| rest.strip_prefix("no-"));
    let matches = |&(name, action): &(&str, Action)| match action {
        Action::Plain(_) => argument == name,
        Action::Switch(_) => argument == name || negated == Some(&name[2..]) && argument[..2] == name[..2],
        _ => argument.starts_with(name),
    };
    spellings().filter(matches).max_by_key(|(name, _)| name.len())
}

fn spellings() -> impl Iterator<Item = (&'static str, Action)> {
    static SPELLINGS: LazyLock<Vec<(&str, Action)>> = LazyLock::new(|| {
        FLAGS
            .iter()
            .chain(MACHINE_FLAGS)
            .flat_map(|Flag(names, action, _)| names.split_ascii_whitespace().map(|name| (name, *action)))
            .collect()
    });
    SPELLINGS.iter().copied()
}

/// An entry that ends in `=` or `*` stands for everything that begins so.
fn is_listed_as(name: &str, entry: &str) -> bool {
    if entry.ends_with(['=', '*']) { name.starts_with(entry.trim_end_matches('*')) } else { name == entry }
}

fn lists(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| is_listed_as(name, entry))
}

fn unknown(flag: &str) -> String {
    let (name, value) = flag.split_at(flag.find('=').map_or(flag.len(), |equals| equals + 1));
    let listed = |prefix, list: &'static str| list.split_ascii_whitespace().map(move |name| format!("{prefix}{name}"));
    let mut known: Vec<String> = spellings().map(|(name, _)| name.to_owned()).collect();
    known.extend(listed("-W", GCC_WARNINGS).chain(listed("-f", GCC_TUNING)));
    known.extend(known.clone().iter().filter_map(|name| Some(format!("-fno-{}", name.strip_prefix("-f")?))));
    let closest = suggest::closest(name, known.iter().map(String::as_str));
    let hint = match closest {
        Some(name) if name.ends_with('=') => format!("did you mean '{name}{value}'?"),
        Some(name) => format!("did you mean '{name}'?"),
        None => "see 'firthcc --help'".to_owned(),
    };
    format!("unrecognized command-line option '{flag}'; {hint}")
}

fn add_operand(invocation: &mut Invocation, path: PathBuf) -> Valid {
    let by_extension = match path.extension().and_then(OsStr::to_str).unwrap_or_default() {
        _ if invocation.language.is_some() => invocation.language,
        _ if path.as_os_str() == "-" => Some(Language::C),
        "c" => Some(Language::C),
        "h" => Some(Language::Header),
        "i" => Some(Language::PreprocessedC),
        "s" => Some(Language::Assembly),
        "S" | "sx" => Some(Language::AssemblyToPreprocess),
        "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP" | "ii" | "hpp" | "m" | "mm" | "f" | "f90" => {
            return Err(format!("'{}' is not C or assembly, which are all that Firth compiles", path.display()));
        }
        "fir" => return Err(format!("'{}' is IR text; 'firth compile' makes an object of it", path.display())),
        _ => None,
    };
    invocation.inputs.push(match by_extension {
        Some(language) => Input::Source(path, language),
        None => Input::LinkerFile(path),
    });
    Ok(())
}

/// The text of `--help`.
pub fn help() -> String {
    let mut text =
        "Usage: firthcc [options] file...\n\nCompiles C, assembles and links, with GCC's options.\n\n".to_owned();
    for Flag(names, action, help) in FLAGS.iter().chain(MACHINE_FLAGS).filter(|flag| !flag.2.is_empty()) {
        let name = names.split(' ').next().unwrap_or_default();
        let usage = match action {
            Action::Plain(_) => name.to_owned(),
            Action::Switch(_) => format!("{}[no-]{}", &name[..2], &name[2..]),
            Action::Text(_) | Action::Word(_) | Action::Path(_) if !name.ends_with('=') => format!("{name} ..."),
            _ => format!("{name}..."),
        };
        let usage = if usage.len() < USAGE_WIDTH { usage } else { format!("{usage}\n  {:USAGE_WIDTH$}", "") };
        writeln!(text, "  {usage:USAGE_WIDTH$}{help}").expect("a string takes any text");
    }
    text + EXAMPLES
}
