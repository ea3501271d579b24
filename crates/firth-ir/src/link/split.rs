//! Takes a merged module apart into its units, once it has been optimized as a whole.
//!
//! Each part defines the symbols of its unit, in their order. What it uses of the others it declares, with all that is
//! known about them: so a part is the whole input of its own compilation. Say that `get` was inlined into another unit:
//!
//! ```text
//! a.c:  static int count;  int get(void) { return count; }     a:  internal count;  hidden count.lto.0 = count
//! b.c:  int main(void) { return get(); }                       b:  main: load count.lto.0
//! ```
//!
//! A local symbol keeps its name and stays local, and the other units reach it through a hidden alias.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::{MergeError, Source, names};
use crate::binary::{Renumbering, Stored};
use crate::debug::{DeclarationId, DeclarationKind, TypeId};
use crate::{
    BitSet, Data, FileId, Function, Handle, Initializer, Linkage, Lists, Module, Op, Position, SlotName, Symbol,
    SymbolData, SymbolKind, Table, Visibility,
};

/// The largest constant whose contents the other units are told.
const MAX_COPIED_BYTES: usize = 1024;

/// The units of `whole`. The local symbols in `unique` have names that no other unit has, and need no alias. Where
/// `has_positions` does not hold, a part leaves those out, so that it stays the same when lines move.
pub fn split(
    mut whole: Module,
    sources: &[Source],
    unique: &BitSet<Symbol>,
    has_positions: impl Fn(usize) -> bool,
) -> Result<Vec<Module>, MergeError> {
    for symbol in whole.symbols.keys() {
        let data = &mut whole.symbols[symbol];
        if data.linkage == Linkage::InlineOnly {
            data.linkage = Linkage::External;
            whole.undefine(symbol);
        }
    }
    let aliased = share_symbols(&mut whole, unique);
    let defined = whole.symbols.iter().filter(|(_, data)| data.defined);
    let mut members = vec![Vec::new(); sources.len()];
    defined.for_each(|(symbol, data)| members[data.unit as usize].push(symbol));
    let mut bodies = take(&mut whole.bodies);
    let mut contents: Table<Symbol, _> = whole.symbols.values_mut().iter_mut().map(take_contents).collect();
    let shared = Whole::new(&whole, aliased);
    let parts = sources.iter().zip(members).enumerate().map(|(unit, (source, members))| {
        let mut part = Part::new(&shared, unit, source, &members, has_positions(unit));
        members.iter().for_each(|&symbol| part.define(symbol, bodies[symbol].take(), contents[symbol].take()));
        if part.has_positions {
            part.module.debug.macros = part.moved(source.macros.clone());
        }
        part.finish(&members)
    });
    parts.collect()
}

/// Lets the units see each other's symbols. Returns those that need an alias for it.
fn share_symbols(whole: &mut Module, unique: &BitSet<Symbol>) -> BitSet<Symbol> {
    let mut shared = BitSet::new(whole.symbols.len());
    for (user, data) in whole.symbols.iter() {
        whole.for_each_use(user, |symbol, _| _ = whole.symbols[symbol].unit != data.unit && shared.insert(symbol));
    }
    let mut aliased = BitSet::new(whole.symbols.len());
    for symbol in whole.symbols.keys() {
        let is_in_program = whole.symbols.is_final(symbol) && whole.symbols.binds_locally(symbol);
        let data = &mut whole.symbols[symbol];
        data.is_in_program = is_in_program;
        if shared.contains(symbol) && data.is_local() && data.defined {
            if unique.contains(symbol) {
                (data.linkage, data.visibility) = (Linkage::External, Visibility::Hidden);
            } else {
                aliased.insert(symbol);
            }
        }
    }
    aliased
}

/// Takes a datum's contents, and leaves what the other units are told of them.
fn take_contents(data: &mut SymbolData) -> Option<Data> {
    let contents = data.data.take()?;
    let bytes = if is_copied(data, &contents) { contents.bytes.clone() } else { Vec::new() };
    data.defined = is_copied(data, &contents);
    data.data = Some(Data::new(contents.size, bytes));
    Some(contents)
}

