/* SSSE3. */

#ifndef __FIRTH_TMMINTRIN_H
#define __FIRTH_TMMINTRIN_H

#include <pmmintrin.h>

#pragma GCC push_options
#pragma GCC target("ssse3")

__FIRTH_BINARY(__m128i, _mm_hadd_epi16, "phaddw")
__FIRTH_BINARY(__m128i, _mm_hadd_epi32, "phaddd")
__FIRTH_BINARY(__m128i, _mm_hadds_epi16, "phaddsw")
__FIRTH_BINARY(__m128i, _mm_hsub_epi16, "phsubw")
__FIRTH_BINARY(__m128i, _mm_hsub_epi32, "phsubd")
__FIRTH_BINARY(__m128i, _mm_hsubs_epi16, "phsubsw")
__FIRTH_BINARY(__m128i, _mm_maddubs_epi16, "pmaddubsw")
__FIRTH_BINARY(__m128i, _mm_mulhrs_epi16, "pmulhrsw")
__FIRTH_BINARY(__m128i, _mm_shuffle_epi8, "pshufb")
__FIRTH_BINARY(__m128i, _mm_sign_epi8, "psignb")
__FIRTH_BINARY(__m128i, _mm_sign_epi16, "psignw")
__FIRTH_BINARY(__m128i, _mm_sign_epi32, "psignd")
__FIRTH_UNARY(__m128i, __m128i, _mm_abs_epi8, "pabsb")
__FIRTH_UNARY(__m128i, __m128i, _mm_abs_epi16, "pabsw")
__FIRTH_UNARY(__m128i, __m128i, _mm_abs_epi32, "pabsd")
#define _mm_alignr_epi8(a, b, n) __firth_binary_with(__m128i, "palignr", a, b, n)

#pragma GCC pop_options

#endif
