//! Chooses the blocks for one floating node.
//!
//! - A node that the source computed once for all its users stays there, unless they are clearly colder or hardly
//!   ever run.
//! - Otherwise each dominator subtree that needs it gets a copy, and copies merge where that saves enough work.
//! - Then each copy leaves the loops that it is invariant in, if that makes it colder.

use super::Site;
use crate::analysis::{ControlFlow, Frequencies};
use crate::internal::*;
use crate::{Block, Function, Handle, Node, Op, Table};

/// A node sinks from its place in the source to a block that runs at most this share as often.
const SINK_SHARE: f32 = 0.7;
/// Copies of a one-cycle node merge when that divides the work by this. Less does not pay for the register.
const CHEAP_MERGE_GAIN: f32 = 1.9;
/// A node leaves a loop when that divides the work by this.
const HOIST_GAIN: f32 = 1.5;
/// A one-cycle node leaves a loop only if it runs in this share of the iterations. The rest would crowd the registers.
const CHEAP_HOIST_SHARE: f32 = 0.15;
/// Users that together run less than this share as often as their common dominator are the failures of checks.
const FAILURE_SHARE: f32 = 2e-4;

/// How a node wants to be placed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// It becomes part of each user's instruction, so it goes wherever they are.
    Folded,
    /// A value plus a constant. It goes as late as it can, so that it can take over its operand's register.
    Step,
    Ordinary,
}

impl Kind {
    /// The kind of a node, for the users that need it in a register.
    pub(super) fn of(function: &Function, node: Node) -> Kind {
        let data = function.node(node);
        let is_offset = matches!(data.op, Op::Add | Op::PtrAdd) && function.op(data.operand(1)) == Op::Const;
        let is_step = is_offset && (data.op == Op::PtrAdd || function.op(data.operand(0)) == Op::Phi);
        if is_step { Kind::Step } else { Kind::Ordinary }
    }
}

/// Whether a node becomes part of this user's instruction: a test of a branch or select, or an offset of an access.
pub(super) fn folds_into(function: &Function, node: Node, site: &Site) -> bool {
    let data = function.node(node);
    match site.user.some().filter(|_| site.index == 0).map(|user| function.op(user)) {
        Some(Op::Branch | Op::Select) => data.op.is_test() && !data.ty.is_vector(),
        // Checks test one address for its alignment again and again.
        Some(Op::Eq | Op::Ne) if function.may_have_checks() => {
            data.op == Op::And && function.constant(data.operand(1)).is_some_and(|mask| mask < 64)
        }
        Some(Op::Load | Op::Store) => data.op == Op::PtrAdd && function.op(data.operand(1)) == Op::Const,
        _ => false,
    }
}

pub(super) struct Request {
    pub kind: Kind,
    /// In cycles.
    pub cost: u32,
    /// The first block where the operands are available.
    pub earliest: Block,
    /// Where the source computed it first.
    pub source: Block,
}

pub(super) struct Chooser<'a> {
    flow: &'a ControlFlow,
    frequencies: &'a Frequencies,
    /// The blocks from this one on only split an edge.
    first_edge_block: usize,
    /// How many more copies may be made, so that code grows by a constant factor at worst.
    spare_copies: usize,
    /// For each block, the nearest dominator that is colder by `HOIST_GAIN` and lies in fewer loops.
    colder: Table<Block, Block>,
}

impl<'a> Chooser<'a> {
    pub(super) fn new(
        flow: &'a ControlFlow,
        frequencies: &'a Frequencies,
        first_edge_block: usize,
        nodes: usize,
    ) -> Self {
        let mut colder = Table::filled(flow.cfg.block_count(), Block::NONE);
        for &block in flow.cfg.order() {
            let mut outside =
                flow.loops.around(block).filter_map(|this| flow.dominators.parent(flow.loops[this].header));
            let is_colder = |&above: &Block| frequencies.of(above) * HOIST_GAIN <= frequencies.of(block);
            colder[block] = outside.find(is_colder).unwrap_or(Block::NONE);
        }
        Chooser { flow, frequencies, first_edge_block, spare_copies: nodes, colder }
    }

