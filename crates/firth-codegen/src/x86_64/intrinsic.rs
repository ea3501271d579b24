//! How the payload of an `intrinsic` node names an instruction.
//!
//! It holds a hash of the mnemonic, so that stored IR outlives any change to the table. Above that come a byte with one
//! more than the condition that is read from the flags, if there is one, and a bit for each of the [`MODIFIERS`].

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::isa::{Cond, Masking, Op, Rounding};
use crate::machine::mnemonic_hash as hash;

/// What may follow the mnemonic of an instruction of AVX-512.
const MODIFIERS: [&str; 4] = ["merge", "zero", "round", "quiet"];
const FIRST_MODIFIER: usize = 40;

/// The instructions that compute from their named operands alone, by their hashes.
static BY_HASH: LazyLock<FxHashMap<u32, SmallVec<[Op; 2]>>> = LazyLock::new(|| {
    let mut ops = FxHashMap::<u32, SmallVec<_>>::default();
    for &op in Op::ALL.iter().filter(|op| op.is_intrinsic()) {
        ops.entry(hash(op.mnemonic())).or_default().push(op);
    }
    ops
});

/// The payload of the `intrinsic` node for an instruction, given its mnemonic without a suffix or the `v` of AVX.
/// More words may follow, each after a dot or a space:
///
/// | word | meaning |
/// |---|---|
/// | a condition, as in `ptest.z` | the result is that condition, of an instruction that only sets the flags |
/// | `zero` | a mask is the first operand, and the lanes that it leaves out are cleared |
/// | `merge` | those lanes stay. They come from a vector before the mask, unless the instruction reads its destination |
/// | `round`, `quiet` | the last operand is a `_MM_FROUND_` constant, with or without a direction |
pub fn intrinsic(name: &str) -> Option<u64> {
    let mut words = name.split(['.', ' ']);
    let mnemonic =
        words.next().filter(|&word| BY_HASH.get(&hash(word)).is_some_and(|ops| ops[0].mnemonic() == word))?;
    words.try_fold(hash(mnemonic).into(), |payload: u64, word| {
        match MODIFIERS.iter().position(|&known| known == word) {
            Some(place) => Some(payload | 1 << (FIRST_MODIFIER + place)),
            None => Some(payload | (Cond::parse(word)? as u64 + 1) << 32),
        }
    })
}

/// What a payload names.
pub(super) struct Intrinsic {
    /// The operations that have its mnemonic.
    pub ops: &'static [Op],
    pub cond: Option<Cond>,
    pub masking: Masking,
    /// What the values from 8 up of its last operand mean, if that says how to round.
    pub roundings: Option<[Rounding; 4]>,
}

impl Intrinsic {
    pub fn of(payload: u64) -> Option<Intrinsic> {
        let cond = usize::from((payload >> 32) as u8).checked_sub(1).and_then(|number| Cond::ALL.get(number).copied());
        let [merges, zeroes, rounds, is_quiet] = [0, 1, 2, 3].map(|place| payload >> (FIRST_MODIFIER + place) & 1 != 0);
        let masking = match (merges, zeroes) {
            (true, _) => Masking::MERGE,
            (_, true) => Masking::ZERO,
            _ => Masking::NONE,
        };
        let directions = [Rounding::Nearest, Rounding::Down, Rounding::Up, Rounding::ToZero];
        let roundings = rounds.then_some(directions).or(is_quiet.then_some([Rounding::Quiet; 4]));
        Some(Intrinsic { ops: BY_HASH.get(&(payload as u32))?, cond, masking, roundings })
    }

    pub fn payload(op: Op) -> u64 {
        hash(op.mnemonic()).into()
    }
}

#[test]
fn no_two_mnemonics_have_one_hash() {
    assert!(BY_HASH.values().all(|ops| ops.iter().all(|op| op.mnemonic() == ops[0].mnemonic())));
}
