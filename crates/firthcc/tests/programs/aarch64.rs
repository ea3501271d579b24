//! Cross-compiling for AArch64. The programs run under QEMU.

use crate::harness::Project;

pub const FIRTHCC: &str = "firthcc --target=aarch64-linux-gnu -fverify";
pub const GCC: &str = "aarch64-linux-gnu-gcc";
pub const QEMU: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

/// Those in `language/` that hold nothing of another processor's.
#[test]
fn the_language_tests_pass() {
    let plain = "across_calls aliasing builtins complex control effects exceptions functions idioms initializers \
        half jumps_out math_functions nested optimized second_returns storage_order vectorized vectors";
    let others = [
        ("arithmetic", "-fsigned-char"),
        ("c23", "-std=gnu23"),
        ("c89", "-std=c89"),
        ("corners", "-std=c11"),
        ("definitions", "-std=gnu23"),
    ];
    for (name, flags) in plain.split(' ').map(|name| (name, "")).chain(others) {
        let source = format!("{}/tests/programs/language/{name}.c", env!("CARGO_MANIFEST_DIR"));
        for level in ["-O0", "-O2"] {
            assert_eq!(
                Project::new().run(&format!("{FIRTHCC} -w {level} {flags} '{source}' -lm && {QEMU} a.out")),
                "",
                "{name}"
            );
        }
    }
}

#[test]
fn what_is_peculiar_to_the_target_works_in_objects_and_in_text() {
    let project = Project::with(&["aarch64.c"]);
    let hardened =
        "-O2 -g -march=armv8.1-a -mbranch-protection=standard -fstack-protector-all -fstack-clash-protection";
    for flags in ["-O0 -g", "-O2 -fPIC", "-Os -fno-pie -static", "-O2 -fno-pie -no-pie -mcmodel=large", hardened] {
        for build in [format!("{FIRTHCC} {flags} aarch64.c"), format!("{FIRTHCC} {flags} -DASM aarch64.c")] {
            assert_eq!(project.run(&format!("{build} -fexceptions && {QEMU} a.out")), "", "{build}");
        }
    }
    project.run(&format!("{FIRTHCC} -O2 -fPIC -shared -Dmain=start aarch64.c -o liba.so"));
    project.write("main.c", "int start(void); int main(void) { return start(); }");
    assert_eq!(project.run(&format!("{FIRTHCC} main.c ./liba.so && {QEMU} a.out")), "");
}

fn instructions(flags: &str, source: &str) -> String {
    let text = Project::with_files(&[("a.c", source)]).run(&format!("{FIRTHCC} -O2 {flags} -S a.c -o -"));
    let names = text
        .lines()
        .filter_map(|line| line.strip_prefix('\t')?.split('\t').next())
        .filter(|name| !name.starts_with('.'));
    names.collect::<Vec<_>>().join(" ")
}

/// An emulator on another processor hides a missing barrier, so these are compared with Arm's mapping.
#[test]
fn atomics_follow_the_published_mapping() {
    let add = |order| format!("__atomic_fetch_add(p, v, __ATOMIC_{order})");
    let cases = [
        ("", "__atomic_load_n(p, __ATOMIC_RELAXED)".to_owned(), "ldr"),
        ("", "__atomic_load_n(p, __ATOMIC_ACQUIRE)".to_owned(), "ldar"),
        ("", "__atomic_store_n(p, v, __ATOMIC_SEQ_CST)".to_owned(), "stlr"),
        ("", "__atomic_thread_fence(__ATOMIC_RELEASE)".to_owned(), "dmb"),
        ("", add("RELAXED"), "ldxr add stxr cbnz"),
        ("", add("ACQUIRE"), "ldaxr add stxr cbnz"),
        ("", add("RELEASE"), "ldxr add stlxr cbnz"),
        ("", add("SEQ_CST"), "ldaxr add stlxr cbnz"),
        ("", "__sync_fetch_and_add(p, v)".to_owned(), "ldaxr add stlxr cbnz dmb"),
        ("", "__sync_lock_test_and_set(p, v)".to_owned(), "ldaxr stxr cbnz dmb"),
        ("", "__sync_lock_release(p)".to_owned(), "stlr"),
        ("-march=armv8.1-a", "__sync_fetch_and_add(p, v)".to_owned(), "ldaddal"),
        ("-march=armv8.1-a", add("SEQ_CST"), "ldaddal"),
        ("-march=armv8-a+lse", "__atomic_exchange_n(p, v, __ATOMIC_RELAXED)".to_owned(), "swp"),
    ];
    for (flags, operation, expected) in cases {
        assert_eq!(
            instructions(flags, &format!("void f(int *p, int v) {{ {operation}; }}")),
            format!("{expected} ret"),
            "{operation}"
        );
    }
}

