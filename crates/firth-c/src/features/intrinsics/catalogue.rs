//! What a target adds to the language: its headers and its intrinsics.

use std::sync::LazyLock;

use super::Intrinsic;
use super::table::Table;

/// The intrinsics of one kind of processor.
pub(crate) struct Catalogue {
    /// The typedef by which a header says that it has been included.
    pub marker: &'static str,
    /// The payload of the node for an instruction.
    pub payload: fn(&str) -> Option<u64>,
    /// The text of a header.
    pub header: fn(&str) -> Option<&'static str>,
    pub(in crate::features) table: LazyLock<Table>,
}

/// The text of the built-in header `name`, if it is one of those listed. Names after `|` stand for the one before.
macro_rules! header {
    ($name:expr, $folder:literal: $($file:literal $(| $alias:literal)*)*) => {
        match $name {
            $($file $(| $alias)* => Some(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/include/", $folder, $file))),)*
            _ => None,
        }
    };
}
pub(crate) use header;

/// The table of intrinsics that these files hold.
macro_rules! intrinsics {
    ($folder:literal: $($file:literal)*) => {
        std::sync::LazyLock::new(|| {
            let text = concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/intrinsics/", $folder, $file))),*);
            $crate::features::intrinsics::Table::parse(text)
        })
    };
}
pub(crate) use intrinsics;

/// How the names start that need no header.
pub(crate) const BUILTIN_PREFIX: &str = "__builtin_ia32_";

impl Catalogue {
    pub fn find(&self, name: &str) -> Option<Intrinsic> {
        self.table.find(name)
    }
}
