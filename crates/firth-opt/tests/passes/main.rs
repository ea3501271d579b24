//! Tests of the passes: small files that show what each should give, and random modules that none may change the
//! meaning of.

mod cases;
mod facts;
mod kernels;
mod long_blocks;
mod random;

use firth_codegen::targets::InstructionSet;
use firth_ir::Module;
use firth_ir::eval::Exceptions;
use firth_ir::interpret::{Event, Interpreter, Stop, Value};
use firth_opt::{Options, optimize};

fn optimized(module: &Module, options: Options) -> Module {
    let mut module = module.clone();
    optimize(&mut module, &*target(InstructionSet::BASELINE), &Options { verify: true, ..options }, &|_, worker| {
        worker()
    })
    .unwrap();
    module
}

fn only(passes: &[&str]) -> Options {
    Options { passes: Some(passes.iter().map(|&name| name.to_owned()).collect()), ..Options::default() }
}

/// What a run gave and did.
#[derive(Debug)]
struct Behaviour {
    outcome: Result<(Vec<Value>, Vec<Event>), Stop>,
    exceptions: Vec<Exceptions>,
}

impl Behaviour {
    /// Whether it may stand for `original`: it does the same, and raises no other exception between any two events.
    fn refines(&self, original: &Behaviour) -> bool {
        let allowed = original.exceptions.iter().copied().chain(std::iter::repeat(Exceptions::NONE));
        self.outcome == original.outcome
            && self.exceptions.iter().zip(allowed).all(|(raised, allowed)| raised.without(allowed) == Exceptions::NONE)
    }
}

/// What a function gives and does. `order` seeds a random order of its memory graph.
fn behaviour(module: &Module, name: &str, args: &[Value], order: Option<u64>) -> Behaviour {
    let mut interpreter = Interpreter::new(module, 2_000_000).expect("the data fits");
    interpreter.reordering = order.map(firth_ir::random::Random::new);
    let results = interpreter.call(module.find(name).expect("the function exists"), args);
    Behaviour { outcome: results.map(|results| (results, interpreter.events)), exceptions: interpreter.exceptions }
}

/// The tests expect the costs of this target, on any machine.
fn target(instruction_set: InstructionSet) -> Box<dyn firth_ir::Target> {
    let target = firth_codegen::Target::named("x86_64-linux-gnu").unwrap();
    firth_codegen::backend_of(target).costs(&firth_codegen::Options { target, instruction_set, ..Default::default() })
}
