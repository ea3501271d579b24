//! Making a snapshot from another, with other nodes in its formulas.

use rustc_hash::FxHashMap;

use super::{Binding, Formula, FormulaId, Snapshot, Snapshots};
use crate::{Function, Node, Variable};

/// How many formulas and nodes are looked at for one variable. It bounds the recursion too.
const FUEL: u32 = 64;

/// What stands for a node in the new snapshot.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Node(Node),
    Variable(Variable),
    /// The same operation, on what stands for its operands.
    Recomputed,
    Unknown,
}

/// Says what changes.
pub(super) trait Substitution {
    fn node(&self, node: Node) -> Fate {
        Fate::Node(node)
    }

    fn variable(&self, _: Variable) -> Option<FormulaId> {
        None
    }
}

impl<F: Fn(Node) -> Fate> Substitution for F {
    fn node(&self, node: Node) -> Fate {
        self(node)
    }
}

/// Holds a function's snapshots while they are rewritten.
pub(super) struct Rewriter {
    pub snapshots: Box<Snapshots>,
    /// The formulas that it has added.
    added: FxHashMap<Formula, FormulaId>,
    bindings: Vec<Binding>,
    fuel: u32,
}

impl Rewriter {
    /// Lends the function's snapshots, if it has any, to `work`.
    pub fn with(function: &mut Function, work: impl FnOnce(&mut Rewriter, &mut Function)) {
        let Some(snapshots) = function.snapshots.take() else { return };
        let mut rewriter = Rewriter { snapshots, added: FxHashMap::default(), bindings: Vec::new(), fuel: 0 };
        work(&mut rewriter, function);
        function.snapshots = Some(rewriter.snapshots);
    }

    pub fn add(&mut self, formula: Formula) -> FormulaId {
        match formula {
            Formula::Unknown | Formula::Stored(FormulaId::UNKNOWN) => FormulaId::UNKNOWN,
            Formula::Piece { value: FormulaId::UNKNOWN, rest, .. } => rest,
            _ => *self.added.entry(formula).or_insert_with(|| self.snapshots.formulas.push(formula)),
        }
    }

    pub fn snapshot(&mut self, function: &Function, old: Snapshot, substitution: &impl Substitution) -> Snapshot {
        self.bindings.clear();
        for index in 0..self.snapshots.bindings(old).len() {
            let binding = self.snapshots.bindings(old)[index];
            self.fuel = FUEL;
            let value = self.formula(function, binding.value, substitution);
            self.bindings.extend((value != FormulaId::UNKNOWN).then_some(Binding { value, ..binding }));
        }
        if self.bindings == self.snapshots.bindings(old) {
            return old;
        }
        self.snapshots.add(self.snapshots.inlining(old), &self.bindings)
    }

    fn formula(&mut self, function: &Function, id: FormulaId, substitution: &impl Substitution) -> FormulaId {
        let old = self.snapshots.formulas[id];
        let mut new = old;
        match old {
            Formula::Unknown => return FormulaId::UNKNOWN,
            Formula::Variable(variable) => return substitution.variable(variable).unwrap_or(id),
            Formula::Node(node) => new = self.node(function, node, substitution),
            _ if self.fuel == 0 => return FormulaId::UNKNOWN,
            _ => {
                self.fuel -= 1;
                new.parts_mut().for_each(|part| *part = self.formula(function, *part, substitution));
            }
        }
        if new == old { id } else { self.add(new) }
    }

    fn node(&mut self, function: &Function, node: Node, substitution: &impl Substitution) -> Formula {
        match substitution.node(node) {
            Fate::Node(node) => Formula::Node(node),
            Fate::Variable(variable) => Formula::Variable(variable),
            Fate::Recomputed if self.fuel > 0 => {
                self.fuel -= 1;
                self.recompute(function, node, substitution)
            }
            Fate::Recomputed | Fate::Unknown => Formula::Unknown,
        }
    }

    fn recompute(&mut self, function: &Function, node: Node, substitution: &impl Substitution) -> Formula {
        let old = function.operands(node);
        let new: smallvec::SmallVec<[Formula; 3]> =
            old.iter().map(|&operand| self.node(function, operand, substitution)).collect();
        if old.iter().zip(&new).all(|(&old, &new)| new == Formula::Node(old)) {
            return Formula::Node(node);
        }
        let (op, from) = (function.op(node), function.ty(old[0]));
        if new.contains(&Formula::Unknown) || !Formula::can_compute(op, from, function.ty(node)) {
            return Formula::Unknown;
        }
        let operands = [0, 1].map(|index| new.get(index).map_or(FormulaId::UNKNOWN, |&operand| self.add(operand)));
        Formula::Operation { op, from, operands }
    }
}
