//! Loads a unit into this process, as a dynamic linker would load a shared library.
//!
//! The code must be compiled for a shared library, with every definition hidden. It then reaches its own symbols
//! directly and all others through the global offset table, so the host's symbols may lie at any distance.
//!
//! One mapping holds three segments: code, constants and variables. All of it is writable while it is filled in,
//! and none of it is executable until then.

#![allow(unsafe_code)]

mod layout;
mod memory;
mod thread_local;

use std::ffi::{CString, c_void};
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use object::elf;
use rustc_hash::FxHashMap;

use self::layout::{Layout, Segment};
use self::memory::Mapping;
use self::thread_local::Template;
use crate::Error;
use crate::compiled::RelocationKind;
use crate::object::Unit;
use crate::object::image::{Image, Relocation};
use crate::object::unit::{Binding, SymbolId};

unsafe extern "C" {
    fn __clear_cache(start: *mut c_void, end: *mut c_void);
    fn __register_frame(table: *const c_void);
    fn __deregister_frame(table: *const c_void);
}

/// Code and data in memory. Dropping it frees them.
#[derive(Debug)]
pub struct Loaded {
    _mapping: Mapping,
    /// The address and the size of each definition.
    symbols: FxHashMap<String, (usize, usize)>,
    /// The address of the unwind table, which the unwinder knows of while the code exists.
    unwind_table: Option<usize>,
    constructors: Vec<usize>,
    destructors: Vec<usize>,
    /// The global offset table points to it.
    _thread_local: Arc<Template>,
}

/// The address of a symbol that this process exports or has loaded.
pub fn process_symbol(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the name is a C string, and looking it up changes nothing.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address as usize)
}

impl Loaded {
    /// Loads `unit`. `resolve` gives the address of each symbol that the unit uses and does not define.
    pub fn new(unit: Unit, resolve: &dyn Fn(&str) -> Option<usize>) -> Result<Self, Error> {
        if unit.needs_assembler() {
            return Err(Error::new(
                "this inline assembly needs the system's assembler, so it cannot run from memory; compile it to an \
                 object instead",
            ));
        }
        let image = Image::new(unit)?;
        let layout = Layout::new(&image)?;
        let mut mapping = Mapping::new(layout.size, layout.align)?;
        let thread_local = Template::new(mapping.address() + layout.thread_local.start, &layout);
        let addresses = symbol_addresses(&image, &layout, mapping.address(), resolve)?;
        let mut linker = Linker { image: &image, layout: &layout, addresses: &addresses, mapping: &mut mapping };
        linker.fill_tables(&thread_local)?;
        linker.fill_sections()?;
        let constructors = linker.function_array(elf::SHT_INIT_ARRAY);
        let destructors = linker.function_array(elf::SHT_FINI_ARRAY).into_iter().rev().collect();
        let code = layout.range(Segment::Code);
        // SAFETY: the range lies in the mapping. A processor that fetches through a cache of its own now sees the code.
        unsafe { __clear_cache((mapping.address() + code.start) as *mut _, (mapping.address() + code.end) as *mut _) };
        mapping.protect(code, libc::PROT_READ | libc::PROT_EXEC)?;
        mapping.protect(layout.range(Segment::Constants), libc::PROT_READ)?;

        let unwind_table = layout.unwind_table.map(|offset| mapping.address() + offset);
        if let Some(table) = unwind_table {
            // SAFETY: the table is relocated, ends in a zero word, and is withdrawn before it is unmapped.
            unsafe { __register_frame(table as *const c_void) };
        }
        let symbols = (image.symbols.iter().zip(addresses).zip(&image.places))
            .filter(|((symbol, _), _)| symbol.is_named_definition() && symbol.kind != elf::STT_TLS)
            .map(|((symbol, address), place)| {
                (symbol.name.to_string(), (address, place.map_or(0, |place| place.size as usize)))
            })
            .collect();
        Ok(Self { _mapping: mapping, symbols, unwind_table, constructors, destructors, _thread_local: thread_local })
    }

    /// The address of a function or variable that the unit defines.
    pub fn address(&self, name: &str) -> Option<usize> {
        self.symbols.get(name).map(|&(address, _)| address)
    }

    /// The contents of an array of 64-bit words, which running code may be changing.
    pub fn words(&self, name: &str) -> Option<Vec<u64>> {
        let &(address, size) = self.symbols.get(name).filter(|(address, _)| address % align_of::<AtomicU64>() == 0)?;
        // SAFETY: the symbol lies in the mapping, all of which is readable, and it is aligned.
        let words = unsafe { slice::from_raw_parts(address as *const AtomicU64, size / size_of::<AtomicU64>()) };
        Some(words.iter().map(|word| word.load(Ordering::Relaxed)).collect())
    }

    /// The addresses of the constructors, in the order in which to call them.
    pub fn constructors(&self) -> &[usize] {
        &self.constructors
    }

    /// The addresses of the destructors, in the order in which to call them.
    pub fn destructors(&self) -> &[usize] {
        &self.destructors
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(table) = self.unwind_table {
            // SAFETY: `new` registered this table, and the mapping is dropped after this.
            unsafe { __deregister_frame(table as *const c_void) };
        }
    }
}

