//! The warnings about sizes: of objects, of allocations and, once the back end has laid them out, of frames.

use firth::StackUsage;
use firth::ir::Attributes;

use super::Warning;
use crate::context::Context;
use crate::source::Location;
use crate::tree::{Builtin, Definition, ExprId, ExprKind, Unit};

impl Context {
    /// The limit of a warning that is on anywhere.
    fn limit(&self, warning: Warning) -> Option<u64> {
        self.may_warn(warning).then(|| self.options.warnings.limit(warning)).flatten()
    }

    /// Whether [`Context::check_stack_usage`] may have anything to say.
    pub fn limits_stack_usage(&self) -> bool {
        self.limit(Warning::FrameLargerThan).or(self.limit(Warning::StackUsage)).is_some()
    }

    /// Warns if a finished function takes too much stack.
    pub fn check_stack_usage(&mut self, function: &str, usage: StackUsage) {
        let location = self.function_locations.get(function).copied().unwrap_or(Location::NONE);
        if let Some(limit) = self.limit(Warning::FrameLargerThan).filter(|&limit| usage.slots > limit) {
            let message = format!("the frame of '{function}' has {} bytes, which is more than {limit}", usage.slots);
            self.warn(Warning::FrameLargerThan, location, message);
        }
        let message = match self.limit(Warning::StackUsage) {
            Some(limit) if !usage.is_bounded && limit < i64::MAX as u64 => "an unbounded amount of stack".to_owned(),
            Some(limit) if usage.total > limit => format!("{} bytes of stack, which is more than {limit}", usage.total),
            _ => return,
        };
        self.warn(Warning::StackUsage, location, format_args!("'{function}' may use {message}"));
    }

    /// Gives the warnings that the tree decides, and notes where the functions are for the others.
    pub(crate) fn check_sizes(&mut self, unit: &Unit) {
        if self.limits_stack_usage() {
            let functions = unit.globals.keys().map(|id| &unit.globals[id]).filter(|it| it.body().is_some());
            let named = functions.map(|it| (self.names.text(it.symbol.unwrap_or(it.name)).to_owned(), it.location));
            self.function_locations = named.collect();
        }
        if let Some(limit) = self.limit(Warning::LargerThan) {
            self.check_objects(unit, limit);
        }
        if [Warning::Alloca, Warning::AllocZero, Warning::AllocSizeLargerThan].into_iter().any(|it| self.may_warn(it)) {
            unit.expressions.keys().for_each(|expr| self.check_allocation(unit, expr));
        }
    }

    fn check_objects(&mut self, unit: &Unit, limit: u64) {
        let globals = unit.globals.keys().map(|id| &unit.globals[id]);
        let statics = globals.filter(|it| matches!(it.definition, Definition::Object(_) | Definition::Tentative));
        let locals = unit.locals.keys().map(|id| &unit.locals[id]);
        let locals = locals.filter_map(|it| Some((it.name?, it.ty, it.location)));
        for (name, ty, location) in statics.map(|it| (it.name, it.ty, it.location)).chain(locals) {
            let size = unit.types.size_of(ty);
            if size > limit {
                let message = format!("'{}' has {size} bytes, which is more than {limit}", self.names.text(name));
                self.warn(Warning::LargerThan, location, message);
            }
        }
    }

    fn check_allocation(&mut self, unit: &Unit, expr: ExprId) {
        let location = unit.expressions[expr].location;
        let is_alloca = matches!(unit.kind(expr), ExprKind::Builtin(Builtin::Alloca, _))
            || matches!(unit.builtin_call(expr), Some((Builtin::Alloca, _)));
        if is_alloca {
            // The C library's `alloca` is a macro, and that must not hide it.
            return self.warn(Warning::Alloca, self.sources.outside_macros(location), "'alloca' is used");
        }
        let ExprKind::Call(callee, arguments) = unit.kind(expr) else { return };
        let Some(callee) = unit.direct_callee(callee).map(|id| &unit.globals[id]) else { return };
        let marked = unit.arguments.run(arguments).iter().zip(Attributes::SIZE_ARGUMENTS);
        let factors = marked.filter(|&(_, mark)| callee.attributes.code.has(mark));
        let factors = factors.map(|(&factor, _)| unit.evaluate_integer(factor));
        let Some(Some(size)) = factors.reduce(|a, b| Some(a?.saturating_mul(b?))) else { return };
        let name = self.names.text(callee.name).to_owned();
        if size == 0 {
            self.warn(Warning::AllocZero, location, format_args!("'{name}' is asked for no bytes"));
        } else if let Some(limit) = self.limit(Warning::AllocSizeLargerThan).filter(|&limit| size > limit.into()) {
            let message = format_args!("'{name}' is asked for {size} bytes, which is more than {limit}");
            self.warn(Warning::AllocSizeLargerThan, location, message);
        }
    }
}
