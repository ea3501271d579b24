//! Decides the branches and conditional traps whose outcome follows from the facts: from earlier ones, counters or callees.

use firth_ir::Function;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("decide-branches", "removes tests that earlier tests have answered", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() && !function.may_have_traps() {
        return false;
    }
    let facts = context.facts(function);
    let decisions: Vec<_> =
        function.blocks.keys().filter_map(|block| Some((block, facts.edge_taken(block)?))).collect();
    let checked_blocks = function.blocks.keys().filter(|_| function.may_have_traps());
    let traps: Vec<_> = checked_blocks.flat_map(|block| facts.needless_traps(block)).collect();
    for &trap in &traps {
        context.remark(function, trap, || "this check cannot fail".to_owned());
        function.remove(trap);
    }
    for &(block, index) in &decisions {
        context.remark(function, function.blocks[block].terminator, || "earlier tests decide this one".to_owned());
        function.keep_only_edge(block, index);
    }
    !decisions.is_empty() || !traps.is_empty()
}
