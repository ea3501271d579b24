//! What `-Rpass` and `-Rpass-missed` say, and the graph passes run alone on a C file's IR.

use crate::harness::Project;

const SOURCE: &str = "\
int reload(int *p, int *q) {
    int first = *p;
    *q = 1;
    return first + *p;
}
int overwrite(int *p, int *q) {
    *p = 1;
    int seen = *q;
    *p = 2;
    return seen;
}
int divide(int a, int b) {
    if (a < b)
        a /= b;
    return a;
}
void choose(int a, int b, int *p) {
    if (a < b && b == 9)
        *p = 1;
    else
        *p = a;
}
";

#[test]
fn remarks_name_the_line_and_the_obstacle() {
    let project = Project::with_files(&[("a.c", SOURCE)]);
    for (flag, line, reason) in [
        ("-Rpass-missed=forward-loads", 4, "the store at line 3 may alias it"),
        ("-Rpass-missed=remove-dead-stores", 7, "the load at line 8 may read it first"),
        ("-Rpass-missed=if-convert", 13, "the sdiv at line 14 may trap"),
        ("-Rpass=if-convert", 18, "this branch became selects"),
    ] {
        let remarks = project.run(&format!("firthcc -O2 {flag} -c a.c 2>&1"));
        let is_wanted = |remark: &str| remark.starts_with(&format!("a.c:{line}:")) && remark.contains(reason);
        assert!(remarks.lines().any(is_wanted), "{flag}: {remarks}");
    }
}

#[test]
fn the_graph_passes_run_alone_on_emitted_ir() {
    let project = Project::with_files(&[("a.c", SOURCE)]);
    project.run("firthcc -O0 --emit-ir -o a.fir a.c");
    assert!(project.run("firth opt --passes parallelize-memory a.fir").contains(" after "));
    let converted = project.run("firth opt --passes promote-slots,if-convert a.fir");
    assert!(!converted.split_once("@choose").unwrap().1.contains("branch"), "{converted}");
}
