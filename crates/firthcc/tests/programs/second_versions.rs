//! Functions that get a second version for AVX2, which is chosen at run time.

use crate::harness::Project;

const KERNELS: &str = "
__attribute__((weak)) void scale(float *y, const float *x, float a, int n) {
    for (int i = 0; i < n; i++) y[i] = y[i] * a + x[i] * x[i];
}
int weigh(const int *x, int n, int a, int b, int c, int d, int e, int f) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += (x[i] * a + b) * (x[i] * c + d) + (x[i] ^ e) * f;
    return sum;
}
";

const MAIN: &str = r#"
#include <stdio.h>
void scale(float *, const float *, float, int);
int weigh(const int *, int, int, int, int, int, int, int);
int main(void) {
    float x[100], y[100];
    int k[100];
    for (int i = 0; i < 100; i++) x[i] = i / 7.0f, y[i] = 1 - x[i], k[i] = i * i % 91;
    for (int n = 99; n >= 0; n -= 3) {
        printf("%d ", weigh(k, n, 1, 2, 3, 4, 5, 6));
        scale(y, x, 0.3f, n);
        printf("%a\n", y[n / 2]);
    }
}
"#;

#[test]
fn both_versions_compute_what_gcc_does() {
    let project = Project::with_files(&[("kernels.c", KERNELS), ("main.c", MAIN)]);
    let expected = project.run("gcc kernels.c main.c -o theirs && ./theirs");
    for flags in ["", "-g", "-fPIC -fcf-protection -ffunction-sections"] {
        project.run(&format!("firthcc -O2 -fverify {flags} kernels.c main.c -o ours"));
        assert_eq!(project.run("./ours"), expected, "{flags}");
        assert_eq!(project.run("nm ours | grep -cE '(scale|weigh)[.]avx2'").trim(), "2", "{flags}");
    }
    // A processor without AVX2 is played by a probe that finds the registers unsaved.
    project.run("firthcc -O2 -S kernels.c && sed -i 's/xgetbv/xorl %eax, %eax/; s/vzeroupper/ud2/' kernels.s");
    assert_eq!(project.run("gcc kernels.s main.c -o usual && ./usual"), expected);
}

#[test]
fn there_is_none_where_the_user_has_decided() {
    let project = Project::with_files(&[("kernels.c", KERNELS)]);
    let reasons =
        "-march=x86-64 -mno-avx -msse4.2 -Os -O1 -ffreestanding -fno-tree-vectorize -fdisable-pass=version-functions";
    for flag in reasons.split(' ') {
        assert!(!project.run(&format!("firthcc -O2 {flag} -S kernels.c -o -")).contains("avx2"), "{flag}");
    }
}

#[test]
fn a_debugger_finds_the_variables_of_either_version() {
    let project = Project::with_files(&[("kernels.c", KERNELS), ("main.c", MAIN)]);
    project.run("firthcc -O2 -g kernels.c main.c -o ours");
    let session = project.run("gdb -batch -ex 'break scale' -ex run -ex 'print n' ./ours 2>&1");
    assert!(session.contains("$1 = 99"), "{session}");
}
