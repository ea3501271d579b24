//! Loop rotation: copies the test at the top of a loop in front of it, so that the original ends up at the bottom.
//!
//! ```text
//! while (c) body;   =>   if (c) do body; while (c);
//! ```
//!
//! An iteration then takes one branch in place of two, and the body is sure to run once the loop is entered, which
//! lets its invariant loads move out.

use firth_ir::analysis::{ControlFlow, EdgeRef, Loop};
use firth_ir::internal::*;
use firth_ir::{Function, Node, Op};

use super::{funnel, new_preheaders, set_odds};
use crate::duplicate::{can_clone, clone_region, isolate};
use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("rotate-loops", "moves a loop's test from its top to its bottom", run);

/// The largest header that is copied; and the largest where size matters or the loop seldom runs, if the copy folds away.
const MAX_SIZE: u32 = 20;
const MAX_COLD_SIZE: u32 = 2;

/// The odds that a loop is entered at all.
const ENTRY_ODDS: f32 = 4.0;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    let mut rotations: Vec<(Loop, EdgeRef)> =
        flow.loops.all().filter_map(|this| Some((this, edge_into_body(function, flow, this)?))).collect();
    if rotations.is_empty() {
        return false;
    }
    let (sizes, frequencies) = (context.sizes(function), context.frequencies(function));
    rotations.retain(|&(this, edge)| {
        let is_cold = context.prefers_size() || frequencies.is_cold(edge.from);
        match is_cold {
            true => sizes[edge.from] <= MAX_COLD_SIZE && first_test_is_known(function, flow, this),
            false => sizes[edge.from] <= MAX_SIZE,
        }
    });
    if rotations.is_empty() {
        return false;
    }
    isolate(function, flow, rotations.iter().map(|(_, edge)| std::slice::from_ref(&edge.from)));
    let preheaders = new_preheaders(function, flow, rotations.iter().map(|&(this, _)| this));
    for (&(_, into_body), preheader) in rotations.iter().zip(preheaders) {
        let header = into_body.from;
        // The new header must be a block of its own, in case the body starts with an inner loop.
        funnel(function, &[into_body]);
        let guard = clone_region(function, &[header]).block(header);
        function.blocks[preheader].edges[0].target = guard;
        if !function.is_weighted(guard) {
            set_odds(function, EdgeRef { from: guard, ..into_body }, ENTRY_ODDS);
        }
    }
    true
}

/// Whether the test in a loop's header compares constants when the loop is entered.
fn first_test_is_known(function: &Function, flow: &ControlFlow, this: Loop) -> bool {
    let header = &function.blocks[flow.loops[this].header];
    let is_constant = |&value: &Node| match header.phis.iter().position(|&phi| phi == value) {
        Some(column) => {
            flow.loops.entries(&flow.cfg, this).all(|entry| function.op(function.edge(entry).args[column]) == Op::Const)
        }
        None => function.op(value) == Op::Const,
    };
    function.operands(function.operand(header.terminator, 0)).iter().all(is_constant)
}

/// The edge from a loop's header into its body, if the other edge leaves and the loop has no test at its bottom.
fn edge_into_body(function: &Function, flow: &ControlFlow, this: Loop) -> Option<EdgeRef> {
    let header = flow.loops[this].header;
    let leaves = |block| function.blocks[block].successors().position(|next| !flow.loops.contains(this, next));
    let exit = leaves(header)?;
    let tests_at_bottom = flow.loops.back_edges(&flow.cfg, this).all(|edge| leaves(edge.from).is_some());
    let is_simple = function.terminator_op(header) == Op::Branch && can_clone(function, header);
    (is_simple && !tests_at_bottom).then(|| EdgeRef { from: header, index: 1 - exit })
}