fn is_copied(data: &SymbolData, contents: &Data) -> bool {
    data.read_only && contents.relocations.is_empty() && contents.bytes.len() <= MAX_COPIED_BYTES
}

fn alias_name(data: &SymbolData) -> String {
    // The assembler keeps no symbol whose name starts with `.L`.
    format!("{}.lto.{}", data.name.trim_start_matches('.'), data.unit)
}

/// What the parts are made from.
struct Whole<'a> {
    module: &'a Module,
    aliased: BitSet<Symbol>,
    /// The outermost declaration around each one, and all that lie in each of those, itself included.
    roots: Table<DeclarationId, DeclarationId>,
    trees: Lists<DeclarationId, DeclarationId>,
    functions: FxHashMap<Symbol, DeclarationId>,
    originals: FxHashMap<Symbol, Symbol>,
}

impl<'a> Whole<'a> {
    fn new(module: &'a Module, aliased: BitSet<Symbol>) -> Whole<'a> {
        let (mut roots, mut functions) = (Table::new(), FxHashMap::default());
        for (id, declaration) in module.debug.declarations.iter() {
            roots.push(roots.get(declaration.parent).copied().unwrap_or(id));
            if let DeclarationKind::Function(symbol) = declaration.kind {
                functions.entry(symbol).or_insert(id);
            }
        }
        let trees = Lists::grouped(roots.len(), roots.keys().map(|id| (roots[id], id)));
        Whole { module, aliased, roots, trees, functions, originals: module.debug.copies.iter().copied().collect() }
    }

    /// A symbol as a unit sees it that does not define it.
    fn declaration(&self, symbol: Symbol) -> SymbolData {
        let original = &self.module.symbols[symbol];
        let mut data = SymbolData { keep: false, retain: false, position: Position::NONE, unit: 0, ..original.clone() };
        if self.aliased.contains(symbol) {
            (data.name, data.linkage, data.visibility) = (alias_name(original), Linkage::External, Visibility::Hidden);
        }
        if data.kind == SymbolKind::Label {
            (data.kind, data.defined) = (SymbolKind::Data, false);
        }
        let is_final = data.is_in_program || self.module.symbols.is_final(symbol);
        if is_final && !data.is_local() && !matches!(data.kind, SymbolKind::Alias(_)) {
            data.linkage = Linkage::InlineOnly;
        } else {
            (data.defined, data.data) = (false, None);
            if data.linkage == Linkage::Common {
                data.linkage = Linkage::External;
            }
        }
        data
    }
}

/// The old numbers of one kind in the order of the new ones, which are given out on first use.
struct Numbering<K> {
    old: Vec<K>,
    new: FxHashMap<K, K>,
}

impl<K: Handle + std::hash::Hash> Numbering<K> {
    fn starting_with(first: impl IntoIterator<Item = K>) -> Self {
        let mut numbering = Numbering { old: Vec::new(), new: FxHashMap::default() };
        first.into_iter().for_each(|old| _ = numbering.of(old));
        numbering
    }

    fn of(&mut self, old: K) -> K {
        *self.new.entry(old).or_insert_with(|| {
            self.old.push(old);
            K::new(self.old.len() - 1)
        })
    }
}

/// One unit on its way out of the whole.
struct Part<'a> {
    whole: &'a Whole<'a>,
    unit: usize,
    module: Module,
    has_positions: bool,
    symbols: Numbering<Symbol>,
    types: Numbering<TypeId>,
    declarations: Numbering<DeclarationId>,
    files: Numbering<FileId>,
}

impl Renumbering for Part<'_> {
    fn symbol(&mut self, old: Symbol) -> Symbol {
        self.symbols.of(old)
    }

    fn file(&mut self, old: FileId) -> Option<FileId> {
        self.has_positions.then(|| self.files.of(old))
    }

    fn ty(&mut self, old: TypeId) -> TypeId {
        self.types.of(old)
    }

    /// A function's declarations come all together, since their order has a meaning.
    fn declaration(&mut self, old: DeclarationId) -> DeclarationId {
        if !self.declarations.new.contains_key(&old) {
            self.whole.trees[self.whole.roots[old]].iter().for_each(|&member| _ = self.declarations.of(member));
        }
        self.declarations.of(old)
    }

    fn slot_name(&mut self, old: SlotName) -> SlotName {
        self.module.slot_names.push(self.whole.module.slot_names[old].clone())
    }
}

