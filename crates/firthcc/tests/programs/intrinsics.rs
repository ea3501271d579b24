//! Every intrinsic that both compilers have gives the same result in each, on seeded operands.

use std::collections::HashSet;
use std::fmt::Write;

use crate::harness::Project;

const GCC: &str = "gcc -O1 -w -mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -madx -maes -mpclmul -msha";

/// The targets of the functions that call an intrinsic: one that is older than AVX, and any.
const OLDER: &str = "sse4.2,aes,pclmul,sha,bmi,bmi2,lzcnt";
const NEWER: &str = "avx2,fma,f16c";

/// Those whose result is not a function of their operands, or that change the processor's state.
const UNTESTED: &str =
    "undefined rdtsc rdrand rdseed xgetbv csr _MM_ _mm_malloc _mm_free prefetch 128_ps256 128_pd256 128_si256";

const PRELUDE: &str = r#"
#include <immintrin.h>
#include <stdio.h>
#include <string.h>
static unsigned long long state = 1, hash;
static _Alignas(32) unsigned char operands[6][32], memory[2048], result[32];
static unsigned next(void) { return (state = state * 6364136223846793005 + 1442695040888963407) >> 33; }
static void fill(void *to, int size, char kind) {
    for (int i = 0; i < size; i++) ((char *)to)[i] = next() % 4 ? next() : next() % 3 - 1;
    for (int i = 0; kind == 'f' && i < size / 4; i++) ((float *)to)[i] = (next() % 41 - 8.f) * 1.375f + .0625f;
    for (int i = 0; kind == 'd' && i < size / 8; i++) ((double *)to)[i] = (next() % 41 - 8.) * 1.375 + .0625;
    for (int i = 0; kind == 's' && i < size / 4; i++) ((int *)to)[i] = i % 2 ? 0 : next() % 40;
}
static void mix(const unsigned char *bytes, int size) { while (size--) hash = hash * 1000003 + *bytes++; }
static void check(const char *name, void (*call)(void), const char *kinds) {
    for (int round = 0; round < 20; round++) {
        for (int i = 0; kinds[i]; i++) fill(operands[i], 32, kinds[i] == 'c' ? "is"[round % 2] : kinds[i]);
        fill(memory, 256, 'f'), memset(result, 0, 32), call(), mix(result, 32), mix(memory, 256);
    }
    printf("%s %llx\n", name, hash), hash = 0;
}
#define KEEP(call) ({ __auto_type value = call; memcpy(result, &value, sizeof value); })
"#;

/// A valid value for an operand that must be a constant.
fn constant(name: &str) -> u32 {
    let choices = [
        ("gather", 4),
        ("insert_ps", 0x61),
        ("extract", 1),
        ("insert", 1),
        ("_cmp_", 13),
        ("round", 9),
        ("_ph", 1),
        ("_sh", 2),
        ("clmul", 0x10),
        ("_mm256_blend_pd", 6),
        ("_mm256_permute_pd", 6),
        ("dp_p", 0x73),
        ("_pd", 2),
        ("_mm_blend_", 5),
        ("alignr", 5),
        ("li_", 5),
        ("ai_", 5),
        ("str", 0x0c),
        ("permute2", 0x21),
    ];
    let specific = choices.iter().find(|(part, _)| name.contains(part) && (*part != "_sh" || name.contains("_sha")));
    specific.map_or(0x9c, |choice| choice.1)
}

