//! The x86 intrinsics.

mod generate;

use std::io::Write;

use crate::harness::Project;

const GCC: &str = "gcc -O1 -w -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -madx -maes -mpclmul -msha";

#[test]
fn intrinsics_agree_with_gcc() {
    let project = Project::new();
    if !is_x86_feature_detected!("avx2") || !is_x86_feature_detected!("adx") {
        // The test runner would hide what `eprintln!` says in a test that passes.
        return std::io::stderr().write_all(b"skipped: the intrinsics need a processor with AVX2 and ADX\n").unwrap();
    }
    project.write("check.c", &generate::program(&project, is_x86_feature_detected!("sha")));
    let expected = project.run(&format!("{GCC} check.c && ./a.out"));
    assert!(expected.lines().count() > 850);
    // With an `as` that fails, this also shows that Firth assembles them all itself.
    project.run("ln -s /bin/false as");
    for level in ["-O0", "-O2", "-O2 -march=x86-64-v3"] {
        let found = project.run(&format!("firthcc -w -B. {level} check.c && ./a.out"));
        let wrong: Vec<&str> =
            expected.lines().zip(found.lines()).filter(|(a, b)| a != b).map(|(line, _)| line).collect();
        assert!(wrong.is_empty() && found.len() == expected.len(), "at {level}: {wrong:?}");
    }
}

#[test]
fn an_intrinsic_needs_its_extension_and_its_constant() {
    let project = Project::new();
    for (call, message) in [
        ("_mm_shuffle_epi8(a, a)", "'pshufb' needs -mssse3"),
        ("_mm_shuffle_epi32(a, n)", "the last operand of 'pshufd' must be a constant"),
        ("(__m128i)_mm_cmp_ps((__m128)a, (__m128)a, _CMP_GE_OQ)", "'cmpps' needs -mavx"),
        ("__builtin_firth_x86(\"paddd\", (__m128i *)0, a)", "'paddd' cannot take these operands"),
        ("__builtin_firth_x86(\"ret\", (__m128i *)0, a)", "cannot take these arguments"),
    ] {
        project.write("a.c", &format!("#include <immintrin.h>\n__m128i f(__m128i a, int n) {{ return {call}; }}"));
        let errors = project.fail("firthcc -O1 -c a.c");
        assert!(errors.starts_with("a.c:2:") && errors.contains(message), "{errors}");
    }
}

#[test]
fn a_programs_macros_leave_the_intrinsics_alone() {
    let letters: String = ('a'..='z').chain('A'..='Z').map(|letter| format!("#define {letter} @\n")).collect();
    let body = "__m256i mix(__m256i lanes) { return _mm256_shuffle_epi32(_mm256_abs_epi8(lanes), 1); }";
    let project = Project::with_files(&[("a.c", &format!("{letters}#include <immintrin.h>\n{body}\n"))]);
    assert!(project.run("firthcc -O2 -mavx2 -S a.c -o -").contains("vpshufd"));
}

#[test]
fn a_load_of_one_lane_sees_a_store_of_any_type() {
    for load in
        ["_mm_load_ss", "_mm_load1_ps", "_mm256_broadcast_ss", "_mm_load_sd", "_mm_loaddup_pd", "_mm256_broadcast_sd"]
    {
        let source = format!(
            "#include <immintrin.h>\n\
             double f(short *to, void *from) {{ double old = {load}(from)[0]; *to = 7; return old - {load}(from)[0]; }}"
        );
        let ir = Project::with_files(&[("a.c", &source)]).run("firthcc -O2 -mavx --emit-ir a.c -o -");
        assert_eq!(ir.matches("= load f").count(), 2, "{load}\n{ir}");
    }
}

#[test]
fn zeroall_clears_whole_registers() {
    let project = Project::with_files(&[("a.c", "#include <immintrin.h>\nvoid wipe(void) { _mm256_zeroall(); }")]);
    assert!(project.run("firthcc -O2 -mavx -c a.c && objdump -d a.o").contains("vzeroall"));
}
