//! How often a loop goes round, from a test of an induction variable against an invariant.

use firth_ir::analysis::{EdgeRef, Range};
use firth_ir::eval::evaluate;
use firth_ir::internal::*;
use firth_ir::{Flags, Function, Node, Op, Type};

use super::{Induction, Inductions};

/// How many dominators of a loop are searched for its guard.
const GUARD_DISTANCE: usize = 8;

/// A test that lets the loop go on while its counter has not reached a bound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trips {
    /// The edge that leaves when it has.
    pub exit: EdgeRef,
    pub counter: Induction,
    /// Whether the counter's next value is tested, and not the phi.
    pub tests_next: bool,
    /// `ne`, or an order between the counter and the bound, with the counter first if it rises.
    op: Op,
    pub bound: Node,
    /// Whether the counter's first value is sure to pass the test.
    is_guarded: bool,
}

/// The comparison that holds on an edge, if it is `ne` or an order.
fn relation_on(function: &Function, edge: EdgeRef) -> Option<(Op, Node, Node)> {
    let branch = function.node(function.blocks[edge.from].terminator);
    let test = (branch.op == Op::Branch).then(|| function.node(branch.operand(0)))?;
    let (a, b) = (test.operand(0), test.operand(1));
    Some(match (test.op, edge.index) {
        (Op::Ne | Op::SLt | Op::SLe | Op::ULt | Op::ULe, 0) => (test.op, a, b),
        (Op::Eq, 1) => (Op::Ne, a, b),
        (Op::SLt, 1) => (Op::SLe, b, a),
        (Op::SLe, 1) => (Op::SLt, b, a),
        (Op::ULt, 1) => (Op::ULe, b, a),
        (Op::ULe, 1) => (Op::ULt, b, a),
        _ => return None,
    })
}

