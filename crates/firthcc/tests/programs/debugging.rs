//! Debug information, as gdb and addr2line read it.

use crate::harness::Project;

const SOURCES: [&str; 3] =
    [include_str!("sources/debug.c"), include_str!("sources/debug_kinds.c"), include_str!("sources/debug_inlined.c")];

/// The ways to an object: directly, through text, and through text with the functions in it as data.
const BUILDS: [&str; 3] = ["-c debug.c", "-S debug.c && as debug.s -o debug.o", "-c debug.c -include empty_asm.h"];

/// The number of the line that ends in this comment.
fn line(comment: &str) -> usize {
    let find = |source: &str| source.lines().position(|line| line.ends_with(&format!("/* {comment} */")));
    1 + SOURCES.into_iter().find_map(find).unwrap()
}

fn build(source: &str, level: &str, way: &str) -> Project {
    let project = Project::with(&[source]);
    std::fs::rename(project.path(source), project.path("debug.c")).unwrap();
    project.write("empty_asm.h", "__asm__(\"nop\");");
    project.run(&format!("firthcc -w -g {level} {way} && firthcc -no-pie debug.o -o a && ./a"));
    project
}

fn debug(project: &Project, commands: &str) -> String {
    project.write("script", commands);
    project.run("gdb -q -nx -batch -x script ./a 2>&1")
}

fn printed(transcript: &str) -> Vec<&str> {
    transcript.lines().filter_map(|line| Some(line.strip_prefix('$')?.split_once(" = ")?.1)).collect()
}

fn frames(transcript: &str) -> Vec<&str> {
    transcript.lines().filter(|line| line.starts_with('#')).collect()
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
        let transcript = debug(&build("debug.c", "-O0", way), &script);
        let values = printed(&transcript);
        assert_eq!(values, [&expected.map(|(_, value)| value)[..], &["1", "-3"]].concat(), "{way}\n{transcript}");
        assert!(transcript.contains("type = int (*)(int, struct pair, struct large, node *)"), "{transcript}");
        assert!(transcript.contains(&format!("\n{}\t", line("outer"))), "{transcript}");
    }
}

#[test]
fn gdb_prints_every_kind_of_variable_and_stops_after_each_prologue() {
    let stops = [
        ("kinds", "fast", "21"),
        (&line("kinds").to_string(), "*grid", "{1, 2, 3}"),
        ("", "table", "{{7, 8, 9}, {10, 11, 12}}"),
        ("", "wave", "3 + 4i"),
        ("", "small", "1.5 + 2i"),
        ("", "four", "{1, 2, 3, 4}"),
        ("", "wide", "0.25"),
        ("", "huge", "18446744073709551616"),
        ("", "flag", "true"),
        ("", "own", "6"),
        ("", "aligned", "\"ab\""),
        (&line("inlined").to_string(), "value + doubled", "63"),
        ("old_style", "letter", "97 'a'"),
        ("", "ratio", "0.5"),
        ("one_line", "only", "8"),
    ];
    let go = |place: &str| if place.is_empty() { String::new() } else { format!("tbreak {place}\ncontinue\n") };
    let script: String = stops.iter().map(|(place, name, _)| format!("{}print {name}\n", go(place))).collect();
    let project = build("debug_kinds.c", "-O0", BUILDS[0]);
    let transcript = debug(&project, &format!("start\n{script}"));
    assert_eq!(printed(&transcript), stops.map(|stop| stop.2), "{transcript}");

    let transcript = debug(&project, "start\nnext\nnext\nstep\nfinish\nnext\n");
    let lines: Vec<usize> = transcript.lines().filter_map(|line| line.split_once('\t')?.0.parse().ok()).collect();
    let [first, second, inner, third] = ["first", "second", "old style", "third"].map(line);
    assert_eq!(lines, [first - 1, first, second, inner, second, third], "{transcript}");
}

#[test]
fn inlined_calls_have_frames_and_variables() {
    let chain = ["fetch", "weigh", "total", "main"];
    for way in BUILDS {
        let project = build("debug_inlined.c", "-O2", way);
        let script = format!(
            "break total\nrun\nprint cells\ndelete\nbreak {} if index == 2\ncontinue\nbacktrace\ninfo symbol $pc\n\
             print index\nup\nprint weight\nup\nprint sum\nprint/x $pc\n",
            line("fetch")
        );
        let transcript = debug(&project, &script);
        let frames = frames(&transcript);
        assert!(frames.len() >= chain.len(), "{transcript}");
        for (frame, name) in frames.iter().zip(chain) {
            assert!(
                frame.contains(&format!("{name} (")) && frame.ends_with(&format!(":{}", line(name))),
                "{transcript}"
            );
        }
        let values = printed(&transcript);
        assert_eq!(values[..4], ["(const int *) 0x0", "2", "7", "0"], "{transcript}");
        assert!(transcript.contains("total + "), "the calls are inlined\n{transcript}");

        let expected: String = chain[..3].iter().map(|name| format!("{name}\ndebug.c:{}\n", line(name))).collect();
        assert_eq!(project.run(&format!("addr2line -i -f -s -e a {}", values[4])), expected);
        project.run("llvm-dwarfdump-19 --verify a");
    }
    let report = build("debug_inlined.c", "-O2", BUILDS[0]).run("valgrind -q ./a 2>&1");
    assert!(chain.iter().all(|name| report.contains(&format!("{name} (debug.c:{})", line(name)))), "{report}");
}

