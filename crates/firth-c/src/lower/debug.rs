//! Describes functions, scopes, variables and their types for debuggers.
//!
//! A scope starts at its first declaration, as in C, so a block without variables needs no description. It ends at
//! the furthest position that its statements reach.

use firth::ir::debug::{
    Declaration, DeclarationId, DeclarationKind, Encoding, Length, Member, Qualifier, Storage, TypeData, TypeId,
};
use firth::ir::{Node, Position, Symbol};
use firth_table::Handle;
use rustc_hash::FxHashMap;

use super::ModuleLowering;
use super::function::FunctionLowering;
use super::place::Place;
use crate::name::Name;
use crate::tree::{FunctionBody, Linkage, LocalId};
use crate::types::{ArrayLength, IntegerKind, Qualifiers, Record, RecordKind, Type, TypeKind};

const QUALIFIERS: [(Qualifiers, Qualifier); 4] = [
    (Qualifiers::CONST, Qualifier::Const),
    (Qualifiers::VOLATILE, Qualifier::Volatile),
    (Qualifiers::RESTRICT, Qualifier::Restrict),
    (Qualifiers::ATOMIC, Qualifier::Atomic),
];

/// What has been described so far.
#[derive(Default)]
pub(super) struct Descriptions {
    /// Each type, with whether its numbers are big-endian.
    types: FxHashMap<(Type, bool), TypeId>,
    /// The types that have a number but no description yet. Structures may refer to each other without bound.
    pending: Vec<(Type, bool, TypeId)>,
    /// Every function and block, with its first position.
    starts: Vec<(Position, DeclarationId)>,
    /// The current function's variables.
    locals: Vec<(LocalId, DeclarationId)>,
    /// In optimized code, those of them that are yet to be bound.
    unbound: FxHashMap<LocalId, DeclarationId>,
    /// The slots that hold the addresses of the current function's variable-length arrays.
    pub array_pointers: FxHashMap<LocalId, Node>,
    /// The open scopes, the function first: the depth of the block, and the furthest position before it.
    scopes: Vec<(u32, DeclarationId, Position)>,
    /// The furthest position in the innermost scope.
    pub furthest: Position,
}

