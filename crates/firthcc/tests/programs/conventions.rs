//! The code that kernels, tracers and hardened programs ask for.

use crate::harness::Project;

/// Builds and runs the sample, directly and through assembly text, and returns its optimized object's instructions.
fn check(project: &Project, flags: &str) -> String {
    for level in ["-O0", "-O2"] {
        let compile = format!("firthcc -fverify {level} {flags}");
        project.run(&format!("{compile} -S conventions.c && {compile} conventions.s && ./a.out"));
        project.run(&format!("{compile} -c conventions.c && {compile} conventions.o && ./a.out"));
    }
    project.words("objdump -dr --no-show-raw-insn conventions.o")
}

#[test]
fn kernel_code_uses_general_registers_and_a_narrow_stack() {
    let project = Project::with(&["conventions.c"]);
    let flags =
        "-fno-pie -no-pie -mcmodel=kernel -mno-sse -mno-mmx -mno-80387 -mpreferred-stack-boundary=3 -mskip-rax-setup";
    assert!(!check(&project, flags).contains("xmm"));
    assert_eq!(
        project.words(&format!("firthcc {flags} -dM -E -xc /dev/null | grep 'SSE\\|MMX\\|code_model'")),
        "#define __code_model_kernel__ 1"
    );
    project.write("a.c", "double half(double x) {\n return x / 2; }");
    assert!(project.fail("firthcc -O2 -mgeneral-regs-only -c a.c").contains("SSE registers"));
    project.run("firthcc -mno-sse -msse2 -c a.c");
    assert!(project.fail("firthcc -mcmodel=kernel -c a.c").contains("-fno-pie"));
}

#[test]
fn the_canary_comes_from_where_it_is_told_to() {
    let project = Project::with_files(&[("a.c", "void f(void) {}")]);
    for (flags, place) in [
        ("-mcmodel=kernel", "%gs:40"),
        ("-mstack-protector-guard-reg=gs -mstack-protector-guard-offset=0x18", "%gs:24"),
        ("-mstack-protector-guard-reg=gs -mstack-protector-guard-symbol=guard", "%gs:guard(%rip)"),
        ("-mstack-protector-guard=global", "__stack_chk_guard(%rip)"),
    ] {
        let text = project.run(&format!("firthcc -O2 -fno-pie -fstack-protector-all {flags} -S a.c -o -"));
        assert_eq!(text.matches(place).count(), 2, "{text}");
    }
}

#[test]
fn thunks_replace_every_indirect_branch_and_return() {
    let project = Project::with(&["conventions.c"]);
    for thunk in ["thunk", "thunk-inline"] {
        let flags = format!("-fno-plt -fstack-protector-all -mindirect-branch={thunk} -mfunction-return={thunk}");
        let code = check(&project, &flags);
        assert!(!code.contains('*') && code.contains("lfence"), "{code}");
    }
    let flags = "-mindirect-branch=thunk-extern -mindirect-branch-cs-prefix -mfunction-return=thunk-extern -fno-plt";
    let text = project.run(&format!("firthcc -O2 -fstack-protector-all {flags} -S conventions.c -o -"));
    assert!(!text.contains("\tret") && !text.contains('*') && text.contains("0x2e\n\tcall\t__x86_indirect_thunk_r11"));
    let code = check(&project, "-mharden-sls=all");
    assert_eq!(code.matches(" int3").count().min(code.matches(" ret ").count()), code.matches(" ret ").count());
    project.write(
        "a.c",
        "__attribute__((indirect_branch(\"keep\"), function_return(\"keep\"))) int f(int g(void)) { return g() + 1; }",
    );
    assert!(!project.run(&format!("firthcc -O2 {flags} -S a.c -o -")).contains("thunk"));
}

#[test]
fn data_may_outgrow_two_gigabytes() {
    let project = Project::with(&["conventions.c"]);
    project
        .write("a.c", "static char a[3l << 30]; char b[3l << 30]; char *volatile p; int main(void) { p = a; p = b; }");
    for flags in ["-mcmodel=medium", "-mcmodel=large", "-mcmodel=large -fno-pie -no-pie"] {
        check(&project, flags);
        project.run(&format!("firthcc -O2 {flags} a.c && readelf -SW a.out | grep -q 'lbss.*NOBITS'"));
    }
}

