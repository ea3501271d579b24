//! Accesses that are made for each lane on its own: those with a long stride, gathers and scatters.
//!
//! An address that takes no even steps is computed with scalars, as the original loop does. That is quicker than
//! computing a vector of indices and taking it apart. Lanes go in their order, so the last store to a place wins.

use firth_ir::internal::*;
use firth_ir::{Block, Function, Node, Op, Type};
use rustc_hash::FxHashMap;

use super::vector_loop::Stretch;
use crate::vectorize::terms::Operands;

/// The scalars of the original loop as they are in each lane of one vector iteration.
pub(super) struct Scalars<'a> {
    stretch: &'a Stretch<'a>,
    block: Block,
    /// How many iterations come before the first lane.
    done: Node,
    known: FxHashMap<(Node, u32), Node>,
}

impl<'a> Scalars<'a> {
    pub fn new(stretch: &'a Stretch<'a>, block: Block, done: Node) -> Self {
        Scalars { stretch, block, done, known: FxHashMap::default() }
    }

    /// Makes a stream's load in each lane.
    pub fn load(&mut self, function: &mut Function, place: usize) -> Vec<Node> {
        let (node, lanes) = (self.stretch.plan.streams[place].node, 0..self.stretch.factor);
        let load = |lane: u32| {
            let address = self.address(function, place, lane);
            let data = function.with_operands(*function.node(node), &[address]);
            let value = function.append(self.block, data);
            self.known.insert((node, lane), value);
            value
        };
        lanes.map(load).collect()
    }

    /// Makes a stream's store in each lane.
    pub fn store(&mut self, function: &mut Function, place: usize, values: &[Node]) {
        for (lane, &value) in (0..).zip(values) {
            let address = self.address(function, place, lane);
            let data = function.with_operands(*function.node(self.stretch.plan.streams[place].node), &[address, value]);
            function.append(self.block, data);
        }
    }

    fn address(&mut self, function: &mut Function, place: usize, lane: u32) -> Node {
        let stream = &self.stretch.plan.streams[place];
        function.position = function.position_of(stream.node);
        if !stream.is_linear() {
            return self.value(function, function.operand(stream.node, 0), lane);
        }
        let offset = function.binary_int(Op::Mul, self.done, stream.address.stride);
        let first = function.binary(Op::PtrAdd, self.stretch.firsts[place], offset);
        function.binary_int(Op::PtrAdd, first, stream.address.stride * i64::from(lane))
    }

    /// The recursion is as deep as an address has operations, which are few.
    fn value(&mut self, function: &mut Function, node: Node, lane: u32) -> Node {
        let inductions = &self.stretch.plan.inductions;
        if inductions.is_invariant(node) {
            return node;
        } else if let Some(&known) = self.known.get(&(node, lane)) {
            return known;
        }
        let value = if let Some(variable) = inductions.variable(node) {
            let first = variable.after(function, self.stretch.starts[variable.column], self.done);
            let lane = function.int(Type::I64, lane.into());
            variable.after(function, first, lane)
        } else {
            let mut operands: Operands<Node> = function.operands(node).into();
            operands.iter_mut().for_each(|operand| *operand = self.value(function, *operand, lane));
            let data = function.with_operands(*function.node(node), &operands);
            function.make(data)
        };
        self.known.insert((node, lane), value);
        value
    }
}