impl<'a> Part<'a> {
    fn new(whole: &'a Whole<'a>, unit: usize, source: &Source, members: &[Symbol], has_positions: bool) -> Part<'a> {
        let mut module = Module::new(&source.name);
        module.symbols.relocation_model = whole.module.symbols.relocation_model;
        Part {
            whole,
            unit,
            module,
            has_positions,
            symbols: Numbering::starting_with(members.iter().copied()),
            types: Numbering::starting_with(source.types.clone().map(TypeId::new)),
            declarations: Numbering::starting_with(source.declarations.clone().map(DeclarationId::new)),
            files: Numbering::starting_with([]),
        }
    }

    fn moved<T: Stored>(&mut self, mut value: T) -> T {
        value.renumber(self);
        value
    }

    /// Adds the next of the unit's own symbols.
    fn define(&mut self, symbol: Symbol, body: Option<Box<Function>>, data: Option<Data>) {
        let own = SymbolData { defined: true, data, unit: 0, ..self.whole.module.symbols[symbol].clone() };
        let own = self.moved(own);
        let new = self.module.declare(own);
        let Some(body) = body else { return };
        let inlined = body.snapshots.iter().flat_map(|snapshots| snapshots.inlinings.values());
        inlined.map(|call| call.callee).chain([symbol]).for_each(|function| self.describe(function));
        // An error about one of these must still name its line.
        let may_fail = || body.nodes().any(|node| matches!(body.op(node), Op::Asm | Op::Complain));
        let usual = self.has_positions;
        self.has_positions = usual || may_fail();
        self.module.bodies[new] = Some(self.moved(body));
        self.has_positions = usual;
    }

    /// Brings along what debuggers are told of a function.
    fn describe(&mut self, function: Symbol) {
        let source = std::iter::successors(Some(function), |copy| self.whole.originals.get(copy).copied()).last();
        let Some(&declaration) = source.and_then(|source| self.whole.functions.get(&source)) else { return };
        self.declaration(declaration);
        let copy = self.moved(source.filter(|&source| source != function).map(|source| (function, source)));
        self.module.debug.copies.extend(copy);
    }

    fn finish(mut self, members: &[Symbol]) -> Result<Module, MergeError> {
        let whole = self.whole.module;
        self.module.constructors = self.initializers(&whole.constructors);
        self.module.destructors = self.initializers(&whole.destructors);
        while self.add_missing() {}
        self.module.files = self.files.old.iter().map(|&file| whole.files[file].clone()).collect();
        for &symbol in members.iter().filter(|&&symbol| self.whole.aliased.contains(symbol)) {
            let (name, kind) = (alias_name(&whole.symbols[symbol]), SymbolKind::Alias(self.symbols.of(symbol)));
            let alias = SymbolData::new(name, kind, Linkage::External);
            self.module.declare(SymbolData { visibility: Visibility::Hidden, ..alias });
        }
        names::make_unique(&mut self.module)?;
        Ok(self.module)
    }

    fn initializers(&mut self, all: &[Initializer]) -> Vec<Initializer> {
        let is_own = |entry: &&Initializer| self.whole.module.symbols[entry.function].unit as usize == self.unit;
        let own = all.iter().filter(is_own).copied().collect();
        self.moved(own)
    }

    /// Adds one entry that has a number but is not yet in its table, which may give numbers to others.
    fn add_missing(&mut self) -> bool {
        let debug = &self.whole.module.debug;
        if let Some(&old) = self.symbols.old.get(self.module.symbols.len()) {
            let data = self.moved(self.whole.declaration(old));
            self.module.declare(data);
        } else if let Some(&old) = self.declarations.old.get(self.module.debug.declarations.len()) {
            let declaration = self.moved(debug.declarations[old].clone());
            self.module.debug.declarations.push(declaration);
        } else if let Some(&old) = self.types.old.get(self.module.debug.types.len()) {
            let ty = self.moved(debug.types[old].clone());
            self.module.debug.types.push(ty);
        } else {
            return false;
        }
        true
    }
}
