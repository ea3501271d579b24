//! Generated programs that each hold one known fault, in the shapes from which the optimizer takes checks away.
//!
//! A case is one line of C that gets `n` elements at `a`. It has its fault only if `bad` is 1. The optimized program must
//! then report that fault at that line, and must otherwise print what an unchecked one does.

use std::fmt::Write;

use firth_ir::random::{Random, seeds};

use crate::harness::Project;
use crate::sanitizers::can_run;

/// Each goes one element past the end of `a`, or one before its start.
const OVERRUNS: &[&str] = &[
    "for (I i = 0; i < n + bad; i++) a[i] = i;",
    "for (I i = 0; i < n + bad; i++) a[i] = 0;",
    "for (I i = 0; i < n + bad; i++) sum += a[i];",
    "for (I i = 0; i <= n - 1 + bad; i++) sum += a[i] * a[0];",
    "for (long i = n - 1; i >= -bad; i--) a[i] += 2;",
    "for (I i = n + bad; i > 0; i--) sum += a[i - 1];",
    "for (I i = 0; i < n; i++) sum += a[n - 1 - bad - (long)i];",
    "for (T *p = a; p != a + n + bad; p++) *p = 3;",
    "for (T *p = a + n; p > a - bad;) sum += *--p;",
    "for (T *p = a, *end = a + n / 2 * 2 - bad; p != end; p += 2) p[0] = p[1];",
    "for (I i = (n - 1) % 3 + bad; i < n + bad; i += 3) a[i] = 1;",
    "for (I i = 1; i < n - 1 + bad; i++) a[i] = (a[i - 1] + a[i + 1]) / 2;",
    "for (I i = 0; i < n + 5; i++) if (i < n + bad) sum += a[i];",
    "for (I i = 0; i < n; i++) { a[i] = 1; if (i == n / 2) sum += a[n - 1 + bad]; }",
    "for (I i = 0; i < n; i++) sum += a[i] + a[n - 1 + bad];",
    "for (I i = 0; i < n; i++) a[n - 1 + bad] = i;",
    "for (I r = 0; r < 2; r++) for (I i = 0; i < n / 2; i++) a[r * (n - n / 2 + bad) + i] += 1;",
    "for (I i = 0; i < n + bad; i++) { T unused = a[i]; }",
    "{ T unused = a[n - 1 + bad]; }",
    "sum = a[n - 1 + bad] * 0;",
    "{ T *p = a + n - 1 + bad; *p = *p; }",
    "{ T *p = a + n - 1 + bad; *p = 5; sum = *p; *p = 0; }",
    "{ T *p = a + n - 4 + bad; sum = p[1] + p[3] + p[0] + p[2]; }",
    "{ T *p = a - bad; p[2] = 1; p[1] = 2; p[0] = 3; }",
    "{ unsigned char *p = (void *)(a + n); p += bad; sum = p[-4] | p[-3] << 8 | p[-2] << 16 | (unsigned)p[-1] << 24; }",
    "{ unsigned word; memcpy(&word, (char *)(a + n) - 4 + bad, 4); sum = word & 255; }",
    "{ struct { T parts[3]; } *p = (void *)(a + n - 3 + bad), copy = *p; sum = copy.parts[0]; }",
    "{ T copy[N + 1]; memcpy(copy, a, (n + bad) * sizeof *a); }",
    "{ char *p = (char *)(a + n) - 4 + bad; sum = *(short *)((long)p & -2) + p[3]; }",
];

/// How `a` is made, with what an overrun of it is called.
const STORAGES: &[(&str, &str)] = &[
    ("T *a = calloc(N, sizeof(T));", "heap-buffer-overflow"),
    ("T a[N] = {0};", "stack-buffer-"),
    ("static T a[N]; hidden(a);", "global-buffer-overflow"),
    ("T *a = memset(alloca(n * sizeof(T)), 0, n * sizeof(T));", "dynamic-stack-buffer-overflow"),
];

