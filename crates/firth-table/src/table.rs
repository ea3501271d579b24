//! Dense tables with one entry for each handle.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::Handle;

/// A vector that is indexed by handles of one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<K, V> {
    entries: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K: Handle, V> Table<K, V> {
    /// An empty table.
    pub fn new() -> Self {
        Self::from(Vec::new())
    }

    /// An empty table with room for `len` entries.
    pub fn with_capacity(len: usize) -> Self {
        Self::from(Vec::with_capacity(len))
    }

    /// A table of `len` copies of `value`.
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        // `vec!` would get zeros from `calloc`, which in glibc bypasses the thread's cache of small blocks.
        std::iter::repeat_n(value, len).collect()
    }

    /// Adds an entry and returns its handle.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        self.entries.push(value);
        K::new(self.entries.len() - 1)
    }

    /// The entry for `key`, if the table reaches that far.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.entries.get(key.index())
    }

    /// Sets the entry for `key`, first filling any gap before it with `filler`.
    #[inline]
    pub fn set(&mut self, key: K, value: V, filler: V)
    where
        V: Clone,
    {
        self.grow(key.index() + 1, filler);
        self[key] = value;
    }

    /// Adds copies of `filler` until there are at least `len` entries.
    #[inline]
    pub fn grow(&mut self, len: usize, filler: V)
    where
        V: Clone,
    {
        if len > self.entries.len() {
            self.entries.resize(len, filler);
        }
    }

    /// Forgets all entries but the first `len`.
    pub fn truncate(&mut self, len: usize) {
        self.entries.truncate(len);
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every handle, in order. The iterator does not borrow the table.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone + use<K, V> {
        self.keys_from(0)
    }

    /// The handles from the `first`th on.
    pub fn keys_from(
        &self,
        first: usize,
    ) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone + use<K, V> {
        (first..self.entries.len()).map(K::new)
    }

    /// Every entry with its handle.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        self.keys().zip(&self.entries)
    }

    /// Every entry with its handle, by value.
    pub fn into_entries(self) -> impl Iterator<Item = (K, V)> {
        self.keys().zip(self.entries)
    }

    /// Adds the entries of another table, whose handles thus grow by the length of this one.
    pub fn append(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    /// The entries as a slice.
    pub fn values(&self) -> &[V] {
        &self.entries
    }

    /// The entries as a mutable slice.
    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.entries
    }
}

impl<K: Handle, V> Default for Table<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K, V> From<Vec<V>> for Table<K, V> {
    fn from(entries: Vec<V>) -> Self {
        Self { entries, key: PhantomData }
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(entries: I) -> Self {
        Self::from(Vec::from_iter(entries))
    }
}

impl<K: Handle, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.entries[key.index()]
    }
}

impl<K: Handle, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.entries[key.index()]
    }
}
