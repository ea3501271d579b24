//! Vector constants, and the halves of wide vectors.
//!
//! A node has room for 128 bits. So a wide `const` repeats those bits, and any other wide constant is a `concat` of two
//! constants. The methods here hide the difference.

use crate::eval::{Halves, from_lanes, lanes};
use crate::internal::*;
use crate::{Builder, Function, Node, NodeData, Op, Type};

/// The bits of a value of any width, 128 at a time from the lowest. Those of a narrower value repeat.
pub type Pieces = [u128; 4];

/// The vector whose lanes are the first of `values`.
fn pieces_from_lanes(ty: Type, values: impl IntoIterator<Item = u128>) -> Pieces {
    let mut values = values.into_iter().take(ty.lanes() as usize);
    [(); 4].map(|()| from_lanes(ty.narrow(), values.by_ref()))
}

/// The pieces of each half of a constant, unless one `const` can hold it.
fn split(ty: Type, pieces: &[u128]) -> Option<[&[u128]; 2]> {
    let pieces = pieces.get(..ty.bits().div_ceil(128) as usize)?;
    pieces.iter().any(|&piece| piece != pieces[0]).then(|| pieces.split_at(pieces.len() / 2).into())
}

impl Function {
    /// The lanes of a constant vector, from the lowest.
    pub fn constant_lanes(&self, node: Node) -> Option<impl Iterator<Item = u128> + Clone + use<>> {
        let (ty, pieces) = (self.ty(node), self.constant_pieces(node)?);
        Some(pieces.into_iter().flat_map(move |piece| lanes(ty.narrow(), piece)).take(ty.lanes() as usize))
    }

    /// The constant vector whose lanes are the first of `lanes`.
    pub fn vector_constant(&mut self, ty: Type, lanes: impl IntoIterator<Item = u128>) -> Node {
        self.constant_from_pieces(ty, &pieces_from_lanes(ty, lanes))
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
    fn constant_pieces(&self, node: Node) -> Option<Pieces> {
        let data = self.node(node);
        if data.op != Op::Concat {
            return data.constant().map(|bits| [bits; 4]);
        }
        let (low, high) = (self.constant_pieces(data.operand(0))?, self.constant_pieces(data.operand(1))?);
        Some(if data.ty.is_extra_wide() {
            [low[0], low[1], high[0], high[1]]
        } else {
            [low[0], high[0], low[0], high[0]]
        })
    }

    /// The bits of a constant of up to 256 bits, as the evaluator takes them.
    fn constant_halves(&self, node: Node) -> Option<Halves> {
        let ([low, high, ..], ty) = (self.constant_pieces(node)?, self.ty(node));
        (!ty.is_extra_wide()).then_some([low, if ty.is_wide() { high } else { 0 }])
    }

    /// A constant of any width.
    fn constant_from_pieces(&mut self, ty: Type, pieces: &[u128]) -> Node {
        let Some(halves) = split(ty, pieces) else { return self.bits(ty, pieces[0]) };
        let halves = halves.map(|half| self.constant_from_pieces(ty.half(), half));
        self.share(NodeData::new(Op::Concat, ty, &halves))
    }
}

impl Builder<'_> {
    /// The constant vector whose lanes are the first of `lanes`.
    pub fn vector_constant(&mut self, ty: Type, lanes: impl IntoIterator<Item = u128>) -> Node {
        self.constant_from_pieces(ty, &pieces_from_lanes(ty, lanes))
    }

    fn constant_from_pieces(&mut self, ty: Type, pieces: &[u128]) -> Node {
        let Some(halves) = split(ty, pieces) else { return self.bits(ty, pieces[0]) };
        let [low, high] = halves.map(|half| self.constant_from_pieces(ty.half(), half));
        self.concat(low, high)
    }

    /// A wide vector, from its halves.
    pub fn concat(&mut self, low: Node, high: Node) -> Node {
        self.operation(Op::Concat, self.ty(low).doubled(), &[low, high], 0)
    }

    /// The low half (0) or the high half (1) of a wide vector.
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
