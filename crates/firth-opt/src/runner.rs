//! Runs passes on one function or on the module, with all that the options ask around each: skipping, bisecting, timing,
//! dumping and verifying.

use std::fmt::Write;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use firth_ir::internal::*;
use firth_ir::verify::{Stage, verify_function};
use firth_ir::{Function, Module, Settings, Symbol, Symbols, Target, activity};

use crate::memory::parallelize;
use crate::module::{BottomUp, Callees};
use crate::pass::Body;
use crate::pipeline::{self, Since, Step};
use crate::{Context, Options, Pass, Report, Watcher};

/// The part of a session that its threads share.
pub(crate) struct Runner<'a> {
    pub targets: &'a [&'a dyn Target],
    pub options: &'a Options,
    /// Whether the module counts for coverage or a profile.
    is_counted: bool,
    optional_runs: AtomicU32,
}

impl<'a> Runner<'a> {
    pub fn new(targets: &'a [&'a dyn Target], options: &'a Options, is_counted: bool) -> Runner<'a> {
        Runner { targets, options, is_counted, optional_runs: AtomicU32::new(0) }
    }

    fn target_of(&self, symbols: &Symbols, symbol: Symbol) -> &dyn Target {
        self.targets.get(symbols[symbol].unit as usize).copied().unwrap_or(self.targets[0])
    }

    pub fn run_module_pass(&self, module: &mut Module, pass: &Pass, report: &mut Report) {
        let Body::Module(run) = pass.body else { return };
        if self.allows(pass, &self.options.settings, "the module", report) {
            let _activity = activity::enter("the module", pass.name);
            self.timed(pass.name, report, || run(module, self.options));
            module.functions().for_each(|(symbol, function)| self.inspect(module, symbol, function, pass, report));
            if let Some(symbol) = self.options.watched
                && let Some(function) = &mut module.bodies[symbol]
            {
                self.watch(&module.symbols, symbol, function, pass, report);
            }
        }
    }

    pub fn run_function_passes(
        &self,
        module: &Module,
        symbol: Symbol,
        function: &mut Function,
        passes: &[Step],
        order: Option<&BottomUp>,
        report: &mut Report,
    ) {
        let name = &module.symbols[symbol].name;
        let usual_target = self.target_of(&module.symbols, symbol);
        let own_target = usual_target.for_function(function);
        let target = own_target.as_deref().unwrap_or(usual_target);
        let mut context = Context::new(symbol, &module.symbols, target, self.options);
        context.callees = order.map(|order| Callees::new(module, order));
        context.settings = function.settings.clone();
        let (level, mut since_last_edit) = (function.settings.level, 0);
        let applies = |step: &Step| step.0.includes(level, self.is_counted);
        for (index, (since, pass)) in passes.iter().enumerate().filter(|(_, step)| applies(step)) {
            let Body::Function(run) = pass.body else { continue };
            let is_repeat =
                passes[since_last_edit..index].iter().any(|earlier| earlier.1.name == pass.name && applies(earlier));
            let is_done = function.is_simplified && pipeline::REVISIT.iter().all(|step| step.1.name != pass.name);
            let is_needless = matches!(since, Since::Restricted) && !pipeline::has_restrict_to_lose(function, &context);
            if is_repeat || is_done || is_needless || !self.allows(pass, &context.settings, name, report) {
                continue;
            }
            let _activity = activity::enter(name, pass.name);
            context.pass = pass.name;
            let node_count = function.node_count();
            let has_edited = self.timed(pass.name, report, || run(function, &context));
            // A user's pass may be mistaken about that.
            let is_users = self.options.extra_passes.iter().any(|extra| extra.name == pass.name);
            if has_edited || (is_users && function.node_count() > node_count) {
                if is_users {
                    check_users_pass(module, symbol, function, pass, report);
                }
                self.timed("commit", report, || context.commit(function));
                since_last_edit = index + 1;
                self.watch(&module.symbols, symbol, function, pass, report);
            } else {
                function.discard_nodes_after(node_count);
            }
            self.inspect(module, symbol, function, pass, report);
            if context.wants_second_version.take() {
                report.second_version = Some((Box::new(function.clone()), index + 1));
            }
        }
        report.remarks = context.remarks.into_inner();
    }

    fn allows(&self, pass: &Pass, settings: &Settings, subject: &str, report: &mut Report) -> bool {
        if pass.required {
            return true;
        }
        if settings.skipped_passes.iter().any(|name| name == pass.name) {
            return false;
        }
        self.options.bisect_limit.is_none_or(|limit| {
            let step = self.optional_runs.fetch_add(1, Ordering::Relaxed) + 1;
            let verb = if step <= limit { "running" } else { "skipping" };
            _ = writeln!(report.log, "bisect: {verb} step {step}: {} on {subject}", pass.name);
            step <= limit
        })
    }

    pub fn timed<T>(&self, name: &'static str, report: &mut Report, work: impl FnOnce() -> T) -> T {
        let start = self.options.timings.then(Instant::now);
        let result = work();
        if let Some(start) = start {
            report.add_time(name, start.elapsed());
        }
        result
    }

    /// Takes a checkpoint of the watched function. One that still has its memory graph was not edited since the last.
    fn watch(&self, symbols: &Symbols, symbol: Symbol, function: &mut Function, pass: &Pass, report: &mut Report) {
        if self.options.watched == Some(symbol) && !function.has_memory_graph() {
            let watcher = Watcher { symbol, symbols, target: self.target_of(symbols, symbol) };
            report.checkpoints.push(watcher.take(function, pass.name, pass.summary));
        }
    }

    /// Dumps and checks a function after a pass, if the options ask for that.
    fn inspect(&self, module: &Module, symbol: Symbol, function: &Function, pass: &Pass, report: &mut Report) {
        if self.options.dump_after.iter().any(|name| name == pass.name || name == "all") {
            let name = &module.symbols[symbol].name;
            // The graph goes into a copy, so that looking at it changes nothing.
            let watcher = Watcher { symbol, symbols: &module.symbols, target: self.target_of(&module.symbols, symbol) };
            let with_memory = (pass.name == parallelize::PASS.name).then(|| watcher.with_memory(function));
            let shown = with_memory.as_ref().unwrap_or(function);
            _ = writeln!(report.log, "; {name} after {}\n{}", pass.name, shown.text(&module.symbols));
        }
        if self.options.verify
            && let Err(error) = verify_function(function, &module.symbols, Stage::Committed)
        {
            panic!("{} left invalid IR: {error}", pass.name);
        }
    }
}

/// A function that a user's pass has broken is emptied, so that the other passes can finish.
fn check_users_pass(module: &Module, symbol: Symbol, function: &mut Function, pass: &Pass, report: &mut Report) {
    if let Err(mut fault) = verify_function(function, &module.symbols, Stage::Built) {
        fault.symbol = Some(module.symbols[symbol].name.clone());
        report.fault.get_or_insert((pass.name, fault));
        *function = Function::new(function.signature.clone());
    }
}
