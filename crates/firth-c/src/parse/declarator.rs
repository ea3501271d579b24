//! Declarators.
//!
//! A declarator reads from its name outwards, while its type is built from the specifiers inwards. So the derivations
//! are first collected in the one order and then applied in the other.

use smallvec::SmallVec;

use super::constraints::Role;
use super::scope::{Binding, Space};
use super::specifiers::{Specifiers, qualifier_of};
use super::{Meaning, Parsed, Parser, Reported, fail, warning};
use crate::keyword::Keyword;
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::token::{Punct, TokenKind};
use crate::tree::{Attributes, ExprId, ExprKind, Flags, Local, LocalId, NESTING_LIMIT};
use crate::types::{ArrayLength, MAX_OBJECT_SIZE, Qualifiers, Signature, Type, TypeKind};

/// Whether a declarator has a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    Abstract,
    /// That of a parameter.
    Optional,
}

pub(super) struct Declarator {
    pub name: Option<Name>,
    pub location: Location,
    pub ty: Type,
    /// Its own and those of the specifiers.
    pub attributes: Attributes,
    /// From `asm("...")`.
    pub asm_label: Option<Name>,
    /// The parameters, if what is declared is a function.
    pub parameters: Option<Parameters>,
    /// The qualifiers inside the brackets, if what is declared is an array and they hold any, or `static`.
    pub brackets: Option<Qualifiers>,
    /// Whether one of its arrays has `*` for a length.
    has_unspecified_length: bool,
}

/// A parameter list, with all that a function's body would need from its scope.
#[derive(Default)]
pub(super) struct Parameters {
    pub locals: SmallVec<[LocalId; 6]>,
    /// The tags and enumeration constants that it declares.
    pub others: Vec<Binding>,
    /// The assignments to the lengths of its variable-length arrays.
    pub lengths: Vec<ExprId>,
    /// The index of the first variable that it has made.
    pub first_local: Option<usize>,
    pub prototyped: bool,
    variadic: bool,
    /// Those that GNU C declares ahead of a `;`, and whose real declaration is yet to come.
    announced: Vec<LocalId>,
    /// Where a parameter has `[*]`, which rules out a body.
    pub unspecified_length: Option<Location>,
}

enum Derivation {
    Pointer { qualifiers: Qualifiers, alignment: Option<u32>, may_alias: bool },
    Array { bound: Bound, brackets: Option<Qualifiers> },
    Function(Parameters),
}

