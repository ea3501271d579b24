//! Adds counters to a module, as the front end built it and before any clean-up, while its blocks
//! and statement markers still mirror the source.
//!
//! Each function is drawn as a graph for the notes ([`outline`]), the arcs off a spanning tree of
//! that graph get counters, and code to bump them goes into the IR ([`counters`]). Which trees
//! will do depends on when the counts may be read ([`reading`]). A constructor
//! hands the module's one array of counters to the runtime ([`registration`]). Once the module is
//! optimized, fewer counters can do the same work ([`merging`]).

mod conditions;
mod counters;
mod in_memory;
mod merging;
mod outline;
mod pieces;
mod reading;
mod registration;
mod returning;

use std::path::{Path, PathBuf};

use firth_ir::analysis::{Cfg, ControlFlow};
use firth_ir::internal::*;
use firth_ir::{Access, Attributes, Block, Data, Function, Linkage, Module, Node, Op, Symbol, Table};
use rustc_hash::FxHashSet;

use crate::format::{BlockLines, Checksum, FunctionKey, FunctionNotes, GcovVersion, Notes, Position};
use crate::values::record::{self, Recorder};
use crate::values::{HistogramKind, SiteKind, sites};
pub use conditions::MOST_CONDITIONS;
use conditions::Update;
pub(crate) use counters::CounterArray;
pub use in_memory::Counters;
pub use merging::{has_counts_to_merge, merge_counts};
use outline::Outline;
use reading::Reading;
pub use reading::is_read_live;
pub(crate) use registration::runtime_function;
pub use registration::{RUNTIME_EXPORT, RUNTIME_SOURCE};
use returning::Returning;

/// How a counter is bumped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CounterUpdate {
    /// With a plain addition. Threads that race lose counts.
    #[default]
    Single,
    /// With an atomic addition, which is exact and slower.
    Atomic,
}

/// How to [`instrument`] a module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instrumentation {
    /// The `.gcda` file that the program adds its counts to. With none, the module stays as it
    /// is, and only its notes are made.
    pub counts_path: Option<PathBuf>,
    /// The directory that the module's file names are relative to.
    pub directory: String,
    /// Whether the notes give those names with the directory before them.
    pub absolute_paths: bool,
    /// The `gcov` that is to read the files.
    pub version: GcovVersion,
    /// How counters are bumped.
    pub update: CounterUpdate,
    /// Whether the counts file holds the notes too, so that it can be read with no `.gcno` file.
    pub embed_notes: bool,
    /// Whether the counts are saved when a signal, such as `SIGTERM` or `SIGSEGV`, ends the program. That
    /// takes more counters, and keeps them all in memory.
    pub survive_signals: bool,
    /// Whether values are profiled too, for [`Profile::specialize`](crate::Profile::specialize).
    pub profile_values: bool,
    /// Whether the [decisions](Function::decisions) that functions list get condition coverage (MC/DC).
    pub conditions: bool,
    /// Whether the counts will only guide the optimizer. Fewer counters then do, since the counts of a function that is
    /// under way when they are saved need not be right.
    pub only_for_feedback: bool,
}

impl Instrumentation {
    fn reading(&self) -> Reading {
        match self.update {
            _ if self.survive_signals => Reading::Exact,
            CounterUpdate::Single if self.only_for_feedback => Reading::AtRest,
            _ => Reading::Live,
        }
    }
}

/// What [`add_counters`] has added to a module, and left to be defined.
struct Added {
    arcs: CounterArray,
    /// If values are profiled, their counters, and the table of the functions that may be called indirectly.
    values: Option<(CounterArray, Data)>,
}

/// Adds counters to `module`, which must be valid and not yet optimized, and returns the contents
/// of its `.gcno` file. Link the program with [`RUNTIME_SOURCE`].
pub fn instrument(module: &mut Module, options: &Instrumentation) -> Vec<u8> {
    let (notes, added) = add_counters(module, options, options.counts_path.is_some());
    if let (Some(added), Some(path)) = (added, &options.counts_path) {
        registration::save_before_leaving(module);
        registration::register(module, added, path, &notes, options);
    }
    notes.to_bytes()
}

