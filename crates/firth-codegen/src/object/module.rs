//! Turns a module's symbols and data into a unit, choosing the section of each.

use std::borrow::Cow;

use firth_ir::{
    Attributes, Data, Handle, Initializer, Linkage, Module, RelocationModel, SymbolData, SymbolKind, Visibility,
};
use object::elf;
use rustc_hash::FxHashMap;

use super::cold::ColdPart;
use super::section::{Contents, Section};
use super::unit::{Binding, Body, Definition, Fixup, FixupKind, Piece, SectionId, Sources, Symbol, SymbolId, Unit};
use crate::compiled::{CompiledFunction, RelocationKind};
use crate::{Error, Options};

/// The most zeros that are added to a constant's bytes to see whether it can be merged.
const MERGEABLE_ZEROS: u64 = 32;
const POINTER_SIZE: u64 = 8;

fn id(symbol: firth_ir::Symbol) -> SymbolId {
    SymbolId(symbol.index() as u32)
}

impl<'a> Unit<'a> {
    /// The unit for a module's data and its compiled functions, which are laid out in the order given.
    pub fn new(
        module: &'a Module,
        functions: Vec<(firth_ir::Symbol, CompiledFunction)>,
        options: &'a Options,
    ) -> Result<Self, Error> {
        let mut unit = Unit::empty(options.target.backend().platform(), &options.object);
        let files = module.files.values().iter().map(String::as_str).collect();
        unit.sources = Sources { main: &module.name, files, directory: &options.directory };
        unit.debug_info = options.debug_info.then_some(&module.debug);
        unit.file_scope_assembly = module.assembly.iter().map(String::as_str).collect();
        unit.symbols.reserve(module.symbols.len() + 4);
        unit.pieces.reserve(functions.len() + 2);
        for symbol in module.symbols.keys() {
            unit.symbols.push(declaration(module, symbol)?);
        }
        module.required.iter().for_each(|symbol| unit.symbols[symbol.index()].is_required = true);
        unit.runtime_symbols.extend(module.symbols.library.iter().rev().map(|(name, symbol)| (&**name, id(*symbol))));

        for (symbol, mut function) in functions {
            let declared = &module.symbols[symbol];
            function.align = function.align.max(declared.align);
            let mut section = |attributes| unit.function_section(id(symbol), declared, attributes, options);
            let own = section(declared.attributes);
            let cold = function.cold_start.zip(function.cold_symbol).map(|(start, symbol)| ColdPart {
                start,
                symbol: SymbolId(symbol),
                section: section(Attributes::COLD),
            });
            let header = &unit.sections[own.index()];
            if header.is_zeros() {
                return Err(not_zeros(declared, header).at(declared.position));
            }
            unit.add_function(id(symbol), own, cold, options.function_sections, function);
        }
        unit.bind_trusted_calls(module);
        let own = || module.symbols.iter().filter(|(_, declared)| declared.linkage != Linkage::InlineOnly);
        let of_heat =
            |is_hot: bool| own().filter(move |(_, declared)| declared.attributes.has(Attributes::HOT) == is_hot);
        for (symbol, declared) in of_heat(true).chain(of_heat(false)) {
            if let Some(data) = &declared.data {
                unit.add_variable(module, symbol, data, options).map_err(|error| error.at(declared.position))?;
            }
        }
        unit.add_initializers(".init_array", &module.constructors);
        unit.add_initializers(".fini_array", &module.destructors);
        unit.add_notes(options);
        Ok(unit)
    }

    /// Leads the calls of trusted functions to their labels, so that they need no entry in a linkage table.
    fn bind_trusted_calls(&mut self, module: &Module) {
        let start_of = |piece: &Piece| {
            let declared = module.symbols.values().get(piece.symbol.index())?;
            (declared.trusted && declared.linkage == Linkage::External)
                .then_some((piece.symbol, piece.code.as_ref()?.start))
        };
        let starts: FxHashMap<SymbolId, SymbolId> = self.pieces.iter().filter_map(start_of).collect();
        for fixup in self.pieces.iter_mut().filter(|_| !starts.is_empty()).flat_map(|piece| &mut piece.body.fixups) {
            if let FixupKind::Relocation(RelocationKind::Call | RelocationKind::Jump) = fixup.kind {
                fixup.target = starts.get(&fixup.target).copied().unwrap_or(fixup.target);
            }
        }
    }

