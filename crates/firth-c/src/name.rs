//! Interned spellings of identifiers and literals.
//!
//! An open-addressed table finds them. Most are short, and lie whole in their entry of sixteen bytes, so that hashing and
//! comparing one takes no loop and no branch on its length. Names are numbered densely, so what a name means to the
//! preprocessor or to a scope is an array look-up. The keywords are interned first.

use std::hash::Hasher;
use std::num::NonZeroU32;

use rustc_hash::FxHasher;

use crate::keyword;

/// An interned spelling. Two names are equal exactly if their bytes are, unless they come from [`Names::add_unshared`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Name(NonZeroU32);

impl Name {
    /// The empty spelling, carried by tokens that have no text of their own.
    pub const EMPTY: Name = Name::new(0);

    const fn new(index: usize) -> Name {
        Name(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// A dense index, less than [`Names::count`].
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Default for Name {
    fn default() -> Name {
        Name::EMPTY
    }
}

/// The size of an entry. A spelling that is shorter fits into it.
pub(crate) const ENTRY: usize = 16;

/// A short spelling, then zeros, and its length last. Or the bounds of a long one in [`Names::long`], and [`ENTRY`] last.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Entry([u8; ENTRY]);

impl Entry {
    const LAST_BYTE: usize = 8 * (ENTRY - 1);

    /// The first `length` bytes of `window`.
    #[inline]
    fn short(window: &[u8; ENTRY], length: usize) -> Entry {
        let spelling = u128::from_le_bytes(*window) & !(u128::MAX << (8 * length));
        Entry((spelling | (length as u128) << Entry::LAST_BYTE).to_le_bytes())
    }

    fn holding(spelling: &[u8]) -> Option<Entry> {
        let mut window = [0; ENTRY];
        window[..ENTRY - 1].get_mut(..spelling.len())?.copy_from_slice(spelling);
        Some(Entry::short(&window, spelling.len()))
    }

    fn long(start: usize, end: usize) -> Entry {
        Entry((start as u128 | (end as u128) << 32 | (ENTRY as u128) << Entry::LAST_BYTE).to_le_bytes())
    }

    #[inline]
    fn hash(self) -> u32 {
        let mut hasher = FxHasher::default();
        hasher.write(&self.0);
        hasher.finish() as u32
    }
}

/// A slot of the hash table.
#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    name: Option<Name>,
}

/// The interner.
pub struct Names {
    entries: Vec<Entry>,
    /// The long spellings, end to end.
    long: Vec<u8>,
    /// A power of two in size, and at most half full.
    slots: Vec<Slot>,
    taken: usize,
}

impl Default for Names {
    fn default() -> Names {
        Names::new()
    }
}

impl Names {
    pub fn new() -> Names {
        /// The predefined macros and a few of the C library's headers have so many.
        const EXPECTED: usize = 1 << 12;
        let (entries, slots) = (Vec::with_capacity(EXPECTED), vec![Slot::default(); 2 * EXPECTED]);
        let mut names = Names { entries, long: Vec::new(), slots, taken: 0 };
        names.intern("");
        for (spelling, ..) in keyword::SPELLINGS {
            names.intern(spelling);
        }
        names
    }

    /// How many names there are.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Every name but the empty one, in the order of first appearance.
    pub fn all(&self) -> impl Iterator<Item = Name> + use<> {
        (1..self.count()).map(Name::new)
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_bytes(text.as_bytes())
    }

    pub fn intern_bytes(&mut self, spelling: &[u8]) -> Name {
        self.search(spelling).unwrap_or_else(|vacancy| {
            let name = self.add_unshared(spelling);
            self.fill(vacancy, name)
        })
    }

    /// The name for the first `length` bytes of `window`, which are not all of them.
    #[inline(always)]
    pub(crate) fn intern_start(&mut self, window: &[u8; ENTRY], length: usize) -> Name {
        let entry = Entry::short(window, length);
        self.search_short(entry).unwrap_or_else(|vacancy| {
            let name = self.push(entry);
            self.fill(vacancy, name)
        })
    }

    /// A new name, which no search finds. Tables hold too many long numbers to look each one up.
    pub fn add_unshared(&mut self, spelling: &[u8]) -> Name {
        let entry = Entry::holding(spelling).unwrap_or_else(|| {
            self.long.extend_from_slice(spelling);
            Entry::long(self.long.len() - spelling.len(), self.long.len())
        });
        self.push(entry)
    }

    /// The name with this spelling, if it has been seen.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.search(text.as_bytes()).ok()
    }

    /// The spelling of any name. That of a character or string literal need not be UTF-8.
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        let Entry(entry) = &self.entries[name.index()];
        match usize::from(entry[ENTRY - 1]) {
            length @ ..ENTRY => &entry[..length],
            _ => {
                let bounds = u128::from_le_bytes(*entry);
                &self.long[bounds as u32 as usize..(bounds >> 32) as u32 as usize]
            }
        }
    }

