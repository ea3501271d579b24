//! The builtins that classify and compare floating values without raising an exception, rewritten into plain C.

use super::{Checker, Parsed};
use crate::constant::{Float, Number};
use crate::features::{Class, Comparison};
use crate::source::Location;
use crate::tree::{BinaryOp, Builtin, ExprId, UnaryOp};
use crate::types::{FloatFormat, Type};

impl Checker<'_, '_> {
    /// Like [`Checker::with_saved`], for real operands of which at least one is floating.
    pub fn with_floats<const N: usize>(
        &mut self,
        operands: [ExprId; N],
        build: impl FnOnce(&mut Self, [ExprId; N]) -> Parsed<ExprId>,
    ) -> Parsed<Option<ExprId>> {
        let types = operands.map(|operand| self.unit.type_of(operand));
        let fit = types.iter().all(|&ty| self.types().is_real(ty)) && types.iter().any(|&ty| self.types().is_float(ty));
        fit.then(|| self.with_saved(operands, build)).transpose()
    }

    /// Compares the magnitude of a floating value with a constant of its format.
    fn compare_magnitude(&mut self, value: ExprId, op: BinaryOp, bound: fn(FloatFormat) -> Float) -> Parsed<ExprId> {
        let (ty, location) = (self.unit.type_of(value).unqualified(), self.location(value));
        let format = self.types().float(ty).map_or(FloatFormat::Double, |kind| kind.format(self.types().long_double));
        let magnitude = self.builtin(Builtin::Fabs, &[value], ty, location);
        let bound = self.constant(Number::Float(bound(format)), ty, location);
        self.compare_quietly(op, magnitude, bound, location)
    }

    /// Compares two reals, of which one is floating. Tests for equality are quiet anyway.
    fn compare_quietly(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) -> Parsed<ExprId> {
        if op.is_equality() {
            return self.binary(op, left, right, location);
        }
        let ty = self.types().common_real(self.unit.type_of(left), self.unit.type_of(right));
        let ty = self.evaluation_type(ty);
        let ordered = if matches!(op, BinaryOp::Less | BinaryOp::LessEqual) { [left, right] } else { [right, left] };
        let operands = ordered.map(|operand| self.convert(operand, ty));
        let or_equal = matches!(op, BinaryOp::LessEqual | BinaryOp::GreaterEqual);
        Ok(self.builtin(Builtin::QuietLess { or_equal }, &operands, Type::INT, location))
    }

    pub fn classify(&mut self, class: Class, value: ExprId, location: Location) -> Parsed<ExprId> {
        match class {
            Class::Nan => self.binary(BinaryOp::NotEqual, value, value, location),
            Class::Infinite => self.compare_magnitude(value, BinaryOp::Equal, Float::infinity),
            Class::Finite => self.compare_magnitude(value, BinaryOp::Less, Float::infinity),
            Class::Negative => Ok(self.builtin(Builtin::SignBit, &[value], Type::INT, location)),
            Class::Normal => {
                let finite = self.classify(Class::Finite, value, location)?;
                let large = self.compare_magnitude(value, BinaryOp::GreaterEqual, Float::smallest_normal)?;
                self.binary(BinaryOp::And, finite, large, location)
            }
            Class::InfiniteWithSign => {
                let infinite = self.classify(Class::Infinite, value, location)?;
                let negative = self.classify(Class::Negative, value, location)?;
                let negated = self.unary(Some(UnaryOp::Negate), infinite, location)?;
                self.conditional(negative, negated, infinite, location)
            }
        }
    }

    /// The arguments are the results for a NaN, an infinity, a normal number, a subnormal one and zero, then the value.
    pub fn fpclassify(&mut self, arguments: &[ExprId], location: Location) -> Parsed<Option<ExprId>> {
        self.with_floats([arguments[5]], |checker, [value]| {
            let mut result = checker.conditional(value, arguments[3], arguments[4], location)?;
            for (class, answer) in [Class::Nan, Class::Infinite, Class::Normal].into_iter().zip(arguments).rev() {
                let test = checker.classify(class, value, location)?;
                result = checker.conditional(test, *answer, result, location)?;
            }
            Ok(result)
        })
    }

    pub fn quiet_comparison(
        &mut self,
        comparison: Comparison,
        operands: [ExprId; 2],
        location: Location,
    ) -> Parsed<Option<ExprId>> {
        self.with_floats(operands, |checker, [left, right]| {
            let tests = match comparison {
                Comparison::Plain(op) => return checker.compare_quietly(op, left, right, location),
                Comparison::LessOrGreater => [(BinaryOp::Less, left, right), (BinaryOp::Greater, left, right)],
                Comparison::Unordered => [(BinaryOp::NotEqual, left, left), (BinaryOp::NotEqual, right, right)],
            };
            let [first, second] = tests.map(|(op, left, right)| checker.compare_quietly(op, left, right, location));
            checker.binary(BinaryOp::Or, first?, second?, location)
        })
    }
}
