//! The checks of arithmetic, conversions and values.

use firth::ir::{self, Flags, Node, Op};

use super::{Detail, Report};
use crate::lower::function::FunctionLowering;
use crate::options::Standard;
use crate::sanitizers::Checks;
use crate::tree::{ExprId, ExprKind, UnaryOp};
use crate::types::Type;

impl FunctionLowering<'_, '_> {
    /// Checks a signed sum, difference or product, for a sanitizer or for `-ftrapv`, and says whether it did.
    pub(in crate::lower) fn check_overflow(&mut self, operation: Op, [left, right]: [Node; 2], ty: Type) -> bool {
        if self.signed_overflow_wraps || !self.options.trapv && !self.checks(Checks::OVERFLOW) {
            return false;
        }
        let is_negation = self.checking.site.is_some_and(|site| {
            matches!(
                self.unit.kind(site),
                ExprKind::Unary(UnaryOp::Negate, _) | ExprKind::Builtin(..) | ExprKind::Call(..)
            )
        });
        let (test, handler, values) = match operation {
            Op::Add => (Op::SAddOverflows, "add_overflow", &[left, right][..]),
            Op::Sub if is_negation => (Op::SSubOverflows, "negate_overflow", &[right][..]),
            Op::Sub => (Op::SSubOverflows, "sub_overflow", &[left, right][..]),
            _ => (Op::SMulOverflows, "mul_overflow", &[left, right][..]),
        };
        let overflows = self.builder.binary(test, left, right);
        if self.checks(Checks::OVERFLOW) {
            self.report_if(
                overflows,
                Report { check: Checks::OVERFLOW, handler, details: &[Detail::Type(ty)], values },
            );
        } else {
            self.builder.trap_if(overflows, ir::TrapCode::ABORT);
        }
        true
    }

    pub(in crate::lower) fn check_division(&mut self, operands @ [left, right]: [Node; 2], ty: Type) {
        let (scalar, details) = (self.builder.ty(left), &[Detail::Type(ty)]);
        let report = |check| Report { check, handler: "divrem_overflow", details, values: &operands };
        if scalar.is_float() && self.checks(Checks::FLOAT_DIVISION) {
            let zero = self.builder.bits(scalar, 0);
            let by_zero = self.builder.binary(Op::FEq, right, zero);
            self.report_if(by_zero, report(Checks::FLOAT_DIVISION));
        }
        if scalar.is_int() && self.checks(Checks::DIVISION) {
            let by_zero = self.is_zero(right);
            self.report_if(by_zero, report(Checks::DIVISION));
        }
        if scalar.is_int() && self.types.is_signed(ty) && self.checks(Checks::OVERFLOW) {
            let least = self.builder.bits(scalar, 1 << (scalar.bits() - 1));
            let (is_least, negates) =
                (self.builder.binary(Op::Eq, left, least), self.builder.binary_int(Op::Eq, right, -1));
            let overflows = self.builder.binary(Op::And, is_least, negates);
            self.report_if(overflows, report(Checks::OVERFLOW));
        }
    }

    /// Checks a shift, and returns a count with which it is defined, for the program to go on with.
    pub(in crate::lower) fn check_shift(
        &mut self,
        operands @ [value, count]: [Node; 2],
        ty: Type,
        is_left: bool,
    ) -> Node {
        let scalar = self.builder.ty(value);
        if !scalar.is_int() || !self.checks(Checks::SHIFT_BASE | Checks::SHIFT_EXPONENT) {
            return count;
        }
        let count_type = match self.checking.site.map(|site| self.unit.kind(site)) {
            Some(ExprKind::Binary(_, _, right)) => self.unit.type_of(right),
            _ => ty,
        };
        let details = &[Detail::Type(ty), Detail::Type(count_type)];
        let report = |check| Report { check, handler: "shift_out_of_bounds", details, values: &operands };
        let last_bit = self.builder.int(self.builder.ty(count), i64::from(scalar.bits()) - 1);
        let (is_valid, safe) =
            (self.builder.binary(Op::ULe, count, last_bit), self.builder.binary(Op::And, count, last_bit));
        if self.checks(Checks::SHIFT_EXPONENT) {
            let is_too_far = self.builder.binary(Op::ULt, last_bit, count);
            self.report_if(is_too_far, report(Checks::SHIFT_EXPONENT));
        }
        let has_rule =
            self.types.is_signed(ty) && !self.signed_overflow_wraps && self.options.standard >= Standard::C99;
        if is_left && has_rule && self.checks(Checks::SHIFT_BASE) {
            let kept = self.builder.binary(Op::Sub, last_bit, safe);
            let kept = self.resize(kept, scalar, false);
            let lost = self.builder.binary(Op::LShr, value, kept);
            let loses_bits = self.builder.binary_int(Op::Ne, lost, 0);
            let fails = self.builder.binary(Op::And, is_valid, loses_bits);
            self.report_if(fails, report(Checks::SHIFT_BASE));
        }
        safe
    }

