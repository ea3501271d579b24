//! The hash behind stamps and checksums. It is stored in files, so it must never change.

/// 32-bit FNV-1a.
#[derive(Clone, Copy, Debug)]
pub struct Checksum(u32);

impl Default for Checksum {
    fn default() -> Self {
        Checksum(0x811c_9dc5)
    }
}

impl Checksum {
    #[must_use]
    pub fn bytes(self, bytes: &[u8]) -> Self {
        Checksum(bytes.iter().fold(self.0, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
    }

    #[must_use]
    pub fn word(self, word: u32) -> Self {
        self.bytes(&word.to_le_bytes())
    }

    pub fn finish(self) -> u32 {
        self.0
    }
}
