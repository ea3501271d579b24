//! Runs each file of `cases/`. Its comments say what to do:
//!
//! - `; passes: a,b` runs those passes in place of the pipeline;
//! - `; check: text` finds the text in the printed result, after what the last `check` found;
//! - `; not: text` wants no such text between the `check`s around it;
//! - `; keeps: f` wants that function to come out as it does without the passes;
//! - `; run: f 1 2` wants the function to do the same with these arguments before and after.

use std::fs;
use std::path::{Path, PathBuf};

use firth_ir::text::parse;
use firth_ir::verify::{Stage, verify_module};
use firth_opt::{Options, pipeline};

use crate::{behaviour, only, optimized};

fn check(source: &str) -> Result<(), String> {
    let directives = || source.lines().filter_map(|line| line.trim_start().strip_prefix("; ")?.split_once(": "));
    if !directives().any(|(kind, _)| matches!(kind, "check" | "not" | "keeps" | "run")) {
        return Err("it checks nothing".to_owned());
    }
    let before = parse(source).map_err(|error| error.to_string())?;
    verify_module(&before, Stage::Built).map_err(|error| error.to_string())?;
    let passes = directives().find(|directive| directive.0 == "passes");
    let mut options = passes.map_or_else(Options::default, |(_, names)| only(&names.split(',').collect::<Vec<_>>()));
    // A sanitizer's pass does nothing unless it is asked for.
    let runs = |name| passes.is_some_and(|(_, names)| names.contains(name));
    (options.sanitizers.addresses, options.sanitizers.races) = (runs("check-addresses"), runs("check-races"));
    (options.sanitizers.edge_guards, options.sanitizers.comparisons) = [runs("trace-for-fuzzers"); 2].into();
    let after = optimized(&before, options);
    let text = after.to_string();
    let (mut rest, mut forbidden) = (text.as_str(), Vec::new());
    for (kind, wanted) in directives().map(Some).chain([None]).map(Option::unwrap_or_default) {
        match kind {
            "not" => forbidden.push(wanted),
            "check" | "" => {
                let parts = if kind.is_empty() { Some((rest, "")) } else { rest.split_once(wanted) };
                let (skipped, later) = parts.ok_or(format!("`{wanted}` is missing from\n{text}"))?;
                if let Some(found) = forbidden.drain(..).find(|&unwanted| skipped.contains(unwanted)) {
                    return Err(format!("`{found}` is in\n{text}"));
                }
                rest = later;
            }
            "keeps" => {
                let untouched = optimized(&before, only(&[])).to_string();
                if definition(&text, wanted).ok_or(format!("there is no `{wanted}`"))?
                    != definition(&untouched, wanted).unwrap_or("")
                {
                    return Err(format!("`{wanted}` has changed in\n{text}"));
                }
            }
            "run" => {
                let (name, args) = wanted.split_once(' ').unwrap_or((wanted, ""));
                let args: Vec<_> =
                    args.split_whitespace().map(|arg| Some(arg.parse::<i128>().unwrap() as u128)).collect();
                let (expected, got) = (behaviour(&before, name, &args, None), behaviour(&after, name, &args, None));
                if expected.outcome.is_err() || !got.refines(&expected) {
                    return Err(format!("`{wanted}` gave {expected:?}, and then {got:?} from\n{text}"));
                }
            }
            // Prose has spaces, so one word is a misspelt directive.
            _ if kind != "passes" && !kind.contains(' ') => return Err(format!("`{kind}` is no directive")),
            _ => {}
        }
    }
    Ok(())
}

/// The text of the function `name`.
fn definition<'a>(module: &'a str, name: &str) -> Option<&'a str> {
    Some(module.split_once(&format!("fn @{name}("))?.1.split_once("\n}")?.0)
}

fn paths() -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/cases");
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn each_pass_has_a_file() {
    let sources: String = paths().map(|path| fs::read_to_string(path).unwrap()).collect();
    let lists = sources.lines().filter_map(|line| line.strip_prefix("; passes: "));
    let named: Vec<&str> = lists.flat_map(|list| list.split(',')).collect();
    let mut missing = pipeline::passes();
    missing.retain(|pass| !named.contains(&pass.name));
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn each_file_gives_what_it_says() {
    let failure =
        |path: PathBuf| Some(format!("{}: {}\n", path.display(), check(&fs::read_to_string(&path).unwrap()).err()?));
    let failures: String = paths().filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}
