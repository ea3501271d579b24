//! A method for each operation that only computes. Some stand for a few operations, which the back end puts together.

use super::Builder;
use crate::{Lane, Node, Op, TrapCode, Type};

macro_rules! methods {
    (binary { $($binary:ident $binary_op:ident;)* } exchanged { $($exchanged:ident $exchanged_op:ident;)* }
     unary { $($unary:ident $unary_op:ident;)* } conversions { $($conversion:ident $conversion_op:ident;)* }) => {
        impl Builder<'_> {
            $(#[doc = concat!("[`Op::", stringify!($binary_op), "`].")]
            pub fn $binary(&mut self, left: Node, right: Node) -> Node {
                self.binary(Op::$binary_op, left, right)
            })*

            $(#[doc = concat!("[`Op::", stringify!($exchanged_op), "`] with its operands exchanged: greater for less.")]
            pub fn $exchanged(&mut self, left: Node, right: Node) -> Node {
                self.binary(Op::$exchanged_op, right, left)
            })*

            $(#[doc = concat!("[`Op::", stringify!($unary_op), "`].")]
            pub fn $unary(&mut self, operand: Node) -> Node {
                self.unary(Op::$unary_op, operand)
            })*

            $(#[doc = concat!("[`Op::", stringify!($conversion_op), "`], with a result of type `ty`.")]
            pub fn $conversion(&mut self, ty: Type, operand: Node) -> Node {
                self.convert(Op::$conversion_op, ty, operand)
            })*
        }
    };
}

methods! {
    binary {
        iadd Add; isub Sub; imul Mul; smul_high SMulHigh; umul_high UMulHigh;
        sdiv SDiv; udiv UDiv; srem SRem; urem URem; and And;
        or Or; xor Xor; shl Shl; lshr LShr; ashr AShr;
        rotate_left RotateLeft; smin SMin; smax SMax; umin UMin; umax UMax;
        ptr_add PtrAdd; ieq Eq; ine Ne; slt SLt; sle SLe;
        ult ULt; ule ULe; sadd_overflows SAddOverflows; fadd FAdd; fsub FSub;
        ssub_overflows SSubOverflows; smul_overflows SMulOverflows; umul_overflows UMulOverflows; fmul FMul; fdiv FDiv;
        fmin FMin; fmax FMax; copy_sign CopySign; feq FEq; fne FNe;
        flt FLt; fle FLe; unordered FUnordered; swizzle Swizzle;
    }
    exchanged { sgt SLt; sge SLe; ugt ULt; uge ULe; fgt FLt; fge FLe; }
    unary {
        iabs Abs; leading_zeros LeadingZeros; trailing_zeros TrailingZeros; pop_count PopCount; byte_swap ByteSwap;
        fneg FNeg; fabs FAbs; sqrt Sqrt; floor Floor; ceil Ceiling;
        round_to_zero RoundToZero; round_to_even RoundToEven; freeze Freeze;
    }
    conversions {
        zero_extend ZeroExtend; sign_extend SignExtend; truncate Truncate; bitcast Bitcast; splat Splat;
        signed_to_float SIntToFloat; unsigned_to_float UIntToFloat; float_to_float FloatToFloat;
        float_to_signed FloatToSInt; float_to_unsigned FloatToUInt;
        saturate_to_signed SaturateToSInt; saturate_to_unsigned SaturateToUInt;
    }
}

impl Builder<'_> {
    /// An integer constant; if `ty` is a vector, in every lane.
    pub fn int_in_lanes(&mut self, ty: Type, value: i64) -> Node {
        if ty.is_vector() { self.vector_constant(ty, std::iter::repeat(value as u128)) } else { self.int(ty, value) }
    }

    /// Zero minus an integer.
    pub fn ineg(&mut self, operand: Node) -> Node {
        let zero = self.bits(self.ty(operand), 0);
        self.isub(zero, operand)
    }

    /// An integer or a `bool` with every bit flipped.
    pub fn not(&mut self, operand: Node) -> Node {
        let ones = self.bits(self.ty(operand), u128::MAX);
        self.xor(operand, ones)
    }

    /// Rotation to the right, by an amount modulo the width.
    pub fn rotate_right(&mut self, value: Node, amount: Node) -> Node {
        let opposite = self.ineg(amount);
        self.rotate_left(value, opposite)
    }

    /// Whether the unsigned sum does not fit.
    pub fn uadd_overflows(&mut self, left: Node, right: Node) -> Node {
        let sum = self.iadd(left, right);
        self.ult(sum, left)
    }

    /// Whether the unsigned difference does not fit.
    pub fn usub_overflows(&mut self, left: Node, right: Node) -> Node {
        self.ult(left, right)
    }

    /// [`Op::DotPairs`].
    pub fn dot_pairs(&mut self, left: Node, right: Node) -> Node {
        self.operation(Op::DotPairs, self.with_lanes(left, Lane::I32), &[left, right], 0)
    }

    /// [`Op::SumDistances`].
    pub fn sum_distances(&mut self, left: Node, right: Node) -> Node {
        self.operation(Op::SumDistances, self.with_lanes(left, Lane::I64), &[left, right], 0)
    }

    fn with_lanes(&self, vector: Node, lane: Lane) -> Type {
        Type::Vector(lane, (self.ty(vector).bits() / lane.scalar().bits()) as u8)
    }

    /// One of the four divisions and remainders, which traps where the plain one is undefined: with
    /// [`TrapCode::DIVISION_BY_ZERO`], or with [`TrapCode::OVERFLOW`] if a signed quotient does not fit. The remainder
    /// is then zero. The optimizer removes the checks that cannot fail, and keeps the others in order.
    pub fn trapping_division(&mut self, op: Op, dividend: Node, mut divisor: Node) -> Node {
        let ty = self.ty(dividend);
        if !matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem) || !ty.lane().is_int() {
            return self.refuse(ty, format!("`{}` of {ty} is not a division of integers", op.name()));
        }
        let [zero, one, minus_one] = [0, 1, -1].map(|value| self.int_in_lanes(ty, value));
        let is_zero = self.ieq(divisor, zero);
        self.trap_if_any(is_zero, TrapCode::DIVISION_BY_ZERO);
        if op == Op::SRem {
            let negates = self.ieq(divisor, minus_one);
            divisor = self.select(negates, one, divisor);
        } else if op == Op::SDiv {
            let least = self.bits(ty, crate::eval::from_lanes(ty, std::iter::repeat(1 << (ty.lane().bits() - 1))));
            let (negates, is_least) = (self.ieq(divisor, minus_one), self.ieq(dividend, least));
            let overflows = self.and(negates, is_least);
            self.trap_if_any(overflows, TrapCode::OVERFLOW);
        }
        self.as_given(|builder| builder.binary(op, dividend, divisor))
    }

    /// Traps if a comparison holds, in any of its lanes.
    fn trap_if_any(&mut self, holds: Node, code: TrapCode) {
        let ty = self.ty(holds);
        if !ty.is_vector() {
            if self.function.constant(holds) != Some(0) {
                self.trap_if(holds, code);
            }
            return;
        }
        for lane in 0..ty.lanes() {
            let mask = self.extract_lane(ty.lane(), holds, lane);
            let is_set = self.binary_int(Op::Ne, mask, 0);
            self.trap_if_any(is_set, code);
        }
    }
}
