//! What the command line says about the language, the preprocessor and the warnings.

use std::path::PathBuf;

use crate::diagnostic::WarningOptions;

/// An edition of ISO C.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Standard {
    C89,
    /// C89 with its first amendment.
    C95,
    C99,
    C11,
    #[default]
    C17,
    C23,
}

/// The visibility of definitions that name none: `-fvisibility=`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum DefaultVisibility {
    #[default]
    Default,
    Protected,
    Hidden,
    Internal,
}

/// The options of one translation unit. The default is GCC's: `-std=gnu17 -O0`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub standard: Standard,
    /// `-std=cNN` as opposed to `-std=gnuNN`.
    pub strict: bool,
    /// `-fno-asm`: `asm` and `typeof` are ordinary names.
    pub no_asm_keywords: bool,
    /// Any level but `-O0`.
    pub optimize: bool,
    /// `-g`: describe types and variables.
    pub debug_info: bool,
    /// `-g3`.
    pub describes_macros: bool,
    /// `-fno-eliminate-unused-debug-types`.
    pub describes_unused_types: bool,
    /// `-fwhole-program`: other units name only `main`, and what is marked `externally_visible` or `used`.
    pub is_whole_program: bool,
    /// `-fcondition-coverage`: functions list their decisions.
    pub condition_coverage: bool,
    /// `--coverage`: every statement needs its marker.
    pub coverage: bool,
    /// `-fwrapv` or `-fno-strict-overflow`: signed arithmetic wraps.
    pub wrapv: bool,
    /// `-ftrapv`: signed arithmetic that overflows stops the program, unless it wraps.
    pub trapv: bool,
    /// `-fsanitize=`.
    pub checks: crate::sanitizers::Checks,
    /// The checks that end the program after their report, and those that trap without one.
    pub fatal_checks: crate::sanitizers::Checks,
    pub trapping_checks: crate::sanitizers::Checks,
    /// `-fno-sanitize-address-use-after-scope`.
    pub no_scope_checks: bool,
    /// `-fno-strict-aliasing`: accesses carry no type tags.
    pub no_strict_aliasing: bool,
    /// `-fgnu89-inline` or its negation; see [`Options::has_gnu89_inline`].
    pub gnu89_inline: Option<bool>,
    pub rounding_math: bool,
    pub fast_math: bool,
    /// The parts of that which have flags of their own.
    pub liberties: Liberties,
    /// `-fno-trapping-math`, which `-ffast-math` implies: no one looks at float exceptions.
    pub no_trapping_math: bool,
    pub signaling_nans: bool,
    pub target: firth::Target,
    /// The instructions that the back end will be allowed.
    pub instruction_set: firth::InstructionSet,
    /// `-fno-math-errno`, which `-ffast-math` implies.
    pub no_math_errno: bool,
    pub unsigned_char: bool,
    pub short_enums: bool,
    /// `-fshort-wchar`: `wchar_t` is `unsigned short`.
    pub short_wchar: bool,
    /// `-fpack-struct`: every structure and union is `packed`.
    pub pack_records: bool,
    /// `-fpack-struct=`: what `#pragma pack` starts from.
    pub initial_pack: Option<u32>,
    /// `-mms-bitfields`: every structure is `ms_struct`, unless it is `gcc_struct`.
    pub ms_bit_fields: bool,
    /// `-fms-extensions`: any structure or union may be an anonymous member.
    pub ms_extensions: bool,
    /// `-flax-vector-conversions`.
    pub lax_vectors: bool,
    /// `-fcf-protection`, for branches.
    pub tracks_branches: bool,
    pub function_hooks: FunctionHooks,
    /// `-fcommon`: tentative definitions are common symbols.
    pub common: bool,
    /// `-fexceptions`: cleanups also run when their frame is unwound.
    pub exceptions: bool,
    /// `-ftrivial-auto-var-init=`: the byte that fills the automatic variables that have no initializer.
    pub filler: Option<u8>,
    /// Any kind of `-fstack-protector`.
    pub protects_stack: bool,
    /// Whether the stack is aligned to less than a vector, so that local arrays get no more than their elements need.
    pub has_narrow_stack: bool,
    /// Whether the vector registers must stay untouched.
    pub no_vector_registers: bool,
    /// `-fno-delete-null-pointer-checks`: an object or a function may lie at address zero.
    pub null_is_valid: bool,
    /// `-fno-toplevel-reorder`: definitions are emitted in the order of the source, and no variable is dropped.
    pub keeps_order: bool,
    /// `-fstack-reuse=none`: a variable keeps its bytes when its scope ends.
    pub no_stack_reuse: bool,
    /// `-fno-zero-initialized-in-bss`: an object that has an initializer lies in `.data`, even if it is all zeros.
    pub zeros_in_data: bool,
    /// `-fkeep-static-functions`: an unused `static` function that is not `inline` is emitted at any level.
    pub keep_static_functions: bool,
    /// `-fkeep-inline-functions`: so is one that is `inline`.
    pub keep_inline_functions: bool,
    pub freestanding: bool,
    /// `-fno-builtin`; see [`Options::knows_library_function`].
    pub no_builtin: bool,
    /// The names given to `-fno-builtin-NAME`.
    pub no_builtin_names: Vec<String>,
    pub visibility: DefaultVisibility,
    /// `-ffile-prefix-map=` and `-fdebug-prefix-map=`, for the file names that reach the object.
    pub debug_prefix_map: PrefixMap,
    /// `-fno-dollars-in-identifiers`.
    pub no_dollars: bool,
    pub preprocessor: PreprocessorOptions,
    pub warnings: WarningOptions,
}

