//! How much stack a function takes.

use firth_ir::analysis::ControlFlow;
use firth_ir::internal::*;
use firth_ir::{Function, Op};

/// The stack that one call of a function takes, without what its callees do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackUsage {
    /// The bytes of its variables and spilled values.
    pub slots: u64,
    /// Those, with the return address, the saved registers, the arguments of its calls and each bounded `alloca`.
    pub total: u64,
    /// Whether the stack grows as the function runs.
    pub is_dynamic: bool,
    /// Whether `total` is the most that it can take.
    pub is_bounded: bool,
}

impl StackUsage {
    /// Counts each `alloca` of a constant size outside any loop. Every other one is unbounded.
    pub(crate) fn add_allocations(&mut self, function: &Function, flow: &ControlFlow) {
        for (block, data) in function.blocks.iter() {
            for &node in data.nodes.iter().filter(|&&node| function.op(node) == Op::Alloca) {
                let padding = function.node(node).payload;
                match function.constant(function.operand(node, 0)).filter(|_| flow.loops.innermost(block).is_none()) {
                    Some(size) => self.total = self.total.saturating_add(size as u64).saturating_add(padding),
                    None => self.is_bounded = false,
                }
            }
        }
    }
}
