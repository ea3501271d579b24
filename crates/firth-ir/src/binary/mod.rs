//! The binary form of a module.
//!
//! Unlike the [text](crate::text), it holds everything, debug information too, and is quick to read. It follows the
//! types of the IR field by field, so only the version of Firth that wrote it can read it.
//!
//! ```text
//! magic (8 bytes) | version (8) | length of the rest (8) | checksum of the rest (8) | the module
//! ```
//!
//! The header never changes, so that a reader can tell another version's module from a damaged one. The version is a
//! hash of the files that define the form, and nobody has to remember to raise it.

mod codec;
mod graph;
mod schema;

use std::fmt;

pub use codec::{Renumbering, Stored};

use crate::Module;

const HEADER_BYTES: usize = 32;

const VERSION: u64 = fingerprint(&[
    env!("CARGO_PKG_VERSION"),
    include_str!("codec.rs"),
    include_str!("graph.rs"),
    include_str!("schema.rs"),
    include_str!("../access.rs"),
    include_str!("../graph/node.rs"),
    include_str!("../op.rs"),
    include_str!("../settings.rs"),
    include_str!("../signature.rs"),
]);

/// FNV-1a, which is simple enough to run while Firth is built.
pub const fn fingerprint(mut texts: &[&str]) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    while let [text, others @ ..] = texts {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            bytes = rest;
        }
        texts = others;
    }
    hash
}

/// A quick hash of some bytes. It is wide enough to stand for them, unless someone is out to find a collision.
pub fn digest(bytes: &[u8]) -> u128 {
    twox_hash::XxHash3_128::oneshot(bytes)
}

/// Why bytes are not a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// Another version of Firth wrote them.
    OtherVersion,
    /// They are not what any version wrote.
    Damaged,
}

impl fmt::Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            LoadError::OtherVersion => "the IR is from another version of Firth",
            LoadError::Damaged => "the IR is damaged",
        })
    }
}

impl std::error::Error for LoadError {}

impl Module {
    /// The module in a binary form, which the same version of Firth can [load](Module::from_bytes).
    pub fn to_bytes(&self) -> Vec<u8> {
        MODULE.save(self)
    }

    /// The module that [`Module::to_bytes`] saved. A checksum finds accidents, but not forgeries.
    ///
    /// # Errors
    /// If the bytes are damaged, or if another version of Firth saved them.
    pub fn from_bytes(bytes: &[u8]) -> Result<Module, LoadError> {
        MODULE.load(bytes)
    }
}

/// Says, without reading it, whether a saved module can be loaded.
pub fn check(bytes: &[u8]) -> Result<(), LoadError> {
    MODULE.contents(bytes).map(drop)
}

/// A kind of saved bytes.
pub struct Format {
    magic: u64,
    version: u64,
}

const MODULE: Format = Format::new(*b"FirthIR\0", 0);

impl Format {
    /// `version` is a [`fingerprint`] of what defines the fields, besides this crate's files.
    pub const fn new(magic: [u8; 8], version: u64) -> Format {
        Format { magic: u64::from_le_bytes(magic), version: version ^ VERSION }
    }

    pub fn save(&self, value: &impl Stored) -> Vec<u8> {
        let mut bytes = vec![0; HEADER_BYTES];
        value.write(&mut bytes);
        let rest = &bytes[HEADER_BYTES..];
        let header = [self.magic, self.version, rest.len() as u64, digest(rest) as u64].map(u64::to_le_bytes);
        bytes[..HEADER_BYTES].copy_from_slice(header.as_flattened());
        bytes
    }

    pub fn load<T: Stored>(&self, bytes: &[u8]) -> Result<T, LoadError> {
        let mut rest = self.contents(bytes)?;
        T::read(&mut rest).filter(|_| rest.is_empty()).ok_or(LoadError::Damaged)
    }

    fn contents<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], LoadError> {
        let (header, rest) = bytes.split_at_checked(HEADER_BYTES).ok_or(LoadError::Damaged)?;
        let [magic, version, length, checksum] = std::array::from_fn(|at| u64::from_le_bytes(header.as_chunks().0[at]));
        if magic != self.magic || length != rest.len() as u64 || checksum != digest(rest) as u64 {
            return Err(LoadError::Damaged);
        }
        if version == self.version { Ok(rest) } else { Err(LoadError::OtherVersion) }
    }
}
