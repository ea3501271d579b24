//! Addresses and indices as sums of multiples of a loop's induction variables and invariants.

use firth_ir::internal::*;
use firth_ir::{Flags, Function, Node, Op, Type};
use smallvec::SmallVec;

use super::{Induction, Inductions};

/// How many operations of one expression are taken apart.
const MAX_DEPTH: u32 = 8;

/// How a narrow value becomes an `i64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Widening {
    None,
    Sign,
    Zero,
    /// In any way, since only the low bits are promised.
    LowBits,
}

impl Widening {
    pub fn apply(self, function: &mut Function, value: Node) -> Node {
        function.resize(if self == Widening::Zero { Op::ZeroExtend } else { Op::SignExtend }, Type::I64, value)
    }

    /// Whether widening the operands of an operation with these flags is the same as widening its result.
    fn distributes(self, flags: Flags) -> bool {
        match self {
            Widening::None | Widening::LowBits => true,
            Widening::Sign => flags.has(Flags::NO_SIGNED_WRAP),
            Widening::Zero => flags.has(Flags::NO_UNSIGNED_WRAP),
        }
    }

    fn constant(self, function: &Function, node: Node) -> Option<i64> {
        if self == Widening::Zero {
            function.constant(node).map(|bits| bits as i64)
        } else {
            function.signed_constant(node)
        }
    }
}

/// A multiple of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Term {
    pub value: Node,
    pub widening: Widening,
    pub factor: i64,
}

/// An `i64` that is the sum of all these parts, unless it is poison.
#[derive(Clone, Debug, Default)]
pub(crate) struct Linear {
    /// For an address, what says which object it is in: an invariant or an induction variable.
    pub base: Option<Node>,
    /// Multiples of induction variables, in order.
    pub varying: SmallVec<[Term; 1]>,
    /// Multiples of invariants, in order.
    pub invariant: SmallVec<[Term; 2]>,
    pub constant: i64,
    /// By how much it grows in each iteration.
    pub stride: i64,
    /// If it may count on unsigned indices not to wrap, those that have to be checked.
    pub unchecked: Option<Vec<Linear>>,
    /// If its stride need not be a constant, the sums that are multiplied by an invariant and added as well.
    pub products: Option<Vec<(Linear, Term)>>,
}

impl Linear {
    /// How far `other` lies after this, if that is a constant.
    pub fn distance_to(&self, other: &Linear) -> Option<i64> {
        let are_alike = (self.base, &self.varying, &self.invariant) == (other.base, &other.varying, &other.invariant);
        are_alike.then(|| other.constant.wrapping_sub(self.constant))
    }

    /// For an [unwrapped](Inductions::unwrapped_address) address, the sums that have to fit 32 bits without a sign.
    pub fn unsigned_indices(&self) -> &[Linear] {
        self.unchecked.as_deref().unwrap_or_default()
    }

    /// For a [strided](Inductions::strided_address) address, its products.
    pub fn products(&self) -> &[(Linear, Term)] {
        self.products.as_deref().unwrap_or_default()
    }

    /// Whether `other` takes the same steps, and differs only in its constant and in those of its products.
    pub fn runs_beside(&self, other: &Linear) -> bool {
        let mut pairs = self.products().iter().zip(other.products());
        self.distance_to(other).is_some()
            && self.products().len() == other.products().len()
            && pairs.all(|(a, b)| a.1 == b.1 && a.0.distance_to(&b.0).is_some())
    }

    /// The sum of the products, with `part` of each in place of the whole.
    pub fn sum_of_products(&self, function: &mut Function, part: impl Fn(&mut Function, &Linear) -> Node) -> Node {
        let zero = function.int(Type::I64, 0);
        self.products().iter().fold(zero, |sum, (index, by)| {
            let (index, by) = (part(function, index), by.widening.apply(function, by.value));
            let product = function.binary(Op::Mul, index, by);
            function.binary(Op::Add, sum, product)
        })
    }

