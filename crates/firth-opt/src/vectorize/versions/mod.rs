//! Second versions: a function that is mostly vector loops is compiled again for the wider vectors that most processors
//! have, and asks at run time which version it may use.
//!
//! This pass only chooses. The session then copies the function as it stands, gives the copy the rest of the pipeline
//! for the target's [`Upgrade`](firth_ir::Upgrade), and adds the [`dispatch`]. Both versions compute the same bits, since
//! lanes only take over the iterations, and a function whose floats may be regrouped gets no second version.

pub(crate) mod dispatch;

use firth_ir::analysis::Loop;
use firth_ir::internal::*;
use firth_ir::{Effect, Flags, Function, Node, Op, Param, Switches};

use super::loops;
use crate::loops::size_of_loop;
use crate::{Context, Pass};

pub(crate) const PASS: Pass =
    Pass::new("version-functions", "compiles vector loops again for wider vectors, and chooses at run time", run);

/// The loops that gain must make up this share of the function, since all of it is copied.
const MIN_SHARE: f32 = 0.4;
/// The largest function that is copied.
const MAX_SIZE: u32 = 1500;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let is_allowed = context.settings.has(Switches::SECOND_VERSIONS)
        && function.target.is_none()
        && context.settings.skipped_passes.iter().all(|name| name != loops::PASS.name);
    if !is_allowed || function.is_straight() || context.prefers_size() {
        return false;
    }
    let (flow, Some(upgrade)) = (context.flow(function), context.target.upgrade()) else { return false };
    let mut innermost: Vec<Loop> = flow.loops.all().filter(|&this| loops::may_take(function, flow, this)).collect();
    let are_enough = |chosen: &[Loop]| {
        let sizes = context.sizes(function);
        let whole: u32 = sizes.values().iter().sum();
        let part: u32 = chosen.iter().map(|&this| size_of_loop(flow, sizes, this)).sum();
        whole <= MAX_SIZE && part as f32 >= MIN_SHARE * whole as f32
    };
    if innermost.is_empty() || !are_enough(&innermost) || !can_copy(function, context) {
        return false;
    }
    innermost.retain(|&this| loops::gains_from_width(function, context, this));
    if !innermost.is_empty() && are_enough(&innermost) {
        let place = function.blocks[flow.loops[innermost[0]].header].terminator;
        context.remark(function, place, || format!("the function has a second version, for {}", upgrade.name));
        context.wants_second_version.set(true);
    }
    false
}

/// Whether a copy under another name, with other instructions and reached by a call, does just the same.
fn can_copy(function: &Function, context: &Context<'_>) -> bool {
    let is_plain = |node: Node| {
        let data = function.node(node);
        let is_known = match data.op {
            Op::Load | Op::Store | Op::Copy | Op::Move | Op::Fill | Op::Call | Op::Result | Op::Phi => true,
            Op::Intrinsic | Op::IntrinsicAccess | Op::IndirectJump => false,
            op => op.is_leaf() || matches!(op.effect(), Effect::Pure | Effect::Traps | Effect::Marks | Effect::Ends),
        };
        is_known && !data.ty.is_vector() && !data.flags.has(Flags::FAST_MATH)
    };
    let signature = &function.signature;
    let mut values = signature.params.iter().chain(&signature.results);
    values.all(|value| matches!(value, Param::Scalar(ty, _) if !ty.is_vector()))
        && signature.variadic_after.is_none()
        && context.symbols[context.symbol].section.is_none()
        && function.labels.is_empty()
        && !function.calls_returning_twice()
        && function.nodes().all(is_plain)
}
