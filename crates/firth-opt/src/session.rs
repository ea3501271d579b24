//! Takes a module through the pipeline: which functions get which passes, and in what order.
//!
//! Functions are optimized on several threads, but a function reads only callees that were finished before its own
//! turn began, so the result never depends on the number of threads.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use firth_ir::internal::*;
use firth_ir::{Attributes, Module, Op, Override, Symbol, Target};

use crate::module::BottomUp;
use crate::pass::Body;
use crate::pipeline::{self, Since, Step};
use crate::runner::Runner;
use crate::vectorize::versions::{self, dispatch::Dispatcher};
use crate::{Level, Options, Pass, Phases, Report};

/// A stretch of fewer passes counts for less work.
const PASSES_IN_A_PHASE: usize = 8;

/// Runs a worker on as many threads as the given number of nodes is worth, and waits for them.
pub type Workers<'a> = &'a dyn Fn(usize, &(dyn Fn() + Sync));

/// The options name a pass that does not exist.
#[derive(Debug)]
pub struct UnknownPass(String);

impl fmt::Display for UnknownPass {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = pipeline::passes().iter().map(|pass| pass.name).collect();
        write!(formatter, "there is no pass '{}'; the passes are {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownPass {}

fn find_pass(options: &Options, name: &str) -> Result<Pass, UnknownPass> {
    let mut all = pipeline::passes().into_iter().chain(options.extra_passes.iter().copied());
    all.find(|pass| pass.name == name).ok_or_else(|| UnknownPass(name.to_owned()))
}

/// Lowers a module's calls for `target`, and optimizes it.
pub fn optimize(
    module: &mut Module,
    target: &dyn Target,
    options: &Options,
    workers: Workers<'_>,
) -> Result<Report, UnknownPass> {
    optimize_units(module, &[target], options, workers)
}

/// The same with a target for each [unit](firth_ir::SymbolData::unit).
pub fn optimize_units(
    module: &mut Module,
    targets: &[&dyn Target],
    options: &Options,
    workers: Workers<'_>,
) -> Result<Report, UnknownPass> {
    for name in options.settings.skipped_passes.iter().chain(options.dump_after.iter().filter(|&name| name != "all")) {
        find_pass(options, name)?;
    }
    let levels = resolve_settings(module, options)?;
    let is_counted = firth_profile::has_counts_to_merge(module);
    let runner = Runner::new(targets, options, is_counted);
    let mut session = Session { runner, workers, dispatcher: None, report: Report::default() };
    let is_wanted = |&&(since, pass): &&Step| match pass.body {
        Body::Function(_) => levels.iter().any(|&level| since.includes(level, is_counted)),
        Body::Module(_) => since.includes(options.settings.level, is_counted),
    };
    let chosen = |parts: &[&[Step]]| parts.iter().copied().flatten().filter(is_wanted).copied().collect::<Vec<_>>();
    if let Some(names) = &options.passes {
        let passes = names.iter().map(|name| find_pass(options, name)).collect::<Result<Vec<_>, _>>()?;
        session.run(module, &[(Since::O0, START)]);
        for pass in passes {
            drop_memory_graphs(module);
            session.run_bottom_up(module, &[(Since::O0, pass)]);
        }
    } else {
        let extra: Vec<Step> = options.extra_passes.iter().map(|&pass| (Since::O0, pass)).collect();
        if options.phases != Phases::Unit {
            let start = if options.phases == Phases::Program { &[][..] } else { &[(Since::O0, START)] };
            session.run(module, &chosen(&[start, pipeline::PREPARE]));
            session.run_bottom_up(module, &chosen(&[pipeline::SIMPLIFY, &extra]));
            session.run(module, &chosen(&[pipeline::TRIM]));
        }
        if options.phases == Phases::AllAndSave {
            session.report.saved = Some(session.runner.timed("save IR", &mut session.report, || module.to_bytes()));
        }
        if options.phases != Phases::Program {
            session.run(module, &chosen(&[pipeline::FINISH]));
        }
    }
    if options.for_back_end {
        drop_memory_graphs(module);
        session.run(module, &chosen(&[pipeline::LOWER]));
    }
    Ok(session.report)
}

/// Gives each function its settings, and returns the levels that occur.
fn resolve_settings(module: &mut Module, options: &Options) -> Result<Vec<Level>, UnknownPass> {
    let mut levels = Vec::new();
    for symbol in module.symbols.keys() {
        let Some(function) = &mut module.bodies[symbol] else { continue };
        match options.phases {
            Phases::All | Phases::AllAndSave => {
                function.resolve_settings(&options.settings, module.symbols[symbol].attributes);
            }
            phases => function.is_simplified = phases == Phases::Program,
        }
        for change in &function.overrides {
            if let Override::Skip(name) | Override::Allow(name) = change {
                find_pass(options, name)?;
            }
        }
        levels.extend(Some(function.settings.level).filter(|level| !levels.contains(level)));
    }
    Ok(levels)
}

/// A pass starts from a committed function, and builds the memory graph if it wants it.
fn drop_memory_graphs(module: &mut Module) {
    module
        .bodies
        .values_mut()
        .iter_mut()
        .flatten()
        .filter(|body| body.has_memory_graph())
        .for_each(|body| body.commit());
}

const START: Pass =
    Pass::new("lower-abi", "builds SSA form, and passes arguments as the target does", |function, context| {
        if context.wishes(Attributes::ROUNDING_MATH) {
            function.follow_rounding_mode();
        }
        if context.level() != Level::O0 {
            function.folds = true;
            if context.options.debug_info {
                function.keep_snapshots();
            }
            // Statement markers have served coverage by now. From here on, each node's own position must do.
            function.nodes().for_each(|node| {
                if function.op(node) == Op::Statement {
                    function.remove(node);
                }
            });
        }
        if function.may_have_references() {
            crate::references::lower(function, context.symbols);
        }
        context.target.lower_abi(function);
        // The commit would remove a load whose value is unused.
        crate::sanitize::mark_accesses(function, context);
        true
    })
    .required();

struct Session<'a> {
    runner: Runner<'a>,
    workers: Workers<'a>,
    dispatcher: Option<Dispatcher>,
    report: Report,
}

impl Session<'_> {
    /// Runs each stretch of function passes on one function after another, and the module passes between them.
    fn run(&mut self, module: &mut Module, passes: &[Step]) {
        let on_functions = |(_, pass): &Step| matches!(pass.body, Body::Function(_));
        for stretch in passes.chunk_by(|a, b| on_functions(a) && on_functions(b)) {
            if on_functions(&stretch[0]) {
                let all: Vec<Symbol> = module.functions().map(|(symbol, _)| symbol).collect();
                self.run_on(module, &all, stretch, None);
            } else {
                self.runner.run_module_pass(module, &stretch[0].1, &mut self.report);
            }
        }
    }

