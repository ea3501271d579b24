//! The options that the attribute `optimize` and `#pragma GCC optimize` give to a function.
//!
//! As on the command line, one that changes the program's meaning or promises safety is honoured or refused, and so is
//! one that names a level or a pass that Firth has. The others tune passes of GCC's, and have no effect.

use firth::ir::{Override, Switches};
use firth::{Level, StackProtector};

use crate::options::Options;

/// What changes the layout of types or the whole object, and so cannot hold for a part of a file.
const WHOLE_FILE_ONLY: [&str; 4] = ["non-call-exceptions", "short-enums", "pack-struct", "single-precision-constant"];

/// Each option with a switch, and whether it turns that on. `no-` in front does the opposite.
const SWITCHES: [(&str, Switches, bool); 8] = [
    ("delete-null-pointer-checks", Switches::NULL_IS_VALID, false),
    ("jump-tables", Switches::AVOID_JUMP_TABLES, false),
    ("omit-frame-pointer", Switches::FRAME_POINTER, false),
    ("optimize-sibling-calls", Switches::AVOID_TAIL_CALLS, false),
    ("stack-clash-protection", Switches::PROBE_STACK, true),
    ("tree-loop-distribute-patterns", Switches::KEEP_LOOPS, false),
    ("unroll-loops", Switches::UNROLL_EAGERLY, true),
    ("unroll-all-loops", Switches::UNROLL_EAGERLY, true),
];

/// Each option with a pass that it allows, and that `no-` in front skips.
const PASSES: [(&str, &str); 10] = [
    ("if-conversion", "if-convert"),
    ("inline", "inline"),
    ("tree-dse", "remove-dead-stores"),
    ("tree-loop-vectorize", "vectorize-loops"),
    ("tree-slp-vectorize", "vectorize-blocks"),
    ("tree-vectorize", "vectorize-loops"),
    ("tree-vectorize", "vectorize-blocks"),
    ("unroll-loops", "unroll-loops"),
    ("unroll-loops", "unroll-partially"),
    ("unroll-loops", "unroll-and-jam"),
];

/// The options of a list, without their `-f` or `-`.
fn each(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).map(|option| option.strip_prefix("-f").unwrap_or(option.trim_start_matches('-')))
}

/// Applies those options that the parser must know of. They only restrict it, so they may as well hold for the rest of
/// the file. The error is an option that cannot be given here.
pub(crate) fn restrict<'a>(options: &mut Options, list: &'a str) -> Result<(), &'a str> {
    for option in each(list) {
        match option {
            "rounding-math" => options.rounding_math = true,
            "trapping-math" => options.no_trapping_math = false,
            "signaling-nans" => options.signaling_nans = true,
            "exceptions" => options.exceptions = true,
            "no-delete-null-pointer-checks" => options.null_is_valid = true,
            _ if WHOLE_FILE_ONLY.contains(&option) => return Err(option),
            _ => {}
        }
    }
    Ok(())
}

/// The front end's options for a function, and what the library is to be told.
pub(crate) fn resolve(file: &Options, list: &str) -> (Options, Vec<Override>) {
    let (mut options, mut overrides) = (file.clone(), Vec::new());
    for option in each(list) {
        let (name, is_on) = option.strip_prefix("no-").map_or((option, true), |name| (name, false));
        let switch = |switches, is_on| if is_on { Override::On(switches) } else { Override::Off(switches) };
        if let Some(level) = level(option) {
            options.optimize = level != Level::O0;
            overrides.push(Override::Level(level));
            overrides.extend((level == Level::O0).then_some(Override::On(Switches::FRAME_POINTER)));
        }
        match name {
            "wrapv" => options.wrapv = is_on,
            "trapv" => options.set_trapv(is_on),
            "strict-overflow" => options.wrapv = !is_on,
            "strict-aliasing" => options.no_strict_aliasing = !is_on,
            "math-errno" => options.no_math_errno = !is_on,
            "trapping-math" => options.no_trapping_math = !is_on,
            "fast-math" | "Ofast" => {
                (options.fast_math, options.no_trapping_math, options.no_math_errno) = (is_on, is_on, is_on);
                overrides.extend((!is_on).then_some(Override::Off(Switches::FUSE_FLOATS)));
            }
            "finite-math-only" | "unsafe-math-optimizations" | "associative-math" | "reciprocal-math" => {
                options.fast_math &= is_on
            }
            "signed-zeros" => options.fast_math &= !is_on,
            "stack-protector" | "stack-protector-strong" | "stack-protector-all" => {
                let kind = if name.ends_with("all") { StackProtector::All } else { StackProtector::Strong };
                options.protects_stack = is_on;
                overrides.push(Override::StackProtector(if is_on { kind } else { StackProtector::Off }));
            }
            _ => {}
        }
        match name.split_once('=') {
            Some(("fp-contract", mode)) => overrides.push(switch(Switches::FUSE_FLOATS, mode == "fast")),
            Some(("stack-reuse", what)) => options.no_stack_reuse = what != "all",
            Some(("trivial-auto-var-init", "zero")) => options.filler = Some(0),
            Some(("trivial-auto-var-init", "pattern")) => options.filler = Some(0xfe),
            Some(("trivial-auto-var-init", _)) => options.filler = None,
            _ => {}
        }
        overrides.extend(SWITCHES.iter().filter(|row| row.0 == name).map(|row| switch(row.1, row.2 == is_on)));
        let passes = PASSES.iter().filter(|row| row.0 == name).map(|row| row.1.to_owned());
        overrides.extend(passes.map(if is_on { Override::Allow } else { Override::Skip }));
    }
    (options, overrides)
}

/// The level that `O2`, or just `2`, names.
fn level(option: &str) -> Option<Level> {
    match option.strip_prefix('O').or_else(|| option.parse::<u32>().is_ok().then_some(option))? {
        "0" => Some(Level::O0),
        "" | "1" | "g" => Some(Level::O1),
        "2" => Some(Level::O2),
        "s" | "z" => Some(Level::Os),
        other => (other == "fast" || other.parse::<u32>().is_ok()).then_some(Level::O3),
    }
}
