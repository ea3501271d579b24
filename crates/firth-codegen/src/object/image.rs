//! Lays a unit's pieces out in their sections, and fills in the fields that then have a known value.

use super::Platform;
use super::section::Section;
use super::unit::{Binding, Definition, Fixup, FixupKind, Piece, SectionId, Symbol, SymbolId, Unit};
use crate::Error;
use crate::compiled::RelocationKind;

/// Where a symbol lies.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
    pub size: u64,
}

/// A field that is left for the linker.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    pub target: SymbolId,
    pub addend: i64,
}

/// A section with its contents.
#[derive(Debug)]
pub struct FilledSection {
    pub header: Section,
    pub align: u64,
    pub size: u64,
    /// Empty in a section of zeros.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// A unit in which every piece has its offset.
#[derive(Debug)]
pub struct Image<'a> {
    pub platform: &'static Platform,
    pub sections: Vec<FilledSection>,
    pub symbols: Vec<Symbol<'a>>,
    /// For each symbol, its place if this unit defines it.
    pub places: Vec<Option<Place>>,
}

impl<'a> Image<'a> {
    /// Lays out a unit that needs no assembler.
    pub fn new(mut unit: Unit<'a>) -> Result<Self, Error> {
        assert!(!unit.needs_assembler(), "text has no layout");
        unit.split_cold_parts();
        unit.add_unwind_tables();
        let sections = (unit.sections.into_iter())
            .map(|header| FilledSection { header, align: 1, size: 0, bytes: Vec::new(), relocations: Vec::new() })
            .collect();
        let places = vec![None; unit.symbols.len()];
        let mut image = Self { platform: unit.platform, sections, symbols: unit.symbols, places };

        let starts: Vec<Place> = unit.pieces.iter().map(|piece| image.place_piece(piece)).collect::<Result<_, _>>()?;
        image.place_other_symbols();
        for section in image.sections.iter_mut().filter(|section| !section.header.is_zeros()) {
            let failure = |_| Error::new(format!("section '{}' is too large to hold in memory", section.header.name));
            section.bytes.try_reserve_exact(section.size as usize).map_err(failure)?;
        }
        for (piece, start) in unit.pieces.into_iter().zip(starts) {
            image.copy_piece(&piece, start);
            for fixup in piece.body.fixups {
                image.apply(start.section, Fixup { offset: start.offset + fixup.offset, ..fixup })?;
            }
        }
        Ok(image)
    }

    fn place_piece(&mut self, piece: &Piece) -> Result<Place, Error> {
        let section = &mut self.sections[piece.section.index()];
        let place =
            Place { section: piece.section, offset: section.size.next_multiple_of(piece.align), size: piece.body.size };
        section.align = section.align.max(piece.align);
        let end = place.offset.checked_add(place.size).filter(|&end| i64::try_from(end).is_ok());
        section.size = end.ok_or_else(|| Error::new(format!("section '{}' is too large", section.header.name)))?;
        self.places[piece.symbol.index()] = Some(place);
        for &(offset, label) in piece.code.iter().flat_map(|code| &code.labels) {
            self.places[label.index()] = Some(Place { offset: place.offset + u64::from(offset), size: 0, ..place });
        }
        Ok(place)
    }

    fn place_other_symbols(&mut self) {
        for (index, symbol) in self.symbols.iter().enumerate() {
            match symbol.definition {
                Definition::Alias(target) => self.places[index] = self.places[target.index()],
                Definition::SectionStart(section) => self.places[index] = Some(Place { section, offset: 0, size: 0 }),
                Definition::Elsewhere | Definition::Piece | Definition::Common { .. } => {}
            }
        }
    }

    fn copy_piece(&mut self, piece: &Piece, place: Place) {
        let section = &mut self.sections[place.section.index()];
        if !section.header.is_zeros() {
            let padding = if section.header.has(object::elf::SHF_EXECINSTR) { self.platform.code_padding } else { 0 };
            section.bytes.resize(place.offset as usize, padding);
            section.bytes.extend_from_slice(&piece.body.bytes);
            section.bytes.resize((place.offset + place.size) as usize, 0);
        }
    }

    /// The place of a symbol that means the same whatever the unit is linked with.
    pub fn fixed_place(&self, id: SymbolId) -> Option<Place> {
        let symbol = &self.symbols[id.index()];
        let is_private = matches!(symbol.binding, Binding::Temporary | Binding::Local);
        self.places[id.index()].filter(|_| is_private)
    }

    /// Fills in the field, or leaves a relocation for it. The fixup's offset is from the section's start.
    fn apply(&mut self, section: SectionId, fixup: Fixup) -> Result<(), Error> {
        let Fixup { offset, target, addend, .. } = fixup;
        let from = |base: u64, place: Place| (place.offset as i64 - base as i64).wrapping_add(addend);
        let target_place = self.fixed_place(target);
        let (kind, addend) = match fixup.kind {
            FixupKind::Relocation(kind) => match target_place.filter(|place| place.section == section) {
                Some(place)
                    if matches!(kind, RelocationKind::Relative | RelocationKind::Call | RelocationKind::Jump) =>
                {
                    return self.fill(section, fixup, from(offset, place));
                }
                _ => (kind, addend),
            },
            FixupKind::PaddedLeb128 { .. } => unreachable!("in machine code, every length is known"),
            FixupKind::Difference { base, size } => match (self.places[base.index()], target_place) {
                (Some(base), Some(place)) if base.section == place.section => {
                    return self.fill(section, fixup, from(base.offset, place));
                }
                (Some(base), _) if base.section == section && size == 4 => {
                    (RelocationKind::Relative, addend + offset as i64 - base.offset as i64)
                }
                _ => return Err(Error::new("the distance between two symbols in different sections is not constant")),
            },
        };
        self.sections[section.index()].relocations.push(Relocation { offset, kind, target, addend });
        Ok(())
    }

    fn fill(&mut self, section: SectionId, fixup: Fixup, value: i64) -> Result<(), Error> {
        let section = &mut self.sections[section.index()];
        let field = &mut section.bytes[fixup.offset as usize..][..fixup.kind.size()];
        let FixupKind::Relocation(kind) = fixup.kind else {
            field.copy_from_slice(&value.to_le_bytes()[..fixup.kind.size()]);
            return Ok(());
        };
        let word =
            (self.platform.patch)(kind, u32::from_le_bytes(std::array::from_fn(|index| field[index])), 0, value as u64);
        let too_large =
            || Error::new(format!("section '{}' is too large for the distances within it", section.header.name));
        field.copy_from_slice(&word.ok_or_else(too_large)?.to_le_bytes());
        Ok(())
    }
}
