//! What attributes say about a declaration or a type.

use super::GlobalId;
use crate::name::Name;
use crate::options::DefaultVisibility;

/// The attributes that carry no argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Flags(u64);

macro_rules! flags {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        impl Flags {
            $(pub const $name: Flags = Flags(1 << Bit::$name as u32);)*
        }
    };
}

flags! {
    ALWAYS_INLINE COLD COMMON CONST DEPRECATED FORBIDDEN GNU_INLINE HOT MALLOC MAY_ALIAS MUST_TAIL NO_COMMON
    NO_INLINE NO_PROFILE NAKED NO_REORDER NO_RETURN OPAQUE PACKED PURE RETURNS_TWICE TRANSPARENT_UNION UNAVAILABLE UNUSED
    NO_TRACK FALL_THROUGH MS_ABI GCC_LAYOUT MS_LAYOUT NO_HOOKS NO_THROW NONNULL_RESULT RETAIN SIMD
    BIG_ENDIAN LITTLE_ENDIAN
    PRESERVE_ALL PRESERVE_MOST PRESERVE_NONE
    // One of ISO C's attributes that take a declaration, and the two that take only some.
    ISO ISO_NO_DISCARD ISO_NO_RETURN
    EXTERNALLY_VISIBLE USED WARN_UNUSED_RESULT WEAK WEAK_REFERENCE
}

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const CONVENTIONS: Flags =
        Flags::MS_ABI.with(Flags::PRESERVE_ALL).with(Flags::PRESERVE_MOST).with(Flags::PRESERVE_NONE);

    pub const fn with(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }

    pub fn without(self, other: Flags) -> Flags {
        Flags(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TlsModel {
    GlobalDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

/// Which arguments of a function are a `printf` or `scanf` format and its values. Both count from 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub scans: bool,
    pub string: u8,
    /// `None` if the values come as a `va_list`.
    pub first_value: Option<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Attributes {
    pub flags: Flags,
    /// What goes to the IR as it is.
    pub code: firth::ir::Attributes,
    /// The message of `warning` or, with [`Flags::FORBIDDEN`], of `error`.
    pub complaint: Option<Name>,
    pub alignment: Option<u32>,
    pub vector_size: Option<u32>,
    pub mode: Option<Name>,
    pub section: Option<Name>,
    /// The instructions that a function may use, as [`firth::ir::Function::target`] has them.
    pub target: Option<Name>,
    /// The settings of [`firth::Conventions`] that join those, one for each attribute; empty where it is not given.
    pub conventions: [Name; 6],
    /// Those of `target_clones`, with commas between them.
    pub clones: Option<Name>,
    /// The names that `symver` gives, with commas between them.
    pub versions: Option<Name>,
    /// What `optimize` lists, with commas in between.
    pub options: Option<Name>,
    pub alias: Option<Name>,
    /// The resolver that `ifunc` names.
    pub resolver: Option<Name>,
    pub cleanup: Option<GlobalId>,
    pub visibility: Option<DefaultVisibility>,
    pub tls_model: Option<TlsModel>,
    pub format: Option<Format>,
    /// The parameters that `alloc_size` names, counted from one.
    pub size_factors: [Option<std::num::NonZeroU8>; 2],
    /// For each of the first parameters, the one that `access` names as its count of elements, counted from one.
    pub element_counts: [Option<std::num::NonZeroU8>; 8],
    /// What `no_sanitize` exempts a function from.
    pub unchecked: crate::sanitizers::Checks,
    /// A bit for each of the first parameters that `nonnull` names. It is only read if those are checked.
    pub nonnull: u32,
    /// The priority of a constructor.
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
}

impl Attributes {
    /// Whether any of `flags` is set.
    pub fn has(&self, flags: Flags) -> bool {
        self.flags.0 & flags.0 != 0
    }

    pub fn set(&mut self, flags: Flags) {
        self.flags = self.flags.with(flags);
    }

    /// Those that can be said of a type.
    pub fn of_type(&self) -> Attributes {
        let Attributes { alignment, vector_size, mode, format, .. } = *self;
        let flags = Flags(
            self.flags.0
                & Flags::MAY_ALIAS.with(Flags::TRANSPARENT_UNION).with(Flags::UNUSED).with(Flags::CONVENTIONS).0,
        );
        Attributes { flags, alignment, vector_size, mode, format, ..Attributes::default() }
    }

    /// Those that `copy` takes over: all but what concerns linkage, visibility, inlining and deprecation.
    pub fn inherited(&self) -> Attributes {
        let linkage = Flags::WEAK.with(Flags::WEAK_REFERENCE).with(Flags::DEPRECATED).with(Flags::UNAVAILABLE);
        let inlining = Flags::ALWAYS_INLINE.with(Flags::GNU_INLINE).with(Flags::NO_INLINE);
        let flags = self.flags.without(linkage).without(inlining);
        Attributes { flags, alias: None, resolver: None, visibility: None, clones: None, versions: None, ..*self }
    }

    /// Adds what a later declaration says.
    pub fn merge(&mut self, later: &Attributes) {
        *self = Attributes {
            flags: self.flags.with(later.flags),
            code: self.code | later.code,
            complaint: later.complaint.or(self.complaint),
            alignment: self.alignment.max(later.alignment),
            vector_size: later.vector_size.or(self.vector_size),
            mode: later.mode.or(self.mode),
            section: later.section.or(self.section),
            target: later.target.or(self.target),
            conventions: std::array::from_fn(|index| match later.conventions[index] {
                Name::EMPTY => self.conventions[index],
                setting => setting,
            }),
            clones: later.clones.or(self.clones),
            versions: later.versions.or(self.versions),
            options: later.options.or(self.options),
            alias: later.alias.or(self.alias),
            resolver: later.resolver.or(self.resolver),
            cleanup: later.cleanup.or(self.cleanup),
            visibility: later.visibility.or(self.visibility),
            tls_model: later.tls_model.or(self.tls_model),
            format: later.format.or(self.format),
            size_factors: if later.size_factors[0].is_some() { later.size_factors } else { self.size_factors },
            element_counts: std::array::from_fn(|index| later.element_counts[index].or(self.element_counts[index])),
            unchecked: self.unchecked | later.unchecked,
            nonnull: self.nonnull | later.nonnull,
            constructor: later.constructor.or(self.constructor),
            destructor: later.destructor.or(self.destructor),
        };
    }
}
