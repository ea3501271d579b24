//! Checks the module that a user gives.
//!
//! The verifier knows the rules of the IR. Some of what those allow is of use to the optimizer or to C, but in any
//! other front end is far more likely a mistake, and that is rejected here too.

use firth_ir::verify::{Stage, VerifyError, verify_module};
use firth_ir::{BitSet, Block, Function, Module, Node, Param, Signature, Symbol};

use crate::{Error, Options, Position};

/// What is wrong with a definition, and where in the source.
type Fault = (firth_ir::Position, String);

pub fn check(module: &Module, options: &Options) -> Result<(), Error> {
    verify_module(module, Stage::Built).map_err(|fault| describe(module, &fault))?;
    if options.trust_input {
        return Ok(());
    }
    for (symbol, data) in module.symbols.iter().filter(|(_, data)| data.defined) {
        if let Some((position, message)) = open_block(module, symbol).or_else(|| wrong_use(module, symbol)) {
            let position = if position.is_known() { position } else { data.position };
            let error = Error::new(format!("@{}: {message}", data.name.escape_debug()));
            return Err(error.at(Position::new(&module.files, position)));
        }
    }
    Ok(())
}

pub fn describe(module: &Module, fault: &VerifyError) -> Error {
    Error::new(fault.to_string()).at(Position::new(&module.files, fault.position))
}

/// To the optimizer an open block is one that never runs.
fn open_block(module: &Module, symbol: Symbol) -> Option<Fault> {
    let function = module.body(symbol)?;
    let block = reached_open_block(function)?;
    let position = function.nodes_in(block).last().map_or(function.extent.0, |&last| function.position_of(last));
    Some((position, format!("{block}: the block is reached, but has no terminator")))
}

fn reached_open_block(function: &Function) -> Option<Block> {
    let (mut reached, mut pending) = (BitSet::new(function.blocks.len()), vec![Function::ENTRY]);
    while let Some(block) = pending.pop() {
        if function.terminator(block).is_none() {
            return Some(block);
        }
        pending.extend(function.blocks[block].successors().filter(|&next| reached.insert(next)));
    }
    None
}

/// The first use of a symbol that nothing can define, or call that does not fit its callee.
fn wrong_use(module: &Module, user: Symbol) -> Option<Fault> {
    let mut fault = None;
    module.for_each_use(user, |symbol, call| {
        if fault.is_none() {
            fault = check_use(module, symbol, call.and_then(|call| Some((module.body(user)?, call))));
        }
    });
    fault
}

fn check_use(module: &Module, symbol: Symbol, call: Option<(&Function, Node)>) -> Option<Fault> {
    let (data, position) = (module.symbols.get(symbol)?, call.map(|(caller, call)| caller.position_of(call)));
    let fault =
        |problem: &str| Some((position.unwrap_or_default(), format!("@{} {problem}", data.name.escape_debug())));
    if data.is_local() && !data.defined {
        return fault("is local to the module, but is not defined");
    }
    let (given, wanted) = (call.map(|(caller, call)| caller.call_signature(call))?, &module.body(symbol)?.signature);
    if fits(given, wanted) {
        return None;
    }
    fault(&format!("is defined as {}, but called as {}", outline(wanted), outline(given)))
}

/// A caller may ignore all of the results.
fn fits(given: &Signature, wanted: &Signature) -> bool {
    let same = |pair: (&Param, &Param)| match pair {
        (Param::Scalar(a, _), Param::Scalar(b, _)) => a == b,
        (a, b) => a == b,
    };
    let alike = |a: &[Param], b: &[Param]| a.len() == b.len() && a.iter().zip(b).all(same);
    let named =
        if wanted.variadic_after.is_some() { given.params.get(..wanted.params.len()) } else { Some(&given.params[..]) };
    named.is_some_and(|named| alike(named, &wanted.params))
        && (given.results.is_empty() || alike(&given.results, &wanted.results))
}

fn outline(signature: &Signature) -> String {
    let list = |params: &[Param]| params.iter().map(Param::to_string).collect::<Vec<_>>().join(", ");
    format!("({}) -> ({})", list(&signature.params), list(&signature.results))
}
