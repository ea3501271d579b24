//! What the preprocessor does with files: finding and reading headers, and the text and the rules that it writes.

use crate::harness::Project;

#[test]
fn headers_are_found_in_order() {
    let project = Project::with_files(&[
        ("src/main.c", "#include \"a.h\"\n#define NAME <a.h>\n#include NAME\n"),
        ("src/a.h", "beside"),
        ("quote/a.h", "quote"),
        ("user/a.h", "user\n#include_next <a.h>"),
        ("system/a.h", "system\n#if __has_include_next(<a.h>)\n#include_next <a.h>\n#endif"),
        ("after/a.h", "after"),
        ("first.h", "FIRST"),
        ("macros.h", "#define FIRST first\ndropped"),
    ]);
    let flags = "-idirafter after -Isystem -isystem system -Iuser -iquote quote -include first.h -imacros macros.h";
    assert_eq!(project.words(&format!("firthcc -E -P {flags} src/main.c")), "first beside user system after");
}

#[test]
fn a_header_is_read_again_unless_it_is_guarded() {
    let project = Project::with_files(&[
        ("once.h", "#pragma once\nonce"),
        ("guard.h", "/* */\n#ifndef GUARD\n#define GUARD\nguard\n#endif\n"),
        ("tail.h", "#ifndef TAIL\n#define TAIL\n#endif\ntail"),
        ("else.h", "#if !defined(ELSE)\n#define ELSE\n#else\nelse\n#endif"),
        ("all.h", "#include \"once.h\"\n#include \"guard.h\"\n#include \"tail.h\"\n#include \"else.h\"\n"),
        ("main.c", "#include \"all.h\"\n#include \"./all.h\"\n#undef GUARD\n#include \"guard.h\""),
    ]);
    assert_eq!(project.words("firthcc -E -P main.c"), "once guard tail tail else guard");
}

#[test]
fn a_header_name_is_put_together_from_macros() {
    let project = Project::new();
    project.write(
        "a.c",
        "#define FOLDER sys/\n#define NAME types.h\n#define BOTH < FOLDER NAME >\n#include BOTH\npid_t p;\n",
    );
    project.run("firthcc -c a.c");
}

#[test]
fn embed_gives_a_file_as_numbers() {
    let source = "#embed \"data\" limit(1 + 1) prefix(0,) suffix(,9)\n#embed \"empty\" prefix(1) if_empty(none)\n\
        #if __has_embed(\"data\") == 1 && __has_embed(\"empty\") == 2 && !__has_embed(\"data\" a::b(1))\nyes\n#endif";
    let project = Project::with_files(&[("main.c", source), ("data", "ABC"), ("empty", "")]);
    assert_eq!(project.words("firthcc -E -P main.c"), "0, 65,66 ,9 none yes");
}

#[test]
fn preprocessed_text_keeps_its_places() {
    let project = Project::with_files(&[("main.c", "\n#include \"a.h\"\nint b = @;"), ("a.h", "\n\nint a = @;")]);
    let errors = project.fail("firthcc -E main.c -o main.i && rm a.h main.c && firthcc -c main.i");
    assert!(errors.contains("a.h:3:9: error:") && errors.contains("main.c:3:9: error:"), "{errors}");
}

#[test]
fn preprocessed_text_keeps_the_name_of_its_source() {
    let project = Project::with_files(&[("main.c", "#include <stdio.h>\nint x;\n")]);
    for compiler in ["firthcc", "gcc"] {
        project.run(&format!("{compiler} -E main.c -o other.i && firthcc -g -c other.i"));
        let name = project.run("readelf -wi other.o | grep -m1 DW_AT_name");
        assert!(name.ends_with(" main.c\n"), "{compiler}: {name}");
    }
}

#[test]
fn preprocessed_text_is_not_expanded_again() {
    let project = Project::new();
    project.write("a.c", "int linux = 7;\nint main(void) { return linux; }\n");
    assert_eq!(project.run("firthcc -fpreprocessed a.c && ./a.out; echo $?"), "7\n");
}

#[test]
fn make_rules_name_the_headers() {
    let project = Project::with_files(&[("src/m.c", "#include \"a $#.h\"\n#include <errno.h>\n"), ("src/a $#.h", "")]);
    let needs = "src/m.c src/a\\ $$\\#.h\n";
    assert_eq!(project.run("firthcc -MM src/m.c"), format!("m.o: {needs}"));
    assert_eq!(project.run("firthcc -MM -MT 'a$' -MQ 'b$' -MP src/m.c"), format!("a$ b$$: {needs}src/a\\ $$\\#.h:\n"));
    assert_eq!(project.run("firthcc -MMD -c src/m.c -o src/x.o && cat src/x.d"), format!("src/x.o: {needs}"));
    assert_eq!(project.run("firthcc -Wp,-MMD,rule -c src/m.c && cat rule"), format!("m.o: {needs}"));
    let all = project.run("firthcc -M src/m.c");
    assert!(all.contains("/usr/include/errno.h") && !all.contains("firth"), "{all}");
    assert_eq!(project.run("echo '#include \"made.h\"' > g.c && firthcc -MM -MG g.c"), "g.o: g.c made.h\n");
}

#[test]
fn options_and_pragmas_change_the_tokens_as_with_gcc() {
    let project = Project::new();
    project.write("a.c", "#define S(x) #x\n#define X(x) S(x)\n#define U http://a\n#define A 1\nX(U) X(A$b)\n");
    assert_eq!(project.run("firthcc -std=c89 -fno-dollars-in-identifiers -E -P a.c").trim(), r#""http://a" "1$b""#);
    let pragmas = "#pragma GCC optimize(\"O0,fast-math\")\n#if defined __OPTIMIZE__ || !__FAST_MATH__\n#error\n#endif\n\
        #pragma GCC reset_options\n#if !__OPTIMIZE__ || defined __FAST_MATH__\n#error\n#endif\n";
    project.write("b.c", pragmas);
    project.run("firthcc -O2 -fsyntax-only b.c");
}

#[test]
fn times_are_local() {
    let project = Project::new();
    project.write("a.c", "__TIMESTAMP__\n");
    let stamp = project.run("touch -d @0 a.c && env -u SOURCE_DATE_EPOCH TZ=JST-9 firthcc -E -P a.c");
    assert_eq!(stamp.trim(), r#""Thu Jan  1 09:00:00 1970""#);
}
