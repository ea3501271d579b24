//! The types that the values of bit-fields have, and `_BitInt`.
//!
//! One that fits an `int` is promoted. As in GCC, a wider one has a type of just its own width, in which arithmetic
//! wraps: with `unsigned long wide : 40`, `wide + 1` is less than 2^40, and `wide + 1L` need not be. Such a type is a
//! variant of a standard one, and each operation whose result has it is followed by one that drops the excess bits.
//! A `_BitInt` works in the same way, but is a type of its own, and is never promoted.

use super::{Checker, Parsed, fail};
use crate::constant::Number;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::{BitField, IntegerKind, MAX_BIT_INT_WIDTH, Type};

impl Checker<'_, '_> {
    pub fn bit_int_type(&mut self, width: i128, signed: bool, location: Location) -> Parsed<Type> {
        self.feature(location, Standard::C23, "'_BitInt'");
        let least = 1 + i128::from(signed);
        if !(least..=MAX_BIT_INT_WIDTH.into()).contains(&width) {
            fail!(
                self,
                location,
                "the width of this '_BitInt' must be from {least} to {MAX_BIT_INT_WIDTH}, not {width}"
            );
        }
        Ok(self.unit.types.bit_int(width as u32, signed))
    }

    /// The bits of the bit-field whose value an expression has.
    pub fn bit_field(&self, mut expr: ExprId) -> Option<BitField> {
        loop {
            expr = match self.unit.kind(expr) {
                ExprKind::Assign(target, _) | ExprKind::Modify { target, .. } => target,
                ExprKind::Binary(BinaryOp::Comma, _, last) => last,
                _ => return self.unit.named_bits(expr),
            };
        }
    }

    /// Fails if the operand of `keyword` names a bit-field.
    pub fn refuse_bit_field(&mut self, operand: ExprId, keyword: &str) -> Parsed<()> {
        if self.unit.named_bits(operand).is_some() {
            fail!(self, operand, "'{keyword}' cannot be applied to a bit-field");
        }
        Ok(())
    }

    pub fn promoted_type(&self, expr: ExprId) -> Type {
        let ty = self.unit.type_of(expr);
        match self.bit_field(expr).map(|bits| u32::from(bits.width)) {
            Some(_) if self.types().is_bit_int(ty) => ty.unqualified(),
            Some(..32) => Type::INT,
            Some(32) if self.types().is_signed(ty) => Type::INT,
            Some(32) => Type::UNSIGNED,
            Some(width) if u64::from(width) < 8 * self.types().size_of(ty) => {
                self.types().with_precision(width, self.types().is_signed(ty))
            }
            _ => self.types().promoted(ty),
        }
    }

    /// The type by which `_Generic` selects, or `None` for a bit-field whose width is that of no standard type.
    pub fn selecting_type(&mut self, expr: ExprId) -> Option<Type> {
        let ty = self.unit.types.decayed(self.unit.type_of(expr));
        let types = self.types();
        match self.bit_field(expr).map(|bits| u64::from(bits.width)).or(types.precision(ty).map(u64::from)) {
            Some(width) if width != 8 * types.size_of(ty) && !types.is_bool(ty) && !types.is_bit_int(ty) => {
                IntegerKind::of_size(width / 8, types.is_signed(ty)).filter(|_| width % 8 == 0).map(IntegerKind::ty)
            }
            _ => Some(ty),
        }
    }

    /// Converts an integer to a type that has a precision.
    pub fn convert_to_precision(&mut self, expr: ExprId, ty: Type) -> ExprId {
        let converted = self.convert_explicitly(expr, ty, self.location(expr));
        if self.promoted_type(expr) == ty.unqualified() { converted } else { self.wrapped(converted) }
    }

    /// Drops the bits of a value that lie beyond the precision of its type, if that has one.
    pub fn wrapped(&mut self, value: ExprId) -> ExprId {
        let (ty, location) = (self.unit.type_of(value), self.location(value));
        let Some((precision, kind)) = self.types().precision(ty).zip(self.types().integer(ty)) else { return value };
        let excess =
            self.constant(Number::integer((kind.bits() - precision).into(), IntegerKind::Int), Type::INT, location);
        // A signed shift that loses bits would be undefined, and a sanitizer would report it.
        let unsigned = kind.to_unsigned().ty();
        let bits = self.convert_explicitly(value, unsigned, location);
        let raised = self.make(ExprKind::Binary(BinaryOp::ShiftLeft, bits, excess), unsigned, location);
        let raised = self.make(ExprKind::Convert(raised), ty, location);
        self.make(ExprKind::Binary(BinaryOp::ShiftRight, raised, excess), ty, location)
    }
}
