//! Which expressions are constant, and which of those become literals.
//!
//! Operations on literals are folded as they are built, so most integer constant expressions arrive at their use as a
//! single node. Its [`Constancy`] remembers whether ISO C counts it as one.

use super::{Checker, Parsed, fail};
use crate::constant::{Constant, Number};
use crate::options::Standard;
use crate::tree::{BinaryOp, Constancy, Expr, ExprId, ExprKind, UnaryOp};
use crate::types::{IntegerKind, Type};

impl Checker<'_, '_> {
    pub(super) fn constancy(&self, kind: ExprKind, ty: Type) -> Constancy {
        let types = self.types();
        let is_strict = match kind {
            ExprKind::Convert(operand) if types.is_float(self.unit.type_of(operand)) => {
                self.unit.expressions[operand].constancy.is_strict() && types.is_integer(ty)
            }
            ExprKind::Convert(operand) | ExprKind::Unary(_, operand) => {
                self.is_strict_integer(operand) && !types.is_float(ty)
            }
            ExprKind::Binary(_, left, right) => self.is_strict_integer(left) && self.is_strict_integer(right),
            ExprKind::Conditional(test, yes, no) => {
                [test, yes, no].iter().all(|&operand| self.is_strict_integer(operand))
            }
            _ => false,
        };
        let mut inherits_overflow = false;
        self.unit.for_each_operand(kind, |operand| {
            inherits_overflow |= self.unit.expressions[operand].constancy == Constancy::Overflowed
        });
        match kind {
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Convert(_)
                if inherits_overflow || is_strict && self.overflows(kind, ty) == Some(true) =>
            {
                Constancy::Overflowed
            }
            _ if is_strict => Constancy::Strict,
            _ => Constancy::Loose,
        }
    }

