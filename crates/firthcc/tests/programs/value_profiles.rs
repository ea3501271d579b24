//! Each histogram: its counts, their sum over two runs, and the code that it leads to.

use serde_json::{Value, json};

use crate::harness::Project;

/// Gives `work` the numbers below 1000 with the program's argument, and prints a checksum of the results.
const DRIVER: &str = r#"
int printf(const char *, ...), atoi(const char *);
long work(int index, int argument);
int elsewhere(int x) { return x + 7; }
int (*chosen_elsewhere)(int) = elsewhere;
int main(int argc, char **argv) {
    unsigned long sum = 0;
    for (int index = 0; index < 1000; index++)
        sum = sum * 31 + work(index, atoi(argv[1]));
    printf("%lu\n", sum);
}
"#;

struct Trained {
    /// The histograms of the one site of `work`, after the first run and after both.
    once: Value,
    twice: Value,
    /// The optimized IR, with the profile of values and without.
    ir: String,
    plain_ir: String,
    project: Project,
}

/// Trains `source` on two arguments, and checks that the specialized program computes the same for `others` too.
fn train(source: &str, [first, second]: [i32; 2], others: &[i32]) -> Trained {
    let project = Project::new();
    project.write("work.c", source);
    project.write("main.c", DRIVER);
    project.run("firthcc -fprofile-generate -c work.c main.c && firthcc -fprofile-arcs work.o main.o -o counting");
    let histograms = |path: &str| {
        let shown = project.json(&format!("firth profile show --json {path}"));
        shown["hottest_values"][0]["histograms"].clone()
    };
    project.run(&format!("./counting {second} && mv work.gcda b.gcda && ./counting {first} && cp work.gcda a.gcda"));
    project.run(&format!("./counting {second} && firth profile merge a.gcda b.gcda -o sum.gcda"));
    let (once, twice) = (histograms("a.gcda"), histograms("work.gcda"));
    assert_eq!(histograms("sum.gcda"), twice, "the tool adds as the runtime does");

    let ir = |flags: &str| {
        project.run(&format!("firthcc -O2 -fprofile-use {flags} --emit-ir -o work.fir work.c && cat work.fir"))
    };
    let (ir, plain_ir) = (ir(""), ir("-fno-vpt"));
    project
        .run("firthcc -O2 -Werror -fverify -fprofile-use -c work.c && firthcc -fprofile-arcs work.o main.o -o quick");
    for argument in [first, second].iter().chain(others) {
        let output = |program: &str| project.run(&format!("GCOV_PREFIX=unused ./{program} {argument}"));
        assert_eq!(output("quick"), output("counting"), "for {argument}");
    }
    Trained { once, twice, ir, plain_ir, project }
}

impl Trained {
    #[track_caller]
    fn assert_counts(&self, histogram: &str, once: Value, twice: Value) {
        assert_eq!((&self.once[histogram], &self.twice[histogram]), (&once, &twice));
    }

    /// Checks that the profile of values is what brings `text` into the code.
    #[track_caller]
    fn assert_adds(&self, text: &str) {
        assert!(self.ir.contains(text) && !self.plain_ir.contains(text), "{}\n{}", self.ir, self.plain_ir);
    }
}

const REMAINDER: &str = "long work(int index, int n) { return (index - (n == 3) * 500) % n; }";

#[test]
fn a_small_quotient_becomes_a_subtraction() {
    let trained = train(REMAINDER, [600, 490], &[3, -700, 1, i32::MAX]);
    let steps = |zero, one, other| json!([["0", zero], ["1", one], ["other", other]]);
    trained.assert_counts("interval", steps(600, 400, 0), steps(1090, 890, 20));
    trained.assert_adds("umin");
}

#[test]
fn a_power_of_two_becomes_a_mask() {
    let trained = train(REMAINDER, [8, 64], &[3, -8, 24, i32::MIN]);
    trained.assert_counts("power_of_two", json!([["no", 0], ["yes", 1000]]), json!([["no", 0], ["yes", 2000]]));
    trained.assert_adds("= xor i32");
}

