//! The sanitizers find each fault at its line, and nothing in a program that has none.

use crate::harness::Project;

const FAULTS: &str = include_str!("sources/faults.c");

/// Shadow memory takes terabytes of addresses. Where those are capped, a test can only build its programs.
pub fn can_run(project: &Project) -> bool {
    let is_unlimited = project.run("ulimit -v; ulimit -d") == "unlimited\nunlimited\n";
    if !is_unlimited {
        eprintln!("sanitized programs are built but not run, because of `ulimit -v` or `-d`");
    }
    is_unlimited
}

#[test]
fn each_fault_is_reported_at_its_line() {
    let project = Project::with(&["faults.c"]);
    for level in ["-O0", "-O2"] {
        let flags = "-g -fverify -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";
        project.run(&format!("firthcc {level} {flags} faults.c"));
        if !can_run(&project) {
            continue;
        }
        let cases = (1..).zip(FAULTS.lines()).filter(|(_, text)| text.starts_with("    case "));
        for (case, (line, text)) in cases.enumerate() {
            let run = format!("ASAN_OPTIONS=detect_stack_use_after_return=1:detect_leaks=0 ./a.out {case}");
            project.run(&format!("{run} 0"));
            let report = project.fail(&format!("{run} 1"));
            let expected = text.split_once("/* ").unwrap().1.trim_end_matches(" */");
            assert!(
                report.contains(expected) && report.contains(&format!("faults.c:{line}")),
                "{level} {case}: {report}"
            );
        }
    }
}

#[test]
fn a_check_may_let_the_program_go_on_or_trap_without_a_library() {
    let source =
        "int main(int count) { int most = 2147483647; for (int i = 0; i < 2; i++) count += most + i > 0; return 0; }";
    let project = Project::with_files(&[("a.c", source)]);
    let reports = project.run("firthcc -O2 -fsanitize=undefined a.c && ./a.out 2>&1");
    assert_eq!(reports.matches("runtime error").count(), 1, "{reports}");
    let trapped =
        project.run("firthcc -O2 -fsanitize=undefined -fsanitize-trap -static a.c; ./a.out 2>/dev/null; echo $?");
    assert_eq!(trapped, "132\n");
    project
        .run("firthcc -O2 -fsanitize=undefined -fno-sanitize=signed-integer-overflow -fsanitize-trap a.c && ./a.out");
}

#[test]
fn a_wrong_declaration_and_a_short_overlap_are_found() {
    let source = "extern char text[];
        int main(int count) { return count > 1 ? *(long *)text : !__builtin_memcpy(text + 1, text, 3); }";
    let project = Project::with_files(&[("main.c", source), ("data.c", "char text[4] = {1};")]);
    project.run("firthcc -O2 -fsanitize=address main.c data.c");
    if can_run(&project) {
        assert!(project.fail("./a.out").contains("memcpy-param-overlap"));
        assert!(project.fail("./a.out wide").contains("global-buffer-overflow"));
    }
}

#[test]
fn sanitized_objects_link_with_those_of_gcc() {
    let project = Project::with_files(&[
        ("data.c", "#include <sanitizer/asan_interface.h>\nchar text[5] = \"four\";"),
        ("main.c", "extern char text[]; int main(int count) { return text[3 + count]; }"),
    ]);
    for (first, second) in [("gcc", "firthcc"), ("firthcc", "gcc")] {
        project.run(&format!("{first} -fsanitize=address -c data.c"));
        project.run(&format!("{second} -O2 -fsanitize=address main.c data.o"));
        if can_run(&project) {
            project.run("ASAN_OPTIONS=detect_leaks=0 ./a.out");
            assert!(project.fail("./a.out more").contains("global variable 'text'"), "{first}");
        }
    }
}

#[test]
fn a_race_is_reported_unless_an_atomic_orders_the_accesses() {
    let source = "#include <pthread.h>
        int data, ready;
        static void *produce(void *unused) { data = 1; __atomic_store_n(&ready, 1, __ATOMIC_RELEASE); return 0; }
        int main(void) {
            pthread_t thread;
            pthread_create(&thread, 0, produce, 0);
            while (!__atomic_load_n(&ready, ORDER)) {}
            int seen = data;
            return pthread_join(thread, 0) + seen - 1;
        }";
    let project = Project::with_files(&[("a.c", source)]);
    for order in ["ACQUIRE", "RELAXED"] {
        project.run(&format!("firthcc -O2 -g -fverify -fsanitize=thread -DORDER=__ATOMIC_{order} a.c -o {order}"));
    }
    if can_run(&project) {
        // The library cannot cope with all the places where a new kernel may put a program.
        project.run("setarch -R ./ACQUIRE");
        let report = project.fail("TSAN_OPTIONS=exitcode=1 setarch -R ./RELAXED");
        assert!(report.contains("data race") && report.contains("a.c:8"), "{report}");
    }
}

