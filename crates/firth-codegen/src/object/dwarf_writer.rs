//! Collects what `gimli` writes as the body of a piece.

use gimli::LittleEndian;
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget};

use super::unit::{Body, Fixup, FixupKind, SymbolId};
use crate::compiled::RelocationKind;

/// The address of a symbol, for `gimli`.
pub fn address(symbol: SymbolId) -> Address {
    Address::Symbol { symbol: symbol.index(), addend: 0 }
}

#[derive(Clone, Debug)]
pub struct DwarfWriter {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl DwarfWriter {
    pub fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    /// Takes what was written. `section_start` gives the symbol for another DWARF section.
    pub fn take(&mut self, mut section_start: impl FnMut(gimli::SectionId) -> SymbolId) -> Body<'static> {
        self.relocations.sort_by_key(|relocation| relocation.offset);
        let fixups = (self.relocations.drain(..))
            .map(|relocation| Fixup {
                offset: relocation.offset as u64,
                kind: FixupKind::Relocation(match relocation {
                    Relocation { eh_pe: Some(_), .. } => RelocationKind::Relative,
                    Relocation { size: 8, .. } => RelocationKind::Absolute64,
                    _ => RelocationKind::Absolute32,
                }),
                target: match relocation.target {
                    RelocationTarget::Symbol(index) => SymbolId(index as u32),
                    RelocationTarget::Section(section) => section_start(section),
                },
                addend: relocation.addend,
            })
            .collect();
        Body::new(self.bytes.take(), fixups)
    }
}

impl RelocateWriter for DwarfWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
