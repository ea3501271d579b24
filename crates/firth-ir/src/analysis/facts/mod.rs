//! What an integer can be: its range and its known bits.
//!
//! [`range`] and [`known_bits`] say what each operation makes of its operands. That is all that the rules can use, since
//! a floating node is shared by all who compute it. [`Facts`] answers for a value *at a block*, so it adds the
//! [`conditions`] on the way there, the inputs of [`phis`], and the results that callees are known to give.
//!
//! Nothing is worked out until it is asked for, and each query has a budget. An answer holds unless the value is poison.

mod bounds;
mod conditions;
pub(crate) mod known_bits;
mod phis;
pub(crate) mod range;
mod truth;

use std::cell::{Cell, OnceCell, RefCell};

use self::bounds::{Bounds, Relations};
use self::conditions::{Condition, Conditions, Viewpoint, is_comparison, is_word, with_constant};
pub use self::known_bits::KnownBits;
use self::phis::{Domain, Memo};
pub use self::range::Range;
use super::{CallSummary, Cfg, ControlFlow};
use crate::internal::*;
use crate::{Block, Function, Node, Op, Symbols, Type};

/// How many operations deep a query looks, counted afresh at each phi.
const MAX_DEPTH: u32 = 4;
/// The same for what a value has been compared with.
const MAX_PARTNER_DEPTH: u32 = 2;
/// How many values one query may look into.
const BUDGET: u32 = 64;

/// What the queries about one function have found so far. It holds until the next commit.
#[derive(Debug, Default)]
pub struct FactCache {
    conditions: OnceCell<Conditions>,
    bounds: RefCell<Memo<Bounds>>,
    bits: RefCell<Memo<KnownBits>>,
}

/// Answers queries about the values of a committed function, to which floating nodes may have been added.
///
/// A query names a block where the value is available, and the answer holds throughout that block.
pub struct Facts<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    cache: &'a FactCache,
    flow: Option<&'a ControlFlow>,
    symbols: Option<&'a Symbols>,
    budget: Cell<u32>,
    /// The innermost phi that is being tried as a constant.
    assumed_constant: Cell<Option<Node>>,
}

