//! Generates the code of every function, on several threads if there is enough of it.

use std::cmp::Reverse;
use std::sync::Mutex;

use firth_codegen::compiled::{CompiledFunction, Form};
use firth_codegen::object::Unit;
use firth_codegen::{Clobbers, Telling};
use firth_ir::{Function, Linkage, Module, Symbol, Symbols, activity};

use crate::threads::lock;
use crate::{Emit, Error, Level, Options, Output, Threads};

type Body = (Symbol, Box<Function>);
type Compiled = (Symbol, Result<CompiledFunction, firth_codegen::Error>);

/// Compiles single functions, each with the options that suit it.
pub struct Generator<'a> {
    symbols: &'a Symbols,
    options: &'a firth_codegen::Options,
    form: Form,
    callees: Clobbers,
}

impl<'a> Generator<'a> {
    pub fn new(symbols: &'a Symbols, options: &'a firth_codegen::Options, form: Form) -> Self {
        Generator { symbols, options, form, callees: Clobbers::default() }
    }

    /// Lets the functions that are compiled from now on rely on the code of one of the [`Clobbers::stages`].
    pub fn learn(&mut self, function: &Telling, (_, result): &Compiled) {
        result.iter().for_each(|code| self.callees.record(function, code));
    }

    pub fn compile(&self, symbol: Symbol, body: &mut Function) -> Compiled {
        let data = &self.symbols[symbol];
        let _activity = activity::enter(&data.name, "generate code");
        let code = firth_codegen::backend_of(self.options.target).compile(
            self.symbols,
            body,
            &self.callees,
            self.options,
            self.form,
        );
        (symbol, code.map_err(|error| error.at(data.position)))
    }
}

/// Compiles an optimized module, and gives the result to `finish`.
pub fn with_unit<T>(
    mut module: Module,
    emit: Emit,
    options: &Options,
    output: &mut Output,
    finish: impl FnOnce(Unit, &mut Output) -> Result<T, Error>,
) -> Result<T, Error> {
    let form = if emit == Emit::Assembly || firth_codegen::backend_of(options.target).prefers_text(&module) {
        Form::Text
    } else {
        Form::Bytes
    };
    let back_end = options.for_back_end();
    firth_codegen::data_order::mark_hot(&mut module);
    let places = firth_codegen::function_order::places(&module);
    let mut bodies = take_bodies(&mut module);
    let mut generator = Generator::new(&module.symbols, &back_end, form);
    let mut results = output.timed("generate code", || {
        let mut results = Vec::with_capacity(bodies.len());
        for mut stage in Clobbers::stages(&module.symbols, bodies.iter().map(|(symbol, body)| (*symbol, &**body))) {
            stage.sort_unstable_by_key(|function| function.symbol);
            let is_due = |body: &mut Body| stage.binary_search_by_key(&body.0, |function| function.symbol).is_ok();
            let mut compiled = compile_all(&generator, bodies.extract_if(.., is_due).collect(), &options.threads);
            compiled.sort_unstable_by_key(|code| code.0);
            stage.iter().zip(&compiled).for_each(|(function, code)| generator.learn(function, code));
            results.extend(compiled);
        }
        results.extend(compile_all(&generator, bodies, &options.threads));
        results
    });

    results.sort_unstable_by_key(|&(symbol, _)| (places[symbol], symbol));
    for (symbol, function) in results.iter_mut().filter_map(|(symbol, result)| Some((*symbol, result.as_mut().ok()?))) {
        function.copy_statistics.iter_mut().for_each(|entry| entry.function = module.symbols[symbol].name.to_string());
        output.copy_statistics.append(&mut function.copy_statistics);
        if options.measure_frames {
            let declared = &module.symbols[symbol];
            let position = crate::Position::new(&module.files, declared.position);
            output.frames.push(crate::Frame { function: declared.name.clone(), position, usage: function.stack_usage });
        }
        firth_codegen::object::name_cold_part(&mut module, symbol, function);
    }
    crate::library::rename_namesakes(&mut module, results.iter().filter_map(|(_, result)| result.as_ref().ok()));
    // A compiler's user is told the line; a front end's author needs the function too.
    let named = |symbol: Symbol, mut error: firth_codegen::Error| {
        if !options.trust_input {
            error.message = format!("@{}: {}", module.symbols[symbol].name.escape_debug(), error.message);
        }
        error
    };
    let functions =
        results.into_iter().map(|(symbol, result)| Ok((symbol, result.map_err(|error| named(symbol, error))?)));
    let unit = output.timed("gather sections", || Unit::new(&module, functions.collect::<Result<_, _>>()?, &back_end));
    finish(unit.map_err(|error| Error::from_back_end(error, &module.files))?, output)
}

fn compile_all(generator: &Generator<'_>, bodies: Vec<Body>, threads: &Threads) -> Vec<Compiled> {
    // The caller's thread takes the largest function, so only the others are work to share.
    let effort = |body: &Function| body.node_count() / if body.settings.level == Level::O0 { 4 } else { 1 };
    let nodes = bodies.iter().rev().skip(1).map(|(_, body)| effort(body)).sum();
    let (results, queue) = (Mutex::new(Vec::with_capacity(bodies.len())), Mutex::new(bodies));
    let next = || lock(&queue).pop();
    threads.share(nodes, &|| {
        while let Some((symbol, mut body)) = next() {
            let compiled = generator.compile(symbol, &mut body);
            lock(&results).push(compiled);
        }
    });
    std::mem::take(&mut *lock(&results))
}

/// The functions to emit, with the largest last. It is taken first, so that no thread is left alone with it.
fn take_bodies(module: &mut Module) -> Vec<Body> {
    let bodies = module.symbols.keys().filter_map(|symbol| Some((symbol, module.bodies[symbol].take()?)));
    let mut bodies: Vec<_> =
        bodies.filter(|&(symbol, _)| module.symbols[symbol].linkage != Linkage::InlineOnly).collect();
    bodies.sort_by_key(|(symbol, body)| (body.node_count(), Reverse(*symbol)));
    bodies
}
