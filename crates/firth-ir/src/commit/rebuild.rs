//! Copies the live part of a function into a fresh arena, folding and sharing each node again.
//!
//! Blocks are copied in reverse postorder, and one that is reached by a single jump joins its predecessor. A floating
//! node is copied just before the pinned node that followed it in the old arena, or earlier if something needs it. So
//! the numbering of the nodes goes on recording the order of the source, which placement reads.
//!
//! Most passes change little. The rules would find nothing new in a node that has been through them, so they run only
//! on the nodes that are new, and on those above a replacement.

use std::mem::take;

use smallvec::SmallVec;

use super::liveness::Live;
use super::tidy::decided_edge;
use crate::analysis::EdgeRef;
use crate::graph::{Arena, Simplified};
use crate::internal::*;
use crate::snapshot::Origins;
use crate::{
    BitSet, Block, BlockData, Edge, Effect, Function, Handle, Node, NodeData, Op, Payload, Slot, SlotData, Table,
};

/// `order` is the reverse postorder. Says whether folding decided a branch or a phi, which leaves dead code for another sweep.
pub(super) fn rebuild(
    function: &mut Function,
    mut order: Vec<Block>,
    live: &Live,
    mut origins: Option<Origins>,
    may_decide: bool,
) -> bool {
    let mut arrivals = Table::filled(function.blocks.len(), Arrivals::default());
    for &block in &order {
        function.blocks[block].successors().for_each(|next| arrivals[next].awaited += 1);
    }
    for &block in order.iter().filter(|&&block| function.terminator_op(block) == Op::Jump) {
        let next = &mut arrivals[function.blocks[block].edges[0].target];
        next.merges = next.awaited == 1;
    }
    order.retain(|&block| !arrivals[block].merges);
    let heads = order;
    heads.iter().enumerate().for_each(|(index, &block)| arrivals[block].copy = Block::new(index));
    origins.iter_mut().for_each(|origins| origins.expect(function, &heads, |block| arrivals[block].merges));

    let (room, floating) = (function.node_count(), function.arena.shared.count());
    let old = std::mem::replace(&mut function.arena, Arena::with_room(room, floating));
    function.arena.lists.reserve(old.lists.len());
    let mut copier = Copier {
        settled: if old.is_expanded == function.expands { old.settled } else { 0 },
        steady: Table::filled(room, Node::NONE),
        copies: Table::filled(room, Node::NONE),
        slot_copies: Table::filled(function.slots.len(), Slot::NONE),
        old_blocks: std::mem::replace(&mut *function.blocks, Vec::with_capacity(heads.len() * 9 / 8).into()),
        old_slots: take(&mut function.slots),
        too_early: BitSet::new(room),
        stack: Vec::new(),
        copied_edges: Vec::with_capacity(2 * heads.len()),
        old: &old,
        decided: false,
        function,
        live,
        arrivals,
        origins,
        may_decide,
    };
    heads.into_iter().for_each(|head| copier.copy_blocks(head));
    copier.function.homes.retain_mut(|(_, address)| {
        *address = copier.copies[old.resolve(*address)];
        *address != Node::NONE
    });
    if let Some(trail) = &mut copier.function.trail {
        let (nodes, blocks, slots) = (&copier.copies, &copier.arrivals, &copier.slot_copies);
        trail.advance(|node| nodes[old.resolve(node)], |block| blocks[block].copy, |slot| slots[slot]);
    }
    copier.function.follow_commit(&old, &copier.copies);
    let Copier { function, decided, .. } = copier;
    function.arena.settled = if function.folds { function.node_count() } else { 0 };
    function.arena.is_expanded = function.expands;
    (function.blocks.is_in_order, function.blocks.is_as_committed) = (!decided, true);
    decided
}

/// How the edges into an old block have fared so far.
#[derive(Clone, Copy)]
struct Arrivals {
    copy: Block,
    merges: bool,
    /// How many have been neither copied nor dropped.
    awaited: u32,
    /// Those that have been copied, as a list through `Copier::copied_edges`.
    latest: Option<u32>,
}

impl Default for Arrivals {
    fn default() -> Arrivals {
        Arrivals { copy: Block::NONE, merges: false, awaited: 0, latest: None }
    }
}

struct Copier<'a> {
    function: &'a mut Function,
    old: &'a Arena,
    old_blocks: Table<Block, BlockData>,
    old_slots: Table<Slot, SlotData>,
    live: &'a Live,
    /// The new node for each old one.
    copies: Table<Node, Node>,
    /// The same, but only for the nodes in and below which the rules can see nothing new.
    steady: Table<Node, Node>,
    /// How many of the first old nodes have been through the rules.
    settled: usize,
    slot_copies: Table<Slot, Slot>,
    arrivals: Table<Block, Arrivals>,
    copied_edges: Vec<(EdgeRef, Option<u32>)>,
    /// Floating nodes that were tried before their operands existed, and now wait until they are needed.
    too_early: BitSet<Node>,
    stack: Vec<Node>,
    origins: Option<Origins>,
    may_decide: bool,
    decided: bool,
}

