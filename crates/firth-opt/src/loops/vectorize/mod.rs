//! The loop vectorizer: puts in front of a counted loop a copy that does several iterations at once.
//!
//! ```text
//! if enough iterations, and the arrays do not overlap harmfully:
//!     do vector iterations while there are whole ones
//!     if none is left: leave
//! the original loop, from wherever that got to
//! ```
//!
//! It takes loops of one block, so it follows if-conversion. [`plan`] decides whether that is legal and pays,
//! [`reduction`] recognizes sums and their kin, and [`lanes`] turns each value into vectors.

mod lanes;
mod plan;
mod reduction;

use std::cell::OnceCell;

use firth_ir::analysis::homes;
use firth_ir::{BitSet, Block, Edge, Function, Node, Op, Table, Type};

use super::induction::{Inductions, single_block_loops};
use crate::{Context, Pass};
use lanes::Lanes;
use plan::{Overlap, Plan};

pub(crate) const PASS: Pass = Pass::new("vectorize-loops", "does several iterations of a loop at once", run);

/// The size of a vector.
const VECTOR_BITS: u32 = 128;

/// The odds that the vector loop is entered, that it goes round again, and that the original does afterwards.
const ENTRY_ODDS: f32 = 3.0;
const VECTOR_ODDS: f32 = 8.0;
const REMAINDER_ODDS: f32 = 3.0;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    let loops: Vec<_> = single_block_loops(function, flow).collect();
    if loops.is_empty() || context.prefers_size() {
        return false;
    }
    let (homes, aliases) = (homes(function, &flow.dominators), OnceCell::new());
    let mut plans = Vec::new();
    for this in loops {
        let branch = function.blocks[flow.loops[this].header].terminator;
        match Plan::new(function, context, Inductions::new(function, flow, &homes, this), &aliases) {
            Ok(plan) => {
                context.remark(function, branch, || format!("vectorized, {} iterations at a time", plan.factor));
                plans.push(plan);
            }
            Err(reason) => context.missed(function, branch, || format!("not vectorized: {reason}")),
        }
    }
    if plans.is_empty() {
        return false;
    }
    let used_later = blocks_used_elsewhere(function, &homes);
    // All entries are redirected first, since one loop may be the way into another.
    let preheaders: Vec<Block> = plans.iter().map(|plan| super::funnel(function, &[plan.entry])).collect();
    for (plan, preheader) in plans.iter().zip(preheaders) {
        emit(function, plan, preheader, used_later.contains(plan.inductions.header));
    }
    true
}

/// The blocks whose values reach other blocks in any way but as the arguments of their own edges.
fn blocks_used_elsewhere(function: &Function, homes: &Table<Node, Block>) -> BitSet<Block> {
    let mut blocks = BitSet::new(function.blocks.len());
    let operands =
        function.nodes().flat_map(|user| function.operands(user).iter().map(move |&value| (homes[user], value)));
    let args = function.blocks.iter().flat_map(|(block, data)| {
        data.edges.iter().flat_map(move |edge| edge.args.iter().map(move |&value| (block, value)))
    });
    for (_, value) in operands.chain(args).filter(|&(block, value)| homes[value] != block) {
        blocks.insert(homes[value]);
    }
    blocks
}

