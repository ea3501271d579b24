//! The warnings, under GCC's names, and the flags and pragmas that turn them on and off.

use crate::source::{Location, Sources};

/// The least that turns a warning on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum WarningGroup {
    /// On by default.
    Default,
    /// On by default, and an error under `-pedantic-errors`: ISO C requires a diagnostic.
    Required,
    All,
    /// `-Wunused`, which is part of `-Wall`.
    Unused,
    Extra,
    Pedantic,
    /// Only its own flag.
    Named,
}

macro_rules! warnings {
    ($($warning:ident $name:literal $group:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Warning { $($warning),* }

        pub(super) const WARNINGS: &[(Warning, &str, WarningGroup)] = &[$((Warning::$warning, $name, WarningGroup::$group)),*];
    };
}

warnings! {
    // A warning that has no flag of its own, and one of those that ISO C requires.
    Other "" Default,
    Constraint "" Required,
    Address "address" All,
    Alloca "alloca" Named,
    AllocaLargerThan "alloca-larger-than=" Named,
    AllocSizeLargerThan "alloc-size-larger-than=" Named,
    AllocZero "alloc-zero" Named,
    ArrayBounds "array-bounds" All,
    AttributeAlias "attribute-alias" Default,
    Attributes "attributes" Default,
    AttributeWarning "attribute-warning" Default,
    BuiltinMacroRedefined "builtin-macro-redefined" Required,
    CastQual "cast-qual" Named,
    CharSubscripts "char-subscripts" All,
    CoverageMismatch "coverage-mismatch" Default,
    Cpp "cpp" Default,
    DateTime "date-time" Named,
    DeclarationAfterStatement "declaration-after-statement" Named,
    DeprecatedDeclarations "deprecated-declarations" Default,
    DiscardedQualifiers "discarded-qualifiers" Required,
    DivByZero "div-by-zero" Default,
    EmptyBody "empty-body" Extra,
    EndifLabels "endif-labels" Required,
    Format "format" All,
    FormatExtraArgs "format-extra-args" All,
    FormatSecurity "format-security" Named,
    FrameLargerThan "frame-larger-than=" Named,
    ImplicitFunctionDeclaration "implicit-function-declaration" Required,
    // C89 allows the same.
    C89ImplicitDeclaration "implicit-function-declaration" All,
    ImplicitInt "implicit-int" Required,
    IncompatiblePointerTypes "incompatible-pointer-types" Required,
    IntConversion "int-conversion" Required,
    IntToPointerCast "int-to-pointer-cast" Default,
    LargerThan "larger-than=" Named,
    LongLong "long-long" Pedantic,
    MaybeUninitialized "maybe-uninitialized" All,
    MissingDeclarations "missing-declarations" Named,
    MissingProfile "missing-profile" Default,
    MissingPrototypes "missing-prototypes" Named,
    Multichar "multichar" Default,
    OldStyleDefinition "old-style-definition" Named,
    Overflow "overflow" Default,
    OverlengthStrings "overlength-strings" Pedantic,
    Parentheses "parentheses" All,
    Pedantic "pedantic" Pedantic,
    PointerArith "pointer-arith" Pedantic,
    PointerSign "pointer-sign" All,
    PointerToIntCast "pointer-to-int-cast" Default,
    Pragmas "pragmas" Default,
    ReturnLocalAddr "return-local-addr" Default,
    ReturnType "return-type" All,
    // The part of that warning that ISO C requires.
    ReturnMismatch "return-type" Required,
    Shadow "shadow" Named,
    ShiftCountNegative "shift-count-negative" Default,
    ShiftCountOverflow "shift-count-overflow" Default,
    SignCompare "sign-compare" Extra,
    SizeofArrayArgument "sizeof-array-argument" Default,
    StackUsage "stack-usage=" Named,
    StrictPrototypes "strict-prototypes" Named,
    Switch "switch" All,
    SwitchDefault "switch-default" Named,
    SwitchEnum "switch-enum" Named,
    TautologicalCompare "tautological-compare" All,
    TypeLimits "type-limits" Extra,
    Undef "undef" Named,
    Uninitialized "uninitialized" All,
    UnknownPragmas "unknown-pragmas" All,
    UnusedButSetVariable "unused-but-set-variable" Unused,
    UnusedFunction "unused-function" Unused,
    UnusedLabel "unused-label" Unused,
    UnusedParameter "unused-parameter" Extra,
    UnusedResult "unused-result" Default,
    UnusedValue "unused-value" Unused,
    UnusedVariable "unused-variable" Unused,
    VariadicMacros "variadic-macros" Pedantic,
    Vla "vla" Named,
    VlaLargerThan "vla-larger-than=" Named,
}

impl Warning {
    /// What follows `-W` in its flag; empty if it has none.
    pub fn name(self) -> &'static str {
        WARNINGS[self as usize].1
    }

    pub fn group(self) -> WarningGroup {
        WARNINGS[self as usize].2
    }

    /// Whether it is about the values that code computes, and so is idle where the code never runs.
    pub(crate) fn concerns_values(self) -> bool {
        use Warning::*;
        matches!(self, DivByZero | Overflow | ShiftCountNegative | ShiftCountOverflow | SignCompare | TypeLimits)
    }

    /// `#warning` is heard from anywhere, and a style warning is not the user's concern in a system header's macro.
    pub(super) fn is_silent_at(self, location: Location, sources: &Sources) -> bool {
        let is_default = matches!(self.group(), WarningGroup::Default | WarningGroup::Required);
        self != Warning::Cpp
            && (sources.is_in_system_header(location) || !is_default && sources.is_in_system_macro(location))
    }
}

#[derive(Clone, Debug)]
pub struct WarningOptions {
    /// `-w`.
    pub silent: bool,
    pub pedantic_errors: bool,
    /// The `-W` flags in order, each without its `-W`.
    pub flags: Vec<String>,
    /// `-fmax-errors=`; zero means no limit.
    pub error_limit: u32,
}

impl WarningOptions {
    /// The number of bytes that the last flag for a warning such as `-Wstack-usage=` gives.
    pub fn limit(&self, warning: Warning) -> Option<u64> {
        let mut flags = self.flags.iter().rev().map(|flag| flag.strip_prefix("error=").unwrap_or(flag));
        flags.find_map(|flag| byte_size(flag.strip_prefix(warning.name())?))
    }
}

/// A number of bytes, which may end in a unit such as `kB` or `MiB`.
pub fn byte_size(text: &str) -> Option<u64> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let mut letters = unit.chars();
    let power = letters.next().map_or(Some(0), |first| Some("KMGTPE".find(first.to_ascii_uppercase())? as u32 + 1))?;
    let base: u64 = match letters.as_str() {
        _ if unit == "KB" => 1024,
        "iB" => 1024,
        "B" => 1000,
        _ => unit.is_empty().then_some(1)?,
    };
    let count = digits.parse::<u128>().ok()?.saturating_mul(base.pow(power).into());
    Some(count.try_into().unwrap_or(u64::MAX))
}

impl Default for WarningOptions {
    fn default() -> WarningOptions {
        WarningOptions { silent: false, pedantic_errors: false, flags: Vec::new(), error_limit: 20 }
    }
}
