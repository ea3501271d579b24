//! Value numbering for the pinned nodes that only compute: divisions, and calls that write no memory.
//!
//! Such a node takes the result of an equal one that dominates it. Calls that read memory must also find it in the
//! same state.

use firth_ir::analysis::MemoryState;
use firth_ir::{Attributes, Block, Effect, Function, Node, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Context, Pass};

pub(crate) const PASS: Pass = Pass::new("reuse-results", "reuses the results of equal divisions and pure calls", run);

/// Whether a pinned node's one result depends only on its operands, and perhaps on memory.
pub(crate) fn only_computes(function: &Function, node: Node) -> bool {
    match function.op(node) {
        Op::Call => {
            let attributes = function.call_attributes(node);
            attributes.is_removable() && !attributes.has(Attributes::ALLOCATES) && function.ty(node) != Type::Void
        }
        op => op.effect() == Effect::Traps && function.is_pinned(node),
    }
}

/// Whether such a node depends on memory.
pub(crate) fn reads_memory(function: &Function, node: Node) -> bool {
    function.op(node) == Op::Call && !function.call_attributes(node).has(Attributes::NO_MEMORY)
}

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let candidates: Vec<Node> = function.nodes().filter(|&node| only_computes(function, node)).collect();
    if candidates.len() < 2 {
        return false;
    }
    let (tree, blocks) = (&context.flow(function).dominators, function.source_blocks());
    let mut latest: FxHashMap<_, (Block, Node)> = FxHashMap::default();
    let mut twins = Vec::new();
    for node in candidates {
        let (data, block) = (function.node(node), blocks[node]);
        let state =
            if reads_memory(function, node) { context.memory(function).before(node) } else { MemoryState::NONE };
        let operands: SmallVec<[Node; 4]> = function.operands(node).into();
        let earlier = latest.entry((data.op, data.flags, data.ty, operands, state)).or_insert((block, node));
        if earlier.1 != node && tree.dominates(earlier.0, block) {
            context.remark(function, node, || "this result is already known".to_owned());
            twins.push((node, earlier.1));
        } else {
            *earlier = (block, node);
        }
    }
    twins.iter().for_each(|&(node, earlier)| function.replace(node, earlier));
    !twins.is_empty()
}
