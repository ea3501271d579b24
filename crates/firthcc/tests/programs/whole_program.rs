//! `-flto`.

use crate::harness::Project;

const CC: &str = "firthcc -O2 -flto -fverify";

/// A program in which `main` prints what `body` gives, after some declarations.
fn main_with(declarations: &str, body: &str) -> String {
    format!("int printf(const char *, ...); {declarations}\nint main(void) {{ printf(\"%d\", {body}); }}")
}

fn has_symbol(project: &Project, file: &str, name: &str) -> bool {
    project.words(&format!("nm {file}")).split(' ').any(|word| word == name)
}

const COUNTER: &str = "static int count; const char *const names[] = {\"zero\", \"one\"}; int limit = 40;
    int next(void) { return ++count; }
    const char *name(int i) { return names[i]; }
    int unused(void) { return 7; }";

fn counter() -> Project {
    let declarations = "static int count = 100; int next(void); const char *name(int); extern int limit;";
    let main = main_with(declarations, "(next(), next()) + count++ + limit + name(1)[0]");
    Project::with_files(&[("main.c", &main), ("counter.c", COUNTER)])
}

#[test]
fn code_is_inlined_across_files_and_what_is_unused_goes() {
    let project = counter();
    project.run(&format!("{CC} -c main.c counter.c && ar rc libc1.a counter.o && ar rcT libthin.a counter.o"));
    for inputs in
        ["counter.c", "counter.o", "-L. -lc1", "libthin.a", "-static libc1.a", "-no-pie libc1.a -fuse-ld=gold"]
    {
        assert_eq!(project.run(&format!("{CC} main.o {inputs} 2>&1 && ./a.out")), "253", "{inputs}");
        assert!(!["next", "unused", "limit"].iter().any(|name| has_symbol(&project, "a.out", name)), "{inputs}");
    }
}

#[test]
fn an_object_serves_any_link_with_its_usual_machine_code() {
    let project = counter();
    project.run(&format!("{CC} -c main.c counter.c && gcc main.o counter.o -o with"));
    project.run("firthcc -O2 -c main.c counter.c && gcc main.o counter.o -o without && cmp with without");
}

#[test]
fn an_object_that_other_tools_have_changed_keeps_its_machine_code() {
    let project = counter();
    project.write("main.c", &main_with("int next(void);", "next()"));
    project.write("extra.c", "int extra;");
    project.run(&format!("{CC} -c main.c counter.c extra.c && gcc -c extra.c -o plain.o"));
    for (change, is_optimized) in [
        ("objcopy --strip-debug counter.o changed.o", true),
        ("objcopy --redefine-sym unused=next --redefine-sym next=unused counter.o changed.o", false),
        ("ld -r counter.o extra.o -o changed.o", false),
        ("ld -r counter.o plain.o -o changed.o", false),
    ] {
        let expected = project.run(&format!("{change} && gcc main.o changed.o && ./a.out"));
        assert_eq!(project.run(&format!("{CC} main.o changed.o 2>&1 && ./a.out")), expected, "{change}");
        assert_eq!(has_symbol(&project, "a.out", "unused"), !is_optimized, "{change}");
    }
}

#[test]
fn damaged_ir_is_an_error_and_that_of_another_version_is_passed_over() {
    let project = counter();
    project.run(&format!("{CC} -c main.c counter.c"));
    let object = project.read("counter.o");
    let ir = object.windows(8).position(|word| word == b"FirthIR\0").unwrap();
    let flip = |place: usize| {
        let mut changed = object.clone();
        changed[place] ^= 1;
        std::fs::write(project.path("counter.o"), changed).unwrap();
        project.run("rm -f libc1.a && ar rc libc1.a counter.o");
    };
    for place in [ir - 2, ir, ir + 100] {
        flip(place);
        assert!(project.fail(&format!("{CC} main.o libc1.a")).contains("the IR in 'libc1.a(counter.o)' is damaged"));
    }
    flip(ir + 8);
    let output = project.run(&format!("{CC} main.o counter.o 2>&1 && ./a.out"));
    assert!(output.contains("warning: 'counter.o' is from another version") && output.ends_with("253"), "{output}");
}

#[test]
fn an_object_with_only_gccs_ir_is_refused() {
    let project = counter();
    project.run("gcc -flto -fPIC -c counter.c && gcc-ar rc libc1.a counter.o");
    for link in ["-flto -shared counter.o", "-shared counter.o", "-flto main.c -L. -lc1", "main.c -L. -lc1"] {
        assert!(project.fail(&format!("firthcc {link}")).contains("only the IR of GCC's"), "{link}");
    }
    assert_eq!(
        project.run(&format!("gcc -flto -ffat-lto-objects -c counter.c && {CC} main.c counter.o && ./a.out")),
        "253"
    );
}