#[test]
fn the_fuzzer_finds_a_fault_behind_a_comparison() {
    let source = "#include <string.h>
        int LLVMFuzzerTestOneInput(const char *input, size_t size) {
            unsigned word;
            if (size < 5 || *input != '!') return 0;
            memcpy(&word, input + 1, 4);
            return word == 0x7a3bc91d ? input[size] : 0;
        }";
    let project = Project::with_files(&[("a.c", source)]);
    project.run("firthcc -O2 -fverify -fsanitize=fuzzer,address a.c");
    if can_run(&project) {
        let report = project.fail("./a.out -seed=1 -runs=1000000");
        assert!(report.contains("heap-buffer-overflow"), "{report}");
    }
}

#[test]
fn wide_bit_fields_and_empty_array_parameters_are_not_reported() {
    let source = "struct { long wide : 40; } s = {-6};
        int length(int n, int items[n]) { struct { int first, rest[n]; } all; return sizeof all - 4; }
        int main(int count) {
            s.wide >>= count;
            return length(count - 1, &count) || s.wide + s.wide != -6 || -s.wide != 3 || ~s.wide != 2;
        }";
    let project = Project::with_files(&[("a.c", source)]);
    for level in ["-O0", "-O2"] {
        project.run(&format!("firthcc {level} -fsanitize=undefined -fsanitize-trap a.c && ./a.out"));
    }
}

#[test]
fn each_line_reports_a_pointer_that_is_misaligned() {
    let source = "struct pair { int a, b; } pairs[2];
        __attribute__((noipa)) int sum(struct pair *p) {
            int all = p->a
                + p->b;
            return all + p->a;
        }
        int main(void) { return sum((void *)((char *)pairs + 1)); }";
    let project = Project::with_files(&[("a.c", source)]);
    let lines = project.words("firthcc -O2 -fsanitize=undefined a.c && ./a.out 2>&1 | grep error | cut -d: -f2");
    assert_eq!(lines, "3 4 5");
}

#[test]
fn each_check_of_a_pointer_ends_in_its_own_way() {
    let source = "int words[2];
        int main(int count) { int *volatile odd = (int *)((char *)words + count); return *odd; }";
    let project = Project::with_files(&[("a.c", source)]);
    for (flag, status) in [
        ("-fno-sanitize-recover=null", "0\n"),
        ("-fsanitize-trap=null,object-size", "0\n"),
        ("-fno-sanitize-recover=alignment", "1\n"),
        ("-fsanitize-trap=alignment", "132\n"),
    ] {
        let command = format!("firthcc -O2 -fsanitize=undefined {flag} a.c; ./a.out 2>/dev/null; echo $?");
        assert_eq!(project.run(&command), status, "{flag}");
    }
}

#[test]
fn a_library_puts_no_guard_after_a_datum_that_replaces_its_own() {
    let library = "char table[3];
        int sum(char *at) { int all = 0; for (int i = 0; i < 40; i++) all += at[i]; return all; }";
    let program = "char table[3] = {2}, next[40] = {1}; int sum(char *); int main(void) { return sum(next) - 1; }";
    let project = Project::with_files(&[("library.c", library), ("main.c", program)]);
    project.run("firthcc -c main.c && firthcc -fsanitize=address -fPIC -S library.c");
    for input in ["library.c", "library.s"] {
        project.run(&format!("firthcc -fsanitize=address -fPIC -shared {input} -o library.so"));
        project.run("firthcc -fsanitize=address main.o ./library.so");
        if can_run(&project) {
            project.run("ASAN_OPTIONS=detect_leaks=0 ./a.out");
        }
    }
}

#[test]
fn a_frame_is_guarded_until_its_tail_call() {
    let source = "__attribute__((noipa)) int wipe(int last, int turns) {
            volatile char wide[300];
            for (int i = 0; i < 300; i++) wide[i] = 0;
            return wide[last];
        }
        __attribute__((noipa)) int step(int last, int turns) {
            volatile char text[8];
            text[last] = 1;
            if (turns < 0) return 1;
            if (turns == 0) __attribute__((musttail)) return wipe(last, turns);
            { volatile char inner[8]; inner[last] = 1; __attribute__((musttail)) return step(last, turns - 1); }
        }
        int main(int count) { return step(6 + count, 300000); }";
    let project = Project::with_files(&[("a.c", source)]);
    for level in ["-O0", "-O2"] {
        project.run(&format!("firthcc {level} -fverify -fsanitize=address a.c"));
        for lasting in [0, 1].into_iter().filter(|_| can_run(&project)) {
            let run = format!("ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return={lasting} ./a.out");
            project.run(&run);
            assert!(project.fail(&format!("{run} more")).contains("stack-buffer-overflow"), "{level}");
        }
    }
}
