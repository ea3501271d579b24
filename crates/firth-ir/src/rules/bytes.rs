//! Recognizing byte swaps, by following each byte of a value back to where it came from.

use super::Value;
use crate::Op;

/// How many nodes one question may visit.
const BUDGET: u32 = 64;

/// For each byte of a value from the lowest, zero if it is zero, or else one more than its place in the source.
type Places = u64;

struct Tracer<'f> {
    source: Option<Value<'f>>,
    budget: u32,
}

/// A value that is made of zeros and of the bytes of one source.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'f> {
    pub source: Value<'f>,
    pub places: Places,
    /// The number of bits up to the last byte that is not zero.
    pub width: u32,
}

impl<'f> Value<'f> {
    /// The bytes of the `or` of two values.
    pub fn bytes_with(self, other: Self) -> Option<Bytes<'f>> {
        let mut tracer = Tracer { source: None, budget: BUDGET };
        let places = tracer.merge(self, other)?;
        Some(Bytes { source: tracer.source?, places, width: 64 - places.leading_zeros() / 8 * 8 })
    }
}

/// The places of the first `count` bytes, in order.
fn in_order(count: u32) -> Places {
    0x0807_0605_0403_0201 & u64::MAX >> (64 - 8 * count)
}

impl<'f> Tracer<'f> {
    fn merge(&mut self, a: Value<'f>, b: Value<'f>) -> Option<Places> {
        let (a, b) = (self.trace(a)?, self.trace(b)?);
        a.to_le_bytes().iter().zip(b.to_le_bytes()).all(|(&a, b)| a == 0 || b == 0).then_some(a | b)
    }

    fn trace(&mut self, value: Value<'f>) -> Option<Places> {
        self.budget = self.budget.checked_sub(1).filter(|_| (8..=64).contains(&value.width()))?;
        let constant = || value.operand(1).constant().map(|constant| constant.bits as u64);
        let amount = || constant().filter(|&amount| amount % 8 == 0 && amount < value.width().into());
        let is_bytes = |mask: &u64| mask.to_le_bytes().iter().all(|&byte| matches!(byte, 0 | 0xff));
        let places = match value.op() {
            Op::Or => self.merge(value.operand(0), value.operand(1))?,
            Op::And => constant().filter(is_bytes)? & self.trace(value.operand(0))?,
            Op::Shl => amount().and_then(|amount| Some(self.trace(value.operand(0))? << amount))?,
            Op::LShr => amount().and_then(|amount| Some(self.trace(value.operand(0))? >> amount))?,
            Op::RotateLeft => {
                let (amount, places) = (amount()? as u32, self.trace(value.operand(0))?);
                places << amount | places.unbounded_shr(value.width() - amount)
            }
            Op::ByteSwap => self.trace(value.operand(0))?.swap_bytes() >> (64 - value.width()),
            Op::ZeroExtend | Op::Truncate => self.trace(value.operand(0))?,
            _ if *self.source.get_or_insert(value) == value => in_order(value.ty.bytes()),
            _ => return None,
        };
        Some(places & value.ty.mask() as u64)
    }
}
