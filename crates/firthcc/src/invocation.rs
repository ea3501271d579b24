//! What one command line asks for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use firth::ir::{Attributes, RelocationModel, TlsModel};
use firth_c::preprocess::PrintOptions;
use regex_lite::Regex;

use crate::extensions::Extensions;
use crate::profiling::ProfileOptions;
use crate::query::Query;

/// The last step to take. Of several flags, the one that stops earliest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Stage {
    Preprocess,
    Check,
    Ir,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Language {
    C,
    Header,
    PreprocessedC,
    Assembly,
    AssemblyToPreprocess,
}

/// An operand, or a flag whose place among the operands matters to the linker.
pub enum Input {
    Source(PathBuf, Language),
    /// An object, a library or a linker script.
    LinkerFile(PathBuf),
    LinkerFlag(OsString),
}

#[derive(Default)]
pub struct Invocation {
    pub stage: Stage,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    /// What `-x` last said.
    pub language: Option<Language>,
    /// `-fpreprocessed`: C is taken as if it came from a `.i` file.
    pub is_preprocessed: bool,
    pub queries: Vec<Query>,
    /// `-v`.
    pub is_verbose: bool,
    /// `-###`: show the commands and run none.
    pub is_dry_run: bool,

    pub front_end: firth_c::options::Options,
    pub back_end: firth::Options,
    /// What `-fsanitize-recover=` has named.
    pub recovering_checks: firth_c::sanitizers::Checks,
    pub relocation_model: RelocationModel,
    /// `-fpic` or `-fpie`, in lower case. Only the macros tell.
    pub has_small_offset_table: bool,
    pub extensions: Extensions,
    pub tls_model: Option<TlsModel>,
    /// `-fno-semantic-interposition`.
    pub trusts_definitions: bool,
    /// What every function gets besides its own attributes, and its least alignment.
    pub function_attributes: Attributes,
    pub function_alignment: u32,
    /// The definition that tells a program which kind of stack protector it has.
    pub protector_macro: Option<&'static str>,
    /// `-fno-asynchronous-unwind-tables`, and `-funwind-tables`, which outweighs it.
    pub no_asynchronous_unwinding: bool,
    pub wants_unwind_tables: bool,
    /// `-m16` or `-m32`.
    pub narrow_mode: Option<&'static str>,
    pub splits_dwarf: bool,
    pub is_strict_dwarf: bool,
    /// The flags that an object may record.
    pub code_flags: Vec<String>,
    /// The flags that only concern C++.
    pub foreign_flags: Vec<String>,
    /// `-save-temps`.
    pub kept_files: Option<KeptFiles>,
    /// What the latest `-fomit-frame-pointer` or its opposite says.
    pub omits_frame_pointer: Option<bool>,
    /// Whether the last level is `-Ofast`, which gives the default for the next two.
    pub is_fastest: bool,
    /// What the latest `-ffast-math`, and the latest `-fmath-errno`, or their opposites say.
    pub fast_math: Option<bool>,
    pub trapping_math: Option<bool>,
    pub math_errno: Option<bool>,
    /// `-pthread`.
    pub uses_threads: bool,
    /// `-fthreads=`.
    pub threads: Option<firth::Threads>,

    pub printing: PrintOptions,
    pub paths: Paths,
    pub dependencies: DependencyOptions,
    pub assembler_flags: Vec<OsString>,
    pub link: LinkOptions,
    pub lto: crate::lto::LtoOptions,
    pub profile: ProfileOptions,
    /// What `firth tune` asks, if it runs the build.
    pub tuning: Option<crate::tuning::Orders>,
    pub reports: Reports,
}

/// Where the intermediate files go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeptFiles {
    BesideOutput,
    InWorkingDirectory,
}

