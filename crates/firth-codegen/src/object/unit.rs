//! A translation unit as a linker thinks of it: symbols, and pieces of code and data in sections.
//!
//! No piece has an address yet, because the size of a function in assembly text is unknown.

use std::borrow::Cow;

use firth_ir::debug::{DebugInfo, DeclarationId};
use object::elf;
use rustc_hash::FxHashMap;

use super::Platform;
use super::cold::ColdPart;
use super::section::{Contents, Section};
use crate::ObjectOptions;
use crate::compiled::{AssemblyMark, Constant, Form, Home, LineRow, RelocationKind, UnwindStep};
use crate::variables::Whereabouts;

/// An index into [`Unit::symbols`]. The module's symbols come first and keep their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);

/// An index into [`Unit::sections`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionId(pub u32);

impl SymbolId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl SectionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only this unit, and it is left out of the symbol table.
    Temporary,
    Local,
    Global,
    Weak,
}

/// What gives a symbol its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// Another unit, or inline assembly.
    Elsewhere,
    /// A piece, which lists it as its symbol or among its labels.
    Piece,
    /// The linker, which merges the definitions of all units.
    Common {
        size: u64,
        align: u64,
    },
    Alias(SymbolId),
    SectionStart(SectionId),
}

#[derive(Clone, Debug)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub kind: elf::SymbolType,
    pub binding: Binding,
    pub visibility: elf::SymbolVisibility,
    pub definition: Definition,
    /// Whether it is listed even if it is neither defined nor used.
    pub is_required: bool,
}

impl Symbol<'_> {
    pub fn label(definition: Definition) -> Self {
        let (kind, visibility) = (elf::STT_NOTYPE, elf::STV_DEFAULT);
        Self { name: "", kind, binding: Binding::Temporary, visibility, definition, is_required: false }
    }

    pub fn is_always_listed(&self) -> bool {
        self.is_required || self.is_named_definition()
    }

    pub fn is_named_definition(&self) -> bool {
        self.definition != Definition::Elsewhere && self.binding != Binding::Temporary
    }
}

/// How a field's contents follow from the address of a fixup's target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    Relocation(RelocationKind),
    /// The distance from `base`, which lies in the section of the target or in that of the field.
    Difference {
        base: SymbolId,
        size: u8,
    },
    /// The distance from `base` as a LEB128 number of four bytes. Only assembly text has it.
    PaddedLeb128 {
        base: SymbolId,
    },
}

/// A field that depends on an address.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u64,
    pub kind: FixupKind,
    pub target: SymbolId,
    pub addend: i64,
}

impl FixupKind {
    /// The size of the field in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Relocation(RelocationKind::Absolute64 | RelocationKind::TlsModuleOffset) => 8,
            Self::Relocation(_) | Self::PaddedLeb128 { .. } => 4,
            Self::Difference { size, .. } => size.into(),
        }
    }
}

/// The bytes of a piece.
#[derive(Clone, Debug, Default)]
pub struct Body<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// The size of the piece. What `bytes` does not cover is zero.
    pub size: u64,
    /// In increasing order of offset.
    pub fixups: Vec<Fixup>,
}

impl<'a> Body<'a> {
    pub fn new(bytes: impl Into<Cow<'a, [u8]>>, fixups: Vec<Fixup>) -> Self {
        let bytes = bytes.into();
        Self { size: bytes.len() as u64, bytes, fixups }
    }
}

/// What a function has besides its bytes.
#[derive(Clone, Debug)]
pub struct Code {
    pub form: Form,
    /// The part that is yet to be moved to another section.
    pub cold: Option<ColdPart>,
    /// A label at its start. Unlike the function's own symbol, no other unit can replace it.
    pub start: SymbolId,
    /// Each with its offset, `start` among them.
    pub labels: Vec<(u32, SymbolId)>,
    pub unwind: Vec<(u32, UnwindStep)>,
    /// The personality routine, and the data that the unwinder keeps for it.
    pub personality: Option<[SymbolId; 2]>,
    pub lines: Vec<LineRow>,
    pub assembly_marks: Vec<(u32, AssemblyMark)>,
    pub homes: Vec<(DeclarationId, Home)>,
    pub whereabouts: Whereabouts,
}

/// A function, a variable or a table: bytes that stay together.
#[derive(Clone, Debug)]
pub struct Piece<'a> {
    pub symbol: SymbolId,
    pub section: SectionId,
    pub align: u64,
    pub body: Body<'a>,
    pub code: Option<Box<Code>>,
}

/// The sources that a unit came from.
#[derive(Clone, Debug, Default)]
pub struct Sources<'a> {
    /// The file that was compiled.
    pub main: &'a str,
    /// What line rows refer to.
    pub files: Vec<&'a str>,
    /// The directory that relative names start from.
    pub directory: &'a str,
}

impl<'a> Sources<'a> {
    /// The main file's name without its directory.
    pub fn file_name(&self) -> &'a str {
        self.main.rsplit('/').next().unwrap_or_default()
    }
}

