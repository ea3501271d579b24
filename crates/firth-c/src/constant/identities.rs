//! Integer expressions that have one value whatever their variables hold, such as `n * 0` and `p + 1 - p`. They are no
//! constants of ISO C. GCC folds them before it asks for a constant, and programs come to rely on that.

use std::cmp::Ordering;

use super::number::satisfies;
use super::{Constant, Evaluator, Number};
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::Type;

/// How many literals are taken off a sum, which keeps a long chain linear.
const MAX_LITERALS: u32 = 8;

impl Evaluator<'_> {
    /// Whether an operand that is not constant may be left out.
    pub(super) fn may_ignore(&self, operand: ExprId) -> bool {
        let node = &self.unit.expressions[operand];
        self.folds && !node.has_effects && !node.ty.is_volatile()
    }

    /// The value of `test ? yes : no`, if both arms have it.
    pub(super) fn either_arm(&mut self, test: ExprId, yes: ExprId, no: ExprId) -> Option<Constant> {
        let value = self.may_ignore(test).then(|| self.value(yes))??;
        (self.value(no)? == value).then_some(value)
    }

    /// The value of an operation of which not both operands have one.
    pub(super) fn identity(
        &self,
        op: BinaryOp,
        operands @ [left, right]: [ExprId; 2],
        values: [Option<Constant>; 2],
    ) -> Option<Constant> {
        use BinaryOp::*;
        let (types, ty) = (&self.unit.types, self.unit.type_of(left));
        if !operands.iter().all(|&it| self.may_ignore(it)) || !(types.is_integer(ty) || types.is_pointer(ty)) {
            return None;
        }
        let number = |value| if let Some(Constant::Real(Number::Integer(it, _))) = value { Some(it) } else { None };
        let result = |value| Some(Constant::Real(Number::from_bits(value as u128, ty, types)));
        let truth = |holds| Some(Constant::Real(Number::truth(holds)));
        let ones = types.integer(ty).map(|kind| kind.wrap(-1));
        let is_unsigned = types.is_integer(ty) && !types.is_signed(ty);
        match (op, values.map(number)) {
            (Multiply | And, [Some(0), _] | [_, Some(0)]) => result(0i128),
            (ShiftLeft | ShiftRight | Divide | Remainder, [Some(0), _]) if values[1].is_none() => result(0),
            (Remainder, [_, Some(1)]) => result(0),
            (Or, known) if ones.is_some() && known.contains(&ones) => result(-1),
            (Less | GreaterEqual, [_, Some(0)]) if is_unsigned => truth(op == GreaterEqual),
            (Greater | LessEqual, [Some(0), _]) if is_unsigned => truth(op == LessEqual),
            (Subtract, _) => result(self.distance(left, right)?),
            (PointerDifference, _) => {
                Some(Constant::Real(Number::from_bits(self.distance(left, right)? as u128, Type::LONG, types)))
            }
            (Xor, _) if self.unit.are_alike(left, right) => result(0),
            _ if op.is_comparison() && self.unit.are_alike(left, right) => truth(satisfies(op, Some(Ordering::Equal))),
            _ => None,
        }
    }

    /// By how much one sum exceeds another, if they differ only in the literals that they add.
    fn distance(&self, first: ExprId, second: ExprId) -> Option<i128> {
        let [(first, from), (second, to)] = [first, second].map(|sum| self.without_literals(sum));
        self.unit.are_alike(first, second).then(|| from.wrapping_sub(to))
    }

    fn without_literals(&self, mut sum: ExprId) -> (ExprId, i128) {
        let mut total = 0i128;
        for _ in 0..MAX_LITERALS {
            let ExprKind::Binary(op, rest, last) = self.unit.kind(sum) else { break };
            let Some(literal) = self.unit.integer_literal(last) else { break };
            total = match op {
                BinaryOp::Add | BinaryOp::PointerAdd => total.wrapping_add(literal),
                BinaryOp::Subtract | BinaryOp::PointerSubtract => total.wrapping_sub(literal),
                _ => break,
            };
            sum = rest;
        }
        (sum, total)
    }
}
