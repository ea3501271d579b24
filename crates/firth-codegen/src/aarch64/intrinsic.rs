//! How the payload of an `intrinsic` node names an instruction: a hash of its mnemonic, and above that its size.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::isa::{ALL, Op, Shape, Size};
use crate::machine::mnemonic_hash;

const SHAPES: [Shape; 4] = [Shape::General, Shape::Scalar, Shape::Half, Shape::Full];

static BY_HASH: LazyLock<FxHashMap<u32, SmallVec<[Op; 2]>>> = LazyLock::new(|| {
    let mut ops = FxHashMap::<u32, SmallVec<_>>::default();
    for &op in ALL.iter().filter(|op| SHAPES.iter().any(|&shape| op.plain_operands(shape).is_some())) {
        ops.entry(mnemonic_hash(op.mnemonic())).or_default().push(op);
    }
    ops
});

/// The payload of the `intrinsic` node for an instruction, given its mnemonic, a dot and its size: `w` or `x` for general
/// registers, `h`, `s` or `d` for a float, or an arrangement such as `8b`. Of one that changes the size of lanes, that is the
/// narrow side's. A vector of 64 bits is the low half of a whole one.
pub fn intrinsic(name: &str) -> Option<u64> {
    let (mnemonic, size) = name.split_once('.')?;
    let (count, letter) = size.split_at_checked(size.len().checked_sub(1)?)?;
    let size = match (count, "bhsd".find(letter)) {
        ("", None) => [Size::W, Size::X]["wx".find(letter)?],
        ("", Some(lane @ 1..)) => Size::new(Shape::Scalar, lane as u8),
        (_, lane) => match u32::from(count.parse::<u8>().ok()?) << lane? {
            8 => Size::new(Shape::Half, lane? as u8),
            16 => Size::new(Shape::Full, lane? as u8),
            _ => return None,
        },
    };
    let hash = mnemonic_hash(mnemonic);
    (BY_HASH.get(&hash)?[0].mnemonic() == mnemonic)
        .then(|| u64::from(size.lane << 2 | size.shape as u8) << 32 | u64::from(hash))
}

/// The operations that have the mnemonic which a payload names, and its size.
pub(super) fn decode(payload: u64) -> Option<(&'static [Op], Size)> {
    let size = Size::new(SHAPES[(payload >> 32) as usize & 3], (payload >> 34) as u8 & 3);
    Some((BY_HASH.get(&(payload as u32))?, size))
}

#[test]
fn no_two_mnemonics_have_one_hash() {
    assert!(BY_HASH.values().all(|ops| ops.iter().all(|op| op.mnemonic() == ops[0].mnemonic())));
}
