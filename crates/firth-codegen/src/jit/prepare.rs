//! Turns a unit into [`Relocatable`] code, as a linker would make a shared library of it.

use std::ops::Range;

use object::elf;
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::relocatable::{Contents, Definition, Field, Import, KINDS, Place, Referent, Relocatable};
use super::thread_local::LOOKUP_NAME;
use crate::compiled::{Form, RelocationKind};
use crate::object::image::{FilledSection, Image, Relocation};
use crate::object::unit::{Binding, SymbolId};
use crate::object::{Unit, tables};
use crate::{Error, Target};

impl Relocatable {
    /// Links a unit that needs no assembler. The compiler has made up the need for the `implied` names.
    pub fn new(mut unit: Unit, implied: &[&str]) -> Result<Relocatable, Error> {
        unit.add_debug_sections(Form::Bytes);
        Relocatable::of_image(&Image::new(unit)?, implied)
    }

    /// The same for the object that the system's assembler has made of a unit.
    pub fn of_object(target: Target, object: &[u8], implied: &[&str]) -> Result<Relocatable, Error> {
        Relocatable::of_image(&Image::read(target.backend().platform(), object)?, implied)
    }

    fn of_image(image: &Image, implied: &[&str]) -> Result<Relocatable, Error> {
        let layout = &Layout::new(image)?;
        let code = Relocatable {
            segments: layout.extents.map(|(size, align)| Contents { bytes: Vec::new(), size, align }),
            unwind_table: layout.unwind_table.clone(),
            thread_local: layout.thread_local.clone(),
            thread_local_align: layout.thread_local_align,
            ..Relocatable::default()
        };
        let mut linker = Linker { image, layout, implied, imports: FxHashMap::default(), code };
        linker.add_sections()?;
        linker.add_tables()?;
        linker.describe()?;
        Ok(linker.code)
    }
}

struct Linker<'a> {
    image: &'a Image<'a>,
    layout: &'a Layout,
    implied: &'a [&'a str],
    imports: FxHashMap<SymbolId, usize>,
    code: Relocatable,
}

