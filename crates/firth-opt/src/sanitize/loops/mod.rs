//! Checks a counted loop's whole range at once.
//!
//! ```text
//! for (i = 0; i < n; i++) { check a[i]; a[i] = 0; }
//!
//!     =>   if (n is large enough and no byte of a[0] to a[n - 1] is poisoned) for (...) a[i] = 0;
//!          else the loop as it was
//! ```
//!
//! The tests in front report nothing. If one fails, the old loop runs and finds the fault at its own time and place, so
//! no report moves or vanishes. The copy can be vectorized. A check whose operands are no [`lines`] stays in both.
//!
//! Only a loop that is sure to make all its iterations is taken, so the tests cost less than the checks that they save.

mod lines;

use firth_ir::analysis::{ControlFlow, Loop};
use firth_ir::internal::*;
use firth_ir::{Block, Edge, Flags, Function, Node, NodeData, Op, Type};

use self::lines::{Proof, Span, Sweep};
use super::Threats;
use super::reports::has_condition;
use super::runtime::RARELY;
use crate::Context;
use crate::duplicate::{clone_region, isolate};
use crate::loops::induction::Inductions;
use crate::loops::{branch, can_clone_loop, dependent_nodes, new_preheaders, size_of_loop};

/// The largest loop that is copied, and the most tests and ranges in front of it.
const MAX_SIZE: u32 = 240;
const MAX_TESTS: usize = 96;
const MAX_SPANS: usize = 12;
/// The fewest iterations that repay the tests, if those are arithmetic and if they ask the library.
const MIN_ITERATIONS: u32 = 8;
const MIN_ITERATIONS_WITH_SPANS: u32 = 24;
/// The odds that a loop makes fewer.
const SHORT_ODDS: f32 = 0.5;
/// The share of the iterations that must reach a check.
const MIN_SHARE: f32 = 0.2;

struct Plan {
    this: Loop,
    is_short: Node,
    /// The checks that the copy lacks.
    checks: Vec<Node>,
    proof: Proof,
}

pub(super) fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let has_any = function.may_have_checks() || function.may_have_traps();
    if !has_any || context.prefers_size() || context.flow(function).loops.is_empty() {
        return false;
    }
    let (flow, homes, threats) = (context.flow(function), context.homes(function), Threats::new(function, context));
    let loops: Vec<Loop> = flow.loops.all().filter(|&this| is_candidate(function, context, this)).collect();
    let mut plans = Vec::new();
    for this in loops {
        let inductions = Inductions::new(function, flow, homes, this);
        plans.extend(Plan::new(function, context, &inductions, threats.spare(this)));
    }
    if plans.len() > 1 {
        // The tests in front of a loop lie in no region, so their operands must come from none either.
        let dependent = dependent_nodes(function, flow, homes, plans.iter().map(|plan| plan.this));
        plans.retain(|plan| !plan.proof.inputs().chain([plan.is_short]).any(|node| dependent.contains(node)));
    }
    if plans.is_empty() {
        return false;
    }
    isolate(function, flow, plans.iter().map(|plan| flow.loops.blocks(plan.this)));
    let preheaders = new_preheaders(function, flow, plans.iter().map(|plan| plan.this));
    for (plan, preheader) in plans.iter().zip(preheaders) {
        plan.checks.iter().for_each(|&it| context.remark(function, it, || "checked for the whole loop".to_owned()));
        plan.apply(function, flow, preheader);
    }
    true
}

fn is_candidate(function: &Function, context: &Context<'_>, this: Loop) -> bool {
    let flow = context.flow(function);
    let ends_program = |block| function.terminator_op(block) == Op::Unreachable;
    flow.loops[this].is_innermost
        && flow.loops.entries(&flow.cfg, this).count() == 1
        && flow.loops.exits(function, this).filter(|&exit| !ends_program(function.edge(exit).target)).count() == 1
        && !context.frequencies(function).is_cold(flow.loops[this].header)
        && size_of_loop(flow, context.sizes(function), this) <= MAX_SIZE
        && can_clone_loop(function, flow, this)
}

