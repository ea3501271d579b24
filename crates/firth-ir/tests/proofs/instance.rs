//! One rule at one choice of types, as a problem for the solver.

use firth_ir::{Op, Typing};

use crate::expression::parse;
use crate::formula::{Bits, Truth, and, not, or};
use crate::guard::{Scope, Value, WIDTHS};
use crate::meaning::{FLAGS, Flags, Node, apply, cannot_trap, is_division, only_flag};
use crate::syntax::{Operation, Rule, Term};

/// States the premises of `rule` in the scope's problem, and gives the claim that the result is wrong. There is none
/// if the types that the problem chooses do not suit the rule.
pub fn encode(scope: &mut Scope, rule: &Rule) -> Option<Truth> {
    let Term::Operation(root) = &rule.pattern else { return None };
    let width = scope.problem.choose(&WIDTHS);
    let before = pattern(scope, &rule.pattern, width, true)?;
    let late = Value::Truth(scope.problem.truth("late"));
    let context = [
        ("ty", Value::Type(width)),
        ("width", Value::Known(width.into())),
        ("op", Value::Op(root.op)),
        ("flags", Value::Flags(before.flags.clone())),
        ("late", late),
        ("root", Value::Node(before.clone())),
    ];
    scope.names.extend(context.map(|(name, value)| (name.to_owned(), value)));
    let guard = rule.guard.as_ref().map_or("true".into(), |guard| scope.evaluate(&parse(guard)).truth());
    (guard != "false").then(|| scope.problem.premises.push(guard))?;

    let mut is_malformed = "false".into();
    let after = result(scope, &rule.result, width, &mut is_malformed);
    let differs = or(&after.poison, &after.bits.test("distinct", &before.bits));
    Some(or(&is_malformed, &and(&not(&before.poison), &differs)))
}

fn has_free_operands(op: Op) -> bool {
    op.is_test() || op.info().typing == Typing::Conversion
}

fn pattern(scope: &mut Scope, term: &Term, width: u32, is_root: bool) -> Option<Node> {
    let known = term.name().and_then(|name| scope.names.get(&format!("node {name}")));
    if let Some(Value::Node(node)) = known {
        return (node.bits.width == width).then(|| node.clone());
    }
    let node = match term {
        Term::Literal(value) => Node::constant(Bits::constant(*value, width)),
        Term::Value(name) => Node::unknown(&mut scope.problem, name, width),
        Term::Constant(name) => Node::constant(scope.problem.bits(name, width)),
        Term::Amount(name) if width > 1 => Node::constant(scope.problem.bits(name, width.ilog2()).resize(width, false)),
        Term::Amount(_) => Node::constant(Bits::constant(0, 1)),
        Term::Operation(operation) => matched_operation(scope, operation, width, is_root)?,
        Term::Computed(_) => panic!("a pattern cannot compute"),
    };
    if let Some(name) = term.name() {
        let seen_by_guards = match term {
            Term::Constant(_) => Value::Int(node.bits.clone()),
            Term::Amount(_) => Value::Number(node.bits.resize(8, false)),
            _ => Value::Node(node.clone()),
        };
        scope.names.extend([(name.to_owned(), seen_by_guards), (format!("node {name}"), Value::Node(node.clone()))]);
    }
    Some(node)
}

