//! What the branches on the way to a block say about values there.
//!
//! A floating node is shared by all who compute it, so such a fact cannot be attached to the node. It is asked for as
//! (value, block). Each fact is filed under the values that it concerns, and a query reads a bounded number of them.

use std::ops::RangeInclusive;

use firth_ir::analysis::{ControlFlow, EdgeRef};
use firth_ir::{BitSet, Block, Function, Lists, Node, Op, Switches, Type};
use smallvec::SmallVec;

use crate::Context;

/// How many of the nearest facts about a value a query looks at.
const MAX_FACTS: usize = 24;
/// How deep `and` and `or` are taken apart.
const MAX_DEPTH: u32 = 3;

/// No memory lies within this distance of address zero.
const NULL_PAGE: i64 = 4096;

/// Something that holds beyond an edge.
#[derive(Clone, Copy)]
pub(super) enum Fact {
    /// A `bool` has this value.
    Truth(Node, bool),
    /// An integer lies between these, read as unsigned.
    Within(Node, u64, u64),
    /// Memory has been accessed just above this address.
    Accessed(Node),
}

impl Fact {
    /// The values that it says something about.
    fn subjects<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Node> {
        let values = match self {
            Fact::Truth(test, _) if is_comparison(function, *test) => function.operands(*test),
            Fact::Truth(value, _) | Fact::Within(value, ..) | Fact::Accessed(value) => std::slice::from_ref(value),
        };
        values.iter().copied().filter(|&value| function.op(value) != Op::Const)
    }

    fn concerns(&self, function: &Function, value: Node) -> bool {
        self.subjects(function).any(|subject| subject == value)
    }
}

/// What taking an edge proves.
pub(super) fn facts_of(function: &Function, edge: EdgeRef) -> SmallVec<[Fact; 4]> {
    let (data, mut facts) = (&function.blocks[edge.from], SmallVec::new());
    match function.op(data.terminator) {
        Op::Branch => add_truth(function, function.operand(data.terminator, 0), edge.index == 0, MAX_DEPTH, &mut facts),
        Op::Switch if edge.index > 0 && data.cases.len() <= 256 => {
            let mut cases = data.cases.iter().filter(|case| case.edge as usize == edge.index);
            if let Some(first) = cases.next() {
                let last = cases.next_back().unwrap_or(first);
                facts.push(Fact::Within(function.operand(data.terminator, 0), first.low, last.high));
            }
        }
        _ => {}
    }
    facts
}

fn add_truth(function: &Function, condition: Node, holds: bool, depth: u32, facts: &mut SmallVec<[Fact; 4]>) {
    facts.push(Fact::Truth(condition, holds));
    let data = function.node(condition);
    if depth > 0 && data.op == if holds { Op::And } else { Op::Or } {
        (0..2).for_each(|index| add_truth(function, data.operand(index), holds, depth - 1, facts));
    }
}

/// The five ways in which two integers can relate: equal, or less or greater both as signed and as unsigned.
/// This gives a bit for each one in which a comparison holds.
fn outcomes(op: Op, swapped: bool) -> Option<u8> {
    let (signed_less, unsigned_less) = if swapped { (0b11000, 0b10100) } else { (0b00110, 0b01010) };
    Some(match op {
        Op::Eq => 0b00001,
        Op::Ne => 0b11110,
        Op::SLt => signed_less,
        Op::SLe => signed_less | 1,
        Op::ULt => unsigned_less,
        Op::ULe => unsigned_less | 1,
        _ => return None,
    })
}

/// The values that an integer may have, read both ways.
struct Bounds {
    ty: Type,
    signed: RangeInclusive<i128>,
    unsigned: RangeInclusive<i128>,
    excluded: SmallVec<[u128; 4]>,
}

impl Bounds {
    fn of(function: &Function, value: Node) -> Bounds {
        let ty = function.ty(value);
        let most = (ty.mask() / 2) as i128;
        let mut bounds =
            Bounds { ty, signed: -most - 1..=most, unsigned: 0..=ty.mask() as i128, excluded: SmallVec::new() };
        let range = function.range(value);
        bounds.narrow(true, range.low, range.high);
        bounds
    }

    fn range(&self, signed: bool) -> (i128, i128) {
        let range = if signed { &self.signed } else { &self.unsigned };
        (*range.start(), *range.end())
    }

