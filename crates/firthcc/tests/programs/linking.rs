//! The built-in linker gives what GNU's does, or leaves the link to it.

use crate::harness::Project;

const MAIN: &str = "#include <stdio.h>\nint f(void);\nint main(void) { printf(\"%d\", f()); }\n";

/// Who did the link, as `-v` tells it.
fn linker(project: &Project, arguments: &str) -> String {
    project.run(&format!("firthcc -v {arguments} 2>&1 | grep '^firthcc: the'"))
}

/// Checks that the program prints `expected`, and needs the libraries that it does when GNU's linker makes it.
#[track_caller]
fn check(project: &Project, arguments: &str, expected: &str, who: &str) {
    let told = linker(project, &format!("{arguments} -o ours"));
    assert!(told.contains(who), "{told}");
    project.run(&format!("firthcc -fuse-ld=bfd {arguments} -o theirs"));
    for program in ["ours", "theirs"] {
        assert_eq!(project.run(&format!("LD_LIBRARY_PATH=. ./{program}")), expected, "{program}");
    }
    let needs = |program| project.run(&format!("readelf -d {program} | grep -o 'Shared library.*' | cat"));
    assert_eq!(needs("ours"), needs("theirs"));
}

#[test]
fn ordinary_links_need_no_other_program() {
    let project = Project::with_files(&[("main.c", MAIN), ("f.c", "int n = 6;\nint f(void) { return ++n; }")]);
    project.run(
        "firthcc -c -fPIC f.c && ar rc liba.a f.o && PATH=$(dirname $(which firthcc)) firthcc -shared f.o -o libs.so",
    );
    for arguments in ["f.o", "-L. -la -lm", "-L. -ls -pthread", "-g -rdynamic f.c"] {
        check(&project, &format!("main.c {arguments}"), "7", "built-in linker did");
    }
    check(&project, "main.c f.o -s -Wl,-O1,--gc-sections,-z,now,-z,relro,--as-needed", "7", "built-in linker did");
}

#[test]
fn unused_code_stays_unless_the_user_says_otherwise() {
    let project = Project::with_files(&[
        ("a.c", "int main(void) {}"),
        ("b.c", "int absent(void); int f(void) { return absent(); }"),
    ]);
    assert!(project.fail("firthcc a.c b.c").contains("undefined reference to `absent'"));
    assert!(!project.path("a.out").exists());
    project.run("firthcc a.c b.c -Wl,--gc-sections && ./a.out");
}

#[test]
fn an_archive_gives_only_what_is_wanted_at_its_place() {
    let [first, second] = [1, 2].map(|value| format!("int f(void) {{ return {value}; }}"));
    let project = Project::with_files(&[("main.c", MAIN), ("1.c", &first), ("2.c", &second)]);
    project.run("firthcc -c 1.c 2.c && ar rc 1.a 1.o && ar rc 2.a 2.o && firthcc -shared 1.o -o lib1.so");
    check(&project, "1.a main.c 2.a", "2", "the order of the libraries decides where 'f' is from");
    check(&project, "-L. -l1 main.c 2.a", "2", "the order of the libraries");
    check(&project, "main.c 1.a 2.a", "1", "built-in linker did");
    check(&project, "main.c 1.a 2.o -L. -z muldefs", "1", "");
    check(&project, "main.c 2.o 1.a -L. -l1", "2", "built-in linker did");
    check(&project, "main.c -L. -l1 2.o", "2", "");
    assert!(project.fail("firthcc 1.a main.c").contains("undefined reference to `f'"));
}

#[test]
fn libraries_find_what_they_rely_on() {
    let project = Project::with_files(&[
        ("main.c", MAIN),
        ("f.c", "int g(void); int f(void) { return g(); }"),
        ("g.c", "int h(void); int g(void) { return h(); }"),
        ("h.c", "int h(void) { return 3; }"),
    ]);
    project.run("for n in f g h; do firthcc -shared -fPIC $n.c -o lib$n.so; done");
    project.run("firthcc -shared -fPIC f.c -L. -lg -o libfg.so");
    check(&project, "main.c g.c h.c -L. -lf", "3", "built-in linker did");
    check(&project, "main.c -L. -lf -lg -lh", "3", "the order of the libraries");
    check(&project, "main.c h.c -L. -lfg -Wl,-rpath-link,.", "3", "a library of a library mentions 'h'");
    assert!(project.fail("firthcc main.c -L. -lfg -Wl,-rpath-link,.").contains("undefined reference to `h'"));
}

#[test]
fn a_program_replaces_a_function_for_its_libraries_too() {
    let project = Project::with_files(&[
        ("main.c", MAIN),
        ("f.c", "int g(void) { return 1; }\nint f(void) { return g(); }"),
        ("g.c", "int g(void) { return 2; }"),
    ]);
    project.run("firthcc -shared -fPIC f.c -o libf.so && firthcc -c g.c && ar rc g.a g.o");
    check(&project, "main.c g.c -L. -lf", "2", "");
    check(&project, "main.c -L. -lf g.a", "1", "");
    check(&project, "main.c g.a -L. -lf", "1", "");
}

#[test]
fn a_library_loads_without_a_function_that_it_never_calls() {
    let library = "int absent(void), flag;\nint f(void) { return flag ? absent() : 8; }";
    let project = Project::with_files(&[("main.c", MAIN), ("f.c", library)]);
    project.run("firthcc -shared -fPIC f.c -o libf.so");
    check(&project, "main.c -L. -lf -Wl,--allow-shlib-undefined", "8", "a library needs 'absent'");
}

