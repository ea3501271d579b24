//! The flags that promise safety.

use crate::harness::Project;

const ABORTED: &str = "134\n";
const FAULTED: &str = "139\n";

fn status(project: &Project, flags: &str, argument: &str) -> String {
    project.run(&format!("firthcc {flags} hardening.c -o a && (ulimit -c 0; ./a {argument}; echo $?)"))
}

#[test]
fn the_canary_catches_an_overflow() {
    let project = Project::with(&["hardening.c"]);
    for flags in ["-O0 -fstack-protector-strong", "-O2 -fstack-protector-strong"] {
        assert_eq!([status(&project, flags, "16"), status(&project, flags, "40")], ["0\n", ABORTED], "{flags}");
    }
}

#[test]
fn an_overflow_is_stopped_with_the_librarys_message() {
    let source = "#include <string.h>\nvoid *volatile seen;\n\
        int main(int count, char **words) { char small[8]; strcpy(small, words[1]); seen = small; }";
    let project = Project::with_files(&[("a.c", source)]);
    for (flags, message) in [
        ("-fstack-protector-strong", "stack smashing detected"),
        ("-fstack-protector-strong -fstack-clash-protection -fcf-protection", "stack smashing detected"),
        ("-D_FORTIFY_SOURCE=2", "buffer overflow detected"),
        ("-D_FORTIFY_SOURCE=3", "buffer overflow detected"),
    ] {
        project.run(&format!("ulimit -c 0; firthcc -O2 {flags} a.c && ./a.out short"));
        project.run(&format!("ulimit -c 0; ./a.out {} 2>&1 | grep '{message}'", "x".repeat(64)));
    }
}

#[test]
fn a_probed_stack_cannot_jump_over_its_guard_page() {
    let project = Project::with(&["hardening.c"]);
    for (level, way) in [("-O0", "frame"), ("-O0", "array"), ("-O2", "frame"), ("-O2", "array")] {
        assert_eq!(status(&project, level, way), "0\n", "{level} {way}");
        assert_eq!(status(&project, &format!("{level} -fstack-clash-protection"), way), FAULTED, "{level} {way}");
    }
}

#[test]
fn a_probed_stack_is_aligned_by_probing() {
    let project = Project::new();
    project.write(
        "a.c",
        "int main(void) { _Alignas(1 << 16) char byte, *volatile address = &byte; return (long)address % (1 << 16) != 0; }\n",
    );
    let text = project.run("firthcc -O2 -fstack-clash-protection -S a.c && firthcc a.s && ./a.out && cat a.s");
    assert!(!text.contains("$-65536, %rsp"), "{text}");
}

#[test]
fn indirect_targets_are_marked_and_the_object_says_so() {
    let project = Project::with(&["data.c"]);
    let listing = project.run("firthcc -w -O2 -fcf-protection -c data.c && objdump --disassemble=jump data.o");
    assert_eq!(listing.matches("endbr64").count(), 5, "the entry and four labels\n{listing}");
    assert!(project.run("readelf -n data.o").contains("IBT, SHSTK"));
}

#[test]
fn fortified_functions_know_objects_through_pointers() {
    const CONSTANT: &str = "inlined variable offset choice heap zeroed attribute member element input";
    const DYNAMIC: &str = "sized grown array stack smaller walk";
    let project = Project::with(&["fortified.c"]);
    for (level, ways) in [(2, CONSTANT.to_owned()), (3, format!("{CONSTANT} {DYNAMIC}"))] {
        project.run(&format!("firthcc -O2 -fverify -D_FORTIFY_SOURCE={level} fortified.c"));
        for way in ways.split(' ') {
            let statuses = format!("ulimit -c 0; for n in 16 17; do ./a.out {way} $n < /dev/null; echo $?; done");
            assert_eq!(project.run(&statuses), format!("0\n{ABORTED}"), "level {level}, {way}");
        }
    }
}

#[test]
fn fortified_functions_catch_an_overflow_into_the_next_member() {
    let project = Project::new();
    let body = "struct { char name[4]; int after; } s; strcpy(s.name, argv[1]); return printf(\"%s\", s.name) < 0;";
    project.write(
        "a.c",
        &format!("#include <stdio.h>\n#include <string.h>\nint main(int argc, char **argv) {{ {body} }}"),
    );
    assert_eq!(project.run("firthcc -O2 -D_FORTIFY_SOURCE=2 a.c && ./a.out abc"), "abc");
    assert!(String::from_utf8_lossy(&project.output("./a.out abcd").stderr).contains("buffer overflow detected"));
}

