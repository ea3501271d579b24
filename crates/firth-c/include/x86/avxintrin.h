/* AVX. Firth's registers hold 128 bits, so an operation on 256 is done on each half. */

#ifndef __FIRTH_AVXINTRIN_H
#define __FIRTH_AVXINTRIN_H

#include <smmintrin.h>

typedef float __m256 __attribute__((__vector_size__(32), __may_alias__));
typedef float __m256_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef __m256 __ymm_s;
typedef double __m256d __attribute__((__vector_size__(32), __may_alias__));
typedef double __m256d_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef __m256d __ymm_d;
typedef long long __m256i __attribute__((__vector_size__(32), __may_alias__));
typedef long long __m256i_u __attribute__((__vector_size__(32), __may_alias__, __aligned__(1)));
typedef __m256i __ymm_i;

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

#define __FIRTH_HALVES(kind) \
    typedef union { __ymm_##kind __whole; __xmm_##kind __half[2]; } __halves_##kind; \
    __FIRTH_INLINE __xmm_##kind __half_##kind(__ymm_##kind __a, int __which) { \
        __halves_##kind __parts = {__a}; \
        return __which & 1 ? __parts.__half[1] : __parts.__half[0]; \
    } \
    __FIRTH_INLINE __ymm_##kind __join_##kind(__xmm_##kind __low, __xmm_##kind __high) { \
        __halves_##kind __parts; \
        __parts.__half[0] = __low, __parts.__half[1] = __high; \
        return __parts.__whole; \
    } \
    __FIRTH_INLINE __xmm_##kind __pick_##kind(__ymm_##kind __a, __ymm_##kind __b, int __n) { \
        return __n & 8 ? (__xmm_##kind){0} : __half_##kind(__n & 2 ? __b : __a, __n); \
    }

__FIRTH_HALVES(s)
__FIRTH_HALVES(d)
__FIRTH_HALVES(i)

#define __FIRTH_WIDE_UNARY(result, source, name) \
    __FIRTH_INLINE __ymm_##result _mm256_##name(__ymm_##source __a) { \
        return __join_##result(_mm_##name(__half_##source(__a, 0)), _mm_##name(__half_##source(__a, 1))); \
    }

#define __FIRTH_WIDE_AS(kind, second, name, narrow) \
    __FIRTH_INLINE __ymm_##kind _mm256_##name(__ymm_##kind __a, __ymm_##second __b) { \
        return __join_##kind(_mm_##narrow(__half_##kind(__a, 0), __half_##second(__b, 0)), \
                             _mm_##narrow(__half_##kind(__a, 1), __half_##second(__b, 1))); \
    }

#define __FIRTH_WIDE(kind, name) __FIRTH_WIDE_AS(kind, kind, name, name)

#define __FIRTH_WIDE_TERNARY(kind, name) \
    __FIRTH_INLINE __ymm_##kind _mm256_##name(__ymm_##kind __a, __ymm_##kind __b, __ymm_##kind __c) { \
        return __join_##kind(_mm_##name(__half_##kind(__a, 0), __half_##kind(__b, 0), __half_##kind(__c, 0)), \
                             _mm_##name(__half_##kind(__a, 1), __half_##kind(__b, 1), __half_##kind(__c, 1))); \
    }

/* An operation that reads only the start of its operand: the upper half of the result reads `bytes` further on. */
#define __FIRTH_WIDENING(result, source, name, bytes) \
    __FIRTH_INLINE __ymm_##result _mm256_##name(__xmm_##source __a) { \
        return __join_##result(_mm_##name(__a), _mm_##name((__xmm_##source)_mm_srli_si128(__a, bytes))); \
    }

#define __FIRTH_NARROWING(result, source, name) \
    __FIRTH_INLINE __xmm_##result _mm256_##name(__ymm_##source __a) { \
        __m128 __low = (__m128)_mm_##name(__half_##source(__a, 0)); \
        return (__xmm_##result)_mm_movelh_ps(__low, (__m128)_mm_##name(__half_##source(__a, 1))); \
    }

/* `first` and `second` are the constants of the lower half and of the upper. */
#define __firth_wide_unary_with(kind, name, a, first, second) __extension__({ \
    __ymm_##kind __operand = (a); \
    __join_##kind(_mm_##name(__half_##kind(__operand, 0), first), \
                  _mm_##name(__half_##kind(__operand, 1), second)); })

#define __firth_wide_with(kind, name, a, b, first, second) __extension__({ \
    __ymm_##kind __operands[2] = {(a), (b)}; \
    __join_##kind(_mm_##name(__half_##kind(__operands[0], 0), __half_##kind(__operands[1], 0), first), \
                  _mm_##name(__half_##kind(__operands[0], 1), __half_##kind(__operands[1], 1), second)); })

