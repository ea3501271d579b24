//! Tiny: a small language on top of Firth. `docs/embedding/library.md` walks through it.
//!
//! ```text
//! cargo run --example tiny -- run crates/firth/examples/tiny/collatz.tiny
//! ```

mod lower;
mod syntax;

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use firth::ir::Module;
use firth::profile::{CounterUpdate, Counters, Instrumentation, Profile, instrument};
use firth::{Code, Emit, Jit, Options};

extern "C" fn print(value: i64) -> i64 {
    println!("{value}");
    value
}

fn translate(path: &str, source: &str) -> Result<Module, String> {
    let module = syntax::parse(source).and_then(|program| lower::module(path, &program));
    module.map_err(|(line, message)| format!("{path}:{line}: {message}"))
}

fn load(module: Module) -> Result<Code, firth::Error> {
    Jit::default().define("print", print as *const u8).compile(module)
}

#[allow(unsafe_code)]
fn call_main(code: &Code) -> Result<i64, Box<dyn Error>> {
    // SAFETY: every function of Tiny takes and returns integers alone, and `code` outlives the call.
    let main: extern "C" fn() -> i64 = unsafe { code.function("main") }.ok_or("there is no function 'main'")?;
    Ok(main())
}

/// Runs a copy of the module with counters, and tells the module itself how that went.
fn train(module: &mut Module) -> Result<Profile, Box<dyn Error>> {
    let mut counting = module.clone();
    let counters = Counters::add_to(&mut counting, CounterUpdate::Single);
    let code = load(counting)?;
    call_main(&code)?;
    let profile = code.profile(&counters)?;
    profile.apply(module, false);
    Ok(profile)
}

/// Writes NAME.gcno in the current directory, and makes the program write NAME.gcda beside it.
fn add_coverage(module: &mut Module, source: &Path) -> io::Result<()> {
    let directory = env::current_dir()?;
    let base = directory.join(source.file_name().unwrap_or_default());
    let mut instrumentation = Instrumentation::default();
    instrumentation.counts_path = Some(base.with_extension("gcda"));
    instrumentation.directory = directory.to_string_lossy().into_owned();
    fs::write(base.with_extension("gcno"), instrument(module, &instrumentation))
}

fn execute(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: tiny run|train|ir|assembly|object|cover FILE";
    let [command, path] = arguments else { return Err(USAGE.into()) };
    let mut module = translate(path, &fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?)?;
    let emit = match command.as_str() {
        "run" => return call_main(&load(module)?).map(drop),
        "train" => {
            train(&mut module)?
                .functions()
                .for_each(|function| println!("{}: {} calls", function.name, function.calls));
            return call_main(&load(module)?).map(drop);
        }
        "ir" => Emit::Ir,
        "assembly" => Emit::Assembly,
        "object" => Emit::Object,
        "cover" => {
            add_coverage(&mut module, Path::new(path))?;
            Emit::Object
        }
        _ => return Err(USAGE.into()),
    };
    let mut options = Options::default();
    options.debug_info = emit == Emit::Object;
    Ok(io::stdout().write_all(&firth::compile(module, emit, &options)?.bytes)?)
}

fn main() -> ExitCode {
    match execute(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_finds_the_longest_chain_before_and_after_training() {
        let source = include_str!("collatz.tiny").replace("fn main() {", "fn main() { return longest(10000);");
        let mut module = translate("collatz.tiny", &source).unwrap();
        assert_eq!(call_main(&load(module.clone()).unwrap()).unwrap(), 6171);
        let calls: Vec<_> = train(&mut module).unwrap().functions().map(|function| function.calls).collect();
        assert_eq!(calls, [9999, 1, 1]);
        assert_eq!(module.functions().next().unwrap().1.entry_count, Some(9999));
        assert_eq!(call_main(&load(module).unwrap()).unwrap(), 6171);
    }

    #[test]
    fn positions_become_a_line_table() {
        let mut options = Options::default();
        options.debug_info = true;
        let module = translate("a.tiny", "fn main() {\n  print(1);\n\n  return print(2) + 1;\n}").unwrap();
        let text = String::from_utf8(firth::compile(module, Emit::Assembly, &options).unwrap().bytes).unwrap();
        let rows = text.lines().filter(|line| line.trim_start().starts_with(".loc"));
        let lines: Vec<_> = rows.filter_map(|row| row.split_whitespace().nth(2)).collect();
        assert!(text.contains("\"a.tiny\"") && lines.contains(&"2") && lines.contains(&"4"), "{text}");
    }

    #[test]
    fn an_error_names_its_line() {
        let error = translate("a.tiny", "fn main() {\n  return x;\n}").unwrap_err();
        assert_eq!(error, "a.tiny:2: there is no variable 'x'");
    }
}
