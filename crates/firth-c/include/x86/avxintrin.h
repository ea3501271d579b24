/* AVX. */

#ifndef __FIRTH_AVXINTRIN_H
#define __FIRTH_AVXINTRIN_H

#include <smmintrin.h>

#pragma GCC push_options
#pragma GCC target("avx")

typedef float __m256 __attribute__((__vector_size__(32), __may_alias__));
typedef float __m256_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef double __m256d __attribute__((__vector_size__(32), __may_alias__));
typedef double __m256d_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef long long __m256i __attribute__((__vector_size__(32), __may_alias__));
typedef long long __m256i_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));

typedef float __v8sf __attribute__((__vector_size__(32)));
typedef double __v4df __attribute__((__vector_size__(32)));
typedef long long __v4di __attribute__((__vector_size__(32)));
typedef unsigned long long __v4du __attribute__((__vector_size__(32)));
typedef int __v8si __attribute__((__vector_size__(32)));
typedef unsigned __v8su __attribute__((__vector_size__(32)));
typedef short __v16hi __attribute__((__vector_size__(32)));
typedef unsigned short __v16hu __attribute__((__vector_size__(32)));
typedef char __v32qi __attribute__((__vector_size__(32)));
typedef signed char __v32qs __attribute__((__vector_size__(32)));
typedef unsigned char __v32qu __attribute__((__vector_size__(32)));

/* Taking a vector apart and putting it together. The lists are the lanes of each half. */
#define __FIRTH_HALVES(narrow, wide, half, join, low, high) \
    __FIRTH_INLINE narrow half(wide __a, int __which) { \
        return __which & 1 ? __builtin_shufflevector(__a, __a, __firth_list high) \
                           : __builtin_shufflevector(__a, __a, __firth_list low); \
    } \
    __FIRTH_INLINE wide join(narrow __low, narrow __high) { \
        return __builtin_shufflevector(__low, __high, __firth_list low, __firth_list high); \
    }
#define __firth_list(...) __VA_ARGS__

__FIRTH_HALVES(__m128, __m256, __half_s, __join_s, (0, 1, 2, 3), (4, 5, 6, 7))
__FIRTH_HALVES(__m128d, __m256d, __half_d, __join_d, (0, 1), (2, 3))
__FIRTH_HALVES(__m128i, __m256i, __half_i, __join_i, (0, 1), (2, 3))

/* A load and a store of the lanes whose mask has its top bit set. */
#define __FIRTH_MASKED(type, masks, pointee, load, store, instruction) \
    __FIRTH_INLINE type load(const pointee *__p, masks __mask) { \
        type __result; \
        __asm__(instruction " (%2), %1, %0" : "=x"(__result) : "x"(__mask), "r"(__p) : "memory"); \
        return __result; \
    } \
    __FIRTH_INLINE void store(pointee *__p, masks __mask, type __a) { \
        __asm__ __volatile__(instruction " %0, %1, (%2)" :: "x"(__a), "x"(__mask), "r"(__p) : "memory"); \
    }

/* The predicates of comparisons */
#define _CMP_EQ_OQ 0
#define _CMP_LT_OS 1
#define _CMP_LE_OS 2
#define _CMP_UNORD_Q 3
#define _CMP_NEQ_UQ 4
#define _CMP_NLT_US 5
#define _CMP_NLE_US 6
#define _CMP_ORD_Q 7
#define _CMP_EQ_UQ 8
#define _CMP_NGE_US 9
#define _CMP_NGT_US 10
#define _CMP_FALSE_OQ 11
#define _CMP_NEQ_OQ 12
#define _CMP_GE_OS 13
#define _CMP_GT_OS 14
#define _CMP_TRUE_UQ 15
#define _CMP_EQ_OS 16
#define _CMP_LT_OQ 17
#define _CMP_LE_OQ 18
#define _CMP_UNORD_S 19
#define _CMP_NEQ_US 20
#define _CMP_NLT_UQ 21
#define _CMP_NLE_UQ 22
#define _CMP_ORD_S 23
#define _CMP_EQ_US 24
#define _CMP_NGE_UQ 25
#define _CMP_NGT_UQ 26
#define _CMP_FALSE_OS 27
#define _CMP_NEQ_OS 28
#define _CMP_GE_OQ 29
#define _CMP_GT_OQ 30
#define _CMP_TRUE_US 31

