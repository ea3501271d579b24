//! Options, and compiling a module to bytes.

use std::ffi::c_char;

use firth::ir::RelocationModel;
use firth::{Emit, InstructionSet, Level, Options, Target, Threads};

use crate::arguments::*;
use crate::module::{FirthModule, copy_of};
use crate::objects::{FirthObject, Object, Outcome, add, guard, with};

/// Bytes that the compiler has made.
pub type FirthOutput = FirthObject;

/// What to compile to.
pub type FirthEmit = u32;
pub const FIRTH_OBJECT: FirthEmit = 0;
pub const FIRTH_ASSEMBLY: FirthEmit = 1;
pub const FIRTH_IR: FirthEmit = 2;

/// How hard to optimize. Zero is `FIRTH_O2`.
pub type FirthLevel = u32;
pub const FIRTH_O0: FirthLevel = 1;
pub const FIRTH_O1: FirthLevel = 2;
pub const FIRTH_O2: FirthLevel = 3;
pub const FIRTH_O3: FirthLevel = 4;
pub const FIRTH_OS: FirthLevel = 5;

/// What to ask of the compiler. Zeros, or a null pointer, give the defaults.
#[repr(C)]
pub struct FirthOptions {
    pub level: FirthLevel,
    /// How many threads a large module may use. They never change the output.
    pub threads: u32,
    /// A triple such as `"aarch64-linux-gnu"`.
    pub target: *const c_char,
    /// On x86-64, whose instructions the code may use: `"native"`, or a name that GCC's `-march=` takes.
    pub processor: *const c_char,
    /// Whether debuggers see names, lines and variables.
    pub debug_info: bool,
    /// Whether a register is kept for `get_pinned` and `set_pinned`.
    pub pinned_register: bool,
    /// Whether an object file lists its traps.
    pub trap_table: bool,
    /// Whether an object file is for a shared library.
    pub shared_library: bool,
    /// Whether every function keeps a frame pointer.
    pub keep_frame_pointer: bool,
    /// Whether a large frame touches each page, so that a stack overflow is always a trap.
    pub probe_stack: bool,
    /// Whether to skip the check of the module. A malformed one may then give wrong code.
    pub trust_input: bool,
}

/// The bytes, and a NUL.
struct Output(Vec<u8>);

impl Object for Output {
    const KIND: &str = "output";
}

pub(crate) fn add_output(mut bytes: Vec<u8>) -> Outcome<FirthOutput> {
    bytes.push(0);
    add(Output(bytes))
}

/// By their numbers.
const LEVELS: [Level; 6] = [Level::O2, Level::O0, Level::O1, Level::O2, Level::O3, Level::Os];

pub(crate) fn to_level(level: FirthLevel) -> Outcome<Level> {
    choose(&LEVELS, level, "a level")
}

pub(crate) fn from_level(level: Level) -> FirthLevel {
    LEVELS.iter().rposition(|&known| known == level).map_or(0, |number| number as FirthLevel)
}

pub(crate) unsafe fn to_options(given: *const FirthOptions) -> Outcome<Options> {
    let mut options = Options::default();
    let Some(given) = unsafe { optional(given) }? else { return Ok(options) };
    (options.level, options.threads) = (to_level(given.level)?, Threads::exactly(given.threads.max(1) as usize));
    (options.debug_info, options.pinned_register) = (given.debug_info, given.pinned_register);
    (options.keep_frame_pointer, options.probe_stack) = (given.keep_frame_pointer, given.probe_stack);
    (options.object.trap_table, options.trust_input) = (given.trap_table, given.trust_input);
    if let Some(triple) = unsafe { optional_text(given.target) }? {
        options.target = Target::named(triple).ok_or_else(|| format!("there is no target '{triple}'"))?;
    }
    if let Some(name) = unsafe { optional_text(given.processor) }? {
        let set = if name == "native" { Some(InstructionSet::native()) } else { InstructionSet::of_processor(name) };
        options.instruction_set = set.ok_or_else(|| format!("there is no processor '{name}'"))?;
    }
    Ok(options)
}

/// Compiles a module, which stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn firth_compile(
    module: FirthModule,
    emit: FirthEmit,
    options: *const FirthOptions,
) -> FirthOutput {
    guard(|| {
        let emit = choose(&[Emit::Object, Emit::Assembly, Emit::Ir], emit, "a kind of output")?;
        let mut module = copy_of(module)?;
        if unsafe { optional(options) }?.is_some_and(|options| options.shared_library) {
            module.symbols.relocation_model = RelocationModel::Pic;
        }
        add_output(firth::compile(module, emit, &unsafe { to_options(options) }?)?.bytes)
    })
}

/// The bytes of an output. A NUL follows them.
#[unsafe(no_mangle)]
pub extern "C" fn firth_output_bytes(output: FirthOutput) -> *const u8 {
    guard(|| with(output, |output: &mut Output| Ok(output.0.as_ptr())))
}

/// How many they are.
#[unsafe(no_mangle)]
pub extern "C" fn firth_output_size(output: FirthOutput) -> usize {
    guard(|| with(output, |output: &mut Output| Ok(output.0.len() - 1)))
}
