//! Specifiers, qualifiers and attributes that do not suit what is declared (C17 6.7.1 to 6.7.6).
//!
//! The declaration stands even after such an error, so that its uses are checked too.

use super::{Checker, Declarator, Meaning, Specifiers, Storage, Typing, warning};
use crate::name::Name;
use crate::source::Location;
use crate::tree::{Attributes, Flags};
use crate::types::{Qualifiers, Type, Types};

/// GCC lets `_Alignas` bring a wider vector down to this.
const BASELINE_ALIGNMENT: u32 = 16;

/// What specifiers and a declarator stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Variable,
    Function,
    Typedef,
    Parameter,
    Member,
    BitField,
    TypeName,
    CompoundLiteral,
}

impl Role {
    fn description(self) -> &'static str {
        match self {
            Role::Variable => "this variable",
            Role::Function => "this function",
            Role::Typedef => "a typedef",
            Role::Parameter => "a parameter",
            Role::Member => "a member",
            Role::BitField => "a bit-field",
            Role::TypeName => "a type name",
            Role::CompoundLiteral => "a compound literal",
        }
    }

    fn allows(self, storage: Storage, in_block: bool) -> bool {
        match self {
            Role::Variable | Role::Typedef => true,
            Role::Function => {
                storage == Storage::Extern || storage == if in_block { Storage::Auto } else { Storage::Static }
            }
            Role::Parameter => storage == Storage::Register,
            Role::CompoundLiteral => storage == Storage::Static || storage == Storage::Register && in_block,
            Role::Member | Role::BitField | Role::TypeName => false,
        }
    }

    /// The first thing in a declaration that this role rules out, as words to follow "cannot".
    fn objection(
        self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        in_block: bool,
        types: &Types,
    ) -> Option<&'static str> {
        use Role::*;
        let (storage, attributes) = (specifiers.storage, &declarator.attributes);
        let is_automatic = self == Variable && in_block && !matches!(storage, Some(Storage::Static | Storage::Extern));
        let may_align = matches!(self, Variable | Member | CompoundLiteral) && storage != Some(Storage::Register);
        let is_weak = attributes.has(Flags::WEAK) && !attributes.has(Flags::WEAK_REFERENCE);
        let returns_pointer = || types.signature(declarator.ty).is_none_or(|it| types.is_pointer(it.result));
        Some(match self {
            _ if storage.is_some_and(|storage| !self.allows(storage, in_block)) => "have this storage class",
            _ if declarator.ty.segment().is_some()
                && (is_automatic || matches!(self, Parameter | Member | BitField)) =>
            {
                "lie in another address space"
            }
            _ if specifiers.thread_local && self != Variable => "be thread-local",
            _ if specifiers.constexpr && !matches!(self, Variable | CompoundLiteral) => "be 'constexpr'",
            _ if specifiers.constexpr && (specifiers.thread_local || storage == Some(Storage::Extern)) => {
                "be 'constexpr' with this storage class"
            }
            _ if specifiers.constexpr && !types.suits_constexpr(declarator.ty) => {
                "be 'constexpr' with these qualifiers or a variable length"
            }
            _ if specifiers.alignas.is_some() && !may_align => "have '_Alignas'",
            _ if specifiers.typing == Typing::Inferred && (self != Variable || declarator.ty != specifiers.ty) => {
                "take its type from an initializer"
            }
            _ if declarator.brackets.is_some() && self != Parameter => "have 'static' or qualifiers in its brackets",
            Member | BitField | TypeName | CompoundLiteral if specifiers.inline || specifiers.no_return => {
                "be 'inline' or '_Noreturn'"
            }
            Variable | Parameter | Member | BitField
                if attributes.section.is_some() && (is_automatic || self != Variable) =>
            {
                "have a section"
            }
            Variable | Function if is_weak && (is_automatic || storage == Some(Storage::Static)) => {
                "be weak, as it is not 'extern'"
            }
            Variable | Function if attributes.has(Flags::WEAK_REFERENCE) && storage == Some(Storage::Extern) => {
                "be a 'weakref', as it is not 'static'"
            }
            Function if attributes.has(Flags::NONNULL_RESULT) && !returns_pointer() => {
                "be 'returns_nonnull', as it returns no pointer"
            }
            _ => return None,
        })
    }
}

