//! Float operations and their environment: the rounding mode that they read, and the exceptions that they raise.
//!
//! Where the environment matters, such an operation is pinned, as a division is. So no pass runs it where the source
//! would not have, unless it has thought about that. It still goes through the rules, and goes if nothing uses it.

use crate::internal::*;
use crate::{Block, Flags, Function, Node, NodeData, Op, Type};

/// What the rules make of an operation.
pub(crate) enum Simplified {
    /// A node that exists, or that floats.
    Value(Node),
    /// An operation that has to be pinned in its place.
    Pinned(NodeData),
}

impl Function {
    fn operands_may_raise(&self, data: &NodeData) -> bool {
        let mut types = data.operands_in(&self.arena.lists).iter().map(|&operand| self.ty(operand).lane());
        let to = data.ty.lane();
        match data.op {
            _ if data.flags.has(Flags::FAST_MATH) => false,
            Op::FEq | Op::FNe | Op::FUnordered => !self.quiet_nans,
            Op::FLt | Op::FLe => !(self.quiet_nans && data.flags.has(Flags::QUIET)),
            Op::FloatToFloat => !self.quiet_nans || types.any(|from| from.bits() > to.bits()),
            // Every format has more digits than half its width, and that of the x87 has 64.
            Op::SIntToFloat | Op::UIntToFloat => {
                types.any(|from| from.bits() > if to == Type::F80 { 64 } else { to.bits() / 2 })
            }
            Op::Intrinsic => to.is_float() || types.any(Type::is_float),
            _ => true,
        }
    }

    #[inline]
    fn only_raises(&self, data: &NodeData) -> bool {
        self.may_raise(data) && self.folds && !(self.rounding_math && data.op.rounds())
    }

    /// Runs the rules on an operation that cannot float. A rule's result may raise only in its outermost operation.
    #[inline]
    pub(crate) fn simplify_pinned(&mut self, mut data: NodeData) -> Simplified {
        if !self.only_raises(&data) {
            return Simplified::Pinned(data);
        }
        self.order_operands(&mut data);
        match self.simplify(&data.floating()) {
            None => Simplified::Pinned(data),
            Some(new) if !self.is_pinned(new) && self.may_raise(self.node(new)) => Simplified::Pinned(*self.node(new)),
            Some(new) => Simplified::Value(new),
        }
    }

    /// A floating operation that rounds, written in `block` of a function that is still being built. It is neither
    /// folded nor shared until the first commit, since the symbol that gets this body may yet ask for `rounding_math`.
    pub(crate) fn make_rounding(&mut self, data: NodeData, block: Block) -> Node {
        self.arena.positions.push(self.position);
        let node = self.arena.nodes.push(data.floating());
        self.arena.rounding.push((block, node));
        node
    }
}

#[easy_ext::ext(FloatExceptions)]
pub impl Function {
    /// Whether an operation may raise a float exception that the program could notice.
    #[inline]
    fn may_raise(&self, data: &NodeData) -> bool {
        self.trapping_math && data.op.raises() && self.operands_may_raise(data)
    }

    /// Whether a node is pinned for no other reason than the exceptions that it may raise.
    #[inline]
    fn is_pinned_for_exceptions(&self, node: Node) -> bool {
        self.is_pinned(node) && self.only_raises(self.node(node))
    }

    /// Turns `rounding_math` on for a body that was built without it, and pins what rounds where it was written.
    fn follow_rounding_mode(&mut self) {
        self.rounding_math = true;
        let mut written = std::mem::take(&mut self.arena.rounding);
        written.sort_unstable();
        for group in written.chunk_by(|a, b| a.0 == b.0) {
            group.iter().for_each(|&(_, node)| self.arena.nodes[node].flags |= Flags::PINNED);
            let nodes = &mut self.blocks[group[0].0].nodes;
            nodes.extend(group.iter().map(|&(_, node)| node));
            nodes.sort();
        }
    }
}
