//! The probability of each edge: as given, or else guessed from the shape of the code.
//!
//! The guesses follow Ball and Larus (1993), and combine as odds. Those of branches within a loop or outside
//! any are fitted to the profiles of real programs, and then drawn towards even.
//!
//! They are made anew whenever they are asked for, so they always describe the current CFG and no pass has to maintain
//! them.

use super::{ControlFlow, EdgeRef, Loop};
use crate::internal::*;
use crate::{Attributes, BitSet, Block, Function, Op, Table, Type};

/// The odds of an edge that can only lead to a cold call or to the end of the program.
const COLD: f32 = 0.0005;
/// The odds of leaving a loop in one iteration, shared among its exits.
const LOOP_EXIT: f32 = 0.08;
/// The lowest odds of any one exit.
const LEAST_EXIT: f32 = 0.015;
/// The odds that an integer equals a given one, and that two addresses or floats are equal.
const INTS_EQUAL: f32 = 0.5;
const WIDE_EQUAL: f32 = 0.6;
/// The odds that a flag or a status is zero, and that an address which a call returns is.
const FLAG_IS_CLEAR: f32 = 2.0;
const RESULT_IS_NULL: f32 = 0.25;
/// The odds that a number is negative.
const NEGATIVE: f32 = 0.4;
/// The odds that a number stays below a constant of at least `LIMIT`.
const BELOW_LIMIT: f32 = 3.0;
const LIMIT: i64 = 100;
/// The odds that arithmetic overflows, or that a float is a NaN.
const EXCEPTIONAL: f32 = 0.01;
/// The odds of an arm that makes a call, of one that stores or tests further, and of one that enters a loop.
const CALLS: f32 = 0.7;
const WORKS: f32 = 1.25;
const ENTERS_LOOP: f32 = 2.0;
/// The odds of an edge that returns at once; and, besides, that it returns a constant, or a negative one.
const RETURNS: f32 = 0.55;
const RETURNS_CONSTANT: f32 = 0.65;
const RETURNS_FAILURE: f32 = 0.45;

/// The probability of every edge.
#[derive(Debug)]
pub struct Probabilities {
    first: Table<Block, u32>,
    values: Vec<f32>,
}

impl Probabilities {
    /// Reads or guesses the probabilities of a function's edges.
    pub fn new(function: &Function, flow: &ControlFlow) -> Probabilities {
        let predictor = Predictor::new(function, flow);
        let count = function.blocks.len();
        let mut result = Probabilities { first: Table::filled(count, 0), values: Vec::with_capacity(2 * count) };
        for &block in flow.cfg.order() {
            let (start, edges) = (result.values.len(), &function.blocks[block].edges);
            result.first[block] = start as u32;
            match edges.len() {
                0 => {}
                1 => result.values.push(1.0),
                _ if function.is_weighted(block) => result.values.extend(edges.iter().map(|edge| edge.probability)),
                count => result.values.extend((0..count).map(|index| predictor.odds(block, index))),
            }
            let total: f32 = result.values[start..].iter().sum();
            result.values[start..].iter_mut().for_each(|value| *value /= total.max(f32::MIN_POSITIVE));
        }
        result
    }

    /// The share of a block's executions that leave by this edge.
    #[inline]
    pub fn of(&self, edge: EdgeRef) -> f32 {
        self.values[self.first[edge.from] as usize + edge.index]
    }
}

struct Predictor<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    cold: BitSet<Block>,
    calls: BitSet<Block>,
    /// How many edges leave each loop for somewhere that is not cold.
    exits: Table<Loop, u32>,
}