enum Bound {
    Absent,
    /// `[*]`.
    Unspecified,
    Given(ExprId),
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
            derivations.into_iter().rev().try_for_each(|derivation| self.derive(&mut declarator, derivation))
        });
        derived.inspect_err(|_| _ = self.excuse(declarator.name.unwrap_or_default()))?;
        if declarator.has_unspecified_length && naming != Naming::Optional {
            self.refuse_unspecified_length(declarator.location);
        }
        if naming == Naming::Required && self.eat_keyword(Keyword::Asm) {
            declarator.asm_label = Some(self.parenthesized(Self::string_as_name)?);
        }
        self.attributes(&mut declarator.attributes)?;
        declarator.ty = self.reshape(declarator.ty, &mut declarator.attributes, declarator.location)?;
        if declarator.attributes.has(Flags::MS_ABI) {
            declarator.ty = self.with_microsoft_convention(declarator.ty);
        }
        if declarator.attributes.has(Flags::NO_RETURN) && self.types().is_pointer(declarator.ty) {
            declarator.ty = self.unit.types.vary(declarator.ty, |variant| variant.no_return = true);
        }
        Ok(declarator)
    }

    #[cold]
    pub(super) fn refuse_unspecified_length(&mut self, location: Location) {
        self.error(location, "'[*]' can stand only in a prototype that has no body");
    }

    /// Appends the derivations from the name outwards.
    fn derivations(&mut self, declarator: &mut Declarator, list: &mut Derivations, naming: Naming) -> Parsed<()> {
        self.attributes(&mut declarator.attributes)?;
        if self.eat(Punct::Star) {
            let pointer = self.pointer(&mut declarator.attributes)?;
            self.nested(|parser| parser.derivations(declarator, list, naming))?;
            list.push(pointer);
            return Ok(());
        }
        if self.token.kind == TokenKind::Identifier && naming != Naming::Abstract {
            (declarator.location, declarator.name) = (self.token.location, self.eat_identifier());
        } else if self.eat(Punct::LeftParen) {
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
                self.attributes(&mut declarator.attributes)?;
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
            self.attributes(attributes)?;
            let TokenKind::Keyword(keyword) = self.token.kind else { return Ok(qualifiers) };
            let Some(qualifier) = qualifier_of(keyword) else { return Ok(qualifiers) };
            if qualifiers.contains(qualifier) {
                self.feature(self.token.location, Standard::C99, "repeated qualifiers");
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
        let mut attributes = Attributes::default();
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
            self.feature(self.previous, Standard::C99, "'static', qualifiers or '*' in brackets");
        }
        self.expect(Punct::RightBracket)?;
        Ok(Derivation::Array { bound, brackets: (is_static || qualifiers != Qualifiers::NONE).then_some(qualifiers) })
    }

    fn derive(&mut self, declarator: &mut Declarator, derivation: Derivation) -> Parsed<()> {
        let (inner, location) = (declarator.ty, declarator.location);
        declarator.parameters = None;
        if declarator.brackets.take().is_some() {
            fail!(self, location, "only a parameter's outermost brackets can hold 'static' or qualifiers");
        }
        declarator.ty = match derivation {
            Derivation::Pointer { qualifiers, alignment, may_alias } => {
                let pointer = self.unit.types.pointer_to(inner);
                let pointer = self.qualify(pointer, qualifiers, location);
                if alignment.is_none() && !may_alias {
                    pointer
                } else {
                    self.unit
                        .types
                        .vary(pointer, |variant| (variant.alignment, variant.may_alias) = (alignment, may_alias))
                }
            }
            Derivation::Array { bound, brackets } => {
                declarator.brackets = brackets;
                declarator.has_unspecified_length |= matches!(bound, Bound::Unspecified);
                self.check_element(inner, location)?;
                let length = self.array_length(bound, location)?;
                self.checked_array(inner, length, location)?
            }
            Derivation::Function(parameters) => {
                if self.types().is_array(inner) || self.types().is_function(inner) {
                    fail!(self, location, "a function cannot return {}", self.describe(inner));
                }
                let Parameters { ref locals, prototyped, variadic, .. } = parameters;
                let types = locals.iter().filter(|_| prototyped).map(|&local| self.unit.locals[local].ty.unqualified());
                let signature = Signature {
                    result: inner.unqualified(),
                    parameters: types.collect(),
                    variadic,
                    prototyped,
                    microsoft: false,
                };
                declarator.parameters = Some(parameters);
                self.unit.types.function(signature)
            }
        };
        if self.types().depth(declarator.ty) > NESTING_LIMIT {
            return Err(self.too_deep(location, "types are"));
        }
        Ok(())
    }

    fn check_element(&mut self, ty: Type, location: Location) -> Parsed<()> {
        if !self.types().is_complete(ty) {
            fail!(self, location, "an array cannot have elements of the incomplete type {}", self.describe(ty));
        }
        if self.types().ends_in_flexible_array(ty) {
            self.extension(location, "arrays of structures that have a flexible array member");
        }
        if !self.types().size_of(ty).is_multiple_of(self.types().alignment_of(ty).into()) {
            let ty = self.describe(ty);
            fail!(self, location, "the size of {ty} is not a multiple of its alignment, so it cannot be an element");
        }
        Ok(())
    }

    #[cold]
    pub(super) fn array_too_large(&mut self, location: Location) -> Reported {
        self.error(location, "the array is too large: no object may have more than 2^60 bytes")
    }

    pub(super) fn checked_array(&mut self, element: Type, length: ArrayLength, location: Location) -> Parsed<Type> {
        let array = self.unit.types.array_of(element, length);
        if self.types().size_of(array) > MAX_OBJECT_SIZE {
            return Err(self.array_too_large(location));
        }
        Ok(array)
    }

    fn array_length(&mut self, bound: Bound, location: Location) -> Parsed<ArrayLength> {
        let bound = match bound {
            Bound::Absent => return Ok(ArrayLength::Unknown),
            Bound::Unspecified => return Ok(ArrayLength::Variable(self.temporary(Type::SIZE, location))),
            Bound::Given(bound) => self.value(bound)?,
        };
        let location = self.location(bound);
        if !self.types().is_integer(self.unit.type_of(bound)) {
            fail!(self, bound, "the length of an array cannot have the type {}", self.describe_value(bound));
        }
        if let Some(length) = self.unit.evaluate_integer(bound) {
            if self.scopes.depth() == 0 && !self.is_strict_integer(bound) {
                self.extension(bound, "such integer constant expressions");
            }
            if length == 0 {
                self.extension(bound, "arrays of length zero");
            }
            return match u64::try_from(length) {
                Ok(length) => Ok(ArrayLength::Fixed(length)),
                Err(_) => fail!(self, bound, "the length of an array cannot be {length}"),
            };
        }
        if self.scopes.depth() == 0 {
            fail!(self, bound, "the length of an array at file scope must be constant");
        }
        warning!(self, Vla, bound, "variable-length array");
        self.feature(bound, Standard::C99, "variable-length arrays");
        let length = self.temporary(Type::SIZE, location);
        let (target, value) =
            (self.make(ExprKind::Local(length), Type::SIZE, location), self.convert(bound, Type::SIZE));
        let assignment = self.make(ExprKind::Assign(target, value), Type::SIZE, location);
        self.pending_lengths.push(assignment);
        Ok(ArrayLength::Variable(length))
    }

    /// A parameter list after its `(`.
    fn parameters(&mut self) -> Parsed<Parameters> {
        let (opening, mut parameters) =
            (self.previous, Parameters { prototyped: self.is_c23(), ..Parameters::default() });
        if self.eat(Punct::RightParen) {
            return Ok(parameters);
        }
        let pending = self.pending_lengths.len();
        parameters.first_local = Some(self.unit.locals.len());
        self.scopes.enter();
        parameters.prototyped =
            self.token.kind != TokenKind::Identifier || self.starts_specifiers(self.token) || self.at_unknown_type();
        loop {
            if !parameters.prototyped {
                let location = self.token.location;
                let name = self.identifier()?;
                parameters.locals.push(self.unit.locals.push(Local::new(Some(name), Type::VOID, location)));
            } else if self.eat(Punct::Ellipsis) {
                if parameters.locals.is_empty() {
                    self.feature(self.previous, Standard::C23, "'...' without a parameter");
                }
                parameters.variadic = true;
                break;
            } else {
                self.parameter(&mut parameters)?;
                if self.token.is(Punct::Semicolon) && !parameters.locals.is_empty() {
                    self.extension(self.token.location, "forward declarations of parameters");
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
            fail!(self, self.unit.locals[local].location, "this parameter has only a forward declaration");
        }
        parameters.lengths = self.pending_lengths.split_off(pending);
        let others = self.scopes.innermost().iter().filter(|binding| !matches!(binding.meaning, Meaning::Local(_)));
        parameters.others = others.copied().collect();
        self.scopes.leave();
        for binding in &parameters.others {
            if let Meaning::Tag(ty) = binding.meaning {
                warning!(
                    self,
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
        if declarator.has_unspecified_length {
            list.unspecified_length = Some(declarator.location);
        }
        let local = self.parameter_local(&specifiers, &declarator)?;
        if let Some(index) = list.announced.iter().position(|&id| self.unit.locals[id].name == local.name) {
            let id = list.announced.remove(index);
            let earlier = self.unit.locals[id].ty;
            if !self.types().compatible(earlier, local.ty) {
                return Err(self.conflict(local.name.unwrap_or_default(), local.ty, earlier, local.location));
            }
            list.locals.push(id);
            return Ok(());
        }
        let local = self.unit.locals.push(local);
        if let Some(name) = declarator.name {
            if self.scopes.find_here(Space::Ordinary, name).is_some() {
                fail!(self, declarator.location, "two parameters are named '{}'", self.text(name));
            }
            self.scopes.bind(name, Meaning::Local(local));
            self.note_availability(name, Meaning::Local(local), &declarator.attributes);
        }
        list.locals.push(local);
        Ok(())
    }

    /// The variable for a parameter, in which an array or a function has become a pointer.
    pub(super) fn parameter_local(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<Local> {
        let Declarator { name, location, ty, brackets, .. } = *declarator;
        self.check_implicit_int(specifiers, location)?;
        self.check_role(Role::Parameter, specifiers, declarator);
        let ty = match self.types().kind(ty) {
            TypeKind::Void => fail!(self, location, "a parameter cannot have the type 'void'"),
            TypeKind::Array(..) | TypeKind::Function(_) => {
                self.unit.types.decayed(ty).with(brackets.unwrap_or_default())
            }
            TypeKind::Record(_) if declarator.attributes.has(Flags::TRANSPARENT_UNION) => {
                self.with_type_attributes(ty, &declarator.attributes)
            }
            _ => ty,
        };
        Ok(Local {
            is_parameter: true,
            declared_register: specifiers.storage.is_some(),
            declared_array: self.types().is_array(declarator.ty),
            mentions: declarator.attributes.has(Flags::UNUSED).into(),
            ..Local::new(name, ty, location)
        })
    }
}
