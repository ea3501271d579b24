//! `firth opt`, `firth compile` and `firth run`.

use crate::harness::Project;

const GREETING: &str = r#"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
static void leaving(void) { puts("leaving"); }
static double root(int value) { return cbrt(value); }
int main(int count, char **words) {
    atexit(leaving);
    fprintf(stdout, "%s %g\n", words[count - 1], root(count * 4));
    return 3;
}
"#;

#[test]
fn run_passes_arguments_and_the_status_through() {
    let project = Project::new();
    project.write("a.c", GREETING);
    project.run("firthcc -O0 --emit-ir a.c -o a.fir");
    for file in ["a.c", "a.fir"] {
        assert_eq!(project.run(&format!("firth run {file} --word; echo $?")), "--word 2\nleaving\n3\n");
    }
}

#[test]
fn run_has_constructors_threads_and_every_kind_of_symbol() {
    let project = Project::with(&["data.c", "data_user.c"]);
    project.run("(sed 's/return -1/return 5/; /registry\\[\\]/d; /entry/d' data.c; grep -v 'int replaced' data_user.c) > both.c");
    assert_eq!(project.run("firth run both.c"), project.run("gcc -w both.c && ./a.out"));
}

#[test]
fn ir_text_goes_through_opt_and_compile() {
    let project = Project::new();
    project.write("a.c", GREETING);
    project.run("firthcc -O0 --emit-ir a.c -o a.fir");
    assert!(!project.run("firth opt - < a.fir | tee b.fir").contains("call @root"));
    let output = project.run("firth compile b.fir && firthcc b.o -lm && ./a.out x; echo $?");
    assert_eq!(output, "x 2\nleaving\n3\n");
    assert!(project.run("firth compile -S b.fir -o -").contains("\nmain:\n"));
}

#[test]
fn opt_and_compile_take_a_target() {
    let project = Project::new();
    project.write("a.c", "int main(void) { return (char)200 > 0 ? 7 : 1; }");
    project.run("firth opt --target aarch64-linux-gnu a.c -o b.fir");
    for source in ["a.c", "b.fir"] {
        let compile = format!("firth compile --target aarch64-linux-gnu {source} -o a.o");
        assert_eq!(
            project.run(&format!("{compile} && aarch64-linux-gnu-gcc -static a.o && qemu-aarch64 a.out; echo $?")),
            "7\n"
        );
    }
    assert!(project.run("! firth compile --target vax-linux a.c 2>&1").contains("not a target that Firth knows"));
}

#[test]
fn bad_input_gets_a_message() {
    let project = Project::new();
    project.write("bad.fir", "\nnonsense\n");
    project.write("a.c", "int nowhere(void); int main(void) { return nowhere(); }");
    assert!(project.fail("firth opt bad.fir").starts_with("bad.fir:2:1: error: "));
    assert!(project.fail("firth compile missing.fir").contains("missing.fir"));
    assert!(project.fail("firth opt --passes nothing a.c").contains("'nothing'"));
    assert_eq!(project.fail("firth run a.c"), "a.c: error: @main: undefined symbol 'nowhere'\n");
}
