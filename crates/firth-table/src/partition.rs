//! Union-find.

use crate::{Handle, Table};

/// Disjoint sets of handles.
pub struct Partition<K> {
    parent: Table<K, K>,
}

impl<K: Handle> Partition<K> {
    /// `count` sets of one handle each.
    pub fn new(count: usize) -> Self {
        Self { parent: (0..count).map(K::new).collect() }
    }

    /// The handle that stands for the set of `key`.
    pub fn find(&mut self, mut key: K) -> K {
        while self.parent[key] != key {
            self.parent[key] = self.parent[self.parent[key]];
            key = self.parent[key];
        }
        key
    }

    /// For each handle, the one that stands for its set.
    pub fn into_leaders(mut self) -> Table<K, K> {
        for key in self.parent.keys() {
            self.parent[key] = self.find(key);
        }
        self.parent
    }

    /// Joins the set of `key` to the set of `leader`, whose representative stays.
    pub fn merge_into(&mut self, key: K, leader: K) {
        let (key, leader) = (self.find(key), self.find(leader));
        self.parent[key] = leader;
    }
}
