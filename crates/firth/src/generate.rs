//! Generates the code of every function, on several threads if there is enough of it.

use std::cmp::Reverse;
use std::sync::Mutex;

use firth_codegen::compiled::{CompiledFunction, Form};
use firth_codegen::object::Unit;
use firth_codegen::{Clobbers, x86_64};
use firth_ir::{Function, Linkage, Module, Symbol, activity};

use crate::threads::lock;
use crate::{Emit, Error, Options, Output};

type Body = (Symbol, Box<Function>);
type Compiled = (Symbol, Result<CompiledFunction, firth_codegen::Error>);

/// Compiles an optimized module, and gives the result to `finish`.
pub fn with_unit<T>(
    mut module: Module,
    emit: Emit,
    options: &Options,
    output: &mut Output,
    finish: impl FnOnce(Unit, &mut Output) -> Result<T, Error>,
) -> Result<T, Error> {
    let form = if emit == Emit::Assembly { Form::Text } else { Form::Bytes };
    let back_end = options.for_back_end();
    let for_size = firth_codegen::Options { prefer_size: back_end.optimize, ..back_end.clone() };
    let places = firth_codegen::function_order::places(&module);
    let bodies = take_bodies(&mut module);
    let is_leaf = |(symbol, body): &Body| Clobbers::would_tell(&module.symbols, *symbol, body);
    let (leaves, others) = bodies.into_iter().partition(is_leaf);
    let compile_all = |bodies: Vec<Body>, callees: &Clobbers| {
        // The caller's thread takes the largest function, so only the others are work to share.
        let nodes = bodies.iter().rev().skip(1).map(|(_, body)| body.node_count()).sum();
        let (queue, results) = (Mutex::new(bodies), Mutex::new(Vec::<Compiled>::new()));
        let next = || lock(&queue).pop();
        options.threads.share(nodes, &|| {
            while let Some((symbol, mut body)) = next() {
                let _activity = activity::enter(&module.symbols[symbol].name, "generate code");
                let back_end = if body.entry_count == Some(0) { &for_size } else { &back_end };
                let back_end = back_end.for_function(module.symbols[symbol].attributes);
                let compiled = x86_64::compile_function(&module.symbols, &mut body, callees, &back_end, form);
                lock(&results).push((symbol, compiled));
            }
        });
        std::mem::take(&mut *lock(&results))
    };
    let mut results = output.timed("generate code", || {
        let mut callees = Clobbers::default();
        let mut results = compile_all(leaves, &callees);
        for (symbol, result) in &results {
            result.iter().for_each(|function| callees.record(*symbol, function));
        }
        results.extend(compile_all(others, &callees));
        results
    });

    results.sort_unstable_by_key(|&(symbol, _)| (places[symbol], symbol));
    for (symbol, function) in results.iter_mut().filter_map(|(symbol, result)| Some((*symbol, result.as_mut().ok()?))) {
        function.copy_statistics.iter_mut().for_each(|entry| entry.function = module.symbols[symbol].name.to_string());
        output.copy_statistics.append(&mut function.copy_statistics);
        firth_codegen::object::name_cold_part(&mut module, symbol, function);
    }
    let functions = results.into_iter().map(|(symbol, result)| match result {
        Ok(function) => Ok((symbol, function)),
        Err(error) => Err(error.at(module.symbols[symbol].position)),
    });
    let unit = output.timed("gather sections", || {
        Unit::new(&x86_64::elf::PLATFORM, &module, functions.collect::<Result<_, _>>()?, &back_end)
    });
    finish(unit.map_err(|error| Error::from_back_end(error, &module.files))?, output)
}

/// The functions to emit, with the largest last. It is taken first, so that no thread is left alone with it.
fn take_bodies(module: &mut Module) -> Vec<Body> {
    let bodies = module.symbols.keys().filter_map(|symbol| Some((symbol, module.bodies[symbol].take()?)));
    let mut bodies: Vec<_> =
        bodies.filter(|&(symbol, _)| module.symbols[symbol].linkage != Linkage::InlineOnly).collect();
    bodies.sort_by_key(|(symbol, body)| (body.node_count(), Reverse(*symbol)));
    bodies
}
