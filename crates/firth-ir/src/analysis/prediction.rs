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
/// The odds that arithmetic overflows, or that a float is a NaN.
const EXCEPTIONAL: f32 = 0.01;
/// The least constant that is taken for a limit.
const LIMIT: i64 = 100;

/// Something about a branch that speaks for or against one of its edges.
#[derive(Clone, Copy, Debug)]
pub struct Sign {
    /// Its name in remarks.
    pub name: &'static str,
    /// By how much it multiplies the odds of an edge that has it. `bench/fit-odds` fits these.
    pub odds: f32,
}

macro_rules! signs {
    ($($(#[$doc:meta])* $sign:ident = $odds:literal;)*) => {
        $($(#[$doc])* const $sign: Sign = Sign { name: stringify!($sign), odds: $odds };)*
    };
}

signs! {
    /// An integer equals a given one; two addresses or floats are equal.
    INTS_EQUAL = 0.5;
    WIDE_EQUAL = 0.6;
    /// A flag or a status is zero; an address which a call returns is.
    FLAG_IS_CLEAR = 2.0;
    RESULT_IS_NULL = 0.25;
    /// A number is negative.
    NEGATIVE = 0.4;
    /// A number stays below a limit.
    BELOW_LIMIT = 3.0;
    /// The arm makes a call, stores, tests further, or enters a loop.
    CALLS = 0.7;
    STORES = 1.25;
    TESTS = 1.25;
    ENTERS_LOOP = 2.0;
    /// The edge returns at once; and, besides, it returns a constant, or a negative one.
    RETURNS = 0.55;
    RETURNS_CONSTANT = 0.65;
    RETURNS_FAILURE = 0.45;
}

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
        if self.is_exceptional(block) && index == 0 {
            return EXCEPTIONAL;
        }
        let mut odds = 1.0;
        self.signs(block, index, |sign| odds *= sign.odds);
        odds
    }

    fn is_exceptional(&self, block: Block) -> bool {
        let test = self.function.op(self.function.operand(self.function.blocks[block].terminator, 0));
        matches!(test, Op::SAddOverflows | Op::SSubOverflows | Op::SMulOverflows | Op::UMulOverflows | Op::FUnordered)
    }

    /// Reports the signs of one edge of a branch.
    fn signs(&self, block: Block, index: usize, mut report: impl FnMut(Sign)) {
        let (function, target) = (self.function, self.function.blocks[block].edges[index].target);
        if let Some((sign, _)) = self.condition_sign(block).filter(|&(_, edge)| edge == index) {
            report(sign);
        }
        if self.flow.loops.headed_by(target).is_some() && !self.flow.cfg.is_retreating(block, target) {
            return report(ENTERS_LOOP);
        }
        let data = &function.blocks[target];
        let returns = function.op(data.terminator) == Op::Return;
        if returns {
            report(RETURNS);
        }
        if self.flow.cfg.predecessors(target).len() > 1 {
            return;
        }
        let result = function.operands(data.terminator).first().filter(|_| returns);
        let result = result.and_then(|&result| function.signed_constant(result));
        let signs = [
            (self.calls.contains(target), CALLS),
            (data.nodes.iter().any(|&node| function.op(node) == Op::Store), STORES),
            (data.edges.len() > 1, TESTS),
            (result.is_some_and(|result| result >= 0), RETURNS_CONSTANT),
            (result.is_some_and(|result| result < 0), RETURNS_FAILURE),
        ];
        signs.into_iter().filter(|sign| sign.0).for_each(|sign| report(sign.1));
    }

    /// The sign of a branch's condition, and the edge that has it.
    fn condition_sign(&self, block: Block) -> Option<(Sign, usize)> {
        let function = self.function;
        let test = function.node(function.operand(function.blocks[block].terminator, 0));
        let is_about_zero = |index| matches!(function.signed_constant(test.operand(index)), Some(-1 | 0));
        let is_limit = |index| function.signed_constant(test.operand(index)).is_some_and(|bound| bound >= LIMIT);
        let equal = || {
            let (left, is_wide) = (function.op(test.operand(0)), function.ty(test.operand(0)) == Type::I64);
            match function.signed_constant(test.operand(1)) {
                Some(0) if left == Op::And || !is_wide => Some(FLAG_IS_CLEAR),
                Some(0) if left == Op::Call => Some(RESULT_IS_NULL),
                Some(-1) | None if !is_wide => None,
                _ => Some(if is_wide { WIDE_EQUAL } else { INTS_EQUAL }),
            }
        };
        Some(match test.op {
            Op::Eq => (equal()?, 0),
            Op::Ne => (equal()?, 1),
            Op::FEq => (WIDE_EQUAL, 0),
            Op::FNe => (WIDE_EQUAL, 1),
            Op::SLt | Op::SLe if is_about_zero(1) => (NEGATIVE, 0),
            Op::SLt | Op::SLe if is_about_zero(0) => (NEGATIVE, 1),
            Op::SLt | Op::SLe | Op::ULt | Op::ULe if is_limit(1) => (BELOW_LIMIT, 0),
            Op::SLt | Op::SLe | Op::ULt | Op::ULe if is_limit(0) => (BELOW_LIMIT, 1),
            _ => return None,
        })
    }
}

/// Each branch whose guess would rest on signs alone, with those of its two edges.
pub fn branch_signs(function: &Function, flow: &ControlFlow) -> Vec<(Block, [Vec<Sign>; 2])> {
    let predictor = Predictor::new(function, flow);
    let is_open = |&block: &Block| {
        let stays = |next: Block| flow.loops.innermost(block).is_none_or(|this| flow.loops.contains(this, next));
        function.terminator_op(block) == Op::Branch
            && !predictor.is_exceptional(block)
            && function.blocks[block].successors().all(|next| stays(next) && !predictor.cold.contains(next))
    };
    let signs = |block: Block, index: usize| {
        let mut signs = Vec::new();
        predictor.signs(block, index, |sign| signs.push(sign));
        signs
    };
    function.blocks.keys().filter(is_open).map(|block| (block, [0, 1].map(|index| signs(block, index)))).collect()
}
