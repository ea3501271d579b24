//! Checks a module and runs the optimizer on it.

use firth_ir::{Module, Symbol};
use firth_opt::{Phases, Report, UnknownPass};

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
    let needs_solver = options.coalescer == Some(crate::coalescing::Coalescer::Ilp) || options.copy_survey.is_some();
    if needs_solver && !cfg!(feature = "ilp") {
        return Err(Error::new("the exact coalescer needs the Cargo feature `ilp`"));
    }
    if options.verify || !options.trust_input {
        output.timed("check input", || check(module, emit, options))?;
    }
    let target = &*options.costs();
    let workers = |nodes, worker: &(dyn Fn() + Sync)| options.threads.share(nodes, worker);
    let saves = options.save_ir && crate::whole_program::can_join(module, options);
    let phases = if saves { Phases::AllAndSave } else { Phases::All };
    let asked = firth_opt::Options { watched, phases, ..options.for_optimizer(emit) };
    let optimize = |module: &mut Module| firth_opt::optimize(module, target, &asked, &workers);
    let mut run = || if emit == Emit::Ir { optimize(module) } else { crate::personality::provide(module, optimize) };
    let report = if options.time_passes { run() } else { output.timed("optimize", run) };
    let checkpoints = absorb(report, module, output)?;
    if emit != Emit::Ir {
        crate::complaints::report(module, output)?;
    }
    Ok(checkpoints)
}

/// Adds what the optimizer reports to `output`, and returns its checkpoints.
pub fn absorb(
    report: Result<Report, UnknownPass>,
    module: &Module,
    output: &mut Output,
) -> Result<Vec<Checkpoint>, Error> {
    let report = report.map_err(|unknown| Error::new(unknown.to_string()))?;
    if let Some((pass, fault)) = &report.fault {
        return Err(describe(module, fault).after_pass(pass));
    }
    report.timings.into_iter().for_each(|(name, duration)| output.add_time(name, duration));
    (output.dumps, output.ir) = (report.log, report.saved);
    output.remarks.extend(report.remarks.into_iter().map(|remark| Remark {
        pass: remark.pass,
        function: module.symbols[remark.function].name.clone(),
        position: Position::new(&module.files, remark.position),
        is_missed: remark.missed,
        message: remark.message,
    }));
    Ok(report.checkpoints)
}
