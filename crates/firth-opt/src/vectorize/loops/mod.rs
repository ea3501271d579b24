//! The loop vectorizer: puts in front of a counted loop a copy that does several iterations at once.
//!
//! ```text
//! if enough iterations, and the arrays do not overlap harmfully:
//!     do vector iterations while there are whole ones
//!     perhaps do the same again with narrower vectors
//!     if none is left: leave
//! the original loop, from wherever that got to
//! ```
//!
//! [`plan`] decides whether that is legal and pays, from the loop's [`body`], its [`streams`] and their [`order`],
//! each [`reduction`] and any [`search`], or else from its [`records`]. [`vector_loop`] builds one loop, and [`live_out`] finds whether the
//! original is needed for what follows. A loop with an [`early_exit`] is treated in a way of its own.

mod addend;
mod body;
mod early_exit;
mod live_out;
mod order;
mod plan;
mod reading;
mod records;
mod reduction;
mod scattered;
mod search;
mod streams;
mod vector_loop;

use firth_ir::analysis::{ControlFlow, Loop};
use firth_ir::{Block, Edge, Function, Node, Op, Type};

use crate::loops::induction::{Inductions, Linear, advance, round_down};
use crate::loops::{branch, new_preheaders, set_odds};
use crate::{Context, Pass};
use early_exit::Skip;
use live_out::LiveOut;
use plan::Plan;
use vector_loop::Stretch;

pub(crate) const PASS: Pass = Pass::new("vectorize-loops", "does several iterations of a loop at once", run);

/// The odds that a vector loop is entered, that a check passes, and that the original goes round again afterwards.
const ENTRY_ODDS: f32 = 3.0;
const CHECK_ODDS: f32 = 16.0;
const REMAINDER_ODDS: f32 = 3.0;
/// How many vector iterations it takes to earn back the comparing of the lanes after a search.
const SEARCH_ROUNDS: i64 = 4;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let obstacle = match context.target.vector_bits() {
        0 => Some("the code may not use vector registers"),
        _ => context.prefers_size().then_some("the function is optimized for size"),
    };
    if (obstacle.is_some() && !context.options.remarks) || context.flow(function).loops.is_empty() {
        return false;
    }
    let flow = context.flow(function);
    let homes = context.homes(function);
    let (mut plans, mut skips) = (Vec::new(), Vec::new());
    for this in flow.loops.all() {
        let latch = flow.loops.back_edges(&flow.cfg, this).next().map_or(flow.loops[this].header, |edge| edge.from);
        let branch = function.blocks[latch].terminator;
        let inductions = || Inductions::new(function, flow, homes, this);
        let outcome = match obstacle {
            Some(reason) => Err(reason),
            None if !flow.loops[this].is_innermost => Err("it holds another loop"),
            None if flow.loops.exits(function, this).count() > 1 => {
                Skip::new(function, context, inductions()).map(|skip| {
                    let message = || format!("vectorized, {} iterations at a time, with early exits", skip.lanes);
                    context.remark(function, branch, message);
                    skips.push(skip);
                })
            }
            None => Plan::new(function, context, inductions()).map(|plan| {
                context.remark(function, branch, || describe(&plan));
                plans.push(plan);
            }),
        };
        if let Err(reason) = outcome {
            context.missed(function, branch, || format!("not vectorized: {reason}"));
        }
    }
    if plans.is_empty() && skips.is_empty() {
        return false;
    }
    let live_out = LiveOut::new(function, &flow.dominators, homes, &plans, &skips);
    let may_finish: Vec<bool> =
        plans.iter().map(|plan| plan.may_finish() && live_out.can_skip(function, plan)).collect();
    let loops = skips.iter().map(|skip| skip.inductions.this).chain(plans.iter().map(|plan| plan.inductions.this));
    let mut preheaders = new_preheaders(function, flow, loops).into_iter();
    skips.iter().zip(&mut preheaders).for_each(|(skip, preheader)| skip.emit(function, preheader));
    for ((plan, preheader), may_finish) in plans.iter().zip(preheaders).zip(may_finish) {
        emit(function, plan, preheader, may_finish.then_some(&live_out));
    }
    true
}

/// Whether a loop passes the tests that take no analysis: it holds no other loop and no call, and has one exit.
pub(super) fn may_take(function: &Function, flow: &ControlFlow, this: Loop) -> bool {
    let mut nodes = flow.loops.blocks(this).iter().flat_map(|&block| &function.blocks[block].nodes);
    flow.loops[this].is_innermost
        && flow.loops.exits(function, this).count() == 1
        && nodes.all(|&node| function.op(node) != Op::Call)
}

/// Whether a loop will be vectorized, and would be clearly faster still with wider vectors.
pub(super) fn gains_from_width(function: &Function, context: &Context<'_>, this: Loop) -> bool {
    let inductions = Inductions::new(function, context.flow(function), context.homes(function), this);
    Plan::new(function, context, inductions).is_ok_and(|plan| plan.gains_from_width(function, context))
}

