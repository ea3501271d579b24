//! The table of macros: a header, and then an entry for each step of their history (DWARF 5, 6.3).
//!
//! Earlier versions have the same entries in another section, without the header.

use firth_ir::debug::MacroStep;
use firth_ir::{FileId, Handle};
use gimli::write::{AttributeValue, Result, Writer};
use gimli::{DebugMacinfoOffset, DebugMacroOffset, DwMacro, SectionId};

use super::{Describer, file_number};
use crate::compiled::Form;
use crate::object::dwarf_writer::DwarfWriter;

/// The flag that says that the header refers to the line table, whose numbers for files the entries use.
const HAS_LINE_TABLE: u8 = 2;

impl Describer<'_> {
    /// Makes the unit refer to its table of macros, and gives that with its section.
    pub(super) fn describe_macros(&mut self) -> Result<(SectionId, DwarfWriter)> {
        let (root, mut table) = (self.dwarf.unit.root(), DwarfWriter::new());
        let section = if self.unit.dwarf_version() >= 5 {
            self.set(root, gimli::DW_AT_macros, AttributeValue::DebugMacroRef(DebugMacroOffset(0)));
            table.write_u16(5)?;
            table.write_u8(HAS_LINE_TABLE)?;
            match self.split_addresses {
                Some(_) => table.write_u32(0)?,
                None => table.write_offset(0, SectionId::DebugLine, 4)?,
            }
            SectionId::DebugMacro
        } else {
            self.set(root, gimli::DW_AT_macro_info, AttributeValue::DebugMacinfoRef(DebugMacinfoOffset(0)));
            SectionId::DebugMacinfo
        };
        for step in &self.info.macros {
            match *step {
                MacroStep::Enter { line, file } => {
                    table.write_u8(gimli::DW_MACRO_start_file.0)?;
                    table.write_uleb128(line.into())?;
                    table.write_uleb128(self.number_in_line_table(file))?;
                }
                MacroStep::Leave => table.write_u8(gimli::DW_MACRO_end_file.0)?,
                MacroStep::Define { line, ref text } => write_change(&mut table, gimli::DW_MACRO_define, line, text)?,
                MacroStep::Undefine { line, ref text } => write_change(&mut table, gimli::DW_MACRO_undef, line, text)?,
            }
        }
        table.write_u8(0)?;
        Ok((section, table))
    }

    fn number_in_line_table(&mut self, file: FileId) -> u64 {
        if self.form == Form::Text {
            return file_number(file.index() as u32).into();
        }
        let entry = self.file(file.index() as u32);
        let earlier = self.dwarf.unit.line_program.files().take_while(|other| other.0 != entry).count();
        earlier as u64 + u64::from(self.unit.dwarf_version() < 5)
    }
}

fn write_change(table: &mut DwarfWriter, kind: DwMacro, line: u32, text: &str) -> Result<()> {
    table.write_u8(kind.0)?;
    table.write_uleb128(line.into())?;
    table.write(text.replace('\0', "").as_bytes())?;
    table.write_u8(0)
}
