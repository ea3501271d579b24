//! Dead code elimination: a node is live if it has an effect, or if a live node uses it.

use std::mem::take;

use crate::analysis::Cfg;
use crate::{BitSet, Function, Handle, Node, Op, Slot};

/// The live nodes. One that has been replaced is not live.
pub(super) fn mark(function: &Function, cfg: &Cfg) -> BitSet<Node> {
    let mut live = BitSet::new(function.node_count());
    let mut live_slots: BitSet<Slot> = BitSet::new(function.slots.len());
    let (mut pending, mut markers) = (Vec::with_capacity(function.node_count() / 2), Vec::new());
    for &block in cfg.order() {
        let data = &function.blocks[block];
        for &node in data.nodes.iter().chain([&data.terminator]) {
            let op = function.op(node);
            if matches!(op, Op::SlotBegin | Op::SlotEnd) {
                markers.push(node);
            } else if (function.has_effect(node) || op == Op::Statement) && function.resolve(node) == node {
                live.insert(node);
                pending.push(node);
            }
        }
    }
    while let Some(node) = pending.pop() {
        let mut need = |input: Node| {
            let input = function.resolve(input);
            if live.insert(input) {
                pending.push(input);
            }
        };
        match function.op(node) {
            Op::Phi => cfg.phi_inputs(function, node).for_each(|(_, arg)| need(arg)),
            Op::SlotAddress => {
                live_slots.insert(Slot::new(function.node(node).payload as usize));
            }
            _ => function.operands(node).iter().for_each(|&operand| need(operand)),
        }
    }
    for marker in markers {
        if function.slot(marker).is_some_and(|slot| live_slots.contains(slot)) {
            live.insert(marker);
        }
    }
    live
}

/// Takes the dead nodes out of their blocks, and the arguments of dead phis off their edges.
pub(super) fn prune(function: &mut Function, cfg: &Cfg, live: &BitSet<Node>) {
    for &block in cfg.order() {
        function.blocks[block].nodes.retain(|&node| live.contains(node));
        if function.blocks[block].phis.iter().all(|&phi| live.contains(phi)) {
            continue;
        }
        let mut phis = take(&mut function.blocks[block].phis);
        for &edge in cfg.predecessors(block) {
            let mut columns = phis.iter();
            function.edge_mut(edge).args.retain(|_| columns.next().is_some_and(|&phi| live.contains(phi)));
        }
        phis.retain(|&phi| live.contains(phi));
        function.blocks[block].phis = phis;
    }
}
