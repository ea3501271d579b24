//! Runs the code for single operations and for random expressions, and compares it with the IR's evaluator.
//!
//! The functions are built without folding, so each operation reaches the back end as it is written here.

mod expression;
mod generate;

use firth_codegen::x86_64::Level;

/// The levels of the instruction set that this machine can run.
fn levels() -> Vec<Level> {
    let has_v3 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2");
    [Level::Baseline].into_iter().chain(has_v3.then_some(Level::V3)).collect()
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
