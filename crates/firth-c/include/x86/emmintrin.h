/* SSE2. */

#ifndef __FIRTH_EMMINTRIN_H
#define __FIRTH_EMMINTRIN_H

#include <xmmintrin.h>

#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))

/* Making, loading and storing */
__FIRTH_INLINE __m128d _mm_set_pd(double __e1, double __e0) { return (__m128d){__e0, __e1}; }
__FIRTH_INLINE __m128d _mm_setr_pd(double __e0, double __e1) { return (__m128d){__e0, __e1}; }
__FIRTH_INLINE __m128d _mm_set1_pd(double __e) { return (__m128d){__e, __e}; }
__FIRTH_INLINE __m128d _mm_load_pd(const double *__p) { return *(const __m128d *)__p; }
__FIRTH_INLINE __m128d _mm_loadu_pd(const double *__p) { return *(const __m128d_u *)__p; }
__FIRTH_INLINE void _mm_store_pd(double *__p, __m128d __a) { *(__m128d *)__p = __a; }
__FIRTH_INLINE void _mm_storeu_pd(double *__p, __m128d __a) { *(__m128d_u *)__p = __a; }
__FIRTH_INLINE __m128d _mm_setzero_pd(void) { return (__m128d){0}; }
__FIRTH_INLINE __m128d _mm_undefined_pd(void) { return (__m128d){0}; }
__FIRTH_INLINE __m128d _mm_set_sd(double __e) { return (__m128d){__e}; }
__FIRTH_INLINE __m128d _mm_load_sd(const double *__p) { return _mm_set_sd(*(const __unaligned_double *)__p); }
__FIRTH_INLINE __m128d _mm_load1_pd(const double *__p) { return _mm_set1_pd(*(const __unaligned_double *)__p); }
__FIRTH_INLINE __m128d _mm_loadr_pd(const double *__p) {
    __m128d __a = _mm_load_pd(__p);
    return (__m128d){__a[1], __a[0]};
}
__FIRTH_INLINE void _mm_store_sd(double *__p, __m128d __a) { *(__unaligned_double *)__p = __a[0]; }
__FIRTH_INLINE void _mm_store1_pd(double *__p, __m128d __a) { _mm_storeu_pd(__p, _mm_set1_pd(__a[0])); }
__FIRTH_INLINE void _mm_storer_pd(double *__p, __m128d __a) { _mm_store_pd(__p, (__m128d){__a[1], __a[0]}); }
__FIRTH_STREAM(__m128d, double, _mm_stream_pd, "movntpd")
__FIRTH_INLINE double _mm_cvtsd_f64(__m128d __a) { return __a[0]; }
#define _mm_set_pd1 _mm_set1_pd
#define _mm_load_pd1 _mm_load1_pd
#define _mm_store_pd1 _mm_store1_pd

/* Arithmetic and logic */
__FIRTH_OPERATOR(__m128d, __v2df, _mm_add_pd, +)
__FIRTH_OPERATOR(__m128d, __v2df, _mm_sub_pd, -)
__FIRTH_OPERATOR(__m128d, __v2df, _mm_mul_pd, *)
__FIRTH_OPERATOR(__m128d, __v2df, _mm_div_pd, /)
__FIRTH_OPERATOR(__m128d, __v2du, _mm_and_pd, &)
__FIRTH_OPERATOR(__m128d, __v2du, _mm_or_pd, |)
__FIRTH_OPERATOR(__m128d, __v2du, _mm_xor_pd, ^)
__FIRTH_BINARY(__m128d, _mm_add_sd, "addsd")
__FIRTH_BINARY(__m128d, _mm_sub_sd, "subsd")
__FIRTH_BINARY(__m128d, _mm_mul_sd, "mulsd")
__FIRTH_BINARY(__m128d, _mm_div_sd, "divsd")
__FIRTH_BINARY(__m128d, _mm_min_sd, "minsd")
__FIRTH_BINARY(__m128d, _mm_max_sd, "maxsd")
__FIRTH_BINARY(__m128d, _mm_min_pd, "minpd")
__FIRTH_BINARY(__m128d, _mm_max_pd, "maxpd")
__FIRTH_BINARY(__m128d, _mm_andnot_pd, "andnpd")
__FIRTH_UNARY(__m128d, __m128d, _mm_sqrt_pd, "sqrtpd")

