//! The order in which functions are simplified: in waves, each after the callees that it might inline.

use std::cmp::Reverse;

use firth_ir::{Attributes, BitSet, Function, Module, Symbol, Table};

use super::effects;
use super::inline::Summary;
use crate::Level;

/// A function with more nodes than this is only inlined into its one caller, or when it must be. Its other callers do
/// not wait for it, which breaks cycles of calls where that costs least.
const LARGE: usize = 600;
/// The same for a function that a profile shows to be hot.
const LARGE_IF_HOT: usize = 3000;

/// What is known about the functions whose turn is over.
pub(crate) struct BottomUp {
    /// How many operands and relocations refer to each symbol. A root has one more.
    references: Table<Symbol, u32>,
    summaries: Table<Symbol, Option<Summary>>,
    /// What the current wave referred to when it began.
    former_references: Vec<Symbol>,
}

impl BottomUp {
    /// Whether any function has something to tell its callers.
    pub(crate) fn matters(module: &Module) -> bool {
        module.functions().any(|(symbol, body)| {
            body.settings.level != Level::O0 || module.symbols[symbol].attributes.has(Attributes::ALWAYS_INLINE)
        })
    }

    pub(crate) fn new(module: &Module) -> (BottomUp, Vec<Vec<Symbol>>) {
        let count = module.symbols.len();
        let mut references = Table::filled(count, 0);
        module.roots().for_each(|root| references[root] += 1);
        let mut targets: Table<Symbol, Vec<Symbol>> = Table::filled(count, Vec::new());
        for symbol in module.symbols.keys() {
            module.for_each_use(symbol, |target, _| {
                references[target] += 1;
                targets[symbol].push(target);
            });
        }
        let is_awaited = |&symbol: &Symbol| {
            let must_inline = module.symbols[symbol].attributes.has(Attributes::ALWAYS_INLINE);
            let is_hot = module.symbols[symbol].attributes.has(Attributes::HOT);
            let large = if is_hot { LARGE_IF_HOT } else { LARGE };
            let is_small = |body: &Function| body.node_count() <= large || references[symbol] == 1 || must_inline;
            module.bodies[symbol].as_deref().is_some_and(is_small)
        };
        for (symbol, _) in module.symbols.iter().filter(|(_, data)| !data.attributes.has(Attributes::FLATTEN)) {
            targets[symbol].retain(is_awaited);
        }
        let order = BottomUp { references, summaries: Table::filled(count, None), former_references: Vec::new() };
        (order, waves(module, &targets))
    }

    pub(crate) fn begin_wave(&mut self, module: &Module, wave: &[Symbol]) {
        for &symbol in wave {
            module.for_each_use(symbol, |target, _| self.former_references.push(target));
        }
    }

    /// Sums up the wave's functions for their callers, and frees those that it has inlined for the last time.
    pub(crate) fn end_wave(&mut self, module: &mut Module, wave: &[Symbol]) {
        for &symbol in wave {
            module.for_each_use(symbol, |target, _| self.references[target] += 1);
            let data = &module.symbols[symbol];
            let is_trusted = module.symbols.is_final(symbol) && !data.attributes.has(Attributes::OPAQUE);
            let must_inline = data.attributes.has(Attributes::ALWAYS_INLINE);
            let has_users = self.references[symbol] > u32::from(data.is_exported());
            let Some(body) = module.bodies[symbol].as_deref().filter(|_| has_users) else { continue };
            if must_inline || (is_trusted && body.settings.level != Level::O0) {
                self.summaries[symbol] = Summary::new(body, data.attributes);
            }
            if is_trusted && body.settings.level != Level::O0 {
                let (attributes, summary) = effects::infer(body, &module.symbols);
                module.symbols[symbol].attributes |= attributes;
                module.symbols[symbol].summary = summary.map(Box::new);
            }
        }
        while let Some(target) = self.former_references.pop() {
            self.references[target] -= 1;
            if self.references[target] == 0 && self.summaries[target].take().is_some() {
                module.for_each_use(target, |next, _| self.former_references.push(next));
                module.undefine(target);
            }
        }
    }
}

/// A depth-first search puts each function one wave after the last of its targets, but for those that close a cycle.
fn waves(module: &Module, targets: &Table<Symbol, Vec<Symbol>>) -> Vec<Vec<Symbol>> {
    let mut starts: Vec<(Symbol, &Function)> = module.functions().collect();
    starts.sort_by_key(|(_, body)| Reverse(body.node_count()));
    let mut waves: Vec<Vec<Symbol>> = Vec::new();
    let mut waves_up_to: Table<Symbol, usize> = Table::filled(targets.len(), 0);
    let mut seen = BitSet::new(targets.len());
    let mut stack = Vec::new();
    for (start, _) in starts {
        stack.extend(seen.insert(start).then(|| (start, targets[start].iter())));
        while let Some((symbol, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| seen.insert(next)) {
                stack.push((next, targets[next].iter()));
                continue;
            }
            let wave = targets[*symbol].iter().map(|&target| waves_up_to[target]).max().unwrap_or(0);
            waves.resize(waves.len().max(wave + 1), Vec::new());
            waves[wave].push(*symbol);
            waves_up_to[*symbol] = wave + 1;
            stack.pop();
        }
    }
    waves
}

/// The finished functions, as a caller sees them.
#[derive(Clone, Copy)]
pub(crate) struct Callees<'a> {
    module: &'a Module,
    order: &'a BottomUp,
}

impl<'a> Callees<'a> {
    pub(crate) fn new(module: &'a Module, order: &'a BottomUp) -> Callees<'a> {
        Callees { module, order }
    }

    /// The body of a function that can be inlined, and its summary.
    pub(super) fn get(self, symbol: Symbol) -> Option<(&'a Function, &'a Summary)> {
        Some((self.module.bodies[symbol].as_deref()?, self.order.summaries[symbol].as_ref()?))
    }

    /// How often the module refers to a symbol; one more if other modules can.
    pub(super) fn references(self, symbol: Symbol) -> u32 {
        self.order.references[symbol]
    }
}
