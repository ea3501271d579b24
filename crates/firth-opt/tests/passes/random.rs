//! The interpreter, before and after the passes, on random modules. `FIRTH_SEEDS=100..5000` tries other seeds.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use firth_ir::internal::*;
use firth_ir::verify::{Stage, verify_module};
use firth_ir::{Module, random};
use firth_opt::{Level, Options, pipeline};

use crate::{behaviour, only, optimized};

/// Wants `change` to keep the meaning of each module. If it does not, says what it last reported, and leaves the
/// module in a file.
fn check(usual: Range<u64>, change: impl Fn(u64, &Module, &mut dyn FnMut(&str, &Module))) {
    let mut failures = String::new();
    for seed in random::seeds(usual) {
        let module = random::module(seed, seed % 4 != 0);
        let run = |module: &Module| behaviour(module, "entry", &[Some(seed.into())], Some(seed));
        let expected = run(&module);
        assert!(expected.outcome.is_ok(), "seed {seed}: {expected:?}");
        let mut compare = |step: &str, changed: &Module| {
            let got = run(changed);
            assert!(got.refines(&expected), "seed {seed}: {step} changed the meaning:\n{expected:x?}\n{got:x?}");
        };
        if catch_unwind(AssertUnwindSafe(|| change(seed, &module, &mut compare))).is_err() {
            let path = format!("{}/random{seed}.fir", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, module.to_string()).unwrap();
            failures += &format!("{path}\n");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn each_level_and_placement_keep_the_meaning() {
    check(0..200, |seed, module, compare| {
        let level = [Level::O2, Level::O3, Level::O2, Level::Os, Level::O2, Level::O1, Level::O0][seed as usize % 7];
        let settings = firth_ir::Settings { level, ..Default::default() };
        let mut module = optimized(module, Options { settings, for_back_end: true, ..Options::default() });
        compare(&format!("{level:?}"), &module);
        module
            .bodies
            .values_mut()
            .iter_mut()
            .flatten()
            .for_each(|body| _ = firth_ir::analysis::place(body, &*crate::target(Default::default())));
        verify_module(&module, Stage::Placed).unwrap();
        compare("placement", &module);
    });
}

#[test]
fn each_pass_keeps_the_meaning_in_any_order() {
    check(1000..1040, |seed, module, compare| {
        let (mut module, mut passes, mut random) = (module.clone(), pipeline::passes(), random::Random::new(seed));
        let mut done = Vec::new();
        while !passes.is_empty() {
            let name = passes.remove(if seed % 2 == 0 { 0 } else { random.below(passes.len()) }).name;
            module = optimized(&module, only(&[name]));
            done.push(name);
            compare(&format!("the last of {}", done.join(",")), &module);
        }
    });
}

#[test]
fn every_order_that_the_memory_graph_allows_keeps_the_meaning() {
    check(2000..2150, |seed, module, compare| {
        let module = optimized(module, only(&["promote-slots", "parallelize-memory"][seed as usize % 2..]));
        assert!(module.functions().any(|(_, body)| body.has_memory_graph()));
        compare("parallelize-memory", &module);
    });
}
