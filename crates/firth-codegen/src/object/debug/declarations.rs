//! The entries for functions, inlined calls, blocks and variables.
//!
//! A function that was inlined has an abstract entry with its name, its type and its parameters. Each inlined call
//! refers to that, and describes those of its blocks that still have code.
//!
//! The cold part of a function is described as a function of its own. It lies below the entry, and gdb moves any
//! breakpoint there to the end of the prologue unless GCC made the code.

use std::ops::Range;

use firth_ir::debug::{DeclarationId, DeclarationKind, TypeData};
use firth_ir::snapshot::{InlinedCall, Inlining};
use firth_ir::{FileId, Handle, Position, Symbol};
use gimli::write::{AttributeValue, Expression, UnitEntryId};

use super::Describer;
use super::locations::Journeys;
use super::scopes::{self, Outline, Scope};
use crate::object::unit::{Binding, Code, Definition, SymbolId};
use crate::variables::Term;

impl Describer<'_> {
    /// Whatever lies in a function or a block that has no code is left out with it.
    pub(super) fn describe_declarations(&mut self) {
        let (unit, outline) = (self.unit, Outline::new(self.info));
        for (id, declaration) in self.info.declarations.iter() {
            if matches!(declaration.kind, DeclarationKind::Static(_)) && declaration.parent == DeclarationId::NONE {
                self.describe_variable(self.dwarf.unit.root(), id, None);
            }
        }
        for (index, piece) in unit.pieces.iter().enumerate() {
            if let Some(code) = &piece.code {
                for stretch in code.stretches(0..piece.body.size as u32) {
                    self.describe_code(&outline, index, code, stretch);
                }
            }
        }
    }

    fn describe_code(&mut self, outline: &Outline<'_>, piece: usize, code: &Code, stretch: Range<u32>) {
        let symbol = Symbol::new(self.unit.pieces[piece].symbol.index());
        let (journeys, cold) = (self.journeys(piece, &code.whereabouts), code.cold.filter(|_| stretch.start > 0));
        let mut entries: Vec<UnitEntryId> = Vec::new();
        for Scope { parent, inlining, declaration, ranges } in scopes::find(outline, symbol, code, stretch.clone()) {
            let kind = self.info.declarations.get(declaration).map(|declaration| declaration.kind);
            let entry = match parent.map(|parent| entries[parent]) {
                None => self.describe_function(outline, symbol, code),
                Some(parent) if matches!(kind, Some(DeclarationKind::Block(_))) => {
                    self.dwarf.unit.add(parent, gimli::DW_TAG_lexical_block)
                }
                Some(parent) => self.describe_call(outline, parent, code.whereabouts.inlinings[inlining]),
            };
            entries.push(entry);
            self.set_ranges(entry, ranges.into_iter().map(|range| (piece, range)));
            for &variable in declaration.some().map_or(&[][..], |scope| &outline.variables[scope]) {
                self.describe_variable(entry, variable, Some((&journeys, inlining)));
            }
            if parent.is_none() {
                self.mark_variadic(entry, declaration);
            }
        }
        self.describe_calls(entries[0], piece, code, stretch);
        if let Some(cold) = cold {
            self.set_text(entries[0], gimli::DW_AT_name, self.unit.symbol(cold.symbol).name);
            for attribute in [gimli::DW_AT_external, gimli::DW_AT_linkage_name] {
                self.dwarf.unit.get_mut(entries[0]).delete(attribute);
            }
        }
    }

    /// A function that the front end did not describe goes by its symbol and its first line.
    fn describe_function(&mut self, outline: &Outline<'_>, symbol: Symbol, code: &Code) -> UnitEntryId {
        let first_line = code.lines.first().map(|row| Position::new(FileId::new(row.file as usize), row.line, 0));
        let entry = self.declare_function(outline, symbol, first_line.unwrap_or_default());
        let frame_base = Expression::raw(vec![gimli::DW_OP_call_frame_cfa.0]);
        self.set(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        entry
    }

    fn declare_function(&mut self, outline: &Outline<'_>, symbol: Symbol, first_line: Position) -> UnitEntryId {
        let (declaration, symbol) =
            (self.info.declarations.get(outline.function(symbol)), SymbolId(symbol.index() as u32));
        let entry = self.dwarf.unit.add(self.dwarf.unit.root(), gimli::DW_TAG_subprogram);
        let name = declaration.map_or(self.unit.symbol(symbol).name, |declaration| &declaration.name);
        self.set_text(entry, gimli::DW_AT_name, name);
        if self.unit.symbol(symbol).definition != Definition::Elsewhere {
            self.set_linkage(entry, symbol, name);
        }
        self.set_position(entry, declaration.map_or(first_line, |declaration| declaration.position));
        if let Some(&TypeData::Function { result, is_prototyped, .. }) =
            declaration.and_then(|declaration| self.info.types.get(declaration.ty))
        {
            self.set_type(entry, result);
            self.set_flag(entry, gimli::DW_AT_prototyped, is_prototyped);
        }
        entry
    }

    fn mark_variadic(&mut self, entry: UnitEntryId, function: DeclarationId) {
        let ty = self.info.declarations.get(function).and_then(|declaration| self.info.types.get(declaration.ty));
        if let Some(TypeData::Function { is_variadic: true, .. }) = ty {
            self.dwarf.unit.add(entry, gimli::DW_TAG_unspecified_parameters);
        }
    }

    fn describe_call(&mut self, outline: &Outline<'_>, parent: UnitEntryId, call: InlinedCall) -> UnitEntryId {
        let known = self.abstract_functions.get(&call.callee).copied();
        let origin = known.unwrap_or_else(|| self.describe_abstract_function(outline, call.callee));
        let entry = self.dwarf.unit.add(parent, gimli::DW_TAG_inlined_subroutine);
        self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        if call.position.is_known() {
            self.set_file(entry, gimli::DW_AT_call_file, call.position);
            self.set_number(entry, gimli::DW_AT_call_line, call.position.line().into());
            self.set_number(entry, gimli::DW_AT_call_column, call.position.column().into());
        }
        entry
    }

    fn describe_abstract_function(&mut self, outline: &Outline<'_>, symbol: Symbol) -> UnitEntryId {
        let (entry, function) = (self.declare_function(outline, symbol, Position::NONE), outline.function(symbol));
        self.set_number(entry, gimli::DW_AT_inline, gimli::DW_INL_inlined.0.into());
        for &id in function.some().map_or(&[][..], |function| &outline.variables[function]) {
            if self.info.declarations[id].kind == DeclarationKind::Parameter {
                let parameter = self.dwarf.unit.add(entry, gimli::DW_TAG_formal_parameter);
                self.declare_variable(parameter, id);
                self.abstract_parameters.insert(id, parameter);
            }
        }
        self.abstract_functions.insert(symbol, entry);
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

    fn declare_variable(&mut self, entry: UnitEntryId, id: DeclarationId) {
        let declaration = &self.info.declarations[id];
        self.set_text(entry, gimli::DW_AT_name, &declaration.name);
        self.set_type(entry, declaration.ty);
        self.set_position(entry, declaration.position);
    }

    /// `within` gives the function that holds it, and the inlined call.
    fn describe_variable(&mut self, parent: UnitEntryId, id: DeclarationId, within: Option<(&Journeys, Inlining)>) {
        let declaration = &self.info.declarations[id];
        let is_parameter = declaration.kind == DeclarationKind::Parameter;
        if declaration.name.is_empty() && !is_parameter {
            return;
        }
        let tag = if is_parameter { gimli::DW_TAG_formal_parameter } else { gimli::DW_TAG_variable };
        let (entry, is_inlined) = (self.dwarf.unit.add(parent, tag), within.is_some_and(|at| at.1 != Inlining::NONE));
        match self.abstract_parameters.get(&id).filter(|_| is_inlined) {
            Some(&origin) => self.set(entry, gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin)),
            None => self.declare_variable(entry, id),
        }
        let location = match declaration.kind {
            DeclarationKind::Static(symbol) => {
                self.static_location(entry, SymbolId(symbol.index() as u32), &declaration.name)
            }
            _ if is_inlined => None,
            DeclarationKind::IndirectLocal => self.contents_of_home(id),
            _ => self.home(id),
        };
        if let Some(location) = location {
            self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        } else if let Some((journeys, inlining)) = within {
            self.set_journey(entry, journeys, (inlining, id));
        }
    }

    fn static_location(&mut self, entry: UnitEntryId, id: SymbolId, name: &str) -> Option<Expression> {
        self.unit.symbols.get(id.index()).filter(|symbol| symbol.definition != Definition::Elsewhere)?;
        self.set_linkage(entry, id, name);
        self.location_of_symbol(id)
    }

    /// The address of a local variable, if it has one.
    fn home(&mut self, variable: DeclarationId) -> Option<Expression> {
        self.expression(&[Term::Frame(*self.homes.get(&variable)?)])
    }

    /// The word at that address.
    pub(super) fn contents_of_home(&mut self, variable: DeclarationId) -> Option<Expression> {
        self.expression(&[Term::Frame(*self.homes.get(&variable)?), Term::Apply(gimli::DW_OP_deref)])
    }
}