#[test]
fn a_function_has_one_address_in_a_program_at_a_fixed_place() {
    let compare = "void g(void), *address(void);\nint f(void) { return address() == g; }";
    let library = "void g(void) {}\nvoid *address(void) { return g; }";
    let project = Project::with_files(&[("main.c", MAIN), ("f.c", compare), ("g.c", library)]);
    project.run("firthcc -shared -fPIC g.c -o libg.so && firthcc -O2 -fno-pie -S f.c");
    check(&project, "-fno-pie -no-pie main.c f.c -L. -lg", "1", "fixed address");
    check(&project, "-no-pie main.c f.s -L. -lg", "1", "fixed address");
}

#[test]
fn members_run_their_constructors_in_the_order_of_their_taking() {
    let member = |name, rest| format!("int n; __attribute__((constructor)) static void c(void) {{ {name}; }} {rest}");
    let early = member("n = 10 * n + 1", "int g(void) { return 0; }").replacen("int n", "extern int n", 1);
    let late = member("n = 10 * n + 2", "int g(void); int f(void) { return n + g(); }");
    let project = Project::with_files(&[("main.c", MAIN), ("1.c", &early), ("2.c", &late)]);
    project.run("firthcc -c 1.c 2.c && ar rc both.a 1.o 2.o");
    check(&project, "main.c both.a", "21", "the section '.init_array'");
    check(&project, "main.c 1.o 2.o", "12", "built-in linker did");
    assert!(project.fail("firthcc main.c 1.o 2.o 1.o").contains("multiple definition"));
    assert!(project.fail("firthcc main.c 1.o -Wl,2.o -o 2.o").contains("would replace the input"));
}

#[test]
fn unusual_symbols_keep_their_meaning() {
    let project = Project::with_files(&[
        ("main.c", MAIN),
        ("common.c", "int optind;\nint f(void) { return optind; }"),
        ("local.c", "_Thread_local int n = 5;\nint f(void) { return n; }"),
        ("errno.c", "extern int errno;\nint f(void) { return errno; }"),
    ]);
    check(&project, "-fcommon main.c common.c", "1", "the kind of 'optind'");
    check(&project, "main.c local.c", "5", "the kind of 'n'");
    assert!(project.fail("firthcc main.c errno.c").contains("TLS"));
    project.run("firthcc -c -fPIC -fvisibility=hidden errno.c && ar rc unused.a errno.o");
    assert!(project.run("firthcc -shared -fPIC common.c unused.a && nm -D a.out").contains(" T f"));
}

#[test]
fn sections_keep_their_order_and_their_demands() {
    let entry = |name, alignment, value| {
        format!("__attribute__((section(\"list\"), aligned({alignment}))) char {name}[8] = \"{value}\";")
    };
    let walk = "extern char __start_list[];\nint f(void) { return __start_list[0] - '0'; }";
    let files = [("main.c", MAIN), ("f.c", walk), ("a.c", &entry("a", 1, 4)), ("b.c", &entry("b", 8, 5))];
    let project = Project::with_files(&files);
    check(&project, "main.c f.c a.c", "4", "built-in linker did");
    check(&project, "main.c f.c a.c b.c", "4", "the section 'list'");
    project.write("bare.s", "");
    assert!(linker(&project, "main.c f.c a.c bare.s").contains("may need an executable stack"));
    assert!(linker(&project, "main.c f.c a.c bare.s -z noexecstack").contains("built-in linker did"));
}

#[test]
fn the_systems_linker_answers_questions_and_gives_warnings() {
    let project = Project::with_files(&[("a.c", "char *tmpnam(char *);\nint main(void) { return !tmpnam(0); }")]);
    assert!(project.run("firthcc -Wl,--version").starts_with("GNU ld"));
    assert!(project.run("firthcc a.c 2>&1").contains("the use of `tmpnam' is dangerous"));
    project.write("a.c", "int main(void) {}");
    assert!(project.run("firthcc a.c -z absent 2>&1").contains("-z absent ignored"));
    project.run("firthcc a.c -Wl,-Map,map && grep -q main map");
    assert!(
        project.run("firthcc -v a.c -lm 2>&1").lines().any(|line| line.starts_with(" ld ") && line.contains(" -lm "))
    );
}

#[test]
fn an_output_that_is_no_plain_file_stays_what_it_is() {
    let project = Project::with_files(&[("f.c", "int f(void) { return 1; }")]);
    project.run("firthcc -c f.c && firthcc -shared f.o -o plain && mkfifo pipe");
    project.run("cat pipe > received & firthcc -shared f.o -o pipe; wait; test -p pipe && cmp plain received");
    project.run("touch real && ln -s real link && firthcc -shared f.o -o link && test -L link && test -s real");
    assert_eq!(project.words("ls -A"), "f.c f.o link pipe plain real received");
}

#[test]
fn a_running_program_and_its_other_names_keep_the_old_code() {
    let project = Project::with_files(&[("1.c", "int main(void) { return 1; }"), ("0.c", "int main(void) {}")]);
    project.run("firthcc 1.c && ln a.out old && firthcc 0.c && ./a.out && ! ./old");
}

#[test]
fn a_thin_archive_is_searched_by_its_index() {
    let files = [("main.c", MAIN), ("a.c", "int other;"), ("b.c", "int f(void) { return 2; }")];
    let project = Project::with_files(&files);
    project.run("firthcc -c a.c b.c && ar rcT thin.a a.o b.o");
    check(&project, "main.c thin.a", "2", "built-in linker did");
    project.run("echo 'int other; int f(void) { return 1; }' >a.c && firthcc -c a.c");
    check(&project, "main.c thin.a", "2", "differs from the index");
}

#[test]
fn a_group_must_begin_before_it_ends() {
    let project = Project::with_files(&[("a.c", "int main(void) {}")]);
    assert!(project.fail("firthcc a.c -Wl,--end-group").contains("group ended before it began"));
}
