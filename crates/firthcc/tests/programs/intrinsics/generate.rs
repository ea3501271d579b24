//! Writes a program that calls every intrinsic that both compilers have, on seeded operands.

use std::collections::HashSet;
use std::fmt::Write;

use super::GCC;
use crate::harness::Project;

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
        ("_sha", 2),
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
    choices.iter().find(|(part, _)| name.contains(part)).map_or(0x9c, |choice| choice.1)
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
pub fn program(project: &Project, has_sha: bool) -> String {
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
