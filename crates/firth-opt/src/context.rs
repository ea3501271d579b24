//! What a pass can see besides its function.

use std::cell::{Cell, OnceCell, RefCell};

use firth_ir::analysis::{AliasAnalysis, ControlFlow, FactCache, Facts, Frequencies, MemoryGraph, homes};
use firth_ir::internal::*;
use firth_ir::{Attributes, Block, Function, Node, Settings, Symbol, Symbols, Table, Target};

use crate::module::Callees;
use crate::{Level, Options, Remark};

/// The surroundings of one function, and its analyses.
///
/// An analysis is built when it is first asked for, and serves every pass until one edits the function. So ask before
/// editing.
pub struct Context<'a> {
    /// The function's own symbol.
    pub symbol: Symbol,
    /// The module's symbols.
    pub symbols: &'a Symbols,
    /// The processor.
    pub target: &'a dyn Target,
    pub(crate) options: &'a Options,
    pub(crate) settings: Settings,
    pub(crate) callees: Option<Callees<'a>>,
    pub(crate) pass: &'static str,
    analyses: Analyses,
    pub(crate) remarks: RefCell<Vec<Remark>>,
    /// Whether the pass that just ran asks for a copy of the function, to be compiled for the target's upgrade.
    pub(crate) wants_second_version: Cell<bool>,
}

#[derive(Default)]
struct Analyses {
    flow: OnceCell<ControlFlow>,
    frequencies: OnceCell<Frequencies>,
    homes: OnceCell<Table<Node, Block>>,
    sizes: OnceCell<Table<Block, u32>>,
    aliases: OnceCell<AliasAnalysis>,
    memory: OnceCell<MemoryGraph>,
    facts: FactCache,
}

impl<'a> Context<'a> {
    pub(crate) fn new(symbol: Symbol, symbols: &'a Symbols, target: &'a dyn Target, options: &'a Options) -> Self {
        let (analyses, remarks) = Default::default();
        Context {
            symbol,
            symbols,
            target,
            options,
            settings: options.settings.clone(),
            callees: None,
            pass: "",
            analyses,
            remarks,
            wants_second_version: Cell::new(false),
        }
    }

    /// Commits a pass's edits, and keeps the analyses that they have left valid.
    pub(crate) fn commit(&mut self, function: &mut Function) {
        let flow = std::mem::take(&mut self.analyses).flow.into_inner();
        function.commit_knowing(flow.as_ref().map(|flow| &flow.cfg));
        self.analyses.flow = flow.filter(|flow| flow.cfg.describes(function)).map(OnceCell::from).unwrap_or_default();
    }

    /// The level of optimization.
    pub fn level(&self) -> Level {
        self.settings.level
    }

    /// Whether small code matters more here than fast code.
    pub fn prefers_size(&self) -> bool {
        self.level() == Level::Os || self.symbols[self.symbol].attributes.has(Attributes::COLD)
    }

    /// Whether the function has any of these attributes.
    pub(crate) fn wishes(&self, attributes: Attributes) -> bool {
        self.symbols[self.symbol].attributes.has(attributes)
    }

    /// The CFG, the dominators and the loops.
    pub fn flow(&self, function: &Function) -> &ControlFlow {
        self.analyses.flow.get_or_init(|| ControlFlow::new(function))
    }

    /// How often each block and edge runs.
    pub fn frequencies(&self, function: &Function) -> &Frequencies {
        self.analyses.frequencies.get_or_init(|| Frequencies::new(function, self.flow(function)))
    }

    /// The block of each pinned node, and for each floating one the first block where its operands are all available.
    pub(crate) fn homes(&self, function: &Function) -> &Table<Node, Block> {
        self.analyses.homes.get_or_init(|| homes(function, &self.flow(function).dominators))
    }

    /// About how many instructions each block takes.
    pub(crate) fn sizes(&self, function: &Function) -> &Table<Block, u32> {
        self.analyses.sizes.get_or_init(|| crate::size::of_blocks(function))
    }

    /// What each value can be at each block.
    pub(crate) fn facts<'f>(&'f self, function: &'f Function) -> Facts<'f> {
        let flow = self.flow(function);
        Facts::new(function, &flow.cfg, &self.analyses.facts).with_branches(flow).with_callees(self.symbols)
    }

    /// Which accesses may touch the same memory.
    pub fn aliases(&self, function: &Function) -> &AliasAnalysis {
        let alone = || AliasAnalysis::new(function, self.symbols, &self.flow(function).cfg);
        self.analyses.memory.get().map_or_else(|| self.analyses.aliases.get_or_init(alone), |graph| &graph.aliases)
    }

    /// The memory graph, with the alias analysis.
    pub fn memory(&self, function: &Function) -> &MemoryGraph {
        self.analyses.memory.get_or_init(|| MemoryGraph::new(function, self.symbols, self.flow(function)))
    }

    /// Tells the user what the pass did at a node.
    pub fn remark(&self, function: &Function, node: Node, message: impl FnOnce() -> String) {
        self.note(function, node, false, message);
    }

    /// Tells the user why the pass could do nothing at a node.
    pub fn missed(&self, function: &Function, node: Node, message: impl FnOnce() -> String) {
        self.note(function, node, true, message);
    }

    fn note(&self, function: &Function, node: Node, missed: bool, message: impl FnOnce() -> String) {
        if self.options.remarks {
            let position = function.position_of(node);
            let remark = Remark { pass: self.pass, function: self.symbol, position, missed, message: message() };
            self.remarks.borrow_mut().push(remark);
        }
    }
}
