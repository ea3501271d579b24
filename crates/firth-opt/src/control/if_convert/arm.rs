//! The arms of a branch, and whether they can run when they were not chosen.

use firth_ir::analysis::{DominatorTree, EdgeRef, Location, PostDominators, is_dereferenceable};
use firth_ir::internal::*;
use firth_ir::{Block, Effect, Function, Node, Op, Symbols, Table};
use smallvec::SmallVec;

use super::idle::can_idle;
use super::split::Split;
use crate::memory::{describe, is_plain_load, may_stop};

/// The most blocks and pinned nodes in an arm, and how far back a load looks for an access to its address.
const MAX_BLOCKS: usize = 6;
const MAX_NODES: usize = 4;
const MAX_LOOKBACK: usize = 12;
/// The most `count`s and float operations in an arm, besides those nodes.
const MAX_RAISING: usize = 12;
const MAX_COUNTS: usize = 3;
/// How many operations deep the addresses of two stores are compared.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Join(Block),
    Return,
}

/// The CFG as the pass has left it so far. A conversion only shortens paths, so both trees stay true of what is left.
pub(super) struct Shape<'a> {
    pub dominators: &'a DominatorTree,
    pub post_dominators: PostDominators,
    /// How many edges lead to each block.
    pub entries: Table<Block, usize>,
}

/// The blocks that depend on one edge of a branch, if they are a straight line.
pub(super) struct Arm {
    pub blocks: SmallVec<[Block; MAX_BLOCKS]>,
    pub end: End,
    /// What it passes to the join, or returns.
    pub values: SmallVec<[Node; 4]>,
    /// Its pinned nodes, but for a store at its very end. Those of a block that other paths share are copies.
    pub nodes: SmallVec<[Node; MAX_NODES]>,
    pub store: Option<Node>,
    /// Its plain `count`s, which can add zero when the arm is not chosen.
    pub counts: SmallVec<[Node; MAX_COUNTS]>,
    /// The phis of its own blocks, which were joins before an inner branch was converted, with their one value.
    pub phis: SmallVec<[(Node, Node); 2]>,
}

impl Arm {
    /// Its float operations that may raise an exception.
    pub(super) fn raising(&self, function: &Function) -> impl Iterator<Item = Node> {
        self.nodes.iter().copied().filter(|&node| function.op(node).raises())
    }
}

impl Shape<'_> {
    /// The blocks of the arm that starts with an edge, and where they lead.
    pub(super) fn line(&self, function: &Function, start: EdgeRef) -> Result<Arm, Refusal> {
        let mut end = End::Join(function.edge(start).target);
        let (mut blocks, mut size, mut counts, mut raising) = (SmallVec::new(), 0, 0, 0);
        for block in self.post_dominators.dependents(start.from, function.edge(start).target) {
            // A block that dominates the branch is reached round a loop, and the join may use its values.
            if end != End::Join(block) || self.dominators.dominates(block, start.from) {
                return Err(Refusal::Branches);
            }
            let data = &function.blocks[block];
            end = match function.op(data.terminator) {
                Op::Jump => End::Join(data.edges[0].target),
                Op::Return => End::Return,
                _ => return Err(Refusal::Branches),
            };
            for &node in &data.nodes {
                match function.op(node) {
                    _ if size > MAX_NODES || counts > MAX_COUNTS || raising > MAX_RAISING => break,
                    _ if can_idle(function, node) => raising += 1,
                    Op::Load | Op::Store => size += 1,
                    Op::Count if function.access(node).is_plain() => counts += 1,
                    op if op.effect() == Effect::Traps || op.raises() => return Err(Refusal::Trap(node)),
                    _ => return Err(Refusal::Effect(node)),
                }
            }
            if size > MAX_NODES || counts > MAX_COUNTS || raising > MAX_RAISING || blocks.len() == MAX_BLOCKS {
                return Err(Refusal::TooLong);
            }
            blocks.push(block);
        }
        let (values, nodes, counts, phis) = Default::default();
        Ok(Arm { blocks, end, values, nodes, store: None, counts, phis })
    }

    /// Fills in what an arm does. From the first block that another path enters too, it takes copies.
    pub(super) fn gather(&self, function: &mut Function, start: EdgeRef, arm: &mut Arm) -> Result<(), Refusal> {
        arm.values = function.edge(start).args.clone();
        let mut split: Option<Split> = None;
        for &block in &arm.blocks {
            if self.entries[block] > 1 {
                split.get_or_insert_default();
            }
            if let Some(split) = &mut split {
                split.copy_block(function, block, &mut arm.values, &mut arm.nodes).ok_or(Refusal::TooLong)?;
            } else {
                let data = &function.blocks[block];
                arm.nodes.extend_from_slice(&data.nodes);
                arm.phis.extend(data.phis.iter().copied().zip(arm.values.iter().copied()));
                arm.values = passed_on(function, block);
            }
        }
        arm.counts.extend(arm.nodes.iter().copied().filter(|&node| function.op(node) == Op::Count));
        arm.nodes.retain(|&mut node| function.op(node) != Op::Count);
        arm.store = arm.nodes.last().copied().filter(|&last| function.op(last) == Op::Store);
        arm.nodes.truncate(arm.nodes.len() - usize::from(arm.store.is_some()));
        Ok(())
    }

    /// Takes away the edge that led into an arm, and with it the blocks that nothing else leads to.
    pub(super) fn bypass(&mut self, arm: &Arm) {
        let join = if let End::Join(join) = arm.end { Some(join) } else { None };
        for block in arm.blocks.iter().copied().chain(join) {
            self.entries[block] -= 1;
            if self.entries[block] > 0 {
                break;
            }
        }
    }
}