#[test]
fn a_usual_divisor_becomes_a_constant() {
    let trained = train("long work(int index, int n) { return index / (index < 990 ? 37 : n); }", [5, 6], &[-1]);
    trained.assert_counts("single_value", json!([["37", 990], ["5", 10]]), json!([["37", 1980], ["5", 10], ["6", 10]]));
    assert!(trained.ir.lines().any(|line| line.contains("sdiv") && line.contains(", 37")), "{}", trained.ir);
    assert!(trained.project.run("firth profile show work.gcda").contains("single value    37: 1980, 5: 10, 6: 10"));
}

/// Moves `length` bytes within a buffer, from `step` bytes further on, and fills as many.
fn mover(length: &str, step: u32) -> String {
    format!(
        "_Alignas(64) unsigned char bytes[256];
        long work(int index, int n) {{
            long sum = 0, length = {length};
            for (int i = 0; i < 256; i++) bytes[i] = i + index;
            __builtin_memmove(bytes + {step}, bytes, length);
            __builtin_memset(bytes + 128, index, length);
            for (int i = 0; i < 256; i++) sum += bytes[i] * (i + 1);
            return sum;
        }}"
    )
}

#[test]
fn a_usual_length_becomes_a_constant() {
    let trained = train(&mover("index < 900 ? 24 : n", 3), [0, 1], &[25]);
    trained.assert_counts(
        "single_value",
        json!([["24", 900], ["0", 100]]),
        json!([["24", 1800], ["0", 100], ["1", 100]]),
    );
    assert!(trained.ir.lines().any(|line| line.contains("move ") && line.contains(", 24")), "{}", trained.ir);
}

#[test]
fn a_short_mean_length_is_done_in_line() {
    let trained = train(&mover("index % 10 + n", 3), [0, 2], &[11, 30]);
    let sums = |sum, count| json!([["sum", sum], ["count", count]]);
    trained.assert_counts("average", sums(4500, 1000), sums(11000, 2000));
    trained.assert_adds("load i16");
}

#[test]
fn aligned_blocks_are_done_in_line_for_longer() {
    let source = mover("index % 20 + 30 + n / 100", 8).replace("bytes + 8,", "bytes + n % 100,");
    let aligned = train(&source, [32, 8], &[3, 3001]);
    aligned.assert_counts("bitwise_or", json!([["alignment", 32]]), json!([["alignment", 8]]));
    aligned.assert_adds("load i64");
    assert!(!train(&source, [32, 3], &[]).ir.contains("load i64"));
}

#[test]
fn a_long_stride_is_prefetched() {
    let source = "int table[40000];
        long work(int index, int n) {
            long sum = table[index] = index;
            for (int row = 0; row < 20 && index == 999; row++) for (int i = 0; i < 32; i++) sum += table[i * n];
            return sum;
        }";
    let trained = train(source, [1000, 1000], &[1]);
    let steps = |runs: u32| json!([["4000", 620 * runs], ["-124000", 19 * runs]]);
    trained.assert_counts("constant_delta", steps(1), steps(2));
    trained.assert_adds("prefetch");
    assert!(!train(source, [16, 16], &[]).ir.contains("prefetch"));
}

#[test]
fn a_usual_callee_is_inlined() {
    let source = "static int scale(int x) { return x * 12345; }
        static int negate(int x) { return -x; }
        int (*table[])(int) = { scale, negate };
        long work(int index, int n) { return table[index < n](index); }";
    let trained = train(source, [10, 30], &[1000]);
    let callees = |scale, negate| json!([["scale", scale], ["negate", negate]]);
    trained.assert_counts("indirect_call", callees(990, 10), callees(1960, 40));
    assert_eq!([&trained.plain_ir, &trained.ir].map(|ir| ir.matches("12345").count()), [1, 2], "{}", trained.ir);
}

#[test]
fn a_callee_of_another_file_is_called_directly_and_may_go() {
    let source = "extern int (*chosen_elsewhere)(int); long work(int index, int n) { return chosen_elsewhere(index); }";
    let trained = train(source, [0, 0], &[]);
    trained.assert_counts("indirect_call", json!([["elsewhere", 1000]]), json!([["elsewhere", 2000]]));
    trained.assert_adds("call @elsewhere(");
    let project = &trained.project;
    project.write("main.c", &DRIVER.replace("int elsewhere", "int renamed").replace("= elsewhere", "= renamed"));
    assert_eq!(project.run("firthcc work.o main.c && ./a.out 0"), project.run("./counting 0"));
}
