//! The state that all phases of one translation unit share.

use crate::diagnostic::Diagnostics;
use crate::name::Names;
use crate::options::Options;
use crate::source::Sources;

/// What outlives any one phase. The methods that report problems are in [`crate::diagnostic`].
pub struct Context {
    pub options: Options,
    /// For `-H`, a line for each header that was entered, with a dot for each level of nesting.
    pub header_listing: String,
    pub names: Names,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
    /// Where each function is defined, by its symbol's name, if a warning may need that after the tree is gone.
    pub(crate) function_locations: rustc_hash::FxHashMap<String, crate::source::Location>,
}

impl Context {
    pub fn new(options: Options) -> Context {
        let diagnostics = Diagnostics::new(&options.warnings);
        Context {
            header_listing: String::new(),
            options,
            names: Names::new(),
            sources: Sources::default(),
            diagnostics,
            function_locations: Default::default(),
        }
    }
}
