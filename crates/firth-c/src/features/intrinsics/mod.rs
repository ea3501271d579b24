//! The tables of intrinsics, in `crates/firth-c/intrinsics`.
//!
//! x86 and NEON each have thousands of intrinsics, of which a program uses a few. So their headers declare only types
//! and constants, and a name that is not declared is looked up here. One row stands for a whole family:
//!
//! ```text
//! [V (P V a, V b)]
//! _{w}_{m}avg_{epu8 epu16}    @pavg$x$M
//! ```
//!
//! gives, for `_mm256_maskz_avg_epu8`, the signature `s64x4 (u32 k, s64x4 a, s64x4 b)` and a C expression of those
//! parameters, which the parser reads in place of the call. `docs/internals/intrinsics.md` describes the notation.

mod table;
mod template;

use std::sync::LazyLock;

use firth::Description;

use table::Table;

/// One intrinsic. Its types are words such as `u8`, `f32x4` or `in`.
#[derive(Debug)]
pub(crate) struct Intrinsic {
    pub result: String,
    /// The type and the name of each.
    pub parameters: Vec<(String, String)>,
    /// A C expression.
    pub body: String,
}

/// The intrinsics of one kind of processor.
pub(crate) struct Catalogue {
    /// The typedef by which a header says that it has been included.
    pub marker: &'static str,
    table: LazyLock<Table>,
}

macro_rules! catalogue {
    ($marker:literal: $($file:literal)*) => {
        Catalogue {
            marker: $marker,
            table: LazyLock::new(|| Table::parse(concat!($(include_str!(concat!("../../../intrinsics/", $file))),*))),
        }
    };
}

static X86: Catalogue =
    catalogue!("__firth_x86": "x86/words.txt" "x86/vectors.txt" "x86/mmx.txt" "x86/general.txt" "x86/builtins.txt");

static AARCH64: Catalogue = catalogue!("__firth_aarch64": "aarch64/neon.txt" "aarch64/general.txt");

/// How the names start that need no header.
pub(crate) const X86_BUILTIN: &str = "__builtin_ia32_";

impl Catalogue {
    pub fn of(target: &Description) -> &'static Catalogue {
        if target.has_instruction_sets { &X86 } else { &AARCH64 }
    }

    pub fn find(&self, name: &str) -> Option<Intrinsic> {
        self.table.find(name)
    }
}