impl Linker<'_> {
    fn write(&mut self, place: Place, bytes: &[u8]) {
        let (segment, end) = (&mut self.code.segments[place.segment as usize].bytes, place.offset + bytes.len());
        if !bytes.is_empty() {
            segment.resize(segment.len().max(end), 0);
            segment[place.offset..end].copy_from_slice(bytes);
        }
    }

    /// What a symbol is to a field at `user`.
    fn referent(&mut self, id: SymbolId, user: Place) -> Result<Referent, Error> {
        if let Some(place) = self.layout.symbols[id.index()] {
            return Ok(Referent::Own(place));
        }
        let (symbol, imports) = (&self.image.symbols[id.index()], &mut self.code.imports);
        let name = symbol.name;
        if symbol.kind == elf::STT_TLS {
            return Err(Error::new(format!("code in memory cannot use the host's thread-local variable '{name}'")));
        }
        Ok(Referent::Import(*self.imports.entry(id).or_insert_with(|| {
            let (is_weak, is_implied) = (symbol.binding == Binding::Weak, self.implied.contains(&name));
            imports.push(Import { name: name.to_owned(), is_weak, is_implied, user });
            imports.len() - 1
        })))
    }

    fn add_sections(&mut self) -> Result<(), Error> {
        for (section, start) in self.image.sections.iter().zip(&self.layout.sections) {
            let Some(start) = *start else { continue };
            self.write(start, &section.bytes);
            for relocation in &section.relocations {
                self.add_field(start.plus(relocation.offset as usize), relocation)?;
            }
        }
        Ok(())
    }

    fn add_field(&mut self, place: Place, &Relocation { kind, target, addend, .. }: &Relocation) -> Result<(), Error> {
        use RelocationKind::*;
        let (own, entry) = (self.referent(target, place)?, || Referent::Own(self.layout.table_entries[&target]));
        let (kind, referent) = match kind {
            Call | Jump if let Some(&stub) = self.layout.stubs.get(&target) => (kind, Referent::Own(stub)),
            Got | GotRelaxable | GotRelaxableWide | TlsGeneralDynamic => (Relative, entry()),
            GotPage | GotPageOffset => (kind, entry()),
            TlsDescriptorPage => (Page, entry()),
            TlsDescriptorOffset => (GotPageOffset, entry()),
            TlsDescriptorSum => (PageSum, entry()),
            TlsDescriptorCall => return Ok(()),
            _ if KINDS.contains(&kind) => (kind, own),
            _ => {
                let name = self.image.symbols[target.index()].name;
                return Err(Error::new(format!("code in memory cannot reach '{name}'")));
            }
        };
        self.code.fields.push(Field { place, kind, referent, addend });
        Ok(())
    }

    /// Fills the global offset table and the stubs that jump through it.
    fn add_tables(&mut self) -> Result<(), Error> {
        for (&symbol, &place) in &self.layout.table_entries {
            let (mut place, mut referent) = (place, self.referent(symbol, place)?);
            self.write(place, &[0; 8]);
            if let (Referent::Own(variable), elf::STT_TLS) = (referent, self.image.symbols[symbol.index()].kind) {
                if self.image.platform.descriptor_function.is_some() {
                    self.add_descriptor_function(place);
                    place = place.plus(8);
                }
                self.write(place.plus(8), &(variable.offset - self.layout.thread_local.start).to_le_bytes());
                referent = Referent::ThreadLocals;
            }
            self.code.fields.push(Field { place, kind: RelocationKind::Absolute64, referent, addend: 0 });
        }
        for (symbol, &stub) in &self.layout.stubs {
            self.write(stub, self.image.platform.import_stub);
            let referent = Referent::Own(self.layout.table_entries[symbol]);
            let field =
                |&(offset, kind, addend)| Field { place: stub.plus(offset), kind, referent, addend: addend as i64 };
            self.code
                .fields
                .extend(self.image.platform.import_fields.iter().map(|field_at: &(_, _, isize)| field(field_at)));
        }
        Ok(())
    }

    fn add_descriptor_function(&mut self, place: Place) {
        let referent = Referent::Import(self.code.imports.len());
        self.code.imports.push(Import { name: LOOKUP_NAME.to_owned(), is_weak: false, is_implied: true, user: place });
        self.code.fields.push(Field { place, kind: RelocationKind::Absolute64, referent, addend: 0 });
    }

    /// Adds what the loader and debuggers are to know.
    fn describe(&mut self) -> Result<(), Error> {
        let Linker { image, layout, .. } = *self;
        for ((symbol, own), place) in image.symbols.iter().zip(&image.places).zip(&layout.symbols) {
            if let Some(place) = place.filter(|_| symbol.is_named_definition() && symbol.kind != elf::STT_TLS) {
                let size = own.map_or(0, |own| own.size as usize);
                self.code.definitions.push(Definition { name: symbol.name.to_owned(), place, size });
            }
        }
        self.code.constructors = self.function_array(elf::SHT_INIT_ARRAY)?;
        self.code.destructors = self.function_array(elf::SHT_FINI_ARRAY)?.into_iter().rev().collect();
        (self.code.traps, self.code.stack_maps) = (self.range_of(tables::TRAPS), self.range_of(tables::STACK_MAPS));
        let debug_sections = image.sections.iter().filter(|section| section.header.name.starts_with(".debug_"));
        self.code.debug_sections = debug_sections.map(|it| (it.header.name.clone(), self.debug_bytes(it))).collect();
        Ok(())
    }

    fn range_of(&self, name: &str) -> Range<usize> {
        let found = self.image.sections.iter().zip(&self.layout.sections).find(|entry| entry.0.header.name == name);
        let range = found.and_then(|(section, start)| start.map(|at| at.offset..at.offset + section.size as usize));
        range.unwrap_or_default()
    }

    /// The functions that the sections of this type list: first by the priority in the name, then those without.
    fn function_array(&mut self, kind: elf::SectionType) -> Result<Vec<Referent>, Error> {
        let placed = self.image.sections.iter().zip(&self.layout.sections);
        let mut sections: Vec<_> = placed.filter(|entry| entry.0.header.kind == kind).collect();
        sections.sort_by_key(|(section, _)| {
            section.header.name.rsplit('.').next().and_then(|priority| priority.parse().ok()).unwrap_or(u32::MAX)
        });
        let entries =
            sections.iter().flat_map(|&(section, start)| section.relocations.iter().zip(start.iter().cycle()));
        entries.map(|(relocation, &start)| self.referent(relocation.target, start)).collect()
    }

    /// A debug section refers to loaded bytes by their addresses in a library, and to another such section by offsets.
    fn debug_bytes(&self, section: &FilledSection) -> Vec<u8> {
        let (mut bytes, starts) = (section.bytes.clone(), self.code.library_starts());
        for &Relocation { offset, kind, target, addend } in &section.relocations {
            let loaded = self.layout.symbols[target.index()].map(|place| place.within(starts) as u64);
            let value = loaded.or(self.image.places[target.index()].map(|place| place.offset)).unwrap_or(0);
            let size = if kind == RelocationKind::Absolute32 { 4 } else { 8 };
            bytes[offset as usize..][..size].copy_from_slice(&value.wrapping_add_signed(addend).to_le_bytes()[..size]);
        }
        bytes
    }
}
