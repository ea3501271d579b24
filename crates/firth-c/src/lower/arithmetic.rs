//! Operators and conversions on values.

use firth::ir::{self, Flags, Node, Op};

use super::function::FunctionLowering;
use super::place::Value;
use crate::sanitizers::Checks;
use crate::tree::{BinaryOp, UnaryOp};
use crate::types::{IntegerKind, Type, TypeKind};

impl FunctionLowering<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: Value, ty: Type) -> Value {
        let component = self.types.component(ty);
        match (op, operand) {
            (UnaryOp::Negate, Value::Complex(real, imaginary)) => {
                Value::Complex(self.negate(real, component), self.negate(imaginary, component))
            }
            (_, Value::Complex(real, imaginary)) => Value::Complex(real, self.negate(imaginary, component)),
            (_, Value::Memory(_)) => self.map_lanes(ty, |this, index| {
                let lane = this.lane(operand, ty, index);
                this.unary(op, Value::Scalar(lane), component).node()
            }),
            (_, Value::Scalar(short)) if self.is_short_vector(ty) => {
                let whole = Value::Scalar(self.fill_register(short, ty));
                let result = self.unary(op, whole, component).node();
                Value::Scalar(self.leave_register(result, ty))
            }
            (UnaryOp::Negate, _) => Value::Scalar(self.negate(operand.node(), component)),
            _ => Value::Scalar(self.builder.binary_int(Op::Xor, operand.node(), -1)),
        }
    }

    pub(super) fn negate(&mut self, value: Node, ty: Type) -> Node {
        if self.types.is_half(ty) {
            let (whole, sign) = (self.builder.ty(value), self.builder.int(ir::Type::I16, i16::MIN.into()));
            let signs = if whole.is_vector() { self.builder.convert(Op::Splat, whole, sign) } else { sign };
            return self.builder.binary(Op::Xor, value, signs);
        } else if self.types.is_float(ty) {
            return self.builder.unary(Op::FNeg, value);
        }
        let zero = self.builder.int(self.builder.ty(value), 0);
        self.arithmetic(BinaryOp::Subtract, zero, value, ty)
    }

    /// Any binary operator that evaluates both its operands. The left one has the type `operand_type`.
    #[inline]
    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value, operand_type: Type, ty: Type) -> Value {
        Value::Scalar(match (op, self.types.kind(ty)) {
            (_, TypeKind::Vector(..)) => return self.vector_binary(op, left, right, operand_type, ty),
            (_, TypeKind::Complex(_)) => return self.complex_binary(op, left, right, ty),
            (BinaryOp::PointerAdd, TypeKind::Pointer(element)) => {
                self.check_advance(left.node(), right.node(), element);
                self.advance(left.node(), right.node(), element)
            }
            (BinaryOp::PointerSubtract, TypeKind::Pointer(element)) => {
                let zero = self.size(0);
                let count = self.builder.binary(Op::Sub, zero, right.node());
                self.check_advance(left.node(), count, element);
                self.advance(left.node(), count, element)
            }
            (BinaryOp::PointerDifference, _) => self.pointer_difference(left.node(), right.node(), operand_type),
            _ if op.is_comparison() => {
                let truth = self.compare(op, left, right, operand_type);
                self.builder.convert(Op::ZeroExtend, ir::Type::I32, truth)
            }
            _ => self.arithmetic(op, left.node(), right.node(), ty),
        })
    }

    /// The address `count` elements further on.
    pub(super) fn advance(&mut self, address: Node, count: Node, element: Type) -> Node {
        let size = self.types.size_of(element);
        let bytes = match self.builder.function.signed_constant(count) {
            _ if size == 1 => count,
            Some(known) if !self.types.has_variable_size(element) => {
                return self.builder.offset(address, known.wrapping_mul(size as i64));
            }
            _ => {
                let stride = self.size_of(element);
                self.builder.binary(Op::Mul, count, stride)
            }
        };
        self.builder.binary(Op::PtrAdd, address, bytes)
    }

    fn pointer_difference(&mut self, left: Node, right: Node, pointer: Type) -> Node {
        self.check_pair([left, right], Checks::POINTER_SUBTRACT);
        let (bytes, element) =
            (self.builder.binary(Op::Sub, left, right), self.types.pointee(pointer).unwrap_or(Type::VOID));
        let stride = self.size_of(element);
        match self.builder.function.constant(stride) {
            Some(0 | 1) => bytes,
            Some(size) if size.is_power_of_two() => {
                let shift = self.size(size.ilog2().into());
                self.builder.binary_with(Op::AShr, Flags::EXACT, bytes, shift)
            }
            _ => self.builder.binary_with(Op::SDiv, Flags::EXACT, bytes, stride),
        }
    }

    /// An operator on two reals of the type `ty`, or on two vectors of them.
    pub(super) fn arithmetic(&mut self, op: BinaryOp, left: Node, mut right: Node, ty: Type) -> Node {
        let (scalar, signed) = (self.builder.ty(left), self.types.is_signed(ty));
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
            self.check_division([left, right], ty);
        }
        if scalar.lane().is_float() {
            let operation = match op {
                BinaryOp::Add => Op::FAdd,
                BinaryOp::Subtract => Op::FSub,
                BinaryOp::Multiply => Op::FMul,
                _ => Op::FDiv,
            };
            let flags = if self.options.fast_math { Flags::FAST_MATH } else { Flags::NONE };
            return self.builder.binary_with(operation, flags, left, right);
        }
        // Lanes of vectors and the parts of complex numbers can be narrower than `int`, and then they wrap.
        let may_not_wrap = signed && !self.signed_overflow_wraps && scalar.is_int() && scalar.bits() >= 32;
        let no_wrap = if may_not_wrap { Flags::NO_SIGNED_WRAP } else { Flags::NONE };
        let by_sign = |if_signed, if_unsigned| (if signed { if_signed } else { if_unsigned }, Flags::NONE);
        let (operation, flags) = match op {
            BinaryOp::Add => (Op::Add, no_wrap),
            BinaryOp::Subtract => (Op::Sub, no_wrap),
            BinaryOp::Multiply => (Op::Mul, no_wrap),
            BinaryOp::Divide => by_sign(Op::SDiv, Op::UDiv),
            BinaryOp::Remainder => by_sign(Op::SRem, Op::URem),
            BinaryOp::ShiftLeft => (Op::Shl, Flags::NONE),
            BinaryOp::ShiftRight => by_sign(Op::AShr, Op::LShr),
            BinaryOp::And => (Op::And, Flags::NONE),
            BinaryOp::Or => (Op::Or, Flags::NONE),
            _ => (Op::Xor, Flags::NONE),
        };
        if flags == Flags::NO_SIGNED_WRAP && self.check_overflow(operation, [left, right], ty) {
            // A promise that it fits could be used to argue the check away.
            return self.builder.binary(operation, left, right);
        }
        if op.is_shift() {
            right = self.check_shift([left, right], ty, op == BinaryOp::ShiftLeft);
            right = self.convert_integer(right, scalar, false);
        }
        self.builder.binary_with(operation, flags, left, right)
    }

    /// Like [`FunctionLowering::resize`], but a constant stays one even when nothing folds.
    pub(super) fn convert_integer(&mut self, value: Node, ty: ir::Type, signed: bool) -> Node {
        let from = self.builder.ty(value);
        match self.builder.function.constant(value).filter(|_| from != ty) {
            Some(bits) => self.builder.bits(ty, if signed { from.signed(bits) as u128 } else { bits }),
            None => self.resize(value, ty, signed),
        }
    }

    /// Compares two values of the type `ty`, giving a `bool` or, for vectors, a mask.
    pub(super) fn compare(&mut self, op: BinaryOp, left: Value, right: Value, ty: Type) -> Node {
        let (Value::Scalar(left), Value::Scalar(right)) = (left, right) else {
            return self.compare_complex(op, left, right, ty);
        };
        if !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) && self.types.is_pointer(ty) {
            self.check_pair([left, right], Checks::POINTER_COMPARE);
        }
        let component = self.types.component(ty);
        let [equal, unequal, less, less_or_equal] = match () {
            () if self.types.is_float(component) => [Op::FEq, Op::FNe, Op::FLt, Op::FLe],
            () if self.types.is_signed(component) => [Op::Eq, Op::Ne, Op::SLt, Op::SLe],
            () => [Op::Eq, Op::Ne, Op::ULt, Op::ULe],
        };
        match op {
            BinaryOp::Equal => self.builder.binary(equal, left, right),
            BinaryOp::NotEqual => self.builder.binary(unequal, left, right),
            BinaryOp::Less => self.builder.binary(less, left, right),
            BinaryOp::LessEqual => self.builder.binary(less_or_equal, left, right),
            BinaryOp::Greater => self.builder.binary(less, right, left),
            _ => self.builder.binary(less_or_equal, right, left),
        }
    }

    pub(super) fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        let types = self.types;
        let (source, target) = (types.component(from), types.component(to));
        match (value, types.kind(from), types.kind(to)) {
            (_, same, other) if same == other => value,
            (_, TypeKind::Vector(..), _) | (_, _, TypeKind::Vector(..)) => self.reinterpret(value, from, to),
            _ if types.is_bool(to) => {
                let truth = self.is_nonzero(value);
                Value::Scalar(self.builder.convert(Op::ZeroExtend, ir::Type::I8, truth))
            }
            (Value::Complex(real, imaginary), _, TypeKind::Complex(_)) => {
                Value::Complex(self.convert_real(real, source, target), self.convert_real(imaginary, source, target))
            }
            (Value::Scalar(real), _, TypeKind::Complex(_)) => {
                Value::Complex(self.convert_real(real, source, target), self.builder.bits(types.scalar(target), 0))
            }
            (Value::Scalar(real) | Value::Complex(real, _), ..) => {
                Value::Scalar(self.convert_real(real, source, target))
            }
            _ => value,
        }
    }

    /// Converts between reals and pointers. Integers narrower than `int` meet floating types by way of `int`.
    pub(super) fn convert_real(&mut self, value: Node, from: Type, to: Type) -> Node {
        let (types, scalar) = (self.types, self.types.scalar(to));
        let promote = |ty| types.promoted(types.integer(ty).map_or(ty, IntegerKind::ty));
        match (types.is_float(from), types.is_float(to)) {
            (true, true) if self.builder.ty(value) == scalar => value,
            (true, _) if types.is_half(from) => self.convert_from_half(value, to),
            (_, true) if types.is_half(to) => self.convert_to_half(value, from),
            (true, true) => self.builder.convert(Op::FloatToFloat, scalar, value),
            // Like GCC, widen a pointer by its sign.
            (false, false) => self.convert_integer(value, scalar, types.is_signed(from) || types.is_pointer(from)),
            (false, true) => {
                let promoted = promote(from);
                let value = self.convert_real(value, from, promoted);
                self.builder.convert(
                    if types.is_signed(promoted) { Op::SIntToFloat } else { Op::UIntToFloat },
                    scalar,
                    value,
                )
            }
            (true, false) => {
                self.check_float_cast(value, from, to);
                let promoted = promote(to);
                let op = if types.is_signed(promoted) { Op::FloatToSInt } else { Op::FloatToUInt };
                let value = self.builder.convert(op, types.scalar(promoted), value);
                self.resize(value, scalar, false)
            }
        }
    }
}
