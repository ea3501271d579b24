//! Objects, functions and initializers.

use std::ops::Range;

use super::{Attributes, Builtin, ExprId, Flags, GlobalId, InitializerId, LabelId, LocalId, StatementId};
use crate::name::Name;
use crate::source::Location;
use crate::types::{BitField, Type};

pub(crate) struct Local {
    /// `None` for a temporary or an unnamed parameter.
    pub name: Option<Name>,
    pub ty: Type,
    pub location: Location,
    /// From an attribute or `_Alignas`.
    pub alignment: Option<u32>,
    /// The positions of the labels and jumps that lie in its scope. A jump leaves the scope, and so runs the cleanup,
    /// if its target's position is outside this range.
    pub scope: Range<u32>,
    /// The call that `__attribute__((cleanup))` asks for.
    pub cleanup: Option<ExprId>,
    /// The literal that initializes it, if it is `const`.
    pub constant: Option<ExprId>,
    /// The static object that has its value, if it is `constexpr`.
    pub constexpr: Option<GlobalId>,
    /// The machine register that `asm("...")` names.
    pub register: Option<Name>,
    pub is_parameter: bool,
    pub declared_register: bool,
    pub address_taken: bool,
    pub address_taken_by_initializer: bool,
    /// How often it is named, and how many of those times only to be overwritten. An attribute may count as one.
    pub mentions: u32,
    pub overwrites: u32,
    /// Whether it is a parameter that was declared as an array.
    pub declared_array: bool,
    /// Whether it has an initializer, or is assigned to somewhere.
    pub assigned: bool,
    /// Whether no jump passes its declaration, so that control always meets the declaration once before any use.
    pub entered_in_order: bool,
    /// Whether it holds the length of a variable-length array.
    pub is_length: bool,
}

impl Local {
    pub fn new(name: Option<Name>, ty: Type, location: Location) -> Local {
        Local {
            name,
            ty,
            location,
            alignment: None,
            scope: 0..u32::MAX,
            cleanup: None,
            constant: None,
            constexpr: None,
            register: None,
            is_parameter: false,
            declared_register: false,
            address_taken: false,
            address_taken_by_initializer: false,
            mentions: 0,
            overwrites: 0,
            declared_array: false,
            assigned: false,
            entered_in_order: false,
            is_length: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Linkage {
    External,
    Internal,
    /// A static variable in a block, or a compound literal.
    None,
}

pub(crate) enum Definition {
    None,
    /// An object without an initializer.
    Tentative,
    Object(InitializerId),
    Function(Box<FunctionBody>),
}

pub(crate) struct Global {
    pub name: Name,
    /// The symbol's name where it is not `name`: from `asm("...")`, or the library function behind a builtin.
    pub symbol: Option<Name>,
    pub ty: Type,
    pub location: Location,
    pub linkage: Linkage,
    pub definition: Definition,
    pub attributes: Attributes,
    pub builtin: Option<Builtin>,
    pub thread_local: bool,
    pub constexpr: bool,
    /// Whether some declaration says `inline`.
    pub inline: bool,
    /// Whether the declarations make an inline function's body the external definition.
    pub provides_definition: bool,
    /// Whether only a call has declared it.
    pub implicit: bool,
    pub used: bool,
    /// Whether it is used in an operand that is evaluated.
    pub evaluated: bool,
    /// Whether its body was seen to have no way back to the caller. Only warnings rely on that.
    pub never_returns: bool,
    /// Whether it was declared without parameters, and has those of the library's function of its name.
    pub borrows_prototype: bool,
    /// The register of a global register variable.
    pub register: Option<&'static str>,
    /// Whether it has been looked up among the known library functions, which the first call does.
    pub recognized: bool,
    /// Whether it is one of the library's mathematical functions.
    pub is_mathematical: bool,
    /// Whether it holds the value of an automatic compound literal, and so has no constant address.
    pub stands_for_automatic: bool,
    /// Whether it is one of the library's functions, and has no `asm` label.
    pub is_standard: bool,
    /// The function that declares a `static` variable.
    pub owner: Option<GlobalId>,
}

impl Global {
    pub fn new(name: Name, ty: Type, location: Location, linkage: Linkage) -> Global {
        Global {
            name,
            symbol: None,
            ty,
            location,
            linkage,
            definition: Definition::None,
            attributes: Attributes::default(),
            builtin: None,
            thread_local: false,
            constexpr: false,
            inline: false,
            provides_definition: false,
            implicit: false,
            used: false,
            evaluated: false,
            never_returns: false,
            borrows_prototype: false,
            register: None,
            recognized: false,
            is_mathematical: false,
            stands_for_automatic: false,
            is_standard: false,
            owner: None,
        }
    }

    pub fn body(&self) -> Option<&FunctionBody> {
        if let Definition::Function(body) = &self.definition { Some(body) } else { None }
    }

    /// Whether its address may be null or its definition replaced.
    pub fn is_weak(&self) -> bool {
        self.attributes.has(Flags::WEAK.with(Flags::WEAK_REFERENCE))
    }

    /// Whether it is a constant or a compound literal, whose first value an initializer may read.
    pub fn has_readable_value(&self) -> bool {
        self.ty.is_const() || self.name == Name::EMPTY
    }

    /// Whether its body serves only for inlining, the external definition being elsewhere.
    pub fn is_inline_only(&self) -> bool {
        self.linkage == Linkage::External && self.inline && !self.provides_definition && self.body().is_some()
    }
}

#[derive(Clone)]
pub(crate) struct FunctionBody {
    /// Each parameter with the type in which it is passed, which in an old-style definition may differ from its own.
    pub parameters: Vec<(LocalId, Type)>,
    pub block: StatementId,
    /// The closing brace.
    pub end: Location,
    pub labels_taken: Vec<LabelId>,
    /// Whether it calls `setjmp` or the like.
    pub calls_returns_twice: bool,
    /// Whether it uses `__builtin_va_arg_pack`, and so exists only as copies for particular calls.
    pub forwards_arguments: bool,
    /// Whether it asks `__builtin_object_size` what only its callers know.
    pub measures_objects: bool,
}

impl FunctionBody {
    /// That of a function without parameters that the compiler makes up.
    pub fn plain(block: StatementId, end: Location) -> FunctionBody {
        FunctionBody {
            parameters: Vec::new(),
            block,
            end,
            labels_taken: Vec::new(),
            calls_returns_twice: false,
            forwards_arguments: false,
            measures_objects: false,
        }
    }
}

/// An object's first value: `bytes`, then zeros, overlaid with `items`.
#[derive(Default)]
pub(crate) struct Initializer {
    pub bytes: Vec<u8>,
    /// In order of address, and disjoint. In a static object they are all address constants.
    pub items: Vec<InitializerItem>,
    /// More than the size of the type if a flexible array member is initialized.
    pub size: u64,
    /// Whether a range designator made several items share one expression, to be evaluated once.
    pub shares_values: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct InitializerItem {
    pub offset: u64,
    pub ty: Type,
    pub bits: Option<BitField>,
    pub is_reversed: bool,
    pub value: ExprId,
}
