//! Runs the code for single operations and for random expressions, and compares it with the IR's evaluator.
//!
//! The functions are built without folding, so each operation reaches the back end as it is written here.

mod expression;
mod generate;
mod rules;
#[allow(dead_code)]
#[path = "../../../firth-ir/build/syntax.rs"]
mod syntax;
mod values;

mod op {
    pub use firth_ir::Op;
}

use firth_codegen::Target;
use firth_codegen::targets::InstructionSet;
use firth_ir::random::Random;

/// The instruction sets that selection tells apart, as far as this machine can run them, and each other target.
fn levels() -> Vec<(Target, InstructionSet)> {
    let sets = ["", "sse4.2", "avx", "arch=x86-64-v3"].map(|name| InstructionSet::BASELINE.with_all(name));
    let own =
        sets.into_iter().filter(|&set| InstructionSet::native().includes(set)).map(|set| (Target::default(), set));
    Target::all()
        .filter(|target| !target.is_host())
        .map(|target| (target, InstructionSet::BASELINE))
        .chain(own)
        .collect()
}

#[test]
fn every_operation_computes_what_the_evaluator_does() {
    let mut random = Random::new(1);
    for level in levels() {
        expression::check(generate::every_operation(&mut random), level, &mut random);
    }
}

/// A result is extended before it is stored, so a rule that promises too much of its upper bits fails too.
#[test]
fn every_rule_is_applied_and_computes_what_the_evaluator_does() {
    let mut random = Random::new(4);
    for level in levels() {
        expression::check(rules::instances(level.0, &mut random), level, &mut random);
    }
    if levels().iter().any(|level| level.1 == InstructionSet::BASELINE.with_all("arch=x86-64-v3")) {
        let unused: Vec<_> = firth_codegen::unused_rules().collect();
        assert!(unused.is_empty(), "give these a `like` example that they match:\n{}", unused.join("\n"));
    }
}

#[test]
fn random_expressions_compute_what_the_evaluator_does() {
    let mut random = Random::new(2);
    for level in levels() {
        let expressions: Vec<_> = (0..3000).map(|_| generate::integer_expression(&mut random)).collect();
        expression::check(expressions, level, &mut random);
    }
}

#[test]
fn random_vector_expressions_compute_what_the_evaluator_does() {
    let mut random = Random::new(3);
    for level in levels() {
        let expressions: Vec<_> = (0..1200).map(|_| generate::vector_expression(&mut random)).collect();
        expression::check(expressions, level, &mut random);
    }
}
