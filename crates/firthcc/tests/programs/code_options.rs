//! The flags and attributes that say what shape the code must have.

use crate::harness::Project;

/// Whether the assembly text of `source` holds `text`.
fn holds(source: &str, flags: &str, text: &str) -> bool {
    let project = Project::new();
    project.write("a.c", source);
    project.run(&format!("firthcc -O2 -fverify -S -o - a.c {flags}")).contains(text)
}

/// Checks that `text` is there by default, and that each flag, `optimize` attribute and pragma of the option removes it.
fn is_forbidden_by(option: &str, source: &str, text: &str) {
    assert!(holds(source, "-DWISH=", text), "{option}");
    assert!(!holds(source, &format!("-DWISH= -f{option}"), text), "{option}");
    assert!(!holds(source, &format!("'-DWISH=__attribute__((optimize(\"{option}\")))'"), text), "{option}");
    let pragma = format!("#pragma GCC push_options\n#pragma GCC optimize(\"{option}\")\n");
    assert!(!holds(&format!("{pragma}{source}"), "-DWISH=", text), "{option}");
    assert!(holds(&format!("{pragma}#pragma GCC pop_options\n{source}"), "-DWISH=", text), "{option}");
}

#[test]
fn jump_tables_can_be_forbidden() {
    let cases: String = (0..8).map(|n| format!("case {n}: call({n}, {}); break;", n * n)).collect();
    let source = format!("int call(int, int);\nWISH int f(int n) {{ switch (n) {{ {cases} }} return 0; }}");
    is_forbidden_by("no-jump-tables", &source, "*%");
}

#[test]
fn tail_calls_can_be_forbidden() {
    is_forbidden_by("no-optimize-sibling-calls", "int g(int);\nWISH int f(int n) { return g(n + 1); }", "jmp");
    let recursive = "void g(void);\nint f(int n) { g(); return n ? f(n - 1) : 0; }";
    assert!(!holds(recursive, "", "call\tf") && holds(recursive, "-fno-optimize-sibling-calls", "call\tf"));
}

#[test]
fn loops_can_be_kept_from_becoming_calls() {
    let source = "WISH void f(char *p, long n) { for (long i = 0; i < n; i++) p[i] = 0; }";
    is_forbidden_by("no-tree-loop-distribute-patterns", source, "memset");
    for flag in ["-ffreestanding", "-fno-builtin-memset"] {
        assert!(!holds(source, &format!("-DWISH= {flag}"), "memset"), "{flag}");
    }
}

#[test]
fn attributes_decide_on_the_canary() {
    let source = "void g(char *);\n__attribute__((WISH)) void f(void) { char a[9]; g(a); }";
    assert!(holds(source, "-fstack-protector-all -DWISH=", "__stack_chk_fail"));
    assert!(!holds(source, "-fstack-protector-all -DWISH=no_stack_protector", "__stack_chk_fail"));
    assert!(holds(source, "-DWISH=stack_protect", "__stack_chk_fail"));
}

#[test]
fn flatten_inlines_every_level() {
    let calls = "g(1); g(2); g(3); g(4); g(5); g(6); g(7); g(8); g(9);";
    let source = format!(
        "void g(int);\nstatic void lowest(void) {{ {calls} }}\nstatic void low(void) {{ {calls} lowest(); lowest(); }}\n\
         static void lower(void) {{ {calls} low(); low(); }}\nstatic int again(int n) {{ g(n); return n ? again(n - 1) ^ again(n - 2) : 1; }}\n\
         __attribute__((WISH)) int f(void) {{ lower(); lower(); return again(9); }}"
    );
    assert!(holds(&source, "-DWISH=", "call\tlow") && !holds(&source, "-DWISH=flatten", "call\tlow"));
}

#[test]
fn placement_follows_the_flags() {
    let project = Project::new();
    project.write("a.c", "void f(void) {}\nvoid g(void) {}\nint set = 0, unset;\n");
    let symbols = project.run("firthcc -falign-functions=64 -fno-zero-initialized-in-bss -c a.c && nm -P a.o");
    for entry in ["g T 40 ", "set D ", "unset B "] {
        assert!(symbols.lines().any(|line| line.starts_with(entry)), "{symbols}");
    }
}