fn describe(plan: &Plan<'_>) -> String {
    let any_stream = |holds: fn(&streams::Stream) -> bool| plan.streams.iter().any(holds);
    let features = [
        (plan.blocks().len() > 1, ", with its branches"),
        (any_stream(|stream| stream.mask.is_some()), ", with masked accesses"),
        (any_stream(|stream| stream.is_scattered), ", with scattered accesses"),
        (any_stream(|stream| !stream.address.unsigned_indices().is_empty()), ", with unsigned indices"),
        (!plan.streams.is_sorted_by_key(|stream| stream.turn), ", with accesses reordered"),
        (plan.fields > 1, ", with a lane for each field"),
        (plan.reductions.iter().any(|total| total.ordered_steps() > 0), ", with an ordered sum"),
        (plan.search.is_some(), ", with a search"),
        (plan.search.is_none() && !plan.body.carried.is_empty(), ", with values of the iteration before"),
    ];
    let features: String = features.into_iter().filter(|feature| feature.0).map(|feature| feature.1).collect();
    format!("vectorized, {} iterations at a time{features}", plan.factors[0])
}

/// Ends `block` with a test, and gives the new block to which it leads if it holds.
fn go_on_if(function: &mut Function, block: Block, test: Node, otherwise: Edge, odds: f32) -> Block {
    let onward = function.add_block();
    branch(function, block, test, [onward.into(), otherwise], odds);
    onward
}

/// Builds the checks, the vector loops and the way on. Without `live_out`, the original keeps at least one iteration.
///
/// Nodes are made in the order in which they are to run, since placement takes that for the order of the source.
fn emit(function: &mut Function, plan: &Plan<'_>, preheader: Block, live_out: Option<&LiveOut>) {
    let (header, may_finish) = (plan.inductions.header, live_out.is_some());
    let starts = function.blocks[preheader].edges[0].args.clone();
    function.position = function.position_of(function.blocks[header].terminator);
    let mut block = function.add_block();
    function.jump(preheader, block);

    let start = starts[plan.trips.counter.column];
    let most = if may_finish { plan.trips.iterations(function, start) } else { plan.trips.rounds(function, start) };
    let count = round_down(function, most, plan.factors[plan.factors.len() - 1]);
    let is_enough = if plan.search.is_some() {
        let least = function.int(Type::I64, SEARCH_ROUNDS * i64::from(plan.factors[0]));
        function.binary(Op::ULe, least, count)
    } else {
        function.binary_int(Op::Ne, count, 0)
    };
    block = go_on_if(function, block, is_enough, Edge::new(header, &starts), ENTRY_ODDS);
    let firsts: Vec<Node> =
        plan.streams.iter().map(|stream| stream.address.first(function, &plan.inductions, &starts)).collect();
    for index in plan.streams.iter().flat_map(|stream| stream.address.unsigned_indices()) {
        let fits = fits_unsigned(function, index, plan, &starts, count);
        block = go_on_if(function, block, fits, Edge::new(header, &starts), CHECK_ODDS);
    }
    for overlap in &plan.overlaps {
        let is_harmless = overlap.is_harmless(function, &firsts, count);
        block = go_on_if(function, block, is_harmless, Edge::new(header, &starts), CHECK_ODDS);
    }

    let (block, totals) = vector_loops(function, plan, block, &starts, &firsts, most);
    let mut resumed = Edge::new(header, &starts);
    for variable in &plan.inductions.variables {
        resumed.args[variable.column] = variable.after(function, starts[variable.column], count);
    }
    plan.columns().zip(totals).for_each(|(column, total)| resumed.args[column] = total);
    if let Some(live_out) = live_out {
        let is_done = function.binary(Op::Eq, count, most);
        let leave = Edge::new(live_out.add_landing(function, plan), &resumed.args);
        branch(function, block, is_done, [leave, resumed], 1.0);
    } else {
        function.jump(block, resumed);
    }
    set_odds(function, plan.trips.onward(), REMAINDER_ODDS);
}

/// A `bool` that says whether an index stays within 32 bits without a sign for `count` iterations.
fn fits_unsigned(function: &mut Function, index: &Linear, plan: &Plan<'_>, starts: &[Node], count: Node) -> Node {
    let (first, later) = (index.first(function, &plan.inductions, starts), function.binary_int(Op::Add, count, -1));
    let last = advance(function, Op::Add, first, index.stride, later);
    // With few enough iterations, the way from the first to the last cannot have wrapped round 64 bits.
    let bits = [last, later].into_iter().fold(first, |all, value| function.binary(Op::Or, all, value));
    function.binary_int(Op::ULt, bits, 1 << 32)
}

/// Builds a loop for each factor after the open `block`, to do at most `most` iterations in all. Gives the open block
/// where they end, and the totals there.
fn vector_loops(
    function: &mut Function,
    plan: &Plan<'_>,
    mut block: Block,
    starts: &[Node],
    firsts: &[Node],
    most: Node,
) -> (Block, Vec<Node>) {
    let mut totals: Vec<Node> = plan.columns().map(|column| starts[column]).collect();
    let mut from = function.int(Type::I64, 0);
    for &factor in &plan.factors {
        let (to, join) = (round_down(function, most, factor), function.add_block());
        if plan.factors.len() > 1 {
            let has_work = function.binary(Op::Ne, from, to);
            block = go_on_if(function, block, has_work, Edge::new(join, &totals), ENTRY_ODDS);
        }
        Stretch { plan, starts, firsts, factor, from, to }.build(function, block, &totals, join);
        totals = totals.iter().map(|&total| function.add_phi(join, function.ty(total))).collect();
        (block, from) = (join, to);
    }
    (block, totals)
}
