//! Loop unswitching: a small loop that branches on an invariant condition becomes two loops, one for each outcome, and
//! the branch moves in front of them.

use firth_ir::analysis::{EdgeRef, Loop, homes};
use firth_ir::{BitSet, Block, Edge, Function, Node, Op, Table, Type};

use crate::duplicate::{can_clone, clone_region, isolate};
use crate::{Context, Level, Pass, size};

pub(crate) const PASS: Pass = Pass::new("unswitch-loops", "moves an invariant branch out of a small loop", run);

/// The largest loop that is copied, at `-O2` and at `-O3`.
const MAX_SIZE: u32 = 24;
const MAX_SIZE_AT_O3: u32 = 80;
/// The share of the iterations that must reach the branch.
const MIN_SHARE: f32 = 0.7;

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let flow = context.flow(function);
    if flow.loops.is_empty() || context.prefers_size() {
        return false;
    }
    let (homes, frequencies) = (homes(function, &flow.dominators), context.frequencies(function));
    let invariant_branch = |this: Loop| {
        let header = flow.loops[this].header;
        let branch = flow.loops.blocks(this).iter().copied().find(|&block| {
            function.terminator_op(block) == Op::Branch
                && !flow.loops.contains(this, homes[function.operand(function.blocks[block].terminator, 0)])
                && frequencies.of(block) >= frequencies.of(header) * MIN_SHARE
        });
        branch.filter(|_| !frequencies.is_cold(header)).map(|branch| (this, branch))
    };
    let innermost = flow.loops.all().filter(|&this| flow.loops[this].is_innermost);
    let mut chosen: Vec<(Loop, Block)> = innermost.filter_map(invariant_branch).collect();
    if chosen.is_empty() {
        return false;
    }
    let (sizes, limit) =
        (size::of_blocks(function), if context.level() == Level::O3 { MAX_SIZE_AT_O3 } else { MAX_SIZE });
    chosen.retain(|&(this, _)| {
        let blocks = flow.loops.blocks(this).iter();
        blocks.clone().map(|&block| sizes[block]).sum::<u32>() <= limit
            && blocks.clone().all(|&block| can_clone(function, block))
    });
    // The test in front of a loop lies in no region, so its condition must come from none either.
    let mut copied = BitSet::default();
    chosen.iter().for_each(|&(this, _)| _ = copied.insert(this));
    let mut is_tainted: Table<Node, bool> = Table::new();
    for node in function.nodes() {
        let is_inside =
            function.is_pinned(node) && flow.loops.innermost(homes[node]).is_some_and(|this| copied.contains(this));
        is_tainted.push(
            is_inside || (!function.is_pinned(node) && function.operands(node).iter().any(|&input| is_tainted[input])),
        );
    }
    chosen.retain(|&(_, branch)| !is_tainted[function.operand(function.blocks[branch].terminator, 0)]);

    isolate(function, flow, chosen.iter().map(|&(this, _)| flow.loops.blocks(this)));
    let entries = |this| flow.loops.entries(&flow.cfg, this).collect::<Vec<EdgeRef>>();
    let preheaders: Vec<Block> = chosen.iter().map(|&(this, _)| super::funnel(function, &entries(this))).collect();
    for (&(this, branch), preheader) in chosen.iter().zip(preheaders) {
        let terminator = function.blocks[branch].terminator;
        context.remark(function, terminator, || "this branch moved in front of its loop".to_owned());
        // The loop may never have reached the branch, so the condition may be poison.
        let condition = function.unary(Op::Freeze, Type::Bool, function.operand(terminator, 0));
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
    !chosen.is_empty()
}
