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

/// Builds one of the C programs beside this file, and runs it under `launcher`.
fn run_program(name: &str, launcher: &str) -> String {
    run_installed(&format!(
        r#""$CC" "$CRATE/tests/from_c/{name}.c" $(pkg-config --cflags --libs firth); {launcher} ./a.out"#
    ))
}

#[test]
fn use_works_and_misuse_is_an_error() {
    assert_eq!(run_program("interface", ""), "ok\n");
}

#[test]
fn what_a_language_needs_works() {
    assert_eq!(run_program("features", ""), "ok\n");
}

#[test]
fn gdb_shows_the_variables_that_are_described() {
    let commands = ["set breakpoint pending on", "break demo.src:6", "run", "print list->next->value", "print copies"];
    let output = run_program("debugged", &format!("gdb -nx -batch -ex '{}'", commands.join("' -ex '")));
    assert!(["head (list=0x", "$1 = 8", "$2 = {7}"].iter().all(|line| output.contains(line)), "{output}");
}

#[test]
fn the_header_declares_every_function() {
    let header = fs::read_to_string(format!("{CRATE}/include/firth.h")).unwrap();
    let files = ["src", "src/builder"].iter().flat_map(|folder| fs::read_dir(format!("{CRATE}/{folder}")).unwrap());
    for path in files.map(|file| file.unwrap().path()).filter(|path| path.is_file()) {
        for rest in fs::read_to_string(path).unwrap().split(r#"extern "C" fn firth_"#).skip(1) {
            let name = rest.split_inclusive('(').next().unwrap();
            assert!(header.contains(&format!("firth_{name}")), "run cbindgen as cbindgen.toml says");
        }
    }
}
