//! The headers that are built into `firthcc`.

use crate::harness::Project;

#[test]
fn the_embedded_headers_work_with_and_without_a_library() {
    let source = r#"#include <float.h>
        #include <limits.h>
        #include <stdatomic.h>
        #include <stdckdint.h>
        #include <stddef.h>
        #include <stdint.h>
        _Static_assert(INT64_MIN < 0 && UINT_MAX == 0xffffffff && DBL_DIG == 15 && _Alignof(max_align_t) == 16, "");
        #if __STDC_HOSTED__
        #include <tgmath.h>
        _Static_assert(PATH_MAX && sizeof sqrt(1.f) == 4 && sizeof pow(1.f, 2) == 8 && sizeof fabs(I) == 4, "");
        #endif
        atomic_int n;
        int main(void) {
            int old = 0;
            atomic_compare_exchange_strong(&n, &old, 3);
            return atomic_fetch_add(&n, 2) != 3 || atomic_load(&n) != 5 || !ckd_add(&old, INT_MAX, 1);
        }"#;
    Project::with_files(&[("a.c", source)]).run("firthcc a.c && ./a.out && firthcc -ffreestanding a.c && ./a.out");
}

#[test]
fn the_compilers_own_headers_can_be_asked_for() {
    let project = Project::new();
    project.write("a.c", "#include <stddef.h>\n#include <emmintrin.h>\nsize_t size = sizeof(__m128i);\n");
    project.run("firthcc -ffreestanding -nostdinc -isystem $(firthcc -print-file-name=include) -c a.c");
}

#[test]
fn the_unwinder_can_be_called() {
    let source = r#"#include <unwind.h>
        _Static_assert(sizeof(struct _Unwind_Exception) == 32 && _Alignof(struct _Unwind_Exception) == 16, "");
        int main(void);
        static _Unwind_Reason_Code look(struct _Unwind_Context *frame, void *mains) {
            *(int *)mains += _Unwind_GetRegionStart(frame) == (_Unwind_Ptr)main;
            return _URC_NO_REASON;
        }
        int main(void) {
            int mains = 0;
            return _Unwind_Backtrace(look, &mains) != _URC_END_OF_STACK || mains != 1;
        }"#;
    Project::with_files(&[("a.c", source)]).run("firthcc -O2 a.c && ./a.out");
}

#[test]
fn cpuid_agrees_with_gcc() {
    let project = Project::new();
    project.write(
        "a.c",
        "#include <cpuid.h>\n#include <stdio.h>\nint main(void) { unsigned a, b, c, d;\n\
         if (!__get_cpuid(1, &a, &b, &c, &d) || __get_cpuid(0x7000, &a, &b, &c, &d)) return 1;\n\
         printf(\"%x %x %x\", a, c & (bit_AES | bit_AVX), d & bit_SSE2); }",
    );
    assert_eq!(project.run("firthcc -O2 a.c && ./a.out"), project.run("gcc a.c && ./a.out"));
}

#[test]
fn limits_of_a_library_that_is_being_built_hide_the_systems() {
    let own = "#define _LIBC_LIMITS_H_\n#include_next <limits.h>";
    let project = Project::with_files(&[("own/limits.h", own), ("a.c", "#include <limits.h>\nint most = INT_MAX;")]);
    let rule = project.run("firthcc -Iown -c a.c -MD -MF -");
    assert!(rule.contains("own/limits.h") && !rule.contains("/usr/include/limits.h"), "{rule}");
}

/// A system header whose prototypes are plain enough to be read only when their names come up.
const PROTOTYPES: &str = r#"typedef long number;
    struct pair { int first, second; };
    extern number twice(number) __attribute__((__const__));
    extern double half(double x);
    extern int sum(const struct pair *__restrict pair, int scale, ...);
    extern void release(void *pointer) __attribute__((__nonnull__(1)));
    extern int old(void) __attribute__((__deprecated__));
    extern struct later *introduce(void);
    extern int renamed(void) __asm__("other");
    #pragma GCC visibility push(hidden)
    extern int concealed(void);
    #pragma GCC visibility pop
    extern int open_to_all(void);"#;

fn with_prototypes(source: &str) -> Project {
    Project::with_files(&[("system/prototypes.h", PROTOTYPES), ("a.c", &format!("#include <prototypes.h>\n{source}"))])
}

#[test]
fn a_system_prototype_means_the_same_wherever_it_is_first_named() {
    let project = with_prototypes(
        r#"int released;
        int check(int number) {
            struct pair { char other; } local = {1};
            typedef char first[sizeof twice(1)];
            static int size = sizeof half(1);
            { char guard __attribute__((cleanup(release))); }
            struct later *unknown = 0 ? introduce() : 0;
            return sizeof(first) + size + half(5) * 2 + number + local.other + !unknown;
        }
        int main(void) {
            int sum(const struct pair *, int, ...);
            return check(7) != 30 || !released || sum(&(struct pair){1, 2}, 2) != 6 || renamed() != 9;
        }
        int other(void) { return 9; }
        double half(x) double x; { return x / 2; }
        void release(void *pointer) { released = 1; }
        int sum(const struct pair *pair, int scale, ...) { return (pair->first + pair->second) * scale; }
        int concealed(void) { return 0; }
        #pragma GCC visibility push(protected)
        __typeof__(open_to_all) *address;
        #pragma GCC visibility pop
        int open_to_all(void) { return 0; }"#,
    );
    project.run("firthcc -Werror -isystem system -c a.c && firthcc a.o && ./a.out");
    let visibility = project.words("readelf -sW a.o | awk '/concealed|open_to_all/ { print $6, $8 }' | sort");
    assert_eq!(visibility, "DEFAULT open_to_all HIDDEN concealed");
}

#[test]
fn a_system_prototype_is_held_against_the_program() {
    for (source, message) in [
        ("int twice(int);", "conflicting types for 'twice'"),
        ("void f(void) { extern int half; }", "conflicting types for 'half'"),
        ("enum { sum };", "'sum'"),
        ("int f(void) { return old(); }", "'old' is deprecated"),
        ("int f(void) { return half(1, 2); }", "too many arguments"),
        ("int f(void) { return twise(1); }", "did you mean 'twice'?"),
    ] {
        let errors = with_prototypes(source).fail("firthcc -Werror -isystem system -c a.c");
        assert!(errors.contains(message), "{source}\n{errors}");
    }
}

#[test]
fn an_unknown_type_in_an_unused_system_prototype_is_an_error() {
    for prototype in ["extern size f(void);", "extern int f(int, size length);", "extern int f(const size *);"] {
        let project = Project::with_files(&[("system/a.h", prototype), ("a.c", "#include <a.h>\n")]);
        assert!(project.fail("firthcc -isystem system -c a.c").contains("unknown type name 'size'"), "{prototype}");
    }
}
