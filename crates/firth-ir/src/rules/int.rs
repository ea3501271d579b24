//! Constants, as guards see them.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

use crate::analysis::Range;
use crate::eval::{Outcome, evaluate};
use crate::{Flags, Function, Node, Op, Type};

/// A constant with its type. Arithmetic wraps, `>>` fills with zeros, and comparisons are unsigned.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Int {
    pub bits: u128,
    pub ty: Type,
}

impl Int {
    pub fn new(ty: Type, bits: u128) -> Int {
        Int { bits: bits & ty.mask(), ty }
    }

    pub fn of(function: &Function, constant: Node) -> Int {
        Int { bits: function.constant(constant).unwrap_or_default(), ty: function.ty(constant) }
    }

    pub fn signed(self) -> i128 {
        self.ty.signed(self.bits)
    }

    /// Whether it is the least signed value.
    pub fn is_sign_bit(self) -> bool {
        self.bits == 1 << (self.ty.bits() - 1)
    }

    pub fn is_power_of_two(self) -> bool {
        self.bits.is_power_of_two()
    }

    /// Whether adding one gives `other`, and keeps the promise of `flag`.
    pub fn is_just_below(self, other: Int, flag: Flags) -> bool {
        self + 1 == other && self.ty != Type::Bool && self.keeps(Op::Add, Int::new(self.ty, 1), flag) == flag
    }

    /// The greater of two, without their signs.
    pub fn max(self, other: Int) -> Int {
        if self < other { other } else { self }
    }

    pub fn range(self) -> Range {
        Range { low: self.signed(), high: self.signed() }
    }

    pub fn trailing_zeros(self) -> u32 {
        self.bits.trailing_zeros()
    }

    /// Whether it has every bit that `other` has.
    pub fn covers(self, other: Int) -> bool {
        other.bits & !self.bits == 0
    }

    /// The value in another type, truncated or extended with zeros.
    pub fn zext(self, ty: Type) -> Int {
        Int::new(ty, self.bits)
    }

    /// The value in another type, truncated or extended with its sign.
    pub fn sext(self, ty: Type) -> Int {
        Int::new(ty, self.signed() as u128)
    }

    /// Whether an instruction is likely to hold it, with no help from a register.
    pub fn is_small(self) -> bool {
        i32::try_from(self.signed()).is_ok()
    }

    pub fn compare(self, op: Op, other: Int) -> bool {
        evaluate(op, Flags::NONE, Type::Bool, &[(self.ty, self.bits), (other.ty, other.bits)], 0) == Outcome::Value(1)
    }

    /// Those of `flags` that `op` on this and `other` keeps.
    pub fn keeps(self, op: Op, other: Int, flags: Flags) -> Flags {
        let operands = [(self.ty, self.bits), (other.ty, other.bits)];
        let is_kept =
            |&flag: &Flags| flags.has(flag) && matches!(evaluate(op, flag, self.ty, &operands, 0), Outcome::Value(_));
        [Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP].into_iter().filter(is_kept).fold(Flags::NONE, BitOr::bitor)
    }

    /// A float in another format, if it is exact there.
    pub fn exactly_as(self, ty: Type) -> Option<Int> {
        let convert = |from: Int, ty| evaluate(Op::FloatToFloat, Flags::NONE, ty, &[(from.ty, from.bits)], 0).folded();
        let converted = Int::new(ty, convert(self, ty)?);
        (convert(converted, self.ty)? == self.bits).then_some(converted)
    }

    /// Whether it is the float that equals a whole number.
    pub fn is_float(self, number: i8) -> bool {
        Some(self) == Int::float(self.ty, number)
    }

    pub fn is_nan(self) -> bool {
        evaluate(Op::FUnordered, Flags::NONE, Type::Bool, &[(self.ty, self.bits); 2], 0).folded() == Some(1)
    }

    fn float(ty: Type, number: i8) -> Option<Int> {
        Some(Int::new(
            ty,
            evaluate(Op::SIntToFloat, Flags::NONE, ty, &[(Type::I8, (number as u8).into())], 0).folded()?,
        ))
    }

    /// One divided by a float, if that is exact or need not be.
    pub fn reciprocal(self, may_round: bool) -> Option<Int> {
        let fraction_bits = match self.ty {
            Type::F32 => 23,
            Type::F64 => 52,
            Type::F80 => 63,
            _ => 112,
        };
        let operands = [(self.ty, Int::float(self.ty, 1)?.bits), (self.ty, self.bits)];
        let quotient = Int::new(self.ty, evaluate(Op::FDiv, Flags::NONE, self.ty, &operands, 0).folded()?);
        (may_round || (self | quotient).trailing_zeros() >= fraction_bits).then_some(quotient)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $compute:path;)*) => {$(
        impl $trait for Int {
            type Output = Int;

            fn $method(self, other: Int) -> Int {
                Int::new(self.ty, $compute(self.bits, other.bits))
            }
        }

        impl $trait<u128> for Int {
            type Output = Int;

            fn $method(self, other: u128) -> Int {
                Int::new(self.ty, $compute(self.bits, other))
            }
        }
    )*};
}

operators! {
    Add add u128::wrapping_add;
    Sub sub u128::wrapping_sub;
    Mul mul u128::wrapping_mul;
    BitAnd bitand u128::bitand;
    BitOr bitor u128::bitor;
    BitXor bitxor u128::bitxor;
}

impl Shl<u32> for Int {
    type Output = Int;

    fn shl(self, amount: u32) -> Int {
        Int::new(self.ty, self.bits.unbounded_shl(amount))
    }
}

impl Shr<u32> for Int {
    type Output = Int;

    fn shr(self, amount: u32) -> Int {
        Int::new(self.ty, self.bits.unbounded_shr(amount))
    }
}

impl Not for Int {
    type Output = Int;

    fn not(self) -> Int {
        Int::new(self.ty, !self.bits)
    }
}

impl Neg for Int {
    type Output = Int;

    fn neg(self) -> Int {
        Int::new(self.ty, self.bits.wrapping_neg())
    }
}
