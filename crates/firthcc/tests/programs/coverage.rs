//! Coverage from end to end. In the `counted_*.c` sources, a comment at the end of a line gives its true count.

use crate::harness::Project;

/// Checks the listing that `reader` makes of `source`, after `runs` runs.
#[track_caller]
fn assert_counts(project: &Project, reader: &str, source: &str, runs: u64) {
    let listing = project.run(&format!("{reader} -t {source}"));
    let mut checked = 0;
    for line in listing.lines() {
        let Some((code, expected)) = line.rsplit_once(" // ") else { continue };
        let counted = code.split(':').next().unwrap().trim().trim_end_matches('*').replace("#####", "0");
        let expected = expected.parse().map_or(expected.to_owned(), |count: u64| (count * runs).to_string());
        assert_eq!(counted, expected, "`{reader}` on\n{line}\nin\n{listing}");
        checked += 1;
    }
    assert!(checked > 0, "{listing}");
}

/// Builds `NAME.c` with coverage, as the program `NAME`.
fn build(name: &str, flags: &str) -> Project {
    let project = Project::with(&[&format!("{name}.c")]);
    project.run(&format!("firthcc --coverage -fverify {flags} {name}.c -o {name}"));
    project
}

/// Runs a program at each level, and checks that both readers give the true counts and neither complains.
fn check(name: &str, flags: &str, ending: &str) {
    for level in ["-O0", "-O2"] {
        let project = build(name, &format!("{level} {flags}"));
        project.run(&format!("./{name}{ending}"));
        for reader in ["gcov", "firth cov"] {
            assert_counts(&project, reader, &format!("{name}.c"), 1);
            assert_eq!(project.run(&format!("{reader} -n {name}.c 2>&1 >/dev/null")), "");
        }
    }
}

#[test]
fn every_kind_of_statement_is_counted() {
    check("counted_statements", "", "");
    check("counted_statements", "-static -fprofile-update=atomic", "");
}

#[test]
fn counters_leave_loops_and_let_branches_become_selects() {
    let project = Project::new();
    let source = "__attribute__((noinline)) int clipped(const int *values, int length) {
        int sum = 0;
        for (int i = 0; i < length; i++) {
            int value = values[i];
            if (value > 3)
                value = 3;
            sum += value;
        }
        return sum;
    }
    int values[100] = { 9, 2, 8 };
    int main(void) { return clipped(values, 100) + clipped(values, 2) + clipped(values, 0) != 13; }";
    project.write("c.c", source);
    let ir = project.run("firthcc -O1 -fprofile-generate -fno-profile-values --emit-ir c.c && cat c.fir");
    let blocks: Vec<_> = ir.split("\nb").filter(|block| block.contains("load i32")).collect();
    assert!(!blocks.is_empty() && blocks.iter().all(|block| !block.contains("count ")), "{ir}");
    let listings = ["-O0", "-O1", "-O2", "-O3 -fprofile-update=atomic"].map(|flags| {
        project
            .run(&format!("firthcc {flags} --coverage -c c.c && firthcc --coverage c.o && ./a.out && firth cov -t c.c"))
    });
    assert!(listings[0].contains("102:    4:") && listings[0].contains(" 3:    6:"), "{}", listings[0]);
    assert!(listings.iter().all(|listing| *listing == listings[0]), "{listings:#?}");
}

