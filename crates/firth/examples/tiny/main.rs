//! Tiny: a small language on top of Firth. `docs/library.md` walks through it.
//!
//! ```text
//! cargo run --example tiny -- run crates/firth/examples/tiny/collatz.tiny
//! ```

mod lower;
mod syntax;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use firth::ir::Module;
use firth::{Emit, Jit, Options};

extern "C" fn print(value: i64) -> i64 {
    println!("{value}");
    value
}

fn translate(path: &str, source: &str) -> Result<Module, String> {
    let module = syntax::parse(source).and_then(|program| lower::module(path, &program));
    module.map_err(|(line, message)| format!("{path}:{line}: {message}"))
}

/// Compiles the module into memory, and calls its `main`.
#[allow(unsafe_code)]
fn run(module: Module) -> Result<i64, Box<dyn Error>> {
    let mut jit = Jit::default();
    jit.define("print", print as *const u8);
    let code = jit.compile(module)?;
    // SAFETY: every function of Tiny takes and returns integers alone, and `code` outlives the call.
    let main: extern "C" fn() -> i64 = unsafe { code.function("main") }.ok_or("there is no function 'main'")?;
    Ok(main())
}

fn execute(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    const USAGE: &str = "usage: tiny run|ir|assembly|object FILE";
    let [command, path] = arguments else { return Err(USAGE.into()) };
    let module = translate(path, &fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?)?;
    let emit = match command.as_str() {
        "run" => return run(module).map(drop),
        "ir" => Emit::Ir,
        "assembly" => Emit::Assembly,
        "object" => Emit::Object,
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
    fn the_sample_finds_the_longest_chain() {
        let source = include_str!("collatz.tiny").replace("fn main() {", "fn main() { return longest(10000);");
        assert_eq!(run(translate("collatz.tiny", &source).unwrap()).unwrap(), 6171);
    }

    #[test]
    fn an_error_names_its_line() {
        let error = translate("a.tiny", "fn main() {\n  return x;\n}").unwrap_err();
        assert_eq!(error, "a.tiny:2: there is no variable 'x'");
    }
}
