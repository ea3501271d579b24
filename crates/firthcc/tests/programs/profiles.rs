//! Profile-guided optimization, and `firth profile`.

use crate::harness::Project;

const PROGRAM: &str = r#"
int puts(const char *), atoi(const char *);
void rare(int n) {
    if (n % 10 == 0)
        puts("round");
}
void unused(void) { puts("never"); }
int main(int argc, char **argv) {
    for (int i = atoi(argv[1]); i > 0; i--)
        rare(i);
    return 0;
}
"#;

fn trained(flags: &str) -> Project {
    let project = Project::new();
    project.write("p.c", PROGRAM);
    project.run(&format!("firthcc {flags} -c p.c && firthcc -fprofile-generate p.o -o p && ./p 100"));
    project
}

/// The IR under `flags`, and the warnings.
fn guided(project: &Project, flags: &str) -> (String, String) {
    let warnings = project.run(&format!("firthcc {flags} --emit-ir p.c 2>&1"));
    (project.run("cat p.fir"), warnings)
}

#[test]
fn counts_become_probabilities_wherever_the_profile_is() {
    let cases = [
        ("-fprofile-generate", "-fprofile-use"),
        ("-O2 -fprofile-generate=counts", "-fprofile-use=counts"),
        ("-fprofile-generate", "-fprofile-use=p.gcda"),
        ("--coverage", "-fbranch-probabilities"),
    ];
    for (generate, consume) in cases {
        let (ir, warnings) = guided(&trained(generate), consume);
        assert_eq!(warnings, "");
        assert!(ir.contains("entry_count 100") && ir.contains("chance 0.1"), "{ir}");
    }
}

#[test]
fn a_profile_outlives_a_change_of_level() {
    let project = Project::new();
    let cases = "case 1: { int k; if (take(&k)) return k; } default: return 0;";
    project.write(
        "p.c",
        &format!("int take(int *k) {{ return *k = 0; }} int main(int n, char **v) {{ switch (n) {{ {cases} }} }}"),
    );
    project.run("firthcc -O0 -fprofile-generate -c p.c && firthcc -fprofile-generate p.o && ./a.out");
    assert_eq!(guided(&project, "-O2 -g -fprofile-use").1, "");
}

#[test]
fn only_a_changed_function_loses_its_profile() {
    let project = trained("-fprofile-generate");
    project.write("p.c", &format!("\n\n{}", PROGRAM.replace("{ puts(\"never\"); }", "{ while (puts(\"\")); }")));
    let (ir, warnings) = guided(&project, "-fprofile-use");
    assert!(ir.contains("entry_count 100"), "{ir}");
    assert_eq!(warnings.matches("warning").count(), 1, "{warnings}");
    assert!(warnings.contains("'unused' in 'p.c' has no profile") && warnings.contains("-Wcoverage-mismatch"));
    assert_eq!(guided(&project, "-fprofile-use -Wno-coverage-mismatch").1, "");
    assert!(guided(&project, "-fprofile-use=elsewhere").1.contains("-Wmissing-profile"));
}

#[test]
fn a_damaged_profile_never_changes_what_a_program_does() {
    let project = trained("-fprofile-generate");
    let (profile, expected) = (project.read("p.gcda"), project.run("./p 35"));
    let mut repairs = 0;
    for round in 0..24 {
        let mut damaged = profile.clone();
        damaged[56 + round * round % (profile.len() - 56)] ^= 0x55;
        std::fs::write(project.path("p.gcda"), damaged).unwrap();
        let warnings = project.run("firthcc -O2 -fverify -fprofile-use -c p.c 2>&1");
        repairs += warnings.matches("have been repaired").count();
        assert_eq!(project.run("firthcc p.o && ./a.out 35"), expected);
    }
    assert!(repairs > 0);
}

#[test]
fn profiles_are_shown_added_and_compared() {
    let project = trained("-fprofile-generate=long");
    project.run("mv long first && ./p 5 && mv long second && firth profile merge --weights 2,3 first second -o sum");
    let json = |command: &str| serde_json::from_str::<serde_json::Value>(&project.run(command)).unwrap();
    let shown = json("firth profile show --json sum");
    let rare = shown["hottest_functions"].as_array().unwrap().iter().find(|function| function["name"] == "rare");
    assert_eq!(rare.unwrap()["calls"], 215);
    assert_eq!(shown["hottest_lines"][0], serde_json::json!({ "file": "p.c", "line": 9, "count": 220 }));
    // Of 215 numbers 195 are not round, and of 220 tests 215 stay in the loop.
    assert_eq!(shown["branches_by_probability"].as_array().unwrap()[17..], [0, 1, 1]);
    assert!(project.run("firth profile show sum").contains("220  p.c:9"));
    assert_eq!(project.run("firth profile overlap first first"), "Overlap: 100.00%\n");
    assert!((0.5..0.95).contains(&json("firth profile overlap --json first second")["overlap"].as_f64().unwrap()));
    assert_eq!(guided(&project, "-fprofile-use=sum").1, "");
}
