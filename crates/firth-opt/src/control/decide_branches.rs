//! Decides the branches whose outcome follows from earlier ones.

use firth_ir::Function;

use super::conditions::{Conditions, Viewpoint};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("decide-branches", "removes tests that earlier tests have answered", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() {
        return false;
    }
    let flow = context.flow(function);
    let conditions = Conditions::new(function, context);
    let mut decisions = Vec::new();
    for &block in flow.dominators.preorder() {
        if let &[value] = function.operands(function.blocks[block].terminator) {
            let taken = conditions.edge_taken(function, block, value, Viewpoint { block, further: &[] });
            decisions.extend(taken.map(|index| (block, index)));
        }
    }
    for &(block, index) in &decisions {
        context.remark(function, function.blocks[block].terminator, || "earlier tests decide this one".to_owned());
        function.keep_only_edge(block, index);
    }
    !decisions.is_empty()
}
