//! What the runtime of a language relies on, in objects for each target: conventions, traps and stack maps.

mod calls;

use firth::ir::{Module, text};
use firth::{Emit, Level, Options, Target};

use crate::aarch64;
use crate::harness::Project;

/// The output of `module`, linked with the C source `runtime`, must be `expected` on each target, at each of the levels.
fn check(module: &Module, runtime: &str, levels: &[Level], adjust: impl Fn(&mut Options), expected: &str) {
    let project = Project::with_files(&[("runtime.c", runtime)]);
    for target in Target::all() {
        let (gcc, emulator) = if target.is_host() { ("gcc", "") } else { (aarch64::GCC, aarch64::QEMU) };
        project.run(&format!("{gcc} -O1 -c runtime.c"));
        for &level in levels {
            let mut options = Options::default();
            (options.target, options.level, options.verify) = (target, level, true);
            adjust(&mut options);
            let (emit, name) = if level == Level::O1 { (Emit::Assembly, "a.s") } else { (Emit::Object, "a.o") };
            std::fs::write(project.path(name), firth::compile(module.clone(), emit, &options).unwrap().bytes).unwrap();
            let output = project.run(&format!("{gcc} runtime.o {name} && {emulator} ./a.out"));
            assert_eq!(output, expected, "{target:?} {level:?}");
        }
    }
}

const LEVELS: [Level; 4] = [Level::O0, Level::O1, Level::O2, Level::O3];

#[test]
fn a_collector_that_moves_everything_at_each_safepoint_finds_every_reference() {
    let module = text::parse(include_str!("references.fir")).unwrap();
    check(&module, include_str!("collector.c"), &LEVELS, |_| {}, "20100 1240 7 55 1\n");
}

#[test]
fn the_trap_table_leads_from_a_fault_to_its_code_and_position() {
    let module = text::parse(include_str!("traps.fir")).unwrap();
    let expected =
        "1 a.src:10:2 7\n2 a.src:11:3 7\n3 a.src:12:0 8\n4 b.src:13:5 8\n5 a.src:14:6 8\n6 none 9\n7 a.src:15:0 9\n";
    check(&module, include_str!("handler.c"), &LEVELS, |options| options.object.trap_table = true, expected);
}

#[test]
fn the_pinned_register_passes_between_functions() {
    let module = text::parse(include_str!("pinned.fir")).unwrap();
    let runtime = "int printf(const char *, ...); long run(long); int main(void) { printf(\"%ld\", run(10)); }";
    check(&module, runtime, &LEVELS, |options| options.pinned_register = true, "155");
    let error = firth::compile(module, Emit::Object, &Options::default()).unwrap_err();
    assert!(error.message().contains("Options::pinned_register"), "{error}");
}

#[test]
fn c_functions_keep_what_their_attributes_say() {
    let project = Project::with_files(&[("a.c", include_str!("attributes.c"))]);
    for level in ["-O0", "-O2"] {
        assert_eq!(project.run(&format!("firthcc -fverify {level} a.c && ./a.out")), "ok\n");
        assert_eq!(project.run(&format!("{} {level} a.c && {} a.out", aarch64::FIRTHCC, aarch64::QEMU)), "ok\n");
    }
    project.write("b.c", "__attribute__((preserve_none)) void f(void);\nvoid f(void) {}");
    assert!(project.fail("firthcc -c b.c").contains("conflicting types"));
}
