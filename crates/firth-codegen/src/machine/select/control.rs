//! What terminators need on every target.

use firth_ir::{Node, Op as Ir};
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

    /// The table for the `jump_table` that ends the current block.
    pub fn new_jump_table(&mut self) -> Anchor {
        let data = &self.function.blocks[self.block];
        let target = |value| Label(self.survey.number[data.edges[data.edge_for(value)].target]);
        let entries = (0..=data.cases.last().map_or(0, |case| case.high)).map(target).collect();
        self.code.pools.jump_tables.push(JumpTable { entries });
        Anchor::JumpTable(self.code.pools.jump_tables.len() as u32 - 1)
    }
}
