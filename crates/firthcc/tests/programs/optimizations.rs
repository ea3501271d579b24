//! That an optimization happens where it should, and not where it should not. Other tests run the code.

use crate::harness::Project;

fn assembly(flags: &str, source: &str) -> String {
    Project::with_files(&[("a.c", source)]).run(&format!("firthcc -fverify {flags} -S a.c -o -"))
}

fn remarks(pass: &str, source: &str) -> String {
    Project::with_files(&[("a.c", source)]).run(&format!("firthcc -O2 -Rpass={pass} -c a.c 2>&1"))
}

#[test]
fn members_of_unlike_structures_do_not_alias() {
    let source = "struct a { int n; double x; }; struct b { long n; double x; };
        double f(struct a *a, struct b *b, double x) { a->x = x; b->x = 0; return a->x; }";
    assert!(!assembly("-O2", source).contains("8(%rdi), %xmm0"));
    assert!(assembly("-O2 -fno-strict-aliasing", source).contains("8(%rdi), %xmm0"));
}

#[test]
fn sincos_is_called_only_where_its_name_is_the_librarys() {
    let source = "double sin(double), cos(double); double f(double x) { return sin(x) - cos(x); }";
    assert!(assembly("-O2", source).contains("sincos"));
    for flags in ["-O2 -std=c11", "-O2 -fno-builtin-sincos", "-O2 -fno-builtin-cos", "-O2 -ffreestanding"] {
        assert!(!assembly(flags, source).contains("sincos"), "{flags}");
    }
    assert!(!assembly("-O2", &format!("{source} int sincos;")).contains("call\tsincos"));
}

#[test]
fn an_ordered_sum_is_vectorized_only_if_its_terms_are_slow() {
    let sum = |term| {
        format!("double f(int n, double *a) {{ double s = 0; for (int i = 0; i < n; i++) s += {term}; return s; }}")
    };
    assert!(remarks("vectorize-loops", &sum("1 / __builtin_sqrt(a[i] * a[i] + 1)")).contains("vectorized"));
    assert_eq!(remarks("vectorize-loops", &sum("a[i] * a[i]")), "");
}

#[test]
fn a_merge_has_no_branch_on_its_data() {
    let source = "int f(int *out, int *a, int n, int *b, int m) {
        int i = 0, j = 0;
        while (i < n && j < m) { int x = a[i], y = b[j]; *out++ = x <= y ? x : y; if (x <= y) i++; else j++; }
        return i;
    }";
    assert_eq!(remarks("thread-jumps", source), "");
}

#[test]
fn loops_that_are_probably_short_stay_as_they_are() {
    let runs =
        |step| format!("char *f(char *p, unsigned n) {{ for (; n >= {step}; n -= {step}) *p++ = 7; return p; }}");
    assert!(assembly("-O2", &runs(2)).contains("memset"));
    assert!(!["memset", "xmm"].iter().any(|word| assembly("-O2", &runs(255)).contains(word)));
    let copy = "void f(char *to, char *from, char *end) {
        do { __builtin_memcpy(to, from, 8); to += 8, from += 8; } while (to < end);
    }";
    assert_eq!(remarks("vectorize-loops", copy), "");
}

/// Each check leaves by a far jump, and the values that are live across them all do not fit into registers.
#[test]
fn small_code_has_near_jumps_and_near_slots() {
    let each = |text: fn(usize) -> String| (0..40).map(text).collect::<String>();
    let source = format!(
        "long g(long); long f(void) {{ {} return 0 {}; out: return g(-1) + 1; }}
        long bad; __attribute__((noipa)) long g(long x) {{ return x == bad ? 0 : x + 1; }}
        int main(void) {{ for (bad = 0; bad < 40; bad++) if (f() != 1) return 1; return f() != 22140; }}",
        each(|index| format!("long v{index} = g({index}); if (!v{index}) goto out;")),
        each(|index| format!(" + v{index} * g({index})")),
    );
    let project = Project::with_files(&[("a.c", &source)]);
    let listing = project.run("firthcc -Os -g -fverify a.c && ./a.out && objdump -d --disassemble=f a.out");
    let far_branches = listing.lines().filter(|line| line.contains(":\t0f 8")).count();
    assert!(far_branches < 10 && listing.contains("(%rbp)"), "{listing}");
}