impl ModuleLowering<'_> {
    fn text(&self, name: Option<Name>) -> String {
        name.map_or("", |name| self.context.names.text(name)).to_owned()
    }

    fn type_id(&mut self, ty: Type) -> TypeId {
        self.type_id_in_order(ty, false)
    }

    /// `is_reversed` says that it is the type of a member of a big-endian record.
    fn type_id_in_order(&mut self, ty: Type, is_reversed: bool) -> TypeId {
        let is_reversed = is_reversed && self.unit.types.is_arithmetic(self.unit.types.innermost_element(ty));
        if self.unit.types.is_void(ty) && ty == ty.unqualified() && self.unit.types.variant(ty).typedef.is_none() {
            return TypeId::NONE;
        }
        *self.descriptions.types.entry((ty, is_reversed)).or_insert_with(|| {
            let id = self.module.debug.types.push(TypeData::Pointer(TypeId::NONE));
            self.descriptions.pending.push((ty, is_reversed, id));
            id
        })
    }

    fn describe_pending_types(&mut self) {
        while let Some((ty, is_reversed, id)) = self.descriptions.pending.pop() {
            self.module.debug.types[id] = self.type_data(ty, is_reversed);
        }
    }

    fn type_data(&mut self, ty: Type, is_reversed: bool) -> TypeData {
        let types = &self.unit.types;
        let typedef = types.variant(ty).typedef;
        // The handles of typedefs and arrays repeat the qualifiers of what lies within.
        let inherited = typedef.map(|(_, named)| named).or(types.array(ty).map(|(element, _)| element));
        let own = ty.qualifiers().without(inherited.map_or(Qualifiers::NONE, Type::qualifiers));
        if let Some(&(bit, qualifier)) = QUALIFIERS.iter().find(|(bit, _)| own.contains(*bit)) {
            let rest = ty.unqualified().with(ty.qualifiers().without(bit));
            return TypeData::Qualified(qualifier, self.type_id_in_order(rest, is_reversed));
        }
        if let Some((name, named)) = typedef {
            return TypeData::Typedef { name: self.text(Some(name)), ty: self.type_id_in_order(named, is_reversed) };
        }
        let scalar = |encoding| {
            let name = types.describe(ty, &self.context.names).trim_matches('\'').to_owned();
            let size = types.size_of(ty);
            if is_reversed {
                TypeData::BigEndian { name, encoding, size }
            } else {
                TypeData::Scalar { name, encoding, size }
            }
        };
        match types.kind(ty) {
            TypeKind::Void | TypeKind::NullPointer => TypeData::Pointer(TypeId::NONE),
            TypeKind::Integer(kind) => scalar(encoding(kind)),
            TypeKind::BitInt(kind, _) => scalar(if kind.is_signed() { Encoding::Signed } else { Encoding::Unsigned }),
            TypeKind::Float(_) => scalar(Encoding::Float),
            TypeKind::Complex(part) if types.is_float(part) => scalar(Encoding::ComplexFloat),
            TypeKind::Complex(_) => scalar(Encoding::ComplexInteger),
            TypeKind::Pointer(pointee) => TypeData::Pointer(self.type_id(pointee)),
            TypeKind::Array(element, length) => {
                TypeData::Array { element: self.type_id_in_order(element, is_reversed), length: self.length(length) }
            }
            TypeKind::Vector(element, lanes) => {
                TypeData::Vector { element: self.type_id(element), lanes: lanes.into() }
            }
            TypeKind::Record(id) => self.record_data(&types.records[id]),
            TypeKind::Enum(id) => {
                let enumeration = &types.enums[id];
                let kind = enumeration.underlying.unwrap_or(IntegerKind::UnsignedInt);
                // gdb heeds the order of bytes only in a plain number.
                if is_reversed {
                    return scalar(encoding(kind));
                }
                let values =
                    enumeration.enumerators.iter().map(|&(name, value)| (self.text(Some(name)), value)).collect();
                TypeData::Enumeration {
                    name: self.text(enumeration.tag),
                    underlying: self.type_id(kind.ty()),
                    size: kind.size(),
                    values,
                }
            }
            TypeKind::Function(id) => {
                let signature = &types.signatures[id];
                TypeData::Function {
                    result: self.type_id(signature.result),
                    params: signature.parameters.iter().map(|&ty| self.type_id(ty)).collect(),
                    is_variadic: signature.variadic,
                    is_prototyped: signature.prototyped,
                }
            }
        }
    }

    fn length(&mut self, length: ArrayLength) -> Length {
        match length {
            ArrayLength::Fixed(count) => Length::Fixed(count),
            ArrayLength::Unknown => Length::Unknown,
            ArrayLength::Variable(local) => {
                let hidden = Declaration::new(DeclarationKind::Local, "", TypeId::NONE, Position::NONE);
                let id = self.module.debug.declarations.push(hidden);
                self.descriptions.locals.push((local, id));
                Length::Variable(id)
            }
        }
    }

    fn record_data(&mut self, record: &Record) -> TypeData {
        let members = (record.fields.iter().enumerate())
            .filter(|&(index, field)| !field.is_padding() && record.base_of(index).is_none())
            .map(|(_, field)| {
                let ty = self.type_id_in_order(field.ty, record.is_reversed);
                let mut member = Member::new(self.text(field.name), ty, field.offset);
                member.bit_offset += field.bits.map_or(0, |bits| u64::from(bits.shift));
                member.bit_width = field.bits.map(|bits| bits.width.into());
                member
            })
            .collect();
        let (is_union, size) = (record.kind == RecordKind::Union, record.complete.then_some(record.size));
        TypeData::Record { name: self.text(record.tag), is_union, size, members }
    }

    /// Describes the variables that have symbols. It comes last, so that those in blocks can find their scopes.
    pub(super) fn describe_static_variables(&mut self) {
        let unit = self.unit;
        self.descriptions.starts.sort_unstable();
        for id in unit.globals.keys() {
            let global = &unit.globals[id];
            let Some(symbol) = self.symbols[id.index()].filter(|&symbol| self.module.symbols[symbol].data.is_some())
            else {
                continue;
            };
            if global.name != Name::EMPTY && super::symbol::is_defined(global) {
                let position = self.position(global.location);
                let parent =
                    if global.linkage == Linkage::None { self.scope_at(position) } else { DeclarationId::NONE };
                let (name, ty) = (self.text(Some(global.name)), self.type_id(global.ty));
                self.module
                    .debug
                    .declarations
                    .push(Declaration::new(DeclarationKind::Static(symbol), name, ty, position).within(parent));
            }
        }
        if self.context.options.describes_unused_types {
            unit.types.named().for_each(|ty| _ = self.type_id(ty));
        }
        self.describe_pending_types();
    }

    fn scope_at(&self, position: Position) -> DeclarationId {
        let (starts, declarations) = (&self.descriptions.starts, &self.module.debug.declarations);
        let started = &starts[..starts.partition_point(|&(start, _)| start <= position)];
        let mut scope = started.last().map_or(DeclarationId::NONE, |&(_, scope)| scope);
        while let Some(&Declaration { kind: DeclarationKind::Block(end), parent, .. }) = declarations.get(scope)
            && end < position
        {
            scope = parent;
        }
        scope
    }
}

