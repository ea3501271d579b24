//! What a debugger should see at each node of optimized code: the inlined calls, and the values of the variables.
//!
//! With debug information, each node's position refers to a [`Snapshot`] of the source program just before the node:
//! the inlined call that it lies in, and a [`Formula`] for each variable whose value is known there. This is the frame
//! state of a just-in-time compiler (Hölzle, Chambers and Ungar, "Debugging optimized code with dynamic
//! deoptimization", PLDI 1992), but its references are weak.
//!
//! So no block lists anything for debuggers, and passes need not know of them. Nothing is kept alive and no decision
//! is swayed. And since a snapshot stands on its own, deleting or moving code cannot leave a variable with a stale
//! value, as it can where assignments are marked.
//!
//! For `int sum = a + b; f(); return a;`, the call's snapshot says `sum = %2`. No node uses `%2`, so the commit drops it,
//! and the formula takes over its definition:
//!
//! ```text
//! %2 = add %a, %b
//! call @f      {a = %a, sum = %2}      =>      call @f      {a = %a, sum = add(%a, %b)}
//! ```
//!
//! A debugger then shows `sum` for as long as some register or slot still holds `%a` and `%b`.
//!
//! | module | keeps snapshots true through |
//! |---|---|
//! | `variables` | the construction of SSA form, and the promotion of slots |
//! | `follow` | a commit, in which nodes are renumbered or die |
//! | `regions` | the copying of blocks |
//! | `inlining` | the copying of a callee |
//! | `standing` | code motion, after which a node may run where its snapshot does not hold |
//!
//! A snapshot and a formula both have a bounded size, so all this is linear in the size of the function.

mod follow;
pub(crate) mod inlining;
pub(crate) mod regions;
mod rewrite;
mod standing;
pub(crate) mod variables;

use std::ops::Range;

pub use rewrite::Fate;
pub(crate) use standing::Origins;
pub use standing::Standing;
pub(crate) use variables::Timeline;

use crate::debug::{DeclarationId, Storage};
use crate::internal::*;
use crate::{Function, Handle, Node, NodeData, Op, Position, Symbol, Table, Type, Variable};

/// The most variables in one snapshot. Beyond that the outermost go.
const MAX_BINDINGS: usize = 128;

crate::handle! {
    /// The state of the source program at some nodes of a function.
    pub Snapshot, "snapshot"
}

crate::handle! {
    /// A call that was inlined into a function. [`Inlining::NONE`] stands for the function itself.
    pub Inlining, "inlining"
}

crate::handle! {
    /// A [`Formula`] of a function.
    pub FormulaId, "formula"
}

impl Snapshot {
    /// In the function itself, with no variable known.
    pub const EMPTY: Snapshot = Snapshot(0);
}

impl FormulaId {
    /// Stands for [`Formula::Unknown`].
    pub const UNKNOWN: FormulaId = FormulaId(0);
}

/// What became of a call that was inlined.
#[derive(Clone, Copy, Debug)]
pub struct InlinedCall {
    pub callee: Symbol,
    /// Where the call stood.
    pub position: Position,
    /// The inlined call that it stood in, which comes earlier in the table.
    pub caller: Inlining,
    /// How many inlined calls it stood in.
    pub(crate) depth: u32,
}

/// How to find a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    Unknown,
    /// A node's value.
    Node(Node),
    /// What a leaf was that has died.
    Constant(Type, u128),
    Symbol(Symbol),
    Param(u32),
    /// An operation on one or two integers of the type `from`.
    Operation {
        op: Op,
        from: Type,
        operands: [FormulaId; 2],
    },
    /// What lies in memory at an address.
    Stored(FormulaId),
    /// So many bytes at an offset in a variable, and its pieces further on.
    Piece {
        offset: u32,
        bytes: u8,
        value: FormulaId,
        rest: FormulaId,
    },
    /// Follows the last piece of a variable of this size.
    End(u32),
    /// What a variable of the IR holds at the node. The next commit finds out.
    Variable(Variable),
}

