//! Profile-guided optimization, and `firth profile`.

use firth_ir::random::Random;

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

/// Overwrites some of the counters of a profile, those of histograms too.
fn scramble(profile: &mut [u8], random: &mut Random) {
    const FUNCTION: u32 = 0x0100_0000;
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    let odds = 1 + random.below(4);
    profile[28..32].copy_from_slice(&[1_000_000, u32::MAX][random.below(2)].to_le_bytes());
    let mut at = 32;
    while word(profile, at) != 0 {
        let (tag, length) = (word(profile, at), word(profile, at + 4) as usize);
        let counters = profile[at + 8..][..length].chunks_exact_mut(8).filter(|_| tag >> 24 == 1 && tag != FUNCTION);
        for counter in counters {
            let count = [0, 1, random.below(70) as u64, 1 << random.below(64), 999_999, u64::MAX][random.below(6)];
            if random.below(odds) == 0 {
                counter.copy_from_slice(&count.to_le_bytes());
            }
        }
        at += 8 + length;
    }
}

#[test]
fn random_counts_never_change_what_a_program_does() {
    let project = Project::with(&["guided.c"]);
    project.run("firthcc -fprofile-generate -c guided.c && firthcc -fprofile-arcs guided.o && ./a.out 7");
    let (profile, run) = (project.read("guided.gcda"), "./a.out 7 && ./a.out 0 && ./a.out 63");
    let expected = project.run(run);
    for seed in 0..12 {
        let mut scrambled = profile.clone();
        scramble(&mut scrambled, &mut Random::new(seed));
        std::fs::write(project.path("guided.gcda"), scrambled).unwrap();
        let warnings = project.run("firthcc -O2 -fverify -fprofile-use -c guided.c 2>&1 && firthcc guided.o");
        assert!(!warnings.contains("without a profile"), "{warnings}");
        assert_eq!(project.run(run), expected, "seed {seed}");
    }
}

#[test]
fn a_profile_gives_one_object_whatever_build_it_came_from() {
    let project = Project::with(&["guided.c"]);
    let objects = [("first", "-O0 -g"), ("second/deep", "-O2")].map(|(place, flags)| {
        let counts = project.path(&format!("counts/{place}"));
        project.run(&format!(
            "mkdir -p {place} && cp guided.c {place} && cd {place} && firthcc {flags} -fprofile-generate={} -c guided.c \
             && firthcc -fprofile-arcs guided.o && ./a.out 7",
            counts.display()
        ));
        project.run(&format!("firthcc -O2 -Werror -fprofile-use=counts/{place} -c guided.c"));
        project.read("guided.o")
    });
    project.run("firthcc -O2 -c guided.c");
    assert!(objects[0] == objects[1] && objects[0] != project.read("guided.o"));
}

/// The optimized IR of a program that has been trained, and the same without its profile.
fn with_and_without_profile(source: &str) -> (Project, [String; 2]) {
    let project = Project::new();
    project.write("p.c", source);
    project.run("firthcc -fprofile-generate -c p.c && firthcc -fprofile-arcs p.o -o p && ./p");
    let ir = ["-O2 -fprofile-use", "-O2"].map(|flags| guided(&project, flags).0);
    (project, ir)
}

#[test]
fn hot_calls_are_inlined_and_unused_ones_are_not() {
    let steps = |count: usize| "x = x * x + (x >> 3);".repeat(count);
    let (_, [with, without]) = with_and_without_profile(&format!(
        "unsigned large(unsigned x) {{ {} return x; }} unsigned small(unsigned x) {{ {} return x; }}
        volatile unsigned sink;
        int main(int n, char **v) {{ for (int i = 0; i < 9999; i++) sink = n > 1 ? small(i) : large(i); }}",
        steps(50),
        steps(4)
    ));
    let calls = |ir: &str| ["call @large", "call @small"].map(|call| ir.contains(call));
    assert_eq!([calls(&with), calls(&without)], [[false, true], [true, false]]);
}

