//! Calls between GCC's code and ours, in both directions. `FIRTH_SEEDS=2..50` tries other random signatures.

mod generate;

use firth_ir::random::seeds;

use crate::aarch64::{FIRTHCC, GCC, QEMU};
use crate::harness::Project;

#[test]
fn calls_cross_between_gcc_and_firth() {
    for seed in seeds(0..2) {
        let flags = if seed % 2 == 1 && is_x86_feature_detected!("avx") { "-w -mavx" } else { "-w" };
        let project = Project::new();
        project.write("abi.c", &generate::program(seed));
        project.run(&format!("gcc {flags} -Wno-psabi -Wno-packed-bitfield-compat -c abi.c -DCALLER -o gcc_caller.o"));
        project.run(&format!("gcc {flags} -Wno-psabi -Wno-packed-bitfield-compat -c abi.c -o gcc_callee.o"));
        for level in ["-O0", "-O2"] {
            for (ours, theirs) in [("-DCALLER", "gcc_callee.o"), ("-DCALLEE", "gcc_caller.o")] {
                project.run(&format!("firthcc {flags} -fverify {level} {ours} abi.c {theirs} -o abi"));
                assert_eq!(project.run("./abi"), "0 failures\n", "seed {seed}, {level} {ours}");
            }
        }
    }
}

#[test]
fn calls_cross_between_gcc_and_firth_on_aarch64() {
    for seed in seeds(0..2) {
        // After an ellipsis, GCC passes a vector of one `float` where its own `va_arg` does not look.
        let program = generate::program(seed).replace("typedef float v1sf", "typedef int v1sf");
        let project = Project::with_files(&[("abi.c", &program)]);
        project.run(&format!(
            "{GCC} -w -Wno-psabi -c abi.c -DCALLER -o gcc_caller.o && {GCC} -w -Wno-psabi -c abi.c -o gcc_callee.o"
        ));
        for level in ["-O0", "-O2"] {
            for (ours, theirs) in [("-DCALLER", "gcc_callee.o"), ("-DCALLEE", "gcc_caller.o")] {
                let output = project.run(&format!("{FIRTHCC} -w {level} {ours} abi.c {theirs} && {QEMU} a.out"));
                assert_eq!(output, "0 failures\n", "seed {seed}, {level} {ours}");
            }
        }
    }
}

/// Each passes in a way that follows only from the order in which the ABI merges classes, or from a habit of GCC's.
#[test]
fn odd_unions_pass_as_in_gcc() {
    let unions = [
        "double d; int : 0;",
        "struct __attribute__((packed)) { char c; int none[0]; };",
        "struct { float f; char none[0]; };",
        "struct { short s; union { long : 29; char c; } misaligned; };",
        "struct __attribute__((packed)) { short s; char c; } later_misaligned[2];",
        "struct __attribute__((packed)) { char c; char __attribute__((vector_size(4))) misaligned; };",
        "struct { char c; struct { unsigned : 32; char d; } misaligned; };",
        "struct __attribute__((packed)) { char c; struct { long whole : 16; } misaligned; };",
        "struct { char c; struct __attribute__((packed)) { int never_whole : 32; } inner; };",
        "float f; union { long double x; __int128 i; };",
        "long l[2]; union { long double x; double d[2]; };",
        "long double x; struct { float f; int i; long l; };",
        "long l[2]; union { long double x; int i; };",
    ];
    let project = Project::new();
    for members in unions {
        let ty = format!("union u {{ {members} }}; int take(union u, int);");
        project.write("callee.c", &format!("{ty} int take(union u u, int n) {{ return *(char *)&u + n; }}"));
        project
            .write("caller.c", &format!("{ty} union u u; int main() {{ *(char *)&u = 5; return take(u, 7) != 12; }}"));
        project.run("gcc -Wno-psabi -c callee.c && firthcc -O2 caller.c callee.o -o a && ./a");
    }
}