/// The same relation between signed numbers.
fn as_signed(op: Op) -> Op {
    match op {
        Op::ULt => Op::SLt,
        Op::ULe => Op::SLe,
        other => other,
    }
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
        let (op, left, right) = relation_on(function, EdgeRef { index: 1 - exit.index, ..exit })?;
        let (tested, bound) = if inductions.is_invariant(right) { (left, right) } else { (right, left) };
        let &counter = inductions.variables.iter().find(|known| known.phi == tested || known.next == tested)?;
        let approaches = op == Op::Ne || (tested == left) == (counter.step > 0);
        let trips = Trips { exit, counter, tests_next: tested == counter.next, op, bound, is_guarded: false };
        (approaches && inductions.is_invariant(bound) && trips.cannot_skip_bound(function))
            .then(|| Trips { is_guarded: trips.start_passes(function, inductions), ..trips })
    }

    /// Whether the counter's first value is known to pass the test, as the guard of a rotated loop makes sure.
    fn start_passes(&self, function: &Function, inductions: &Inductions<'_>) -> bool {
        let Some(entry) = inductions.entry.filter(|_| self.tests_next && self.op != Op::Ne) else { return false };
        let [low, high] = self.ordered(function.edge(entry).args[self.counter.column], self.bound);
        let (low_range, high_range) = (function.range(low), function.range(high));
        let implies = |(op, left, right): (Op, Node, Node)| {
            let (left_range, right_range) = (function.range(left), function.range(right));
            let is_at_most = |a: Range, b: Range, slack: i128| a.high <= b.low + slack;
            match (op, self.op) {
                _ if (op, left, right) == (self.op, low, high) => true,
                (Op::Ne, Op::ULt) => left == high && [right, low].map(|zero| function.constant(zero)) == [Some(0); 2],
                (Op::SLt | Op::SLe, Op::SLt | Op::SLe) => {
                    let slack = i128::from(op == Op::SLt) - i128::from(self.op == Op::SLt);
                    (right == high && is_at_most(low_range, left_range, slack))
                        || (left == low && is_at_most(right_range, high_range, slack))
                }
                _ => false,
            }
        };
        let flow = inductions.flow;
        // Of several entries, none is sure to be taken.
        let only_entry = Some(entry).filter(|_| inductions.entries().count() == 1);
        let above = flow.dominators.ancestors(inductions.header).skip(1).take(GUARD_DISTANCE);
        let only_ways_in = above.filter_map(|block| <[EdgeRef; 1]>::try_from(flow.cfg.predecessors(block)).ok());
        low_range.compare(self.op, high_range, function.ty(low)) == Some(true)
            || only_entry
                .into_iter()
                .chain(only_ways_in.flatten())
                .filter_map(|edge| relation_on(function, edge))
                .any(implies)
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
        let start = inductions.start(function, &self.counter);
        let first_has_room = self.is_guarded || start.is_some_and(|start| self.has_room(function, start, 1));
        match self.op {
            _ if !(self.tests_next && self.counter.step == 1 && first_has_room) => Flags::NONE,
            Op::SLt => Flags::NO_SIGNED_WRAP,
            Op::ULt => Flags::NO_UNSIGNED_WRAP,
            _ => Flags::NONE,
        }
    }

    /// The [`span`](Induction::span) of a counter that rises from a constant, and whose step has these flags.
    pub(super) fn span(&self, function: &Function, inductions: &Inductions<'_>, flags: Flags) -> Option<[i64; 2]> {
        let (step, is_narrow) = (self.counter.step, function.ty(self.counter.phi) == Type::I32);
        let start = function.signed_constant(inductions.start(function, &self.counter)?)?;
        let meets = |&bound: &i64| start < bound && (!self.is_equality() || (bound - start) % step == 0);
        let high = match function.signed_constant(self.bound) {
            _ if !is_narrow || step < 0 || start < 0 => return None,
            Some(bound) if meets(&bound) => bound + step,
            _ if self.op == Op::ULt && self.is_guarded && flags.has(Flags::NO_UNSIGNED_WRAP) => i64::from(u32::MAX) - 1,
            _ => return None,
        };
        Some([start, high])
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
                (start, bound) if start.0 == bound.0 => (as_signed(self.op), start.1 as u128, bound.1 as u128),
                _ => return None,
            },
        };
        (0..=limit).find(|&round| {
            let value = start.wrapping_add((self.counter.step * i64::from(round + u32::from(self.tests_next))) as u128);
            let operands = self.ordered(value, bound).map(|bits| (ty, bits & ty.mask()));
            evaluate(op, Flags::NONE, Type::Bool, &operands, 0).folded() == Some(0)
        })
    }

    /// The edge that goes on.
    pub fn onward(&self) -> EdgeRef {
        EdgeRef { index: 1 - self.exit.index, ..self.exit }
    }

    /// Whether the test is for `ne`.
    pub fn is_equality(&self) -> bool {
        self.op == Op::Ne
    }

    /// Whether [`Trips::rounds`] takes no select and no division, and is right even for a loop that may end otherwise.
    pub fn is_plain_distance(&self) -> bool {
        let size = self.counter.step.unsigned_abs();
        if self.is_equality() { size == 1 } else { self.is_guarded && size.is_power_of_two() }
    }

    /// The same test, after [`isolate`](crate::duplicate::isolate) may have put another node in place of the bound.
    pub fn refreshed(self, function: &Function) -> Trips {
        let test = function.operands(function.operand(function.blocks[self.exit.from].terminator, 0));
        let tested = if self.tests_next { self.counter.next } else { self.counter.phi };
        Trips { bound: test[usize::from(test[0] == tested)], ..self }
    }

    /// A `bool` that says whether the loop goes on when this value is tested.
    pub fn passes(&self, function: &mut Function, value: Node) -> Node {
        let [low, high] = self.ordered(value, self.bound);
        function.binary(self.op, low, high)
    }

    /// An `i64` that says how often the test lets the loop go on, if the counter begins as `start`.
    pub fn rounds(&self, function: &mut Function, start: Node) -> Node {
        let (step, size) = (self.counter.step, self.counter.step.abs());
        // After a guard it is simpler to count from the value that the guard tested, and to leave that one out.
        let skipped = if self.tests_next && !self.is_guarded { step } else { 0 };
        let first = function.binary_int(function.op(self.counter.next), start, skipped);
        let [low, high] = self.ordered(first, self.bound);
        let distance = function.binary(Op::Sub, high, low);
        let distance = function.resize(Op::ZeroExtend, Type::I64, distance);
        if self.op == Op::Ne {
            return function.binary_int(Op::UDiv, distance, size);
        }
        let last = function.binary_int(Op::Add, distance, if self.is_inclusive() { 0 } else { -1 });
        let steps = function.binary_int(Op::UDiv, last, size);
        if self.is_guarded {
            return steps;
        }
        let (rounds, zero) = (function.binary_int(Op::Add, steps, 1), function.int(Type::I64, 0));
        let goes_on = self.passes(function, first);
        function.select(goes_on, rounds, zero)
    }

    /// As [`Trips::rounds`], but how often the test is made.
    pub fn iterations(&self, function: &mut Function, start: Node) -> Node {
        let rounds = self.rounds(function, start);
        function.binary_int(Op::Add, rounds, 1)
    }
}
