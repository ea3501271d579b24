//! Partial unrolling: puts in front of a small counted loop one that holds several copies of its body, and one test.
//!
//! ```text
//! if there is a whole group of iterations:
//!     do groups while there are whole ones
//!     if the test now fails: leave
//! the original loop, from wherever that got to
//! ```
//!
//! That saves the counting and the branch, so it pays where they are a good part of the work and no long chain of
//! dependences hides them. Other exits stay in each copy.

use firth_ir::analysis::{ControlFlow, Loop};
use firth_ir::internal::*;
use firth_ir::{BitSet, Block, Edge, Effect, Function, Node, Op, Switches};

use super::induction::{Induction, Inductions, Trips, advance, round_down};
use super::{
    branch, can_clone_loop, expected_iterations, new_preheaders, recurrences, requested_unrolling, set_odds,
    size_of_loop,
};
use crate::duplicate::{RegionCopy, clone_region, isolate};
use crate::{Context, Level, Pass};

pub(crate) const PASS: Pass = Pass::new("unroll-partially", "repeats the body of a small loop under one test", run);

/// The size that the copies may have together: usually, for a loop that is known or declared to be worth more, and for
/// one whose source names a factor.
const MAX_SIZE: u32 = 44;
const MAX_EAGER_SIZE: u32 = 160;
const MAX_REQUESTED_SIZE: u32 = 4000;
const MAX_FACTOR: u32 = 4;
/// How many groups of iterations a loop must be expected to make.
const MIN_GROUPS: f32 = 2.75;
/// About how many units of size a processor gets through in a cycle.
const SIZE_PER_CYCLE: u32 = 6;
/// The odds that there is a whole group.
const ENTRY_ODDS: f32 = 4.0;

/// Why a loop stays as it is.
type Refusal = &'static str;

struct Plan<'a> {
    inductions: Inductions<'a>,
    trips: Trips,
    /// What the new loop tests.
    pacemaker: Induction,
    has_other_exits: bool,
    factor: u32,
    iterations: f32,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    if context.prefers_size() {
        return false;
    }
    let flow = context.flow(function);
    let candidates: Vec<Loop> = flow.loops.all().filter(|&this| is_candidate(function, context, this)).collect();
    if candidates.is_empty() {
        return false;
    }
    let homes = context.homes(function);
    let mut plans = Vec::new();
    for this in candidates {
        let place = function.blocks[flow.loops[this].header].terminator;
        match Plan::new(function, context, Inductions::new(function, flow, homes, this)) {
            Ok(plan) => plans.push(plan),
            Err(reason) => context.missed(function, place, || format!("not unrolled: {reason}")),
        }
    }
    // A bound that another of these loops computes would be read too late, within the loop that it bounds.
    let mut unrolled = BitSet::new(function.blocks.len());
    plans.iter().flat_map(|plan| flow.loops.blocks(plan.inductions.this)).for_each(|&block| _ = unrolled.insert(block));
    plans.retain(|plan| !unrolled.contains(homes[plan.trips.bound]));
    if plans.is_empty() {
        return false;
    }
    for plan in &plans {
        let place = function.blocks[plan.trips.exit.from].terminator;
        context.remark(function, place, || format!("unrolled, {} iterations at a time", plan.factor));
    }
    isolate(function, flow, plans.iter().map(|plan| flow.loops.blocks(plan.inductions.this)));
    let preheaders = new_preheaders(function, flow, plans.iter().map(|plan| plan.inductions.this));
    plans.iter().zip(preheaders).for_each(|(plan, preheader)| plan.unroll(function, flow, preheader));
    true
}

/// How many copies the source asks for, of the loop with this header.
fn request(function: &Function, context: &Context<'_>, header: Block) -> Option<u32> {
    let flow = context.flow(function);
    requested_unrolling(function, flow, flow.loops.headed_by(header)?)
}

