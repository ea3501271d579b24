//! Wrong and doubtful programs get the right messages, and no others.

use crate::harness::Project;

/// Compiles a file in which each line that should get a message ends in `// ` and a part of that message.
fn gives_its_messages(name: &str, flags: &str) {
    let source = format!("{}/tests/programs/language/{name}.c", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&source).unwrap();
    let output = Project::new().output(&format!("firthcc -c -fmax-errors=0 {flags} '{source}'"));
    let report = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(report.contains(": error: ").into()), "{report}");
    let messages =
        report.lines().filter_map(|line| line.strip_prefix(&source)).filter(|line| !line.contains(": note: "));
    let mut unexpected: Vec<&str> = messages.collect();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((_, wanted)) = line.split_once("// ") else { continue };
        let found = unexpected
            .iter()
            .position(|message| message.starts_with(&format!(":{number}:")) && message.contains(wanted));
        unexpected.remove(found.unwrap_or_else(|| panic!("line {number} did not get \"{wanted}\":\n{report}")));
    }
    assert_eq!(unexpected, Vec::<&str>::new());
}

#[test]
fn errors_are_all_reported_without_a_cascade() {
    gives_its_messages("errors", "");
    gives_its_messages("recovery", "-Wall -Wextra");
}

#[test]
fn constraints_are_enforced() {
    gives_its_messages("constraints", "-w");
    gives_its_messages("required", "-std=c17 -pedantic-errors -Wno-overflow");
    gives_its_messages("constraints23", "-w -std=c23");
}

#[test]
fn warnings_have_their_names() {
    gives_its_messages("warnings", "-Wall -Wextra");
}

#[test]
fn other_warnings_need_their_own_flags() {
    let style = "-Wstrict-prototypes -Wold-style-definition -Wmissing-declarations -Wdeclaration-after-statement";
    gives_its_messages("optional", &format!("{style} -Wshadow -Wcast-qual -Wswitch-enum -Wswitch-default"));
}

#[test]
fn warnings_follow_control() {
    gives_its_messages("flow", "-Wall -Wextra");
}

#[test]
fn extensions_are_reported_on_request() {
    gives_its_messages("pedantic", "-std=gnu99 -pedantic-errors");
}

fn report(text: &str) -> String {
    let project = Project::new();
    project.write("a.c", text);
    project.fail("firthcc -c a.c")
}

#[test]
fn operands_are_underlined_through_macros() {
    let text = "#define SCALE(x) ((x) * 2)\nint f(int *p) {\n    return SCALE(p + 1);\n}\nint g(int *p) {\n    return (p + 1) / SCALE(3);\n}\n";
    let expected = "\
a.c:3:12: error: '*' cannot be applied to 'int *' and 'int'
    3 |     return SCALE(p + 1);
      |            ^~~~~~~~~~~~
a.c:1:23: note: expanded from macro 'SCALE'
    1 | #define SCALE(x) ((x) * 2)
      |                   ~~~ ^ ~
a.c:6:20: error: '/' cannot be applied to 'int *' and 'int'
    6 |     return (p + 1) / SCALE(3);
      |            ~~~~~~~ ^ ~~~~~~~~
";
    assert_eq!(report(text), expected);
}

#[test]
fn notes_say_what_was_meant() {
    let cases = [
        ("int f(int count) { return cuont; }", "did you mean 'count'?"),
        ("#define LIMIT 1\nint a = LIMTI;", "did you mean 'LIMIT'?"),
        ("int f(int n) { retrun n; }", "did you mean 'return'?"),
        ("void f(void) { goto clenaup; cleanup:; }", "did you mean 'cleanup'?"),
        ("uint32_t n;", "'uint32_t' is declared in <stdint.h>"),
        ("int a = (1 + 2;", "a.c:1:9: note: to match this bracket"),
        ("void f(void) {\nvoid g(void) {}\n", "is a '}' missing before this definition?"),
        ("int a = 10\nint b;", "a.c:1:11: error: expected ';'"),
    ];
    for (text, wanted) in cases {
        assert!(report(text).contains(wanted), "{}", report(text));
    }
}

/// Each line has an edition, a verdict and a unit. One that is `doubtful` is refused only under `-pedantic-errors`.
#[test]
fn tiny_units_get_their_verdicts() {
    let project = Project::new();
    for line in include_str!("language/verdicts.txt").lines() {
        let [edition, verdict, unit] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        project.write("a.c", &format!("{}\n", unit.replace("\\n", "\n")));
        let passes =
            |flags| project.output(&format!("firthcc -fsyntax-only -std={edition} {flags} a.c")).status.success();
        let found = if passes("-pedantic-errors") {
            "valid"
        } else if passes("") {
            "doubtful"
        } else {
            "invalid"
        };
        assert_eq!(found, verdict, "{unit}");
    }
}

#[test]
fn a_check_that_the_optimizer_will_pass_ends_no_path() {
    let source = "_Noreturn void not_constant(void);
        static inline int checked(int bit) { if (!__builtin_constant_p(bit)) not_constant(); return 1 << bit; }
        int f(int wanted) { int mask; if (wanted) mask = checked(3); return wanted ? mask : 0; }";
    Project::with_files(&[("a.c", source)]).run("firthcc -O2 -Wall -Werror -c a.c");
}
