//! What ties an instrumented module to the runtime.

use std::path::Path;

use firth_ir::{
    Attributes, Builder, Data, Function, Initializer, Linkage, Module, Relocation, Signature, Symbol, SymbolData,
    SymbolKind, Type, Visibility,
};
use rustc_hash::FxHashSet;

use super::{Added, CounterArray, Instrumentation};
use crate::HistogramKind;
use crate::format::{Counts, FunctionCounts, FunctionNotes, Notes};

/// The C source of the runtime that saves the counts. Each executable and shared library with
/// instrumented code needs a copy, compiled without instrumentation. `firthcc --coverage` links one in.
pub const RUNTIME_SOURCE: &str = include_str!("../../runtime/profile.c");

/// The symbol that an executable should export, so that the runtimes of the libraries that it loads can find its own.
pub const RUNTIME_EXPORT: &str = "__firth_profile_process_2";

const REGISTER: &str = "__firth_profile_register_2";
const SAVE: &str = "__firth_profile_save";

/// The size of the runtime's `struct unit`.
const UNIT_SIZE: u64 = 13 * 8;

/// Before any constructor of the program, whose priorities start at 101.
const PRIORITY: u16 = 100;

/// The functions that end or replace the process without running its destructors.
const LEAVERS: &[&str] = &[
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
    let zeros = |module: &mut Module, array: CounterArray| {
        module.define_data(array.symbol, Data::new(u64::from(array.length) * 8, Vec::new()));
        (array.symbol, u64::from(array.length) * 8)
    };
    let mut parts = vec![
        constant(module, "__firth_profile_path", Data::new(path.len() as u64, path)),
        constant(module, "__firth_profile_blank", Data::new(blank.len() as u64, blank)),
        zeros(module, added.arcs),
    ];
    if let Some((values, callees)) = added.values {
        parts.extend([zeros(module, values), constant(module, "__firth_profile_callees", callees)]);
    }

    // The flag comes first, and then the address and the size of each part. All else starts as zero.
    let words = [options.survive_signals.into()].into_iter().chain(parts.iter().flat_map(|&(_, size)| [0, size]));
    let mut contents = Data::new(UNIT_SIZE, words.flat_map(u64::to_le_bytes).collect());
    contents.relocations =
        (0..).zip(parts).map(|(index, (to, _))| Relocation::pointer(8 + index * 16, to, 0)).collect();
    let unit = module.declare(SymbolData::new("__firth_profile_unit", SymbolKind::Data, Linkage::Internal));
    module.symbols[unit].align = 8;
    module.define_data(unit, contents);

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

/// The counts file of a program that has not run, for the runtime to fill in.
pub fn blank_counts(notes: &Notes, embed_notes: bool) -> Counts {
    let blank = |function: &FunctionNotes| {
        let sites = |kind| function.sites.iter().filter(|(site, _)| site.histograms().contains(&kind)).count();
        let values = HistogramKind::ALL.map(|kind| vec![0; sites(kind) * kind.width()]);
        FunctionCounts { key: function.key, arcs: vec![0; function.graph.counters()], values }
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

/// Defines a constant, and gives its size too.
fn constant(module: &mut Module, name: &str, contents: Data) -> (Symbol, u64) {
    let (symbol, size) = (module.declare(SymbolData::new(name, SymbolKind::Data, Linkage::Internal)), contents.size);
    (module.symbols[symbol].read_only, module.symbols[symbol].align) = (true, 8);
    module.define_data(symbol, contents);
    (symbol, size)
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