#[test]
fn fortified_open_links_when_its_flags_are_one_of_several_constants() {
    let source = "#include <fcntl.h>\n_Bool a, b, c;\nint main(void) { const _Bool follow = a || b || c;\n\
        int flags = O_NOCTTY; if (!follow) flags |= O_NOFOLLOW; return open(\"a.c\", flags) < 0 && !follow; }";
    Project::with_files(&[("a.c", source)]).run("firthcc -O2 -D_FORTIFY_SOURCE=2 a.c && ./a.out");
}

#[test]
fn object_sizes_are_true_bounds() {
    assert_eq!(Project::with(&["object_sizes.c"]).run("firthcc -O2 -fverify object_sizes.c && ./a.out"), "");
}

#[test]
fn checks_that_cannot_fail_cost_nothing() {
    let project = Project::new();
    project.write(
        "a.c",
        "#include <string.h>\n#include <unistd.h>\n\
         void unknown(char *to, char *from, size_t n) { memmove(to, from, n); strcpy(to, from); read(0, to, n); }\n\
         int fits(char *from) { int word; char *to = (char *)&word; memcpy(to, from, 4); return word; }\n",
    );
    let symbols = project.run("firthcc -w -O2 -D_FORTIFY_SOURCE=3 -c a.c && nm -uj a.o");
    assert_eq!(symbols, "memmove\nread\nstrcpy\n");
}

#[test]
fn error_and_warning_attributes_speak_of_the_calls_that_stay() {
    let project = Project::new();
    project.write(
        "a.c",
        "void bad(void) __attribute__((KIND(\"too large\")));\n\
         static inline void check(int n) { if (n > 8) bad(); }\nvoid user(void) { check(SIZE); }\n",
    );
    let compile = |flags: &str| format!("firthcc -O2 -c a.c {flags} 2>&1; echo $?");
    assert_eq!(project.run(&compile("-DKIND=error -DSIZE=8")), "0\n");
    assert_eq!(project.run(&compile("-DKIND=warning -DSIZE=9 -Wno-attribute-warning")), "0\n");
    for (flags, kind, status) in
        [("error", "error", "1"), ("warning", "warning", "0"), ("warning -Werror", "error", "1")]
    {
        let report = project.run(&compile(&format!("-DSIZE=9 -DKIND={flags}")));
        let wanted =
            format!("{kind}: call to 'bad' declared with attribute {}: too large", flags.split(' ').next().unwrap());
        assert!(
            report.starts_with("a.c:2:") && report.contains(&wanted) && report.trim().ends_with(status),
            "{report}"
        );
    }
}

#[test]
fn uninitialized_variables_are_filled() {
    let project = Project::new();
    project.write(
        "a.c",
        "int printf(const char *, ...);\nint main(int n, char **v) {\n\
         for (int i = 0; i < 2; i++) { int word; unsigned char array[n + 2]; struct { short a[9]; } record;\n\
         printf(\"%x %x %hx \", word, array[2], record.a[8]); word = array[2] = record.a[8] = 1; } }\n",
    );
    for (flags, bytes) in [("=zero -O0", "0 0 0 "), ("=pattern -O2", "fefefefe fe fefe ")] {
        assert_eq!(project.run(&format!("firthcc -ftrivial-auto-var-init{flags} a.c && ./a.out")), bytes.repeat(2));
    }
}

