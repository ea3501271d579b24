//! The state that all phases of one translation unit share.

use crate::diagnostic::Diagnostics;
use crate::name::Names;
use crate::options::Options;
use crate::source::Sources;

/// What outlives any one phase. The methods that report problems are in [`crate::diagnostic`].
pub struct Context {
    pub options: Options,
    pub names: Names,
    pub sources: Sources,
    pub diagnostics: Diagnostics,
}

impl Context {
    pub fn new(options: Options) -> Context {
        let diagnostics = Diagnostics::new(&options.warnings);
        Context { options, names: Names::new(), sources: Sources::default(), diagnostics }
    }
}
