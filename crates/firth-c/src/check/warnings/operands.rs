//! Warnings about the operands of operators, as the user wrote them.
//!
//! A macro is written for many operands, so what is odd only for some is not reported inside one.

use crate::check::{Checker, warning};
use crate::diagnostic::Warning;
use crate::keyword::Keyword;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{BinaryOp, Expr, ExprId, ExprKind, UnaryOp, Unit};
use crate::types::{IntegerKind, Qualifiers, Type, TypeKind};

impl Checker<'_, '_> {
    #[inline]
    pub fn warn_of_operands(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        self.warn_of_right_constant(op, left, right, location);
        if op.is_comparison() {
            self.warn_of_comparison(op, left, right, location);
        }
        if self.may_warn(Warning::Parentheses) {
            self.warn_of_precedence(op, left);
            self.warn_of_precedence(op, right);
        }
    }

    #[inline]
    pub fn warn_of_right_constant(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        let ExprKind::Integer(value) = self.unit.kind(right) else { return };
        let subject = (location, left, right);
        match op {
            _ if location.is_in_macro() || !self.types().is_integer(self.unit.type_of(left)) => {}
            BinaryOp::Divide | BinaryOp::Remainder if value == 0 => {
                warning!(self, DivByZero, subject, "division by zero")
            }
            _ if op.is_shift() && value < 0 => {
                warning!(self, ShiftCountNegative, subject, "the shift count is negative")
            }
            _ if op.is_shift() && value as u64 >= 8 * self.types().size_of(self.promoted_type(left)) => {
                let ty = self.promoted_type(left);
                warning!(
                    self,
                    ShiftCountOverflow,
                    subject,
                    "the shift count is not less than the width of {}",
                    self.describe(ty)
                );
            }
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => self.warn_of_overflow(op, left, right, location),
            _ => {}
        }
    }

    fn warn_of_overflow(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        let [ExprKind::Integer(first), ExprKind::Integer(second)] = [left, right].map(|id| self.unit.kind(id)) else {
            return;
        };
        let ty = self.types().common_real(self.promoted_type(left), self.promoted_type(right));
        let exact = match (i128::from(first), i128::from(second)) {
            (first, second) if op == BinaryOp::Add => first + second,
            (first, second) if op == BinaryOp::Subtract => first - second,
            (first, second) => first * second,
        };
        if self.types().integer(ty).is_some_and(|kind| kind.is_signed() && !kind.holds(exact)) && !self.options().wrapv
        {
            warning!(
                self,
                Overflow,
                (location, left, right),
                "the result, {exact}, does not fit in {}",
                self.describe(ty)
            );
        }
    }

    fn warn_of_precedence(&mut self, outer: BinaryOp, operand: ExprId) {
        let Expr { kind: ExprKind::Binary(inner, ..), parenthesized: false, .. } = self.unit.expressions[operand]
        else {
            return;
        };
        let surprising = match outer {
            BinaryOp::LogicalOr => inner == BinaryOp::LogicalAnd,
            _ if outer.is_bitwise() || outer.is_comparison() => inner.is_comparison(),
            _ => outer.is_shift() && matches!(inner, BinaryOp::Add | BinaryOp::Subtract),
        };
        if surprising {
            warning!(
                self,
                Parentheses,
                operand,
                "'{}' binds tighter than the '{}' beside it; add parentheses",
                inner.spelling(),
                outer.spelling()
            );
        }
    }

    fn warn_of_comparison(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        if self.may_warn(Warning::SignCompare) {
            self.warn_of_mixed_signs(op, left, right, location);
        }
        let is_written = |id| !self.unit.expressions[id].span.first.is_in_macro() && !self.location(id).is_in_macro();
        if location.is_in_macro() || !is_written(left) || !is_written(right) {
            return;
        }
        let (subject, ty) = ((location, left, right), self.unit.type_of(left));
        match (self.unit.kind(left), self.unit.kind(right)) {
            (ExprKind::String(_), other) | (other, ExprKind::String(_)) if !matches!(other, ExprKind::Integer(0)) => {
                warning!(self, Address, subject, "this compares the address of a string literal, not its text");
            }
            (ExprKind::Local(first), ExprKind::Local(second))
                if first == second && !ty.is_volatile() && !self.types().is_float(self.types().component(ty)) =>
            {
                warning!(self, TautologicalCompare, subject, "a variable is compared with itself");
            }
            (first, ExprKind::Integer(0))
                if matches!(op, BinaryOp::Less | BinaryOp::GreaterEqual)
                    && matches!(self.types().kind(ty), TypeKind::Integer(kind) if !kind.is_signed())
                    && !matches!(first, ExprKind::Integer(_)) =>
            {
                warning!(self, TypeLimits, subject, "{} is never negative", self.describe_value(left));
            }
            _ => {}
        }
    }

    fn warn_of_mixed_signs(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        let (types, [first, second]) = (self.types(), [left, right].map(|operand| self.promoted_type(operand)));
        if !types.is_integer(first) || !types.is_integer(second) || types.is_signed(types.common_real(first, second)) {
            return;
        }
        let (signed, unsigned) = if types.is_signed(first) { (left, right) } else { (right, left) };
        let is_small = self.unit.integer_literal(unsigned).is_some_and(|value| IntegerKind::Int.holds(value));
        let is_enum = matches!(types.kind(self.unit.type_of(unsigned)), TypeKind::Enum(_));
        if self.unit.may_be_negative(signed, 8) && !(op.is_equality() && is_small) && !is_enum {
            warning!(
                self,
                SignCompare,
                (location, left, right),
                "comparing {} with {}, which differ in sign",
                self.describe_value(left),
                self.describe_value(right)
            );
        }
    }

