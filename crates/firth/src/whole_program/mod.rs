//! Optimizes separately compiled modules as one program.
//!
//! Compile each module with [`Options::save_ir`]. Its object is as good as ever, and [`Output::ir`] holds the module as
//! it was after inlining. When the program is linked, give those to a [`Program`], and link the objects that it makes
//! in place of the first ones.
//!
//! ```
//! use firth::ir::{RelocationModel, text};
//! use firth::whole_program::{Program, Unit};
//!
//! let mut options = firth::Options::default();
//! options.save_ir = true;
//! let saved = |source| firth::compile(text::parse(source).unwrap(), firth::Emit::Object, &options).unwrap().ir.unwrap();
//! let answer = saved("fn @answer() -> i32 {\nentry:\n    return 42\n}");
//! let main = saved("fn @answer\nfn @main() -> i32 {\nentry:\n    %a = call @answer() -> i32\n    return %a\n}");
//!
//! let mut program = Program::new(RelocationModel::Pie);
//! program.units = vec![Unit::new(&main, options.clone()), Unit::new(&answer, options.clone())];
//! let linked = program.optimize(&|name, _| name == "main", &options)?;
//! assert!(linked.objects[0].is_some() && linked.objects[1].is_none(), "`answer` is inlined, and then unused");
//! # Ok::<(), firth::whole_program::ProgramError>(())
//! ```
//!
//! The modules are merged, and what nothing outside them can see becomes local. The passes that look across functions
//! then run again, but only a function that they change is simplified again. Last, the program is split into its units,
//! and each is finished with its own options, unless the [`Cache`] has its object.

mod assembly;
mod finish;

use std::fmt;
use std::path::Path;

use firth_ir::link::{self, Source};
use firth_ir::{BitSet, Linkage, LoadError, MergeError, Module, RelocationModel, Symbol, Visibility};
use firth_opt::Phases;

use crate::error::catch_bugs;
use crate::{Emit, Error, Level, Options, Output, optimize};

/// About how many bytes of a saved module hold one node.
const BYTES_PER_NODE: usize = 12;

/// Keeps objects from one link to the next. It must not mix those of two builds of Firth.
pub trait Cache: Sync {
    /// The object that was stored under `key`, if it is still there.
    fn load(&self, key: u128) -> Option<Vec<u8>>;

    /// Offers an object. The key is a hash of all that its compilation could see: the options, the unit's IR after
    /// inlining, and every fact about the other units' symbols.
    fn store(&self, key: u128, object: &[u8]);
}

/// One module of a [`Program`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unit<'a> {
    /// Its [`Output::ir`].
    pub ir: &'a [u8],
    /// What it was compiled with.
    pub options: Options,
    /// The undefined symbols of its first object. Those that only the back end knows of must stay visible.
    pub references: Vec<&'a str>,
    /// Those among them that the new object must still have, so that the linker takes the same libraries.
    pub required: Vec<&'a str>,
}

impl<'a> Unit<'a> {
    /// A unit with no references.
    pub fn new(ir: &'a [u8], options: Options) -> Unit<'a> {
        Unit { ir, options, references: Vec::new(), required: Vec::new() }
    }
}

/// The modules of one executable or shared library.
#[non_exhaustive]
pub struct Program<'a> {
    /// The modules, in the order of the link.
    pub units: Vec<Unit<'a>>,
    /// What they are linked into.
    pub relocation_model: RelocationModel,
    /// Where the objects of earlier links are.
    pub cache: Option<&'a dyn Cache>,
}

/// The product of [`Program::optimize`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Objects {
    /// The object of each unit, unless nothing is left of it.
    pub objects: Vec<Option<Vec<u8>>>,
    /// How many of them came from the cache.
    pub cached: usize,
    /// The timings, remarks and dumps of all.
    pub report: Output,
}

/// Why a program was not optimized.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ProgramError {
    /// The IR of the unit with this index cannot be read.
    Load(usize, LoadError),
    /// The units do not fit together as IR. Their first objects still may.
    Merge(MergeError),
    /// Their compilation failed.
    Compile(Error),
}

