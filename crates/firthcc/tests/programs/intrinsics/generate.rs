//! Writes a program that calls each of GCC's intrinsics for the extensions that Firth has, on seeded operands.

use std::collections::HashMap;
use std::fmt::Write;

use crate::harness::Project;

/// How the names of GCC's headers start, and those among them that Firth does not cover.
const HEADERS: &str = "mmintrin xmm emm pmm tmm smm wmm avx fma f16c sha bmi lzcnt popcnt adx ia32 gfni vaes vpclmul";
const OTHER_HEADERS: &str = "fp16 bf16 512er 512pf 4fmaps 4vnniw vp2 fma4";

/// Those whose result is not a function of their operands, or that change the processor's state.
const UNTESTED: &str = "undefined rdtsc rdpmc eflags csr _MM_ prefetch castps128 castpd128 castsi128_si2 castsi128_si5 \
    castps256_ps5 castpd256_pd5 castsi256_si5";

const PRELUDE: &str = r#"
#include <stdio.h>
#include <string.h>
static unsigned long long state = 1, hash;
static _Alignas(64) unsigned char operands[8][64], memory[2048], result[64];
static unsigned next(void) { return (state = state * 6364136223846793005 + 1442695040888963407) >> 33; }
static void fill(void *to, int size, char kind) {
    for (int i = 0; i < size; i++) ((char *)to)[i] = next() % 4 ? next() : next() % 3 - 1;
    for (int i = 0; kind == 'f' && i < size / 4; i++) ((float *)to)[i] = (next() % 41 - 8.f) * 1.375f + .0625f;
    for (int i = 0; kind == 'd' && i < size / 8; i++) ((double *)to)[i] = (next() % 41 - 8.) * 1.375 + .0625;
    for (int i = 0; kind == 'h' && i < size / 2; i++) ((short *)to)[i] = 0x3000 + (next() & 0x9fff);
    for (int i = 0; kind == 'b' && i < size; i++) ((char *)to)[i] = next() % 80 - 10;
    for (int i = 0; kind == 's' && i < size / 4; i++) ((int *)to)[i] = i % 2 ? 0 : next() % 40;
}
static void mix(const unsigned char *bytes, int size) { while (size--) hash = hash * 1000003 + *bytes++; }
static void check(const char *name, void (*call)(void), const char *kinds) {
    for (int round = 0; round < 12; round++) {
        for (int i = 0; kinds[i]; i++) fill(operands[i], 64, kinds[i] == 'c' ? "is"[round % 2] : kinds[i]);
        fill(memory, 512, 'f'), memset(result, 0, 64), call(), mix(result, 64), mix(memory, 512);
    }
    printf("%s %llx\n", name, hash), hash = 0;
}
#define KEEP(call) ({ __auto_type value = call; memcpy(result, &value, sizeof value); })
"#;

