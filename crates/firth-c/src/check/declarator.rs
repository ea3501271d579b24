//! The type that a declarator derives from its specifiers (C17 6.7.6).

use smallvec::SmallVec;

use super::scope::Binding;
use super::{Checker, Parsed, Reported, Role, Specifiers, fail, warning};
use crate::constant::{Constant, Number};
use crate::name::Name;
use crate::options::Standard;
use crate::source::Location;
use crate::tree::{Attributes, ExprId, Flags, Local, LocalId, NESTING_LIMIT};
use crate::types::{ArrayLength, MAX_OBJECT_SIZE, Qualifiers, Signature, Type, TypeKind};

pub(crate) struct Declarator {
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
    pub has_unspecified_length: bool,
}

/// A parameter list, with all that a function's body would need from its scope.
#[derive(Default)]
pub(crate) struct Parameters {
    pub locals: SmallVec<[LocalId; 6]>,
    /// The tags and enumeration constants that it declares.
    pub others: Vec<Binding>,
    /// The assignments to the lengths of its variable-length arrays.
    pub lengths: Vec<ExprId>,
    /// The index of the first variable that it has made.
    pub first_local: Option<usize>,
    pub prototyped: bool,
    pub variadic: bool,
    /// Those that GNU C declares ahead of a `;`, and whose real declaration is yet to come.
    pub announced: Vec<LocalId>,
    /// Where a parameter has `[*]`, which rules out a body.
    pub unspecified_length: Option<Location>,
}

pub(crate) enum Derivation {
    Pointer { qualifiers: Qualifiers, alignment: Option<u32>, may_alias: bool },
    Array { bound: Bound, brackets: Option<Qualifiers> },
    Function(Parameters),
}

pub(crate) enum Bound {
    Absent,
    /// `[*]`.
    Unspecified,
    Given(ExprId),
}

impl Checker<'_, '_> {
    #[cold]
    pub fn refuse_unspecified_length(&mut self, location: Location) {
        self.error(location, "'[*]' can stand only in a prototype that has no body");
    }

    pub fn derive(&mut self, declarator: &mut Declarator, derivation: Derivation) -> Parsed<()> {
        let (inner, location) = (declarator.ty, declarator.location);
        if declarator.parameters.take().is_some_and(|list| !list.prototyped && !list.locals.is_empty()) {
            self.warn_of_bare_parameters(location);
        }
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
                self.require_fixed_size(inner, location)?;
                let Parameters { ref locals, prototyped, variadic, .. } = parameters;
                let types =
                    locals.iter().filter(|_| prototyped).map(|&local| self.unit.locals[local].ty.in_signature());
                let signature = Signature {
                    result: inner.in_signature(),
                    parameters: types.collect(),
                    variadic,
                    prototyped,
                    microsoft: false,
                    convention: Default::default(),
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
    pub fn array_too_large(&mut self, location: Location) -> Reported {
        self.error(location, "the array is too large: no object may have more than 2^60 bytes")
    }

    pub fn checked_array(&mut self, element: Type, length: ArrayLength, location: Location) -> Parsed<Type> {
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
        // In a block, what only folding makes constant is a variable length.
        let value =
            if self.scopes.depth() == 0 { self.unit.evaluate_by_folding(bound) } else { self.unit.evaluate(bound) };
        if let Some(Constant::Real(Number::Integer(length, _))) = value {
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
        let length = self.hidden_size(bound, location);
        self.unit.locals[length].is_length = true;
        Ok(ArrayLength::Variable(length))
    }

    /// The variable for a parameter, in which an array or a function has become a pointer.
    pub fn parameter_local(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<Local> {
        let Declarator { name, location, ty, brackets, .. } = *declarator;
        self.check_implicit_int(specifiers, location)?;
        self.check_role(Role::Parameter, specifiers, declarator);
        // No array has the `n` of `int a[n]` as its length, and callers pass zero for an empty one.
        if let Some((_, ArrayLength::Variable(length))) = self.types().array(ty).filter(|_| ty != specifiers.ty) {
            self.unit.locals[length].is_length = false;
        }
        let ty = match self.types().kind(ty) {
            TypeKind::Void if name.is_none() => fail!(self, location, "a parameter cannot have the type 'void'"),
            TypeKind::Void => {
                warning!(self, Other, location, "this parameter has the type 'void', so the function cannot be called");
                ty
            }
            TypeKind::Array(..) | TypeKind::Function(_) => {
                self.unit.types.decayed(ty).with(brackets.unwrap_or_default())
            }
            TypeKind::Record(_) if declarator.attributes.has(Flags::TRANSPARENT_UNION) => {
                self.with_type_attributes(ty, &declarator.attributes)
            }
            _ => ty,
        };
        self.require_fixed_size(ty, location)?;
        Ok(Local {
            is_parameter: true,
            declared_register: specifiers.storage.is_some(),
            declared_array: self.types().is_array(declarator.ty),
            mentions: declarator.attributes.has(Flags::UNUSED).into(),
            ..Local::new(name, ty, location)
        })
    }
}
