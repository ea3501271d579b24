//! `_Float16`, whose operations and constants have the range and precision of `float`, as in GCC.
//!
//! An operation is done in `float`, and a *provisional* rounding gives the result its type. Whatever then converts that
//! result to another type takes it from before the rounding. So `a + b + c` rounds once, when it is stored or cast.

use super::Checker;
use crate::tree::{Constancy, Expr, ExprId, ExprKind};
use crate::types::Type;

impl Checker<'_, '_> {
    /// The type in which operations on an arithmetic type take place.
    #[inline]
    pub fn evaluation_type(&mut self, ty: Type) -> Type {
        match self.types().is_half(ty) {
            true if self.types().is_complex(ty) => self.unit.types.complex_of(Type::FLOAT),
            true => Type::FLOAT,
            false => ty,
        }
    }

    /// The result of an operation on `ty` or on its parts, which has been done in its evaluation type.
    #[inline]
    pub fn with_excess_precision(&mut self, result: ExprId, ty: Type) -> ExprId {
        let node = self.unit.expressions[result];
        if !self.types().is_half(ty) || !self.types().is_float(self.types().component(node.ty)) {
            return result;
        }
        let ty = if self.types().is_complex(node.ty) { self.unit.types.complex_of(Type::HALF) } else { Type::HALF };
        let (kind, height) = (ExprKind::Convert(result), node.height + 1);
        self.unit.expressions.push(Expr { kind, ty, height, constancy: Constancy::Loose, is_provisional: true, ..node })
    }

    /// A value as it was before any provisional rounding.
    #[inline]
    pub fn unrounded(&self, expr: ExprId) -> ExprId {
        match self.unit.expressions[expr] {
            Expr { is_provisional: true, kind: ExprKind::Convert(exact), .. } => exact,
            _ => expr,
        }
    }
}
