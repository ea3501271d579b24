//! How `firthcc` reads its flags and treats its files.

use crate::harness::Project;

const HELLO: &str = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

#[test]
fn arguments_and_source_may_come_from_elsewhere() {
    let project = Project::with_files(&[
        ("outer", "-E -P @inner\r\n"),
        ("inner", "'-DA=1 + \"2\"' -DB=a\\ b"),
        ("loop", "@loop"),
    ]);
    assert_eq!(project.run("echo A B __FILE__ | firthcc @outer -xc -"), "1 + \"2\" a b \"<stdin>\"\n");
    assert!(project.fail("firthcc @loop").contains("does one name itself?"));
}

#[test]
fn flags_are_honoured_refused_or_harmless() {
    let project = Project::with_files(&[("a.c", "")]);
    let harmless =
        "-pipe -flto=auto -funroll-loops -fno-tree-vrp -Wshadow -Wformat=2 -Wno-later -W -mtune=generic -ggdb3";
    assert_eq!(project.run(&format!("firthcc -E {harmless} --param a=1 a.c -o /dev/null 2>&1")), "");
    for flag in ["-fopenmp", "-m32", "-mavx512fp16", "-mabi=ms", "-std=f95"] {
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
    let project =
        Project::with_files(&[("good.c", HELLO), ("bad.c", "#error no\n"), ("bad.o", "stale"), ("empty.c", "")]);
    project.fail("TMPDIR=. firthcc -c bad.c good.c");
    assert!(project.fail("TMPDIR=. firthcc empty.c").contains("main"));
    assert!(project.fail("firthcc -c good.c -o ./good.c").contains("would replace the input"));
    assert_eq!(project.words("ls -A"), "bad.c empty.c good.c good.o");
    project.run(
        "mkfifo pipe && { cat pipe > copy & firthcc -c good.c -o pipe; wait; } && test -p pipe && cmp copy good.o",
    );
}

#[test]
fn an_interrupted_link_leaves_nothing() {
    let project =
        Project::with_files(&[("a.c", HELLO), ("bin/ld", "#!/bin/sh\ntouch a.out\nkill -TERM $PPID\nexit 1\n")]);
    let listing = project.words("chmod +x bin/ld; TMPDIR=. firthcc -Bbin a.c; echo $?; ls -A");
    assert_eq!(listing, "143 a.c bin");
}

#[test]
fn every_kind_of_link_runs() {
    let project = Project::with_files(&[("a.c", HELLO)]);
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
    let project = Project::with_files(&[("a.S", function)]);
    assert_eq!(project.run("firthcc -DSTATUS=7 -Wa,--noexecstack a.S; ./a.out; echo $?"), "7\n");
    assert!(project.fail("firthcc -c -DSTATUS=+ a.S").contains("a.S:4:"));
}

#[test]
fn builds_can_be_reproduced() {
    let source = "const char *stamp = __FILE__ __DATE__;\nint main(void) { return 0; }\n";
    let project = Project::with_files(&[("one/a.c", source), ("two/a.c", source)]);
    let build = "SOURCE_DATE_EPOCH=0 firthcc -g -O2 -ffile-prefix-map=$PWD=/src -c $PWD/a.c";
    project.run(&format!("(cd one && {build}) && (cd two && {build}) && cmp one/a.o two/a.o"));
    project.run("grep -q '/src/a.cJan  1 1970' one/a.o");
}

#[test]
fn the_macros_of_flags_are_those_of_gcc() {
    let names = "PIC|PIE|FAST_MATH|FINITE|ASSOCIATIVE|RECIPROCAL|SIGNED_ZEROS|TRAPPING|GCC_IEC";
    let parts = ["-ffinite-math-only", "-fno-signed-zeros", "-funsafe-math-optimizations", "-fcx-limited-range"];
    for flags in ["-fpic", "-fpie", "-fPIC", "-Ofast", "-ffast-math -fno-finite-math-only"].iter().chain(&parts) {
        let [ours, gccs] = ["firthcc", "gcc"].map(|compiler| {
            Project::new()
                .words(&format!("{compiler} {flags} -dM -E - < /dev/null | grep -E '__(NO_)?({names})' | sort"))
        });
        assert_eq!(ours, gccs, "{flags}");
    }
}

#[test]
fn only_the_last_level_gives_fast_math() {
    let is_fast =
        |flags: &str| Project::new().run(&format!("firthcc {flags} -dM -E - < /dev/null")).contains("__FAST_MATH__");
    assert!(is_fast("-O2 -Ofast") && is_fast("-ffast-math -Ofast -O2"));
    assert!(!is_fast("-Ofast -O2") && !is_fast("-fno-fast-math -Ofast"));
}
