//! Passes over loops.

pub(crate) mod certainty;
pub(crate) mod counts;
mod exit_test;
pub(crate) mod induction;
pub(crate) mod interchange;
pub(crate) mod jam;
pub(crate) mod recurrences;
pub(crate) mod reduce_strength;
pub(crate) mod replace;
pub(crate) mod rotate;
pub(crate) mod unroll;
pub(crate) mod unroll_partially;
pub(crate) mod unswitch;

use firth_ir::analysis::{ControlFlow, EdgeRef, Loop};
use firth_ir::{BitSet, Block, Edge, Function, Node, Op, Table};

use crate::Context;
use crate::duplicate::can_clone;

/// Ends a block with a branch that takes its first edge with these odds.
pub(crate) fn branch(function: &mut Function, block: Block, test: Node, edges: [Edge; 2], odds: f32) {
    function.terminate(block, Op::Branch, &[test], edges);
    function.set_weights(block, &[odds, 1.0]);
}

/// Gives the edge of a branch these odds against the other.
pub(crate) fn set_odds(function: &mut Function, edge: EdgeRef, odds: f32) {
    function.set_weights(edge.from, &if edge.index == 0 { [odds, 1.0] } else { [1.0, odds] });
}

/// How many iterations a loop is expected to make each time that it is entered.
pub(crate) fn expected_iterations(function: &Function, context: &Context<'_>, this: Loop) -> f32 {
    let (flow, frequencies) = (context.flow(function), context.frequencies(function));
    let entered: f32 = flow.loops.entries(&flow.cfg, this).map(|edge| frequencies.of_edge(edge)).sum();
    frequencies.of(flow.loops[this].header) / entered.max(f32::MIN_POSITIVE)
}

/// How often the source wants a loop to be unrolled, if it says.
fn requested_unrolling(function: &Function, flow: &ControlFlow, this: Loop) -> Option<u32> {
    let own_exits = flow.loops.exits(function, this).filter(|exit| flow.loops.innermost(exit.from) == Some(this));
    own_exits.filter_map(|exit| function.unrolling(exit.from)).min()
}

/// The size of a loop, given that of each block.
pub(crate) fn size_of_loop(flow: &ControlFlow, sizes: &Table<Block, u32>, this: Loop) -> u32 {
    flow.loops.blocks(this).iter().map(|&block| sizes[block]).sum()
}

/// Whether a loop may exist more than once.
pub(crate) fn can_clone_loop(function: &Function, flow: &ControlFlow, this: Loop) -> bool {
    flow.loops.blocks(this).iter().all(|&block| can_clone(function, block))
}

/// The nodes that are pinned in some innermost loops, and the floating ones that are computed from those.
pub(crate) fn dependent_nodes(
    function: &Function,
    flow: &ControlFlow,
    homes: &Table<Node, Block>,
    loops: impl Iterator<Item = Loop>,
) -> BitSet<Node> {
    let (mut copied, mut dependent) = (BitSet::default(), BitSet::new(function.node_count()));
    loops.for_each(|this| _ = copied.insert(this));
    for node in function.nodes() {
        let depends = match function.is_pinned(node) {
            true => flow.loops.innermost(homes[node]).is_some_and(|this| copied.contains(this)),
            false => function.operands(node).iter().any(|&operand| dependent.contains(operand)),
        };
        if depends {
            dependent.insert(node);
        }
    }
    dependent
}

/// Leads some edges with one target through a new block, and returns it. It has a phi for each of the target's.
pub(crate) fn funnel(function: &mut Function, edges: &[EdgeRef]) -> Block {
    let target = function.edge(edges[0]).target;
    let block = function.add_block();
    function.position = function.position_of(function.blocks[edges[0].from].terminator);
    let phis: Vec<Node> = function.blocks[target].phis.clone();
    let mut args: Vec<Node> = phis.into_iter().map(|phi| function.add_phi(block, function.ty(phi))).collect();
    // A constant goes past its phi, so that what a pass builds from it folds at once.
    for (column, &value) in function.edge(edges[0]).args.iter().enumerate() {
        if function.op(value) == Op::Const && edges.iter().all(|&edge| function.edge(edge).args[column] == value) {
            args[column] = value;
        }
    }
    function.jump(block, Edge::new(target, &args));
    edges.iter().for_each(|&edge| function.edge_mut(edge).target = block);
    block
}

/// Leads the entries of each loop through a new block, whose one edge has the loop's first values.
///
/// A pass does this for all its loops before it copies or rewires any, since one loop may be the way into another.
pub(crate) fn new_preheaders(
    function: &mut Function,
    flow: &ControlFlow,
    loops: impl Iterator<Item = Loop>,
) -> Vec<Block> {
    loops.map(|this| funnel(function, &flow.loops.entries(&flow.cfg, this).collect::<Vec<_>>())).collect()
}

/// A block that runs once each time a loop is entered, and only jumps to its header. It may be new, and then `flow`
/// does not know it: call this at most once for each loop.
pub(crate) fn preheader(function: &mut Function, flow: &ControlFlow, this: Loop) -> Block {
    let entries: Vec<EdgeRef> = flow.loops.entries(&flow.cfg, this).collect();
    match entries[..] {
        [only] if function.blocks[only.from].edges.len() == 1 => only.from,
        [only] => function.split_edge(only.from, only.index),
        _ => funnel(function, &entries),
    }
}
