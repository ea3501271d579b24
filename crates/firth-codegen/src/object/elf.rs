//! Writes a relocatable ELF object.

use std::borrow::Cow;

use object::Endianness;
use object::elf;
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};

use super::PRODUCER;
use super::image::{FilledSection, Image, Relocation};
use super::section::Section;
use super::unit::{Binding, Body, Definition, SectionId, SymbolId, Unit};
use crate::Error;
use crate::compiled::{Form, RelocationKind};

impl Unit<'_> {
    /// The object file of a unit that needs no assembler.
    pub fn into_object(mut self) -> Result<Vec<u8>, Error> {
        self.add_debug_sections(Form::Bytes);
        let (source, options) = (self.sources.file_name(), self.options);
        if !options.no_identification {
            let comment = self.section(Section::metadata_strings(".comment"));
            self.add_data(comment, 1, Body::new(format!("\0{PRODUCER}\0").into_bytes(), Vec::new()));
        }
        let mut image = Image::new(self)?;
        if options.compress_debug_info {
            image.sections.iter_mut().filter(|section| section.header.name.starts_with(".debug_")).for_each(compress);
        }
        write(&image, &SymbolTable::new(&image, source))
            .map_err(|error| Error::new(format!("cannot write the object file: {error}")))
    }
}

/// Puts a compression header and a zlib stream in place of a section's bytes, if those are shorter.
fn compress(section: &mut FilledSection) {
    const LEVEL: u8 = 6;
    let mut bytes = [elf::ELFCOMPRESS_ZLIB.0.into(), section.size, section.align].map(u64::to_le_bytes).concat();
    bytes.extend(miniz_oxide::deflate::compress_to_vec_zlib(&section.bytes, LEVEL));
    if bytes.len() < section.bytes.len() && !section.header.has(elf::SHF_ALLOC) {
        section.header.flags |= elf::SHF_COMPRESSED;
        (section.size, section.align, section.bytes) = (bytes.len() as u64, 8, bytes);
    }
}

/// A row of the symbol table.
struct Entry<'a> {
    name: Cow<'a, str>,
    info: elf::SymbolInfo,
    visibility: elf::SymbolVisibility,
    /// The section, or else the special number that stands for none.
    section: Result<SectionId, elf::SymbolSection>,
    value: u64,
    size: u64,
}

impl<'a> Entry<'a> {
    fn local(name: &'a str, kind: elf::SymbolType, section: Result<SectionId, elf::SymbolSection>) -> Self {
        let info = elf::STB_LOCAL | kind;
        Self { name: name.into(), info, visibility: elf::STV_DEFAULT, section, value: 0, size: 0 }
    }

    fn new(image: &'a Image, id: SymbolId) -> Self {
        let symbol = &image.symbols[id.index()];
        let (section, value, size) = match (image.places[id.index()], symbol.definition) {
            (Some(place), _) => (Ok(place.section), place.offset, place.size),
            (None, Definition::Common { size, align }) => (Err(elf::SHN_COMMON), align, size),
            (None, _) => (Err(elf::SHN_UNDEF), 0, 0),
        };
        let is_undefined = section == Err(elf::SHN_UNDEF);
        let kind = if is_undefined && symbol.kind != elf::STT_TLS { elf::STT_NOTYPE } else { symbol.kind };
        let binding = match symbol.binding {
            Binding::Weak => elf::STB_WEAK,
            _ if is_local(image, id) => elf::STB_LOCAL,
            _ => elf::STB_GLOBAL,
        };
        let name = match symbol.binding {
            Binding::Temporary => format!(".L{}", id.0).into(),
            _ => Cow::Borrowed(symbol.name),
        };
        Self { name, info: binding | kind, visibility: symbol.visibility, section, value, size }
    }
}

fn is_local(image: &Image, id: SymbolId) -> bool {
    matches!(image.symbols[id.index()].binding, Binding::Temporary | Binding::Local)
        && image.places[id.index()].is_some()
}