/* Floats */
__FIRTH_INLINE __m256 _mm256_load_ps(const float *__p) { return *(const __m256 *)__p; }
__FIRTH_INLINE __m256 _mm256_loadu_ps(const float *__p) { return *(const __m256_u *)__p; }
__FIRTH_INLINE void _mm256_store_ps(float *__p, __m256 __a) { *(__m256 *)__p = __a; }
__FIRTH_INLINE void _mm256_storeu_ps(float *__p, __m256 __a) { *(__m256_u *)__p = __a; }
__FIRTH_INLINE __m256 _mm256_setzero_ps(void) { return (__m256){0}; }
__FIRTH_INLINE __m256 _mm256_undefined_ps(void) { return (__m256){0}; }
__FIRTH_STREAM(__m256, float, _mm256_stream_ps, "movntps")
__FIRTH_INLINE __m256 _mm256_setr_m128(__m128 __low, __m128 __high) { return __join_s(__low, __high); }
__FIRTH_INLINE __m256 _mm256_set_m128(__m128 __high, __m128 __low) { return __join_s(__low, __high); }
__FIRTH_INLINE __m256 _mm256_loadu2_m128(const float *__high, const float *__low) {
    return __join_s(_mm_loadu_ps(__low), _mm_loadu_ps(__high));
}
__FIRTH_INLINE void _mm256_storeu2_m128(float *__high, float *__low, __m256 __a) {
    _mm_storeu_ps(__low, __half_s(__a, 0));
    _mm_storeu_ps(__high, __half_s(__a, 1));
}
__FIRTH_INLINE __m128 _mm256_castps256_ps128(__m256 __a) { return __half_s(__a, 0); }
__FIRTH_INLINE __m256 _mm256_zextps128_ps256(__m128 __a) { return __join_s(__a, (__m128){0}); }
#define _mm256_castps128_ps256 _mm256_zextps128_ps256
__FIRTH_INLINE __m128 _mm256_extractf128_ps(__m256 __a, int __n) { return __half_s(__a, __n); }
__FIRTH_INLINE __m256 _mm256_insertf128_ps(__m256 __a, __m128 __b, int __n) {
    return __n & 1 ? __join_s(__half_s(__a, 0), __b) : __join_s(__b, __half_s(__a, 1));
}
#define _mm256_permute2f128_ps(a, b, n) __firth_binary_with(__m256, "perm2f128", a, b, n)
__FIRTH_INLINE __m256 _mm256_set_ps(
        float __e7, float __e6, float __e5, float __e4, float __e3, float __e2, float __e1, float __e0) {
    return (__m256){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256 _mm256_setr_ps(
        float __e0, float __e1, float __e2, float __e3, float __e4, float __e5, float __e6, float __e7) {
    return (__m256){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256 _mm256_set1_ps(float __e) { return (__m256){__e, __e, __e, __e, __e, __e, __e, __e}; }
__FIRTH_INLINE __m256 _mm256_broadcast_ss(const float *__p) { return _mm256_set1_ps(*(const __unaligned_float *)__p); }
__FIRTH_INLINE __m256 _mm256_broadcast_ps(const __m128 *__p) {
    return _mm256_loadu2_m128((const float *)__p, (const float *)__p);
}
__FIRTH_INLINE float _mm256_cvtss_f32(__m256 __a) { return __a[0]; }
__FIRTH_UNARY(int, __m256, _mm256_movemask_ps, "movmskps")
__FIRTH_OPERATOR(__m256, __v8sf, _mm256_add_ps, +)
__FIRTH_OPERATOR(__m256, __v8sf, _mm256_sub_ps, -)
__FIRTH_OPERATOR(__m256, __v8sf, _mm256_mul_ps, *)
__FIRTH_OPERATOR(__m256, __v8sf, _mm256_div_ps, /)
__FIRTH_BINARY(__m256, _mm256_min_ps, "minps")
__FIRTH_BINARY(__m256, _mm256_max_ps, "maxps")
__FIRTH_OPERATOR(__m256, __v4du, _mm256_and_ps, &)
__FIRTH_BINARY(__m256, _mm256_andnot_ps, "andnps")
__FIRTH_OPERATOR(__m256, __v4du, _mm256_or_ps, |)
__FIRTH_OPERATOR(__m256, __v4du, _mm256_xor_ps, ^)
__FIRTH_BINARY(__m256, _mm256_addsub_ps, "addsubps")
__FIRTH_BINARY(__m256, _mm256_hadd_ps, "haddps")
__FIRTH_BINARY(__m256, _mm256_hsub_ps, "hsubps")
__FIRTH_BINARY(__m256, _mm256_unpackhi_ps, "unpckhps")
__FIRTH_BINARY(__m256, _mm256_unpacklo_ps, "unpcklps")
__FIRTH_UNARY(__m256, __m256, _mm256_sqrt_ps, "sqrtps")
__FIRTH_TERNARY(__m256, _mm256_blendv_ps, "blendvps", __a, __b, __c)
__FIRTH_MIXED(__m128, __m128i, _mm_permutevar_ps, "permilps", __a, __b)
__FIRTH_MIXED(__m256, __m256i, _mm256_permutevar_ps, "permilps", __a, __b)
__FIRTH_MASKED(__m128, __m128i, float, _mm_maskload_ps, _mm_maskstore_ps, "vmaskmovps")
__FIRTH_MASKED(__m256, __m256i, float, _mm256_maskload_ps, _mm256_maskstore_ps, "vmaskmovps")
__FIRTH_TEST(__m128, _mm_testz_ps, "testps z")
__FIRTH_TEST(__m128, _mm_testc_ps, "testps c")
__FIRTH_TEST(__m128, _mm_testnzc_ps, "testps a")
#define _mm_cmp_ps(a, b, n) __firth_binary_with(__m128, "cmpps", a, b, n)
#define _mm_cmp_ss(a, b, n) __firth_binary_with(__m128, "cmpss", a, b, n)
#define _mm_permute_ps(a, n) __firth_unary_with(__m128, __m128, "permilps", a, n)
#define _mm256_cmp_ps(a, b, n) __firth_binary_with(__m256, "cmpps", a, b, n)
#define _mm256_blend_ps(a, b, n) __firth_binary_with(__m256, "blendps", a, b, n)
#define _mm256_shuffle_ps(a, b, n) __firth_binary_with(__m256, "shufps", a, b, n)
#define _mm256_permute_ps(a, n) __firth_unary_with(__m256, __m256, "permilps", a, n)
#define _mm256_round_ps(a, n) __firth_unary_with(__m256, __m256, "roundps", a, n)
#define _mm256_floor_ps(a) _mm256_round_ps(a, _MM_FROUND_FLOOR)
#define _mm256_ceil_ps(a) _mm256_round_ps(a, _MM_FROUND_CEIL)
__FIRTH_TEST(__m256, _mm256_testz_ps, "testps z")
__FIRTH_TEST(__m256, _mm256_testc_ps, "testps c")
__FIRTH_TEST(__m256, _mm256_testnzc_ps, "testps a")
__FIRTH_UNARY(__m256, __m256, _mm256_rcp_ps, "rcpps")
__FIRTH_UNARY(__m256, __m256, _mm256_rsqrt_ps, "rsqrtps")
__FIRTH_UNARY(__m256, __m256, _mm256_movehdup_ps, "movshdup")
__FIRTH_UNARY(__m256, __m256, _mm256_moveldup_ps, "movsldup")
#define _mm256_dp_ps(a, b, n) __firth_binary_with(__m256, "dpps", a, b, n)
#define _mm_broadcast_ss _mm_load1_ps

/* Doubles */
__FIRTH_INLINE __m256d _mm256_load_pd(const double *__p) { return *(const __m256d *)__p; }
__FIRTH_INLINE __m256d _mm256_loadu_pd(const double *__p) { return *(const __m256d_u *)__p; }
__FIRTH_INLINE void _mm256_store_pd(double *__p, __m256d __a) { *(__m256d *)__p = __a; }
__FIRTH_INLINE void _mm256_storeu_pd(double *__p, __m256d __a) { *(__m256d_u *)__p = __a; }
__FIRTH_INLINE __m256d _mm256_setzero_pd(void) { return (__m256d){0}; }
__FIRTH_INLINE __m256d _mm256_undefined_pd(void) { return (__m256d){0}; }
__FIRTH_STREAM(__m256d, double, _mm256_stream_pd, "movntpd")
__FIRTH_INLINE __m256d _mm256_setr_m128d(__m128d __low, __m128d __high) { return __join_d(__low, __high); }
__FIRTH_INLINE __m256d _mm256_set_m128d(__m128d __high, __m128d __low) { return __join_d(__low, __high); }
__FIRTH_INLINE __m256d _mm256_loadu2_m128d(const double *__high, const double *__low) {
    return __join_d(_mm_loadu_pd(__low), _mm_loadu_pd(__high));
}
__FIRTH_INLINE void _mm256_storeu2_m128d(double *__high, double *__low, __m256d __a) {
    _mm_storeu_pd(__low, __half_d(__a, 0));
    _mm_storeu_pd(__high, __half_d(__a, 1));
}
__FIRTH_INLINE __m128d _mm256_castpd256_pd128(__m256d __a) { return __half_d(__a, 0); }
__FIRTH_INLINE __m256d _mm256_zextpd128_pd256(__m128d __a) { return __join_d(__a, (__m128d){0}); }
#define _mm256_castpd128_pd256 _mm256_zextpd128_pd256
__FIRTH_INLINE __m128d _mm256_extractf128_pd(__m256d __a, int __n) { return __half_d(__a, __n); }
__FIRTH_INLINE __m256d _mm256_insertf128_pd(__m256d __a, __m128d __b, int __n) {
    return __n & 1 ? __join_d(__half_d(__a, 0), __b) : __join_d(__b, __half_d(__a, 1));
}
#define _mm256_permute2f128_pd(a, b, n) __firth_binary_with(__m256d, "perm2f128", a, b, n)
__FIRTH_INLINE __m256d _mm256_set_pd(double __e3, double __e2, double __e1, double __e0) {
    return (__m256d){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m256d _mm256_setr_pd(double __e0, double __e1, double __e2, double __e3) {
    return (__m256d){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m256d _mm256_set1_pd(double __e) { return (__m256d){__e, __e, __e, __e}; }
__FIRTH_INLINE __m256d _mm256_broadcast_sd(const double *__p) {
    return _mm256_set1_pd(*(const __unaligned_double *)__p);
}
__FIRTH_INLINE __m256d _mm256_broadcast_pd(const __m128d *__p) {
    return _mm256_loadu2_m128d((const double *)__p, (const double *)__p);
}
__FIRTH_INLINE double _mm256_cvtsd_f64(__m256d __a) { return __a[0]; }
__FIRTH_UNARY(int, __m256d, _mm256_movemask_pd, "movmskpd")
__FIRTH_OPERATOR(__m256d, __v4df, _mm256_add_pd, +)
__FIRTH_OPERATOR(__m256d, __v4df, _mm256_sub_pd, -)
__FIRTH_OPERATOR(__m256d, __v4df, _mm256_mul_pd, *)
__FIRTH_OPERATOR(__m256d, __v4df, _mm256_div_pd, /)
__FIRTH_BINARY(__m256d, _mm256_min_pd, "minpd")
__FIRTH_BINARY(__m256d, _mm256_max_pd, "maxpd")
__FIRTH_OPERATOR(__m256d, __v4du, _mm256_and_pd, &)
__FIRTH_BINARY(__m256d, _mm256_andnot_pd, "andnpd")
__FIRTH_OPERATOR(__m256d, __v4du, _mm256_or_pd, |)
__FIRTH_OPERATOR(__m256d, __v4du, _mm256_xor_pd, ^)
__FIRTH_BINARY(__m256d, _mm256_addsub_pd, "addsubpd")
__FIRTH_BINARY(__m256d, _mm256_hadd_pd, "haddpd")
__FIRTH_BINARY(__m256d, _mm256_hsub_pd, "hsubpd")
__FIRTH_BINARY(__m256d, _mm256_unpackhi_pd, "unpckhpd")
__FIRTH_BINARY(__m256d, _mm256_unpacklo_pd, "unpcklpd")
__FIRTH_UNARY(__m256d, __m256d, _mm256_sqrt_pd, "sqrtpd")
__FIRTH_TERNARY(__m256d, _mm256_blendv_pd, "blendvpd", __a, __b, __c)
__FIRTH_MIXED(__m128d, __m128i, _mm_permutevar_pd, "permilpd", __a, __b)
__FIRTH_MIXED(__m256d, __m256i, _mm256_permutevar_pd, "permilpd", __a, __b)
__FIRTH_MASKED(__m128d, __m128i, double, _mm_maskload_pd, _mm_maskstore_pd, "vmaskmovpd")
__FIRTH_MASKED(__m256d, __m256i, double, _mm256_maskload_pd, _mm256_maskstore_pd, "vmaskmovpd")
__FIRTH_TEST(__m128d, _mm_testz_pd, "testpd z")
__FIRTH_TEST(__m128d, _mm_testc_pd, "testpd c")
__FIRTH_TEST(__m128d, _mm_testnzc_pd, "testpd a")
#define _mm_cmp_pd(a, b, n) __firth_binary_with(__m128d, "cmppd", a, b, n)
#define _mm_cmp_sd(a, b, n) __firth_binary_with(__m128d, "cmpsd", a, b, n)
#define _mm_permute_pd(a, n) __firth_unary_with(__m128d, __m128d, "permilpd", a, n)
#define _mm256_cmp_pd(a, b, n) __firth_binary_with(__m256d, "cmppd", a, b, n)
#define _mm256_blend_pd(a, b, n) __firth_binary_with(__m256d, "blendpd", a, b, n)
#define _mm256_shuffle_pd(a, b, n) __firth_binary_with(__m256d, "shufpd", a, b, n)
#define _mm256_permute_pd(a, n) __firth_unary_with(__m256d, __m256d, "permilpd", a, n)
#define _mm256_round_pd(a, n) __firth_unary_with(__m256d, __m256d, "roundpd", a, n)
#define _mm256_floor_pd(a) _mm256_round_pd(a, _MM_FROUND_FLOOR)
#define _mm256_ceil_pd(a) _mm256_round_pd(a, _MM_FROUND_CEIL)
__FIRTH_TEST(__m256d, _mm256_testz_pd, "testpd z")
__FIRTH_TEST(__m256d, _mm256_testc_pd, "testpd c")
__FIRTH_TEST(__m256d, _mm256_testnzc_pd, "testpd a")
__FIRTH_UNARY(__m256d, __m256d, _mm256_movedup_pd, "movddup")

/* Integers */
__FIRTH_INLINE __m256i _mm256_load_si256(const __m256i *__p) { return *(const __m256i *)__p; }
__FIRTH_INLINE __m256i _mm256_loadu_si256(const __m256i_u *__p) { return *(const __m256i_u *)__p; }
__FIRTH_INLINE void _mm256_store_si256(__m256i *__p, __m256i __a) { *(__m256i *)__p = __a; }
__FIRTH_INLINE void _mm256_storeu_si256(__m256i_u *__p, __m256i __a) { *(__m256i_u *)__p = __a; }
__FIRTH_INLINE __m256i _mm256_setzero_si256(void) { return (__m256i){0}; }
__FIRTH_INLINE __m256i _mm256_undefined_si256(void) { return (__m256i){0}; }
__FIRTH_STREAM(__m256i, __m256i, _mm256_stream_si256, "movntdq")
__FIRTH_INLINE __m256i _mm256_setr_m128i(__m128i __low, __m128i __high) { return __join_i(__low, __high); }
__FIRTH_INLINE __m256i _mm256_set_m128i(__m128i __high, __m128i __low) { return __join_i(__low, __high); }
__FIRTH_INLINE __m256i _mm256_loadu2_m128i(const __m128i_u *__high, const __m128i_u *__low) {
    return __join_i(_mm_loadu_si128(__low), _mm_loadu_si128(__high));
}
__FIRTH_INLINE void _mm256_storeu2_m128i(__m128i_u *__high, __m128i_u *__low, __m256i __a) {
    _mm_storeu_si128(__low, __half_i(__a, 0));
    _mm_storeu_si128(__high, __half_i(__a, 1));
}
__FIRTH_INLINE __m128i _mm256_castsi256_si128(__m256i __a) { return __half_i(__a, 0); }
__FIRTH_INLINE __m256i _mm256_zextsi128_si256(__m128i __a) { return __join_i(__a, (__m128i){0}); }
#define _mm256_castsi128_si256 _mm256_zextsi128_si256
__FIRTH_INLINE __m128i _mm256_extractf128_si256(__m256i __a, int __n) { return __half_i(__a, __n); }
__FIRTH_INLINE __m256i _mm256_insertf128_si256(__m256i __a, __m128i __b, int __n) {
    return __n & 1 ? __join_i(__half_i(__a, 0), __b) : __join_i(__b, __half_i(__a, 1));
}
#define _mm256_permute2f128_si256(a, b, n) __firth_binary_with(__m256i, "perm2f128", a, b, n)
__FIRTH_TEST(__m256i, _mm256_testz_si256, "ptest z")
__FIRTH_TEST(__m256i, _mm256_testc_si256, "ptest c")
__FIRTH_TEST(__m256i, _mm256_testnzc_si256, "ptest a")
__FIRTH_INLINE __m256i _mm256_set_epi8(
        char __e31, char __e30, char __e29, char __e28, char __e27, char __e26, char __e25, char __e24,
        char __e23, char __e22, char __e21, char __e20, char __e19, char __e18, char __e17, char __e16,
        char __e15, char __e14, char __e13, char __e12, char __e11, char __e10, char __e9, char __e8,
        char __e7, char __e6, char __e5, char __e4, char __e3, char __e2, char __e1, char __e0) {
    return (__m256i)(__v32qi){
        __e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7,
        __e8, __e9, __e10, __e11, __e12, __e13, __e14, __e15,
        __e16, __e17, __e18, __e19, __e20, __e21, __e22, __e23,
        __e24, __e25, __e26, __e27, __e28, __e29, __e30, __e31};
}
__FIRTH_INLINE __m256i _mm256_setr_epi8(
        char __e0, char __e1, char __e2, char __e3, char __e4, char __e5, char __e6, char __e7,
        char __e8, char __e9, char __e10, char __e11, char __e12, char __e13, char __e14, char __e15,
        char __e16, char __e17, char __e18, char __e19, char __e20, char __e21, char __e22, char __e23,
        char __e24, char __e25, char __e26, char __e27, char __e28, char __e29, char __e30, char __e31) {
    return (__m256i)(__v32qi){
        __e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7,
        __e8, __e9, __e10, __e11, __e12, __e13, __e14, __e15,
        __e16, __e17, __e18, __e19, __e20, __e21, __e22, __e23,
        __e24, __e25, __e26, __e27, __e28, __e29, __e30, __e31};
}
__FIRTH_INLINE __m256i _mm256_set1_epi8(char __e) {
    return (__m256i)(__v32qi){
        __e, __e, __e, __e, __e, __e, __e, __e,
        __e, __e, __e, __e, __e, __e, __e, __e,
        __e, __e, __e, __e, __e, __e, __e, __e,
        __e, __e, __e, __e, __e, __e, __e, __e};
}
#define _mm256_extract_epi8(a, n) ((int)((__v32qu)(a))[(n) & 31])
#define _mm256_insert_epi8(a, value, n) ((__m256i)__firth_insert(__v32qi, a, value, n))
__FIRTH_INLINE __m256i _mm256_set_epi16(
        short __e15, short __e14, short __e13, short __e12, short __e11, short __e10, short __e9, short __e8,
        short __e7, short __e6, short __e5, short __e4, short __e3, short __e2, short __e1, short __e0) {
    return (__m256i)(__v16hi){
        __e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7,
        __e8, __e9, __e10, __e11, __e12, __e13, __e14, __e15};
}
__FIRTH_INLINE __m256i _mm256_setr_epi16(
        short __e0, short __e1, short __e2, short __e3, short __e4, short __e5, short __e6, short __e7,
        short __e8, short __e9, short __e10, short __e11, short __e12, short __e13, short __e14, short __e15) {
    return (__m256i)(__v16hi){
        __e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7,
        __e8, __e9, __e10, __e11, __e12, __e13, __e14, __e15};
}
__FIRTH_INLINE __m256i _mm256_set1_epi16(short __e) {
    return (__m256i)(__v16hi){__e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e};
}
#define _mm256_extract_epi16(a, n) ((int)((__v16hu)(a))[(n) & 15])
#define _mm256_insert_epi16(a, value, n) ((__m256i)__firth_insert(__v16hi, a, value, n))
__FIRTH_INLINE __m256i _mm256_set_epi32(
        int __e7, int __e6, int __e5, int __e4, int __e3, int __e2, int __e1, int __e0) {
    return (__m256i)(__v8si){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256i _mm256_setr_epi32(
        int __e0, int __e1, int __e2, int __e3, int __e4, int __e5, int __e6, int __e7) {
    return (__m256i)(__v8si){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256i _mm256_set1_epi32(int __e) { return (__m256i)(__v8si){__e, __e, __e, __e, __e, __e, __e, __e}; }
#define _mm256_extract_epi32(a, n) ((int)((__v8si)(a))[(n) & 7])
#define _mm256_insert_epi32(a, value, n) ((__m256i)__firth_insert(__v8si, a, value, n))
__FIRTH_INLINE __m256i _mm256_set_epi64x(long long __e3, long long __e2, long long __e1, long long __e0) {
    return (__m256i)(__v4di){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m256i _mm256_setr_epi64x(long long __e0, long long __e1, long long __e2, long long __e3) {
    return (__m256i)(__v4di){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m256i _mm256_set1_epi64x(long long __e) { return (__m256i)(__v4di){__e, __e, __e, __e}; }
#define _mm256_extract_epi64(a, n) ((long long)((__v4di)(a))[(n) & 3])
#define _mm256_insert_epi64(a, value, n) ((__m256i)__firth_insert(__v4di, a, value, n))
__FIRTH_INLINE int _mm256_cvtsi256_si32(__m256i __a) { return ((__v8si)__a)[0]; }
#define _mm256_lddqu_si256 _mm256_loadu_si256

/* Conversions */
__FIRTH_INLINE __m256d _mm256_castps_pd(__m256 __a) { return (__m256d)__a; }
__FIRTH_INLINE __m256i _mm256_castps_si256(__m256 __a) { return (__m256i)__a; }
__FIRTH_INLINE __m256 _mm256_castpd_ps(__m256d __a) { return (__m256)__a; }
__FIRTH_INLINE __m256i _mm256_castpd_si256(__m256d __a) { return (__m256i)__a; }
__FIRTH_INLINE __m256 _mm256_castsi256_ps(__m256i __a) { return (__m256)__a; }
__FIRTH_INLINE __m256d _mm256_castsi256_pd(__m256i __a) { return (__m256d)__a; }
__FIRTH_UNARY(__m256, __m256i, _mm256_cvtepi32_ps, "cvtdq2ps")
__FIRTH_UNARY(__m256i, __m256, _mm256_cvtps_epi32, "cvtps2dq")
__FIRTH_UNARY(__m256i, __m256, _mm256_cvttps_epi32, "cvttps2dq")
__FIRTH_UNARY(__m256d, __m128i, _mm256_cvtepi32_pd, "cvtdq2pd")
__FIRTH_UNARY(__m256d, __m128, _mm256_cvtps_pd, "cvtps2pd")
__FIRTH_UNARY(__m128i, __m256d, _mm256_cvtpd_epi32, "cvtpd2dq")
__FIRTH_UNARY(__m128i, __m256d, _mm256_cvttpd_epi32, "cvttpd2dq")
__FIRTH_UNARY(__m128, __m256d, _mm256_cvtpd_ps, "cvtpd2ps")

/* Firth clears the upper halves by itself before calls and returns, but it cannot see what assembly needs. */
#define __FIRTH_CLEAR(name, instruction) \
    __FIRTH_INLINE void name(void) { \
        __asm__ __volatile__(instruction ::: "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", \
                             "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
    }
__FIRTH_CLEAR(_mm256_zeroupper, "vzeroupper")
__FIRTH_CLEAR(_mm256_zeroall, "vzeroall")

#pragma GCC pop_options

#endif