/// Whether the user has asked for unrolling, so that it need not pay.
fn is_wanted(function: &Function, context: &Context<'_>, header: Block) -> bool {
    context.settings.has(Switches::UNROLL_EAGERLY) || request(function, context, header).is_some()
}

/// Whether a loop deserves the larger budget, and may have branches.
fn is_eager(function: &Function, context: &Context<'_>, header: Block) -> bool {
    is_wanted(function, context, header)
        || (function.entry_count.is_some() && context.frequencies(function).is_hot(header))
}

/// What can be told without analysing the loop.
fn is_candidate(function: &Function, context: &Context<'_>, this: Loop) -> bool {
    let loops = &context.flow(function).loops;
    let (header, blocks) = (loops[this].header, loops.blocks(this));
    let mut nodes = blocks.iter().flat_map(|&block| function.blocks[block].pinned());
    // A call or a division takes far longer than the counting. The vectorizer does its own unrolling.
    let is_wanted = loops[this].is_innermost && is_wanted(function, context, header);
    let is_unfit = |node: Node| {
        let is_slow = function.op(node) == Op::Call || function.op(node).effect() == Effect::Traps;
        let is_stored_vector = function.op(node) == Op::Store && function.ty(function.operand(node, 1)).is_vector();
        (is_slow && !is_wanted) || function.ty(node).is_vector() || is_stored_vector
    };
    loops[this].is_innermost
        && ((blocks.len() == 1 && function.entry_count.is_none()) || is_eager(function, context, header))
        && can_clone_loop(function, context.flow(function), this)
        && !nodes.any(is_unfit)
}

impl<'a> Plan<'a> {
    fn new(function: &Function, context: &Context<'_>, inductions: Inductions<'a>) -> Result<Self, Refusal> {
        let (flow, this, header) = (context.flow(function), inductions.this, inductions.header);
        let (entry, trips) = inductions.entry.zip(inductions.trips).ok_or("the number of iterations is not known")?;
        let has_other_exits = inductions.has_other_exits(function);
        if !flow.loops.back_edges(&flow.cfg, this).eq([trips.onward()]) || (has_other_exits && !trips.tests_next) {
            return Err("it does not end with its step and its test");
        }
        // Such a loop is mostly short, and the remainder would add a second branch that is hard to predict.
        if !is_eager(function, context, header) && inductions.has_varying_length(function) {
            return Err("its length changes from one entry to the next");
        }
        if !is_eager(function, context, header) && inductions.counts_off_in_bulk(function) {
            return Err("it runs too few times");
        }
        let size = size_of_loop(flow, context.sizes(function), this);
        let carried = function.blocks[header].phis.iter().zip(&function.edge(trips.onward()).args);
        let latency = carried.filter_map(|(&phi, &next)| recurrences::latency(function, context, phi, next)).max();
        if !is_wanted(function, context, header) && latency > Some(size.div_ceil(SIZE_PER_CYCLE)) {
            return Err("each iteration waits for the one before");
        }

        let budget = match is_eager(function, context, header) {
            true => MAX_EAGER_SIZE,
            false => MAX_SIZE * if context.level() == Level::O3 { 2 } else { 1 },
        };
        let start = function.edge(entry).args[trips.counter.column];
        let iterations = match trips.constant(function, start, (MIN_GROUPS * MAX_FACTOR as f32) as u32) {
            _ if context.frequencies(function).is_cold(header) => 0.0,
            Some(rounds) => (rounds + 1) as f32,
            None => expected_iterations(function, context, this),
        };
        let factor = match ((iterations / MIN_GROUPS) as u32, budget / size.max(1)) {
            _ if let Some(times) = request(function, context, header) => {
                // What is left of a vectorized loop still has the request, and its odds say that it is short.
                let is_short = function.is_weighted(trips.exit.from) && iterations < 2.0 * MIN_GROUPS;
                let most = times.min(MAX_REQUESTED_SIZE / size.max(1));
                if most < 2 || is_short {
                    return Err("it is meant to stay as it is, or runs too few times");
                }
                1 << most.ilog2()
            }
            (..2, _) => return Err("it runs too few times"),
            (_, ..2) => return Err("it is too large"),
            (by_count, by_size) => 1 << by_count.min(by_size).min(MAX_FACTOR).ilog2(),
        };
        let pacemaker = inductions.pacemaker(function).unwrap_or(trips.counter);
        Ok(Plan { inductions, trips, pacemaker, has_other_exits, factor, iterations })
    }

