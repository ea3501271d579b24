//! C programs against the installed libraries.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// Installs the libraries, and runs `script` beside them. `$CC` is `firthcc` if the whole workspace is built.
fn run_installed(script: &str) -> String {
    let (prefix, test) = (tempfile::tempdir().unwrap(), env::current_exe().unwrap());
    let (built, firthcc) = (test.parent().unwrap(), test.parent().unwrap().with_file_name("firthcc"));
    let output = Command::new("bash")
        .args(["-ec", &format!(r#""$CRATE/install" . "$BUILT"; {script}"#)])
        .envs([("CRATE", Path::new(CRATE)), ("BUILT", built)])
        .env("CC", if firthcc.exists() { &firthcc } else { Path::new("cc") })
        .envs([("PKG_CONFIG_PATH", "lib/pkgconfig"), ("LD_LIBRARY_PATH", "lib")])
        .current_dir(&prefix)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_example_runs_with_the_shared_and_the_static_library() {
    let build = r#""$CC" "$CRATE/examples/divide.c" $(pkg-config --cflags --libs $kind firth); ./a.out"#;
    let output = run_installed(&format!("{build}; rm lib/libfirth.so; kind=--static; {build}"));
    assert_eq!(output.matches("42\ndivide.src:3:5: @divide: division by zero\n").count(), 2, "{output}");
}

#[test]
fn use_works_and_misuse_is_an_error() {
    let script = r#""$CC" "$CRATE/tests/from_c/interface.c" $(pkg-config --cflags --libs firth); ./a.out"#;
    assert_eq!(run_installed(script), "ok\n");
}

#[test]
fn the_header_declares_every_function() {
    let header = fs::read_to_string(format!("{CRATE}/include/firth.h")).unwrap();
    for file in fs::read_dir(format!("{CRATE}/src")).unwrap() {
        for rest in fs::read_to_string(file.unwrap().path()).unwrap().split(r#"extern "C" fn firth_"#).skip(1) {
            let name = rest.split_inclusive('(').next().unwrap();
            assert!(header.contains(&format!("firth_{name}")), "run cbindgen as cbindgen.toml says");
        }
    }
}