/// These make their own storage.
const OTHER_FAULTS: &[(&str, &str)] = &[
    ("T *a = calloc(N, 8); a[1] = 4; if (bad) free(a); sum = a[1];", "heap-use-after-free"),
    ("T *a = calloc(N, 8); sum = a[1]; release(bad ? a : 0); sum += a[1];", "heap-use-after-free"),
    (
        "T *a = calloc(N, 8); for (I i = 0; i < n; i++) { sum += a[i]; release(bad && i == 2 ? a : 0); }",
        "use-after-free",
    ),
    ("T *a = calloc(N, 8); for (I i = 0; i < n; i++) { sum += a[0]; if (bad && i == 2) free(a); }", "use-after-free"),
    ("T *p, outer = 1; { T inner = 2; p = &inner; if (!bad) return *p; } sum = *p;", "stack-use-after-scope"),
    ("T *p = 0; for (I i = 0; i <= bad; i++) { if (p) sum += *p; T inner = i; p = &inner; }", "stack-use-after-scope"),
    ("T *p; { T inner[N] = {0}; p = inner; sum = p[n - 1]; } if (bad) sum += p[n - 1];", "stack-use-after-scope"),
    ("sum = bad ? *dangling() : 0;", "stack-use-after-scope"),
    ("T a[8] = {0}; sum = a[2]; __asan_poison_memory_region(a, bad * sizeof a); sum += a[2];", "use-after-poison"),
    ("char a[80] = {1}; if (bad) memcpy(a, a + 2, 24); sum = a[3];", "memcpy-param-overlap"),
    ("char *a = malloc(40); if (bad) memset(a, 0, 41); free(a);", "heap-buffer-overflow"),
];

/// Each gets `N + 8` elements at `a`.
const UNDEFINED: &[(&str, &str)] = &[
    ("for (int i = 0; i < n; i++) a[i] = (INT_MAX - n + 1 + bad) + i > 0;", "signed integer overflow"),
    ("for (int i = n; i > 0; i--) a[i] = i + (INT_MAX - n + bad) > 0;", "signed integer overflow"),
    ("for (int i = 0; i < n; i++) a[i] = (INT_MIN + n - 1 - bad) - i < 0;", "signed integer overflow"),
    ("for (int i = 0; i < n; i++) a[i] = i * (INT_MAX / (n - 1) + bad) > 0;", "signed integer overflow"),
    ("for (long i = 0; i < n; i++) a[i] = (LONG_MAX - n + 1 + bad) + i > 0;", "signed integer overflow"),
    ("for (int i = INT_MAX - n; i <= INT_MAX - 1 + bad && i > 0; i++) sum++;", "signed integer overflow"),
    ("struct { T v[N], w; } *s = (void *)a; for (I i = 0; i < n + bad; i++) s->v[i] = 1;", "out of bounds"),
    ("struct { T w, v[N], x; } *s = (void *)a; for (long i = n - 1; i >= -bad; i--) s->v[i] = 1;", "index -1 out"),
    ("int *p = (int *)((char *)a + bad); for (I i = 0; i < n / 4; i++) sum += p[i];", "misaligned address"),
    ("for (I i = 0; i < n / 8; i++) sum += *(int *)((char *)a + (4 + bad) * i);", "misaligned address"),
    ("struct { int x, y; } *p = (void *)((char *)a + bad); sum = p->x + p->y;", "misaligned address"),
    ("T *p = bad ? 0 : a; for (I i = 0; i < n; i++) sum += p[i];", "null pointer"),
    ("T *p = bad ? 0 : a; for (I i = 0; i < n; i++) sum += a[i] + *p;", "null pointer"),
    ("char *p = (char *)a; sum = *p; sum += p[bad * -(long)p];", "null pointer"),
    ("char *p = hidden((char *)(-1L - n + bad)); for (I i = 0; i < n; i++) sum += (long)++p & 1;", "produced null"),
    (
        "char *p = hidden((char *)(long)(n + 1 - 2 * bad)); for (I i = 0; i <= n; i++) sum += (long)(p - i);",
        "overflowed",
    ),
    ("char *p = (char *)a; sum = *p; sum += p + (-(long)p - bad) != 0;", "overflowed"),
    ("char *p = hidden((char *)-9L); hidden(p + 4); hidden(p + (unsigned)(8 + 2 * bad));", "overflowed"),
    ("for (I i = 0; i < n; i++) a[i] = (int)i / (1 - bad);", "division by zero"),
    ("for (int i = 0; i < 32 + bad; i++) sum += 1u << i;", "shift exponent 32"),
    ("if (bad) sum = 1 << 31;", "left shift of 1 by 31"),
    ("if (bad) sum = -1 << 1;", "left shift of negative"),
];

const PRELUDE: &str = "#include <alloca.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define __asan_poison_memory_region(start, size)
#endif
__attribute__((noipa)) static void *hidden(void *pointer) { return pointer; }
__attribute__((noinline)) static void release(void *pointer) { free(pointer); }
static inline int *dangling(void) { int gone = 1, *pointer = &gone; return pointer; }
";

const RUN: &str = "ASAN_OPTIONS=detect_leaks=0:symbolize=0 ./a.out";

