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
    for flags in ["-O0 -g", "-O2 -fPIC", "-Os -fno-pie -static", hardened] {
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
    assert!(project.fail(&format!("{FIRTHCC} -include arm_neon.h a.c")).contains("Firth has no <arm_neon.h>"));
    for flag in ["-mavx2", "-pg", "-mbig-endian", "-mcmodel=large"] {
        assert!(
            project.fail(&format!("{FIRTHCC} {flag} a.c")).contains("not supported for aarch64-linux-gnu"),
            "{flag}"
        );
    }
}
