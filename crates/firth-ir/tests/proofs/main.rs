//! Proves the integer rewrite rules with Z3: at every width, for all operands, constants and flags, a rule's result is
//! what its pattern computes, unless that is poison. `FIRTH_RULES=TEXT` picks the rules whose source has that text.
//!
//! A solver works on bits, so some operations on two wide unknowns are beyond it: see `practical_width`. Above that
//! width a rule is proved only if algebra alone does it. Constant shifts of more than 16 bits are proved for five amounts,
//! or for all if `FIRTH_TEST_EFFORT` is set.

mod expression;
mod formula;
mod guard;
mod instance;
mod meaning;
#[allow(dead_code)]
#[path = "../../build/syntax.rs"]
mod syntax;

mod op {
    pub use firth_ir::Op;
}

use std::sync::Mutex;
use std::{fs, thread};

use easy_smt::{Context, ContextBuilder};
use firth_ir::Typing;

use formula::Problem;
use guard::Scope;
use syntax::{Rule, Term};

/// Guards that search for their constants, and so are programs of their own. The evaluator checks their rules.
const SEARCHES: [&str; 3] = ["Magic::", "Span::", "swapped_source"];

const BY_ALGEBRA: &str = "(then simplify solve-eqs (using-params simplify :som true))";
const BY_BITS: &str = "(then simplify solve-eqs simplify (try-for (then max-bv-sharing bit-blast sat) 300000))";

fn tries_every_amount() -> bool {
    std::env::var_os("FIRTH_TEST_EFFORT").is_some()
}

struct Solver(Context);

impl Solver {
    fn new() -> Solver {
        Solver(ContextBuilder::new().solver("z3").solver_args(["-smt2", "-in"]).build().expect("z3 is installed"))
    }

    fn ask(&mut self, command: &str) -> String {
        self.0.raw_send(self.0.atom(command)).unwrap();
        let answer = self.0.raw_recv().unwrap();
        self.0.display(answer).to_string()
    }

    /// Whether the premises and a claim can hold together: `sat` with an example, `unsat`, or `unknown`.
    fn check(&mut self, problem: &Problem, claim: &str, tactic: &str) -> String {
        self.0.push().unwrap();
        for (name, sort) in &problem.unknowns {
            self.0.declare_const(name, self.0.atom(sort)).unwrap();
        }
        self.0.assert(self.0.atom(format!("(and true {} {claim})", problem.premises.join(" ")))).unwrap();
        let mut answer = self.ask(&format!("(check-sat-using {tactic})"));
        if answer == "sat" {
            let names: Vec<&str> = problem.unknowns.iter().map(|unknown| unknown.0.as_str()).collect();
            answer = format!("sat {}", self.ask(&format!("(get-value ({}))", names.join(" "))));
        }
        self.0.pop().unwrap();
        answer
    }

    /// Proves a rule, and says whether it did so at every width.
    fn prove(&mut self, rule: &Rule) -> Result<bool, String> {
        let (mut next, mut can_fire, mut is_complete) = (Some(Problem::default()), false, true);
        while let Some(problem) = next {
            let mut scope = Scope::new(problem);
            if let Some(is_wrong) = instance::encode(&mut scope, rule) {
                let problem = &scope.problem;
                let is_hard = problem.limit.is_some_and(|limit| problem.widest_operand > limit);
                can_fire = can_fire || self.check(problem, "true", BY_BITS).starts_with("sat");
                let mut answer = self.check(problem, &is_wrong, BY_ALGEBRA);
                if answer == "unknown" && !is_hard {
                    answer = self.check(problem, &is_wrong, BY_BITS);
                }
                match answer.as_str() {
                    "unsat" => {}
                    "unknown" if is_hard => is_complete = false,
                    answer => return Err(format!("{}\n    {} {answer}\n", rule.source, problem.widest_operand)),
                }
            }
            next = scope.problem.next();
        }
        if can_fire { Ok(is_complete) } else { Err(format!("{}\n    its premises never hold\n", rule.source)) }
    }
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
    let searching = rules.extract_if(.., |rule| SEARCHES.iter().any(|name| rule.source.contains(name))).count();
    let (queue, outcomes) = (Mutex::new(rules.iter()), Mutex::new(Vec::new()));
    let take = || queue.lock().unwrap().next();
    thread::scope(|threads| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(|| {
                let mut solver = Solver::new();
                while let Some(rule) = take() {
                    let outcome = solver.prove(rule);
                    outcomes.lock().unwrap().push((rule, outcome));
                }
            });
        }
    });
    let outcomes = outcomes.into_inner().unwrap();
    let narrow = outcomes
        .iter()
        .filter(|entry| entry.1 == Ok(false))
        .inspect(|entry| println!("narrow: {}", entry.0.source))
        .count();
    println!(
        "{} rules at every width, {narrow} not at the widest, {searching} left to the evaluator",
        rules.len() - narrow
    );
    let failures: String = outcomes.into_iter().filter_map(|entry| entry.1.err()).collect();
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
    ];
    let mut solver = Solver::new();
    for rule in syntax::parse_file("wrong", &wrong.join("\n")).unwrap() {
        assert!(solver.prove(&rule).is_err_and(|failure| failure.contains(" sat (")), "{}", rule.source);
    }
}

/// What `Magic` relies on, for numbers of any size: if the multiplier times the divisor exceeds the power of two by so
/// little that the excess times the largest dividend stays below that power, then the shifted product is the quotient.
#[test]
fn a_reciprocal_that_is_close_enough_gives_the_quotient() {
    let mut problem = Problem::default();
    let names = ["divisor", "power", "multiplier", "excess", "largest", "quotient", "rest"];
    problem.unknowns = names.map(|name| (name.to_owned(), "Real".to_owned())).into();
    let (dividend, product) = ("(+ (* quotient divisor) rest)", "(* (+ (* quotient divisor) rest) multiplier)");
    problem.premises = vec![
        "(> divisor 1) (> power 0) (>= excess 0) (= (* multiplier divisor) (+ power excess))".into(),
        format!("(>= quotient 0) (<= 0 rest (- divisor 1)) (<= {dividend} largest) (< (* excess largest) power)"),
    ];
    let is_wrong = format!("(or (< {product} (* quotient power)) (>= {product} (* (+ quotient 1) power)))");
    assert_eq!(Solver::new().check(&problem, &is_wrong, "qfnra-nlsat"), "unsat");
}