    fn narrow(&mut self, signed: bool, low: i128, high: i128) {
        let clamp = |range: &mut RangeInclusive<i128>, low: i128, high: i128| {
            *range = low.max(*range.start())..=high.min(*range.end());
            (*range.start(), *range.end())
        };
        let span = self.ty.mask() as i128 + 1;
        // A range that keeps to one side of the point where the readings differ is a range in the other reading too.
        let (own, other) =
            if signed { (&mut self.signed, &mut self.unsigned) } else { (&mut self.unsigned, &mut self.signed) };
        match clamp(own, low, high) {
            (low, high) if low >= 0 && high < span / 2 => clamp(other, low, high),
            (low, high) if high < 0 => clamp(other, low + span, high + span),
            (low, high) if low >= span / 2 => clamp(other, low - span, high - span),
            range => range,
        };
    }

    /// Takes in that this value and one within `other` relate in one of the ways of `possible`.
    fn relate(&mut self, possible: u8, other: &Bounds) {
        for (signed, less, greater) in [(true, 0b00110, 0b11000), (false, 0b01010, 0b10100)] {
            let ((low, high), strict) = (other.range(signed), i128::from(possible & 1 == 0));
            if possible & greater == 0 {
                self.narrow(signed, i128::MIN, high - strict);
            }
            if possible & less == 0 {
                self.narrow(signed, low + strict, i128::MAX);
            }
            if strict == 1 && low == high {
                let (start, end) = self.range(signed);
                self.narrow(signed, start + i128::from(start == low), end - i128::from(end == low));
                self.excluded.push(low as u128 & self.ty.mask());
            }
        }
    }

    /// The ways in which this value may relate to one within `other`.
    fn compare(&self, other: &Bounds) -> u8 {
        let mut possible = 0b11111;
        for (signed, less, greater) in [(true, 0b00110, 0b11000), (false, 0b01010, 0b10100)] {
            let (ours, theirs) = (self.range(signed), other.range(signed));
            possible &= if ours.0 < theirs.1 { less } else { 0 }
                | if ours.1 > theirs.0 { greater } else { 0 }
                | u8::from(ours.0 <= theirs.1 && theirs.0 <= ours.1);
        }
        if other.constant().is_some_and(|constant| self.excluded.contains(&constant)) {
            possible & !1
        } else {
            possible
        }
    }

    fn constant(&self) -> Option<u128> {
        let (low, high) = self.range(false);
        (low == high).then_some(low as u128)
    }
}

/// Where a query stands: at the end of a block, and perhaps beyond one of its edges.
#[derive(Clone, Copy)]
pub(super) struct Viewpoint<'a> {
    pub block: Block,
    pub further: &'a [Fact],
}

pub(super) struct Conditions<'a> {
    flow: &'a ControlFlow,
    /// For each value, its facts with the blocks from which they hold, in dominator preorder.
    facts: Lists<Node, (Block, Fact)>,
    node_count: usize,
}