#[test]
fn the_flags_of_distributions_do_what_they_say() {
    const DEBIAN: &str = "-g -O2 -ffile-prefix-map=$PWD=. -fstack-protector-strong -fstack-clash-protection -Wformat \
        -Werror=format-security -Werror=implicit-function-declaration -fcf-protection -Wdate-time -D_FORTIFY_SOURCE=2 \
        -specs=/usr/share/dpkg/pie-compile.specs -specs=/usr/share/dpkg/pie-link.specs -Wl,-z,relro -Wl,-z,now";
    const FEDORA: &str = "-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall \
        -Wno-complain-wrong-lang -Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 \
        -Wp,-D_GLIBCXX_ASSERTIONS -specs=/usr/lib/rpm/redhat/redhat-hardened-cc1 -fstack-protector-strong \
        -specs=/usr/lib/rpm/redhat/redhat-annobin-cc1 -m64 -march=x86-64 -mtune=generic -fasynchronous-unwind-tables \
        -fstack-clash-protection -fcf-protection -mtls-dialect=gnu2 -fno-omit-frame-pointer \
        -mno-omit-leaf-frame-pointer -Wl,-z,relro -Wl,--as-needed -Wl,-z,now \
        -specs=/usr/lib/rpm/redhat/redhat-hardened-ld -Wl,--build-id=sha1";
    let project = Project::with(&["fortified.c"]);
    project.write("format.c", "#include <stdio.h>\nvoid show(const char *text) { printf(text); }\n");
    for (flags, way) in [(DEBIAN, "heap"), (FEDORA, "sized")] {
        let headers = project.run(&format!("firthcc {flags} fortified.c && readelf -Wdl --dyn-syms a.out"));
        for mark in ["Position-Independent", "GNU_RELRO", "BIND_NOW", "__stack_chk_fail", "__sprintf_chk"] {
            assert!(headers.contains(mark), "{mark}\n{headers}");
        }
        assert_eq!(project.run(&format!("ulimit -c 0; ./a.out {way} 17; echo $?")), ABORTED);
        assert!(project.fail(&format!("firthcc {flags} -c format.c")).contains("format-security"));
    }
    let fixed = "-specs=/usr/share/dpkg/no-pie-compile.specs -specs=/usr/share/dpkg/no-pie-link.specs";
    project.run(&format!("firthcc -w {fixed} fortified.c && readelf -h a.out | grep EXEC"));
    project.run(&format!("firthcc -fPIC {fixed} -dM -E - < /dev/null | grep __PIC__"));
    assert!(project.fail("firthcc -specs=nano.specs format.c").contains("spec files"));
}

#[test]
fn signed_overflow_aborts_if_asked() {
    let source = "#include <limits.h>\n#include <stdlib.h>
        int main(int count, char **words) {
            volatile int step = atoi(words[2]), most = INT_MAX, least = INT_MIN + 1;
            int n = most;
            switch (*words[1]) {
            case 'a': n += step; break;
            case 's': n = least - 2 * step; break;
            case 'm': n = LONG_MAX * (step + 1) > 0; break;
            case 'n': n = -(least - step); break;
            case 'b': n = abs(least - step); break;
            case 'w': n = ((__int128)most << 96) * (step + 1) > 0; break;
            case 'i': for (int i = n - 9; i < n || (step && i > 0); i++) least = i; break;
            }
            return !n;
        }";
    let project = Project::with_files(&[("a.c", source)]);
    for flags in ["-O0 -ftrapv", "-O2 -fwrapv -ftrapv"] {
        let script =
            "for kind in a s m n b w i; do ./a.out $kind 0; printf $?; ./a.out $kind 1; echo , $?; done 2>/dev/null";
        assert_eq!(project.run(&format!("firthcc -fverify {flags} a.c && {script}")), "0, 134\n".repeat(7), "{flags}");
    }
    project.run("firthcc -O2 -ftrapv -fwrapv a.c && ./a.out a 1");
}

#[test]
fn a_pure_fortified_function_is_checked_though_its_result_is_unused() {
    let source = r#"void bad(void) __attribute__((error("too long"))); char small[4];
        extern inline __attribute__((always_inline, gnu_inline)) void *memchr(const void *p, int c, unsigned long n) {
            if (__builtin_object_size(p, 0) < n) bad();
            return __builtin_memchr(p, c, n);
        }
        void f(void) { memchr(small, 0, 5); }"#;
    assert!(Project::with_files(&[("a.c", source)]).fail("firthcc -O2 -c a.c").contains("too long"));
}

#[test]
fn the_last_byte_of_a_measured_constant_is_constant() {
    let source = r#"static const char *text = "eleven long";
        int main(void) { return !__builtin_constant_p(text[__builtin_object_size(text, 1) - 1]); }"#;
    Project::with_files(&[("a.c", source)]).run("firthcc -O2 -fverify a.c && ./a.out");
}