/// Builds a program with and without `-flto`, and checks that both print `expected`. The script gets `$CC`.
#[track_caller]
fn check(files: &[(&str, &str)], script: &str, expected: &str) {
    for compiler in ["firthcc -O2", CC] {
        let project = Project::with_files(files);
        assert_eq!(
            project.run(&format!("CC='{compiler}'; ({script}) 2>&1 && ./a.out")),
            expected,
            "{compiler}: {script}"
        );
    }
}

#[test]
fn weak_and_common_symbols_are_resolved_as_the_linker_does() {
    let weak = "__attribute__((weak)) int hook(void) { return 1; } int first(void) __attribute__((alias(\"hook\")));
        __attribute__((weak)) const int level = 10; int shared[2]; int both(void) { return hook() + level; }";
    let strong = "int hook(void) { return 2; } const int level = 20; int shared[50]; int guard;";
    let declarations = "int both(void), first(void), absent(void) __attribute__((weak)), shared[], guard;";
    let main = main_with(declarations, "(shared[49] = 5, both() * 10 + first() + guard + (absent ? 1000 : 0))");
    let files = [("main.c", &*main), ("weak.c", weak), ("strong.c", strong)];
    check(&files, "$CC -w -fcommon main.c weak.c strong.c", "221");
    check(&files, "gcc -fcommon -c strong.c && $CC -w -fcommon main.c weak.c strong.o", "221");
    check(
        &files,
        "$CC -c strong.c && ar rc l.a strong.o && $CC -w -fcommon -fuse-ld=bfd main.c weak.c l.a 2> log",
        "221",
    );
}

#[test]
fn foreign_code_sees_what_it_names() {
    let main = main_with("int outer(void); int seen = 3; int inner(void) { return 4; }", "outer() + seen");
    let files = [
        ("main.c", &*main),
        ("outer.c", "extern int seen; int inner(void); int outer(void) { return ++seen * inner(); }"),
        ("middle.c", "int outer(void); int middle(void) { return outer(); }"),
    ];
    check(&files, "gcc -c outer.c && $CC main.c outer.o", "20");
    check(&files, "gcc -c outer.c && ar rc libo.a outer.o && $CC main.c libo.a", "20");
    let library = "gcc -shared -fPIC outer.c -o libo.so";
    check(&files, &format!("{library} && $CC main.c -L. -lo -Wl,-rpath,."), "20");
    let needed = "gcc -shared -fPIC middle.c -o libm1.so -L. -lo -Wl,-rpath,.";
    check(&files, &format!("{library} && {needed} && $CC -Douter=middle main.c -L. -lm1 -Wl,-rpath,."), "20");
}

#[test]
fn a_library_keeps_its_exports_and_they_can_be_interposed() {
    let main = main_with("int api(void); int hook(void) { return 20; }", "api()");
    let files = [
        ("main.c", &*main),
        ("api.c", "int hook(void), helper(void); int api(void) { return hook() + helper(); }"),
        ("rest.c", "int hook(void) { return 10; } int helper(void) { return 1; }"),
        ("versions", "V1 { global: ap?; /* also */ hook; local: *; };"),
    ];
    let link = "$CC main.c -L. -lapi -Wl,-rpath,.";
    check(&files, &format!("$CC -shared -fPIC api.c rest.c -o libapi.so && {link}"), "21");
    let project = Project::with_files(&files);
    let script =
        format!("CC='{CC}'; $CC -shared -fPIC api.c rest.c -Wl,--version-script=versions -o libapi.so && {link}");
    assert_eq!(project.run(&format!("{script} && ./a.out")), "21");
    assert!(!has_symbol(&project, "libapi.so", "helper"));
}

#[test]
fn an_executable_exports_what_it_is_told_to() {
    let declarations = "void *dlsym(void *, const char *); int wanted(void) { return 5; }";
    let main = main_with(declarations, "((int (*)(void))dlsym(0, \"wanted\"))()");
    for flag in ["-rdynamic", "-Wl,--dynamic-list,list", "-Wl,--export-dynamic-symbol=want*"] {
        check(&[("main.c", &main), ("list", "{ wanted; };")], &format!("$CC main.c {flag}"), "5");
    }
}

#[test]
fn the_linker_can_wrap_and_define_symbols() {
    let files = [
        ("main.c", &*main_with("int get(void);", "get()")),
        ("get.c", "int get(void) { return 1; } int other(void) { return 2; }"),
        ("wrap.c", "int __real_get(void); int __wrap_get(void) { return __real_get() + 10; }"),
        ("script", "get = other;"),
    ];
    check(&files, "$CC main.c get.c wrap.c -Wl,--wrap=get", "11");
    check(&files, "$CC -c get.c wrap.c && ar rc l.a get.o wrap.o && $CC main.c l.a -Wl,--wrap,get", "11");
    check(&files, "$CC main.c get.c -Wl,--defsym=get=other", "2");
    check(&files, "$CC main.c get.c script", "2");
}

