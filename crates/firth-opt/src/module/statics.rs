//! Finds the data of a module that are only accessed by name, and among them those that are never written or never
//! read. No pointer can alias the first; the second are constants; and the stores to the last can go.

use firth_ir::analysis::{PointerUse, Roots};
use firth_ir::{BitSet, Function, Module, Node, Symbol, SymbolKind};

use crate::{Level, Options, Pass};

pub(crate) const PASS: Pass = Pass::of_module("analyse-statics", "finds data that no pointer or no store reaches", run);

/// How many bytes of zeros may follow the contents of a datum that becomes a constant.
const MAX_ZEROS: u64 = 64;

#[derive(Default)]
struct Accesses {
    escaped: BitSet<Symbol>,
    read: BitSet<Symbol>,
    written: BitSet<Symbol>,
    /// Each write, after its function and its datum.
    stores: Vec<(Symbol, Symbol, Node)>,
}

fn run(module: &mut Module, _: &Options) {
    if !module.symbols.values().iter().any(|data| data.kind == SymbolKind::Data && data.is_local()) {
        return;
    }
    let mut found = Accesses::default();
    module.roots().for_each(|root| _ = found.escaped.insert(root));
    for symbol in module.symbols.keys() {
        match module.bodies[symbol].as_deref() {
            Some(function) if function.settings.level != Level::O0 => found.scan(symbol, function),
            _ => module.for_each_use(symbol, |target, _| _ = found.escaped.insert(target)),
        }
    }
    let mut unread = BitSet::default();
    for symbol in module.symbols.keys().filter(|&symbol| !found.escaped.contains(symbol)) {
        let data = &mut module.symbols[symbol];
        if data.kind == SymbolKind::Data && data.is_local() && data.section.is_none() {
            data.unaliased = true;
            // A large array of zeros takes no room in the file as long as it is writable.
            let is_bulky = data.data.as_ref().is_none_or(|data| data.size > data.bytes.len() as u64 + MAX_ZEROS);
            data.read_only |= !found.written.contains(symbol) && data.thread_local.is_none() && !is_bulky;
            if !found.read.contains(symbol) {
                unread.insert(symbol);
            }
        }
    }
    // That a datum is marked as unaliased is not enough: since an earlier run, its address may have gone into a phi.
    found.stores.retain(|&(_, target, _)| unread.contains(target));
    for stores in found.stores.chunk_by(|a, b| a.0 == b.0) {
        if let Some(function) = module.bodies[stores[0].0].as_deref_mut() {
            stores.iter().for_each(|&(_, _, store)| function.remove(store));
            function.commit();
        }
    }
}

impl Accesses {
    fn scan(&mut self, symbol: Symbol, function: &Function) {
        Roots::new(function).for_each_use(function, |root, user, how| {
            let Some(target) = function.symbol(root) else { return };
            match how {
                PointerUse::Read if function.access(user).is_plain() => self.read.insert(target),
                PointerUse::Write if function.access(user).is_plain() => {
                    self.stores.push((symbol, target, user));
                    self.written.insert(target)
                }
                _ => self.escaped.insert(target),
            };
        });
    }
}