/// Draws every function for the notes and, if `counts` says so, adds the code that counts.
fn add_counters(module: &mut Module, options: &Instrumentation, counts: bool) -> (Notes, Option<Added>) {
    close_open_blocks(module);
    let returning = Returning::new(module, options.reading());
    let functions = profiled_functions(module);
    let mut array = counts.then(|| CounterArray::declare(module, options.reading().array_name()));
    let callees = (counts && (options.profile_values || options.conditions)).then(|| record::callees(module));
    let mut recorder = callees.is_some().then(|| Recorder::declare(module));
    let mut notes = Notes { version: options.version, directory: options.directory.clone(), ..Notes::default() };
    let mut idents = FxHashSet::default();
    for &symbol in &functions {
        let Some(mut function) = module.bodies[symbol].take() else { continue };
        let flow = ControlFlow::new(&function);
        let outline = Outline::new(&function, &flow, &returning);
        let sites = if counts && options.profile_values { sites::find(&function, &flow) } else { Vec::new() };
        let mut described = describe(module, symbol, &function, &flow.cfg, &outline, &sites);
        while !idents.insert(described.key.ident) {
            described.key.ident = described.key.ident.wrapping_add(1);
        }
        let decisions =
            if options.conditions { conditions::take_decisions(&mut function, &outline) } else { Vec::new() };
        described.decisions = decisions.iter().map(|all| (outline.forks[&all[0].block], all.len() as u32)).collect();
        notes.functions.push(described);
        if let Some(array) = &mut array {
            array.count(&mut function, &flow, &outline, options.update);
        }
        if let Some(recorder) = &mut recorder {
            recorder.record(&mut function, &sites, options.update);
            let update = match options.update {
                CounterUpdate::Atomic => Update::Call(recorder.functions[HistogramKind::BitwiseOr as usize]),
                CounterUpdate::Single => {
                    Update::Access(Access::aligned(8).volatile(outline.reading != Reading::AtRest))
                }
            };
            decisions
                .iter()
                .for_each(|decision| conditions::watch(&mut function, decision, &mut recorder.array, update));
        }
        module.bodies[symbol] = Some(function);
    }
    if options.absolute_paths {
        for FunctionNotes { file, lines, .. } in &mut notes.functions {
            for file in lines.iter_mut().map(|run| &mut run.file).chain([file]) {
                *file = Path::new(&options.directory).join(&file).to_string_lossy().into_owned();
            }
        }
    }
    notes.stamp = Checksum::default().bytes(&notes.to_bytes()).finish();
    if counts {
        admit_writes(module, &functions);
    }
    (notes, array.map(|arcs| Added { arcs, values: recorder.map(|recorder| recorder.array).zip(callees) }))
}

/// The functions that get counters. One that is only here to be inlined belongs to another module, and one from a
/// header that is built into the compiler, with a name in angle brackets, has no source that a report could show.
pub(crate) fn profiled_functions(module: &Module) -> Vec<Symbol> {
    let is_profiled = |&(symbol, function): &(Symbol, &Function)| {
        let data = &module.symbols[symbol];
        let file = module.files.get(function.extent.0.file());
        let is_built_in = file.is_some_and(|file| file.starts_with('<') && file.ends_with(".h>"));
        data.linkage != Linkage::InlineOnly && !data.attributes.has(Attributes::NO_PROFILE) && !is_built_in
    };
    module.functions().filter(is_profiled).map(|(symbol, _)| symbol).collect()
}

/// Ends the blocks that the builder left open, as a commit would, so that analyses can run.
pub(crate) fn close_open_blocks(module: &mut Module) {
    for function in module.bodies.values_mut().iter_mut().flatten() {
        for block in function.blocks.keys() {
            if function.blocks[block].terminator.some().is_none() {
                function.terminate(block, Op::Unreachable, &[], []);
            }
        }
    }
}

