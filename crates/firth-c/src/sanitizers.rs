//! The names that `-fsanitize=` and `no_sanitize` take.

use std::ops::{BitAnd, BitOr};

/// A set of sanitizers, and of the checks for undefined behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u32);

macro_rules! checks {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }

        impl Checks {
            $(pub const $name: Checks = Checks(1 << Bit::$name as u32);)*
        }

        const SINGLE: &[(&str, Checks)] = &[$(($text, Checks::$name)),*];
    };
}

// `undefined` stands for those before the first of the floating-point checks.
checks! {
    SHIFT_BASE "shift-base" SHIFT_EXPONENT "shift-exponent" DIVISION "integer-divide-by-zero" UNREACHABLE "unreachable"
    ARRAY_LENGTH "vla-bound" NULL "null" OVERFLOW "signed-integer-overflow" BOUNDS "bounds" ALIGNMENT "alignment"
    OBJECT_SIZE "object-size" NONNULL_ARGUMENT "nonnull-attribute" NONNULL_RESULT "returns-nonnull-attribute"
    BOOL "bool" POINTER_OVERFLOW "pointer-overflow" BUILTIN "builtin"
    FLOAT_DIVISION "float-divide-by-zero" FLOAT_CAST "float-cast-overflow" STRICT_BOUNDS "bounds-strict"
    ADDRESS "address" THREAD "thread" LEAK "leak" COVERAGE "fuzzer-no-link" FUZZER "fuzzer"
    POINTER_COMPARE "pointer-compare" POINTER_SUBTRACT "pointer-subtract"
}

impl Checks {
    pub const NONE: Checks = Checks(0);
    pub const ALL: Checks = Checks(u32::MAX);
    /// What `-fsanitize=undefined` asks for.
    pub const UNDEFINED: Checks = Checks(Checks::FLOAT_DIVISION.0 - 1);
    /// All the checks that the front end makes itself.
    pub const OF_LANGUAGE: Checks = Checks(Checks::ADDRESS.0 - 1);

    /// What a name stands for.
    pub fn named(name: &str) -> Option<Checks> {
        Some(match name {
            "all" => Checks::ALL,
            "undefined" => Checks::UNDEFINED,
            "shift" => Checks::SHIFT_BASE | Checks::SHIFT_EXPONENT,
            "bounds-strict" => Checks::BOUNDS | Checks::STRICT_BOUNDS,
            "fuzzer" => Checks::FUZZER | Checks::COVERAGE,
            "coverage" => Checks::COVERAGE,
            // These find nothing in C.
            "enum" | "return" | "vptr" => Checks::NONE,
            _ => SINGLE.iter().find(|row| row.0 == name)?.1,
        })
    }

    /// Whether it has any of `others`.
    pub fn has(self, others: Checks) -> bool {
        self.0 & others.0 != 0
    }

    pub fn without(self, others: Checks) -> Checks {
        Checks(self.0 & !others.0)
    }

    /// The code with which its first check traps.
    pub(crate) fn trap_code(self) -> firth::ir::TrapCode {
        firth::ir::TrapCode(self.0.trailing_zeros() as u8 + 1)
    }
}

impl BitOr for Checks {
    type Output = Checks;

    fn bitor(self, other: Checks) -> Checks {
        Checks(self.0 | other.0)
    }
}

impl BitAnd for Checks {
    type Output = Checks;

    fn bitand(self, other: Checks) -> Checks {
        Checks(self.0 & other.0)
    }
}