    fn run_bottom_up(&mut self, module: &mut Module, passes: &[Step]) {
        let changes_module =
            |(_, pass): &Step| matches!(pass.body, Body::Module(_)) || pass.name == versions::PASS.name;
        if passes.iter().any(changes_module) || !BottomUp::matters(module) {
            return self.run(module, passes);
        }
        let (mut order, waves) = BottomUp::new(module);
        for wave in waves {
            order.begin_wave(module, &wave);
            self.run_on(module, &wave, passes, Some(&order));
            order.end_wave(module, &wave);
        }
    }

    fn run_on(&mut self, module: &mut Module, symbols: &[Symbol], passes: &[Step], order: Option<&BottomUp>) {
        let take = |&symbol: &Symbol| Some((symbol, module.bodies[symbol].take()?, Report::default()));
        let mut jobs: Vec<_> = symbols.iter().filter_map(take).collect();
        let is_bisecting = self.runner.options.bisect_limit.is_some();
        // The caller's thread takes the largest function, so only the others are work to share.
        let sizes = || jobs.iter().map(|job| job.1.node_count());
        let others = sizes().sum::<usize>() - sizes().max().unwrap_or(0);
        let effort = if is_bisecting { 0 } else { passes.len().min(PASSES_IN_A_PHASE) };
        let nodes = others * effort / PASSES_IN_A_PHASE;
        // The largest go first, so that no thread is left alone with one at the end.
        let mut queue: Vec<_> = jobs.iter_mut().collect();
        queue.reverse();
        queue.sort_by_key(|job| if is_bisecting { 0 } else { job.1.node_count() });
        let queue = Mutex::new(queue);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let (runner, shared) = (&self.runner, &*module);
        (self.workers)(nodes, &|| {
            while let Some((symbol, function, report)) = next() {
                runner.run_function_passes(shared, *symbol, function, passes, order, report);
            }
        });
        let mut copies = Vec::new();
        for (symbol, function, mut report) in jobs {
            module.bodies[symbol] = Some(function);
            copies.extend(report.second_version.take().map(|(copy, done)| (symbol, *copy, done)));
            self.report.absorb(report);
        }
        if let (Some(&(.., done)), Some(upgrade)) = (copies.first(), self.runner.targets[0].upgrade()) {
            let dispatcher = *self.dispatcher.get_or_insert_with(|| Dispatcher::new(module, upgrade, &copies[0].1));
            let add = |(symbol, copy, _)| dispatcher.add_version(module, symbol, copy);
            let versions: Vec<Symbol> = copies.into_iter().map(add).collect();
            self.run_on(module, &versions, &passes[done..], None);
        }
    }
}
