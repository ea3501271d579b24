//! The patterns of BMI and BMI2 that take the place of several instructions, or of one and a copy.

use firth_ir::{Node, Op as Ir, Type};

use super::{Extension, Selector, working_size};
use crate::x86_64::isa::*;

impl Selector<'_> {
    pub(super) fn bit_field_operation(&mut self, node: Node) -> Option<Reg> {
        let (op, ty, [left, right]) = (self.op(node), self.ty(node), self.operands(node));
        if !matches!(ty, Type::I32 | Type::I64) {
            return None;
        }
        match op {
            Ir::RotateLeft if self.has(Extension::Bmi2) => {
                let (amount, value) = (-self.number(right)? & i64::from(ty.bits() - 1), self.register_or_memory(left));
                Some(self.make(ty, |result| Inst::binary(Op::Rorx, working_size(ty), result, value).with(amount)))
            }
            Ir::And | Ir::Xor if self.has(Extension::Bmi) || self.has(Extension::Bmi2) => {
                self.masked_by(op, left, right).or_else(|| self.masked_by(op, right, left))
            }
            _ => None,
        }
    }

    /// `value op mask`, where the mask is made from the lowest set bit of the value or from a number of bits.
    fn masked_by(&mut self, op: Ir, value: Node, mask: Node) -> Option<Reg> {
        let ty = self.ty(value);
        let with = |op, number| self.matches(mask, op).filter(|pair| self.number(pair[1]) == Some(number));
        let decremented = with(Ir::Add, -1).map(|pair| pair[0]);
        let is_negation =
            self.matches(mask, Ir::Sub).is_some_and(|[zero, x]| x == value && self.number(zero) == Some(0));
        let on_lowest_bit = match op {
            _ if decremented == Some(value) => Some(if op == Ir::And { Op::Blsr } else { Op::Blsmsk }),
            Ir::And if is_negation => Some(Op::Blsi),
            _ => None,
        };
        if let Some(inst) = on_lowest_bit.filter(|_| self.has(Extension::Bmi)) {
            let value = self.value(value);
            return Some(self.compute(inst, ty, value));
        }
        let count = self.single_bit(decremented?).filter(|_| op == Ir::And && self.has(Extension::Bmi2))?;
        // The instruction reads eight bits of the count, so no mask on that may be dropped.
        let (value, count) = (self.register_or_memory(value), self.value(count));
        Some(self.make(ty, |result| Inst::binary(Op::Bzhi, working_size(ty), result, value).with(count)))
    }
}
