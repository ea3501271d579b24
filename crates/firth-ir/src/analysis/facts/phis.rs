//! What holds for every value of a phi: a proof by induction.
//!
//! ```text
//! i = phi 0, next      if i < 10 { next = add i, 1; repeat }
//! ```
//!
//! Assume that `i` keeps its first value, 0. Then `next` is 1, which refutes that, so the assumption is widened to
//! "0 or more". Now `next` is between 1 and 10, since `i < 10` holds on its edge. That confirms the assumption, and what
//! it led to is the answer: `i` is between 0 and 10. Whatever was found under a refuted assumption is forgotten.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::conditions::{self, Viewpoint};
use super::{Facts, KnownBits, MAX_DEPTH, Range};
use crate::{Node, Type};

/// Nothing is sought about a phi with more inputs than this.
const MAX_INPUTS: usize = 16;
/// How many assumptions are tried for one phi.
const MAX_ASSUMPTIONS: usize = 3;

/// A kind of knowledge about an integer.
pub(super) trait Domain: Copy + PartialEq {
    fn unknown(ty: Type) -> Self;
    /// What holds for a value of which either holds.
    fn join(self, other: Self) -> Self;
    /// A guess at where values that have grown from `self` to `grown` will stop. It covers `grown`.
    fn widen(self, grown: Self) -> Self;
    fn is_constant(&self) -> bool;
    /// What is known of a value, unless that shows that the place is never reached.
    fn find(facts: &Facts<'_>, value: Node, at: Viewpoint<'_>) -> Option<Self>;
    fn memo<'a>(facts: &'a Facts<'_>) -> &'a RefCell<Memo<Self>>;
}

/// The phis that are solved or assumed.
#[derive(Debug)]
pub(super) struct Memo<D> {
    known: FxHashMap<Node, D>,
    /// The same phis, from the earliest.
    order: Vec<Node>,
}

impl<D> Default for Memo<D> {
    fn default() -> Self {
        Memo { known: FxHashMap::default(), order: Vec::new() }
    }
}

impl<D> Memo<D> {
    fn set(&mut self, phi: Node, value: D) {
        if self.known.insert(phi, value).is_none() {
            self.order.push(phi);
        }
    }

    fn keep_first(&mut self, count: usize) {
        self.order.drain(count..).for_each(|phi| _ = self.known.remove(&phi));
    }
}

impl Facts<'_> {
    pub(super) fn of_phi<D: Domain>(&self, phi: Node) -> D {
        let (memo, unknown) = (D::memo(self), D::unknown(self.function.ty(phi)));
        let recall = || memo.borrow().known.get(&phi).copied();
        if let Some(known) = recall() {
            return known;
        }
        let block = self.function.phi_place(phi).0;
        let edges = self.cfg.predecessors(block);
        if edges.len() > MAX_INPUTS || !self.spend() {
            return unknown;
        }
        let first = self.of_inputs(phi, None, false).unwrap_or(unknown);
        // The way to the first values may have led round an outer loop, and back here.
        if let Some(known) = recall() {
            return known;
        }
        let is_on_cycle = edges.iter().any(|edge| self.cfg.is_retreating(edge.from, block));
        let found =
            if is_on_cycle && first != unknown { self.by_induction(phi, first).unwrap_or(unknown) } else { first };
        memo.borrow_mut().set(phi, found);
        found
    }

    fn by_induction<D: Domain>(&self, phi: Node, first: D) -> Option<D> {
        let (memo, outer, mut assumed) = (D::memo(self), self.assumed_constant.get(), first);
        let certain = memo.borrow().order.len();
        for _ in 0..MAX_ASSUMPTIONS {
            memo.borrow_mut().set(phi, assumed);
            self.assumed_constant.set(assumed.is_constant().then_some(phi).or(outer));
            let found = self.of_inputs(phi, Some(first), true);
            self.assumed_constant.set(outer);
            let grown = found.map_or(assumed, |found| assumed.join(found));
            if grown == assumed {
                return found;
            }
            memo.borrow_mut().keep_first(certain);
            assumed = assumed.widen(grown);
        }
        None
    }

    /// Joins to `found` the inputs that come round a cycle, or else the others.
    fn of_inputs<D: Domain>(&self, phi: Node, mut found: Option<D>, come_round: bool) -> Option<D> {
        let (block, unknown) = (self.function.phi_place(phi).0, D::unknown(self.function.ty(phi)));
        for (edge, input) in self.cfg.phi_inputs(self.function, phi) {
            if self.cfg.is_retreating(edge.from, block) != come_round || found == Some(unknown) {
                continue;
            }
            let further = conditions::of_edge(self.function, edge);
            let at = Viewpoint::end_of(edge.from, &further);
            // A flag keeps its value if it changes only where it has another.
            let is_ruled_out = self.assumed_constant.get().is_some_and(|flag| self.bounds(flag, at, 0).is_empty());
            if !is_ruled_out && let Some(value) = D::find(self, input, at) {
                found = Some(found.map_or(value, |others| others.join(value)));
            }
        }
        found
    }
}

impl Domain for Bounds {
    fn unknown(ty: Type) -> Bounds {
        Bounds::of_type(ty)
    }

    fn join(self, other: Bounds) -> Bounds {
        Bounds { signed: self.signed.union(other.signed), unsigned: self.unsigned.union(other.unsigned), ..self }
    }

    /// Each end that has moved goes to zero, or else as far as it can.
    fn widen(self, grown: Bounds) -> Bounds {
        let whole = Range::of_type(self.ty);
        let lowest = if grown.signed.low >= 0 { 0 } else { whole.low };
        let low = if grown.signed.low < self.signed.low { lowest } else { self.signed.low };
        let high = if grown.signed.high > self.signed.high { whole.high } else { self.signed.high };
        Bounds::from_signed(self.ty, Range { low, high }).join(grown)
    }

    fn is_constant(&self) -> bool {
        self.constant().is_some()
    }

    fn find(facts: &Facts<'_>, value: Node, at: Viewpoint<'_>) -> Option<Bounds> {
        Some(facts.bounds(value, at, MAX_DEPTH)).filter(|bounds| !bounds.is_empty())
    }

    fn memo<'a>(facts: &'a Facts<'_>) -> &'a RefCell<Memo<Bounds>> {
        &facts.cache.bounds
    }
}

impl Domain for KnownBits {
    fn unknown(_: Type) -> KnownBits {
        KnownBits::default()
    }

    fn join(self, other: KnownBits) -> KnownBits {
        self.either(other)
    }

    /// Carries spread upwards, so only the bits below the lowest that has changed are kept.
    fn widen(self, grown: KnownBits) -> KnownBits {
        let changed = (self.zeros ^ grown.zeros) | (self.ones ^ grown.ones);
        grown.map(|bits| bits & !u128::MAX.unbounded_shl(changed.trailing_zeros()))
    }

    fn is_constant(&self) -> bool {
        false
    }

    fn find(facts: &Facts<'_>, value: Node, at: Viewpoint<'_>) -> Option<KnownBits> {
        Some(facts.bits(value, at, MAX_DEPTH))
    }

    fn memo<'a>(facts: &'a Facts<'_>) -> &'a RefCell<Memo<KnownBits>> {
        &facts.cache.bits
    }
}
