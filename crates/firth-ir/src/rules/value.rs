//! Values, as guards see them.

use super::Int;
use crate::analysis::Range;
use crate::internal::*;
use crate::{Flags, Function, Node, Op, Type};

/// A node that a pattern has bound.
#[derive(Clone, Copy)]
pub(super) struct Value<'f> {
    function: &'f Function,
    pub node: Node,
    pub ty: Type,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

impl<'f> Value<'f> {
    pub fn new(function: &'f Function, node: Node) -> Self {
        Value { function, node, ty: function.ty(node) }
    }

    pub fn op(self) -> Op {
        self.function.op(self.node)
    }

    pub fn flags(self) -> Flags {
        self.function.node(self.node).flags
    }

    pub fn operand(self, index: usize) -> Self {
        Value::new(self.function, self.function.node(self.node).operand(index))
    }

    pub fn constant(self) -> Option<Int> {
        self.function.constant(self.node).map(|bits| Int::new(self.ty, bits))
    }

    pub fn width(self) -> u32 {
        self.ty.bits()
    }

    /// The bits that may be set.
    pub fn maybe(self) -> Int {
        Int::new(self.ty, !self.function.known_bits(self.node).zeros)
    }

    /// The bits that are sure to be set.
    pub fn surely(self) -> Int {
        Int::new(self.ty, self.function.known_bits(self.node).ones)
    }

    /// The bits under `mask`, if they are all known.
    pub fn known_under(self, mask: Int) -> Option<Int> {
        let known = self.function.known_bits(self.node);
        (mask.bits & !(known.zeros | known.ones) == 0).then(|| mask & known.ones)
    }

    /// Whether its known bits agree with a constant.
    pub fn may_equal(self, constant: Int) -> bool {
        let known = self.function.known_bits(self.node);
        constant.bits & known.zeros | !constant.bits & known.ones == 0
    }

    pub fn range(self) -> Range {
        self.function.range(self.node)
    }

    pub fn sign_bits(self) -> u32 {
        self.function.sign_bits(self.node)
    }

    pub fn is_non_negative(self) -> bool {
        self.range().low >= 0
    }

    /// Whether a float is a zero, above zero or a NaN.
    pub fn is_never_below_zero(self) -> bool {
        self.is_never_below_zero_within(5)
    }

    fn is_never_below_zero_within(self, depth: u32) -> bool {
        let operand = |index| depth > 0 && self.operand(index).is_never_below_zero_within(depth - 1);
        let product = || self.operand(0) == self.operand(1) || operand(0) && operand(1);
        match self.op() {
            Op::Const => !self.ty.is_vector() && self.constant().is_some_and(|bits| bits.signed() >= 0),
            Op::FAbs | Op::Sqrt | Op::UIntToFloat => true,
            Op::SIntToFloat => !self.ty.is_vector() && self.operand(0).is_non_negative(),
            Op::FloatToFloat => operand(0),
            Op::FAdd => operand(0) && operand(1),
            Op::FMul => product(),
            Op::FMulAdd => product() && operand(2),
            // Another divisor might be -0.
            Op::FDiv => self.operand(1).op() == Op::Const && operand(1) && operand(0),
            Op::Select => operand(1) && operand(2),
            _ => false,
        }
    }

    /// Whether this sum of `value`, read as unsigned, and `step`, read as signed, does not wrap.
    pub fn stays_unsigned(self, value: Self, step: Int) -> bool {
        (step.signed() >= 0 && step <= !value.maybe()) || (value.is_non_negative() && self.is_non_negative())
    }

    /// Whether truncating it to `ty` and extending with zeros gives it back.
    pub fn survives_zext(self, ty: Type) -> bool {
        self.maybe().bits <= ty.mask()
    }

    /// Whether truncating it to `ty` and extending with the sign gives it back.
    pub fn survives_sext(self, ty: Type) -> bool {
        Range::of_type(ty).contains(self.range())
    }

    /// Whether it is an extension of a value of type `ty`.
    pub fn extends(self, ty: Type) -> bool {
        matches!(self.op(), Op::ZeroExtend | Op::SignExtend) && self.operand(0).ty == ty
    }