/* Loads and stores of the lanes whose mask has its top bit set. */
#define __FIRTH_MASKED(kind, lanes, type, instruction) \
    __FIRTH_INLINE __xmm_##kind _mm_maskload_##lanes(const type *__p, __m128i __mask) { \
        __xmm_##kind __result; \
        __asm__ __volatile__(instruction " (%2), %1, %0" : "=x"(__result) : "x"(__mask), "r"(__p) : "memory"); \
        return __result; \
    } \
    __FIRTH_INLINE void _mm_maskstore_##lanes(type *__p, __m128i __mask, __xmm_##kind __a) { \
        __asm__ __volatile__(instruction " %0, %1, (%2)" :: "x"(__a), "x"(__mask), "r"(__p) : "memory"); \
    } \
    __FIRTH_INLINE __ymm_##kind _mm256_maskload_##lanes(const type *__p, __m256i __mask) { \
        return __join_##kind(_mm_maskload_##lanes(__p, __half_i(__mask, 0)), \
                             _mm_maskload_##lanes(__p + 16 / sizeof *__p, __half_i(__mask, 1))); \
    } \
    __FIRTH_INLINE void _mm256_maskstore_##lanes(type *__p, __m256i __mask, __ymm_##kind __a) { \
        _mm_maskstore_##lanes(__p, __half_i(__mask, 0), __half_##kind(__a, 0)); \
        _mm_maskstore_##lanes(__p + 16 / sizeof *__p, __half_i(__mask, 1), __half_##kind(__a, 1)); \
    }

