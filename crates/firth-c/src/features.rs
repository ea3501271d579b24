//! Answers to the preprocessor's `__has_*` tests, from the tables that the parser itself uses.

use crate::{check, parse};

pub fn has_builtin(name: &str) -> bool {
    parse::is_special_form(name) || check::generic_builtin(name).is_some() || check::is_library_builtin(name)
}

pub fn has_attribute(name: &str) -> u32 {
    match has_c_attribute(name) {
        0 => parse::has_attribute(name).into(),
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
