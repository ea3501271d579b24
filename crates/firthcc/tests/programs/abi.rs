//! Calls between GCC's code and ours, in both directions, with seeded random signatures.
//!
//! One generated file is both caller and callee. Each side sets every scalar of what it passes, and checks every
//! scalar of what it receives. `FIRTH_ABI_SEEDS=N` or `=FIRST..END` tries other files than the usual two. Every other file is compiled with AVX.

use std::fmt::Write;

use crate::harness::Project;

const SIGNATURES: usize = 80;

const PRELUDE: &str = r#"
#include <stdarg.h>
int printf(const char *, ...);
extern int failures;
#define CHECK(condition) if (!(condition)) failures++, printf("%s: %s\n", __func__, #condition)
typedef char v4qi __attribute__((vector_size(4)));
typedef short v4hi __attribute__((vector_size(8)));
typedef float v2sf __attribute__((vector_size(8)));
typedef int v4si __attribute__((vector_size(16)));
typedef float v4sf __attribute__((vector_size(16)));
typedef double v2df __attribute__((vector_size(16)));
typedef int v8si __attribute__((vector_size(32)));
typedef double v4df __attribute__((vector_size(32)));
"#;

#[derive(Clone, Copy)]
enum Scalar {
    Integer(u32),
    Float,
    Complex,
    Vector(usize),
}

/// Floats stand more than once, since mixing them with integers is what the classification is about.
const SCALARS: &[(&str, Scalar)] = &[
    ("_Bool", Scalar::Integer(1)),
    ("signed char", Scalar::Integer(8)),
    ("unsigned char", Scalar::Integer(8)),
    ("short", Scalar::Integer(16)),
    ("unsigned short", Scalar::Integer(16)),
    ("int", Scalar::Integer(32)),
    ("unsigned", Scalar::Integer(32)),
    ("long", Scalar::Integer(64)),
    ("__int128", Scalar::Integer(128)),
    ("float", Scalar::Float),
    ("float", Scalar::Float),
    ("float", Scalar::Float),
    ("double", Scalar::Float),
    ("double", Scalar::Float),
    ("long double", Scalar::Float),
    ("_Float128", Scalar::Float),
    ("float _Complex", Scalar::Complex),
    ("double _Complex", Scalar::Complex),
    ("long double _Complex", Scalar::Complex),
    ("v4qi", Scalar::Vector(4)),
    ("v4hi", Scalar::Vector(4)),
    ("v2sf", Scalar::Vector(2)),
    ("v4si", Scalar::Vector(4)),
    ("v4sf", Scalar::Vector(4)),
    ("v2df", Scalar::Vector(2)),
    ("v8si", Scalar::Vector(8)),
    ("v4df", Scalar::Vector(4)),
];

const BIT_FIELD_TYPES: &[(&str, usize)] =
    &[("unsigned char", 8), ("unsigned short", 16), ("unsigned", 32), ("unsigned long", 64)];

/// A type with a value: for each scalar in it, the way there and an expression.
struct Value {
    ty: String,
    leaves: Vec<(String, String)>,
}

impl Value {
    fn set(&self, name: &str) -> String {
        self.leaves.iter().map(|(path, value)| format!("  {name}{path} = {value};\n")).collect()
    }

    fn check(&self, name: &str) -> String {
        self.leaves.iter().map(|(path, value)| format!("  CHECK({name}{path} == {value});\n")).collect()
    }

    fn is_promoted(&self) -> bool {
        ["_Bool", "char", "short", "float"].iter().any(|narrow| self.ty.ends_with(narrow))
    }
}

#[derive(Default)]
struct Generator {
    state: u64,
    aggregates: usize,
    declarations: String,
    callers: String,
    callees: String,
}

impl Generator {
    /// SplitMix64.
    fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    fn scalar(&mut self) -> Value {
        let (ty, kind) = SCALARS[self.below(SCALARS.len())];
        let whole = |value: String| vec![(String::new(), format!("({ty})({value})"))];
        let leaves = match kind {
            Scalar::Integer(1) => whole(self.below(2).to_string()),
            Scalar::Integer(128) => whole(format!("(unsigned __int128){}u << 64 | {}u", self.next(), self.next())),
            Scalar::Integer(_) => whole(format!("{}u", self.next())),
            Scalar::Float => whole(format!("{}.3L", self.below(9999))),
            Scalar::Complex => whole(format!("__builtin_complex({}.5, -{}.25)", self.below(999), self.below(999))),
            Scalar::Vector(lanes) => {
                (0..lanes).map(|lane| (format!("[{lane}]"), self.below(128).to_string())).collect()
            }
        };
        Value { ty: ty.to_owned(), leaves }
    }

    fn value(&mut self, depth: usize) -> Value {
        if depth > 0 && self.below(5) <= depth { self.aggregate(depth - 1) } else { self.scalar() }
    }

