//! Writes a unit in two parts, so that the linker need not copy most of it (DWARF 5, appendix F).
//!
//! ```text
//! the object:  a skeleton entry, the line table, a table of addresses
//!                 │ the file's name, and a hash            ▲ an index
//!                 ▼                                        │
//! NAME.dwo:    all other entries, with their strings and lists
//! ```
//!
//! The second part has no relocations. Its sections are excluded from links, and `objcopy` can move them to their file.
//! DWARF 4 has the same scheme as an extension of GNU's, under other numbers. `gimli` holds the entries, but can write
//! neither.

mod entries;
mod lists;

use std::hash::{BuildHasher, Hash};

use gimli::write::{Address, AttributeValue, DebugLine, DwarfUnit, Result, UnitEntryId, Writer};
use gimli::{DwAt, SectionId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::entries::{Entries, Field};
use super::Written;
use crate::object::dwarf_writer::DwarfWriter;
use crate::object::section::Section;

/// The attributes of the unit that a debugger needs before it opens the other file.
const OF_SKELETON: [DwAt; 4] = [gimli::DW_AT_comp_dir, gimli::DW_AT_low_pc, gimli::DW_AT_high_pc, gimli::DW_AT_ranges];
const ADDRESS_BYTES: u8 = 8;

/// The section of the `.dwo` file that stands for `id`.
pub(super) fn section(id: SectionId) -> Section {
    let name = id.dwo_name().expect("only such sections are split off");
    Section { flags: object::elf::SHF_EXCLUDE, ..Section::metadata(name) }
}

/// Values that are referred to by their numbers.
pub(super) struct Numbered<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, u64>,
}

pub(super) type Addresses = Numbered<Address>;

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Numbered { values: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    pub fn index(&mut self, value: T) -> u64 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u64 - 1
        })
    }
}

/// A section that starts with its length and its version, and then with `header`. In DWARF 4 it has none of those.
struct Table {
    writer: DwarfWriter,
    start: usize,
}

impl Table {
    fn new(version: u16, header: &[u8]) -> Result<Table> {
        let mut writer = DwarfWriter::new();
        if version >= 5 {
            writer.write_u32(0)?;
            writer.write_u16(version)?;
            writer.write(header)?;
        }
        Ok(Table { start: writer.len(), writer })
    }

    /// The section, which is empty if it has no more than its header.
    fn finish(mut self) -> Result<DwarfWriter> {
        if self.writer.len() == self.start {
            return Ok(DwarfWriter::new());
        }
        if self.start > 0 {
            self.writer.write_udata_at(0, self.writer.len() as u64 - 4, 4)?;
        }
        Ok(self.writer)
    }
}

struct Splitter<'a> {
    dwarf: &'a DwarfUnit,
    version: u16,
    files: FxHashMap<gimli::write::FileId, u64>,
    addresses: Addresses,
    strings: Numbered<&'a [u8]>,
    locations: Table,
    /// The skeleton's ranges, and those of the other entries. DWARF 4 keeps all in the first.
    ranges: [Table; 2],
}

/// All sections but that of the macros. Expressions already refer to `addresses`, and `file` will hold the second part.
pub(super) fn write(dwarf: &mut DwarfUnit, addresses: Addresses, file: &str) -> Result<Vec<Written>> {
    let (mut lines, version) = (DebugLine(DwarfWriter::new()), dwarf.unit.version());
    dwarf.unit.line_program.write(&mut lines, dwarf.unit.encoding(), &mut dwarf.line_strings, &mut dwarf.strings)?;
    let files = dwarf.unit.line_program.files().map(|file| file.0).zip(u64::from(version < 5)..).collect();
    let lists = || Table::new(version, &[ADDRESS_BYTES, 0, 0, 0, 0, 0]);
    let (locations, ranges, strings) = (lists()?, [lists()?, lists()?], Numbered::default());
    let mut splitter = Splitter { dwarf, version, files, addresses, strings, locations, ranges };

    let mut rest = Entries::new(version, gimli::DW_UT_split_compile)?;
    splitter.write_tree(&mut rest)?;
    let id = FxBuildHasher.hash_one((rest.bytes(), &splitter.strings.values, file));
    let mut addresses = Table::new(version, &[ADDRESS_BYTES, 0])?;
    let [skeleton, skeleton_abbreviations] = splitter.skeleton(file, addresses.start)?.finish(id)?;
    let [rest, abbreviations] = rest.finish(id)?;
    splitter.addresses.values.iter().try_for_each(|&it| addresses.writer.write_address(it, ADDRESS_BYTES))?;
    let [strings, string_offsets] = splitter.string_tables()?;

    let [own_ranges, other_ranges] = splitter.ranges;
    let [ranges, locations] = match version {
        5.. => [SectionId::DebugRngLists, SectionId::DebugLocLists],
        _ => [SectionId::DebugRanges, SectionId::DebugLoc],
    };
    let sections = [
        (SectionId::DebugInfo, false, skeleton),
        (SectionId::DebugAbbrev, false, skeleton_abbreviations),
        (SectionId::DebugLine, false, lines.0),
        (SectionId::DebugAddr, false, addresses.finish()?),
        (ranges, false, own_ranges.finish()?),
        (SectionId::DebugInfo, true, rest),
        (SectionId::DebugAbbrev, true, abbreviations),
        (SectionId::DebugStr, true, strings),
        (SectionId::DebugStrOffsets, true, string_offsets),
        (ranges, true, other_ranges.finish()?),
        (locations, true, splitter.locations.finish()?),
    ];
    Ok(sections.into_iter().map(|(id, is_split, writer)| Written { id, is_split, writer }).collect())
}

