//! The interpreter, before and after the pipeline, on random kernels that the passes for loops and vectors take.

use std::ops::Range;

use firth_codegen::targets::InstructionSet;
use firth_ir::random::{Shape, kernels, seeds};
use firth_opt::{Options, optimize};

use crate::behaviour;

/// Wants each kernel to keep its meaning, and each of the `wanted` remarks to be made about one in so many of them.
fn check(shape: Shape, usual: Range<u64>, options: Options, wanted: &[(&str, u64)]) {
    let (options, seeds) = (Options { verify: true, remarks: true, ..options }, seeds(usual));
    let (mut counts, mut failures) = (vec![0; wanted.len()], String::new());
    for seed in seeds.clone() {
        let before = kernels(seed, shape);
        let (mut after, target) =
            (before.clone(), crate::target([InstructionSet::BASELINE, InstructionSet::V3][seed as usize % 2]));
        let report = optimize(&mut after, &*target, &options, &|_, worker| worker()).unwrap();
        let made =
            || report.remarks.iter().filter(|remark| !remark.missed && Some(remark.function) == after.find("kernel"));
        for (count, (text, _)) in counts.iter_mut().zip(wanted) {
            *count += u64::from(made().any(|remark| remark.message.contains(text)));
        }
        let [expected, got] = [&before, &after].map(|module| behaviour(module, "entry", &[Some(0)], None));
        if expected.outcome.is_err() || !got.refines(&expected) {
            let path = format!("{}/kernel{seed}.fir", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, before.to_string()).unwrap();
            failures += &format!("{path}: {:?}, and then {:?}\n", expected.outcome.err(), got.outcome.err());
        }
    }
    assert!(failures.is_empty(), "{failures}");
    let are_enough = counts.iter().zip(wanted).all(|(count, (_, one_in))| count * one_in >= seeds.end - seeds.start);
    assert!(are_enough, "{wanted:?} were made {counts:?} times");
}

fn without(passes: &[&str]) -> Options {
    let mut options = Options::default();
    options.settings.skipped_passes = passes.iter().map(|&name| name.to_owned()).collect();
    options
}

#[test]
fn unrolled_loops_keep_their_meaning() {
    let mut options = without(&["vectorize-loops"]);
    options.settings.switches |= firth_ir::Switches::UNROLL_EAGERLY;
    check(Shape::Loop, 0..40, options, &[("iterations at a time", 2)]);
}

#[test]
fn loops_with_other_tests_and_shorter_recurrences_keep_their_meaning() {
    let wanted = [
        ("ends by a pointer", 120),
        ("no longer waits", 30),
        ("kept from the iteration before", 120),
        ("variable step", 120),
        ("wraps an index", 120),
    ];
    check(Shape::Loop, 1000..1120, without(&["vectorize-loops", "unroll-partially", "merge-loads"]), &wanted);
}

#[test]
fn vectorized_loops_keep_their_meaning() {
    check(Shape::Loop, 2000..2120, without(&["unroll-partially"]), &[("vectorized", 10), ("reordered", 120)]);
}

#[test]
fn each_feature_of_the_loop_vectorizer_keeps_the_meaning() {
    let features = ["branches", "masked", "scattered", "unsigned", "search", "iteration before"];
    let wanted: Vec<_> = features.into_iter().map(|text| (text, 200)).collect();
    check(Shape::SimpleLoop, 5000..5200, without(&["unroll-partially", "shorten-recurrences"]), &wanted);
}

#[test]
fn ordered_sums_keep_their_meaning() {
    check(Shape::Quotients, 7000..7040, without(&["unroll-partially"]), &[("ordered sum", 5)]);
}

#[test]
fn loops_over_records_keep_their_meaning() {
    check(Shape::Records, 6000..6120, without(&["unroll-partially"]), &[("each field", 6)]);
}

#[test]
fn vectorized_blocks_keep_their_meaning() {
    check(
        Shape::Straight,
        3000..3080,
        Options::default(),
        &[("stores", 6), ("terms", 40), ("reordered the block", 20)],
    );
}

#[test]
fn interchanged_loops_keep_their_meaning() {
    check(Shape::Nest, 4000..4060, without(&["unroll-loops"]), &[("interchanged", 12)]);
}