#[test]
fn the_code_uses_what_the_processor_has() {
    let cases = [
        ("long f(long a, long b, long c) { return a * b + c; }", "madd ret"),
        ("int f(int *p, int i) { return p[i]; }", "ldr ret"),
        ("long f(long *p) { return p[1] - p[2]; }", "ldp sub ret"),
        ("unsigned f(unsigned x) { return x >> 7 & 31; }", "ubfx ret"),
        ("int f(int a, int b) { return (a < 3) & (b == 5); }", "cmp ccmp cset ret"),
        ("int f(int *t, unsigned x) { return t[(unsigned char)(x >> 8)]; }", "^ubfx ldr ret"),
        ("char *f(char *p, unsigned n) { return p - n; }", "^sub ret"),
        ("int f(int a, int b) { return __builtin_abs(a - b); }", "subs csneg ret"),
        ("int f(int n, int a, int b) { return n + (a < b); }", "cmp csinc ret"),
        ("int f(long a, long b) { return a >> 3 < b; }", "^cmp cset ret"),
        ("long f(short a, int b) { return (long)a * b; }", "smull ret"),
        ("int f(char *p) { return p[0x20000]; }", "movz ldrb ret"),
        ("struct { int a, b; } s; int f(void) { return s.b; }", "adrp ldr ret"),
        ("void g(void); void f(int a, int b, int c) { if (a > b && c > 3) g(); }", "cmp ccmp b."),
        (
            "void f(char *a, char *b, char *end) { do a[0] = b[0], a[1] = b[1], a += 2, b += 2; while (a < end); }",
            "strb cmp",
        ),
        (
            "#include <arm_neon.h>\nfloat32x4_t f(float32x4_t a, float32x4_t b) { return vfmaq_laneq_f32(a, b, b, 3); }",
            "^fmla ret",
        ),
        ("void g(void); void f(long x) { if (x & 256) g(); }", "tb"),
        ("void f(char *p) { while (*p) *p++ = 1; }", "cbnz"),
        (
            "void f(int *restrict a, int *restrict b) { for (int i = 0; i < 4; i++) a[i] *= b[i]; }",
            "ldr ldr mul str ret",
        ),
    ];
    for (source, expected) in cases {
        let found = format!("^{}", instructions("", source));
        assert!(found.contains(expected), "{source}: {found}");
    }
}

/// The linker refuses an offset within a page that is no multiple of the access's size.
#[test]
fn a_misaligned_object_of_another_file_can_be_read() {
    let files = [
        ("a.c", "extern char bytes[]; int main(void) { return *(int *)bytes - 0x01010101; }"),
        ("b.s", ".data\n.balign 8\n.byte 0\n.globl bytes\nbytes: .fill 4, 1, 1\n"),
    ];
    Project::with_files(&files).run(&format!("{FIRTHCC} -O2 -fno-pie -no-pie a.c b.s && {QEMU} a.out"));
}

#[test]
fn a_branch_reaches_past_a_long_body() {
    let source = format!(
        "volatile int v; void f(int x) {{ for (; x & 4; x--) {{ {} }} }}
        int main(void) {{ f(5); f(0); return v - 12000; }}",
        "v++;".repeat(6000)
    );
    let project = Project::with_files(&[("a.c", &source)]);
    project.run(&format!("{FIRTHCC} -O1 -fno-inline a.c && {QEMU} a.out"));
    project.run(&format!("{FIRTHCC} -O1 -fno-inline -S a.c && {FIRTHCC} a.s && {QEMU} a.out"));
}

