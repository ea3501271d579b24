//! Writes seeded programs with one assignment a line, whose values seldom agree by chance.

use std::fmt::Write;

use firth_ir::random::Random;

struct Writer {
    random: Random,
    text: String,
    /// What may be assigned here, and what may only be read.
    places: Vec<String>,
    counters: Vec<String>,
    names: usize,
    /// The functions that may be called.
    callees: usize,
}

const PRELUDE: &str = "#ifdef __OPTIMIZE__\n#define END\n#else\n#define END __asm__(\"nop\");\n#endif\n\
    struct pair { unsigned low, high; };\nunsigned table[16] = {3, 14, 159, 26, 535, 89, 79, 323, 84, 62}, input = 12345;\n\
    __attribute__((noinline)) void stir(unsigned *word) {\n*word = *word * 33 + input;\nEND\n}\n";

impl Writer {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn place(&mut self) -> String {
        let index = self.random.below(self.places.len());
        self.places[index].clone()
    }

    fn value(&mut self, depth: u32) -> String {
        match self.random.below(if depth == 0 { 6 } else { 14 }) {
            0 => format!("{}u", self.random.below(1000)),
            1 if !self.counters.is_empty() => self.counters[self.counters.len() - 1].clone(),
            1..=5 => format!("(unsigned){}", self.place()),
            6 | 7 => format!("table[{} & 15]", self.value(depth - 1)),
            8 => format!("({} >> {})", self.value(depth - 1), 1 + self.random.below(5)),
            _ => {
                format!(
                    "({} {} {})",
                    self.value(depth - 1),
                    ["+", "-", "*", "^"][self.random.below(4)],
                    self.value(depth - 1)
                )
            }
        }
    }

    fn declare(&mut self) {
        let (name, first, second) = (format!("v{}", self.names), self.value(2), self.value(1));
        self.names += 1;
        let parts = match self.random.below(8) {
            0 => Some((format!("struct pair {name}"), [".low", ".high"])),
            1 => Some((format!("unsigned {name}[2]"), ["[0]", "[1]"])),
            _ => None,
        };
        if let Some((declarator, parts)) = parts {
            self.line(format!("{declarator} = {{{first}, {second}}};"));
            self.places.extend(parts.map(|part| format!("{name}{part}")));
        } else {
            let ty = ["unsigned", "unsigned", "int", "long", "signed char", "unsigned short", "double"]
                [self.random.below(7)];
            self.line(format!("{ty} {name} = {first};"));
            self.places.push(name);
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..2 + self.random.below(3) {
            self.statement(depth);
        }
        self.line("END".into());
    }

    fn block(&mut self, opening: String, depth: u32) {
        let outside = self.places.len();
        self.line(opening + " {");
        self.statements(depth - 1);
        self.line("}".into());
        self.places.truncate(outside);
    }

    fn statement(&mut self, depth: u32) {
        let (place, first, second) = (self.place(), self.value(2), self.value(1));
        match self.random.below(if depth == 0 { 10 } else { 16 }) {
            0..=2 => self.declare(),
            3 => self.line(format!("table[{second} & 15] = {first};")),
            4 if place.contains(['.', '[']) => self.line(format!("stir(&{place});")),
            4 | 5 if self.callees > 0 && self.counters.len() < 2 => {
                let callee = self.random.below(self.callees);
                self.line(format!("{place} = f{callee}({first}, {second});"));
            }
            4..=9 => self.line(format!("{place} = {first};")),
            10 => self.block(format!("if ({first} & 4)"), depth),
            11 | 12 => {
                self.block(format!("if ({first} % 3 == 0)"), depth);
                self.block("else".into(), depth);
            }
            13 => {
                self.line(format!("switch ({first} & 3) {{"));
                self.block("case 0:".into(), depth);
                self.block("case 1:".into(), depth);
                self.block("break; default:".into(), depth);
                self.line("}".into());
            }
            _ => {
                let (counter, bound) = (format!("i{}", self.names), ["3", "input % 7 - 1"][self.random.below(2)]);
                self.names += 1;
                self.counters.push(counter.clone());
                self.block(format!("for (unsigned {counter} = 0;\n{counter} < {bound};\n{counter}++)"), depth);
                self.counters.pop();
            }
        }
    }
}

pub fn program(seed: u64) -> String {
    let (places, counters) = Default::default();
    let mut writer = Writer { random: Random::new(seed), text: PRELUDE.into(), places, counters, names: 0, callees: 0 };
    for number in 0..4 {
        let kind = ["static inline", "static", "__attribute__((noinline))"][writer.random.below(3)];
        writer.line(format!("{kind} unsigned f{number}(unsigned a, unsigned b) {{"));
        (writer.places, writer.callees) = (vec!["a".into(), "b".into()], number);
        writer.declare();
        writer.statements(if number < 2 { 1 } else { 2 });
        let results: Vec<String> = (0..3).map(|_| format!("(unsigned){}", writer.place())).collect();
        writer.line(format!("return {} + 1;\n}}", results.join(" * 3 + ")));
    }
    writer.text
        + "__attribute__((noinline)) void run(void) {\ntable[0] = f3(input, 7) + f2(5, input + 1);\nEND\n}\n\
        int main(void) { run(); return 0; }\n"
}