/// Everything that goes into one object file.
#[derive(Debug)]
pub struct Unit<'a> {
    pub(crate) platform: &'static Platform,
    pub(crate) symbols: Vec<Symbol<'a>>,
    pub(crate) sections: Vec<Section>,
    pub(crate) pieces: Vec<Piece<'a>>,
    pub(crate) file_scope_assembly: Vec<&'a str>,
    /// The routines that the functions bring along, as assembly text.
    pub(super) support: std::collections::BTreeSet<String>,
    pub(super) options: &'a ObjectOptions,
    pub(crate) sources: Sources<'a>,
    /// Present if debug sections are wanted.
    pub(crate) debug_info: Option<&'a DebugInfo>,
    pub(super) runtime_symbols: FxHashMap<&'a str, SymbolId>,
    pub(super) constants: FxHashMap<Constant, SymbolId>,
    sections_by_name: FxHashMap<String, SectionId>,
    standard_sections: FxHashMap<Contents, SectionId>,
}

impl<'a> Unit<'a> {
    pub(super) fn empty(platform: &'static Platform, options: &'a ObjectOptions) -> Self {
        Self {
            platform,
            symbols: Vec::new(),
            sections: Vec::new(),
            pieces: Vec::new(),
            file_scope_assembly: Vec::new(),
            support: Default::default(),
            options,
            sources: Sources::default(),
            debug_info: None,
            runtime_symbols: FxHashMap::default(),
            constants: FxHashMap::default(),
            sections_by_name: FxHashMap::default(),
            standard_sections: FxHashMap::default(),
        }
    }

    /// Whether the unit holds text, so that only the system's assembler can make an object of it.
    pub fn needs_assembler(&self) -> bool {
        !self.file_scope_assembly.is_empty()
            || !self.support.is_empty()
            || self.functions().any(|(_, code)| code.form == Form::Text)
    }

    /// The names that something else must define.
    pub fn undefined_names(&self) -> impl Iterator<Item = &'a str> {
        self.symbols.iter().filter(|symbol| symbol.definition == Definition::Elsewhere).map(|symbol| symbol.name)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = (&Piece<'a>, &Code)> {
        self.pieces.iter().filter_map(|piece| Some((piece, piece.code.as_deref()?)))
    }

    pub(crate) fn symbol(&self, symbol: SymbolId) -> &Symbol<'a> {
        &self.symbols[symbol.index()]
    }

    pub(super) fn add_symbol(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub(super) fn add_temporary(&mut self, definition: Definition) -> SymbolId {
        self.add_symbol(Symbol::label(definition))
    }

    /// Finds or adds the section of that name. One that exists gains the new one's permissions.
    pub(super) fn section(&mut self, section: Section) -> SectionId {
        if let Some(&id) = self.sections_by_name.get(&section.name) {
            self.sections[id.index()].flags |= section.flags;
            return id;
        }
        let id = SectionId(self.sections.len() as u32);
        self.sections_by_name.insert(section.name.clone(), id);
        self.sections.push(section);
        id
    }

    /// The usual section for `contents`, or one of its own for the symbol `owner`.
    pub(super) fn standard_section(&mut self, contents: Contents, owner: Option<SymbolId>) -> SectionId {
        if let Some(owner) = owner.map(|owner| self.symbol(owner)).filter(|owner| !owner.name.is_empty()) {
            let section = Section::standard(contents, Some(owner.name));
            return self.section(section);
        }
        if let Some(&id) = self.standard_sections.get(&contents) {
            return id;
        }
        let id = self.section(Section::standard(contents, None));
        self.standard_sections.insert(contents, id);
        id
    }

    /// Defines `symbol` as data.
    pub(super) fn define(&mut self, symbol: SymbolId, section: SectionId, align: u64, body: Body<'a>) {
        self.symbols[symbol.index()].definition = Definition::Piece;
        self.pieces.push(Piece { symbol, section, align, body, code: None });
    }

    /// Adds data without a name.
    pub(super) fn add_data(&mut self, section: SectionId, align: u64, body: Body<'a>) -> SymbolId {
        let symbol = self.add_temporary(Definition::Piece);
        self.define(symbol, section, align, body);
        symbol
    }

    /// For each symbol, whether the output mentions it. A declaration that nothing uses must leave no trace.
    pub(super) fn mentioned_symbols(&self) -> Vec<bool> {
        let mut mentioned: Vec<bool> = self.symbols.iter().map(Symbol::is_always_listed).collect();
        for fixup in self.pieces.iter().flat_map(|piece| &piece.body.fixups) {
            mentioned[fixup.target.index()] = true;
            if let FixupKind::Difference { base, .. } | FixupKind::PaddedLeb128 { base } = fixup.kind {
                mentioned[base.index()] = true;
            }
        }
        for symbol in self.functions().filter_map(|(_, code)| code.personality).flatten() {
            mentioned[symbol.index()] = true;
        }
        mentioned
    }
}
