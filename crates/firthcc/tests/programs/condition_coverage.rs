//! Condition coverage (MC/DC), and the coverage of a change.

use crate::harness::Project;

/// Each argument is one evaluation, with a digit for each condition.
fn project(decision: &str, flags: &str) -> Project {
    let source = format!(
        "int f(int a, int b, int c, int d) {{\n    if ({decision})\n        return 1;\n    return 0;\n}}\n\
         int main(int n, char **v) {{ while (*++v) f(v[0][0] & 1, v[0][1] & 1, v[0][2] & 1, v[0][3] & 1); }}\n"
    );
    let project = Project::with_files(&[("t.c", &source)]);
    project.run(&format!("firthcc --coverage -fcondition-coverage -fverify {flags} t.c -o t"));
    project
}

#[test]
fn a_condition_counts_only_where_it_decides() {
    let cases = [
        ("a || b", "0100", "1/4 0 (true false) 1 (false)"),
        ("a || b", "0100 1000 0000", "4/4"),
        ("(a && b) || c", "1010", "1/6 0 (true false) 1 (true false) 2 (false)"),
        ("(a && b) || c", "1000", "2/6 0 (true false) 1 (true) 2 (true)"),
        ("(a || b) && (c || d)", "0101 1000", "4/8 0 (true false) 1 (false) 2 (true)"),
        ("a == 0 && !b", "0000", "2/4 0 (false) 1 (false)"),
        ("a && 1 && b", "1000", "1/4 0 (true false) 1 (true)"),
    ];
    for (decision, runs, expected) in cases {
        for flags in ["-O0", "-O2 -pthread -fprofile-generate"] {
            let project = project(decision, flags);
            let listing = project.words(&format!(
                "for run in {runs}; do ./t $run; done; firth cov -gt t.c | sed '/return 1/,$d' | grep ^cond"
            ));
            let words = listing.split(' ').filter(|word| !["condition", "outcomes", "not", "covered"].contains(word));
            assert_eq!(words.collect::<Vec<_>>().join(" "), expected, "{decision} on {runs} with {flags}");
        }
    }
}

#[test]
fn every_report_shows_the_conditions_that_lack_a_case() {
    let project = project("a || b", "-O1");
    let table =
        project.words("./t 0100 0000 && gcov -n t.c >/dev/null && firth cov report --html --lcov --cobertura 2>&1");
    assert!(
        table.contains("wrote coverage/index.html") && table.contains("Conditions") && table.ends_with("5/6 83.3%"),
        "{table}"
    );
    assert!(project.run("cat coverage.info").contains("MCDC:2,2,t,0,0,0\nMCDC:2,2,f,1,0,0\nMCDC:2,2,t,1,1,1\n"));
    assert!(project.run("cat coverage.xml").contains(r#"<condition number="0" type="mcdc" coverage="50%"/>"#));
    let page = project.run("cat coverage/t.c.*.html");
    assert!(page.contains("condition 1 of 2 lacks true") && page.contains("to line 4: 1"), "{page}");
    let json = project.json("firth cov -gjt t.c");
    assert_eq!(json["files"][0]["lines"][1]["conditions"][0]["not_covered_true"], serde_json::json!([0]));
}

#[test]
fn a_decision_that_is_too_long_gets_a_warning() {
    let project = Project::with_files(&[("t.c", &format!("int f(int *p) {{ return {}*p; }}", "*p++ && ".repeat(64)))]);
    assert!(project.run("firthcc --coverage -fcondition-coverage -c t.c 2>&1").contains("has 65 conditions"));
}

#[test]
fn a_report_on_a_change_has_only_its_lines() {
    let old = "int untested(void) { return 1; }\nint main(int n, char **v) {\n    n--;\n    return n;\n}\n";
    let project = Project::with_files(&[("old name.c", old)]);
    project.run("git init -q && git add . && git -c user.name=a -c user.email=a@b.example commit -qm first");
    let report =
        "firthcc --coverage -c *.c && firthcc *.o -lgcov && ./a.out && firth cov report --diff HEAD --fail-under 60";
    assert!(project.words(report).contains("Total 0/0"));
    project.run("rm *.o *.gc?? && git mv 'old name.c' new.c");
    project.write("new.c", &old.replace("n--;\n", "n--;\n    if (n)\n        n++;\n"));
    let output = project.output(report);
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.code() == Some(2) && text.contains("1/2") && text.ends_with("new.c: never ran: 5\n"),
        "{text}"
    );
    assert!(project.fail("firth cov report --diff nowhere").contains("nowhere"));
}