    /// The spelling of an identifier or a number, which the lexer has checked to be UTF-8.
    pub fn text(&self, name: Name) -> &str {
        str::from_utf8(self.bytes(name)).unwrap_or("\u{fffd}")
    }

    fn push(&mut self, entry: Entry) -> Name {
        self.entries.push(entry);
        Name::new(self.count() - 1)
    }

    fn search(&self, spelling: &[u8]) -> Result<Name, Vacancy> {
        if let Some(entry) = Entry::holding(spelling) {
            return self.search_short(entry);
        }
        let mut hasher = FxHasher::default();
        hasher.write(spelling);
        self.probe(hasher.finish() as u32, |name| self.bytes(name) == spelling)
    }

    #[inline(always)]
    fn search_short(&self, entry: Entry) -> Result<Name, Vacancy> {
        self.probe(entry.hash(), |name| self.entries[name.index()] == entry)
    }

    #[inline(always)]
    fn probe(&self, hash: u32, is_wanted: impl Fn(Name) -> bool) -> Result<Name, Vacancy> {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            match self.slots[index] {
                Slot { name: None, .. } => return Err(Vacancy { index, hash }),
                Slot { name: Some(name), hash: its_hash } if its_hash == hash && is_wanted(name) => return Ok(name),
                _ => index = (index + 1) & mask,
            }
        }
    }

    fn fill(&mut self, Vacancy { index, hash }: Vacancy, name: Name) -> Name {
        self.slots[index] = Slot { hash, name: Some(name) };
        self.taken += 1;
        if self.taken * 2 > self.slots.len() {
            self.grow();
        }
        name
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); self.slots.len() * 2];
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.name.is_some()) {
            if let Err(Vacancy { index, .. }) = self.probe(slot.hash, |_| false) {
                self.slots[index] = slot;
            }
        }
    }
}

/// The free slot where a spelling with this hash belongs.
struct Vacancy {
    index: usize,
    hash: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_survive_growth() {
        let mut names = Names::new();
        let interned: Vec<Name> = (0..20_000).map(|n| names.intern(&format!("name{n}"))).collect();
        for (n, &name) in interned.iter().enumerate() {
            assert_eq!(names.text(name), format!("name{n}"));
            assert_eq!(names.find(&format!("name{n}")), Some(name));
        }
        assert_eq!(names.intern(""), Name::EMPTY);
        assert_eq!(names.find("absent"), None);
    }

    #[test]
    fn spellings_of_every_length_are_told_apart() {
        let mut names = Names::new();
        for byte in [0, b'x', 0xff] {
            for length in 1..40 {
                let name = names.intern_bytes(&vec![byte; length]);
                assert_eq!((name.index() + 1, names.bytes(name)), (names.count(), &vec![byte; length][..]));
                assert!(length >= ENTRY || names.intern_start(&[byte; ENTRY], length) == name);
            }
        }
    }
}
