//! Puts the live references into slots round each safepoint.
//!
//! Each reference becomes a variable, which is assigned anew after each safepoint that it lives across. Each use reads
//! that, and computes again what floats in between. The time is linear in the code and in the live ranges.

use std::collections::BTreeSet;

use firth_ir::analysis::Cfg;
use firth_ir::internal::*;
use firth_ir::{Access, Block, Function, Node, NodeData, Op, Symbols, Table, Type, Variable};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::is_safepoint;

/// For each value, the references that it is, or is computed from by floating nodes.
type Sources = Table<Node, SmallVec<[Node; 2]>>;

const WORD: Access = Access::aligned(8);

pub(super) fn insert(function: &mut Function, symbols: &Symbols) {
    let sources = sources(function);
    let live = live_across_safepoints(function, symbols, &sources);
    let references: Vec<Node> = function.nodes().filter(|&node| function.op(node) == Op::Reference).collect();
    let variables = references.iter().map(|&node| (node, function.variables.push(Type::POINTER))).collect();
    let (current, slots, holders) = Default::default();
    let mut rewriter = Rewriter { function, block: Function::ENTRY, sources, variables, current, slots, holders };
    for block in rewriter.function.blocks.keys() {
        rewriter.rewrite(block, &live);
    }
    for reference in references {
        function.replace(reference, function.operand(reference, 0));
    }
}

fn sources(function: &Function) -> Sources {
    let mut sources = Sources::new();
    for node in function.nodes() {
        let mut own = if function.op(node) == Op::Reference { smallvec![node] } else { SmallVec::new() };
        if !function.is_pinned(node) {
            own.extend(function.operands(node).iter().flat_map(|&operand| sources[operand].iter().copied()));
            own.sort_unstable();
            own.dedup();
        }
        sources.push(own);
    }
    sources
}

/// The references that are used after each safepoint, for those that have any.
fn live_across_safepoints(function: &Function, symbols: &Symbols, sources: &Sources) -> FxHashMap<Node, Vec<Node>> {
    let mut across = FxHashMap::default();
    let used_by = |values: &[Node]| values.iter().flat_map(|&value| sources[value].clone()).collect::<Vec<_>>();
    for (block, live_out) in live_out(function, sources).iter() {
        let mut live = live_out.clone();
        live.extend(function.edges(block).iter().flat_map(|edge| used_by(&edge.args)));
        for node in function.blocks[block].pinned().rev() {
            live.remove(&node);
            if !live.is_empty() && is_safepoint(function, symbols, node) {
                across.insert(node, live.iter().copied().collect());
            }
            live.extend(used_by(function.operands(node)));
        }
    }
    across
}

/// Walks back from each use to the reference's own block.
fn live_out(function: &Function, sources: &Sources) -> Table<Block, BTreeSet<Node>> {
    let (cfg, homes) = (Cfg::new(function), function.source_blocks());
    let mut live_out = Table::filled(function.blocks.len(), BTreeSet::new());
    for (block, data) in function.blocks.iter() {
        let values = data.pinned().flat_map(|node| function.operands(node));
        let values = values.chain(data.edges.iter().flat_map(|edge| &edge.args));
        for reference in values.flat_map(|&value| sources[value].iter().copied()).collect::<BTreeSet<_>>() {
            let mut pending = vec![block];
            while let Some(block) = pending.pop() {
                let edges = cfg.predecessors(block).iter().filter(|_| block != homes[reference]);
                pending.extend(edges.map(|edge| edge.from).filter(|&from| live_out[from].insert(reference)));
            }
        }
    }
    live_out
}

