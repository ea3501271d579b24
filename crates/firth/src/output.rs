//! What a compilation gives back.

use std::time::{Duration, Instant};

use crate::Position;
use crate::coalescing::CopyStatistics;

/// The product of [`compile`](crate::compile), with what was learned on the way.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The object file, or the text in UTF-8.
    pub bytes: Vec<u8>,
    /// The module as it was after inlining, if [`Options::save_ir`](crate::Options::save_ir) asks for it and the module
    /// can be part of a [whole program](crate::whole_program).
    pub ir: Option<Vec<u8>>,
    /// The time of each phase and pass, in the order in which they first ran.
    pub timings: Vec<Timing>,
    /// What the optimizer did and did not do, if [`Options::remarks`](crate::Options::remarks) asks for it.
    pub remarks: Vec<Remark>,
    /// The IR text that [`Options::dump_after`](crate::Options::dump_after) asks for.
    pub dumps: String,
    /// The figures that [`Options::copy_survey`](crate::Options::copy_survey) asks for.
    pub copy_statistics: Vec<CopyStatistics>,
    /// What each `complain` that was left after optimization says.
    pub warnings: Vec<Warning>,
    /// The warnings of the system's assembler, if it was needed.
    pub assembler_messages: String,
    /// The stack that each function takes, if [`Options::measure_frames`](crate::Options::measure_frames) asks for it.
    pub frames: Vec<Frame>,
}

/// The stack that a function takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name.
    pub function: String,
    /// Where it is defined, if that is known.
    pub position: Option<Position>,
    /// How much it takes.
    pub usage: crate::StackUsage,
}

/// Something that the module asked to have said if its code was not optimized away.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// The place that it concerns, if that is known.
    pub position: Option<Position>,
    /// The text, after the name of the function.
    pub message: String,
}

/// The time spent in one phase or pass, summed over functions and threads.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// The name of the phase or pass.
    pub name: &'static str,
    /// How long it took.
    pub duration: Duration,
}

/// A decision of the optimizer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remark {
    /// The pass that made it.
    pub pass: &'static str,
    /// The function that it concerns.
    pub function: String,
    /// The place that it concerns, if that is known.
    pub position: Option<Position>,
    /// Whether the pass declined to act.
    pub is_missed: bool,
    /// What was decided, and why.
    pub message: String,
}

impl Output {
    pub(crate) fn add_time(&mut self, name: &'static str, duration: Duration) {
        match self.timings.iter_mut().find(|timing| timing.name == name) {
            Some(timing) => timing.duration += duration,
            None => self.timings.push(Timing { name, duration }),
        }
    }

    pub(crate) fn timed<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add_time(name, start.elapsed());
        result
    }
}
