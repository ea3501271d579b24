//! Dead code elimination: a node is live if it has an effect, or if a live node uses it.
//!
//! Most nodes are younger than their operands, so one scan from the youngest to the oldest finds nearly all. The rest,
//! such as the values that come round a loop and those that an edit has added, wait on a stack.

use std::mem::take;

use crate::analysis::Cfg;
use crate::internal::*;
use crate::{BitSet, Function, Handle, Node, Op, Slot, Table};

/// Whether each node is live. One that has been replaced is not.
pub(super) type Live = Table<Node, bool>;

pub(super) fn mark(function: &Function, cfg: &Cfg) -> Live {
    let live = Table::filled(function.node_count(), false);
    let mut marker = Marker { function, cfg, live, slots: BitSet::new(function.slots.len()), passed: Vec::new() };
    let mut lifetimes = Vec::new();
    for &block in cfg.order() {
        let data = &function.blocks[block];
        marker.live[data.terminator] = true;
        for &node in &data.nodes {
            match function.op(node) {
                Op::SlotBegin | Op::SlotEnd => lifetimes.push(node),
                op => {
                    marker.live[node] =
                        (function.has_effect(node) || op == Op::Statement) && function.resolve(node) == node
                }
            }
        }
    }
    for scanned in function.nodes().rev() {
        if marker.live[scanned] {
            marker.visit(scanned, scanned);
            while let Some(node) = marker.passed.pop() {
                marker.visit(node, scanned);
            }
        }
    }
    for node in lifetimes {
        marker.live[node] = function.slot(node).is_some_and(|slot| marker.slots.contains(slot));
    }
    marker.live
}

struct Marker<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    live: Live,
    slots: BitSet<Slot>,
    /// The nodes that were found to be live after the scan had passed them.
    passed: Vec<Node>,
}

impl Marker<'_> {
    #[inline(always)]
    fn visit(&mut self, node: Node, scanned: Node) {
        let (function, data) = (self.function, self.function.node(node));
        if let Some(value) = function.arena.replacements.get(node).and_then(|value| value.some()) {
            self.live[node] = false;
            return self.need(value, scanned);
        }
        match (data.op, data.padded_operands(node)) {
            (Op::Phi, _) => self.cfg.phi_inputs(function, node).for_each(|(_, arg)| self.need(arg, scanned)),
            (Op::SlotAddress, _) => _ = self.slots.insert(Slot::new(data.payload as usize)),
            (_, Some(operands)) => operands.into_iter().for_each(|operand| self.need(operand, scanned)),
            (_, None) => function.operands(node).iter().for_each(|&operand| self.need(operand, scanned)),
        }
    }

    #[inline(always)]
    fn need(&mut self, node: Node, scanned: Node) {
        if !std::mem::replace(&mut self.live[node], true) & (node >= scanned) {
            self.passed.push(node);
        }
    }
}

/// Takes the dead nodes out of their blocks, and the arguments of dead phis off their edges.
pub(super) fn prune(function: &mut Function, cfg: &Cfg, live: &Live) {
    let blocks = &mut *function.blocks;
    for &block in cfg.order() {
        if !blocks[block].nodes.iter().all(|&node| live[node]) {
            blocks[block].nodes.retain(|&node| live[node]);
        }
        if blocks[block].phis.iter().all(|&phi| live[phi]) {
            continue;
        }
        let mut phis = take(&mut blocks[block].phis);
        for &edge in cfg.predecessors(block) {
            let mut columns = phis.iter();
            blocks[edge.from].edges[edge.index].args.retain(|_| columns.next().is_some_and(|&phi| live[phi]));
        }
        phis.retain(|&phi| live[phi]);
        blocks[block].phis = phis;
    }
}
