//! The flags of sanitizers and fuzzers, and the libraries that they need.

use std::ffi::OsString;
use std::path::PathBuf;

use firth_c::sanitizers::Checks;

use crate::failure::Result;
use crate::invocation::Invocation;
use crate::toolchain;

type Valid = std::result::Result<(), String>;

/// Each library, with what needs it, and whether it must start before anything else.
const LIBRARIES: [(Checks, &str, bool); 4] = [
    (Checks::ADDRESS, "asan", true),
    (Checks::THREAD, "tsan", true),
    (Checks::LEAK, "lsan", true),
    (Checks::OF_LANGUAGE, "ubsan", false),
];

/// Adds the checks in a list of names to a set, or takes them out of it.
pub fn change(set: &mut Checks, names: &str, adds: bool) -> Valid {
    for name in names.split(',') {
        let valid =
            "Firth has address, thread, leak, fuzzer, undefined, and each of GCC's checks for undefined behaviour";
        let checks = Checks::named(name).ok_or(valid)?;
        *set = if adds { *set | checks } else { set.without(checks) };
    }
    Ok(())
}

pub fn enable(it: &mut Invocation, names: &str) -> Valid {
    if names.split(',').any(|name| name == "all") {
        return Err("name the sanitizers, since some exclude others".into());
    }
    change(&mut it.front_end.checks, names, true)
}

pub fn recover(it: &mut Invocation, names: &str, is_on: bool) -> Valid {
    change(&mut it.recovering_checks, names, is_on)?;
    change(&mut it.front_end.fatal_checks, names, !is_on)
}

/// `-fsanitize-coverage=` and its opposite.
pub fn trace(it: &mut Invocation, names: &str, is_on: bool) -> Valid {
    let sanitizers = &mut it.back_end.sanitizers;
    for name in names.split(',') {
        match name {
            "trace-pc" => sanitizers.edge_calls = is_on,
            "trace-pc-guard" => sanitizers.edge_guards = is_on,
            "inline-8bit-counters" => sanitizers.edge_counters = is_on,
            "trace-cmp" => sanitizers.comparisons = is_on,
            "edge" => {}
            _ => return Err("Firth has trace-pc, trace-pc-guard, inline-8bit-counters and trace-cmp".into()),
        }
    }
    Ok(())
}

/// Tells the library what the flags have come to.
pub fn settle(it: &mut Invocation) -> Valid {
    let (checks, sanitizers) = (it.front_end.checks, &mut it.back_end.sanitizers);
    if checks.has(Checks::THREAD) && checks.has(Checks::ADDRESS | Checks::LEAK) {
        return Err("'-fsanitize=thread' cannot be combined with 'address' or 'leak'".into());
    }
    if checks.has(Checks::ADDRESS | Checks::THREAD) && (it.link.is_static || it.link.is_static_pie) {
        return Err("'-static' cannot be combined with '-fsanitize=address' or '-fsanitize=thread'".into());
    }
    if checks.has(Checks::POINTER_COMPARE | Checks::POINTER_SUBTRACT) && !checks.has(Checks::ADDRESS) {
        return Err("'pointer-compare' and 'pointer-subtract' need '-fsanitize=address'".into());
    }
    (sanitizers.addresses, sanitizers.races) = (checks.has(Checks::ADDRESS), checks.has(Checks::THREAD));
    sanitizers.recover = it.recovering_checks.has(Checks::ADDRESS);
    sanitizers.edge_counters |= checks.has(Checks::COVERAGE);
    sanitizers.comparisons |= checks.has(Checks::COVERAGE);
    if sanitizers.edge_counters || sanitizers.edge_guards || sanitizers.edge_calls || sanitizers.comparisons {
        it.front_end.checks = checks | Checks::COVERAGE;
    }
    // An access that has no check of its own must not argue that of an argument away.
    it.back_end.null_is_valid |=
        checks.has(Checks::NONNULL_ARGUMENT | Checks::NONNULL_RESULT) && !checks.has(Checks::NULL);
    Ok(())
}

/// What the linker gets before the inputs, and after them.
pub fn linker_inputs(it: &Invocation, library_path: &[PathBuf]) -> Result<[Vec<OsString>; 2]> {
    let (options, [mut before, mut after]) = (&it.link, [Vec::new(), Vec::new()]);
    let mut checks = it.front_end.checks.without(it.front_end.trapping_checks & Checks::OF_LANGUAGE);
    if checks.has(Checks::ADDRESS) {
        checks = checks.without(Checks::LEAK);
    }
    let find = |name: String| {
        let path = toolchain::find_file(library_path, &name);
        path.map(OsString::from).ok_or_else(|| toolchain::missing(&name, Some(&it.paths.package("libgcc-12-dev"))))
    };
    for (_, name, starts_first) in LIBRARIES.into_iter().filter(|row| checks.has(row.0)) {
        let is_static = options.is_static || options.static_libraries.contains(&name);
        let list = if starts_first { &mut before } else { &mut after };
        if starts_first && !options.is_shared {
            list.push(find(format!("lib{name}_preinit.o"))?);
        }
        if !is_static {
            list.extend([
                "--push-state".into(),
                "--no-as-needed".into(),
                find(format!("lib{name}.so"))?,
                "--pop-state".into(),
            ]);
        } else if !options.is_shared {
            let (library, is_whole) =
                (find(format!("lib{name}.a"))?, if starts_first { "--whole-archive" } else { "--no-whole-archive" });
            list.extend([is_whole.into(), library, "--no-whole-archive".into()]);
            after.extend(["-ldl", "-lrt", "-lpthread", "-lm"].map(OsString::from));
        }
    }
    if checks.has(Checks::FUZZER) && !options.is_shared {
        after.extend([fuzzer_library(it)?.into(), "-l:libstdc++.so.6".into(), "-lpthread".into(), "-lm".into()]);
    }
    Ok([before, after])
}

/// libFuzzer, which has the program's `main`, from the newest LLVM that is installed.
fn fuzzer_library(it: &Invocation) -> Result<PathBuf> {
    let root = it.paths.sysroot.to_string_lossy();
    let patterns = [
        format!("lib/clang/*/lib/linux/libclang_rt.fuzzer-{}.a", it.back_end.target.processor()),
        "lib/libFuzzer.a".into(),
    ];
    let found = |pattern: &String| {
        glob::glob(&format!("{}/usr/lib/llvm-*/{pattern}", glob::Pattern::escape(&root))).ok()?.flatten().last()
    };
    patterns.iter().find_map(found).ok_or_else(|| toolchain::missing("libFuzzer.a", Some("libfuzzer-19-dev")))
}
