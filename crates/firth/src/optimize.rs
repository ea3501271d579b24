//! Checks a module and runs the optimizer on it.

use firth_codegen::x86_64::X86_64;
use firth_ir::Module;
use firth_ir::verify::{Stage, verify_module};

use crate::{Emit, Error, Options, Output, Position, Remark};

/// Makes `module` ready to be emitted as `emit`.
pub fn optimize(module: &mut Module, emit: Emit, options: &Options, output: &mut Output) -> Result<(), Error> {
    if options.verify || !options.trust_input {
        verify_module(module, Stage::Built).map_err(|error| Error::new(format!("invalid IR: {error}")))?;
    }
    let target = &X86_64 { level: options.instruction_set };
    let workers = |nodes, worker: &(dyn Fn() + Sync)| options.threads.share(nodes, worker);
    let mut run = || firth_opt::optimize(module, target, &options.for_optimizer(emit), &workers);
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
    Ok(())
}
