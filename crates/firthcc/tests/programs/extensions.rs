//! Programs mean the same with each extension of the instruction set, and use only what they are allowed.

use crate::harness::Project;

#[test]
fn products_fuse_only_when_the_flags_allow() {
    let project = Project::new();
    project.write("a.c", "double f(double a, double b, double c) { return c - a * b; }");
    for (flags, fuses) in [
        ("-mfma", false),
        ("-mfma -ffp-contract=fast", true),
        ("-mfma -ffast-math", true),
        ("-mfma -ffast-math -ffp-contract=off", false),
        ("-mavx2 -ffp-contract=fast", false),
    ] {
        assert_eq!(project.run(&format!("firthcc -O2 {flags} -S a.c -o -")).contains("vfnmadd"), fuses, "{flags}");
    }
}

#[test]
fn wide_vectors_agree_with_gcc_in_every_instruction_set() {
    let project = Project::with(&["wide_vectors.c"]);
    let expected = project.run("gcc -w -Wno-psabi wide_vectors.c && ./a.out");
    let newer = ["-O2 -msse4.1", "-O2 -mavx", "-O0 -mavx2", "-O2 -mavx2"].into_iter();
    for flags in ["-O0", "-O2"].into_iter().chain(newer.filter(|_| is_x86_feature_detected!("avx2"))) {
        assert_eq!(project.run(&format!("firthcc {flags} -fverify wide_vectors.c && ./a.out")), expected, "{flags}");
    }
}

#[test]
fn rounding_instructions_agree_with_the_library() {
    let project = Project::new();
    project.write(
        "a.c",
        "#include <math.h>\n#include <stdio.h>\nint main(void) { for (volatile double x = -2.75; x < 3; x += .25)\n\
         printf(\"%a %a %a %a %a %a\\n\", floor(x), ceil(x), trunc(x), floorf(x), ceilf(x), truncf(x)); }",
    );
    let expected = project.run("firthcc -O2 a.c -lm && ./a.out");
    assert_eq!(project.run("firthcc -O2 -msse4.1 -fverify a.c && ./a.out"), expected);
}

#[test]
fn sync_builtins_on_16_bytes_need_no_library() {
    let project = Project::with(&["sync_pairs.c"]);
    for flags in ["-O0 -mcx16", "-O2 -march=x86-64-v2"] {
        assert_eq!(project.run(&format!("firthcc {flags} -fverify -pthread sync_pairs.c && ./a.out")), "111111\n");
    }
}

#[test]
fn cpu_supports_agrees_with_gcc() {
    let project = Project::new();
    let names = "sse2 ssse3 sse4.1 sse4.2 avx avx2 fma f16c bmi bmi2 lzcnt popcnt aes pclmul sha adx movbe rdrnd rdseed \
        sse4a xop avx512f avx512bw gfni vaes cmpxchg16b x86-64-v2 x86-64-v3 x86-64-v4";
    let prints: String = names.split(' ').map(|name| format!("SHOW(\"{name}\");")).collect();
    let show = "#define SHOW(name) __builtin_printf(name \" %d\\n\", !!__builtin_cpu_supports(name))";
    project.write("a.c", &format!("{show}\nint main(void) {{ {prints} }}"));
    assert_eq!(project.run("firthcc -O2 a.c && ./a.out"), project.run("gcc a.c && ./a.out"));
}

#[test]
fn microsofts_convention_has_variable_arguments() {
    let project = Project::with(&["microsoft_lists.c"]);
    project.run("gcc -DCALLERS -c microsoft_lists.c -o callers.o");
    for flags in ["-O0 callers.o", "-O2 callers.o", "-O2 -DCALLERS"] {
        let output = project.run(&format!("firthcc -fverify -DCALLEES {flags} microsoft_lists.c && ./a.out"));
        assert_eq!(output, "1063.5 10 60", "{flags}");
    }
    for (statement, expected) in [
        ("__builtin_va_list list; __builtin_va_start(list, n);", "this function's calling convention"),
        ("__builtin_va_list list; __builtin_ms_va_start(list, n);", "the other calling convention"),
    ] {
        project.write("bad.c", &format!("__attribute__((ms_abi)) void f(int n, ...) {{ {statement} }}"));
        assert!(project.fail("firthcc -c bad.c").contains(expected), "{statement}");
    }
}

#[test]
fn microsofts_convention_needs_no_vector_registers() {
    let source = "__attribute__((ms_abi)) long theirs(int, int, int, int, int, int);
        __attribute__((ms_abi)) long ours(int a, int b, int c, int d, int e) { return theirs(e, d, c, b, a, 6); }";
    let other = "__attribute__((ms_abi)) long ours(int, int, int, int, int);
        __attribute__((ms_abi)) long theirs(int a, int b, int c, int d, int e, int f) {
            return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
        }
        int main(void) { return ours(1, 2, 3, 4, 5) != 543216; }";
    let project = Project::with_files(&[("a.c", source), ("b.c", other)]);
    project.run("firthcc -O2 -fverify -mno-sse -c a.c && gcc a.o b.c && ./a.out");
}

#[test]
fn builtins_convert_between_floats_and_integers() {
    let source = r#"#include <immintrin.h>
        typedef int four __attribute__((vector_size(16)));
        int main(void) {
            volatile __m128d pair = {1.5, -2.75};
            __m128 singles = __builtin_ia32_cvtpd2ps(pair);
            four rounded = __builtin_ia32_cvtpd2dq(pair), cut = __builtin_ia32_cvttpd2dq(pair);
            __builtin_printf("%g %g %g ", singles[1], singles[2], __builtin_ia32_cvtps2pd(singles)[1]);
            __builtin_printf("%d %d %g ", rounded[1], cut[1], __builtin_ia32_cvtdq2pd(rounded)[0]);
            __builtin_printf("%g %g", __builtin_ia32_cvtsd2ss(singles, pair)[0], __builtin_ia32_cvtsi642sd(pair, 7)[0]);
        }"#;
    let output = Project::with_files(&[("a.c", source)]).run("firthcc -O2 a.c && ./a.out");
    assert_eq!(output, "-2.75 0 -2.75 -3 -2 2 1.5 7");
}
