//! Functions and objects that have linkage: how their declarations add up over a unit (C17 6.2.2, 6.2.7, 6.9.2).

use super::{Checker, Declarator, Meaning, Parsed, Space, Specifiers, Storage, fail, warning};
use crate::tree::{Definition, Flags, Global, GlobalId, Linkage};
use crate::types::{ArrayLength, Type};

impl Checker<'_, '_> {
    /// Declares a function or an object that has linkage, or adds to what earlier declarations said.
    pub fn declare_linked(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<GlobalId> {
        let Declarator { location, ty, .. } = *declarator;
        let name = declarator.name.unwrap_or_default();
        let internal = specifiers.storage == Some(Storage::Static) || specifiers.constexpr;
        if self.types().is_variably_modified(ty) {
            fail!(self, location, "'{}' has linkage, so its type cannot be variably modified", self.text(name));
        }
        if (specifiers.inline || specifiers.no_return) && self.text(name) == "main" && !self.options().freestanding {
            warning!(self, Constraint, location, "'main' cannot be 'inline' or '_Noreturn'");
        }
        let mut visible = ty;
        let id = match self.scopes.linked(name) {
            Some(id) => {
                let before = self.unit.globals[id].ty;
                self.redeclare(id, specifiers, declarator, internal)?;
                visible = self.visible_composite(id, before, ty);
                id
            }
            None => {
                let linkage = if internal { Linkage::Internal } else { Linkage::External };
                let global =
                    Global { thread_local: specifiers.thread_local, ..Global::new(name, ty, location, linkage) };
                let id = self.unit.globals.push(global);
                self.scopes.link(name, id);
                id
            }
        };
        if !matches!(self.scopes.find_here(Space::Ordinary, name), Some(Meaning::Global(known)) if known == id) {
            self.check_unused_name(name, location)?;
            self.scopes.bind(name, Meaning::Global(id));
        }
        self.scopes.set_visible_type(name, Some(visible).filter(|&ty| ty != self.unit.globals[id].ty));
        let gnu89_inline = self.options().has_gnu89_inline();
        let target = self.declared_target(declarator.attributes.target);
        self.merge_attributes(id, declarator);
        let global = &mut self.unit.globals[id];
        global.attributes.target = target.or(global.attributes.target);
        global.attributes.visibility = global.attributes.visibility.or(self.pragmas.visibilities.last().copied());
        global.inline |= specifiers.inline;
        if self.scopes.depth() == 0 {
            let is_extern = specifiers.storage == Some(Storage::Extern);
            if gnu89_inline || global.attributes.has(Flags::GNU_INLINE) {
                global.attributes.set(Flags::GNU_INLINE);
            } else {
                global.provides_definition |= is_extern || !specifiers.inline;
            }
        }
        Ok(id)
    }

    fn redeclare(&mut self, id: GlobalId, specifiers: &Specifiers, new: &Declarator, internal: bool) -> Parsed<()> {
        let Global { name, ty, location, linkage, implicit, thread_local, .. } = self.unit.globals[id];
        if self.types().is_erroneous(ty) || self.types().is_erroneous(new.ty) {
            self.unit.globals[id].ty = new.ty;
            return Ok(());
        }
        let inherits_linkage = self.types().is_function(new.ty) || specifiers.storage == Some(Storage::Extern);
        let replaceable = self.unit.globals[id].is_inline_only();
        let problem = match linkage {
            Linkage::External if internal && !replaceable => Some("is 'static' here, but was not before"),
            Linkage::Internal if !internal && !inherits_linkage => Some("was 'static' before, but is not here"),
            Linkage::Internal
                if !self.types().is_function(ty)
                    && self
                        .scopes
                        .find(Space::Ordinary, name)
                        .is_some_and(|meaning| meaning != Meaning::Global(id)) =>
            {
                Some("is 'static' in a declaration that is hidden here")
            }
            _ if thread_local != specifiers.thread_local => Some("is thread-local in only one of its declarations"),
            _ => None,
        };
        let composite = match problem {
            Some(problem) => Err(self.error(new.location, format!("'{}' {problem}", self.text(name)))),
            None => self.redeclared_type(id, new),
        };
        let composite = composite.inspect_err(|_| self.context().note(location, "the earlier declaration is here"))?;
        let global = &mut self.unit.globals[id];
        (global.ty, global.implicit) = (composite, false);
        if internal || implicit {
            (global.builtin, global.recognized, global.is_mathematical) = (None, false, false);
        }
        if internal {
            global.linkage = Linkage::Internal;
        }
        Ok(())
    }

    /// The type that a function or an object has after one more declaration.
    fn redeclared_type(&mut self, id: GlobalId, new: &Declarator) -> Parsed<Type> {
        let Global { name, ty, implicit, .. } = self.unit.globals[id];
        if self.types().compatible(ty, new.ty) && self.suits_old_style_body(id, new.ty) {
            let is_aligned = self.types().variant(new.ty).alignment.is_some();
            Ok(if is_aligned { new.ty } else { self.unit.types.composite(ty, new.ty) })
        } else if implicit && self.may_follow_implicit(ty, new.ty) {
            warning!(self, Other, new.location, "'{}' conflicts with its implicit declaration", self.text(name));
            Ok(new.ty)
        } else if self.is_old_style_definition_of(ty, new) {
            Ok(ty)
        } else {
            Err(self.conflict(name, new.ty, ty, new.location))
        }
    }

    /// A call can have done no harm if the function returns nothing. A library function's name may mean anything.
    fn may_follow_implicit(&self, implicit: Type, declared: Type) -> bool {
        let signatures = self.types().signature(implicit).zip(self.types().signature(declared));
        signatures.is_some_and(|(old, new)| old.prototyped || self.types().is_void(new.result))
    }

    /// Whether a prototype agrees with the parameters of an earlier definition that had none.
    fn suits_old_style_body(&self, id: GlobalId, declared: Type) -> bool {
        let (global, types) = (&self.unit.globals[id], self.types());
        match (global.body(), types.signature(global.ty), types.signature(declared)) {
            (Some(body), Some(old), Some(new)) if !old.prototyped && new.prototyped && !global.is_inline_only() => {
                body.parameters.len() == new.parameters.len()
                    && body
                        .parameters
                        .iter()
                        .zip(&new.parameters)
                        .all(|(&(_, own), &ty)| types.compatible_unqualified(own, ty))
            }
            _ => true,
        }
    }

    /// GNU C lets a prototype overrule the promotions of the old-style definition that follows it.
    fn is_old_style_definition_of(&self, prototype: Type, new: &Declarator) -> bool {
        let signatures = self.types().signature(prototype).zip(self.types().signature(new.ty));
        signatures.zip(new.parameters.as_ref()).is_some_and(|((old, new), parameters)| {
            !parameters.prototyped
                && parameters.locals.len() == old.parameters.len()
                && self.types().compatible(old.result, new.result)
        })
    }

    /// Adds a declaration's attributes and `asm` label to those before it. As in GCC, the first section or label stays.
    fn merge_attributes(&mut self, id: GlobalId, declarator: &Declarator) {
        let global = &mut self.unit.globals[id];
        let (section, label) = (global.attributes.section, global.symbol);
        global.attributes.merge(&declarator.attributes);
        self.unit.symbol_versions.extend(declarator.attributes.versions.map(|versions| (id, versions)));
        global.attributes.section = section.or(global.attributes.section);
        global.symbol = label.or(declarator.asm_label);
        for (earlier, later) in [(section, declarator.attributes.section), (label, declarator.asm_label)] {
            if let Some((earlier, later)) = earlier.zip(later).filter(|(earlier, later)| earlier != later) {
                warning!(
                    self,
                    Attributes,
                    declarator.location,
                    "ignoring '{}': an earlier declaration says '{}'",
                    self.text(later),
                    self.text(earlier)
                );
            }
        }
    }

    /// Applies what any declaration of a function may have said.
    fn finish_function(&mut self, id: GlobalId) {
        let global = &self.unit.globals[id];
        if global.implicit {
            // A builtin calls the library's function by the name that its declaration gives it.
            let declared = global.symbol.and_then(|plain| self.scopes.linked(plain)).map(|id| &self.unit.globals[id]);
            if let Some(label) =
                declared.filter(|declared| declared.linkage == Linkage::External).and_then(|declared| declared.symbol)
            {
                self.unit.globals[id].symbol = Some(label);
            }
        } else if global.inline
            && global.body().is_none()
            && global.linkage == Linkage::External
            && !global.attributes.has(Flags::GNU_INLINE)
            && global.attributes.alias.or(global.attributes.resolver).is_none()
            && self.is_whole()
        {
            let (name, location) = (global.name, global.location);
            warning!(self, Constraint, location, "the inline function '{}' is never defined", self.text(name));
        } else if global.body().is_some() && !global.is_inline_only() {
            if global.attributes.has(Flags::SIMD) && global.linkage == Linkage::External {
                self.error(
                    global.location,
                    "the attribute 'simd' is not supported on a definition that other files can call",
                );
            } else if let Some(targets) = global.attributes.clones {
                _ = self.clone_for_targets(id, targets);
            }
        }
    }

    /// Completes the tentative definitions, and checks what only the whole unit can show.
    pub fn finish_unit(&mut self) {
        self.apply_symbol_pragmas();
        for id in self.unit.globals.keys() {
            self.finish_function(id);
            self.check_nested_is_defined(id, self.unit.globals[id].location);
            let Global { name, ty, location, linkage, .. } = self.unit.globals[id];
            let global = &mut self.unit.globals[id];
            let is_alias = global.attributes.alias.or(global.attributes.resolver).is_some();
            // A body that only serves for inlining gives way to the real definition.
            if is_alias && global.is_inline_only() {
                (global.definition, global.inline) = (Definition::None, false);
            }
            let definition = &global.definition;
            if is_alias && matches!(definition, Definition::Object(_) | Definition::Function(_)) {
                self.error(location, format!("'{}' is an alias, so it cannot have a definition", self.text(name)));
            } else if matches!(definition, Definition::Tentative) && linkage != Linkage::None {
                if let Some((element, ArrayLength::Unknown)) = self.types().array(ty) {
                    if linkage == Linkage::Internal {
                        self.extension(location, "'static' arrays without a length");
                    }
                    warning!(self, Other, location, "the array '{}' is taken to have one element", self.text(name));
                    self.unit.globals[id].ty = self.unit.types.array_of(element, ArrayLength::Fixed(1));
                } else {
                    _ = self.check_object_type(name, ty, location);
                }
            }
        }
        self.warn_of_static_uses();
        self.warn_of_unused_globals();
        self.warn_of_mismatched_aliases();
    }

    /// The type that a redeclaration gives its name: the composite with the visible declaration alone (C17 6.2.7).
    ///
    /// After `extern int a[]; void f(void) { extern int a[10]; }`, the object has ten elements but `sizeof a` is wrong.
    fn visible_composite(&mut self, id: GlobalId, before: Type, declared: Type) -> Type {
        let Global { name, ty, .. } = self.unit.globals[id];
        let is_visible = self.scopes.find(Space::Ordinary, name) == Some(Meaning::Global(id));
        let seen = self.scopes.visible_type(name);
        if self.scopes.depth() > 0 && before != ty {
            self.scopes.keep_visible_type(name, id, before);
        }
        match seen {
            _ if !self.types().compatible(ty, declared) => ty,
            _ if !is_visible => declared,
            Some(seen) => self.unit.types.composite(seen, declared),
            None => ty,
        }
    }
}
