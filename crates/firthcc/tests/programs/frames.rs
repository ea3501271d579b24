//! What lies where in a frame, how large it is, and what stops an overrun.

use crate::harness::Project;

const LEVELS: [&str; 3] = ["-O0", "-O1", "-O2"];

fn passes(source: &str, flags: &str) {
    let project = Project::with_files(&[("a.c", source)]);
    LEVELS.iter().for_each(|level| _ = project.run(&format!("firthcc {level} -fverify {flags} a.c && ./a.out")));
}

#[test]
fn arrays_lie_above_everything_else_under_the_protector() {
    let source = "
        struct plain { long fields_0, fields_1, fields_2, fields_3, fields_4; };
        struct tagged { char tag[8]; };
        __attribute__((noipa)) int rises(void *a, void *b, void *c, void *d) { return a < b && b < c && c < d; }
        __attribute__((noipa)) int layout(struct tagged passed) {
            char text[4];
            struct plain plain;
            int numbers[6];
            return rises(&plain, &passed, numbers, text);
        }
        int main(void) { return !layout((struct tagged){}); }";
    passes(source, "-fstack-protector-strong");
}

#[test]
fn an_overrun_cannot_change_an_argument_on_the_stack() {
    let source = "
        #include <unistd.h>
        __attribute__((noipa)) void spill(char *to) { for (int i = 0; i < 160; i++) to[i] = 'A'; }
        __attribute__((noipa)) void victim(int a, int b, int c, int d, int e, int f, long status) {
            char text[8];
            spill(text);
            _exit(status);
        }
        int main(void) { volatile char room[400] = {}; victim(1, 2, 3, 4, 5, 6, 0); return room[0] + 1; }";
    passes(source, "-fstack-protector-strong");
}

#[test]
fn disjoint_blocks_and_literals_share_their_bytes() {
    let source = "
        struct request { int kind; char path[4092]; };
        __attribute__((noipa)) int submit(struct request *request) { return request->kind; }
        __attribute__((noipa)) char *below(void) { return __builtin_frame_address(0); }
        #define BOTH(k) { struct request own = {k}; sum += submit(&own); } { sum += submit(&(struct request){k}); }
        int main(void) {
            int sum = 0;
            BOTH(1) BOTH(2) BOTH(3) BOTH(4)
            #define LEAVES(out) { struct request own = {0}; if (!submit(&own)) goto out; sum++; out: sum += submit(&own); }
            LEAVES(a) LEAVES(b) LEAVES(c) LEAVES(d)
            {
                struct request *first = &(struct request){7}, *last = 0;
                for (int i = 0; i < 3; i++) { struct request other = {i}; sum += submit(&other); }
                for (int i = 0; i < 5 && (!last || last->kind < 3); last = &(struct request){i++}) sum++;
                sum += submit(first);
            }
            return sum != 34 || (char *)__builtin_frame_address(0) - below() > 13000;
        }";
    passes(source, "");
}

#[test]
fn a_variable_that_a_jump_passes_keeps_its_bytes() {
    let source = "
        __attribute__((noipa)) void put(int *to, int value) { *to = value; }
        int main(int count, char **arguments) {
            if (count) goto inside;
            {
                int passed[16];
            inside:
                put(passed, 1);
                { int other[16]; put(other, 2); }
                return passed[0] != 1;
            }
        }";
    passes(source, "");
}

#[test]
fn padding_is_zero_whatever_the_filler() {
    let source = "
        struct gap { char c; int bits : 3; long double value; };
        __attribute__((noipa)) void dirty(void) { volatile char b[40000]; for (int i = 0; i < 40000; i++) b[i] = 0x77; }
        __attribute__((noipa)) int byte(void *p, int i) { return ((unsigned char *)p)[i]; }
        int is_filled(void *p) { return byte(p, 0) == FILL && byte(p, 1) == (FILL & 7) && !byte(p, 2) && !byte(p, 31); }
        __attribute__((noipa)) int check(int n) {
            struct { long double value; } given = {n};
            struct gap one, many[300], some[n];
            struct { char c; struct gap inner[200]; } large;
            return !byte(&given, 15) && is_filled(&one) && is_filled(&many[299]) && is_filled(&some[n - 1])
                && byte(&large, 0) == FILL && !byte(&large, 1) && is_filled(&large.inner[199]);
        }
        int main(void) { dirty(); return !check(3); }";
    passes(source, "-ftrivial-auto-var-init=zero -DFILL=0");
    passes(source, "-ftrivial-auto-var-init=pattern -DFILL=0xfe");
}

