//! The attributes that the front end knows, by name.

use std::ops::RangeInclusive;

use firth::ir::Attributes as Code;

use crate::sanitizers::Checks;
use crate::tree::Flags;

#[derive(Clone, Copy)]
pub(crate) enum Attribute {
    Flag(Flags),
    /// It concerns only the code that is generated.
    Generation(Code),
    Access,
    AllocationSize,
    /// `error` and `warning`.
    Complaint(Flags),
    Alias,
    Aligned,
    Cleanup,
    Constructor,
    /// It becomes this setting of the back end.
    Convention(&'static str),
    Copy,
    Destructor,
    Format,
    Ifunc,
    Mode,
    NonNull,
    /// `no_sanitize`, which lists what it means, and those that stand for one such list.
    NoSanitize,
    Unchecked(Checks),
    Optimize,
    Section,
    /// It stands for `section` with this name.
    Placement(&'static str),
    StorageOrder,
    SymbolVersion,
    Target,
    TargetClones,
    TlsModel,
    VectorSize,
    Visibility,
    WeakReference,
    /// It promises or asks for something that a compiler need not act on. It has a least and a greatest
    /// number of arguments.
    Hint(usize, usize),
    /// Ignoring it would change the program's meaning.
    Unsupported,
}

impl Attribute {
    /// How many arguments it may have beyond those that the parser reads for it.
    pub fn unread_arguments(self) -> RangeInclusive<usize> {
        match self {
            Attribute::Hint(least, most) => least..=most,
            Attribute::Flag(Flags::DEPRECATED | Flags::UNAVAILABLE | Flags::WARN_UNUSED_RESULT | Flags::SIMD) => 0..=1,
            Attribute::Flag(Flags::MALLOC) => 0..=2,
            Attribute::Unsupported | Attribute::NonNull => 0..=usize::MAX,
            _ => 0..=0,
        }
    }
}

/// A name without the underscores that may surround it.
pub(crate) fn bare(name: &str) -> &str {
    name.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(name)
}

const HINTS: &str = "cdecl designated_init fastcall no_icf no_split_stack no_stack_limit \
    noclone nonstring reproducible stdcall sysv_abi tainted_args uninitialized unsequenced";
const UNSUPPORTED: &str = "fentry_name fentry_section interrupt ms_hook_prologue no_caller_saved_registers";

pub(crate) fn attribute_named(name: &str) -> Option<Attribute> {
    use Attribute::*;
    let lists = |names: &str, name: &str| names.split(' ').any(|each| each == name);
    Some(match bare(name) {
        "access" => Access,
        "alias" => Alias,
        "aligned" => Aligned,
        "alloc_size" => AllocationSize,
        "always_inline" => Flag(Flags::ALWAYS_INLINE),
        "artificial" => Generation(Code::ARTIFICIAL),
        "cleanup" => Cleanup,
        "cold" => Flag(Flags::COLD),
        "common" => Flag(Flags::COMMON),
        "const" => Flag(Flags::CONST),
        "constructor" => Constructor,
        "copy" => Copy,
        "deprecated" => Flag(Flags::DEPRECATED),
        "destructor" => Destructor,
        "error" => Complaint(Flags::FORBIDDEN),
        "externally_visible" => Flag(Flags::EXTERNALLY_VISIBLE),
        "fallthrough" => Flag(Flags::FALL_THROUGH),
        "flatten" => Generation(Code::FLATTEN),
        "force_align_arg_pointer" => Generation(Code::REALIGN_STACK | Code::NO_INLINE | Code::NO_TAIL_CALLS),
        "format" => Format,
        "gcc_struct" => Flag(Flags::GCC_LAYOUT),
        "gnu_inline" => Flag(Flags::GNU_INLINE),
        "hot" => Flag(Flags::HOT),
        "ifunc" => Ifunc,
        "malloc" => Flag(Flags::MALLOC),
        "may_alias" => Flag(Flags::MAY_ALIAS),
        "mode" => Mode,
        "ms_abi" => Flag(Flags::MS_ABI),
        "ms_struct" => Flag(Flags::MS_LAYOUT),
        "musttail" => Flag(Flags::MUST_TAIL),
        "preserve_all" => Flag(Flags::PRESERVE_ALL),
        "preserve_most" => Flag(Flags::PRESERVE_MOST),
        "preserve_none" => Flag(Flags::PRESERVE_NONE),
        "no_instrument_function" => Flag(Flags::NO_HOOKS),
        "no_profile_instrument_function" => Flag(Flags::NO_PROFILE),
        "no_reorder" => Flag(Flags::NO_REORDER),
        "no_stack_protector" => Generation(Code::NO_CANARY),
        "nocommon" => Flag(Flags::NO_COMMON),
        "noinit" => Placement(".noinit"),
        "noinline" => Flag(Flags::NO_INLINE),
        "noipa" => Flag(Flags::NO_INLINE.with(Flags::OPAQUE)),
        "noplt" => Generation(Code::NO_PLT),
        "noreturn" | "_Noreturn" => Flag(Flags::NO_RETURN),
        "nothrow" => Flag(Flags::NO_THROW),
        "optimize" => Optimize,
        "packed" => Flag(Flags::PACKED),
        "persistent" => Placement(".persistent"),
        "pure" => Flag(Flags::PURE),
        "retain" => Flag(Flags::RETAIN),
        "returns_twice" => Flag(Flags::RETURNS_TWICE),
        "scalar_storage_order" => StorageOrder,
        "section" => Section,
        "simd" => Flag(Flags::SIMD),
        "stack_protect" => Generation(Code::CANARY),
        "symver" => SymbolVersion,
        "target" => Target,
        "target_clones" => TargetClones,
        "tls_model" => TlsModel,
        "transparent_union" => Flag(Flags::TRANSPARENT_UNION),
        "unavailable" => Flag(Flags::UNAVAILABLE),
        "unused" | "maybe_unused" => Flag(Flags::UNUSED),
        "used" => Flag(Flags::USED),
        "vector_size" => VectorSize,
        "visibility" => Visibility,
        "warn_unused_result" | "nodiscard" => Flag(Flags::WARN_UNUSED_RESULT),
        "warning" => Complaint(Flags::NONE),
        "weak" => Flag(Flags::WEAK),
        "weakref" => WeakReference,
        // These are on most of the C library's functions, so they are not looked for in the list.
        "leaf" => Hint(0, 0),
        "nonnull" => NonNull,
        "alloc_align" | "format_arg" | "regparm" => Hint(1, 1),
        "assume_aligned" => Hint(1, 2),
        "no_sanitize" => NoSanitize,
        "no_sanitize_address" | "no_address_safety_analysis" => Unchecked(Checks::ADDRESS),
        "no_sanitize_coverage" => Unchecked(Checks::COVERAGE),
        "no_sanitize_thread" => Unchecked(Checks::THREAD),
        "no_sanitize_undefined" => Unchecked(Checks::OF_LANGUAGE),
        "returns_nonnull" => Flag(Flags::NONNULL_RESULT),
        "sentinel" | "warn_if_not_aligned" => Hint(0, 1),
        other if let Some(setting) = setting_for(other) => Convention(setting),
        other if lists(HINTS, other) => Hint(0, 0),
        other if lists(UNSUPPORTED, other) => Unsupported,
        _ => return None,
    })
}

/// Each attribute with its setting, which ends in `=` if the attribute has a value.
pub(crate) const SETTINGS: [(&str, &str); 6] = [
    ("function_return", "function-return="),
    ("indirect_branch", "indirect-branch="),
    ("naked", "naked"),
    ("nocf_check", "no-entry-mark"),
    ("patchable_function_entry", "patchable-function-entry="),
    ("zero_call_used_regs", "zero-call-used-regs="),
];

/// The setting for the attribute of this name.
pub(crate) fn setting_for(name: &str) -> Option<&'static str> {
    SETTINGS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}
