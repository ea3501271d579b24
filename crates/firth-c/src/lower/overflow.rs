//! `__builtin_add_overflow` and its kin, which compute as if with integers of unlimited range.

use firth::ir::{self, Node, Op};

use super::function::FunctionLowering;
use super::place::{Place, Value};
use crate::tree::{BinaryOp, ExprId};
use crate::types::IntegerKind;

/// An integer as a sign and an unsigned magnitude, which can stand for a value of either signedness.
#[derive(Clone, Copy)]
struct Exact {
    negative: Node,
    magnitude: Node,
}

impl FunctionLowering<'_, '_> {
    fn integer_kind(&self, expr: ExprId) -> IntegerKind {
        self.types.integer(self.unit.type_of(expr)).expect("the arguments have been checked")
    }

    /// Whether every value that an expression can have lies in the range of `kind`.
    fn always_fits(&self, expr: ExprId, kind: IntegerKind) -> bool {
        let own = self.integer_kind(expr);
        match self.unit.integer_literal(expr) {
            Some(value) if own.size() <= 8 => kind.holds(value),
            _ if own.is_signed() == kind.is_signed() => own.size() <= kind.size(),
            _ => kind.is_signed() && own.size() < kind.size(),
        }
    }

    pub(super) fn checked_arithmetic(&mut self, op: BinaryOp, arguments: &[ExprId], stores: bool) -> Value {
        let (operands, last) = ([arguments[0], arguments[1]], self.unit.type_of(arguments[2]));
        let result_type = self.types.pointee(last).unwrap_or(last);
        let kind = self.types.integer(result_type).expect("the arguments have been checked");
        let width = self.unit.named_bits(arguments[2]).map_or(self.types.width(result_type), |bits| bits.width.into());
        let values = operands.map(|operand| (self.scalar(operand), self.integer_kind(operand).is_signed()));
        let third = self.scalar(arguments[2]);
        let [left, right] =
            values.map(|(value, signed)| self.convert_integer(value, self.types.scalar(result_type), signed));
        let wrapped = self.arithmetic(op, left, right, kind.to_unsigned().ty());
        let overflows =
            if width == kind.bits() && width >= 32 && operands.iter().all(|&operand| self.always_fits(operand, kind)) {
                match (op, kind.is_signed()) {
                    (BinaryOp::Add, true) => self.builder.binary(Op::SAddOverflows, left, right),
                    (BinaryOp::Subtract, true) => self.builder.binary(Op::SSubOverflows, left, right),
                    (_, true) => self.builder.binary(Op::SMulOverflows, left, right),
                    (BinaryOp::Add, false) => self.builder.binary(Op::ULt, wrapped, left),
                    (BinaryOp::Subtract, false) => self.builder.binary(Op::ULt, left, right),
                    (_, false) => self.builder.binary(Op::UMulOverflows, left, right),
                }
            } else {
                self.mixed_overflow(op, values, width, kind.is_signed())
            };
        if stores {
            let wrapped = self.extend_to_precision(wrapped, result_type);
            self.store(Place::Memory(self.object_at(third, result_type)), result_type, Value::Scalar(wrapped));
        }
        Value::Scalar(self.builder.convert(Op::ZeroExtend, ir::Type::I8, overflows))
    }

    /// Whether the exact result of operands of any types lies outside an integer of `width` bits.
    fn mixed_overflow(&mut self, op: BinaryOp, operands: [(Node, bool); 2], width: u32, signed: bool) -> Node {
        let is_wide = width > 64 || operands.iter().any(|&(value, _)| self.builder.ty(value).bits() > 64);
        let ty = if is_wide { ir::Type::I128 } else { ir::Type::I64 };
        let [left, mut right] = operands.map(|(value, signed)| {
            let value = self.resize(value, ty, signed);
            match signed {
                true => Exact {
                    negative: self.builder.binary_int(Op::SLt, value, 0),
                    magnitude: self.builder.unary(Op::Abs, value),
                },
                false => Exact { negative: self.builder.int(ir::Type::Bool, 0), magnitude: value },
            }
        });
        if op == BinaryOp::Subtract {
            right.negative = self.not(right.negative);
        }
        let (result, carries) =
            if op == BinaryOp::Multiply { self.exact_product(left, right) } else { self.exact_sum(left, right) };
        let largest = u128::MAX >> (128 - width) >> u32::from(signed);
        let [above, below] = [largest, if signed { largest + 1 } else { 0 }].map(|limit| self.builder.bits(ty, limit));
        let limit = self.builder.select(result.negative, below, above);
        let exceeds = self.builder.binary(Op::ULt, limit, result.magnitude);
        self.builder.binary(Op::Or, carries, exceeds)
    }

    /// The result, and whether its magnitude has wrapped.
    fn exact_product(&mut self, left: Exact, right: Exact) -> (Exact, Node) {
        let negative = self.builder.binary(Op::Xor, left.negative, right.negative);
        let magnitude = self.builder.binary(Op::Mul, left.magnitude, right.magnitude);
        (Exact { negative, magnitude }, self.builder.binary(Op::UMulOverflows, left.magnitude, right.magnitude))
    }

    fn exact_sum(&mut self, left: Exact, right: Exact) -> (Exact, Node) {
        let builder = &mut self.builder;
        let signs_differ = builder.binary(Op::Xor, left.negative, right.negative);
        let right_is_larger = builder.binary(Op::ULt, left.magnitude, right.magnitude);
        let larger = builder.select(right_is_larger, right.magnitude, left.magnitude);
        let smaller = builder.select(right_is_larger, left.magnitude, right.magnitude);
        let (difference, sum) = (builder.binary(Op::Sub, larger, smaller), builder.binary(Op::Add, larger, smaller));
        let magnitude = builder.select(signs_differ, difference, sum);
        let takes_right_sign = builder.binary(Op::And, signs_differ, right_is_larger);
        let negative = builder.binary(Op::Xor, left.negative, takes_right_sign);
        let (wraps, signs_agree) = (builder.binary(Op::ULt, sum, larger), self.not(signs_differ));
        (Exact { negative, magnitude }, self.builder.binary(Op::And, wraps, signs_agree))
    }
}
