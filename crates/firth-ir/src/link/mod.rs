//! Joins modules as a linker would join their objects, and takes the result apart again.
//!
//! | module | its job |
//! |---|---|
//! | `resolve` | which symbol of each name prevails, and what it takes over from the others |
//! | `merge` | moving everything into one module, in which each symbol knows its [unit](crate::SymbolData::unit) |
//! | `split` | one module for each unit, which declares what it uses of the others |
//! | `names` | the names in assembly text, and renaming the local symbols that clash |
//!
//! All of it is linear in the size of the modules.

mod extract;
mod merge;
mod names;
mod resolve;
mod split;

use std::fmt;

pub use extract::{Extract, extract};
pub use merge::{Source, merge};
pub use names::{asm_templates, words};
pub use split::split;

use crate::Module;

/// Why modules cannot become one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MergeError {
    /// The name that they disagree on.
    pub symbol: String,
    /// What is wrong with it, and in which modules.
    pub message: String,
}

impl fmt::Display for MergeError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "'{}' {}", self.symbol.escape_debug(), self.message)
    }
}

impl std::error::Error for MergeError {}

impl Module {
    /// One module with the contents of all, in order, so that a call from one to another can be inlined. It has the
    /// name and the relocation model of the first.
    ///
    /// Symbols of one name become one, as in a link: a definition prevails over declarations, and a strong one over
    /// weak and common ones. A local symbol whose name is taken gets a number after it. All handles change, so
    /// [find](Module::find) the symbols again.
    ///
    /// # Errors
    /// If a name has two strong definitions, if it is thread-local in only one module, or if assembly text relies on a
    /// local name that is taken.
    ///
    /// # Panics
    /// It may, if a module does not pass the [verifier](crate::verify::verify_module).
    pub fn merge(modules: impl IntoIterator<Item = Module>) -> Result<Module, MergeError> {
        let (mut module, _) = merge(modules.into_iter().collect())?;
        module.symbols.values_mut().iter_mut().for_each(|data| data.unit = 0);
        names::make_unique(&mut module)?;
        Ok(module)
    }
}
