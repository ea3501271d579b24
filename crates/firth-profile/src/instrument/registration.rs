//! What ties an instrumented module to the runtime.

use std::path::Path;

use firth_ir::{
    Attributes, Builder, Data, Function, Initializer, Linkage, Module, Relocation, Signature, Symbol, SymbolData,
    SymbolKind, Type, Visibility,
};
use rustc_hash::FxHashSet;

use super::{Added, CounterArray, CounterUpdate, Instrumentation};
use crate::HistogramKind;
use crate::format::{Counts, FunctionCounts, FunctionNotes, Notes};

/// The C source of the runtime that saves the counts. Each executable and shared library with
/// instrumented code needs a copy, compiled without instrumentation. `firthcc --coverage` links one in.
pub const RUNTIME_SOURCE: &str = concat!(
    include_str!("../../runtime/system.c"),
    include_str!("../../runtime/counts.c"),
    include_str!("../../runtime/files.c"),
    include_str!("../../runtime/process.c"),
);

/// The symbol that an executable should export, so that the runtimes of the libraries that it loads can find its own.
pub const RUNTIME_EXPORT: &str = "__firth_profile_process_3";

const REGISTER: &str = "__firth_profile_register_3";
const SAVE: &str = "__firth_profile_save";

const UNIT: &str = "__firth_profile_unit";

/// The size of the runtime's `struct unit`. It starts with flags, and then has the address and the size of each part.
const UNIT_SIZE: u64 = 17 * 8;

/// The parts of a unit, in their order.
#[derive(Clone, Copy)]
enum Part {
    Path,
    Blank,
    Arcs,
    Values,
    Callees,
    AllCounters,
    Shares,
}

impl Part {
    fn offset(self) -> u64 {
        8 + self as u64 * 16
    }

    /// The symbol that holds this part of a unit, if it has one.
    fn of(self, unit: &Data) -> Option<Symbol> {
        unit.relocations.iter().find(|relocation| relocation.offset == self.offset()).map(|found| found.symbol)
    }

    /// Makes the data of `symbol` this part of a unit. Parts are set in their order.
    fn set(self, module: &mut Module, unit: Symbol, symbol: Symbol) {
        let size = size_of(module, symbol);
        let unit = module.symbols[unit].data.as_mut().expect("the unit is defined");
        unit.bytes.resize(self.offset() as usize + 8, 0);
        unit.bytes.extend(size.to_le_bytes());
        unit.relocations.push(Relocation::pointer(self.offset(), symbol, 0));
    }
}

/// The runtime adds `factor` times the derived counter `source` to the counter `target`, which may be derived too.
pub struct Share {
    pub source: u32,
    pub target: u32,
    pub factor: i32,
}

/// Before any constructor of the program, whose priorities start at 101.
const PRIORITY: u16 = 100;

/// The functions that end or replace the process without running its destructors.
const LEAVERS: &[&str] = &[
    "abort",
    "__assert_fail",
    "__assert_perror_fail",
    "_exit",
    "_Exit",
    "quick_exit",
    "daemon",
    "execl",
    "execle",
    "execlp",
    "execv",
    "execve",
    "execveat",
    "execvp",
    "execvpe",
    "fexecve",
];

/// Defines the counters, and a constructor that hands the runtime a `struct unit` for them.
pub fn register(module: &mut Module, added: Added, path: &Path, notes: &Notes, options: &Instrumentation) {
    if notes.functions.is_empty() {
        return;
    }
    let path = [path.as_os_str().as_encoded_bytes(), &[0]].concat();
    let blank = blank_counts(notes, options.embed_notes).to_bytes();
    let unit = module.declare_data(UNIT, Linkage::Internal, 8);
    let wishes = u8::from(options.survive_signals) | u8::from(options.update == CounterUpdate::Atomic) << 1;
    module.define_data(unit, Data::new(UNIT_SIZE, vec![wishes]));
    let mut parts = vec![
        (Part::Path, constant(module, "__firth_profile_path", Data::new(path.len() as u64, path))),
        (Part::Blank, constant(module, "__firth_profile_blank", Data::new(blank.len() as u64, blank))),
        (Part::Arcs, added.arcs.define(module)),
    ];
    if let Some((values, callees)) = added.values {
        parts.push((Part::Values, values.define(module)));
        parts.push((Part::Callees, constant(module, "__firth_profile_callees", callees)));
    }
    parts.into_iter().for_each(|(part, symbol)| part.set(module, unit, symbol));

    let register = runtime_function(module, REGISTER);
    let mut body = Function::new(Signature::new::<Type>([], []));
    let mut builder = Builder::new(&mut body);
    let (callee, argument) = (builder.symbol_address(register), builder.symbol_address(unit));
    builder.call(callee, &Signature::new([Type::POINTER], []), Attributes::NONE, &[argument]);
    builder.ret(&[]);
    let constructor = module.declare(SymbolData::new("__firth_profile_start", SymbolKind::Function, Linkage::Internal));
    module.define_function(constructor, body);
    module.constructors.push(Initializer::new(constructor, Some(PRIORITY)));
}