/// Where to look for headers, programs and libraries.
#[derive(Default)]
pub struct Paths {
    pub target: firth::Target,
    pub sysroot: PathBuf,
    /// `-isysroot`, which overrides the system root for headers.
    pub header_root: Option<PathBuf>,
    pub quote: Vec<PathBuf>,
    pub user: Vec<PathBuf>,
    pub system: Vec<PathBuf>,
    pub after: Vec<PathBuf>,
    pub no_standard_headers: bool,
    /// `-B`.
    pub prefixes: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

#[derive(Default)]
pub struct DependencyOptions {
    pub is_wanted: bool,
    /// `-M` and `-MM`: the rule is the only output.
    pub is_only_output: bool,
    pub omit_system_headers: bool,
    pub file: Option<PathBuf>,
    /// Already quoted for make.
    pub targets: Vec<Vec<u8>>,
    pub add_phony_targets: bool,
}

#[derive(Default)]
pub struct LinkOptions {
    pub is_shared: bool,
    pub is_static: bool,
    /// `-r`: the output is another object.
    pub is_partial: bool,
    pub is_static_pie: bool,
    pub no_pie: bool,
    pub no_start_files: bool,
    /// Whether the program starts with denormals flushed to zero.
    pub flushes_denormals: bool,
    pub no_default_libraries: bool,
    pub no_libc: bool,
    pub static_libgcc: bool,
    /// The sanitizers' libraries that are linked statically.
    pub static_libraries: Vec<&'static str>,
    /// What follows `-fuse-ld=`.
    pub linker: Option<String>,
}

/// What to print besides the output.
#[derive(Default)]
pub struct Reports {
    /// `None` means "on a terminal".
    pub use_colour: Option<bool>,
    pub times: bool,
    /// `-fstack-usage`.
    pub stack_usage: bool,
    /// `-fdiagnostics-format=json`: the diagnostics about the source at hand, which are printed together.
    pub json: Option<crate::diagnostics::Collected>,
    /// The passes whose successes, and whose missed chances, are reported.
    pub passed: Option<Regex>,
    pub missed: Option<Regex>,
}

impl Invocation {
    pub fn stop_after(&mut self, stage: Stage) {
        self.stage = self.stage.min(stage);
    }

    pub fn sources(&self) -> impl Iterator<Item = (&Path, Language)> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(path, language) => Some((&**path, *language)),
            _ => None,
        })
    }

    /// Every input that is a file.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(path, _) | Input::LinkerFile(path) => Some(&**path),
            Input::LinkerFlag(_) => None,
        })
    }

    pub fn allow_pass(&mut self, name: &str, is_allowed: bool) {
        self.back_end.disabled_passes.retain(|pass| pass != name);
        self.back_end.disabled_passes.extend((!is_allowed).then(|| name.to_owned()));
    }

    pub fn unroll_loops(&mut self, is_wanted: bool) {
        self.back_end.unroll_eagerly = is_wanted;
        self.allow_pass("unroll-loops", is_wanted);
        self.allow_pass("unroll-partially", is_wanted);
        self.allow_pass("unroll-and-jam", is_wanted);
    }

    pub fn give_functions(&mut self, attribute: Attributes, is_given: bool) {
        let others = self.function_attributes.without(attribute);
        self.function_attributes = if is_given { others | attribute } else { others };
    }

    pub fn switch_convention(&mut self, name: &str, is_on: bool) {
        let setting = format!("{}{name}", if is_on { "" } else { "no-" });
        self.back_end.conventions = self.back_end.conventions.with(&setting).expect("the table names real settings");
    }

    pub fn pass_to_linker(&mut self, flag: impl Into<OsString>) {
        self.inputs.push(Input::LinkerFlag(flag.into()));
    }

    /// Where the product of one source goes, unless it is linked. `-` is the standard output.
    pub fn output_for(&self, source: &Path) -> PathBuf {
        self.output.clone().unwrap_or_else(|| match self.stage {
            Stage::Preprocess | Stage::Check => "-".into(),
            Stage::Ir => in_working_directory(source, "fir"),
            Stage::Assembly => in_working_directory(source, "s"),
            Stage::Object | Stage::Link => in_working_directory(source, "o"),
        })
    }
}

/// The file's own name with another extension.
pub fn in_working_directory(source: &Path, extension: &str) -> PathBuf {
    Path::new(source.file_name().unwrap_or_default()).with_extension(extension)
}
