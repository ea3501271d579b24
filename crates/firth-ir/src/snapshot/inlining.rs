//! Gives the copy of a callee's body its snapshots: each is that of the call, followed by the callee's own.

use rustc_hash::FxHashMap;

use super::{Binding, Formula, FormulaId, InlinedCall, Inlining, Snapshot, Snapshots};
use crate::internal::*;
use crate::{Function, Handle, Node, Position, Symbol, Table};

/// How deep inlined calls are told apart, and how deep a formula is copied. Both bound a recursion.
const MAX_DEPTH: u32 = 100;

/// Copies only what the callee's nodes still refer to, or the dead part would double with each level of calls.
struct Importer<'a> {
    from: &'a Snapshots,
    to: &'a mut Snapshots,
    copies: &'a Table<Node, Node>,
    args: &'a [Node],
    call: Inlining,
    formulas: FxHashMap<FormulaId, FormulaId>,
    inlinings: FxHashMap<Inlining, Inlining>,
}

#[easy_ext::ext(InlinedCalls)]
pub impl Function {
    /// The positions of the calls through which a node was inlined, innermost first. It takes debug information.
    fn inlined_at(&self, node: Node) -> impl Iterator<Item = Position> {
        self.snapshots().into_iter().flat_map(move |snapshots| {
            let call = move |inlining: Inlining| snapshots.inlinings.get(inlining);
            let innermost = call(snapshots.inlining(self.position_of(node).snapshot()));
            std::iter::successors(innermost, move |inner| call(inner.caller)).map(|call| call.position)
        })
    }

    /// Notes that the nodes from `first` on are the `copies` of those of `callee`, for a call with `args`.
    fn note_inlined_call(
        &mut self,
        (symbol, callee): (Symbol, &Function),
        (position, args): (Position, &[Node]),
        first: usize,
        copies: &Table<Node, Node>,
    ) {
        if self.snapshots.is_none() && callee.snapshots.is_none() {
            return;
        }
        let (to, none) = (&mut **self.snapshots.get_or_insert_default(), Snapshots::default());
        let call = add_call(to, symbol, position, to.inlining(position.snapshot()));
        let mut bindings = to.bindings(position.snapshot()).to_vec();
        for &(declaration, home) in callee.homes.iter().filter(|_| !self.folds) {
            let address = to.formulas.push(Formula::Node(copies[home]));
            bindings.push(Binding { declaration, inlining: call, value: to.formulas.push(Formula::Stored(address)) });
        }
        let (from, outer) = (callee.snapshots().unwrap_or(&none), bindings.len());
        let (formulas, inlinings) = Default::default();
        let mut importer = Importer { from, to, copies, args, call, formulas, inlinings };
        let mut imported: FxHashMap<Snapshot, Snapshot> = FxHashMap::default();
        for node in (first..self.arena.nodes.len()).map(Node::new) {
            let position = &mut self.arena.positions[node];
            if self.arena.nodes[node].op.is_leaf() {
                *position = position.with_snapshot(Snapshot::EMPTY);
                continue;
            }
            let snapshot = *imported.entry(position.snapshot()).or_insert_with(|| {
                bindings.truncate(outer);
                importer.snapshot(position.snapshot(), &mut bindings)
            });
            *position = position.with_snapshot(snapshot);
        }
    }
}

/// A call that lies too deep counts as part of its caller.
fn add_call(to: &mut Snapshots, callee: Symbol, position: Position, caller: Inlining) -> Inlining {
    let depth = to.inlinings.get(caller).map_or(0, |caller| caller.depth + 1);
    if depth == MAX_DEPTH { caller } else { to.inlinings.push(InlinedCall { callee, position, caller, depth }) }
}

impl Importer<'_> {
    /// `bindings` holds those of the call.
    fn snapshot(&mut self, snapshot: Snapshot, bindings: &mut Vec<Binding>) -> Snapshot {
        for &binding in self.from.bindings(snapshot) {
            let value = self.formula(binding.value, MAX_DEPTH);
            if value != FormulaId::UNKNOWN {
                bindings.push(Binding { inlining: self.inlining(binding.inlining), value, ..binding });
            }
        }
        let inlining = self.inlining(self.from.inlining(snapshot));
        self.to.add(inlining, bindings)
    }

    fn inlining(&mut self, old: Inlining) -> Inlining {
        let Some(&InlinedCall { callee, position, caller, .. }) = self.from.inlinings.get(old) else {
            return self.call;
        };
        if let Some(&known) = self.inlinings.get(&old) {
            return known;
        }
        let caller = self.inlining(caller);
        let new = add_call(self.to, callee, position, caller);
        *self.inlinings.entry(old).or_insert(new)
    }

    fn formula(&mut self, old: FormulaId, depth: u32) -> FormulaId {
        if let Some(&known) = self.formulas.get(&old) {
            return known;
        }
        let mut formula = match self.from.formulas[old] {
            Formula::Node(node) => Formula::Node(self.copies[node]),
            Formula::Param(index) => self.args.get(index as usize).map_or(Formula::Unknown, |&arg| Formula::Node(arg)),
            _ if depth == 0 => Formula::Unknown,
            formula => formula,
        };
        formula.parts_mut().for_each(|part| *part = self.formula(*part, depth - 1));
        let new = if formula == Formula::Unknown { FormulaId::UNKNOWN } else { self.to.formulas.push(formula) };
        *self.formulas.entry(old).or_insert(new)
    }
}
