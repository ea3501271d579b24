//! Checks a module and runs the optimizer on it.

use firth_codegen::x86_64::X86_64;
use firth_ir::verify::{Stage, verify_module};
use firth_ir::{BitSet, Block, Function, Module, Node, Symbol};

use crate::{Emit, Error, Options, Output, Position, Remark, Snapshot};

/// Makes `module` ready to be emitted as `emit`.
pub fn optimize(module: &mut Module, emit: Emit, options: &Options, output: &mut Output) -> Result<(), Error> {
    watch(module, None, emit, options, output).map(drop)
}

/// Optimizes `module`, and returns the snapshots of the function `watched`.
pub fn watch(
    module: &mut Module,
    watched: Option<Symbol>,
    emit: Emit,
    options: &Options,
    output: &mut Output,
) -> Result<Vec<Snapshot>, Error> {
    if options.verify || !options.trust_input {
        output.timed("check input", || check(module, options.trust_input))?;
    }
    let target = &X86_64::new(options.instruction_set);
    let workers = |nodes, worker: &(dyn Fn() + Sync)| options.threads.share(nodes, worker);
    let asked = firth_opt::Options { watched, ..options.for_optimizer(emit) };
    let mut run = || firth_opt::optimize(module, target, &asked, &workers);
    let report = if options.time_passes { run() } else { output.timed("optimize", run) };
    let report = report.map_err(|unknown| Error::new(unknown.to_string()))?;
    report.timings.into_iter().for_each(|(name, duration)| output.add_time(name, duration));
    output.dumps = report.log;
    output.remarks.extend(report.remarks.into_iter().map(|remark| Remark {
        pass: remark.pass,
        function: module.symbols[remark.function].name.clone(),
        position: Position::new(&module.files, remark.position),
        is_missed: remark.missed,
        message: remark.message,
    }));
    Ok(report.snapshots)
}

fn check(module: &Module, allows_open_blocks: bool) -> Result<(), Error> {
    verify_module(module, Stage::Built).map_err(|fault| Error::new(fault.to_string()))?;
    if allows_open_blocks {
        return Ok(());
    }
    match module.functions().find_map(|(symbol, function)| Some((symbol, reached_open_block(function)?))) {
        Some((symbol, block)) => {
            let name = module.symbols[symbol].name.escape_debug();
            Err(Error::new(format!("@{name}: {block}: the block is reached, but has no terminator")))
        }
        None => Ok(()),
    }
}

/// To the optimizer an open block is one that never runs. In a user's function it is far more likely a mistake.
fn reached_open_block(function: &Function) -> Option<Block> {
    let (mut reached, mut pending) = (BitSet::new(function.blocks.len()), vec![Function::ENTRY]);
    while let Some(block) = pending.pop() {
        if function.blocks[block].terminator == Node::NONE {
            return Some(block);
        }
        pending.extend(function.blocks[block].successors().filter(|&next| reached.insert(next)));
    }
    None
}
