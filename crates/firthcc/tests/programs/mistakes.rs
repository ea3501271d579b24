//! What a new user gets wrong on a command line, and the help that both programs give.

use crate::harness::Project;

#[test]
fn each_mistake_gets_a_message_that_fits() {
    let project = Project::new();
    project.write("a.c", "int main(void) { return 0; }\n");
    project.run("firthcc -c a.c && firthcc -emit-ir a.c && cp a.c a.h");
    for (command, start, end) in [
        ("firthcc -h", "firthcc", "'-h'; see 'firthcc --help'"),
        ("firthcc --help=warnings", "firthcc", "did you mean '--help'?"),
        ("firthcc -c a.fir", "firthcc", "'firth compile' makes an object of it"),
        ("firthcc -emit-llvm a.c", "firthcc", "see --emit-ir"),
        ("firthcc -fuse-ld=absent a.c", "firthcc", "cannot find 'ld.absent'"),
        ("firth run absent.c", "firth", "cannot read 'absent.c': No such file or directory"),
        ("firth run a.o", "firth", "'a.o' is neither IR text nor a .c file"),
        ("firth opt a.h", "a.h:1:1", "the name of a C file must end in .c"),
        ("firth view a.c -- -fwarpv", "firth", "did you mean '-fwrapv'?"),
        ("firth compile a.c -o absent/a.o", "firth", "cannot write 'absent/a.o': No such file or directory"),
    ] {
        let message = project.fail(command);
        assert!(message.starts_with(&format!("{start}: error: ")) && message.trim_end().ends_with(end), "{message}");
    }
}

#[test]
fn an_optional_output_does_not_take_the_first_input() {
    let project = Project::new();
    project.write("a.c", "int main(void) { return 0; }\n");
    project.run("cp a.c b.c && firthcc -O2 -fcopy-stats -c a.c b.c");
    for (first, second) in [("a.c", "b.c"), ("a.copies.json", "b.copies.json")] {
        let before = project.read(first);
        assert!(!project.output(&format!("firth coalesce --html {first} {second}")).status.success());
        assert_eq!(project.read(first), before);
    }
}

#[test]
fn the_help_keeps_flags_apart_from_their_descriptions() {
    let help = Project::new().run("firthcc --help");
    let rows = help.lines().filter(|line| line.starts_with("  -") && line.trim().contains(' '));
    let columns: Vec<&str> = rows.map(|row| &row[33..35]).collect();
    assert!(columns.len() > 50 && columns.iter().all(|pair| pair.rfind(' ') == Some(0)), "{help}");
}
