//! The files that release 0.1.0 wrote for `released.c`. They must always open, so they are never written again.

use crate::harness::Project;

#[test]
fn ir_text_1() {
    let project = Project::with(&["released.fir"]);
    assert_eq!(project.words("for level in 0 2; do firth run -O $level released.fir; echo $?; done"), "133 133");
}

#[test]
fn notes_and_counts_with_record_1() {
    let project = Project::with(&["released.c", "released.gcno", "released.gcda"]);
    let listing = project.words("firth cov -t released.c");
    assert!(
        listing.contains("1: 17: sum = scale(sum, 2);") && listing.contains("3: 20: sum = scale(sum, i);"),
        "{listing}"
    );
    project.run("firthcc -O2 -Werror -fprofile-use -c released.c");
}

#[test]
fn copy_statistics_1() {
    let table = Project::with(&["released.copies.json"]).run("firth coalesce released.copies.json --functions");
    assert!(table.contains("released.c: main"), "{table}");
}
