//! Lowering: from the typed tree to the IR.
//!
//! Work starts at the definitions that other units can see, and a symbol is declared, and its definition queued, when
//! something first refers to it. So the many `static inline` functions of a header cost nothing unless they are used.

mod aarch64;
mod arithmetic;
mod asm;
mod atomic;
mod bit_field;
mod builtin;
mod call;
mod complex;
mod condition;
mod data;
mod debug;
mod decision;
mod expression;
mod filler;
mod fortify;
mod function;
mod half;
mod hooks;
mod initializer;
mod library;
mod math;
mod nested;
mod overflow;
mod passing;
mod place;

mod scope;
mod shape;
mod stack_limits;
mod statement;
mod storage_order;
mod symbol;
mod undefined;
mod unwinding;
mod variable;
mod vector;
mod x86_64;

use std::collections::VecDeque;

use firth::ir::{self, Position, Symbol};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::source::Location;
use crate::tree::{Definition, Flags, GlobalId, LabelId, Linkage, Unit};
use crate::types::{Type, TypeKind};

/// A definition that has yet to be lowered.
struct Job {
    symbol: Symbol,
    global: GlobalId,
    call_site: CallSite,
}

/// What a private copy of an inline function knows about the calls that reach it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct CallSite {
    /// The types of the arguments that stand for its `...`, if it takes them as named parameters.
    forwarded: Option<Vec<Type>>,
    /// Whether it is the body of an `ms_abi` function, which only the wrapper calls.
    is_wrapped: bool,
    /// For each argument, the answers of `__builtin_object_size` of the kinds 0 and 1.
    object_sizes: Vec<[Option<u64>; 2]>,
}

struct ModuleLowering<'a> {
    unit: &'a Unit,
    context: &'a Context,
    module: ir::Module,
    jobs: VecDeque<Job>,
    errors: Vec<(Location, String)>,
    /// By [`GlobalId`].
    symbols: Vec<Option<Symbol>>,
    /// Several declarations may name one symbol, through `asm` labels and builtins.
    symbols_by_name: FxHashMap<&'a str, Symbol>,
    definitions_by_name: FxHashMap<&'a str, GlobalId>,
    /// The external functions that have an `asm` label, by their names in C.
    relabelled: FxHashMap<&'a str, GlobalId>,
    copies: FxHashMap<(GlobalId, CallSite), Symbol>,
    constants: FxHashMap<(&'a [u8], u32), Symbol>,
    labels: FxHashMap<LabelId, Symbol>,
    layouts: FxHashMap<TypeKind, ir::Layout>,
    /// By the index of a source file.
    files: Vec<Option<ir::FileId>>,
    descriptions: debug::Descriptions,
    reports: undefined::Shared,
    /// The functions of `libubsan`.
    handlers: FxHashMap<String, Symbol>,
    /// Whether anything asks the optimizer for the size of an object, so that pointers should carry their bounds.
    marks_bounds: bool,
    /// Whether the function that is being lowered holds a vector of 64 bytes in a register.
    has_extra_wide: bool,
}

/// Lowers a unit that has no errors. What only lowering can find wrong comes back beside the module.
pub(crate) fn lower(
    unit: &Unit,
    context: &Context,
    macros: Vec<ir::debug::MacroStep<crate::source::FileId>>,
) -> (ir::Module, Vec<(Location, String)>) {
    let mut lowering = ModuleLowering {
        unit,
        context,
        module: ir::Module::new(""),
        jobs: VecDeque::new(),
        errors: Vec::new(),
        symbols: vec![None; unit.globals.len()],
        symbols_by_name: FxHashMap::default(),
        definitions_by_name: FxHashMap::default(),
        relabelled: FxHashMap::default(),
        copies: FxHashMap::default(),
        constants: FxHashMap::default(),
        labels: FxHashMap::default(),
        layouts: FxHashMap::default(),
        has_extra_wide: false,
        files: Vec::new(),
        descriptions: debug::Descriptions::default(),
        reports: undefined::Shared::default(),
        handlers: FxHashMap::default(),
        marks_bounds: context.options.optimize
            && unit.globals.keys().any(|id| unit.globals[id].body().is_some_and(|body| body.measures_objects)),
    };
    if let Some(main_file) = context.sources.main_file() {
        let file = lowering.file(main_file);
        lowering.module.name = lowering.module.files[file].clone();
    }
    lowering.index_definitions();
    lowering.bind_library();
    lowering.module.assembly = unit.file_scope_asm.clone();
    lowering.declare_in_order();
    // A `static` variable in a function is needed only if the function is.
    let mut owned: FxHashMap<GlobalId, Vec<GlobalId>> = FxHashMap::default();
    for global in unit.globals.keys() {
        match unit.globals[global].owner {
            Some(owner) => owned.entry(owner).or_default().push(global),
            None => lowering.declare_if_needed(global),
        }
    }
    unit.symbol_versions.iter().for_each(|&(global, versions)| lowering.add_versions(global, versions));
    while let Some(job) = lowering.jobs.pop_front() {
        owned.remove(&job.global).into_iter().flatten().for_each(|variable| lowering.declare_if_needed(variable));
        match &unit.globals[job.global].definition {
            Definition::Function(body) => function::lower(&mut lowering, &job, body),
            _ => lowering.define_data(job.symbol, job.global),
        }
    }
    if context.options.optimize {
        lowering.offer_sincos();
    }
    if context.options.debug_info {
        lowering.describe_static_variables();
    }
    lowering.module.debug.macros = macros.into_iter().map(|step| step.map_file(|file| lowering.file(file))).collect();
    (lowering.module, lowering.errors)
}