#[test]
fn calls_can_avoid_the_linkage_table() {
    let source = "#include <stdio.h>\n__thread int own; int f(void) { return puts(\"x\") + own; } int main(void) { return f() < 0; }";
    let project = Project::with_files(&[("a.c", source)]);
    let relocations = project.run("firthcc -O2 -fPIC -fno-plt -c a.c && firthcc a.o && ./a.out && readelf -rW a.o");
    assert!(!relocations.contains("PLT32") && relocations.contains("GOTPCRELX"), "{relocations}");
    project.write("b.c", "void g(void) __attribute__((noplt)); void f(void) { g(); }");
    assert!(project.run("firthcc -S b.c -o -").contains("*g@GOTPCREL"));
}

#[test]
fn entry_hooks_are_called_and_listed() {
    let project = Project::with(&["conventions.c"]);
    for flags in ["-pg", "-pg -mfentry"] {
        check(&project, flags);
        assert_eq!(project.words("gprof -bp a.out | awk '$NF == \"twice\" { print $4 }'"), "2");
    }
    project.write("a.c", "void f(void) {} __attribute__((no_instrument_function)) void g(void) {}");
    let listed = project.words("firthcc -O2 -pg -mfentry -mrecord-mcount -c a.c && objdump -rj __mcount_loc a.o");
    assert_eq!(listed.matches("R_X86_64_64").count(), 1);
}

#[test]
fn patchable_entries_are_listed() {
    let source = "
        extern unsigned char *__start___patchable_function_entries[];
        int f(void) { return 1; }
        __attribute__((patchable_function_entry(0))) int g(void) { return 1; }
        int main(void) {
            unsigned char *start = __start___patchable_function_entries[0];
            return start + 2 != (unsigned char *)f || start[0] != 0x90 || start[4] != 0x90 || start[5] == 0x90
                || *(unsigned char *)g == 0x90;
        }";
    let project = Project::with_files(&[("a.c", source)]);
    project.run("firthcc -O2 -fpatchable-function-entry=5,2 a.c && ./a.out");
    project.run("firthcc -O2 -fpatchable-function-entry=5,2 -S a.c && firthcc a.s && ./a.out");
}

