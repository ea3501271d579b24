//! Coverage in programs and surroundings that get in the runtime's way, and the flags that choose what is counted.

use crate::harness::Project;

/// Builds the program `t`, whose `main` has this body.
fn program(declarations: &str, body: &str, flags: &str) -> Project {
    let headers = ["fcntl", "gcov", "pthread", "signal", "stdlib", "sys/resource", "sys/stat", "unistd"];
    let headers = headers.map(|name| format!("#include <{name}.h>\n")).concat();
    let source = format!("{headers}{declarations}\nint main(int argc, char **argv) {{\n{body}\n}}\n");
    let project = Project::with_files(&[("t.c", &source)]);
    project.run(&format!("firthcc --coverage -fverify -w t.c -o t {flags}"));
    project
}

#[track_caller]
fn assert_runs(project: &Project, runs: u32) {
    let listing = project.run("firth cov -t t.c");
    assert!(listing.contains(&format!("Runs:{runs}\n")), "{listing}");
}

/// Checks the lines that end in `// ran` or `// never`, with both readers.
#[track_caller]
fn assert_marks(project: &Project) {
    for reader in ["gcov", "firth cov"] {
        let listing = project.run(&format!("{reader} -t t.c"));
        let count = |line: &str| line.split(':').next().unwrap().trim().trim_end_matches('*').to_owned();
        assert!(listing.contains("// ran"), "{listing}");
        for line in listing.lines() {
            assert!(!line.ends_with("// ran") || count(line).parse::<u64>().is_ok(), "{line}\n{listing}");
            assert!(!line.ends_with("// never") || count(line) == "#####", "{line}\n{listing}");
        }
    }
}

#[test]
fn a_programs_own_locks_do_not_block_it() {
    let project = program("", "", "");
    project.run("timeout -k 1 20 flock . ./t && timeout -k 1 20 flock t.gcda ./t");
    assert_runs(&project, 2);
}

#[test]
fn the_runtime_calls_nothing_that_a_test_might_mock() {
    let mocked = "open read write close mmap getenv getpid strlen memcpy memset malloc fcntl rename unlink dlsym \
                  sigaction sigprocmask pthread_atfork syscall";
    let mocks: String =
        mocked.split(' ').map(|name| format!("void __wrap_{name}(void) {{ __builtin_trap(); }}\n")).collect();
    let wraps: String = mocked.split(' ').map(|name| format!(" -Wl,--wrap={name}")).collect();
    for flags in ["", "-fprofile-generate -fprofile-dump-on-signal"] {
        let project = program(&mocks, "__gcov_flush();", &format!("{flags}{wraps}"));
        project.run("./t && ./t");
        assert_runs(&project, 2);
    }
}

#[test]
fn files_keep_their_modes_and_their_links() {
    let project = program("", "umask(0777);", "");
    assert_eq!(project.words("./t && stat -c %a t.gcda && chmod 664 t.gcda && ./t && stat -c %a t.gcda"), "600 664");
    assert_eq!(project.words("GCOV_PREFIX=new/deep ./t && stat -c %a new new/deep"), "700 700");
    project.run("ln t.gcda hard && ./t && cmp t.gcda hard");
    project.run("rm t.gcda && ln -s hard t.gcda && ./t && test -L t.gcda");
    assert_runs(&project, 4);
    project.run("for i in $(seq 20); do ./t & done; wait");
    assert_runs(&project, 24);
    assert_eq!(project.run("ln -sf /dev/null t.gcda && ./t 2>&1"), "");
}

#[test]
fn a_shared_file_needs_no_writable_directory() {
    let project = program("", "return argc > 1 && getuid() == 0 && setuid(65534);", "");
    project.run("./t && chmod 666 t.gcda && chmod 555 . && ./t drop; chmod 755 .");
    assert_runs(&project, 2);
}

