//! Seeded values, which favour those at which instructions differ.

use firth_ir::Type;
use firth_ir::eval::{Halves, halves_from_lanes, parse_float};
use firth_ir::random::Random;

use crate::expression::{Expression, Step};

fn noise(random: &mut Random) -> u128 {
    u128::from(random.word()) << 64 | u128::from(random.word())
}

pub fn value(random: &mut Random, ty: Type) -> Halves {
    let (first, is_uniform) = (scalar(random, ty.lane()), random.below(2) == 0);
    halves_from_lanes(ty, (0..ty.lanes()).map(|_| if is_uniform { first } else { scalar(random, ty.lane()) }))
}

/// The indices of a shuffle: one of the shapes that have their own instructions, or any.
pub fn indices(random: &mut Random, ty: Type) -> Halves {
    let (count, start) = (ty.lanes() as usize, random.below(2));
    let unit = 1 << random.below(count.ilog2() as usize);
    let (units, per_half) = (count / unit, (ty.half().lanes() as usize / unit).max(1));
    let (shape, distance) = (random.below(9), random.below(units));
    let noise: Vec<usize> = (0..units).map(|_| random.below(2 * units)).collect();
    let source = |place: usize| match shape {
        0 => place % 2 * units + place / 2 + start * units / 2,
        1 => 2 * place + start,
        2 => units - 1 - place,
        3 => place + distance,
        4 => place + noise[place] % 2 * units,
        5 => noise[place] % units + start * units,
        6 => noise[place % per_half] % per_half + place / per_half * per_half + noise[place % per_half] / units * units,
        _ => noise[place],
    };
    halves_from_lanes(ty, (0..count).map(|lane| (source(lane / unit) * unit + lane % unit) as u128))
}

fn scalar(random: &mut Random, ty: Type) -> u128 {
    if ty.is_float() {
        let magnitudes = ["0.0", "1.0", "0.5", "2.5", "100.1", "70000.7", "3e9", "9e18", "1.1e19", "1e30", "1e-40"];
        let bits = match random.below(12) {
            0 => parse_float(ty, "1e99999")
                .map(|infinity| infinity | (infinity | infinity >> 1) & !(1 << (ty.bits() - 1))),
            _ => parse_float(ty, random.pick(&magnitudes)),
        };
        return bits.expect("a float") | u128::from(random.below(3) == 0) << (ty.bits() - 1);
    }
    let power = 1u128 << random.below(ty.bits() as usize);
    let (small, noise) = (random.below(ty.bits() as usize) as u128, noise(random));
    let special = random.pick(&[0, 1, 2, 3, 5, 9, 10, 45, 64, 128, 0xff, 0xffff, 0x7fff_ffff, 0xffff_ffff, u128::MAX]);
    random.pick(&[small, small, small.wrapping_neg(), special, special, power, power - 1, !power, noise]) & ty.mask()
}

/// Inputs that suit `expression`, with noise above the bits of their types.
pub fn inputs(random: &mut Random, expression: &Expression) -> [Halves; 3] {
    let mut inputs = [[0; 2]; 3];
    for &(ty, ref step) in expression {
        if let Step::Loaded(input) | Step::Held(input) = *step {
            inputs[input] = value(random, ty).map(|half| half | noise(random) & !ty.mask());
        }
    }
    inputs
}