    /// Hot functions lie together, and so do cold ones, out of the way of the others.
    fn function_section(
        &mut self,
        symbol: SymbolId,
        declared: &SymbolData,
        attributes: Attributes,
        options: &Options,
    ) -> SectionId {
        let contents = match attributes {
            _ if options.object.no_sections_by_heat => Contents::Code,
            attributes if attributes.has(Attributes::COLD) => Contents::ColdCode,
            attributes if attributes.has(Attributes::HOT) => Contents::HotCode,
            _ => Contents::Code,
        };
        match &declared.section {
            _ if declared.retain => self.retained_section(declared, contents),
            Some(name) => self.section(Section::named(name.clone(), Contents::Code)),
            None => self.standard_section(contents, options.function_sections.then_some(symbol)),
        }
    }

    /// A section that the linker never drops. Unless the user names it, it holds this symbol alone.
    fn retained_section(&mut self, declared: &SymbolData, contents: Contents) -> SectionId {
        let section = match &declared.section {
            Some(name) => Section::named(name.clone(), contents),
            None => Section::standard(contents, Some(&declared.name)),
        };
        self.section(Section { flags: section.flags | elf::SHF_GNU_RETAIN, ..section })
    }

    fn add_variable(
        &mut self,
        module: &'a Module,
        symbol: firth_ir::Symbol,
        data: &'a Data,
        options: &Options,
    ) -> Result<(), Error> {
        let (declared, symbol) = (&module.symbols[symbol], id(symbol));
        let (mut align, owner) = (u64::from(declared.align.max(1)), options.data_sections.then_some(symbol));
        let mut body = Body { bytes: Cow::Borrowed(&data.bytes), size: data.size, fixups: self.fixups(module, data)? };
        let is_zeros = data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let contents = contents(declared, data, is_zeros, module.symbols.relocation_model);
        let is_large = (self.platform.large_data_threshold)(options).is_some_and(|threshold| data.size > threshold);
        let section = match &declared.section {
            _ if declared.retain => self.retained_section(declared, contents),
            Some(name) => self.section(Section::named(name.clone(), contents)),
            None if declared.linkage == Linkage::Common && contents == Contents::Zeros => {
                self.symbols[symbol.index()].definition = Definition::Common { size: data.size, align };
                return Ok(());
            }
            None if is_large && declared.thread_local.is_none() => {
                let usual = Section::standard(contents, owner.map(|_| declared.name.as_str()));
                self.section(usual.large(self.platform.large_section.0))
            }
            None if contents == Contents::ReadOnly && is_mergeable(declared, data) => {
                if data.size > data.bytes.len() as u64 {
                    body.bytes.to_mut().resize(data.size as usize, 0);
                }
                let section;
                (section, align) = self.mergeable_section(&body.bytes, align, owner);
                section
            }
            None => self.standard_section(contents, owner),
        };
        let header = &self.sections[section.index()];
        if header.is_zeros() && !is_zeros {
            return Err(not_zeros(declared, header));
        }
        self.define(symbol, section, align, body);
        Ok(())
    }

    /// A label of a function that was never emitted has no address, and nothing can jump to it. Its field stays zero.
    fn fixups(&self, module: &Module, data: &Data) -> Result<Vec<Fixup>, Error> {
        let is_lost = |symbol: firth_ir::Symbol| {
            module.symbols[symbol].kind == SymbolKind::Label && self.symbol(id(symbol)).definition != Definition::Piece
        };
        let live = data.relocations.iter().filter(|field| !is_lost(field.symbol) && !field.minus.is_some_and(is_lost));
        live.map(|field| {
            let kind = match (field.minus, field.size) {
                (Some(base), size @ (1 | 2 | 4 | 8)) => FixupKind::Difference { base: id(base), size },
                (None, 8) => FixupKind::Relocation(RelocationKind::Absolute64),
                (_, size) => return Err(Error::new(format!("an address does not fit in {size} bytes"))),
            };
            Ok(Fixup { offset: field.offset, kind, target: id(field.symbol), addend: field.addend })
        })
        .collect()
    }

    /// The linker sorts these sections by the priority in their names.
    fn add_initializers(&mut self, array: &str, initializers: &[Initializer]) {
        for initializer in initializers {
            let name = initializer.priority.map_or(array.to_owned(), |priority| format!("{array}.{priority:05}"));
            let section = self.section(Section::named(name, Contents::Writable));
            self.add_pointer(section, id(initializer.function));
        }
    }

    pub(super) fn add_pointer(&mut self, section: SectionId, target: SymbolId) {
        let fixups =
            vec![Fixup { offset: 0, kind: FixupKind::Relocation(RelocationKind::Absolute64), target, addend: 0 }];
        self.add_data(section, POINTER_SIZE, Body { size: POINTER_SIZE, fixups, ..Body::default() });
    }

