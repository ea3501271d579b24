//! The hash table in which a floating node finds an equal one.
//!
//! Every commit fills it anew, so it is as plain as can be: node numbers with their hashes, probed in a row.
//! Nothing is ever taken out. A node that has been pinned since has other flags, and matches no more. Nor does
//! one that has been discarded, unless an equal one has taken its number.

use crate::{Handle, Node, NodeData, Table};

/// The floating nodes of an arena, by their contents.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shared {
    /// A power of two in size, and at most half full.
    slots: Vec<(u32, Node)>,
    count: usize,
}

impl Shared {
    pub fn with_room(count: usize) -> Shared {
        Shared { slots: vec![(u32::MAX, Node::NONE); (2 * count + 32).next_power_of_two()], count: 0 }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The node with these contents. If there is none, it notes that the next of `nodes` will be it.
    #[inline]
    pub fn find_or_expect(&mut self, data: &NodeData, nodes: &Table<Node, NodeData>, lists: &[Node]) -> Option<Node> {
        if 2 * self.count >= self.slots.len() {
            self.grow();
        }
        let hash = hash(data, lists);
        let slot = self.probe(hash, |other| nodes.get(other).is_some_and(|other| same(other, data, lists)));
        let known = self.slots[slot].1.some();
        if known.is_none() {
            self.slots[slot] = (hash, Node::new(nodes.len()));
            self.count += 1;
        }
        known
    }

    /// Adds a node that no other equals, to a table that has room for it.
    pub fn insert(&mut self, node: Node, data: &NodeData, lists: &[Node]) {
        let hash = hash(data, lists);
        let slot = self.probe(hash, |_| false);
        self.slots[slot] = (hash, node);
        self.count += 1;
    }

    /// The first slot, from the one for `hash` on, that is free or holds the wanted node.
    #[inline]
    fn probe(&self, hash: u32, is_wanted: impl Fn(Node) -> bool) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            let (its_hash, node) = self.slots[slot];
            if node == Node::NONE || (its_hash == hash && is_wanted(node)) {
                return slot;
            }
            slot = (slot + 1) & mask;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Shared { count: self.count, ..Shared::with_room(self.count) });
        for (hash, node) in old.slots.into_iter().filter(|entry| entry.1 != Node::NONE) {
            let slot = self.probe(hash, |_| false);
            self.slots[slot] = (hash, node);
        }
    }
}

/// A multiplicative hash. The high bits of the product are the good ones, so it puts them lowest.
#[inline]
fn hash(data: &NodeData, lists: &[Node]) -> u32 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(GOLDEN_RATIO);
    let (head, word) = (mix(data.op as u64, data.payload), |index: usize| data.words[index].index() as u64);
    let product = match data.op.info().operands {
        Some(_) => mix(head, word(0) ^ word(1) << 21 ^ word(2) << 42),
        None => data.operands_in(lists).iter().fold(head, |hash, operand| mix(hash, operand.index() as u64)),
    };
    product.swap_bytes() as u32
}

#[inline]
fn same(a: &NodeData, b: &NodeData, lists: &[Node]) -> bool {
    let same_list = || a.op.info().operands.is_none() && a.operands_in(lists) == b.operands_in(lists);
    (a.op, a.payload, a.flags) == (b.op, b.payload, b.flags) && (a.words == b.words || same_list()) && a.ty == b.ty
}
