//! Objects and assembly text: every kind of symbol, in every way of linking.

use crate::harness::Project;

const DATA: [&str; 2] = ["data.c", "data_user.c"];

fn data_project() -> (Project, String) {
    let project = Project::with(&DATA);
    let expected = project.run("gcc -w data.c data_user.c -o expected && ./expected");
    (project, expected)
}

#[test]
fn every_kind_of_symbol_works_in_every_kind_of_executable() {
    let (project, expected) = data_project();
    let sections = "-O2 -g -ffunction-sections -fdata-sections -Wl,--gc-sections";
    for flags in ["-O0", "-O2", "-O2 -fPIC", "-O2 -fno-pic -no-pie", "-O2 -static", sections] {
        let command = format!("firthcc -w -fverify {flags} data.c data_user.c -Wl,--fatal-warnings -o a && ./a");
        assert_eq!(project.run(&command), expected, "{flags}");
    }
}

#[test]
fn a_shared_library_serves_a_program_of_either_compiler() {
    let (project, expected) = data_project();
    for (library, program) in [("firthcc -O2", "gcc"), ("firthcc -O0 -g", "firthcc -O2"), ("gcc", "firthcc -O2")] {
        project.run(&format!("{library} -w -fPIC -shared data.c -Wl,-z,text -o libdata.so"));
        let output = project.run(&format!("{program} data_user.c ./libdata.so -o a && ./a"));
        assert_eq!(output, expected, "{library}, {program}");
    }
}

/// The program, its symbols and its unwind tables, as far as they must not depend on who made the object.
fn describe(project: &Project, object: &str) -> String {
    project.run(&format!("gcc {object} user.o -o a && ./a"))
        + &project.run(&format!("nm {object} | cut -c 18- | grep -v -e '\\.L' -e _GLOBAL_OFFSET_TABLE_ | sort"))
        + &project.run(&format!("objdump -d --no-show-raw-insn --no-addresses {object} | cut -s -f 2 | cut -d ' ' -f 1 | grep -v -e nop -e int3 -e xchg -e data16 -e cs"))
        + &project.run(&format!("readelf -wF {object} | grep '^0000000000' | cut -c 18- | grep sp"))
}

#[test]
fn assembling_the_text_gives_the_same_program() {
    let project = Project::with(&DATA);
    project.run("gcc -c data_user.c -o user.o");
    for flags in ["-O0 -g", "-O2", "-O2 -g -fPIC -ffunction-sections -fdata-sections"] {
        project.run(&format!("firthcc -w {flags} -c data.c -o direct.o && firthcc -w {flags} -S data.c"));
        project.run("as --fatal-warnings data.s -o assembled.o");
        assert_eq!(describe(&project, "direct.o"), describe(&project, "assembled.o"), "{flags}");
    }
}

#[test]
fn the_linker_merges_strings_and_drops_unused_sections() {
    let project = Project::new();
    project
        .write("a.c", "const char *a(void) { return \"shared text\"; } int unused(void) { return 1; } int spare = 1;");
    project.write(
        "b.c",
        "const char *a(void); int main(void) { const char *volatile b = \"shared text\"; return a() != b; }",
    );
    let symbols =
        project.run("firthcc -O2 -ffunction-sections -fdata-sections -Wl,--gc-sections a.c b.c -o a && ./a && nm a");
    assert!(!symbols.contains("unused") && !symbols.contains("spare"), "{symbols}");
    assert!(project.run("readelf -lW a | grep GNU_STACK").contains(" RW "));
}

#[test]
fn the_object_does_not_depend_on_the_threads() {
    let project = Project::new();
    let function =
        |n| format!("double f{n}(int *p, int k) {{ double s = {n}; while (k--) s += p[k] * {n}.5; return s; }}\n");
    project.write("many.c", &(0..1500).map(function).collect::<String>());
    project.run("firthcc -O2 -g -c many.c -fthreads=1 -o one.o && firthcc -O2 -g -c many.c -fthreads=4 -o four.o");
    assert!(project.read("one.o") == project.read("four.o"));
}

#[test]
fn what_an_object_cannot_hold_is_an_error() {
    let project = Project::new();
    project.write("a.c", "\nint one __attribute__((section(\".bss.mine\"))) = 1;");
    let message = project.fail("firthcc -c a.c");
    assert!(message.starts_with("a.c:2:") && message.contains("'one' is not all zeros"), "{message}");
    project.write("a.c", "__attribute__((section(\".bss.mine\"))) int f(void) { return 1; }");
    assert!(project.fail("firthcc -c a.c").contains("'f' is not all zeros"));
    project.write("a.c", &(0..20).map(|n| format!("char a{n}[(1L << 60) - 1];\n")).collect::<String>());
    assert!(project.fail("firthcc -c a.c").contains("section '.bss' is too large"));
    assert!(!project.path("a.o").exists());
}

#[test]
fn what_only_dead_code_refers_to_need_not_link() {
    let project = Project::new();
    project.write(
        "a.c",
        "void absent(void);\nstatic inline void user(void) { absent(); }\nint main(int n, char **v) { if (n && 0) user(); }\n",
    );
    project.run("firthcc -O0 -g a.c && ./a.out");
}

#[test]
fn symbols_that_cannot_exist_are_errors() {
    let cases = [
        ("int a asm(\"x\") = 1, b asm(\"x\") = 2;", "the symbol 'x' is defined twice"),
        ("void *p = __builtin_expect;", "'__builtin_expect' has no address"),
        ("int a = 1; int f(void) __attribute__((alias(\"a\")));", "a function and an object cannot be aliases"),
    ];
    for (text, wanted) in cases {
        let project = Project::new();
        project.write("a.c", text);
        assert!(project.fail("firthcc -c a.c").contains(wanted), "{text}");
    }
}

#[test]
fn builtins_and_the_compilers_own_calls_use_the_declared_label() {
    let source = r#"void *memcpy(void *, const void *, unsigned long) __asm__("own_copy");
        char *strpbrk(const char *, const char *) __asm__("own_finder");
        static int memset(int x) { return x + 1; }
        int (*other)(int) = memset;
        struct big { char bytes[4096]; };
        char *work(struct big *to, struct big *from) {
            to[0] = *from;
            __builtin_memset(to + 1, 0, sizeof *to);
            return __builtin_strpbrk(to->bytes, from->bytes);
        }"#;
    let project = Project::with_files(&[("t.c", source)]);
    for build in ["firthcc -w -c t.c", "firthcc -w -O2 -c t.c", "firthcc -w -O2 -S t.c && as t.s -o t.o"] {
        assert_eq!(project.words(&format!("{build} && nm -uj t.o | grep -v _GLOBAL")), "memset own_copy own_finder");
    }
}