#[test]
fn the_driver_knows_the_target_by_flag_or_by_name() {
    let project = Project::with_files(&[("a.c", "int main(void) { return (char)-1 != 255; }")]);
    let by_name = "ln -s \"$(command -v firthcc)\" aarch64-linux-gnu-firthcc && ./aarch64-linux-gnu-firthcc";
    assert_eq!(project.run(&format!("{by_name} -dumpmachine")), "aarch64-linux-gnu\n");
    project.run(&format!("./aarch64-linux-gnu-firthcc --coverage a.c && {QEMU} a.out && test -s a.gcda"));
    assert!(project.fail("firthcc --target=sparc-linux a.c").contains("is not a target that Firth knows"));
    let without_headers = project.fail(&format!("{FIRTHCC} --sysroot=. -include stdio.h -c a.c"));
    assert!(without_headers.contains("libc6-dev-arm64-cross"), "{without_headers}");
    for flag in ["-mavx2", "-fcf-protection", "-mbig-endian", "-mstrict-align"] {
        assert!(
            project.fail(&format!("{FIRTHCC} {flag} a.c")).contains("not supported for aarch64-linux-gnu"),
            "{flag}"
        );
    }
}

/// Builds `source` with each set of flags, and expects what GCC's build prints. `callee.o` is GCC's half of it.
fn agrees_with_gcc_across_calls(source: &str, warnings: &str, builds: [&str; 3]) {
    let project = Project::with(&[source]);
    let expected = project.run(&format!("{GCC} {warnings} -O1 {source} && {QEMU} a.out"));
    project.run(&format!("{GCC} {warnings} -O1 -DCALLEE -c {source} -o callee.o"));
    for flags in builds {
        assert_eq!(project.run(&format!("{FIRTHCC} {warnings} {flags} {source} && {QEMU} a.out")), expected, "{flags}");
    }
}

#[test]
fn short_and_extra_wide_vectors_agree_with_gcc() {
    agrees_with_gcc_across_calls("vector_lengths.c", "-w", ["-O0", "-O2 -g", "-O2 -DCALLER callee.o"]);
}

#[test]
fn register_variables_trampolines_and_clones_work() {
    let source = r#"
        #include <arm_acle.h>
        register long counter __asm__("x27");
        register char *stack __asm__("sp");
        __attribute__((noinline)) static int apply(int (*f)(int), int x) { counter += 2; return f(x); }
        __attribute__((target_clones("crc+lse", "dotprod", "default"))) int bump(int *p) {
            return __atomic_add_fetch(p, 1, __ATOMIC_RELAXED);
        }
        __attribute__((target("+crc"))) unsigned sum(unsigned a) { return __crc32b(a, 1); }
        __attribute__((naked)) int seven(void) { __asm__("mov w0, #7; ret"); }
        int main(void) {
            long old = counter;
            int base = 40;
            int add(int x) { return base + x; }
            counter = 5;
            int good = apply(add, 2) == 42 && counter == 7 && bump(&base) == 41 && seven() == 7;
            counter = old;
            return !good || (char *)&base - stack > 200 || sum(0) != 0x77073096;
        }"#;
    let project = Project::with_files(&[("a.c", source)]);
    for level in ["-O0", "-O2 -mbranch-protection=pac-ret+leaf+bti"] {
        project.run(&format!("{FIRTHCC} {level} a.c && {QEMU} a.out && {QEMU} -cpu cortex-a53 a.out"));
    }
    assert!(project.run(&format!("{FIRTHCC} -O2 -S a.c -o -")).contains("ldadd"));
}

