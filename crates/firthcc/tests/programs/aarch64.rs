//! Cross-compiling for AArch64. The programs run under QEMU.

use crate::harness::Project;

pub const FIRTHCC: &str = "firthcc --target=aarch64-linux-gnu -fverify";
pub const GCC: &str = "aarch64-linux-gnu-gcc";
pub const QEMU: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

/// Those in `language/` that hold nothing of another processor's.
#[test]
fn the_language_tests_pass() {
    let plain = "across_calls aliasing builtins complex control effects exceptions functions idioms initializers \
        optimized second_returns vectorized vectors";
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
        ("void g(void); void f(long x) { if (x & 256) g(); }", "tb"),
        ("void f(char *p) { while (*p) *p++ = 1; }", "cbnz"),
        (
            "void f(int *restrict a, int *restrict b) { for (int i = 0; i < 4; i++) a[i] *= b[i]; }",
            "ldr ldr mul str ret",
        ),
    ];
    for (source, expected) in cases {
        let found = instructions("", source);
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
    for flag in ["-mavx2", "-fcf-protection", "-mbig-endian", "-mstrict-align"] {
        assert!(
            project.fail(&format!("{FIRTHCC} {flag} a.c")).contains("not supported for aarch64-linux-gnu"),
            "{flag}"
        );
    }
}

#[test]
fn short_and_extra_wide_vectors_agree_with_gcc() {
    let project = Project::with(&["vector_lengths.c"]);
    let expected = project.run(&format!("{GCC} -w -O1 vector_lengths.c && {QEMU} a.out"));
    project.run(&format!("{GCC} -w -O1 -DCALLEE -c vector_lengths.c -o callee.o"));
    for flags in ["-O0", "-O2 -g", "-O2 -DCALLER callee.o"] {
        assert_eq!(project.run(&format!("{FIRTHCC} -w {flags} vector_lengths.c && {QEMU} a.out")), expected, "{flags}");
    }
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
