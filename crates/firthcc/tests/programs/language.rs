//! The C language: the programs in `language/` check their own results.

use crate::harness::Project;

fn passes(name: &str, flags: &str) {
    let source = format!("{}/tests/programs/language/{name}.c", env!("CARGO_MANIFEST_DIR"));
    for level in ["-O0", "-O1", "-O2", "-O3", "-Os"] {
        assert_eq!(Project::new().run(&format!("firthcc -w -fverify {level} {flags} '{source}' -lm && ./a.out")), "");
    }
}

macro_rules! programs {
    ($($name:ident $flags:literal,)*) => {$(
        #[test]
        fn $name() {
            passes(stringify!($name), $flags);
        }
    )*};
}

programs! {
    across_calls "",
    aliasing "",
    arithmetic "",
    asm_goto "",
    bit_precise "-std=gnu2x",
    builtins "",
    c23 "-std=gnu23",
    c89 "-std=c89",
    complex "",
    constants "",
    control "",
    corners "-std=c11",
    definitions "-std=gnu23",
    effects "",
    exceptions "",
    float_exceptions "",
    frames "",
    functions "",
    half "",
    idioms "",
    initializers "",
    jumps_out "",
    layout "",
    like_gcc "-std=gnu2x",
    math_functions "",
    nested "",
    numeric "",
    optimized "",
    registers "",
    second_returns "",
    spellings "",
    storage_order "",
    variable_members "",
    vectorized "",
    vectors "",
}

#[test]
fn unused_statics_stay_where_gcc_keeps_them() {
    let source = "static int datum = 1; static const int fixed = 2; static volatile int port;
        static void plain(void) {} static inline void small(void) { static void *table[] = {&&end}; end:; }";
    let project = Project::with_files(&[("a.c", source)]);
    let kept = |flags| project.words(&format!("firthcc -w -c {flags} a.c && nm -j a.o | grep -v '[._]'"));
    assert_eq!(kept("-O0"), "datum fixed plain port");
    assert_eq!(kept("-O2"), "port");
    assert_eq!(kept("-O2 -fkeep-static-functions"), "plain port");
    assert_eq!(kept("-O2 -fkeep-inline-functions"), "port small");
}

#[test]
fn signalling_nans_raise_where_they_are_asked_for() {
    passes("float_exceptions", "-fsignaling-nans");
}

#[test]
fn fast_math_flushes_denormals() {
    let source =
        "#include <stdio.h>\nvolatile float x = 1e-38f; int main(void) { x /= 4; puts(x ? \"kept\" : \"flushed\"); }";
    let project = Project::with_files(&[("a.c", source)]);
    for (flags, outcome) in [("-Ofast", "flushed"), ("-ffast-math", "flushed"), ("-Ofast -O2", "kept")] {
        assert_eq!(project.words(&format!("firthcc {flags} a.c && ./a.out")), outcome);
    }
}

#[test]
fn gcc_agrees_with_the_program_that_describes_it() {
    let source = format!("{}/tests/programs/language/like_gcc.c", env!("CARGO_MANIFEST_DIR"));
    assert_eq!(Project::new().run(&format!("gcc -w -std=gnu2x '{source}' && ./a.out")), "");
}

#[test]
fn attributes_reach_the_linker() {
    let source = r#"__attribute__((retain)) int held = 1; int dropped = 2; char raw[1 << 20] __attribute__((noinit));
        __attribute__((symver("api@V1"), symver("api@@V2"))) void versioned(void) {}
        static void *choose(void) { return versioned; }
        void inner(void) __attribute__((ifunc("choose"), visibility("hidden")));"#;
    let project = Project::with_files(&[("a.c", source), ("map", "V1 {}; V2 {};")]);
    let exported = project.run("firthcc -fPIC -shared a.c -Wl,--version-script=map -o a.so && nm -D a.so");
    assert!(exported.contains("api@V1") && exported.contains("api@@V2") && !exported.contains("inner"), "{exported}");
    assert!(project.read("a.so").len() < 1 << 19);
    project.write("b.c", "__attribute__((retain)) int held = 1; int dropped = 2; int main(void) {}");
    let kept = project.run("firthcc -fdata-sections -Wl,--gc-sections b.c && nm a.out");
    assert!(kept.contains("held") && !kept.contains("dropped"), "{kept}");
}