#[test]
fn a_symbol_may_lie_at_address_zero() {
    let source = "
        extern char size[];
        static int is_null(char *p) { return !p; }
        int main(void) { return size != 0 || !is_null(size) || (size ? 1 : 0); }";
    passes(source, "-w -fno-pie -no-pie -fno-delete-null-pointer-checks -Wl,--defsym=size=0");
    let defined = "void never(void); int main(void) { if (main == 0) never(); }";
    Project::with_files(&[("a.c", defined)]).run("firthcc -w -O2 -fno-delete-null-pointer-checks a.c");
}

#[test]
fn fortify_follows_members_results_and_promises() {
    let project = Project::with(&["overflows.c"]);
    for (flags, cases) in
        [("-O1 -D_FORTIFY_SOURCE=2", 13), ("-O2 -D_FORTIFY_SOURCE=2", 13), ("-O2 -D_FORTIFY_SOURCE=3", 15)]
    {
        project.run(&format!("firthcc -g -fverify {flags} overflows.c && ./a.out"));
        for case in 1..=cases {
            let errors = project.output(&format!("./a.out {case}")).stderr;
            assert!(String::from_utf8_lossy(&errors).contains("buffer overflow detected"), "{flags}: case {case}");
        }
    }
}

const LIMITS: &str = "#include <alloca.h>
void use(void *); void *get(unsigned long) __attribute__((alloc_size(1)));
void large(void) { char bytes[3000]; use(bytes); }
void unbounded(unsigned long n) { char bytes[n]; use(bytes); }
void guarded(unsigned long n) { if (n < 100) { int numbers[n]; use(numbers); use(alloca(n)); } }
void fixed(void) { use(alloca(2000)); use(get(0)); use(get(5000)); }
#pragma GCC diagnostic ignored \"-Wframe-larger-than=\"
void excused(void) { char bytes[2000]; use(bytes); }
";

#[test]
fn limits_warn_at_the_right_lines_and_can_fail() {
    let project = Project::with_files(&[("a.c", LIMITS)]);
    for (warning, lines) in [
        ("frame-larger-than=1kB", "3"),
        ("frame-larger-than=1MiB", ""),
        ("stack-usage=2500", "3 4 5"),
        ("larger-than=2500", "3"),
        ("alloca", "5 6"),
        ("alloca-larger-than=1000", "6"),
        ("vla-larger-than=1000", "4"),
        ("alloc-zero", "6"),
        ("alloc-size-larger-than=4096", "6"),
    ] {
        let found = format!("firthcc -O2 -W{warning} -c a.c 2>&1 | grep warning: | cut -d: -f2");
        assert_eq!(project.words(&found), lines, "{warning}");
        let status = project.output(&format!("firthcc -O2 -Werror -W{warning} -c a.c")).status;
        assert_eq!([status.success(), project.path("a.o").exists()], [lines.is_empty(); 2], "{warning}");
    }
    assert!(project.fail("firthcc -Wstack-usage=lots -c a.c").contains("needs a number of bytes"));
}

#[test]
fn stack_usage_is_listed() {
    let project = Project::with_files(&[("a.c", LIMITS)]);
    let listing = project.run("firthcc -O2 -fstack-usage -c a.c -o b.o && cat b.su");
    assert!(listing.contains("a.c:3:6:large\t3008\tstatic\n"), "{listing}");
    assert_eq!(project.words("cut -f3 b.su"), "static dynamic dynamic dynamic,bounded static");
}

#[test]
fn the_array_of_a_loop_shares_with_a_later_one() {
    let project = Project::new();
    let loops = "for (char a[4000]; n--;) use(a); for (char b[4000]; m--;) use(b);";
    project.write("a.c", &format!("void use(char *);\nvoid f(int n, int m) {{ {loops} }}\n"));
    project.run("firthcc -O2 -c -Werror=frame-larger-than=5000 a.c");
}

#[test]
fn a_scarce_stack_keeps_large_callees_apart() {
    let source = "void fill(char *);
        static int small(void) { char text[16]; fill(text); return text[0]; }
        static int large(void) { char text[400]; fill(text); return text[0]; }
        int caller(int which) { return which ? small() : large(); }";
    let project = Project::with_files(&[("a.c", source)]);
    let functions = |flag| project.words(&format!("firthcc -O2 {flag} -c a.c && nm -j --defined-only a.o"));
    assert_eq!(["-fno-conserve-stack", "-fconserve-stack"].map(functions), ["caller", "caller large"]);
}
