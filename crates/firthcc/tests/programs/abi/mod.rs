//! Calls between GCC's code and ours, in both directions. `FIRTH_SEEDS=2..50` tries other random signatures.

mod generate;

use firth_ir::random::seeds;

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