struct Case {
    code: String,
    report: &'static str,
}

/// The source, in which the case with index `i` is on the line `first_line() + i`.
fn program(random: &mut Random, cases: &[Case]) -> String {
    let (mut source, mut calls) = (PRELUDE.to_owned(), String::new());
    for (index, Case { code, .. }) in cases.iter().enumerate() {
        let element = random.pick(&["unsigned char", "short", "int", "long", "double"]);
        let counter = random.pick(&["int", "unsigned", "long", "size_t"]);
        let (length, may_see) = (40 + random.below(200), random.one_in(3));
        // A constant length lets the tests in front of a loop fold.
        let known = if may_see { "n = N;" } else { "" };
        _ = writeln!(
            source,
            "__attribute__((noipa)) static long case{index}(int n, int bad) {{ typedef {element} T; typedef {counter} I; \
             enum {{ N = {length} }}; long sum = 0; {known} {code} return sum; }}"
        );
        _ = write!(calls, "if (only < 0 || only == {index}) printf(\"%ld \", case{index}({length}, only >= 0)); ");
    }
    source + &format!("int main(int count, char **words) {{ int only = atoi(words[1]); {calls} }}\n")
}

fn first_line() -> usize {
    PRELUDE.lines().count() + 1
}

fn check(random: &mut Random, cases: &[Case], flags: &str) {
    let project = Project::with_files(&[("a.c", &program(random, cases))]);
    project.run("firthcc -w a.c -o plain");
    let remarks = project.run(&format!("firthcc -w -O2 -g -fverify {flags} -Rpass=version-checked-loops a.c 2>&1"));
    assert!(remarks.matches("checked for the whole loop").count() >= cases.len() / 3, "{remarks}");
    if flags.contains("address") && !can_run(&project) {
        return;
    }
    assert_eq!(project.run(&format!("{RUN} -1 2>&1")), project.run("./plain -1"), "{flags}");
    let misses: String =
        cases.iter().enumerate().filter_map(|(index, case)| miss(&project, flags, index, case)).collect();
    assert!(misses.is_empty(), "{flags}\n{misses}");
}

/// What went wrong, if a case's fault is not reported as it should be.
fn miss(project: &Project, flags: &str, index: usize, Case { code, report }: &Case) -> Option<String> {
    let output = project.output(&format!("{RUN} {index} 2>&1; echo status $?"));
    let text = String::from_utf8_lossy(&output.stdout);
    // The first frame of the program's own, or else the first message.
    let place = match text.split_once("a.out+").and_then(|(_, rest)| rest.split_once(')')) {
        Some((offset, _)) => project.run(&format!("addr2line -ie a.out {offset}")),
        None => text.lines().next().unwrap_or_default().to_owned(),
    };
    let is_right = match flags.contains("trap") {
        true => text.ends_with("status 132\n"),
        false => text.contains(report) && place.contains(&format!("a.c:{}", first_line() + index)),
    };
    (!is_right).then(|| format!("{code}\n{place}\n{}\n", &text[..text.len().min(400)]))
}

#[test]
fn each_bad_access_is_reported() {
    for seed in seeds(0..1) {
        let mut random = Random::new(seed);
        let mut cases = Vec::new();
        for overrun in OVERRUNS {
            // What lies before a global may be anything, and a loop that misses its end may run into anything.
            let may_go_below = overrun.contains("-bad") || overrun.contains("- bad");
            let (storage, report) = random.pick(&STORAGES[..if may_go_below { 2 } else { STORAGES.len() }]);
            // The library has no name for an access that is only partly bad.
            let is_wide = overrun.contains("memcpy") || overrun.contains("struct");
            cases.push(Case {
                code: format!("{storage} {overrun}"),
                report: if is_wide { "READ of size" } else { report },
            });
        }
        cases.extend(OTHER_FAULTS.iter().map(|&(code, report)| Case { code: code.to_owned(), report }));
        check(&mut random, &cases, "-fsanitize=address");
    }
}

#[test]
fn each_undefined_operation_is_reported() {
    let storage = "T *a = hidden(calloc(N + 8, sizeof(T)));";
    let cases: Vec<Case> =
        UNDEFINED.iter().map(|&(code, report)| Case { code: format!("{storage} {code}"), report }).collect();
    for seed in seeds(0..1) {
        for ending in ["", "-fno-sanitize-recover=all", "-fsanitize-trap"] {
            check(&mut Random::new(seed), &cases, &format!("-fsanitize=undefined {ending}"));
        }
    }
}
