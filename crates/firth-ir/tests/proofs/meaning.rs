//! What the integer operations mean, with poison, as formulas. It is written from `op.rs`, apart from the evaluator.

use firth_ir::Op;

use crate::formula::{Bits, Problem, Truth, and, not, or};

/// The flags by their names in guards.
pub const FLAGS: [&str; 4] = ["NSW", "NUW", "EXACT", "NONZERO"];

/// Whether a node has each of [`FLAGS`].
pub type Flags = [Truth; 4];

pub fn only_flag(name: &str) -> Flags {
    FLAGS.map(|flag| (flag == name).to_string())
}

#[derive(Clone, Debug)]
pub struct Node {
    pub bits: Bits,
    pub poison: Truth,
    pub flags: Flags,
}

impl Node {
    pub fn constant(bits: Bits) -> Node {
        Node { bits, poison: "false".into(), flags: only_flag("") }
    }

    pub fn unknown(problem: &mut Problem, name: &str, width: u32) -> Node {
        Node { poison: problem.truth("poison"), ..Node::constant(problem.bits(name, width)) }
    }
}

pub fn is_division(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::UDiv | Op::SRem | Op::URem)
}

/// The name in SMT-LIB of an operation that has one.
pub fn standard_name(op: Op) -> Option<String> {
    use Op::*;
    match op {
        Eq => Some("=".into()),
        Ne => Some("distinct".into()),
        PtrAdd => Some("bvadd".into()),
        Add | Sub | Mul | SDiv | UDiv | SRem | URem | And | Or | Xor | Shl | LShr | AShr | SLt | SLe | ULt | ULe => {
            Some(format!("bv{}", op.name()))
        }
        _ => None,
    }
}

/// The sum, difference or product, in a type that holds it.
fn exact(op: Op, a: &Bits, b: &Bits, is_signed: bool) -> Bits {
    let width = if op == Op::Mul { 2 * a.width } else { a.width + 1 };
    a.resize(width, is_signed).binary(&standard_name(op).unwrap(), &b.resize(width, is_signed))
}

pub fn overflows(op: Op, a: &Bits, b: &Bits, is_signed: bool) -> Truth {
    let exact = exact(op, a, b, is_signed);
    exact.test("distinct", &exact.resize(a.width, false).resize(exact.width, is_signed))
}

/// The value of an operation whose result has this width. One with a single operand ignores `b`.
fn value(op: Op, width: u32, a: &Bits, b: &Bits) -> Bits {
    use Op::*;
    let from = a.width;
    let concat = |high: Bits, low: Bits| Bits {
        text: format!("(concat {} {})", high.text, low.text),
        width: high.width + low.width,
    };
    match (op, standard_name(op)) {
        (_, Some(name)) if op.is_test() => Bits::from_truth(&a.test(&name, b)),
        (_, Some(name)) => a.binary(&name, b),
        (SMulHigh | UMulHigh, _) => exact(Mul, a, b, op == SMulHigh).extract(from, from),
        (RotateLeft, _) => {
            let amount = if from > 1 { b.extract(0, from.ilog2()).resize(from, false) } else { b.like(0) };
            let rest = a.like(from.into()).binary("bvsub", &amount);
            a.binary("bvshl", &amount).binary("bvor", &a.binary("bvlshr", &rest))
        }
        (SMin, _) => Bits::choose(&a.test("bvslt", b), a, b),
        (SMax, _) => Bits::choose(&a.test("bvslt", b), b, a),
        (UMin, _) => Bits::choose(&a.test("bvult", b), a, b),
        (UMax, _) => Bits::choose(&a.test("bvult", b), b, a),
        (Abs, _) => Bits::choose(&a.test("bvslt", &a.like(0)), &a.unary("bvneg"), a),
        (LeadingZeros | TrailingZeros, _) => a.count_zeros(op == LeadingZeros),
        (PopCount, _) => {
            (0..from).fold(a.like(0), |sum, bit| sum.binary("bvadd", &a.extract(bit, 1).resize(from, false)))
        }
        (ByteSwap, _) => (0..from / 8).map(|byte| a.extract(8 * byte, 8)).reduce(concat).unwrap_or(a.clone()),
        (SAddOverflows, _) => Bits::from_truth(&overflows(Add, a, b, true)),
        (SSubOverflows, _) => Bits::from_truth(&overflows(Sub, a, b, true)),
        (SMulOverflows | UMulOverflows, _) => Bits::from_truth(&overflows(Mul, a, b, op == SMulOverflows)),
        (ZeroExtend | SignExtend | Truncate | Bitcast, _) => a.resize(width, op == SignExtend),
        _ => panic!("the prover must be told what `{}` means", op.name()),
    }
}

/// When an operation makes poison of operands that are none.
fn makes_poison(op: Op, [nsw, nuw, exact, nonzero]: &Flags, a: &Bits, b: &Bits, result: &Bits) -> Truth {
    let too_far = || b.test("bvuge", &b.like(b.width.into()));
    let loses = |undo: &str| result.binary(undo, b).test("distinct", a);
    match op {
        Op::Add | Op::Sub | Op::Mul => {
            or(&and(nsw, &overflows(op, a, b, true)), &and(nuw, &overflows(op, a, b, false)))
        }
        Op::Shl => or(&too_far(), &or(&and(nsw, &loses("bvashr")), &and(nuw, &loses("bvlshr")))),
        Op::LShr | Op::AShr => or(&too_far(), &and(exact, &loses("bvshl"))),
        Op::SDiv | Op::UDiv => and(exact, &not(&a.binary(if op == Op::SDiv { "bvsrem" } else { "bvurem" }, b).is(0))),
        Op::LeadingZeros | Op::TrailingZeros => and(nonzero, &a.is(0)),
        _ => "false".into(),
    }
}

pub fn apply(problem: &mut Problem, op: Op, flags: Flags, width: u32, operands: &[Node]) -> Node {
    let (bits, poison) = match (op, operands) {
        (Op::Undef, _) => (Bits::constant(0, width), "false".into()),
        (Op::Freeze, [value]) => {
            (Bits::choose(&value.poison, &problem.bits("frozen", width), &value.bits), "false".into())
        }
        (Op::Select, [test, yes, no]) => {
            let holds = test.bits.is(1);
            let chosen = or(&and(&holds, &yes.poison), &and(&not(&holds), &no.poison));
            (Bits::choose(&holds, &yes.bits, &no.bits), or(&test.poison, &chosen))
        }
        _ => {
            let (a, b) = (&operands[0], &operands[operands.len() - 1]);
            let bits = problem.name(&value(op, width, &a.bits, &b.bits));
            let mut inherited = or(&a.poison, &b.poison);
            if width == 1 && matches!(op, Op::And | Op::Or) {
                let decides = |node: &Node| and(&not(&node.poison), &node.bits.is((op == Op::Or).into()));
                inherited = and(&inherited, &not(&or(&decides(a), &decides(b))));
            }
            let poison = or(&inherited, &makes_poison(op, &flags, &a.bits, &b.bits, &bits));
            (bits, poison)
        }
    };
    Node { bits, poison, flags }
}

/// Whether a division may float: no dividend can make it trap.
pub fn cannot_trap(op: Op, divisor: &Node) -> Truth {
    let overflows = and(&matches!(op, Op::SDiv | Op::SRem).to_string(), &divisor.bits.is(-1));
    not(&or(&divisor.poison, &or(&divisor.bits.is(0), &overflows)))
}