impl Copier<'_> {
    /// Copies a block and those that merge into it. The copy takes over the lists of the old one.
    fn copy_blocks(&mut self, head: Block) {
        let block = self.function.add_block();
        let Arrivals { awaited, latest, .. } = self.arrivals[head];
        let is_dead = head != Function::ENTRY && awaited == 0 && latest.is_none();
        let mut phis = take(&mut self.old_blocks[head].phis);
        self.copy_phis(block, &mut phis, latest.filter(|_| awaited == 0 && self.may_decide));
        let (mut last, mut list) = (head, Vec::new());
        loop {
            if !is_dead {
                let mut nodes = take(&mut self.old_blocks[last].nodes);
                nodes.retain_mut(|node| self.copy_pinned(node));
                if list.is_empty() {
                    list = nodes
                } else {
                    list.append(&mut nodes)
                }
                self.copy_floating_before(self.old_blocks[last].terminator);
            }
            let [Edge { target: next, .. }] = self.old_blocks[last].edges[..] else { break };
            if !self.arrivals[next].merges {
                break;
            }
            for column in 0..self.old_blocks[next].phis.len() {
                let phi = self.old_blocks[next].phis[column];
                self.copies[phi] = self.value(self.old_blocks[last].edges[0].args[column]);
            }
            last = next;
        }
        let copy = &mut self.function.blocks[block];
        (copy.label, copy.phis, copy.nodes) = (self.old_blocks[head].label, phis, list);
        self.old_blocks[last].successors().for_each(|next| self.arrivals[next].awaited -= 1);
        if is_dead {
            self.function.terminate(block, Op::Unreachable, &[], []);
        } else {
            self.copy_exit(block, last);
        }
    }

    /// Once every edge into a block has been seen, a phi whose arguments all folded to one value is that value.
    fn copy_phis(&mut self, block: Block, phis: &mut [Node], all_edges: Option<u32>) {
        for (column, phi) in phis.iter_mut().enumerate() {
            self.function.position = self.old.positions[*phi];
            let copy = self.function.pin(NodeData::new_phi(self.old.nodes[*phi].ty, block, column));
            let entry = |link: Option<u32>| link.map(|link| self.copied_edges[link as usize]);
            let edges = std::iter::successors(entry(all_edges), |&(_, link)| entry(link));
            let mut args = edges.map(|(edge, _)| self.function.edge(edge).args[column]);
            let only = args.next().filter(|&first| args.all(|other| other == first));
            self.decided |= only.is_some();
            self.note_copy(*phi, only.unwrap_or(copy), only.is_none());
            *phi = copy;
        }
    }

    /// Ends `block` as the old block `last` ends.
    fn copy_exit(&mut self, block: Block, last: Block) {
        let node = self.old_blocks[last].terminator;
        let mut terminator = self.translate(node);
        let data = &mut self.old_blocks[last];
        if self.may_decide
            && let Some(index) = decided_edge(self.function, data, terminator.op, terminator.operand(0))
        {
            terminator = NodeData::new(Op::Jump, terminator.ty, &[]);
            data.edges = smallvec::smallvec![Edge { probability: 1.0, ..data.edges.swap_remove(index) }];
            data.cases = Vec::new();
            self.decided = true;
        }
        let (mut edges, cases) = (take(&mut data.edges), take(&mut data.cases));
        for (index, edge) in edges.iter_mut().enumerate() {
            edge.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
            let earlier = self.arrivals[edge.target].latest.replace(self.copied_edges.len() as u32);
            self.copied_edges.push((EdgeRef { from: block, index }, earlier));
            edge.target = self.arrivals[edge.target].copy;
        }
        self.function.position = self.old.positions[node];
        self.copies[node] = self.function.pin(terminator);
        let copy = &mut self.function.blocks[block];
        (copy.terminator, copy.edges, copy.cases) = (self.copies[node], edges, cases);
    }

    /// Puts the copy of a pinned node in its place, and says whether that is still pinned.
    #[inline]
    fn copy_pinned(&mut self, place: &mut Node) -> bool {
        let node = *place;
        self.copy_floating_before(node);
        let data = self.translate(node);
        // The rules look into pinned arithmetic, which may have been edited in place. All else is opaque to them.
        let is_arithmetic = matches!(data.op.effect(), Effect::Pure | Effect::Traps);
        let simplified = match is_arithmetic {
            false => Simplified::Pinned(data),
            true if self.function.can_float(&data) => Simplified::Value(self.function.make(data.floating())),
            true => self.function.simplify_pinned(data),
        };
        *place = match simplified {
            Simplified::Value(value) => value,
            Simplified::Pinned(data) => self.function.pin(data),
        };
        self.note_copy(node, *place, !is_arithmetic);
        matches!(simplified, Simplified::Pinned(_))
    }

    /// Copies the floating nodes between a pinned node and the live pinned node before it.
    #[inline]
    fn copy_floating_before(&mut self, pinned: Node) {
        let is_boundary = |node: Node| self.live[node] && self.old.nodes[node].is_pinned();
        let start = (0..pinned.index()).rfind(|&index| is_boundary(Node::new(index))).map_or(0, |index| index + 1);
        for mut node in (start..pinned.index()).map(Node::new) {
            // A new node takes the place in the source of the floating one that it replaces.
            if let Some(new) = self.old.replacements.get(node).and_then(|new| new.some())
                && new.index() >= self.old.settled
                && !self.old.nodes[node].is_pinned()
                && !self.old.nodes[new].is_pinned()
            {
                node = new;
            }
            if self.live[node] && self.copies[node] == Node::NONE && !self.copy_steady(node) {
                self.copy_floating(node, true);
            }
        }
    }

    /// The new node for an old operand.
    #[inline]
    fn value(&mut self, operand: Node) -> Node {
        self.copies[operand].some().unwrap_or_else(|| {
            let node = self.old.resolve(operand);
            if self.copies[node] == Node::NONE {
                self.copy_floating(node, false);
            }
            self.copies[node]
        })
    }

    /// Copies a floating node after its operands. If `tentative`, it gives up at a pinned one that has no copy yet.
    fn copy_floating(&mut self, mut node: Node, tentative: bool) {
        loop {
            let data = &self.old.nodes[node];
            if tentative && (data.is_pinned() || self.too_early.contains(node)) {
                self.stack.drain(..).for_each(|waiting| _ = self.too_early.insert(waiting));
                return;
            }
            if data.is_pinned() {
                // Only code that a decided branch has cut off can use what was never copied.
                assert!(self.decided, "{node} does not dominate its use");
                self.copies[node] = self.function.undef(data.ty);
            } else if let Some(missing) = self.missing_operand(node) {
                assert!(self.stack.len() <= self.copies.len(), "{node} depends on itself");
                self.stack.push(std::mem::replace(&mut node, missing));
                continue;
            } else {
                self.copy_ready(node);
            }
            let Some(waiting) = self.stack.pop() else { return };
            node = waiting;
        }
    }

    #[inline]
    fn missing_operand(&self, node: Node) -> Option<Node> {
        let is_missing = |&operand: &Node| self.copies[operand] == Node::NONE;
        let operands = self.old.operands(node).iter().copied();
        operands.filter(is_missing).map(|operand| self.old.resolve(operand)).find(is_missing)
    }

    /// The short way, which most nodes take: copies a floating node that is as it was, with all that lies below it.
    #[inline(always)]
    fn copy_steady(&mut self, node: Node) -> bool {
        let data = self.old.nodes[node];
        let is_plain = node.index() < self.settled && data.op != Op::SlotAddress;
        let Some(mut data) = data.renamed(&self.steady).filter(|_| is_plain) else { return false };
        self.take_position(node);
        if data.words[0] > data.words[1] {
            self.function.order_operands(&mut data);
        }
        let copy = self.function.share(data);
        self.note_copy(node, copy, true);
        true
    }

    /// Copies a floating node whose operands all have their copies.
    fn copy_ready(&mut self, node: Node) {
        let is_steady = |&input: &Node| self.steady[input] != Node::NONE;
        let is_steady = node.index() < self.settled && self.old.operands(node).iter().all(is_steady);
        let mut data = self.translate(node);
        let copy = if is_steady {
            self.function.order_operands(&mut data);
            self.function.share(data)
        } else {
            self.function.make(data)
        };
        self.note_copy(node, copy, is_steady || data.op.is_leaf());
    }

    #[inline(always)]
    fn note_copy(&mut self, node: Node, copy: Node, is_steady: bool) {
        self.copies[node] = copy;
        self.steady[node] = if is_steady { copy } else { Node::NONE };
    }

    /// The contents of an old node in terms of the new arena. It also sets the position for the copy.
    #[inline(always)]
    fn translate(&mut self, node: Node) -> NodeData {
        let mut data = self.old.nodes[node].renamed(&self.copies).unwrap_or_else(|| self.translate_slowly(node));
        if data.op.info().payload == Payload::Slot {
            data.payload = self.slot(Slot::new(data.payload as usize)).index() as u64;
        }
        self.take_position(node);
        data
    }

    /// For a node with a list of operands, or with one that has been replaced or has no copy yet.
    fn translate_slowly(&mut self, node: Node) -> NodeData {
        let mut operands: SmallVec<[Node; 8]> = SmallVec::from_slice(self.old.operands(node));
        operands.iter_mut().for_each(|operand| *operand = self.value(*operand));
        self.function.with_operands(self.old.nodes[node], &operands)
    }

    #[inline(always)]
    fn take_position(&mut self, node: Node) {
        self.function.position = self.old.positions[node];
        if let Some(origins) = &self.origins {
            origins.judge(self.function, node);
        }
    }

    fn slot(&mut self, old: Slot) -> Slot {
        if self.slot_copies[old] == Slot::NONE {
            self.slot_copies[old] = self.function.slots.push(self.old_slots[old]);
        }
        self.slot_copies[old]
    }
}
