/* SHA-1 and SHA-256. */

#ifndef __FIRTH_SHAINTRIN_H
#define __FIRTH_SHAINTRIN_H

#include <emmintrin.h>

#pragma GCC push_options
#pragma GCC target("sha")

__FIRTH_BINARY(__m128i, _mm_sha1msg1_epu32, "sha1msg1")
__FIRTH_BINARY(__m128i, _mm_sha1msg2_epu32, "sha1msg2")
__FIRTH_BINARY(__m128i, _mm_sha1nexte_epu32, "sha1nexte")
__FIRTH_BINARY(__m128i, _mm_sha256msg1_epu32, "sha256msg1")
__FIRTH_BINARY(__m128i, _mm_sha256msg2_epu32, "sha256msg2")
#define _mm_sha1rnds4_epu32(a, b, n) __firth_binary_with(__m128i, "sha1rnds4", a, b, n)
__FIRTH_TERNARY(__m128i, _mm_sha256rnds2_epu32, "sha256rnds2", __a, __b, __c)

#pragma GCC pop_options

#endif