/// The counters of a module that has a unit, unless they have shares already.
pub fn unmerged_counters(module: &Module) -> Option<CounterArray> {
    let unit = module.symbols[module.find(UNIT)?].data.as_ref()?;
    let symbol = Part::Arcs.of(unit).filter(|_| Part::Shares.of(unit).is_none())?;
    Some(CounterArray { symbol, length: (size_of(module, symbol) / 8) as u32 })
}

/// Tells the runtime that the array has grown by derived counters. The shares of each must be together, and after all
/// those that go to it.
pub fn add_shares(module: &mut Module, array: &CounterArray, shares: &[Share]) {
    let Some(unit) = module.find(UNIT) else { return };
    let words = shares.iter().flat_map(|share| [share.source, share.target, share.factor as u32]);
    let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    let parts = [
        (Part::AllCounters, array.define(module)),
        (Part::Shares, constant(module, "__firth_profile_shares", Data::new(bytes.len() as u64, bytes))),
    ];
    parts.into_iter().for_each(|(part, symbol)| part.set(module, unit, symbol));
}

fn size_of(module: &Module, symbol: Symbol) -> u64 {
    module.symbols[symbol].data.as_ref().map_or(0, |data| data.size)
}

/// The counts file of a program that has not run, for the runtime to fill in.
pub fn blank_counts(notes: &Notes, embed_notes: bool) -> Counts {
    let blank = |function: &FunctionNotes| {
        let sites = |kind| function.sites.iter().filter(|(site, _)| site.histograms().contains(&kind)).count();
        let values = HistogramKind::ALL.map(|kind| vec![0; sites(kind) * kind.width()]);
        FunctionCounts {
            key: function.key,
            arcs: vec![0; function.graph.counters()],
            values,
            conditions: vec![0; 2 * function.decisions.len()],
        }
    };
    Counts {
        version: notes.version,
        stamp: notes.stamp,
        written_by_firth: true,
        notes: embed_notes.then(|| notes.clone()),
        functions: notes.functions.iter().map(blank).collect(),
        ..Counts::default()
    }
}

fn constant(module: &mut Module, name: &str, contents: Data) -> Symbol {
    let symbol = module.declare_data(name, Linkage::Internal, 8);
    module.symbols[symbol].read_only = true;
    module.define_data(symbol, contents);
    symbol
}

pub fn runtime_function(module: &mut Module, name: &str) -> Symbol {
    module.find(name).unwrap_or_else(|| {
        let mut data = SymbolData::new(name, SymbolKind::Function, Linkage::External);
        data.visibility = Visibility::Hidden;
        module.declare(data)
    })
}

/// Has the runtime save the counts before each call of one of the [`LEAVERS`].
pub fn save_before_leaving(module: &mut Module) {
    let is_leaver = |(_, data): &(Symbol, &SymbolData)| !data.defined && LEAVERS.contains(&data.name.as_str());
    let leavers: FxHashSet<Symbol> = module.symbols.iter().filter(is_leaver).map(|(symbol, _)| symbol).collect();
    if leavers.is_empty() {
        return;
    }
    let save = runtime_function(module, SAVE);
    for function in module.bodies.values_mut().iter_mut().flatten() {
        Builder::expand(function, |builder, node| {
            if builder.function.callee(node).is_some_and(|callee| leavers.contains(&callee)) {
                let callee = builder.symbol_address(save);
                builder.call(callee, &Signature::new::<Type>([], []), Attributes::NONE, &[]);
            }
            false
        });
    }
}
