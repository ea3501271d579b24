//! The C language: the programs in `language/` check their own results.

use crate::harness::Project;

fn passes(name: &str, flags: &str) {
    let source = format!("{}/tests/programs/language/{name}.c", env!("CARGO_MANIFEST_DIR"));
    for level in ["-O0", "-O2"] {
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
    aliasing "",
    arithmetic "",
    builtins "",
    c23 "-std=gnu23",
    c89 "-std=c89",
    complex "",
    control "",
    corners "-std=c11",
    effects "",
    exceptions "",
    float_exceptions "",
    frames "",
    functions "",
    idioms "",
    initializers "",
    layout "",
    optimized "",
    second_returns "",
    spellings "",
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
