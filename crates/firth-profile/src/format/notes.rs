//! The notes file, `.gcno`: each function's graph, and the source lines of its blocks.
//!
//! Firth adds records to each function, which other readers skip: what it expected of the function, where it profiles
//! values, and how to recognize its branches after an edit.

use std::path::Path;

use super::records::{FUNCTION, FileKind, Header, Reader, Writer};
use super::{FunctionKey, GcovVersion, read_file};
use crate::flow::{Arc, FlowGraph};
use crate::values::SiteKind;
use crate::{Cause, FileError};

const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;
/// As in GCC 14.
const DECISIONS: u32 = 0x0147_0000;
const FIRTH: u32 = 0x01f3_0000;
const FINGERPRINTS: u32 = 0x01f5_0000;

const ON_TREE: u32 = 1;
const FAKE: u32 = 2;
const FALLTHROUGH: u32 = 4;

/// The notes of one compilation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    pub version: GcovVersion,
    /// The counts of this compilation carry the same stamp.
    pub stamp: u32,
    /// Where the compiler ran: file names are relative to it.
    pub directory: String,
    pub functions: Vec<FunctionNotes>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionNotes {
    pub key: FunctionKey,
    pub name: String,
    /// The compiler made the function up, so reports leave it out.
    pub artificial: bool,
    pub file: String,
    pub start: Position,
    pub end: Position,
    pub graph: FlowGraph,
    /// Sorted by block. A block has an entry for each run of lines from one file.
    pub lines: Vec<BlockLines>,
    /// For each decision that is watched, the block of its first condition and the number of its conditions.
    pub decisions: Vec<(u32, u32)>,
    /// How many counters needed a block of their own.
    pub split_edges: u32,
    /// For each block from the third on, the bits of the `f32` that is its frequency by the static estimate.
    pub estimates: Vec<u32>,
    pub(crate) sites: Vec<(SiteKind, Position)>,
    /// One for each block with several ways on. An older profile has none.
    pub(crate) fingerprints: Vec<u32>,
}

/// A place in a source file. Both numbers start at 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The column, in bytes.
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockLines {
    pub block: u32,
    pub file: String,
    pub lines: Vec<u32>,
}

impl Notes {
    pub fn read(path: &Path) -> Result<Notes, FileError> {
        read_file(path, Notes::parse)
    }

    pub fn parse(bytes: &[u8]) -> Result<Notes, Cause> {
        let (header, mut reader) = Reader::open(bytes, FileKind::Notes)?;
        let directory = reader.string()?;
        let _marks_unexecuted_blocks = reader.word()?;
        let mut functions: Vec<FunctionNotes> = Vec::new();
        while !reader.remaining().is_empty() {
            let Some(mut record) = reader.record()? else { break };
            match (record.tag, functions.last_mut()) {
                (FUNCTION, _) => functions.push(FunctionNotes::parse(&mut record.body)?),
                (BLOCKS, Some(function)) => function.parse_blocks(&mut record.body, reader.remaining().len())?,
                (ARCS, Some(function)) => function.parse_arcs(&mut record.body)?,
                (LINES, Some(function)) => function.parse_lines(&mut record.body)?,
                (DECISIONS, Some(function)) => function.parse_decisions(&mut record.body)?,
                (FIRTH, Some(function)) => function.parse_additions(&mut record.body)?,
                (FINGERPRINTS, Some(function)) => {
                    function.fingerprints = std::iter::from_fn(|| record.body.word().ok()).collect();
                }
                (BLOCKS | ARCS | LINES, None) => return Err(Cause::Corrupt("a graph has no function".into())),
                _ => {}
            }
        }
        for function in &mut functions {
            if function.graph.arcs.is_empty() {
                return Err(Cause::Truncated);
            }
            function.graph.arcs.sort_by_key(|arc| arc.source);
            function.lines.sort_by_key(|lines| lines.block);
        }
        Ok(Notes { version: header.version, stamp: header.stamp, directory, functions })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::new(FileKind::Notes, &Header { version: self.version, stamp: self.stamp, checksum: 0 });
        out.string(&self.directory);
        let marks_unexecuted_blocks = 1;
        out.words([marks_unexecuted_blocks]);
        for function in &self.functions {
            function.write(&mut out);
        }
        out.bytes
    }
}

impl FunctionNotes {
    fn parse(body: &mut Reader) -> Result<Self, Cause> {
        Ok(FunctionNotes {
            key: body.key()?,
            name: body.string()?,
            artificial: body.word()? != 0,
            file: body.string()?,
            start: Position { line: body.word()?, column: body.word()? },
            end: Position { line: body.word()?, column: body.word()? },
            ..FunctionNotes::default()
        })
    }

