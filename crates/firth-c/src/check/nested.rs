//! GNU C's nested functions: their names, and what they capture. See [`crate::tree::Nesting`].

use firth_table::Handle;

use super::{Checker, Declarator, Meaning, Parsed, Space};
use crate::source::Location;
use crate::tree::{Global, GlobalId, Linkage, LocalId, Nested, Shared};

impl Checker<'_, '_> {
    /// Declares a function in a block, by its definition or ahead of that with `auto`.
    pub fn declare_nested(&mut self, declarator: &Declarator) -> Parsed<GlobalId> {
        let Declarator { location, ty, attributes, .. } = *declarator;
        let name = declarator.name.unwrap_or_default();
        if let Some(Meaning::Global(id)) = self.scopes.find_here(Space::Ordinary, name)
            && self.unit.nesting.functions.contains_key(&id)
        {
            let earlier = self.unit.globals[id].ty;
            if !self.types().compatible(earlier, ty) {
                return Err(self.conflict(name, ty, earlier, location));
            }
            self.unit.globals[id].ty = self.unit.types.composite(earlier, ty);
            self.unit.globals[id].attributes.merge(&attributes);
            return Ok(id);
        }
        self.check_unused_name(name, location)?;
        let id = self.unit.globals.push(Global { attributes, ..Global::new(name, ty, location, Linkage::None) });
        let parent = self.function_state().global;
        self.unit.nesting.functions.insert(id, Nested { parent, has_chain: false });
        self.scopes.bind(name, Meaning::Global(id));
        Ok(id)
    }

    /// Notes the use of a variable, which may be that of an enclosing function.
    #[inline]
    pub fn capture(&mut self, id: LocalId) {
        if !self.enclosing_functions.is_empty() {
            self.capture_from_outside(id);
        }
    }

    #[cold]
    fn capture_from_outside(&mut self, id: LocalId) {
        let Some(user) = self.function.as_ref().filter(|user| id.index() < user.first_local).map(|user| user.global)
        else {
            return;
        };
        let Some(owner) =
            self.enclosing_functions.iter().rfind(|outer| outer.first_local <= id.index()).map(|outer| outer.global)
        else {
            return;
        };
        let local = &mut self.unit.locals[id];
        local.address_taken = true;
        let ty = local.ty;
        self.unit.nesting.share(owner, Shared::Variable(id));
        self.unit.nesting.link(user, owner);
        self.capture_lengths(ty);
    }

    /// Notes the use of a type, whose variable lengths may be those of an enclosing function.
    pub fn capture_lengths(&mut self, mut ty: crate::types::Type) {
        while !self.enclosing_functions.is_empty() && self.types().is_variably_modified(ty) {
            if let Some((_, crate::types::ArrayLength::Variable(length))) = self.types().array(ty) {
                self.capture(length);
            }
            if let Some(layout) = self.types().record(ty).and_then(|record| record.variable.as_ref()) {
                self.capture(layout.size);
            }
            let types = self.types();
            let Some(inner) = types
                .pointee(ty)
                .or(types.array(ty).map(|array| array.0))
                .or(types.signature(ty).map(|signature| signature.result))
            else {
                return;
            };
            ty = inner;
        }
    }

    /// Notes that a function has just been named, which may be a nested one.
    pub fn note_nested_use(&mut self, id: GlobalId, is_called: bool) {
        let Some(&Nested { parent, has_chain }) = self.unit.nesting.functions.get(&id) else { return };
        let Some(user) = self.function.as_ref().map(|function| function.global) else { return };
        // What an unfinished function needs is not yet known, but a call of itself needs nothing new.
        if !has_chain && (self.unit.globals[id].body().is_some() || user == id && is_called) {
            return;
        }
        self.unit.nesting.link(id, parent);
        self.unit.nesting.link(user, parent);
        if !is_called {
            self.unit.nesting.share(parent, Shared::Trampoline(id));
        }
    }

    pub fn check_nested_is_defined(&mut self, id: GlobalId, location: Location) {
        if self.unit.nesting.functions.contains_key(&id) && self.unit.globals[id].body().is_none() && self.is_whole() {
            self.error(
                location,
                format!("the nested function '{}' is never defined", self.text(self.unit.globals[id].name)),
            );
        }
    }
}