impl<'a> Conditions<'a> {
    pub(super) fn new(function: &Function, context: &'a Context<'_>) -> Conditions<'a> {
        let flow = context.flow(function);
        let mut tested = BitSet::new(function.node_count());
        if !context.settings.has(Switches::NULL_IS_VALID) {
            function
                .nodes()
                .filter_map(|node| tested_for_null(function, node))
                .for_each(|base| _ = tested.insert(base));
        }
        let mut pairs = Vec::with_capacity(function.blocks.len());
        for &block in flow.dominators.preorder() {
            let mut accessed = function.blocks[block].nodes.iter().filter_map(|&node| accessed_base(function, node));
            let mut previous = Node::NONE;
            while let Some(base) = accessed.find(|&base| base != previous && tested.contains(base)) {
                pairs.push((base, (block, Fact::Accessed(base))));
                previous = base;
            }
            let mut entries =
                flow.cfg.predecessors(block).iter().filter(|edge| !flow.dominators.dominates(block, edge.from));
            let (Some(&edge), None) = (entries.next(), entries.next()) else { continue };
            for fact in facts_of(function, edge) {
                fact.subjects(function).for_each(|value| pairs.push((value, (block, fact))));
            }
        }
        Conditions { flow, facts: Lists::from_pairs(function.node_count(), &pairs), node_count: function.node_count() }
    }

    fn about<'s>(&'s self, value: Node, at: Viewpoint<'s>) -> impl Iterator<Item = Fact> + 's {
        let tree = &self.flow.dominators;
        let all = if firth_ir::Handle::index(value) < self.node_count { &self.facts[value] } else { &[] };
        let before = &all[..all.partition_point(|entry| tree.rank(entry.0) <= tree.rank(at.block))];
        let nearest = &before[before.len().saturating_sub(MAX_FACTS)..];
        let holding = nearest.iter().filter(move |entry| tree.dominates(entry.0, at.block));
        holding.map(|entry| entry.1).chain(at.further.iter().copied())
    }

    /// The bounds of `value`, and the ways in which the facts let it relate to `other`.
    fn bounds(&self, function: &Function, value: Node, other: Node, at: Viewpoint<'_>) -> (Bounds, u8) {
        let (mut bounds, mut relation) = (Bounds::of(function, value), 0b11111);
        for fact in self.about(value, at).filter(|_| function.op(value) != Op::Const) {
            match fact {
                Fact::Within(subject, low, high) if subject == value => bounds.narrow(false, low.into(), high.into()),
                Fact::Truth(test, holds) if is_comparison(function, test) => {
                    let Some(side) = function.operands(test).iter().position(|&operand| operand == value) else {
                        continue;
                    };
                    let possible = outcomes(function.op(test), side == 1)
                        .map_or(0b11111, |ways| if holds { ways } else { !ways & 0b11111 });
                    let partner = function.operand(test, 1 - side);
                    relation &= if partner == other { possible } else { 0b11111 };
                    bounds.relate(possible, &Bounds::of(function, partner));
                }
                _ => {}
            }
        }
        (bounds, relation)
    }

    /// The constant that a `bool` or an integer is sure to be.
    pub(super) fn constant(&self, function: &Function, value: Node, at: Viewpoint<'_>) -> Option<u128> {
        match function.ty(value) {
            Type::Bool => self.truth(function, value, at, MAX_DEPTH).map(u128::from),
            ty if ty.is_int() && ty.bits() <= 64 => self.bounds(function, value, Node::NONE, at).0.constant(),
            _ => None,
        }
    }

    fn truth(&self, function: &Function, condition: Node, at: Viewpoint<'_>, depth: u32) -> Option<bool> {
        let data = function.node(condition);
        if let Some(bits) = data.constant() {
            return Some(bits != 0);
        }
        if let Some(base) = tested_for_null(function, condition)
            && self.about(base, at).any(|fact| matches!(fact, Fact::Accessed(subject) if subject == base))
        {
            return Some(data.op == Op::Ne);
        }
        if is_comparison(function, condition) {
            let (left, right) = (data.operand(0), data.operand(1));
            // What the operands alone decide, the rules have folded.
            if ![left, right].into_iter().any(|value| self.about(value, at).any(|fact| fact.concerns(function, value)))
            {
                return None;
            }
            let (bounds, relation) = self.bounds(function, left, right, at);
            let possible = relation & bounds.compare(&self.bounds(function, right, left, at).0);
            let wanted = outcomes(data.op, false)?;
            return if possible & wanted == 0 { Some(false) } else { (possible & !wanted == 0).then_some(true) };
        }
        let stated = self.about(condition, at).find_map(|fact| match fact {
            Fact::Truth(subject, holds) if subject == condition => Some(holds),
            _ => None,
        });
        stated.or_else(|| {
            let decisive = [Op::And, Op::Or].iter().position(|&op| op == data.op).filter(|_| depth > 0)? == 1;
            match [0, 1].map(|index| self.truth(function, data.operand(index), at, depth - 1)) {
                parts if parts.contains(&Some(decisive)) => Some(decisive),
                [Some(_), Some(_)] => Some(!decisive),
                _ => None,
            }
        })
    }

    /// The edge that `block` takes if its terminator's operand is `value`.
    pub(super) fn edge_taken(
        &self,
        function: &Function,
        block: Block,
        value: Node,
        at: Viewpoint<'_>,
    ) -> Option<usize> {
        match function.terminator_op(block) {
            Op::Branch => Some(usize::from(self.constant(function, value, at)? == 0)),
            Op::Switch => Some(function.blocks[block].edge_for(self.constant(function, value, at)? as u64)),
            _ => None,
        }
    }
}

/// The base of an address that is at most [`NULL_PAGE`] above it.
fn near_base(function: &Function, address: Node) -> Option<Node> {
    let (base, offset) = function.base_and_offset(address);
    (0..NULL_PAGE).contains(&offset).then_some(base)
}

fn tested_for_null(function: &Function, test: Node) -> Option<Node> {
    let data = function.node(test);
    let is_null = |node| function.ty(node) == Type::POINTER && function.constant(node) == Some(0);
    (matches!(data.op, Op::Eq | Op::Ne) && is_null(data.operand(1))).then(|| near_base(function, data.operand(0)))?
}

fn accessed_base(function: &Function, node: Node) -> Option<Node> {
    let is_access = matches!(function.op(node), Op::Load | Op::Store) && function.access(node).is_plain();
    is_access.then(|| near_base(function, function.operand(node, 0)))?
}

/// Whether a node compares two integers of 8 to 64 bits.
fn is_comparison(function: &Function, node: Node) -> bool {
    let is_narrow = || matches!(function.ty(function.operand(node, 0)), Type::I8 | Type::I16 | Type::I32 | Type::I64);
    outcomes(function.op(node), false).is_some() && is_narrow()
}