#[test]
fn positions_alone_give_inlined_frames() {
    let project = Project::with(&["debug_inlined.c"]);
    project.run("firthcc -O0 --emit-ir debug_inlined.c -o a.fir && firth compile -g a.fir -o a.o && firthcc a.o -o a");
    let transcript = debug(&project, "break fetch\nrun\nbacktrace\ninfo symbol $pc\n");
    for name in ["fetch", "weigh", "total", "main"] {
        assert!(transcript.contains(&format!("{name} () at debug_inlined.c:{}\n", line(name))), "{transcript}");
    }
    assert!(transcript.contains("total + "), "the calls are inlined\n{transcript}");
}

#[test]
fn the_cold_part_of_a_function_is_described() {
    let project = Project::new();
    let source = "int printf(const char *, ...);\nint main(int count, char **words) {\nint sum = 0;\n\
        for (int i = 0; i < 100000; i++) { sum += i ^ count; if (count > 1 && i == 7) {\n\
        printf(\"%d\", sum); printf(\"%s\", words[1]); printf(\"%d %d\", sum * 3, i); printf(\"%d\", sum * 5); } }\n\
        return sum == 1; }\n";
    project.write("a.c", source);
    project.run("firthcc -O2 -fprofile-generate a.c -o a && ./a");
    let code = |flag| project.run(&format!("firthcc -O2 -fprofile-use {flag} a.c -o a && objdump -d a"));
    let plain = code("");
    assert!(plain.contains("<main.cold>:") && plain == code("-g"), "{plain}");
    project.run("llvm-dwarfdump-19 --verify a");
    let transcript = debug(&project, "break 5\nrun word\nprint sum\ninfo symbol $pc\n");
    assert!(printed(&transcript) == ["28"] && transcript.contains("main.cold"), "{transcript}");
}

#[test]
fn optimized_code_has_true_backtraces_and_no_false_values() {
    for way in BUILDS {
        let transcript =
            debug(&build("debug.c", "-O2", way), &format!("break {}\nrun\nbacktrace\nprint colour\n", line("outer")));
        let frames = frames(&transcript);
        assert!(
            frames[0].contains("inspect") && frames[0].ends_with(&format!("debug.c:{}", line("outer"))),
            "{transcript}"
        );
        assert!(
            frames[1].contains("main") && frames[1].ends_with(&format!("debug.c:{}", line("call"))),
            "{transcript}"
        );
        assert!(transcript.contains("$1 = GREEN"), "{transcript}");
    }
}

