//! The system's unwinder passes through our frames, and runs their cleanups.

use crate::harness::Project;

#[test]
fn the_unwinder_passes_every_shape_of_frame() {
    let project = Project::with(&["unwind.c"]);
    for flags in ["-O0", "-O2", "-O2 -fno-omit-frame-pointer", "-O2 -fstack-clash-protection -fstack-protector-strong"]
    {
        for build in ["-c unwind.c", "-S unwind.c && as unwind.s -o unwind.o"] {
            let found = project.run(&format!("firthcc {flags} {build} && firthcc -rdynamic unwind.o -o a && ./a"));
            assert_eq!(found, "walk saves_registers returns_early over_aligned allocates main \n", "{flags} {build}");
        }
    }
}

#[test]
fn cleanups_run_when_a_thread_is_unwound() {
    let project = Project::with(&["unwound.c"]);
    for build in [
        "-O0 -g unwound.c",
        "-O2 -static -fno-omit-frame-pointer -ffunction-sections -Wl,--gc-sections unwound.c",
        "-O2 -fPIC -S unwound.c && firthcc unwound.s",
    ] {
        let order = project.run(&format!("firthcc -fexceptions -fverify {build} && ./a.out"));
        assert_eq!(order, "-+abc\ninner outer\nrvbw\nso\n1o\n", "{build}");
    }
}

#[test]
fn cleanups_run_when_a_cxx_exception_passes() {
    let project = Project::new();
    project.write(
        "middle.c",
        "static void add(int **sum) { **sum += 40; }\n\
         void middle(int *sum, void (*call)(void)) { __attribute__((cleanup(add))) int *guard = sum; call(); }\n",
    );
    project.write(
        "main.cc",
        "extern \"C\" void middle(int *, void (*)());\n\
         int main() { int sum = 0; try { middle(&sum, [] { throw 2; }); } catch (int n) { return sum + n; } }\n",
    );
    project.run("firthcc -O2 -fexceptions -fPIC -shared middle.c -o libmiddle.so && g++ main.cc ./libmiddle.so");
    assert_eq!(project.run("./a.out; echo $?"), "42\n");
}

#[test]
fn builtin_jumps_cross_between_compilers() {
    let project = Project::with_files(&[
        ("leave.c", "void leave(void **words) { __builtin_longjmp(words, 1); }"),
        (
            "main.c",
            "void leave(void **), *w[5]; int main(void) { if (__builtin_setjmp(w)) return 0; leave(w); return 1; }",
        ),
    ]);
    for flags in ["-O2", "-O0 -fcf-protection"] {
        for (first, second) in [("gcc", "firthcc"), ("firthcc", "gcc")] {
            project.run(&format!("{first} {flags} -c leave.c && {second} {flags} main.c leave.o && ./a.out"));
        }
    }
}

#[test]
fn a_function_that_calls_setjmp_is_optimized() {
    let source = "#include <setjmp.h>\njmp_buf place; void missing(void); static int has(void) { return 0; }
        int sum(int *a) { if (setjmp(place)) return 0; if (has()) missing();
                          int total = 0; for (int i = 0; i < 1024; i++) total += a[i]; return total; }";
    let assembly = Project::with_files(&[("a.c", source)]).run("firthcc -O2 -S a.c -o -");
    assert!(assembly.contains("paddd") && !assembly.contains("missing"), "{assembly}");
}

#[test]
fn handlers_run_when_a_thread_is_cancelled_between_calls() {
    let project = Project::with(&["cancelled.c"]);
    for flags in ["-O0", "-O2", "-Os -g -fcf-protection"] {
        assert_eq!(
            project.run(&format!("firthcc -fexceptions {flags} cancelled.c && ./a.out")),
            "inner outer\n",
            "{flags}"
        );
    }
}

#[test]
fn cleanups_see_the_right_values_whichever_call_throws() {
    let project = Project::with(&["thrown_through.c"]);
    project.write(
        "main.cc",
        r#"#include <cfenv>
        #include <cstdio>
        static int left;
        extern "C" int maybe_throw() { if (!left--) throw 1; return 1; }
        extern "C" long run(long, int (*)());
        int main() {
            for (int turn = 0; turn < 18; turn++) {
                left = turn;
                try { printf("= %ld\n", run(5, maybe_throw)); } catch (int) { printf("%d\n", fetestexcept(FE_INVALID)); }
            }
        }"#,
    );
    let expected = project.run("g++ -c main.cc && gcc -fexceptions thrown_through.c main.o -lstdc++ -lm && ./a.out");
    for flags in ["-O0 -g", "-O2 -g -fstack-protector-all", "-O3 -fno-plt -fPIC", "-O2 --coverage"] {
        let build = format!("firthcc -fexceptions -fverify {flags} thrown_through.c main.o -lstdc++ -lm");
        assert_eq!(project.run(&format!("{build} && ./a.out")), expected, "{flags}");
    }
}

#[test]
fn cleanups_need_no_more_than_the_c_library_has_for_itself() {
    let source = "void drop(int *), work(void); void f(void) { int held __attribute__((cleanup(drop))) = 0; work(); }";
    let needs = Project::with_files(&[("a.c", source)]).words("firthcc -O2 -fexceptions -c a.c && nm -uj a.o");
    assert_eq!(needs, "_Unwind_Resume __gcc_personality_v0 drop work");
}
