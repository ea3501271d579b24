//! Checks a module and runs the optimizer on it.

use firth_ir::{Module, Symbol};

use crate::check::{check, describe};
use crate::{Checkpoint, Emit, Error, Options, Output, Position, Remark};

/// Makes `module` ready to be emitted as `emit`.
pub fn optimize(module: &mut Module, emit: Emit, options: &Options, output: &mut Output) -> Result<(), Error> {
    watch(module, None, emit, options, output).map(drop)
}

/// Optimizes `module`, and returns the checkpoints of the function `watched`.
pub fn watch(
    module: &mut Module,
    watched: Option<Symbol>,
    emit: Emit,
    options: &Options,
    output: &mut Output,
) -> Result<Vec<Checkpoint>, Error> {
    if options.verify || !options.trust_input {
        output.timed("check input", || check(module, options))?;
    }
    let target = &*options.costs();
    let workers = |nodes, worker: &(dyn Fn() + Sync)| options.threads.share(nodes, worker);
    let asked = firth_opt::Options { watched, ..options.for_optimizer(emit) };
    let optimize = |module: &mut Module| firth_opt::optimize(module, target, &asked, &workers);
    let mut run = || if emit == Emit::Ir { optimize(module) } else { crate::personality::provide(module, optimize) };
    let report = if options.time_passes { run() } else { output.timed("optimize", run) };
    let report = report.map_err(|unknown| Error::new(unknown.to_string()))?;
    if let Some((pass, fault)) = &report.fault {
        return Err(describe(module, fault).after_pass(pass));
    }
    report.timings.into_iter().for_each(|(name, duration)| output.add_time(name, duration));
    output.dumps = report.log;
    output.remarks.extend(report.remarks.into_iter().map(|remark| Remark {
        pass: remark.pass,
        function: module.symbols[remark.function].name.clone(),
        position: Position::new(&module.files, remark.position),
        is_missed: remark.missed,
        message: remark.message,
    }));
    if emit != Emit::Ir {
        crate::complaints::report(module, output)?;
    }
    Ok(report.checkpoints)
}
