//! Placement: pins every floating node, but the leaves, into a block.
//!
//! Users are placed before their operands, as in Click's global code motion (1995), but a node may get several copies:
//! hoisting what sibling branches share to their common dominator would ruin an interpreter's loop. [`choice`] picks
//! the blocks, and [`order`] the order within each.
//!
//! Here `%a` and `%b` float. The loop does not change `%a`, so it leaves. Two rare cases use `%b`, so each gets a copy:
//!
//! ```text
//! floating: %a = mul %x, %y; %b = add %i, 1           entry: %a = mul %x, %y
//! head(%i): switch %i, one, two, others               head(%i): switch %i, one, two, others
//! one: store %p, %b; jump head(%a)             =>     one: %b1 = add %i, 1; store %p, %b1; jump head(%a)
//! two: jump head(%b)                                  two: %b2 = add %i, 1; jump head(%b2)
//! ```
//!
//! A few pinned nodes may [`sink`] too.

mod choice;
mod order;
mod sink;

use self::choice::{Chooser, Kind, Request};
use self::order::Schedule;
use crate::analysis::{ControlFlow, DominatorTree, EdgeRef, Frequencies, homes};
use crate::internal::*;
use crate::{BitSet, Block, BlockData, Flags, Function, Node, Op, Table, Target};

/// Splits the critical edges of a committed function, and pins its nodes. The result is an ordinary scheduled CFG in
/// which only leaves float and no rule runs; the new blocks and nodes are in no particular order.
///
/// If there was anything to place, it returns the analyses that it needed. They describe the result too.
pub fn place(function: &mut Function, target: &dyn Target) -> Option<(ControlFlow, Frequencies)> {
    let sources = function.folds.then(|| function.source_blocks());
    let first_edge_block = function.blocks.len();
    split_critical_edges(function);
    let sources = sources?;
    let sinking = sink::candidates(function);
    function.folds = false;
    let flow = ControlFlow::new(function);
    let frequencies = Frequencies::new(function, &flow);
    let mut placer = Placer {
        earliest: homes(function, &flow.dominators),
        uses: Uses::of_pinned(function, sinking),
        chooser: Chooser::new(&flow, &frequencies, first_edge_block, function.node_count()),
        schedule: Schedule::new(function),
        tree: &flow.dominators,
        blocks: Vec::new(),
        copies: Vec::new(),
        sources,
        target,
    };
    let (mut sites, mut folding) = (Vec::new(), Vec::new());
    for node in placer.sources.keys().rev() {
        let is_used = placer.uses.take(node, &mut sites);
        if placer.uses.sinking.contains(node) {
            placer.settle_pinned(function, node, &sites);
        } else if is_used {
            sites.sort_unstable_by_key(|site| flow.dominators.rank(site.block));
            folding.clear();
            folding.extend(sites.extract_if(.., |site| choice::folds_into(function, node, site)));
            placer.place(function, node, Kind::of(function, node), &sites);
            folding.retain(|&site| !placer.serve_from_above(function, node, site));
            placer.place(function, node, Kind::Folded, &folding);
        }
    }
    placer.schedule.apply(function);
    function.follow_placement(&placer.sources, &flow.dominators);
    Some((flow, frequencies))
}

struct Placer<'a> {
    target: &'a dyn Target,
    tree: &'a DominatorTree,
    sources: Table<Node, Block>,
    earliest: Table<Node, Block>,
    uses: Uses,
    chooser: Chooser<'a>,
    schedule: Schedule,
    /// The blocks that were chosen last, in dominator preorder, and the copy in each.
    blocks: Vec<Block>,
    copies: Vec<Node>,
}

