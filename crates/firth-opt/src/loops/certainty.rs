//! Finds the nodes of a loop that are sure to run once the loop is entered. They may trap just as well before it.

use firth_ir::analysis::{ControlFlow, Loop};
use firth_ir::{BitSet, Block, Function, Node};

use crate::memory::may_stop;

/// What happens in every iteration of the loop just around it, before that can be left or the program can stop.
pub(crate) struct Certain {
    /// The pinned nodes that run.
    pub nodes: BitSet<Node>,
    /// The inner loops that are entered.
    pub loops: BitSet<Loop>,
}

pub(crate) fn certain(function: &Function, flow: &ControlFlow) -> Certain {
    let mut certain = Certain { nodes: BitSet::new(function.node_count()), loops: BitSet::default() };
    for this in flow.loops.all() {
        // The blocks are in reverse postorder. One is certain if every forward edge before it leads to it or earlier.
        let mut furthest: Block = flow.loops[this].header;
        'blocks: for &block in flow.loops.blocks(this) {
            let is_certain = block == furthest;
            if let Some(inner) = flow.loops.innermost(block).filter(|&inner| inner != this) {
                if is_certain {
                    certain.loops.insert(inner);
                }
                break;
            }
            for &node in &function.blocks[block].nodes {
                if is_certain {
                    certain.nodes.insert(node);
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