#[test]
fn registers_are_cleared_but_for_the_result() {
    let project = Project::with(&["conventions.c"]);
    assert!(check(&project, "-fzero-call-used-regs=all").contains("xorps %xmm15,%xmm15"));
    let source = "__attribute__((zero_call_used_regs(\"used-gpr\"))) int f(int a, int b) { return a + b; }
        __attribute__((noipa, zero_call_used_regs(\"all\"))) long double g(void) { return 2; }
        int main(void) { return g() != 2; }";
    project.write("a.c", source);
    let code = project.words("firthcc -O2 a.c && ./a.out && objdump --disassemble=f --no-show-raw-insn a.out");
    assert!(code.contains("xor %edi,%edi") && !code.contains("xor %eax") && !code.contains("xmm"), "{code}");
}

#[test]
fn a_naked_function_is_its_assembly() {
    let source = "__attribute__((naked)) int next(int x) { __asm__(\"lea 1(%rdi), %eax; ret\"); }
        int main(void) { return next(4) != 5; }";
    let project = Project::with_files(&[("a.c", source)]);
    ["-O0", "-O2 -pg -fstack-protector-all"]
        .iter()
        .for_each(|flags| _ = project.run(&format!("firthcc {flags} a.c && ./a.out")));
    project.write("b.c", "__attribute__((naked)) void f(void) { volatile int x = 1; }");
    assert!(project.fail("firthcc -c b.c").contains("has no frame"));
}

#[test]
fn each_kind_of_control_flow_protection_is_its_own() {
    let project = Project::with_files(&[("a.c", "void f(void) {}")]);
    for (kind, expected) in
        [("none", [false, false]), ("branch", [true, false]), ("return", [false, true]), ("full", [true, true])]
    {
        let text = project.run(&format!("firthcc -fcf-protection={kind} -c a.c && readelf -n a.o && objdump -d a.o"));
        assert_eq!(
            ["IBT", "SHSTK", "endbr64"].map(|word| text.contains(word)),
            [expected[0], expected[1], expected[0]]
        );
    }
}

#[test]
fn nothing_follows_the_call_of_a_function_that_ends_in_a_trap() {
    let source = r#"static __attribute__((noinline)) void bug(void) { __asm__("ud2"); __builtin_unreachable(); }
        void after(void); void f(void) { bug(); after(); }"#;
    assert!(!Project::with_files(&[("a.c", source)]).run("firthcc -O2 -S a.c -o -").contains("after"));
}

#[test]
fn an_unused_array_gets_a_canary_without_optimization() {
    let project = Project::with_files(&[("a.c", "int f(void) { char unused[200]; return 3; }")]);
    let has_canary =
        |flag| project.run(&format!("firthcc -fno-pie -mcmodel=kernel {flag} -S a.c -o -")).contains("%gs");
    assert_eq!(["-fstack-protector", "-fstack-protector-explicit", ""].map(has_canary), [true, false, false]);
}

#[test]
fn narrow_modes_are_for_assembly_alone() {
    let source = "#if defined __i386__ && !defined __x86_64__ && __SIZEOF_LONG__ == 4\npush %eax\n#endif\n";
    let project = Project::with_files(&[("a.S", source), ("a.c", "int x;")]);
    for mode in ["-m16", "-m64 -m32"] {
        let listing = project.words(&format!("firthcc -march=i386 {mode} -mregparm=3 -c a.S && objdump -d a.o"));
        assert!(listing.contains("elf32-i386") && listing.contains("push %eax"), "{listing}");
        assert!(project.fail(&format!("firthcc {mode} -c a.c")).contains("IA32_EMULATION"));
    }
    project.run("firthcc -m32 -m64 -c a.c");
}

#[test]
fn the_flags_and_modes_of_glibc_are_taken() {
    let source = "typedef int order __attribute__((mode(__libgcc_cmp_return__)));
        _Static_assert(sizeof(order) == 8 && __AVX__, \"\");";
    let project = Project::with_files(&[("a.c", source), ("b.s", "addsd %xmm0, %xmm1\n")]);
    assert!(project.run("firthcc -mfma4 -msse2avx -c a.c b.s && objdump -d b.o").contains("vaddsd"));
}

#[test]
fn kernel_code_links_at_the_top_when_it_goes_through_the_assembler() {
    let source = r#"__asm__(".pushsection .note; .popsection"); long table[9];
        long element(long index) { return table[index]; }
        const char *other(void) { return "first"; } int letter(long index) { return "second"[index - 3]; }
        int main(void) { return letter(other()[0] - 'f' + 4) != 'e'; }"#;
    let project = Project::with_files(&[("a.c", source)]);
    project.run("firthcc -O2 -fno-inline -fno-pie -mcmodel=kernel -c a.c && ld -e main -Ttext 0xffffffff81000000 a.o");
    project.run("firthcc -no-pie a.o && ./a.out");
}

#[test]
fn kernel_code_takes_an_address_as_it_is_linked() {
    let project = Project::with_files(&[("a.c", "extern char text[]; char *f(void) { return text + 8; }")]);
    for build in ["-c a.c", "-S a.c && firthcc -c a.s"] {
        let relocations = project.words(&format!("firthcc -O2 -fno-pie -mcmodel=kernel {build} && objdump -r a.o"));
        assert!(relocations.contains("R_X86_64_32S text+0x0000000000000008"), "{relocations}");
    }
}

#[test]
fn a_used_variable_goes_with_its_function() {
    let source = "extern int dropped, kept;
        static inline void idle(void) { static void *p __attribute__((used)) = &dropped; }
        static inline void busy(void) { static void *p __attribute__((used)) = &kept; }
        void f(void) { busy(); }";
    let project = Project::with_files(&[("a.c", source)]);
    for level in ["-O0", "-O2"] {
        let symbols = project.run(&format!("firthcc {level} -g -c a.c && nm -u a.o"));
        assert!(symbols.contains("kept") && !symbols.contains("dropped"), "{symbols}");
    }
}
