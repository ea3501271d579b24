//! Modules: the symbols of one object file, with their code and data.

use std::ops::{Deref, DerefMut};

use crate::brand::{Brand, Branded};
use crate::internal::*;
use crate::{Attributes, FileId, Function, Node, Op, Position, Table};

crate::brand::branded_handle! {
    /// A function, a datum, an alias or a label of a [`Module`].
    pub Symbol, "@"
}

/// Who can see a symbol, and who may define it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Like `Internal`, but with no entry in the symbol table, and an address that need not be unique.
    Private,
    /// This module alone.
    Internal,
    /// Every module; one of them defines it.
    External,
    /// Every module; another's definition wins, and with none at all its address is null.
    Weak,
    /// Zeroed data that the linker merges with that of the same name.
    Common,
    /// Defined elsewhere; the body here only serves for inlining.
    InlineOnly,
}

/// ELF's visibility.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// A shared library exports it, and another definition may be interposed.
    #[default]
    Default,
    /// A shared library exports it, but always uses its own definition.
    Protected,
    /// Only the executable or library that holds it can name it.
    Hidden,
}

/// The most general way in which thread-local data may have to be reached. The back end may choose a cheaper one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum TlsModel {
    /// It may lie in any library, even one that is loaded later.
    GlobalDynamic,
    /// It lies in this library, which may be loaded later.
    LocalDynamic,
    /// It lies in the executable, or in a library that is loaded at the start.
    InitialExec,
    /// It lies in the executable, as this code does.
    LocalExec,
}

/// What the module will be linked into.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    /// An executable at a fixed address.
    Static,
    /// A position-independent executable.
    #[default]
    Pie,
    /// A shared library, whose exported symbols may be interposed.
    Pic,
}

/// An address within data, filled in when linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relocation {
    /// Where it goes.
    pub offset: u64,
    /// Whose address.
    pub symbol: Symbol,
    /// What is added to it.
    pub addend: i64,
    /// A label of the same function whose address is subtracted.
    pub minus: Option<Symbol>,
    /// How many bytes it takes: eight, unless it is a difference.
    pub size: u8,
}

impl Relocation {
    /// A pointer to `symbol + addend` at `offset`.
    pub fn pointer(offset: u64, symbol: Symbol, addend: i64) -> Relocation {
        Relocation { offset, symbol, addend, minus: None, size: 8 }
    }
}

/// The contents of a datum.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Data {
    /// The size in bytes.
    pub size: u64,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Addresses within it, by rising offset.
    pub relocations: Vec<Relocation>,
}

impl Data {
    /// `size` bytes that start with `bytes` and go on with zeros.
    pub fn new(size: u64, bytes: Vec<u8>) -> Data {
        Data { size, bytes, relocations: Vec::new() }
    }
}

/// What a symbol names.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolKind {
    /// Code.
    Function,
    /// Data.
    Data,
    /// Another name for a symbol that this module defines.
    Alias(Symbol),
    /// A block whose address is taken: see [`Function::labels`].
    Label,
}

/// All that is known about a symbol, except a function's body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SymbolData {
    /// The name that the linker sees. Names are unique within a module.
    pub name: String,
    /// What it names.
    pub kind: SymbolKind,
    /// Who can see it.
    pub linkage: Linkage,
    /// Whether a shared library exports it.
    pub visibility: Visibility,
    /// Whether this module defines it.
    pub defined: bool,
    /// Whether any definition that is interposed for this one does the same. Then the module's own calls go straight
    /// to it, and may be inlined. IR text does not keep this.
    pub trusted: bool,
    /// Whether it stays, as it is, though nothing visible refers to it.
    pub keep: bool,
    /// Whether the linker keeps it when it drops the sections that nothing refers to.
    pub retain: bool,
    /// The section, if not the usual one.
    pub section: Option<String>,
    /// The alignment in bytes.
    pub align: u32,
    /// For a function, its attributes.
    pub attributes: Attributes,
    /// For a function, whether it is the C library's function of this name, so that what that does may be assumed.
    pub standard: bool,
    /// For a function, what optimization has found out about its calls.
    pub summary: Option<Box<crate::analysis::CallSummary>>,
    /// For data, whether it is never written.
    pub read_only: bool,
    /// For data, whether it is only ever accessed by its name, and never through a pointer from elsewhere.
    pub unaliased: bool,
    /// For thread-local data, its model.
    pub thread_local: Option<TlsModel>,
    /// For data that is defined here, its contents.
    pub data: Option<Data>,
    /// Where it is declared.
    pub position: Position,
    /// While a whole program is optimized, the number of the module that it came from.
    pub unit: u32,
    /// Whether the link is known to take its definition from the same executable or library, and for good.
    pub is_in_program: bool,
}

