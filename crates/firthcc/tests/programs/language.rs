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
    frames "",
    functions "",
    idioms "",
    initializers "",
    layout "",
    optimized "",
    spellings "",
    vectors "",
}