    /// Only one member of a union has a value.
    fn aggregate(&mut self, depth: usize) -> Value {
        let is_union = self.below(4) == 0;
        let count = [0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6][self.below(14)];
        let (mut body, mut leaves) = (String::new(), Vec::new());
        for index in 0..count {
            let (declaration, inner) = self.member(&format!("m{index}"), depth);
            body += &declaration;
            if is_union && !inner.is_empty() && self.below(2) == 0 {
                leaves.clear();
            }
            if !is_union || leaves.is_empty() {
                leaves.extend(inner);
            }
        }
        // C leaves an aggregate of nothing but unnamed bit-fields undefined, and compilers disagree on passing it.
        if leaves.is_empty() && body.contains(':') {
            body += "char named; ";
        }
        let attribute = match self.below(16) {
            0 => "__attribute__((packed)) ",
            1 => "__attribute__((aligned(16))) ",
            2 if self.below(2) == 0 => "__attribute__((aligned(32))) ",
            _ => "",
        };
        self.aggregates += 1;
        let (keyword, ty) = (if is_union { "union" } else { "struct" }, format!("t{}", self.aggregates));
        writeln!(self.declarations, "typedef {keyword} {attribute}{{ {body}}} {ty};").unwrap();
        Value { ty, leaves }
    }

    fn member(&mut self, name: &str, depth: usize) -> (String, Vec<(String, String)>) {
        if self.below(6) == 0 {
            let (ty, bits) = BIT_FIELD_TYPES[self.below(BIT_FIELD_TYPES.len())];
            let width = 1 + self.below(bits);
            return match self.below(8) {
                0 => (format!("{ty} : 0; "), Vec::new()),
                1 => (format!("{ty} : {width}; "), Vec::new()),
                _ => (
                    format!("{ty} {name} : {width}; "),
                    vec![(format!(".{name}"), format!("{}u", self.next() >> (64 - width)))],
                ),
            };
        }
        let Value { ty, leaves } = self.value(depth);
        let (bound, elements) = match self.below(7) {
            0 => {
                let length = 1 + self.below(3);
                (format!("[{length}]"), (0..length).map(|index| format!("[{index}]")).collect())
            }
            _ => (String::new(), vec![String::new()]),
        };
        let inner = elements.iter().flat_map(|element| {
            leaves.iter().map(move |(path, value)| (format!(".{name}{element}{path}"), value.clone()))
        });
        (format!("{ty} {name}{bound}; "), inner.collect())
    }

    fn signature(&mut self, index: usize) {
        let result = self.value(3);
        let mut arguments: Vec<Value> = (0..1 + self.below(14)).map(|_| self.value(2)).collect();
        let is_variadic = self.below(3) == 0;
        if is_variadic {
            arguments.retain(|argument| !argument.is_promoted());
            arguments.insert(0, Value { ty: "int".to_owned(), leaves: vec![(String::new(), index.to_string())] });
        }
        let named = if is_variadic { 1 + self.below(arguments.len()) } else { arguments.len() };
        let names: Vec<String> = (0..arguments.len()).map(|index| format!("a{index}")).collect();
        let declared: Vec<String> =
            arguments.iter().zip(&names).map(|(value, name)| format!("{} {name}", value.ty)).collect();
        let ellipsis = if is_variadic { ", ..." } else { "" };
        let prototype = format!("{} callee{index}({}{ellipsis})", result.ty, declared[..named].join(", "));
        writeln!(self.declarations, "{prototype};").unwrap();

        let (caller, callee) = (&mut self.callers, &mut self.callees);
        writeln!(caller, "static void caller{index}(void) {{").unwrap();
        writeln!(callee, "{prototype} {{").unwrap();
        for (position, (argument, name)) in arguments.iter().zip(&names).enumerate() {
            write!(caller, "  {};\n{}", declared[position], argument.set(name)).unwrap();
            if position == named {
                writeln!(callee, "  va_list list;\n  va_start(list, {});", names[named - 1]).unwrap();
            }
            if position >= named {
                writeln!(callee, "  {} = va_arg(list, {});", declared[position], argument.ty).unwrap();
            }
            *callee += &argument.check(name);
        }
        writeln!(caller, "  {} r = callee{index}({});\n{}}}", result.ty, names.join(", "), result.check("r")).unwrap();
        writeln!(callee, "  {} r;\n{}  return r;\n}}", result.ty, result.set("r")).unwrap();
    }
}

fn program(seed: u64) -> String {
    let mut generator = Generator { state: seed, ..Generator::default() };
    (0..SIGNATURES).for_each(|index| generator.signature(index));
    let Generator { declarations, callers, callees, .. } = generator;
    let calls: String = (0..SIGNATURES).map(|index| format!("  caller{index}();\n")).collect();
    format!(
        "{PRELUDE}{declarations}#ifdef CALLER\nint failures;\n{callers}int main(void) {{\n{calls}  \
         printf(\"%d failures\\n\", failures);\n}}\n#else\n{callees}#endif\n"
    )
}

#[test]
fn calls_cross_between_gcc_and_firth() {
    let seeds = std::env::var("FIRTH_ABI_SEEDS").unwrap_or_else(|_| "2".into());
    let (first, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let flags = if seed % 2 == 1 && is_x86_feature_detected!("avx") { "-w -mavx" } else { "-w" };
        let project = Project::new();
        project.write("abi.c", &program(seed));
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