struct Rewriter<'a> {
    function: &'a mut Function,
    block: Block,
    sources: Sources,
    variables: FxHashMap<Node, Variable>,
    /// What stands for each value that has been used in this block since the last safepoint.
    current: FxHashMap<Node, Node>,
    /// The addresses of the slots, which all safepoints share.
    slots: Vec<Node>,
    /// The slot of each reference that this block's last safepoint listed.
    holders: FxHashMap<Node, usize>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, block: Block, live: &FxHashMap<Node, Vec<Node>>) {
        self.block = block;
        self.current.clear();
        self.holders.clear();
        let mut nodes = std::mem::take(&mut self.function.blocks[block].nodes).into_iter().peekable();
        while let Some(node) = nodes.next() {
            self.update_operands(node);
            if self.function.op(node) == Op::Reference {
                self.assign(node, self.function.operand(node, 0));
            } else if let Some(references) = live.get(&node) {
                self.enter_safepoint(references);
                let results = std::iter::from_fn(|| nodes.next_if(|&next| self.function.op(next) == Op::Result));
                let call: Vec<Node> = std::iter::once(node).chain(results).collect();
                self.function.blocks[block].nodes.extend(call);
                self.leave_safepoint(references);
            } else {
                self.function.blocks[block].nodes.push(node);
            }
        }
        self.update_operands(self.function.blocks[block].terminator);
        let mut edges = std::mem::take(&mut self.function.blocks[block].edges);
        edges.iter_mut().flat_map(|edge| &mut edge.args).for_each(|argument| *argument = self.updated(*argument));
        self.function.blocks[block].edges = edges;
    }

    fn update_operands(&mut self, node: Node) {
        self.function.position = self.function.position_of(node);
        for index in 0..self.function.operands(node).len() {
            let operand = self.function.operand(node, index);
            if !self.sources[operand].is_empty() {
                let value = self.updated(operand);
                self.function.set_operand(node, index, value);
            }
        }
    }

    /// `value`, computed from the references as they are now.
    fn updated(&mut self, value: Node) -> Node {
        let known = |this: &Self, node: Node| match this.sources[node].is_empty() {
            true => Some(node),
            false => this.current.get(&node).copied(),
        };
        let mut pending = vec![value];
        while let Some(&node) = pending.last() {
            let operands = self.function.operands(node);
            if known(self, node).is_some() {
                pending.pop();
            } else if let Some(&variable) = self.variables.get(&node) {
                let read = self.append(self.function.read_data(variable));
                self.current.insert(node, read);
            } else if let Some(&missing) = operands.iter().find(|&&operand| known(self, operand).is_none()) {
                pending.push(missing);
            } else {
                let operands: Vec<Node> = operands.iter().filter_map(|&operand| known(self, operand)).collect();
                let data = self.function.with_operands(*self.function.node(node), &operands);
                self.current.insert(node, self.function.make(data));
            }
        }
        known(self, value).expect("it was just computed")
    }

    fn enter_safepoint(&mut self, references: &[Node]) {
        self.holders.retain(|reference, _| references.binary_search(reference).is_ok());
        let taken: BTreeSet<usize> = self.holders.values().copied().collect();
        let missing: Vec<Node> = references.iter().copied().filter(|it| !self.holders.contains_key(it)).collect();
        for (reference, index) in missing.into_iter().zip((0..).filter(|index| !taken.contains(index))) {
            if index == self.slots.len() {
                let slot = self.function.add_slot(8, 8);
                self.slots.push(self.function.slot_address(slot));
            }
            self.holders.insert(reference, index);
            let operands = [self.slots[index], self.updated(reference)];
            self.append(NodeData::new(Op::Store, Type::Void, &operands).with_payload(WORD.pack()));
        }
        let listed: Vec<Node> = references.iter().map(|reference| self.slots[self.holders[reference]]).collect();
        let mark = self.function.node_data(Op::EnterSafepoint, Type::Void, &listed);
        self.append(mark);
    }

    fn leave_safepoint(&mut self, references: &[Node]) {
        self.append(NodeData::new(Op::LeaveSafepoint, Type::Void, &[]));
        self.current.clear();
        for &reference in references {
            let slot = self.slots[self.holders[&reference]];
            let moved = self.append(NodeData::new(Op::Load, Type::POINTER, &[slot]).with_payload(WORD.pack()));
            self.assign(reference, moved);
        }
    }

    fn assign(&mut self, reference: Node, value: Node) {
        self.append(self.function.write_data(self.variables[&reference], value));
        self.current.insert(reference, value);
    }

    fn append(&mut self, data: NodeData) -> Node {
        self.function.append(self.block, data)
    }
}
