//! The flags that change what an object holds, or that ask for more files.

use crate::harness::Project;

#[test]
fn each_version_of_dwarf_is_written_and_read() {
    let project = Project::with(&["debug_inlined.c"]);
    let variables = "gdb -batch -ex 'info scope main' -ex 'info line main' a.out | sed 's/0x[0-9a-f]*//g'";
    for version in 2..=5 {
        for route in ["debug_inlined.c", "-S debug_inlined.c && firthcc debug_inlined.s"] {
            let text =
                project.words(&format!("firthcc -O2 -gdwarf-{version} {route} && readelf -wi -wo -wR -wl a.out 2>&1"));
            assert!(text.contains(&format!("Version: {version} ")) && !text.contains("Error"), "{version}: {text}");
            assert!(project.run(variables).contains("of \"debug_inlined.c\" starts at"));
        }
    }
}

#[test]
fn debug_sections_are_compressed() {
    let project = Project::with(&["debug.c"]);
    let plain = project.run("firthcc -g -c debug.c && readelf -wi debug.o");
    assert_eq!(project.run("firthcc -g -gz -c debug.c && readelf -wi debug.o"), plain);
    project.run("readelf -t debug.o | grep -q ZLIB && firthcc -gz -r debug.o && readelf -t a.out | grep -q ZLIB");
}

#[test]
fn columns_can_be_left_out() {
    let project = Project::with(&["debug.c"]);
    for (flag, has_columns) in [("-gcolumn-info", true), ("-gno-column-info", false)] {
        let table = project.run(&format!("firthcc -g {flag} -c debug.c && readelf -wl debug.o"));
        assert_eq!(table.contains("Set column"), has_columns);
    }
}

#[test]
fn sections_come_and_go_with_their_flags() {
    let source = "char kept[1 << 20] __attribute__((section(\".noinit\"))); int f(void) { return 0; }";
    let project = Project::with_files(&[("a.c", source)]);
    for (flags, section, is_there) in [
        ("", ".noinit NOBITS", true),
        ("-fno-asynchronous-unwind-tables", "_frame", false),
        ("-fno-asynchronous-unwind-tables -funwind-tables", ".eh_frame", true),
        ("-fno-asynchronous-unwind-tables -g", ".eh_frame", false),
        ("-fno-asynchronous-unwind-tables -g", ".debug_frame", true),
        ("-fno-ident", ".comment", false),
        ("-frecord-gcc-switches", ".GCC.command.line", true),
    ] {
        for route in ["-c a.c", "-S a.c && firthcc -c a.s"] {
            let sections = project.words(&format!("firthcc {flags} {route} && readelf -SW a.o"));
            assert_eq!(sections.contains(section), is_there, "{flags} {route}");
        }
    }
    let recorded =
        project.run("firthcc -O2 -DX -fwrapv -frecord-gcc-switches -c a.c && readelf -p .GCC.command.line a.o");
    assert!(recorded.contains(" -O2 -fwrapv\n"), "{recorded}");
}

#[test]
fn definitions_keep_their_order_when_asked() {
    let source = "extern int __start_table[], c; int use(void) { return c; }
        #define ENTRY __attribute__((section(\"table\"), ORDER))
        ENTRY int a = 1; ENTRY static int b = 2; ENTRY int c = 3;
        int main(void) { return __start_table[0] != 1 || __start_table[1] != 2 || __start_table[2] != 3; }";
    let project = Project::with_files(&[("a.c", source)]);
    for flags in ["-O0 -DORDER=", "-O2 -DORDER= -fno-toplevel-reorder", "-O2 -DORDER=no_reorder"] {
        project.run(&format!("firthcc {flags} a.c && ./a.out"));
    }
}

#[test]
fn an_indirect_function_has_its_visibility() {
    let source = "static int one(void) { return 1; } static void *choose(void) { return one; }
        int hidden(void) __attribute__((ifunc(\"choose\")));
        int shown(void) __attribute__((ifunc(\"choose\"), visibility(\"default\")));";
    let project = Project::with_files(&[("a.c", source)]);
    assert_eq!(project.words("firthcc -fPIC -fvisibility=hidden -shared a.c && nm -Dj --defined-only a.out"), "shown");
}

#[test]
fn a_limit_on_file_size_leaves_nothing_behind() {
    let project = Project::with_files(&[("a.c", "char bytes[1 << 20] = {1};"), ("b.c", "__asm__(\".skip 1 << 20\");")]);
    for arguments in ["-c a.c", "-shared a.c", "-c b.c"] {
        assert!(
            !project.output(&format!("ulimit -c 0; ulimit -f 8; TMPDIR=$PWD firthcc {arguments}")).status.success()
        );
        assert_eq!(project.words("ls -A"), "a.c b.c");
    }
}

#[test]
fn intermediate_files_are_kept() {
    let project = Project::with_files(&[("a.c", "#define ZERO 0\nint main(void) { return ZERO; }"), ("out/keep", "")]);
    project.run("firthcc -save-temps a.c -o out/p && out/p && firthcc -save-temps=cwd -c a.c -o out/b.o");
    assert_eq!(project.words("ls . out"), ".: a.c b.i b.s out out: b.o keep p p-a.i p-a.o p-a.s");
    project.run("grep -q 'return 0' b.i && firthcc b.s && ./a.out");
}

#[test]
fn a_precompiled_header_stands_in_for_its_source() {
    let project = Project::with_files(&[("pch/all.h", "enum { ZERO };"), ("a.c", "int main(void) { return ZERO; }")]);
    project.run("mkdir out && firthcc -c pch/all.h -o out/all.h.gch && firthcc -Iout -include all.h a.c && ./a.out");
    project.run("firthcc pch/all.h && test -f pch/all.h.gch && firthcc -Winvalid-pch -include pch/all.h a.c");
    project.run("echo '#include \"all.h\"' | cat - a.c | firthcc -Iout -xc -");
    project.write("bad.h", "int int;");
    project.fail("firthcc bad.h");
}

#[test]
fn diagnostics_come_as_json() {
    let project = Project::with_files(&[("a.c", "int x;\nlong x;\n"), ("b.c", "void f(void) { int unused; }")]);
    let errors = project.json("firthcc -fdiagnostics-format=json -c a.c 2>&1; true");
    assert_eq!((&errors[0]["kind"], &errors[0]["children"][0]["kind"]), (&"error".into(), &"note".into()));
    assert_eq!(errors[0]["locations"][0]["caret"]["line"], 2);
    assert_eq!(project.json("firthcc -fdiagnostics-format=json -Wall -c b.c 2>&1")[0]["option"], "-Wunused-variable");
    assert_eq!(project.words("firthcc -fdiagnostics-format=json -c b.c 2>&1"), "[]");
}

#[test]
fn flags_of_the_other_language_warn_and_libgccs_headers_are_found() {
    let project = Project::with_files(&[("a.c", "#include <quadmath.h>\nint main(void) { return sqrtq(4) != 2; }")]);
    let warnings = project.run("firthcc -fno-rtti -std=c++17 -Wreorder a.c -lquadmath 2>&1 && ./a.out");
    assert_eq!(warnings.matches("is valid for C++/ObjC++ but not for C").count(), 3);
}
