//! Runs the allocator's steps in order.

use crate::allocation::{Allocation, ImpossibleConstraints};
use crate::coalesce::{Coalescer, Colouring, Weights};
use crate::code::{Code, PerClass};
use crate::function::Function;
use crate::liveness::Liveness;
use crate::lower::lower;
use crate::ranges::Ranges;
use crate::registers::Machine;
use crate::spill::{Context, spill};
use crate::supply::Supply;

/// What the caller may choose.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The coalescer.
    pub coalescer: Coalescer,
    /// What a copy costs.
    pub weights: Weights,
}

/// Allocates registers for `function`.
pub fn allocate(
    function: &impl Function,
    machine: &Machine,
    options: &Options,
) -> Result<Allocation, ImpossibleConstraints> {
    allocate_code(&Code::import(function, machine)?, machine, options)
}

fn allocate_code(code: &Code, machine: &Machine, options: &Options) -> Result<Allocation, ImpossibleConstraints> {
    let liveness = &Liveness::new(code);
    let attempt = |supply: &Supply| {
        let context = Context { code, liveness, supply };
        let spilling = spill(context)?;
        let (ranges, builders) = Ranges::cut(context, &spilling, options.weights);
        let mut colourings = PerClass::<Colouring>::default();
        for ((builder, class), colouring) in builders.into_iter().zip(&machine.classes).zip(&mut colourings) {
            *colouring = options.coalescer.solve(&builder.finish(&class.order));
        }
        Ok(lower(context, &spilling, &ranges, &colourings))
    };
    // One instruction with many operands may need the registers that economy would leave alone.
    attempt(&Supply::economical(code, liveness, machine))
        .or_else(|_: ImpossibleConstraints| attempt(&Supply::unlimited(code, machine)))
}
