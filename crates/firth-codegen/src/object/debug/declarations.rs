//! The entries for functions, blocks and variables.

use firth_ir::debug::{Declaration, DeclarationId, DeclarationKind, TypeData};
use firth_ir::{FileId, Handle, Position, Table};
use gimli::Register;
use gimli::write::{AttributeValue, Expression, UnitEntryId};
use object::elf;

use super::{Describer, scopes};
use crate::object::dwarf_writer::address;
use crate::object::unit::{Binding, Definition, SymbolId};

/// A function or a block that has an entry.
#[derive(Clone, Copy)]
struct Scope {
    entry: UnitEntryId,
    /// The index of the piece that holds its code.
    piece: usize,
}

impl Describer<'_> {
    /// Whatever lies in a function or a block that has no code is left out with it.
    pub(super) fn describe_declarations(&mut self) {
        let (unit, declarations) = (self.unit, &self.info.declarations);
        let mut pieces = vec![None; unit.symbols.len()];
        for (index, piece) in unit.pieces.iter().enumerate().filter(|(_, piece)| piece.code.is_some()) {
            pieces[piece.symbol.index()] = Some(index);
        }
        let mut ranges = self.block_ranges(&pieces);
        let mut scopes = Table::filled(declarations.len(), None::<Scope>);
        for (id, declaration) in declarations.iter() {
            let parent = scopes.get(declaration.parent).copied().flatten();
            match (declaration.kind, parent) {
                (DeclarationKind::Function(symbol), _) => {
                    let Some(piece) = pieces.get_mut(symbol.index()).and_then(Option::take) else { continue };
                    scopes[id] = Some(Scope { entry: self.describe_function(piece, Some(declaration)), piece });
                }
                (DeclarationKind::Block(_), Some(Scope { entry, piece })) if !ranges[id].is_empty() => {
                    let entry = self.dwarf.unit.add(entry, gimli::DW_TAG_lexical_block);
                    let labels = ranges[id]
                        .drain(..)
                        .map(|range| (self.label(piece, range.start), self.label(piece, range.end)));
                    let labels: Vec<_> = labels.collect();
                    self.set_ranges(entry, &labels);
                    scopes[id] = Some(Scope { entry, piece });
                }
                (DeclarationKind::Block(_), _) => {}
                (_, Some(scope)) => self.describe_variable(scope.entry, id),
                (_, None) if declaration.parent == DeclarationId::NONE => {
                    self.describe_variable(self.dwarf.unit.root(), id)
                }
                (_, None) => {}
            }
        }
        for piece in pieces.into_iter().flatten() {
            self.describe_function(piece, None);
        }
    }

    fn block_ranges(&self, pieces: &[Option<usize>]) -> Table<DeclarationId, Vec<std::ops::Range<u32>>> {
        let declarations = &self.info.declarations;
        let mut owners = Table::filled(declarations.len(), None::<usize>);
        let mut blocks = vec![Vec::new(); self.unit.pieces.len()];
        for (id, declaration) in declarations.iter() {
            owners[id] = match declaration.kind {
                DeclarationKind::Function(symbol) => pieces.get(symbol.index()).copied().flatten(),
                _ => owners.get(declaration.parent).copied().flatten(),
            };
            if let (DeclarationKind::Block(_), Some(piece)) = (declaration.kind, owners[id]) {
                blocks[piece].push(id);
            }
        }
        let mut ranges = Table::filled(declarations.len(), Vec::new());
        for (piece, blocks) in self.unit.pieces.iter().zip(blocks).filter(|(_, blocks)| !blocks.is_empty()) {
            let lines = piece.code.as_ref().map_or(&[][..], |code| &code.lines);
            scopes::add_ranges(self.info, blocks, lines, piece.body.size as u32, &mut ranges);
        }
        ranges
    }

    /// A function that the front end did not describe goes by its symbol and its first line.
    fn describe_function(&mut self, piece: usize, declaration: Option<&Declaration>) -> UnitEntryId {
        let piece = &self.unit.pieces[piece];
        let code = piece.code.as_deref().expect("a function has code");
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        let name = declaration.map_or(self.unit.symbol(piece.symbol).name, |declaration| &declaration.name);
        self.set_text(entry, gimli::DW_AT_name, name);
        self.set_linkage(entry, piece.symbol, name);
        let first_line = code.lines.first().map(|row| Position::new(FileId::new(row.file as usize), row.line, 0));
        self.set_position(
            entry,
            declaration.map(|declaration| declaration.position).or(first_line).unwrap_or_default(),
        );
        self.set_ranges(entry, &[(code.start, code.end)]);
        let mut frame_base = Expression::new();
        frame_base.op(gimli::DW_OP_call_frame_cfa);
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        if let Some(&TypeData::Function { result, is_variadic, is_prototyped, .. }) =
            declaration.and_then(|declaration| self.info.types.get(declaration.ty))
        {
            self.set_type(entry, result);
            self.set_flag(entry, gimli::DW_AT_prototyped, is_prototyped);
            if is_variadic {
                self.dwarf.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
            }
        }
        entry
    }

    fn set_linkage(&mut self, entry: UnitEntryId, symbol: SymbolId, name: &str) {
        let symbol = self.unit.symbol(symbol);
        let is_external = matches!(symbol.binding, Binding::Global | Binding::Weak);
        self.set_flag(entry, gimli::DW_AT_external, is_external);
        if is_external && symbol.name != name {
            self.set_text(entry, gimli::DW_AT_linkage_name, symbol.name);
        }
    }

    fn describe_variable(&mut self, parent: UnitEntryId, id: DeclarationId) {
        let declaration = &self.info.declarations[id];
        if declaration.name.is_empty() && declaration.kind != DeclarationKind::Parameter {
            return;
        }
        let is_parameter = declaration.kind == DeclarationKind::Parameter;
        let entry = self
            .dwarf
            .unit
            .add(parent, if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable });
        self.set_text(entry, gimli::DW_AT_name, &declaration.name);
        self.set_type(entry, declaration.ty);
        self.set_position(entry, declaration.position);
        let location = match declaration.kind {
            DeclarationKind::Static(symbol) => {
                self.static_location(entry, SymbolId(symbol.index() as u32), &declaration.name)
            }
            _ => self.home(id),
        };
        if let Some(mut location) = location {
            if declaration.kind == DeclarationKind::IndirectLocal {
                location.op_deref();
            }
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }

    fn static_location(&mut self, entry: UnitEntryId, id: SymbolId, name: &str) -> Option<Expression> {
        let symbol = self.unit.symbols.get(id.index()).filter(|symbol| symbol.definition != Definition::Elsewhere)?;
        self.set_linkage(entry, id, name);
        let mut location = Expression::new();
        location.op_addr(address(id));
        if symbol.kind == elf::STT_TLS {
            location.op(gimli::DW_OP_GNU_push_tls_address);
        }
        Some(location)
    }

    /// The address of a local variable, if it has one.
    pub(super) fn home(&self, variable: DeclarationId) -> Option<Expression> {
        let home = self.homes.get(&variable)?;
        let mut location = Expression::new();
        location.op_breg(Register(home.register), home.offset.into());
        Some(location)
    }
}
