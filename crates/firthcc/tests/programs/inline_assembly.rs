//! GNU inline assembly, through our own assembler and through the system's.

use crate::harness::Project;

#[test]
fn common_statements_need_no_assembler() {
    let project = Project::with(&["inline_asm.c"]);
    for level in ["-O0", "-O2"] {
        project.run(&format!("PATH=$(dirname $(command -v firthcc)) firthcc -fverify {level} -c inline_asm.c"));
        assert_eq!(project.run("firthcc inline_asm.o -o a && ./a"), "done\n", "{level}");
        assert_eq!(
            project.run(&format!("firthcc {level} -S inline_asm.c && firthcc inline_asm.s -o a && ./a")),
            "done\n"
        );
        assert_eq!(project.run(&format!("firth run {level} inline_asm.c")), "done\n", "{level}");
    }
}

#[test]
fn other_statements_go_through_the_system_assembler() {
    let project = Project::with(&["system_asm.c"]);
    for flags in ["-O0 -g", "-O2", "-O2 -fPIC", "-O2 -fno-pic -no-pie"] {
        let output = project.run(&format!("firthcc -fverify {flags} system_asm.c -o a && ./a"));
        assert_eq!(output, "42 84 0 1 5 11 two ive 9\n", "{flags}");
    }
    assert_eq!(project.run("firth run system_asm.c"), "42 84 0 1 5 11 two ive 9\n");
}

#[test]
fn a_bad_statement_gets_an_error_with_its_line() {
    let crowd = (0..16).map(|index| format!("\"r\"(p[{index}])")).collect::<Vec<_>>().join(", ");
    let cases = [
        (r#""" : : "i"(x)"#.to_owned(), "impossible constraint 'i'"),
        (r#""" : : : "eex""#.to_owned(), "unknown register name 'eex'"),
        (r#""inc %1" : "+r"(x)"#.to_owned(), "operand"),
        (r#""" : : "a"(x), "a"(x + 1)"#.to_owned(), "more registers"),
        (r#""" : "=a"(x) : : "rax""#.to_owned(), "more registers"),
        (r#""nonsense %0" : : "r"(x)"#.to_owned(), "no such instruction"),
        (format!(r#""" : : {crowd}"#), "more registers"),
    ];
    let project = Project::new();
    for (statement, expected) in cases {
        project
            .write("bad.c", &format!("int f(int x, int *p) {{\n\n  __asm__ volatile({statement});\n  return x;\n}}\n"));
        let message = project.fail("firthcc -O2 -c bad.c");
        assert!(message.contains("bad.c:3:") && message.contains(expected), "{statement}: {message}");
        assert!(!project.path("bad.o").exists());
    }
}

#[test]
fn each_label_of_a_goto_is_an_edge() {
    let source = r#"void rare(void), usual(void);
        static inline _Bool is_on(void) { __asm__ goto("nop; .long %l0 - ." : : : : on); return 0; on: return 1; }
        void f(void) { if (__builtin_expect(is_on(), 0)) rare(); usual(); }
        int g(void) { __asm__ goto("jc %l0; jz %l1" : : : : one, two); one: usual(); return 5; two: rare(); return 6; }"#;
    let text = Project::with_files(&[("a.c", source)]).run("firthcc -O2 -S a.c -o -");
    assert!(!["\ttest", "\tcmp", "$1,", "$2,"].iter().any(|word| text.contains(word)), "{text}");
}

#[test]
fn a_bare_symbol_names_the_linkage_table_only_for_a_function_in_movable_code() {
    let source = r#"extern int datum; void function(void);
        void f(void) { __asm__ volatile("mov %%gs:%P0, %%eax; call %P1" : : "i"(&datum), "i"(function)); }"#;
    let project = Project::with_files(&[("a.c", source)]);
    let count = |flag| project.run(&format!("firthcc -O2 {flag} -S a.c -o -")).matches("@PLT").count();
    assert_eq!(["-fno-pie", "-fPIC"].map(count), [0, 1]);
}

#[test]
fn the_stack_pointer_as_an_operand_costs_nothing() {
    let source = r#"register unsigned long stack __asm__("rsp"); void f(void) { __asm__("call g" : "+r"(stack)); }"#;
    let text = Project::with_files(&[("a.c", source)]).run("firthcc -O2 -S a.c -o -");
    assert!(text.contains("call g") && !text.contains("mov"), "{text}");
}

#[test]
fn the_x87_unit_works_again_after_mmx() {
    let project = Project::new();
    let body = r#"__asm__ volatile("pxor %%mm0, %%mm0" ::: "mm0"); _mm_empty(); return x * x != 2.25;"#;
    project
        .write("a.c", &format!("#include <mmintrin.h>\nvolatile long double x = 1.5;\nint main(void) {{ {body} }}\n"));
    project.run("firthcc -O2 a.c && ./a.out");
}

#[test]
fn operands_can_be_in_the_registers_of_mmx() {
    let source = r#"typedef short four __attribute__((vector_size(8)));
        int main(void) {
            four a = {1, 2, 3, 4}, b = {10, 20, 30, 40}, c;
            int low;
            __asm__("movq %1, %%mm0; paddw %%mm0, %0; paddw %1, %0" : "+y"(a) : "y"(b) : "mm0");
            __asm__("psubw %2, %0" : "=y"(c) : "0"(a), "ym"(b));
            __asm__("pslld $1, %0" : "=y"(low) : "0"(21));
            __asm__ volatile("emms" : : "m"(a), "m"(c), "m"(low));
            __asm__("add%L0 %a1, %0" : "+r"(low) : "p"(&(int){100}) : "memory");
            __builtin_printf("%d %d %d", a[3], c[1], low);
        }"#;
    let project = Project::with_files(&[("a.c", source)]);
    for compiler in ["gcc -O2", "firthcc -O0", "firthcc -O2 -fverify"] {
        assert_eq!(project.run(&format!("{compiler} a.c && ./a.out")), "84 22 142", "{compiler}");
    }
}

#[test]
fn an_asm_before_an_early_return_is_written_once() {
    let source = r#"long work(long);
        long f(int c, long r) { if (c) r = work(r) + 1; __asm__ volatile("here: nop"); return r; }"#;
    let project = Project::with_files(&[("a.c", source)]);
    assert_eq!(project.words("firthcc -O2 -c a.c && nm -j --defined-only a.o"), "f here");
}