#[test]
fn taking_back_a_part_of_fast_math_takes_back_all() {
    let source = "#ifdef __FAST_MATH__\nint fast;\n#endif\n";
    assert!(holds(source, "-ffast-math", "fast") && !holds(source, "-ffast-math -fno-finite-math-only", "fast"));
}

#[test]
fn an_option_that_cannot_be_honoured_for_one_function_is_refused() {
    let project = Project::new();
    project.write("a.c", "__attribute__((optimize(\"O3\", \"short-enums\"))) int f(int n) { return n + 1; }\n");
    assert!(project.fail("firthcc -c a.c").contains("the option 'short-enums' cannot"));
}

#[test]
fn a_function_has_its_own_level() {
    let source = "#include <string.h>\n#include <emmintrin.h>
        static char never_read[8];
        WISH static void wipe(char *key, int n) { memset(key, 0, 32); never_read[n] = 1; _mm_storeu_si128((void *)key, _mm_set1_epi8(0)); }
        void use(char *);
        void work(void) { char key[32]; use(key); wipe(key, 3); }";
    assert!(!holds(source, "-DWISH=", "wipe") && !holds(source, "-DWISH=", "never_read"));
    for level in ["0", "\"O0\"", "\"-O0\""] {
        let flags = format!("-g -fverify -D_FORTIFY_SOURCE=2 '-DWISH=__attribute__((optimize({level})))'");
        assert!(holds(source, &flags, "call\twipe") && holds(source, &flags, "never_read"), "{level}");
    }
    let sum = "WISH int f(int *a) { int s = 0; for (int i = 0; i < 1024; i++) s += a[i]; return s; }";
    assert!(
        !holds(sum, "-O0 -DWISH=", "paddd") && holds(sum, "-O0 '-DWISH=__attribute__((optimize(\"O3\")))'", "paddd")
    );
    assert!(!holds(sum, "'-DWISH=__attribute__((optimize(\"no-tree-vectorize\")))'", "paddd"));
}

#[test]
fn a_function_keeps_its_options_when_it_is_inlined() {
    let fused = "WISH static double g(double a, double c) { return a * a + c; } double f(double a) { return g(a, 1); }";
    let flags = "-mfma -ffp-contract=fast";
    assert!(holds(fused, &format!("{flags} -DWISH="), "vfmadd"));
    assert!(!holds(fused, &format!("{flags} '-DWISH=__attribute__((optimize(\"fp-contract=off\")))'"), "vfmadd"));
    let tested = "void null(void); WISH static int g(int *p) { int x = *p; if (!p) null(); return x; } int f(int *p) { return g(p); }";
    assert!(!holds(tested, "-DWISH=", "null"));
    assert!(holds(tested, "'-DWISH=__attribute__((optimize(\"no-delete-null-pointer-checks\")))'", "null"));
}

#[test]
fn a_pragma_says_how_far_to_unroll() {
    let calls = |pragma: &str, bound: &str| {
        let source = format!("void g(int); void f(int n) {{\n{pragma}\nfor (int i = 0; i < {bound}; i++) g(i); }}");
        let project = Project::with_files(&[("a.c", &source)]);
        project.run("firthcc -O2 --emit-ir -fdisable-pass=unroll-loops,unroll-partially a.c -o a.fir");
        project.run("firth compile -O2 -S a.fir -o -").matches("\tg").count()
    };
    assert_eq!(calls("", "40"), 1);
    assert_eq!(calls("#pragma GCC unroll 40", "40"), 40);
    assert_eq!(calls("#pragma GCC unroll 8", "n"), 8 + 1);
    assert_eq!(calls("enum { N = 2 };\n#pragma GCC unroll (N * sizeof(short))", "n"), 4 + 1);
    assert_eq!([calls("", "2"), calls("#pragma GCC unroll 1", "2")], [2, 1]);
}

