//! A list for each handle.

use std::ops::{Index, IndexMut, Range};

use crate::{Handle, Table};

/// One list for each handle, all in one array. The lists may be filled in any order, but one at a time.
#[derive(Clone, Debug)]
pub struct Lists<K, T> {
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
    #[inline]
    pub fn push(&mut self, items: impl IntoIterator<Item = T>) -> K {
        let key = self.spans.push((0, 0));
        self.set(key, items);
        key
    }

    /// Makes `items` the list of `key`.
    #[inline]
    pub fn set(&mut self, key: K, items: impl IntoIterator<Item = T>) {
        let start = self.items.len() as u32;
        self.items.extend(items);
        self.spans[key] = (start, self.items.len() as u32);
    }

    /// Where the list of `key` lies in [`Self::items`], for side tables.
    #[inline]
    pub fn span(&self, key: K) -> Range<usize> {
        let (start, end) = self.spans[key];
        start as usize..end as usize
    }

    /// The items of all lists.
    pub fn items(&self) -> &[T] {
        &self.items
    }
}

impl<K: Handle, T: Copy> Lists<K, T> {
    /// Groups the pairs that `produce` reports, keeping their order. It runs twice: to count, then to fill.
    pub fn build(count: usize, produce: impl Fn(&mut dyn FnMut(K, T))) -> Self {
        let (mut lists, mut any) = (Self::new(count), None);
        produce(&mut |key, item| {
            lists.spans[key].1 += 1;
            any = Some(item);
        });
        lists.make_room(any);
        produce(&mut |key, item| lists.fill(key, item));
        lists
    }

    /// Groups `pairs` by their keys, keeping their order.
    pub fn from_pairs(count: usize, pairs: &[(K, T)]) -> Self {
        Self::grouped(count, pairs.iter().copied())
    }

    /// The same for pairs that are cheap to go through twice.
    #[inline]
    pub fn grouped(count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let mut lists = Self::new(count);
        pairs.clone().for_each(|(key, _)| lists.spans[key].1 += 1);
        lists.make_room(pairs.clone().next().map(|pair| pair.1));
        pairs.for_each(|(key, item)| lists.fill(key, item));
        lists
    }

    /// Turns spans that hold the lengths of the lists into empty ones with that much room behind them.
    fn make_room(&mut self, filler: Option<T>) {
        let Some(filler) = filler else { return };
        let mut total = 0;
        for span in self.spans.values_mut() {
            (*span, total) = ((total, total), total + span.1);
        }
        self.items = vec![filler; total as usize];
    }

    #[inline]
    fn fill(&mut self, key: K, item: T) {
        let end = &mut self.spans[key].1;
        self.items[*end as usize] = item;
        *end += 1;
    }
}

impl<K: Handle> Lists<K, K> {
    /// For each handle, in order, those whose lists hold it. No list may have been set twice.
    pub fn transposed(&self) -> Self {
        let mut lists = Self::new(self.spans.len());
        self.items.iter().for_each(|&item| lists.spans[item].1 += 1);
        lists.make_room(self.items.first().copied());
        for key in self.spans.keys() {
            self[key].iter().for_each(|&item| lists.fill(item, key));
        }
        lists
    }
}

impl<K: Handle, T> Index<K> for Lists<K, T> {
    type Output = [T];
    #[inline]
    fn index(&self, key: K) -> &[T] {
        &self.items[self.span(key)]
    }
}

impl<K: Handle, T> IndexMut<K> for Lists<K, T> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut [T] {
        let span = self.span(key);
        &mut self.items[span]
    }
}
