//! Random C programs for the transformations that depend on C's types, its library, the ABI or real pages of memory.
//! Each must print what GCC's unoptimized build does. `FIRTH_SEEDS=100..200` tries other seeds.

mod calls;
mod loops;
mod statements;

use firth_ir::random::{Random, seeds};

use crate::harness::Project;

/// How many cases one program has.
const CASES: usize = 16;

/// Writes the function `test_N`, and whatever that needs with the same number in its names.
type Case = fn(&mut Random, usize) -> String;

/// Compares the builds of random programs, and gives what `-O3` said about them: its remarks, and its assembly.
fn check(case: Case) -> String {
    let (project, mut said) = (Project::with(&["random.h"]), String::new());
    for seed in seeds(0..1) {
        let mut random = Random::new(seed);
        let cases: String = (0..CASES).map(|number| case(&mut random, number)).collect();
        let calls: String = (0..CASES).map(|number| format!("test_{number}(); show({number});\n")).collect();
        project.write("a.c", &format!("#include \"random.h\"\n{cases}\nint main(void) {{\n{calls}}}\n"));
        let expected = project.run("gcc -w -ffp-contract=off a.c -lm && ./a.out");
        said += &project.run("firthcc -w -O3 -g -fverify '-Rpass=.*' -S a.c 2>&1 && cat a.s");
        let wider = if is_x86_feature_detected!("avx2") { "-mavx2" } else { "" };
        for build in ["a.s".to_owned(), format!("-O2 {wider} a.c")] {
            let got = project.run(&format!("firthcc -w -fverify {build} -lm && ./a.out"));
            assert_eq!(got, expected, "seed {seed}, {build}:\n{cases}");
        }
    }
    said
}

#[track_caller]
fn assert_reached(said: &str, wanted: &[&str]) {
    let missing: Vec<_> = wanted.iter().filter(|text| !said.contains(**text)).collect();
    assert!(missing.is_empty(), "no case has {missing:?}");
}

#[test]
fn searches_stop_where_they_should_and_stay_in_their_pages() {
    assert_reached(
        &check(loops::search),
        &["16 iterations at a time, with early", "8 iterations at a time, with early"],
    );
}

#[test]
fn jammed_nests_keep_their_meaning() {
    assert_reached(&check(loops::nest), &["jammed 4 iterations", "jammed 2 iterations", "behind a check"]);
}

#[test]
fn totals_in_vectors_keep_their_meaning() {
    assert_reached(&check(loops::totals), &["2 totals", "4 totals"]);
}

#[test]
fn geometry_in_vectors_keeps_its_meaning() {
    let wanted = ["2 stores", "share their work", "sums and differences", "lanes taken out", "stores together"];
    assert_reached(&check(statements::geometry), &wanted);
}

#[test]
fn members_of_structures_alias_where_they_may() {
    assert_reached(&check(statements::members), &["already known"]);
}

#[test]
fn checked_arithmetic_keeps_its_results() {
    assert_reached(&check(statements::checked), &["\tjo\t", "\tseto\t"]);
}

#[test]
fn paired_sines_keep_their_values_and_errors() {
    assert_reached(&check(calls::sines), &["sincos@", "sincosf@"]);
}

#[test]
fn local_functions_get_their_arguments() {
    check(calls::local);
}
