//! The values that an integer may have, read both as signed and as unsigned, and how two integers may relate.

use super::Range;
use crate::flag_set::flag_set;
use crate::{Op, Type};

flag_set! {
    /// The five ways in which one integer can relate to another. A comparison holds in some of them.
    Relations: u8 {
        /// They are equal.
        EQUAL = 0, "equal";
        /// It is less in both readings.
        LESS = 1, "less";
        /// It is negative and the other is not, so it is less as signed and greater as unsigned.
        NEGATIVE = 2, "negative";
        /// The other is negative and it is not.
        POSITIVE = 3, "positive";
        /// It is greater in both readings.
        GREATER = 4, "greater";
    }
}

impl Relations {
    pub(super) const ALL: Relations = Relations((1 << 5) - 1);
    const SIGNED_LESS: Relations = Relations(Self::LESS.0 | Self::NEGATIVE.0);
    const SIGNED_GREATER: Relations = Relations(Self::GREATER.0 | Self::POSITIVE.0);
    const UNSIGNED_LESS: Relations = Relations(Self::LESS.0 | Self::POSITIVE.0);
    const UNSIGNED_GREATER: Relations = Relations(Self::GREATER.0 | Self::NEGATIVE.0);

    /// Those in which a comparison holds, as its operand on `side` sees them.
    pub(super) fn of(op: Op, side: usize) -> Option<Relations> {
        let (signed, unsigned) = match side {
            0 => (Self::SIGNED_LESS, Self::UNSIGNED_LESS),
            _ => (Self::SIGNED_GREATER, Self::UNSIGNED_GREATER),
        };
        Some(match op {
            Op::Eq => Self::EQUAL,
            Op::Ne => Self::ALL.without(Self::EQUAL),
            Op::SLt => signed,
            Op::SLe => signed | Self::EQUAL,
            Op::ULt => unsigned,
            Op::ULe => unsigned | Self::EQUAL,
            _ => return None,
        })
    }

    /// The outcome of a comparison that holds in `wanted`, if only these are possible.
    pub(super) fn decide(self, wanted: Relations) -> Option<bool> {
        if self.has(wanted) { (self.without(wanted) == Self::NONE).then_some(true) } else { Some(false) }
    }
}

/// Two ranges that both hold an integer of at most 64 bits. One alone could not say both `x < 5` and `x != 0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    pub ty: Type,
    pub signed: Range,
    pub unsigned: Range,
}

impl Bounds {
    pub fn of_type(ty: Type) -> Bounds {
        Bounds { ty, signed: Range::of_type(ty), unsigned: Range { low: 0, high: ty.mask() as i128 } }
    }

    pub fn from_signed(ty: Type, signed: Range) -> Bounds {
        let (low, high) = signed.unsigned(ty);
        Bounds { ty, signed, unsigned: Range { low: low as i128, high: high as i128 } }
    }

    /// Whether there is no such value, so that the place where they hold is never reached.
    pub fn is_empty(&self) -> bool {
        self.signed.low > self.signed.high || self.unsigned.low > self.unsigned.high
    }

    pub fn constant(&self) -> Option<u128> {
        (self.unsigned.low == self.unsigned.high).then_some(self.unsigned.low as u128)
    }

    pub fn narrow_signed(&mut self, low: i128, high: i128) {
        self.signed = self.signed.intersection(Range { low, high });
        if !self.is_empty() {
            self.unsigned = self.unsigned.intersection(Bounds::from_signed(self.ty, self.signed).unsigned);
        }
    }

    pub fn narrow_unsigned(&mut self, low: i128, high: i128) {
        self.unsigned = self.unsigned.intersection(Range { low, high });
        let (low, high) = (self.ty.signed(self.unsigned.low as u128), self.ty.signed(self.unsigned.high as u128));
        if !self.is_empty() && low <= high {
            self.signed = self.signed.intersection(Range { low, high });
        }
    }

    /// Takes in that adding `step` to this value gives one within `sum`, whether that wraps or not.
    pub fn narrow_by_sum(&mut self, step: i128, sum: &Bounds) {
        let ends = [sum.unsigned.low, sum.unsigned.high].map(|end| (end - step) as u128 & self.ty.mask());
        if !sum.is_empty() && ends[0] <= ends[1] {
            self.narrow_unsigned(ends[0] as i128, ends[1] as i128);
        }
        let [low, high] = ends.map(|end| self.ty.signed(end));
        if !sum.is_empty() && low <= high {
            self.narrow_signed(low, high);
        }
    }

    /// Takes in that this value relates to one within `other` in one of the `possible` ways.
    pub fn relate(&mut self, possible: Relations, other: &Bounds) {
        let gap = i128::from(!possible.has(Relations::EQUAL));
        let limits = |own: Range, other: Range, less, greater| {
            let is_excluded = |end| gap == 1 && other.low == end && other.high == end;
            let low = if possible.has(less) { own.low + i128::from(is_excluded(own.low)) } else { other.low + gap };
            let high =
                if possible.has(greater) { own.high - i128::from(is_excluded(own.high)) } else { other.high - gap };
            (low, high)
        };
        let (low, high) = limits(self.signed, other.signed, Relations::SIGNED_LESS, Relations::SIGNED_GREATER);
        self.narrow_signed(low, high);
        let (low, high) = limits(self.unsigned, other.unsigned, Relations::UNSIGNED_LESS, Relations::UNSIGNED_GREATER);
        self.narrow_unsigned(low, high);
    }

    /// The ways in which this value may relate to one within `other`.
    pub fn compare(&self, other: &Bounds) -> Relations {
        let only_if = |holds: bool, relations| if holds { relations } else { Relations::NONE };
        let possible = |ours: Range, theirs: Range, less, greater| {
            only_if(ours.low < theirs.high, less)
                | only_if(ours.high > theirs.low, greater)
                | only_if(ours.low <= theirs.high && theirs.low <= ours.high, Relations::EQUAL)
        };
        let impossible = only_if(self.signed.low >= 0 || other.signed.high < 0, Relations::NEGATIVE)
            | only_if(other.signed.low >= 0 || self.signed.high < 0, Relations::POSITIVE);
        possible(self.signed, other.signed, Relations::SIGNED_LESS, Relations::SIGNED_GREATER).without(impossible)
            & possible(self.unsigned, other.unsigned, Relations::UNSIGNED_LESS, Relations::UNSIGNED_GREATER)
    }

    /// Whether a test for overflow is sure to fail on this value and one within `other`.
    pub fn cannot_overflow(&self, test: Op, other: &Bounds) -> bool {
        let whole = Bounds::of_type(self.ty);
        let (room, exact) = match test {
            Op::SAddOverflows => (whole.signed, self.signed.corners(other.signed, i128::checked_add)),
            Op::SSubOverflows => (whole.signed, self.signed.corners(other.signed, i128::checked_sub)),
            Op::SMulOverflows => (whole.signed, self.signed.corners(other.signed, i128::checked_mul)),
            Op::UMulOverflows => (whole.unsigned, self.unsigned.corners(other.unsigned, i128::checked_mul)),
            _ => return false,
        };
        exact.is_some_and(|exact| room.contains(exact))
    }
}
