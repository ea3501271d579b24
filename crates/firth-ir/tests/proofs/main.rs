//! Proves the integer rewrite rules with Z3: at every width, for all operands, constants and flags, a rule's result is
//! what its pattern computes, unless that is poison. `FIRTH_RULES=TEXT` picks the rules whose source has that text.
//!
//! A solver that works on bits cannot multiply or shift wide unknowns. Such problems are put to it in other terms, by
//! [`numbers`] and [`pointwise`].

mod expression;
mod formula;
mod guard;
mod instance;
mod meaning;
mod numbers;
mod pointwise;
mod products;
mod reciprocals;
mod solver;
#[allow(dead_code)]
#[path = "../../build/syntax.rs"]
mod syntax;
mod terms;

mod op {
    pub use firth_ir::Op;
}

use std::sync::Mutex;
use std::{fs, thread};

use firth_ir::Typing;

use formula::Problem;
use guard::Scope;
use solver::{HASTY, Method, PATIENT, Solver};
use syntax::{Rule, Term};

/// A problem for each choice of types that suits `rule`, with the claim that its result is wrong.
fn instances(rule: &Rule) -> Vec<(Problem, String)> {
    let (mut next, mut instances) = (Some(Problem::default()), Vec::new());
    while let Some(problem) = next {
        let mut scope = Scope::new(problem);
        let is_wrong = instance::encode(&mut scope, rule);
        next = scope.problem.next();
        instances.extend(is_wrong.map(|is_wrong| (scope.problem, is_wrong)));
    }
    instances
}

fn prove(solver: &mut Solver, rule: &Rule) -> Result<(), String> {
    let mut can_fire = false;
    for (problem, is_wrong) in instances(rule) {
        let (methods, mut answer) = (Method::suiting(&problem, &is_wrong), String::new());
        can_fire = can_fire || solver.check(&problem, "true", methods[1], HASTY) != "unsat";
        let is_proved_by = |&method: &Method| {
            answer = solver.check(&problem, &is_wrong, method, PATIENT);
            answer == "unsat"
        };
        if !methods.iter().any(is_proved_by) {
            let width = problem.unknowns.iter().map(|unknown| unknown.1).max().unwrap_or(0);
            return Err(format!("{}\n    at {width} bits, {methods:?} end in {answer}\n", rule.source));
        }
    }
    if can_fire { Ok(()) } else { Err(format!("{}\n    its premises never hold\n", rule.source)) }
}

fn is_integer(term: &Term) -> bool {
    let Term::Operation(operation) = term else { return true };
    let is_float =
        matches!(operation.op.info().typing, Typing::Float | Typing::FloatTest) || operation.op.name().contains("to");
    !is_float && operation.operands.iter().all(is_integer)
}

fn integer_rules() -> Vec<Rule> {
    let paths = fs::read_dir("rules").unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| !path.ends_with("floats.rules"));
    let rules =
        files.flat_map(|path| syntax::parse_file(path.to_str().unwrap(), &fs::read_to_string(&path).unwrap()).unwrap());
    rules.filter(|rule| is_integer(&rule.pattern)).collect()
}

