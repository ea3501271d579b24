//! Copies the live part of a function into a fresh arena, folding and sharing each node again.
//!
//! Blocks are copied in reverse postorder, and one that is reached by a single jump joins its predecessor. A floating
//! node is copied just before the pinned node that followed it in the old arena, or earlier if something needs it. So
//! the numbering of the nodes goes on recording the order of the source, which placement reads.

use std::mem::take;

use hashbrown::HashTable;
use smallvec::SmallVec;

use super::tidy::decided_edge;
use crate::analysis::{EdgeRef, reverse_postorder};
use crate::graph::Arena;
use crate::snapshot::Origins;
use crate::{BitSet, Block, BlockData, Edge, Function, Handle, Node, NodeData, Op, Payload, Slot, SlotData, Table};

/// Says whether folding decided a branch or a phi, which leaves dead code for another sweep.
pub(super) fn rebuild(
    function: &mut Function,
    live: &BitSet<Node>,
    mut origins: Option<Origins>,
    may_decide: bool,
) -> bool {
    let order = reverse_postorder(function);
    let mut arrivals = Table::filled(function.blocks.len(), Arrivals::default());
    for &block in &order {
        function.blocks[block].successors().for_each(|next| arrivals[next].awaited += 1);
    }
    for &block in order.iter().filter(|&&block| function.terminator_op(block) == Op::Jump) {
        let next = &mut arrivals[function.blocks[block].edges[0].target];
        next.merges = next.awaited == 1;
    }
    let heads: Vec<Block> = order.into_iter().filter(|&block| !arrivals[block].merges).collect();
    heads.iter().enumerate().for_each(|(index, &block)| arrivals[block].copy = Block::new(index));
    origins.iter_mut().for_each(|origins| origins.expect(function, &heads, |block| arrivals[block].merges));

    let old = take(&mut function.arena);
    let room = old.nodes.len();
    function.arena.nodes = Vec::with_capacity(room).into();
    function.arena.positions = Vec::with_capacity(room).into();
    function.arena.shared = HashTable::with_capacity(old.shared.len());
    let mut copier = Copier {
        copies: Table::filled(room, Node::NONE),
        slot_copies: Table::filled(function.slots.len(), Slot::NONE),
        old_blocks: std::mem::replace(&mut *function.blocks, Vec::with_capacity(heads.len()).into()),
        old_slots: take(&mut function.slots),
        too_early: BitSet::new(room),
        stack: Vec::new(),
        copied_edges: Vec::new(),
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
    copier.decided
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
    live: &'a BitSet<Node>,
    /// The new node for each old one.
    copies: Table<Node, Node>,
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
    /// Copies a block and those that merge into it.
    fn copy_blocks(&mut self, head: Block) {
        let block = self.function.add_block();
        let Arrivals { awaited, latest, .. } = self.arrivals[head];
        let is_dead = head != Function::ENTRY && awaited == 0 && latest.is_none();
        let mut data = take(&mut self.old_blocks[head]);
        self.function.blocks[block].label = data.label;
        self.copy_phis(block, &data.phis, latest.filter(|_| awaited == 0 && self.may_decide));
        let mut list = Vec::with_capacity(data.nodes.len());
        loop {
            if !is_dead {
                data.nodes.iter().for_each(|&node| self.copy_pinned(node, &mut list));
                self.copy_floating_before(data.terminator);
            }
            let [edge] = &data.edges[..] else { break };
            if !self.arrivals[edge.target].merges {
                break;
            }
            let next = take(&mut self.old_blocks[edge.target]);
            for (&phi, &arg) in next.phis.iter().zip(&edge.args) {
                self.copies[phi] = self.value(arg);
            }
            data = next;
        }
        self.function.blocks[block].nodes = list;
        if is_dead {
            data.successors().for_each(|next| self.arrivals[next].awaited -= 1);
            self.function.terminate(block, Op::Unreachable, &[], []);
        } else {
            self.copy_exit(block, data);
        }
    }

    /// Once every edge into a block has been seen, a phi whose arguments all folded to one value is that value.
    fn copy_phis(&mut self, block: Block, phis: &[Node], all_edges: Option<u32>) {
        for (column, &phi) in phis.iter().enumerate() {
            self.function.position = self.old.positions[phi];
            let copy = self.function.add_phi(block, self.old.nodes[phi].ty);
            let entry = |link: Option<u32>| link.map(|link| self.copied_edges[link as usize]);
            let edges = std::iter::successors(entry(all_edges), |&(_, link)| entry(link));
            let mut args = edges.map(|(edge, _)| self.function.edge(edge).args[column]);
            let only = args.next().filter(|&first| args.all(|other| other == first));
            self.decided |= only.is_some();
            self.copies[phi] = only.unwrap_or(copy);
        }
    }

    fn copy_exit(&mut self, block: Block, mut data: BlockData) {
        data.successors().for_each(|next| self.arrivals[next].awaited -= 1);
        let mut terminator = self.translate(data.terminator);
        if self.may_decide
            && let Some(index) = decided_edge(self.function, &data, terminator.op, terminator.operand(0))
        {
            terminator = NodeData::new(Op::Jump, terminator.ty, &[]);
            data.edges = smallvec::smallvec![Edge { probability: 1.0, ..data.edges.swap_remove(index) }];
            data.cases = Vec::new();
            self.decided = true;
        }
        for (index, edge) in data.edges.iter_mut().enumerate() {
            edge.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
            let earlier = self.arrivals[edge.target].latest.replace(self.copied_edges.len() as u32);
            self.copied_edges.push((EdgeRef { from: block, index }, earlier));
            edge.target = self.arrivals[edge.target].copy;
        }
        self.function.position = self.old.positions[data.terminator];
        let terminator = self.function.pin(terminator);
        self.copies[data.terminator] = terminator;
        let copy = &mut self.function.blocks[block];
        (copy.terminator, copy.edges, copy.cases) = (terminator, data.edges, data.cases);
    }

    fn copy_pinned(&mut self, node: Node, list: &mut Vec<Node>) {
        self.copy_floating_before(node);
        let data = self.translate(node);
        self.copies[node] = self.function.make_in(data, list);
    }

    /// Copies the floating nodes between a pinned node and the live pinned node before it.
    fn copy_floating_before(&mut self, pinned: Node) {
        let is_boundary = |node: Node| self.live.contains(node) && self.old.nodes[node].is_pinned();
        let start = (0..pinned.index()).rfind(|&index| is_boundary(Node::new(index))).map_or(0, |index| index + 1);
        for node in (start..pinned.index()).map(Node::new) {
            if self.live.contains(node) && self.copies[node] == Node::NONE {
                self.copy_floating(node, true);
            }
        }
    }

    /// The new node for an old operand.
    #[inline]
    fn value(&mut self, operand: Node) -> Node {
        let node = self.old.resolve(operand);
        if self.copies[node] == Node::NONE {
            self.copy_floating(node, false);
        }
        self.copies[node]
    }

    /// Copies a floating node after its operands. If `tentative`, it gives up at a pinned one that has no copy yet.
    fn copy_floating(&mut self, root: Node, tentative: bool) {
        self.stack.push(root);
        while let Some(&node) = self.stack.last() {
            let data = &self.old.nodes[node];
            if tentative && (data.is_pinned() || self.too_early.contains(node)) {
                for waiting in self.stack.drain(..) {
                    self.too_early.insert(waiting);
                }
                return;
            }
            if data.is_pinned() {
                // Only code that a decided branch has cut off can use what was never copied.
                assert!(self.decided, "{node} does not dominate its use");
                self.copies[node] = self.function.undef(data.ty);
                self.stack.pop();
                continue;
            }
            let mut operands = self.old.operands(node).iter().map(|&operand| self.old.resolve(operand));
            match operands.find(|&operand| self.copies[operand] == Node::NONE) {
                Some(missing) => {
                    assert!(self.stack.len() <= self.copies.len(), "{node} depends on itself");
                    self.stack.push(missing);
                }
                None => {
                    let data = self.translate(node);
                    self.copies[node] = self.function.make(data);
                    self.stack.pop();
                }
            }
        }
    }

    /// The contents of an old node in terms of the new arena. It also sets the position for the copy.
    #[inline]
    fn translate(&mut self, node: Node) -> NodeData {
        let old = self.old;
        let mut data = old.nodes[node];
        if let Some(count) = data.op.info().operands {
            data.words[..count.into()].iter_mut().for_each(|operand| *operand = self.value(*operand));
        } else {
            let operands: SmallVec<[Node; 8]> = old.operands(node).iter().map(|&operand| self.value(operand)).collect();
            data = self.function.with_operands(data, &operands);
        }
        if data.op.info().payload == Payload::Slot {
            let slot = Slot::new(data.payload as usize);
            if self.slot_copies[slot] == Slot::NONE {
                self.slot_copies[slot] = self.function.slots.push(self.old_slots[slot]);
            }
            data.payload = self.slot_copies[slot].index() as u64;
        }
        self.function.position = old.positions[node];
        if let Some(origins) = &self.origins {
            origins.judge(self.function, node);
        }
        data
    }
}
