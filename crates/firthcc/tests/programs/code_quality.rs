//! The instructions that small functions compile to, and the agreement of assembly text with machine code.
//!
//! In `sources/instructions.c` a comment `// name: a b c` gives the mnemonics of the function `name`, in order.

use crate::harness::Project;

/// The mnemonics between a function's label and its `.size` directive.
fn mnemonics<'a>(assembly: &'a str, name: &str) -> Vec<&'a str> {
    let body = assembly.lines().skip_while(|line| line.strip_suffix(':') != Some(name));
    let lines = body.take_while(|line| !line.trim().starts_with(".size")).filter(|line| line.starts_with('\t'));
    lines.filter_map(|line| line.split_whitespace().next()).filter(|word| !word.starts_with('.')).collect()
}

#[test]
fn small_functions_get_the_expected_instructions() {
    check_instructions("instructions.c");
}

#[test]
fn functions_use_the_extensions_that_they_are_allowed() {
    check_instructions("extensions.c");
}

fn check_instructions(file: &str) {
    let project = Project::with(&[file]);
    let assembly = project.run(&format!("firthcc -O2 -fverify -S {file} -o -"));
    let source = String::from_utf8(project.read(file)).unwrap();
    let expectations: Vec<_> = source.lines().filter_map(|line| line.strip_prefix("// ")?.split_once(": ")).collect();
    let actual: Vec<_> = expectations.iter().map(|&(name, _)| (name, mnemonics(&assembly, name).join(" "))).collect();
    let wrong: Vec<_> = actual.iter().zip(&expectations).filter(|(actual, wanted)| actual.1 != wanted.1).collect();
    assert!(!expectations.is_empty() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_system_assembler_agrees_with_the_encoder() {
    let project = Project::with(&["instructions.c"]);
    for flags in ["-O0", "-O2 -fPIC", "-O2 -fno-pic -march=x86-64-v3"] {
        project.run(&format!("firthcc {flags} -c instructions.c -o direct.o"));
        project.run(&format!("firthcc {flags} -S instructions.c && as instructions.s -o text.o"));
        // The assembler resolves some calls itself, and has its own padding.
        let listing = |object: &str| {
            let filter = "grep -vE 'nop|int3|xchg +%ax|call|jmp|file format'";
            project.run(&format!("objdump -d --no-show-raw-insn {object} | sed 's/ *#.*//' | {filter}"))
        };
        assert_eq!(listing("direct.o"), listing("text.o"), "{flags}");
    }
}

#[test]
fn frames_of_every_shape_work() {
    let project = Project::with(&["frames.c"]);
    let hardened = "-O2 -fstack-protector-all -fstack-clash-protection -fcf-protection -fno-omit-frame-pointer";
    for flags in ["-O0", "-O2", "-Os -mno-red-zone -fPIC", hardened] {
        assert_eq!(project.run(&format!("firthcc {flags} -fverify frames.c && ./a.out")), "00000000\n", "{flags}");
    }
}
