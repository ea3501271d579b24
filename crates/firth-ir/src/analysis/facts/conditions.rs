//! What the branches on the way to a block say about values there.
//!
//! Each condition is filed under the values that it concerns, and a query reads a bounded number of them.

use smallvec::SmallVec;

use super::bounds::Relations;
use crate::analysis::{ControlFlow, DominatorTree, EdgeRef};
use crate::internal::*;
use crate::{BitSet, Block, Function, Handle, Lists, Node, Op, Switches, Type};

/// How many of the nearest conditions on a value a query looks at.
const MAX_CONDITIONS: usize = 24;
/// How deep `and` and `or` are taken apart.
const MAX_DEPTH: u32 = 3;

/// No memory lies within this distance of address zero.
const NULL_PAGE: i64 = 4096;

/// Something that holds beyond an edge or an access.
#[derive(Clone, Copy, Debug)]
pub(super) enum Condition {
    /// A `bool` has this value.
    Truth(Node, bool),
    /// An integer lies between these, read as unsigned.
    Within(Node, u64, u64),
    /// Memory has been accessed just above this address.
    Accessed(Node),
}

impl Condition {
    /// Reports the values that it says something about.
    pub(super) fn for_each_subject(self, function: &Function, mut report: impl FnMut(Node)) {
        match self {
            Condition::Truth(test, _) if is_comparison(function, test) => {
                let &[left, right] = function.operands(test) else { return };
                if function.op(left) != Op::Const {
                    report(left);
                }
                if function.op(right) != Op::Const {
                    report(right);
                } else if let Some((inner, _)) = with_constant(function, left, &[Op::Add, Op::And]) {
                    report(inner);
                }
            }
            Condition::Truth(value, _) | Condition::Within(value, ..) | Condition::Accessed(value) => report(value),
        }
    }
}

/// Where a query stands.
#[derive(Clone, Copy)]
pub(super) struct Viewpoint<'a> {
    pub block: Block,
    /// Whether the block's own nodes have run.
    pub is_at_end: bool,
    /// What holds because it stands on one of the block's edges.
    pub further: &'a [Condition],
}

impl<'a> Viewpoint<'a> {
    pub fn start_of(block: Block) -> Viewpoint<'a> {
        Viewpoint { block, is_at_end: false, further: &[] }
    }

    pub fn end_of(block: Block, further: &'a [Condition]) -> Viewpoint<'a> {
        Viewpoint { block, is_at_end: true, further }
    }
}

/// What taking an edge proves.
pub(super) fn of_edge(function: &Function, edge: EdgeRef) -> SmallVec<[Condition; 4]> {
    let (data, mut found) = (&function.blocks[edge.from], SmallVec::new());
    match function.op(data.terminator) {
        Op::Branch => add_truth(function, function.operand(data.terminator, 0), edge.index == 0, MAX_DEPTH, &mut found),
        Op::Switch if edge.index > 0 && data.cases.len() <= 256 => {
            let mut cases = data.cases.iter().filter(|case| case.edge as usize == edge.index);
            if let Some(first) = cases.next() {
                let last = cases.next_back().unwrap_or(first);
                found.push(Condition::Within(function.operand(data.terminator, 0), first.low, last.high));
            }
        }
        _ => {}
    }
    found
}

/// What getting past a node proves, if it is a conditional trap.
pub(super) fn of_trap(function: &Function, node: Node) -> SmallVec<[Condition; 4]> {
    let mut found = SmallVec::new();
    if function.stops_if(node) {
        add_truth(function, function.operand(node, 0), false, MAX_DEPTH, &mut found);
    }
    found
}

/// From where a condition holds.
#[derive(Clone, Copy, Debug)]
struct Onset {
    block: Block,
    /// Whether it takes one of the block's own nodes to make it hold.
    is_late: bool,
}

fn add_truth(function: &Function, test: Node, holds: bool, depth: u32, found: &mut SmallVec<[Condition; 4]>) {
    found.push(Condition::Truth(test, holds));
    let data = function.node(test);
    if depth > 0 && data.op == if holds { Op::And } else { Op::Or } {
        (0..2).for_each(|index| add_truth(function, data.operand(index), holds, depth - 1, found));
    }
}

