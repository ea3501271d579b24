//! Builds DWARF debug information: the line table, and one compile unit with its types and declarations.
//!
//! In assembly text no offset is known, so there the assembler builds the line table from `.loc` directives.

mod calls;
mod declarations;
mod expression;
mod locations;
mod macros;
mod scopes;
mod spans;
mod split;
mod types;

use firth_ir::debug::{DebugInfo, DeclarationId, TypeId};
use firth_ir::{Handle, Position, Symbol, Table};
use gimli::write::{AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Sections, UnitEntryId};
use gimli::{DwAt, Encoding, Format, LineEncoding};
use object::elf;
use rustc_hash::FxHashMap;

use super::PRODUCER;
use super::dwarf_writer::{DwarfWriter, address};
use super::section::Section;
use super::unit::{Body, Definition, FixupKind, Piece, SectionId, SymbolId, Unit};
use crate::compiled::{Form, Home, LineRow, RelocationKind};

/// The number that assembly text gives to one of the module's source files. Number 0 is the main file.
pub fn file_number(file: u32) -> u32 {
    file + 1
}

struct Describer<'u> {
    unit: &'u Unit<'u>,
    info: &'u DebugInfo,
    form: Form,
    dwarf: DwarfUnit,
    /// The line table's entry for each source file, made when it is first used.
    files: Vec<Option<FileId>>,
    types: Table<TypeId, UnitEntryId>,
    homes: FxHashMap<DeclarationId, Home>,
    /// The labels to add, each with its piece and its offset. Their symbols follow the unit's.
    labels: Vec<(usize, u32)>,
    label_at: FxHashMap<(usize, u32), SymbolId>,
    abstract_functions: FxHashMap<Symbol, UnitEntryId>,
    abstract_parameters: FxHashMap<DeclarationId, UnitEntryId>,
    /// The declarations of the functions of other units that calls name.
    callees: FxHashMap<crate::compiled::Symbol, UnitEntryId>,
    /// The addresses that entries refer to by number, if they go into a file of their own.
    split_addresses: Option<split::Addresses>,
}

/// The contents of a debug section.
struct Written {
    id: gimli::SectionId,
    /// Whether it belongs in the `.dwo` file.
    is_split: bool,
    writer: DwarfWriter,
}

impl Unit<'_> {
    pub(super) fn dwarf_version(&self) -> u16 {
        self.options.dwarf_version.unwrap_or(5).clamp(2, 5)
    }

    /// Adds the debug sections for an object (`Form::Bytes`) or for assembly text, if they were asked for.
    pub(crate) fn add_debug_sections(&mut self, form: Form) {
        let Some(info) = self.debug_info else { return };
        let mut describer = Describer::new(self, info, form);
        describer.describe_unit();
        describer.describe_types();
        describer.describe_declarations();
        let sections = describer.write().expect("the debug information is well formed");

        for (piece, offset) in describer.labels {
            let label = self.add_temporary(Definition::Piece);
            self.pieces[piece].code.as_mut().expect("labels lie in code").labels.push((offset, label));
        }
        let mut starts = Vec::new();
        for Written { id, is_split, mut writer } in sections {
            let body = writer.take(|id| self.debug_section_start(id, &mut starts));
            if body.size > 0 && (form, id) != (Form::Text, gimli::SectionId::DebugLine) {
                let section = if is_split { self.section(split::section(id)) } else { self.debug_section(id) };
                self.add_debug_data(section, body);
            }
        }
    }

    fn add_debug_data(&mut self, section: SectionId, mut body: Body<'static>) {
        for fixup in body.fixups.iter_mut().filter(|fixup| self.symbol(fixup.target).kind == elf::STT_TLS) {
            fixup.kind = FixupKind::Relocation(RelocationKind::TlsModuleOffset);
        }
        self.add_data(section, 1, body);
    }

    fn debug_section(&mut self, id: gimli::SectionId) -> SectionId {
        self.section(match id {
            gimli::SectionId::DebugStr => Section::metadata_strings(id.name()),
            _ => Section::metadata(id.name()),
        })
    }

    fn debug_section_start(&mut self, id: gimli::SectionId, known: &mut Vec<(gimli::SectionId, SymbolId)>) -> SymbolId {
        if let Some(&(_, start)) = known.iter().find(|entry| entry.0 == id) {
            return start;
        }
        let section = self.debug_section(id);
        let start = self.add_temporary(Definition::SectionStart(section));
        known.push((id, start));
        start
    }
}

impl<'u> Describer<'u> {
    fn new(unit: &'u Unit<'u>, info: &'u DebugInfo, form: Form) -> Self {
        let encoding = Encoding { format: Format::Dwarf32, version: unit.dwarf_version(), address_size: 8 };
        let mut dwarf = DwarfUnit::new(encoding);
        let (directory, main) = (path(unit.sources.directory), path(unit.sources.main));
        // Valgrind takes file 0 for no file. Spelling its directory otherwise gives the main file a second number.
        let slash = if unit.sources.directory.is_empty() { "./" } else { "/" };
        let respelled = Some(path(&format!("{}{slash}", unit.sources.directory)));
        dwarf.unit.line_program = LineProgram::new(encoding, LineEncoding::default(), directory, respelled, main, None);
        let files = vec![None; unit.sources.files.len()];
        let homes = unit.functions().flat_map(|(_, code)| code.homes.iter().copied()).collect();
        let (types, labels, label_at, abstract_functions, abstract_parameters, callees) = Default::default();
        Self {
            unit,
            info,
            form,
            dwarf,
            files,
            types,
            homes,
            labels,
            label_at,
            abstract_functions,
            abstract_parameters,
            callees,
            split_addresses: unit
                .options
                .split_debug_file
                .as_ref()
                .filter(|_| encoding.version >= 4)
                .map(|_| Default::default()),
        }
    }

