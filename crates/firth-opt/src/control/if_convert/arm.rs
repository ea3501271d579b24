//! The arms of a branch, and whether they can run when they were not chosen.

use firth_ir::analysis::{EdgeRef, Location, is_dereferenceable};
use firth_ir::{Block, Function, Node, Op, Symbols, Table};
use smallvec::SmallVec;

use crate::memory::{describe, is_plain_load, may_stop};

/// The most blocks and pinned nodes in an arm, and how far back a load looks for an access to its address.
const MAX_BLOCKS: usize = 6;
const MAX_NODES: usize = 4;
const MAX_LOOKBACK: usize = 12;
/// The most `count`s in an arm, besides those nodes.
const MAX_COUNTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Join(Block),
    Return,
}

/// The straight line of blocks that only one edge of a branch leads to.
pub(super) struct Arm {
    pub end: End,
    /// What it passes to the join, or returns.
    pub values: SmallVec<[Node; 4]>,
    /// Its pinned nodes, but for a store at its very end.
    pub nodes: SmallVec<[Node; MAX_NODES]>,
    pub store: Option<Node>,
    /// Its plain `count`s, which can add zero when the arm is not chosen.
    pub counts: SmallVec<[Node; MAX_NODES]>,
    /// The phis of its blocks, which were joins before an inner branch was converted, with their one value.
    pub phis: SmallVec<[(Node, Node); 2]>,
}

impl Arm {
    pub(super) fn follow(function: &Function, entries: &Table<Block, usize>, start: EdgeRef) -> Option<Arm> {
        let (mut nodes, mut counts, mut phis) = (SmallVec::new(), SmallVec::new(), SmallVec::new());
        let is_count = |&node: &Node| function.op(node) == Op::Count && function.access(node).is_plain();
        let mut edge = function.edge(start);
        for _ in 0..MAX_BLOCKS {
            let data = &function.blocks[edge.target];
            let op = function.op(data.terminator);
            let (end, values) = if entries[edge.target] > 1 {
                (End::Join(edge.target), &edge.args[..])
            } else if data.nodes.len() > MAX_NODES + MAX_COUNTS || !matches!(op, Op::Jump | Op::Return) {
                return None;
            } else {
                data.nodes.iter().for_each(|node| if is_count(node) { &mut counts } else { &mut nodes }.push(*node));
                if nodes.len() > MAX_NODES || counts.len() > MAX_COUNTS {
                    return None;
                }
                phis.extend(data.phis.iter().copied().zip(edge.args.iter().copied()));
                if op == Op::Jump {
                    edge = &data.edges[0];
                    continue;
                }
                (End::Return, function.operands(data.terminator))
            };
            let store = nodes.last().copied().filter(|&last| function.op(last) == Op::Store);
            nodes.truncate(nodes.len() - usize::from(store.is_some()));
            return Some(Arm { end, values: values.into(), nodes, store, counts, phis });
        }
        None
    }
}

/// Why a branch stays.
pub(super) enum Refusal {
    Effect(Node),
    Trap(Node),
    NoSelect,
    Predictable,
    TooCostly { cost: u32, limit: u32 },
}

impl Refusal {
    pub(super) fn explain(&self, function: &Function) -> String {
        match *self {
            Refusal::Effect(node) => format!("{} has an effect", describe(function, node)),
            Refusal::Trap(node) => format!("{} may trap", describe(function, node)),
            Refusal::NoSelect => "the target cannot select a value of this type".to_owned(),
            Refusal::Predictable => "it is easy to predict".to_owned(),
            Refusal::TooCostly { cost, limit } => format!("its arms cost {cost} cycles, and a branch about {limit}"),
        }
    }
}

/// The loads of two arms that do nothing but read one field or another of the same record, for the same use. They
/// can become one load from a select of their addresses.
pub(super) fn paired_loads(function: &Function, arms: [&Arm; 2]) -> Option<[Node; 2]> {
    let (&[a], &[b]) = (&arms[0].nodes[..], &arms[1].nodes[..]) else { return None };
    let base =
        |load: Node| is_plain_load(function, load).then(|| function.base_and_offset(function.operand(load, 0)).0);
    let is_one_value = arms[0].values.iter().zip(&arms[1].values).any(|pair| pair == (&a, &b));
    (is_one_value && base(a).is_some() && base(a) == base(b)).then_some([a, b])
}

/// Checks that both arms can run at the end of `block`: they only load what cannot trap, and end in stores to one
/// address or in none.
pub(super) fn check_safety(
    function: &Function,
    symbols: &Symbols,
    block: Block,
    arms: [&Arm; 2],
) -> Result<(), Refusal> {
    let is_accessed_before = |location: &Location| {
        let before = function.blocks[block].nodes.iter().rev().take(MAX_LOOKBACK);
        let mut accesses = before.take_while(|&&node| !may_stop(function, node)).flat_map(|&node| {
            [Location::read_by(function, node), Location::written_by(function, node)].into_iter().flatten()
        });
        accesses.any(|earlier| earlier.covers(location))
    };
    for &node in arms.iter().flat_map(|arm| &arm.nodes).filter(|_| paired_loads(function, arms).is_none()) {
        let read = Location::read_by(function, node).filter(|_| is_plain_load(function, node));
        if function.has_effect(node) || function.slot(node).is_some() {
            return Err(Refusal::Effect(node));
        }
        if !read.is_some_and(|read| is_dereferenceable(function, symbols, &read) || is_accessed_before(&read)) {
            return Err(Refusal::Trap(node));
        }
    }
    let target = |store: Node| {
        let is_plain = function.access(store).is_plain();
        is_plain.then(|| (function.resolve(function.operand(store, 0)), function.ty(function.operand(store, 1))))
    };
    match arms.map(|arm| arm.store) {
        [None, None] => Ok(()),
        [Some(a), Some(b)] if target(a).is_some() && target(a) == target(b) => Ok(()),
        [Some(store), _] | [_, Some(store)] => Err(Refusal::Effect(store)),
    }
}