/// For each value, its conditions with the blocks from which they hold, in dominator preorder.
#[derive(Debug)]
pub(super) struct Conditions {
    lists: Lists<Node, (Onset, Condition)>,
    node_count: usize,
}

impl Conditions {
    pub(super) fn new(function: &Function, flow: &ControlFlow) -> Conditions {
        let (mut tested, mut tests_any) = (BitSet::new(function.node_count()), false);
        if !function.settings.has(Switches::NULL_IS_VALID) {
            for base in function.nodes().filter_map(|node| tested_for_null(function, node)) {
                tests_any |= tested.insert(base);
            }
        }
        let mut pairs = Vec::with_capacity(function.blocks.len());
        for &block in flow.dominators.preorder() {
            let (mut previous, [early, late]) = (Node::NONE, [false, true].map(|is_late| Onset { block, is_late }));
            for &node in if tests_any { &function.blocks[block].nodes[..] } else { &[] } {
                if let Some(base) = accessed_base(function, node).filter(|&it| it != previous && tested.contains(it)) {
                    pairs.push((base, (late, Condition::Accessed(base))));
                    previous = base;
                }
            }
            for &node in if function.may_have_traps() { &function.blocks[block].nodes[..] } else { &[] } {
                for condition in of_trap(function, node) {
                    condition.for_each_subject(function, |value| pairs.push((value, (late, condition))));
                }
            }
            let mut entries =
                flow.cfg.predecessors(block).iter().filter(|edge| !flow.dominators.dominates(block, edge.from));
            let (Some(&edge), None) = (entries.next(), entries.next()) else { continue };
            for &condition in &of_edge(function, edge) {
                condition.for_each_subject(function, |value| pairs.push((value, (early, condition))));
            }
        }
        Conditions { lists: Lists::from_pairs(function.node_count(), &pairs), node_count: function.node_count() }
    }

    /// Reports the nearest conditions on a value that hold at a block.
    pub(super) fn for_each(
        &self,
        tree: &DominatorTree,
        value: Node,
        at: Viewpoint<'_>,
        mut report: impl FnMut(Condition),
    ) {
        let all = if value.index() < self.node_count { &self.lists[value] } else { &[] };
        if all.is_empty() {
            return;
        }
        let rank = tree.rank(at.block);
        let before = &all[..all.partition_point(|entry| tree.rank(entry.0.block) <= rank)];
        for &(Onset { block, is_late }, condition) in &before[before.len().saturating_sub(MAX_CONDITIONS)..] {
            let is_yet_to_come = block == at.block && !at.is_at_end && is_late;
            if tree.dominates(block, at.block) && !is_yet_to_come {
                report(condition);
            }
        }
    }
}

/// The two operands of a node that applies one of `ops` to a value and a constant.
pub(super) fn with_constant(function: &Function, node: Node, ops: &[Op]) -> Option<(Node, u128)> {
    let data = function.node(node);
    if ops.contains(&data.op) { Some((data.operand(0), function.constant(data.operand(1))?)) } else { None }
}

/// The base of an address that is at most [`NULL_PAGE`] above it.
fn near_base(function: &Function, address: Node) -> Option<Node> {
    let (base, offset) = function.base_and_offset(address);
    (0..NULL_PAGE).contains(&offset).then_some(base)
}

pub(super) fn tested_for_null(function: &Function, test: Node) -> Option<Node> {
    let data = function.node(test);
    let is_null = |node| function.ty(node) == Type::POINTER && function.constant(node) == Some(0);
    if matches!(data.op, Op::Eq | Op::Ne) && is_null(data.operand(1)) {
        near_base(function, data.operand(0))
    } else {
        None
    }
}

fn accessed_base(function: &Function, node: Node) -> Option<Node> {
    let is_access = matches!(function.op(node), Op::Load | Op::Store) && function.access(node).is_plain();
    if is_access { near_base(function, function.operand(node, 0)) } else { None }
}

/// Whether values of a type have [`Bounds`](super::bounds::Bounds) that conditions can narrow.
pub(super) fn is_word(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
}

/// Whether a node compares two integers of 8 to 64 bits.
pub(super) fn is_comparison(function: &Function, node: Node) -> bool {
    Relations::of(function.op(node), 0).is_some() && is_word(function.ty(function.operand(node, 0)))
}