impl Placer<'_> {
    /// Gives some of a node's uses their copies of it.
    fn place(&mut self, function: &mut Function, node: Node, kind: Kind, sites: &[Site]) {
        self.blocks.clear();
        self.copies.clear();
        if sites.is_empty() {
            return;
        }
        let (cost, source) = (self.target.cost(function.op(node), function.ty(node)), self.sources[node]);
        self.chooser.choose(&Request { kind, cost, earliest: self.earliest[node], source }, sites, &mut self.blocks);
        let mut sites = sites.iter().peekable();
        for &block in &self.blocks {
            let is_first = !function.is_pinned(node);
            let copy = if is_first { pin_in_place(function, node) } else { duplicate(function, node) };
            while let Some(site) = sites.next_if(|site| self.tree.dominates(block, site.block)) {
                site.set(function, copy);
            }
            self.uses.add_operands(function, copy, block);
            self.schedule.add(copy, block, is_first && block == source && kind == Kind::Ordinary);
            self.copies.push(copy);
        }
    }

    /// Leaves a node that may sink where it is, or moves it into the arm that has all its uses.
    fn settle_pinned(&mut self, function: &mut Function, node: Node, sites: &[Site]) {
        let source = self.sources[node];
        let has_all_uses = |&arm: &Block| sites.iter().all(|site| self.tree.dominates(arm, site.block));
        let arm = function.blocks[source].successors().find(has_all_uses);
        let arm = arm.filter(|&arm| self.chooser.is_worth_sinking(function.op(node), source, arm));
        arm.into_iter().for_each(|arm| sink::sink(function, node, source, arm));
        self.uses.add_operands(function, node, arm.unwrap_or(source));
    }

    /// Lets an access use an address that is in a register anyway, rather than keep its base alive.
    fn serve_from_above(&self, function: &mut Function, node: Node, site: Site) -> bool {
        let before = self.blocks.partition_point(|&block| self.tree.rank(block) < self.tree.rank(site.block));
        let above = before.checked_sub(1).filter(|&index| self.tree.dominates(self.blocks[index], site.block));
        above.filter(|_| function.op(node) == Op::PtrAdd).map(|index| site.set(function, self.copies[index])).is_some()
    }
}

fn pin_in_place(function: &mut Function, node: Node) -> Node {
    function.arena.nodes[node].flags |= Flags::PINNED;
    node
}

fn duplicate(function: &mut Function, node: Node) -> Node {
    let operands: smallvec::SmallVec<[Node; 4]> = function.operands(node).into();
    let data = function.with_operands(*function.node(node), &operands);
    function.position = function.position_of(node);
    let copy = function.pin(data);
    function.note_stand_ins([copy], node);
    copy
}

fn split_critical_edges(function: &mut Function) {
    let mut entries = Table::filled(function.blocks.len(), 0u32);
    function.blocks.values().iter().flat_map(BlockData::successors).for_each(|target| entries[target] += 1);
    for block in entries.keys() {
        for index in 0..function.blocks[block].edges.len() {
            let edge = &function.blocks[block].edges[index];
            let is_join = entries[edge.target] > 1 || !edge.args.is_empty();
            if is_join && function.terminator_op(block) != Op::Jump {
                function.split_edge(block, index);
            }
        }
    }
}

/// One use of a floating node by something that has its place.
#[derive(Clone, Copy)]
struct Site {
    block: Block,
    /// The user; [`Node::NONE`] for an argument on the block's only edge.
    user: Node,
    index: u32,
}

impl Site {
    fn set(self, function: &mut Function, value: Node) {
        match self.user.some() {
            Some(user) => function.set_operand(user, self.index as usize, value),
            None => function.edge_mut(EdgeRef { from: self.block, index: 0 }).args[self.index as usize] = value,
        }
    }
}

/// For each floating node, a linked list of the sites found so far.
struct Uses {
    /// The pinned nodes that have such a list too.
    sinking: BitSet<Node>,
    latest: Table<Node, u32>,
    links: Vec<(Site, u32)>,
}

impl Uses {
    fn of_pinned(function: &Function, sinking: BitSet<Node>) -> Uses {
        let mut uses = Uses {
            sinking,
            latest: Table::filled(function.node_count(), u32::MAX),
            links: Vec::with_capacity(function.node_count()),
        };
        for (block, data) in function.blocks.iter() {
            for node in data.pinned() {
                if !uses.sinking.contains(node) {
                    uses.add_operands(function, node, block);
                }
            }
            if let [edge] = &data.edges[..] {
                uses.add(function, &edge.args, Node::NONE, block);
            }
        }
        uses
    }

    fn add_operands(&mut self, function: &Function, user: Node, block: Block) {
        self.add(function, function.operands(user), user, block);
    }

    fn add(&mut self, function: &Function, values: &[Node], user: Node, block: Block) {
        for (&value, index) in values.iter().zip(0..) {
            let may_move =
                if function.is_pinned(value) { self.sinking.contains(value) } else { !function.op(value).is_leaf() };
            if may_move {
                let earlier = std::mem::replace(&mut self.latest[value], self.links.len() as u32);
                self.links.push((Site { block, user, index }, earlier));
            }
        }
    }

    /// Puts a node's sites into `sites`, and says whether there are any.
    fn take(&self, node: Node, sites: &mut Vec<Site>) -> bool {
        sites.clear();
        let mut link = self.latest[node];
        while let Some(&(site, earlier)) = self.links.get(link as usize) {
            sites.push(site);
            link = earlier;
        }
        !sites.is_empty()
    }
}