    /// Checks that a float, once it is truncated, fits the integer type `to`.
    pub(in crate::lower) fn check_float_cast(&mut self, value: Node, from: Type, to: Type) {
        let Some(kind) = self.types.integer(to).filter(|_| self.checks(Checks::FLOAT_CAST)) else { return };
        let scalar = self.builder.ty(value);
        let [zero, one, half_range] = [0, 1, 1 << (kind.bits() - 1)].map(|number| {
            let number = self.builder.bits(if kind.bits() > 64 { ir::Type::I128 } else { ir::Type::I64 }, number);
            self.builder.convert(Op::UIntToFloat, scalar, number)
        });
        let (least, limit) = match kind.is_signed() {
            true => (self.builder.unary(Op::FNeg, half_range), half_range),
            false => (zero, self.builder.binary(Op::FAdd, half_range, half_range)),
        };
        // One less than the least may round to the least itself.
        let below = self.builder.binary(Op::FSub, least, one);
        let [is_above, reaches, is_below] = [(Op::FLt, below, value), (Op::FLe, least, value), (Op::FLt, value, limit)]
            .map(|(op, left, right)| self.builder.binary_with(op, Flags::QUIET, left, right));
        let is_high_enough = self.builder.binary(Op::Or, is_above, reaches);
        let fits = self.builder.binary(Op::And, is_high_enough, is_below);
        let (fails, details) = (self.builder.binary_int(Op::Xor, fits, 1), &[Detail::Type(from), Detail::Type(to)]);
        self.report_if(
            fails,
            Report { check: Checks::FLOAT_CAST, handler: "float_cast_overflow", details, values: &[value] },
        );
    }

    /// Checks a value that has been loaded.
    pub(in crate::lower) fn check_loaded(&mut self, value: Node, ty: Type) {
        if self.checks(Checks::BOOL) && self.types.is_bool(ty) {
            let one = self.builder.int(self.builder.ty(value), 1);
            let (fails, details) = (self.builder.binary(Op::ULt, one, value), &[Detail::Type(ty.unqualified())]);
            self.report_if(
                fails,
                Report { check: Checks::BOOL, handler: "load_invalid_value", details, values: &[value] },
            );
        }
    }

    /// Checks the operand of a builtin that counts zeros, and says whether it did.
    pub(in crate::lower) fn check_nonzero(&mut self, value: Node, is_leading: bool) -> bool {
        if self.checks(Checks::BUILTIN) {
            let (fails, details) = (self.is_zero(value), &[Detail::Byte(is_leading.into())]);
            self.report_if(fails, Report { check: Checks::BUILTIN, handler: "invalid_builtin", details, values: &[] });
        }
        self.checks(Checks::BUILTIN)
    }

    /// Checks the length of an array, which `expr` gave.
    pub(in crate::lower) fn check_length(&mut self, length: Node, expr: ExprId) {
        let written = if let ExprKind::Convert(operand) = self.unit.kind(expr) { operand } else { expr };
        let ty = self.unit.type_of(written);
        if self.checks(Checks::ARRAY_LENGTH) && self.types.is_integer(ty) {
            let fails = self.builder.binary_int(if self.types.is_signed(ty) { Op::SLe } else { Op::Eq }, length, 0);
            let (details, values) = (&[Detail::Type(ty)], &[self.resize(length, self.types.scalar(ty), true)]);
            self.report_if(
                fails,
                Report { check: Checks::ARRAY_LENGTH, handler: "vla_bound_not_positive", details, values },
            );
        }
    }
}
