//! Decides the branches and conditional traps whose outcome follows from the facts: from earlier ones, counters or callees.

use firth_ir::internal::*;
use firth_ir::{Block, Flags, Function, Node, Op};

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("decide-branches", "removes tests that earlier tests have answered", run);

/// How many operations back the sign of a float is followed.
const SIGN_DEPTH: u32 = 6;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() && !function.may_have_traps() {
        return false;
    }
    let facts = context.facts(function);
    let decide = |block| facts.edge_taken(block).or_else(|| asks_for_a_sign_in_vain(function, block).then_some(1));
    let decisions: Vec<_> = function.blocks.keys().filter_map(|block| Some((block, decide(block)?))).collect();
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

/// Whether a block branches on a quiet `x < 0` that never holds, as the test before the root of a sum of squares does.
fn asks_for_a_sign_in_vain(function: &Function, block: Block) -> bool {
    function.terminator_op(block) == Op::Branch && {
        let test = function.node(function.operand(function.blocks[block].terminator, 0));
        (test.op == Op::FLt && test.flags.has(Flags::QUIET) && function.constant(test.operand(1)) == Some(0))
            && is_never_below_zero(function, test.operand(0), SIGN_DEPTH)
    }
}

/// The float may still be a NaN or a negative zero. So a quotient does not count, since that zero may be its divisor.
fn is_never_below_zero(function: &Function, value: Node, depth: u32) -> bool {
    let data = function.node(value);
    let holds = |index| depth > 0 && is_never_below_zero(function, data.operand(index), depth - 1);
    let is_good_product = || data.operand(0) == data.operand(1) || (holds(0) && holds(1));
    match data.op {
        Op::Const => data.constant().is_some_and(|bits| bits >> (data.ty.bits() - 1) == 0),
        Op::FAbs | Op::Sqrt | Op::UIntToFloat => true,
        Op::FloatToFloat => holds(0),
        Op::FAdd => holds(0) && holds(1),
        Op::FMul => is_good_product(),
        Op::FMulAdd => is_good_product() && holds(2),
        Op::Select => holds(1) && holds(2),
        _ => false,
    }
}
