//! The tables of attributes, builtins and library functions.
//!
//! They depend on no stage of the front end. The preprocessor's `__has_*` tests and the parser read the same tables,
//! so they cannot disagree.

mod aarch64;
mod atomics;
mod attributes;
mod builtins;
mod intrinsics;
mod library;
mod targets;
mod x86_64;

pub(crate) use atomics::{Atomic, Style, split_size};
pub(crate) use attributes::{Attribute, SETTINGS, attribute_named, bare};
pub(crate) use builtins::{Class, Comparison, Generic, Processor, SpecialForm, generic_builtin, special_form};
pub(crate) use intrinsics::{BUILTIN_PREFIX, Catalogue, Intrinsic, header};
pub(crate) use library::{
    format_of, is_free_in, is_library_builtin, known_function, library_name, mathematical_stem, size_arguments,
};

pub fn has_builtin(name: &str, target: &firth::Description) -> bool {
    let is_intrinsic = || name.starts_with(BUILTIN_PREFIX) && Catalogue::of(target).find(name).is_some();
    special_form(name).is_some() || generic_builtin(name).is_some() || is_library_builtin(name) || is_intrinsic()
}

pub fn has_attribute(name: &str) -> u32 {
    match has_c_attribute(name) {
        0 => attribute_named(name).is_some_and(|attribute| !matches!(attribute, Attribute::Unsupported)).into(),
        date => date,
    }
}

/// For each of ISO C's attributes, the date of its specification.
pub fn has_c_attribute(name: &str) -> u32 {
    match name.trim_matches('_') {
        "deprecated" | "fallthrough" | "maybe_unused" => 201904,
        "nodiscard" => 202003,
        "noreturn" | "Noreturn" => 202202,
        "reproducible" | "unsequenced" => 202207,
        _ => 0,
    }
}