impl<'a> Predictor<'a> {
    fn new(function: &'a Function, flow: &'a ControlFlow) -> Predictor<'a> {
        let (mut cold, mut calls) = (BitSet::new(function.blocks.len()), BitSet::new(function.blocks.len()));
        let mut exits = Table::filled(flow.loops.all().len(), 0);
        for &block in flow.cfg.order().iter().rev() {
            let data = &function.blocks[block];
            let mut is_cold = match function.terminator_op(block) {
                Op::Unreachable => true,
                Op::Return => false,
                _ => data.successors().all(|next| cold.contains(next)),
            };
            for &call in data.nodes.iter().filter(|&&node| function.op(node) == Op::Call) {
                calls.insert(block);
                is_cold |= function.call_attributes(call).has(Attributes::COLD);
            }
            if is_cold {
                cold.insert(block);
            }
            if let Some(this) = flow.loops.innermost(block) {
                let leaves = |&next: &Block| !flow.loops.contains(this, next) && !cold.contains(next);
                exits[this] += data.successors().filter(leaves).count() as u32;
            }
        }
        Predictor { function, flow, cold, calls, exits }
    }

    /// The weight of one edge against its block's other edges.
    fn odds(&self, block: Block, index: usize) -> f32 {
        let (function, loops) = (self.function, &self.flow.loops);
        let target = function.blocks[block].edges[index].target;
        if self.cold.contains(target) {
            return COLD;
        }
        let is_branch = function.terminator_op(block) == Op::Branch;
        if let Some(this) = loops.innermost(block) {
            if !loops.contains(this, target) {
                return (LOOP_EXIT / self.exits[this] as f32).max(LEAST_EXIT);
            }
            if is_branch && !loops.contains(this, function.blocks[block].edges[1 - index].target) {
                return 1.0;
            }
        }
        if !is_branch {
            return 1.0;
        }
        self.arm_odds(block, target) * if index == 0 { self.condition_odds(block) } else { 1.0 }
    }

    fn arm_odds(&self, block: Block, target: Block) -> f32 {
        if self.flow.loops.headed_by(target).is_some() && !self.flow.cfg.is_retreating(block, target) {
            return ENTERS_LOOP;
        }
        let (function, data) = (self.function, &self.function.blocks[target]);
        let op = function.op(data.terminator);
        let leaving = if op == Op::Return { RETURNS } else { 1.0 };
        if self.flow.cfg.predecessors(target).len() > 1 {
            return leaving;
        }
        let result = function.operands(data.terminator).first().filter(|_| op == Op::Return);
        let result = result.and_then(|&result| function.signed_constant(result));
        let signs = [
            (self.calls.contains(target), CALLS),
            (data.nodes.iter().any(|&node| function.op(node) == Op::Store), WORKS),
            (data.edges.len() > 1, WORKS),
            (result.is_some_and(|result| result >= 0), RETURNS_CONSTANT),
            (result.is_some_and(|result| result < 0), RETURNS_FAILURE),
        ];
        signs.into_iter().filter(|sign| sign.0).fold(leaving, |odds, sign| odds * sign.1)
    }

    /// The odds that a branch's condition holds.
    fn condition_odds(&self, block: Block) -> f32 {
        let function = self.function;
        let test = function.node(function.operand(function.blocks[block].terminator, 0));
        let is_about_zero = |index| matches!(function.signed_constant(test.operand(index)), Some(-1 | 0));
        let is_limit = |index| function.signed_constant(test.operand(index)).is_some_and(|bound| bound >= LIMIT);
        let equal = || {
            let (left, is_wide) = (function.op(test.operand(0)), function.ty(test.operand(0)) == Type::I64);
            match function.signed_constant(test.operand(1)) {
                Some(0) if left == Op::And || !is_wide => FLAG_IS_CLEAR,
                Some(0) if left == Op::Call => RESULT_IS_NULL,
                Some(-1) | None if !is_wide => 1.0,
                _ if is_wide => WIDE_EQUAL,
                _ => INTS_EQUAL,
            }
        };
        match test.op {
            Op::Eq => equal(),
            Op::Ne => 1.0 / equal(),
            Op::FEq => WIDE_EQUAL,
            Op::FNe => 1.0 / WIDE_EQUAL,
            Op::SLt | Op::SLe if is_about_zero(1) => NEGATIVE,
            Op::SLt | Op::SLe if is_about_zero(0) => 1.0 / NEGATIVE,
            Op::SLt | Op::SLe | Op::ULt | Op::ULe if is_limit(1) => BELOW_LIMIT,
            Op::SLt | Op::SLe | Op::ULt | Op::ULe if is_limit(0) => 1.0 / BELOW_LIMIT,
            Op::SAddOverflows | Op::SSubOverflows | Op::SMulOverflows | Op::UMulOverflows | Op::FUnordered => {
                EXCEPTIONAL
            }
            _ => 1.0,
        }
    }
}
