//! Checks every rule against the evaluator.
//!
//! A rule's pattern is built with random types, constants, flags and operands until the rule has fired often enough.
//! Wherever the pattern is not poison, the result must have its value: for all inputs if they have few bits, and else
//! for edge values and poison. The same goes for what all the rules together make of the pattern, and for the known
//! bits and the range of every node. `FIRTH_TEST_EFFORT=10` tries ten times as hard.

use smallvec::SmallVec;

use super::Matcher;
use super::generated::EXAMPLES;
use crate::eval::{evaluate, evaluate_with_poison};
use crate::internal::*;
use crate::random::{Random, float_bits};
use crate::verify::fits_regular;
use crate::{Flags, Function, Handle, Node, NodeData, Op, Signature, Type, Typing};

/// A pattern, as the test builds it.
pub(super) enum Shape {
    Value(&'static str),
    Constant(&'static str),
    Amount(&'static str),
    Literal(i64),
    Operation(Op, Flags, Option<Type>, &'static [Shape]),
}

const INTS: &[Type] =
    &[Type::Bool, Type::I8, Type::I8, Type::I8, Type::I16, Type::I32, Type::I64, Type::I64, Type::I128];
const FLOATS: &[Type] = &[Type::F32, Type::F32, Type::F64, Type::F64, Type::F80, Type::F128];

/// One random instance of a pattern.
struct Instance<'r> {
    function: Function,
    random: &'r mut Random,
    names: Vec<(&'static str, Node)>,
    constants: Vec<u128>,
    /// Whether floats must be small and exact, because the rule is for fast math.
    is_tame: bool,
}

impl Instance<'_> {
    /// A type that the result of a shape is likely to accept.
    fn type_for(&mut self, shape: &Shape) -> Type {
        let is_float = match *shape {
            Shape::Operation(_, _, Some(ty), _) => return ty,
            Shape::Operation(op, ..) if op.is_test() => return Type::Bool,
            Shape::Operation(Op::PtrAdd, ..) => return Type::POINTER,
            Shape::Operation(op, _, _, [first, ..]) if op.info().typing == Typing::Int => return self.type_for(first),
            Shape::Operation(op, ..) if op.info().typing == Typing::Float => true,
            _ => self.random.one_in(4),
        };
        self.random.pick(if is_float { FLOATS } else { INTS })
    }

    fn value(&mut self, ty: Type) -> u128 {
        if self.is_tame && ty.is_float() {
            return float_bits(ty, self.random.pick(&[-4.0, -1.0, 0.25, 2.0, 8.0]));
        }
        self.random.edge_value(ty)
    }

    /// A constant, often one that is related to an earlier one.
    fn constant(&mut self, ty: Type, is_amount: bool) -> Node {
        let width = u128::from(ty.bits());
        let mut bits = if is_amount { self.random.word().into() } else { self.value(ty) };
        if ty.is_int() && !self.constants.is_empty() && self.random.one_in(2) {
            let old = self.random.pick(&self.constants);
            let related = [0, 1, u128::MAX, 1 << (width - 1)].map(|step| old.wrapping_add(step));
            bits = self
                .random
                .pick(&[&related[..], &[!old, old.wrapping_neg(), width.wrapping_sub(old), old & bits]].concat());
        }
        if is_amount {
            bits = self.random.pick(&[bits, bits, bits, bits & !7, width - 1]) % width;
        }
        self.constants.push(bits);
        self.function.bits(ty, bits)
    }

    fn param(&mut self, ty: Type) -> Node {
        self.function.signature.params.push(ty.into());
        self.function.param(self.function.signature.params.len() - 1)
    }

    /// A parameter, or something made from one that guards can learn about.
    fn operand(&mut self, ty: Type) -> Option<Node> {
        use Op::*;
        if self.random.one_in(2) || !ty.is_int() && (self.is_tame || !ty.is_float()) {
            return Some(self.param(ty));
        } else if ty.is_float() {
            let (op, first) = (self.random.pick(&[FAdd, FSub, FMul, FMul, FDiv, FAbs, FNeg]), self.operand(ty)?);
            let second = match self.random.below(3) {
                0 => first,
                1 => self.constant(ty, false),
                _ => self.operand(ty)?,
            };
            let data = self.data(op, Flags::NONE, ty, &[first, second][..op.info().operands?.into()])?;
            return Some(self.add(data));
        }
        let common = [And, And, Or, Shl, LShr, AShr, ZeroExtend, ZeroExtend, SignExtend, SignExtend];
        #[rustfmt::skip]
        let rare = [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, Xor, SMin, SMax, UMin, UMax, Abs, PopCount, Truncate, TrailingZeros,
        ];
        let op = if self.random.one_in(3) { self.random.pick(&rare) } else { self.random.pick(&common) };
        let from = if op.info().typing == Typing::Conversion { self.random.pick(INTS) } else { ty };
        let first = if self.random.one_in(3) { self.operand(from)? } else { self.param(from) };
        let second =
            if self.random.one_in(8) { self.operand(ty)? } else { self.constant(ty, matches!(op, Shl | LShr | AShr)) };
        let data = self.data(op, Flags::NONE, ty, &[first, second][..op.info().operands?.into()])?;
        Some(self.add(data))
    }

    /// A division that may trap is pinned, and patterns match it all the same.
    fn add(&mut self, data: NodeData) -> Node {
        if self.function.can_float(&data) { self.function.share(data) } else { self.function.pin(data) }
    }

    fn data(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Node]) -> Option<NodeData> {
        let optional: &[Flags] = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => &[Flags::NO_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP],
            Op::SDiv | Op::UDiv | Op::LShr | Op::AShr => &[Flags::EXACT],
            Op::LeadingZeros | Op::TrailingZeros => &[Flags::NON_ZERO],
            _ => &[],
        };
        let flags = optional.iter().filter(|_| self.random.one_in(3)).fold(flags, |flags, &flag| flags | flag);
        let mut data = NodeData::new(op, ty, operands).with_flags(flags);
        if op.is_commutative() && self.function.op(operands[1]) != Op::Const && self.random.one_in(2) {
            data.words.swap(0, 1);
        }
        let types: SmallVec<[Type; 3]> = operands.iter().map(|&operand| self.function.ty(operand)).collect();
        let fits = op.info().typing == Typing::Special || fits_regular(op, ty, &types);
        fits.then_some(data)
    }

    fn operation(&mut self, shape: &Shape, ty: Type) -> Option<NodeData> {
        let &Shape::Operation(op, flags, stated, operands) = shape else { return None };
        self.is_tame |= flags.has(Flags::FAST_MATH);
        let is_free = op.is_test() || op.info().typing == Typing::Conversion;
        let from =
            if is_free { self.bound_type(&operands[0]).unwrap_or_else(|| self.type_for(&operands[0])) } else { ty };
        // A select's arms come first, so that its condition can take its types from them.
        let mut nodes = [Node::NONE; 3];
        for index in (0..operands.len()).map(|index| if op == Op::Select { (index + 1) % 3 } else { index }) {
            nodes[index] =
                self.build(&operands[index], if (op, index) == (Op::Select, 0) { Type::Bool } else { from })?;
        }
        self.data(op, flags, ty, &nodes[..operands.len()]).filter(|_| stated.is_none_or(|stated| stated == ty))
    }

    fn bound(&self, shape: &Shape) -> Option<Node> {
        let (Shape::Value(name) | Shape::Constant(name) | Shape::Amount(name)) = shape else { return None };
        self.names.iter().find(|entry| entry.0 == *name).map(|entry| entry.1)
    }

    fn bound_type(&self, shape: &Shape) -> Option<Type> {
        self.bound(shape).map(|node| self.function.ty(node))
    }

    fn build(&mut self, shape: &Shape, ty: Type) -> Option<Node> {
        if let Some(node) = self.bound(shape) {
            return (self.function.ty(node) == ty).then_some(node);
        }
        let (name, node) = match *shape {
            Shape::Value(name) => (name, self.operand(ty)?),
            Shape::Constant(name) => (name, self.constant(ty, false)),
            Shape::Amount(name) => (name, self.constant(ty, true)),
            Shape::Literal(value) => return Some(self.function.int(ty, value)),
            Shape::Operation(..) => return self.operation(shape, ty).map(|data| self.add(data)),
        };
        self.names.push((name, node));
        Some(node)
    }

    /// The value of every node; `None` is poison.
    fn run(&self, inputs: &[Option<u128>], values: &mut Vec<Option<u128>>) {
        values.clear();
        for data in self.function.nodes().map(|node| self.function.node(node)) {
            values.push(match data.op {
                Op::Param => inputs[data.payload as usize],
                Op::Const | Op::Undef => data.constant().or(Some(0)),
                _ => {
                    let operand = |&node: &Node| (self.function.ty(node), values[node.index()]);
                    let operands: SmallVec<[_; 3]> = data.operands_in(&[]).iter().map(operand).collect();
                    evaluate_with_poison(data, &operands).bits()
                }
            });
        }
    }

    /// The inputs to try: all of them if they have at most `exhaustive_bits`, and some that are random or poison.
    fn inputs(&mut self, exhaustive_bits: u32) -> Vec<SmallVec<[Option<u128>; 4]>> {
        let types: Vec<Type> = self.function.signature.params.iter().map(|param| param.ty()).collect();
        let total: u32 = types.iter().map(|ty| ty.bits()).sum();
        let split = |all: u128| {
            types
                .iter()
                .scan(all, |rest, ty| Some(Some(std::mem::replace(rest, *rest >> ty.bits()) & ty.mask())))
                .collect()
        };
        let mut inputs: Vec<_> = (0..if total <= exhaustive_bits { 1 << total } else { 0 }).map(split).collect();
        for _ in 0..48 {
            let mut input = |&ty: &Type| {
                let near = (ty.is_int() && self.random.one_in(3)).then(|| self.constant_near()).flatten();
                Some(near.unwrap_or_else(|| self.value(ty)) & ty.mask()).filter(|_| !self.random.one_in(12))
            };
            inputs.push(types.iter().map(&mut input).collect());
        }
        inputs
    }

    /// A value near a constant of the pattern, or near the largest multiple of one.
    fn constant_near(&mut self) -> Option<u128> {
        let constant = *self.constants.get(self.random.below(4))?;
        let limit = self.random.pick(INTS).mask() >> self.random.below(2);
        let multiple = limit - limit.checked_rem(constant & limit).unwrap_or(0);
        let near = self.random.pick(&[constant, multiple, multiple.wrapping_neg()]);
        Some(near.wrapping_add(self.random.pick(&[0, 1, u128::MAX])))
    }

    fn check(&mut self, root: Node, results: [Node; 2], exhaustive_bits: u32) -> Result<(), String> {
        let inputs = self.inputs(exhaustive_bits);
        let (function, ty, mut values) = (&self.function, self.function.ty(root), Vec::new());
        for data in
            function.nodes().map(|node| function.node(node)).filter(|data| data.op.info().typing != Typing::Special)
        {
            let types: Vec<Type> = data.operands_in(&[]).iter().map(|&operand| function.ty(operand)).collect();
            if !fits_regular(data.op, data.ty, &types) || !(data.is_pinned() || function.can_float(data)) {
                return Err(format!("{data:?} is malformed"));
            }
        }
        let integers = function.nodes().filter(|&node| function.ty(node).is_int() && !function.op(node).is_leaf());
        let facts: Vec<_> = integers.map(|node| (node, function.known_bits(node), function.range(node))).collect();
        let is =
            |op, a, b| ty.is_float() && evaluate(op, Flags::NONE, Type::Bool, &[(ty, a), (ty, b)], 0).bits() == Some(1);
        let agree = |a, b| a == b || (is(Op::FNe, a, a) && is(Op::FNe, b, b)) || (self.is_tame && is(Op::FEq, a, b));
        for input in inputs {
            self.run(&input, &mut values);
            for &(node, known, range) in &facts {
                let Some(bits) = values[node.index()] else { continue };
                if bits & known.zeros | !bits & known.ones != 0
                    || !(range.low..=range.high).contains(&function.ty(node).signed(bits))
                {
                    return Err(format!("{} is {bits:#x}, against {known:x?} or {range:?}", self.show(node)));
                }
            }
            let Some(expected) = values[root.index()] else { continue };
            for result in results {
                if function.ty(result) != ty || !values[result.index()].is_some_and(|bits| agree(expected, bits)) {
                    let (before, after, got) = (self.show(root), self.show(result), values[result.index()]);
                    return Err(format!("for {input:x?}, {before} is {expected:#x} but {after} is {got:x?}"));
                }
            }
        }
        Ok(())
    }

    fn show(&self, node: Node) -> String {
        let data = self.function.node(node);
        let flags: String =
            Flags::NAMED.iter().filter(|flag| data.flags.has(flag.0)).map(|flag| format!(".{}", flag.1)).collect();
        let operands: String =
            data.operands_in(&[]).iter().map(|&operand| format!(" {}", self.show(operand))).collect();
        match data.op {
            Op::Const => format!("{:#x}", data.constant().unwrap_or_default()),
            Op::Param => format!("x{}:{}", data.payload, data.ty),
            op => format!("({}{flags}:{}{operands})", op.name(), data.ty),
        }
    }
}

fn check_rule(index: usize, shape: &Shape, effort: usize) -> Result<(), String> {
    let (mut random, mut firings, mut thorough_runs) = (Random::new(index as u64), 0, 0);
    for attempt in 0..400_000 * effort {
        if firings >= 60 * effort || (firings > 0 && attempt > 10_000 * effort) {
            break;
        }
        let function = Function { expands: random.one_in(2), quiet_nans: true, ..Function::new(Signature::default()) };
        let mut instance =
            Instance { function, random: &mut random, names: Vec::new(), constants: Vec::new(), is_tame: false };
        let ty = instance.type_for(shape);
        let Some(data) = instance.operation(shape, ty).filter(|data| instance.function.can_float(data)) else {
            continue;
        };
        let mut matcher = Matcher { only: Some(index), ..Matcher::new(&mut instance.function, &data) };
        let Some(result) = matcher.search().break_value() else { continue };
        firings += 1;
        let (root, simplified) = (instance.function.share(data), instance.function.make(data));
        let has_two_bytes = instance.function.signature.params == [Type::I8.into(), Type::I8.into()];
        thorough_runs += usize::from(has_two_bytes);
        instance.check(root, [result, simplified], if has_two_bytes && thorough_runs <= effort { 16 } else { 9 })?;
    }
    if firings > 0 { Ok(()) } else { Err("it never fires".to_owned()) }
}

#[test]
fn every_rule_fires_and_keeps_the_value() {
    let effort = std::env::var("FIRTH_TEST_EFFORT").map_or(1, |effort| effort.parse().expect("the effort is a number"));
    let failure = |(index, (source, shape)): (usize, &(&str, Shape))| {
        Some(format!("{source}\n    {}\n", check_rule(index, shape, effort).err()?))
    };
    let failures: String = EXAMPLES.iter().enumerate().filter_map(failure).collect();
    assert!(failures.is_empty(), "{failures}");
}
