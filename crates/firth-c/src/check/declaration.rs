//! Declarations of objects and typedefs (C17 6.7).

use super::{Checker, Declarator, Meaning, Parsed, Reported, Space, fail, warning};
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{
    Attributes, ExprId, ExprKind, Flags, Global, GlobalId, InitialValue, Linkage, Local, LocalId, StatementKind,
};
use crate::types::{Type, TypeKind};

/// The most bytes in one automatic object: offsets within a frame have 32 bits.
const MAX_AUTOMATIC_SIZE: u64 = (1 << 31) - 1;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

/// How the specifiers give their type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Typing {
    Stated,
    /// They name none, so it is `int`.
    Implicit,
    /// It is that of the initializer.
    Inferred,
}

pub(crate) struct Specifiers {
    pub ty: Type,
    pub typing: Typing,
    pub storage: Option<Storage>,
    pub thread_local: bool,
    pub inline: bool,
    pub no_return: bool,
    pub constexpr: bool,
    /// The most that `_Alignas` asks for, which may be zero. The attributes hold it too.
    pub alignas: Option<u32>,
    pub attributes: Attributes,
    pub location: Location,
}

impl Checker<'_, '_> {
    /// Checks a declaration without a declarator. It `repeats_tag` if it ends in a tag that was known already.
    pub fn check_empty_declaration(&mut self, specifiers: &Specifiers, repeats_tag: bool) {
        let is_automatic = matches!(specifiers.storage, Some(Storage::Auto | Storage::Register));
        if specifiers.inline || specifiers.no_return || specifiers.constexpr || is_automatic && self.scopes.depth() == 0
        {
            self.error(specifiers.location, "these specifiers need a name to declare");
            return;
        }
        if specifiers.attributes.has(Flags::ISO.with(Flags::FALL_THROUGH)) {
            warning!(self, Constraint, specifiers.location, "this attribute has nothing to apply to");
        }
        let has_tag = matches!(self.types().kind(specifiers.ty), TypeKind::Record(_) | TypeKind::Enum(_));
        if !has_tag && specifiers.typing == Typing::Stated && self.is_whole() {
            warning!(self, Constraint, specifiers.location, "this declares nothing");
        } else if self.types().record(specifiers.ty).is_some_and(|record| record.tag.is_none())
            || has_tag && self.types().variant(specifiers.ty).typedef.is_some()
        {
            warning!(self, Constraint, specifiers.location, "this declares neither a name nor a tag");
        } else if repeats_tag && (specifiers.storage.is_some() || specifiers.ty != specifiers.ty.unqualified())
            || specifiers.typing == Typing::Implicit && (specifiers.storage.is_some() || specifiers.ty != Type::INT)
        {
            warning!(self, Constraint, specifiers.location, "this declares nothing");
        } else if specifiers.storage.is_some()
            || specifiers.thread_local
            || specifiers.alignas.is_some()
            || specifiers.ty != specifiers.ty.unqualified()
        {
            warning!(self, Other, specifiers.location, "these specifiers do nothing without a name to declare");
        }
    }

    /// Emits the assignments to array lengths that have been pending since there were `count`.
    pub fn emit_lengths(&mut self, count: usize) {
        for assignment in self.pending_lengths.split_off(count) {
            self.emit(StatementKind::Expression(assignment), self.location(assignment));
        }
    }

    pub fn warn_of_missing_prototype(&mut self, declarator: &Declarator) {
        let Some(parameters) = declarator.parameters.as_ref().filter(|parameters| !parameters.prototyped) else {
            return;
        };
        if parameters.locals.is_empty() {
            warning!(self, StrictPrototypes, declarator.location, "this declaration is not a prototype");
        } else {
            self.warn_of_bare_parameters(declarator.location);
        }
    }

    pub fn warn_of_bare_parameters(&mut self, location: Location) {
        warning!(self, Constraint, location, "only a definition can name its parameters without their types");
    }

    pub fn declare_typedef(&mut self, name: Name, declarator: &Declarator) -> Parsed<()> {
        let mut named = self.with_type_attributes(declarator.ty, &declarator.attributes);
        match self.scopes.find_here(Space::Ordinary, name) {
            Some(Meaning::Typedef(earlier)) if self.types().are_same(earlier, named) => {
                self.feature(declarator.location, Standard::C11, "repeated typedefs");
                if let Some(asked) = self.types().variant(earlier).alignment {
                    let alignment = asked.max(self.types().alignment_of(named));
                    named = self.unit.types.vary(named, |variant| variant.alignment = Some(alignment));
                }
            }
            Some(Meaning::Typedef(earlier)) if self.types().is_erroneous(earlier) => {}
            Some(Meaning::Typedef(earlier)) => return Err(self.conflict(name, named, earlier, declarator.location)),
            _ => self.check_unused_name(name, declarator.location)?,
        }
        self.guard_variably_modified(named);
        let ty = self.unit.types.vary(named, |variant| variant.typedef = Some((name, named)));
        self.scopes.bind(name, Meaning::Typedef(ty));
        Ok(())
    }