/// The address of each symbol that is defined or used.
fn symbol_addresses(
    image: &Image,
    layout: &Layout,
    base: usize,
    resolve: &dyn Fn(&str) -> Option<usize>,
) -> Result<Vec<usize>, Error> {
    let mut is_used = vec![false; image.symbols.len()];
    for relocation in image.sections.iter().flat_map(|section| &section.relocations) {
        is_used[relocation.target.index()] = true;
    }
    let address = |index: usize| {
        let (symbol, name) = (&image.symbols[index], image.symbols[index].name);
        match layout.symbols[index] {
            Some(offset) => Ok(base + offset),
            None if !is_used[index] => Ok(0),
            None if symbol.kind == elf::STT_TLS => {
                Err(Error::new(format!("code in memory cannot use the host's thread-local variable '{name}'")))
            }
            None if name == thread_local::LOOKUP_NAME => Ok(thread_local::look_up as *const () as usize),
            None => (resolve(name).or((symbol.binding == Binding::Weak).then_some(0)))
                .ok_or_else(|| undefined(image, index)),
        }
    };
    (0..image.symbols.len()).map(address).collect()
}

/// The error for a symbol that is not found. It names a definition that refers to it.
fn undefined(image: &Image, missing: usize) -> Error {
    let mut definitions =
        image.symbols.iter().zip(&image.places).filter_map(|(symbol, place)| Some((symbol, (*place)?)));
    let user = definitions.find(|(symbol, place)| {
        let mut relocations = image.sections[place.section.index()].relocations.iter();
        let extent = place.offset..place.offset + place.size;
        symbol.is_named_definition()
            && relocations.any(|field| field.target.index() == missing && extent.contains(&field.offset))
    });
    let user = user.map_or_else(String::new, |(symbol, _)| format!("@{}: ", symbol.name.escape_debug()));
    Error::new(format!("{user}undefined symbol '{}'", image.symbols[missing].name))
}

struct Linker<'l> {
    image: &'l Image<'l>,
    layout: &'l Layout,
    addresses: &'l [usize],
    mapping: &'l mut Mapping,
}

impl Linker<'_> {
    /// Fills the global offset table and the stubs that jump through it.
    fn fill_tables(&mut self, thread_local: &Arc<Template>) -> Result<(), Error> {
        for (&symbol, &entry) in &self.layout.table_entries {
            let address = self.addresses[symbol.index()];
            if self.image.symbols[symbol.index()].kind == elf::STT_TLS {
                let argument = thread_local.argument(address);
                self.mapping.write(entry, argument.map(usize::to_le_bytes).as_flattened());
            } else {
                self.mapping.write(entry, &address.to_le_bytes());
            }
        }
        let code = self.image.platform.import_stub;
        for (&symbol, &stub) in &self.layout.stubs {
            self.mapping.write(stub, code);
            let entry = self.mapping.address() + self.layout.table_entries[&symbol];
            for &(offset, kind, addend) in self.image.platform.import_fields {
                self.patch(stub + offset, kind, &code[offset..], entry.wrapping_add_signed(addend), symbol)?;
            }
        }
        Ok(())
    }

    fn fill_sections(&mut self) -> Result<(), Error> {
        for (section, start) in self.image.sections.iter().zip(&self.layout.sections) {
            let Some(start) = *start else { continue };
            self.mapping.write(start, &section.bytes);
            for relocation in &section.relocations {
                self.relocate(
                    start + relocation.offset as usize,
                    relocation,
                    &section.bytes[relocation.offset as usize..],
                )?;
            }
        }
        Ok(())
    }

    fn relocate(&mut self, field: usize, relocation: &Relocation, bytes: &[u8]) -> Result<(), Error> {
        use RelocationKind::*;
        let (target, base) = (relocation.target, self.mapping.address());
        let address = match relocation.kind {
            Call | Jump if self.layout.stubs.contains_key(&target) => base + self.layout.stubs[&target],
            Absolute64 | Relative | Call | Jump | Page | PageSum | PageOffset(_) => self.addresses[target.index()],
            Got | GotRelaxable | GotRelaxableWide | GotPage | GotPageOffset | TlsGeneralDynamic => {
                base + self.layout.table_entries[&target]
            }
            _ => return Err(self.out_of_reach(target)),
        };
        let address = address.wrapping_add_signed(relocation.addend as isize);
        if relocation.kind == Absolute64 {
            self.mapping.write(field, &address.to_le_bytes());
            return Ok(());
        }
        self.patch(field, relocation.kind, bytes, address, target)
    }

    /// Writes at `field` the word that `bytes` start with, made to refer to `address`.
    fn patch(
        &mut self,
        field: usize,
        kind: RelocationKind,
        bytes: &[u8],
        address: usize,
        target: SymbolId,
    ) -> Result<(), Error> {
        let (word, place) =
            (u32::from_le_bytes(std::array::from_fn(|index| bytes[index])), self.mapping.address() + field);
        let word = (self.image.platform.patch)(kind, word, place as u64, address as u64)
            .ok_or_else(|| self.out_of_reach(target))?;
        self.mapping.write(field, &word.to_le_bytes());
        Ok(())
    }

    fn out_of_reach(&self, target: SymbolId) -> Error {
        Error::new(format!("code in memory cannot reach '{}'", self.image.symbols[target.index()].name))
    }

    /// The functions that the sections of this type list: first by the priority in the name, then those without.
    fn function_array(&self, kind: elf::SectionType) -> Vec<usize> {
        let mut sections: Vec<_> = self.image.sections.iter().filter(|section| section.header.kind == kind).collect();
        sections.sort_by_key(|section| {
            section.header.name.rsplit('.').next().and_then(|priority| priority.parse().ok()).unwrap_or(u32::MAX)
        });
        let relocations = sections.iter().flat_map(|section| &section.relocations);
        relocations.map(|relocation| self.addresses[relocation.target.index()]).collect()
    }
}
