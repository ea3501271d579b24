//! Finds the nodes of a loop that are sure to run once the loop is entered. They may trap just as well before it.
//!
//! A sanitizer's check that gives the same answer in front of the loop does not count as a place to stop. It leaves
//! the loop ahead of the access that it guards, so all that can change is which of two faults is reported first.

use firth_ir::analysis::Loop;
use firth_ir::{BitSet, Block, Function, Node, Op};

use crate::Context;
use crate::memory::may_stop;
use crate::sanitize::Threats;

/// What happens in every iteration of the loop just around it, before that can be left or the program can stop.
pub(crate) struct Certain {
    /// The pinned nodes that run.
    pub nodes: BitSet<Node>,
    /// The inner loops that are entered.
    pub loops: BitSet<Loop>,
    threats: Threats,
}

impl Certain {
    /// Whether a node is a check that could be made in front of a loop, if its operands were known there.
    pub fn is_movable_check(&self, function: &Function, node: Node, this: Loop) -> bool {
        match function.op(node) {
            Op::CheckRead | Op::CheckWrite => self.threats.spare(this),
            op => op == Op::ReportIf && !function.stops_if(node),
        }
    }
}

pub(crate) fn certain(function: &Function, context: &Context<'_>) -> Certain {
    let (flow, threats) = (context.flow(function), Threats::new(function, context));
    let mut certain = Certain { nodes: BitSet::new(function.node_count()), loops: BitSet::default(), threats };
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
                if may_stop(function, node) && !certain.is_movable_check(function, node, this) {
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
