//! Turns divisions by constants into products and shifts, by letting the late rules run in the next commit.
//!
//! A remainder that is only compared with zero needs no quotient (Granlund and Montgomery, 1994, section 9).
//! Multiplying by the inverse of an odd divisor permutes the numbers, and takes `k * divisor` to `k`. So in eight bits,
//! where the inverse of 3 is 171:
//!
//! ```text
//! x % 3 == 0   =>   x * 171 <= 85
//! ```
//!
//! For an even divisor, a rotation moves the low bits that must be clear to the top, where any of them fails the test.

use firth_ir::internal::*;
use firth_ir::{BitSet, Effect, Function, Node, Op, inverse_of_odd_part};

use crate::{Context, Level, Pass};

pub(crate) const PASS: Pass = Pass::new("expand-divisions", "divides by constants with products and shifts", run);

fn run(function: &mut Function, context: &Context<'_>) -> bool {
    let is_division = |node| function.op(node).effect() == Effect::Traps && !function.is_pinned(node);
    let expands = context.level() != Level::Os && function.nodes().any(is_division);
    if expands {
        for test in tests_of_divisibility(function) {
            function.position = function.position_of(test);
            let is_divisible = is_divisible(function, function.operand(test, 0));
            let value = function.binary_int(Op::Xor, is_divisible, (function.op(test) == Op::Ne).into());
            function.replace(test, value);
        }
    }
    function.expands = expands;
    expands
}

/// The comparisons with zero of the remainders that serve for nothing else.
fn tests_of_divisibility(function: &Function) -> Vec<Node> {
    let is_remainder = |node| {
        matches!(function.op(node), Op::SRem | Op::URem)
            && function.signed_constant(function.operand(node, 1)).is_some_and(|divisor| divisor > 1)
    };
    let is_test = |&node: &Node| {
        matches!(function.op(node), Op::Eq | Op::Ne)
            && is_remainder(function.operand(node, 0))
            && function.constant(function.operand(node, 1)) == Some(0)
    };
    let mut tests: Vec<Node> = function.nodes().filter(is_test).collect();
    if !tests.is_empty() {
        let (live, mut used) = (function.live_nodes(), BitSet::new(function.node_count()));
        let others = function.nodes().filter(|node| live.contains(*node) && !is_test(node));
        let operands = others.flat_map(|node| function.operands(node)).copied();
        operands.chain(function.edge_args()).for_each(|value| _ = used.insert(value));
        tests.retain(|&test| !used.contains(function.operand(test, 0)));
    }
    tests
}

fn is_divisible(function: &mut Function, remainder: Node) -> Node {
    let data = *function.node(remainder);
    let (ty, value) = (data.ty, data.operand(0));
    let divisor = function.constant(data.operand(1)).expect("it divides by a constant");
    let twos = divisor.trailing_zeros();
    if divisor.is_power_of_two() {
        let low_bits = function.binary_int(Op::And, value, divisor as i64 - 1);
        return function.binary_int(Op::Eq, low_bits, 0);
    }
    // Signed quotients lie on both sides of zero, and a bias moves them to one.
    let most_negative = if data.op == Op::SRem { ty.mask() / 2 / divisor } else { 0 };
    let limit = if data.op == Op::SRem { 2 * most_negative } else { ty.mask() / divisor };
    let product = function.binary_int(Op::Mul, value, inverse_of_odd_part(divisor) as i64);
    let biased = function.binary_int(Op::Add, product, (most_negative << twos) as i64);
    let rotated = function.binary_int(Op::RotateLeft, biased, ((ty.bits() - twos) % ty.bits()).into());
    function.binary_int(Op::ULe, rotated, limit as i64)
}