    #[cold]
    pub fn conflict(&mut self, name: Name, new: Type, old: Type, location: Location) -> Reported {
        let (name, new, old) = (self.text(name), self.describe(new), self.describe(old));
        self.error(location, format!("conflicting types for '{name}': {new} here, but {old} before"))
    }

    /// Fails if the innermost scope already declares `name`.
    pub fn check_unused_name(&mut self, name: Name, location: Location) -> Parsed<()> {
        let earlier = match self.scopes.find_here(Space::Ordinary, name) {
            None => return Ok(()),
            Some(Meaning::Local(local)) => Some(self.unit.locals[local].location),
            Some(Meaning::Global(global)) => Some(self.unit.globals[global].location),
            Some(_) => None,
        };
        Err(self.redefinition(name, location, earlier))
    }

    #[cold]
    pub fn redefinition(&mut self, name: Name, location: Location, earlier: Option<Location>) -> Reported {
        let reported = self.error(location, format!("redefinition of '{}'", self.text(name)));
        if let Some(earlier) = earlier {
            self.context().note(earlier, "the earlier declaration is here");
        }
        reported
    }

    pub fn declare_static_local(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<GlobalId> {
        let Declarator { location, ty, attributes, asm_label, .. } = *declarator;
        let name = declarator.name.unwrap_or_default();
        self.check_unused_name(name, location)?;
        let global = self.unit.globals.push(Global {
            attributes,
            symbol: asm_label,
            thread_local: specifiers.thread_local,
            owner: self.function.as_ref().map(|function| function.global),
            ..Global::new(name, ty, location, Linkage::None)
        });
        self.scopes.bind(name, Meaning::Global(global));
        self.note_static_use(global, location);
        if self.types().has_variable_size(ty) {
            fail!(self, location, "the size of the static variable '{}' is not constant", self.text(name));
        }
        self.guard_variably_modified(ty);
        Ok(global)
    }

    pub fn check_object_type(&mut self, name: Name, ty: Type, location: Location) -> Parsed<()> {
        if !self.types().is_complete(ty) {
            fail!(self, location, "'{}' has the incomplete type {}", self.text(name), self.describe(ty));
        }
        Ok(())
    }

    pub fn check_automatic_size(&mut self, ty: Type, location: Location) -> Parsed<()> {
        if self.types().size_of(ty) > MAX_AUTOMATIC_SIZE {
            fail!(self, location, "an object of the type {} is too large for the stack", self.describe(ty));
        }
        Ok(())
    }

    pub fn cleanup_call(&mut self, function: GlobalId, local: LocalId) -> Parsed<ExprId> {
        let Local { ty, location, .. } = self.unit.locals[local];
        self.unit.locals[local].mentions += 1;
        self.note_nested_use(function, false);
        let variable = self.make(ExprKind::Local(local), ty, location);
        let (callee, address) = (self.global_reference(function, location), self.address_of(variable, location)?);
        let call = self.call(callee, &mut [address], location)?;
        if !matches!(self.unit.kind(call), ExprKind::Call(..)) {
            fail!(self, location, "a builtin cannot be a cleanup");
        }
        Ok(call)
    }

    /// Reports specifiers that name no type.
    pub fn check_implicit_int(&mut self, specifiers: &Specifiers, location: Location) -> Parsed<()> {
        if specifiers.typing != Typing::Implicit || self.options().standard < Standard::C99 {
            return Ok(());
        }
        if self.is_c23() && self.options().strict {
            fail!(self, location, "a type specifier is missing");
        }
        warning!(self, ImplicitInt, location, "the type defaults to 'int'");
        Ok(())
    }

    /// Gives a `constexpr` variable of a block an object in each call, which starts as a copy of `value`.
    pub fn declare_automatic_constant(&mut self, value: GlobalId, specifiers: &Specifiers) -> Parsed<()> {
        let Global { name, ty, location, attributes, .. } = self.unit.globals[value];
        self.check_automatic_size(ty, location)?;
        let local = self.unit.locals.push(Local {
            constexpr: Some(value),
            alignment: attributes.alignment,
            scope: self.position()..u32::MAX,
            declared_register: specifiers.storage == Some(Storage::Register),
            assigned: true,
            mentions: attributes.has(Flags::UNUSED).into(),
            ..Local::new(Some(name), ty, location)
        });
        self.scopes.bind(name, Meaning::Local(local));
        let source = self.global_reference(value, location);
        let source = self.folded(source);
        self.emit(StatementKind::Declare(local, InitialValue::Value(source)), location);
        Ok(())
    }
}