#[test]
fn addr2line_names_the_line_of_a_call() {
    for (level, way) in ["-O0", "-O2"].into_iter().flat_map(|level| BUILDS.map(|way| (level, way))) {
        let project = build("debug.c", level, way);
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
    let project =
        Project::with(&["debug.c", "debug_kinds.c", "debug_inlined.c", "debug_states.c", "inline_asm.c", "unwind.c"]);
    for level in ["-O0", "-O2", "-Os"] {
        let code = |flag| project.run(&format!("firthcc -w {level} {flag} -c *.c && objdump -dr *.o"));
        assert_eq!(code("-g"), code(""));
    }
}

#[test]
fn the_third_level_lets_gdb_expand_macros() {
    let source = "#include \"a.h\"\n#define SIZE 3\nint main(void) {\n  int n = 5;\n#undef SIZE\n#define SIZE 4\n  return n - 5;\n}\n";
    let header = "#include <errno.h>\n#define TWICE(x) (2 * (x))\n";
    let project = Project::with_files(&[("debug.c", source), ("a.h", header), ("empty_asm.h", "__asm__(\"nop\");")]);
    let script = "break 4\nrun\nprint SIZE\nnext\nprint TWICE(n) + SIZE\nprint GIVEN + ENOENT\ninfo macro TWICE\n";
    for (way, version) in BUILDS.iter().flat_map(|way| [(way, "-g"), (way, "-gdwarf-4")]) {
        project.run(&format!("firthcc -g3 {version} -DGIVEN=7 {way} && firthcc debug.o -o a"));
        let transcript = debug(&project, script);
        assert_eq!(printed(&transcript), ["3", "14", "9"], "{way} {version}: {transcript}");
        assert!(transcript.contains("a.h:2\n  included at") && transcript.contains("debug.c:1\n"), "{transcript}");
    }
}

#[test]
fn the_level_and_a_flag_say_which_names_are_described() {
    let source = "struct spare { int field; }; typedef int alias; int function(long parameter) { return parameter; }";
    let project = Project::with_files(&[("a.c", source)]);
    let described = |flags: &str| {
        let entries = project.run(&format!("firthcc {flags} -c a.c && readelf --debug-dump=info a.o"));
        ["function", "parameter", "field", "alias"].map(|name| entries.contains(&format!(": {name}\n")))
    };
    assert_eq!(described("-g1"), [true, false, false, false]);
    assert_eq!(described("-g1 -g"), [true, true, false, false]);
    assert_eq!(described("-g -fno-eliminate-unused-debug-types"), [true; 4]);
}

#[test]
fn a_lost_parameter_is_found_at_its_call() {
    let callee = "void stop(void); int lose(int number, long *pointer, long negative) { stop(); return 1; }";
    let caller = "int lose(int, long *, long); __attribute__((noipa)) void stop(void) {}
        static __attribute__((noipa)) int pass_on(long *pointer) { return lose(42, pointer, -3) + 1; }
        int main(int count, char **words) { long own = count + 6; return pass_on(&own) - 2; }";
    let project = Project::with_files(&[("a.c", callee), ("b.c", caller)]);
    for build in ["firthcc -O2 -g a.c b.c", "firthcc -O2 -g -S a.c b.c && firthcc a.s b.s"] {
        let script = "-ex 'break stop' -ex run -ex up -ex 'print number' -ex 'print *pointer' -ex 'print negative'";
        let shown = project.words(&format!("{build} && gdb -batch {script} a.out"));
        assert!(shown.ends_with("$1 = 42 $2 = 7 $3 = -3"), "{shown}");
    }
}

#[test]
fn gdb_reads_big_endian_members() {
    let source = r#"typedef unsigned short port;
        struct __attribute__((scalar_storage_order("big-endian"))) {
            const int count; port ports[2]; unsigned low : 5, high : 11; enum { OFF, ON } state; double scale;
            struct { int native; } inner;
        } header = {1, {2, 3}, 4, 5, ON, 0.5, {6}};
        int main(void) {}"#;
    let project = Project::with_files(&[("a.c", source)]);
    project.run("firthcc -g a.c -o a");
    let expected = "{count = 1, ports = {2, 3}, low = 4, high = 5, state = 1, scale = 0.5, inner = {native = 6}}";
    assert_eq!(printed(&debug(&project, "print header")), [expected]);
}

/// What gdb shows of `source` must not change when its entries move to another file.
fn splits_without_loss(source: &str, flags: &str, script: &str) {
    let split = ["-c debug.c", "-S debug.c && firthcc -gsplit-dwarf -c debug.s", "-c debug.c -include empty_asm.h"];
    for (way, split_way) in BUILDS.into_iter().zip(split) {
        let project = build(source, &format!("{flags} -gsplit-dwarf"), split_way);
        let (whole, parts) = (debug(&build(source, flags, way), script), debug(&project, script));
        assert_eq!((printed(&parts), frames(&parts)), (printed(&whole), frames(&whole)), "{flags} {way}\n{parts}");
        assert!(printed(&parts).len() >= 3 && !parts.contains("optimized out>\n"), "{parts}");
        assert!(!project.run("readelf -SW debug.o a").contains(".dwo"));
        project.run("! grep -q weight a && ! grep -q shadowed a && rm debug.dwo");
        assert!(project.output("gdb -q -nx -batch -ex 'info scope main' ./a 2>&1 | grep DWO").status.success());
    }
}

#[test]
fn entries_can_be_split_from_the_object() {
    let plain = format!("break {}\nrun\nprint shadowed\nprint squares\nprint calls\nprint per_thread\n", line("inner"));
    let optimized = format!(
        "break {} if index == 2\nrun\nprint index\nup\nprint weight\nup\nprint sum\nbacktrace\n",
        line("fetch")
    );
    for version in ["-gdwarf-4", "-gdwarf-5"] {
        splits_without_loss("debug.c", &format!("-O0 {version} -g3"), &(plain.clone() + "print __FIRTH__\n"));
        splits_without_loss("debug_inlined.c", &format!("-O2 {version}"), &optimized);
    }
}
