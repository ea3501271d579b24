/* Fused multiplication and addition, and conversions of half-precision floats. */

#ifndef __FIRTH_FMAINTRIN_H
#define __FIRTH_FMAINTRIN_H

#include <avxintrin.h>

__FIRTH_TERNARY(s, fmadd_ps, "vfmadd213ps", "x")
__FIRTH_WIDE_TERNARY(s, fmadd_ps)
__FIRTH_TERNARY(s, fmadd_ss, "vfmadd213ss", "x")
__FIRTH_TERNARY(d, fmadd_pd, "vfmadd213pd", "x")
__FIRTH_WIDE_TERNARY(d, fmadd_pd)
__FIRTH_TERNARY(d, fmadd_sd, "vfmadd213sd", "x")
__FIRTH_TERNARY(s, fmsub_ps, "vfmsub213ps", "x")
__FIRTH_WIDE_TERNARY(s, fmsub_ps)
__FIRTH_TERNARY(s, fmsub_ss, "vfmsub213ss", "x")
__FIRTH_TERNARY(d, fmsub_pd, "vfmsub213pd", "x")
__FIRTH_WIDE_TERNARY(d, fmsub_pd)
__FIRTH_TERNARY(d, fmsub_sd, "vfmsub213sd", "x")
__FIRTH_TERNARY(s, fnmadd_ps, "vfnmadd213ps", "x")
__FIRTH_WIDE_TERNARY(s, fnmadd_ps)
__FIRTH_TERNARY(s, fnmadd_ss, "vfnmadd213ss", "x")
__FIRTH_TERNARY(d, fnmadd_pd, "vfnmadd213pd", "x")
__FIRTH_WIDE_TERNARY(d, fnmadd_pd)
__FIRTH_TERNARY(d, fnmadd_sd, "vfnmadd213sd", "x")
__FIRTH_TERNARY(s, fnmsub_ps, "vfnmsub213ps", "x")
__FIRTH_WIDE_TERNARY(s, fnmsub_ps)
__FIRTH_TERNARY(s, fnmsub_ss, "vfnmsub213ss", "x")
__FIRTH_TERNARY(d, fnmsub_pd, "vfnmsub213pd", "x")
__FIRTH_WIDE_TERNARY(d, fnmsub_pd)
__FIRTH_TERNARY(d, fnmsub_sd, "vfnmsub213sd", "x")
__FIRTH_TERNARY(s, fmaddsub_ps, "vfmaddsub213ps", "x")
__FIRTH_WIDE_TERNARY(s, fmaddsub_ps)
__FIRTH_TERNARY(d, fmaddsub_pd, "vfmaddsub213pd", "x")
__FIRTH_WIDE_TERNARY(d, fmaddsub_pd)
__FIRTH_TERNARY(s, fmsubadd_ps, "vfmsubadd213ps", "x")
__FIRTH_WIDE_TERNARY(s, fmsubadd_ps)
__FIRTH_TERNARY(d, fmsubadd_pd, "vfmsubadd213pd", "x")
__FIRTH_WIDE_TERNARY(d, fmsubadd_pd)

__FIRTH_UNARY(s, i, cvtph_ps, "vcvtph2ps")
__FIRTH_WIDENING(s, i, cvtph_ps, 8)
#define _mm_cvtps_ph(a, n) __firth_unary_with(i, s, "vcvtps2ph", a, n)
#define _mm256_cvtps_ph(a, n) \
    __extension__({ __m256 __operand = (a); _mm_unpacklo_epi64(_mm_cvtps_ph(__half_s(__operand, 0), n), \
    _mm_cvtps_ph(__half_s(__operand, 1), n)); })
__FIRTH_INLINE float _cvtsh_ss(unsigned short __a) { return _mm_cvtph_ps(_mm_cvtsi32_si128(__a))[0]; }
#define _cvtss_sh(a, n) ((unsigned short)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(a), n)))

#endif
