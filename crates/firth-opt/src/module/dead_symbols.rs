//! Removes the functions and data that nothing visible from outside the module can reach.

use firth_ir::{BitSet, Module, Symbol, SymbolData, SymbolKind};

use crate::{Options, Pass};

pub(crate) const PASS: Pass = Pass::of_module("remove-dead-symbols", "removes unused functions and data", run);

fn run(module: &mut Module, _: &Options) {
    if module.symbols.values().iter().all(SymbolData::is_exported) {
        return;
    }
    let mut pending: Vec<Symbol> = module.roots().collect();
    let mut live = BitSet::new(module.symbols.len());
    while let Some(symbol) = pending.pop() {
        if live.insert(symbol) {
            module.for_each_use(symbol, |target, _| pending.push(target));
        }
    }
    for symbol in module.symbols.keys().filter(|&symbol| !live.contains(symbol)) {
        if matches!(module.symbols[symbol].kind, SymbolKind::Function | SymbolKind::Data) {
            module.undefine(symbol);
        }
    }
}