#[test]
fn assembly_keeps_the_symbols_that_it_names() {
    let files = [
        (
            "main.c",
            &*main_with(
                "static volatile int own = 5; int top(void), inner(void); int far = 300;",
                "top() + inner() + own",
            ),
        ),
        ("top.c", "asm(\".globl top\\ntop: jmp target\");"),
        ("target.c", "int target(void) { return 4000; }"),
        (
            "inner.c",
            "__attribute__((used)) static int own = 20;
            int inner(void) { int x; asm(\"movl own(%%rip), %0; addl far(%%rip), %0\" : \"=r\"(x)); return x; }",
        ),
    ];
    check(&files, "$CC main.c top.c target.c inner.c", "4325");
}

#[test]
fn sections_and_constructors_keep_their_order() {
    let entry = |value| {
        format!(
            "__attribute__((section(\"table\"))) int entry{value} = {value}; extern int order;
        __attribute__((constructor)) static void start(void) {{ order = order * 10 + {value}; }}
        void pull{value}(void) {{}}"
        )
    };
    let declarations = "extern int __start_table[]; int order; void pull2(void), pull3(void);
        int (*volatile never)(void); int dead(void) { pull2(); pull3(); return 0; }";
    let main =
        main_with(declarations, "order * 1000 + __start_table[0] * 100 + __start_table[1] * 10 + __start_table[2]");
    let files = [("main.c", &*main), ("1.c", &entry(1)), ("2.c", &entry(2)), ("3.c", &entry(3))];
    check(&files, "gcc -c 2.c && $CC -c 3.c && ar rc l.a 2.o 3.o && $CC main.c 1.c l.a", "123123");
    check(&files, "gcc -c 2.c 3.c && ar rc l.a 2.o 3.o && $CC main.c 1.c l.a", "123123");
}

#[test]
fn a_reference_that_moves_takes_no_other_member() {
    let files = [
        ("main.c", &*main_with("int get(void), early(void);", "get() + early()")),
        ("early.c", "int early(void) { return 100; }"),
        ("decoy.c", "volatile int value = 1;"),
        ("get.c", "extern volatile int value; int get(void) { return value; }"),
        ("value.c", "volatile int value = 2;"),
    ];
    let archives = "$CC -c early.c decoy.c get.c value.c && ar rc a.a early.o decoy.o && ar rc b.a get.o value.o";
    check(&files, &format!("{archives} && $CC -fuse-ld=bfd main.c a.a b.a"), "102");
}

#[test]
fn each_file_keeps_its_options() {
    let project = Project::with_files(&[
        (
            "main.c",
            &main_with("int bits(int), wraps(int); volatile int most = 2147483647;", "bits(most) + wraps(most)"),
        ),
        ("bits.c", "int bits(int x) { return __builtin_popcount(x); }"),
        ("wraps.c", "int wraps(int x) { return x + 1 < x; }"),
    ]);
    project.run(&format!("{CC} -mpopcnt -c bits.c && {CC} -fwrapv -c wraps.c && {CC} main.c bits.o wraps.o"));
    assert_eq!(project.run("./a.out"), "32");
    let code = |name: &str| project.run(&format!("objdump -d --disassemble={name} a.out"));
    assert!(
        code("bits").contains("popcnt") && !code("main").contains("popcnt") && !has_symbol(&project, "a.out", "wraps")
    );
}

#[test]
fn thread_locals_and_labels_can_be_reached_from_another_file() {
    let files = [
        (
            "main.c",
            &*main_with(
                "int bump(void), here(void); extern _Thread_local int open;",
                "(bump(), bump() + open + here())",
            ),
        ),
        (
            "tls.c",
            "static _Thread_local volatile int own; _Thread_local int open = 10; int bump(void) { return ++open + ++own; }",
        ),
        ("here.c", "int is_set(void *); int here(void) { place: return is_set(&&place); }"),
        ("set.c", "void *volatile sink; __attribute__((noinline)) int is_set(void *p) { sink = p; return sink != 0; }"),
    ];
    check(&files, "$CC -fPIC main.c tls.c here.c set.c", "27");
}

#[test]
fn a_debugger_sees_a_function_that_was_inlined_from_another_directory() {
    let project = Project::with_files(&[
        (
            "main.c",
            "struct pair { int a, b; }; int sum(struct pair *);\nstruct pair p = {1, 2};\nint main(void) {\n  return sum(&p) - 3;\n}",
        ),
        (
            "lib/sum.c",
            "#define ZERO 0\nstruct pair { volatile int a, b; };\nint sum(struct pair *pair) {\n  return pair->a + pair->b + ZERO;\n}",
        ),
    ]);
    project.run(&format!("(cd lib && {CC} -g3 -c sum.c) && {CC} -g main.c lib/sum.o"));
    assert!(!has_symbol(&project, "a.out", "sum"));
    let seen = project.run("gdb -batch -ex 'break sum' -ex run -ex bt -ex 'print *pair' ./a.out 2>&1");
    for part in ["lib/sum.c:4", "pair->a + pair->b", "main () at main.c:4", "{a = 1, b = 2}"] {
        assert!(seen.contains(part), "{part}\n{seen}");
    }
}

#[test]
fn coverage_counts_as_usual() {
    let project = counter();
    project.run(&format!("{CC} --coverage -c main.c counter.c && {CC} --coverage main.o counter.o && ./a.out"));
    assert!(project.words("gcov -t counter.c").contains("2: 2: int next"));
}

#[test]
fn the_cache_serves_what_an_edit_has_not_reached() {
    let slow = "__attribute__((noinline))";
    let project = Project::with_files(&[
        (
            "main.c",
            &main_with("int reads(void); volatile int sink; int value;", "(sink = reads(), value = 2, sink + reads())"),
        ),
        (
            "reads.c",
            &format!(
                "extern int value; int peek(void); {slow} int reads(void) {{ int v = value; return peek() + v + value; }}"
            ),
        ),
        (
            "peek.c",
            &format!("extern volatile int sink; extern int value; {slow} int peek(void) {{ return sink ^ 1; }}"),
        ),
    ]);
    let link = |from: &str, to: &str| {
        project.run(&format!("sed -i 's/{from}/{to}/' peek.c && firthcc -O2 -flto -c main.c reads.c peek.c"));
        let log = project.run("firthcc -v -flto -flto-incremental=cache main.o reads.o peek.o 2>&1");
        project.run("firthcc -flto -fno-lto-incremental -fthreads=3 main.o reads.o peek.o -o fresh && cmp a.out fresh");
        let cached = log.split(" are from the cache").next().unwrap().rsplit(' ').next().unwrap().to_owned();
        format!("{cached} {}", project.run("./a.out"))
    };
    assert_eq!(link("none", ""), "0 5");
    assert_eq!(link("none", ""), "3 5");
    assert_eq!(link("sink ^ 1", "sink ^ 2"), "2 6");
    assert_eq!(link("sink ^ 2", "++value"), "0 10");
    project.run("for entry in cache/*; do echo >> $entry; done");
    assert_eq!(link("none", ""), "0 10");
}

#[test]
fn a_hot_callee_that_is_local_to_another_file_is_inlined() {
    let project = Project::with_files(&[
        (
            "main.c",
            &main_with(
                "extern int (*volatile step)(int); int run(void) { int x = 0; for (int i = 0; i < 9999; i++) x = step(x); return x; }",
                "run()",
            ),
        ),
        ("step.c", "static int add(int x) { return x + 3; } int (*volatile step)(int) = add;"),
    ]);
    project
        .run("firthcc -O2 -fprofile-generate -c main.c step.c && firthcc -fprofile-generate main.o step.o && ./a.out");
    let remarks = project.run(&format!("{CC} -fprofile-use -c main.c step.c && {CC} -Rpass=inline main.o step.o 2>&1"));
    assert!(remarks.contains("inlined 'add'"), "{remarks}");
    assert_eq!(project.run("./a.out && gcc main.o step.o && ./a.out"), "2999729997");
}

#[test]
fn what_is_constant_does_not_depend_on_the_link() {
    let files = [
        ("main.c", &*main_with("int asks(int), never;", "asks(3) + __builtin_constant_p(never)")),
        ("asks.c", "int asks(int x) { return __builtin_constant_p(x); }"),
    ];
    check(&files, "$CC main.c asks.c", "0");
}

#[test]
fn an_inline_definition_serves_only_its_own_file() {
    let files = [
        ("main.c", &*main_with("int get(void), (*address(void))(void);", "get() + address()()")),
        ("inline.c", "inline int get(void) { return 1; } int (*address(void))(void) { return get; }"),
        ("external.c", "int get(void) { return 20; }"),
    ];
    check(&files, "gcc -c external.c && $CC inline.c main.c external.o", "40");
}

#[test]
fn the_whole_program_is_that_of_the_link() {
    let project = counter();
    project.write("kept.c", "__attribute__((externally_visible)) int kept(void) { return 1; }");
    assert_eq!(project.run(&format!("{CC} -fwhole-program main.c counter.c kept.c && ./a.out")), "253");
    assert!(has_symbol(&project, "a.out", "kept"));
}
