//! Decides where in the three segments each section, table entry and stub goes.

use std::ops::Range;

use object::elf;
use rustc_hash::FxHashMap;

use super::relocatable::{Place, Segment};
use crate::Error;
use crate::compiled::RelocationKind;
use crate::object::image::{FilledSection, Image};
use crate::object::unit::{Definition, SymbolId};

const WORD: usize = size_of::<usize>();
/// Every reference within the unit is a signed 32-bit distance.
const MAXIMUM_SIZE: usize = i32::MAX as usize;

#[derive(Debug, Default)]
pub struct Layout {
    /// The size and the alignment of each segment.
    pub extents: [(usize, usize); 3],
    /// The segment that is being laid out.
    segment: Segment,
    /// For each section that is loaded, its start.
    pub sections: Vec<Option<Place>>,
    /// For each symbol that the unit defines, its start.
    pub symbols: Vec<Option<Place>>,
    /// The global offset table. A thread-local variable has two words in it, and any other symbol one.
    pub table_entries: FxHashMap<SymbolId, Place>,
    /// The stubs through which the code calls the host's functions.
    pub stubs: FxHashMap<SymbolId, Place>,
    /// In the code, with the zero word that ends it.
    pub unwind_table: Range<usize>,
    /// Among the constants, the first contents of every thread's variables.
    pub thread_local: Range<usize>,
    pub thread_local_align: usize,
}

impl Layout {
    pub fn new(image: &Image) -> Result<Self, Error> {
        let mut layout = Self { extents: [(0, 1); 3], sections: vec![None; image.sections.len()], ..Self::default() };
        layout.add_sections(image, |section| section.header.has(elf::SHF_EXECINSTR));
        layout.add_stubs(image);
        // The tables lie beside the code, so that a small function needs only one change of protection.
        layout.add_table_entries(image);
        layout.add_unwind_table(image);

        layout.segment = Segment::Constants;
        layout.add_thread_local(image);
        layout.add_sections(image, |section| {
            !section.header.has(elf::SHF_WRITE) || section.header.name.starts_with(".data.rel.ro")
        });

        layout.segment = Segment::Variables;
        layout.add_sections(image, |section| !section.header.is_zeros());
        layout.add_sections(image, |_| true);
        layout.add_symbols(image);
        if layout.extents.iter().map(|&(size, align)| size + align).sum::<usize>() > MAXIMUM_SIZE {
            return Err(Error::new("the code and its data need more than 2 GB of memory"));
        }
        Ok(layout)
    }

    fn allocate(&mut self, size: usize, align: usize) -> Place {
        let extent = &mut self.extents[self.segment as usize];
        let offset = extent.0.min(MAXIMUM_SIZE + 1).next_multiple_of(align);
        *extent = (offset + size.min(MAXIMUM_SIZE + 1), extent.1.max(align));
        Place { segment: self.segment, offset }
    }

    fn end(&self) -> usize {
        self.extents[self.segment as usize].0
    }

    /// Places the loadable sections that are `wanted` and have no place yet.
    fn add_sections(&mut self, image: &Image, wanted: impl Fn(&FilledSection) -> bool) {
        for (index, section) in image.sections.iter().enumerate() {
            if self.sections[index].is_none() && section.header.has(elf::SHF_ALLOC) && wanted(section) {
                self.sections[index] = Some(self.allocate(section.size as usize, section.align as usize));
            }
        }
    }

    /// The unwinder reads the table up to a zero word.
    fn add_unwind_table(&mut self, image: &Image) {
        let start = self.allocate(0, WORD).offset;
        self.add_sections(image, |section| section.header.name == ".eh_frame");
        if self.end() > start {
            self.allocate(WORD, 1);
        }
        self.unwind_table = start..self.end();
    }

    fn add_thread_local(&mut self, image: &Image) {
        let is_thread_local = |section: &FilledSection| section.header.has(elf::SHF_TLS);
        let aligns = image.sections.iter().filter(|section| is_thread_local(section)).map(|section| section.align);
        self.thread_local_align = aligns.max().unwrap_or(1) as usize;
        let start = self.allocate(0, self.thread_local_align).offset;
        self.add_sections(image, is_thread_local);
        self.thread_local = start..self.end();
    }

    fn add_stubs(&mut self, image: &Image) {
        for relocation in image.sections.iter().flat_map(|section| &section.relocations) {
            let target = relocation.target;
            let is_import = matches!(relocation.kind, RelocationKind::Call | RelocationKind::Jump)
                && image.places[target.index()].is_none();
            if is_import && !self.stubs.contains_key(&target) {
                let stub = self.allocate(image.platform.import_stub.len(), WORD);
                self.stubs.insert(target, stub);
            }
        }
    }

    fn add_table_entries(&mut self, image: &Image) {
        for relocation in image.sections.iter().flat_map(|section| &section.relocations) {
            let words = match relocation.kind {
                RelocationKind::TlsGeneralDynamic => 2,
                RelocationKind::TlsDescriptorPage => 3,
                RelocationKind::Got | RelocationKind::GotRelaxable | RelocationKind::GotRelaxableWide => 1,
                RelocationKind::GotPage => 1,
                RelocationKind::Call | RelocationKind::Jump if self.stubs.contains_key(&relocation.target) => 1,
                _ => continue,
            };
            if !self.table_entries.contains_key(&relocation.target) {
                let entry = self.allocate(words * WORD, WORD);
                self.table_entries.insert(relocation.target, entry);
            }
        }
    }

    fn add_symbols(&mut self, image: &Image) {
        for (symbol, place) in image.symbols.iter().zip(&image.places) {
            let offset = match (symbol.definition, place) {
                (Definition::Common { size, align }, _) => Some(self.allocate(size as usize, align as usize)),
                (_, Some(place)) => self.sections[place.section.index()].map(|start| start.plus(place.offset as usize)),
                (_, None) => None,
            };
            self.symbols.push(offset);
        }
    }
}