/// A function that calls the intrinsic, and the kind of data that each operand gets.
fn caller(name: &str, returns_void: bool, parameters: &[&str]) -> (String, String) {
    let takes_value = ["_set", "_cvtsi", "_stream_si", "_rot", "_bit_scan", "_bswap", "_popcnt"]
        .iter()
        .any(|part| name.contains(part));
    let (mut arguments, mut kinds) = (Vec::new(), String::new());
    for (index, &parameter) in parameters.iter().enumerate() {
        let is_last = index + 1 == parameters.len();
        let is_index = name.contains("gather") && index > 0 && parameters[index - 1].contains('*');
        arguments.push(match parameter {
            _ if parameter.contains('*') => format!(
                "(void *)(memory + {})",
                index * 32 + usize::from(name.contains("loadu") || name.contains("storeu"))
            ),
            "int" if is_last && !takes_value => constant(name).to_string(),
            _ if parameters.len() > 6 => format!("(({parameter} *)operands[0])[{index}]"),
            _ => format!("*({parameter} *)operands[{index}]"),
        });
        kinds.push(match parameter {
            _ if is_index => 's',
            _ if is_last && ["_sll", "_srl", "_sra", "_bzhi", "_bextr"].iter().any(|part| name.contains(part)) => 'c',
            "float" | "__m128" | "__m256" => 'f',
            "double" | "__m128d" | "__m256d" => 'd',
            _ => 'i',
        });
    }
    kinds.truncate(6);
    let call = format!("{}({name}({}))", if returns_void { "" } else { "KEEP" }, arguments.join(", "));
    (format!("static void test{name}(void) {{ {call}; }}\n"), kinds)
}

/// A program that prints a hash of each intrinsic's results. The prototypes are GCC's.
fn program(project: &Project, has_sha: bool) -> String {
    project.write("all.c", "#include <immintrin.h>\n");
    let ours = project.run("firthcc -E -P -dD all.c");
    project.write("older.c", "#include <smmintrin.h>\n#include <wmmintrin.h>\n#include <shaintrin.h>\n");
    let older = project.run("firthcc -E -P -dD older.c");
    let [mut ours, older] =
        [&ours, &older].map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_').collect::<HashSet<&str>>());
    let prototypes = project.run(&format!("{GCC} -fsyntax-only -aux-info list all.c && grep 'intrin.h:.*NF' list"));
    let (mut functions, mut calls) = (String::from(PRELUDE), String::new());
    for line in prototypes.lines() {
        let prototype = line.split("*/ ").nth(1).unwrap().split(");").next().unwrap();
        let Some((head, list)) = prototype.split_once(" (") else { continue };
        let name = head.rsplit([' ', '*']).next().unwrap();
        let is_untested =
            UNTESTED.split(' ').any(|part| name.contains(part) && !name.contains("zext") && !name.contains("f128"));
        if !name.starts_with('_') || is_untested || name.contains("_sha") && !has_sha || !ours.remove(name) {
            continue;
        }
        let types = list.split(", ").filter_map(|parameter| Some(&parameter[..=parameter.rfind([' ', '*'])?]));
        let types: Vec<&str> = types.map(|text| text.trim_start_matches("const ").trim_end()).collect();
        let (function, kinds) = caller(name, head.contains(" void "), &types);
        let target = if older.contains(name) { OLDER } else { NEWER };
        write!(functions, "__attribute__((target(\"{target}\"))) {function}").unwrap();
        writeln!(calls, "check(\"{name}\", test{name}, \"{kinds}\");").unwrap();
    }
    format!("{functions}int main(void) {{\n{calls}}}\n")
}

#[test]
fn intrinsics_agree_with_gcc() {
    let project = Project::new();
    let features = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    if !features.contains(" avx2 ") || !features.contains(" adx ") {
        return eprintln!("skipped: this processor lacks AVX2 or ADX");
    }
    project.write("check.c", &program(&project, features.contains(" sha_ni ")));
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
        assert!(errors.contains(message), "{errors}");
    }
}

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
fn cpuid_agrees_with_gcc() {
    let project = Project::new();
    project.write(
        "a.c",
        "#include <cpuid.h>\n#include <stdio.h>\nint main(void) { unsigned a, b, c, d;\n\
         if (!__get_cpuid(1, &a, &b, &c, &d) || __get_cpuid(0x7000, &a, &b, &c, &d)) return 1;\n\
         printf(\"%x %x %x\", a, c & (bit_AES | bit_AVX), d & bit_SSE2); }",
    );
    assert_eq!(project.run("firthcc -O2 a.c && ./a.out"), project.run("gcc a.c && ./a.out"));
}