#[test]
fn every_integer_rule_refines_its_pattern() {
    let (mut rules, wanted) = (integer_rules(), std::env::var("FIRTH_RULES").unwrap_or_default());
    rules.retain(|rule| rule.source.contains(&wanted));
    let (queue, failures) = (Mutex::new(rules.iter()), Mutex::new(String::new()));
    let take = || queue.lock().unwrap().next();
    thread::scope(|threads| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(|| {
                let mut solver = Solver::new();
                while let Some(rule) = take() {
                    let outcome = prove(&mut solver, rule);
                    failures.lock().unwrap().extend(outcome.err());
                }
            });
        }
    });
    println!("{} rules are put to the solver", rules.len());
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn wrong_rules_are_refuted() {
    let wrong = [
        "(add (add x #c) #d) => (add.{flags} x {c + d})",
        "(sle x #c) => (slt x {c + 1})",
        "(and x #c) => x if c.covers(x.surely())",
        "(ashr x y) => (lshr x y) if x.is_non_negative() || width == 64",
        "(select c x 0) => (and (sext c) x)",
        "(srem x #c) => (srem x {-c})",
        "(or a b) => (ult (add {s.value} {-s.first}) {s.count + t.count}) \
            if let Some(s) = a.span(true) && let Some(t) = b.span_of(s.value, true) && t.first == s.first + s.count",
        "(or:i16 x y) => (bswap (zext {b.source})) if let Some(b) = x.bytes_with(y) && b.places == 0x0201",
    ];
    let mut solver = Solver::new();
    for rule in syntax::parse_file("wrong", &wrong.join("\n")).unwrap() {
        assert!(prove(&mut solver, &rule).is_err_and(|failure| failure.contains(" sat (")), "{}", rule.source);
    }
}

/// An encoding that asserted something false would prove anything. These are wrong at every width from eight bits on,
/// and most of them only for a few operands.
#[test]
fn no_encoding_proves_a_wrong_rule() {
    let wrong = [
        "(lshr (shl x %k) %k) => x",
        "(shl (ashr x %k) %j) => (shl x {j - k}) if j > k",
        "(ashr (ashr x %k) %j) => (ashr x {width - 1}) if k + j >= width - 2",
        "(add (shl x %k) (lshr x %j)) => (rotl x k) if k + j == width - 1",
        "(rotl x (and y #c)) => (rotl x y) if c.covers(Int::new(ty, (width - 2).into()))",
        "(mul x #c) => (shl.{flags} x {c.trailing_zeros()}) if c.is_power_of_two()",
        "(mul m@(mul x #c) #d) => (mul.{flags & m.flags()} x {c * d})",
        "(eq (mul x #c) 0) => (eq x 0) if c.bits != 0",
        "(sdiv (mul.nuw x #c) #c) => x",
        "(udiv x #c) => 0 if x.maybe() <= c",
        "(udiv (udiv x #c) #d) => (udiv x {c * d}) if c.bits != 0 && (c * d).bits != 0",
        "(sdiv x #c) => (ashr x {c.trailing_zeros()}) if c.signed() > 0 && c.is_power_of_two()",
        "(srem x #c) => (and x {c - 1}) if c.is_power_of_two()",
        "(udiv x #c) => (mul (lshr x {c.trailing_zeros()}) {odd_inverse(c)})",
    ];
    let mut solver = Solver::new();
    for rule in syntax::parse_file("wrong", &wrong.join("\n")).unwrap() {
        let is_of_interest = |(problem, _): &(Problem, String)| problem.unknowns.iter().any(|it| it.1 == 32);
        let (problem, is_wrong) = instances(&rule).into_iter().rfind(is_of_interest).unwrap();
        for method in [Method::Algebra, Method::Pointwise, Method::Numbers] {
            assert_ne!(solver.check(&problem, &is_wrong, method, HASTY), "unsat", "{method:?}: {}", rule.source);
        }
    }
}

/// Whether a claim about some real numbers follows from the premises.
fn holds(names: &str, premises: &str, claim: &str) -> bool {
    let declarations: String = names.split(' ').map(|name| format!("(declare-const {name} Real)")).collect();
    let script =
        format!("{} {declarations} (assert (and {premises} (not {claim})))", products::LEMMAS.replace("Int", "Real"));
    Solver::new().run(&script, "(then simplify qfnra-nlsat)", "", PATIENT) == "unsat"
}

#[test]
fn the_lemmas_about_products_hold() {
    for lemma in ["(grows a b)", "(in_step a b c d)", "(in_order a b c d)"] {
        assert!(holds("a b c d", "true", lemma), "{lemma}");
    }
}
