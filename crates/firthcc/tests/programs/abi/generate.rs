//! Writes a file with seeded random signatures, which is the caller if `CALLER` is defined and otherwise the callee.
//!
//! Each side sets every scalar of what it passes, and checks every scalar of what it receives.

use std::fmt::Write;

use firth_ir::random::Random;

const SIGNATURES: usize = 80;

const PRELUDE: &str = r#"
#include <stdarg.h>
int printf(const char *, ...);
extern int failures;
#define CHECK(condition) if (!(condition)) failures++, printf("%s: %s\n", __func__, #condition)
typedef char v4qi __attribute__((vector_size(4)));
typedef float v1sf __attribute__((vector_size(4)));
typedef int v1si __attribute__((vector_size(4)));
typedef double v1df __attribute__((vector_size(8)));
typedef long v1di __attribute__((vector_size(8)));
typedef unsigned overaligned __attribute__((aligned(8)));
typedef unsigned underaligned __attribute__((aligned(2)));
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
    ("v1sf", Scalar::Vector(1)),
    ("v1si", Scalar::Vector(1)),
    ("v1df", Scalar::Vector(1)),
    ("v1di", Scalar::Vector(1)),
    ("v4hi", Scalar::Vector(4)),
    ("v2sf", Scalar::Vector(2)),
    ("v4si", Scalar::Vector(4)),
    ("v4sf", Scalar::Vector(4)),
    ("v2df", Scalar::Vector(2)),
    ("v8si", Scalar::Vector(8)),
    ("v4df", Scalar::Vector(4)),
];

const BIT_FIELD_TYPES: &[(&str, usize)] = &[
    ("unsigned char", 8),
    ("unsigned short", 16),
    ("unsigned", 32),
    ("unsigned long", 64),
    ("overaligned", 32),
    ("underaligned", 32),
];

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

struct Generator {
    random: Random,
    aggregates: usize,
    declarations: String,
    callers: String,
    callees: String,
}

impl Generator {
    fn scalar(&mut self) -> Value {
        let (ty, kind) = SCALARS[self.random.below(SCALARS.len())];
        let whole = |value: String| vec![(String::new(), format!("({ty})({value})"))];
        let leaves = match kind {
            Scalar::Integer(1) => whole(self.random.below(2).to_string()),
            Scalar::Integer(128) => {
                whole(format!("(unsigned __int128){}u << 64 | {}u", self.random.word(), self.random.word()))
            }
            Scalar::Integer(_) => whole(format!("{}u", self.random.word())),
            Scalar::Float => whole(format!("{}.3L", self.random.below(9999))),
            Scalar::Complex => {
                whole(format!("__builtin_complex({}.5, -{}.25)", self.random.below(999), self.random.below(999)))
            }
            Scalar::Vector(lanes) => {
                (0..lanes).map(|lane| (format!("[{lane}]"), self.random.below(128).to_string())).collect()
            }
        };
        Value { ty: ty.to_owned(), leaves }
    }

    fn value(&mut self, depth: usize) -> Value {
        if depth > 0 && self.random.below(5) <= depth { self.aggregate(depth - 1) } else { self.scalar() }
    }

    /// Only one member of a union has a value.
    fn aggregate(&mut self, depth: usize) -> Value {
        let is_union = self.random.below(4) == 0;
        let count = [0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 6][self.random.below(14)];
        let (mut body, mut leaves) = (String::new(), Vec::new());
        for index in 0..count {
            let (declaration, inner) = self.member(&format!("m{index}"), depth);
            body += &declaration;
            if is_union && !inner.is_empty() && self.random.below(2) == 0 {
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
        let attribute = match self.random.below(16) {
            0 => "__attribute__((packed)) ",
            1 => "__attribute__((aligned(16))) ",
            3 => "__attribute__((ms_struct)) ",
            2 if self.random.below(2) == 0 => "__attribute__((aligned(32))) ",
            _ => "",
        };
        self.aggregates += 1;
        let (keyword, ty) = (if is_union { "union" } else { "struct" }, format!("t{}", self.aggregates));
        writeln!(self.declarations, "typedef {keyword} {attribute}{{ {body}}} {ty};").unwrap();
        // The caller's compiler states the layout, and the callee's checks it.
        let shape = format!("sizeof({ty}) * 100 + _Alignof({ty})");
        writeln!(self.declarations, "extern const int shape_{ty};").unwrap();
        writeln!(self.callers, "const int shape_{ty} = {shape};").unwrap();
        writeln!(
            self.callees,
            "__attribute__((constructor)) static void check_{ty}(void) {{ CHECK(shape_{ty} == {shape}); }}"
        )
        .unwrap();
        Value { ty, leaves }
    }

    fn member(&mut self, name: &str, depth: usize) -> (String, Vec<(String, String)>) {
        if self.random.below(6) == 0 {
            let (ty, bits) = BIT_FIELD_TYPES[self.random.below(BIT_FIELD_TYPES.len())];
            let width = if self.random.below(3) == 0 {
                bits.min(8 << self.random.below(4))
            } else {
                1 + self.random.below(bits)
            };
            return match self.random.below(8) {
                0 => (format!("{ty} : 0; "), Vec::new()),
                1 => (format!("{ty} : {width}; "), Vec::new()),
                _ => (
                    format!("{ty} {name} : {width}; "),
                    vec![(format!(".{name}"), format!("{}u", self.random.word() >> (64 - width)))],
                ),
            };
        }
        let Value { ty, leaves } = self.value(depth);
        let (bound, elements) = match self.random.below(7) {
            0 => {
                let length = self.random.below(4);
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
        let mut arguments: Vec<Value> = (0..1 + self.random.below(14)).map(|_| self.value(2)).collect();
        let is_variadic = self.random.below(3) == 0;
        if is_variadic {
            arguments.retain(|argument| !argument.is_promoted());
            arguments.insert(0, Value { ty: "int".to_owned(), leaves: vec![(String::new(), index.to_string())] });
        }
        let named = if is_variadic { 1 + self.random.below(arguments.len()) } else { arguments.len() };
        let names: Vec<String> = (0..arguments.len()).map(|index| format!("a{index}")).collect();
        let declared: Vec<String> =
            arguments.iter().zip(&names).map(|(value, name)| format!("{} {name}", value.ty)).collect();
        let ellipsis = if is_variadic { ", ..." } else { "" };
        let is_microsoft = !is_variadic && self.random.below(3) == 0;
        let convention = if is_microsoft { "__attribute__((ms_abi)) " } else { "" };
        let prototype = format!("{convention}{} callee{index}({}{ellipsis})", result.ty, declared[..named].join(", "));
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

pub fn program(seed: u64) -> String {
    let (declarations, callers, callees) = Default::default();
    let mut generator = Generator { random: Random::new(seed), aggregates: 0, declarations, callers, callees };
    (0..SIGNATURES).for_each(|index| generator.signature(index));
    let Generator { declarations, callers, callees, .. } = generator;
    let calls: String = (0..SIGNATURES).map(|index| format!("  caller{index}();\n")).collect();
    format!(
        "{PRELUDE}{declarations}#ifdef CALLER\nint failures;\n{callers}int main(void) {{\n{calls}  \
         printf(\"%d failures\\n\", failures);\n}}\n#else\n{callees}#endif\n"
    )
}