impl Checker<'_, '_> {
    pub fn check_role(&mut self, role: Role, specifiers: &Specifiers, declarator: &Declarator) {
        let Declarator { location, ty, .. } = *declarator;
        if self.require_known(ty).is_err() {
            return;
        }
        if let Some(objection) = role.objection(specifiers, declarator, self.scopes.depth() > 0, self.types()) {
            self.error(location, format_args!("{} cannot {objection}", role.description()));
        } else if (specifiers.inline || specifiers.no_return) && role != Role::Function {
            warning!(self, Constraint, location, "only a function can be 'inline' or '_Noreturn'");
        } else if declarator.attributes.has(Flags::FALL_THROUGH) {
            warning!(self, Constraint, location, "'fallthrough' cannot apply to a declaration");
        } else if declarator.attributes.has(Flags::ISO_NO_DISCARD.with(Flags::ISO_NO_RETURN)) && role != Role::Function
        {
            warning!(self, Constraint, location, "this attribute cannot apply to {}", role.description());
        } else if declarator.attributes.has(Flags::NO_TRACK) && role != Role::Function && self.options().tracks_branches
        {
            self.error(location, "the attribute 'nocf_check' is supported only on a function");
        } else if declarator.attributes.has(Flags::BIG_ENDIAN.with(Flags::LITTLE_ENDIAN)) {
            self.error(location, "'scalar_storage_order' is supported only where a structure or a union is defined");
        } else if specifiers.typing == Typing::Stated {
            self.check_alignas(specifiers, ty, location);
        }
    }

    pub fn check_alignas(&mut self, specifiers: &Specifiers, ty: Type, location: Location) {
        let is_too_small = |bytes| bytes != 0 && bytes < self.types().alignment_of(ty).min(BASELINE_ALIGNMENT);
        if specifiers.alignas.is_some_and(is_too_small) {
            self.error(location, format!("'_Alignas' cannot lower the alignment of {}", self.describe(ty)));
        }
    }

    /// Adds the qualifiers that the source gives to a type.
    #[inline]
    pub fn qualify(&mut self, ty: Type, qualifiers: Qualifiers, location: Location) -> Type {
        let types = self.types();
        let points_to_object = || {
            let element = types.innermost_element(ty);
            types.pointee(element).is_some_and(|pointee| !types.is_function(pointee))
        };
        let unfit = if qualifiers.contains(Qualifiers::RESTRICT) && !points_to_object() {
            Qualifiers::RESTRICT
        } else if qualifiers.contains(Qualifiers::ATOMIC) && (types.is_array(ty) || types.is_function(ty)) {
            Qualifiers::ATOMIC
        } else {
            Qualifiers::NONE
        };
        if unfit != Qualifiers::NONE && self.require_known(ty).is_ok() {
            self.error(location, format!("{} cannot be '{}'", self.describe(ty), unfit.spelling().trim_end()));
        }
        if qualifiers != Qualifiers::NONE && ty.qualifiers().without(qualifiers) != ty.qualifiers() {
            self.feature(location, crate::options::Standard::C99, "repeated qualifiers");
        }
        if qualifiers != Qualifiers::NONE && self.types().is_function(ty) {
            self.extension(location, "qualified function types");
        }
        if qualifiers.with(ty.qualifiers()).contains(Qualifiers::SEGMENTS) {
            self.error(location, "a type cannot lie in two address spaces");
        }
        self.unit.types.qualified(ty, qualifiers.without(unfit))
    }

    /// Forbids the use of a name from here on, if its attributes ask for that.
    #[inline]
    pub fn note_availability(&mut self, name: Name, meaning: Meaning, attributes: &Attributes) {
        if attributes.has(Flags::UNAVAILABLE) {
            self.unavailable.insert((name, meaning));
        }
    }

    #[inline]
    pub fn check_availability(&mut self, name: Name, meaning: Meaning, location: Location) {
        if !self.unavailable.is_empty() && self.unavailable.contains(&(name, meaning)) {
            self.report_unavailable(name, location);
        }
    }

    #[cold]
    pub fn report_unavailable(&mut self, name: Name, location: Location) {
        self.error(location, format!("'{}' is unavailable", self.text(name)));
    }
}
