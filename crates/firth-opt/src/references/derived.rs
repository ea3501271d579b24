//! Splits each phi that may hold a reference, or a pointer derived from one, into a base and a distance.
//!
//! ```text
//! loop(%at):                            loop(%base, %distance):
//!     ...                         =>        %at = add (reference %base), %distance
//!     jump loop(ptradd %at, 8)              jump loop(%base, %distance + 8)
//! ```
//!
//! The distance stays true when the object moves. An argument that points into no object, such as null, has the base
//! null. Where all the distances are zero, the commit removes their phi. Linear.

use std::collections::BTreeSet;

use firth_ir::analysis::Cfg;
use firth_ir::internal::*;
use firth_ir::{BitSet, Function, Node, NodeData, Op, Table, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Says whether there was any such phi.
pub(super) fn split_phis(function: &mut Function) -> bool {
    let pointers = find_pointers(function);
    let phis: Vec<Node> =
        function.nodes().filter(|&node| function.op(node) == Op::Phi && pointers.contains(node)).collect();
    let (cfg, null) = (Cfg::new(function), function.int(Type::POINTER, 0));
    let mut bases = Table::filled(function.node_count(), null);
    let mut distances = FxHashMap::default();
    for node in function.nodes().filter(|&node| pointers.contains(node)) {
        bases[node] = match (function.op(node), function.operands(node)) {
            (Op::Reference, _) => node,
            (Op::Phi, _) => {
                let block = function.phi_place(node).0;
                let [base, distance] = [(); 2].map(|()| function.add_phi(block, Type::POINTER));
                let reference = function.pin(NodeData::new(Op::Reference, Type::POINTER, &[base]));
                function.blocks[block].nodes.insert(0, reference);
                distances.insert(node, distance);
                reference
            }
            (Op::Select, &[condition, first, second]) => function.select(condition, bases[first], bases[second]),
            (_, operands) => operands.iter().find(|&&operand| pointers.contains(operand)).map_or(null, |&it| bases[it]),
        };
    }
    for &phi in &phis {
        for (edge, argument) in cfg.phi_inputs(function, phi).collect::<Vec<_>>() {
            let known = distances.get(&argument).copied();
            let distance = known.unwrap_or_else(|| function.binary(Op::Sub, argument, bases[argument]));
            function.edge_mut(edge).args.extend([bases[argument], distance]);
        }
    }
    for &phi in &phis {
        let whole = function.binary(Op::Add, bases[phi], distances[&phi]);
        function.replace(phi, whole);
    }
    !phis.is_empty()
}

/// The references, and the values that point into their objects.
fn find_pointers(function: &Function) -> BitSet<Node> {
    let mut users: FxHashMap<Node, SmallVec<[Node; 2]>> = FxHashMap::default();
    for node in function.nodes() {
        carriers(function, node).iter().for_each(|&operand| users.entry(operand).or_default().push(node));
    }
    for edge in function.blocks.values().iter().flat_map(|block| &block.edges) {
        for (&argument, &phi) in edge.args.iter().zip(function.phis(edge.target)) {
            users.entry(argument).or_default().push(phi);
        }
    }
    let mut pointers = BitSet::new(function.node_count());
    let mut pending: Vec<Node> = function.nodes().filter(|&node| function.op(node) == Op::Reference).collect();
    // The difference of two pointers is none, so a subtraction waits until all else is known, earlier ones too.
    let mut differences = BTreeSet::new();
    loop {
        while let Some(node) = pending.pop() {
            for &user in pointers.insert(node).then(|| users.get(&node)).flatten().into_iter().flatten() {
                if function.op(user) == Op::Sub { _ = differences.insert(user) } else { pending.push(user) }
            }
        }
        let Some(difference) = differences.pop_first() else { return pointers };
        pending.extend(Some(difference).filter(|&node| !pointers.contains(function.operand(node, 1))));
    }
}

/// The operands into whose objects `node` points, if they are pointers. Tags in the low bits may come and go.
fn carriers(function: &Function, node: Node) -> &[Node] {
    let operands = function.operands(node);
    let constant = || function.signed_constant(operands[1]);
    match function.op(node) {
        Op::Add | Op::Or => operands,
        Op::PtrAdd | Op::Sub | Op::Freeze => &operands[..1],
        Op::And if constant().is_some_and(|mask| mask < 0) => &operands[..1],
        Op::Xor if constant().is_some() => &operands[..1],
        Op::Select => &operands[1..],
        _ => &[],
    }
}
