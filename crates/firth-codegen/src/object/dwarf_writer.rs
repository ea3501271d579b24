//! Collects what `gimli` writes as the body of a piece.

use gimli::LittleEndian;
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, RelocationTarget, Result, Writer};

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
    lengths: Vec<Fixup>,
}

impl DwarfWriter {
    pub fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new(), lengths: Vec::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.slice()
    }

    /// Writes the size of a range of code, as LEB128 or in four bytes. Between two labels, the assembler fills it in.
    pub fn write_length(&mut self, begin: Address, end: Address, is_leb128: bool) -> Result<()> {
        let [(base, before), (target, after)] = [begin, end].map(|address| match address {
            Address::Symbol { symbol, addend } => (SymbolId(symbol as u32), addend),
            Address::Constant(_) => unreachable!("a range of code lies between labels"),
        });
        if base == target {
            let length = (after - before) as u64;
            return if is_leb128 { self.write_uleb128(length) } else { self.write_udata(length, 4) };
        }
        let kind = if is_leb128 { FixupKind::PaddedLeb128 { base } } else { FixupKind::Difference { base, size: 4 } };
        self.lengths.push(Fixup { offset: self.len() as u64, kind, target, addend: after - before });
        self.write_u32(0)
    }

    /// Takes what was written. `section_start` gives the symbol for another DWARF section.
    pub fn take(&mut self, mut section_start: impl FnMut(gimli::SectionId) -> SymbolId) -> Body<'static> {
        let mut fixups: Vec<Fixup> = (self.relocations.drain(..))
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
            .chain(self.lengths.drain(..))
            .collect();
        fixups.sort_by_key(|fixup| fixup.offset);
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