impl fmt::Display for ProgramError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ProgramError::Load(index, error) => write!(out, "unit {index}: {error}"),
            ProgramError::Merge(error) => error.fmt(out),
            ProgramError::Compile(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for ProgramError {}

/// Says, without reading it, whether [`Output::ir`] can be loaded.
///
/// # Errors
/// If it is damaged, or from another version of Firth.
pub fn check(ir: &[u8]) -> Result<(), LoadError> {
    firth_ir::binary::check(ir)
}

/// Whether a module that is about to be optimized gains from a whole program, and means the same in one.
pub(crate) fn can_join(module: &Module, options: &Options) -> bool {
    let is_instrumented = options.sanitizers != Default::default() || firth_profile::has_counts_to_merge(module);
    let has_usual_passes = options.level != Level::O0 && options.passes.is_none() && options.extra_passes.is_empty();
    has_usual_passes && !is_instrumented && module.symbols.library.is_empty() && assembly::is_understood(module)
}

impl<'a> Program<'a> {
    /// A program without units or a cache.
    pub fn new(relocation_model: RelocationModel) -> Program<'a> {
        Program { units: Vec::new(), relocation_model, cache: None }
    }

    /// Makes a new object for each unit. They depend neither on the number of threads nor on the cache.
    ///
    /// `is_visible` gets the name and the visibility of each global definition. It says whether anything besides the
    /// units may refer to that, or define it too. Of `options`, only the threads, the disabled passes, and what to
    /// check and to report count.
    ///
    /// # Errors
    /// See [`ProgramError`].
    pub fn optimize(
        &self,
        is_visible: &dyn Fn(&str, Visibility) -> bool,
        options: &Options,
    ) -> Result<Objects, ProgramError> {
        catch_bugs(|| Ok(self.run(is_visible, options))).map_err(ProgramError::Compile)?
    }

    fn run(&self, is_visible: &dyn Fn(&str, Visibility) -> bool, options: &Options) -> Result<Objects, ProgramError> {
        let mut report = Output::default();
        let mut modules = report.timed("load IR", || self.load(&options.threads))?;
        let models: Vec<_> = modules.iter().map(|module| module.symbols.relocation_model).collect();
        let hidden_uses = assembly::names_beyond_the_ir(&mut modules, &self.units);
        let old_names = firth_profile::expose_callees(&mut modules);
        let required = finish::required_symbols(&modules, &self.units);
        let (mut whole, sources) =
            report.timed("merge modules", || link::merge(modules)).map_err(ProgramError::Merge)?;
        whole.symbols.relocation_model = self.relocation_model;
        let mut made_local = make_local(&mut whole, |name, visibility| {
            is_called_by_back_end(name) || hidden_uses.contains(name) || is_visible(name, visibility)
        });
        restore_names(&mut whole, &mut made_local, |name| old_names.get(name));
        self.simplify(&mut whole, options, &mut report).map_err(ProgramError::Compile)?;
        let parts = report.timed("split program", || self.split(whole, &sources, &made_local, options));
        let mut parts = parts.map_err(ProgramError::Merge)?;
        for (((part, unit), model), required) in parts.iter_mut().zip(&self.units).zip(models).zip(required) {
            part.symbols.relocation_model = self.model_for(model, &unit.options);
            finish::require(part, required);
        }
        finish::finish_all(self, parts, options, report).map_err(ProgramError::Compile)
    }

    /// Paths become absolute, since code may move to a unit that was compiled in another directory.
    fn load(&self, threads: &crate::Threads) -> Result<Vec<Module>, ProgramError> {
        let load = |(index, unit): (usize, &Unit<'_>)| {
            let mut module = Module::from_bytes(unit.ir).map_err(|error| ProgramError::Load(index, error))?;
            for file in module.files.values_mut().iter_mut().filter(|file| !file.starts_with('<')) {
                *file = Path::new(&unit.options.directory).join(&file).to_string_lossy().into_owned();
            }
            Ok(module)
        };
        let units = self.units.iter().enumerate().collect();
        threads.map(units, |(_, unit)| unit.ir.len() / BYTES_PER_NODE, load).into_iter().collect()
    }

    fn simplify(&self, whole: &mut Module, options: &Options, report: &mut Output) -> Result<(), Error> {
        let of_units = || self.units.iter().map(|unit| &unit.options);
        let mut asked = firth_opt::Options { phases: Phases::Program, ..options.for_optimizer(Emit::Ir) };
        let levels = [Level::O3, Level::O2, Level::Os];
        asked.settings.level =
            levels.into_iter().find(|&it| of_units().any(|own| own.level == it)).unwrap_or(Level::O1);
        (asked.passes, asked.extra_passes, asked.sanitizers) = Default::default();
        asked.debug_info = of_units().any(|own| own.debug_info);
        let kinds: Vec<String> = of_units().map(kind_of_code).collect();
        asked.unit_kinds = kinds.iter().map(|kind| kinds.iter().take_while(|&other| other != kind).count()).collect();
        let targets: Vec<_> = of_units().map(Options::costs).collect();
        let targets: Vec<&dyn firth_ir::Target> = targets.iter().map(|target| &**target).collect();
        let workers = |nodes, worker: &(dyn Fn() + Sync)| options.threads.share(nodes, worker);
        let result = firth_opt::optimize_units(whole, &targets, &asked, &workers);
        optimize::absorb(result, whole, report).map(drop)
    }

    fn split(
        &self,
        whole: Module,
        sources: &[Source],
        made_local: &BitSet<Symbol>,
        options: &Options,
    ) -> Result<Vec<Module>, MergeError> {
        let has_positions = |unit: usize| self.units[unit].options.debug_info || options.remarks;
        let mut parts = link::split(whole, sources, made_local, has_positions)?;
        for (part, unit) in parts.iter_mut().zip(&self.units).filter(|(_, unit)| !unit.options.directory.is_empty()) {
            let directory = format!("{}/", unit.options.directory.trim_end_matches('/'));
            for file in
                part.files.values_mut().iter_mut().filter(|file| file.starts_with(&directory) && **file != part.name)
            {
                file.drain(..directory.len());
            }
        }
        Ok(parts)
    }

    /// The model for a unit that was compiled with `own`. Code for a library that ends up in an executable gets cheaper.
    fn model_for(&self, own: RelocationModel, options: &Options) -> RelocationModel {
        match (self.relocation_model, own) {
            _ if options.conventions.needs_fixed_addresses() => own,
            (RelocationModel::Static, RelocationModel::Pie | RelocationModel::Pic) => RelocationModel::Pie,
            (model, _) => model,
        }
    }
}

