//! What terminators need on every target.

use firth_ir::internal::*;
use firth_ir::{Effect, Node, Op as Ir};
use firth_regalloc as regalloc;

use super::{Select, Selector};
use crate::compiled::{JumpTable, Label};
use crate::machine::{Anchor, Purpose};

impl<I: Select> Selector<'_, I> {
    /// Gives the current block the successors that it has in the IR.
    pub fn link_successors(&mut self) {
        let (number, data) = (self.survey.number[self.block] as usize, &self.function.blocks[self.block]);
        self.code.blocks[number].successors =
            data.successors().map(|block| regalloc::Block(self.survey.number[block])).collect();
    }

    /// A jump, with the arguments for its target's phis.
    pub fn jump(&mut self) {
        let (number, data) = (self.survey.number[self.block] as usize, &self.function.blocks[self.block]);
        for (&argument, &phi) in data.edges[0].args.iter().zip(&self.function.blocks[data.edges[0].target].phis) {
            if self.survey.is_zero_extended(phi) && self.op(argument) != Ir::Const {
                let value = I::zero_extend(self, argument);
                self.code.blocks[number].arguments.push(value.into());
                continue;
            }
            for half in 0..if self.is_pair(self.ty(argument)) { 2 } else { 1 } {
                let value = self.half(argument, half, false);
                self.code.blocks[number].arguments.push(value.into());
            }
        }
        // Only a jump that is a statement of its own, such as `break`, has a place in the source.
        let last = data.nodes.iter().map(|&node| self.op(node)).rfind(|&op| op != Ir::SlotEnd);
        if last != Some(Ir::Statement) {
            self.root = Node::NONE;
        }
        self.emit(I::for_purpose(Purpose::Goto));
    }

    /// Ends the block without a test if it branches on whether its last call threw, and says whether it did.
    pub fn branch_on_exception(&mut self) -> bool {
        let (function, data) = (self.function, &self.function.blocks[self.block]);
        let test = function.operand(data.terminator, 0);
        if !matches!(self.op(test), Ir::Ne | Ir::Eq) || self.op(function.operand(test, 0)) != Ir::Result {
            return false;
        }
        let [exception, null] = self.operands(test);
        let call = function.operand(exception, 0);
        // What follows the call is copied, so it must be plain code.
        let is_plain = |node: Node| {
            let is_store = self.op(node) == Ir::Store && function.access(node).is_plain();
            node == test || is_store || self.op(node) == Ir::Result || self.op(node).effect() == Effect::Marks
        };
        let is_it = data.nodes.iter().rev().find(|&&node| !is_plain(node)) == Some(&call)
            && self.op(call) == Ir::Call
            && function.constant(null) == Some(0)
            && function.call_signature(call).returned().len() as u64 == function.node(exception).payload;
        if is_it {
            if self.op(test) == Ir::Eq {
                self.code.blocks[self.survey.number[self.block] as usize].successors.reverse();
            }
            self.emit(I::for_purpose(Purpose::Goto));
        }
        is_it
    }

    /// The table for the `jump_table` that ends the current block.
    pub fn new_jump_table(&mut self) -> Anchor {
        let data = &self.function.blocks[self.block];
        let target = |value| Label(self.survey.number[data.edges[data.edge_for(value)].target]);
        let entries = (0..=data.cases.last().map_or(0, |case| case.high)).map(target).collect();
        self.code.pools.jump_tables.push(JumpTable { entries });
        Anchor::JumpTable(self.code.pools.jump_tables.len() as u32 - 1)
    }
}
