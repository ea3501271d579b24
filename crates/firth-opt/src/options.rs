//! What to ask of the optimizer, and what it reports back.

use std::time::Duration;

use firth_ir::verify::VerifyError;
use firth_ir::{Conversion, Position, Settings, Symbol};

use crate::{Checkpoint, Pass};

/// How to optimize a module.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How hard, and with which switches, unless a function says otherwise.
    pub settings: Settings,
    /// The passes to run, by name and in order, in place of the pipeline.
    pub passes: Option<Vec<String>>,
    /// The user's own passes. They run on each function after inlining, and can be named like any other.
    pub extra_passes: Vec<Pass>,
    /// What decides, in place of the target, how many cycles it is worth to be rid of a branch.
    pub branch_cost: Option<fn(&Conversion) -> u32>,
    /// Passes after which the function is added to [`Report::log`]; `all` stands for every one.
    pub dump_after: Vec<String>,
    /// The function of which to take [`Report::checkpoints`].
    pub watched: Option<Symbol>,
    /// How many optional passes may run, each function's counted apart. Every one is noted in [`Report::log`].
    pub bisect_limit: Option<u32>,
    /// Whether to keep track of inlined calls and code motion, for debuggers.
    pub debug_info: bool,
    /// Whether to check the IR after every pass.
    pub verify: bool,
    /// Whether to collect remarks.
    pub remarks: bool,
    /// Whether to time the passes.
    pub timings: bool,
    /// The checks and traces to add.
    pub sanitizers: crate::Sanitizers,
    /// Where AddressSanitizer's shadow memory starts on the target.
    pub shadow_start: u64,
    /// Whether the result is for the back end, so that switches must be lowered and hints dropped.
    pub for_back_end: bool,
    /// Which phases of the pipeline run.
    pub phases: Phases,
    /// In a whole program, a number for each unit. Code may only move between units that have the same.
    pub unit_kinds: Vec<usize>,
}

/// How much of the pipeline a module goes through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phases {
    /// All.
    #[default]
    All,
    /// All, and the module is saved in [`Report::saved`] once it is simplified.
    AllAndSave,
    /// Those that look across functions, for a whole program that is merged from saved modules.
    Program,
    /// The rest, for one unit of such a program.
    Unit,
}

/// A decision of a pass.
#[derive(Clone, Debug)]
pub struct Remark {
    /// The pass.
    pub pass: &'static str,
    /// The function.
    pub function: Symbol,
    /// The place in the source.
    pub position: Position,
    /// Whether it tells why something could not be done.
    pub missed: bool,
    /// What was decided, and why.
    pub message: String,
}

/// What was learned on the way.
#[derive(Debug, Default)]
pub struct Report {
    /// The time of each pass, summed over functions and threads.
    pub timings: Vec<(&'static str, Duration)>,
    /// The remarks, by function.
    pub remarks: Vec<Remark>,
    /// Dumps, and the steps of a bisection.
    pub log: String,
    /// The watched function after each pass that may have changed it.
    pub checkpoints: Vec<Checkpoint>,
    /// The first fault that one of the user's passes left, with the name of the pass. The module is then of no use.
    pub fault: Option<(&'static str, VerifyError)>,
    /// The binary form of the simplified module, if [`Phases::AllAndSave`] asks for it.
    pub saved: Option<Vec<u8>>,
    /// For one function, the copy that is to become its second version, and how many steps that has been through.
    pub(crate) second_version: Option<(Box<firth_ir::Function>, usize)>,
}

impl Report {
    pub(crate) fn add_time(&mut self, name: &'static str, duration: Duration) {
        match self.timings.iter_mut().find(|timing| timing.0 == name) {
            Some(timing) => timing.1 += duration,
            None => self.timings.push((name, duration)),
        }
    }

    pub(crate) fn absorb(&mut self, other: Report) {
        other.timings.into_iter().for_each(|(name, duration)| self.add_time(name, duration));
        self.remarks.extend(other.remarks);
        self.log += &other.log;
        self.checkpoints.extend(other.checkpoints);
        self.fault = self.fault.take().or(other.fault);
    }
}