#[test]
fn counters_that_follow_from_each_other_or_lie_in_a_tangle_stay_exact() {
    let project = Project::new();
    let source = "int values[100];
    __attribute__((noinline)) int arms(int length) {
        int sum = 0;
        for (int i = 0; i < length; i++) {
            int value = values[i];
            if (value > 3)
                value = 3;
            else
                value += 1;
            sum += value;
        }
        return sum;
    }
    __attribute__((noinline)) int tangle(int length) {
        int sum = 0;
        for (int i = 0; i < length; i++) {
            if (values[i] & 1)
                goto second;
        first:
            sum += values[i];
        second:
            if (++sum % 3 == 0)
                goto first;
        }
        return sum;
    }
    int main(void) {
        for (int i = 0; i < 100; i++)
            values[i] = i * 5 % 7 * 3;
        return arms(100) + arms(37) + tangle(100) == 0;
    }";
    project.write("c.c", source);
    let listings = ["-O0", "-O2", "-O3"].map(|flags| {
        project.run(&format!("firthcc {flags} --coverage -c c.c && firthcc --coverage c.o && ./a.out"));
        project.run("firth cov -t c.c && rm c.gcda")
    });
    for level in ["-O0", "-O3"] {
        project.run(&format!("firthcc {level} -fprofile-generate -fno-profile-values -c c.c"));
        project.run(&format!("firthcc -fprofile-generate c.o && ./a.out && mv c.gcda c{level}.gcda"));
    }
    assert_eq!(project.words("firth profile overlap c-O0.gcda c-O3.gcda"), "Overlap: 100.00%");
    assert!(listings[0].contains("137:    5:"), "{}", listings[0]);
    assert!(listings.iter().all(|listing| *listing == listings[0]), "{listings:#?}");
}

#[test]
fn the_counts_of_inlined_functions_merge() {
    let project = Project::new();
    let source = "volatile int sink;
    static void put(int value) { sink = value; }
    static void twice(int value) { put(value); put(value + 1); }
    static int clip(int value) { if (value > 3) value = 3; else value += 1; return value; }
    void step(int value) {
        twice(value);
        if (value & 1)
            twice(7);
        else
            sink, put(8);
        put(clip(value));
    }
    int main(void) { for (int i = 0; i < 9; i++) step(i); }";
    project.write("c.c", source);
    // One for each arm of the branch and of the select, and one for the entry. A profile finds two by subtraction.
    for (flags, counts) in [("--coverage", 5), ("-fprofile-generate -fno-profile-values", 3)] {
        let ir = project.run(&format!("firthcc -O2 {flags} --emit-ir c.c && cat c.fir"));
        let step = ir.split("fn @").find(|function| function.starts_with("step(")).unwrap();
        assert_eq!(step.matches(" count ").count(), counts, "{ir}");
    }
    let [plain, merged] = ["-O0", "-O2"].map(|level| {
        project.run(&format!("firthcc {level} --coverage -c c.c && firthcc --coverage c.o && ./a.out && ./a.out"));
        project.run("firth cov -tbc c.c")
    });
    assert!(plain.contains("function put called 80 "), "{plain}");
    assert_eq!(plain, merged);
}

#[test]
fn a_signals_handler_can_flush_or_end_an_endless_loop() {
    check("counted_interruptions", "", "");
}

#[test]
fn built_in_headers_stay_out_of_reports() {
    let project = Project::new();
    let body = "int main(int n, char **v) { return _mm_cvtsi128_si32(_mm_set1_epi32(n - 1)); }";
    project.write("c.c", &format!("#include <emmintrin.h>\n{body}\n"));
    let report = project.run("firthcc --coverage -c c.c && firthcc --coverage c.o && ./a.out && firth cov -n c.c 2>&1");
    assert!(report.contains("c.c") && !report.contains("intrin"), "{report}");
}

#[test]
fn counts_survive_longjmp_and_exit() {
    check("counted_jumps", "", "");
}

#[test]
fn forks_add_up_and_exec_loses_nothing() {
    check("counted_processes", "-std=c11", "");
}

#[test]
fn programs_can_dump_reset_and_flush() {
    check("counted_dumps", "", "");
}

#[test]
fn threads_count_exactly_with_atomic_updates() {
    check("counted_threads", "-pthread", "");
}

#[test]
fn racing_threads_never_give_negative_counts() {
    let project = build("counted_threads", "-pthread -fprofile-update=single");
    let listing = project.run("./counted_threads && firth cov -tabc counted_threads.c");
    let is_negative = |word: &str| word.trim_end_matches(':').parse::<i64>().is_ok_and(|count| count < 0);
    assert!(listing.contains("function step called") && !listing.split_whitespace().any(is_negative), "{listing}");
}

