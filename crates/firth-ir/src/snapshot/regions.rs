//! Keeps snapshots true when blocks are copied. The formulas go the way that the operands of the nodes do.

use rustc_hash::FxHashMap;

use super::rewrite::{Fate, Rewriter};
use crate::internal::*;
use crate::{Function, Handle, Node};

/// How far beyond a floating node the pinned one that follows it is looked for.
const WINDOW: usize = 32;

#[easy_ext::ext(Regions)]
pub impl Function {
    /// Rewrites every snapshot for regions that have been closed.
    ///
    /// `region_of` gives the region in which the source computed a node, unless the node is new. `fate` says what
    /// stands for a node in a region.
    fn note_closed_regions(&mut self, region_of: impl Fn(Node) -> Option<u32>, fate: impl Fn(Node, u32) -> Fate) {
        Rewriter::with(self, |rewriter, function| {
            let mut rewritten = FxHashMap::default();
            for node in function.nodes() {
                let region = region_of(rewriter.snapshots.time_of(node));
                let Some(region) = region.filter(|_| !function.op(node).is_leaf()) else { continue };
                let old = function.position_of(node).snapshot();
                let new = *rewritten
                    .entry((old, region))
                    .or_insert_with(|| rewriter.snapshot(function, old, &(region, |value| fate(value, region))));
                function.set_snapshot(node, new);
            }
        });
    }

    /// Rewrites the snapshots of the `copies` of a closed region's nodes, of which `anchor` is a pinned one.
    fn note_copied_region(&mut self, copies: &FxHashMap<Node, Node>, anchor: Node) {
        Rewriter::with(self, |rewriter, function| {
            let oldest = copies.iter().filter(|(old, new)| old != new).map(|(&old, _)| old).min().unwrap_or(Node::NONE);
            let mut rewritten = FxHashMap::default();
            for (_, &copy) in copies.iter().filter(|(old, new)| old != new) {
                let fate = |value: Node| match copies.get(&value) {
                    Some(&copy) => Fate::Node(copy),
                    None if value < oldest || function.is_pinned(value) => Fate::Node(value),
                    None => Fate::Recomputed,
                };
                let old = function.position_of(copy).snapshot();
                let new = *rewritten.entry(old).or_insert_with(|| rewriter.snapshot(function, old, &(0, fate)));
                function.set_snapshot(copy, new);
            }
            // The order of the source cannot be read from the numbers of those that stand for older nodes.
            for (&old, &copy) in copies.iter().filter(|(old, new)| old != new) {
                let time = rewriter.snapshots.time_of(old);
                if time != old {
                    let mut later = (time.index()..old.index()).map(Node::new).take(WINDOW);
                    let pinned = later.find_map(|next| copies.get(&next).filter(|_| function.is_pinned(next)));
                    rewriter.snapshots.stands_for.set(copy, pinned.copied().unwrap_or(anchor), Node::NONE);
                }
            }
        });
    }
}