    /// The sum of the invariant terms, added to `base` if there is one.
    pub fn fixed_part(&self, function: &mut Function, base: Option<Node>) -> Node {
        let mut offset = function.int(Type::I64, 0);
        for term in &self.invariant {
            let wide = term.widening.apply(function, term.value);
            let product = function.binary_int(Op::Mul, wide, term.factor);
            offset = function.binary(Op::Add, offset, product);
        }
        base.map_or(offset, |base| function.binary(Op::PtrAdd, base, offset))
    }

    /// An address as it is in the first iteration, given the arguments with which the loop is entered.
    pub fn first(&self, function: &mut Function, inductions: &Inductions<'_>, starts: &[Node]) -> Node {
        let start = |value: Node| inductions.variable(value).map_or(value, |variable| starts[variable.column]);
        let mut first = self.clone();
        first.invariant.extend(self.varying.iter().map(|term| Term { value: start(term.value), ..*term }));
        let address = first.fixed_part(function, self.base.map(start));
        function.binary_int(if self.base.is_some() { Op::PtrAdd } else { Op::Add }, address, self.constant)
    }
}

impl Inductions<'_> {
    /// An address as a sum, if it is one.
    pub fn linear_address(&self, function: &Function, address: Node) -> Option<Linear> {
        self.address_from(function, Linear::default(), address)
    }

    /// Likewise, but an `i32` that may wrap is taken not to. The caller has to check the
    /// [`unsigned_indices`](Linear::unsigned_indices).
    pub fn unwrapped_address(&self, function: &Function, address: Node) -> Option<Linear> {
        self.linear_address(function, address).or_else(|| {
            self.address_from(function, Linear { unchecked: Some(Vec::new()), ..Linear::default() }, address)
        })
    }

    /// An address as a sum that may have [`products`](Linear::products), as that of `a[i * n + j]` has.
    pub fn strided_address(&self, function: &Function, address: Node) -> Option<Linear> {
        self.address_from(function, Linear { products: Some(Vec::new()), ..Linear::default() }, address)
    }

    fn address_from(&self, function: &Function, mut sum: Linear, mut address: Node) -> Option<Linear> {
        for _ in 0..MAX_DEPTH {
            let data = function.node(address);
            if data.op != Op::PtrAdd || (self.is_invariant(address) && function.op(data.operand(1)) != Op::Const) {
                break;
            }
            self.add(function, &mut sum, Term { value: data.operand(1), widening: Widening::None, factor: 1 }, 0)?;
            address = data.operand(0);
        }
        if !self.is_invariant(address) {
            sum.stride = sum.stride.wrapping_add(self.variable(address)?.step);
        }
        sum.invariant.sort_unstable();
        sum.varying.sort_unstable();
        Some(Linear { base: Some(address), ..sum })
    }

    /// An `i64` as a sum, if it is one.
    pub fn linear_index(&self, function: &Function, value: Node) -> Option<Linear> {
        let mut sum = Linear::default();
        self.add(function, &mut sum, Term { value, widening: Widening::None, factor: 1 }, 0).map(|()| sum)
    }

    /// An `i32` as a multiple of a counter plus a constant, if the counter's span keeps that within 32 bits without a
    /// sign. The sum has the value's low bits whatever wraps on the way, so it is then the value.
    fn index_within_span(&self, function: &Function, value: Node, depth: u32) -> Option<Linear> {
        let counter = self.variables.iter().find(|known| known.span.is_some() && function.ty(value) == Type::I32)?;
        let mut index = Linear::default();
        self.add(function, &mut index, Term { value, widening: Widening::LowBits, factor: 1 }, depth + 1)?;
        let &[term] = &index.varying[..] else { return None };
        let fits =
            |&end: &i64| u32::try_from(i128::from(end) * i128::from(term.factor) + i128::from(index.constant)).is_ok();
        (term.value == counter.phi && index.invariant.is_empty() && counter.span?.iter().all(fits)).then_some(index)
    }

    fn add(&self, function: &Function, sum: &mut Linear, term: Term, depth: u32) -> Option<()> {
        let (data, Term { value, widening, factor }) = (function.node(term.value), term);
        if let Some(constant) = widening.constant(function, value) {
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
            return Some(());
        } else if self.is_invariant(value) {
            match sum.invariant.iter_mut().find(|known| (known.value, known.widening) == (value, widening)) {
                Some(known) => known.factor = known.factor.wrapping_add(factor),
                None => sum.invariant.push(term),
            }
            return Some(());
        } else if let Some(variable) =
            self.variables.iter().find(|known| known.phi == value || known.next == value && known.step != 0)
        {
            return add_variable(sum, variable, term);
        }
        if data.op == Op::ZeroExtend
            && widening == Widening::None
            && let Some(index) = self.index_within_span(function, data.operand(0), depth)
        {
            let counter = Term {
                widening: Widening::Zero,
                factor: factor.wrapping_mul(index.varying[0].factor),
                ..index.varying[0]
            };
            sum.constant = sum.constant.wrapping_add(index.constant.wrapping_mul(factor));
            return add_variable(sum, self.variable(counter.value)?, counter);
        }
        if sum.unchecked.is_some()
            && data.op == Op::ZeroExtend
            && widening == Widening::None
            && function.ty(data.operand(0)) == Type::I32
        {
            // The sum has the index's low bits whatever wraps on the way. So where it fits, it is the index.
            let (mut index, narrow) =
                (Linear::default(), Term { value: data.operand(0), widening: Widening::LowBits, factor: 1 });
            self.add(function, &mut index, narrow, depth + 1)?;
            sum.unchecked.as_mut()?.push(Some(index).filter(|index| i16::try_from(index.stride).is_ok())?);
            return self.add(function, sum, Term { factor, ..narrow }, depth + 1);
        }
        if sum.products.is_some() && data.op == Op::Mul && function.op(data.operand(1)) != Op::Const {
            let side =
                (0..2).find(|&side| self.is_invariant(data.operand(side)) && widening.distributes(data.flags))?;
            let mut index = Linear::default();
            self.add(function, &mut index, Term { value: data.operand(1 - side), ..term }, depth + 1)?;
            sum.products.as_mut()?.push((index, Term { value: data.operand(side), widening, factor: 1 }));
            return Some(());
        }
        let mut part = |index, widening, factor| {
            self.add(function, sum, Term { value: data.operand(index), widening, factor }, depth + 1)
        };
        let multiplier = || widening.constant(function, data.operand(1));
        match data.op {
            _ if depth >= MAX_DEPTH => None,
            Op::SignExtend if widening == Widening::None => part(0, Widening::Sign, factor),
            Op::ZeroExtend if widening == Widening::None => part(0, Widening::Zero, factor),
            _ if !widening.distributes(data.flags) => None,
            Op::Add => part(0, widening, factor).and_then(|()| part(1, widening, factor)),
            Op::Sub => part(0, widening, factor).and_then(|()| part(1, widening, factor.wrapping_neg())),
            Op::Mul => part(0, widening, factor.wrapping_mul(multiplier()?)),
            Op::Shl => part(0, widening, factor << multiplier().filter(|amount| (0..64).contains(amount))?),
            _ => None,
        }
    }
}

/// Adds a term whose value is an induction variable or its next value.
fn add_variable(sum: &mut Linear, variable: &Induction, term: Term) -> Option<()> {
    let is_as_signed = variable.is_non_negative && Widening::Sign.distributes(variable.flags);
    let widening = if term.widening == Widening::Zero && is_as_signed { Widening::Sign } else { term.widening };
    let stride = variable.step.wrapping_mul(term.factor);
    sum.varying.push(Term { value: variable.phi, widening, ..term });
    sum.stride = sum.stride.wrapping_add(stride);
    sum.constant = sum.constant.wrapping_add(if term.value == variable.next { stride } else { 0 });
    widening.distributes(variable.flags).then_some(())
}
