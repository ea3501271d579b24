//! Proves that a check never fails in a loop, from the values of its first and its last iteration.
//!
//! A *line* is an integer that grows by the same amount in each iteration, without overflow as a signed number. All its
//! values then lie between its two ends. A sum of lines is one if it overflows at neither end, and so on:
//!
//! ```text
//! i            0 and n - 1
//! row + i      row and row + n - 1      unless either of these overflows
//! ```
//!
//! Each such "unless" becomes a test that is made at run time. No promise of the source is trusted, since the point of
//! a check is to find those that it breaks.

use firth_ir::analysis::Range;
use firth_ir::internal::*;
use firth_ir::{Function, Node, Op, Type};

use crate::loops::induction::{Induction, Inductions};
use crate::sanitize::reports::{faults, has_condition, tested_alignment, tested_for_null};

/// How many operations of one expression are taken apart.
const MAX_DEPTH: u32 = 8;
/// With fewer rounds than this, no counter's total step overflows an `i64`.
const MAX_ROUNDS: i64 = 1 << 30;
/// The longest step between accesses, and the largest stretch around one, whose shadow is worth reading as a whole.
const MAX_STRIDE: i64 = 64;
const MAX_REACH: i64 = 256;

#[derive(Clone, Copy)]
struct Line {
    ends: [Node; 2],
    /// By how much it grows, if that is a constant.
    stride: Option<i64>,
}

/// The bytes from `low + reach.0` up to `high + reach.1`.
pub(super) struct Span {
    /// The address in the loop that runs between `low` and `high`.
    base: Node,
    pub low: Node,
    pub high: Node,
    pub reach: (i64, i64),
}

/// What has to be tested in front of the loop.
#[derive(Default)]
pub(super) struct Proof {
    /// None of these may hold.
    pub failures: Vec<Node>,
    /// None of these may be poisoned.
    pub spans: Vec<Span>,
    /// The loop's operations that then never overflow.
    pub exact: Vec<Node>,
}

impl Proof {
    pub fn absorb(&mut self, other: Proof) {
        for (own, more) in [(&mut self.failures, other.failures), (&mut self.exact, other.exact)] {
            for node in more {
                own.extend(Some(node).filter(|node| !own.contains(node)));
            }
        }
        for span in other.spans {
            let joined = |known: &Span| (known.reach.0.min(span.reach.0), known.reach.1.max(span.reach.1));
            let is_near = |known: &&mut Span| known.base == span.base && joined(known).1 - joined(known).0 <= MAX_REACH;
            match self.spans.iter_mut().find(is_near) {
                Some(known) => known.reach = joined(known),
                None => self.spans.push(span),
            }
        }
    }

    /// The values that the tests are made of.
    pub fn inputs(&self) -> impl Iterator<Item = Node> {
        self.failures.iter().copied().chain(self.spans.iter().flat_map(|span| [span.low, span.high]))
    }
}

/// One run of a loop, from its first iteration to its last.
pub(super) struct Sweep<'a> {
    inductions: &'a Inductions<'a>,
    /// An `i64` that says how often it goes round.
    pub rounds: Node,
}

impl<'a> Sweep<'a> {
    /// The sweep of a counted loop, with the proof that the loop does end there.
    pub fn new(function: &mut Function, inductions: &'a Inductions<'a>) -> Option<(Self, Proof)> {
        let trips = inductions.trips?;
        let start = inductions.start(function, &trips.counter)?;
        let sweep = Sweep { inductions, rounds: trips.rounds(function, start) };
        let mut prover = Prover { function, sweep: &sweep, proof: Proof::default() };
        let limit = prover.function.int(Type::I64, MAX_ROUNDS);
        prover.unless(Op::ULe, limit, sweep.rounds);
        // The count rests on promises too: a pointer may step over its bound.
        let last = prover.variable(&trips.counter)?.ends[1];
        let step = if trips.tests_next { trips.counter.step } else { 0 };
        let tested = prover.function.binary_int(Op::Add, last, step);
        let goes_on = trips.passes(prover.function, tested);
        prover.fail_if(goes_on);
        let proof = prover.proof;
        Some((sweep, proof))
    }