fn matched_operation(scope: &mut Scope, operation: &Operation, width: u32, is_root: bool) -> Option<Node> {
    let op = operation.op;
    let from = if has_free_operands(op) { scope.problem.choose(&WIDTHS) } else { width };
    let is_typed = match op {
        Op::PtrAdd => width == 64,
        Op::ZeroExtend | Op::SignExtend => from < width,
        Op::Truncate => from > width,
        Op::Bitcast => from == width,
        _ => !op.is_test() || width == 1,
    };
    if !is_typed || operation.ty.as_ref().is_some_and(|ty| width_of(scope, ty) != width) {
        return None;
    }
    let mut operands = Vec::new();
    for (index, operand) in operation.operands.iter().enumerate() {
        operands.push(pattern(scope, operand, if (op, index) == (Op::Select, 0) { 1 } else { from }, false)?);
    }
    if is_division(op) {
        // The root floats. Any other division may be pinned, and has then run without a trap.
        let (dividend, divisor) = (&operands[0].bits, &operands[1]);
        let is_harmless = and(&not(&divisor.bits.is(0)), &dividend.test("distinct", &dividend.sign_bit()));
        scope.problem.premises.push(or(&cannot_trap(op, divisor), &and(&(!is_root).to_string(), &is_harmless)));
    }
    let possible: &[&str] = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => &FLAGS[..2],
        Op::SDiv | Op::UDiv | Op::LShr | Op::AShr => &FLAGS[2..3],
        Op::LeadingZeros | Op::TrailingZeros => &FLAGS[3..],
        _ => &[],
    };
    let flags = FLAGS.map(|flag| match operation.flags.as_deref() {
        Some(required) if required == flag => "true".into(),
        _ if possible.contains(&flag) => scope.problem.truth(flag),
        _ => "false".into(),
    });
    Some(apply(&mut scope.problem, op, flags, width, &operands))
}

fn width_of(scope: &mut Scope, ty: &str) -> u32 {
    let Value::Type(width) = scope.evaluate(&parse(ty)) else { panic!("`{ty}` is no type") };
    width
}

/// The width of what a term of a result builds, if that does not depend on its place.
fn own_width(scope: &mut Scope, term: &Term) -> Option<u32> {
    match term {
        Term::Value(text) | Term::Computed(text) => match scope.evaluate(&parse(text)) {
            Value::Node(node) => Some(node.bits.width),
            _ => None,
        },
        Term::Operation(operation) => match (&operation.ty, operation.op) {
            (Some(ty), _) => Some(width_of(scope, ty)),
            (_, op) if op.is_test() => Some(1),
            (_, op) if has_free_operands(op) => None,
            (_, op) => {
                operation.operands[usize::from(op == Op::Select)..].iter().find_map(|term| own_width(scope, term))
            }
        },
        _ => None,
    }
}

/// Builds a term for a place of this width, as `Matcher::build` does.
fn result(scope: &mut Scope, term: &Term, width: u32, is_malformed: &mut Truth) -> Node {
    let value = match term {
        Term::Literal(value) => Value::Known(*value),
        Term::Value(text) | Term::Constant(text) | Term::Amount(text) | Term::Computed(text) => {
            scope.evaluate(&parse(text))
        }
        Term::Operation(operation) => Value::Node(built_operation(scope, operation, width, is_malformed)),
    };
    match value {
        Value::Node(node) if node.bits.width == width => node,
        Value::Node(_) => {
            *is_malformed = "true".into();
            Node::constant(Bits::constant(0, width))
        }
        constant => Node::constant(constant.bits(width)),
    }
}

fn built_operation(scope: &mut Scope, operation: &Operation, width: u32, is_malformed: &mut Truth) -> Node {
    let op = operation.op;
    let own = has_free_operands(op).then(|| operation.operands.iter().find_map(|term| own_width(scope, term)));
    let from = own.map_or(width, |own| own.expect("a rule lacks a type"));
    let operands: Vec<Node> = (operation.operands.iter().enumerate())
        .map(|(index, term)| result(scope, term, if (op, index) == (Op::Select, 0) { 1 } else { from }, is_malformed))
        .collect();
    if is_division(op) {
        *is_malformed = or(is_malformed, &not(&cannot_trap(op, &operands[1])));
    }
    let flags: Flags = match operation.flags.as_ref().map(|flags| scope.evaluate(&parse(flags))) {
        Some(Value::Flags(flags)) => flags,
        _ => only_flag(""),
    };
    apply(&mut scope.problem, op, flags, width, &operands)
}
