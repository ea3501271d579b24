//! Lets a load or a float operation follow its users into one arm of the branch that ends its block.
//!
//! ```text
//! q = a / b; if (rare) use(q);   =>   if (rare) { q = a / b; use(q); }
//! ```
//!
//! Such nodes are pinned because they must not run where the source would not have run them. To run them less often is
//! always allowed. Only those that nothing with an effect follows in their block take part, so they find memory and
//! the float environment as they were.

use crate::internal::*;
use crate::{BitSet, Block, Function, Node, Op};

/// How many nodes at the end of a block are looked at.
const MAX_NODES: usize = 24;

/// The pinned nodes that may move to the start of a successor.
pub(super) fn candidates(function: &Function) -> BitSet<Node> {
    let mut candidates = BitSet::new(function.node_count());
    let only_reads = |&&node: &&Node| match function.op(node) {
        Op::Load => function.access(node).is_plain(),
        _ => function.is_pinned_for_exceptions(node),
    };
    for data in function.blocks.values().iter().filter(|data| data.edges.len() == 2) {
        if function.op(data.terminator) == Op::Branch {
            data.nodes
                .iter()
                .rev()
                .take(MAX_NODES)
                .take_while(only_reads)
                .for_each(|&node| _ = candidates.insert(node));
        }
    }
    candidates
}

/// Moves a candidate. The later ones have gone first, so all keep their order.
pub(super) fn sink(function: &mut Function, node: Node, from: Block, to: Block) {
    let place = function.blocks[from].nodes.iter().rposition(|&other| other == node);
    function.blocks[from].nodes.remove(place.expect("its block lists it"));
    function.blocks[to].nodes.insert(0, node);
}