impl Plan {
    fn new(
        function: &mut Function,
        context: &Context<'_>,
        inductions: &Inductions<'_>,
        stays_valid: bool,
    ) -> Option<Plan> {
        let (flow, this, trips) = (inductions.flow, inductions.this, inductions.trips?);
        let frequency = |block| context.frequencies(function).of(block);
        let is_wanted = |&node: &Node| {
            let is_access = stays_valid && matches!(function.op(node), Op::CheckRead | Op::CheckWrite);
            (is_access || has_condition(function, node))
                && frequency(inductions.home(node)) >= frequency(inductions.header) * MIN_SHARE
        };
        let mut checks: Vec<Node> = inductions.nodes(function).filter(is_wanted).collect();
        let tests_last = flow.loops.back_edges(&flow.cfg, this).all(|back| back.from == trips.exit.from);
        let leaves_early = function.terminator_op(function.edge(trips.exit).target) == Op::Unreachable;
        if checks.is_empty() || !tests_last || leaves_early {
            return None;
        }
        function.position = function.position_of(function.blocks[trips.exit.from].terminator);
        let (sweep, mut proof) = Sweep::new(function, inductions)?;
        checks.retain(|&check| sweep.prove(function, check).map(|own| proof.absorb(own)).is_some());
        let least = if proof.spans.is_empty() { MIN_ITERATIONS } else { MIN_ITERATIONS_WITH_SPANS };
        let is_short = function.binary_int(Op::ULt, sweep.rounds, i64::from(least) - 1);
        let is_futile = proof.failures.iter().chain([&is_short]).any(|&test| function.constant(test) == Some(1));
        let is_cheap = proof.failures.len() <= MAX_TESTS && proof.spans.len() <= MAX_SPANS;
        (!checks.is_empty() && !is_futile && is_cheap).then_some(Plan { this, is_short, checks, proof })
    }

    fn apply(&self, function: &mut Function, flow: &ControlFlow, preheader: Block) {
        let copy = clone_region(function, flow.loops.blocks(self.this));
        self.checks.iter().for_each(|&check| function.remove(copy.node(check)));
        // A checked operation makes no promises, and the loop passes need them to understand an address.
        for &node in &self.proof.exact {
            let own = copy.node(function.resolve(node));
            let data = *function.node(own);
            if own != node && !data.flags.has(Flags::NO_SIGNED_WRAP) {
                function.position = function.position_of(own);
                let promising = function.share(data.with_flags(data.flags | Flags::NO_SIGNED_WRAP));
                function.replace(own, promising);
            }
        }
        let (entry, checked) = (function.blocks[preheader].edges[0].clone(), function.add_block());
        function.position = function.position_of(function.blocks[preheader].terminator);
        function.jump(checked, entry.clone());
        let leave_if = |function: &mut Function, block, test, odds| {
            let next = function.add_block();
            branch(function, block, test, [checked.into(), next.into()], odds);
            next
        };
        let mut block = leave_if(function, preheader, self.is_short, SHORT_ODDS);
        for &failure in &self.proof.failures {
            block = leave_if(function, block, failure, RARELY);
        }
        for &Span { low, high, reach, .. } in &self.proof.spans {
            let (start, distance) =
                (function.binary_int(Op::PtrAdd, low, reach.0), function.binary(Op::Sub, high, low));
            let length = function.binary_int(Op::Add, distance, reach.1 - reach.0);
            let is_poisoned = function.append(block, NodeData::new(Op::IsPoisoned, Type::Bool, &[start, length]));
            block = leave_if(function, block, is_poisoned, RARELY);
        }
        function.jump(block, Edge::new(copy.block(entry.target), &entry.args));
    }
}
