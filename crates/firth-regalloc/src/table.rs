//! Typed handles, and the dense tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

/// A `u32` that indexes tables of its own kind.
pub(crate) trait Handle: Copy {
    fn at(index: usize) -> Self;
    fn position(self) -> usize;
}

macro_rules! handle {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident = $prefix:literal;) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(pub u32);

        impl $name {
            /// The handle's number, as an index.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl $crate::table::Handle for $name {
            fn at(index: usize) -> Self {
                Self(index as u32)
            }
            fn position(self) -> usize {
                self.index()
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}
pub(crate) use handle;

/// One `T` for each handle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Table<K, T> {
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: Handle, T> Table<K, T> {
    pub fn filled(count: usize, item: T) -> Self
    where
        T: Clone,
    {
        // `vec!` would get zeros from `calloc`, which in glibc bypasses the thread's cache of small blocks.
        std::iter::repeat_n(item, count).collect()
    }

    pub fn with_capacity(count: usize) -> Self {
        Self { items: Vec::with_capacity(count), key: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn push(&mut self, item: T) -> K {
        self.items.push(item);
        K::at(self.items.len() - 1)
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + Clone + use<K, T> {
        (0..self.items.len()).map(K::at)
    }

    pub fn values(&self) -> &[T] {
        &self.items
    }
}

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self { items: Vec::new(), key: PhantomData }
    }
}

impl<K, T> FromIterator<T> for Table<K, T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self { items: items.into_iter().collect(), key: PhantomData }
    }
}

impl<K: Handle, T> Index<K> for Table<K, T> {
    type Output = T;
    fn index(&self, key: K) -> &T {
        &self.items[key.position()]
    }
}

impl<K: Handle, T> IndexMut<K> for Table<K, T> {
    fn index_mut(&mut self, key: K) -> &mut T {
        &mut self.items[key.position()]
    }
}

/// One list for each handle, all in one array. The lists may be filled in any order, but one at a time.
#[derive(Clone, Debug)]
pub(crate) struct Lists<K, T> {
    spans: Table<K, (u32, u32)>,
    items: Vec<T>,
}

impl<K: Handle, T> Lists<K, T> {
    /// `count` empty lists.
    pub fn new(count: usize) -> Self {
        Self::with_capacity(count, 0)
    }

    /// `count` empty lists, with room for `items` items in all.
    pub fn with_capacity(count: usize, items: usize) -> Self {
        Self { spans: Table::filled(count, (0, 0)), items: Vec::with_capacity(items) }
    }

    /// No list yet, but room for `count` of them with `items` items in all.
    pub fn for_pushing(count: usize, items: usize) -> Self {
        Self { spans: Table::with_capacity(count), items: Vec::with_capacity(items) }
    }

    /// Adds a list for the next handle.
    pub fn push(&mut self, items: impl IntoIterator<Item = T>) -> K {
        let key = self.spans.push((0, 0));
        self.set(key, items);
        key
    }

    /// Sorts `pairs` into `count` lists, keeping their order.
    pub fn grouped(count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self
    where
        T: Copy,
    {
        let mut lists = Self::new(count);
        let Some((_, filler)) = pairs.clone().next() else { return lists };
        pairs.clone().for_each(|(key, _)| lists.spans[key].1 += 1);
        let mut total = 0;
        for span in &mut lists.spans.items {
            (*span, total) = ((total, total), total + span.1);
        }
        lists.items = vec![filler; total as usize];
        pairs.for_each(|(key, item)| {
            let end = &mut lists.spans[key].1;
            lists.items[*end as usize] = item;
            *end += 1;
        });
        lists
    }

    /// Makes `items` the list of `key`.
    pub fn set(&mut self, key: K, items: impl IntoIterator<Item = T>) {
        let start = self.items.len() as u32;
        self.items.extend(items);
        self.spans[key] = (start, self.items.len() as u32);
    }

    /// Where the list of `key` lies in [`Self::items`], for side tables.
    pub fn span(&self, key: K) -> Range<usize> {
        let (start, end) = self.spans[key];
        start as usize..end as usize
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl<K: Handle, T> Index<K> for Lists<K, T> {
    type Output = [T];
    fn index(&self, key: K) -> &[T] {
        &self.items[self.span(key)]
    }
}

impl<K: Handle, T> IndexMut<K> for Lists<K, T> {
    fn index_mut(&mut self, key: K) -> &mut [T] {
        let span = self.span(key);
        &mut self.items[span]
    }
}

/// Disjoint sets of handles.
pub(crate) struct Partition<K> {
    parent: Table<K, K>,
}

impl<K: Handle + PartialEq> Partition<K> {
    /// `count` sets of one handle each.
    pub fn new(count: usize) -> Self {
        Self { parent: (0..count).map(K::at).collect() }
    }

    /// The handle that stands for the set of `key`.
    pub fn find(&mut self, mut key: K) -> K {
        while self.parent[key] != key {
            self.parent[key] = self.parent[self.parent[key]];
            key = self.parent[key];
        }
        key
    }

    /// Joins the set of `key` to the set of `leader`, whose representative stays.
    pub fn merge_into(&mut self, key: K, leader: K) {
        let (key, leader) = (self.find(key), self.find(leader));
        self.parent[key] = leader;
    }
}
