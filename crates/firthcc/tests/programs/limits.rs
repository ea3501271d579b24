//! Very long or deep programs compile in linear time and space, or meet a stated limit.

use crate::harness::Project;

#[test]
fn long_chains_compile() {
    let (project, count) = (Project::new(), 30_000);
    let arms: String = (0..count).map(|arm| format!("if (x == {arm}) x = 0; else ")).collect();
    let (sum, list, all) = (" + y - y".repeat(count), ", x".repeat(count), " && y".repeat(count));
    let table = "7,".repeat(10 * count);
    project.write(
        "long.c",
        &format!("char t[] = {{{table}}}; int f(int x, int y) {{ {arms} x = x{sum}{list}; return x{all}; }}"),
    );
    project.run("firthcc -w --emit-ir long.c -o long.fir");
}

#[test]
fn a_jump_frees_all_its_arrays_at_once() {
    let (project, count) = (Project::new(), 100);
    let arrays: String = (0..count).map(|index| format!("int a{index}[n]; if (use(a{index})) goto out;")).collect();
    project.write("a.c", &format!("int use(int *); void f(int n) {{ {{ {arrays} }} out: use(0); }}"));
    assert_eq!(project.run("firthcc --emit-ir a.c -o -").matches("stack_restore").count(), count + 1);
}

#[test]
fn shared_parts_are_not_walked_once_for_each_path() {
    let project = Project::new();
    project
        .write("a.c", &format!("int v; long f(void) {{ return {}(long)&v{}; }}", "(".repeat(60), " ?: 2)".repeat(60)));
    project.run("firthcc -c a.c");
    let doubled = |line: fn(u32, u32) -> String| (1..60).map(|level| line(level, level - 1)).collect::<String>();
    let unions = doubled(|n, inner| format!("union u{n} {{ union u{inner} a, b; }};"));
    let functions = doubled(|n, inner| format!("typedef void f{n}(f{inner} *, f{inner} *);"));
    for text in [format!("union u0 {{ char a; }}; {unions}"), format!("typedef void f0(int); {functions}")] {
        project.write("b.c", &text);
        assert!(project.fail("firthcc -c b.c").contains("types are nested"));
    }
}

#[test]
fn deep_nesting_meets_its_limit() {
    let deep = |piece: &str| piece.repeat(20_000);
    let bodies = [
        format!("{}x{};", deep("("), deep(")")),
        format!("{}{}", deep("{"), deep("}")),
        format!("{}x;", deep("x ? 1 : ")),
        format!("int {}p;", deep("*")),
        format!("int a{};", deep("[1]")),
        format!("int a = {}1{};", deep("{"), deep("}")),
        format!("struct s {{ struct s *n; }} *p = 0; p{};", deep("->n")),
    ];
    for body in bodies {
        let project = Project::new();
        project.write("deep.c", &format!("void f(int x) {{ {body} }}"));
        let report = project.fail("firthcc -c deep.c");
        assert!(report.starts_with("deep.c:1:") && report.contains("nested more than 10000 levels deep"), "{report}");
    }
}
