//! Complete unrolling: a short loop that runs a constant number of times becomes that many copies of its body.
//!
//! Its counter is then a constant in each copy. That pays most where the counter indexes a local array, which can
//! then be split into scalars, or a constant table.

use firth_ir::analysis::{ControlFlow, EdgeRef, Loop};
use firth_ir::internal::*;
use firth_ir::{BitSet, Block, Function, Node, Op};
use rustc_hash::FxHashSet;

use super::induction::Inductions;
use super::{can_clone_loop, new_preheaders, requested_unrolling};
use crate::duplicate::{clone_region, isolate};
use crate::{Context, Level, Pass, size};

pub(crate) const PASS: Pass =
    Pass::new("unroll-loops", "replaces short constant loops with copies of their bodies", run);

/// The most times that a loop may go round.
const MAX_ROUNDS: u32 = 16;
/// The size that the copies may have together: usually, where size matters, and if the counter picks known places.
const MAX_SIZE: u32 = 36;
const MAX_SMALL_SIZE: u32 = 6;
const MAX_INDEXING_SIZE: u32 = 200;
/// The same if the source asks for unrolling.
const MAX_REQUESTED_SIZE: u32 = 20_000;

struct Plan {
    this: Loop,
    exit: EdgeRef,
    rounds: u32,
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    if flow.loops.is_empty() {
        return false;
    }
    let (homes, mut live) = (context.homes(function), None);
    let mut plans = Vec::new();
    // The loops around one that is unrolled. They wait for the next run, since regions must not overlap.
    let mut waiting = BitSet::new(flow.loops.all().len());
    for this in flow.loops.all() {
        let requested = requested_unrolling(function, flow, this);
        if waiting.contains(this) || !(flow.loops[this].is_innermost || requested.is_some()) {
            continue;
        }
        let inductions = Inductions::new(function, flow, homes, this);
        let Some(plan) = plan(function, flow, &inductions, requested.unwrap_or(MAX_ROUNDS)) else { continue };
        let size = size_of_copy(function, flow, &inductions, live.get_or_insert_with(|| function.live_nodes()));
        // The last test needs no copy of the body if it is at the top.
        let copies =
            plan.rounds + u32::from(flow.loops.back_edges(&flow.cfg, this).any(|back| back.from == plan.exit.from));
        let is_affordable = match requested {
            Some(most) => copies <= most && size.max(1).saturating_mul(copies) <= MAX_REQUESTED_SIZE,
            None => size * copies <= budget(function, context, &inductions),
        };
        if copies <= 1 || is_affordable {
            for outer in flow.loops.around(flow.loops[this].header) {
                if !waiting.insert(outer) {
                    break;
                }
            }
            context.remark(function, function.blocks[plan.exit.from].terminator, || {
                format!("unrolled {copies} iterations")
            });
            plans.push(plan);
        }
    }
    if plans.is_empty() {
        return false;
    }
    isolate(function, flow, plans.iter().map(|plan| flow.loops.blocks(plan.this)));
    let preheaders = new_preheaders(function, flow, plans.iter().map(|plan| plan.this));
    plans.iter().zip(preheaders).for_each(|(plan, preheader)| unroll(function, flow, plan, preheader));
    true
}

fn plan(function: &Function, flow: &ControlFlow, inductions: &Inductions<'_>, most_rounds: u32) -> Option<Plan> {
    let (trips, this) = (inductions.trips?, inductions.this);
    let rounds = trips.constant(function, inductions.start(function, &trips.counter)?, most_rounds)?;
    can_clone_loop(function, flow, this).then_some(Plan { this, exit: trips.exit, rounds })
}

/// The size of one copy of the body. Its invariants are computed once for all, and what the counters decide folds away.
fn size_of_copy(function: &Function, flow: &ControlFlow, inductions: &Inductions<'_>, live: &BitSet<Node>) -> u32 {
    let is_constant = |node| function.op(node) == Op::Const;
    let counters =
        inductions.variables.iter().filter(|known| inductions.start(function, known).is_some_and(is_constant));
    let mut decided: FxHashSet<Node> = counters.map(|counter| counter.phi).collect();
    let blocks = flow.loops.blocks(inductions.this);
    let mut size = blocks.iter().map(|&block| function.blocks[block].cases.len() as u32).sum();
    let nodes = blocks.iter().flat_map(|&block| size::nodes_of(function, block));
    for node in nodes.filter(|&node| live.contains(node) && !inductions.is_invariant(node)) {
        let (data, is_decided) = (function.node(node), |input: &Node| is_constant(*input) || decided.contains(input));
        if (!data.is_pinned() || data.op == Op::Branch) && function.operands(node).iter().all(is_decided) {
            decided.insert(node);
        } else if data.op != Op::PtrAdd || !is_decided(&data.operand(1)) {
            size += size::of_node(function, node);
        }
    }
    size
}

fn budget(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>) -> u32 {
    let budget = if context.prefers_size() || inductions.nodes(function).any(|node| function.op(node) == Op::Call) {
        MAX_SMALL_SIZE
    } else if inductions.accesses(function).any(|node| becomes_known_place(function, context, inductions, node)) {
        MAX_INDEXING_SIZE
    } else {
        MAX_SIZE
    };
    if context.level() == Level::O3 { 3 * budget } else { budget }
}

/// Whether a load or store goes to a small slot or constant data, at a place that the counter picks.
fn becomes_known_place(function: &Function, context: &Context<'_>, inductions: &Inductions<'_>, access: Node) -> bool {
    /// A larger array is not split.
    const MAX_SLOT_SIZE: u64 = 128;
    let Some(address) = inductions.linear_address(function, function.operand(access, 0)) else { return false };
    let is_known = |base| {
        function.slot(base).is_some_and(|slot| function.slots[slot].size <= MAX_SLOT_SIZE)
            || function.symbol(base).is_some_and(|symbol| context.symbols[symbol].read_only)
    };
    address.stride != 0 && address.invariant.is_empty() && address.base.is_some_and(is_known)
}

/// Puts a copy in front of the loop for each time that it goes round. What is left runs once, up to its test.
fn unroll(function: &mut Function, flow: &ControlFlow, plan: &Plan, preheader: Block) {
    let header = flow.loops[plan.this].header;
    let mut incoming = vec![EdgeRef { from: preheader, index: 0 }];
    for _ in 0..plan.rounds {
        let copy = clone_region(function, flow.loops.blocks(plan.this));
        incoming.drain(..).for_each(|edge| function.edge_mut(edge).target = copy.block(header));
        function.keep_only_edge(copy.block(plan.exit.from), 1 - plan.exit.index);
        for back in flow.loops.back_edges(&flow.cfg, plan.this) {
            incoming.push(EdgeRef {
                from: copy.block(back.from),
                index: if back.from == plan.exit.from { 0 } else { back.index },
            });
        }
    }
    incoming.into_iter().for_each(|edge| function.edge_mut(edge).target = header);
    function.keep_only_edge(plan.exit.from, plan.exit.index);
}