    /// Whether it is computed from constants and from values no wider than `ty`, in a way that works as well in `ty`.
    pub fn is_promoted_from(self, ty: Type) -> bool {
        self.is_promoted_within(ty, 3)
    }

    fn is_promoted_within(self, ty: Type, depth: u32) -> bool {
        let operand = |index| depth > 0 && self.operand(index).is_promoted_within(ty, depth - 1);
        match self.op() {
            Op::Const => true,
            Op::ZeroExtend | Op::SignExtend => self.operand(0).width() <= ty.bits(),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => operand(0) && operand(1),
            Op::Shl => self.operand(1).op() == Op::Const && operand(0),
            _ => false,
        }
    }

    /// The value that this one equals modulo `width`, a power of two, with the masks and conversions taken off.
    fn modulo(mut self, width: u32) -> Self {
        let low = u128::from(width - 1);
        for _ in 0..4 {
            match self.op() {
                Op::ZeroExtend | Op::SignExtend | Op::Truncate if self.operand(0).ty != Type::Bool => {}
                Op::And if self.operand(1).constant().is_some_and(|mask| mask.bits & low == low) => {}
                _ => break,
            }
            self = self.operand(0);
        }
        self
    }

    /// Whether it is a multiple of `width` less `other`.
    pub fn complements(self, other: Self, width: u32) -> bool {
        let this = self.modulo(width);
        this.op() == Op::Sub
            && this.operand(0).constant().is_some_and(|whole| whole.bits % u128::from(width) == 0)
            && this.operand(1).modulo(width) == other.modulo(width)
    }
}

/// The value of type `ty` with every bit set.
pub(super) fn ones(ty: Type) -> Int {
    Int::new(ty, u128::MAX)
}

/// The result of an integer comparison, if what is known of the operands decides it.
pub(super) fn decide(op: Op, left: Value<'_>, right: Value<'_>) -> Option<bool> {
    let right_range = right.range();
    if right_range == Range::of_type(right.ty) && !matches!(left.op(), Op::Const) {
        return None;
    }
    left.range().compare(op, right_range, left.ty)
}

/// A comparison of a value with a constant, as the values for which it holds: `count` of them from `first`, wrapping.
#[derive(Clone, Copy)]
pub(super) struct Span<'f> {
    pub value: Value<'f>,
    pub first: Int,
    /// Never zero.
    pub count: Int,
}

impl<'f> Span<'f> {
    fn of(test: Value<'f>) -> Option<Self> {
        if test.ty != Type::Bool || !matches!(test.op(), Op::Eq | Op::Ne | Op::SLt | Op::ULt) {
            return None;
        }
        let (left, right) = (test.operand(0), test.operand(1));
        let least = Int::new(left.ty, u128::from(test.op() == Op::SLt) << (left.width() - 1));
        let (mut value, mut first, end) = match (test.op(), left.constant(), right.constant()) {
            (Op::Eq, _, Some(bound)) => (left, bound, bound + 1),
            (Op::Ne, _, Some(bound)) => (left, bound + 1, bound),
            (Op::SLt | Op::ULt, _, Some(bound)) => (left, least, bound),
            (Op::SLt | Op::ULt, Some(bound), _) => (right, bound + 1, least),
            _ => return None,
        };
        let count = end - first;
        if value.op() == Op::Add
            && let Some(offset) = value.operand(1).constant()
        {
            (value, first) = (value.operand(0), first - offset);
        }
        (count.bits != 0 && value.ty != Type::Bool).then_some(Span { value, first, count })
    }

    fn complement(self) -> Self {
        Span { first: self.first + self.count, count: -self.count, ..self }
    }
}

impl<'f> Value<'f> {
    /// Where this test has an outcome, if it compares a value with a constant.
    pub fn span(self, outcome: bool) -> Option<Span<'f>> {
        Span::of(self).map(|span| if outcome { span } else { span.complement() })
    }

    /// The same, if that value is `value`.
    pub fn span_of(self, value: Self, outcome: bool) -> Option<Span<'f>> {
        self.span(outcome).filter(|span| span.value == value)
    }
}
