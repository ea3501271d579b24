//! The operators that designate objects, take their addresses and assign to them.

use smallvec::SmallVec;

use super::{Checker, Parsed, Purpose, Reported, fail, warning};
use crate::constant::Constant;
use crate::diagnostic::Warning;
use crate::name::Name;
use crate::source::Location;
use crate::tree::{BinaryOp, ExprId, ExprKind, Flags, GlobalId};
use crate::types::{Qualifiers, Type, TypeKind, Types};

impl Checker<'_, '_> {
    pub fn global_reference(&mut self, id: GlobalId, location: Location) -> ExprId {
        let global = &mut self.unit.globals[id];
        global.used = true;
        global.evaluated |= !self.unevaluated;
        let (name, ty) = (global.name, global.ty);
        if global.attributes.has(Flags::DEPRECATED) {
            warning!(self, DeprecatedDeclarations, location, "'{}' is deprecated", self.text(name));
            if self.would_warn(Warning::DeprecatedDeclarations, location) {
                let declared = self.unit.globals[id].location;
                self.context().note(declared, "it is declared here");
            }
        }
        self.make(ExprKind::Global(id), ty, location)
    }

    pub fn dereference(&mut self, pointer: ExprId, location: Location) -> Parsed<ExprId> {
        let pointer = self.value(pointer)?;
        let Some(pointee) = self.types().pointee(self.unit.type_of(pointer)) else {
            fail!(self, (location, pointer), "unary '*' needs a pointer, not {}", self.describe_value(pointer));
        };
        Ok(self.make(ExprKind::Dereference(pointer), pointee, location))
    }

    /// What the left operand of `->` points to.
    pub fn arrow(&mut self, pointer: ExprId, location: Location) -> Parsed<ExprId> {
        let ty = self.unit.type_of(pointer);
        if self.types().pointee(ty).is_none() && !self.types().is_array(ty) {
            let hint = if self.types().record(ty).is_some() { "; did you mean '.'?" } else { "" };
            fail!(self, (location, pointer), "'->' needs a pointer, not {}{hint}", self.describe_value(pointer));
        }
        self.dereference(pointer, location)
    }

    /// Notes that the variable which holds an lvalue, if there is one, cannot live in a register.
    pub fn keep_in_memory(&mut self, lvalue: ExprId) {
        if let ExprKind::Local(local) | ExprKind::CompoundLiteral(local, _) =
            self.unit.kind(self.unit.enclosing_object(lvalue))
        {
            self.unit.locals[local].address_taken = true;
        }
    }

    pub fn address_of(&mut self, operand: ExprId, location: Location) -> Parsed<ExprId> {
        if !self.unit.is_lvalue(operand) {
            fail!(self, (location, operand), "unary '&' needs an lvalue");
        }
        if self.bit_field(operand).is_some() {
            fail!(self, (location, operand), "a bit-field has no address");
        }
        let is_offset = || matches!(self.unit.evaluate_address(operand), Some(Constant::Real(_)));
        if self.unit.is_reversed(operand) && self.types().size_of(self.unit.type_of(operand)) > 1 && !is_offset() {
            fail!(self, (location, operand), "a pointer cannot lead to a big-endian number");
        }
        if self.unit.is_in_register(operand) {
            fail!(self, (location, operand), "a 'register' variable has no address");
        }
        if self.unit.type_of(operand) == Type::VOID && matches!(self.unit.kind(operand), ExprKind::Global(_)) {
            warning!(self, Constraint, location, "an object of the type 'void' has no address");
        }
        self.keep_in_memory(operand);
        let pointer = self.unit.types.pointer_to(self.unit.type_of(operand));
        Ok(self.make(ExprKind::AddressOf(operand), pointer, location))
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, location: Location) -> Parsed<ExprId> {
        // This is the one use of a `register` array that GNU C allows.
        let mut operand =
            |expr| if self.types().is_array(self.unit.type_of(expr)) { Ok(self.decay(expr)) } else { self.value(expr) };
        let (base, index) = (operand(base)?, operand(index)?);
        let (types, base_type, index_type) = (self.types(), self.unit.type_of(base), self.unit.type_of(index));
        if let (Some((lane, _)), true) = (types.vector(base_type), types.is_integer(index_type)) {
            let index = self.convert(index, Type::LONG);
            if self.unit.literal(index).is_none() {
                self.keep_in_memory(base);
            }
            return Ok(self.make(ExprKind::Lane(base, index), lane.with(base_type.qualifiers()), location));
        }
        let indexes = |pointer, integer| {
            types.pointee(pointer).is_some_and(|element| !types.is_function(element)) && types.is_integer(integer)
        };
        if !indexes(base_type, index_type) && !indexes(index_type, base_type) {
            fail!(
                self,
                (location, base, index),
                "{} cannot be subscripted with {}",
                self.describe_value(base),
                self.describe_value(index)
            );
        }
        let address = self.binary(BinaryOp::Add, base, index, location)?;
        self.dereference(address, location)
    }