    /// Fills `blocks` so that each site is dominated by exactly one. Both lists are in dominator preorder.
    pub(super) fn choose(&mut self, request: &Request, sites: &[Site], blocks: &mut Vec<Block>) {
        let tree = &self.flow.dominators;
        let common = tree.common(sites[0].block, sites[sites.len() - 1].block);
        let computed_once = tree.dominates(request.source, common) && tree.dominates(request.earliest, request.source);
        let only_for_failures = || {
            let need: f32 = sites.iter().map(|site| self.frequencies.of(site.block)).sum();
            need < self.frequencies.of(common) * FAILURE_SHARE
        };
        if sites.len() > self.spare_copies || (computed_once && request.kind != Kind::Folded && !only_for_failures()) {
            let stays = computed_once && request.kind == Kind::Ordinary && !self.is_much_colder(common, request.source);
            let wraps = computed_once && self.frequencies.of(common) > self.frequencies.of(request.source) * HOIST_GAIN;
            blocks.push(self.settle(request, if stays || wraps { request.source } else { common }));
            return;
        }
        for site in sites {
            self.add(blocks, self.settle(request, site.block));
        }
        if request.kind != Kind::Folded {
            self.merge(request, blocks);
        }
        self.spare_copies -= blocks.len() - 1;
    }

    /// Whether a pinned node gains by moving from a block into an arm of its branch.
    pub(super) fn is_worth_sinking(&self, op: Op, source: Block, arm: Block) -> bool {
        // After a loop, a load's address would keep the counter's old value alive beside the new one.
        let leaves_loop = self.flow.loops.innermost(arm) != self.flow.loops.innermost(source);
        arm.index() < self.first_edge_block && self.is_much_colder(arm, source) && !(op == Op::Load && leaves_loop)
    }

    fn is_much_colder(&self, block: Block, than: Block) -> bool {
        self.frequencies.of(block) <= self.frequencies.of(than) * SINK_SHARE
    }

    /// Adds a block to a list of which none dominates another.
    fn add(&self, blocks: &mut Vec<Block>, block: Block) {
        let tree = &self.flow.dominators;
        if blocks.last().is_none_or(|&last| !tree.dominates(last, block)) {
            while blocks.pop_if(|last| tree.dominates(block, *last)).is_some() {}
            blocks.push(block);
        }
    }

    /// Replaces runs of copies by one in their common dominator, where that runs less often than they do together.
    fn merge(&self, request: &Request, blocks: &mut Vec<Block>) {
        /// How many neighbours a copy looks back at.
        const WINDOW: usize = 8;
        let tree = &self.flow.dominators;
        let gain = if request.cost <= 1 { CHEAP_MERGE_GAIN } else { 0.99 };
        for block in std::mem::take(blocks) {
            self.add(blocks, block);
            let [.., previous, last] = blocks[..] else { continue };
            let common = tree.common(previous, last);
            let below = blocks.iter().rev().take(WINDOW).take_while(|&&other| tree.dominates(common, other));
            let work: f32 = below.map(|&other| self.frequencies.of(other)).sum();
            if work >= self.frequencies.of(common) * gain {
                self.add(blocks, self.settle(request, common));
            }
        }
    }

    /// The best block at or above `block`.
    fn settle(&self, request: &Request, mut block: Block) -> Block {
        let (tree, loops) = (&self.flow.dominators, &self.flow.loops);
        if request.kind == Kind::Folded {
            return block;
        }
        // An edge that stays empty needs no jump of its own.
        if block.index() >= self.first_edge_block
            && let Some(parent) = tree.parent(block).filter(|&parent| !self.is_much_colder(block, parent))
        {
            block = parent;
        }
        while let Some(above) = self.colder[block].some().filter(|&above| tree.dominates(request.earliest, above)) {
            let iterations = loops.innermost(block).map_or(0.0, |this| self.frequencies.of(loops[this].header));
            if request.cost <= 1 && self.frequencies.of(block) < iterations * CHEAP_HOIST_SHARE {
                break;
            }
            block = above;
        }
        block
    }
}
