//! Code in memory whose inline assembly goes through the system's assembler.

use firth::runtime::catch_traps;
use firth::{Jit, Options, Target};

use crate::module;

/// `work(x)` is `labs(x)` plus the 5 that assembly defines, plus a thread's 2. It traps for zero.
fn source(text: &str) -> String {
    format!(
        r#"file 0 "a.src"
asm ".pushsection .rodata; .balign 8; .globl five; .hidden five; five: .quad 5; .popsection"
data @five
data @two global_dynamic align 8 size 8 "\02"
fn @labs
fn @work(%x: i64) -> i64 {{
b0:
    %is_zero = eq i64 %x, 0
    trap_if %is_zero [7] at 0:3:1
    asm ["{text}", volatile]
    %size = call @labs(%x: i64) -> i64
    %five = load i64 @five
    %two = load i64 @two
    %seven = add i64 %five, %two
    %sum = add i64 %size, %seven
    return %sum
}}"#
    )
}

#[test]
fn it_has_its_symbols_imports_and_traps() {
    let mut options = Options::default();
    for debug_info in [false, true] {
        options.debug_info = debug_info;
        let code = Jit::new(options.clone()).compile(module(&source(".rept 3; nop; .endr"))).unwrap();
        // SAFETY: this is the function's signature.
        let work = unsafe { code.function::<extern "C" fn(i64) -> i64>("work") }.unwrap();
        assert_eq!(work(-35), 42);
        // SAFETY: the closure holds nothing that must be dropped.
        assert_eq!(unsafe { catch_traps(|| work(0)) }.unwrap_err().to_string(), "a.src:3:1: @work: trap 7");
    }
}

#[test]
fn a_lazy_function_finds_what_the_assembly_of_its_module_defines() {
    let source = source("nop").replace(" global_dynamic", "");
    let program = Jit::default().compile_lazily(module(&source), Default::default()).unwrap();
    // SAFETY: this is the function's signature.
    assert_eq!(unsafe { program.function::<extern "C" fn(i64) -> i64>("work") }.unwrap()(-35), 42);
    assert_eq!(program.level("work"), Some(firth::Level::O0));
}

#[test]
fn it_links_for_every_target_that_has_an_assembler_here() {
    let is_installed =
        |target: &Target| std::process::Command::new(target.tool("as")).arg("--version").output().is_ok();
    for target in Target::all().filter(is_installed) {
        let mut options = Options::default();
        options.target = target;
        Jit::new(options).save(module(&source(".rept 3; nop; .endr"))).unwrap();
    }
}

#[test]
fn it_cannot_reach_a_process_that_is_sealed_off() {
    let mut jit = Jit::default();
    jit.bind_to_process(false).define("labs", std::ptr::dangling());
    let error = jit.compile(module(&source(".pushsection .data; .quad getpid; .popsection"))).unwrap_err();
    assert!(error.message().ends_with("undefined symbol 'getpid'"), "{error}");
}

#[test]
fn what_the_assembler_rejects_is_an_error() {
    let error = Jit::default().compile(module(&source("nonsense"))).unwrap_err();
    assert!(error.message().contains("nonsense"), "{error}");
}
