//! A module for one function of another, so that it can be compiled alone.

use rustc_hash::FxHashMap;

use crate::binary::{Renumbering, Stored};
use crate::debug::{DeclarationId, DeclarationKind, TypeId};
use crate::{FileId, Function, Linkage, Module, SlotName, Symbol, SymbolData, SymbolKind};

/// See [`extract`].
pub struct Extract {
    pub module: Module,
    /// The function's own symbol, which has its old name.
    pub function: Symbol,
    /// Each other symbol, after the one of the whole module that it declares.
    pub imports: FxHashMap<Symbol, Symbol>,
}

struct Extractor<'a> {
    whole: &'a Module,
    part: Module,
    imports: FxHashMap<Symbol, Symbol>,
    files: FxHashMap<FileId, FileId>,
}

/// A module that defines `symbol` as `body`, and declares what that uses. Even its uses of itself are imports, so that
/// they reach whatever stands for the function. Those among `inlinable` come with their bodies.
///
/// What the whole module defines gets a number after its name. The time is linear in the bodies, and in the whole
/// module's debug information if that `is_described`.
pub fn extract(whole: &Module, symbol: Symbol, body: &Function, inlinable: &[Symbol], is_described: bool) -> Extract {
    let mut this =
        Extractor { whole, part: Module::new(&whole.name), imports: Default::default(), files: Default::default() };
    let function = this.declare(symbol, whole.symbols[symbol].name.clone());
    this.define(function, body);
    for &callee in inlinable {
        let copy = this.symbol(callee);
        this.part.symbols[copy].linkage = Linkage::InlineOnly;
        whole.body(callee).into_iter().for_each(|body| this.define(copy, body));
    }
    for (name, stand_in) in &whole.symbols.library {
        let entry = (name.clone(), this.symbol(*stand_in));
        this.part.symbols.library.push(entry);
    }
    if is_described {
        let mut debug = whole.debug.clone();
        debug.renumber(&mut this);
        let own = DeclarationKind::Function(this.symbol(symbol));
        for declaration in debug.declarations.values_mut().iter_mut().filter(|declaration| declaration.kind == own) {
            declaration.kind = DeclarationKind::Function(function);
        }
        this.part.debug = debug;
    }
    Extract { module: this.part, function, imports: this.imports }
}

impl Extractor<'_> {
    fn declare(&mut self, old: Symbol, name: String) -> Symbol {
        let old = &self.whole.symbols[old];
        let kind = if old.kind == SymbolKind::Function { SymbolKind::Function } else { SymbolKind::Data };
        let linkage = if old.linkage == Linkage::Weak && !old.defined { Linkage::Weak } else { Linkage::External };
        let &SymbolData { align, attributes, read_only, mut position, .. } = old;
        position.renumber(self);
        let standard = old.standard && !old.defined;
        self.part.declare(SymbolData {
            align,
            attributes,
            read_only,
            standard,
            position,
            ..SymbolData::new(name, kind, linkage)
        })
    }

    fn define(&mut self, symbol: Symbol, body: &Function) {
        let mut body = Function { first_symbol: None, ..body.clone() };
        body.renumber(self);
        self.part.define_function(symbol, body);
    }
}

impl Renumbering for Extractor<'_> {
    fn symbol(&mut self, old: Symbol) -> Symbol {
        if let Some(&known) = self.imports.get(&old) {
            return known;
        }
        let data = &self.whole.symbols[old];
        let name = if data.defined { format!("{}{old}", data.name) } else { data.name.clone() };
        let new = self.declare(old, name);
        self.imports.insert(old, new);
        new
    }

    fn file(&mut self, old: FileId) -> Option<FileId> {
        let path = self.whole.files.get(old)?;
        Some(*self.files.entry(old).or_insert_with(|| self.part.files.push(path.clone())))
    }

    fn ty(&mut self, old: TypeId) -> TypeId {
        old
    }

    fn declaration(&mut self, old: DeclarationId) -> DeclarationId {
        old
    }

    fn slot_name(&mut self, old: SlotName) -> SlotName {
        self.part.slot_names.push(self.whole.slot_names[old].clone())
    }
}
