//! Terminators.

use firth_ir::{Node, Op as Ir, Type};
use firth_regalloc as regalloc;

use super::condition::Test;
use super::integer::Sign;
use super::{Selector, unsupported};
use crate::Error;
use crate::compiled::{JumpTable, Label};
use crate::x86_64::isa::*;

impl Selector<'_> {
    pub(super) fn terminator(&mut self) -> Result<(), Error> {
        if let Some((_, call)) = self.survey.tail_call(self.block) {
            self.tail_call(call);
            return Ok(());
        }
        let (node, data) = (self.root, &self.function.blocks[self.block]);
        let number = self.survey.number[self.block] as usize;
        self.code.blocks[number].successors =
            data.successors().map(|block| regalloc::Block(self.survey.number[block])).collect();
        match self.op(node) {
            Ir::Jump => {
                for (&argument, &phi) in data.edges[0].args.iter().zip(&self.function.blocks[data.edges[0].target].phis)
                {
                    if self.survey.is_zero_extended(phi) && self.op(argument) != Ir::Const {
                        let value = self.extend(argument, Sign::Unsigned, Type::I32);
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
                self.emit(Inst::new(Op::Goto, Size::None));
            }
            Ir::Branch => {
                let test = self.test(self.function.operand(node, 0));
                let (cond, or_unordered) = if let Test::Holds(cond) = test { (cond, 0) } else { (Cond::Ne, 1) };
                if let Test::FloatsEqual = test {
                    self.code.blocks[number].successors.reverse();
                }
                self.emit(Inst { immediate: or_unordered, ..Inst::new(Op::Branch, Size::None).when(cond) });
            }
            Ir::JumpTable => self.jump_table(self.function.operand(node, 0)),
            Ir::IndirectJump if self.needs_target_in_register() => {
                let target = self.value(self.function.operand(node, 0));
                self.jump_through(target, Prefix::None);
            }
            Ir::IndirectJump => {
                let target = self.register_or_memory(self.function.operand(node, 0));
                self.emit(Inst::unary(Op::Jmp, Size::None, target));
            }
            Ir::Return => self.ret(self.function.operands(node))?,
            Ir::Unreachable => self.emit(Inst::new(Op::Unreachable, Size::None)),
            op => return Err(unsupported(format_args!("a '{}' that was not lowered", op.name()))),
        }
        Ok(())
    }

    fn jump_table(&mut self, index: Node) {
        let data = &self.function.blocks[self.block];
        let target = |value| Label(self.survey.number[data.edges[data.edge_for(value)].target]);
        let entries = (0..=data.cases.last().map_or(0, |case| case.high)).map(target).collect();
        self.code.pools.jump_tables.push(JumpTable { entries });
        let table = Address::at(Anchor::JumpTable(self.code.pools.jump_tables.len() as u32 - 1));
        let (table, index) = (self.address_value(table, true), self.value(index));
        let distance = self.compute(Op::Movsl, Type::I64, Address::indexed(table, index, 4));
        let target = self.combine(Op::Sum, Type::I64, distance, table);
        // The table is read-only, so its targets need no marks.
        let prefix = if self.options.mark_indirect_targets { Prefix::Notrack } else { Prefix::None };
        self.jump_through(target, prefix);
    }
}
