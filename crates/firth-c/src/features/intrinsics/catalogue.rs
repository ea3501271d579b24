//! The tables of each target.

use std::sync::LazyLock;

use firth::Description;
use firth::ir::{aarch64_intrinsic, x86_intrinsic};

use super::Intrinsic;
use super::table::Table;

/// The intrinsics of one kind of processor.
pub(crate) struct Catalogue {
    /// The typedef by which a header says that it has been included.
    pub marker: &'static str,
    /// The payload of the node for an instruction.
    pub payload: fn(&str) -> Option<u64>,
    table: LazyLock<Table>,
}

macro_rules! catalogue {
    ($marker:literal, $payload:ident: $($file:literal)*) => {
        Catalogue {
            marker: $marker,
            payload: $payload,
            table: LazyLock::new(|| Table::parse(concat!($(include_str!(concat!("../../../intrinsics/", $file))),*))),
        }
    };
}

static X86: Catalogue = catalogue!("__firth_x86", x86_intrinsic: "x86/words.txt" "x86/vectors.txt"
        "x86/mmx.txt" "x86/general.txt" "x86/builtins.txt");

static AARCH64: Catalogue = catalogue!("__firth_aarch64", aarch64_intrinsic: "aarch64/neon.txt" "aarch64/general.txt");

/// How the names start that need no header.
pub(crate) const BUILTIN_PREFIX: &str = "__builtin_ia32_";

impl Catalogue {
    pub fn of(target: &Description) -> &'static Catalogue {
        if target.has_instruction_sets { &X86 } else { &AARCH64 }
    }

    pub fn find(&self, name: &str) -> Option<Intrinsic> {
        self.table.find(name)
    }
}
