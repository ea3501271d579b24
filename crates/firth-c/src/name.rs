//! Interned spellings of identifiers and literals.
//!
//! All spellings lie end to end in one buffer, and an open-addressed table finds them. Names are numbered densely, so
//! what a name means to the preprocessor or to a scope is an array look-up. The keywords are interned first.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::keyword;

/// An interned spelling. Two names are equal exactly if their bytes are, unless they come from [`Names::add_unshared`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug, Default)]
pub struct Name(u32);

impl Name {
    /// The empty spelling, carried by tokens that have no text of their own.
    pub const EMPTY: Name = Name(0);

    /// A dense index, less than [`Names::count`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A slot of the hash table. The empty name marks a free one.
#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    name: Name,
}

/// The interner.
pub struct Names {
    bytes: Vec<u8>,
    /// Name `n` is `bytes[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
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
        let mut names =
            Names { bytes: Vec::new(), bounds: vec![0, 0], slots: vec![Slot::default(); 1 << 13], taken: 0 };
        for (spelling, ..) in keyword::SPELLINGS {
            names.intern(spelling);
        }
        names
    }

    /// How many names there are.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Every name, in the order of first appearance.
    pub fn all(&self) -> impl Iterator<Item = Name> + use<> {
        (1..self.count() as u32).map(Name)
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_bytes(text.as_bytes())
    }

    #[inline]
    pub fn intern_bytes(&mut self, spelling: &[u8]) -> Name {
        let hash = hash(spelling);
        match self.probe(spelling, hash) {
            Ok(name) => name,
            Err(free) => self.insert(spelling, hash, free),
        }
    }

    /// A new name, which no search finds. Tables hold too many long numbers to look each one up.
    #[inline]
    pub fn add_unshared(&mut self, spelling: &[u8]) -> Name {
        self.bytes.extend_from_slice(spelling);
        self.bounds.push(self.bytes.len() as u32);
        Name(self.count() as u32 - 1)
    }

    /// The name with this spelling, if it has been seen.
    pub fn find(&self, text: &str) -> Option<Name> {
        self.probe(text.as_bytes(), hash(text.as_bytes())).ok()
    }

    /// The spelling of any name. That of a character or string literal need not be UTF-8.
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        &self.bytes[self.bounds[name.index()] as usize..self.bounds[name.index() + 1] as usize]
    }

    /// The spelling of an identifier or a number, which the lexer has checked to be UTF-8.
    pub fn text(&self, name: Name) -> &str {
        str::from_utf8(self.bytes(name)).unwrap_or("\u{fffd}")
    }

    /// Finds the name, or else the free slot where it belongs.
    #[inline]
    fn probe(&self, spelling: &[u8], hash: u32) -> Result<Name, usize> {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.slots[index];
            if slot.name == Name::EMPTY {
                return if spelling.is_empty() { Ok(Name::EMPTY) } else { Err(index) };
            }
            if slot.hash == hash && self.bytes(slot.name) == spelling {
                return Ok(slot.name);
            }
            index = (index + 1) & mask;
        }
    }

    fn insert(&mut self, spelling: &[u8], hash: u32, free: usize) -> Name {
        let name = self.add_unshared(spelling);
        self.slots[free] = Slot { hash, name };
        self.taken += 1;
        if self.taken * 2 > self.slots.len() {
            self.grow();
        }
        name
    }

    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); self.slots.len() * 2];
        let mask = slots.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.name != Name::EMPTY) {
            let mut index = slot.hash as usize & mask;
            while slots[index].name != Name::EMPTY {
                index = (index + 1) & mask;
            }
            slots[index] = *slot;
        }
        self.slots = slots;
    }
}

#[inline]
fn hash(spelling: &[u8]) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write(spelling);
    hasher.finish() as u32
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
}
