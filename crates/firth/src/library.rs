//! Keeps a module's own symbols apart from the functions of the C library that compiled code calls.

use firth_codegen::compiled::{CompiledFunction, Referent};
use firth_ir::{Linkage, Module, Symbol, SymbolKind, Symbols, Type};

/// In memory, even what a module exports does not take the place of a library's function. The names of the module are
/// no longer unique afterwards.
pub fn bind_to_process(module: &mut Module) {
    for name in Symbols::LIBRARY_FUNCTIONS {
        let is_taken = module.find(name).is_some_and(|symbol| module.symbols[symbol].defined);
        if is_taken && module.symbols.library_symbol(name).is_none() {
            let symbol = module.declare_function(name, Linkage::External);
            module.symbols.library.push((name.to_owned(), symbol));
        }
    }
}

/// Assembly text has one meaning for a name, so a local symbol gives way to a function that the code calls.
pub fn rename_namesakes<'a>(module: &mut Module, functions: impl Iterator<Item = &'a CompiledFunction>) {
    let mut called = Vec::new();
    for relocation in functions.flat_map(|function| &function.relocations) {
        if let Referent::Runtime(name) = relocation.referent
            && !called.contains(&name)
        {
            called.push(name);
        }
    }
    called.retain(|name| module.symbols.library_symbol(name).is_none());
    for name in called {
        if let Some(namesake) = module.find(name).filter(|&symbol| module.symbols[symbol].is_local()) {
            let mut names = (0..).map(|number| format!("{name}.local.{number}"));
            module.symbols[namesake].name = names.find(|name| module.find(name).is_none()).expect("they never end");
        }
    }
}

/// A definition that the linker would take for `memcpy`, `memmove` or `memset`, and that cannot be called as one.
pub fn impostor(module: &Module) -> Option<Symbol> {
    let takes_three_words = |symbol| {
        let types =
            module.body(symbol).map(|body| body.signature.params.iter().map(|param| param.ty()).collect::<Vec<_>>());
        types.is_none_or(|types| matches!(types[..], [Type::POINTER, second, Type::I64] if second.is_int()))
    };
    ["memcpy", "memmove", "memset"].into_iter().find_map(|name| {
        let symbol = module.find(name).filter(|&symbol| module.symbols.stands_for(symbol, name))?;
        let data = &module.symbols[symbol];
        (data.defined && (data.kind == SymbolKind::Data || !takes_three_words(symbol))).then_some(symbol)
    })
}
