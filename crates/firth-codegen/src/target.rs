//! A target as a value, and what a back end must provide to be one.

use std::fmt;

use firth_ir::{Function, Symbols};

use crate::compiled::{CompiledFunction, Form};
use crate::object::Platform;
use crate::targets::BACKENDS;
use crate::{Clobbers, Error, Options};

/// What differs from one target to the next.
pub trait Backend: Sync {
    /// The name by which GCC knows the target.
    fn triple(&self) -> &'static str;

    fn platform(&self) -> &'static Platform;

    /// What the optimizer is told.
    fn costs(&self, options: &Options) -> Box<dyn firth_ir::Target>;

    /// Compiles a committed function whose ABI and switches are lowered. The function is used up as working space.
    ///
    /// The result is text if that was asked for, or if the function's inline assembly needs the system's assembler.
    fn compile(
        &self,
        symbols: &Symbols,
        function: &mut Function,
        callees: &Clobbers,
        options: &Options,
        form: Form,
    ) -> Result<CompiledFunction, Error>;
}

/// A processor and an operating system to compile for. The default is this machine.
#[derive(Clone, Copy)]
pub struct Target {
    backend: &'static dyn Backend,
}

impl Target {
    /// Every target.
    pub fn all() -> impl Iterator<Item = Target> {
        BACKENDS.iter().map(|&backend| Target { backend })
    }

    /// The target that a triple names. Its vendor may be left out.
    pub fn named(triple: &str) -> Option<Target> {
        let (processor, system) = triple.split_once('-')?;
        let is_linux = format!("-{system}").trim_end_matches("-gnu").ends_with("-linux");
        Target::all().find(|target| is_linux && target.processor() == processor)
    }

    /// The name by which GCC knows it.
    pub fn triple(self) -> &'static str {
        self.backend.triple()
    }

    /// The first part of the triple.
    pub fn processor(self) -> &'static str {
        self.triple().split('-').next().unwrap_or_default()
    }

    /// Whether its code runs in this process.
    pub fn is_host(self) -> bool {
        self.processor() == std::env::consts::ARCH
    }

    pub(crate) fn backend(self) -> &'static dyn Backend {
        self.backend
    }
}

/// The back end of a target. It is no method, since `firth` exports [`Target`] and not this.
pub fn backend_of(target: Target) -> &'static dyn Backend {
    target.backend
}

impl Default for Target {
    fn default() -> Target {
        Target::all().find(|target| target.is_host()).unwrap_or(Target { backend: BACKENDS[0] })
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.triple())
    }
}
