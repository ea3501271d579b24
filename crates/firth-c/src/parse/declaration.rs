//! Declarations of objects, functions and typedefs (C17 6.7, 6.9).

use super::Parser;
use super::declarator::Naming;
use crate::check::{Declarator, Meaning, Parsed, Role, Space, Specifiers, Storage, Typing, fail, warning};
use crate::keyword::Keyword;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, Definition, ExprId, Flags, GlobalId, InitialValue, Linkage, Local, StatementKind};
use crate::types::Qualifiers;

impl Parser<'_, '_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        let kind = self.token.kind;
        match kind {
            TokenKind::Keyword(Keyword::Extension) => self.after_extension_keywords(Self::external_declaration),
            TokenKind::Punct(Punct::Semicolon) => {
                self.checker.extension(self.token.location, "an extra ';' outside a function");
                self.expect(Punct::Semicolon)
            }
            TokenKind::Keyword(Keyword::Extern) if self.postpone_declaration() => Ok(()),
            TokenKind::Keyword(Keyword::StaticAssert) => self.static_assertion(),
            TokenKind::Keyword(Keyword::Asm) => {
                self.advance();
                self.eat_keyword(Keyword::Volatile);
                let text = self.parenthesized(Self::narrow_string)?;
                self.checker.unit.file_scope_asm.push(text);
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
        let holds = self.checker.require_integer_constant(condition)? != 0;
        let message = if self.eat(Punct::Comma) { format!(": {}", self.message_string()?) } else { String::new() };
        self.expect(Punct::RightParen)?;
        self.checker.feature(
            location,
            if message.is_empty() { Standard::C23 } else { Standard::C11 },
            "this '_Static_assert'",
        );
        if !holds {
            fail!(self.checker, (location, condition), "static assertion failed{message}");
        }
        self.expect(Punct::Semicolon)
    }

    /// A declaration or a function definition. In a block, it emits the statements that the declaration amounts to.
    pub(super) fn declaration(&mut self, attributes: Attributes) -> Parsed<()> {
        let pending = self.checker.pending_lengths.len();
        let start = self.token.location;
        let specifiers = self.specifiers(attributes)?;
        let has_no_specifiers = self.token.location == start;
        self.checker.emit_lengths(pending);
        if self.eat(Punct::Semicolon) {
            self.checker.check_empty_declaration(&specifiers, self.previous == self.after_known_tag);
            return Ok(());
        }
        let mut is_first = true;
        loop {
            let declarator = self.declarator(&specifiers, Naming::Required)?;
            self.checker.emit_lengths(pending);
            self.checker.check_implicit_int(&specifiers, declarator.location)?;
            if let Some(parameters) = declarator.parameters.as_ref().filter(|_| is_first) {
                let old_style =
                    !parameters.prototyped && !parameters.locals.is_empty() && self.starts_specifiers(self.token);
                if self.token.is(Punct::LeftBrace) || old_style {
                    return self.function_definition(&specifiers, declarator);
                }
            }
            if has_no_specifiers && self.options().standard < Standard::C99 {
                warning!(self.checker, Constraint, start, "only a function's definition may have no specifiers");
            }
            let name = declarator.name.unwrap_or_default();
            self.declare(&specifiers, declarator).inspect_err(|_| _ = self.checker.excuse(name))?;
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
            if std::mem::take(&mut is_first) && specifiers.typing == Typing::Inferred {
                self.checker.error(
                    self.previous,
                    "a declaration that takes its type from an initializer can have only one name",
                );
            }
        }
    }

    fn declare(&mut self, specifiers: &Specifiers, mut declarator: Declarator) -> Parsed<()> {
        let (name, location) = (declarator.name.unwrap_or_default(), declarator.location);
        if specifiers.storage == Some(Storage::Typedef) {
            self.checker.check_role(Role::Typedef, specifiers, &declarator);
            self.checker.declare_typedef(name, &declarator)?;
        } else if self.types().is_function(declarator.ty) {
            self.checker.check_role(Role::Function, specifiers, &declarator);
            self.checker.warn_of_missing_prototype(&declarator);
            if self.token.is(Punct::Equal) {
                fail!(self.checker, location, "the function '{}' cannot have an initializer", self.text(name));
            }
            if specifiers.storage == Some(Storage::Auto) && self.checker.function.is_some() {
                self.checker.declare_nested(&declarator)?;
            } else {
                self.checker.declare_linked(specifiers, &declarator)?;
            }
        } else {
            self.checker.check_role(Role::Variable, specifiers, &declarator);
            self.declare_object(specifiers, &mut declarator)?;
        }
        if declarator.attributes.has(Flags::UNAVAILABLE)
            && let Some(meaning) = self.checker.scopes.find_here(Space::Ordinary, name)
        {
            self.checker.note_availability(name, meaning, &declarator.attributes);
        }
        Ok(())
    }

    fn declare_object(&mut self, specifiers: &Specifiers, declarator: &mut Declarator) -> Parsed<()> {
        let (name, location) = (declarator.name.unwrap_or_default(), declarator.location);
        let initialized = self.eat(Punct::Equal);
        if !initialized && (specifiers.typing == Typing::Inferred || specifiers.constexpr) {
            fail!(self.checker, location, "'{}' needs an initializer", self.text(name));
        }
        let mut first = None;
        if specifiers.typing == Typing::Inferred {
            let mentions = |parser: &Self| match parser.checker.scopes.find(Space::Ordinary, name) {
                Some(Meaning::Local(outer)) => parser.checker.unit.locals[outer].mentions,
                _ => 0,
            };
            let before = mentions(self);
            let value = self.assignment_expression().and_then(|value| self.checker.value(value))?;
            // The name of an `__auto_type` comes into scope only after its initializer, so that macros may nest.
            if mentions(self) != before && specifiers.storage == Some(Storage::Auto) {
                fail!(
                    self.checker,
                    location,
                    "'{}' cannot be used in the initializer that gives its type",
                    self.text(name)
                );
            }
            self.checker.refuse_bit_field(value, "auto")?;
            declarator.ty = self.checker.qualify(
                self.checker.unit.type_of(value).unqualified(),
                specifiers.ty.qualifiers(),
                location,
            );
            first = Some(value);
        }
        if specifiers.constexpr {
            declarator.ty = self.checker.unit.types.qualified(declarator.ty, Qualifiers::CONST);
        }
        let at_file_scope = self.checker.scopes.depth() == 0;
        let global = match specifiers.storage {
            Some(Storage::Register) if at_file_scope => {
                return self.checker.declare_global_register(specifiers, declarator, initialized);
            }
            Some(Storage::Auto) if at_file_scope && first.is_none() => {
                fail!(self.checker, location, "'auto' at file scope")
            }
            Some(Storage::Extern) if initialized && !at_file_scope => {
                fail!(self.checker, location, "an 'extern' variable in a block cannot have an initializer");
            }
            Some(Storage::Extern) => self.checker.declare_linked(specifiers, declarator)?,
            _ if at_file_scope => self.checker.declare_linked(specifiers, declarator)?,
            Some(Storage::Static) => self.checker.declare_static_local(specifiers, declarator)?,
            _ if specifiers.constexpr => {
                let value = self.checker.declare_static_local(specifiers, declarator)?;
                self.define_object(value, specifiers, initialized, first, location)?;
                return self.checker.declare_automatic_constant(value, specifiers);
            }
            _ => return self.declare_automatic(specifiers, declarator, initialized, first),
        };
        self.define_object(global, specifiers, initialized, first, location)
    }

    fn define_object(
        &mut self,
        id: GlobalId,
        specifiers: &Specifiers,
        initialized: bool,
        first: Option<ExprId>,
        location: Location,
    ) -> Parsed<()> {
        let global = &mut self.checker.unit.globals[id];
        let (name, ty, earlier) = (global.name, global.ty, global.location);
        if !initialized {
            let defines = specifiers.storage != Some(Storage::Extern) && global.attributes.alias.is_none();
            if defines && matches!(global.definition, Definition::None) {
                (global.definition, global.location) = (Definition::Tentative, location);
            }
            return if global.linkage == Linkage::None {
                self.checker.check_object_type(name, ty, location)
            } else {
                Ok(())
            };
        }
        if matches!(global.definition, Definition::Object(_)) {
            return Err(self.checker.redefinition(name, location, Some(earlier)));
        }
        if !self.types().is_array(ty) {
            self.checker.check_object_type(name, ty, location)?;
        }
        let (ty, initializer) = self.static_initializer(ty, first, specifiers.constexpr)?;
        let global = &mut self.checker.unit.globals[id];
        (global.ty, global.location, global.constexpr) = (ty, location, specifiers.constexpr);
        global.definition = Definition::Object(initializer);
        self.checker.scopes.set_visible_type(name, None);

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
        self.checker.check_unused_name(name, location)?;
        let declared_register = specifiers.storage == Some(Storage::Register);
        let local = self.checker.unit.locals.push(Local {
            alignment: attributes.alignment,
            scope: self.checker.position()..u32::MAX,
            register: declarator.asm_label.filter(|_| declared_register),
            declared_register,
            assigned: initialized,
            mentions: attributes.has(Flags::UNUSED.with(Flags::USED)).into(),
            ..Local::new(Some(name), ty, location)
        });
        self.checker.warn_of_shadowing(name, location);
        if let Some(register) = self.checker.unit.locals[local].register {
            self.checker.check_register_name(register, location);
        }
        self.checker.scopes.bind(name, Meaning::Local(local));
        if specifiers.thread_local {
            fail!(self.checker, location, "a thread-local variable in a block must be 'static' or 'extern'");
        }
        if !initialized || !self.types().is_array(ty) {
            self.checker.check_object_type(name, ty, location)?;
        }
        let mut value = InitialValue::None;
        if initialized {
            (ty, value) = self.automatic_initializer(ty, first)?;
            let local = &mut self.checker.unit.locals[local];
            (local.ty, local.address_taken_by_initializer) = (ty, local.address_taken);
        }
        if let (InitialValue::Value(value), true) = (value, ty.is_const() && !ty.is_volatile()) {
            self.checker.unit.locals[local].constant = self.checker.unit.literal(value).map(|_| value);
        }
        self.checker.check_automatic_size(ty, location)?;
        self.checker.guard_variably_modified(ty);
        if let Some(function) = attributes.cleanup {
            self.checker.unit.locals[local].cleanup = Some(self.checker.cleanup_call(function, local)?);
        }
        self.checker.emit(StatementKind::Declare(local, value), location);
        Ok(())
    }
}