    /// What it takes for one of the loop's checks never to fail.
    pub fn prove(&self, function: &mut Function, check: Node) -> Option<Proof> {
        let mut prover = Prover { function, sweep: self, proof: Proof::default() };
        if has_condition(prover.function, check) {
            faults(prover.function, check).into_iter().try_for_each(|fault| prover.refute(fault))?;
        } else {
            prover.span(check)?;
        }
        let Prover { function, mut proof, .. } = prover;
        // The loop may never have reached the check, so its operands may be poison.
        if !self.inductions.precedes_test(check) {
            proof.failures.iter_mut().for_each(|test| *test = function.unary(Op::Freeze, Type::Bool, *test));
        }
        Some(proof)
    }
}

struct Prover<'a> {
    function: &'a mut Function,
    sweep: &'a Sweep<'a>,
    proof: Proof,
}

impl Prover<'_> {
    fn fail_if(&mut self, test: Node) {
        self.proof.failures.extend((self.function.constant(test) != Some(0)).then_some(test));
    }

    fn unless(&mut self, op: Op, left: Node, right: Node) {
        let test = self.function.binary(op, left, right);
        self.fail_if(test);
    }

    /// Demands that a line never compares so with zero.
    fn unless_sign(&mut self, op: Op, line: Line) {
        let zero = self.function.int(self.function.ty(line.ends[0]), 0);
        line.ends.into_iter().for_each(|end| self.unless(op, end, zero));
    }

    fn span(&mut self, check: Node) -> Option<()> {
        let size = self.function.signed_constant(self.function.operand(check, 1))?;
        let (base, offset) = self.function.base_and_offset(self.function.operand(check, 0));
        let Line { ends: [first, last], stride } = self.line(base, MAX_DEPTH)?;
        let stride = stride.filter(|stride| (-MAX_STRIDE..=MAX_STRIDE).contains(stride))?;
        let (low, high) = if stride < 0 { (last, first) } else { (first, last) };
        let is_modest = (1..=MAX_REACH).contains(&size) && i32::try_from(offset).is_ok();
        is_modest.then(|| self.proof.spans.push(Span { base, low, high, reach: (offset, offset + size) }))
    }

    /// Demands that a test never holds.
    fn refute(&mut self, fault: Node) -> Option<()> {
        let data = *self.function.node(fault);
        if self.sweep.inductions.is_invariant(fault) {
            self.fail_if(fault);
        } else if let Some(address) = tested_for_null(self.function, fault) {
            let line = self.line(address, MAX_DEPTH)?;
            self.unless_sign(Op::SLe, line);
        } else if let Some((address, align)) = tested_alignment(self.function, fault) {
            let line = self.line(address, MAX_DEPTH)?;
            line.stride.filter(|stride| stride.unsigned_abs().is_multiple_of(align))?;
            let low_bits = self.function.binary_int(Op::And, line.ends[0], align as i64 - 1);
            let is_misaligned = self.function.binary_int(Op::Ne, low_bits, 0);
            self.fail_if(is_misaligned);
        } else if data.op == Op::And {
            let mut halves = [0, 1].map(|index| data.operand(index)).into_iter();
            let invariant = halves.find(|&half| self.sweep.inductions.is_invariant(half))?;
            self.fail_if(invariant);
        } else {
            let &[left, right] = self.function.operands(fault) else { return None };
            let (left, right) = (self.line(left, MAX_DEPTH)?, self.line(right, MAX_DEPTH)?);
            self.refute_relation(data.op, left, right)?;
        }
        Some(())
    }

    fn refute_relation(&mut self, test: Op, left: Line, right: Line) -> Option<()> {
        match test {
            Op::SAddOverflows => _ = self.combine(Op::Add, left, right)?,
            Op::SSubOverflows => _ = self.combine(Op::Sub, left, right)?,
            Op::SMulOverflows => _ = self.combine(Op::Mul, left, right)?,
            Op::PtrAddWraps => {
                let sum = self.combine(Op::PtrAdd, left, right)?;
                [left, sum].into_iter().for_each(|address| self.unless_sign(Op::SLe, address));
            }
            Op::SLt | Op::SLe | Op::ULt | Op::ULe => {
                // Lines that are not negative are lines as unsigned numbers too.
                if matches!(test, Op::ULt | Op::ULe) {
                    [left, right].into_iter().for_each(|line| self.unless_sign(Op::SLt, line));
                }
                (0..2).for_each(|end| self.unless(test, left.ends[end], right.ends[end]));
            }
            _ => return None,
        }
        Some(())
    }

    fn line(&mut self, value: Node, depth: u32) -> Option<Line> {
        let (inductions, data) = (self.sweep.inductions, *self.function.node(value));
        if !matches!(data.ty, Type::I8 | Type::I16 | Type::I32 | Type::I64) {
            return None;
        } else if inductions.is_invariant(value) {
            return Some(Line { ends: [value; 2], stride: Some(0) });
        } else if let Some(variable) = inductions.variable(value) {
            return self.variable(variable);
        }
        let depth = depth.checked_sub(1)?;
        match data.op {
            Op::Add | Op::PtrAdd | Op::Sub | Op::Mul | Op::Shl => {
                let (left, right) = (self.line(data.operand(0), depth)?, self.line(data.operand(1), depth)?);
                let line = self.combine(data.op, left, right)?;
                self.proof.exact.extend((data.op != Op::PtrAdd).then_some(value));
                Some(line)
            }
            Op::SignExtend | Op::ZeroExtend | Op::Truncate => {
                let line = self.line(data.operand(0), depth)?;
                if data.op == Op::ZeroExtend {
                    self.unless_sign(Op::SLt, line);
                }
                Some(Line { ends: line.ends.map(|end| self.resize(end, data.ty)), ..line })
            }
            _ => None,
        }
    }

    /// A signed number in another type, which it has to fit.
    fn resize(&mut self, value: Node, ty: Type) -> Node {
        let (from, resized) = (self.function.ty(value), self.function.resize(Op::SignExtend, ty, value));
        if ty.bits() < from.bits() {
            let back = self.function.resize(Op::SignExtend, from, resized);
            self.unless(Op::Ne, back, value);
        }
        resized
    }

    fn variable(&mut self, variable: &Induction) -> Option<Line> {
        let first = self.sweep.inductions.start(self.function, variable)?;
        let ty = Some(self.function.ty(first)).filter(|ty| ty.bits() <= 64)?;
        let distance = self.function.binary_int(Op::Mul, self.sweep.rounds, variable.step);
        let wide = self.resize(first, Type::I64);
        if ty == Type::I64 {
            self.unless(Op::SAddOverflows, wide, distance);
        }
        let last = self.function.binary(
            if ty == Type::I64 { self.function.op(variable.next) } else { Op::Add },
            wide,
            distance,
        );
        Some(Line { ends: [first, self.resize(last, ty)], stride: Some(variable.step) })
    }

    fn combine(&mut self, op: Op, left: Line, right: Line) -> Option<Line> {
        let constant = |line: Line| self.function.signed_constant(line.ends[0]).filter(|_| line.stride == Some(0));
        let both = |apply: fn(i64, i64) -> Option<i64>| apply(left.stride?, right.stride?);
        let (test, stride) = match op {
            Op::Add | Op::PtrAdd => (Op::SAddOverflows, both(i64::checked_add)),
            Op::Sub => (Op::SSubOverflows, both(i64::checked_sub)),
            Op::Shl => {
                let ty = self.function.ty(left.ends[0]);
                let amount = constant(right).filter(|amount| (0..i64::from(ty.bits()) - 1).contains(amount))?;
                let factor = Line { ends: [self.function.int(ty, 1 << amount); 2], ..right };
                return self.combine(Op::Mul, left, factor);
            }
            _ if left.stride != Some(0) && right.stride != Some(0) => return None,
            _ => (Op::SMulOverflows, constant(right).and_then(|factor| left.stride?.checked_mul(factor))),
        };
        let ends = [0, 1].map(|end| {
            let (left, right) = (left.ends[end], right.ends[end]);
            if !self.is_small(left) || !self.is_small(right) {
                self.unless(test, left, right);
            }
            self.function.binary(op, left, right)
        });
        Some(Line { ends, stride })
    }

    /// Whether a value is an `i64` that is known to fit 32 bits, so that no operation on two such overflows.
    fn is_small(&self, value: Node) -> bool {
        let narrow = Range::of_type(Type::I32);
        self.function.ty(value) == Type::I64 && narrow.contains(self.function.range(value))
    }
}
