//! `firth tune`.

use crate::harness::Project;

const MAIN: &str = "int work(int), atoi(const char *), puts(const char *);
int main(int argc, char **argv) {
    int sum = 0;
    for (int i = atoi(argv[1]); i > 0; i--) sum += work(i);
    if (sum < 0) puts(\"negative\");
    return 0;
}";

const WORK: &str = "int puts(const char *);
void rare(void) { puts(\"rare\"); puts(\"indeed\"); }
int work(int n) {
    if (n == 123456789) rare();
    /* more */
    if (n % 7 == 0) return 1;
    return 2;
}";

const MAKEFILE: &str = "CFLAGS = -O2 -Werror\napp: main.o lib/work.o\n\t$(CC) $^ -o $@\ncheck: app\n\t./app 1000\n";

fn project() -> Project {
    Project::with_files(&[("main.c", MAIN), ("lib/work.c", WORK), ("Makefile", MAKEFILE)])
}

/// The program is optimized with a profile and as a whole, and has no counters.
#[track_caller]
fn assert_tuned(project: &Project, program: &str) {
    let symbols = project.words(&format!("{program} 10 && nm {program}"));
    assert!(symbols.contains("main.cold") && !symbols.contains("work") && !symbols.contains("__firth"), "{symbols}");
}

#[test]
fn a_finished_build_is_tuned_in_one_command() {
    let project = project();
    project.run("make CC=gcc && cp /bin/true tool && touch -d 2020-01-01 tool");
    let report = project.run("unset CC; firth tune --train 'make check' -- make 2>&1");
    for part in
        ["[1/3] Building with counters: make", "[2/3] Training: make check", "2 of 3 functions ran", "up to date"]
    {
        assert!(report.contains(part), "{report}");
    }
    assert_tuned(&project, "./app");
    assert_eq!(project.words("ls firth-profile; make -q app; date -r tool +%Y"), "lib#work.gcda main.gcda 2020");
}

#[test]
fn cmake_and_meson_builds_are_tuned() {
    let project = project();
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c lib/work.c)",
    );
    project.write("meson.build", "project('app', 'c')\nexecutable('app', 'main.c', 'lib/work.c')");
    for (configure, build) in [
        ("cmake -B out -DCMAKE_BUILD_TYPE=Release", "cmake --build out"),
        ("meson setup out --buildtype=release", "ninja -C out"),
    ] {
        project.run(&format!("rm -rf out && CC=firthcc {configure} && firth tune --train 'out/app 1000' -- {build}"));
        assert_tuned(&project, "out/app");
    }
}

#[test]
fn a_kept_profile_serves_an_edited_copy_elsewhere() {
    let project = project();
    project.run(
        "firth tune --train './app 1000' -- make CC=firthcc && mkdir .copy && cp -r * .copy && rm -r firth-profile",
    );
    project.write(".copy/lib/work.c", &WORK.replace("/* more */", "if (n < -5) return 3;"));
    let report = project.run("cd .copy && firth tune -- make CC=firthcc");
    for part in ["1 changed, 0 new, 2 unchanged", "2 of 3 branches keep their counts", "lib/work.c: 1 function"] {
        assert!(report.contains(part), "{report}");
    }
    assert_tuned(&project, ".copy/app");
    let ir = project.run("cd .copy && firthcc -O2 -fno-if-conversion -fprofile-use=firth-profile --emit-ir lib/work.c 2>&1 && cat work.fir");
    assert!(ir.contains("keeps the counts of 2 of its 3 branches") && ir.contains("chance 0.142"), "{ir}");
}

#[test]
fn a_failure_leaves_the_last_good_profile_and_no_counters() {
    let project = project();
    project.run("firth tune --train './app 1000' -- make CC=firthcc");
    let profile = project.read("firth-profile/main.gcda");
    for (train, reason) in
        [("./app 5; echo broken; exit 3", "broken"), ("true", "left no counts"), ("kill $PPID; sleep 9", "interrupted")]
    {
        let errors = project.fail(&format!("firth tune --train '{train}' -- make CC=firthcc"));
        assert!(errors.contains(reason) && errors.contains("is as it was"), "{errors}");
        assert_eq!(project.read("firth-profile/main.gcda"), profile);
    }
    assert!(!project.run("make CC=firthcc && nm app").contains("__firth"));
}

#[test]
fn mistakes_are_explained() {
    let project = project();
    assert!(project.fail("firth tune -- make").contains("there is no profile in 'firth-profile'"));
    assert!(project.fail("firth tune --train true -- make CC=gcc").contains("compiled nothing with firthcc"));
    assert!(project.fail("firth tune --train true --profile lib -- make").contains("is no part of a profile"));
}

#[test]
fn a_lopsided_branch_becomes_selects_unless_it_keeps_its_way() {
    let source = "int atoi(const char *); int data[20000];
        __attribute__((noinline)) int pick(int v) { return v < 0 ? v - 3 : v ^ 7; }
        int main(int argc, char **argv) {
            int sum = 0, is_sorted = atoi(argv[1]);
            for (unsigned i = 0; i < 20000; i++) data[i] = (is_sorted ? i / 1000 : (i * 2654435761u >> 9) % 20) - 1;
            for (int i = 0; i < 20000; i++) sum += pick(data[i]);
            return sum == 1;
        }";
    let project = Project::with_files(&[("p.c", source)]);
    for (is_sorted, verdict) in
        [(0, "in 'pick': this branch became selects"), (1, "in 'pick': this stays a branch: it is easy")]
    {
        project.run(&format!("rm -f *.gcda; firthcc -O2 -fprofile-generate -c p.c && firthcc -fprofile-generate p.o && ./a.out {is_sorted}"));
        let remarks = project.run("firthcc -O2 -fprofile-use -Rpass=if-convert -Rpass-missed=if-convert -c p.c 2>&1");
        assert!(remarks.contains(verdict), "{remarks}");
    }
}