#[test]
fn a_dump_never_changes_the_code() {
    let project = Project::with(&["instructions.c"]);
    let plain = project.run("firthcc -O2 -S instructions.c -o -");
    assert_eq!(
        project.run("firthcc -O2 -fdump-ir-after=parallelize-memory -S instructions.c >dump 2>&1; cat instructions.s"),
        plain
    );
    assert!(project.run("cat dump").contains("initial_memory"));
}

#[test]
fn a_library_that_is_not_interposed_calls_and_inlines_its_own_functions() {
    let source = "int small(void) { return 1; }
        __attribute__((noinline)) int large(int n) { static int total; return total += n; }
        __attribute__((weak)) int weak(void) { return 100; }
        int all(void) { return small() + large(10) + weak(); }";
    let main = "int small(void) { return 2; } int large(int n) { return 20; } int weak(void) { return 200; }
        int all(void), printf(const char *, ...); int main(void) { printf(\"%d\", all()); }";
    let project = Project::with_files(&[("a.c", source), ("main.c", main)]);
    let run = |flags: &str| {
        let build = format!(
            "firthcc -fPIC -S {flags} a.c && firthcc -shared a.s -o text.so && firthcc -fPIC -shared {flags} a.c -o a.so"
        );
        project.run(&format!("{build} && firthcc main.c ./a.so && ./a.out && firthcc main.c ./text.so && ./a.out"))
    };
    assert_eq!(run("-O2"), "222222");
    assert_eq!(run("-O2 -fno-semantic-interposition"), "211211");
    assert_eq!(run("-O0 -fno-semantic-interposition"), "211211");
}

#[test]
fn a_whole_program_exports_only_what_is_marked() {
    let source = "int count; int helper(void) { return count++; } int main(void) { return helper(); }
        __attribute__((externally_visible)) int shown; __attribute__((used)) void kept(void) {}";
    let project = Project::with_files(&[("a.c", source)]);
    assert_eq!(project.words("firthcc -O2 -fwhole-program -c a.c && nm -gj a.o"), "kept main shown");
}

#[test]
fn thread_locals_can_be_found_through_descriptors() {
    let library = "__thread int count = 40; static __thread int step = 2; int next(void) { return count += step++; }";
    let main =
        "extern __thread int count; int next(void); int main(void) { next(); return next() != 45 || count != 45; }";
    let project = Project::with_files(&[("a.c", library), ("main.c", main)]);
    for way in ["-c a.c", "-S a.c && as a.s -o a.o"] {
        let relocations = project.run(&format!("firthcc -O2 -fPIC -mtls-dialect=gnu2 {way} && readelf -rW a.o"));
        assert!(relocations.contains("TLSDESC_CALL") && !relocations.contains("__tls_get_addr"), "{relocations}");
        project.run("firthcc -shared a.o -o a.so && firthcc main.c ./a.so && ./a.out && firthcc main.c a.o && ./a.out");
    }
}

#[test]
fn an_alias_defines_a_function_that_has_an_inline_body() {
    let source = r#"extern inline __attribute__((gnu_inline, always_inline)) int twice(int x) { return x + x; }
        int real(int x) { return 2 * x; }
        int user(int x) { return twice(x); }
        extern int twice(int) __attribute__((weak, alias("real")));"#;
    let main = "int twice(int), user(int); int main(void) { return twice(2) + user(3) != 10; }";
    let project = Project::with_files(&[("a.c", source), ("main.c", main)]);
    project.run("firthcc -O0 a.c main.c && ./a.out && firthcc -O2 -g a.c main.c && ./a.out");
}

#[test]
fn the_length_of_one_string_or_none_is_constant() {
    let source = r#"void not_constant(void);
        int main(int count, char **arguments) {
            const char *problem = count == 1 ? "no room" : 0, *either = count == 1 ? "four" : "three";
            if (!problem) return 1;
            unsigned long length = __builtin_strlen(problem);
            if (!__builtin_constant_p(length)) not_constant();
            return length != 7 || __builtin_strlen(either) != (count == 1 ? 4 : 5);
        }"#;
    Project::with_files(&[("a.c", source)]).run("firthcc -O2 a.c && ./a.out");
}