/// What a block that jumps or returns passes on.
pub(super) fn passed_on(function: &Function, block: Block) -> SmallVec<[Node; 4]> {
    let data = &function.blocks[block];
    data.edges.first().map_or_else(|| function.operands(data.terminator).into(), |edge| edge.args.clone())
}

/// Why a branch stays.
pub(super) enum Refusal {
    Branches,
    TooLong,
    Effect(Node),
    Trap(Node),
    NoSelect,
    Predictable,
    TooCostly { cost: u32, limit: u32 },
}

impl Refusal {
    pub(super) fn explain(&self, function: &Function) -> String {
        match *self {
            Refusal::Branches => "an arm branches or loops".to_owned(),
            Refusal::TooLong => "an arm is too long".to_owned(),
            Refusal::Effect(node) => format!("{} has an effect", describe(function, node)),
            Refusal::Trap(node) => format!("{} may trap", describe(function, node)),
            Refusal::NoSelect => "the target cannot select a value of this type".to_owned(),
            Refusal::Predictable => "it is easy to predict".to_owned(),
            Refusal::TooCostly { cost, limit } => format!("its arms cost {cost} cycles, and a branch about {limit}"),
        }
    }
}

/// The load of `arm` that reads just what `load` does.
pub(super) fn same_load(function: &Function, load: Node, arm: &Arm) -> Option<Node> {
    let place = |node| {
        is_plain_load(function, node)
            .then(|| (function.resolve(function.operand(node, 0)), function.node(node).payload, function.ty(node)))
    };
    let wanted = Some(place(load)?);
    arm.nodes.iter().copied().find(|&other| place(other) == wanted)
}

/// Whether a value of each arm are the same, once the loads that both make are shared.
fn are_alike(function: &Function, values: [Node; 2], arms: [&Arm; 2], depth: u32) -> bool {
    let [a, b] = values.map(|value| function.resolve(value));
    let shape =
        |node: Node| (function.op(node), function.ty(node), function.node(node).flags, function.node(node).payload);
    let operands = || function.operands(a).iter().zip(function.operands(b));
    a == b
        || arms[1].nodes.contains(&b) && same_load(function, b, arms[0]) == Some(a)
        || (depth > 0 && !function.is_pinned(a) && !function.op(a).is_leaf() && shape(a) == shape(b))
            && operands().all(|(&a, &b)| are_alike(function, [a, b], arms, depth - 1))
}

/// Checks that both arms can run at the end of `block`: they only load what cannot trap or what both do, and end in
/// stores to one address or in none.
pub(super) fn check_safety(
    function: &Function,
    symbols: &Symbols,
    block: Block,
    arms: [&Arm; 2],
    are_twins: bool,
) -> Result<(), Refusal> {
    let is_accessed_before = |location: &Location| {
        let before = function.blocks[block].nodes.iter().rev().take(MAX_LOOKBACK);
        let mut accesses = before.take_while(|&&node| !may_stop(function, node)).flat_map(|&node| {
            [Location::read_by(function, node), Location::written_by(function, node)].into_iter().flatten()
        });
        accesses.any(|earlier| earlier.covers(location))
    };
    for &node in arms.iter().flat_map(|arm| &arm.nodes).filter(|_| !are_twins) {
        if function.op(node).raises() {
            continue;
        }
        let read = Location::read_by(function, node).filter(|_| is_plain_load(function, node));
        if function.has_effect(node) {
            return Err(Refusal::Effect(node));
        }
        let is_harmless = |read| is_dereferenceable(function, symbols, &read) || is_accessed_before(&read);
        if !read.is_some_and(is_harmless) && !arms.iter().all(|arm| same_load(function, node, arm).is_some()) {
            return Err(Refusal::Trap(node));
        }
    }
    let kind = |store: Node| function.access(store).is_plain().then(|| function.ty(function.operand(store, 1)));
    let has_one_place =
        |stores: [Node; 2]| are_alike(function, stores.map(|store| function.operand(store, 0)), arms, MAX_DEPTH);
    match arms.map(|arm| arm.store) {
        [None, None] => Ok(()),
        [Some(a), Some(b)] if kind(a).is_some() && kind(a) == kind(b) && has_one_place([a, b]) => Ok(()),
        [Some(store), _] | [_, Some(store)] => Err(Refusal::Effect(store)),
    }
}