impl Formula {
    /// What a leaf means even without its node.
    pub fn of_leaf(data: &NodeData) -> Option<Formula> {
        match data.op {
            Op::Const => Some(Formula::Constant(data.ty, data.constant()?)),
            Op::Symbol => Some(Formula::Symbol(Symbol::new(data.payload as usize))),
            Op::Param => Some(Formula::Param(data.payload as u32)),
            Op::Undef => Some(Formula::Unknown),
            _ => None,
        }
    }

    /// Whether a debugger can compute `op`, from operands of the type `from` to a result of the type `to`.
    pub fn can_compute(op: Op, from: Type, to: Type) -> bool {
        use Op::*;
        let is_arithmetic = matches!(op, Add | PtrAdd | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Freeze);
        (is_arithmetic || matches!(op, ZeroExtend | SignExtend | Truncate | Eq | Ne | SLt | SLe))
            && (to != Type::Bool || matches!(op, And | Or | Xor | Freeze) || op.is_test())
            && [from, to].iter().all(|ty| ty.is_int() && ty.bits() <= 64)
    }

    /// The formulas that it is made of.
    fn parts_mut(&mut self) -> impl Iterator<Item = &mut FormulaId> {
        let parts = match self {
            Formula::Operation { operands: [first, second], .. }
            | Formula::Piece { value: first, rest: second, .. } => [Some(first), Some(second)],
            Formula::Stored(address) => [Some(address), None],
            _ => [None, None],
        };
        parts.into_iter().flatten()
    }
}

/// The value of one variable of the source, in the function itself or in a call that was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub declaration: DeclarationId,
    pub inlining: Inlining,
    pub value: FormulaId,
}

#[derive(Clone, Debug)]
pub(crate) struct SnapshotData {
    pub(crate) inlining: Inlining,
    /// A range of [`Snapshots::bindings`], with the variables of the callers first.
    pub(crate) bindings: Range<u32>,
}

/// The snapshots of one function.
#[derive(Clone, Debug)]
pub struct Snapshots {
    pub formulas: Table<FormulaId, Formula>,
    pub inlinings: Table<Inlining, InlinedCall>,
    /// The parameters, as the function receives them.
    pub entry: Snapshot,
    pub(crate) table: Table<Snapshot, SnapshotData>,
    pub(crate) bindings: Vec<Binding>,
    /// For a node that was made since the last commit, the older one whose place in the source's order it has.
    pub(crate) stands_for: Table<Node, Node>,
    /// The addresses of the writes that were taken away since the last commit.
    pub(crate) lost_writes: Vec<Node>,
}

impl Default for Snapshots {
    fn default() -> Snapshots {
        Snapshots {
            formulas: vec![Formula::Unknown].into(),
            inlinings: Table::new(),
            entry: Snapshot::EMPTY,
            table: vec![SnapshotData { inlining: Inlining::NONE, bindings: 0..0 }].into(),
            bindings: Vec::new(),
            stands_for: Table::new(),
            lost_writes: Vec::new(),
        }
    }
}

impl Snapshots {
    /// The inlined call that a snapshot lies in.
    pub fn inlining(&self, snapshot: Snapshot) -> Inlining {
        self.table.get(snapshot).map_or(Inlining::NONE, |data| data.inlining)
    }

    /// The variables of a snapshot, those of the callers included.
    pub fn bindings(&self, snapshot: Snapshot) -> &[Binding] {
        let range = self.table.get(snapshot).map_or(0..0, |data| data.bindings.clone());
        &self.bindings[range.start as usize..range.end as usize]
    }

