//! The operators that compute values (C17 6.5.3 to 6.5.17, and GNU C's vectors).

use super::{Checker, Parsed, Reported, fail, warning};
use crate::constant::Number;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{BinaryOp, Constancy, ExprId, ExprKind, UnaryOp};
use crate::types::{IntegerKind, Qualifiers, Type, TypeKind};

impl Checker<'_, '_> {
    /// A unary operator; `None` is `+`.
    pub fn unary(&mut self, op: Option<UnaryOp>, operand: ExprId, location: Location) -> Parsed<ExprId> {
        if op == Some(UnaryOp::Not) {
            let operand = self.condition(operand)?;
            return Ok(self.make(ExprKind::Unary(UnaryOp::Not, operand), Type::INT, location));
        }
        let operand = self.value(operand)?;
        let (types, ty) = (self.types(), self.promoted_type(operand));
        let allowed = match op {
            Some(UnaryOp::Complement) => types.is_complex(ty) || types.is_integer(types.component(ty)),
            _ => types.is_real(types.component(ty)),
        };
        if !allowed {
            fail!(self, (location, operand), "this operator cannot be applied to {}", self.describe_value(operand));
        }
        if op == Some(UnaryOp::Complement) && types.is_complex(ty) {
            self.extension(location, "'~' for the complex conjugate");
        }
        let Some(op) = op else { return Ok(self.convert_explicitly(operand, ty, location)) };
        let wider = self.evaluation_type(ty);
        let operand = self.convert(operand, wider);
        let result = self.make(ExprKind::Unary(op, operand), wider, location);
        let result = self.with_excess_precision(result, ty);
        Ok(self.wrapped(result))
    }

    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> Parsed<ExprId> {
        if op.is_logical() {
            return self.logical(op, left, right, location);
        }
        if op == BinaryOp::Comma {
            let (left, right) = (self.discarded(left)?, self.value(right)?);
            return Ok(self.make(ExprKind::Binary(op, left, right), self.unit.type_of(right).unqualified(), location));
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        let (types, first, second) = (self.types(), self.unit.type_of(left), self.unit.type_of(right));
        let result = if types.is_arithmetic(first) && types.is_arithmetic(second) {
            self.arithmetic(op, left, right, location)
        } else if types.is_vector(first) || types.is_vector(second) {
            self.vector_operation(op, left, right, location)
        } else if op.is_comparison() {
            self.warn_of_qualified_arrays(left, right, location);
            self.pointer_comparison(op, left, right, location)
        } else {
            self.warn_of_qualified_arrays(left, right, location);
            self.pointer_arithmetic(op, left, right, location)?
        };
        result.ok_or_else(|| self.invalid_operands(op.spelling(), left, right, location))
    }

    #[cold]
    fn invalid_operands(&mut self, operator: &str, left: ExprId, right: ExprId, location: Location) -> Reported {
        let (first, second) = (self.describe_value(left), self.describe_value(right));
        self.error((location, left, right), format_args!("'{operator}' cannot be applied to {first} and {second}"))
    }

    fn logical(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> Parsed<ExprId> {
        let (left, right) = (self.condition(left)?, self.condition(right)?);
        if self.unit.decides(op, left) {
            let answer = self.integer((op == BinaryOp::LogicalOr).into(), Type::INT, location);
            return Ok(self.without_operands(answer, &[left, right]));
        }
        Ok(self.make(ExprKind::Binary(op, left, right), Type::INT, location))
    }

    /// The real type in which two arithmetic values meet.
    fn common_real_type(&self, left: ExprId, right: ExprId) -> Type {
        let types = self.types();
        types.common_real(types.component(self.promoted_type(left)), types.component(self.promoted_type(right)))
    }

    /// Converts to `real`, or to its complex type if the value is complex.
    fn convert_in_domain(&mut self, value: ExprId, real: Type) -> ExprId {
        let ty =
            if self.types().is_complex(self.unit.type_of(value)) { self.unit.types.complex_of(real) } else { real };
        self.convert(value, ty)
    }

    fn arithmetic(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> Option<ExprId> {
        let common = self.common_real_type(left, right);
        let real = self.evaluation_type(common);
        let is_complex = [left, right].iter().any(|&operand| self.types().is_complex(self.unit.type_of(operand)));
        let needs_integers = op.is_shift() || op.is_bitwise() || op == BinaryOp::Remainder;
        let needs_order = op.is_comparison() && !op.is_equality();
        if needs_integers && !self.types().is_integer(real) || is_complex && (needs_integers || needs_order) {
            return None;
        }
        if op.is_shift() {
            let (left, right) = (self.promote(left), self.promote(right));
            let result = self.make(ExprKind::Binary(op, left, right), self.unit.type_of(left).unqualified(), location);
            return Some(self.wrapped(result));
        }
        let (left, right) = (self.convert_in_domain(left, real), self.convert_in_domain(right, real));
        let ty = match op {
            _ if op.is_comparison() => Type::INT,
            _ if is_complex => self.unit.types.complex_of(real),
            _ => real,
        };
        let result = self.make(ExprKind::Binary(op, left, right), ty, location);
        let result = self.with_excess_precision(result, common);
        Some(self.wrapped(result))
    }

    fn vector_operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> Option<ExprId> {
        let ty = [left, right]
            .map(|operand| self.unit.type_of(operand))
            .into_iter()
            .find(|&ty| self.types().is_vector(ty))?;
        let (lane, count) = self.types().vector(ty).filter(|&(lane, _)| self.types().is_real(lane))?;
        if self.types().is_float(lane) && (op.is_shift() || op.is_bitwise() || op == BinaryOp::Remainder) {
            return None;
        }
        for scalar in [Some(left), (!op.is_shift()).then_some(right)].into_iter().flatten() {
            if self.types().is_real(self.unit.type_of(scalar)) && self.may_not_fit_lane(scalar, lane) {
                warning!(
                    self,
                    Constraint,
                    scalar,
                    "{} may not fit the lanes of {}",
                    self.describe_value(scalar),
                    self.describe(ty)
                );
            }
        }
        let (left, right) = (self.vector_operand(left, ty)?, self.vector_operand(right, ty)?);
        let mask = IntegerKind::of_size(self.types().size_of(lane), true)?.ty();
        let ty = if op.is_comparison() {
            let mask = self.unit.types.intern(TypeKind::Vector(mask, count));
            self.unit.types.vary(mask, |variant| variant.is_mask = true)
        } else {
            ty.unqualified()
        };
        Some(self.make(ExprKind::Binary(op, left, right), ty, location))
    }

    /// A vector of the same shape as `ty`, or a scalar in all its lanes.
    fn vector_operand(&mut self, value: ExprId, ty: Type) -> Option<ExprId> {
        let (types, own) = (self.types(), self.unit.type_of(value));
        let lane = types.component(ty);
        if types.is_vector(own) {
            return types.are_like_vectors(own, ty).then(|| self.convert(value, ty));
        }
        if !(types.is_integer(own) || types.is_float(own) && types.is_float(lane)) {
            return None;
        }
        let value = self.convert(value, lane);
        Some(self.make(ExprKind::Splat(value), ty.unqualified(), self.location(value)))
    }

    fn pointer_comparison(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> Option<ExprId> {
        let (types, first, second) = (self.types(), self.unit.type_of(left), self.unit.type_of(right));
        let comparable = |ty| types.is_pointer(ty) || types.is_integer(ty);
        if !comparable(first) || !comparable(second) {
            return None;
        }
        let is_nullptr = |ty| types.kind(ty) == TypeKind::NullPointer;
        let is_address =
            |operand| types.is_pointer(self.unit.type_of(operand)) || self.is_null_pointer_constant(operand);
        if (is_nullptr(first) || is_nullptr(second)) && !(op.is_equality() && is_address(left) && is_address(right)) {
            return None;
        }
        let agree = match (types.pointee(first), types.pointee(second)) {
            (Some(a), Some(b)) => {
                op.is_equality() && (types.is_plain_void(a) || types.is_plain_void(b))
                    || types.compatible_pointees(a, b)
                    || self.is_null_pointer_constant(left)
                    || self.is_null_pointer_constant(right)
            }
            _ => self.is_null_pointer_constant(left) || self.is_null_pointer_constant(right),
        };
        if agree {
            self.warn_of_pointer_comparison(op, left, right, location);
        } else {
            warning!(
                self,
                Constraint,
                (location, left, right),
                "comparing {} with {}",
                self.describe_value(left),
                self.describe_value(right)
            );
        }
        let (left, right) = (self.convert(left, Type::VOID_POINTER), self.convert(right, Type::VOID_POINTER));
        Some(self.make(ExprKind::Binary(op, left, right), Type::INT, location))
    }

    /// The comparisons that GNU C adds to those of C17 6.5.8 and 6.5.9.
    fn warn_of_pointer_comparison(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        let (types, subject) = (self.types(), (location, left, right));
        let pointees = [left, right].map(|operand| types.pointee(self.unit.type_of(operand)));
        match pointees {
            _ if op.is_equality() => self.warn_of_function_and_object(left, right, location),
            [Some(a), Some(b)] if types.is_function(a) || !types.compatible_pointees(a, b) => {
                self.extension(subject, "an order among such pointers")
            }
            [Some(a), Some(b)] if types.is_complete(a) != types.is_complete(b) => {
                self.feature(subject, Standard::C11, "an order among pointers to complete and incomplete types")
            }
            [Some(_), Some(_)] => {}
            _ => self.extension(subject, "an order between a pointer and zero"),
        }
    }

    fn warn_of_function_and_object(&mut self, left: ExprId, right: ExprId, location: Location) {
        let is_function = |operand| {
            self.types().pointee(self.unit.type_of(operand)).is_some_and(|pointee| self.types().is_function(pointee))
        };
        if is_function(left) != is_function(right)
            && !self.is_null_pointer_constant(left)
            && !self.is_null_pointer_constant(right)
        {
            self.extension((location, left, right), "operators that mix pointers to functions with 'void *'");
        }
    }

    fn pointer_arithmetic(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        location: Location,
    ) -> Parsed<Option<ExprId>> {
        let swapped = op == BinaryOp::Add && self.types().is_integer(self.unit.type_of(left));
        let (pointer, other) = if swapped { (right, left) } else { (left, right) };
        let (types, ty, other_type) = (self.types(), self.unit.type_of(pointer), self.unit.type_of(other));
        let Some(pointee) = types.pointee(ty) else { return Ok(None) };
        let op = match (op, types.pointee(other_type)) {
            (BinaryOp::Add, None) if types.is_integer(other_type) => BinaryOp::PointerAdd,
            (BinaryOp::Subtract, None) if types.is_integer(other_type) => BinaryOp::PointerSubtract,
            (BinaryOp::Subtract, Some(other))
                if types.compatible_pointees(pointee, other)
                    && types.is_complete(pointee) <= types.is_complete(other) =>
            {
                BinaryOp::PointerDifference
            }
            _ => return Ok(None),
        };
        if !types.is_complete(pointee) && !types.is_void(pointee) && !types.is_function(pointee) {
            fail!(
                self,
                (location, pointer),
                "arithmetic on a pointer to the incomplete type {}",
                self.describe(pointee)
            );
        }
        if op == BinaryOp::PointerDifference && types.size_of(pointee) == 0 && !types.has_variable_size(pointee) {
            fail!(
                self,
                (location, pointer),
                "pointers to the empty type {} cannot be subtracted",
                self.describe(pointee)
            );
        }
        if !types.is_complete(pointee) {
            warning!(
                self,
                PointerArith,
                (location, pointer),
                "ISO C does not have arithmetic on {}",
                self.describe(ty)
            );
        }
        let (other, ty) = match op {
            BinaryOp::PointerDifference => (other, Type::LONG),
            _ => (self.convert(other, Type::LONG), ty.unqualified()),
        };
        Ok(Some(self.make(ExprKind::Binary(op, pointer, other), ty, location)))
    }

    pub fn conditional(&mut self, test: ExprId, yes: ExprId, no: ExprId, location: Location) -> Parsed<ExprId> {
        let (test, yes, no) = (self.condition(test)?, self.value(yes)?, self.value(no)?);
        self.warn_of_qualified_arrays(yes, no, location);
        let Some(ty) = self.conditional_type(yes, no, location) else {
            return Err(self.invalid_operands("?:", yes, no, location));
        };
        self.require_fixed_size(ty, location)?;
        let has_excess = [yes, no].iter().any(|&arm| self.unrounded(arm) != arm);
        if has_excess && self.types().is_half(ty) {
            let result = self.conditional(test, self.unrounded(yes), self.unrounded(no), location)?;
            return Ok(self.with_excess_precision(result, ty));
        }
        if let Some(known) = self.unit.literal(test) {
            let (chosen, other) = if known.is_zero() { (no, yes) } else { (yes, no) };
            let result = self.convert_explicitly(chosen, ty, location);
            let result = self.wrapped(result);
            let is_guarded = self.unit.expressions[test].constancy == Constancy::Guard && self.types().is_integer(ty);
            return Ok(if is_guarded { self.folded(result) } else { self.without_operands(result, &[test, other]) });
        }
        let (yes, no) = (self.convert(yes, ty), self.convert(no, ty));
        Ok(self.make(ExprKind::Conditional(test, yes, no), ty, location))
    }

    fn conditional_type(&mut self, yes: ExprId, no: ExprId, location: Location) -> Option<Type> {
        let (types, first, second) =
            (self.types(), self.unit.type_of(yes).unqualified(), self.unit.type_of(no).unqualified());
        Some(match (types.kind(first), types.kind(second)) {
            _ if types.is_arithmetic(first) && types.is_arithmetic(second) => {
                let real = self.common_real_type(yes, no);
                if types.is_complex(first) || types.is_complex(second) {
                    self.unit.types.complex_of(real)
                } else {
                    real
                }
            }
            (TypeKind::Void, TypeKind::Void) => Type::VOID,
            (TypeKind::Void, _) | (_, TypeKind::Void) => {
                self.extension(location, "'?:' with only one 'void' operand");
                Type::VOID
            }
            (a, b) if a == b => first,
            (TypeKind::Record(_), _) if types.compatible(first, second) => first,
            (TypeKind::Pointer(_), _) if self.is_null_pointer_constant(no) => first,
            (_, TypeKind::Pointer(_)) if self.is_null_pointer_constant(yes) => second,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                let qualifiers = a.qualifiers().with(b.qualifiers());
                let pointee = if types.compatible_pointees(a, b) {
                    let composite = self.unit.types.composite(a, b);
                    self.unit.types.qualified(composite, qualifiers)
                } else {
                    // Before C23 the qualifiers of an array's elements are not the array's.
                    let counted = |ty: Type| {
                        if types.is_array(ty) && !self.is_c23() { Qualifiers::NONE } else { ty.qualifiers() }
                    };
                    let qualifiers = counted(a).with(counted(b));
                    if types.is_plain_void(a) || types.is_plain_void(b) {
                        self.warn_of_function_and_object(yes, no, location);
                    } else {
                        self.warn_of_mixed_arms(yes, no, location);
                    }
                    Type::VOID.with(qualifiers.without(Qualifiers::ATOMIC))
                };
                self.unit.types.pointer_to(pointee)
            }
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_))
                if types.is_integer(first) || types.is_integer(second) =>
            {
                let pointer = if types.is_integer(first) { second } else { first };
                self.warn_of_mixed_arms(yes, no, location);
                pointer
            }
            _ if types.are_like_vectors(first, second) => first,
            _ => return None,
        })
    }

    fn warn_of_mixed_arms(&mut self, yes: ExprId, no: ExprId, location: Location) {
        warning!(
            self,
            Constraint,
            (location, yes, no),
            "'?:' chooses between {} and {}",
            self.describe_value(yes),
            self.describe_value(no)
        );
    }

    fn warn_of_qualified_arrays(&mut self, left: ExprId, right: ExprId, location: Location) {
        if let [Some(a), Some(b)] = [left, right].map(|operand| self.types().pointee(self.unit.type_of(operand)))
            && self.differ_in_elements(a, b)
        {
            self.feature(location, Standard::C23, "operators that mix arrays of differently qualified elements");
        }
    }

    /// Whether a scalar may lose its value on its way into a lane. Like GCC, it trusts what masks, compares or converts.
    fn may_not_fit_lane(&self, value: ExprId, lane: Type) -> bool {
        let (types, own) = (self.types(), self.unit.type_of(value));
        match (self.unit.literal(value), types.integer(lane)) {
            (Some(Number::Integer(number, _)), Some(kind)) => {
                kind.bits() < 64 && !(-1 << (kind.bits() - 1)..1 << kind.bits()).contains(&number)
            }
            (Some(number), _) => number.converted(lane, types).converted(own, types) != number,
            _ if self.bit_field(value).is_some() => false,
            _ => match self.unit.kind(value) {
                ExprKind::Binary(op, ..) if op.is_bitwise() || op.is_comparison() || op.is_logical() => false,
                ExprKind::Convert(_)
                | ExprKind::Conditional(..)
                | ExprKind::Unary(UnaryOp::Not, _)
                | ExprKind::Operand => false,
                _ => {
                    types.size_of(own) + u64::from(types.is_float(lane) && types.is_integer(own)) > types.size_of(lane)
                }
            },
        }
    }
}
