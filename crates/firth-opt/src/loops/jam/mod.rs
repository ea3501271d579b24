//! Unroll-and-jam: lets one inner loop do the work of several iterations of the loop around it (Allen and Cocke, 1972).
//!
//! ```text
//! for i: s = 0; for k: s += a[i][k] * x[k]; y[i] = s;
//!   =>   for every second i: s = t = 0; for k: s += a[i][k] * x[k], t += a[i + 1][k] * x[k]; y[i] = s; y[i + 1] = t;
//! ```
//!
//! A sum of floats must keep its order, so each addition waits for the one before; several sums fill that time. At
//! `-O3` it also takes an inner loop that updates the same array each time, which is then loaded and stored less often.
//!
//! The jammed [`nest`] stands in front of the original, which does the iterations that are left over, and at least one.
//! [`hazards`] finds the accesses that must be apart, and the original takes over where they are not. A nest is of
//! bounded size, and each loop is part of at most one.

mod copies;
mod hazards;
mod nest;

use firth_ir::analysis::Loop;
use firth_ir::internal::*;
use firth_ir::{BitSet, Flags, Function, Node, Op};

use super::induction::single_block_loops;
use super::{expected_iterations, new_preheaders, requested_unrolling, size_of_loop};
use crate::{Context, Level, Pass};
use hazards::Hazards;
use nest::Nest;

pub(crate) const PASS: Pass = Pass::new("unroll-and-jam", "shares an inner loop among several outer iterations", run);

/// The largest inner loop, and the largest nest.
const MAX_INNER_SIZE: u32 = 20;
const MAX_SIZE: u32 = 48;
/// How many sums run side by side, and how many updates of an array are done at once.
const SUMS: u32 = 4;
const UPDATES: u32 = 4;
/// How many iterations each loop must make.
const MIN_ITERATIONS: u32 = 8;

/// Why a nest stays as it is.
type Refusal = &'static str;

struct Plan<'a> {
    nest: Nest<'a>,
    hazards: Hazards,
    factor: u32,
    /// How many iterations the outer and the inner loop are expected to make.
    iterations: [f32; 2],
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if function.is_straight() || context.prefers_size() {
        return false;
    }
    let (flow, mut plans, mut outers) = (context.flow(function), Vec::new(), BitSet::default());
    for inner in single_block_loops(function, flow) {
        let Some((outer, factor)) = flow.loops[inner].parent.zip(factor(function, context, inner)) else { continue };
        if !outers.insert(outer) {
            continue;
        }
        let place = function.blocks[flow.loops[inner].header].terminator;
        match plan(function, context, [outer, inner], factor) {
            Ok(plan) => {
                let checks = if plan.hazards.checks.is_empty() { "" } else { ", behind a check" };
                context.remark(function, place, || format!("jammed {factor} iterations of the loop around it{checks}"));
                plans.push(plan);
            }
            Err(reason) => context.missed(function, place, || format!("not jammed: {reason}")),
        }
    }
    let preheaders = new_preheaders(function, flow, plans.iter().map(|plan| plan.nest.outer.this));
    plans.iter().zip(preheaders).for_each(|(plan, preheader)| copies::emit(function, plan, preheader));
    !plans.is_empty()
}

/// How many copies of a loop's body would gain from running together, as far as can be told without analysis.
fn factor(function: &Function, context: &Context<'_>, inner: Loop) -> Option<u32> {
    let loops = &context.flow(function).loops;
    let header = loops[inner].header;
    let data = &function.blocks[header];
    let back = data.edges.iter().find(|edge| edge.target == header)?;
    let is_ordered_sum = |&&next: &&Node| {
        matches!(function.op(next), Op::FAdd | Op::FSub | Op::FMul | Op::FMulAdd)
            && !function.node(next).flags.has(Flags::FAST_MATH)
    };
    let has = |op: Op| data.nodes.iter().any(|&node| function.op(node) == op);
    match back.args.iter().filter(is_ordered_sum).count() {
        _ if has(Op::FDiv) || has(Op::Sqrt) => None,
        0 => (context.level() == Level::O3 && has(Op::Store) && has(Op::Load)).then_some(UPDATES),
        sums => Some(SUMS / sums as u32).filter(|&factor| factor > 1),
    }
}

fn plan<'a>(function: &Function, context: &'a Context<'_>, loops: [Loop; 2], factor: u32) -> Result<Plan<'a>, Refusal> {
    let (flow, sizes) = (context.flow(function), context.sizes(function));
    if flow.loops.blocks(loops[0]).len() > MAX_SIZE as usize
        || size_of_loop(flow, sizes, loops[0]) > MAX_SIZE
        || size_of_loop(flow, sizes, loops[1]) > MAX_INNER_SIZE
    {
        return Err("it is too large");
    } else if loops.iter().any(|&this| requested_unrolling(function, flow, this).is_some()) {
        return Err("the source says how to unroll it");
    }
    let nest = Nest::new(function, context, loops)?;
    let iterations = loops.map(|this| expected_iterations(function, context, this));
    let is_short = [(&nest.outer, nest.outer_trips), (&nest.inner, nest.inner_trips)].iter().any(|(this, trips)| {
        let start = this.start(function, &trips.counter);
        start.and_then(|start| trips.constant(function, start, MIN_ITERATIONS - 2)).is_some()
    });
    let least = if function.entry_count.is_some() { MIN_ITERATIONS } else { SUMS };
    if is_short
        || iterations.iter().any(|&expected| expected <= least as f32)
        || context.frequencies(function).is_cold(nest.inner.header)
    {
        return Err("it runs too few times");
    }
    let hazards = Hazards::new(function, context.memory(function), &nest)?;
    let sums = function.blocks[nest.inner.header].phis.iter().any(|&phi| function.ty(phi).is_float());
    if !sums && !hazards.shares_an_array {
        return Err("the iterations have no work in common");
    }
    Ok(Plan { nest, hazards, factor, iterations })
}