#[test]
fn a_signal_keeps_the_counts_on_request_and_still_kills() {
    check("counted_signal", "-fprofile-dump-on-signal", "; test $? = 143");
}

#[test]
fn a_dump_reaches_loaded_libraries() {
    let project = Project::with(&["counted_host.c", "counted_plugin.c"]);
    project.write("hide.map", "{ global: plugin; local: *; };");
    project.run("firthcc --coverage -fPIC -c counted_host.c counted_plugin.c && firthcc counted_host.o -lgcov");
    project.run("firthcc --coverage -shared -Wl,--version-script=hide.map counted_plugin.o -o counted_plugin.so");
    project.run("./a.out; test $? = 137");
    assert_counts(&project, "firth cov", "counted_host.c", 1);
    assert_counts(&project, "firth cov", "counted_plugin.c", 1);
}

#[test]
fn parallel_runs_add_up_and_a_failed_write_keeps_them() {
    let project = build("counted_statements", "");
    project.run("for i in $(seq 40); do ./counted_statements & done; wait");
    let complaint = project.run("trap '' XFSZ; ulimit -f 0; ./counted_statements 2>&1");
    assert!(complaint.contains("counted_statements.gcda: cannot save the counts"), "{complaint}");
    assert_counts(&project, "gcov", "counted_statements.c", 40);
    assert!(project.run("gcov -t counted_statements.c").contains("Runs:40\n"));
    assert!(!project.path("counted_statements.gcda.tmp").exists());
}

#[test]
fn files_have_the_names_that_gcc_gives_them() {
    let project = Project::new();
    project.write("t.c", "int main(void) { return 0; }\n");
    let builds = [
        "t.c -o out/app && out/app",
        "t.c -o out/t && out/t",
        "t.c && ./a.out",
        "-c t.c -o out/u.c.o && $CC out/u.c.o && GCOV_PREFIX=out/moved GCOV_PREFIX_STRIP=1 ./a.out",
        "t.c -fprofile-dir=out/%q{WHO} && WHO=me ./a.out",
        "-c t.c -o $PWD/out/v.o -fprofile-dir=out/all && $CC out/v.o && ./a.out",
    ];
    for build in builds {
        let [ours, gccs] = ["firthcc", "gcc"].map(|compiler| {
            let start = format!("rm -rf out *.gc??; mkdir out; CC='{compiler} --coverage'");
            project.run(&format!("{start}; $CC {build} && find . -name '*.gc??' | sort"))
        });
        assert_eq!(ours, gccs, "{build}");
    }
}

#[test]
fn firth_cov_prints_what_gcov_does_for_gccs_files() {
    let project = Project::with(&["counted_statements.c"]);
    project.run("gcc --coverage counted_statements.c -o counted_statements && ./counted_statements");
    project.run("mkdir bin && ln -s \"$(command -v firth)\" bin/gcov");
    for flags in ["", "-abcu", "-bfH", "-lp", "-x", "-rs ."] {
        let [ours, gccs] = ["bin/gcov", "gcov"]
            .map(|reader| project.run(&format!("{reader} {flags} counted_statements.c && cat *.gcov && rm *.gcov")));
        assert_eq!(ours, gccs, "{flags}");
    }
    let [ours, gccs] = ["firth cov", "gcov"]
        .map(|reader| project.json(&format!("{reader} -bi counted_statements.c >/dev/null && zcat *.gcov.json.gz")));
    assert_eq!(ours, gccs);
}

