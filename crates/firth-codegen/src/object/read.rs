//! Reads back the object that the system's assembler has made of a unit's text, for the JIT.

use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian, elf};

use super::Platform;
use super::image::{FilledSection, Image, Place, Relocation};
use super::section::Section;
use super::unit::{Binding, Definition, SectionId, Symbol, SymbolId};
use crate::Error;

type Header = elf::FileHeader64<LittleEndian>;
const ENDIAN: LittleEndian = LittleEndian;

fn malformed(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot read the assembler's object: {reason}"))
}

fn name(bytes: object::Result<&[u8]>) -> Result<&str, Error> {
    std::str::from_utf8(bytes.map_err(malformed)?).map_err(malformed)
}

impl<'a> Image<'a> {
    /// Sections and symbols keep the numbers that they have in the object.
    pub fn read(platform: &'static Platform, object: &'a [u8]) -> Result<Self, Error> {
        let table = Header::parse(object).and_then(|header| header.sections(ENDIAN, object)).map_err(malformed)?;
        let mut image = Image { platform, sections: Vec::new(), symbols: Vec::new(), places: Vec::new() };
        image.read_sections(&table, object)?;
        image.read_symbols(&table.symbols(ENDIAN, object, elf::SHT_SYMTAB).map_err(malformed)?)?;
        for header in table.iter() {
            if let Some((entries, _)) = header.rela(ENDIAN, object).map_err(malformed)? {
                let relocations = entries.iter().map(|entry| image.relocation(entry)).collect::<Result<_, _>>()?;
                image.sections[header.sh_info(ENDIAN) as usize].relocations = relocations;
            }
        }
        Ok(image)
    }

    fn read_sections(&mut self, table: &SectionTable<'a, Header>, object: &'a [u8]) -> Result<(), Error> {
        for header in table.iter() {
            let name = name(table.section_name(ENDIAN, header))?.to_owned();
            self.sections.push(FilledSection {
                header: Section { name, kind: header.sh_type(ENDIAN), flags: header.sh_flags(ENDIAN), entry_size: 0 },
                align: header.sh_addralign(ENDIAN).max(1),
                size: header.sh_size(ENDIAN),
                bytes: header.data(ENDIAN, object).map_err(malformed)?.to_vec(),
                relocations: Vec::new(),
            });
        }
        Ok(())
    }

    fn read_symbols(&mut self, table: &SymbolTable<'a, Header>) -> Result<(), Error> {
        for (index, entry) in table.enumerate() {
            let (name, kind) = (name(table.symbol_name(ENDIAN, entry))?, entry.st_type());
            let (offset, size) = (entry.st_value(ENDIAN), entry.st_size(ENDIAN));
            let section = table.symbol_section(ENDIAN, entry, index).map_err(malformed)?;
            let definition = match section {
                Some(_) => Definition::Piece,
                None if entry.is_common(ENDIAN) => Definition::Common { size, align: offset.max(1) },
                None => Definition::Elsewhere,
            };
            let binding = match entry.st_bind() {
                elf::STB_LOCAL if name.is_empty() || name.starts_with(".L") => Binding::Temporary,
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            };
            if kind == elf::STT_GNU_IFUNC {
                return Err(Error::new(format!("code in memory cannot have the indirect function '{name}'")));
            }
            self.symbols.push(Symbol { name, kind, binding, ..Symbol::label(definition) });
            self.places.push(section.map(|section| Place { section: SectionId(section.0 as u32), offset, size }));
        }
        Ok(())
    }

    fn relocation(&self, entry: &elf::Rela64<LittleEndian>) -> Result<Relocation, Error> {
        let (number, target) = (entry.r_type(ENDIAN, false), SymbolId(entry.r_sym(ENDIAN, false)));
        let mut kinds = self.platform.relocation_kinds.iter().copied();
        let kind = kinds.find(|&kind| (self.platform.relocation)(kind).number == number).ok_or_else(|| {
            let name = self.symbols[target.index()].name;
            Error::new(format!("code in memory cannot reach '{name}' with a relocation of type {}", number.0))
        })?;
        Ok(Relocation { offset: Rela::r_offset(entry, ENDIAN), kind, target, addend: Rela::r_addend(entry, ENDIAN) })
    }
}
