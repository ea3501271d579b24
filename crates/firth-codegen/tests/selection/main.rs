//! Runs the code for single operations and for random expressions, and compares it with the IR's evaluator.
//!
//! The functions are built without folding, so each operation reaches the back end as it is written here.

mod expression;
mod generate;

use firth_codegen::x86_64::InstructionSet;

/// The instruction sets that selection tells apart, as far as this machine can run them.
fn levels() -> Vec<InstructionSet> {
    let sets = [InstructionSet::BASELINE, InstructionSet::V3];
    sets.into_iter().filter(|&set| InstructionSet::native().includes(set)).collect()
}

#[test]
fn every_operation_computes_what_the_evaluator_does() {
    let mut random = generate::Random(1);
    let expressions = generate::every_operation(&mut random);
    levels().into_iter().for_each(|level| expression::check(&expressions, level, &mut random));
}

#[test]
fn random_expressions_compute_what_the_evaluator_does() {
    let mut random = generate::Random(2);
    let expressions: Vec<_> = (0..6000).map(|_| generate::integer_expression(&mut random)).collect();
    levels().into_iter().for_each(|level| expression::check(&expressions, level, &mut random));
}
