//! The intrinsics, and first those of x86.

mod generate;
mod neon;

use crate::harness::Project;

/// The lines of `expected` that `found` does not have in their places.
fn wrong_lines<'a>(expected: &'a str, found: &str) -> Vec<&'a str> {
    let mut found = found.lines();
    expected.lines().filter(|&line| found.next() != Some(line)).collect()
}

#[test]
fn intrinsics_agree_with_gcc() {
    let project = Project::new();
    project.write("check.c", &generate::program(&project));
    let expected = project.run("gcc -O1 -w -ffp-contract=off check.c && ./a.out");
    assert!(expected.lines().count() > if is_x86_feature_detected!("avx512bw") { 4500 } else { 500 });
    // With an `as` that fails, the first two also show that Firth assembles them all itself.
    project.run("ln -s /bin/false as");
    for flags in ["-B. -O0", "-B. -O2 -fverify", "-O2 -march=native -save-temps"] {
        let found = project.run(&format!("firthcc -w {flags} check.c && ./a.out"));
        assert_eq!(wrong_lines(&expected, &found), [""; 0], "with {flags}");
    }
}

/// Vectors of 8 and 64 bytes in every role, and more vectors and masks than there are registers.
#[test]
fn programs_with_short_and_extra_wide_vectors_agree_with_gcc() {
    let project = Project::with_files(&[("a.c", include_str!("../sources/vector_lengths.c"))]);
    let has_evex = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vl");
    for set in &["", "-mavx512f", "-march=x86-64-v4"][..if has_evex { 3 } else { 1 }] {
        let expected = project.run(&format!("gcc -w -O1 {set} a.c && ./a.out"));
        project.run(&format!("gcc -w -O1 {set} -DCALLEE -c a.c -o callee.o"));
        for flags in ["-O0", "-O2 -fverify -g", "-O2 -DCALLER callee.o"] {
            assert_eq!(project.run(&format!("firthcc -w {set} {flags} a.c && ./a.out")), expected, "{set} {flags}");
        }
    }
}

#[test]
fn a_mask_stays_in_its_register() {
    let source = "#include <immintrin.h>\n\
        __m512i f(__m512i a, __m512i b, __m512i c) {
            return _mm512_mask_add_epi32(a, _mm512_cmplt_epi32_mask(a, b) | _mm512_test_epi32_mask(b, c), b, c);
        }";
    let text = Project::with_files(&[("a.c", source)]).run("firthcc -O2 -mavx512f -S a.c -o -");
    assert!(text.contains("korw") && text.contains("%zmm0{%k") && !text.contains("kmov"), "{text}");
}

#[test]
fn builtins_and_intrinsics_work_wherever_a_function_does() {
    let source = r#"
        typedef char bytes __attribute__((vector_size(16)));
        static int first(bytes a) { return __builtin_ia32_pmovmskb128(__builtin_ia32_pcmpeqb128(a, (bytes){1, 2})); }
        #if !__has_builtin(__builtin_ia32_crc32si) || __has_builtin(__builtin_ia32_absent)
        #error
        #endif
        #include <immintrin.h>
        #define TWO(a) a, a
        void _mm_pause(void);
        __m128i (*volatile add)(__m128i, __m128i) = _mm_add_epi32;
        int main(void) {
            int n = 1, u8 = 2, a = 3;
            __m128i sum = add(_mm_set1_epi32(n++), _mm_sub_epi32(_mm_set1_epi32(u8 + a), (__m128i){1, 2}));
            _mm_pause();
            return n != 2 || _mm_cvtsi128_si32(_mm_add_epi32(TWO(sum))) != 10 || first((bytes){1, 3}) != 0xfffd;
        }"#;
    let project = Project::with_files(&[("a.c", source)]);
    project.run("firthcc -Wall -Wextra -Wshadow -Wconversion -pedantic -Werror a.c && ./a.out");
    project.run("firthcc -E a.c -o a.i && firthcc -O2 a.i && ./a.out");
}

#[test]
fn an_intrinsic_needs_its_extension_and_its_constant() {
    let project = Project::new();
    for (call, message) in [
        ("_mm_shuffle_epi8(a, a)", "'pshufb' needs -mssse3"),
        ("_mm_shuffle_epi32(a, n)", "the last operand of 'pshufd' must be a constant"),
        ("(__m128i)_mm_cmp_ps((__m128)a, (__m128)a, _CMP_GE_OQ)", "'cmpps' needs -mavx"),
        ("_mm_ternarylogic_epi32(a, a, a, 1)", "'pternlogd' needs -mavx512f"),
        ("_mm512_castsi512_si128(_mm512_broadcastd_epi32(a))", "this intrinsic needs -mavx512f"),
        ("(__m128i)_mm_add_round_ss((__m128)a, (__m128)a, 1)", "'addss' cannot take this rounding mode"),
        ("_mm_add_epi8(a)", "too few arguments"),
        ("__builtin_firth_instruction(\"paddd\", (__m128i *)0, a)", "'paddd' cannot take these operands"),
        ("__builtin_firth_instruction(\"ret\", (__m128i *)0, a)", "cannot take these arguments"),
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

#[test]
fn avx_vnni_keeps_its_short_encoding_in_assembly_text() {
    let source = "#include <immintrin.h>
        __attribute__((target(\"avxvnni\"))) __m256i f(__m256i sum, __m256i a, __m256i b) {
            return _mm256_dpbusd_avx_epi32(sum, a, b);
        }";
    let project = Project::with_files(&[("a.c", source)]);
    project.run("firthcc -O2 -c a.c && firthcc -O2 -S a.c && as a.s -o text.o");
    for object in ["a.o", "text.o"] {
        assert!(project.words(&format!("objdump -d {object}")).contains("{vex} vpdpbusd %ymm2,%ymm1,%ymm0"));
    }
}
