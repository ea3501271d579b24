//! The names that assembly text uses, and the renaming of local symbols.

use rustc_hash::FxHashSet;

use super::MergeError;
use crate::{Function, Module, Symbol};

/// The text of each `asm` statement that a function has, or once had.
pub fn asm_templates(function: &Function) -> impl Iterator<Item = &str> {
    function.asms.iter().map(|asm| asm.template.as_str())
}

/// Whatever in assembly text or a linker script may be the name of a symbol, each with the text that follows it.
pub fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_.$".contains(letter) || !letter.is_ascii();
    let mut rest = text;
    std::iter::from_fn(move || {
        // A dollar in front marks an immediate operand.
        rest = &rest[rest.find(|letter| letter != '$' && is_in_name(letter))?..];
        let word;
        (word, rest) = rest.split_at(rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len()));
        Some((word, rest))
    })
}

/// Gives a new name to each local symbol that has that of a global one, or of an earlier local one.
pub(super) fn make_unique(module: &mut Module) -> Result<(), MergeError> {
    let (locals, globals): (Vec<Symbol>, Vec<Symbol>) =
        module.symbols.keys().partition(|&it| module.symbols[it].is_local());
    let mut taken: FxHashSet<&str> = globals.iter().map(|&symbol| module.symbols[symbol].name.as_str()).collect();
    let clashing: Vec<Symbol> = locals.into_iter().filter(|&it| !taken.insert(&module.symbols[it].name)).collect();
    if clashing.is_empty() {
        return Ok(());
    }
    let statements = module.functions().flat_map(|(_, function)| asm_templates(function));
    let texts = statements.chain(module.assembly.iter().map(String::as_str));
    let in_assembly: FxHashSet<&str> = texts.flat_map(words).map(|(word, _)| word).collect();
    let mut names = Vec::new();
    for &symbol in &clashing {
        let data = &module.symbols[symbol];
        if data.keep && in_assembly.contains(data.name.as_str()) {
            let message = "is a local name that assembly text uses, and another module has it too".to_owned();
            return Err(MergeError { symbol: data.name.clone(), message });
        }
        let mut name = format!("{}.{}", data.name, crate::Handle::index(symbol));
        while taken.contains(name.as_str()) {
            name.push('_');
        }
        names.push(name);
    }
    clashing.into_iter().zip(names).for_each(|(symbol, name)| module.symbols[symbol].name = name);
    Ok(())
}
