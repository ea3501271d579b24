//! GNU C's nested functions: their names, and what they capture. See [`crate::tree::Nesting`].

use super::constraints::Role;
use super::declarator::Declarator;
use super::scope::Space;
use super::specifiers::{Specifiers, Storage};
use super::{Meaning, Parsed, Parser, fail};
use crate::arena::Handle;
use crate::source::Location;
use crate::token::Punct;
use crate::tree::{Global, GlobalId, Linkage, LocalId, Nested, Shared};

impl Parser<'_, '_> {
    /// Declares a function in a block, by its definition or ahead of that with `auto`.
    pub(super) fn declare_nested(&mut self, declarator: &Declarator) -> Parsed<GlobalId> {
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

    pub(super) fn nested_definition(&mut self, specifiers: &Specifiers, declarator: Declarator) -> Parsed<()> {
        let location = declarator.location;
        if self.function.is_none() || specifiers.storage.is_some_and(|storage| storage != Storage::Auto) {
            let reported = self.error(location, "a nested function cannot have this storage class");
            self.context().note(specifiers.location, "is a '}' missing before this definition?");
            self.excuse(declarator.name.unwrap_or_default());
            return Err(reported);
        }
        if self.types().signature(declarator.ty).is_some_and(|signature| signature.microsoft) {
            fail!(self, location, "a nested function cannot be 'ms_abi'");
        }
        self.extension(location, "nested functions");
        if self.preprocessor.context.sources.position(specifiers.location).is_some_and(|start| start.column == 1) {
            self.recovery.unindented_definition.get_or_insert(specifiers.location);
        }
        self.check_role(Role::Function, specifiers, &declarator);
        let id = self.declare_nested(&declarator)?;
        self.unit.globals[id].inline |= specifiers.inline;
        let first_label = self.unit.labels.len();
        self.enclosing_functions.extend(self.function.take());
        let result = self.nested(|parser| parser.function_body(id, specifiers, declarator));
        self.function = self.enclosing_functions.pop();
        let labels = first_label..self.unit.labels.len();
        self.jumps().foreign_labels.push(labels);
        result
    }

    /// Notes the use of a variable, which may be that of an enclosing function.
    #[inline]
    pub(super) fn capture(&mut self, id: LocalId) {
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
    pub(super) fn capture_lengths(&mut self, mut ty: crate::types::Type) {
        while !self.enclosing_functions.is_empty() && self.types().is_variably_modified(ty) {
            if let Some((_, crate::types::ArrayLength::Variable(length))) = self.types().array(ty) {
                self.capture(length);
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
    pub fn note_nested_use(&mut self, id: GlobalId) {
        let Some(&Nested { parent, has_chain }) = self.unit.nesting.functions.get(&id) else { return };
        let Some(user) = self.function.as_ref().map(|function| function.global) else { return };
        let is_called = self.token.is(Punct::LeftParen);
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

    pub(super) fn check_nested_is_defined(&mut self, id: GlobalId, location: Location) {
        if self.unit.nesting.functions.contains_key(&id) && self.unit.globals[id].body().is_none() && self.is_whole() {
            self.error(
                location,
                format!("the nested function '{}' is never defined", self.text(self.unit.globals[id].name)),
            );
        }
    }
}
