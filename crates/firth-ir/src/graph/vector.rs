//! Vector constants, and the halves of wide vectors.
//!
//! A node has room for 128 bits. So a wide `const` has those bits in both its halves, and any other wide constant is a
//! `concat` of two narrow ones. The methods here hide the difference.

use crate::eval::{Halves, halves_from_lanes, lanes_of_halves};
use crate::internal::*;
use crate::{Builder, Function, Node, NodeData, Op, Type};

impl Function {
    /// The lanes of a constant vector, from the lowest.
    pub fn constant_lanes(&self, node: Node) -> Option<impl Iterator<Item = u128> + Clone + use<>> {
        Some(lanes_of_halves(self.ty(node), self.constant_halves(node)?))
    }

    /// The constant vector whose lanes are the first of `lanes`.
    pub fn vector_constant(&mut self, ty: Type, lanes: impl IntoIterator<Item = u128>) -> Node {
        self.constant_from_halves(ty, halves_from_lanes(ty, lanes))
    }

    /// A floating wide vector, from its halves.
    pub fn concat(&mut self, low: Node, high: Node) -> Node {
        self.make(NodeData::new(Op::Concat, self.ty(low).doubled(), &[low, high]))
    }

    /// The low half (0) or the high half (1) of a wide vector, floating.
    pub fn half(&mut self, vector: Node, which: usize) -> Node {
        self.make(NodeData::new(Op::Half, self.ty(vector).half(), &[vector]).with_payload(which as u64))
    }
}

#[easy_ext::ext(VectorConstants)]
pub impl Function {
    /// The bits of a constant of any width.
    fn constant_halves(&self, node: Node) -> Option<Halves> {
        let data = self.node(node);
        match data.op {
            Op::Concat => Some([self.constant(data.operand(0))?, self.constant(data.operand(1))?]),
            _ => data.constant().map(|bits| [bits, if data.ty.is_wide() { bits } else { 0 }]),
        }
    }

    /// A constant of any width.
    fn constant_from_halves(&mut self, ty: Type, bits: Halves) -> Node {
        if !ty.is_wide() || bits[0] == bits[1] {
            return self.bits(ty, bits[0]);
        }
        let halves = bits.map(|half| self.bits(ty.half(), half));
        self.share(NodeData::new(Op::Concat, ty, &halves))
    }
}

impl Builder<'_> {
    /// The constant vector whose lanes are the first of `lanes`.
    pub fn vector_constant(&mut self, ty: Type, lanes: impl IntoIterator<Item = u128>) -> Node {
        match halves_from_lanes(ty, lanes) {
            [low, high] if ty.is_wide() && low != high => {
                let [low, high] = [low, high].map(|half| self.bits(ty.half(), half));
                self.concat(low, high)
            }
            [low, _] => self.bits(ty, low),
        }
    }

    /// A vector of 256 bits, from two of 128.
    pub fn concat(&mut self, low: Node, high: Node) -> Node {
        self.operation(Op::Concat, self.ty(low).doubled(), &[low, high], 0)
    }

    /// The low half (0) or the high half (1) of a vector of 256 bits.
    pub fn half(&mut self, vector: Node, which: usize) -> Node {
        self.operation(Op::Half, self.ty(vector).half(), &[vector], which as u64)
    }

    /// The vector whose each lane is the one of `a` and then `b` that `indices` gives for it.
    pub fn shuffle(&mut self, a: Node, b: Node, indices: impl IntoIterator<Item = usize>) -> Node {
        let ty = self.ty(a);
        let indices = self.vector_constant(ty.comparison(), indices.into_iter().map(|index| index as u128));
        self.operation(Op::Shuffle, ty, &[a, b, indices], 0)
    }
}