    /// Adds a snapshot, unless it equals the latest.
    fn add(&mut self, inlining: Inlining, bindings: &[Binding]) -> Snapshot {
        let bindings = &bindings[bindings.len().saturating_sub(MAX_BINDINGS)..];
        let latest = Snapshot::new(self.table.len() - 1);
        if self.inlining(latest) == inlining && self.bindings(latest) == bindings {
            return latest;
        }
        let start = self.bindings.len() as u32;
        self.bindings.extend_from_slice(bindings);
        self.table.push(SnapshotData { inlining, bindings: start..self.bindings.len() as u32 })
    }

    fn extend(&mut self, outer: Snapshot, declaration: DeclarationId, value: Formula) -> Snapshot {
        let mut bindings = self.bindings(outer).to_vec();
        bindings.retain(|binding| binding.declaration != declaration);
        bindings.push(Binding { declaration, inlining: Inlining::NONE, value: self.formulas.push(value) });
        self.add(Inlining::NONE, &bindings)
    }

    /// The node whose number gives the place of `node` in the order of the source.
    fn time_of(&self, node: Node) -> Node {
        self.stands_for.get(node).and_then(|older| older.some()).unwrap_or(node)
    }
}

impl Function {
    pub(crate) fn forget_stand_ins(&mut self) {
        self.snapshots.iter_mut().for_each(|snapshots| snapshots.stands_for.truncate(self.arena.nodes.len()));
    }

    /// The snapshot `outer` with one more variable.
    pub(crate) fn bind(&mut self, outer: Snapshot, declaration: DeclarationId, storage: Storage) -> Snapshot {
        let snapshots = self.snapshots.get_or_insert_default();
        let value = match storage {
            Storage::Variable(variable) => Formula::Variable(variable),
            Storage::Memory(address) => Formula::Stored(snapshots.formulas.push(Formula::Node(address))),
            Storage::Indirect(variable) => Formula::Stored(snapshots.formulas.push(Formula::Variable(variable))),
        };
        snapshots.extend(outer, declaration, value)
    }

    pub(crate) fn bind_on_entry(&mut self, declaration: DeclarationId, value: Node) {
        let snapshots = self.snapshots.get_or_insert_default();
        snapshots.entry = snapshots.extend(snapshots.entry, declaration, Formula::Node(value));
    }

    fn set_snapshot(&mut self, node: Node, snapshot: Snapshot) {
        self.arena.positions[node] = self.position_of(node).with_snapshot(snapshot);
    }
}

#[easy_ext::ext(SnapshotAccess)]
pub impl Function {
    /// Each value and slot address that holds a variable of the source somewhere, with that variable.
    fn source_variables(&self) -> Vec<(Node, DeclarationId)> {
        let Some(snapshots) = self.snapshots() else { return Vec::new() };
        let in_use: std::collections::BTreeSet<Snapshot> =
            self.nodes().map(|node| self.position_of(node).snapshot()).collect();
        let holder = |binding: &Binding| {
            let formula = match snapshots.formulas[binding.value] {
                Formula::Stored(address) => snapshots.formulas[address],
                formula => formula,
            };
            let Formula::Node(node) = formula else { return None };
            let is_stored = formula != snapshots.formulas[binding.value];
            (is_stored == (self.op(node) == Op::SlotAddress)).then_some((node, binding.declaration))
        };
        let mut pairs: Vec<_> =
            in_use.into_iter().flat_map(|snapshot| snapshots.bindings(snapshot)).filter_map(holder).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    /// The snapshots, if the function has debug information.
    fn snapshots(&self) -> Option<&Snapshots> {
        self.snapshots.as_deref()
    }

    /// From now on keeps track of inlined calls and of code motion, even if no variable is bound.
    fn keep_snapshots(&mut self) {
        self.snapshots.get_or_insert_default();
    }

    /// Notes that new nodes take the place of `older` in the order of the source.
    #[inline]
    fn note_stand_ins(&mut self, nodes: impl IntoIterator<Item = Node>, older: Node) {
        if let Some(snapshots) = &mut self.snapshots {
            let time = snapshots.time_of(older);
            nodes.into_iter().for_each(|node| snapshots.stands_for.set(node, time, Node::NONE));
        }
    }
}
