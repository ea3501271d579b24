//! Adds a compiled function to a unit, with its labels, constants and jump tables.

use super::cold::ColdPart;
use super::section::{Contents, Section};
use super::unit::{Binding, Body, Code, Definition, Fixup, FixupKind, Piece, SectionId, Symbol, SymbolId, Unit};
use crate::compiled::{CompiledFunction, Constant, JumpTable, Label, Landing, Referent};

const JUMP_TABLE_ENTRY_SIZE: u8 = 4;

/// The symbols of one function's labels, made as they are needed.
pub(super) struct Labels<'f> {
    function: &'f CompiledFunction,
    symbols: Vec<Option<SymbolId>>,
    defined: Vec<(u32, SymbolId)>,
}

impl Labels<'_> {
    pub fn symbol(&mut self, unit: &mut Unit, label: Label) -> SymbolId {
        *self.symbols[label.0 as usize].get_or_insert_with(|| {
            let symbol = unit.add_temporary(Definition::Piece);
            self.defined.push((self.function.label_offset(label), symbol));
            symbol
        })
    }
}

impl Unit<'_> {
    /// Defines `symbol` as `function`. If it has a section to itself, so do its jump tables, so that the linker
    /// can drop both.
    pub(super) fn add_function(
        &mut self,
        symbol: SymbolId,
        section: SectionId,
        cold: Option<ColdPart>,
        is_alone: bool,
        mut function: CompiledFunction,
    ) {
        let start = self.add_temporary(Definition::Piece);
        let constants: Vec<_> = function.constants.drain(..).map(|constant| self.constant(constant)).collect();
        if self.options.no_columns {
            function.lines.iter_mut().for_each(|row| row.column = 0);
        }
        self.support.append(&mut function.support);
        let mut align = function.align.max(1).into();
        let prefix = Body::new(std::mem::take(&mut function.prefix), Vec::new());
        let first =
            if prefix.size == 0 { start } else { self.add_data(section, std::mem::replace(&mut align, 1), prefix) };
        let mut labels =
            Labels { function: &function, symbols: vec![None; function.labels.len()], defined: vec![(0, start)] };
        for &(label_symbol, label) in &function.label_symbols {
            let label_symbol = SymbolId(label_symbol);
            self.symbols[label_symbol.index()].definition = Definition::Piece;
            labels.defined.push((function.label_offset(label), label_symbol));
        }
        for listing in &function.listings {
            let contents = if listing.is_writable { Contents::Writable } else { Contents::ReadOnly };
            let list = self.section(Section::named(listing.section.to_owned(), contents));
            let place = listing.place.map_or(first, |label| labels.symbol(self, label));
            self.add_pointer(list, place);
        }
        let owner = is_alone.then_some(symbol);
        let tables: Vec<_> =
            function.jump_tables.iter().map(|table| self.jump_table(table, owner, &mut labels)).collect();
        let fixups = (function.relocations.iter())
            .map(|relocation| Fixup {
                offset: relocation.offset.into(),
                kind: FixupKind::Relocation(relocation.kind),
                target: match relocation.referent {
                    Referent::Symbol(symbol) => SymbolId(symbol),
                    Referent::Runtime(name) => self.runtime_symbol(name),
                    Referent::Constant(index) => constants[index as usize],
                    Referent::JumpTable(index) => tables[index as usize],
                    Referent::Label(label) => labels.symbol(self, label),
                },
                addend: relocation.addend,
            })
            .collect();

        let personality = match function.personality {
            Some(personality) => Some(self.add_personality(personality, owner)),
            None => (!function.landings.is_empty()).then(|| self.landing_table(start, owner, &mut labels)),
        };
        self.add_trap_rows(&function.traps, &mut labels);
        self.add_stack_map_rows(&function.stack_maps, &mut labels);
        let labels = labels.defined;
        let CompiledFunction { form, unwind, lines, assembly_marks, homes, whereabouts, .. } = function;
        let code = Code { form, cold, start, labels, unwind, personality, lines, assembly_marks, homes, whereabouts };
        self.symbols[symbol.index()].definition = Definition::Piece;
        self.pieces.push(Piece {
            symbol,
            section,
            align,
            body: Body::new(function.code, fixups),
            code: Some(Box::new(code)),
        });
    }

    /// The module may declare or export the name too. There are few such names, so a search for each is cheap.
    fn runtime_symbol(&mut self, name: &'static str) -> SymbolId {
        if let Some(&symbol) = self.runtime_symbols.get(name) {
            return symbol;
        }
        let is_global = |symbol: &Symbol| matches!(symbol.binding, Binding::Global | Binding::Weak);
        let known = self.symbols.iter().position(|symbol| symbol.name == name && is_global(symbol));
        let symbol = match known {
            Some(index) => SymbolId(index as u32),
            None => self.add_symbol(Symbol { name, binding: Binding::Global, ..Symbol::label(Definition::Elsewhere) }),
        };
        self.runtime_symbols.insert(name, symbol);
        symbol
    }

    pub(super) fn constant(&mut self, constant: Constant) -> SymbolId {
        if let Some(&symbol) = self.constants.get(&constant) {
            return symbol;
        }
        let (section, align) = self.mergeable_section(&constant.bytes, constant.align.max(1).into(), None);
        let symbol = self.add_data(section, align, Body::new(constant.bytes.clone(), Vec::new()));
        self.constants.insert(constant, symbol);
        symbol
    }

    /// The section for a constant whose address nobody compares, and the alignment that it has there.
    pub(super) fn mergeable_section(&mut self, bytes: &[u8], align: u64, owner: Option<SymbolId>) -> (SectionId, u64) {
        let contents = Contents::mergeable(bytes, align);
        let align = if let Contents::Constants(size) = contents { size.into() } else { align };
        (self.standard_section(contents, owner.filter(|_| !contents.is_merged())), align)
    }

    /// The personality routine of a function that catches, and the table that it reads.
    fn landing_table(&mut self, entry: SymbolId, owner: Option<SymbolId>, labels: &mut Labels) -> [SymbolId; 2] {
        let (function, row_bytes) = (labels.function, usize::from(Landing::ROW_BYTES));
        let mut landings = function.landings.clone();
        landings.sort_by_key(|landing| [landing.start, landing.end].map(|label| function.label_offset(label)));
        let (mut bytes, mut fixups) = (call_site_header(landings.len() * row_bytes).to_vec(), Vec::new());
        for landing in landings {
            let row = bytes.len();
            bytes.resize(row + row_bytes, 0);
            let [start, end, pad] = [landing.start, landing.end, landing.pad].map(|label| labels.symbol(self, label));
            for (field, base, target) in
                [(Landing::START, entry, start), (Landing::LENGTH, start, end), (Landing::PAD, entry, pad)]
            {
                let kind = FixupKind::Difference { base, size: 4 };
                fixups.push(Fixup { offset: (row + usize::from(field)) as u64, kind, target, addend: 0 });
            }
            bytes[row + usize::from(Landing::IS_HANDLER)] = landing.is_handler.into();
        }
        bytes.resize(bytes.len() + row_bytes, 0);
        let section = self.standard_section(Contents::ReadOnly, owner);
        let table = self.add_data(section, 4, Body::new(bytes, fixups));
        let routine = self.runtime_symbols.entry(Landing::PERSONALITY).or_insert_with(|| {
            let index = self.symbols.iter().rposition(|symbol| symbol.name == Landing::PERSONALITY);
            SymbolId(index.expect("a module that catches has the routine") as u32)
        });
        [*routine, table]
    }

    fn jump_table(&mut self, table: &JumpTable, owner: Option<SymbolId>, labels: &mut Labels) -> SymbolId {
        let base = self.add_temporary(Definition::Piece);
        let entry_size = u64::from(JUMP_TABLE_ENTRY_SIZE);
        let fixups = (table.entries.iter().zip(0..))
            .map(|(&label, index)| Fixup {
                offset: index * entry_size,
                kind: FixupKind::Difference { base, size: JUMP_TABLE_ENTRY_SIZE },
                target: labels.symbol(self, label),
                addend: 0,
            })
            .collect();
        let section = self.standard_section(Contents::ReadOnly, owner);
        let body = Body { size: table.entries.len() as u64 * entry_size, fixups, ..Body::default() };
        self.define(base, section, entry_size, body);
        base
    }
}

/// Says that there is no base for the pads and no table of types, how a row's numbers are written, and the size of all
/// rows. That is a LEB128 number, padded so that the rows have a fixed place.
fn call_site_header(size: usize) -> [u8; Landing::HEADER_BYTES as usize] {
    let (omitted, more) = (gimli::DW_EH_PE_omit.0, |shift: u32| (size >> shift) as u8 | 0x80);
    [omitted, omitted, gimli::DW_EH_PE_udata4.0, more(0), more(7), more(14), more(21), (size >> 28) as u8]
}
