//! Def-use edges between functions: from a symbol to all that use it, and through calls.

use crate::internal::*;
use crate::{Function, Lists, Module, Node, Op, Symbol};

/// One use of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SymbolUse {
    /// This node of this function calls it directly.
    Call(Symbol, Node),
    /// The code or data of this symbol takes its address.
    Address(Symbol),
    /// Something outside the module's code and data may use it.
    Outside,
}

/// The uses of every symbol of a module whose functions are committed. It borrows the module, so it cannot go stale.
#[derive(Debug)]
pub struct ModuleUses<'m> {
    module: &'m Module,
    uses: Lists<Symbol, SymbolUse>,
}

impl<'m> ModuleUses<'m> {
    /// Finds the uses.
    pub fn new(module: &'m Module) -> ModuleUses<'m> {
        let mut pairs: Vec<(Symbol, SymbolUse)> = module.roots().map(|root| (root, SymbolUse::Outside)).collect();
        for user in module.symbols.keys() {
            module.for_each_use(user, |target, call| {
                pairs.push((target, call.map_or(SymbolUse::Address(user), |call| SymbolUse::Call(user, call))));
            });
        }
        ModuleUses { module, uses: Lists::from_pairs(module.symbols.len(), &pairs) }
    }

    /// Every use of a symbol.
    pub fn uses(&self, symbol: Symbol) -> &[SymbolUse] {
        &self.uses[symbol]
    }

    /// The direct calls of a function, each with the function that makes it.
    pub fn calls(&self, callee: Symbol) -> impl Iterator<Item = (Symbol, &'m Function, Node)> {
        self.uses[callee].iter().filter_map(|&entry| match entry {
            SymbolUse::Call(caller, call) => Some((caller, self.module.bodies[caller].as_deref()?, call)),
            _ => None,
        })
    }

    /// Whether a function is defined here, and only used by direct calls that have its own signature.
    pub fn knows_all_calls(&self, callee: Symbol) -> bool {
        self.module.bodies[callee].as_deref().is_some_and(|body| {
            let agreeing =
                self.calls(callee).filter(|&(_, caller, call)| *caller.call_signature(call) == body.signature);
            agreeing.count() == self.uses[callee].len()
        })
    }

    /// What the direct calls pass for one of a function's parameters.
    pub fn arguments(&self, callee: Symbol, index: usize) -> impl Iterator<Item = (Symbol, &'m Function, Node)> {
        self.calls(callee)
            .filter_map(move |(symbol, caller, call)| Some((symbol, caller, *caller.operands(call).get(index + 1)?)))
    }

    /// The node, if it uses one, for a parameter of the function that a direct call reaches.
    pub fn parameter(&self, caller: &Function, call: Node, index: usize) -> Option<Node> {
        let callee = self.module.bodies[caller.callee(call)?].as_deref()?;
        callee.nodes().find(|&node| callee.op(node) == Op::Param && callee.node(node).payload == index as u64)
    }

    /// The terminators by which a function returns to its [`ModuleUses::calls`].
    pub fn returns(&self, callee: Symbol) -> impl Iterator<Item = Node> {
        self.module.bodies[callee].iter().flat_map(|body| {
            body.blocks.values().iter().map(|block| block.terminator).filter(|&node| body.op(node) == Op::Return)
        })
    }
}
