//! Finds the nodes of a loop that are sure to run once the loop is entered. They may trap just as well before it.

use firth_ir::analysis::ControlFlow;
use firth_ir::{BitSet, Block, Function, Node};

use crate::memory::may_stop;

/// The pinned nodes that run in every iteration of their innermost loop, before it can be left or the program can stop.
pub(crate) fn certain_nodes(function: &Function, flow: &ControlFlow) -> BitSet<Node> {
    let mut certain = BitSet::new(function.node_count());
    for this in flow.loops.all() {
        // The blocks are in reverse postorder. One is certain if every forward edge before it leads to it or earlier.
        let mut furthest: Block = flow.loops[this].header;
        'blocks: for &block in flow.loops.blocks(this) {
            if flow.loops.innermost(block) != Some(this) {
                break;
            }
            let is_certain = block == furthest;
            for &node in &function.blocks[block].nodes {
                if is_certain {
                    certain.insert(node);
                }
                if may_stop(function, node) {
                    break 'blocks;
                }
            }
            for next in function.blocks[block].successors() {
                if !flow.loops.contains(this, next) || flow.cfg.is_retreating(block, next) {
                    break 'blocks;
                }
                furthest = std::cmp::max_by_key(furthest, next, |&block| flow.cfg.rank(block));
            }
        }
    }
    certain
}
