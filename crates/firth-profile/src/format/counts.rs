//! The counts file, `.gcda`: a summary of the runs, and each function's counters.
//!
//! Firth adds one record, which other readers skip. It holds the version of Firth's additions
//! and, in a profile meant for optimization, a copy of the notes, so that the file stands alone.

use std::path::Path;

use super::records::{FUNCTION, FileKind, Header, Reader, Record, Writer};
use super::{FunctionKey, GcovVersion, Notes, read_file};
use crate::{Cause, FileError, HistogramKind};

const ARC_COUNTERS: u32 = 0x01a1_0000;
/// As in GCC 14.
const CONDITIONS: u32 = 0x01b1_0000;
const SUMMARY: u32 = 0xa100_0000;
const FIRTH: u32 = 0xf100_0000;
const FIRTH_VERSION: u32 = 1;

/// How many counters a file may leave out as zeros, which bounds what it can make us allocate.
const MOST_OMITTED_COUNTERS: usize = 1 << 26;

/// The counts of one compilation, summed over the runs of the program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub version: GcovVersion,
    /// The stamp of the notes that these counts belong to.
    pub stamp: u32,
    pub checksum: u32,
    pub runs: u32,
    /// The sum over the runs of the program's greatest counter.
    pub sum_of_maxima: u32,
    pub written_by_firth: bool,
    pub notes: Option<Notes>,
    pub functions: Vec<FunctionCounts>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionCounts {
    pub key: FunctionKey,
    /// One counter for each arc off the spanning tree.
    pub arcs: Vec<u64>,
    pub values: ValueCounters,
    /// For each decision, the conditions that were shown true and those that were shown false, as two sets of bits.
    pub conditions: Vec<u64>,
}

/// For each kind of histogram, the counters of all that a function has of it.
pub type ValueCounters = [Vec<u64>; HistogramKind::ALL.len()];

impl Counts {
    pub fn read(path: &Path) -> Result<Counts, FileError> {
        read_file(path, Counts::parse)
    }

    /// What no counter can exceed. Firth's runtime saturates the sum. GCC's lets it wrap, and
    /// leaves out all dumps of a run but the first, so its sum bounds nothing.
    pub fn counter_limit(&self) -> Option<u64> {
        (self.written_by_firth && self.sum_of_maxima != u32::MAX).then_some(self.sum_of_maxima.into())
    }

    pub fn parse(bytes: &[u8]) -> Result<Counts, Cause> {
        let (Header { version, stamp, checksum }, mut reader) = Reader::open(bytes, FileKind::Counts)?;
        let mut counts = Counts { version, stamp, checksum, ..Counts::default() };
        let mut omitted = 0;
        while let Some(record) = reader.record()? {
            omitted += record.omitted_zeros / 8;
            if omitted > MOST_OMITTED_COUNTERS {
                return Err(Cause::Corrupt("it claims too many counters".into()));
            }
            counts.parse_record(record)?;
        }
        Ok(counts)
    }

    fn parse_record(&mut self, Record { tag, mut body, omitted_zeros }: Record) -> Result<(), Cause> {
        match tag {
            SUMMARY => (self.runs, self.sum_of_maxima) = (body.word()?, body.word()?),
            // An empty record stands for a function that the linker took from another file.
            FUNCTION if body.remaining().is_empty() => {}
            FUNCTION => self.functions.push(FunctionCounts { key: body.key()?, ..FunctionCounts::default() }),
            FIRTH => {
                let version = body.word()?;
                if version != FIRTH_VERSION {
                    return Err(Cause::Foreign(format!("profile version {version} is from another release of Firth")));
                }
                self.written_by_firth = true;
                if !body.remaining().is_empty() {
                    self.notes = Some(Notes::parse(body.remaining())?);
                }
            }
            _ => {
                let kind = HistogramKind::ALL.into_iter().find(|kind| kind.tag() == tag);
                if kind.is_some() || matches!(tag, ARC_COUNTERS | CONDITIONS) {
                    let function = self.functions.last_mut();
                    let function = function.ok_or_else(|| Cause::Corrupt("counters have no function".into()))?;
                    let plain = if tag == CONDITIONS { &mut function.conditions } else { &mut function.arcs };
                    let counters = kind.map_or(plain, |kind| &mut function.values[kind as usize]);
                    *counters = vec![0; omitted_zeros / 8];
                    while !body.remaining().is_empty() {
                        counters.push(body.counter()?);
                    }
                }
            }
        }
        Ok(())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let header = Header { version: self.version, stamp: self.stamp, checksum: self.checksum };
        let mut out = Writer::new(FileKind::Counts, &header);
        out.record(SUMMARY, |out| out.words([self.runs, self.sum_of_maxima]));
        for function in &self.functions {
            out.record(FUNCTION, |out| out.key(function.key));
            write_counters(&mut out, ARC_COUNTERS, &function.arcs);
            for (kind, counters) in HistogramKind::ALL.iter().zip(&function.values).filter(|pair| !pair.1.is_empty()) {
                write_counters(&mut out, kind.tag(), counters);
            }
            if !function.conditions.is_empty() {
                write_counters(&mut out, CONDITIONS, &function.conditions);
            }
        }
        if self.written_by_firth {
            out.record(FIRTH, |out| {
                out.words([FIRTH_VERSION]);
                out.bytes.extend(self.notes.iter().flat_map(Notes::to_bytes));
            });
        }
        out.words([0]);
        out.bytes
    }
}

fn write_counters(out: &mut Writer, tag: u32, counters: &[u64]) {
    if counters.iter().all(|&count| count == 0) {
        out.words([tag, (counters.len() as u32 * 8).wrapping_neg()]);
    } else {
        out.record(tag, |out| out.bytes.extend(counters.iter().flat_map(|count| count.to_le_bytes())));
    }
}
