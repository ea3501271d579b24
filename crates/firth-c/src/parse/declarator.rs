//! Declarators.
//!
//! A declarator reads from its name outwards, while its type is built from the specifiers inwards. So the derivations
//! are first collected in the one order and then applied in the other.

use smallvec::SmallVec;

use super::Parser;
use super::specifiers::qualifier_of;
use crate::check::{Bound, Declarator, Derivation, Meaning, Parameters, Parsed, Space, Specifiers, fail, warning};
use crate::keyword::Keyword;
use crate::options::Standard;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, Flags, Local};
use crate::types::{Qualifiers, Type};

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    Abstract,
    /// That of a parameter.
    Optional,
}

type Derivations = SmallVec<[Derivation; 2]>;

impl Parser<'_, '_> {
    /// A declarator with the `asm` label and the attributes that follow it.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers, naming: Naming) -> Parsed<Declarator> {
        let mut declarator = Declarator {
            name: None,
            location: self.token.location,
            ty: specifiers.ty,
            attributes: specifiers.attributes,
            asm_label: None,
            parameters: None,
            brackets: None,
            has_unspecified_length: false,
        };
        let mut derivations = Derivations::new();
        let derived = self.derivations(&mut declarator, &mut derivations, naming).and_then(|()| {
            derivations.into_iter().rev().try_for_each(|derivation| self.checker.derive(&mut declarator, derivation))
        });
        derived.inspect_err(|_| _ = self.checker.excuse(declarator.name.unwrap_or_default()))?;
        if declarator.has_unspecified_length && self.open_prototypes > 0 {
            self.unspecified_length = Some(declarator.location);
        } else if declarator.has_unspecified_length {
            self.checker.refuse_unspecified_length(declarator.location);
        }
        if naming == Naming::Required && self.eat_keyword(Keyword::Asm) {
            declarator.asm_label = Some(self.parenthesized(Self::string_as_name)?);
        }
        self.gnu_attributes(&mut declarator.attributes)?;
        declarator.ty = self.checker.reshape(declarator.ty, &mut declarator.attributes, declarator.location)?;
        if declarator.attributes.has(Flags::CONVENTIONS) {
            declarator.ty = self.checker.with_convention(declarator.ty, &declarator.attributes, declarator.location)?;
        }
        if declarator.attributes.has(Flags::NO_RETURN) && self.types().is_pointer(declarator.ty) {
            declarator.ty = self.checker.unit.types.vary(declarator.ty, |variant| variant.no_return = true);
        }
        Ok(declarator)
    }

    /// Appends the derivations from the name outwards.
    fn derivations(&mut self, declarator: &mut Declarator, list: &mut Derivations, naming: Naming) -> Parsed<()> {
        self.gnu_attributes(&mut declarator.attributes)?;
        if self.eat(Punct::Star) {
            let pointer = self.pointer(&mut declarator.attributes)?;
            self.nested(|parser| parser.derivations(declarator, list, naming))?;
            list.push(pointer);
            return Ok(());
        }
        if self.token.kind == TokenKind::Identifier && naming != Naming::Abstract {
            (declarator.location, declarator.name) = (self.token.location, self.eat_identifier());
            while self.token.is(Punct::LeftBracket) && self.at_attribute() {
                self.attribute_list(&mut declarator.attributes)?;
            }
        } else if self.eat(Punct::LeftParen) {
            if naming == Naming::Required && self.token.is(Punct::LeftBracket) {
                return Err(self.expected("a name"));
            }
            self.attributes_after_parenthesis(&mut declarator.attributes)?;
            let at_parameters = self.token.is(Punct::RightParen)
                || self.token.is(Punct::Ellipsis)
                || self.starts_specifiers(self.token);
            if naming != Naming::Required && at_parameters {
                list.push(Derivation::Function(self.nested(Self::parameters)?));
            } else {
                self.nested(|parser| parser.derivations(declarator, list, naming))?;
                self.expect(Punct::RightParen)?;
            }
        } else if naming == Naming::Required {
            return Err(self.expected("a name"));
        }
        loop {
            if self.eat(Punct::LeftParen) {
                list.push(Derivation::Function(self.nested(Self::parameters)?));
            } else if !self.token.is(Punct::LeftBracket) {
                return Ok(());
            } else if self.at_attribute() && !list.is_empty() {
                declarator.attributes.merge(&self.type_attributes()?);
            } else if self.at_attribute() {
                return Ok(());
            } else {
                list.push(self.array_suffix()?);
            }
        }
    }

    /// In `(attributes *name)`, an alignment and what is promised of calls concern what is pointed to.
    fn attributes_after_parenthesis(&mut self, declaration: &mut Attributes) -> Parsed<()> {
        let (flags, alignment) = (declaration.flags, declaration.alignment);
        self.attributes(declaration)?;
        if self.token.is(Punct::Star) {
            declaration.flags = declaration.flags.without(Flags::NO_RETURN.with(Flags::CONST)).with(flags);
            declaration.alignment = alignment;
        }
        Ok(())
    }

    fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::NONE;
        loop {
            self.gnu_attributes(attributes)?;
            let TokenKind::Keyword(keyword) = self.token.kind else { return Ok(qualifiers) };
            let Some(qualifier) = qualifier_of(keyword) else { return Ok(qualifiers) };
            if qualifiers.contains(qualifier) {
                self.checker.feature(self.token.location, Standard::C99, "repeated qualifiers");
            }
            qualifiers = qualifiers.with(qualifier);
            self.advance();
        }
    }

    /// What follows a `*`. Attributes that cannot belong to the pointer pass to the declaration.
    fn pointer(&mut self, declaration: &mut Attributes) -> Parsed<Derivation> {
        if !matches!(self.token.kind, TokenKind::Keyword(_) | TokenKind::Punct(Punct::LeftBracket)) {
            return Ok(Derivation::Pointer { qualifiers: Qualifiers::NONE, alignment: None, may_alias: false });
        }
        let mut attributes = self.type_attributes()?;
        let qualifiers = self.qualifiers(&mut attributes)?;
        let (alignment, may_alias) = (attributes.alignment.take(), attributes.has(Flags::MAY_ALIAS));
        attributes.flags = attributes.flags.without(Flags::PACKED);
        declaration.merge(&attributes);
        Ok(Derivation::Pointer { qualifiers, alignment, may_alias })
    }

    fn array_suffix(&mut self) -> Parsed<Derivation> {
        self.advance();
        let is_static = self.eat_keyword(Keyword::Static);
        let qualifiers = self.qualifiers(&mut Attributes::default())?;
        let is_static = is_static || self.eat_keyword(Keyword::Static);
        let bound = if !is_static && self.token.is(Punct::RightBracket) {
            Bound::Absent
        } else if !is_static && self.token.is(Punct::Star) && self.peek().is(Punct::RightBracket) {
            self.advance();
            Bound::Unspecified
        } else {
            Bound::Given(self.nested(Self::assignment_expression)?)
        };
        if is_static || qualifiers != Qualifiers::NONE || matches!(bound, Bound::Unspecified) {
            self.checker.feature(self.previous, Standard::C99, "'static', qualifiers or '*' in brackets");
        }
        self.expect(Punct::RightBracket)?;
        Ok(Derivation::Array { bound, brackets: (is_static || qualifiers != Qualifiers::NONE).then_some(qualifiers) })
    }

    /// A parameter list after its `(`.
    fn parameters(&mut self) -> Parsed<Parameters> {
        let outer = self.unspecified_length.take();
        self.open_prototypes += 1;
        let list = self.parameter_list();
        self.open_prototypes -= 1;
        let unspecified_length = std::mem::replace(&mut self.unspecified_length, outer);
        Ok(Parameters { unspecified_length, ..list? })
    }

    fn parameter_list(&mut self) -> Parsed<Parameters> {
        let (opening, mut parameters) =
            (self.previous, Parameters { prototyped: self.is_c23(), ..Parameters::default() });
        if self.eat(Punct::RightParen) {
            return Ok(parameters);
        }
        let pending = self.checker.pending_lengths.len();
        parameters.first_local = Some(self.checker.unit.locals.len());
        self.checker.scopes.enter();
        parameters.prototyped =
            self.token.kind != TokenKind::Identifier || self.starts_specifiers(self.token) || self.at_unknown_type();
        loop {
            if !parameters.prototyped {
                let location = self.token.location;
                let name = self.identifier()?;
                parameters.locals.push(self.checker.unit.locals.push(Local::new(Some(name), Type::VOID, location)));
            } else if self.eat(Punct::Ellipsis) {
                if parameters.locals.is_empty() {
                    self.checker.feature(self.previous, Standard::C23, "'...' without a parameter");
                }
                parameters.variadic = true;
                break;
            } else {
                self.parameter(&mut parameters)?;
                if self.token.is(Punct::Semicolon) && !parameters.locals.is_empty() {
                    self.checker.extension(self.token.location, "forward declarations of parameters");
                    self.advance();
                    parameters.announced.extend(parameters.locals.drain(..));
                    continue;
                }
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        if let Some(&local) = parameters.announced.first() {
            fail!(
                self.checker,
                self.checker.unit.locals[local].location,
                "this parameter has only a forward declaration"
            );
        }
        parameters.lengths = self.checker.pending_lengths.split_off(pending);
        let others =
            self.checker.scopes.innermost().iter().filter(|binding| !matches!(binding.meaning, Meaning::Local(_)));
        parameters.others = others.copied().collect();
        self.checker.scopes.leave();
        for binding in &parameters.others {
            if let Meaning::Tag(ty) = binding.meaning {
                warning!(
                    self.checker,
                    Other,
                    opening,
                    "{} is declared in this parameter list, and is unknown outside it",
                    self.describe(ty)
                );
            }
        }
        self.close(Punct::RightParen, opening)?;
        Ok(parameters)
    }

    /// Adds one parameter to a list, or reads the `void` that stands for none.
    fn parameter(&mut self, list: &mut Parameters) -> Parsed<()> {
        if !self.starts_specifiers(self.token) && !self.at_attribute() && !self.at_unknown_type() {
            return Err(self.expected("a parameter"));
        }
        let specifiers = self.specifiers(Attributes::default())?;
        let declarator = self.declarator(&specifiers, Naming::Optional)?;
        let is_bare_void = self.types().is_void(declarator.ty)
            && declarator.ty == declarator.ty.unqualified()
            && declarator.name.is_none()
            && specifiers.storage.is_none();
        if is_bare_void && list.locals.is_empty() && self.token.is(Punct::RightParen) {
            return Ok(());
        }
        let local = self.checker.parameter_local(&specifiers, &declarator)?;
        if let Some(index) = list.announced.iter().position(|&id| self.checker.unit.locals[id].name == local.name) {
            let id = list.announced.remove(index);
            let earlier = self.checker.unit.locals[id].ty;
            if !self.types().compatible(earlier, local.ty) {
                return Err(self.checker.conflict(local.name.unwrap_or_default(), local.ty, earlier, local.location));
            }
            list.locals.push(id);
            return Ok(());
        }
        let local = self.checker.unit.locals.push(local);
        if let Some(name) = declarator.name {
            if self.checker.scopes.find_here(Space::Ordinary, name).is_some() {
                fail!(self.checker, declarator.location, "two parameters are named '{}'", self.text(name));
            }
            self.checker.scopes.bind(name, Meaning::Local(local));
            self.checker.note_availability(name, Meaning::Local(local), &declarator.attributes);
        }
        list.locals.push(local);
        Ok(())
    }
}
