//! Splits memory into the classes that get chains of their own.
//!
//! A location is in the class of its object if that is private, only accessed by name or constant; else in the class of
//! its type; else in "the rest". A write counts for every class that holds a location which it may touch. Classes
//! go to what is loaded first, and there are only so many, or the phis would grow as locations × joins.

use crate::analysis::alias::{Object, Touch};
use crate::analysis::{AliasAnalysis, Location};
use crate::{Function, Node, Op};

const MAX_OBJECT_CLASSES: usize = 6;
const MAX_TYPE_CLASSES: usize = 6;

/// A part of memory with a chain of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryClass(pub(super) u8);

impl crate::Handle for MemoryClass {
    fn new(index: usize) -> MemoryClass {
        MemoryClass(index as u8)
    }

    fn index(self) -> usize {
        self.0.into()
    }
}

impl MemoryClass {
    /// The class whose chain holds every write but those to private objects.
    pub const SHARED: MemoryClass = MemoryClass(REST as u8);
}

/// Every write but to a private object counts for this class.
const REST: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Key {
    Rest,
    /// The objects that are never written.
    Constant,
    /// The private objects that have no class of their own.
    OtherPrivate,
    Private(Node),
    Named(Node),
    Type(u16),
}

#[derive(Debug)]
pub(super) struct Classes {
    keys: Vec<Key>,
    /// The classes that are not private, and those of them that any pointer may reach.
    shared: u32,
    pointed_to: u32,
}

impl Classes {
    pub(super) fn new(function: &Function, aliases: &AliasAnalysis) -> Classes {
        let mut keys = vec![Key::Rest, Key::OtherPrivate];
        let (mut objects, mut types) = (0, 0);
        for location in function.nodes().filter_map(|node| Location::read_by(function, node)) {
            let key = key(function, aliases, &location);
            let (count, limit) = match key {
                _ if keys.contains(&key) => continue,
                Key::Type(_) => (&mut types, MAX_TYPE_CLASSES),
                Key::Constant => (&mut 0, 1),
                _ => (&mut objects, MAX_OBJECT_CLASSES),
            };
            if *count < limit {
                *count += 1;
                keys.push(key);
            }
        }
        let mask = |holds: fn(&Key) -> bool| keys.iter().rev().fold(0, |mask, key| mask << 1 | u32::from(holds(key)));
        let shared = mask(|key| matches!(key, Key::Rest | Key::Named(_) | Key::Type(_)));
        let pointed_to = mask(|key| matches!(key, Key::Rest | Key::Type(_)));
        Classes { keys, shared, pointed_to }
    }

    pub(super) fn count(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    fn find(&self, key: Key) -> usize {
        let fallback = if matches!(key, Key::Private(_)) { 1 } else { REST };
        self.keys.iter().position(|&known| known == key).unwrap_or(fallback)
    }

    #[inline]
    pub(super) fn of(&self, function: &Function, aliases: &AliasAnalysis, location: &Location) -> MemoryClass {
        MemoryClass(self.find(key(function, aliases, location)) as u8)
    }

    /// A bit for each class that a pinned node may write to.
    #[inline]
    pub(super) fn written_by(&self, function: &Function, aliases: &AliasAnalysis, node: Node) -> u32 {
        match Touch::of(function, node) {
            Touch::Nothing | Touch::ReadsShared => 0,
            Touch::WritesShared => self.shared,
            Touch::Lifetime if function.settings.has(crate::Switches::SANITIZED) => u32::MAX >> (32 - self.keys.len()),
            Touch::Lifetime => {
                let is_its_slot =
                    |key: &Key| matches!(*key, Key::Private(root) if function.slot(root) == function.slot(node));
                self.keys.iter().position(is_its_slot).map_or(1 << REST | 1 << 1, |class| 1 << class)
            }
            Touch::Locations => Location::written_by(function, node).map_or(0, |location| {
                let class = self.of(function, aliases, &location).0;
                match (key(function, aliases, &location), location.tag.class()) {
                    (Key::Private(_), _) => 1 << class,
                    (Key::Named(_), _) => 1 << class | 1 << REST,
                    (_, 0) => self.pointed_to,
                    (_, ty) => 1 << self.find(Key::Type(ty)) | 1 << REST,
                }
            }),
        }
    }
}

#[inline]
fn key(function: &Function, aliases: &AliasAnalysis, location: &Location) -> Key {
    match aliases.object(function, location) {
        (root, Object::Private) => Key::Private(root),
        (root, Object::Named) => Key::Named(root),
        (_, Object::Constant) => Key::Constant,
        // A local object's own accesses conflict whatever their types, so its type's chain would miss some.
        (root, Object::Lent | Object::Local | Object::Global) if function.op(root) != Op::Param => Key::Rest,
        _ if location.tag.class() == 0 => Key::Rest,
        _ => Key::Type(location.tag.class()),
    }
}
