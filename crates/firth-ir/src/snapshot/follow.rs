//! Carries the formulas over a commit.
//!
//! A node that has died is computed from its operands where a debugger can do that. A variable in memory is given up
//! if a write to it has been removed or delayed, since the memory then no longer says what the source would.

use super::{Formula, FormulaId, Snapshots};
use crate::eval::evaluate;
use crate::graph::Arena;
use crate::{BitSet, Flags, Function, Node, Op, Table};

/// How long a chain of dead nodes is followed.
const MAX_DEPTH: u32 = 24;

impl Function {
    /// Called before a pinned node gets other contents.
    #[inline]
    pub(crate) fn note_lost_write(&mut self, node: Node) {
        if let Some(snapshots) = &mut self.snapshots
            && matches!(self.arena.nodes[node].op, Op::Store | Op::Copy | Op::Move | Op::Fill)
        {
            snapshots.lost_writes.push(self.arena.nodes[node].operand(0));
        }
    }

    /// `copies` gives the new node for each node of the `old` arena that is alive.
    pub(crate) fn follow_commit(&mut self, old: &Arena, copies: &Table<Node, Node>) {
        let Some(snapshots) = self.snapshots.as_deref_mut() else { return };
        snapshots.stands_for = Table::new();
        give_up_stale_memory(snapshots, old);
        let mut replaced_params: Vec<Option<Node>> = Vec::new();
        for node in old.replacements.keys().filter(|&node| old.nodes[node].op == Op::Param) {
            let index = old.nodes[node].payload as usize;
            if old.resolve(node) != node && !old.nodes[node].is_pinned() {
                replaced_params.resize(replaced_params.len().max(index + 1), None);
                replaced_params[index] = Some(node);
            }
        }
        let ids = snapshots.formulas.keys();
        let mut follower = Follower { old, new: &self.arena, copies, snapshots, salvaged: Table::new() };
        for id in ids {
            let node = match follower.snapshots.formulas[id] {
                Formula::Node(node) => Some(node),
                Formula::Param(index) => replaced_params.get(index as usize).copied().flatten(),
                _ => None,
            };
            if let Some(node) = node {
                follower.snapshots.formulas[id] = follower.follow(node, MAX_DEPTH);
            }
        }
    }
}

fn give_up_stale_memory(snapshots: &mut Snapshots, old: &Arena) {
    if snapshots.lost_writes.is_empty() {
        return;
    }
    // Any address that a lost write was computed from is marked once, so the walks are linear together.
    let mut stale = BitSet::new(old.nodes.len());
    while let Some(address) = snapshots.lost_writes.pop().map(|address| old.resolve(address)) {
        let data = &old.nodes[address];
        match (stale.insert(address), data.op) {
            (true, Op::PtrAdd | Op::Freeze | Op::Bounded) => snapshots.lost_writes.push(data.operand(0)),
            (true, Op::Select) => snapshots.lost_writes.extend([data.operand(1), data.operand(2)]),
            _ => {}
        }
    }
    for id in snapshots.formulas.keys() {
        if let Formula::Stored(address) = snapshots.formulas[id]
            && matches!(snapshots.formulas[address], Formula::Node(node) if stale.contains(old.resolve(node)))
        {
            snapshots.formulas[id] = Formula::Unknown;
        }
    }
}

struct Follower<'a> {
    old: &'a Arena,
    new: &'a Arena,
    copies: &'a Table<Node, Node>,
    snapshots: &'a mut Snapshots,
    /// The new formula for each old node that is an operand of a dead one.
    salvaged: Table<Node, FormulaId>,
}

impl Follower<'_> {
    fn follow(&mut self, node: Node, depth: u32) -> Formula {
        let node = self.old.resolve(node);
        let data = &self.old.nodes[node];
        if let Some(copy) = self.copies[node].some() {
            return Formula::of_leaf(&self.new.nodes[copy]).unwrap_or(Formula::Node(copy));
        }
        match self.old.operands(node) {
            [] => Formula::of_leaf(data).unwrap_or(Formula::Unknown),
            operands @ ([_] | [_, _]) if depth > 0 && !data.is_pinned() => self.salvage(node, operands, depth - 1),
            _ => Formula::Unknown,
        }
    }

    fn salvage(&mut self, node: Node, old_operands: &[Node], depth: u32) -> Formula {
        let (data, from) = (&self.old.nodes[node], self.old.nodes[old_operands[0]].ty);
        let mut operands = [FormulaId::UNKNOWN; 2];
        let mut constants = smallvec::SmallVec::<[_; 2]>::new();
        for (&old, new) in old_operands.iter().zip(&mut operands) {
            *new = self.operand(old, depth);
            match self.snapshots.formulas[*new] {
                Formula::Unknown => return Formula::Unknown,
                Formula::Constant(ty, bits) => constants.push((ty, bits)),
                _ => {}
            }
        }
        if constants.len() == old_operands.len() && data.op != Op::IsConstant {
            let outcome = evaluate(data.op, Flags::NONE, data.ty, &constants, data.payload);
            outcome.bits().map_or(Formula::Unknown, |bits| Formula::Constant(data.ty, bits))
        } else if Formula::can_compute(data.op, from, data.ty) {
            Formula::Operation { op: data.op, from, operands }
        } else {
            Formula::Unknown
        }
    }

    fn operand(&mut self, node: Node, depth: u32) -> FormulaId {
        if let Some(known) = self.salvaged.get(node).and_then(|known| known.some()) {
            return known;
        }
        let id = match self.follow(node, depth) {
            Formula::Unknown => FormulaId::UNKNOWN,
            formula => self.snapshots.formulas.push(formula),
        };
        self.salvaged.set(node, id, FormulaId::NONE);
        id
    }
}