impl<'a> Facts<'a> {
    /// The facts that follow from operations and phis.
    pub fn new(function: &'a Function, cfg: &'a Cfg, cache: &'a FactCache) -> Facts<'a> {
        let (budget, assumed_constant) = Default::default();
        Facts { function, cfg, cache, flow: None, symbols: None, budget, assumed_constant }
    }

    /// Adds what the branches on the way to a block say.
    pub fn with_branches(self, flow: &'a ControlFlow) -> Facts<'a> {
        Facts { flow: Some(flow), ..self }
    }

    /// Adds what callees are known to return.
    pub fn with_callees(self, symbols: &'a Symbols) -> Facts<'a> {
        Facts { symbols: Some(symbols), ..self }
    }

    /// The range of an integer.
    pub fn range(&self, value: Node, block: Block) -> Range {
        self.budget.set(BUDGET);
        self.signed_range(value, Viewpoint::start_of(block), MAX_DEPTH)
    }

    /// The known bits of an integer.
    pub fn known_bits(&self, value: Node, block: Block) -> KnownBits {
        self.budget.set(BUDGET);
        self.bits(value, Viewpoint::start_of(block), MAX_DEPTH)
    }

    /// Whether a value is an integer that is not negative.
    pub fn is_non_negative(&self, value: Node, block: Block) -> bool {
        self.function.ty(value).is_int() && self.range(value, block).low >= 0
    }

    /// The constant that a `bool` or an integer is sure to be.
    pub fn constant(&self, value: Node, block: Block) -> Option<u128> {
        self.constant_at(value, Viewpoint::start_of(block))
    }

    fn constant_at(&self, value: Node, at: Viewpoint<'_>) -> Option<u128> {
        self.budget.set(BUDGET);
        match self.function.ty(value) {
            Type::Bool => self.truth_at(value, at, MAX_DEPTH).map(u128::from),
            ty if is_word(ty) => self.bounds(value, at, MAX_DEPTH).constant(),
            _ => None,
        }
    }

    fn spend(&self) -> bool {
        self.budget.replace(self.budget.get().saturating_sub(1)) > 0
    }

    /// Reports the conditions on a value, and perhaps some on others.
    fn for_each_condition(&self, value: Node, at: Viewpoint<'_>, mut report: impl FnMut(Condition)) {
        if let Some(flow) = self.flow {
            let conditions = self.cache.conditions.get_or_init(|| Conditions::new(self.function, flow));
            conditions.for_each(&flow.dominators, value, at, &mut report);
        }
        for &condition in at.further {
            report(condition);
        }
    }

    fn result_of(&self, call: Node) -> Option<Range> {
        CallSummary::of_call(self.function, self.symbols?, call)?.result(self.function.ty(call))
    }

    fn signed_range(&self, value: Node, at: Viewpoint<'_>, depth: u32) -> Range {
        if self.function.ty(value).bits() > 64 {
            return self.function.range(value);
        }
        let bounds = self.bounds(value, at, depth);
        if bounds.is_empty() { Range::of_type(bounds.ty) } else { bounds.signed }
    }

    /// The bounds of a `bool` or an integer of at most 64 bits.
    fn bounds(&self, value: Node, at: Viewpoint<'_>, depth: u32) -> Bounds {
        let (function, data) = (self.function, self.function.node(value));
        let mut bounds = match data.op {
            Op::Const => return Bounds::from_signed(data.ty, function.range(value)),
            Op::Phi => self.of_phi(value),
            Op::Call => Bounds::from_signed(data.ty, self.result_of(value).unwrap_or(Range::of_type(data.ty))),
            Op::Load | Op::Param => Bounds::of_type(data.ty),
            _ if depth == 0 || !self.spend() => Bounds::of_type(data.ty),
            Op::Select => match [1, 2].map(|arm| self.bounds(data.operand(arm), at, depth - 1)) {
                [first, second] if !first.is_empty() && !second.is_empty() => first.join(second),
                _ => Bounds::of_type(data.ty),
            },
            _ => {
                let range = Range::of(function, data, |operand| self.signed_range(operand, at, depth - 1));
                Bounds::from_signed(data.ty, range)
            }
        };
        self.for_each_condition(value, at, |condition| self.narrow(&mut bounds, value, condition, at, depth));
        bounds
    }

    fn narrow(&self, bounds: &mut Bounds, value: Node, condition: Condition, at: Viewpoint<'_>, depth: u32) {
        let function = self.function;
        match condition {
            Condition::Within(subject, low, high) if subject == value => {
                bounds.narrow_unsigned(low.into(), high.into())
            }
            Condition::Truth(test, holds) if test == value => bounds.narrow_unsigned(holds.into(), holds.into()),
            Condition::Truth(test, holds) if is_comparison(function, test) => {
                let &[left, right] = function.operands(test) else { return };
                if let Some((possible, partner)) = relations_in(function, condition, value) {
                    if function.op(partner) == Op::Const || (depth > 0 && self.spend()) {
                        bounds.relate(
                            possible,
                            &self.bounds(partner, at, depth.min(MAX_PARTNER_DEPTH).saturating_sub(1)),
                        );
                    } else {
                        bounds.relate(possible, &Bounds::of_type(bounds.ty));
                    }
                } else if let Some((_, step)) = with_constant(function, left, &[Op::Add]).filter(|sum| sum.0 == value)
                    && function.op(right) == Op::Const
                {
                    // The rules make `x - low <= high - low` of a test for a range.
                    let mut sum = Bounds::of_type(bounds.ty);
                    self.narrow(&mut sum, left, Condition::Truth(test, holds), at, 0);
                    bounds.narrow_by_sum(step as i128, &sum);
                }
            }
            _ => {}
        }
    }

    fn bits(&self, value: Node, at: Viewpoint<'_>, depth: u32) -> KnownBits {
        let (function, data) = (self.function, self.function.node(value));
        let mut known = match data.op {
            Op::Const => return function.known_bits(value),
            Op::Phi => self.of_phi(value),
            Op::Call => {
                self.result_of(value).map_or_else(KnownBits::default, |range| KnownBits::of_range(data.ty, range))
            }
            _ if depth == 0 || !self.spend() => KnownBits::default(),
            _ => KnownBits::of(function, data, |operand| self.bits(operand, at, depth - 1)),
        };
        self.for_each_condition(value, at, |condition| {
            if let Some((mask, bits)) = fixed_bits(function, condition, value) {
                known.zeros = known.zeros & !mask | mask & !bits;
                known.ones = known.ones & !mask | mask & bits;
            }
        });
        known
    }
}

/// If a condition compares `value`, the ways in which that may relate to the other operand, and the other operand.
fn relations_in(function: &Function, condition: Condition, value: Node) -> Option<(Relations, Node)> {
    let Condition::Truth(test, holds) = condition else { return None };
    let side = function.operands(test).iter().position(|&operand| operand == value)?;
    let relations = Relations::of(function.op(test), side)?;
    Some((if holds { relations } else { Relations::ALL.without(relations) }, function.operand(test, 1 - side)))
}

/// The mask of the bits of `value` that a condition fixes, and those bits.
fn fixed_bits(function: &Function, condition: Condition, value: Node) -> Option<(u128, u128)> {
    let (tested, is_equal, bits) = match condition {
        Condition::Within(subject, low, high) if low == high => (subject, true, low.into()),
        Condition::Truth(test, holds) => {
            let (tested, bits) = with_constant(function, test, &[Op::Eq, Op::Ne])?;
            (tested, holds == (function.op(test) == Op::Eq), bits)
        }
        _ => return None,
    };
    let mask = match tested == value {
        true => function.ty(value).mask(),
        false => with_constant(function, tested, &[Op::And]).filter(|masked| masked.0 == value)?.1,
    };
    // A single bit that is not clear is set.
    if is_equal { Some((mask, bits)) } else { (bits == 0 && mask.is_power_of_two()).then_some((mask, mask)) }
}
