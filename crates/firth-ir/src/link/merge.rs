//! Moves the contents of several modules into one.

use std::mem::take;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::MergeError;
use super::resolve::resolve;
use crate::binary::{Renumbering, Stored};
use crate::debug::{DeclarationId, MacroStep, TypeId};
use crate::{BitSet, FileId, Handle, Module, SlotName, Symbol, SymbolData, Table};

/// What a merged module has from one of its units.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub(super) types: Range<usize>,
    pub(super) declarations: Range<usize>,
    pub(super) macros: Vec<MacroStep>,
}

/// The numbers that one module's contents get.
struct Numbers {
    symbols: Table<Symbol, Symbol>,
    files: Table<FileId, FileId>,
    first_type: usize,
    first_declaration: usize,
    first_slot_name: usize,
}

impl Renumbering for Numbers {
    fn symbol(&mut self, old: Symbol) -> Symbol {
        self.symbols[old]
    }

    fn file(&mut self, old: FileId) -> Option<FileId> {
        self.files.get(old).copied()
    }

    fn ty(&mut self, old: TypeId) -> TypeId {
        TypeId::new(self.first_type + old.index())
    }

    fn declaration(&mut self, old: DeclarationId) -> DeclarationId {
        DeclarationId::new(self.first_declaration + old.index())
    }

    fn slot_name(&mut self, old: SlotName) -> SlotName {
        SlotName::new(self.first_slot_name + old.index())
    }
}

/// One module in which each of `modules` is a unit. Local symbols keep their names, even where those clash.
pub fn merge(mut modules: Vec<Module>) -> Result<(Module, Vec<Source>), MergeError> {
    let losers = resolve(&mut modules)?;
    let mut lost = vec![BitSet::default(); modules.len()];
    losers.iter().for_each(|&((index, symbol), _)| _ = lost[index].insert(symbol));
    let (mut tables, mut fresh) = (Vec::<Table<Symbol, Symbol>>::new(), (0..).map(Symbol::new));
    for (module, lost) in modules.iter().zip(&lost) {
        let number = |symbol| if lost.contains(symbol) { None } else { fresh.next() };
        tables.push(module.symbols.keys().map(number).map(|number| number.unwrap_or(Symbol::NONE)).collect());
    }
    for (loser, winner) in losers {
        tables[loser.0][loser.1] = tables[winner.0][winner.1];
    }

    let mut merger = Merger::default();
    if let Some(first) = modules.first() {
        merger.whole.name.clone_from(&first.name);
        merger.whole.symbols.relocation_model = first.symbols.relocation_model;
    }
    for ((module, symbols), lost) in modules.into_iter().zip(tables).zip(&lost) {
        merger.add(module, symbols, lost)?;
    }
    Ok((merger.whole, merger.sources))
}

#[derive(Default)]
struct Merger {
    whole: Module,
    sources: Vec<Source>,
    files: FxHashMap<String, FileId>,
}

impl Merger {
    fn add(
        &mut self,
        mut module: Module,
        symbols: Table<Symbol, Symbol>,
        lost: &BitSet<Symbol>,
    ) -> Result<(), MergeError> {
        let whole = &mut self.whole;
        let file = |path: &String| *self.files.entry(path.clone()).or_insert_with(|| whole.files.push(path.clone()));
        let files = module.files.values().iter().map(file).collect();
        let (first_type, first_declaration) = (whole.debug.types.len(), whole.debug.declarations.len());
        let first_slot_name = whole.slot_names.len();
        module.renumber(&mut Numbers { symbols, files, first_type, first_declaration, first_slot_name });

        let unit = self.sources.len() as u32;
        for (symbol, data) in module.symbols.table.into_entries().filter(|entry| !lost.contains(entry.0)) {
            let new = whole.declare(SymbolData { unit, ..data });
            whole.bodies[new] = module.bodies[symbol].take();
        }
        for (name, symbol) in module.symbols.library {
            match whole.symbols.library_symbol(&name) {
                None => whole.symbols.library.push((name, symbol)),
                Some(known) if known == symbol => {}
                Some(_) => {
                    let message = format!("stands for another symbol in '{}' than before", module.name);
                    return Err(MergeError { symbol: name, message });
                }
            }
        }
        whole.slot_names.append(module.slot_names);
        whole.debug.types.append(module.debug.types);
        whole.debug.declarations.append(module.debug.declarations);
        whole.debug.copies.append(&mut module.debug.copies);
        whole.assembly.append(&mut module.assembly);
        whole.constructors.append(&mut module.constructors);
        whole.destructors.append(&mut module.destructors);
        whole.required.append(&mut module.required);
        whole.misuse = take(&mut whole.misuse).or(module.misuse);
        let (types, declarations) =
            (first_type..whole.debug.types.len(), first_declaration..whole.debug.declarations.len());
        self.sources.push(Source { name: module.name, types, declarations, macros: module.debug.macros });
        Ok(())
    }
}