/// The section and addend that can replace a relocation's target, which spares labels a row in the table.
/// The linker moves the pieces of a merged section, and it needs the symbol to tell which one is meant.
fn section_relative(image: &Image, relocation: &Relocation) -> Option<(SectionId, i64)> {
    use RelocationKind::{Absolute32, Absolute32Signed, Absolute64, Call, Jump, Page, PageOffset, PageSum, Relative};
    let place = image.fixed_place(relocation.target)?;
    let is_start = matches!(image.symbols[relocation.target.index()].definition, Definition::SectionStart(_));
    let is_direct = matches!(
        relocation.kind,
        Absolute64 | Absolute32 | Absolute32Signed | Relative | Call | Jump | Page | PageSum | PageOffset(_)
    );
    (is_start || is_direct && !image.sections[place.section.index()].header.has(elf::SHF_MERGE))
        .then(|| (place.section, relocation.addend.wrapping_add(place.offset as i64)))
}

/// The source file, each section, the local symbols and then the others, as ELF asks.
struct SymbolTable<'a> {
    entries: Vec<Entry<'a>>,
    /// The index in the file of each symbol that has a row. The file's table starts with a null row.
    indices: Vec<u32>,
    first_global: u32,
}

impl<'a> SymbolTable<'a> {
    const FIRST_SECTION: u32 = 2;

    fn new(image: &'a Image, source: &'a str) -> Self {
        let mut has_row: Vec<bool> = image.symbols.iter().map(|symbol| symbol.is_always_listed()).collect();
        for relocation in image.sections.iter().flat_map(|section| &section.relocations) {
            has_row[relocation.target.index()] |= section_relative(image, relocation).is_none();
        }
        let mut entries = vec![Entry::local(source, elf::STT_FILE, Err(elf::SHN_ABS))];
        let sections = (0..image.sections.len() as u32).map(SectionId);
        entries.extend(sections.clone().map(|section| Entry::local("", elf::STT_SECTION, Ok(section))));
        let code = sections.filter(|section| image.sections[section.index()].header.has(elf::SHF_EXECINSTR));
        entries.extend(
            code.filter_map(|section| Some(Entry::local(image.platform.code_symbol?, elf::STT_NOTYPE, Ok(section)))),
        );

        let rows = (0..image.symbols.len() as u32).map(SymbolId).filter(|id| has_row[id.index()]);
        let (locals, globals): (Vec<_>, Vec<_>) = rows.partition(|&id| is_local(image, id));
        let first_global = (1 + entries.len() + locals.len()) as u32;
        let mut indices = vec![0; image.symbols.len()];
        for id in locals.into_iter().chain(globals) {
            entries.push(Entry::new(image, id));
            indices[id.index()] = entries.len() as u32;
        }
        Self { entries, indices, first_global }
    }

    fn relocation(&self, image: &Image, relocation: &Relocation) -> Rel {
        let (r_sym, r_addend) = match section_relative(image, relocation) {
            Some((section, addend)) => (Self::FIRST_SECTION + section.0, addend),
            None => (self.indices[relocation.target.index()], relocation.addend),
        };
        Rel {
            r_offset: relocation.offset,
            r_sym,
            r_type: (image.platform.relocation)(relocation.kind).number,
            r_addend,
        }
    }
}

/// Where a section and its relocations go in the file.
struct Reservation {
    index: SectionIndex,
    name: StringId,
    offset: u64,
    relocations: Option<(StringId, u64)>,
}

