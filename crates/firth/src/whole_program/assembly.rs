//! What inline assembly does behind the back of the IR.
//!
//! A statement stays in its own unit, where local names mean what they did. That leaves two dangers: it may use a symbol
//! that looks unused, and it may define one. The first is met by keeping every symbol whose name it holds. A module
//! that may do the second is left out of the whole program.

use std::collections::{HashMap, HashSet};

use firth_ir::link::{asm_templates, words};
use firth_ir::{Attributes, Module, Symbol};

use super::Unit;

/// The directives that define symbols or macros, or read files.
const FAR_REACHING: [&str; 14] = [
    ".globl", ".global", ".weak", ".weakref", ".comm", ".lcomm", ".set", ".equ", ".equiv", ".symver", ".hidden",
    ".macro", ".include", ".incbin",
];

/// Whether the module's assembly is sure to do no more than the IR shows, besides using symbols.
pub(super) fn is_understood(module: &Module) -> bool {
    let mut all = module.functions().flat_map(|(_, function)| asm_templates(function)).flat_map(words);
    let defines = |word: &str, rest: &str| rest.trim_start().starts_with([':', '=']) && module.find(word).is_some();
    module.assembly.is_empty()
        && !all.any(|(word, rest)| FAR_REACHING.contains(&word) || is_name(word) && defines(word, rest))
}

fn is_name(word: &str) -> bool {
    !word.starts_with(|first: char| first.is_ascii_digit())
}

/// Keeps the local symbols that assembly names. Returns the global names that the units use in ways that their IR does
/// not show.
pub(super) fn names_beyond_the_ir(modules: &mut [Module], units: &[Unit<'_>]) -> HashSet<String> {
    let mut names = HashSet::new();
    for (module, unit) in modules.iter_mut().zip(units) {
        let symbols: HashMap<&str, Symbol> = module.symbols.iter().map(|(it, data)| (data.name.as_str(), it)).collect();
        names.extend(unit.references.iter().filter(|&name| !symbols.contains_key(name)).map(|&name| name.to_owned()));
        let (mut kept, mut labelled) = (Vec::new(), Vec::new());
        for (function, body) in module.functions() {
            for (word, rest) in asm_templates(body).flat_map(words).filter(|&(word, _)| is_name(word)) {
                match symbols.get(word).filter(|&&symbol| module.symbols[symbol].is_local()) {
                    Some(&local) => kept.push(local),
                    None if rest.starts_with(':') => labelled.push(function),
                    None => _ = names.insert(word.to_owned()),
                }
            }
        }
        // A label may be the target of another function, and must be defined just once.
        labelled.iter().for_each(|&function| module.symbols[function].attributes |= Attributes::NO_INLINE);
        for symbol in kept.into_iter().chain(labelled) {
            let data = &mut module.symbols[symbol];
            data.keep |= data.defined;
        }
    }
    names
}
