//! Terminators.

use firth_ir::{Node, Op as Ir, Type};

use super::condition::Test;
use super::{Selector, unsupported};
use crate::Error;
use crate::x86_64::isa::*;

impl Selector<'_> {
    pub(super) fn terminator(&mut self) -> Result<(), Error> {
        if let Some((_, call)) = self.survey.tail_call(self.block) {
            self.tail_call(call);
            return Ok(());
        }
        let node = self.root;
        let number = self.survey.number[self.block] as usize;
        self.link_successors();
        match self.op(node) {
            Ir::Jump => self.jump(),
            Ir::Branch if self.branch_on_exception() || self.branch_on_way() => {}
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
        let table = Address::at(self.new_jump_table());
        let (table, index) = (self.address_value(table, true), self.value(index));
        let distance = self.compute(Op::Movsl, Type::I64, Address::indexed(table, index, 4));
        let target = self.combine(Op::Sum, Type::I64, distance, table);
        // The table is read-only, so its targets need no marks.
        let prefix = if self.options.mark_indirect_targets { Prefix::Notrack } else { Prefix::None };
        self.jump_through(target, prefix);
    }
}
