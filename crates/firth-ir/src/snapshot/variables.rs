//! Finds what each variable of the IR holds at each node, while a commit turns the variables into SSA form.
//!
//! This is the renaming of Cytron and others, but it makes no phi. Where assignments meet and the program has no use
//! for one, the value is unknown.

use super::rewrite::{Rewriter, Substitution};
use super::standing::anchors;
use super::{Formula, FormulaId, Snapshot};
use crate::analysis::{DominatorTree, Frontiers};
use crate::internal::*;
use crate::{BitSet, Block, Function, Lists, Node, Op, Slot, Table, Type, Variable};

/// Each block's nodes in the order of the source, with the floating ones and the assignments.
pub(crate) struct Timeline {
    nodes: Lists<Block, Node>,
    /// The variables that formulas mention.
    watched: BitSet<Variable>,
}

/// The value of each variable, and how to undo that on leaving a subtree of the dominator tree.
struct Values {
    current: Table<Variable, FormulaId>,
    earlier: Vec<(Block, Variable, FormulaId)>,
}

impl Values {
    fn enter(&mut self, block: Block, tree: &DominatorTree) {
        while let Some((_, variable, value)) = self.earlier.pop_if(|entry| !tree.dominates(entry.0, block)) {
            self.current[variable] = value;
        }
    }

    fn assign(&mut self, block: Block, variable: Variable, value: FormulaId) {
        self.earlier.push((block, variable, std::mem::replace(&mut self.current[variable], value)));
    }
}

impl Substitution for Values {
    fn variable(&self, variable: Variable) -> Option<FormulaId> {
        Some(self.current.get(variable).copied().unwrap_or(FormulaId::UNKNOWN))
    }
}

impl Timeline {
    /// The timeline, if any formula mentions a variable. The blocks must still list the assignments.
    pub fn if_needed(function: &Function) -> Option<Timeline> {
        let (mut watched, mut is_needed) = (BitSet::new(function.variables.len()), false);
        for formula in function.snapshots()?.formulas.values() {
            if let Formula::Variable(variable) = *formula {
                is_needed |= watched.insert(variable);
            }
        }
        let anchors = is_needed.then(|| anchors(function))?;
        let floats = |&node: &Node| !function.is_pinned(node) && !function.op(node).is_leaf();
        let pairs = function.nodes().filter(floats).filter_map(|node| Some((anchors[node].1.some()?, node)));
        let before = Lists::from_pairs(function.node_count(), &pairs.collect::<Vec<_>>());
        let nodes = Lists::build(function.blocks.len(), |add| {
            for (block, data) in function.blocks.iter() {
                for node in data.pinned() {
                    before[node].iter().chain([&node]).for_each(|&node| add(block, node));
                }
            }
        });
        Some(Timeline { nodes, watched })
    }

    /// Rewrites every snapshot without variables of the IR. `phis` are those that the program needed.
    pub fn resolve(
        &self,
        function: &mut Function,
        tree: &DominatorTree,
        mut frontiers: Frontiers,
        assignments: &Lists<Variable, (Block, Node)>,
        phis: &[(Variable, Node)],
    ) {
        Rewriter::with(function, |rewriter, function| {
            let (mut joins, mut blocks) = (Vec::new(), Vec::new());
            for variable in function.variables.keys().filter(|&variable| self.watched.contains(variable)) {
                blocks.extend(assignments[variable].iter().map(|&(block, _)| block));
                frontiers.iterate(&mut blocks, |join| joins.push((join, (variable, FormulaId::UNKNOWN))));
            }
            for &(variable, phi) in phis.iter().filter(|&&(variable, _)| self.watched.contains(variable)) {
                joins.push((function.phi_place(phi).0, (variable, rewriter.add(Formula::Node(phi)))));
            }
            let joins = Lists::from_pairs(function.blocks.len(), &joins);
            let current = Table::filled(function.variables.len(), FormulaId::UNKNOWN);
            let mut values = Values { current, earlier: Vec::new() };
            for &block in tree.preorder() {
                values.enter(block, tree);
                joins[block].iter().for_each(|&(variable, value)| values.assign(block, variable, value));
                self.resolve_block(function, block, rewriter, &mut values);
            }
            for formula in rewriter.snapshots.formulas.values_mut() {
                if let Formula::Variable(_) = formula {
                    *formula = Formula::Unknown;
                }
            }
        });
    }

    fn resolve_block(&self, function: &mut Function, block: Block, rewriter: &mut Rewriter, values: &mut Values) {
        // The snapshot that was rewritten last, and what it became.
        let mut latest = (Snapshot::EMPTY, Snapshot::EMPTY);
        for &node in &self.nodes[block] {
            match function.op(node) {
                Op::WriteVariable if self.watched.contains(function.variable(node)) => {
                    let value = rewriter.add(Formula::Node(function.operand(node, 0)));
                    values.assign(block, function.variable(node), value);
                    latest = (Snapshot::EMPTY, Snapshot::EMPTY);
                }
                Op::WriteVariable | Op::ReadVariable | Op::Phi | Op::SlotBegin | Op::SlotEnd => {}
                _ => {
                    let old = function.position_of(node).snapshot();
                    if old != latest.0 {
                        latest = (old, rewriter.snapshot(function, old, values));
                    }
                    function.set_snapshot(node, latest.1);
                }
            }
        }
    }
}

/// The most pieces of a promoted slot that debuggers are told of.
const MAX_PIECES: usize = 32;

#[easy_ext::ext(PromotedSlots)]
pub impl Function {
    /// Notes that variables take the place of slots. `pieces` gives a promoted slot's, each with its offset and type.
    fn note_promoted_slots<P>(&mut self, pieces: impl Fn(Slot) -> Option<P>)
    where
        P: DoubleEndedIterator<Item = (u64, Type, Variable)> + ExactSizeIterator,
    {
        Rewriter::with(self, |rewriter, function| {
            for id in rewriter.snapshots.formulas.keys() {
                let formulas = &rewriter.snapshots.formulas;
                let Formula::Stored(address) = formulas[id] else { continue };
                let Formula::Node(address) = formulas[address] else { continue };
                let Some(slot) = function.slot(address) else { continue };
                let (Some(pieces), Ok(size)) = (pieces(slot), function.slots[slot].size.try_into()) else { continue };
                let first = pieces.take(MAX_PIECES).rev().fold(
                    rewriter.add(Formula::End(size)),
                    |rest, (offset, ty, variable)| {
                        let value = rewriter.add(Formula::Variable(variable));
                        rewriter.add(Formula::Piece { offset: offset as u32, bytes: ty.bytes() as u8, value, rest })
                    },
                );
                rewriter.snapshots.formulas[id] = rewriter.snapshots.formulas[first];
            }
        });
    }
}