/// What floating point may do against IEEE 754. Macros tell the program of each, and Firth takes only all or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Liberties {
    pub finite_only: bool,
    pub associative: bool,
    pub reciprocal: bool,
    pub no_signed_zeros: bool,
    pub limited_complex: bool,
}

impl Liberties {
    pub fn all(on: bool) -> Liberties {
        Liberties { finite_only: on, associative: on, reciprocal: on, no_signed_zeros: on, limited_complex: on }
    }
}

impl Options {
    /// Of `-ftrapv` and `-fwrapv`, the later one holds.
    pub fn set_trapv(&mut self, is_on: bool) {
        self.trapv = is_on;
        self.wrapv &= !is_on;
    }

    /// Whether `inline` has its meaning from before C99.
    pub fn has_gnu89_inline(&self) -> bool {
        self.gnu89_inline.unwrap_or(self.standard < Standard::C99)
    }

    /// Whether a call to `name`, without the `__builtin_` prefix, may be taken for the C library's function.
    pub fn knows_library_function(&self, name: &str) -> bool {
        !self.freestanding && !self.no_builtin && !self.no_builtin_names.iter().any(|each| each == name)
    }
}

/// `-finstrument-functions`, which reports each entry and exit of a function to the program.
#[derive(Clone, Debug, Default)]
pub struct FunctionHooks {
    pub enabled: bool,
    /// Parts of the names of functions that are left out.
    pub excluded_functions: Vec<String>,
    /// Parts of the names of files whose functions are left out.
    pub excluded_files: Vec<String>,
}

/// The macros that tell a program of the extensions in a set.
pub fn extension_macros(set: firth::InstructionSet) -> impl Iterator<Item = String> {
    set.names().map(|name| match name {
        "cx16" => "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16".into(),
        _ => format!("__{}__", name.to_uppercase().replace('.', "_")),
    })
}

/// Replacements for the beginnings of file names. The last that matches wins.
#[derive(Clone, Debug, Default)]
pub struct PrefixMap(pub Vec<(String, String)>);

impl PrefixMap {
    pub fn apply(&self, path: &str) -> String {
        let mapped = self.0.iter().rev().find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?)));
        mapped.unwrap_or_else(|| path.to_owned())
    }
}

/// `-D` or `-U`.
#[derive(Clone, Debug)]
pub enum MacroOption {
    /// `NAME` or `NAME=VALUE`.
    Define(String),
    Undefine(String),
}

/// What kind of text the preprocessor reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum InputKind {
    #[default]
    C,
    /// The output of `-E`: macros are not expanded again.
    Preprocessed,
    /// A `.S` file: unknown directives and unpaired quotes are text.
    Assembly,
}

/// A place where `#include` looks.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum IncludeDirectory {
    /// `-iquote`: searched for `"name"` only. These come first.
    Quote(PathBuf),
    /// `-I`.
    User(PathBuf),
    /// Its headers get no warnings.
    System(PathBuf),
    /// The freestanding headers that are built into the compiler.
    Embedded,
}

#[derive(Clone, Debug, Default)]
pub struct PreprocessorOptions {
    /// It decides which headers are built in.
    pub target: firth::Target,
    pub input_kind: InputKind,
    /// In the order of search.
    pub include_path: Vec<IncludeDirectory>,
    /// What follows the error for a header that cannot be found.
    pub advice_for_missing_header: String,
    /// `--embed-dir=`.
    pub embed_path: Vec<PathBuf>,
    /// Applied in order, after the predefined macros.
    pub macros: Vec<MacroOption>,
    /// `-imacros`: files read for their macros alone.
    pub macro_files: Vec<String>,
    /// `-include`.
    pub forced_includes: Vec<String>,
    /// `-undef`: only the macros of ISO C are predefined.
    pub no_target_macros: bool,
    pub trigraphs: bool,
    /// `-H`: fill [`crate::context::Context::header_listing`].
    pub lists_headers: bool,
    /// Where the built-in headers are copied to, so that line markers can name files that exist.
    pub header_copies: Option<PathBuf>,
    /// `-MG`: a header that is not found is a dependency, not an error.
    pub allow_missing_headers: bool,
    /// `-ffile-prefix-map=` and `-fmacro-prefix-map=`, for `__FILE__`.
    pub prefix_map: PrefixMap,
    /// `SOURCE_DATE_EPOCH`, for `__DATE__` and `__TIME__`.
    pub source_date: Option<u64>,
    /// For those without it: how many seconds the local clock is ahead of UTC at some time.
    pub time_zone: Option<fn(u64) -> i64>,
}
