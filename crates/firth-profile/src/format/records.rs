//! What both files are made of: little-endian words, counted strings, and records that are a
//! tag, a length in bytes and a body.

use super::{FunctionKey, GcovVersion};
use crate::Cause;

/// The tag that starts a function's records, in both files.
pub const FUNCTION: u32 = 0x0100_0000;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Notes,
    Counts,
}

impl FileKind {
    fn magic(self) -> u32 {
        u32::from_be_bytes(if self == FileKind::Notes { *b"gcno" } else { *b"gcda" })
    }

    fn name(self) -> &'static str {
        if self == FileKind::Notes { "notes (.gcno)" } else { "counts (.gcda)" }
    }
}

pub struct Header {
    pub version: GcovVersion,
    /// Equal in the notes and the counts of one compilation.
    pub stamp: u32,
    pub checksum: u32,
}

/// A cursor over a file or over the body of a record.
pub struct Reader<'a> {
    bytes: &'a [u8],
    in_record: bool,
}

pub struct Record<'a> {
    pub tag: u32,
    pub body: Reader<'a>,
    /// A negative length stands for a body of that many zero bytes, which are left out.
    pub omitted_zeros: usize,
}

impl<'a> Reader<'a> {
    /// Reads the header, and gives a cursor over the rest.
    pub fn open(bytes: &'a [u8], kind: FileKind) -> Result<(Header, Self), Cause> {
        let mut reader = Reader { bytes, in_record: false };
        let magic = reader.word()?;
        if magic.swap_bytes() == kind.magic() {
            return Err(Cause::Foreign("the file comes from a big-endian machine".into()));
        } else if magic != kind.magic() {
            return Err(Cause::Foreign(format!("not a gcov {} file", kind.name())));
        }
        let word = reader.word()?;
        let version = GcovVersion::from_word(word).ok_or_else(|| {
            let stamp = word.to_be_bytes().escape_ascii().to_string();
            Cause::Foreign(format!("format version '{stamp}' is that of neither Firth nor GCC 12 or later"))
        })?;
        Ok((Header { version, stamp: reader.word()?, checksum: reader.word()? }, reader))
    }

    pub fn remaining(&self) -> &'a [u8] {
        self.bytes
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8], Cause> {
        self.bytes.split_off(..length).ok_or_else(|| match self.in_record {
            true => Cause::Corrupt("a record is too short for its contents".into()),
            false => Cause::Truncated,
        })
    }

    pub fn word(&mut self) -> Result<u32, Cause> {
        self.take(4).map(|bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    pub fn counter(&mut self) -> Result<u64, Cause> {
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    pub fn string(&mut self) -> Result<String, Cause> {
        let length = self.word()? as usize;
        let text = self.take(length)?.split(|&byte| byte == 0).next().unwrap_or_default();
        Ok(String::from_utf8_lossy(text).into_owned())
    }

    pub fn key(&mut self) -> Result<FunctionKey, Cause> {
        Ok(FunctionKey { ident: self.word()?, position_checksum: self.word()?, graph_checksum: self.word()? })
    }

    /// The next record, or `None` at a zero tag.
    pub fn record(&mut self) -> Result<Option<Record<'a>>, Cause> {
        let tag = self.word()?;
        if tag == 0 {
            return Ok(None);
        }
        let length = self.word()? as i32;
        let body = Reader { bytes: self.take(length.max(0) as usize)?, in_record: true };
        Ok(Some(Record { tag, body, omitted_zeros: length.min(0).unsigned_abs() as usize }))
    }
}

pub struct Writer {
    pub bytes: Vec<u8>,
}

impl Writer {
    pub fn new(kind: FileKind, header: &Header) -> Self {
        let mut writer = Writer { bytes: Vec::new() };
        writer.words([kind.magic(), header.version.to_word(), header.stamp, header.checksum]);
        writer
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    pub fn string(&mut self, text: &str) {
        self.words([text.len() as u32 + 1]);
        self.bytes.extend(text.bytes().chain([0]));
    }

    pub fn key(&mut self, key: FunctionKey) {
        self.words([key.ident, key.position_checksum, key.graph_checksum]);
    }

    pub fn record(&mut self, tag: u32, body: impl FnOnce(&mut Self)) {
        self.words([tag, 0]);
        let start = self.bytes.len();
        body(self);
        let length = (self.bytes.len() - start) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }
}
