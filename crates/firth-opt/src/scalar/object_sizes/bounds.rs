//! Constant limits on what is left of an object: an interval analysis, with widening at phis (Cousot and Cousot,
//! "Abstract Interpretation", 1977).

use firth_ir::analysis::Range;
use firth_ir::internal::*;
use firth_ir::{Function, Node};
use rustc_hash::FxHashMap;

use super::Origin;

/// How often the pointers on cycles are revised before all are given up.
const MAX_ROUNDS: usize = 16;

/// Stands for infinity. No chain of 64-bit offsets brings it near a real size.
const FAR: i128 = 1 << 120;
const ANY: Range = Range { low: -FAR, high: FAR };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bounds {
    size: Range,
    /// The distance to the end. It is not cut to the size, since an address on the way may lie outside the object.
    left: Range,
    is_allocated: bool,
    /// Whether any step on the way here may have gone backwards.
    pub may_step_back: bool,
}

impl Bounds {
    fn at_start(size: Option<u64>, is_allocated: bool) -> Bounds {
        let size = size.map_or(Range { low: 0, high: FAR }, |size| Range { low: size.into(), high: size.into() });
        Bounds { size, left: size, is_allocated, may_step_back: false }
    }

    fn moved(self, offset: Range) -> Bounds {
        let may_step_back = self.may_step_back || offset.low < 0;
        // Programs carry pointers over to what `realloc` gave by adding the distance between the two blocks.
        if self.is_allocated && offset.low != offset.high {
            return Bounds { left: ANY, may_step_back, ..Bounds::at_start(None, true) };
        }
        let less = |limit: i128, bytes: i128| (limit - bytes).clamp(-FAR, FAR);
        Bounds {
            left: Range { low: less(self.left.low, offset.high), high: less(self.left.high, offset.low) },
            may_step_back,
            ..self
        }
    }

    fn union(self, other: Bounds) -> Bounds {
        let is_allocated = self.is_allocated || other.is_allocated;
        let may_step_back = self.may_step_back || other.may_step_back;
        Bounds { size: self.size.union(other.size), left: self.left.union(other.left), is_allocated, may_step_back }
    }

    /// A limit that has moved since the last round may go on moving.
    fn widened(self, earlier: Bounds) -> Bounds {
        let low = if self.left.low < earlier.left.low { -FAR } else { earlier.left.low };
        let high = if self.left.high > earlier.left.high { FAR } else { earlier.left.high };
        Bounds { left: Range { low, high }, ..self.union(earlier) }
    }

    /// The least and the most bytes that are left. A pointer outside its object has none.
    pub fn bytes_left(&self) -> (u64, u64) {
        let bytes = |limit: i128| limit.min(self.size.high).clamp(0, u64::MAX.into()) as u64;
        if self.left.low > self.size.high { (0, 0) } else { (bytes(self.left.low), bytes(self.left.high)) }
    }
}

/// The bounds of each pointer whose every object is in sight.
pub(super) fn solve(function: &Function, pointers: &[(Node, Origin)]) -> FxHashMap<Node, Bounds> {
    // A pointer that has no entry yet comes round a loop; one with `None` is unknown.
    let mut found: FxHashMap<Node, Option<Bounds>> = FxHashMap::default();
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for (pointer, origin) in pointers {
            let bounds = match origin {
                Origin::Declared(size) => Some(Bounds::at_start(Some(*size), false)),
                Origin::Allocated(factors) => Some(Bounds::at_start(product(function, factors), true)),
                Origin::Offset { base, bytes } => found[base].map(|base| base.moved(function.range(*bytes))),
                Origin::OneOf(choices) => {
                    let reached = choices.iter().filter_map(|choice| found.get(choice).copied());
                    let now = reached.reduce(|a, b| Some(a?.union(b?))).flatten();
                    found.get(pointer).map_or(now, |&earlier| Some(now?.widened(earlier?)))
                }
                Origin::Unknown => None,
            };
            changed |= found.insert(*pointer, bounds) != Some(bounds);
        }
        if !changed {
            return found.into_iter().filter_map(|(pointer, bounds)| Some((pointer, bounds?))).collect();
        }
    }
    FxHashMap::default()
}

fn product(function: &Function, factors: &[Node]) -> Option<u64> {
    factors.iter().try_fold(1u64, |product, &factor| product.checked_mul(function.constant(factor)? as u64))
}