#[test]
fn entries_and_returns_follow_the_conventions() {
    let source = "int f(int a, int b) { return a + b; }";
    for (flags, expected) in [
        ("-fpatchable-function-entry=2 -mbranch-protection=bti", "hint nop nop add ret"),
        ("-fzero-call-used-regs=used-gpr-arg", "add movz ret"),
        ("-mbranch-protection=pac-ret+leaf", "hint add hint ret"),
    ] {
        assert_eq!(instructions(flags, source), expected, "{flags}");
    }
    let project = Project::with_files(&[(
        "a.c",
        "__attribute__((noipa)) int f(int a) { return a; } int main(int n) { return f(n) - f(1); }",
    )]);
    let guard = "-mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0 -mstack-protector-guard-offset=1200";
    let text = project.run(&format!("{FIRTHCC} -w -O2 -fstack-protector-all {guard} -S a.c -o -"));
    assert!(text.contains("sp_el0") && text.contains("#1200]") && !text.contains("__stack_chk_guard"), "{text}");
    project.run(&format!("{FIRTHCC} -w -O2 -pg -fpatchable-function-entry=3,1 a.c && {QEMU} a.out"));
    let calls = project.words("aarch64-linux-gnu-gprof -b -q a.out gmon.out");
    assert!(calls.contains("2/2 main"), "{calls}");
}

