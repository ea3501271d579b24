//! Debug information, as gdb and addr2line read it.

use crate::harness::Project;

const SOURCE: &str = include_str!("sources/debug.c");

/// The ways to an object: directly, through text, and through text with the functions in it as data.
const BUILDS: [&str; 3] = ["-c debug.c", "-S debug.c && as debug.s -o debug.o", "-c debug.c -include empty_asm.h"];

/// The number of the line that ends in this comment.
fn line(comment: &str) -> usize {
    1 + SOURCE.lines().position(|line| line.ends_with(&format!("/* {comment} */"))).unwrap()
}

fn build(level: &str, way: &str) -> Project {
    let project = Project::with(&["debug.c"]);
    project.write("empty_asm.h", "__asm__(\"nop\");");
    project.run(&format!("firthcc -g {level} {way} && firthcc debug.o -o a && ./a"));
    project
}

fn debug(project: &Project, commands: &str) -> String {
    project.write("script", commands);
    project.run("gdb -q -nx -batch -x script ./a 2>&1")
}

#[test]
fn gdb_prints_every_variable_of_unoptimized_code() {
    let expected = [
        ("shadowed", "2.5"),
        ("count", "4"),
        ("pair", "{first = 5, second = 0.5}"),
        ("large", "{values = {6, 7, 8, 9}}"),
        ("list->level", "-3"),
        ("*list->next->name", "116 't'"),
        ("list->flag", "1"),
        ("calls", "10"),
        ("colour", "GREEN"),
        ("number.bytes[0]", "65 'A'"),
        ("squares", "{0, 1, 4, 9}"),
        ("total", "3"),
        ("per_thread", "4"),
        ("sizeof(node)", "24"),
    ];
    let prints: String = expected.iter().map(|(name, _)| format!("print {name}\n")).collect();
    let script =
        format!("break {}\nrun\n{prints}next\nprint shadowed\nup\nwhatis function\nprint head.level\n", line("inner"));
    for way in BUILDS {
        let transcript = debug(&build("-O0", way), &script);
        let values: Vec<_> =
            transcript.lines().filter_map(|line| Some(line.strip_prefix('$')?.split_once(" = ")?.1)).collect();
        assert_eq!(values, [&expected.map(|(_, value)| value)[..], &["1", "-3"]].concat(), "{way}\n{transcript}");
        assert!(transcript.contains("type = int (*)(int, struct pair, struct large, node *)"), "{transcript}");
        assert!(transcript.contains(&format!("\n{}\t", line("outer"))), "{transcript}");
    }
}

#[test]
fn optimized_code_has_true_backtraces_and_no_false_values() {
    for way in BUILDS {
        let transcript = debug(&build("-O2", way), &format!("break {}\nrun\nbacktrace\nprint colour\n", line("outer")));
        let frames: Vec<_> = transcript.lines().filter(|line| line.starts_with('#')).collect();
        assert!(
            frames[0].contains("inspect") && frames[0].ends_with(&format!("debug.c:{}", line("outer"))),
            "{transcript}"
        );
        assert!(
            frames[1].contains("main") && frames[1].ends_with(&format!("debug.c:{}", line("call"))),
            "{transcript}"
        );
        assert!(transcript.contains("$1 = <optimized out>"), "{transcript}");
    }
}

#[test]
fn addr2line_names_the_line_of_a_call() {
    for (level, way) in ["-O0", "-O2"].into_iter().flat_map(|level| BUILDS.map(|way| (level, way))) {
        let project = build(level, way);
        let address = "$(objdump --disassemble=main a | grep call | tail -n 1 | cut -d : -f 1)";
        assert_eq!(
            project.run(&format!("addr2line -f -s -e a {address}")),
            format!("main\ndebug.c:{}\n", line("call"))
        );
        assert_eq!(project.run("readelf -w a 2>&1 >/dev/null"), "", "{level} {way}");
    }
}

#[test]
fn debug_information_never_changes_the_code() {
    let project = Project::with(&["debug.c", "inline_asm.c", "unwind.c"]);
    for level in ["-O0", "-O2"] {
        let code = |flag| project.run(&format!("firthcc {level} {flag} -c *.c && objdump -d *.o"));
        assert_eq!(code("-g"), code(""));
    }
}
