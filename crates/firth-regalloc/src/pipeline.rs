//! Runs the allocator's steps in order.

use crate::allocation::{Allocation, ImpossibleConstraints};
use crate::callee_saved::Supply;
use crate::check::{CheckError, check};
use crate::coalesce::{Coalescer, Colouring, Problem, Weights};
use crate::code::Code;
use crate::function::Function;
use crate::liveness::Liveness;
use crate::local;
use crate::lower::lower;
use crate::ranges::Ranges;
use crate::registers::Machine;
use crate::spill::{Context, spill};
use crate::statistics::{self, CopySurvey};

/// What the caller may choose.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The coalescer.
    pub coalescer: Coalescer,
    /// What a copy costs.
    pub weights: Weights,
    /// Whether to run and check every other coalescer too, for [`Allocation::take_statistics`].
    pub survey: Option<CopySurvey>,
    /// Whether to keep values in registers only within their blocks, which is quicker and needs no coalescer.
    pub is_local: bool,
}

/// Allocates registers for `function`.
pub fn allocate(
    function: &impl Function,
    machine: &Machine,
    options: &Options,
) -> Result<Allocation, ImpossibleConstraints> {
    let mut code = Code::import(function, machine)?;
    if let Some(allocation) = options.is_local.then(|| local::allocate(&code, machine)).flatten() {
        return Ok(allocation);
    }
    code.flow.find_loops();
    let code = &code;
    let liveness = &Liveness::new(code);
    let attempt = |supply: &Supply| {
        allocate_within(Context { code, liveness, supply }, machine, options, &|result| {
            check(function, machine, result)
        })
    };
    // One instruction with many operands may need the registers that economy would leave alone.
    attempt(&Supply::economical(code, liveness, machine)).or_else(|_| attempt(&Supply::unlimited(code, machine)))
}

fn allocate_within(
    context: Context<'_>,
    machine: &Machine,
    options: &Options,
    check: &dyn Fn(&Allocation) -> Result<(), CheckError>,
) -> Result<Allocation, ImpossibleConstraints> {
    let spilling = spill(context)?;
    let (ranges, builders) = Ranges::cut(context, &spilling, options.weights);
    let copies = builders.each_ref().map(|builder| builder.copies);
    let problems: Vec<Problem> =
        builders.into_iter().zip(&machine.classes).map(|(builder, class)| builder.finish(&class.order)).collect();
    let colourings: Vec<Colouring> = problems.iter().map(|problem| options.coalescer.solve(problem)).collect();
    let mut allocation = lower(context, &spilling, &ranges, &colourings);

    let Some(survey) = &options.survey else { return Ok(allocation) };
    for (class, problem) in problems.iter().enumerate().filter(|(_, problem)| problem.node_count() > 0) {
        let mut colourings = colourings.clone();
        let mut statistics =
            statistics::measure(context, class, (problem, copies[class]), survey, |solver, colouring| {
                colourings[class] = colouring;
                check(&lower(context, &spilling, &ranges, &colourings))
                    .unwrap_or_else(|error| panic!("{solver}: {error}"));
            });
        statistics.class = machine.classes[class].name.into();
        allocation.statistics.push(statistics);
    }
    Ok(allocation)
}