#[test]
fn code_that_never_ran_lies_apart() {
    let source = "#include <stdio.h>
        __attribute__((noipa)) int f(int x) {
            int sum = 0;
            for (int i = 0; i < x; i++) {
                if (i == 70) { for (int j = 0; j < x; j += 40) sum += printf(\"%d %d %d\\n\", i, j, sum * x); }
                sum += i;
            }
            return sum;
        }
        int main(int count, char **words) { printf(\"%d\\n\", f(50 * count)); }";
    let project = Project::with_files(&[("a.c", source)]);
    let expected = project.run(&format!("{FIRTHCC} a.c && {QEMU} a.out rare"));
    project.run(&format!("{FIRTHCC} -O2 -fprofile-generate a.c && {QEMU} a.out"));
    for flags in ["-g", "-save-temps"] {
        assert_eq!(project.run(&format!("{FIRTHCC} -O2 -fprofile-use {flags} a.c && {QEMU} a.out rare")), expected);
        assert!(project.run("aarch64-linux-gnu-nm a.out").contains("f.cold"));
    }
}

#[test]
fn gdb_sees_frames_and_values_through_the_stub_of_qemu() {
    let source = "struct pair { float a, b; }; int total = 7;
        __attribute__((noipa)) int leaf(int x, struct pair p) { return x + p.a + total; }
        __attribute__((noipa)) int middle(int n) {
            int kept = n * 3, squares[n];
            for (int i = 0; i < n; i++) squares[i] = i * i;
            return leaf(squares[n - 1], (struct pair){1.5, 2}) + kept;
        }
        int main(void) { return middle(5) != 39; }";
    let project = Project::with_files(&[("a.c", source)]);
    let commands =
        ["target remote stub", "break leaf", "continue", "bt", "up", "print kept", "print total", "continue"];
    let commands = commands.map(|command| format!("-ex '{command}'")).join(" ");
    for level in ["-O0", "-O2", "-O2 -mbranch-protection=standard"] {
        project.run(&format!("rm -f stub && {FIRTHCC} -g {level} -static a.c"));
        let stub = format!(
            "timeout 60 {QEMU} -cpu cortex-a72 -g stub a.out & timeout 60 sh -c 'until [ -S stub ]; do sleep 0.1; done'"
        );
        let seen = project.words(&format!("{stub}; gdb-multiarch -nx -batch {commands} a.out"));
        for part in ["leaf (x=16,", "in middle (n=", "in main () at a.c:8", "$1 = 15", "$2 = 7", "exited normally"] {
            assert!(seen.contains(part), "{level}: no '{part}' in {seen}");
        }
    }
}

#[test]
fn sanitizers_find_faults() {
    let source = "#include <stdlib.h>
        int table[4];
        int main(int count, char **words) {
            volatile char local[8], *heap = malloc(8);
            switch (count) {
                case 2: return local[count + 6];
                case 3: return heap[count + 5];
                case 4: return ((volatile int *)table)[count];
                case 5: return count + 0x7fffffff < 0;
            }
            return local[7] = heap[7] = table[3];
        }";
    let project = Project::with_files(&[("a.c", source)]);
    let run = format!("ASAN_OPTIONS=detect_leaks=0 {QEMU} a.out");
    project.run(&format!("{FIRTHCC} -O1 -g -fsanitize=address,undefined -fno-sanitize=bounds,object-size -fno-sanitize-recover=all a.c && {run}"));
    let faults = ["stack-buffer-overflow", "heap-buffer-overflow", "global-buffer-overflow", "signed integer overflow"];
    for (count, fault) in faults.iter().enumerate() {
        let report = project.fail(&format!("{run} {}", "word ".repeat(count + 1)));
        assert!(report.contains(fault), "{report}");
    }
}

#[test]
fn halves_travel_as_gcc_sends_them() {
    let source = "struct three { _Float16 a, b[2]; };
        struct three mix(_Float16 a, struct three b, struct three c, struct three d, _Float16 e, ...);
        #ifdef CALLEE
        struct three mix(_Float16 a, struct three b, struct three c, struct three d, _Float16 e, ...) {
            __builtin_va_list list;
            __builtin_va_start(list, e);
            return (struct three){a + b.b[1], c.a + d.b[0], e + __builtin_va_arg(list, struct three).b[1]};
        }
        #else
        int main(void) {
            struct three x = {1, 2, 3}, y = {4, 5, 6}, z = mix(0.5, x, y, x, 7, y);
            return z.a != 3.5 || z.b[0] != 6 || z.b[1] != 13;
        }
        #endif";
    let project = Project::with_files(&[("a.c", source)]);
    for (callee, caller) in [(GCC, FIRTHCC), (FIRTHCC, GCC)] {
        project.run(&format!("{callee} -O2 -DCALLEE -c a.c && {caller} -O2 a.c a.o && {QEMU} a.out"));
    }
}

#[test]
fn fp16_is_promoted_to_float() {
    let source = "#include <stdio.h>
        struct pair { __fp16 a, b; } table = {0.1, 2048};
        __attribute__((noipa)) __fp16 sum(__fp16 first, struct pair rest) { return first + rest.a + rest.b; }
        int main(int count) {
            __fp16 one = count, *at = &table.b;
            _Float16 other = one;
            *at += 3, one++;
            printf(\"%a %a %a %a %d \", one, *at + 1, sum(other, table), -table.a, !one);
            printf(\"%zu %zu %zu %zu\", sizeof one, sizeof(one + one), sizeof -one, sizeof(one * other));
            return _Generic(one, __fp16: 0, _Float16: 1);
        }";
    let project = Project::with_files(&[("a.c", source)]);
    let [ours, theirs] = [FIRTHCC, GCC].map(|compiler| project.run(&format!("{compiler} -O2 a.c && {QEMU} a.out")));
    assert_eq!(ours, theirs);
}

#[test]
fn vectors_of_halves_and_bf16_agree_with_gcc() {
    agrees_with_gcc_across_calls("half_vectors.c", "", ["-O0 -g", "-O2", "-O2 -DCALLER callee.o"]);
}

#[test]
fn bf16_is_only_for_storage() {
    let start = "typedef __bf16 V __attribute__((vector_size(8))); typedef short S __attribute__((vector_size(8)));
        void f(__bf16 a, __fp16 h, V v) {";
    let uses = ["a + a", "-a", "!a", "a++", "a = 1", "h = a", "(float)a", "(__bf16)h", "v * v", "-v", "(V){1}"];
    for wrong in uses.into_iter().chain(["__builtin_convertvector(v, S)", "__builtin_isnan(a)", "1 ? a : h"]) {
        let errors =
            Project::with_files(&[("a.c", &format!("{start} {wrong}; }}"))]).fail(&format!("{FIRTHCC} -c a.c"));
        assert!(errors.starts_with("a.c:2:"), "{wrong}: {errors}");
    }
}

#[test]
fn nothing_is_vectorized_without_vector_registers() {
    let source = "void f(int *restrict a, int *b) { for (int i = 0; i < 64; i++) a[i] += b[i]; }
        void g(long *restrict a, long *b) { a[0] = b[0] + 1, a[1] = b[1] + 1; }";
    let text = Project::with_files(&[("a.c", source)]).run(&format!("{FIRTHCC} -O2 -mgeneral-regs-only -S a.c -o -"));
    assert!(!text.contains("\tq") && !text.contains("\tv"), "{text}");
}
