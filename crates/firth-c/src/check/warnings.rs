//! Warnings about code that is valid but probably wrong. Each errs on the side of silence.

use crate::arena::Handle;
use crate::diagnostic::Warning;
use crate::parse::{Parser, warning};
use crate::source::Location;
use crate::tree::{
    BinaryOp, Definition, Expr, ExprId, ExprKind, Flags, FunctionBody, GlobalId, Linkage, LocalId, Switch, UnaryOp,
    Unit,
};
use crate::types::{IntegerKind, Type, TypeKind};

impl Parser<'_, '_> {
    fn may_warn(&self, warning: Warning) -> bool {
        self.preprocessor.context.may_warn(warning)
    }

    /// Notes that a variable is read before anything in the text has assigned to it.
    pub(super) fn note_early_read(&mut self, id: LocalId, location: Location) {
        let (local, wanted) = (&self.unit.locals[id], self.may_warn(Warning::Uninitialized) && !self.unevaluated);
        let is_plain = !local.is_parameter && local.register.is_none() && !local.ty.is_volatile();
        if let Some(function) =
            self.function.as_mut().filter(|_| wanted && is_plain && self.unit.types.is_scalar(local.ty))
        {
            function.early_reads.entry(id).or_insert((location, id.index() < function.first_local_of_loop));
        }
    }

    /// Reports, at the end of a variable's scope, a read that no path can reach from an assignment.
    pub fn warn_of_uninitialized_local(&mut self, id: LocalId) {
        let read = self.function.as_mut().and_then(|function| function.early_reads.remove(&id));
        let (Some((location, in_loop)), local) = (read, &self.unit.locals[id]) else { return };
        let may_come_back = local.assigned && (in_loop || !local.entered_in_order);
        if let Some(name) = local.name.filter(|_| !local.address_taken && !may_come_back) {
            warning!(self, Uninitialized, location, "'{}' is read before it has a value", self.text(name));
        }
    }

    pub fn warn_of_unused_local(&mut self, id: LocalId) {
        let local = &self.unit.locals[id];
        let (false, Some(name), location) = (local.used, local.name, local.location) else { return };
        if local.is_parameter {
            warning!(self, UnusedParameter, location, "unused parameter '{}'", self.text(name));
        } else if !local.ty.is_volatile() {
            warning!(self, UnusedVariable, location, "unused variable '{}'", self.text(name));
        }
    }

    pub fn warn_of_unused_global(&mut self, id: GlobalId) {
        let global = &self.unit.globals[id];
        let (name, location, attributes) = (global.name, global.location, &global.attributes);
        let is_undefined =
            matches!(global.definition, Definition::None) && attributes.alias.or(attributes.resolver).is_none();
        if global.used && is_undefined && global.linkage == Linkage::Internal {
            warning!(self, Constraint, location, "'{}' is used but never defined", self.text(name));
            return;
        }
        let runs_anyway = attributes.constructor.or(attributes.destructor).is_some();
        if global.used || global.inline || runs_anyway || attributes.has(Flags::UNUSED.with(Flags::USED)) {
            return;
        }
        let (is_function, is_constant) =
            (self.types().is_function(global.ty), global.ty.is_const() || global.ty.is_volatile());
        if !self.may_warn(if is_function { Warning::UnusedFunction } else { Warning::UnusedVariable }) || is_constant {
            return;
        }
        let names_it = |other: GlobalId| {
            let attributes = &self.unit.globals[other].attributes;
            attributes.alias == Some(name) || attributes.resolver == Some(name)
        };
        if self.unit.globals.handles_from(0).any(names_it) {
            return;
        }
        if is_function {
            warning!(self, UnusedFunction, location, "unused function '{}'", self.text(name));
        } else {
            warning!(self, UnusedVariable, location, "unused variable '{}'", self.text(name));
        }
    }

    pub fn warn_of_unused_value(&mut self, expr: ExprId) {
        let Expr { kind, ty, location, has_effects, .. } = self.unit.expressions[expr];
        if let ExprKind::Call(callee, _) = kind {
            let global = self.unit.direct_callee(callee).map(|id| &self.unit.globals[id]);
            if let Some(name) =
                global.filter(|global| global.attributes.has(Flags::WARN_UNUSED_RESULT)).map(|global| global.name)
            {
                warning!(self, UnusedResult, location, "the result of '{}' is ignored", self.text(name));
            }
        } else if !has_effects && !self.types().is_void(ty) && !location.is_in_macro() {
            warning!(self, UnusedValue, location, "this statement has no effect");
        }
    }

