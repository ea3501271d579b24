//! Dense sets of handles.

use std::marker::PhantomData;

use smallvec::{SmallVec, smallvec};

use crate::Handle;

/// A set of handles, one bit for each. It grows as needed, and a small one allocates nothing.
#[derive(Clone, Debug)]
pub struct BitSet<K> {
    words: SmallVec<[u64; 2]>,
    key: PhantomData<fn(K)>,
}

impl<K: Handle> BitSet<K> {
    /// An empty set with room for the first `len` handles.
    pub fn new(len: usize) -> Self {
        Self { words: smallvec![0; len.div_ceil(64)], key: PhantomData }
    }

    /// The set of the first `len` handles.
    pub fn full(len: usize) -> Self {
        let mut words: SmallVec<[u64; 2]> = smallvec![u64::MAX; len / 64];
        words.push((1 << (len % 64)) - 1);
        Self { words, key: PhantomData }
    }

    /// Whether `key` is a member.
    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.words.get(key.index() / 64).is_some_and(|word| word >> (key.index() % 64) & 1 != 0)
    }

    /// Adds `key`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        let (index, bit) = (key.index() / 64, 1 << (key.index() % 64));
        let word = if index < self.words.len() { &mut self.words[index] } else { self.grow_to(index) };
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    #[cold]
    fn grow_to(&mut self, index: usize) -> &mut u64 {
        self.words.resize(index + 1, 0);
        &mut self.words[index]
    }

    /// Takes `key` out.
    #[inline]
    pub fn remove(&mut self, key: K) {
        if let Some(word) = self.words.get_mut(key.index() / 64) {
            *word &= !(1 << (key.index() % 64));
        }
    }
}

impl<K: Handle> Default for BitSet<K> {
    fn default() -> Self {
        Self::new(0)
    }
}
