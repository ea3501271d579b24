//! Random orders of a block that its memory graph allows. If the graph lacks an edge, some order gives another result.

use crate::internal::*;
use crate::random::Random;
use crate::{BitSet, Effect, Function, Node};

/// The nodes in an order in which each follows its operands and its edge in the memory graph. A node that has an
/// effect but no such edge stays where it is, and nothing passes it.
pub(super) fn shuffled(function: &Function, nodes: &[Node], random: &mut Random) -> Vec<Node> {
    let is_fixed = |&node: &Node| {
        function.memory_input(node).is_none() && matches!(function.op(node).effect(), Effect::Writes | Effect::Marks)
    };
    let mut order = Vec::with_capacity(nodes.len());
    for run in nodes.chunk_by(|a, b| !is_fixed(a) && !is_fixed(b)) {
        let (mut members, mut seen) = (BitSet::default(), BitSet::default());
        let mut stack = Vec::new();
        for &node in run {
            members.insert(node);
            stack.push((node, false));
            let (last, other) = (stack.len() - 1, random.below(stack.len()));
            stack.swap(last, other);
        }
        // Each node, in a random order, is listed after all that it needs.
        while let Some((node, is_ready)) = stack.pop() {
            if is_ready {
                order.extend(members.contains(node).then_some(node));
            } else if (members.contains(node) || !function.is_pinned(node)) && seen.insert(node) {
                stack.push((node, true));
                stack.extend(
                    function.operands(node).iter().chain(&function.memory_input(node)).map(|&input| (input, false)),
                );
            }
        }
    }
    order
}