    fn write(&mut self) -> gimli::write::Result<Vec<Written>> {
        let macros = (!self.info.macros.is_empty()).then(|| self.describe_macros()).transpose()?;
        let (is_split, mut written) = (self.split_addresses.is_some(), Vec::new());
        if let Some(addresses) = self.split_addresses.take() {
            let file = self.unit.options.split_debug_file.as_deref().unwrap_or_default();
            written = split::write(&mut self.dwarf, addresses, file)?;
        } else {
            let mut sections = Sections::new(DwarfWriter::new());
            self.dwarf.write(&mut sections)?;
            let Ok(()) = sections.for_each_mut(|id, writer| {
                written.push(Written { id, is_split, writer: std::mem::replace(writer, DwarfWriter::new()) });
                Ok::<(), std::convert::Infallible>(())
            });
        }
        written.extend(macros.map(|(id, writer)| Written { id, is_split, writer }));
        Ok(written)
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: u64) {
        self.set(entry, attribute, AttributeValue::Udata(number));
    }

    fn set_flag(&mut self, entry: UnitEntryId, attribute: DwAt, holds: bool) {
        if holds {
            self.set(entry, attribute, AttributeValue::FlagPresent);
        }
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        if !text.is_empty() {
            let text = self.dwarf.strings.add(text.replace('\0', ""));
            self.set(entry, attribute, AttributeValue::StringRef(text));
        }
    }

    fn set_position(&mut self, entry: UnitEntryId, position: Position) {
        if position.is_known() {
            self.set_file(entry, gimli::DW_AT_decl_file, position);
            self.set_number(entry, gimli::DW_AT_decl_line, position.line().into());
        }
    }

    fn set_file(&mut self, entry: UnitEntryId, attribute: DwAt, position: Position) {
        let file = position.file().index() as u32;
        let file = match self.form {
            Form::Bytes => AttributeValue::FileIndex(Some(self.file(file))),
            Form::Text => AttributeValue::Udata(file_number(file).into()),
        };
        self.set(entry, attribute, file);
    }

    fn file(&mut self, file: u32) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self.files[file as usize].get_or_insert_with(|| {
            program.add_file(path(self.unit.sources.files[file as usize]), program.default_directory(), None)
        })
    }

    fn describe_unit(&mut self) {
        let (root, unit) = (self.dwarf.unit.root(), self.unit);
        let flags = unit.options.flags_in_debug_info.as_deref().unwrap_or_default();
        self.set_text(root, gimli::DW_AT_producer, format!("{PRODUCER} {flags}").trim_end());
        let language = if unit.dwarf_version() >= 5 { gimli::DW_LANG_C11 } else { gimli::DW_LANG_C99 };
        self.set_number(root, gimli::DW_AT_language, language.0.into());
        self.set_text(root, gimli::DW_AT_name, unit.sources.main);
        self.set_text(root, gimli::DW_AT_comp_dir, unit.sources.directory);
        let functions = unit.pieces.iter().enumerate().filter(|(_, piece)| piece.code.is_some());
        self.set_ranges(root, functions.map(|(index, piece)| (index, 0..piece.body.size as u32)));
        match self.form {
            Form::Bytes => (0..unit.pieces.len()).for_each(|piece| self.add_line_sequences(piece)),
            // The assembler's table replaces ours, but the unit refers to one only if ours is not empty.
            Form::Text => self.dwarf.unit.line_program.end_sequence(0),
        }
    }

    fn add_line_sequences(&mut self, piece: usize) {
        let Piece { code: Some(code), body, .. } = &self.unit.pieces[piece] else { return };
        for stretch in code.stretches(0..body.size as u32) {
            let [first, end] = [stretch.start, stretch.end].map(|at| code.lines.partition_point(|row| row.offset < at));
            if first < end {
                let start = if stretch.start == 0 { code.start } else { self.label(piece, stretch.start) };
                self.add_line_sequence(start, stretch, &code.lines[first..end]);
            }
        }
    }

    fn add_line_sequence(&mut self, start: SymbolId, stretch: std::ops::Range<u32>, lines: &[LineRow]) {
        self.dwarf.unit.line_program.begin_sequence(Some(address(start)));
        for line in lines {
            let file = self.file(line.file);
            let program = &mut self.dwarf.unit.line_program;
            let row = program.row();
            row.address_offset = (line.offset - stretch.start).into();
            row.file = file;
            row.line = line.line.into();
            row.column = line.column.into();
            row.is_statement = line.is_statement;
            row.prologue_end = line.ends_prologue;
            program.generate_row();
        }
        self.dwarf.unit.line_program.end_sequence(stretch.len() as u64);
    }
}

fn path(name: &str) -> LineString {
    let name = name.replace('\0', "");
    LineString::String(if name.is_empty() { ".".into() } else { name.into() })
}
