//! The branches that ask which way an `asm goto` went.
//!
//! In the IR the statement gives the number of its way out, and plain branches test that. Such a branch needs no code if
//! it follows the statement closely, since each way gets an edge of its own once registers are allocated.

use firth_ir::eval::evaluate;
use firth_ir::internal::*;
use firth_ir::{Block, Effect, Node, Op};

use super::{Select, Selector};
use crate::machine::Purpose;

/// The most nodes from the statement to a branch, of which each way gets a copy.
const MAX_COPIED: usize = 16;
/// The most operations between the number of the way and a branch's test, as in `way - 1 <= 2`.
const MAX_DEPTH: usize = 3;

impl<I: Select> Selector<'_, I> {
    /// Ends the block without a test if it branches on the way that an `asm goto` went, and says whether it did.
    pub fn branch_on_way(&mut self) -> bool {
        let Some((asm, ways)) = self.survey.has_asm_goto.then(|| self.tested_ways(self.block)).flatten() else {
            return false;
        };
        let follows = self.follows_closely(asm);
        if follows {
            self.code.way_branches.insert(self.survey.number[self.block], ways);
            self.emit(I::for_purpose(Purpose::Goto));
        }
        follows
    }

    /// The statement that a block's branch asks about, and a bit for each way that takes the first edge.
    fn tested_ways(&self, block: Block) -> Option<(Node, u64)> {
        let function = self.function;
        let terminator = Some(function.blocks[block].terminator).filter(|&node| self.op(node) == Op::Branch)?;
        let (test, mut asm) = (function.operand(terminator, 0), None);
        let mut ways = self.value_on_way(test, 0, &mut asm, MAX_DEPTH)? as u64;
        for way in 1..=function.asm(asm?).labels {
            ways |= (self.value_on_way(test, way, &mut asm, MAX_DEPTH)? as u64).checked_shl(way)?;
        }
        Some((asm?, ways))
    }

    /// The value of a node that depends on nothing but the way of one statement, which it notes in `asm`.
    fn value_on_way(&self, node: Node, way: u32, asm: &mut Option<Node>, depth: usize) -> Option<u128> {
        let (function, data) = (self.function, self.function.node(node));
        if data.op == Op::Result {
            let source = Some(function.operand(node, 0)).filter(|&source| self.op(source) == Op::Asm)?;
            let statement = function.asm(source);
            let is_way = statement.labels > 0 && statement.result_types().count() as u64 == data.payload + 1;
            return (is_way && *asm.get_or_insert(source) == source).then_some(way.into());
        }
        if !self.is_arithmetic(node) {
            return function.constant(node);
        }
        let value =
            |&operand: &Node| Some((self.ty(operand), self.value_on_way(operand, way, asm, depth.checked_sub(1)?)?));
        let operands = function.operands(node).iter().map(value).collect::<Option<Vec<_>>>()?;
        evaluate(data.op, data.flags, data.ty, &operands, data.payload).bits()
    }

    /// Whether the current block's end is reached only from `asm`, by way of a little plain code and other such branches.
    fn follows_closely(&self, asm: Node) -> bool {
        let (mut block, mut room) = (self.block, MAX_COPIED);
        loop {
            for &node in self.function.blocks[block].nodes.iter().rev() {
                if node == asm {
                    return true;
                }
                let is_free = self.op(node) == Op::Result || self.op(node).effect() == Effect::Marks;
                let is_plain = matches!(self.op(node), Op::Load | Op::Store) || self.is_arithmetic(node);
                if !is_free && (!is_plain || room == 0) {
                    return false;
                }
                room -= usize::from(!is_free);
            }
            let [edge] = self.flow.cfg.predecessors(block) else { return false };
            if self.tested_ways(edge.from).is_none_or(|(other, _)| other != asm) {
                return false;
            }
            block = edge.from;
        }
    }

    /// Whether it is a simple operation on words, whose code holds no label on any target.
    fn is_arithmetic(&self, node: Node) -> bool {
        use Op::*;
        let op = self.op(node);
        self.ty(node).bits() <= 64
            && (matches!(op, Add | Sub | PtrAdd | And | Or | Xor | Shl | LShr | ZeroExtend | SignExtend | Truncate)
                || matches!(op, Eq | Ne | ULt | ULe | SLt | SLe))
    }
}
