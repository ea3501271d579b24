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