impl SymbolData {
    /// A declaration with default properties.
    pub fn new(name: impl Into<String>, kind: SymbolKind, linkage: Linkage) -> SymbolData {
        SymbolData {
            name: name.into(),
            defined: matches!(kind, SymbolKind::Alias(_) | SymbolKind::Label),
            kind,
            linkage,
            visibility: Visibility::Default,
            trusted: false,
            keep: false,
            retain: false,
            section: None,
            align: 1,
            attributes: Attributes::NONE,
            standard: false,
            summary: None,
            read_only: false,
            unaliased: false,
            thread_local: None,
            data: None,
            position: Position::NONE,
            unit: 0,
            is_in_program: false,
        }
    }

    /// Whether another module may rely on a definition here.
    pub fn is_exported(&self) -> bool {
        !self.is_local() && self.linkage != Linkage::InlineOnly
    }

    /// Whether no other module can name it.
    pub fn is_local(&self) -> bool {
        matches!(self.linkage, Linkage::Private | Linkage::Internal)
    }
}

/// The symbols of a module: the part that all threads share while functions are compiled.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    pub(crate) table: Table<Symbol, SymbolData>,
    /// What the module will be linked into.
    pub relocation_model: RelocationModel,
    /// The symbols that stand for functions of the C library or the compiler's runtime library, such as the `memset`
    /// that a `fill` may call, each with that function's usual name. Any other is found under its usual name, by the
    /// linker or the JIT: a symbol that is local to the module is never taken for it.
    pub library: Vec<(String, Symbol)>,
    pub(crate) brand: Brand,
}

impl Symbols {
    /// The functions of the C library that operations may become calls of.
    pub const LIBRARY_FUNCTIONS: [&str; 7] = ["memcpy", "memmove", "memset", "fma", "fmaf", "fmal", "fmaf128"];

    /// The symbol that [`Symbols::library`] gives for a function.
    pub fn library_symbol(&self, name: &str) -> Option<Symbol> {
        self.library.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    /// Whether calls of the library's function `name` may reach `symbol`.
    pub fn stands_for(&self, symbol: Symbol, name: &str) -> bool {
        self.library_symbol(name).map_or(self[symbol].name == name && !self[symbol].is_local(), |given| given == symbol)
    }

    /// What is known of a symbol, unless it is another module's.
    pub(crate) fn own(&self, symbol: Symbol) -> Option<&SymbolData> {
        self.get(symbol).filter(|_| self.brand.admits(symbol.brand()))
    }

    /// Whether the symbol is sure to lie in the same executable or library, so that code can reach it directly.
    pub fn binds_locally(&self, symbol: Symbol) -> bool {
        let data = &self[symbol];
        let defined = data.defined && data.linkage != Linkage::InlineOnly;
        let may_be_null = data.linkage == Linkage::Weak && !defined;
        data.is_local()
            || data.is_in_program
            || (data.visibility != Visibility::Default && !may_be_null)
            || (defined && self.relocation_model != RelocationModel::Pic)
    }

    /// Whether the definition here is, or is as good as, the one that the program will use.
    pub fn is_final(&self, symbol: Symbol) -> bool {
        let data = &self[symbol];
        match data.linkage {
            Linkage::Weak | Linkage::Common => false,
            Linkage::InlineOnly => data.defined,
            _ if data.trusted || data.attributes.has(Attributes::INLINE_HINT) => data.defined,
            _ => data.defined && self.binds_locally(symbol),
        }
    }
}

impl Deref for Symbols {
    type Target = Table<Symbol, SymbolData>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

impl DerefMut for Symbols {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.table
    }
}

/// A function that runs before or after `main`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Initializer {
    /// The function.
    pub function: Symbol,
    /// Constructors run by rising priority and destructors by falling; none counts as highest.
    pub priority: Option<u16>,
}

impl Initializer {
    /// An entry for [`Module::constructors`] or [`Module::destructors`].
    pub fn new(function: Symbol, priority: Option<u16>) -> Initializer {
        Initializer { function, priority }
    }
}

/// What becomes one object file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// The name of the main source file.
    pub name: String,
    /// The symbols.
    pub symbols: Symbols,
    /// The body of each symbol that is a defined function. It has an entry for every symbol.
    pub bodies: Table<Symbol, Option<Box<Function>>>,
    /// The paths that positions refer to.
    pub files: Table<FileId, String>,
    /// The names of slots, as `name:line`, for sanitizers' reports. IR text does not keep them.
    pub slot_names: Table<crate::SlotName, String>,
    /// Assembly text outside any function.
    pub assembly: Vec<String>,
    /// What runs before `main`.
    pub constructors: Vec<Initializer>,
    /// What runs at exit.
    pub destructors: Vec<Initializer>,
    /// Declarations that the object names even if nothing refers to them, so that the linker takes what defines them.
    /// IR text does not keep them.
    pub required: Vec<Symbol>,
    /// The source's names and types, for debuggers.
    pub debug: crate::debug::DebugInfo,
    /// The first definition that was refused, for the verifier to report: the symbol's name, and the reason.
    pub(crate) misuse: Option<(Option<String>, String)>,
}

