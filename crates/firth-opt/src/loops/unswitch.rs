//! Loop unswitching: a small loop that branches on an invariant condition becomes two loops, one for each outcome, and
//! the branch moves in front of them.

use firth_ir::analysis::{ControlFlow, Loop};
use firth_ir::internal::*;
use firth_ir::{Block, Edge, Function, Node, Op, Table, Type};

use super::{can_clone_loop, dependent_nodes, new_preheaders, size_of_loop};
use crate::duplicate::{clone_region, isolate};
use crate::{Context, Level, Pass};

pub(crate) const PASS: Pass = Pass::new("unswitch-loops", "moves an invariant branch out of a small loop", run);

/// The largest loop that is copied, at `-O2` and at `-O3`.
const MAX_SIZE: u32 = 24;
const MAX_SIZE_AT_O3: u32 = 80;
/// The share of the iterations that must reach the branch.
const MIN_SHARE: f32 = 0.7;

/// A loop, and the block in it that ends with the invariant branch.
#[derive(Clone, Copy)]
struct Plan {
    this: Loop,
    branch: Block,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    if flow.loops.is_empty() || context.prefers_size() {
        return false;
    }
    let homes = context.homes(function);
    let limit = if context.level() == Level::O3 { MAX_SIZE_AT_O3 } else { MAX_SIZE };
    let innermost = flow.loops.all().filter(|&this| flow.loops[this].is_innermost);
    let mut plans: Vec<Plan> = innermost.filter_map(|this| Plan::new(function, context, homes, this)).collect();
    plans.retain(|plan| {
        size_of_loop(flow, context.sizes(function), plan.this) <= limit && can_clone_loop(function, flow, plan.this)
    });
    if plans.len() > 1 {
        // The test in front of a loop lies in no region, so its condition must come from none either.
        let dependent = dependent_nodes(function, flow, homes, plans.iter().map(|plan| plan.this));
        plans.retain(|plan| !dependent.contains(condition(function, plan.branch)));
    }
    if plans.is_empty() {
        return false;
    }
    isolate(function, flow, plans.iter().map(|plan| flow.loops.blocks(plan.this)));
    let preheaders = new_preheaders(function, flow, plans.iter().map(|plan| plan.this));
    for (plan, preheader) in plans.iter().zip(preheaders) {
        let terminator = function.blocks[plan.branch].terminator;
        context.remark(function, terminator, || "this branch moved in front of its loop".to_owned());
        plan.apply(function, flow, preheader);
    }
    true
}

fn condition(function: &Function, branch: Block) -> Node {
    function.operand(function.blocks[branch].terminator, 0)
}

impl Plan {
    fn new(function: &Function, context: &Context<'_>, homes: &Table<Node, Block>, this: Loop) -> Option<Plan> {
        let loops = &context.flow(function).loops;
        let (header, frequency) = (loops[this].header, |block| context.frequencies(function).of(block));
        let branch = loops.blocks(this).iter().copied().find(|&block| {
            function.terminator_op(block) == Op::Branch
                && !loops.contains(this, homes[condition(function, block)])
                && frequency(block) >= frequency(header) * MIN_SHARE
        })?;
        (!context.frequencies(function).is_cold(header)).then_some(Plan { this, branch })
    }

    fn apply(self, function: &mut Function, flow: &ControlFlow, preheader: Block) {
        let Plan { this, branch } = self;
        // The loop may never have reached the branch, so the condition may be poison.
        let condition = function.unary(Op::Freeze, Type::Bool, condition(function, branch));
        let weights =
            function.is_weighted(branch).then(|| [0, 1].map(|way| function.blocks[branch].edges[way].probability));
        let copy = clone_region(function, flow.loops.blocks(this));
        function.keep_only_edge(branch, 0);
        function.keep_only_edge(copy.block(branch), 1);
        let entry = function.blocks[preheader].edges[0].clone();
        let other = Edge::new(copy.block(entry.target), &entry.args);
        function.terminate(preheader, Op::Branch, &[condition], [entry, other]);
        weights.into_iter().for_each(|weights| function.set_weights(preheader, &weights));
    }
}
