//! Turns divisions by constants into products and shifts, by letting the late rules run in the next commit.

use firth_ir::{Effect, Function};

use crate::{Context, Level, Pass};

pub(crate) const PASS: Pass = Pass::new("expand-divisions", "divides by constants with products and shifts", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let is_division = |node| function.op(node).effect() == Effect::Traps && !function.is_pinned(node);
    function.expands = context.level() != Level::Os && function.nodes().any(is_division);
    function.expands
}