#[test]
fn a_threaded_path_takes_its_count_from_the_branch() {
    let (_, [with, _]) = with_and_without_profile(
        "volatile int sink;
        __attribute__((noinline)) void step(int i) {
            int flag = 1;
            if (i >= 800) flag = sink;
            sink = i & 1;
            if (flag) { sink; sink; }
        }
        int main(void) { for (int i = 0; i < 1000; i++) step(i); }",
    );
    // The source's test held 901 times in 1000, but 800 of those no longer reach it.
    assert!(with.contains("chance 0.50") && !with.contains("chance 0.90"), "{with}");
}

#[test]
fn the_usual_case_is_tested_before_the_table() {
    let cases: String = (0..8).map(|case| format!("case {case}: sink[{case}] = {case}; sink[0]; break;")).collect();
    let (project, _) = with_and_without_profile(&format!(
        "volatile int sink[8], usual = 5;
        int main(void) {{ for (int i = 0; i < 1000; i++) switch (i < 8 ? i : usual) {{ {cases} }} }}"
    ));
    let tests_five = |flags: &str| project.run(&format!("firthcc -O2 {flags} -S p.c && cat p.s")).contains("cmpl\t$5,");
    assert!(tests_five("-fprofile-use") && !tests_five(""));
}

#[test]
fn code_that_never_ran_moves_out_and_can_still_be_unwound() {
    let (project, _) = with_and_without_profile(
        r#"int printf(const char *, ...), backtrace(void **, int);
        volatile int sink;
        __attribute__((noinline)) int work(int n, int i) {
            int kept = sink * 3;
            if (n > 1 && i == 5) {
                void *frames[20];
                printf("%d frames, ", backtrace(frames, 20));
                printf("%d\n", kept);
            }
            return kept + i;
        }
        int main(int n, char **v) { for (int i = 0; i < 1000; i++) sink = work(n, i) & 15; }"#,
    );
    let expected = project.run("firthcc -O2 p.c && ./a.out cold");
    for build in ["-c p.c", "-S p.c && firthcc -c p.s", "-fno-omit-frame-pointer -ffunction-sections -c p.c"] {
        let symbols = project.run(&format!("firthcc -O2 -fprofile-use {build} && firthcc p.o && objdump -t p.o"));
        let section = |name: &str| symbols.lines().find(|line| line.ends_with(name)).unwrap_or_default();
        assert!(
            section(" work").contains(".text.hot") && section(" work.cold").contains(".text.unlikely"),
            "{symbols}"
        );
        assert_eq!(project.run("./a.out cold"), expected);
    }
    assert!(
        !project.run("firthcc -O2 -fprofile-use -fno-reorder-blocks-and-partition -c p.c && nm p.o").contains(".cold")
    );
}

#[test]
fn profiles_are_shown_added_and_compared() {
    let project = trained("-fprofile-generate=long");
    project.run("mv long first && ./p 5 && mv long second && firth profile merge --weights 2,3 first second -o sum");
    let shown = project.json("firth profile show --json sum");
    let rare = shown["hottest_functions"].as_array().unwrap().iter().find(|function| function["name"] == "rare");
    assert_eq!(rare.unwrap()["calls"], 215);
    assert_eq!(shown["hottest_lines"][0], serde_json::json!({ "file": "p.c", "line": 9, "count": 220 }));
    // Of 215 numbers 195 are not round, and of 220 tests 215 stay in the loop.
    assert_eq!(shown["branches_by_probability"].as_array().unwrap()[17..], [0, 1, 1]);
    let totals = ["edges", "instrumented_edges", "ignored_edges"].map(|name| shown["totals"][name].as_u64().unwrap());
    assert!(totals[0] > 2 * totals[1] && totals[2] == 0 && shown["totals"]["solver_passes"].as_u64() > Some(3));
    assert!((0.7..1.0).contains(&shown["static_estimate"]["overlap"].as_f64().unwrap()), "{shown}");
    assert!(project.run("firth profile show sum").contains("220  p.c:9"));
    assert_eq!(project.run("firth profile overlap first first"), "Overlap: 100.00%\n");
    assert!(
        (0.5..0.95).contains(&project.json("firth profile overlap --json first second")["overlap"].as_f64().unwrap())
    );
    assert_eq!(guided(&project, "-fprofile-use=sum").1, "");
}
