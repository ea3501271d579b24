//! Where pointers go: what each address is derived from, and what each use does with it.
//!
//! Every analysis that asks whether an object's address gets away rests on [`PointerUse::of`].

use super::Cfg;
use crate::internal::*;
use crate::{Function, Node, Op, Table, Type};

/// How often the roots of phis on cycles are revised before each is taken as a root of its own.
const MAX_ROUNDS: usize = 6;

/// What a node does with one of its operands, if that is an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// It reads there. The access may be volatile, but is not atomic.
    Read,
    /// It writes there, likewise.
    Write,
    /// It adds an offset, and so gives another address in the same object.
    Offset,
    /// It looks at the address, but neither keeps it nor follows it.
    Inspect,
    /// It passes it as the argument with this index.
    Argument(usize),
    /// Anything else: the address may come back from anywhere.
    Escape,
}

impl PointerUse {
    /// The use that `user` makes of its operand `index`.
    #[inline]
    pub fn of(function: &Function, user: Node, index: usize) -> PointerUse {
        let is_atomic = || function.access(user).ordering != crate::Ordering::NotAtomic;
        match (function.op(user), index) {
            (Op::PtrAdd, 0) => PointerUse::Offset,
            (Op::Load, 0) | (Op::Copy | Op::Move, 1) if !is_atomic() => PointerUse::Read,
            (Op::Store | Op::Fill | Op::Copy | Op::Move, 0) if !is_atomic() => PointerUse::Write,
            (Op::Call, 1..) => PointerUse::Argument(index - 1),
            // A handler may keep notes in the data that it is given by name.
            (Op::ReportIf, _) if function.symbol(function.operand(user, index)).is_some() => PointerUse::Escape,
            (Op::Prefetch | Op::ObjectSize | Op::PtrAddWraps, _) => PointerUse::Inspect,
            (op, _) if op.is_test() || op.is_check() => PointerUse::Inspect,
            _ => PointerUse::Escape,
        }
    }
}

/// For each node of a committed function, the address from which it comes by adding offsets, or else itself.
#[derive(Debug)]
pub struct Roots(Table<Node, Node>);

impl Roots {
    /// The roots, with each phi and select as one of its own. That needs no CFG.
    pub fn new(function: &Function) -> Roots {
        let mut roots: Table<Node, Node> = function.nodes().collect();
        for node in function.nodes().filter(|&node| function.op(node) == Op::PtrAdd) {
            roots[node] = roots[function.operand(node, 0)];
        }
        Roots(roots)
    }

    /// The roots, where a phi or a select has the one that all its inputs share. One on a cycle is assumed to, until
    /// that proves false.
    pub fn through_phis(function: &Function, cfg: &Cfg) -> Roots {
        let mut roots: Table<Node, Node> = function.nodes().collect();
        let is_derived = |&node: &Node| {
            function.ty(node) == Type::POINTER && matches!(function.op(node), Op::PtrAdd | Op::Select | Op::Phi)
        };
        let mut derived: Vec<Node> = function.nodes().filter(is_derived).collect();
        for round in 0.. {
            let mut must_repeat = false;
            derived.retain(|&node| {
                let data = function.node(node);
                let root = match data.op {
                    Op::PtrAdd => roots[data.operand(0)],
                    Op::Select if roots[data.operand(1)] == roots[data.operand(2)] => roots[data.operand(1)],
                    Op::Phi if round < MAX_ROUNDS => {
                        let inputs = cfg.phi_inputs(function, node).map(|input| input.1);
                        must_repeat |= round == 0 && cfg.phi_inputs(function, node).any(|input| input.1 >= node);
                        let mut known = inputs.filter(|&input| round > 0 || input < node).map(|input| roots[input]);
                        known.next().filter(|&first| known.all(|other| other == first)).unwrap_or(node)
                    }
                    _ => node,
                };
                must_repeat |= std::mem::replace(&mut roots[node], root) != root && round > 0;
                root != node
            });
            if !must_repeat {
                break;
            }
        }
        Roots(roots)
    }

    /// The root of an address, which may have been added since.
    #[inline]
    pub fn of(&self, function: &Function, mut address: Node) -> Node {
        loop {
            match self.0.get(address) {
                Some(&root) => return root,
                None if function.op(address) == Op::PtrAdd => address = function.operand(address, 0),
                None => return address,
            }
        }
    }

    /// Reports each use of an address whose root is a slot, a symbol, a parameter, an `alloca` or a call: the root, the
    /// user and the use. Uses that only give another address with that root are left out.
    #[inline]
    pub fn for_each_use(&self, function: &Function, mut report: impl FnMut(Node, Node, PointerUse)) {
        let roots = &self.0;
        let is_object =
            |root| matches!(function.op(root), Op::SlotAddress | Op::Symbol | Op::Param | Op::Alloca | Op::Call);
        for user in function.nodes() {
            let operands = function.operands(user);
            for (index, &operand) in operands.iter().enumerate() {
                let root = roots[operand];
                let is_passed_on = root == roots[user] && (index == 0 || function.op(user) == Op::Select);
                if !is_passed_on && is_object(root) {
                    report(root, user, PointerUse::of(function, user, index));
                }
            }
        }
        for edge in function.blocks.values().iter().flat_map(|block| &block.edges) {
            for (&arg, &phi) in edge.args.iter().zip(&function.blocks[edge.target].phis) {
                if roots[arg] != roots[phi] && is_object(roots[arg]) {
                    report(roots[arg], phi, PointerUse::Escape);
                }
            }
        }
    }
}