impl Module {
    /// An empty module.
    pub fn new(name: impl Into<String>) -> Module {
        Module { name: name.into(), ..Module::default() }
    }

    /// Adds a symbol.
    pub fn declare(&mut self, data: SymbolData) -> Symbol {
        self.bodies.push(None);
        self.symbols.push(data).branded(self.symbols.brand)
    }

    /// Adds a function's symbol. Unless it gets a body, the linker or the JIT must find it elsewhere.
    pub fn declare_function(&mut self, name: impl Into<String>, linkage: Linkage) -> Symbol {
        self.declare(SymbolData::new(name, SymbolKind::Function, linkage))
    }

    /// Adds a datum's symbol. Unless it gets contents, the linker or the JIT must find it elsewhere.
    pub fn declare_data(&mut self, name: impl Into<String>, linkage: Linkage, align: u32) -> Symbol {
        self.declare(SymbolData { align, ..SymbolData::new(name, SymbolKind::Data, linkage) })
    }

    /// Gives a function its body.
    pub fn define_function(&mut self, symbol: Symbol, mut body: Function) {
        if !self.start_definition(symbol) {
            return;
        }
        if self.symbols[symbol].attributes.has(Attributes::ROUNDING_MATH) {
            body.follow_rounding_mode();
        }
        self.bodies[symbol] = Some(Box::new(body));
    }

    /// Gives a datum its contents.
    pub fn define_data(&mut self, symbol: Symbol, data: Data) {
        if self.start_definition(symbol) {
            self.symbols[symbol].data = Some(data);
        }
    }

    /// Marks a symbol as defined, or notes why it cannot be.
    fn start_definition(&mut self, symbol: Symbol) -> bool {
        let misuse = match self.symbols.own(symbol) {
            None => (None, format!("{symbol} is given a definition, but is a symbol of another module")),
            Some(data) if data.data.is_some() || self.body(symbol).is_some() => {
                (Some(data.name.clone()), "it is defined twice".to_owned())
            }
            Some(_) => {
                self.symbols[symbol].defined = true;
                return true;
            }
        };
        self.misuse.get_or_insert(misuse);
        false
    }

    /// Turns a definition into a declaration. A declaration that nothing refers to is not emitted.
    pub fn undefine(&mut self, symbol: Symbol) {
        self.bodies[symbol] = None;
        self.symbols[symbol].data = None;
        self.symbols[symbol].defined = false;
    }

    /// The symbol of this name, by linear search.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        self.symbols.iter().find(|(_, data)| data.name == name).map(|(symbol, _)| symbol)
    }

    /// The symbols that something outside the module's functions and data may refer to.
    pub fn roots(&self) -> impl Iterator<Item = Symbol> {
        let is_root = |data: &SymbolData| data.keep || data.is_exported() || matches!(data.kind, SymbolKind::Alias(_));
        let initializers = self.constructors.iter().chain(&self.destructors).map(|entry| entry.function);
        let called = initializers.chain(self.symbols.library.iter().map(|entry| entry.1));
        self.symbols.iter().filter(move |(_, data)| is_root(data)).map(|(symbol, _)| symbol).chain(called)
    }

    /// Reports each operand, edge argument and relocation in a symbol's definition that names a symbol; with the call,
    /// if it is one's callee.
    pub fn for_each_use(&self, symbol: Symbol, mut report: impl FnMut(Symbol, Option<Node>)) {
        let data = &self.symbols[symbol];
        if let SymbolKind::Alias(target) = data.kind {
            report(target, None);
        }
        data.data.iter().flat_map(|data| &data.relocations).for_each(|relocation| report(relocation.symbol, None));
        let Some(function) = self.bodies[symbol].as_deref() else { return };
        for node in function.nodes() {
            for (index, &operand) in function.operands(node).iter().enumerate() {
                if let Some(target) = function.symbol(operand) {
                    report(target, (index == 0 && function.op(node) == Op::Call).then_some(node));
                }
            }
        }
        function.edge_args().filter_map(|arg| function.symbol(arg)).for_each(|target| report(target, None));
    }

    /// A function's body, if it has one.
    pub fn body(&self, symbol: Symbol) -> Option<&Function> {
        self.bodies.get(symbol)?.as_deref()
    }

    /// Every function that has a body.
    pub fn functions(&self) -> impl Iterator<Item = (Symbol, &Function)> {
        self.bodies.iter().filter_map(|(symbol, body)| Some((symbol, body.as_deref()?)))
    }
}