/// What two units must agree on for the code of one to be as right and as safe in the other. That is every option, unless
/// it is known not to matter.
fn kind_of_code(options: &Options) -> String {
    let mut kind = options.clone();
    (kind.level, kind.threads, kind.debug_info, kind.directory, kind.assembler, kind.verify) = Default::default();
    (kind.keep_frame_pointer, kind.second_versions, kind.unroll_eagerly, kind.keep_functions_whole) =
        Default::default();
    (kind.function_sections, kind.data_sections, kind.object, kind.save_ir) = Default::default();
    kind.object.no_unwind_tables = options.object.no_unwind_tables;
    format!("{kind:?}")
}

/// Whether compiled code may come to call a function of this name, though no IR does.
fn is_called_by_back_end(name: &str) -> bool {
    let is_reserved = name.starts_with("__") || name.starts_with("_Unwind_");
    is_reserved
        || firth_ir::Symbols::LIBRARY_FUNCTIONS.contains(&name)
        || ["abort", "mcount", "_mcount"].contains(&name)
}

/// Makes the definitions local that nothing outside the program's IR can see, and returns them.
fn make_local(whole: &mut Module, is_visible: impl Fn(&str, Visibility) -> bool) -> BitSet<Symbol> {
    let mut made_local = BitSet::new(whole.symbols.len());
    for symbol in whole.symbols.keys() {
        let data = &mut whole.symbols[symbol];
        // A program may walk through a section of its own from `__start_NAME` on.
        let is_placed = data.retain || data.section.as_ref().is_some_and(|name| name != ".data");
        if data.defined && data.is_exported() && !data.keep && !is_placed && !is_visible(&data.name, data.visibility) {
            (data.linkage, data.visibility) = (Linkage::Internal, Visibility::Default);
            made_local.insert(symbol);
        }
    }
    made_local
}

/// Gives the symbols that were only exposed for the merge their own names back, which other units may have too.
fn restore_names<'n>(whole: &mut Module, unique: &mut BitSet<Symbol>, old_name: impl Fn(&str) -> Option<&'n String>) {
    for symbol in whole.symbols.keys() {
        if let Some(old) = old_name(&whole.symbols[symbol].name).filter(|_| unique.contains(symbol)) {
            whole.symbols[symbol].name.clone_from(old);
            unique.remove(symbol);
        }
    }
}