/// A checksum of how the function's branches and ends lead to one another. Blocks with one way on
/// are looked through, since a front end may make more or fewer of them at another `-O` level.
pub(crate) fn shape_checksum(function: &Function, cfg: &Cfg) -> u32 {
    let is_straight = |block: Block| function.blocks[block].edges.len() == 1;
    let mut forks_before = Table::filled(function.blocks.len(), 0u32);
    let mut forks = 0;
    for &block in cfg.order() {
        forks_before[block] = forks;
        forks += u32::from(!is_straight(block));
    }
    let mut leads_to = forks_before.clone();
    let mut sum = Checksum::default();
    for &block in cfg.order().iter().rev() {
        let destination =
            |target| if cfg.is_retreating(block, target) { forks_before[target] } else { leads_to[target] };
        let edges = &function.blocks[block].edges;
        if is_straight(block) {
            leads_to[block] = destination(edges[0].target);
        } else {
            sum = edges.iter().fold(sum.word(edges.len() as u32), |sum, edge| sum.word(destination(edge.target)));
        }
    }
    sum.finish()
}

/// Where a function starts. A symbol's position may be that of a prototype, so the first marker is the better witness.
pub(crate) fn start(function: &Function) -> firth_ir::Position {
    let first_line = function.blocks[Function::ENTRY].pinned().find_map(|node| pieces::line_of(function, node));
    first_line.filter(|first| !function.extent.0.is_known() || *first < function.extent.0).unwrap_or(function.extent.0)
}

fn describe(
    module: &Module,
    symbol: Symbol,
    function: &Function,
    cfg: &Cfg,
    outline: &Outline,
    sites: &[(SiteKind, Node)],
) -> FunctionNotes {
    let name = module.symbols[symbol].name.clone();
    let first_line = || outline.lines.iter().flatten().next().copied();
    let start = Some(start(function)).filter(|start| start.is_known()).or_else(first_line).unwrap_or_default();
    let end = function.extent.1;
    let end = if end.file() == start.file() { end.max(start) } else { start };
    let file_of = |at: firth_ir::Position| module.files.get(at.file()).unwrap_or(&module.name).clone();
    let file = file_of(start);

    let mut lines = Vec::new();
    for (block, positions) in (0..).zip(&outline.lines) {
        for run in positions.chunk_by(|a, b| a.file() == b.file()) {
            let mut numbers: Vec<u32> = run.iter().map(|at| at.line()).collect();
            numbers.sort_unstable();
            numbers.dedup();
            lines.push(BlockLines { block, file: file_of(run[0]), lines: numbers });
        }
    }
    let named = Checksum::default().bytes(name.as_bytes());
    let key = FunctionKey {
        ident: named.finish(),
        position_checksum: named.bytes(file.as_bytes()).word(start.line()).finish(),
        graph_checksum: shape_checksum(function, cfg),
    };
    let noted = |at: firth_ir::Position| Position { line: at.line(), column: at.column() };
    FunctionNotes {
        key,
        name,
        artificial: start.line() == 0,
        file,
        start: noted(start),
        end: noted(end),
        graph: outline.graph.clone(),
        lines,
        decisions: Vec::new(),
        split_edges: outline.counters.iter().filter(|way| way.site.needs_split(function, cfg)).count() as u32,
        estimates: outline.frequencies.iter().map(|frequency| frequency.to_bits()).collect(),
        fingerprints: crate::matching::fingerprints(function, cfg, &module.symbols),
        sites: sites.iter().map(|&(kind, node)| (kind, noted(function.position_of(node)))).collect(),
    }
}

/// Withdraws the promise that `counted` functions write no memory, from them and from their calls.
fn admit_writes(module: &mut Module, counted: &[Symbol]) {
    let promises = Attributes::READ_ONLY | Attributes::NO_MEMORY;
    let broken: FxHashSet<Symbol> =
        counted.iter().copied().filter(|&symbol| module.symbols[symbol].attributes.has(promises)).collect();
    for &symbol in &broken {
        module.symbols[symbol].attributes = module.symbols[symbol].attributes.without(promises);
    }
    for function in module.bodies.values_mut().iter_mut().flatten().filter(|_| !broken.is_empty()) {
        for call in function.nodes() {
            if function.callee(call).is_some_and(|callee| broken.contains(&callee)) {
                let (signature, attributes) = (function.call_signature(call).clone(), function.call_attributes(call));
                let payload = function.call_payload(&signature, attributes.without(promises));
                function.overwrite(call, function.node(call).with_payload(payload));
            }
        }
    }
}