fn encoding(kind: IntegerKind) -> Encoding {
    match (kind.size() == 1, kind.is_signed()) {
        _ if kind == IntegerKind::Bool => Encoding::Boolean,
        (true, true) => Encoding::SignedCharacter,
        (true, false) => Encoding::UnsignedCharacter,
        (false, true) => Encoding::Signed,
        (false, false) => Encoding::Unsigned,
    }
}

impl FunctionLowering<'_, '_> {
    /// Opens the function's scope, which its outermost block shares.
    pub(super) fn describe_function(&mut self, symbol: Symbol, body: &FunctionBody) {
        if !self.options.debug_info {
            return;
        }
        let (global, start) = (&self.unit.globals[self.global], self.builder.function.extent.0);
        let (name, ty) = (self.module.text(Some(global.name)), self.module.type_id(global.ty));
        self.open_scope(1, Declaration::new(DeclarationKind::Function(symbol), name, ty, start));
        body.parameters.iter().for_each(|&(id, _)| self.describe_local(id));
    }

    fn open_scope(&mut self, depth: u32, scope: Declaration) {
        let descriptions = &mut self.module.descriptions;
        let before = std::mem::replace(&mut descriptions.furthest, scope.position);
        descriptions.scopes.push((depth, self.module.module.debug.declarations.push(scope), before));
    }

    /// Closes the scope of the block that is being left, if it has one.
    pub(super) fn close_scope(&mut self) {
        let (descriptions, depth) = (&mut self.module.descriptions, self.block_depth);
        if let Some((_, id, before)) = descriptions.scopes.pop_if(|scope| depth > 1 && scope.0 == depth) {
            let block = &mut self.module.module.debug.declarations[id];
            block.kind = DeclarationKind::Block(descriptions.furthest);
            descriptions.starts.push((block.position, id));
            descriptions.furthest = descriptions.furthest.max(before);
        }
    }

    pub(super) fn describe_local(&mut self, id: LocalId) {
        let local = &self.unit.locals[id];
        let Some(&(depth, mut parent, _)) = self.module.descriptions.scopes.last() else { return };
        if local.name.is_none() && !local.is_parameter {
            return;
        }
        let position = self.module.position(local.location);
        if self.block_depth > depth {
            let block = Declaration::new(DeclarationKind::Block(position), "", TypeId::NONE, position);
            self.open_scope(self.block_depth, block.within(parent));
            parent = self.module.descriptions.scopes.last().map_or(parent, |scope| scope.1);
        }
        let kind = match self.types.has_variable_size(local.ty) {
            _ if local.is_parameter => DeclarationKind::Parameter,
            true => DeclarationKind::IndirectLocal,
            false => DeclarationKind::Local,
        };
        let declaration = Declaration::new(kind, self.module.text(local.name), self.module.type_id(local.ty), position);
        let declaration = self.module.module.debug.declarations.push(declaration.within(parent));
        self.module.descriptions.locals.push((id, declaration));
        self.module.descriptions.unbound.extend(self.options.optimize.then_some((id, declaration)));
    }

    /// Tells debuggers where optimized code keeps a variable that has been described and has a place.
    pub(super) fn bind_local(&mut self, id: LocalId) {
        let Some(declaration) = self.module.descriptions.unbound.remove(&id) else { return };
        let storage = match self.locals.get(&id) {
            Some(&Place::Variable(variable)) => Storage::Variable(variable),
            Some(&Place::Indirect(variable)) => Storage::Indirect(variable),
            Some(Place::Memory(memory)) => Storage::Memory(memory.address),
            _ => return,
        };
        self.builder.bind(declaration, storage);
    }

    /// Closes the function's scope, and says where its variables live.
    pub(super) fn describe_homes(&mut self) {
        self.module.describe_pending_types();
        let (descriptions, function) = (&mut self.module.descriptions, &mut *self.builder.function);
        descriptions.starts.extend(descriptions.scopes.pop().map(|(_, id, _)| (function.extent.0, id)));
        for (local, declaration) in descriptions.locals.drain(..).filter(|_| !self.options.optimize) {
            let home = match self.locals.get(&local) {
                Some(Place::Memory(memory)) => Some(memory.address),
                _ => descriptions.array_pointers.get(&local).copied(),
            };
            function.homes.extend(home.map(|home| (declaration, home)));
        }
        descriptions.array_pointers.clear();
    }
}
