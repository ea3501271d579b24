//! How `firthcc` reads its flags and treats its files.

use crate::harness::Project;

const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

fn with_files(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (name, text) in files {
        std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        project.write(name, text);
    }
    project
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn headers_are_found_in_order() {
    let project = with_files(&[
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
    assert_eq!(words(&project.run(&format!("firthcc -E -P {flags} src/main.c"))), "first beside user system after");
}

#[test]
fn a_header_is_read_again_unless_it_is_guarded() {
    let project = with_files(&[
        ("once.h", "#pragma once\nonce"),
        ("guard.h", "/* */\n#ifndef GUARD\n#define GUARD\nguard\n#endif\n"),
        ("tail.h", "#ifndef TAIL\n#define TAIL\n#endif\ntail"),
        ("else.h", "#if !defined(ELSE)\n#define ELSE\n#else\nelse\n#endif"),
        ("all.h", "#include \"once.h\"\n#include \"guard.h\"\n#include \"tail.h\"\n#include \"else.h\"\n"),
        ("main.c", "#include \"all.h\"\n#include \"./all.h\"\n#undef GUARD\n#include \"guard.h\""),
    ]);
    assert_eq!(words(&project.run("firthcc -E -P main.c")), "once guard tail tail else guard");
}

#[test]
fn embed_gives_a_file_as_numbers() {
    let source = "#embed \"data\" limit(1 + 1) prefix(0,) suffix(,9)\n#embed \"empty\" prefix(1) if_empty(none)\n\
        #if __has_embed(\"data\") == 1 && __has_embed(\"empty\") == 2 && !__has_embed(\"data\" a::b(1))\nyes\n#endif";
    let project = with_files(&[("main.c", source), ("data", "ABC"), ("empty", "")]);
    assert_eq!(words(&project.run("firthcc -E -P main.c")), "0, 65,66 ,9 none yes");
}

#[test]
fn preprocessed_text_keeps_its_places() {
    let project = with_files(&[("main.c", "\n#include \"a.h\"\nint b = @;"), ("a.h", "\n\nint a = @;")]);
    let errors = project.fail("firthcc -E main.c -o main.i && rm a.h main.c && firthcc -c main.i");
    assert!(errors.contains("a.h:3:9: error:") && errors.contains("main.c:3:9: error:"), "{errors}");
}

#[test]
fn make_rules_name_the_headers() {
    let project = with_files(&[("src/m.c", "#include \"a $#.h\"\n#include <errno.h>\n"), ("src/a $#.h", "")]);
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
fn arguments_and_source_may_come_from_elsewhere() {
    let project =
        with_files(&[("outer", "-E -P @inner\r\n"), ("inner", "'-DA=1 + \"2\"' -DB=a\\ b"), ("loop", "@loop")]);
    assert_eq!(project.run("echo A B __FILE__ | firthcc @outer -xc -"), "1 + \"2\" a b \"<stdin>\"\n");
    assert!(project.fail("firthcc @loop").contains("does one name itself?"));
}

#[test]
fn flags_are_honoured_refused_or_harmless() {
    let project = with_files(&[("a.c", "")]);
    let harmless =
        "-pipe -flto=auto -funroll-loops -fno-tree-vrp -Wshadow -Wformat=2 -Wno-later -W -mtune=generic -ggdb3";
    assert_eq!(project.run(&format!("firthcc -E {harmless} --param a=1 a.c -o /dev/null 2>&1")), "");
    for flag in ["-fsanitize=address", "-fopenmp", "-m32", "-ftrapv", "-mavx512f", "-mcmodel=large", "-std=c++17"] {
        assert!(project.fail(&format!("firthcc -E {flag} a.c")).contains(&format!("'{flag}' is not supported")));
    }
    for (wrong, right) in
        [("-fwarpv", "-fwrapv"), ("-Wextar", "-Wextra"), ("-fvisbility=hidden", "-fvisibility=hidden")]
    {
        assert!(project.fail(&format!("firthcc {wrong} a.c")).contains(&format!("did you mean '{right}'?")));
    }
    assert!(project.fail("firthcc a.c -o").contains("'-o' needs a value"));
    assert!(project.fail("firthcc").contains("no input files"));
}

#[test]
fn flags_define_their_macros() {
    let probe = "echo __STDC_VERSION__ __PIC__ __PIE__ __OPTIMIZE__ __SSP_STRONG__ _REENTRANT linux | firthcc -E -P -";
    let project = Project::new();
    assert_eq!(project.run(probe), "201710L 2 2 __OPTIMIZE__ __SSP_STRONG__ _REENTRANT 1\n");
    let flags = "-std=c1x -fPIC -O -fstack-protector-strong -pthread";
    assert_eq!(project.run(&format!("{probe} {flags}")), "201112L 2 __PIE__ 1 3 1 linux\n");
}

#[test]
fn extensions_follow_the_processor_and_the_flags() {
    let macros =
        |flags| Project::new().run(&format!("echo __SSSE3__ __POPCNT__ __AVX2__ __BMI2__ | firthcc -E -P - {flags}"));
    assert_eq!(macros("-msse4.2"), "1 1 __AVX2__ __BMI2__\n");
    assert_eq!(macros("-mno-avx -march=haswell"), "1 1 __AVX2__ 1\n");
}

#[test]
fn outputs_are_whole_or_absent() {
    let project = with_files(&[("good.c", HELLO), ("bad.c", "#error no\n"), ("bad.o", "stale"), ("empty.c", "")]);
    project.fail("TMPDIR=. firthcc -c bad.c good.c");
    assert!(project.fail("TMPDIR=. firthcc empty.c").contains("main"));
    assert!(project.fail("firthcc -c good.c -o ./good.c").contains("would replace the input"));
    assert_eq!(words(&project.run("ls -A")), "bad.c empty.c good.c good.o");
    project.run(
        "mkfifo pipe && { cat pipe > copy & firthcc -c good.c -o pipe; wait; } && test -p pipe && cmp copy good.o",
    );
}

#[test]
fn an_interrupted_link_leaves_nothing() {
    let project = with_files(&[("a.c", HELLO), ("bin/ld", "#!/bin/sh\ntouch a.out\nkill -TERM $PPID\nexit 1\n")]);
    let listing = project.run("chmod +x bin/ld; TMPDIR=. firthcc -Bbin a.c; echo $?; ls -A");
    assert_eq!(words(&listing), "143 a.c bin");
}

#[test]
fn every_kind_of_link_runs() {
    let project = with_files(&[("a.c", HELLO)]);
    for flags in ["", "-no-pie -fno-pie", "-static", "-static-pie", "-pthread -rdynamic -s", "-fuse-ld=bfd -Wl,-z,now"]
    {
        assert_eq!(project.run(&format!("firthcc {flags} a.c && ./a.out")), "hello\n", "{flags}");
    }
    let shared = "firthcc -shared -fPIC a.c -o liba.so && firthcc -L. -la -Wl,-rpath,'$ORIGIN' && ./a.out";
    assert_eq!(project.run(shared), "hello\n");
    assert_eq!(project.run("firthcc -r a.c -o part.o && firthcc part.o && ./a.out"), "hello\n");
    assert!(project.fail("firthcc -fuse-ld=absent a.c").contains("cannot find 'ld.absent'"));
    assert!(project.fail("firthcc --sysroot=. part.o").contains("install the package 'libc6-dev'"));
}

#[test]
fn assembly_is_preprocessed_and_assembled() {
    let function = "#define RETURN(n) mov $n, %eax; ret\n# it's a comment\n.globl main\nmain: RETURN(STATUS)\n";
    let project = with_files(&[("a.S", function)]);
    assert_eq!(project.run("firthcc -DSTATUS=7 -Wa,--noexecstack a.S; ./a.out; echo $?"), "7\n");
    assert!(project.fail("firthcc -c -DSTATUS=+ a.S").contains("a.S:4:"));
}

#[test]
fn builds_can_be_reproduced() {
    let source = "const char *stamp = __FILE__ __DATE__;\nint main(void) { return 0; }\n";
    let project = with_files(&[("one/a.c", source), ("two/a.c", source)]);
    let build = "SOURCE_DATE_EPOCH=0 firthcc -g -O2 -ffile-prefix-map=$PWD=/src -c $PWD/a.c";
    project.run(&format!("(cd one && {build}) && (cd two && {build}) && cmp one/a.o two/a.o"));
    project.run("grep -q '/src/a.cJan  1 1970' one/a.o");
}

#[test]
fn a_freestanding_loop_does_not_become_a_call() {
    let project = with_files(&[("a.c", "void clear(char *p, long n) { for (long i = 0; i < n; i++) p[i] = 0; }")]);
    assert!(project.run("firthcc -O2 -S -o - a.c").contains("memset"));
    for flag in ["-ffreestanding", "-fno-builtin-memset", "-fno-tree-loop-distribute-patterns"] {
        assert!(!project.run(&format!("firthcc -O2 {flag} -S -o - a.c")).contains("memset"), "{flag}");
    }
}

#[test]
fn fortified_open_links_when_its_flags_are_one_of_several_constants() {
    let source = "#include <fcntl.h>\n_Bool a, b, c;\nint main(void) { const _Bool follow = a || b || c;\n\
        int flags = O_NOCTTY; if (!follow) flags |= O_NOFOLLOW; return open(\"a.c\", flags) < 0 && !follow; }";
    with_files(&[("a.c", source)]).run("firthcc -O2 -D_FORTIFY_SOURCE=2 a.c && ./a.out");
}

#[test]
fn hardening_flags_stop_an_overflow() {
    let source = "#include <string.h>\nvoid *volatile seen;\n\
        int main(int count, char **words) { char small[8]; strcpy(small, words[1]); seen = small; }";
    let project = with_files(&[("a.c", source)]);
    for (flags, message) in [
        ("-fstack-protector-strong -fstack-clash-protection -fcf-protection", "stack smashing detected"),
        ("-D_FORTIFY_SOURCE=2", "buffer overflow detected"),
        ("-D_FORTIFY_SOURCE=3", "buffer overflow detected"),
    ] {
        project.run(&format!("ulimit -c 0; firthcc -O2 {flags} a.c && ./a.out short"));
        project.run(&format!("ulimit -c 0; ./a.out {} 2>&1 | grep '{message}'", "x".repeat(64)));
    }
}

#[test]
fn the_embedded_headers_work_with_and_without_a_library() {
    let source = r#"#include <float.h>
        #include <limits.h>
        #include <stdatomic.h>
        #include <stdckdint.h>
        #include <stddef.h>
        #include <stdint.h>
        _Static_assert(INT64_MIN < 0 && UINT_MAX == 0xffffffff && DBL_DIG == 15 && _Alignof(max_align_t) == 16, "");
        #if __STDC_HOSTED__
        #include <tgmath.h>
        _Static_assert(PATH_MAX && sizeof sqrt(1.f) == 4 && sizeof pow(1.f, 2) == 8 && sizeof fabs(I) == 4, "");
        #endif
        atomic_int n;
        int main(void) {
            int old = 0;
            atomic_compare_exchange_strong(&n, &old, 3);
            return atomic_fetch_add(&n, 2) != 3 || atomic_load(&n) != 5 || !ckd_add(&old, INT_MAX, 1);
        }"#;
    with_files(&[("a.c", source)]).run("firthcc a.c && ./a.out && firthcc -ffreestanding a.c && ./a.out");
}
