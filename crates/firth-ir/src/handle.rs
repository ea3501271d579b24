//! Typed `u32` handles, and the dense tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A position in one kind of [`Table`].
pub trait Handle: Copy + Eq {
    /// The handle of the `index`th entry.
    fn new(index: usize) -> Self;
    /// The number of this entry.
    fn index(self) -> usize;
}

/// Defines a handle type that prints as `prefix` and its number.
#[macro_export]
macro_rules! handle {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        $crate::handle!(@methods $name, $prefix, u32::MAX);
    };
    (@methods $name:ident, $prefix:literal, $index_mask:expr) => {
        impl $name {
            /// Stands for "no entry" in dense tables.
            pub const NONE: Self = Self(u32::MAX);

            /// This handle, unless it is [`Self::NONE`].
            #[inline]
            pub fn some(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }

        impl $crate::Handle for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                (self.0 & $index_mask) as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, concat!($prefix, "{}"), $crate::Handle::index(*self))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    };
}

/// `vec!` would get zeros from `calloc`, which in glibc bypasses the thread's cache of small blocks.
fn filled<V: Clone>(len: usize, value: V) -> Vec<V> {
    std::iter::repeat_n(value, len).collect()
}

/// A vector that is indexed by handles of one type.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<K, V> {
    entries: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K: Handle, V> Table<K, V> {
    /// An empty table.
    pub fn new() -> Self {
        Self::from(Vec::new())
    }

    /// A table of `len` copies of `value`.
    #[doc(hidden)]
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        Self::from(filled(len, value))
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
    #[doc(hidden)]
    pub fn set(&mut self, key: K, value: V, filler: V)
    where
        V: Clone,
    {
        self.grow(key.index() + 1, filler);
        self[key] = value;
    }

    /// Adds copies of `filler` until there are at least `len` entries.
    #[inline]
    pub(crate) fn grow(&mut self, len: usize, filler: V)
    where
        V: Clone,
    {
        if len > self.entries.len() {
            self.entries.resize(len, filler);
        }
    }

    /// Forgets all entries but the first `len`.
    #[doc(hidden)]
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
        (0..self.entries.len()).map(K::new)
    }

    /// Every entry with its handle.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        self.keys().zip(&self.entries)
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

/// A list for each handle, all in one exactly sized array.
#[derive(Clone, Debug)]
pub struct Lists<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K: Handle, V: Copy> Lists<K, V> {
    /// Groups the pairs that `produce` reports, keeping their order. It runs twice: to count, then to fill.
    pub fn build(keys: usize, produce: impl Fn(&mut dyn FnMut(K, V))) -> Self {
        let (mut sizes, mut any) = (Sizes::new(keys), None);
        produce(&mut |key, item| {
            sizes.add(key);
            any = Some(item);
        });
        let mut lists = sizes.into_lists(any);
        produce(&mut |key, item| lists.fill(key, item));
        lists
    }

    /// Groups `pairs` by their keys, keeping their order.
    pub fn from_pairs(keys: usize, pairs: &[(K, V)]) -> Self {
        Self::grouped(keys, pairs.iter().copied())
    }

    /// The same for pairs that are cheap to go through twice.
    #[inline]
    pub fn grouped(keys: usize, pairs: impl Iterator<Item = (K, V)> + Clone) -> Self {
        let mut sizes = Sizes::new(keys);
        pairs.clone().for_each(|(key, _)| sizes.add(key));
        let mut lists = sizes.into_lists(pairs.clone().next().map(|pair| pair.1));
        pairs.for_each(|(key, item)| lists.fill(key, item));
        lists
    }

    #[inline]
    fn fill(&mut self, key: K, item: V) {
        let next = &mut self.starts[key.index() + 1];
        self.items[*next as usize] = item;
        *next += 1;
    }
}

/// The length of each list, stored two places up, so that filling the lists leaves each start where it belongs.
struct Sizes(Vec<u32>);

impl Sizes {
    fn new(keys: usize) -> Sizes {
        Sizes(filled(keys + 2, 0))
    }

    #[inline]
    fn add(&mut self, key: impl Handle) {
        self.0[key.index() + 2] += 1;
    }

    fn into_lists<K, V: Copy>(mut self, filler: Option<V>) -> Lists<K, V> {
        let mut total = 0;
        for start in &mut self.0 {
            total += *start;
            *start = total;
        }
        Lists {
            starts: self.0,
            items: filler.map_or_else(Vec::new, |item| vec![item; total as usize]),
            key: PhantomData,
        }
    }
}

impl<K: Handle, V> Index<K> for Lists<K, V> {
    type Output = [V];

    #[inline]
    fn index(&self, key: K) -> &[V] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
