//! The multipliers that divide by a constant (Granlund and Montgomery, 1994).

use super::{Int, Value};

/// Dividing is multiplying by `multiplier` without overflow, and then shifting right by `shift`.
#[derive(Clone, Copy)]
pub(super) struct Magic {
    pub multiplier: u128,
    pub shift: u32,
}

impl Magic {
    /// The smallest multiplier for dividends of at most `largest`, with a shift of at least `least_shift`. The divisor
    /// is not a power of two, and both it and `largest` have at most 64 bits. The proofs read the formulas from here.
    fn new(divisor: u128, largest: u128, least_shift: u32) -> Option<Magic> {
        // Rounding the reciprocal up adds `excess / 2^shift` to each unit of the dividend, which must not add up to one.
        (least_shift..=128).find_map(|shift| {
            let below_power = u128::MAX >> (128 - shift);
            let excess = divisor - 1 - below_power % divisor;
            (excess * largest <= below_power).then(|| Magic { multiplier: below_power / divisor + 1, shift })
        })
    }

    /// For an unsigned division, once `dropped` trailing zeros of the divisor have been shifted out of both operands.
    pub fn unsigned(dividend: Value<'_>, divisor: Int, dropped: u32, least_shift: u32) -> Option<Magic> {
        let is_suitable = dividend.width() <= 64 && divisor.bits.count_ones() > 1;
        is_suitable.then(|| Magic::new(divisor.bits >> dropped, dividend.maybe().bits >> dropped, least_shift))?
    }

    /// For a signed division by a positive constant. The quotient of a negative dividend comes out one too small.
    pub fn signed(divisor: Int, least_shift: u32) -> Option<Magic> {
        let is_suitable = divisor.ty.bits() <= 64 && divisor.signed() > 0 && !divisor.is_power_of_two();
        is_suitable.then(|| Magic::new(divisor.bits, 1 << (divisor.ty.bits() - 1), least_shift))?
    }

    /// Whether the multiplier has at most so many bits.
    pub fn fits(self, bits: u32) -> bool {
        self.multiplier >> bits == 0
    }
}

/// The number whose product with the odd part of `value` is one, modulo any width. Each step of Newton's method
/// doubles the number of right bits.
pub fn inverse_of_odd_part(value: u128) -> u128 {
    let odd = value.unbounded_shr(value.trailing_zeros());
    (0..6).fold(odd, |inverse, _| inverse.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(inverse))))
}

pub(super) fn odd_inverse(value: Int) -> Int {
    Int::new(value.ty, inverse_of_odd_part(value.bits))
}
