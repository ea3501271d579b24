//! Tests of the passes: small files that show what each should give, and random modules that none may change the
//! meaning of.

mod cases;
mod kernels;
mod long_blocks;
mod random;

use firth_codegen::x86_64::X86_64;
use firth_ir::Module;
use firth_ir::interpret::{Event, Interpreter, Stop, Value};
use firth_opt::{Options, optimize};

fn optimized(module: &Module, options: Options) -> Module {
    let mut module = module.clone();
    optimize(&mut module, &X86_64::default(), &Options { verify: true, ..options }, &|_, worker| worker()).unwrap();
    module
}

fn only(passes: &[&str]) -> Options {
    Options { passes: Some(passes.iter().map(|&name| name.to_owned()).collect()), ..Options::default() }
}

/// What a function gives and does. `order` seeds a random order of its memory graph.
fn behaviour(
    module: &Module,
    name: &str,
    args: &[Value],
    order: Option<u64>,
) -> Result<(Vec<Value>, Vec<Event>), Stop> {
    let mut interpreter = Interpreter::new(module, 2_000_000)?;
    interpreter.reordering = order.map(firth_ir::random::Random::new);
    Ok((interpreter.call(module.find(name).expect("the function exists"), args)?, interpreter.events))
}
