//! A target as a value, and what a back end must provide to be one.

use std::fmt;

use firth_ir::{Function, Module, Symbols, Type};

use crate::compiled::{CompiledFunction, Form};
use crate::object::Platform;
use crate::targets::BACKENDS;
use crate::{Clobbers, Error, Options};

/// What a C front end and a driver need to know about a target. Every target has 64-bit pointers and `long`s, and is
/// little-endian.
#[derive(Debug)]
#[non_exhaustive]
pub struct Description {
    /// The name by which GCC knows it.
    pub triple: &'static str,
    /// Whether a plain `char` has a sign.
    pub char_is_signed: bool,
    /// Whether a `wchar_t` has one.
    pub wchar_is_signed: bool,
    /// The type of a `long double`, which takes sixteen bytes.
    pub long_double: Type,
    /// Whether a bit-field without a name aligns its structure as a named one does.
    pub padding_aligns: bool,
    /// The greatest alignment that a vector has by itself.
    pub vector_alignment: u32,
    /// Whether every processor can compare and swap sixteen bytes.
    pub swaps_pairs: bool,
    /// Whether every processor can round a float to a whole number, and multiply and add with one rounding.
    pub has_float_functions: bool,
    /// Whether code that was written to memory must be flushed before it runs.
    pub has_instruction_cache: bool,
    /// The letters of the constraints of inline assembly that allow only memory.
    pub memory_letters: &'static str,
    /// The registers that a callee keeps, as inline assembly names them, but for the frame pointer.
    pub preserved_registers: &'static str,
    /// What `va_start` fills.
    pub va_list: VaList,
    /// Whether `Options::instruction_set` and `Options::conventions` concern it. Otherwise see [`Target::with`].
    pub has_instruction_sets: bool,
    /// The predefined macros that name it, each as `NAME=VALUE`, with spaces between them.
    pub macros: &'static str,
    /// The program that loads shared libraries.
    pub dynamic_linker: &'static str,
    /// What the GNU assembler must be told.
    pub assembler_flags: &'static [&'static str],
    /// What the GNU linker must be told.
    pub linker_flags: &'static [&'static str],
    /// A fault of some processors that a linker must work around.
    pub erratum: Option<Erratum>,
    /// Its name among Debian's packages.
    pub debian_architecture: &'static str,
}

/// A fault of some processors that depends on where code lies.
#[derive(Debug)]
#[non_exhaustive]
pub struct Erratum {
    /// What makes the GNU linker work around it.
    pub linker_flag: &'static str,
    /// Whether it may strike this code at this address.
    pub is_in: fn(u64, &[u8]) -> bool,
}

/// The structure behind C's `va_list`.
#[derive(Debug)]
#[non_exhaustive]
pub struct VaList {
    /// Its name.
    pub tag: &'static str,
    /// Each is a pointer or an `i32`.
    pub members: &'static [(&'static str, Type)],
    /// Whether a `va_list` is an array of one such structure, and not the structure itself.
    pub is_array: bool,
}

/// What differs from one target to the next.
pub trait Backend: Sync {
    fn description(&self) -> &'static Description;

    /// The features of a [`Target`], which start as zero, after one more setting.
    fn with_setting(&self, _features: u64, _setting: &str) -> Option<u64> {
        None
    }

    fn feature_macros(&self, _features: u64) -> Vec<String> {
        Vec::new()
    }

    /// Whether every function of the module had better be text, since the assembler will run anyway.
    fn prefers_text(&self, _: &Module) -> bool {
        false
    }

    fn platform(&self) -> &'static Platform;

    /// Where AddressSanitizer's library puts its shadow memory.
    fn shadow_start(&self) -> u64;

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
    features: u64,
}

impl Target {
    /// Every target.
    pub fn all() -> impl Iterator<Item = Target> {
        BACKENDS.iter().map(|&backend| Target { backend, features: 0 })
    }

    /// The target that a triple names. Its vendor may be left out.
    pub fn named(triple: &str) -> Option<Target> {
        let (processor, system) = triple.split_once('-')?;
        let is_linux = format!("-{system}").trim_end_matches("-gnu").ends_with("-linux");
        Target::all().find(|target| is_linux && target.processor() == processor)
    }

    /// The name by which GCC knows it.
    pub fn triple(self) -> &'static str {
        self.description().triple
    }

    /// Its data model, and what its tools need.
    pub fn description(self) -> &'static Description {
        self.backend.description()
    }

    /// This target after a setting, which is spelled as GCC's flag is without its `-m` or `-f`. `None` if it has no
    /// such setting.
    pub fn with(self, setting: &str) -> Option<Target> {
        Some(Target { features: self.backend.with_setting(self.features, setting)?, ..self })
    }

    /// The predefined macros of C that describe it, each as `NAME=VALUE`.
    pub fn macros(self) -> impl Iterator<Item = String> {
        self.description().macros.split_whitespace().map(String::from).chain(self.backend.feature_macros(self.features))
    }

    /// The name of the GNU tool `name` for it, such as `as` or `ld`.
    pub fn tool(self, name: &str) -> String {
        if self.is_host() { name.to_owned() } else { format!("{}-{name}", self.triple()) }
    }

    pub(crate) fn features(self) -> u64 {
        self.features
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
        Target::all().find(|target| target.is_host()).unwrap_or(Target { backend: BACKENDS[0], features: 0 })
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.features {
            0 => formatter.write_str(self.triple()),
            features => write!(formatter, "{} with features {features:#x}", self.triple()),
        }
    }
}