    fn add_notes(&mut self, options: &Options) {
        // Without this section, the linker would make the stack executable.
        self.section(Section::metadata(".note.GNU-stack"));
        if let Some(flags) = &options.object.flags_in_section {
            let section = self.section(Section::metadata_strings(".GCC.command.line"));
            self.add_data(section, 1, Body::new(format!("{} {flags}\0", super::PRODUCER).into_bytes(), Vec::new()));
        }
        if let Some((property, value)) = (self.platform.protection_property)(options) {
            let (owner, description) = (*b"GNU\0", [property, size_of_val(&value) as u32, value, 0]);
            let header = [owner.len() as u32, size_of_val(&description) as u32, elf::NT_GNU_PROPERTY_TYPE_0.0];
            let note =
                [header.map(u32::to_le_bytes).as_flattened(), &owner, description.map(u32::to_le_bytes).as_flattened()]
                    .concat();
            let section = self.section(Section::named(".note.gnu.property".to_owned(), Contents::ReadOnly));
            self.add_data(section, POINTER_SIZE, Body::new(note, Vec::new()));
        }
    }
}

fn not_zeros(declared: &SymbolData, section: &Section) -> Error {
    Error::new(format!("'{}' is not all zeros, as section '{}' needs", declared.name, section.name))
}

/// A symbol as it is before any piece defines it.
fn declaration(module: &Module, symbol: firth_ir::Symbol) -> Result<Symbol<'_>, Error> {
    let declared = &module.symbols[symbol];
    let target = alias_target(module, symbol)?;
    let definition = if target == symbol { Definition::Elsewhere } else { Definition::Alias(id(target)) };
    let kind = match &module.symbols[target] {
        SymbolData { thread_local: Some(_), .. } => elf::STT_TLS,
        SymbolData { kind: SymbolKind::Function, .. } => elf::STT_FUNC,
        SymbolData { kind: SymbolKind::Label, .. } if target == symbol => return Ok(Symbol::label(definition)),
        SymbolData { kind: SymbolKind::Label, .. } => elf::STT_NOTYPE,
        _ => elf::STT_OBJECT,
    };
    let binding = match declared.linkage {
        Linkage::Private if declared.defined => Binding::Temporary,
        Linkage::Private | Linkage::Internal => Binding::Local,
        Linkage::Weak => Binding::Weak,
        _ => Binding::Global,
    };
    let visibility = match declared.visibility {
        Visibility::Hidden if !declared.is_local() => elf::STV_HIDDEN,
        Visibility::Protected if !declared.is_local() => elf::STV_PROTECTED,
        _ => elf::STV_DEFAULT,
    };
    Ok(Symbol { name: &declared.name, kind, binding, visibility, definition, is_required: false })
}

/// The definition at the end of a chain of aliases, or the symbol itself if it is no alias.
fn alias_target(module: &Module, symbol: firth_ir::Symbol) -> Result<firth_ir::Symbol, Error> {
    let alias = &module.symbols[symbol];
    let fail = |problem: String| Err(Error::new(format!("alias '{}' {problem}", alias.name)).at(alias.position));
    let mut target = symbol;
    for _ in module.symbols.keys() {
        let reached = &module.symbols[target];
        match reached.kind {
            SymbolKind::Alias(next) if alias.defined => target = next,
            _ if target == symbol => return Ok(target),
            _ if !reached.defined || matches!(reached.linkage, Linkage::Common | Linkage::InlineOnly) => {
                return fail(format!("names '{}', which this file does not define", reached.name));
            }
            _ => return Ok(target),
        }
    }
    fail("is part of a cycle".to_owned())
}

fn contents(declared: &SymbolData, data: &Data, is_zeros: bool, model: RelocationModel) -> Contents {
    let moves = model != RelocationModel::Static && data.relocations.iter().any(|field| field.minus.is_none());
    match (declared.thread_local, declared.read_only) {
        (Some(_), _) if is_zeros => Contents::ThreadLocalZeros,
        (Some(_), _) => Contents::ThreadLocal,
        (None, true) if moves => Contents::Relocated,
        (None, true) => Contents::ReadOnly,
        (None, false) if is_zeros => Contents::Zeros,
        (None, false) => Contents::Writable,
    }
}

fn is_mergeable(declared: &SymbolData, data: &Data) -> bool {
    declared.linkage == Linkage::Private
        && data.relocations.is_empty()
        && data.size <= data.bytes.len() as u64 + MERGEABLE_ZEROS
}