#[test]
fn a_report_finds_counts_that_were_sent_elsewhere() {
    let project = Project::new();
    project.write("t.c", "int main(void) { return 0; }\n");
    project.run("mkdir src && cd src && firthcc --coverage -fprofile-dir=../runs/%p -c ../t.c -o ../t.o");
    project.run("cd src && firthcc --coverage ../t.o && ./a.out && ./a.out");
    assert!(project.run("firth cov report --lcov -").contains("\nDA:1,2\n"));
    project.run("rm -r runs && firthcc --coverage t.c -o t && ./t && GCOV_PREFIX=moved ./t && cp t.gcda lost.gcda");
    let report = project.run("firth cov report . moved --lcov - 2>&1");
    assert!(report.contains("\nDA:1,2\n") && report.contains("lost.gcda: no notes were found"), "{report}");
}

#[test]
fn reports_sum_a_build_and_keep_source_text_as_text() {
    let project = Project::new();
    project.write(
        "a&b.h",
        "static inline int sign(int n) {\n  if (n < 0) /* <script> */\n    return -1;\n  return 1;\n}\n",
    );
    project.write("lib.c", "#include \"a&b.h\"\nint lib(void) { return sign(2); }\n");
    project
        .write("tests/main.c", "#include \"../a&b.h\"\nint lib(void);\nint main(void) { return lib() - sign(1); }\n");
    project.run("firthcc --coverage -c lib.c && cd tests && firthcc --coverage main.c ../lib.o && ./a.out");

    let table = project.run("firth cov report --exclude tests --html --cobertura --lcov --fail-under 75");
    let rows: Vec<String> = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[2..4], ["a&b.h 3/4 75.0% 1/1 100.0% 1/2 50.0%", "lib.c 1/1 100.0% 1/1 100.0% 0/0 -"]);
    assert!(!table.contains("main.c"));
    let tracefile = project.run("cat coverage.info");
    assert!(
        tracefile
            .contains("FNDA:2,sign\nFNF:1\nFNH:1\nBRDA:2,0,0,0\nBRDA:2,0,1,2\nBRF:2\nBRH:1\nDA:1,2\nDA:2,2\nDA:3,0\n")
    );
    let xml = project.run("cat coverage.xml");
    assert!(
        xml.contains(r#"filename="a&amp;b.h" line-rate="0.7500""#) && xml.contains(r#"condition-coverage="50% (1/2)""#)
    );
    let pages = project.run("cat coverage/*.html");
    assert!(pages.contains("/* &lt;script&gt; */") && !pages.contains("<script>") && !pages.contains("a&b"));
    assert_eq!(project.output("firth cov report . --fail-under 90").status.code(), Some(2));

    let error = project.fail("truncate -s 50 lib.gcda && firth cov report .");
    assert_eq!(error, "firth: error: ./lib.gcda: the file is truncated\n");
}

/// Nothing in the workers' file says that they run in threads.
#[test]
fn threads_that_still_run_show_what_they_have_done() {
    let project = Project::with(&["counted_workers.c"]);
    let main = "#include <pthread.h>
        #include <unistd.h>
        extern void *(*const workers[4])(void *);
        extern volatile long rounds[4];
        int main(void) {
            pthread_t thread;
            for (int i = 0; i < 4; i++) pthread_create(&thread, 0, workers[i], (void *)1000000000000000);
            for (int i = 0; i < 4; i++) while (rounds[i] < 5) usleep(1000);
        }";
    project.write("main.c", main);
    for level in ["-O0", "-O2"] {
        project.run(&format!("firthcc {level} --coverage -fverify -c counted_workers.c"));
        project.run("firthcc -c main.c && firthcc --coverage main.o counted_workers.o && ./a.out");
        for reader in ["gcov", "firth cov"] {
            assert_counts(&project, reader, "counted_workers.c", 1);
            let listing = project.run(&format!("{reader} -t counted_workers.c"));
            for line in listing.lines().filter(|line| line.ends_with("/* often */")) {
                let count = line.split([':', '*']).next().unwrap().trim().parse().unwrap_or(0u64);
                assert!((2..1 << 40).contains(&count), "{listing}");
            }
        }
    }
}
