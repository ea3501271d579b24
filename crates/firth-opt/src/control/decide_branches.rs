//! Decides the branches whose outcome follows from the facts: from earlier branches, counters or callees.

use firth_ir::Function;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("decide-branches", "removes tests that earlier tests have answered", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() {
        return false;
    }
    let facts = context.facts(function);
    let decisions: Vec<_> =
        function.blocks.keys().filter_map(|block| Some((block, facts.edge_taken(block)?))).collect();
    for &(block, index) in &decisions {
        context.remark(function, function.blocks[block].terminator, || "earlier tests decide this one".to_owned());
        function.keep_only_edge(block, index);
    }
    !decisions.is_empty()
}