    /// The indices of the fields that lead to a member, through any anonymous ones.
    pub fn member_path(&mut self, ty: Type, name: Name, location: Location) -> Parsed<SmallVec<[u32; 4]>> {
        let types = self.types();
        let Some(record) = types.record(ty) else {
            let is_indirect = types.pointee(ty).is_some_and(|pointee| types.record(pointee).is_some());
            let hint = if is_indirect { "; did you mean '->'?" } else { "" };
            fail!(self, location, "{} is not a structure or a union{hint}", self.describe(ty));
        };
        if !record.complete {
            fail!(self, location, "{} is incomplete, so it has no members", self.describe(ty.unqualified()));
        }
        if let Some(path) = types.members(record).path(name) {
            return Ok(path);
        }
        if self.excuse(name) {
            let message = format!("{} has no member named '{}'", self.describe(ty.unqualified()), self.text(name));
            self.error(location, message);
            let names = |types: &Types| types.record(ty).map_or(Vec::new(), |record| types.members(record).names());
            self.suggest(location, name, |checker| names(checker.types()));
        }
        Err(Reported)
    }

    pub fn member_access(&mut self, mut record: ExprId, name: Name, location: Location) -> Parsed<ExprId> {
        for index in self.member_path(self.unit.type_of(record), name, location)? {
            let inherited = self.unit.type_of(record).qualifiers().without(Qualifiers::ATOMIC);
            let field = self.unit.field(record, index);
            if field.unavailable {
                self.report_unavailable(name, location);
            }
            self.unit.field_base(record, index).into_iter().for_each(|base| self.capture(base));
            self.capture_lengths(field.ty);
            let ty = self.unit.types.qualified(field.ty, inherited);
            self.require_known(ty)?;
            record = self.make(ExprKind::Member(record, index), ty, location);
        }
        Ok(record)
    }

    /// `__real__` or `__imag__`.
    pub fn complex_part(&mut self, operand: ExprId, index: u8, location: Location) -> Parsed<ExprId> {
        let ty = self.unit.type_of(operand);
        match self.types().kind(ty) {
            TypeKind::Complex(part) => {
                let part = part.with(ty.qualifiers().without(Qualifiers::ATOMIC));
                Ok(self.make(ExprKind::Part(operand, index), part, location))
            }
            _ if !self.types().is_real(ty) => fail!(self, location, "{} has no complex parts", self.describe(ty)),
            _ if index == 0 => Ok(operand),
            _ => {
                let zero = self.integer(0, Type::INT, location);
                let zero = self.convert(zero, ty);
                Ok(if self.unit.expressions[operand].has_effects { self.sequence(operand, zero) } else { zero })
            }
        }
    }

    pub fn note_assignment(&mut self, target: ExprId) {
        if let ExprKind::Local(local) = self.unit.kind(self.unit.enclosing_object(target)) {
            self.unit.locals[local].assigned = true;
        }
    }

    fn check_modifiable(&mut self, target: ExprId, location: Location) -> Parsed<Type> {
        self.note_assignment(target);
        let (types, ty) = (self.types(), self.unit.type_of(target));
        if !self.unit.is_lvalue(target) {
            fail!(self, (location, target), "only an lvalue can be assigned to");
        }
        if types.is_array(ty) || !types.is_complete(ty) {
            fail!(self, (location, target), "an object of the type {} cannot be assigned to", self.describe(ty));
        }
        if types.has_const_part(ty) {
            fail!(self, (location, target), "an object of the type {} is read-only", self.describe(ty));
        }
        Ok(ty.unqualified())
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, location: Location) -> Parsed<ExprId> {
        let value = self.value(value)?;
        let ty = self.check_modifiable(target, location)?;
        let value = self.convert_as_if_assigned(value, ty, Purpose::Assignment)?;
        Ok(self.make(ExprKind::Assign(target, value), ty, location))
    }

    /// `target op= operand`, or with `yields_previous` a postfix increment or decrement.
    pub fn modify(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        yields_previous: bool,
        location: Location,
    ) -> Parsed<ExprId> {
        self.value(target)?;
        let ty = self.check_modifiable(target, location)?;
        let operand = self.value(operand)?;
        let is_vector = self.types().is_vector(ty);
        let operand = if is_vector { operand } else { self.promote(self.unrounded(operand)) };
        let previous = self.make(ExprKind::Previous, ty, location);
        let left = self.convert(previous, self.promoted_type(target));
        let right = match self.unit.literal(operand) {
            Some(_) => operand,
            None => self.make(ExprKind::Operand, self.unit.type_of(operand).unqualified(), location),
        };
        let value = self.binary(op, left, right, location)?;
        let value = self.convert_as_if_assigned(value, ty, Purpose::Assignment)?;
        Ok(self.make(ExprKind::Modify { target, operand, value, yields_previous }, ty, location))
    }
}
