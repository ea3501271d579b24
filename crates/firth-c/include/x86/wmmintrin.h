/* AES and carry-less multiplication. */

#ifndef __FIRTH_WMMINTRIN_H
#define __FIRTH_WMMINTRIN_H

#include <emmintrin.h>

#pragma GCC push_options
#pragma GCC target("aes,pclmul")

__FIRTH_BINARY(__m128i, _mm_aesenc_si128, "aesenc")
__FIRTH_BINARY(__m128i, _mm_aesenclast_si128, "aesenclast")
__FIRTH_BINARY(__m128i, _mm_aesdec_si128, "aesdec")
__FIRTH_BINARY(__m128i, _mm_aesdeclast_si128, "aesdeclast")
__FIRTH_UNARY(__m128i, __m128i, _mm_aesimc_si128, "aesimc")
#define _mm_aeskeygenassist_si128(a, n) __firth_unary_with(__m128i, __m128i, "aeskeygenassist", a, n)
#define _mm_clmulepi64_si128(a, b, n) __firth_binary_with(__m128i, "pclmulqdq", a, b, n)

#pragma GCC pop_options

#endif