#[test]
fn an_ms_abi_function_preserves_what_its_callers_expect() {
    let callee = "int printf(const char *, ...); __attribute__((ms_abi)) void noisy(double x) { printf(\"%.0f\", x); \
        __asm__ volatile(\"pxor %%xmm6, %%xmm6; pxor %%xmm15, %%xmm15\" ::: \"xmm6\", \"xmm15\"); }";
    let caller = r#"__attribute__((ms_abi)) void noisy(double); int main(void) {
        register long a __asm__("rsi") = 1, b __asm__("rdi") = 2;
        register double x __asm__("xmm6") = 3, y __asm__("xmm15") = 4;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+x"(x), "+x"(y));
        noisy(7);
        __asm__ volatile("" : "+r"(a), "+r"(b), "+x"(x), "+x"(y));
        return a + b + x + y != 10; }"#;
    let project = Project::with_files(&[("callee.c", callee), ("caller.c", caller)]);
    for level in ["-O0", "-O2"] {
        assert_eq!(project.run(&format!("gcc -O2 -c caller.c && firthcc {level} callee.c caller.o && ./a.out")), "7");
    }
}

#[test]
fn a_packed_wide_vector_is_not_aligned_on_the_stack() {
    let ty = "struct __attribute__((packed)) s { long v __attribute__((vector_size(32))); };
        long take(long, long, long, long, long, long, long, ...);";
    let callee = "long take(long a, long b, long c, long d, long e, long f, long g, ...) {
        __builtin_va_list list; __builtin_va_start(list, g); return __builtin_va_arg(list, struct s).v[1]; }";
    let caller = "int main(void) { return take(0, 0, 0, 0, 0, 0, 0, (struct s){{1, 2, 3, 4}}) != 2; }";
    let project = Project::with_files(&[("s.h", ty), ("callee.c", callee), ("caller.c", caller)]);
    project.run("gcc -Wno-psabi -include s.h -c callee.c && firthcc -include s.h caller.c callee.o && ./a.out");
}

/// Passes and returns values of these types between our code and that of `other`, once the registers are all taken too.
fn cross(other: &str, types: &[(&str, &str)]) {
    let (mut callee, mut caller, mut checks) = (String::new(), String::new(), String::new());
    for (number, (ty, value)) in types.iter().enumerate() {
        let parameters = (0..10).map(|index| format!("t{number} p{index}")).collect::<Vec<_>>().join(", ");
        let declaration = format!("typedef {ty} t{number}; t{number} f{number}(int pick, {parameters})");
        callee += &format!("{declaration} {{ return pick ? p9 : p1; }}\n");
        caller += &format!("{declaration}; static t{number} v{number} = {value}, z{number};\n");
        for (pick, place) in [(0, 1), (1, 9)] {
            let argument = |index| format!("{}{number}", if index == place { "v" } else { "z" });
            let arguments = (0..10).map(argument).collect::<Vec<_>>().join(", ");
            checks += &format!("{{ t{number} r = f{number}({pick}, {arguments});");
            checks += &format!("if (__builtin_memcmp(&r, &v{number}, sizeof r)) return {number} + 1; }}\n");
        }
    }
    caller += &format!("int main(void) {{ {checks} }}");
    let project = Project::with_files(&[("callee.c", &callee), ("caller.c", &caller)]);
    for (theirs, ours) in [("callee", "caller"), ("caller", "callee")] {
        project.run(&format!("{other} -O1 -c {theirs}.c"));
        for level in ["-O0", "-O2"] {
            project.run(&format!("firthcc -fverify {level} {ours}.c {theirs}.o && ./a.out"));
        }
    }
}

#[test]
fn half_floats_pass_as_in_gcc() {
    let types = [
        ("_Float16", "1.5"),
        ("_Complex _Float16", "2 + 3.0if"),
        ("struct { _Float16 h[3]; }", "{{1, 2, 3}}"),
        ("struct { _Float16 h[5]; }", "{{1, 2, 3, 4, 5}}"),
        ("struct { _Float16 h; short s; }", "{1, 2}"),
        ("struct { float f; _Float16 h[2]; long l; }", "{1, {2, 3}, 4}"),
    ];
    cross("gcc", &types);
}
