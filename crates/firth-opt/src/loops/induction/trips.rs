//! How often a loop goes round, from a test of an induction variable against an invariant.

use firth_ir::analysis::EdgeRef;
use firth_ir::eval::evaluate;
use firth_ir::{Flags, Function, Node, Op, Type};

use super::{Induction, Inductions};

/// A test that lets the loop go on while its counter has not reached a bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trips {
    /// The edge that leaves when it has.
    pub exit: EdgeRef,
    pub counter: Induction,
    /// Whether the counter's next value is tested, and not the phi.
    tests_next: bool,
    /// `ne`, or an order between the counter and the bound, with the counter first if it rises.
    op: Op,
    bound: Node,
}

impl Trips {
    pub(super) fn find(function: &Function, inductions: &Inductions<'_>) -> Option<Trips> {
        let (flow, this) = (inductions.flow, inductions.this);
        if inductions.variables.is_empty() {
            return None;
        }
        let mut exits = flow.loops.exits(function, this).filter(|exit| {
            flow.loops.innermost(exit.from) == Some(this)
                && function.terminator_op(exit.from) == Op::Branch
                && flow.loops.back_edges(&flow.cfg, this).all(|back| flow.dominators.dominates(exit.from, back.from))
        });
        exits.find_map(|exit| Trips::at(function, inductions, exit))
    }

    fn at(function: &Function, inductions: &Inductions<'_>, exit: EdgeRef) -> Option<Trips> {
        let test = function.node(function.operand(function.blocks[exit.from].terminator, 0));
        let (a, b) = (test.operand(0), test.operand(1));
        let (op, left, right) = match (test.op, exit.index) {
            (Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe, 1) => (test.op, a, b),
            (Op::Eq, 0) => (Op::Ne, a, b),
            (Op::SLt, 0) => (Op::SLe, b, a),
            (Op::SLe, 0) => (Op::SLt, b, a),
            (Op::ULt, 0) => (Op::ULe, b, a),
            (Op::ULe, 0) => (Op::ULt, b, a),
            _ => return None,
        };
        let (tested, bound) = if inductions.is_invariant(right) { (left, right) } else { (right, left) };
        let &counter = inductions.variables.iter().find(|known| known.phi == tested || known.next == tested)?;
        let approaches = op == Op::Ne || (tested == left) == (counter.step > 0);
        let trips = Trips { exit, counter, tests_next: tested == counter.next, op, bound };
        (approaches && inductions.is_invariant(bound) && trips.cannot_skip_bound(function)).then_some(trips)
    }

    fn is_signed(&self) -> bool {
        matches!(self.op, Op::SLt | Op::SLe)
    }

    fn is_inclusive(&self) -> bool {
        matches!(self.op, Op::SLe | Op::ULe)
    }

    /// Whether the counter is sure to meet the bound before it wraps. An address cannot wrap.
    fn cannot_skip_bound(&self, function: &Function) -> bool {
        let Induction { step, flags, is_non_negative, next, .. } = self.counter;
        let is_promised = match self.op {
            Op::Ne => flags != Flags::NONE,
            _ if self.is_signed() => flags.has(Flags::NO_SIGNED_WRAP),
            _ => flags.has(Flags::NO_UNSIGNED_WRAP) || is_non_negative,
        };
        let overshoot = step - if self.is_inclusive() { 0 } else { step.signum() };
        overshoot == 0
            || is_promised
            || (function.op(next) == Op::PtrAdd && !self.is_signed())
            || (self.op != Op::Ne && self.has_room(function, self.bound, overshoot))
    }

    /// Whether a value plus `amount` is sure not to wrap, in the sense of the test.
    fn has_room(&self, function: &Function, value: Node, amount: i64) -> bool {
        let (ty, range, amount) = (function.ty(value), function.range(value), i128::from(amount));
        if self.is_signed() {
            return [range.low + amount, range.high + amount].iter().all(|&end| ty.signed(end as u128) == end);
        }
        let (low, high) = range.unsigned(ty);
        low as i128 + amount >= 0 && high as i128 + amount <= ty.mask() as i128
    }

    /// The flags that the counter's step may be given. Every value but the first has passed the test.
    pub(super) fn proven_flags(&self, function: &Function, inductions: &Inductions<'_>) -> Flags {
        let first_has_room =
            inductions.start(function, &self.counter).is_some_and(|start| self.has_room(function, start, 1));
        match self.op {
            _ if !(self.tests_next && self.counter.step == 1 && first_has_room) => Flags::NONE,
            Op::SLt => Flags::NO_SIGNED_WRAP,
            Op::ULt => Flags::NO_UNSIGNED_WRAP,
            _ => Flags::NONE,
        }
    }

    /// The operands of the test for one value of the counter.
    fn ordered<T>(&self, value: T, bound: T) -> [T; 2] {
        if self.counter.step > 0 { [value, bound] } else { [bound, value] }
    }

    /// How often the test lets the loop go on, if that is a constant of at most `limit`.
    pub fn constant(&self, function: &Function, start: Node, limit: u32) -> Option<u32> {
        let ty = function.ty(start);
        let (op, start, bound) = match (function.constant(start), function.constant(self.bound)) {
            (Some(start), Some(bound)) => (self.op, start, bound),
            _ if function.op(self.counter.next) != Op::PtrAdd || self.is_signed() => return None,
            // Two addresses in one object are in the order of their offsets.
            _ => match (function.base_and_offset(start), function.base_and_offset(self.bound)) {
                (start, bound) if start.0 == bound.0 => {
                    let signed = if self.op == Op::Ne {
                        Op::Ne
                    } else if self.is_inclusive() {
                        Op::SLe
                    } else {
                        Op::SLt
                    };
                    (signed, start.1 as u128, bound.1 as u128)
                }
                _ => return None,
            },
        };
        (0..=limit).find(|&round| {
            let value = start.wrapping_add((self.counter.step * i64::from(round + u32::from(self.tests_next))) as u128);
            let operands = self.ordered(value, bound).map(|bits| (ty, bits & ty.mask()));
            evaluate(op, Flags::NONE, Type::Bool, &operands, 0).folded() == Some(0)
        })
    }

    /// An `i64` that says how often the test lets the loop go on, if the counter begins as `start`.
    pub fn build(&self, function: &mut Function, start: Node) -> Node {
        let (step, size) = (self.counter.step, self.counter.step.abs());
        let first = function.binary_int(function.op(self.counter.next), start, if self.tests_next { step } else { 0 });
        let [low, high] = self.ordered(first, self.bound);
        let distance = function.binary(Op::Sub, high, low);
        let distance = function.resize(Op::ZeroExtend, Type::I64, distance);
        if self.op == Op::Ne {
            return function.binary_int(Op::UDiv, distance, size);
        }
        let last = function.binary_int(Op::Add, distance, if self.is_inclusive() { 0 } else { -1 });
        let steps = function.binary_int(Op::UDiv, last, size);
        let (rounds, zero) = (function.binary_int(Op::Add, steps, 1), function.int(Type::I64, 0));
        let goes_on = function.binary(self.op, low, high);
        function.select(goes_on, rounds, zero)
    }
}
