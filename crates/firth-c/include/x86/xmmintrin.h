/* SSE. */

#ifndef __FIRTH_XMMINTRIN_H
#define __FIRTH_XMMINTRIN_H

#include <firth_intrinsics.h>

#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))

/* Making, loading and storing */
__FIRTH_INLINE __m128 _mm_set_ps(float __e3, float __e2, float __e1, float __e0) {
    return (__m128){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m128 _mm_setr_ps(float __e0, float __e1, float __e2, float __e3) {
    return (__m128){__e0, __e1, __e2, __e3};
}
__FIRTH_INLINE __m128 _mm_set1_ps(float __e) { return (__m128){__e, __e, __e, __e}; }
__FIRTH_INLINE __m128 _mm_load_ps(const float *__p) { return *(const __m128 *)__p; }
__FIRTH_INLINE __m128 _mm_loadu_ps(const float *__p) { return *(const __m128_u *)__p; }
__FIRTH_INLINE void _mm_store_ps(float *__p, __m128 __a) { *(__m128 *)__p = __a; }
__FIRTH_INLINE void _mm_storeu_ps(float *__p, __m128 __a) { *(__m128_u *)__p = __a; }
__FIRTH_INLINE __m128 _mm_setzero_ps(void) { return (__m128){0}; }
__FIRTH_INLINE __m128 _mm_undefined_ps(void) { return (__m128){0}; }
__FIRTH_INLINE __m128 _mm_set_ss(float __e) { return (__m128){__e}; }
__FIRTH_INLINE __m128 _mm_load_ss(const float *__p) { return _mm_set_ss(*(const __unaligned_float *)__p); }
__FIRTH_INLINE __m128 _mm_load1_ps(const float *__p) { return _mm_set1_ps(*(const __unaligned_float *)__p); }
__FIRTH_INLINE __m128 _mm_loadr_ps(const float *__p) {
    __m128 __a = _mm_load_ps(__p);
    return (__m128){__a[3], __a[2], __a[1], __a[0]};
}
__FIRTH_INLINE void _mm_store_ss(float *__p, __m128 __a) { *(__unaligned_float *)__p = __a[0]; }
__FIRTH_INLINE void _mm_store1_ps(float *__p, __m128 __a) { _mm_storeu_ps(__p, _mm_set1_ps(__a[0])); }
__FIRTH_INLINE void _mm_storer_ps(float *__p, __m128 __a) {
    _mm_store_ps(__p, (__m128){__a[3], __a[2], __a[1], __a[0]});
}
__FIRTH_STREAM(__m128, float, _mm_stream_ps, "movntps")
__FIRTH_INLINE float _mm_cvtss_f32(__m128 __a) { return __a[0]; }
#define _mm_set_ps1 _mm_set1_ps
#define _mm_load_ps1 _mm_load1_ps
#define _mm_store_ps1 _mm_store1_ps

/* Arithmetic and logic */
__FIRTH_OPERATOR(__m128, __v4sf, _mm_add_ps, +)
__FIRTH_OPERATOR(__m128, __v4sf, _mm_sub_ps, -)
__FIRTH_OPERATOR(__m128, __v4sf, _mm_mul_ps, *)
__FIRTH_OPERATOR(__m128, __v4sf, _mm_div_ps, /)
__FIRTH_OPERATOR(__m128, __v2du, _mm_and_ps, &)
__FIRTH_OPERATOR(__m128, __v2du, _mm_or_ps, |)
__FIRTH_OPERATOR(__m128, __v2du, _mm_xor_ps, ^)
__FIRTH_BINARY(__m128, _mm_add_ss, "addss")
__FIRTH_BINARY(__m128, _mm_sub_ss, "subss")
__FIRTH_BINARY(__m128, _mm_mul_ss, "mulss")
__FIRTH_BINARY(__m128, _mm_div_ss, "divss")
__FIRTH_BINARY(__m128, _mm_min_ss, "minss")
__FIRTH_BINARY(__m128, _mm_max_ss, "maxss")
__FIRTH_BINARY(__m128, _mm_min_ps, "minps")
__FIRTH_BINARY(__m128, _mm_max_ps, "maxps")
__FIRTH_BINARY(__m128, _mm_andnot_ps, "andnps")
__FIRTH_UNARY(__m128, __m128, _mm_sqrt_ps, "sqrtps")

/* Rearranging */
__FIRTH_BINARY(__m128, _mm_move_ss, "movss")
__FIRTH_BINARY(__m128, _mm_unpackhi_ps, "unpckhps")
__FIRTH_BINARY(__m128, _mm_unpacklo_ps, "unpcklps")
#define _mm_shuffle_ps(a, b, n) __firth_binary_with(__m128, "shufps", a, b, n)
__FIRTH_UNARY(int, __m128, _mm_movemask_ps, "movmskps")

/* Comparisons */
__FIRTH_COMPARE(__m128, _mm_cmpeq_ps, "cmpps", 0)
__FIRTH_COMPARE(__m128, _mm_cmplt_ps, "cmpps", 1)
__FIRTH_COMPARE(__m128, _mm_cmple_ps, "cmpps", 2)
__FIRTH_COMPARE(__m128, _mm_cmpunord_ps, "cmpps", 3)
__FIRTH_COMPARE(__m128, _mm_cmpneq_ps, "cmpps", 4)
__FIRTH_COMPARE(__m128, _mm_cmpnlt_ps, "cmpps", 5)
__FIRTH_COMPARE(__m128, _mm_cmpnle_ps, "cmpps", 6)
__FIRTH_COMPARE(__m128, _mm_cmpord_ps, "cmpps", 7)
__FIRTH_COMPARE(__m128, _mm_cmpeq_ss, "cmpss", 0)
__FIRTH_COMPARE(__m128, _mm_cmplt_ss, "cmpss", 1)
__FIRTH_COMPARE(__m128, _mm_cmple_ss, "cmpss", 2)
__FIRTH_COMPARE(__m128, _mm_cmpunord_ss, "cmpss", 3)
__FIRTH_COMPARE(__m128, _mm_cmpneq_ss, "cmpss", 4)
__FIRTH_COMPARE(__m128, _mm_cmpnlt_ss, "cmpss", 5)
__FIRTH_COMPARE(__m128, _mm_cmpnle_ss, "cmpss", 6)
__FIRTH_COMPARE(__m128, _mm_cmpord_ss, "cmpss", 7)
__FIRTH_INLINE __m128 _mm_cmpgt_ps(__m128 __a, __m128 __b) { return _mm_cmplt_ps(__b, __a); }
__FIRTH_INLINE __m128 _mm_cmpgt_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmplt_ss(__b, __a)); }
__FIRTH_INLINE __m128 _mm_cmpge_ps(__m128 __a, __m128 __b) { return _mm_cmple_ps(__b, __a); }
__FIRTH_INLINE __m128 _mm_cmpge_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmple_ss(__b, __a)); }
__FIRTH_INLINE __m128 _mm_cmpngt_ps(__m128 __a, __m128 __b) { return _mm_cmpnlt_ps(__b, __a); }
__FIRTH_INLINE __m128 _mm_cmpngt_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpnlt_ss(__b, __a)); }
__FIRTH_INLINE __m128 _mm_cmpnge_ps(__m128 __a, __m128 __b) { return _mm_cmpnle_ps(__b, __a); }
__FIRTH_INLINE __m128 _mm_cmpnge_ss(__m128 __a, __m128 __b) { return _mm_move_ss(__a, _mm_cmpnle_ss(__b, __a)); }
__FIRTH_INLINE int _mm_comieq_ss(__m128 __a, __m128 __b) { return (__a[0] <= __b[0]) & (__a[0] >= __b[0]); }
__FIRTH_INLINE int _mm_ucomieq_ss(__m128 __a, __m128 __b) { return __a[0] == __b[0]; }
__FIRTH_INLINE int _mm_comilt_ss(__m128 __a, __m128 __b) { return __a[0] < __b[0]; }
__FIRTH_INLINE int _mm_ucomilt_ss(__m128 __a, __m128 __b) { return __builtin_isless(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comile_ss(__m128 __a, __m128 __b) { return __a[0] <= __b[0]; }
__FIRTH_INLINE int _mm_ucomile_ss(__m128 __a, __m128 __b) { return __builtin_islessequal(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comigt_ss(__m128 __a, __m128 __b) { return __a[0] > __b[0]; }
__FIRTH_INLINE int _mm_ucomigt_ss(__m128 __a, __m128 __b) { return __builtin_isgreater(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comige_ss(__m128 __a, __m128 __b) { return __a[0] >= __b[0]; }
__FIRTH_INLINE int _mm_ucomige_ss(__m128 __a, __m128 __b) { return __builtin_isgreaterequal(__a[0], __b[0]); }
__FIRTH_INLINE int _mm_comineq_ss(__m128 __a, __m128 __b) { return !_mm_comieq_ss(__a, __b); }
__FIRTH_INLINE int _mm_ucomineq_ss(__m128 __a, __m128 __b) { return __a[0] != __b[0]; }

/* Conversions */
__FIRTH_UNARY(int, __m128, _mm_cvtss_si32, "cvtss2si")
__FIRTH_UNARY(int, __m128, _mm_cvttss_si32, "cvttss2si")
__FIRTH_INLINE __m128 _mm_cvtsi32_ss(__m128 __a, int __b) { __a[0] = (float)__b; return __a; }
__FIRTH_UNARY(long long, __m128, _mm_cvtss_si64, "cvtss2si")
__FIRTH_UNARY(long long, __m128, _mm_cvttss_si64, "cvttss2si")
__FIRTH_INLINE __m128 _mm_cvtsi64_ss(__m128 __a, long long __b) { __a[0] = (float)__b; return __a; }
#define _mm_cvtss_si64x _mm_cvtss_si64
#define _mm_cvttss_si64x _mm_cvttss_si64
#define _mm_cvtsi64x_ss _mm_cvtsi64_ss
#define _mm_cvt_ss2si _mm_cvtss_si32
#define _mm_cvtt_ss2si _mm_cvttss_si32
#define _mm_cvt_si2ss _mm_cvtsi32_ss

/* Roots and reciprocals */
__FIRTH_UNARY(__m128, __m128, _mm_rcp_ps, "rcpps")
__FIRTH_UNARY(__m128, __m128, _mm_rsqrt_ps, "rsqrtps")
__FIRTH_INLINE __m128 _mm_sqrt_ss(__m128 __a) { return __firth_x86(__m128, "sqrtss", __a, __a); }
__FIRTH_INLINE __m128 _mm_rcp_ss(__m128 __a) { return __firth_x86(__m128, "rcpss", __a, __a); }
__FIRTH_INLINE __m128 _mm_rsqrt_ss(__m128 __a) { return __firth_x86(__m128, "rsqrtss", __a, __a); }

/* Halves */
__FIRTH_BINARY(__m128, _mm_movehl_ps, "movhlps")
__FIRTH_BINARY(__m128, _mm_movelh_ps, "movlhps")
__FIRTH_INLINE __m128 _mm_loadl_pi(__m128 __a, const __m64 *__p) {
    return (__m128)__firth_insert(__v2di, __a, *(const __unaligned_64 *)__p, 0);
}
__FIRTH_INLINE void _mm_storel_pi(__m64 *__p, __m128 __a) { *(__unaligned_64 *)__p = ((__v2di)__a)[0]; }
__FIRTH_INLINE __m128 _mm_loadh_pi(__m128 __a, const __m64 *__p) {
    return (__m128)__firth_insert(__v2di, __a, *(const __unaligned_64 *)__p, 1);
}
__FIRTH_INLINE void _mm_storeh_pi(__m64 *__p, __m128 __a) { *(__unaligned_64 *)__p = ((__v2di)__a)[1]; }

#define _MM_TRANSPOSE4_PS(a, b, c, d) do { \
    __m128 __ab_low = _mm_unpacklo_ps(a, b), __ab_high = _mm_unpackhi_ps(a, b); \
    __m128 __cd_low = _mm_unpacklo_ps(c, d), __cd_high = _mm_unpackhi_ps(c, d); \
    (a) = _mm_movelh_ps(__ab_low, __cd_low), (b) = _mm_movehl_ps(__cd_low, __ab_low); \
    (c) = _mm_movelh_ps(__ab_high, __cd_high), (d) = _mm_movehl_ps(__cd_high, __ab_high); \
} while (0)

/* Caches and ordering */
enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };
#define _mm_prefetch(p, hint) __builtin_prefetch((p), (hint) >> 2 & 1, (hint) & 3)
__FIRTH_INLINE void _mm_sfence(void) { __asm__ __volatile__("sfence" ::: "memory"); }
__FIRTH_INLINE void _mm_pause(void) { __asm__ __volatile__("pause" ::: "memory"); }
/* Firth never uses the MMX registers. */
#define _mm_empty() ((void)0)

/* The control register */
__FIRTH_INLINE unsigned _mm_getcsr(void) {
    unsigned __bits;
    __asm__ __volatile__("%vstmxcsr %0" : "=m"(__bits));
    return __bits;
}
__FIRTH_INLINE void _mm_setcsr(unsigned __bits) { __asm__ __volatile__("%vldmxcsr %0" :: "m"(__bits)); }
#define _MM_EXCEPT_INVALID 0x0001
#define _MM_MASK_INVALID 0x0080
#define _MM_EXCEPT_DENORM 0x0002
#define _MM_MASK_DENORM 0x0100
#define _MM_EXCEPT_DIV_ZERO 0x0004
#define _MM_MASK_DIV_ZERO 0x0200
#define _MM_EXCEPT_OVERFLOW 0x0008
#define _MM_MASK_OVERFLOW 0x0400
#define _MM_EXCEPT_UNDERFLOW 0x0010
#define _MM_MASK_UNDERFLOW 0x0800
#define _MM_EXCEPT_INEXACT 0x0020
#define _MM_MASK_INEXACT 0x1000
#define _MM_EXCEPT_MASK 0x003f
#define _MM_MASK_MASK 0x1f80
#define _MM_ROUND_NEAREST 0x0000
#define _MM_ROUND_DOWN 0x2000
#define _MM_ROUND_UP 0x4000
#define _MM_ROUND_TOWARD_ZERO 0x6000
#define _MM_ROUND_MASK 0x6000
#define _MM_FLUSH_ZERO_OFF 0x0000
#define _MM_FLUSH_ZERO_ON 0x8000
#define _MM_FLUSH_ZERO_MASK 0x8000
#define _MM_GET_EXCEPTION_STATE() (_mm_getcsr() & _MM_EXCEPT_MASK)
#define _MM_SET_EXCEPTION_STATE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_EXCEPT_MASK) | (bits))
#define _MM_GET_EXCEPTION_MASK() (_mm_getcsr() & _MM_MASK_MASK)
#define _MM_SET_EXCEPTION_MASK(bits) _mm_setcsr((_mm_getcsr() & ~_MM_MASK_MASK) | (bits))
#define _MM_GET_ROUNDING_MODE() (_mm_getcsr() & _MM_ROUND_MASK)
#define _MM_SET_ROUNDING_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_ROUND_MASK) | (bits))
#define _MM_GET_FLUSH_ZERO_MODE() (_mm_getcsr() & _MM_FLUSH_ZERO_MASK)
#define _MM_SET_FLUSH_ZERO_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_FLUSH_ZERO_MASK) | (bits))

/* As with GCC, programs get SSE2 from this header too. */
#include <emmintrin.h>

#endif
