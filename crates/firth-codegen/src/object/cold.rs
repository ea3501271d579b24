//! Moves the part of each function that never ran into a section of its own.
//!
//! Until the last moment such a function is one piece with one range of offsets. A spare byte lies between its parts
//! and belongs to neither, so that an offset tells the end of the first from the start of the second.

use std::ops::Range;

use firth_ir::{Handle, Linkage, Module, SymbolData, SymbolKind};

use super::unit::{Body, Code, Definition, Piece, SectionId, SymbolId, Unit};
use crate::compiled::CompiledFunction;

/// Where the cold part of a function goes.
#[derive(Clone, Copy, Debug)]
pub struct ColdPart {
    /// Its first offset in the function's code.
    pub start: u32,
    pub symbol: SymbolId,
    pub section: SectionId,
}

/// Declares a symbol for the cold part of `function`, if it has one: that of `name` is `name.cold`.
pub fn name_cold_part(module: &mut Module, symbol: firth_ir::Symbol, function: &mut CompiledFunction) {
    if function.cold_start.is_some() {
        let name = format!("{}.cold", module.symbols[symbol].name);
        let part = module.declare(SymbolData::new(name, SymbolKind::Function, Linkage::Internal));
        function.cold_symbol = Some(part.index() as u32);
    }
}

impl Code {
    /// A range of offsets as it will lie in memory: in one stretch, or in two.
    pub fn stretches(&self, range: Range<u32>) -> impl Iterator<Item = Range<u32>> + use<> {
        let start = self.cold.map_or(u32::MAX, |cold| cold.start);
        [range.start..range.end.min(start - 1), range.start.max(start)..range.end]
            .into_iter()
            .filter(|part| !part.is_empty())
    }
}

impl Unit<'_> {
    /// Makes a piece of each cold part. Nothing may add a label to a function after this.
    pub(super) fn split_cold_parts(&mut self) {
        for index in 0..self.pieces.len() {
            let Some(cold) = self.pieces[index].code.as_mut().and_then(|code| code.cold.take()) else { continue };
            let start = self.add_temporary(Definition::Piece);
            let Piece { body, code: Some(hot), .. } = &mut self.pieces[index] else { continue };

            let mut fixups =
                body.fixups.split_off(body.fixups.partition_point(|fixup| fixup.offset < cold.start.into()));
            fixups.iter_mut().for_each(|fixup| fixup.offset -= u64::from(cold.start));
            let rest = Body::new(body.bytes.to_mut().split_off(cold.start as usize), fixups);
            body.bytes.to_mut().pop();
            body.size = body.bytes.len() as u64;

            let mut code = Code {
                form: hot.form,
                start,
                labels: take_from(&mut hot.labels, cold.start, |label| &mut label.0),
                unwind: take_from(&mut hot.unwind, cold.start, |step| &mut step.0),
                personality: hot.personality,
                lines: take_from(&mut hot.lines, cold.start, |row| &mut row.offset),
                assembly_marks: Vec::new(),
                homes: Vec::new(),
                whereabouts: Default::default(),
                cold: None,
            };
            code.labels.push((0, start));
            self.symbols[cold.symbol.index()].definition = Definition::Piece;
            let code = Some(Box::new(code));
            self.pieces.push(Piece {
                symbol: cold.symbol,
                section: cold.section,
                align: self.platform.code_align.into(),
                body: rest,
                code,
            });
        }
    }
}

/// Takes the notes from `start` on, and makes their offsets count from there.
fn take_from<T>(notes: &mut Vec<T>, start: u32, offset: fn(&mut T) -> &mut u32) -> Vec<T> {
    let mut taken: Vec<T> = notes.extract_if(.., |note| *offset(note) >= start).collect();
    taken.iter_mut().for_each(|note| *offset(note) -= start);
    taken
}