    pub fn warn_of_assignment_as_condition(&mut self, expr: ExprId) {
        if let Expr { kind: ExprKind::Assign(..), parenthesized: false, location, .. } = self.unit.expressions[expr] {
            warning!(
                self,
                Parentheses,
                location,
                "an assignment is used as a condition; write '==', or add parentheses"
            );
        }
    }

    /// The warnings about a binary operator as the user wrote it.
    #[inline]
    pub fn warn_of_operands(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        if op.is_shift() || matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
            self.warn_of_right_constant(op, left, right, location);
        }
        if op.is_comparison() && self.may_warn(Warning::SignCompare) {
            self.warn_of_mixed_signs(op, left, right, location);
        }
        if self.may_warn(Warning::Parentheses) {
            self.warn_of_precedence(op, left);
            self.warn_of_precedence(op, right);
        }
    }

    /// Macros often hold such operations in arms that are never taken, so only those written out are reported.
    fn warn_of_right_constant(&mut self, op: BinaryOp, left: ExprId, right: ExprId, location: Location) {
        let kind = self.types().integer(self.promoted_type(left)).filter(|_| !location.is_in_macro());
        let (Some(kind), Some(value)) = (kind, self.unit.integer_literal(right)) else { return };
        match value {
            0 if !op.is_shift() => warning!(self, DivByZero, location, "division by zero"),
            _ if !op.is_shift() => {}
            ..0 => warning!(self, ShiftCountNegative, location, "the shift count is negative"),
            _ if value >= kind.bits().into() => {
                warning!(
                    self,
                    ShiftCountOverflow,
                    location,
                    "the shift count is not less than the width of '{}'",
                    kind.spelling()
                );
            }
            _ => {}
        }
    }

    fn warn_of_precedence(&mut self, outer: BinaryOp, operand: ExprId) {
        let Expr { kind: ExprKind::Binary(inner, ..), parenthesized: false, location, .. } =
            self.unit.expressions[operand]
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
                location,
                "'{}' binds tighter than the '{}' beside it; add parentheses",
                inner.spelling(),
                outer.spelling()
            );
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
                location,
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
                self.location(value),
                "converting to {} changes {constant} to {}",
                self.describe(ty),
                kind.wrap(constant.into())
            );
        }
    }

    pub fn warn_of_returned_address(&mut self, value: ExprId) {
        if let ExprKind::AddressOf(object) = self.unit.kind(value)
            && let ExprKind::Local(local) = self.unit.kind(self.unit.enclosing_object(object))
        {
            let name = self.unit.locals[local].name.unwrap_or_default();
            warning!(
                self,
                ReturnLocalAddr,
                self.location(value),
                "returning the address of the local variable '{}'",
                self.text(name)
            );
        }
    }

    pub fn warn_of_missing_cases(&mut self, value: ExprId, switch: &Switch, location: Location) {
        let TypeKind::Enum(id) = self.types().kind(self.unit.type_of(value)) else { return };
        if switch.default.is_some() || !self.may_warn(Warning::Switch) {
            return;
        }
        for (name, value) in self.types().enums[id].enumerators.clone() {
            let case = switch.cases.get(switch.cases.partition_point(|case| case.high < value));
            if case.is_none_or(|case| case.low > value) {
                warning!(self, Switch, location, "the 'switch' does not handle '{}'", self.text(name));
            }
        }
    }

    pub fn warn_of_missing_return(&mut self, id: GlobalId, body: &FunctionBody) {
        let global = &self.unit.globals[id];
        let returns_value =
            self.types().signature(global.ty).is_some_and(|signature| !self.types().is_void(signature.result));
        let is_whole = !self.preprocessor.context.diagnostics.has_errors();
        if returns_value
            && is_whole
            && self.may_warn(Warning::ReturnType)
            && self.text(global.name) != "main"
            && super::flow::may_reach_end(&self.unit, body.block)
        {
            warning!(self, ReturnType, body.end, "control may reach the end of a function that returns a value");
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
