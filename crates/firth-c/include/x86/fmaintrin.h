/* Fused multiplication and addition, and conversions of half-precision floats. */

#ifndef __FIRTH_FMAINTRIN_H
#define __FIRTH_FMAINTRIN_H

#include <avxintrin.h>

#pragma GCC push_options
#pragma GCC target("fma,f16c")

__FIRTH_TERNARY(__m128, _mm_fmadd_ps, "fmadd231ps", __c, __a, __b)
__FIRTH_TERNARY(__m256, _mm256_fmadd_ps, "fmadd231ps", __c, __a, __b)
__FIRTH_TERNARY(__m128, _mm_fmadd_ss, "fmadd132ss", __a, __c, __b)
__FIRTH_TERNARY(__m128d, _mm_fmadd_pd, "fmadd231pd", __c, __a, __b)
__FIRTH_TERNARY(__m256d, _mm256_fmadd_pd, "fmadd231pd", __c, __a, __b)
__FIRTH_TERNARY(__m128d, _mm_fmadd_sd, "fmadd132sd", __a, __c, __b)
__FIRTH_TERNARY(__m128, _mm_fmsub_ps, "fmsub231ps", __c, __a, __b)
__FIRTH_TERNARY(__m256, _mm256_fmsub_ps, "fmsub231ps", __c, __a, __b)
__FIRTH_TERNARY(__m128, _mm_fmsub_ss, "fmsub132ss", __a, __c, __b)
__FIRTH_TERNARY(__m128d, _mm_fmsub_pd, "fmsub231pd", __c, __a, __b)
__FIRTH_TERNARY(__m256d, _mm256_fmsub_pd, "fmsub231pd", __c, __a, __b)
__FIRTH_TERNARY(__m128d, _mm_fmsub_sd, "fmsub132sd", __a, __c, __b)
__FIRTH_TERNARY(__m128, _mm_fnmadd_ps, "fnmadd231ps", __c, __a, __b)
__FIRTH_TERNARY(__m256, _mm256_fnmadd_ps, "fnmadd231ps", __c, __a, __b)
__FIRTH_TERNARY(__m128, _mm_fnmadd_ss, "fnmadd132ss", __a, __c, __b)
__FIRTH_TERNARY(__m128d, _mm_fnmadd_pd, "fnmadd231pd", __c, __a, __b)
__FIRTH_TERNARY(__m256d, _mm256_fnmadd_pd, "fnmadd231pd", __c, __a, __b)
__FIRTH_TERNARY(__m128d, _mm_fnmadd_sd, "fnmadd132sd", __a, __c, __b)
__FIRTH_TERNARY(__m128, _mm_fnmsub_ps, "fnmsub231ps", __c, __a, __b)
__FIRTH_TERNARY(__m256, _mm256_fnmsub_ps, "fnmsub231ps", __c, __a, __b)
__FIRTH_TERNARY(__m128, _mm_fnmsub_ss, "fnmsub132ss", __a, __c, __b)
__FIRTH_TERNARY(__m128d, _mm_fnmsub_pd, "fnmsub231pd", __c, __a, __b)
__FIRTH_TERNARY(__m256d, _mm256_fnmsub_pd, "fnmsub231pd", __c, __a, __b)
__FIRTH_TERNARY(__m128d, _mm_fnmsub_sd, "fnmsub132sd", __a, __c, __b)
__FIRTH_TERNARY(__m128, _mm_fmaddsub_ps, "fmaddsub231ps", __c, __a, __b)
__FIRTH_TERNARY(__m256, _mm256_fmaddsub_ps, "fmaddsub231ps", __c, __a, __b)
__FIRTH_TERNARY(__m128d, _mm_fmaddsub_pd, "fmaddsub231pd", __c, __a, __b)
__FIRTH_TERNARY(__m256d, _mm256_fmaddsub_pd, "fmaddsub231pd", __c, __a, __b)
__FIRTH_TERNARY(__m128, _mm_fmsubadd_ps, "fmsubadd231ps", __c, __a, __b)
__FIRTH_TERNARY(__m256, _mm256_fmsubadd_ps, "fmsubadd231ps", __c, __a, __b)
__FIRTH_TERNARY(__m128d, _mm_fmsubadd_pd, "fmsubadd231pd", __c, __a, __b)
__FIRTH_TERNARY(__m256d, _mm256_fmsubadd_pd, "fmsubadd231pd", __c, __a, __b)

__FIRTH_UNARY(__m128, __m128i, _mm_cvtph_ps, "cvtph2ps")
__FIRTH_UNARY(__m256, __m128i, _mm256_cvtph_ps, "cvtph2ps")
#define _mm_cvtps_ph(a, n) __firth_unary_with(__m128i, __m128, "cvtps2ph", a, n)
#define _mm256_cvtps_ph(a, n) __firth_unary_with(__m128i, __m256, "cvtps2ph", a, n)
__FIRTH_INLINE float _cvtsh_ss(unsigned short __a) { return _mm_cvtph_ps(_mm_cvtsi32_si128(__a))[0]; }
#define _cvtss_sh(a, n) ((unsigned short)_mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(a), n)))

#pragma GCC pop_options

#endif
