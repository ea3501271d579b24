//! Says for each branch how it went in the profile, and which signs its guess would have rested on. It edits nothing.
//! `bench/fit-odds` reads these remarks.

use firth_ir::Function;
use firth_ir::analysis::{Sign, branch_signs};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("explain-branches", "remarks on how each branch went, beside the guess", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if !context.options.remarks || function.entry_count.is_none() {
        return false;
    }
    let list =
        |signs: &[Sign]| signs.iter().map(|sign| format!("{}={}", sign.name, sign.odds)).collect::<Vec<_>>().join(" ");
    for (block, [first, second]) in branch_signs(function, context.flow(function)) {
        let (data, count) = (&function.blocks[block], context.frequencies(function).count(block).unwrap_or(0.0));
        if function.is_weighted(block) && count >= 1.0 {
            let (share, first, second) = (data.edges[0].probability, list(&first), list(&second));
            let message =
                || format!("took its first edge in {share:.3} of {count:.0} runs; signs ({first}) ({second})");
            context.remark(function, data.terminator, message);
        }
    }
    false
}
