//! The entries of one part of a split unit, and their abbreviations.

use gimli::write::{Address, Result, UnitEntryId, Writer};
use gimli::{DwAt, DwForm, DwTag, DwUt, SectionId};
use rustc_hash::FxHashMap;

use super::{ADDRESS_BYTES, Numbered};
use crate::object::dwarf_writer::DwarfWriter;

/// The value of an attribute, in the form that it is written in.
pub enum Field<'a> {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Expression(&'a [u8]),
    Entry(UnitEntryId),
    Text(&'a [u8]),
    TextIndex(u64),
    Address(Address),
    AddressIndex(u64),
    /// An offset in a section that no linker adds to.
    Offset(usize),
    /// An offset in this object's share of a section.
    Linked(SectionId, usize),
    /// The hash by which the two parts know each other.
    UnitId,
}

impl Field<'_> {
    fn form(&self, version: u16) -> DwForm {
        match self {
            Field::Flag => gimli::DW_FORM_flag_present,
            Field::Unsigned(_) => gimli::DW_FORM_udata,
            Field::Signed(_) => gimli::DW_FORM_sdata,
            Field::Expression(_) => gimli::DW_FORM_exprloc,
            Field::Entry(_) => gimli::DW_FORM_ref4,
            Field::Text(_) => gimli::DW_FORM_string,
            Field::TextIndex(_) if version < 5 => gimli::DW_FORM_GNU_str_index,
            Field::TextIndex(_) => gimli::DW_FORM_strx,
            Field::Address(_) => gimli::DW_FORM_addr,
            Field::AddressIndex(_) if version < 5 => gimli::DW_FORM_GNU_addr_index,
            Field::AddressIndex(_) => gimli::DW_FORM_addrx,
            Field::Offset(_) | Field::Linked(..) => gimli::DW_FORM_sec_offset,
            Field::UnitId => gimli::DW_FORM_data8,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Abbreviation {
    tag: DwTag,
    has_children: bool,
    attributes: Vec<(DwAt, DwForm)>,
}

pub struct Entries {
    version: u16,
    out: DwarfWriter,
    abbreviations: Numbered<Abbreviation>,
    offsets: FxHashMap<UnitEntryId, usize>,
    /// The fields that are filled in last: those that refer to entries, and the unit's hash.
    references: Vec<(usize, UnitEntryId)>,
    id_offset: usize,
}

impl Entries {
    pub fn new(version: u16, kind: DwUt) -> Result<Entries> {
        let (abbreviations, offsets, references) = Default::default();
        let mut unit = Entries { version, out: DwarfWriter::new(), abbreviations, offsets, references, id_offset: 0 };
        let abbreviations =
            if kind == gimli::DW_UT_skeleton { Field::Linked(SectionId::DebugAbbrev, 0) } else { Field::Offset(0) };
        unit.out.write_u32(0)?;
        unit.out.write_u16(version)?;
        if version >= 5 {
            unit.out.write(&[kind.0, ADDRESS_BYTES])?;
            unit.write(&abbreviations)?;
            unit.write(&Field::UnitId)?;
        } else {
            unit.write(&abbreviations)?;
            unit.out.write_u8(ADDRESS_BYTES)?;
        }
        Ok(unit)
    }

    /// What has been written so far.
    pub fn bytes(&self) -> &[u8] {
        self.out.bytes()
    }

    pub fn add(&mut self, id: UnitEntryId, tag: DwTag, has_children: bool, fields: &[(DwAt, Field)]) -> Result<()> {
        let attributes = fields.iter().map(|(name, field)| (*name, field.form(self.version))).collect();
        self.offsets.insert(id, self.out.len());
        self.out.write_uleb128(1 + self.abbreviations.index(Abbreviation { tag, has_children, attributes }))?;
        fields.iter().try_for_each(|(_, field)| self.write(field))
    }

    pub fn end_children(&mut self) -> Result<()> {
        self.out.write_u8(0)
    }

    fn write(&mut self, field: &Field) -> Result<()> {
        let out = &mut self.out;
        match *field {
            Field::Flag => Ok(()),
            Field::Unsigned(number) | Field::TextIndex(number) | Field::AddressIndex(number) => {
                out.write_uleb128(number)
            }
            Field::Signed(number) => out.write_sleb128(number),
            Field::Expression(bytes) => out.write_uleb128(bytes.len() as u64).and_then(|()| out.write(bytes)),
            Field::Text(bytes) => out.write(bytes).and_then(|()| out.write_u8(0)),
            Field::Address(address) => out.write_address(address, ADDRESS_BYTES),
            Field::Offset(offset) => out.write_udata(offset as u64, 4),
            Field::Linked(section, offset) => out.write_offset(offset, section, 4),
            Field::Entry(entry) => {
                self.references.push((out.len(), entry));
                out.write_u32(0)
            }
            Field::UnitId => {
                self.id_offset = out.len();
                out.write_u64(0)
            }
        }
    }

    /// The sections of the entries and of the abbreviations.
    pub fn finish(mut self, id: u64) -> Result<[DwarfWriter; 2]> {
        self.out.write_udata_at(0, self.out.len() as u64 - 4, 4)?;
        self.out.write_u64_at(self.id_offset, id)?;
        for (offset, entry) in self.references {
            self.out.write_udata_at(offset, self.offsets[&entry] as u64, 4)?;
        }
        let mut table = DwarfWriter::new();
        for (Abbreviation { tag, has_children, attributes }, code) in self.abbreviations.values.into_iter().zip(1..) {
            let pairs = attributes.into_iter().flat_map(|(name, form)| [name.0, form.0]).map(u64::from);
            let mut numbers = [code, tag.0.into(), has_children.into()].into_iter().chain(pairs).chain([0, 0]);
            numbers.try_for_each(|number| table.write_uleb128(number))?;
        }
        table.write_u8(0)?;
        Ok([self.out, table])
    }
}
