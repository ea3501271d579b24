//! Declarations of objects, functions and typedefs (C17 6.7, 6.9).

use super::constraints::Role;
use super::declarator::{Declarator, Naming};
use super::scope::Space;
use super::specifiers::{Specifiers, Storage, Typing};
use super::{Meaning, Parsed, Parser, Reported, fail, warning};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{
    Attributes, Definition, ExprId, ExprKind, Flags, Global, GlobalId, InitialValue, Linkage, Local, LocalId,
    StatementKind,
};
use crate::types::{Qualifiers, Type, TypeKind};

/// The most bytes in one automatic object: offsets within a frame have 32 bits.
const MAX_AUTOMATIC_SIZE: u64 = (1 << 31) - 1;

impl Parser<'_, '_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        match self.token.kind {
            TokenKind::Keyword(Keyword::Extension) => self.after_extension_keywords(Self::external_declaration),
            TokenKind::Punct(Punct::Semicolon) => {
                self.extension(self.token.location, "an extra ';' outside a function");
                self.expect(Punct::Semicolon)
            }
            TokenKind::Keyword(Keyword::StaticAssert) => self.static_assertion(),
            TokenKind::Keyword(Keyword::Asm) => {
                self.advance();
                self.eat_keyword(Keyword::Volatile);
                let text = self.parenthesized(Self::narrow_string)?;
                self.unit.file_scope_asm.push(text);
                self.expect(Punct::Semicolon)
            }
            TokenKind::Identifier | TokenKind::Punct(Punct::Star | Punct::LeftParen | Punct::LeftBracket) => {
                self.declaration(Attributes::default())
            }
            _ if self.starts_specifiers(self.token) => self.declaration(Attributes::default()),
            _ => Err(self.expected("a declaration")),
        }
    }

    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        let location = self.advance().location;
        self.expect(Punct::LeftParen)?;
        let condition = self.nested(Self::assignment_expression)?;
        let holds = self.require_integer_constant(condition)? != 0;
        let message = if self.eat(Punct::Comma) { format!(": {}", self.message_string()?) } else { String::new() };
        self.expect(Punct::RightParen)?;
        self.feature(location, if message.is_empty() { Standard::C23 } else { Standard::C11 }, "this '_Static_assert'");
        if !holds {
            fail!(self, (location, condition), "static assertion failed{message}");
        }
        self.expect(Punct::Semicolon)
    }

    /// A declaration or a function definition. In a block, it emits the statements that the declaration amounts to.
    pub(super) fn declaration(&mut self, attributes: Attributes) -> Parsed<()> {
        let pending = self.pending_lengths.len();
        let specifiers = self.specifiers(attributes)?;
        self.emit_lengths(pending);
        if self.eat(Punct::Semicolon) {
            self.check_empty_declaration(&specifiers);
            return Ok(());
        }
        let mut is_first = true;
        loop {
            let declarator = self.declarator(&specifiers, Naming::Required)?;
            self.emit_lengths(pending);
            self.check_implicit_int(&specifiers, declarator.location)?;
            if let Some(parameters) = declarator.parameters.as_ref().filter(|_| is_first) {
                let old_style =
                    !parameters.prototyped && !parameters.locals.is_empty() && self.starts_specifiers(self.token);
                if self.token.is(Punct::LeftBrace) || old_style {
                    return self.function_definition(&specifiers, declarator);
                }
            }
            let name = declarator.name.unwrap_or_default();
            self.declare(&specifiers, declarator).inspect_err(|_| _ = self.excuse(name))?;
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
            if std::mem::take(&mut is_first) && specifiers.typing == Typing::Inferred {
                self.error(
                    self.previous,
                    "a declaration that takes its type from an initializer can have only one name",
                );
            }
        }
    }

    fn check_empty_declaration(&mut self, specifiers: &Specifiers) {
        let is_automatic = matches!(specifiers.storage, Some(Storage::Auto | Storage::Register));
        if specifiers.inline || specifiers.no_return || is_automatic && self.scopes.depth() == 0 {
            self.error(specifiers.location, "these specifiers need a name to declare");
            return;
        }
        let has_tag = matches!(self.types().kind(specifiers.ty), TypeKind::Record(_) | TypeKind::Enum(_));
        if !has_tag && specifiers.typing == Typing::Stated && self.is_whole() {
            warning!(self, Constraint, specifiers.location, "this declares nothing");
        } else if self.types().record(specifiers.ty).is_some_and(|record| record.tag.is_none())
            || has_tag && self.types().variant(specifiers.ty).typedef.is_some()
        {
            warning!(self, Constraint, specifiers.location, "this declares neither a name nor a tag");
        } else if specifiers.typing == Typing::Implicit && (specifiers.storage.is_some() || specifiers.ty != Type::INT)
        {
            warning!(self, Constraint, specifiers.location, "this declares nothing");
        }
    }

    /// Emits the assignments to array lengths that have been pending since there were `count`.
    fn emit_lengths(&mut self, count: usize) {
        for assignment in self.pending_lengths.split_off(count) {
            self.emit(StatementKind::Expression(assignment), self.location(assignment));
        }
    }

    fn declare(&mut self, specifiers: &Specifiers, mut declarator: Declarator) -> Parsed<()> {
        let (name, location) = (declarator.name.unwrap_or_default(), declarator.location);
        if specifiers.storage == Some(Storage::Typedef) {
            self.check_role(Role::Typedef, specifiers, &declarator);
            self.declare_typedef(name, &declarator)?;
        } else if self.types().is_function(declarator.ty) {
            self.check_role(Role::Function, specifiers, &declarator);
            self.warn_of_missing_prototype(&declarator);
            if self.token.is(Punct::Equal) {
                fail!(self, location, "the function '{}' cannot have an initializer", self.text(name));
            }
            if specifiers.storage == Some(Storage::Auto) && self.function.is_some() {
                self.declare_nested(&declarator)?;
            } else {
                self.declare_linked(specifiers, &declarator)?;
            }
        } else {
            self.check_role(Role::Variable, specifiers, &declarator);
            self.declare_object(specifiers, &mut declarator)?;
        }
        if declarator.attributes.has(Flags::UNAVAILABLE)
            && let Some(meaning) = self.scopes.find_here(Space::Ordinary, name)
        {
            self.note_availability(name, meaning, &declarator.attributes);
        }
        Ok(())
    }

    fn warn_of_missing_prototype(&mut self, declarator: &Declarator) {
        let Some(parameters) = declarator.parameters.as_ref().filter(|parameters| !parameters.prototyped) else {
            return;
        };
        if parameters.locals.is_empty() {
            warning!(self, StrictPrototypes, declarator.location, "this declaration is not a prototype");
        } else {
            warning!(
                self,
                Constraint,
                declarator.location,
                "only a definition can name its parameters without their types"
            );
        }
    }

    fn declare_object(&mut self, specifiers: &Specifiers, declarator: &mut Declarator) -> Parsed<()> {
        let (name, location) = (declarator.name.unwrap_or_default(), declarator.location);
        let initialized = self.eat(Punct::Equal);
        if !initialized && (specifiers.typing == Typing::Inferred || specifiers.constexpr) {
            fail!(self, location, "'{}' needs an initializer", self.text(name));
        }
        let mut first = None;
        if specifiers.typing == Typing::Inferred {
            let value = self.assignment_expression().and_then(|value| self.value(value))?;
            self.refuse_bit_field(value, "auto")?;
            declarator.ty = self.qualify(self.unit.type_of(value).unqualified(), specifiers.ty.qualifiers(), location);
            first = Some(value);
        }
        if specifiers.constexpr {
            declarator.ty = self.unit.types.qualified(declarator.ty, Qualifiers::CONST);
        }
        let at_file_scope = self.scopes.depth() == 0;
        let global = match specifiers.storage {
            Some(Storage::Register) if at_file_scope => {
                return self.declare_global_register(specifiers, declarator, initialized);
            }
            Some(Storage::Auto) if at_file_scope && first.is_none() => fail!(self, location, "'auto' at file scope"),
            Some(Storage::Extern) if initialized && !at_file_scope => {
                fail!(self, location, "an 'extern' variable in a block cannot have an initializer");
            }
            Some(Storage::Extern) => self.declare_linked(specifiers, declarator)?,
            _ if at_file_scope => self.declare_linked(specifiers, declarator)?,
            Some(Storage::Static) => self.declare_static_local(specifiers, declarator)?,
            _ if specifiers.constexpr => self.declare_static_local(specifiers, declarator)?,
            _ => return self.declare_automatic(specifiers, declarator, initialized, first),
        };
        self.define_object(global, specifiers, initialized, first, location)
    }

    fn declare_typedef(&mut self, name: Name, declarator: &Declarator) -> Parsed<()> {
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
    pub(super) fn conflict(&mut self, name: Name, new: Type, old: Type, location: Location) -> Reported {
        let (name, new, old) = (self.text(name), self.describe(new), self.describe(old));
        self.error(location, format!("conflicting types for '{name}': {new} here, but {old} before"))
    }

    /// Fails if the innermost scope already declares `name`.
    pub(super) fn check_unused_name(&mut self, name: Name, location: Location) -> Parsed<()> {
        let earlier = match self.scopes.find_here(Space::Ordinary, name) {
            None => return Ok(()),
            Some(Meaning::Local(local)) => Some(self.unit.locals[local].location),
            Some(Meaning::Global(global)) => Some(self.unit.globals[global].location),
            Some(_) => None,
        };
        Err(self.redefinition(name, location, earlier))
    }

    #[cold]
    pub(super) fn redefinition(&mut self, name: Name, location: Location, earlier: Option<Location>) -> Reported {
        let reported = self.error(location, format!("redefinition of '{}'", self.text(name)));
        if let Some(earlier) = earlier {
            self.context().note(earlier, "the earlier declaration is here");
        }
        reported
    }

    fn declare_static_local(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<GlobalId> {
        let Declarator { location, ty, attributes, asm_label, .. } = *declarator;
        let name = declarator.name.unwrap_or_default();
        self.check_unused_name(name, location)?;
        let global = self.unit.globals.push(Global {
            attributes,
            symbol: asm_label,
            thread_local: specifiers.thread_local,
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

    fn define_object(
        &mut self,
        id: GlobalId,
        specifiers: &Specifiers,
        initialized: bool,
        first: Option<ExprId>,
        location: Location,
    ) -> Parsed<()> {
        let global = &mut self.unit.globals[id];
        let (name, ty, earlier) = (global.name, global.ty, global.location);
        if !initialized {
            let defines = specifiers.storage != Some(Storage::Extern) && global.attributes.alias.is_none();
            if defines && matches!(global.definition, Definition::None) {
                (global.definition, global.location) = (Definition::Tentative, location);
            }
            return if global.linkage == Linkage::None { self.check_object_type(name, ty, location) } else { Ok(()) };
        }
        if matches!(global.definition, Definition::Object(_)) {
            return Err(self.redefinition(name, location, Some(earlier)));
        }
        if !self.types().is_array(ty) {
            self.check_object_type(name, ty, location)?;
        }
        let (ty, initializer) = self.static_initializer(ty, first, specifiers.constexpr)?;
        let global = &mut self.unit.globals[id];
        (global.ty, global.location, global.constexpr) = (ty, location, specifiers.constexpr);
        global.definition = Definition::Object(initializer);

        Ok(())
    }

    pub(super) fn check_object_type(&mut self, name: Name, ty: Type, location: Location) -> Parsed<()> {
        if !self.types().is_complete(ty) {
            fail!(self, location, "'{}' has the incomplete type {}", self.text(name), self.describe(ty));
        }
        Ok(())
    }

    fn declare_automatic(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        initialized: bool,
        first: Option<ExprId>,
    ) -> Parsed<()> {
        let Declarator { location, mut ty, ref attributes, .. } = *declarator;
        let name = declarator.name.unwrap_or_default();
        self.check_unused_name(name, location)?;
        let declared_register = specifiers.storage == Some(Storage::Register);
        let local = self.unit.locals.push(Local {
            alignment: attributes.alignment,
            scope: self.position()..u32::MAX,
            register: declarator.asm_label.filter(|_| declared_register),
            declared_register,
            assigned: initialized,
            mentions: attributes.has(Flags::UNUSED.with(Flags::USED)).into(),
            ..Local::new(Some(name), ty, location)
        });
        self.warn_of_shadowing(name, location);
        if let Some(register) = self.unit.locals[local].register {
            self.check_register_name(register, location);
        }
        self.scopes.bind(name, Meaning::Local(local));
        if specifiers.thread_local {
            fail!(self, location, "a thread-local variable in a block must be 'static' or 'extern'");
        }
        if !initialized || !self.types().is_array(ty) {
            self.check_object_type(name, ty, location)?;
        }
        let mut value = InitialValue::None;
        if initialized {
            (ty, value) = self.automatic_initializer(ty, first)?;
            let local = &mut self.unit.locals[local];
            (local.ty, local.address_taken_by_initializer) = (ty, local.address_taken);
        }
        if let (InitialValue::Value(value), true) = (value, ty.is_const() && !ty.is_volatile()) {
            self.unit.locals[local].constant = self.unit.literal(value).map(|_| value);
        }
        self.check_automatic_size(ty, location)?;
        self.guard_variably_modified(ty);
        if let Some(function) = attributes.cleanup {
            self.unit.locals[local].cleanup = Some(self.cleanup_call(function, local)?);
        }
        self.emit(StatementKind::Declare(local, value), location);
        Ok(())
    }

    pub fn check_automatic_size(&mut self, ty: Type, location: Location) -> Parsed<()> {
        if self.types().size_of(ty) > MAX_AUTOMATIC_SIZE {
            fail!(self, location, "an object of the type {} is too large for the stack", self.describe(ty));
        }
        Ok(())
    }

    fn cleanup_call(&mut self, function: GlobalId, local: LocalId) -> Parsed<ExprId> {
        let Local { ty, location, .. } = self.unit.locals[local];
        self.unit.locals[local].mentions += 1;
        let variable = self.make(ExprKind::Local(local), ty, location);
        let (callee, address) = (self.global_reference(function, location), self.address_of(variable, location)?);
        let call = self.call(callee, &mut [address], location)?;
        if !matches!(self.unit.kind(call), ExprKind::Call(..)) {
            fail!(self, location, "a builtin cannot be a cleanup");
        }
        self.function_state().has_cleanups = true;
        Ok(call)
    }
}
