//! Known bits, and what each operation makes of those of its operands.

use super::Range;
use crate::internal::*;
use crate::{Function, Node, NodeData, Op, Type};

/// How many operations deep a question about a value looks.
pub(super) const MAX_DEPTH: u32 = 5;

/// What holds for the bits of a value, unless it is poison. No bit beyond its width is in either set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits that are clear.
    pub zeros: u128,
    /// The bits that are set.
    pub ones: u128,
}

impl KnownBits {
    /// How many of the lowest bits are clear.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// A multiple of `2^low` that is at most `largest`.
    fn between(low: u32, largest: Option<u128>) -> KnownBits {
        let high = largest.map_or(0, |largest| !u128::MAX.unbounded_shr(largest.leading_zeros()));
        KnownBits { zeros: high | !u128::MAX.unbounded_shl(low), ones: 0 }
    }

    /// The bits that a range fixes: all of a constant's, or the high zeros of small numbers.
    pub(super) fn of_range(ty: Type, range: Range) -> KnownBits {
        let known = match range {
            Range { low, high } if low == high => KnownBits { zeros: !low as u128, ones: low as u128 },
            _ => KnownBits::between(0, Some(range.unsigned(ty).1)),
        };
        known.map(|bits| bits & ty.mask())
    }

    fn largest(self, ty: Type) -> u128 {
        !self.zeros & ty.mask()
    }

    pub(super) fn map(self, change: impl Fn(u128) -> u128) -> KnownBits {
        KnownBits { zeros: change(self.zeros), ones: change(self.ones) }
    }

    fn inverted(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros }
    }

    pub(super) fn either(self, other: KnownBits) -> KnownBits {
        KnownBits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// A bit of a sum is known if both operands' are, and the least and the greatest sum carry the same into it.
    fn sum(self, other: KnownBits, carry: u128) -> KnownBits {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = (!self.zeros).wrapping_add(!other.zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        KnownBits { zeros: !least & known, ones: least & known }
    }
}

impl Function {
    fn known_bits_within(&self, node: Node, depth: u32) -> KnownBits {
        let data = self.node(node);
        if depth == 0 && data.op != Op::Const {
            return KnownBits::default();
        }
        KnownBits::of(self, data, |operand| self.known_bits_within(operand, depth - 1))
    }
}

impl KnownBits {
    /// The known bits of an operation, given a way to find those of its operands.
    #[inline]
    pub(super) fn of(function: &Function, data: &NodeData, bits_of: impl Fn(Node) -> KnownBits) -> KnownBits {
        let ty = data.ty;
        let operand = |index| bits_of(data.operand(index));
        let amount = || function.constant(data.operand(1)).filter(|&amount| amount < ty.bits().into());
        let known = match data.op {
            Op::Const => data.constant().map(|bits| KnownBits { zeros: !bits, ones: bits }).unwrap_or_default(),
            _ if !ty.is_int() => return KnownBits::default(),
            Op::And | Op::Or | Op::Xor | Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::UDiv | Op::URem | Op::UMin => {
                combine(data.op, ty, operand(0), operand(1))
            }
            Op::Shl | Op::LShr | Op::AShr => shift(data.op, ty, operand(0), amount()),
            Op::SMin | Op::SMax | Op::UMax => operand(0).either(operand(1)),
            Op::Select => operand(1).either(operand(2)),
            Op::Truncate => operand(0),
            Op::SignExtend => operand(0).map(|bits| function.ty(data.operand(0)).signed(bits) as u128),
            Op::ZeroExtend => {
                let narrow = operand(0);
                KnownBits { zeros: narrow.zeros | !function.ty(data.operand(0)).mask(), ..narrow }
            }
            Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => {
                KnownBits::between(0, Some((ty.bits() - u32::from(data.flags.has(crate::Flags::NON_ZERO))).into()))
            }
            _ => return KnownBits::default(),
        };
        known.map(|bits| bits & ty.mask())
    }
}

#[easy_ext::ext(BitQueries)]
pub impl Function {
    /// The known bits of an integer. It takes bounded time, and does not look through phis.
    fn known_bits(&self, node: Node) -> KnownBits {
        self.known_bits_within(node, MAX_DEPTH)
    }
}

fn combine(op: Op, ty: Type, a: KnownBits, b: KnownBits) -> KnownBits {
    match op {
        Op::And => KnownBits { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
        Op::Or => KnownBits { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
        Op::Xor => KnownBits { zeros: a.zeros & b.zeros | a.ones & b.ones, ones: a.zeros & b.ones | a.ones & b.zeros },
        Op::Add | Op::PtrAdd => a.sum(b, 0),
        Op::Sub => a.sum(b.inverted(), 1),
        Op::Mul => {
            KnownBits::between(a.trailing_zeros() + b.trailing_zeros(), a.largest(ty).checked_mul(b.largest(ty)))
        }
        Op::UDiv => KnownBits::between(0, Some(a.largest(ty) / b.ones.max(1))),
        _ => KnownBits::between(0, Some(a.largest(ty).min(b.largest(ty)))),
    }
}

fn shift(op: Op, ty: Type, value: KnownBits, amount: Option<u128>) -> KnownBits {
    match (op, amount) {
        (Op::Shl, Some(amount)) => KnownBits { zeros: !(!value.zeros << amount), ones: value.ones << amount },
        (Op::LShr, Some(amount)) => KnownBits { zeros: !(value.largest(ty) >> amount), ones: value.ones >> amount },
        (_, Some(amount)) => value.map(|bits| (ty.signed(bits) >> amount) as u128),
        (Op::Shl, None) => KnownBits::between(value.trailing_zeros(), None),
        (Op::LShr, None) => KnownBits::between(0, Some(value.largest(ty))),
        (_, None) => KnownBits::default(),
    }
}
