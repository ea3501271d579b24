//! Conversions: implicit, as if by assignment, and by cast (C17 6.3, 6.5.4, 6.5.16.1).

use super::{Checker, Image, Parsed, Subject, Subobject, fail};
use crate::diagnostic::Warning;
use crate::source::Location;
use crate::tree::{ExprId, ExprKind};
use crate::types::{IntegerKind, Qualifiers, Type, TypeKind};

/// Why a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// Counted from 1.
    Argument(usize),
}

/// What is wrong with a conversion that C compilers have always let pass.
type Doubt = Option<(Warning, &'static str)>;

impl Checker<'_, '_> {
    /// An expression where its value is wanted: an array or a function becomes a pointer.
    #[inline]
    pub fn value(&mut self, expr: ExprId) -> Parsed<ExprId> {
        let ty = self.unit.type_of(expr);
        match self.types().kind(ty) {
            TypeKind::Array(..) | TypeKind::Function(_) => {
                if self.unit.is_in_register(expr) {
                    fail!(self, expr, "a 'register' array has no address");
                }
                Ok(self.decay(expr))
            }
            TypeKind::Record(_) | TypeKind::Enum(_) if !self.types().is_complete(ty) => {
                fail!(self, expr, "this value has the incomplete type {}", self.describe(ty));
            }
            _ if ty.is_const() && self.unit.is_named_constant(expr) => Ok(self.folded(expr)),
            _ => Ok(expr),
        }
    }

    /// The pointer that an array or a function stands for.
    pub(super) fn decay(&mut self, expr: ExprId) -> ExprId {
        self.keep_in_memory(expr);
        self.check_decay(expr);
        let pointer = self.unit.types.decayed(self.unit.type_of(expr));
        self.make(ExprKind::AddressOf(expr), pointer, self.location(expr))
    }

    fn check_decay(&mut self, array: ExprId) {
        match self.unit.kind(self.unit.enclosing_object(array)) {
            ExprKind::Local(local) if self.unit.locals[local].declared_register => {
                self.extension(array, "subscripts of 'register' arrays")
            }
            ExprKind::Call(..) | ExprKind::Assign(..) | ExprKind::Conditional(..) => {
                self.feature(array, crate::options::Standard::C99, "pointers into arrays that are not lvalues")
            }
            _ => {}
        }
    }

    /// Checks an expression whose value is dropped.
    pub fn discarded(&mut self, expr: ExprId) -> Parsed<ExprId> {
        if matches!(self.types().kind(self.unit.type_of(expr)), TypeKind::Record(_) | TypeKind::Enum(_)) {
            self.value(expr)
        } else {
            Ok(expr)
        }
    }

    /// Converts a value, adding a node only if its representation may change.
    pub fn convert(&mut self, expr: ExprId, ty: Type) -> ExprId {
        match (self.types().kind(self.unit.type_of(expr)), self.types().kind(ty)) {
            (TypeKind::Pointer(_), TypeKind::Pointer(_)) => expr,
            _ if self.types().precision(ty).is_some() => self.convert_to_precision(expr, ty),
            (from, to) if from == to => expr,
            (TypeKind::Record(_), TypeKind::Record(_)) => expr,
            _ => self.convert_explicitly(expr, ty, self.location(expr)),
        }
    }

    /// A value of exactly the type `ty` that is not an lvalue.
    pub fn convert_explicitly(&mut self, expr: ExprId, ty: Type, location: Location) -> ExprId {
        let (mut expr, from) = (self.unrounded(expr), self.unit.type_of(self.unrounded(expr)));
        if self.types().is_half(from) && self.types().is_bool(ty) {
            let wider = self.evaluation_type(from);
            expr = self.make(ExprKind::Convert(expr), wider, location);
        }
        self.make(ExprKind::Convert(expr), ty.unqualified(), location)
    }

    /// Applies the integer promotions to a value.
    pub fn promote(&mut self, expr: ExprId) -> ExprId {
        let promoted = self.promoted_type(expr);
        self.convert(expr, promoted)
    }

    /// An expression that is compared with zero.
    pub fn condition(&mut self, expr: ExprId) -> Parsed<ExprId> {
        let value = self.value(expr)?;
        self.warn_of_address_as_condition(value);
        if !self.types().is_scalar(self.unit.type_of(value)) {
            fail!(self, value, "a scalar is needed here, not {}", self.describe_value(value));
        }
        let ty = self.unit.type_of(value);
        let wider = self.evaluation_type(ty);
        Ok(if wider == ty { value } else { self.convert(value, wider) })
    }

    pub fn is_null_pointer_constant(&self, expr: ExprId) -> bool {
        let ty = self.unit.type_of(expr);
        match self.types().kind(ty) {
            TypeKind::NullPointer => true,
            TypeKind::Pointer(pointee) if !self.types().is_void(pointee) || pointee != pointee.unqualified() => false,
            _ => {
                matches!(self.unit.kind(expr), ExprKind::Integer(0))
                    && self.unit.expressions[expr].constancy.is_strict()
            }
        }
    }

    pub fn convert_as_if_assigned(&mut self, expr: ExprId, ty: Type, purpose: Purpose) -> Parsed<ExprId> {
        self.require_known(ty)?;
        let value = self.value(expr)?;
        let (from, location) = (self.unit.type_of(value), self.location(value));
        if from.index() == ty.index() && !self.types().is_void(ty) {
            return Ok(value);
        }
        let Some(doubt) = self.assignability(value, ty) else {
            if let Purpose::Argument(_) = purpose
                && let Some(member) = self.transparent_member(value, ty)
            {
                let value = self.convert(value, member.ty);
                return self.union_value(ty, member, value, location);
            }
            fail!(self, value, "incompatible types in {}", self.describe_conversion(from, ty, purpose));
        };
        if let Some((warning, complaint)) = doubt.filter(|&(warning, _)| self.would_warn(warning, location)) {
            let message = format!("{} {complaint}", self.describe_conversion(from, ty, purpose));
            let site = value.site(&self.unit);
            self.context().warn(warning, site, message);
        }
        self.warn_of_changed_value(value, ty);
        Ok(self.convert(value, ty))
    }

    fn describe_conversion(&self, from: Type, to: Type, purpose: Purpose) -> String {
        let (from, to) = (self.describe(from.unqualified()), self.describe(to.unqualified()));
        match purpose {
            Purpose::Assignment => format!("assigning {from} to {to}"),
            Purpose::Initialization => format!("initializing {to} with {from}"),
            Purpose::Return => format!("returning {from} as {to}"),
            Purpose::Argument(number) => format!("passing {from} as argument {number} of the type {to}"),
        }
    }

    /// `None` if a value cannot be assigned to an object of the type `to`.
    fn assignability(&self, value: ExprId, to: Type) -> Option<Doubt> {
        let (types, from) = (self.types(), self.unit.type_of(value));
        Some(match (types.kind(from), types.kind(to)) {
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => None,
            _ if types.is_bf16(from) && types.is_bf16(to) => None,
            _ if types.is_pointer(to) && self.is_null_pointer_constant(value) => None,
            _ if types.is_pointer(from) && types.is_bool(to) => None,
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) if source.segment() != target.segment() => {
                return None;
            }
            (TypeKind::Pointer(source), TypeKind::Pointer(target)) => self.pointer_doubt(source, target),
            (TypeKind::Pointer(_), _) if types.is_integer(to) => {
                Some((Warning::IntConversion, "makes an integer from a pointer"))
            }
            (_, TypeKind::Pointer(_)) if types.is_integer(from) => {
                Some((Warning::IntConversion, "makes a pointer from an integer"))
            }
            (TypeKind::Record(_), TypeKind::Record(_)) if types.compatible_unqualified(from, to) => None,
            (TypeKind::Vector(source, _), TypeKind::Vector(target, _)) if types.size_of(from) == types.size_of(to) => {
                let is_lax = self.options().lax_vectors
                    && (types.is_integer(source) && types.is_integer(target) || types.are_like_vectors(from, to));
                if is_lax
                    || types.compatible(source, target)
                    || types.variant(from).is_mask
                    || types.variant(to).is_mask
                {
                    None
                } else if types.are_like_vectors(from, to) {
                    Some((Warning::Constraint, "needs a cast, or -flax-vector-conversions"))
                } else {
                    return None;
                }
            }
            _ => return None,
        })
    }

    fn pointer_doubt(&self, source: Type, target: Type) -> Doubt {
        let types = self.types();
        if types.is_function(source) && types.is_void(target) || types.is_void(source) && types.is_function(target) {
            return Some((Warning::Pedantic, "mixes a pointer to a function with one to an object"));
        }
        if types.is_plain_void(source) || types.is_plain_void(target) || types.compatible_pointees(source, target) {
            let discards = !target.qualifiers().contains(source.qualifiers().without(Qualifiers::ATOMIC));
            if !self.is_c23() && types.is_array(source) && types.is_void(target) {
                return discards.then_some((Warning::Other, "discards the qualifiers of the elements"));
            }
            if !discards && self.differ_in_elements(source, target) {
                return Some((Warning::Pedantic, "mixes arrays of differently qualified elements"));
            }
            return (discards && !types.is_function(target))
                .then_some((Warning::DiscardedQualifiers, "discards qualifiers"));
        }
        let unsigned = |ty| types.integer(ty).map(IntegerKind::to_unsigned);
        if unsigned(source).is_some()
            && source.is_atomic() == target.is_atomic()
            && unsigned(source) == unsigned(target)
        {
            return Some((Warning::PointerSign, "changes the sign of what is pointed to"));
        }
        Some((Warning::IncompatiblePointerTypes, "mixes incompatible pointer types"))
    }

    /// Whether two arrays are incompatible only because, before C23, their elements' qualifiers are not their own.
    pub(super) fn differ_in_elements(&self, a: Type, b: Type) -> bool {
        a.qualifiers() != b.qualifiers() && !self.is_c23() && self.types().is_array(a) && self.types().is_array(b)
    }

    /// The member of a transparent union that takes an argument.
    fn transparent_member(&self, value: ExprId, union: Type) -> Option<Subobject> {
        let takes = |ty, lenient: bool| match self.assignability(value, ty) {
            Some(Some((warning, _))) => lenient && warning == Warning::DiscardedQualifiers,
            verdict => verdict.is_some(),
        };
        let members = self.types().transparent_members(union);
        let find = |lenient| members.iter().find(|field| takes(field.ty, lenient));
        find(false).or_else(|| find(true)).map(|field| Subobject::whole(union).member(field, self.types()))
    }

    /// A union that holds `value` in one of its members.
    fn union_value(&mut self, ty: Type, member: Subobject, value: ExprId, location: Location) -> Parsed<ExprId> {
        self.require_fixed_size(ty, location)?;
        let is_static = self.function.is_none() || self.in_static_initializer;
        let mut image = Image::new(is_static);
        self.store(&mut image, member, value)?;
        let initializer = self.unit.initializers.push(image.finish(self.types().size_of(ty)));
        let kind = if is_static {
            ExprKind::Global(self.unnamed_object(ty, initializer, location))
        } else {
            ExprKind::CompoundLiteral(self.temporary(ty, location), initializer)
        };
        Ok(self.make(kind, ty.unqualified(), location))
    }

    pub fn cast(&mut self, expr: ExprId, to: Type, location: Location) -> Parsed<ExprId> {
        // An array that is only named, to silence a warning, need not lie in memory.
        let names_variable = self.types().is_void(to) && matches!(self.unit.kind(expr), ExprKind::Local(_));
        let value = if names_variable { expr } else { self.value(expr)? };
        let (types, from) = (self.types(), self.unit.type_of(value));
        let is_bits = |ty| types.is_vector(ty) || types.is_integer(ty);
        let allowed = match (types.kind(from), types.kind(to)) {
            (_, TypeKind::Void) => true,
            _ if !types.is_complete(to) => false,
            (TypeKind::Vector(..), _) | (_, TypeKind::Vector(..)) if types.record(to).is_none() => {
                is_bits(from) && is_bits(to) && types.size_of(from) == types.size_of(to)
            }
            (_, TypeKind::Record(_)) if types.compatible_unqualified(from, to) => {
                self.extension(location, "casts to structures or unions");
                true
            }
            (_, TypeKind::Record(id)) if types.records[id].is_union() => {
                let fields = &types.records[id].fields;
                if let Some(field) = fields.iter().find(|field| types.compatible_unqualified(field.ty, from)) {
                    let member = Subobject::whole(to).member(field, types);
                    self.extension(location, "casts to structures or unions");
                    let union = self.union_value(to, member, value, location)?;
                    return Ok(self.convert_explicitly(union, to, location));
                }
                false
            }
            (_, TypeKind::NullPointer) => self.is_null_pointer_constant(value),
            (TypeKind::NullPointer, _) => types.is_pointer(to) || types.is_bool(to),
            _ if types.is_pointer(from) || types.is_pointer(to) => {
                [from, to].iter().all(|&ty| types.is_pointer(ty) || types.is_integer(ty))
            }
            _ if types.is_bf16(from) => types.is_bf16(to),
            _ => types.is_arithmetic(from) && types.is_arithmetic(to),
        };
        if !allowed {
            fail!(self, (location, value), "cannot cast {} to {}", self.describe_value(value), self.describe(to));
        }
        let converted = self.convert_explicitly(value, to, location);
        Ok(self.wrapped(converted))
    }
}