    /// A constant that fits neither the signed nor the unsigned type of the target's size.
    pub fn warn_of_changed_value(&mut self, value: ExprId, ty: Type) {
        let (ExprKind::Integer(constant), Some(kind)) = (self.unit.kind(value), self.types().integer(ty)) else {
            return;
        };
        let bits = kind.bits();
        let is_complement = !self.types().is_signed(self.unit.type_of(value)) || constant < 0 && !kind.is_signed();
        if bits < 64
            && kind != IntegerKind::Bool
            && !(-(1 << (bits - 1))..1 << bits).contains(&constant)
            && !is_complement
        {
            warning!(
                self,
                Overflow,
                value,
                "converting to {} changes {constant} to {}",
                self.describe(ty),
                kind.wrap(constant.into())
            );
        }
    }

    /// For a value that is compared with zero.
    #[inline]
    pub fn warn_of_address_as_condition(&mut self, value: ExprId) {
        let ExprKind::AddressOf(object) = self.unit.kind(value) else { return };
        let name = match self.unit.kind(object) {
            ExprKind::Local(id) => self.unit.locals[id].name,
            ExprKind::Global(id) => {
                Some(&self.unit.globals[id]).filter(|global| !global.is_weak()).map(|global| global.name)
            }
            _ => None,
        };
        if let Some(name) = name.filter(|_| !self.is_within_macro(value)) {
            warning!(self, Address, value, "the address of '{}' is never null", self.text(name));
        }
    }

    pub fn warn_of_character_index(&mut self, index: ExprId) {
        let is_plain = self.types().kind(self.unit.type_of(index)) == self.types().kind(self.types().char);
        if is_plain && self.unit.literal(index).is_none() {
            warning!(self, CharSubscripts, index, "this index is a 'char', which may be negative");
        }
    }

    pub fn warn_of_cast(&mut self, operand: ExprId, to: Type, location: Location) {
        let (from, subject) = (self.unit.types.decayed(self.unit.type_of(operand)), (location, operand));
        let (types, is_literal) = (self.types(), self.unit.literal(operand).is_some());
        let is_narrow_integer = |ty| types.is_integer(ty) && !types.is_bool(ty) && types.size_of(ty) < 8;
        match (types.pointee(from), types.pointee(to)) {
            (Some(_), None) if is_narrow_integer(to) => {
                warning!(
                    self,
                    PointerToIntCast,
                    subject,
                    "the cast to {} drops bits of the pointer",
                    self.describe(to)
                );
            }
            (None, Some(_))
                if is_narrow_integer(from)
                    && !is_literal
                    && !matches!(types.kind(from), crate::types::TypeKind::Enum(_)) =>
            {
                warning!(
                    self,
                    IntToPointerCast,
                    subject,
                    "the cast makes a pointer from the narrower {}",
                    self.describe(from)
                );
            }
            (Some(source), Some(target)) if types.is_function(source) != types.is_function(target) && !is_literal => {
                self.extension(subject, "casts between pointers to functions and to objects");
            }
            (Some(source), Some(target))
                if !target
                    .qualifiers()
                    .contains(source.qualifiers().without(Qualifiers::ATOMIC.with(Qualifiers::RESTRICT))) =>
            {
                warning!(self, CastQual, subject, "the cast from {} discards qualifiers", self.describe(from));
            }
            _ if types.record(to).is_some() => self.extension(subject, "casts to structures or unions"),
            _ => {}
        }
    }

    /// For `sizeof` or an `alignof` of the type `ty`, which is that of `operand` if there is one.
    pub fn warn_of_measure(&mut self, keyword: Keyword, ty: Type, operand: Option<ExprId>, location: Location) {
        match (keyword, operand.map(|operand| (operand, self.unit.kind(operand)))) {
            (Keyword::Alignof, Some(_)) => self.extension(location, "'_Alignof' of an expression"),
            (Keyword::Alignof, None) => self.feature(location, Standard::C11, "'_Alignof'"),
            (Keyword::Sizeof, _) if self.types().is_void(ty) || self.types().is_function(ty) => {
                warning!(self, PointerArith, location, "ISO C does not have the size of {}", self.describe(ty));
            }
            (Keyword::Sizeof, Some((operand, ExprKind::Local(id)))) if self.unit.locals[id].declared_array => {
                warning!(
                    self,
                    SizeofArrayArgument,
                    (location, operand),
                    "this parameter is a pointer, not the array that it is declared as"
                );
            }
            _ => {}
        }
    }
}

impl Unit {
    /// Looks at most `depth` levels into an integer expression.
    fn may_be_negative(&self, expr: ExprId, depth: u32) -> bool {
        let inner = |operand| self.may_be_negative(operand, depth - 1);
        match self.kind(expr) {
            _ if !self.types.is_signed(self.type_of(expr)) || depth == 0 => false,
            ExprKind::Integer(value) => value < 0,
            ExprKind::Unary(UnaryOp::Not, _) => false,
            ExprKind::Convert(operand) => {
                self.types.size_of(self.type_of(operand)) >= self.types.size_of(self.type_of(expr)) || inner(operand)
            }
            ExprKind::Conditional(_, yes, no) => inner(yes) || inner(no),
            ExprKind::Binary(op, left, right) => match op {
                _ if op.is_comparison() || op.is_logical() => false,
                BinaryOp::And => inner(left) && inner(right),
                BinaryOp::ShiftRight | BinaryOp::Remainder => inner(left),
                BinaryOp::Or | BinaryOp::Xor | BinaryOp::Divide | BinaryOp::Add | BinaryOp::Multiply => {
                    inner(left) || inner(right)
                }
                _ => true,
            },
            _ => true,
        }
    }
}