/// The writer takes the file twice, in the same order: first to reserve room, and then to fill it.
fn write(image: &Image, table: &SymbolTable) -> object::write::Result<Vec<u8>> {
    let relocation_names: Vec<_> =
        image.sections.iter().map(|section| format!(".rela{}", section.header.name)).collect();
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let reservations = reserve_sections(&mut writer, image, &relocation_names);
    let symbol_names = reserve_symbols(&mut writer, table, &reservations)?;
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    // The linker heeds the flag only in a file that claims GNU's extensions.
    let retains = image.sections.iter().any(|section| section.header.has(elf::SHF_GNU_RETAIN));
    writer.write_file_header(&FileHeader {
        os_abi: if retains { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
        abi_version: 0,
        e_type: elf::ET_REL,
        e_machine: image.platform.machine,
        e_entry: 0,
        e_flags: elf::FileFlags(0),
    })?;
    write_sections(&mut writer, image, table, &reservations);
    write_symbols(&mut writer, table, &reservations, &symbol_names);
    writer.write_shstrtab();
    write_section_headers(&mut writer, image, table, &reservations);
    Ok(file)
}

fn reserve_sections<'a>(writer: &mut Writer<'a>, image: &'a Image, relocation_names: &'a [String]) -> Vec<Reservation> {
    (image.sections.iter().zip(relocation_names))
        .map(|(section, relocation_name)| Reservation {
            index: writer.reserve_section_index(),
            name: writer.add_section_name(section.header.name.as_bytes()),
            offset: writer.reserve(section.bytes.len() as u64, section.align.min(16)),
            relocations: (!section.relocations.is_empty()).then(|| {
                writer.reserve_section_index();
                let name = writer.add_section_name(relocation_name.as_bytes());
                (name, writer.reserve_relocations(section.relocations.len(), true))
            }),
        })
        .collect()
}

fn reserve_symbols<'a>(
    writer: &mut Writer<'a>,
    table: &'a SymbolTable,
    sections: &[Reservation],
) -> object::write::Result<Vec<Option<StringId>>> {
    writer.reserve_null_symbol_index();
    let names = (table.entries.iter())
        .map(|entry| {
            writer.reserve_symbol_index(entry.section.ok().map(|section| sections[section.index()].index));
            (!entry.name.is_empty()).then(|| writer.add_string(entry.name.as_bytes()))
        })
        .collect();
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_symtab_shndx();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab()?;
    Ok(names)
}

fn write_sections(writer: &mut Writer, image: &Image, table: &SymbolTable, reservations: &[Reservation]) {
    for (section, reservation) in image.sections.iter().zip(reservations) {
        writer.pad_until(reservation.offset);
        writer.write(&section.bytes);
        if let Some((_, offset)) = reservation.relocations {
            writer.pad_until(offset);
            for relocation in &section.relocations {
                writer.write_relocation(true, &table.relocation(image, relocation));
            }
        }
    }
}

fn write_symbols(writer: &mut Writer, table: &SymbolTable, sections: &[Reservation], names: &[Option<StringId>]) {
    writer.write_null_symbol();
    for (entry, &name) in table.entries.iter().zip(names) {
        writer.write_symbol(&Sym {
            st_name: writer.string_offset(name),
            section: entry.section.ok().map(|section| sections[section.index()].index.0),
            st_info: entry.info,
            st_other: entry.visibility.into(),
            st_shndx: entry.section.err().unwrap_or(elf::SHN_UNDEF),
            st_value: entry.value,
            st_size: entry.size,
        });
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
}

fn write_section_headers(writer: &mut Writer, image: &Image, table: &SymbolTable, reservations: &[Reservation]) {
    writer.write_null_section_header();
    for (section, reservation) in image.sections.iter().zip(reservations) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(reservation.name)),
            sh_type: section.header.kind,
            sh_flags: section.header.flags,
            sh_addr: 0,
            sh_offset: reservation.offset,
            sh_size: section.size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: section.align,
            sh_entsize: section.header.entry_size,
        });
        if let Some((name, offset)) = reservation.relocations {
            let (symbols, count) = (writer.symtab_index(), section.relocations.len());
            writer.write_relocation_section_header(name, reservation.index, symbols, offset, count, true);
        }
    }
    writer.write_symtab_section_header(table.first_global);
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
}