    fn parse_blocks(&mut self, body: &mut Reader, bytes_left: usize) -> Result<(), Cause> {
        let blocks = body.word()?;
        if blocks < 2 || self.graph.blocks != 0 {
            return Err(Cause::Corrupt(format!("'{}' has a wrong number of blocks", self.name)));
        }
        // Each block needs a record of its arcs, which bounds what a file can make us allocate.
        if blocks as usize - 2 > bytes_left / 8 {
            return Err(Cause::Truncated);
        }
        self.graph.blocks = blocks;
        Ok(())
    }

    fn parse_block_number(&self, body: &mut Reader) -> Result<u32, Cause> {
        match body.word()? {
            block if block < self.graph.blocks => Ok(block),
            block => Err(Cause::Corrupt(format!("'{}' has no block {block}", self.name))),
        }
    }

    fn parse_arcs(&mut self, body: &mut Reader) -> Result<(), Cause> {
        let source = self.parse_block_number(body)?;
        while !body.remaining().is_empty() {
            let (target, flags) = (self.parse_block_number(body)?, body.word()?);
            let [on_tree, fake, fallthrough] = [ON_TREE, FAKE, FALLTHROUGH].map(|flag| flags & flag != 0);
            self.graph.arcs.push(Arc { source, target, on_tree, fake, fallthrough });
        }
        Ok(())
    }

    /// A zero is followed by the name of the file that the next lines are in, or ends the list
    /// with an empty name.
    fn parse_lines(&mut self, body: &mut Reader) -> Result<(), Cause> {
        let block = self.parse_block_number(body)?;
        loop {
            match (body.word()?, self.lines.last_mut()) {
                (0, _) => match body.string()? {
                    file if file.is_empty() => return Ok(()),
                    file => self.lines.push(BlockLines { block, file, lines: Vec::new() }),
                },
                (line, Some(run)) if run.block == block => run.lines.push(line),
                _ => return Err(Cause::Corrupt(format!("a line of '{}' is in no file", self.name))),
            }
        }
    }

    fn parse_decisions(&mut self, body: &mut Reader) -> Result<(), Cause> {
        while !body.remaining().is_empty() {
            let (block, conditions) = (self.parse_block_number(body)?, body.word()?);
            if conditions as usize > crate::MOST_CONDITIONS {
                return Err(Cause::Corrupt(format!("a decision of '{}' has too many conditions", self.name)));
            }
            self.decisions.push((block, conditions));
        }
        Ok(())
    }

    fn parse_additions(&mut self, body: &mut Reader) -> Result<(), Cause> {
        self.split_edges = body.word()?;
        self.estimates = (2..self.graph.blocks).map(|_| body.word()).collect::<Result<_, _>>()?;
        while !body.remaining().is_empty() {
            let kind = SiteKind::ALL.get(body.word()? as usize);
            let kind = kind.ok_or_else(|| Cause::Corrupt(format!("'{}' profiles an unknown operation", self.name)))?;
            self.sites.push((*kind, Position { line: body.word()?, column: body.word()? }));
        }
        Ok(())
    }

    fn write(&self, out: &mut Writer) {
        out.record(FUNCTION, |out| {
            out.key(self.key);
            out.string(&self.name);
            out.words([u32::from(self.artificial)]);
            out.string(&self.file);
            out.words([self.start.line, self.start.column, self.end.line, self.end.column]);
        });
        out.record(BLOCKS, |out| out.words([self.graph.blocks]));
        for arcs in self.graph.arcs.chunk_by(|a, b| a.source == b.source) {
            out.record(ARCS, |out| {
                out.words([arcs[0].source]);
                for arc in arcs {
                    let flag = |set: bool, flag: u32| if set { flag } else { 0 };
                    let flags = flag(arc.on_tree, ON_TREE) | flag(arc.fake, FAKE) | flag(arc.fallthrough, FALLTHROUGH);
                    out.words([arc.target, flags]);
                }
            });
        }
        for runs in self.lines.chunk_by(|a, b| a.block == b.block) {
            out.record(LINES, |out| {
                out.words([runs[0].block]);
                for run in runs {
                    out.words([0]);
                    out.string(&run.file);
                    out.words(run.lines.iter().copied());
                }
                out.words([0, 0]);
            });
        }
        if !self.decisions.is_empty() {
            out.record(DECISIONS, |out| out.words(self.decisions.iter().flat_map(|&(block, count)| [block, count])));
        }
        if !self.fingerprints.is_empty() {
            out.record(FINGERPRINTS, |out| out.words(self.fingerprints.iter().copied()));
        }
        if !self.estimates.is_empty() {
            out.record(FIRTH, |out| {
                out.words([self.split_edges]);
                out.words(self.estimates.iter().copied());
                out.words(self.sites.iter().flat_map(|&(kind, at)| [kind as u32, at.line, at.column]));
            });
        }
    }
}