impl ModuleLowering<'_> {
    /// Declares the definitions that must keep the order of the source. The back end emits symbols by their numbers.
    fn declare_in_order(&mut self) {
        let (globals, context) = (&self.unit.globals, self.context);
        let is_variable = |id: GlobalId| !self.unit.types.is_function(globals[id].ty);
        let is_asked = |id: GlobalId| context.options.keeps_order || globals[id].attributes.has(Flags::NO_REORDER);
        let is_ordered = |&id: &GlobalId| {
            let global = &globals[id];
            let is_emitted = global.linkage == Linkage::External || self.is_kept(global) || global.used;
            let is_own = global.linkage != Linkage::None && symbol::is_defined(global) && !global.is_inline_only();
            is_own
                && if is_variable(id) {
                    is_asked(id) || !context.options.optimize && is_emitted
                } else {
                    is_asked(id) && is_emitted
                }
        };
        let mut ordered: Vec<GlobalId> = globals.keys().filter(is_ordered).collect();
        ordered.sort_by(|&a, &b| context.sources.compare(globals[a].location, globals[b].location));
        let ordered: Vec<(GlobalId, bool)> =
            ordered.into_iter().map(|id| (id, is_variable(id) && is_asked(id))).collect();
        for (id, must_stay) in ordered {
            let symbol = self.symbol(id);
            self.module.symbols[symbol].keep |= must_stay;
        }
        let has_places = |text: &String| text.contains(':') || text.contains("section");
        if context.options.keeps_order && self.unit.file_scope_asm.iter().any(has_places) {
            let message = "'-fno-toplevel-reorder' is not supported with labels or sections in 'asm' at file scope";
            self.errors.push((Location::NONE, message.into()));
        }
    }

    /// Declares a definition that must be emitted even if nothing here refers to it.
    fn declare_if_needed(&mut self, id: GlobalId) {
        let global = &self.unit.globals[id];
        let attributes = &global.attributes;
        let runs = attributes.constructor.or(attributes.destructor).is_some();
        let is_needed = global.linkage == Linkage::External || self.is_kept(global) || runs;
        if !is_needed || !symbol::is_defined(global) || global.is_inline_only() {
            return;
        }
        let symbol = self.symbol(id);
        let entry = |priority| ir::Initializer::new(symbol, Some(priority).filter(|&priority| priority != u16::MAX));
        self.module.constructors.extend(attributes.constructor.map(entry));
        self.module.destructors.extend(attributes.destructor.map(entry));
    }

    fn file(&mut self, file: crate::source::FileId) -> ir::FileId {
        if file.index() >= self.files.len() {
            self.files.resize(file.index() + 1, None);
        }
        let (context, files) = (self.context, &mut self.module.files);
        *self.files[file.index()]
            .get_or_insert_with(|| files.push(context.options.debug_prefix_map.apply(context.sources.file_name(file))))
    }

    fn position(&mut self, location: Location) -> Position {
        let position = self.context.sources.position(location);
        position
            .map_or(Position::NONE, |position| Position::new(self.file(position.file), position.line, position.column))
    }
}