/* Rearranging */
__FIRTH_BINARY(__m128d, _mm_move_sd, "movsd")
__FIRTH_BINARY(__m128d, _mm_unpackhi_pd, "unpckhpd")
__FIRTH_BINARY(__m128d, _mm_unpacklo_pd, "unpcklpd")
#define _mm_shuffle_pd(a, b, n) __firth_binary_with(__m128d, "shufpd", a, b, n)
__FIRTH_UNARY(int, __m128d, _mm_movemask_pd, "movmskpd")

/* Comparisons */
__FIRTH_COMPARE(__m128d, _mm_cmpeq_pd, "cmppd", 0)
__FIRTH_COMPARE(__m128d, _mm_cmplt_pd, "cmppd", 1)
__FIRTH_COMPARE(__m128d, _mm_cmple_pd, "cmppd", 2)
__FIRTH_COMPARE(__m128d, _mm_cmpunord_pd, "cmppd", 3)
__FIRTH_COMPARE(__m128d, _mm_cmpneq_pd, "cmppd", 4)
__FIRTH_COMPARE(__m128d, _mm_cmpnlt_pd, "cmppd", 5)
__FIRTH_COMPARE(__m128d, _mm_cmpnle_pd, "cmppd", 6)
__FIRTH_COMPARE(__m128d, _mm_cmpord_pd, "cmppd", 7)
__FIRTH_COMPARE(__m128d, _mm_cmpeq_sd, "cmpsd", 0)
__FIRTH_COMPARE(__m128d, _mm_cmplt_sd, "cmpsd", 1)
__FIRTH_COMPARE(__m128d, _mm_cmple_sd, "cmpsd", 2)
__FIRTH_COMPARE(__m128d, _mm_cmpunord_sd, "cmpsd", 3)
__FIRTH_COMPARE(__m128d, _mm_cmpneq_sd, "cmpsd", 4)
__FIRTH_COMPARE(__m128d, _mm_cmpnlt_sd, "cmpsd", 5)
__FIRTH_COMPARE(__m128d, _mm_cmpnle_sd, "cmpsd", 6)
__FIRTH_COMPARE(__m128d, _mm_cmpord_sd, "cmpsd", 7)
__FIRTH_INLINE __m128d _mm_cmpgt_pd(__m128d __a, __m128d __b) { return _mm_cmplt_pd(__b, __a); }
__FIRTH_INLINE __m128d _mm_cmpgt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmplt_sd(__b, __a)); }
__FIRTH_INLINE __m128d _mm_cmpge_pd(__m128d __a, __m128d __b) { return _mm_cmple_pd(__b, __a); }
__FIRTH_INLINE __m128d _mm_cmpge_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmple_sd(__b, __a)); }
__FIRTH_INLINE __m128d _mm_cmpngt_pd(__m128d __a, __m128d __b) { return _mm_cmpnlt_pd(__b, __a); }
__FIRTH_INLINE __m128d _mm_cmpngt_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpnlt_sd(__b, __a)); }
__FIRTH_INLINE __m128d _mm_cmpnge_pd(__m128d __a, __m128d __b) { return _mm_cmpnle_pd(__b, __a); }
__FIRTH_INLINE __m128d _mm_cmpnge_sd(__m128d __a, __m128d __b) { return _mm_move_sd(__a, _mm_cmpnle_sd(__b, __a)); }
__FIRTH_INLINE int _mm_comieq_sd(__m128d __a, __m128d __b) { return (__a[0] <= __b[0]) & (__a[0] >= __b[0]); }
__FIRTH_INLINE int _mm_ucomieq_sd(__m128d __a, __m128d __b) { return __a[0] == __b[0]; }
__FIRTH_INLINE int _mm_comilt_sd(__m128d __a, __m128d __b) { return __a[0] < __b[0]; }
__FIRTH_INLINE int _mm_ucomilt_sd(__m128d __a, __m128d __b) { return __builtin_isless(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comile_sd(__m128d __a, __m128d __b) { return __a[0] <= __b[0]; }
__FIRTH_INLINE int _mm_ucomile_sd(__m128d __a, __m128d __b) { return __builtin_islessequal(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comigt_sd(__m128d __a, __m128d __b) { return __a[0] > __b[0]; }
__FIRTH_INLINE int _mm_ucomigt_sd(__m128d __a, __m128d __b) { return __builtin_isgreater(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comige_sd(__m128d __a, __m128d __b) { return __a[0] >= __b[0]; }
__FIRTH_INLINE int _mm_ucomige_sd(__m128d __a, __m128d __b) { return __builtin_isgreaterequal(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comineq_sd(__m128d __a, __m128d __b) { return !_mm_comieq_sd(__a, __b); }
__FIRTH_INLINE int _mm_ucomineq_sd(__m128d __a, __m128d __b) { return __a[0] != __b[0]; }

/* Conversions */
__FIRTH_UNARY(int, __m128d, _mm_cvtsd_si32, "cvtsd2si")
__FIRTH_UNARY(int, __m128d, _mm_cvttsd_si32, "cvttsd2si")
__FIRTH_INLINE __m128d _mm_cvtsi32_sd(__m128d __a, int __b) { __a[0] = (double)__b; return __a; }
__FIRTH_UNARY(long long, __m128d, _mm_cvtsd_si64, "cvtsd2si")
__FIRTH_UNARY(long long, __m128d, _mm_cvttsd_si64, "cvttsd2si")
__FIRTH_INLINE __m128d _mm_cvtsi64_sd(__m128d __a, long long __b) { __a[0] = (double)__b; return __a; }
__FIRTH_UNARY(__m128d, __m128i, _mm_cvtepi32_pd, "cvtdq2pd")
__FIRTH_UNARY(__m128, __m128i, _mm_cvtepi32_ps, "cvtdq2ps")
__FIRTH_UNARY(__m128i, __m128d, _mm_cvtpd_epi32, "cvtpd2dq")
__FIRTH_UNARY(__m128i, __m128d, _mm_cvttpd_epi32, "cvttpd2dq")
__FIRTH_UNARY(__m128i, __m128, _mm_cvtps_epi32, "cvtps2dq")
__FIRTH_UNARY(__m128i, __m128, _mm_cvttps_epi32, "cvttps2dq")
__FIRTH_UNARY(__m128, __m128d, _mm_cvtpd_ps, "cvtpd2ps")
__FIRTH_UNARY(__m128d, __m128, _mm_cvtps_pd, "cvtps2pd")
__FIRTH_MIXED(__m128, __m128d, _mm_cvtsd_ss, "cvtsd2ss", __a, __b)
__FIRTH_MIXED(__m128d, __m128, _mm_cvtss_sd, "cvtss2sd", __a, __b)
__FIRTH_INLINE __m128d _mm_castps_pd(__m128 __a) { return (__m128d)__a; }
__FIRTH_INLINE __m128i _mm_castps_si128(__m128 __a) { return (__m128i)__a; }
__FIRTH_INLINE __m128 _mm_castpd_ps(__m128d __a) { return (__m128)__a; }
__FIRTH_INLINE __m128i _mm_castpd_si128(__m128d __a) { return (__m128i)__a; }
__FIRTH_INLINE __m128 _mm_castsi128_ps(__m128i __a) { return (__m128)__a; }
__FIRTH_INLINE __m128d _mm_castsi128_pd(__m128i __a) { return (__m128d)__a; }

/* Single doubles */
__FIRTH_BINARY(__m128d, _mm_sqrt_sd, "sqrtsd")
__FIRTH_INLINE __m128d _mm_loadl_pd(__m128d __a, const double *__p) {
    return (__m128d)__firth_insert(__v2di, __a, *(const __unaligned_64 *)__p, 0);
}
__FIRTH_INLINE void _mm_storel_pd(double *__p, __m128d __a) { *(__unaligned_64 *)__p = ((__v2di)__a)[0]; }
__FIRTH_INLINE __m128d _mm_loadh_pd(__m128d __a, const double *__p) {
    return (__m128d)__firth_insert(__v2di, __a, *(const __unaligned_64 *)__p, 1);
}
__FIRTH_INLINE void _mm_storeh_pd(double *__p, __m128d __a) { *(__unaligned_64 *)__p = ((__v2di)__a)[1]; }

/* Integers: making, loading and storing */
__FIRTH_INLINE __m128i _mm_set_epi8(
        char __e15, char __e14, char __e13, char __e12, char __e11, char __e10, char __e9, char __e8,
        char __e7, char __e6, char __e5, char __e4, char __e3, char __e2, char __e1, char __e0) {
    return (__m128i)(__v16qi){
        __e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7,
        __e8, __e9, __e10, __e11, __e12, __e13, __e14, __e15};
}
__FIRTH_INLINE __m128i _mm_setr_epi8(
        char __e0, char __e1, char __e2, char __e3, char __e4, char __e5, char __e6, char __e7,
        char __e8, char __e9, char __e10, char __e11, char __e12, char __e13, char __e14, char __e15) {
    return (__m128i)(__v16qi){
        __e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7,
        __e8, __e9, __e10, __e11, __e12, __e13, __e14, __e15};
}
__FIRTH_INLINE __m128i _mm_set1_epi8(char __e) {
    return (__m128i)(__v16qi){__e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e, __e};
}
__FIRTH_INLINE __m128i _mm_set_epi16(
        short __e7, short __e6, short __e5, short __e4, short __e3, short __e2, short __e1, short __e0) {
    return (__m128i)(__v8hi){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m128i _mm_setr_epi16(
        short __e0, short __e1, short __e2, short __e3, short __e4, short __e5, short __e6, short __e7) {
    return (__m128i)(__v8hi){__e0, __e1, __e2, __e3, __e4, __e5, __e6, __e7};
}
__FIRTH_INLINE __m128i _mm_set1_epi16(short __e) { return (__m128i)(__v8hi){__e, __e, __e, __e, __e, __e, __e, __e}; }
__FIRTH_INLINE __m128i _mm_set_epi32(int __e3, int __e2, int __e1, int __e0) {
    return (__m128i)(__v4si){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m128i _mm_setr_epi32(int __e0, int __e1, int __e2, int __e3) {
    return (__m128i)(__v4si){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m128i _mm_set1_epi32(int __e) { return (__m128i)(__v4si){__e, __e, __e, __e}; }
__FIRTH_INLINE __m128i _mm_set_epi64x(long long __e1, long long __e0) { return (__m128i)(__v2di){__e0, __e1}; }
__FIRTH_INLINE __m128i _mm_set1_epi64x(long long __e) { return (__m128i)(__v2di){__e, __e}; }
__FIRTH_INLINE __m128i _mm_set_epi64(__m64 __e1, __m64 __e0) { return (__m128i){(long long)__e0, (long long)__e1}; }
__FIRTH_INLINE __m128i _mm_setr_epi64(__m64 __e0, __m64 __e1) { return _mm_set_epi64(__e1, __e0); }
__FIRTH_INLINE __m128i _mm_set1_epi64(__m64 __e) { return _mm_set_epi64(__e, __e); }
__FIRTH_INLINE __m128i _mm_movpi64_epi64(__m64 __e) { return (__m128i){(long long)__e}; }
__FIRTH_INLINE __m64 _mm_movepi64_pi64(__m128i __a) { return (__m64)__a[0]; }
__FIRTH_INLINE __m128i _mm_load_si128(const __m128i *__p) { return *(const __m128i *)__p; }
__FIRTH_INLINE __m128i _mm_loadu_si128(const __m128i_u *__p) { return *(const __m128i_u *)__p; }
__FIRTH_INLINE void _mm_store_si128(__m128i *__p, __m128i __a) { *(__m128i *)__p = __a; }
__FIRTH_INLINE void _mm_storeu_si128(__m128i_u *__p, __m128i __a) { *(__m128i_u *)__p = __a; }
__FIRTH_INLINE __m128i _mm_setzero_si128(void) { return (__m128i){0}; }
__FIRTH_INLINE __m128i _mm_undefined_si128(void) { return (__m128i){0}; }
__FIRTH_INLINE __m128i _mm_loadu_si16(const void *__p) { return (__m128i)(__v8hi){*(const __unaligned_16 *)__p}; }
__FIRTH_INLINE void _mm_storeu_si16(void *__p, __m128i __a) { *(__unaligned_16 *)__p = ((__v8hi)__a)[0]; }
__FIRTH_INLINE __m128i _mm_loadu_si32(const void *__p) { return (__m128i)(__v4si){*(const __unaligned_32 *)__p}; }
__FIRTH_INLINE void _mm_storeu_si32(void *__p, __m128i __a) { *(__unaligned_32 *)__p = ((__v4si)__a)[0]; }
__FIRTH_INLINE __m128i _mm_loadu_si64(const void *__p) { return (__m128i)(__v2di){*(const __unaligned_64 *)__p}; }
__FIRTH_INLINE void _mm_storeu_si64(void *__p, __m128i __a) { *(__unaligned_64 *)__p = ((__v2di)__a)[0]; }
__FIRTH_INLINE __m128i _mm_loadl_epi64(const __m128i_u *__p) { return _mm_loadu_si64(__p); }
__FIRTH_INLINE void _mm_storel_epi64(__m128i_u *__p, __m128i __a) { _mm_storeu_si64(__p, __a); }
__FIRTH_INLINE __m128i _mm_cvtsi32_si128(int __e) { return (__m128i)(__v4si){__e}; }
__FIRTH_INLINE int _mm_cvtsi128_si32(__m128i __a) { return ((__v4si)__a)[0]; }
__FIRTH_INLINE void _mm_stream_si32(int *__p, int __e) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__e)); }
__FIRTH_INLINE __m128i _mm_cvtsi64_si128(long long __e) { return (__m128i)(__v2di){__e}; }
__FIRTH_INLINE long long _mm_cvtsi128_si64(__m128i __a) { return ((__v2di)__a)[0]; }
__FIRTH_INLINE void _mm_stream_si64(long long *__p, long long __e) { __asm__("movnti %1, %0" : "=m"(*__p) : "r"(__e)); }
#define _mm_cvtsd_si64x _mm_cvtsd_si64
#define _mm_cvttsd_si64x _mm_cvttsd_si64
#define _mm_cvtsi64x_sd _mm_cvtsi64_sd
#define _mm_cvtsi64x_si128 _mm_cvtsi64_si128
#define _mm_cvtsi128_si64x _mm_cvtsi128_si64
__FIRTH_STREAM(__m128i, __m128i, _mm_stream_si128, "movntdq")
__FIRTH_INLINE void _mm_maskmoveu_si128(__m128i __a, __m128i __mask, char *__p) {
    __asm__("%vmaskmovdqu %1, %0" :: "x"(__a), "x"(__mask), "D"(__p) : "memory");
}

/* Integers: arithmetic, logic and comparisons */
__FIRTH_OPERATOR(__m128i, __v16qu, _mm_add_epi8, +)
__FIRTH_OPERATOR(__m128i, __v16qu, _mm_sub_epi8, -)
__FIRTH_OPERATOR(__m128i, __v8hu, _mm_add_epi16, +)
__FIRTH_OPERATOR(__m128i, __v8hu, _mm_sub_epi16, -)
__FIRTH_OPERATOR(__m128i, __v4su, _mm_add_epi32, +)
__FIRTH_OPERATOR(__m128i, __v4su, _mm_sub_epi32, -)
__FIRTH_OPERATOR(__m128i, __v2du, _mm_add_epi64, +)
__FIRTH_OPERATOR(__m128i, __v2du, _mm_sub_epi64, -)
__FIRTH_OPERATOR(__m128i, __v2du, _mm_and_si128, &)
__FIRTH_OPERATOR(__m128i, __v2du, _mm_or_si128, |)
__FIRTH_OPERATOR(__m128i, __v2du, _mm_xor_si128, ^)
__FIRTH_BINARY(__m128i, _mm_andnot_si128, "pandn")
__FIRTH_BINARY(__m128i, _mm_adds_epi8, "paddsb")
__FIRTH_BINARY(__m128i, _mm_adds_epi16, "paddsw")
__FIRTH_BINARY(__m128i, _mm_adds_epu8, "paddusb")
__FIRTH_BINARY(__m128i, _mm_adds_epu16, "paddusw")
__FIRTH_BINARY(__m128i, _mm_subs_epi8, "psubsb")
__FIRTH_BINARY(__m128i, _mm_subs_epi16, "psubsw")
__FIRTH_BINARY(__m128i, _mm_subs_epu8, "psubusb")
__FIRTH_BINARY(__m128i, _mm_subs_epu16, "psubusw")
__FIRTH_BINARY(__m128i, _mm_avg_epu8, "pavgb")
__FIRTH_BINARY(__m128i, _mm_avg_epu16, "pavgw")
__FIRTH_BINARY(__m128i, _mm_madd_epi16, "pmaddwd")
__FIRTH_OPERATOR(__m128i, __v8hu, _mm_mullo_epi16, *)
__FIRTH_BINARY(__m128i, _mm_mulhi_epi16, "pmulhw")
__FIRTH_BINARY(__m128i, _mm_mulhi_epu16, "pmulhuw")
__FIRTH_BINARY(__m128i, _mm_mul_epu32, "pmuludq")
__FIRTH_BINARY(__m128i, _mm_sad_epu8, "psadbw")
__FIRTH_BINARY(__m128i, _mm_max_epi16, "pmaxsw")
__FIRTH_BINARY(__m128i, _mm_max_epu8, "pmaxub")
__FIRTH_BINARY(__m128i, _mm_min_epi16, "pminsw")
__FIRTH_BINARY(__m128i, _mm_min_epu8, "pminub")
__FIRTH_OPERATOR(__m128i, __v16qs, _mm_cmpeq_epi8, ==)
__FIRTH_OPERATOR(__m128i, __v8hi, _mm_cmpeq_epi16, ==)
__FIRTH_OPERATOR(__m128i, __v4si, _mm_cmpeq_epi32, ==)
__FIRTH_OPERATOR(__m128i, __v16qs, _mm_cmpgt_epi8, >)
__FIRTH_OPERATOR(__m128i, __v8hi, _mm_cmpgt_epi16, >)
__FIRTH_OPERATOR(__m128i, __v4si, _mm_cmpgt_epi32, >)
__FIRTH_INLINE __m128i _mm_cmplt_epi8(__m128i __a, __m128i __b) { return _mm_cmpgt_epi8(__b, __a); }
__FIRTH_INLINE __m128i _mm_cmplt_epi16(__m128i __a, __m128i __b) { return _mm_cmpgt_epi16(__b, __a); }
__FIRTH_INLINE __m128i _mm_cmplt_epi32(__m128i __a, __m128i __b) { return _mm_cmpgt_epi32(__b, __a); }
__FIRTH_SHIFT(__m128i, _mm_sll_epi16, _mm_slli_epi16, "psllw")
__FIRTH_SHIFT(__m128i, _mm_sll_epi32, _mm_slli_epi32, "pslld")
__FIRTH_SHIFT(__m128i, _mm_sll_epi64, _mm_slli_epi64, "psllq")
__FIRTH_SHIFT(__m128i, _mm_srl_epi16, _mm_srli_epi16, "psrlw")
__FIRTH_SHIFT(__m128i, _mm_srl_epi32, _mm_srli_epi32, "psrld")
__FIRTH_SHIFT(__m128i, _mm_srl_epi64, _mm_srli_epi64, "psrlq")
__FIRTH_SHIFT(__m128i, _mm_sra_epi16, _mm_srai_epi16, "psraw")
__FIRTH_SHIFT(__m128i, _mm_sra_epi32, _mm_srai_epi32, "psrad")

/* Integers: rearranging */
__FIRTH_BINARY(__m128i, _mm_packs_epi16, "packsswb")
__FIRTH_BINARY(__m128i, _mm_packs_epi32, "packssdw")
__FIRTH_BINARY(__m128i, _mm_packus_epi16, "packuswb")
__FIRTH_BINARY(__m128i, _mm_unpacklo_epi8, "punpcklbw")
__FIRTH_BINARY(__m128i, _mm_unpacklo_epi16, "punpcklwd")
__FIRTH_BINARY(__m128i, _mm_unpacklo_epi32, "punpckldq")
__FIRTH_BINARY(__m128i, _mm_unpacklo_epi64, "punpcklqdq")
__FIRTH_BINARY(__m128i, _mm_unpackhi_epi8, "punpckhbw")
__FIRTH_BINARY(__m128i, _mm_unpackhi_epi16, "punpckhwd")
__FIRTH_BINARY(__m128i, _mm_unpackhi_epi32, "punpckhdq")
__FIRTH_BINARY(__m128i, _mm_unpackhi_epi64, "punpckhqdq")
__FIRTH_UNARY(__m128i, __m128i, _mm_move_epi64, "movq")
__FIRTH_UNARY(int, __m128i, _mm_movemask_epi8, "pmovmskb")
#define _mm_shuffle_epi32(a, n) __firth_unary_with(__m128i, __m128i, "pshufd", a, n)
#define _mm_shufflehi_epi16(a, n) __firth_unary_with(__m128i, __m128i, "pshufhw", a, n)
#define _mm_shufflelo_epi16(a, n) __firth_unary_with(__m128i, __m128i, "pshuflw", a, n)
#define _mm_extract_epi16(a, n) ((int)((__v8hu)(a))[(n) & 7])
#define _mm_insert_epi16(a, value, n) ((__m128i)__firth_insert(__v8hi, a, value, n))
#define _mm_slli_si128(a, n) __firth_unary_with(__m128i, __m128i, "pslldq", a, n)
#define _mm_bslli_si128 _mm_slli_si128
#define _mm_srli_si128(a, n) __firth_unary_with(__m128i, __m128i, "psrldq", a, n)
#define _mm_bsrli_si128 _mm_srli_si128

/* Caches and ordering */
__FIRTH_INLINE void _mm_lfence(void) { __asm__ __volatile__("lfence" ::: "memory"); }
__FIRTH_INLINE void _mm_mfence(void) { __asm__ __volatile__("mfence" ::: "memory"); }
__FIRTH_INLINE void _mm_clflush(const void *__p) { __asm__ __volatile__("clflush (%0)" :: "r"(__p) : "memory"); }

#endif
