//! Seeded random choices and random modules, for tests.

mod expression;
mod kernel;
mod memory;
mod program;

use std::ops::Range;

use crate::eval::evaluate;
use crate::{Flags, Op, Type};

pub use kernel::{Shape, kernels};
pub use program::module;

/// The seeds for a test to try: the `usual` ones, unless the environment has a range such as `FIRTH_SEEDS=100..5000`.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("FIRTH_SEEDS") else { return usual };
    let range = text.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("FIRTH_SEEDS is a range of seeds, such as 100..5000")
}

/// The SplitMix64 generator (Steele, Lea and Flood, 2014).
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// A generator. Equal seeds give equal choices on every machine.
    pub fn new(seed: u64) -> Random {
        Random(seed)
    }

    /// 64 random bits.
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number that is less than `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        (self.word() % limit as u64) as usize
    }

    /// True once in so many times.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    /// One of some choices.
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// The bits of a value, most often one at which operations behave specially.
    pub fn edge_value(&mut self, ty: Type) -> u128 {
        let any = u128::from(self.word()) << 64 | u128::from(self.word());
        if ty.is_float() {
            let special = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 0.1, 1e30, 1e-40, 1e300, f64::INFINITY, f64::NAN];
            let value = if self.one_in(3) { f64::from(any as i32) / 1021.0 } else { self.pick(&special) };
            return float_bits(ty, value);
        }
        let (bit, other_bit) = (self.below(ty.bits() as usize), self.below(ty.bits() as usize));
        let sign = 1u128 << (ty.bits() - 1);
        let value = match self.below(8) {
            0 => any,
            1 => any >> (127 - bit),
            2 => any % 17,
            3 => self.pick(&[0, 1, sign, sign - 1, 0x7f, 0x80, 0xff, 0xffff, 0xffff_ffff]),
            4 => 1 << bit,
            5 => (1 << bit) - 1,
            6 => ((1 << bit) - 1) << other_bit,
            _ => bit as u128,
        };
        (if self.one_in(4) { value.wrapping_neg() } else { value }) & ty.mask()
    }
}

/// The float of type `ty` that is nearest to `value`.
pub fn float_bits(ty: Type, value: f64) -> u128 {
    evaluate(Op::FloatToFloat, Flags::NONE, ty, &[(Type::F64, value.to_bits().into())], 0).bits().unwrap_or_default()
}
