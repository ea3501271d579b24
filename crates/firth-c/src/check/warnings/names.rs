//! Warnings about names that are unused or that hide others.

use rustc_hash::FxHashSet;

use crate::check::{Checker, Meaning, Space, warning};
use crate::diagnostic::Warning;
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Definition, Flags, GlobalId, Linkage, LocalId};

impl Checker<'_, '_> {
    pub fn warn_of_unused_local(&mut self, id: LocalId) {
        let local = &self.unit.locals[id];
        let (Some(name), location) = (local.name, local.location) else { return };
        if local.mentions > local.overwrites || !self.is_whole() {
            return;
        }
        match (local.is_parameter, local.mentions) {
            (true, 0) => warning!(self, UnusedParameter, location, "unused parameter '{}'", self.text(name)),
            _ if local.is_parameter || local.ty.is_volatile() => {}
            (_, 0) => warning!(self, UnusedVariable, location, "unused variable '{}'", self.text(name)),
            _ => warning!(self, UnusedButSetVariable, location, "'{}' is set but never read", self.text(name)),
        }
    }

    pub fn warn_of_unused_globals(&mut self) {
        let (globals, is_whole) = (&self.unit.globals, self.is_whole());
        let named = globals.keys().filter_map(|id| globals[id].attributes.alias.or(globals[id].attributes.resolver));
        let named_by_attributes: FxHashSet<Name> = named.collect();
        for id in globals.keys().filter(|_| is_whole) {
            let global = &self.unit.globals[id];
            if global.linkage != Linkage::External && !named_by_attributes.contains(&global.name) {
                self.warn_of_unused_global(id);
            }
        }
    }

    fn warn_of_unused_global(&mut self, id: GlobalId) {
        let global = &self.unit.globals[id];
        let (name, location, attributes) = (global.name, global.location, &global.attributes);
        let is_undefined =
            matches!(global.definition, Definition::None) && attributes.alias.or(attributes.resolver).is_none();
        if global.evaluated && is_undefined && global.linkage == Linkage::Internal {
            warning!(self, Constraint, location, "'{}' is used but never defined", self.text(name));
            return;
        }
        let runs_anyway = attributes.constructor.or(attributes.destructor).is_some();
        if global.used || global.inline || runs_anyway || attributes.has(Flags::UNUSED.with(Flags::USED)) {
            return;
        }
        if self.types().is_function(global.ty) {
            warning!(self, UnusedFunction, location, "unused function '{}'", self.text(name));
        } else if !global.ty.is_const() && !global.ty.is_volatile() {
            warning!(self, UnusedVariable, location, "unused variable '{}'", self.text(name));
        }
    }

    /// For a variable that is about to be declared. As with GCC, it may hide a function.
    pub fn warn_of_shadowing(&mut self, name: Name, location: Location) {
        if !self.may_warn(Warning::Shadow) {
            return;
        }
        let hidden = match self.scopes.find(Space::Ordinary, name) {
            Some(Meaning::Local(id)) => self.unit.locals[id].location,
            Some(Meaning::Global(id)) if !self.types().is_function(self.unit.globals[id].ty) => {
                self.unit.globals[id].location
            }
            _ => return,
        };
        if self.would_warn(Warning::Shadow, location) && !self.preprocessor.context.sources.is_in_system_header(hidden)
        {
            warning!(self, Shadow, location, "'{}' hides another variable of that name", self.text(name));
            self.context().note(hidden, "the hidden variable is declared here");
        }
    }
}
