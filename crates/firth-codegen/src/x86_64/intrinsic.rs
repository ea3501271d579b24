//! How the payload of an `intrinsic` node names an instruction.
//!
//! It holds a hash of the mnemonic, so that stored IR outlives any change to the table, and above that one more than
//! the condition that is read from the flags, if there is one.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::isa::{Cond, Op};

/// The instructions that compute from their named operands alone, by their hashes.
static BY_HASH: LazyLock<FxHashMap<u32, SmallVec<[Op; 2]>>> = LazyLock::new(|| {
    let mut ops = FxHashMap::<u32, SmallVec<_>>::default();
    for &op in Op::ALL.iter().filter(|op| op.is_intrinsic()) {
        ops.entry(hash(op.mnemonic())).or_default().push(op);
    }
    ops
});

/// FNV-1a.
fn hash(mnemonic: &str) -> u32 {
    mnemonic.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The payload of the `intrinsic` node for an instruction, given its mnemonic without a suffix or the `v` of AVX. That
/// of an instruction that only sets the flags is followed by the condition to read, as in `ptest z`.
pub fn intrinsic(name: &str) -> Option<u64> {
    let (mnemonic, cond) = match name.split_once(' ') {
        Some((mnemonic, cond)) => (mnemonic, Cond::parse(cond)? as u64 + 1),
        None => (name, 0),
    };
    (BY_HASH.get(&hash(mnemonic))?[0].mnemonic() == mnemonic).then(|| cond << 32 | u64::from(hash(mnemonic)))
}

/// What a payload names.
pub(super) struct Intrinsic {
    /// The operations that have its mnemonic.
    pub ops: &'static [Op],
    pub cond: Option<Cond>,
}

impl Intrinsic {
    pub fn of(payload: u64) -> Option<Intrinsic> {
        let cond = (payload >> 32).checked_sub(1).and_then(|number| Cond::ALL.get(number as usize).copied());
        Some(Intrinsic { ops: BY_HASH.get(&(payload as u32))?, cond })
    }

    pub fn payload(op: Op) -> u64 {
        hash(op.mnemonic()).into()
    }
}

#[test]
fn no_two_mnemonics_have_one_hash() {
    assert!(BY_HASH.values().all(|ops| ops.iter().all(|op| op.mnemonic() == ops[0].mnemonic())));
}
