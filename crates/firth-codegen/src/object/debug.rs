//! Builds DWARF 5 debug information: the line table, and a compile unit that lists the functions.
//!
//! In assembly text no offset is known, so there the assembler builds the line table from `.loc` directives, and
//! every range is given by two labels.

use gimli::write::{AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Range, RangeList, Sections};
use gimli::{Encoding, Format, LineEncoding};

use super::PRODUCER;
use super::dwarf_writer::{DwarfWriter, address};
use super::section::Section;
use super::unit::{Binding, Code, Definition, Piece, SectionId, Unit};
use crate::compiled::Form;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 5, address_size: 8 };

/// The number that assembly text gives to one of the module's source files. Number 0 is the main file.
pub fn file_number(file: u32) -> u32 {
    file + 1
}

struct Describer<'u, 'a> {
    unit: &'u Unit<'a>,
    form: Form,
    dwarf: DwarfUnit,
    /// The line table's entry for each source file, made when it is first used.
    files: Vec<Option<FileId>>,
}

impl Unit<'_> {
    /// Adds the debug sections for an object (`Form::Bytes`) or for assembly text, if they were asked for.
    pub(super) fn add_debug_sections(&mut self, form: Form) {
        if !self.debug_info {
            return;
        }
        let mut describer = Describer::new(self, form);
        describer.describe_unit();
        for (piece, code) in self.functions() {
            describer.describe_function(piece, code);
        }
        let mut sections = Sections::new(DwarfWriter::new());
        describer.dwarf.write(&mut sections).expect("the debug information is well formed");

        let mut starts = Vec::new();
        let Ok(()) = sections.for_each_mut(|id, writer| {
            let body = writer.take(|id| {
                starts.iter().find(|&&(known, _)| known == id).map(|&(_, start)| start).unwrap_or_else(|| {
                    let section = self.debug_section(id);
                    let start = self.add_temporary(Definition::SectionStart(section));
                    starts.push((id, start));
                    start
                })
            });
            if body.size > 0 && (form, id) != (Form::Text, gimli::SectionId::DebugLine) {
                let section = self.debug_section(id);
                self.add_data(section, 1, body);
            }
            Ok::<(), std::convert::Infallible>(())
        });
    }

    fn debug_section(&mut self, id: gimli::SectionId) -> SectionId {
        self.section(match id {
            gimli::SectionId::DebugStr | gimli::SectionId::DebugLineStr => Section::metadata_strings(id.name()),
            _ => Section::metadata(id.name()),
        })
    }
}

impl<'u, 'a> Describer<'u, 'a> {
    fn new(unit: &'u Unit<'a>, form: Form) -> Self {
        let mut dwarf = DwarfUnit::new(ENCODING);
        let (directory, main) = (path(unit.sources.directory), path(unit.sources.main));
        dwarf.unit.line_program = LineProgram::new(ENCODING, LineEncoding::default(), directory, None, main, None);
        Self { unit, form, dwarf, files: vec![None; unit.sources.files.len()] }
    }

    fn string(&mut self, text: &str) -> AttributeValue {
        AttributeValue::StringRef(self.dwarf.strings.add(text))
    }

    fn file(&mut self, file: u32) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self.files[file as usize].get_or_insert_with(|| {
            program.add_file(path(self.unit.sources.files[file as usize]), program.default_directory(), None)
        })
    }

    fn file_attribute(&mut self, file: u32) -> AttributeValue {
        match self.form {
            Form::Bytes => AttributeValue::FileIndex(Some(self.file(file))),
            Form::Text => AttributeValue::Udata(file_number(file).into()),
        }
    }

    fn describe_unit(&mut self) {
        let sources = &self.unit.sources;
        let ranges: Vec<_> = (self.unit.functions())
            .map(|(_, code)| Range::StartEnd { begin: address(code.start), end: address(code.end) })
            .collect();
        let mut attributes = vec![
            (gimli::DW_AT_producer, self.string(PRODUCER)),
            (gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11)),
            (gimli::DW_AT_name, self.string(sources.main)),
            (gimli::DW_AT_comp_dir, self.string(sources.directory)),
        ];
        if !ranges.is_empty() {
            let ranges = self.dwarf.unit.ranges.add(RangeList(ranges));
            attributes.push((gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges)));
        }
        let root = self.dwarf.unit.root();
        for (name, value) in attributes {
            self.dwarf.unit.get_mut(root).set(name, value);
        }
    }

    fn describe_function(&mut self, piece: &Piece, code: &Code) {
        let symbol = self.unit.symbol(piece.symbol);
        let mut attributes = vec![
            (gimli::DW_AT_name, self.string(symbol.name)),
            (gimli::DW_AT_low_pc, AttributeValue::Address(address(code.start))),
            (gimli::DW_AT_high_pc, AttributeValue::Address(address(code.end))),
        ];
        if matches!(symbol.binding, Binding::Global | Binding::Weak) {
            attributes.push((gimli::DW_AT_external, AttributeValue::FlagPresent));
        }
        if let Some(first) = code.lines.first() {
            attributes.push((gimli::DW_AT_decl_file, self.file_attribute(first.file)));
            attributes.push((gimli::DW_AT_decl_line, AttributeValue::Udata(first.line.into())));
            self.add_line_sequence(piece, code);
        }
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        for (name, value) in attributes {
            self.dwarf.unit.get_mut(entry).set(name, value);
        }
    }

    /// For text the sequence is empty and is thrown away: it only makes the unit refer to a line table.
    fn add_line_sequence(&mut self, piece: &Piece, code: &Code) {
        self.dwarf.unit.line_program.begin_sequence(Some(address(code.start)));
        let lines = if self.form == Form::Bytes { &code.lines[..] } else { &[] };
        for line in lines {
            let file = self.file(line.file);
            let program = &mut self.dwarf.unit.line_program;
            let row = program.row();
            row.address_offset = line.offset.into();
            row.file = file;
            row.line = line.line.into();
            row.column = line.column.into();
            row.is_statement = line.is_statement;
            row.prologue_end = line.ends_prologue;
            program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(piece.body.size);
    }
}

fn path(name: &str) -> LineString {
    LineString::String(if name.is_empty() { "." } else { name }.into())
}