#[test]
fn a_discarded_volatile_aggregate_is_read() {
    let project = Project::with_files(&[("a.c", "void f(volatile struct { int word; } *port) { (void)*port; }")]);
    assert!(project.run("firthcc -w -O2 -S a.c -o -").contains("(%rdi)"));
}

#[test]
fn flags_change_the_dialect() {
    for (flag, declarations, truth) in [
        ("-fshort-wchar", "", "sizeof L\"a\" == 4 && sizeof(__WCHAR_TYPE__) == 2 && L'\\xffff' > 0"),
        ("-fpack-struct", "", "sizeof(struct { char c; long l; }) == 9"),
        ("-fpack-struct=2", "#pragma pack()", "sizeof(struct { char c; long l; }) == 10"),
        ("-mms-bitfields", "", "sizeof(struct { char c : 1; int i : 1; }) == 8"),
        ("-fms-extensions", "struct a { int x; }; struct b { int y; struct a; } b;", "sizeof b.x + sizeof b == 12"),
    ] {
        let project = Project::with_files(&[("a.c", &format!("{declarations}\n_Static_assert({truth}, \"\");"))]);
        project.run(&format!("firthcc -c {flag} a.c"));
    }
}

#[test]
fn hooks_see_each_entry_and_exit() {
    let source = r#"int printf(const char *, ...), main(void);
        #define HOOK(name, mark) __attribute__((no_instrument_function)) \
            void __cyg_profile_func_##name(void *function, void *caller) { printf(mark "%d", function == main); }
        HOOK(enter, "+") HOOK(exit, "-")
        static int left_out(void) { return 0; } static int small(void) { return left_out(); }
        int main(void) { small(); }"#;
    let flags = "-O2 -finstrument-functions -finstrument-functions-exclude-function-list=left";
    assert_eq!(Project::with_files(&[("a.c", source)]).run(&format!("firthcc {flags} a.c && ./a.out")), "+1+0-0-1");
}

#[test]
fn the_preprocessor_shows_comments_and_headers() {
    let source = "/* one\n */\n#define F(x) x // two\nF(a // three\n) __LINE__\n#include \"b.h\"";
    let project = Project::with_files(&[("a.c", source), ("b.h", "#include \"c.h\""), ("c.h", "")]);
    assert_eq!(project.words("firthcc -E -P -C a.c"), "/* one */ a /* three*/ 5");
    assert_eq!(project.words("firthcc -E -P -CC a.c"), "/* one */ a /* three*/ /* two*/ 5");
    assert_eq!(project.run("firthcc -E -H a.c 2>&1 >a.i"), ". b.h\n.. c.h\n");
    project.write("d.c", "#include <stddef.h>");
    project.run(r#"test -f "$(XDG_CACHE_HOME=$PWD firthcc -E d.c | grep -m1 stddef | cut -d'"' -f2)""#);
}

#[test]
fn loops_are_right_with_wide_and_masked_vectors() {
    if is_x86_feature_detected!("avx2") {
        passes("vectorized", "-mavx2");
    }
}

#[test]
fn gcc_agrees_with_the_programs_for_its_extensions() {
    for name in ["half", "jumps_out", "storage_order", "variable_members"] {
        let source = format!("{}/tests/programs/language/{name}.c", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(Project::new().run(&format!("gcc -w '{source}' && ./a.out")), "");
    }
}

#[test]
fn digits_and_ascii_need_no_library() {
    let source = "#define ALL(c) (__builtin_isdigit(c) + 2 * __builtin_isascii(c) + 4 * __builtin_toascii(c))
        int fixed[] = {ALL('/'), ALL('0'), ALL('9'), ALL(':'), ALL(304), ALL(-1)}, given[] = {'/', '0', '9', ':', 304, -1};
        int main(void) { for (int i = 0; i < 6; i++) if (ALL(given[i]) != fixed[i]) return 1; return fixed[1] != 195; }";
    let project = Project::with_files(&[("a.c", source)]);
    assert_eq!(project.run("firthcc -fno-builtin -fverify -c a.c && firthcc a.o && ./a.out && nm -u a.o"), "");
}