    fn unroll(&self, function: &mut Function, flow: &ControlFlow, preheader: Block) {
        let (trips, header) = (self.trips.refreshed(function), self.inductions.header);
        let starts = function.blocks[preheader].edges[0].args.clone();
        let start = starts[trips.counter.column];
        let position = function.position_of(function.blocks[trips.exit.from].terminator);
        function.position = position;
        // A test of the old value leaves the last iteration to the original, since that one's step may wrap.
        let mut most = if trips.tests_next { trips.iterations(function, start) } else { trips.rounds(function, start) };
        if self.has_other_exits {
            most = function.unary(Op::Freeze, function.ty(most), most);
        }
        let count = round_down(function, most, self.factor);
        let end = advance(function, Op::Add, starts[self.pacemaker.column], self.pacemaker.step, count);
        let is_enough = function.binary_int(Op::Ne, count, 0);
        let [guard, tail] = [(); 2].map(|()| function.add_block());
        function.jump(preheader, guard);
        branch(function, guard, is_enough, [(); 2].map(|()| Edge::new(header, &starts)), ENTRY_ODDS);

        let (first, last) = self.copy_body(function, flow);
        function.blocks[guard].edges[0].target = first;
        function.position = position;
        let latch = last.block(trips.exit.from);
        let [onward, exit] = [trips.onward(), trips.exit].map(|edge| function.blocks[latch].edges[edge.index].clone());
        let goes_on = function.binary(Op::Ne, onward.args[self.pacemaker.column], end);
        let groups = self.iterations / self.factor as f32;
        branch(function, latch, goes_on, [Edge::new(first, &onward.args), tail.into()], groups);

        let mut resume = Edge::new(header, &onward.args);
        resume.args[trips.counter.column] = trips.counter.after(function, start, count);
        if trips.tests_next {
            let is_unfinished = trips.passes(function, resume.args[trips.counter.column]);
            branch(function, tail, is_unfinished, [resume, exit], (self.factor - 1) as f32);
        } else {
            function.jump(tail, resume);
        }
        set_odds(function, trips.onward(), self.factor as f32 / 2.0);
    }

    /// Makes a chain of copies of the loop, and gives the first header and the last copy.
    fn copy_body(&self, function: &mut Function, flow: &ControlFlow) -> (Block, RegionCopy) {
        let (blocks, header) = (flow.loops.blocks(self.inductions.this), self.inductions.header);
        let mut copy = clone_region(function, blocks);
        let first = copy.block(header);
        let mut values: Vec<Node> = self.inductions.variables.iter().map(|variable| copy.node(variable.phi)).collect();
        for made in 1.. {
            // The steps get the promises that the test proved, since it is gone.
            for (variable, value) in self.inductions.variables.iter().zip(&mut values) {
                let step = *function.node(variable.next);
                let data = function.binary_data(step.op, *value, step.operand(1));
                *value = function.make(data.with_flags(if step.op == Op::Add { variable.flags } else { step.flags }));
                function.replace(copy.node(variable.next), *value);
            }
            if made == self.factor {
                break;
            }
            let latch = copy.block(self.trips.exit.from);
            copy = clone_region(function, blocks);
            function.keep_only_edge(latch, self.trips.onward().index);
            function.blocks[latch].edges[0].target = copy.block(header);
        }
        (first, copy)
    }
}
