//! Shapes of code whose plain translation is quadratic. The IR stays linear, and computes what GCC's code does.

use crate::harness::Project;

const PRELUDE: &str = "int printf(const char *, ...); unsigned log_;
    __attribute__((noipa)) unsigned outside(unsigned x) { return x * 2654435761u >> 7; }
    __attribute__((noipa)) void drop(unsigned *c) { log_ = log_ * 31 + *c; }";

fn each(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Checks the function with this body, and gives the size of its IR.
fn size_of_ir(body: &str) -> usize {
    let main = r#"int main(void) { for (int n = 0; n < 40; n++) { unsigned r = f(n); printf("%u %u\n", r, log_); } }"#;
    let source = format!("{PRELUDE} unsigned f(unsigned n) {{ unsigned x = n; {body} return x; }} {main}");
    let project = Project::with_files(&[("a.c", &source)]);
    let expected = project.run("gcc -w a.c && ./a.out");
    for level in ["-O0", "-O1"] {
        assert_eq!(project.run(&format!("firthcc -w {level} a.c && ./a.out")), expected, "{level}");
    }
    project.run("firthcc -w -O1 --emit-ir a.c -o -").len()
}

#[test]
fn jumps_share_the_cleanups_that_they_leave() {
    let body = |count: usize| {
        let step = |i| {
            let jump = ["goto out", "goto near", "break", "continue", "return x + 1"][i % 5];
            format!("unsigned c{i} __attribute__((cleanup(drop))) = x += {i}; if (n + k == {i}) {jump};")
        };
        let outer = "unsigned outer __attribute__((cleanup(drop))) = 5;";
        format!("{{ {outer} for (int k = 0; k < 2; k++) {{ {} }} near: x *= 3; }} out: x ^= log_;", each(count, step))
    };
    assert!(size_of_ir(&body(160)) < 5 * size_of_ir(&body(40)));
}

#[test]
fn variables_beyond_the_budget_live_in_memory() {
    let body = |count: usize| {
        let declarations = each(count, |i| format!("{} v{i} = 0;", ["unsigned", "_Bool", "double"][i % 3]));
        let cases = each(count, |i| format!("case {i}: v{i} += outside(k) & 7; break;"));
        let sum = each(count, |i| format!("x = x * 3 + (unsigned)v{i};"));
        format!("{declarations} for (unsigned k = 0; k < 999; k++) switch (k * n % 1009) {{ {cases} }} {sum}")
    };
    assert!(size_of_ir(&body(700)) < 2 * size_of_ir(&body(350)));
}

#[test]
fn a_long_chain_of_forced_inlining_leaves_no_call() {
    let link = |i: usize| {
        format!(
            "static inline __attribute__((always_inline)) unsigned f{}(unsigned x) {{ return f{i}(x + 1) * 3; }}",
            i + 1
        )
    };
    let source = format!("static unsigned f0(unsigned x) {{ return x; }} {}", each(100, link));
    let expected = (0..100).fold(105u32, |value, _| value.wrapping_mul(3));
    let main = format!("int main(int count) {{ return f100(count + 4) != {expected}u; }}");
    let project = Project::with_files(&[("a.c", &(source + &main))]);
    for level in ["-O0 -g", "-O2 -g"] {
        assert_eq!(
            project.run(&format!("firthcc -w -fverify {level} a.c && ./a.out && nm a.out | sed -n '/ f[1-9]/p'")),
            ""
        );
    }
}