    /// Whether an operation on literals gives a result outside its signed type.
    fn overflows(&self, kind: ExprKind, ty: Type) -> Option<bool> {
        let range =
            self.types().integer(ty).filter(|kind| kind.is_signed() && kind.size() <= 8 && !self.options().wrapv)?;
        let value = |operand| self.unit.integer_literal(operand);
        Some(!range.holds(match kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => -value(operand)?,
            ExprKind::Convert(operand) if let Some(Number::Float(real)) = self.unit.literal(operand) => {
                real.to_integer(IntegerKind::Int128)
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => value(left)? + value(right)?,
            ExprKind::Binary(BinaryOp::Subtract, left, right) => value(left)? - value(right)?,
            ExprKind::Binary(BinaryOp::Multiply, left, right) => value(left)? * value(right)?,
            ExprKind::Binary(BinaryOp::ShiftLeft, left, right) if self.options().standard >= Standard::C99 => {
                let (value, count) = (value(left)?, value(right)?);
                // GNU C allows a negative value, and a bit that only reaches the sign.
                return Some(
                    !(0..range.bits().into()).contains(&count)
                        || if self.options().strict {
                            value < 0 || !range.holds(value << count)
                        } else {
                            value > 0 && value << count >> range.bits() != 0
                        },
                );
            }
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, left, right) => {
                value(left)?.checked_div(value(right)?)?
            }
            _ => return None,
        }))
    }

    /// Whether an expression reads a named variable that is not `constexpr`.
    fn reads_variable(&self, expr: ExprId) -> bool {
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            match self.unit.kind(expr) {
                ExprKind::Local(_) | ExprKind::Global(_) if !self.unit.is_named_constant(expr) => return true,
                ExprKind::AddressOf(_) => {}
                kind => self.unit.for_each_operand(kind, |operand| pending.push(operand)),
            }
        }
        false
    }

    pub fn is_strict_integer(&self, expr: ExprId) -> bool {
        let node = &self.unit.expressions[expr];
        node.constancy.is_strict() && self.types().is_integer(node.ty)
    }

    /// Notes that a node has taken the place of an expression that also had the operands `dropped`.
    pub fn without_operands(&mut self, expr: ExprId, dropped: &[ExprId]) -> ExprId {
        let is_allowed = |&operand: &ExprId| {
            self.is_strict_integer(operand) || self.unit.expressions[operand].constancy == Constancy::Overflowed
        };
        if !dropped.iter().all(is_allowed) {
            self.unit.expressions[expr].constancy = Constancy::Loose;
        }
        expr
    }

    /// Whether an operation on literals may be done now: one that rounds may have to wait for the rounding mode.
    pub(super) fn may_fold(&self, kind: ExprKind, ty: Type) -> bool {
        let is_checked = self.options().trapv || self.options().checks.has(crate::sanitizers::Checks::OF_LANGUAGE);
        let is_count = |count: i128| (0..8 * i128::from(self.types().size_of(ty))).contains(&count);
        match kind {
            // What is undefined is left for the program's checks to find.
            _ if is_checked && self.overflows(kind, ty) == Some(true) => false,
            ExprKind::Binary(op, value, count) if is_checked && op.is_shift() => {
                let (value, count) = (self.unit.integer_literal(value), self.unit.integer_literal(count));
                let signed = self.types().integer(ty).filter(|kind| kind.is_signed() && op == BinaryOp::ShiftLeft);
                let keeps_sign = |count| {
                    let top = |kind: IntegerKind| i128::from(kind.bits()) - 1;
                    signed.is_none_or(|kind| value.is_some_and(|value| value >> (top(kind) - count) == 0))
                };
                count.is_some_and(|count| is_count(count) && keeps_sign(count))
            }
            ExprKind::Unary(UnaryOp::Negate, _) => true,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Convert(_) => {
                !(self.options().rounding_math && self.types().is_float(ty))
            }
            _ => false,
        }
    }

    /// Whether an operation on literals may raise a float exception other than "inexact". It is then left to the
    /// optimizer, which knows exactly. Where C wants a constant, it is still evaluated.
    pub(super) fn may_raise(&self, expr: ExprId) -> bool {
        let float = |number| if let Some(Number::Float(value)) = number { Some(value) } else { None };
        let (op, operands) = match self.unit.expressions[expr].kind {
            _ if self.options().no_trapping_math => return false,
            ExprKind::Binary(op, left, right) => (Some(op), [left, right]),
            ExprKind::Convert(operand) => (None, [operand; 2]),
            _ => return false,
        };
        let [Some(left), Some(right)] = operands.map(|operand| float(self.unit.literal(operand))) else { return false };
        let Some(Constant::Real(result)) = self.unit.evaluate(expr) else { return false };
        let has_nan = left.compare(right).is_none();
        match (op, float(Some(result))) {
            _ if has_nan && self.options().signaling_nans => true,
            (None, result) => left.is_finite() && result.is_some_and(|result| !result.is_finite()),
            (Some(op), None) => has_nan && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual),
            (Some(_), Some(result)) => !result.is_finite() || (result.is_tiny() && !left.is_zero() && !right.is_zero()),
        }
    }

    /// Folds a builtin or a named constant, whose value then counts as a literal.
    pub fn folded(&mut self, expr: ExprId) -> ExprId {
        self.fold(expr);
        if self.unit.literal(expr).is_some() {
            self.unit.expressions[expr].constancy = Constancy::Strict;
        }
        expr
    }

    /// Turns the newest node into a literal if its value is a real constant.
    pub fn fold(&mut self, expr: ExprId) -> ExprId {
        if let Some(Constant::Real(number)) = self.unit.evaluate(expr) {
            let kind = self.literal_kind(number);
            let node = &mut self.unit.expressions[expr];
            *node = Expr { kind, ty: node.ty.unqualified(), height: 0, has_effects: false, ..*node };
        }
        expr
    }

    pub(super) fn literal_kind(&mut self, number: Number) -> ExprKind {
        match number {
            Number::Integer(value, kind) if kind.size() <= 8 || i64::try_from(value).is_ok() => {
                ExprKind::Integer(value as i64)
            }
            _ => ExprKind::Wide(self.unit.wide_constants.push(number.bits())),
        }
    }

    pub fn require_integer_constant(&mut self, expr: ExprId) -> Parsed<i128> {
        if !self.types().is_integer(self.unit.type_of(expr)) {
            fail!(self, expr, "an integer constant is needed here, not {}", self.describe_value(expr));
        }
        let expr = self.value(expr)?;
        match self.unit.evaluate_initializer(expr) {
            Some(Constant::Real(Number::Integer(value, _))) => {
                if !self.is_strict_integer(expr) {
                    // GCC takes the value of a `const` variable only when it optimizes.
                    if !self.options().optimize
                        && self.reads_variable(expr)
                        && self.unit.evaluate_by_folding(expr).is_none()
                    {
                        fail!(self, expr, "this expression is not constant: it reads a variable");
                    }
                    self.extension(expr, "such integer constant expressions");
                }
                Ok(value)
            }
            _ => fail!(self, expr, "this expression is not constant"),
        }
    }
}