#[test]
fn the_last_descriptor_is_enough() {
    for limits in ["4, 4", "3, 8"] {
        let project =
            program("", &format!("close(3); return setrlimit(RLIMIT_NOFILE, &(struct rlimit){{{limits}}});"), "");
        project.run("./t </dev/null && ./t </dev/null");
        assert_runs(&project, 2);
    }
}

const ENDLESS_WORK: &str = "volatile int started, extra; int cells[64];
    void *work(void *limit) {
        cells[0] = 1; // ran
        for (long i = 0; i < (long)limit; i++) { // ran
            if (extra) // ran
                cells[i & 63]++; // never
            else
                cells[1]++; // ran
            if (i > 1000) // ran
                started = 1; // ran
        }
        return 0; // never
    }";

#[test]
fn a_thread_that_is_still_in_its_loop_is_counted() {
    let body =
        "pthread_t thread; pthread_create(&thread, 0, work, (void *)1000000000000); while (!started) usleep(100);";
    for flags in ["-O0", "-O2", "-O2 -pthread"] {
        let project = program(ENDLESS_WORK, body, flags);
        project.run("./t");
        assert_marks(&project);
    }
}

#[test]
fn a_loop_that_a_handler_ends_is_counted() {
    let handler = "void stop(int number) { if (started) exit(0); }";
    let body = "signal(SIGALRM, stop); ualarm(2000, 2000);\nwork((void *)1000000000000); // ran\nreturn 1; // never";
    let project = program(&format!("{ENDLESS_WORK}\n{handler}"), body, "-O2");
    project.run("./t");
    assert_marks(&project);
}

#[test]
fn abort_keeps_the_counts_and_on_request_a_crash_does() {
    for (ending, flags, status) in [("abort();", "", 134), ("raise(SIGSEGV);", "-fprofile-dump-on-signal", 139)] {
        let project = program("", &format!("if (argc == 1)\n{ending} // ran\nreturn 1; // never"), flags);
        project.run(&format!("ulimit -c 0; ./t; test $? = {status}"));
        assert_marks(&project);
    }
}

#[test]
fn functions_that_nothing_calls_are_listed() {
    for flags in ["-O0", "-O2 -fkeep-static-functions"] {
        let project = program("static int forgotten(int x) {\nreturn x * 2; // never\n}", "return 0; // ran", flags);
        project.run("./t");
        assert_marks(&project);
    }
}

#[test]
fn filters_choose_the_sources_that_are_counted() {
    let project = Project::with_files(&[
        ("vendor.h", "int vendored(void) { return 0; }\n"),
        ("t.c", "#include \"vendor.h\"\nint main(void) { return vendored(); }\n"),
    ]);
    let counted = |flags: &str| {
        project.words(&format!("firthcc --coverage {flags} t.c -o t && ./t && firth cov -n t.c | grep ^File | sort"))
    };
    assert_eq!(counted("'-fprofile-exclude-files=other;vendor\\.h'"), "File 't.c'");
    assert_eq!(counted("-fprofile-filter-files=^v"), "File 'vendor.h'");
    project.run("firthcc --coverage -fprofile-filter-files=nothing t.c -o t && ./t && test ! -e t.gcda");
    assert!(project.fail("firthcc '-fprofile-filter-files=(' t.c").contains("regular expression"));
}

#[test]
fn flags_rename_the_files_and_the_paths_in_them() {
    let project = program("", "", "");
    project.run("firthcc --coverage -fprofile-note=own.notes -fprofile-prefix-map=$PWD=/elsewhere -c $PWD/t.c");
    project.run("grep -q /elsewhere/t.c own.notes && ! grep -q $PWD own.notes");
    let flags = "-fprofile-dir=all -fprofile-prefix-path=$PWD -c t.c -o sub/t.o";
    project.run(&format!("mkdir sub && firthcc -fprofile-generate {flags} && firthcc sub/t.o -lgcov && ./a.out"));
    assert_eq!(project.words("ls all"), "sub#t.gcda");
    project.run(&format!("firthcc -O2 -Werror -fprofile-use -fprofile-reproducible=multithreaded {flags}"));
}