/// Builds the vector loop. If `is_used_later`, the original keeps at least one iteration to compute what is used.
fn emit(function: &mut Function, plan: &Plan<'_>, preheader: Block, is_used_later: bool) {
    let (header, exit) = (plan.inductions.header, function.edge(plan.trips.exit).clone());
    let is_known = |&value: &Node| {
        plan.inductions.is_invariant(value)
            || function.blocks[header].edges[1 - plan.trips.exit.index].args.contains(&value)
    };
    let may_finish = !is_used_later && exit.args.iter().all(is_known);
    let [mut setup, body, after] = [(); 3].map(|()| function.add_block());
    let starts = function.blocks[preheader].edges[0].args.clone();
    function.position = function.position_of(function.blocks[header].terminator);

    let rounds = plan.trips.rounds(function, starts[plan.trips.counter.column]);
    let total = function.binary_int(Op::Add, rounds, 1);
    let count = function.binary_int(Op::And, if may_finish { total } else { rounds }, -i64::from(plan.factor));
    let is_enough = function.binary_int(Op::Ne, count, 0);
    let firsts: Vec<Node> =
        plan.accesses.iter().map(|access| access.address.first(function, &plan.inductions, &starts)).collect();
    let checks: Vec<Node> =
        plan.overlaps.iter().map(|overlap| check(function, plan, overlap, &firsts, count)).collect();

    let mut lanes = Lanes::new(function, plan, body, &starts);
    let index = lanes.carry(Type::I64, |function| function.int(Type::I64, 0));
    plan.accesses.iter().zip(&firsts).for_each(|(access, &first)| lanes.access(access, first, index));
    let results: Vec<Node> =
        plan.reductions.iter().map(|reduction| reduction.emit(&mut lanes, starts[reduction.column])).collect();
    let next = lanes.function.binary_int(Op::Add, index, plan.factor.into());
    lanes.set_next(index, next);
    let (into_body, round_again) = lanes.into_edges();

    let mut resumed = starts.clone();
    for variable in &plan.inductions.variables {
        resumed[variable.column] = variable.after(function, starts[variable.column], count);
    }
    plan.reductions.iter().zip(results).for_each(|(reduction, result)| resumed[reduction.column] = result);
    let goes_on = function.binary(Op::Ne, next, count);
    branch(function, preheader, is_enough, setup.into(), Edge::new(header, &starts), ENTRY_ODDS);
    for is_harmless in checks {
        let onward = function.add_block();
        branch(
            function,
            std::mem::replace(&mut setup, onward),
            is_harmless,
            onward.into(),
            Edge::new(header, &starts),
            VECTOR_ODDS,
        );
    }
    function.jump(setup, into_body);
    branch(function, body, goes_on, round_again, after.into(), VECTOR_ODDS);
    if may_finish {
        let nexts = &function.blocks[header].edges[1 - plan.trips.exit.index].args;
        let last = |value: &Node| nexts.iter().position(|next| next == value).map_or(*value, |column| resumed[column]);
        let leave = Edge::new(exit.target, &exit.args.iter().map(last).collect::<Vec<_>>());
        let is_done = function.binary(Op::Eq, count, total);
        branch(function, after, is_done, leave, Edge::new(header, &resumed), 1.0);
    } else {
        function.jump(after, Edge::new(header, &resumed));
    }
    function
        .set_weights(header, &if plan.trips.exit.index == 0 { [1.0, REMAINDER_ODDS] } else { [REMAINDER_ODDS, 1.0] });
}

fn branch(function: &mut Function, block: Block, test: Node, if_true: Edge, if_false: Edge, odds: f32) {
    function.terminate(block, Op::Branch, &[test], [if_true, if_false]);
    function.set_weights(block, &[odds, 1.0]);
}

/// Whether two accesses that begin at these addresses can be done a vector at a time, for `count` iterations.
fn check(function: &mut Function, plan: &Plan<'_>, overlap: &Overlap, firsts: &[Node], count: Node) -> Node {
    let [earlier, later] = [overlap.earlier, overlap.later].map(|index| (&plan.accesses[index], firsts[index]));
    if earlier.0.address.stride == later.0.address.stride {
        // The later access must not reach what the earlier one does in a following iteration of the same group.
        let distance = function.binary(Op::Sub, later.1, earlier.1);
        let (beyond_zero, span) =
            (function.binary_int(Op::Add, distance, -1), function.int(Type::I64, plan.span(earlier.0) - 1));
        return function.binary(Op::ULe, span, beyond_zero);
    }
    let [a, b] = [(earlier, later), (later, earlier)].map(|((access, first), (_, other))| {
        let length = function.binary_int(Op::Mul, count, access.address.stride);
        let length = function.binary_int(Op::Add, length, i64::from(access.ty.bytes()) - access.address.stride);
        let end = function.binary(Op::PtrAdd, first, length);
        function.binary(Op::ULe, end, other)
    });
    function.binary(Op::Or, a, b)
}
