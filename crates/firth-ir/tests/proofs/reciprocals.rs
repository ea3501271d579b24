//! Proves, for numbers of any size, what [`guard`](crate::guard) takes for granted of `src/rules/division.rs`. The
//! formulas are read from that file.

use crate::expression::{Expression, parse};
use crate::holds;

const SOURCE: &str = include_str!("../../src/rules/division.rs");

fn between(start: &str, end: &str) -> &'static str {
    let found = SOURCE.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    found.unwrap_or_else(|| panic!("no formula stands between `{start}` and `{end}`")).0.trim()
}

/// A formula over the reals. The one division is that of `below_power` by `divisor`, which gives `whole` and `left`.
fn real(expression: &Expression) -> String {
    match expression {
        Expression::Number(number) => number.to_string(),
        Expression::Name(name) => name.clone(),
        Expression::Apply(operator, operands) => {
            let operands = Vec::from_iter(operands.iter().map(real)).join(" ");
            match (&**operator, &*operands) {
                ("/", "below_power divisor") => "whole".into(),
                ("%", "below_power divisor") => "left".into(),
                ("*" | "wrapping_mul", _) => format!("(* {operands})"),
                ("-" | "wrapping_sub", _) => format!("(- {operands})"),
                ("+" | "<" | "<=", _) => format!("({operator} {operands})"),
                _ => panic!("the prover cannot read {expression:?}"),
            }
        }
        _ => panic!("the prover cannot read {expression:?}"),
    }
}

fn formula(start: &str, end: &str) -> String {
    real(&parse(between(start, end)))
}

/// Whether a claim holds of one step of the search, for `power` as two to the shift. `stops` says that it is the last.
fn holds_of_a_step(premises: &str, claim: &str) -> bool {
    let (excess, multiplier) = (formula("let excess = ", ";"), formula("Magic { multiplier: ", ","));
    let stops = formula(&format!("{};", between("let excess = ", ";")), ".then(");
    // No power of two is a multiple of the divisor, so `left` is not its greatest remainder.
    let step = format!(
        "(>= divisor 3) (>= largest 0) (>= power 2) (= below_power (- power 1) (+ (* whole divisor) left))
         (>= whole 0) (<= 0 left (- divisor 2)) (= excess {excess}) (= multiplier {multiplier})"
    );
    let names = "divisor largest power below_power whole left excess multiplier quotient rest";
    let [premises, claim] = [premises, claim].map(|text| text.replace("stops", &stops));
    let premises = format!("{step} {premises}");
    !holds(names, &premises, "false") && holds(names, &premises, &claim)
}

/// The product is never exactly a multiple of the power, which is why a negative dividend comes out one too small.
#[test]
fn the_shifted_product_is_the_quotient() {
    let dividend = "(+ (* quotient divisor) rest)";
    let premises = format!("(>= quotient 0) (<= 0 rest (- divisor 1)) (< 0 {dividend}) (<= {dividend} largest)");
    let claim = format!("(< (* quotient power) (* {dividend} multiplier) (* (+ quotient 1) power))");
    assert!(holds_of_a_step(&format!("stops {premises}"), &claim));
    assert!(!holds_of_a_step(&premises, &claim));
}

#[test]
fn the_shift_and_the_multiplier_keep_their_bounds() {
    assert!(holds_of_a_step("", "(< power (* multiplier divisor))"));
    assert!(holds_of_a_step("(>= largest 1) (<= (* divisor largest) power)", "stops"));
    assert!(holds_of_a_step("", "(< multiplier power)"));
    // A step that fails bounds the power of the next one, and that bounds its multiplier.
    assert!(holds_of_a_step("(not stops)", "(< (- power 1) (* largest (- divisor 1)))"));
    let follows_failure = "(< (- power 2) (* 2 largest (- divisor 1)))";
    assert!(holds_of_a_step(&format!("(>= largest 1) {follows_failure}"), "(< multiplier (+ (* 2 largest) 1))"));
    assert!(holds_of_a_step(&format!("(>= largest divisor) {follows_failure}"), "(< multiplier (* 2 largest))"));
}

/// An odd number is its own inverse in three bits. Each step squares the error, and so doubles the bits.
#[test]
fn the_inverse_is_right_in_all_bits() {
    assert!((1..8).step_by(2).all(|odd| odd * odd % 8 == 1));
    let next = real(&parse(between(".fold(odd, |inverse, _| ", ")\n")));
    let error = "(- 1 (* odd inverse))";
    assert!(holds("odd inverse", "true", &format!("(= (- 1 (* odd {next})) (* {error} {error}))")));
    assert!(3 << between("(0..", ").fold(odd").parse::<u32>().unwrap() >= u128::BITS);
}
