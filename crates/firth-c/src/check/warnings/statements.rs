//! Warnings about single statements.

use crate::check::{Checker, warning};
use crate::diagnostic::Warning;
use crate::source::Location;
use crate::tree::{Case, Expr, ExprId, ExprKind, Flags, Switch};
use crate::types::{EnumId, TypeKind};

/// How many of the constants that a `switch` misses are named.
const MAX_NAMED_CASES: usize = 3;

impl Checker<'_, '_> {
    /// For an expression that is a statement.
    pub fn warn_of_unused_value(&mut self, expr: ExprId) {
        let Expr { kind, ty, location, has_effects, .. } = self.unit.expressions[expr];
        match kind {
            ExprKind::Assign(target, _) => {
                if let ExprKind::Local(local) = self.unit.kind(self.unit.enclosing_object(target)) {
                    self.unit.locals[local].overwrites += 1;
                }
            }
            ExprKind::Call(callee, _) => {
                let Some(global) = self.unit.direct_callee(callee).map(|id| &self.unit.globals[id]) else { return };
                if global.attributes.has(Flags::WARN_UNUSED_RESULT) && !self.types().is_void(ty) {
                    warning!(self, UnusedResult, expr, "the result of '{}' is ignored", self.text(global.name));
                }
            }
            _ if has_effects || self.types().is_void(ty) || location.is_in_macro() => {}
            _ => warning!(self, UnusedValue, expr, "this statement has no effect"),
        }
    }

    pub fn warn_of_assignment_as_condition(&mut self, expr: ExprId) {
        if let Expr { kind: ExprKind::Assign(..), parenthesized: false, .. } = self.unit.expressions[expr] {
            warning!(self, Parentheses, expr, "an assignment is used as a condition; write '==', or add parentheses");
        }
    }

    pub fn warn_of_returned_address(&mut self, value: ExprId) {
        if let ExprKind::AddressOf(object) = self.unit.kind(value)
            && let ExprKind::Local(local) = self.unit.kind(self.unit.enclosing_object(object))
        {
            let name = self.unit.locals[local].name.unwrap_or_default();
            warning!(self, ReturnLocalAddr, value, "returning the address of the local variable '{}'", self.text(name));
        }
    }

    /// `value` is the operand as it was written, and `location` that of the keyword.
    pub fn warn_of_cases(&mut self, value: ExprId, switch: &Switch, location: Location) {
        if !self.is_whole() {
            return;
        }
        if switch.default.is_none() {
            warning!(self, SwitchDefault, location, "the 'switch' has no 'default'");
        }
        let TypeKind::Enum(id) = self.types().kind(self.unit.type_of(value)) else { return };
        let is_wanted =
            self.may_warn(Warning::SwitchEnum) || switch.default.is_none() && self.may_warn(Warning::Switch);
        let Some(missing) = is_wanted.then(|| self.missing_cases(id, &switch.cases)).flatten() else { return };
        if switch.default.is_none() && self.may_warn(Warning::Switch) {
            warning!(self, Switch, (location, value), "the 'switch' does not handle {missing}");
        } else {
            warning!(self, SwitchEnum, (location, value), "the 'switch' has no case for {missing}");
        }
    }

    /// The constants of an enumeration that have no case, for a message.
    fn missing_cases(&self, id: EnumId, cases: &[Case]) -> Option<String> {
        let mut missing = self.types().enums[id].enumerators.iter().filter(|&&(_, value)| {
            cases.get(cases.partition_point(|case| case.high < value)).is_none_or(|case| case.low > value)
        });
        let named = missing.by_ref().take(MAX_NAMED_CASES).map(|&(name, _)| format!("'{}'", self.text(name)));
        let named = named.reduce(|list, name| format!("{list}, {name}"))?;
        Some(if missing.next().is_some() { named + " and others" } else { named })
    }
}
