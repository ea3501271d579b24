//! Making a snapshot from another, with other nodes in its formulas.

use rustc_hash::FxHashMap;

use super::{Binding, Formula, FormulaId, Snapshot, Snapshots};
use crate::{Function, Handle, Node, Variable};

/// How many formulas and nodes are looked at for one variable. It bounds the recursion too.
const FUEL: u32 = 64;

/// How many rewritten formulas are remembered. Snapshots that follow each other share most of theirs.
const MEMO_SIZE: usize = 256;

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

    /// Two substitutions that one rewriter is given do the same to nodes if they have the same number.
    fn number(&self) -> u32 {
        0
    }
}

/// A number, and the fate of each node.
impl<F: Fn(Node) -> Fate> Substitution for (u32, F) {
    fn node(&self, node: Node) -> Fate {
        self.1(node)
    }

    fn number(&self) -> u32 {
        self.0
    }
}

/// Holds a function's snapshots while they are rewritten.
pub(super) struct Rewriter {
    pub snapshots: Box<Snapshots>,
    /// The formulas that it has added.
    added: FxHashMap<Formula, FormulaId>,
    /// Recent formulas without a variable, each with the number of a substitution and what that made of it.
    memo: [(FormulaId, u32, FormulaId); MEMO_SIZE],
    bindings: Vec<Binding>,
    fuel: u32,
    /// Whether the formula at hand has had a variable replaced.
    varies: bool,
}

impl Rewriter {
    /// Lends the function's snapshots, if it has any, to `work`.
    pub fn with(function: &mut Function, work: impl FnOnce(&mut Rewriter, &mut Function)) {
        let Some(snapshots) = function.snapshots.take() else { return };
        let (added, bindings, fuel, varies) = Default::default();
        let memo = [(FormulaId::UNKNOWN, 0, FormulaId::UNKNOWN); MEMO_SIZE];
        let mut rewriter = Rewriter { snapshots, added, memo, bindings, fuel, varies };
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
        let (mut bindings, mut has_changed) = (std::mem::take(&mut self.bindings), false);
        self.snapshots.bindings(old).clone_into(&mut bindings);
        bindings.retain_mut(|binding| {
            let value = self.value(function, binding.value, substitution);
            has_changed |= std::mem::replace(&mut binding.value, value) != value || value == FormulaId::UNKNOWN;
            value != FormulaId::UNKNOWN
        });
        self.bindings = bindings;
        if has_changed { self.snapshots.add(self.snapshots.inlining(old), &self.bindings) } else { old }
    }

    /// Rewrites the whole formula of one variable of the source.
    #[inline]
    fn value(&mut self, function: &Function, old: FormulaId, substitution: &impl Substitution) -> FormulaId {
        if let Formula::Variable(variable) = self.snapshots.formulas[old] {
            return substitution.variable(variable).unwrap_or(old);
        }
        let (place, number) = (old.index() % MEMO_SIZE, substitution.number());
        let (known, known_for, outcome) = self.memo[place];
        if (known, known_for) == (old, number) {
            return outcome;
        }
        (self.fuel, self.varies) = (FUEL, false);
        let new = self.formula(function, old, substitution);
        if !self.varies {
            self.memo[place] = (old, number, new);
        }
        new
    }

    fn formula(&mut self, function: &Function, id: FormulaId, substitution: &impl Substitution) -> FormulaId {
        let old = self.snapshots.formulas[id];
        let mut new = old;
        match old {
            Formula::Unknown => return FormulaId::UNKNOWN,
            Formula::Variable(variable) => {
                let value = substitution.variable(variable);
                self.varies |= value.is_some();
                return value.unwrap_or(id);
            }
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