#define __FIRTH_WIDE_TESTS(kind, lanes, narrow) \
    __FIRTH_INLINE int _mm256_testz_##lanes(__ymm_##kind __a, __ymm_##kind __b) { \
        return _mm_testz_##narrow(__half_##kind(__a, 0), __half_##kind(__b, 0)) \
             & _mm_testz_##narrow(__half_##kind(__a, 1), __half_##kind(__b, 1)); \
    } \
    __FIRTH_INLINE int _mm256_testc_##lanes(__ymm_##kind __a, __ymm_##kind __b) { \
        return _mm_testc_##narrow(__half_##kind(__a, 0), __half_##kind(__b, 0)) \
             & _mm_testc_##narrow(__half_##kind(__a, 1), __half_##kind(__b, 1)); \
    } \
    __FIRTH_INLINE int _mm256_testnzc_##lanes(__ymm_##kind __a, __ymm_##kind __b) { \
        return !(_mm256_testz_##lanes(__a, __b) | _mm256_testc_##lanes(__a, __b)); \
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
__FIRTH_INLINE void _mm256_stream_ps(float *__p, __m256 __a) {
    _mm_stream_ps((float *)__p, __half_s(__a, 0));
    _mm_stream_ps((float *)((__m128 *)__p + 1), __half_s(__a, 1));
}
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
__FIRTH_INLINE __m256 _mm256_permute2f128_ps(__m256 __a, __m256 __b, int __n) {
    return __join_s(__pick_s(__a, __b, __n), __pick_s(__a, __b, __n >> 4));
}
__FIRTH_INLINE __m256 _mm256_set_ps(float __e7, float __e6, float __e5, float __e4, float __e3, float __e2, float __e1,
        float __e0) {
    return (__m256)(__m256){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256 _mm256_setr_ps(float __e0, float __e1, float __e2, float __e3, float __e4, float __e5, float __e6,
        float __e7) {
    return (__m256)(__m256){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256 _mm256_set1_ps(float __e) { return (__m256)(__m256){__e, __e, __e, __e, __e, __e, __e, __e}; }
__FIRTH_INLINE __m256 _mm256_broadcast_ss(const float *__p) { return _mm256_set1_ps(*__p); }
__FIRTH_INLINE __m256 _mm256_broadcast_ps(const __m128 *__p) {
    return _mm256_loadu2_m128((const float *)__p, (const float *)__p);
}
__FIRTH_INLINE float _mm256_cvtss_f32(__m256 __a) { return __a[0]; }
__FIRTH_INLINE int _mm256_movemask_ps(__m256 __a) {
    return _mm_movemask_ps(__half_s(__a, 0)) | _mm_movemask_ps(__half_s(__a, 1)) << 4;
}
__FIRTH_WIDE(s, add_ps)
__FIRTH_WIDE(s, sub_ps)
__FIRTH_WIDE(s, mul_ps)
__FIRTH_WIDE(s, div_ps)
__FIRTH_WIDE(s, min_ps)
__FIRTH_WIDE(s, max_ps)
__FIRTH_WIDE(s, and_ps)
__FIRTH_WIDE(s, andnot_ps)
__FIRTH_WIDE(s, or_ps)
__FIRTH_WIDE(s, xor_ps)
__FIRTH_WIDE(s, addsub_ps)
__FIRTH_WIDE(s, hadd_ps)
__FIRTH_WIDE(s, hsub_ps)
__FIRTH_WIDE(s, unpackhi_ps)
__FIRTH_WIDE(s, unpacklo_ps)
__FIRTH_WIDE_UNARY(s, s, sqrt_ps)
__FIRTH_WIDE_TERNARY(s, blendv_ps)
__FIRTH_VEX(s, i, permutevar_ps, "vpermilps")
__FIRTH_WIDE_AS(s, i, permutevar_ps, permutevar_ps)
__FIRTH_MASKED(s, ps, float, "vmaskmovps")
__FIRTH_TEST(s, testz_ps, "vtestps", "z")
__FIRTH_TEST(s, testc_ps, "vtestps", "c")
__FIRTH_TEST(s, testnzc_ps, "vtestps", "a")
#define _mm_cmp_ps(a, b, n) __firth_vex_with(s, "vcmpps", a, b, n)
#define _mm_cmp_ss(a, b, n) __firth_vex_with(s, "vcmpss", a, b, n)
#define _mm_permute_ps(a, n) __firth_unary_with(s, s, "vpermilps", a, n)
#define _mm256_cmp_ps(a, b, n) __firth_wide_with(s, cmp_ps, a, b, n, n)
#define _mm256_blend_ps(a, b, n) __firth_wide_with(s, blend_ps, a, b, n, (n) >> 4)
#define _mm256_shuffle_ps(a, b, n) __firth_wide_with(s, shuffle_ps, a, b, n, n)
#define _mm256_permute_ps(a, n) __firth_wide_unary_with(s, permute_ps, a, n, n)
#define _mm256_round_ps(a, n) __firth_wide_unary_with(s, round_ps, a, n, n)
#define _mm256_floor_ps(a) _mm256_round_ps(a, _MM_FROUND_FLOOR)
#define _mm256_ceil_ps(a) _mm256_round_ps(a, _MM_FROUND_CEIL)
__FIRTH_WIDE_TESTS(s, ps, ps)
__FIRTH_WIDE_UNARY(s, s, rcp_ps)
__FIRTH_WIDE_UNARY(s, s, rsqrt_ps)
__FIRTH_WIDE_UNARY(s, s, movehdup_ps)
__FIRTH_WIDE_UNARY(s, s, moveldup_ps)
#define _mm256_dp_ps(a, b, n) __firth_wide_with(s, dp_ps, a, b, n, n)
#define _mm_broadcast_ss _mm_load1_ps

/* Doubles */
__FIRTH_INLINE __m256d _mm256_load_pd(const double *__p) { return *(const __m256d *)__p; }
__FIRTH_INLINE __m256d _mm256_loadu_pd(const double *__p) { return *(const __m256d_u *)__p; }
__FIRTH_INLINE void _mm256_store_pd(double *__p, __m256d __a) { *(__m256d *)__p = __a; }
__FIRTH_INLINE void _mm256_storeu_pd(double *__p, __m256d __a) { *(__m256d_u *)__p = __a; }
__FIRTH_INLINE __m256d _mm256_setzero_pd(void) { return (__m256d){0}; }
__FIRTH_INLINE __m256d _mm256_undefined_pd(void) { return (__m256d){0}; }
__FIRTH_INLINE void _mm256_stream_pd(double *__p, __m256d __a) {
    _mm_stream_pd((double *)__p, __half_d(__a, 0));
    _mm_stream_pd((double *)((__m128d *)__p + 1), __half_d(__a, 1));
}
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
__FIRTH_INLINE __m256d _mm256_permute2f128_pd(__m256d __a, __m256d __b, int __n) {
    return __join_d(__pick_d(__a, __b, __n), __pick_d(__a, __b, __n >> 4));
}
__FIRTH_INLINE __m256d _mm256_set_pd(double __e3, double __e2, double __e1, double __e0) {
    return (__m256d)(__m256d){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m256d _mm256_setr_pd(double __e0, double __e1, double __e2, double __e3) {
    return (__m256d)(__m256d){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m256d _mm256_set1_pd(double __e) { return (__m256d)(__m256d){__e, __e, __e, __e}; }
__FIRTH_INLINE __m256d _mm256_broadcast_sd(const double *__p) { return _mm256_set1_pd(*__p); }
__FIRTH_INLINE __m256d _mm256_broadcast_pd(const __m128d *__p) {
    return _mm256_loadu2_m128d((const double *)__p, (const double *)__p);
}
__FIRTH_INLINE double _mm256_cvtsd_f64(__m256d __a) { return __a[0]; }
__FIRTH_INLINE int _mm256_movemask_pd(__m256d __a) {
    return _mm_movemask_pd(__half_d(__a, 0)) | _mm_movemask_pd(__half_d(__a, 1)) << 2;
}
__FIRTH_WIDE(d, add_pd)
__FIRTH_WIDE(d, sub_pd)
__FIRTH_WIDE(d, mul_pd)
__FIRTH_WIDE(d, div_pd)
__FIRTH_WIDE(d, min_pd)
__FIRTH_WIDE(d, max_pd)
__FIRTH_WIDE(d, and_pd)
__FIRTH_WIDE(d, andnot_pd)
__FIRTH_WIDE(d, or_pd)
__FIRTH_WIDE(d, xor_pd)
__FIRTH_WIDE(d, addsub_pd)
__FIRTH_WIDE(d, hadd_pd)
__FIRTH_WIDE(d, hsub_pd)
__FIRTH_WIDE(d, unpackhi_pd)
__FIRTH_WIDE(d, unpacklo_pd)
__FIRTH_WIDE_UNARY(d, d, sqrt_pd)
__FIRTH_WIDE_TERNARY(d, blendv_pd)
__FIRTH_VEX(d, i, permutevar_pd, "vpermilpd")
__FIRTH_WIDE_AS(d, i, permutevar_pd, permutevar_pd)
__FIRTH_MASKED(d, pd, double, "vmaskmovpd")
__FIRTH_TEST(d, testz_pd, "vtestpd", "z")
__FIRTH_TEST(d, testc_pd, "vtestpd", "c")
__FIRTH_TEST(d, testnzc_pd, "vtestpd", "a")
#define _mm_cmp_pd(a, b, n) __firth_vex_with(d, "vcmppd", a, b, n)
#define _mm_cmp_sd(a, b, n) __firth_vex_with(d, "vcmpsd", a, b, n)
#define _mm_permute_pd(a, n) __firth_unary_with(d, d, "vpermilpd", a, n)
#define _mm256_cmp_pd(a, b, n) __firth_wide_with(d, cmp_pd, a, b, n, n)
#define _mm256_blend_pd(a, b, n) __firth_wide_with(d, blend_pd, a, b, n, (n) >> 2)
#define _mm256_shuffle_pd(a, b, n) __firth_wide_with(d, shuffle_pd, a, b, n, (n) >> 2)
#define _mm256_permute_pd(a, n) __firth_wide_unary_with(d, permute_pd, a, n, (n) >> 2)
#define _mm256_round_pd(a, n) __firth_wide_unary_with(d, round_pd, a, n, n)
#define _mm256_floor_pd(a) _mm256_round_pd(a, _MM_FROUND_FLOOR)
#define _mm256_ceil_pd(a) _mm256_round_pd(a, _MM_FROUND_CEIL)
__FIRTH_WIDE_TESTS(d, pd, pd)
__FIRTH_WIDE_UNARY(d, d, movedup_pd)

/* Integers */
__FIRTH_INLINE __m256i _mm256_load_si256(const __m256i *__p) { return *(const __m256i *)__p; }
__FIRTH_INLINE __m256i _mm256_loadu_si256(const __m256i_u *__p) { return *(const __m256i_u *)__p; }
__FIRTH_INLINE void _mm256_store_si256(__m256i *__p, __m256i __a) { *(__m256i *)__p = __a; }
__FIRTH_INLINE void _mm256_storeu_si256(__m256i_u *__p, __m256i __a) { *(__m256i_u *)__p = __a; }
__FIRTH_INLINE __m256i _mm256_setzero_si256(void) { return (__m256i){0}; }
__FIRTH_INLINE __m256i _mm256_undefined_si256(void) { return (__m256i){0}; }
__FIRTH_INLINE void _mm256_stream_si256(__m256i *__p, __m256i __a) {
    _mm_stream_si128((__m128i *)__p, __half_i(__a, 0));
    _mm_stream_si128((__m128i *)((__m128i *)__p + 1), __half_i(__a, 1));
}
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
__FIRTH_INLINE __m256i _mm256_permute2f128_si256(__m256i __a, __m256i __b, int __n) {
    return __join_i(__pick_i(__a, __b, __n), __pick_i(__a, __b, __n >> 4));
}
__FIRTH_WIDE_TESTS(i, si256, si128)
__FIRTH_INLINE __m256i _mm256_set_epi8(char __e31, char __e30, char __e29, char __e28, char __e27, char __e26, char
        __e25, char __e24, char __e23, char __e22, char __e21, char __e20, char __e19, char __e18, char __e17, char
        __e16, char __e15, char __e14, char __e13, char __e12, char __e11, char __e10, char __e9, char __e8, char __e7,
        char __e6, char __e5, char __e4, char __e3, char __e2, char __e1, char __e0) {
    return (__m256i)(__v32qi){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7, __e8, __e9, __e10, __e11, __e12, __e13,
        __e14, __e15, __e16, __e17, __e18, __e19, __e20, __e21, __e22, __e23, __e24, __e25, __e26, __e27, __e28, __e29,
        __e30, __e31};
}
__FIRTH_INLINE __m256i _mm256_setr_epi8(char __e0, char __e1, char __e2, char __e3, char __e4, char __e5, char __e6,
        char __e7, char __e8, char __e9, char __e10, char __e11, char __e12, char __e13, char __e14, char __e15, char
        __e16, char __e17, char __e18, char __e19, char __e20, char __e21, char __e22, char __e23, char __e24, char
        __e25, char __e26, char __e27, char __e28, char __e29, char __e30, char __e31) {
    return (__m256i)(__v32qi){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7, __e8, __e9, __e10, __e11, __e12, __e13,
        __e14, __e15, __e16, __e17, __e18, __e19, __e20, __e21, __e22, __e23, __e24, __e25, __e26, __e27, __e28, __e29,
        __e30, __e31};
}
__FIRTH_INLINE __m256i _mm256_set1_epi8(char __e) {
    return (__m256i)(__v32qi){__e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e,
        __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e};
}
#define _mm256_extract_epi8(a, n) ((int)((__v32qu)(a))[(n) & 31])
#define _mm256_insert_epi8(a, value, n) ((__m256i)__firth_insert(__v32qi, a, value, n))
__FIRTH_INLINE __m256i _mm256_set_epi16(short __e15, short __e14, short __e13, short __e12, short __e11, short __e10,
        short __e9, short __e8, short __e7, short __e6, short __e5, short __e4, short __e3, short __e2, short __e1,
        short __e0) {
    return (__m256i)(__v16hi){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7, __e8, __e9, __e10, __e11, __e12, __e13,
        __e14, __e15};
}
__FIRTH_INLINE __m256i _mm256_setr_epi16(short __e0, short __e1, short __e2, short __e3, short __e4, short __e5, short
        __e6, short __e7, short __e8, short __e9, short __e10, short __e11, short __e12, short __e13, short __e14, short
        __e15) {
    return (__m256i)(__v16hi){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7, __e8, __e9, __e10, __e11, __e12, __e13,
        __e14, __e15};
}
__FIRTH_INLINE __m256i _mm256_set1_epi16(short __e) {
    return (__m256i)(__v16hi){__e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e};
}
#define _mm256_extract_epi16(a, n) ((int)((__v16hu)(a))[(n) & 15])
#define _mm256_insert_epi16(a, value, n) ((__m256i)__firth_insert(__v16hi, a, value, n))
__FIRTH_INLINE __m256i _mm256_set_epi32(int __e7, int __e6, int __e5, int __e4, int __e3, int __e2, int __e1, int __e0)
        {
    return (__m256i)(__v8si){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m256i _mm256_setr_epi32(int __e0, int __e1, int __e2, int __e3, int __e4, int __e5, int __e6, int __e7)
        {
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
__FIRTH_WIDE_UNARY(s, i, cvtepi32_ps)
__FIRTH_WIDE_UNARY(i, s, cvtps_epi32)
__FIRTH_WIDE_UNARY(i, s, cvttps_epi32)
__FIRTH_WIDENING(d, i, cvtepi32_pd, 8)
__FIRTH_WIDENING(d, s, cvtps_pd, 8)
__FIRTH_NARROWING(i, d, cvtpd_epi32)
__FIRTH_NARROWING(i, d, cvttpd_epi32)
__FIRTH_NARROWING(s, d, cvtpd_ps)

/* Firth never writes the upper halves of registers, but assembly that it calls may. */
__FIRTH_INLINE void _mm256_zeroupper(void) { __asm__ __volatile__("vzeroupper"); }
#define _mm256_zeroall _mm256_zeroupper

#endif