impl<'a> Splitter<'a> {
    /// Writes all entries, each before its children.
    fn write_tree(&mut self, out: &mut Entries) -> Result<()> {
        let unit = &self.dwarf.unit;
        // `None` ends a list of children.
        let mut pending: Vec<Option<UnitEntryId>> = vec![Some(unit.root())];
        while let Some(next) = pending.pop() {
            let Some(entry) = next.map(|id| unit.get(id)) else {
                out.end_children()?;
                continue;
            };
            let is_root = entry.parent().is_none();
            let mut fields = Vec::new();
            for attribute in entry.attrs().filter(|it| !(is_root && OF_SKELETON.contains(&it.name()))) {
                fields.push((attribute.name(), self.field(attribute.get(), false)?));
            }
            fields.extend((is_root && self.version < 5).then_some((gimli::DW_AT_GNU_dwo_id, Field::UnitId)));
            let has_children = entry.children().len() > 0;
            out.add(entry.id(), entry.tag(), has_children, &fields)?;
            pending.extend(has_children.then_some(None));
            pending.extend(entry.children().rev().copied().map(Some));
        }
        Ok(())
    }

    fn skeleton(&mut self, file: &'a str, first_address: usize) -> Result<Entries> {
        let root = self.dwarf.unit.get(self.dwarf.unit.root());
        let (tag, name, base) = match self.version {
            5.. => (gimli::DW_TAG_skeleton_unit, gimli::DW_AT_dwo_name, gimli::DW_AT_addr_base),
            _ => (gimli::DW_TAG_compile_unit, gimli::DW_AT_GNU_dwo_name, gimli::DW_AT_GNU_addr_base),
        };
        let mut fields = vec![
            (name, Field::Text(file.as_bytes())),
            (gimli::DW_AT_stmt_list, Field::Linked(SectionId::DebugLine, 0)),
            (base, Field::Linked(SectionId::DebugAddr, first_address)),
        ];
        if self.version < 5 {
            fields.push((gimli::DW_AT_GNU_dwo_id, Field::UnitId));
            fields.push((gimli::DW_AT_GNU_ranges_base, Field::Linked(SectionId::DebugRanges, 0)));
        }
        for attribute in root.attrs().filter(|attribute| OF_SKELETON.contains(&attribute.name())) {
            fields.push((attribute.name(), self.field(attribute.get(), true)?));
        }
        let mut entries = Entries::new(self.version, gimli::DW_UT_skeleton)?;
        entries.add(root.id(), tag, false, &fields)?;
        Ok(entries)
    }

    fn field(&mut self, value: &'a AttributeValue, in_skeleton: bool) -> Result<Field<'a>> {
        let dwarf = self.dwarf;
        Ok(match *value {
            AttributeValue::FlagPresent => Field::Flag,
            AttributeValue::Udata(number) => Field::Unsigned(number),
            AttributeValue::Sdata(number) => Field::Signed(number),
            AttributeValue::FileIndex(Some(file)) => Field::Unsigned(self.files[&file]),
            AttributeValue::UnitRef(entry) => Field::Entry(entry),
            AttributeValue::Exprloc(ref expression) => Field::Expression(lists::bytes(expression)),
            AttributeValue::StringRef(text) if in_skeleton => Field::Text(dwarf.strings.get(text)),
            AttributeValue::StringRef(text) => Field::TextIndex(self.strings.index(dwarf.strings.get(text))),
            AttributeValue::Address(address) if in_skeleton => Field::Address(address),
            AttributeValue::Address(address) => Field::AddressIndex(self.addresses.index(address)),
            AttributeValue::RangeListRef(list) => self.write_ranges(dwarf.unit.ranges.get(list), in_skeleton)?,
            AttributeValue::LocationListRef(list) => self.write_locations(dwarf.unit.locations.get(list))?,
            AttributeValue::DebugMacroRef(offset) => Field::Offset(offset.0),
            AttributeValue::DebugMacinfoRef(offset) => Field::Offset(offset.0),
            _ => unreachable!("no entry has an attribute such as {value:?}"),
        })
    }

    fn string_tables(&self) -> Result<[DwarfWriter; 2]> {
        let (mut strings, mut offsets) = (DwarfWriter::new(), Table::new(self.version, &[0, 0])?);
        for text in &self.strings.values {
            offsets.writer.write_udata(strings.len() as u64, 4)?;
            strings.write(text)?;
            strings.write_u8(0)?;
        }
        Ok([strings, offsets.finish()?])
    }
}
