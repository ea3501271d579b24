//! Ranges, and what each operation makes of those of its operands.

use super::known_bits::MAX_DEPTH;
use crate::internal::*;
use crate::{Flags, Function, Node, NodeData, Op, Type};

/// The least and the greatest value that an integer can have when read as signed, unless it is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
}

impl Range {
    /// Every value of an integer type.
    #[inline]
    pub fn of_type(ty: Type) -> Range {
        let high = (ty.mask() >> 1) as i128;
        Range { low: !high, high }
    }

    /// Whether it holds all of `other`.
    pub fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The least range that holds both.
    pub fn union(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The values that both hold. If there are none, its ends are in the wrong order.
    pub(super) fn intersection(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The least and the greatest value when read as unsigned.
    pub fn unsigned(self, ty: Type) -> (u128, u128) {
        let has_one_sign = self.low >= 0 || self.high < 0;
        if has_one_sign { (self.low as u128 & ty.mask(), self.high as u128 & ty.mask()) } else { (0, ty.mask()) }
    }

    /// The result of an integer comparison, if it is the same for all values of the two ranges.
    pub fn compare(self, op: Op, other: Range, ty: Type) -> Option<bool> {
        fn less<T: Ord>(a: (T, T), b: (T, T)) -> Option<bool> {
            if a.1 < b.0 { Some(true) } else { (a.0 >= b.1).then_some(false) }
        }
        match op {
            Op::Eq | Op::Ne => (self.high < other.low || other.high < self.low).then_some(op == Op::Ne),
            Op::SLt => less((self.low, self.high), (other.low, other.high)),
            Op::ULt => less(self.unsigned(ty), other.unsigned(ty)),
            Op::SLe => other.compare(Op::SLt, self, ty).map(|holds| !holds),
            Op::ULe => other.compare(Op::ULt, self, ty).map(|holds| !holds),
            _ => None,
        }
    }

    /// The range of an operation that is monotonic in each operand, if nothing overflows.
    pub(super) fn corners(self, other: Range, apply: fn(i128, i128) -> Option<i128>) -> Option<Range> {
        let (a, b) = (apply(self.low, other.low)?, apply(self.low, other.high)?);
        let (c, d) = (apply(self.high, other.low)?, apply(self.high, other.high)?);
        Some(Range { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) })
    }

    fn up_to(high: u128) -> Option<Range> {
        Some(Range { low: 0, high: high.try_into().ok()? })
    }

    /// How many bits its values need, but for the sign.
    fn magnitude_bits(self) -> u32 {
        128 - self.high.max(!self.low).leading_zeros()
    }

    /// All that bitwise operations can make of its values.
    fn filled(self) -> Range {
        let high = u128::MAX.unbounded_shr(128 - self.magnitude_bits()) as i128;
        Range { low: if self.low < 0 { !high } else { 0 }, high }
    }
}

impl Function {
    fn range_within(&self, node: Node, depth: u32) -> Range {
        let data = self.node(node);
        if let Some(value) = data.constant().map(|bits| data.ty.signed(bits)) {
            return Range { low: value, high: value };
        }
        if depth == 0 {
            return Range::of_type(data.ty);
        }
        Range::of(self, data, |operand| self.range_within(operand, depth - 1))
    }
}

impl Range {
    /// The range of an operation, given a way to find those of its operands.
    #[inline]
    pub(super) fn of(function: &Function, data: &NodeData, range_of: impl Fn(Node) -> Range) -> Range {
        let whole = Range::of_type(data.ty);
        match Range::exact(function, data, range_of) {
            Some(range) if whole.contains(range) => range,
            Some(range) if data.flags.has(Flags::NO_SIGNED_WRAP) => {
                Range { low: range.low.clamp(whole.low, whole.high), high: range.high.clamp(whole.low, whole.high) }
            }
            _ => whole,
        }
    }

    /// The range that an operation would have if its result had any number of bits.
    fn exact(function: &Function, data: &NodeData, range_of: impl Fn(Node) -> Range) -> Option<Range> {
        let operand = |index| range_of(data.operand(index));
        let largest = |index| operand(index).unsigned(function.ty(data.operand(index))).1;
        let positive = |index| Some(operand(index)).filter(|range| range.low > 0);
        let amount = || {
            let (range, last) = (operand(1), i128::from(data.ty.bits() - 1));
            Range { low: range.low.clamp(0, last), high: range.high.clamp(0, last) }
        };
        match data.op {
            Op::SlotAddress => Some(Range { low: 1, ..Range::of_type(data.ty) }),
            Op::Add => operand(0).corners(operand(1), i128::checked_add),
            Op::Sub => operand(0).corners(operand(1), i128::checked_sub),
            Op::Mul => operand(0).corners(operand(1), i128::checked_mul),
            // A division by zero gives no result.
            Op::SDiv => {
                let by = Some(operand(1)).filter(|by| by.low >= 0)?;
                operand(0).corners(Range { low: by.low.max(1), high: by.high.max(1) }, i128::checked_div)
            }
            Op::UDiv => Range::up_to(largest(0) / positive(1).map_or(1, |divisor| divisor.low as u128)),
            Op::URem => Range::up_to(largest(1).saturating_sub(1)),
            Op::SRem => {
                let (value, by) = (operand(0), operand(1));
                let most = (by.high.max(1) - 1).max(!by.low);
                Some(Range { low: value.low.clamp(-most, 0), high: value.high.clamp(0, most) })
            }
            Op::Shl => operand(0)
                .corners(amount(), |value, amount| (value << amount >> amount == value).then_some(value << amount)),
            Op::AShr => operand(0).corners(amount(), |value, amount| Some(value >> amount)),
            Op::LShr => Range::up_to(largest(0) >> amount().low),
            Op::And | Op::UMin => Range::up_to(largest(0).min(largest(1))),
            Op::Or | Op::Xor => Some(operand(0).union(operand(1)).filled()),
            Op::SMin => operand(0).corners(operand(1), |a, b| Some(a.min(b))),
            Op::SMax => operand(0).corners(operand(1), |a, b| Some(a.max(b))),
            Op::UMax => Some(operand(0).union(operand(1))),
            Op::Abs => {
                Some(operand(0)).and_then(|range| Range::up_to(range.low.unsigned_abs().max(range.high.unsigned_abs())))
            }
            Op::Select => Some(operand(1).union(operand(2))),
            Op::SignExtend | Op::Truncate => Some(operand(0)),
            Op::ZeroExtend => {
                let (low, high) = operand(0).unsigned(function.ty(data.operand(0)));
                Some(Range { low: low as i128, high: high as i128 })
            }
            Op::LeadingZeros | Op::TrailingZeros | Op::PopCount => Range::up_to(data.ty.bits().into()),
            _ => None,
        }
    }
}

#[easy_ext::ext(RangeQueries)]
pub impl Function {
    /// The range of an integer. It takes bounded time, and does not look through phis.
    fn range(&self, node: Node) -> Range {
        self.range_within(node, MAX_DEPTH - 1)
    }

    /// How many of an integer's highest bits are known to be equal; at least one.
    fn sign_bits(&self, node: Node) -> u32 {
        self.ty(node).bits() - self.range(node).magnitude_bits()
    }
}