/// A valid value for an operand that must be a constant.
fn constant(name: &str) -> u32 {
    let choices = [
        ("gather", 4),
        ("scatter", 4),
        ("getmant", 1),
        ("_cmp_ep", 5),
        ("range", 5),
        ("fpclass", 0x40),
        ("roundscale", 0x19),
        ("reduce", 0x19),
        ("_mm512_permute_pd", 0x9c),
        ("kshift", 3),
        ("_m_p", 3),
        ("512_shuffle", 0x9c),
        ("di_", 5),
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
        ("x4", 1),
        ("x2", 2),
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

/// The last operand of an intrinsic that rounds or is quiet, if it is one.
fn rounding(name: &str) -> Option<u32> {
    let has = |parts: &str| parts.split(' ').any(|part| name.contains(part));
    let is_old = ["_mm_round_", "_mm256_round_"].iter().any(|start| name.starts_with(start));
    let rounds = has("add sub mul div sqrt scalef_ cvt_") && !has("ph_ps ps_pd ss_sd");
    (has("_round_ t_round") && !is_old && !has("ps_ph")).then_some(8 + u32::from(rounds))
}

/// The arguments of an intrinsic, and the kind of data that each gets.
fn arguments(name: &str, parameters: &[String]) -> (Vec<String>, String) {
    let has = |parts: &str| parts.split(' ').any(|part| name.contains(part));
    let takes_value =
        has("_set _cvtsi _cvti _cvtu _cvt_si _cvt_roundi _cvt_roundsi _stream_si _from_ int2 __bs _bswap _pop");
    let last = parameters.len().saturating_sub(1 + usize::from(rounding(name).is_some()));
    let pointer = parameters.iter().position(|parameter| parameter.contains('*'));
    let indices = match pointer {
        Some(_) if has("scatter") => Some(last - 2),
        Some(place) if has("gather") => Some(if has("512 mmask") { place - 1 } else { place + 1 }),
        _ => None,
    };
    let (mut arguments, mut kinds) = (Vec::new(), String::new());
    for (index, parameter) in parameters.iter().map(String::as_str).enumerate() {
        let is_number = parameter == "int" || parameter == "unsigned int" && has("kshift");
        arguments.push(match rounding(name) {
            _ if parameter.contains('*') => {
                format!("(void *)(memory + {})", index * 64 + usize::from(has("loadu storeu")))
            }
            Some(mode) if index > last => mode.to_string(),
            _ if parameter.ends_with("ENUM") || is_number && index == last && !takes_value => {
                constant(name).to_string()
            }
            _ if parameters.len() > 7 => format!("(({parameter} *)operands[0])[{index}]"),
            _ => format!("*({parameter} *)operands[{index}]"),
        });
        kinds.push(match parameter {
            _ if indices == Some(index) => 's',
            _ if index == last && has("sll srl sra _bzhi _bextr") => 'c',
            "float" | "__m128" | "__m256" | "__m512" => 'f',
            "double" | "__m128d" | "__m256d" | "__m512d" => 'd',
            _ => 'i',
        });
    }
    kinds.truncate(7);
    (arguments, kinds)
}

/// The extensions that GCC asks for each function of its preprocessed headers.
fn targets(headers: &str) -> HashMap<&str, String> {
    let (mut stack, mut targets) = (vec![Vec::new()], HashMap::new());
    for line in headers.lines() {
        match line.strip_prefix("#pragma GCC ").map(str::trim) {
            Some("push_options") => stack.push(stack[stack.len() - 1].clone()),
            Some("pop_options") => _ = stack.pop(),
            Some(pragma) => stack
                .last_mut()
                .unwrap()
                .extend(pragma.split('"').nth(1).filter(|list| pragma.starts_with("target") && !list.contains("regs"))),
            None => {
                let called = line.split('(').filter_map(|piece| piece.trim_end().rsplit([' ', '*']).next());
                let extensions =
                    || ["sse2"].iter().chain(&stack[stack.len() - 1]).copied().collect::<Vec<_>>().join(",");
                called.for_each(|name| _ = targets.entry(name).or_insert_with(extensions));
            }
        }
    }
    targets
}

/// A program that prints a hash of the results of each intrinsic that this processor can run. The prototypes are GCC's,
/// and each caller has only the extensions that GCC asks for.
pub fn program(project: &Project) -> String {
    project.write("all.c", "#include <x86intrin.h>\n");
    let (headers, native) =
        (project.run("gcc -O1 -E -P all.c"), project.run("gcc -march=native -Q --help=target | grep enabled"));
    let targets = targets(&headers);
    let is_covered = |header: &str| {
        HEADERS.split(' ').any(|start| header.starts_with(start))
            && !OTHER_HEADERS.split(' ').any(|part| header.contains(part))
    };
    let can_run =
        |name: &str| targets[name].split(',').all(|extension| native.contains(&format!("-m{} ", extension.trim())));
    let list = prototypes(project, "gcc");
    let wanted = list.iter().filter(|Prototype { header, name, .. }| {
        is_covered(header) && !UNTESTED.split_whitespace().any(|part| name.contains(part)) && can_run(name)
    });
    let tests = wanted.map(|prototype| {
        let (arguments, kinds) = arguments(&prototype.name, &prototype.parameters);
        (prototype, format!("__attribute__((target(\"{}\")))", targets[&*prototype.name]), arguments, kinds)
    });
    checker("#include <x86intrin.h>", tests)
}

pub struct Prototype {
    pub header: String,
    pub name: String,
    pub returns_void: bool,
    pub parameters: Vec<String>,
}

/// The functions that `compiler` finds defined in the headers of `all.c`.
pub fn prototypes(project: &Project, compiler: &str) -> Vec<Prototype> {
    let list = project.run(&format!("{compiler} -O1 -fsyntax-only -aux-info list all.c && grep ':NF ' list"));
    let prototype = |line: &str| {
        let (place, text) = line.split_once("*/ ")?;
        let (head, list) = text.split(");").next()?.split_once(" (")?;
        let types = list.split(", ").filter_map(|parameter| Some(&parameter[..=parameter.rfind([' ', '*'])?]));
        Some(Prototype {
            header: place.rsplit('/').next()?.into(),
            name: head.rsplit([' ', '*']).next()?.into(),
            returns_void: head.contains(" void "),
            parameters: types.map(|text| text.trim_start_matches("const ").trim_end().into()).collect(),
        })
    };
    list.lines().filter_map(prototype).collect()
}

/// A program that prints a hash of each intrinsic's results. A test has the attributes of its caller, the arguments,
/// and the kind of data that each of those gets.
pub fn checker<'a>(
    includes: &str,
    tests: impl Iterator<Item = (&'a Prototype, String, Vec<String>, String)>,
) -> String {
    let (mut functions, mut rows) = (String::new(), String::new());
    for (Prototype { name, returns_void, .. }, attributes, arguments, kinds) in tests {
        let (keep, arguments) = (if *returns_void { "" } else { "KEEP" }, arguments.join(", "));
        writeln!(functions, "{attributes} static void test{name}(void) {{ {keep}({name}({arguments})); }}").unwrap();
        writeln!(rows, "{{\"{name}\", test{name}, \"{kinds}\"}},").unwrap();
    }
    format!(
        "{includes}{PRELUDE}{functions}
        static const struct {{ const char *name; void (*call)(void); const char *kinds; }} all[] = {{\n{rows}}};
        int main(void) {{
            for (int i = 0; i < sizeof all / sizeof *all; i++) check(all[i].name, all[i].call, all[i].kinds);
        }}\n"
    )
}
