/* SSE3. */

#ifndef __FIRTH_PMMINTRIN_H
#define __FIRTH_PMMINTRIN_H

#include <emmintrin.h>

#pragma GCC push_options
#pragma GCC target("sse3")

__FIRTH_BINARY(__m128, _mm_addsub_ps, "addsubps")
__FIRTH_BINARY(__m128, _mm_hadd_ps, "haddps")
__FIRTH_BINARY(__m128, _mm_hsub_ps, "hsubps")
__FIRTH_BINARY(__m128d, _mm_addsub_pd, "addsubpd")
__FIRTH_BINARY(__m128d, _mm_hadd_pd, "haddpd")
__FIRTH_BINARY(__m128d, _mm_hsub_pd, "hsubpd")
__FIRTH_UNARY(__m128, __m128, _mm_movehdup_ps, "movshdup")
__FIRTH_UNARY(__m128, __m128, _mm_moveldup_ps, "movsldup")
__FIRTH_UNARY(__m128d, __m128d, _mm_movedup_pd, "movddup")
#define _mm_loaddup_pd _mm_load1_pd
#define _mm_lddqu_si128 _mm_loadu_si128

#define _MM_DENORMALS_ZERO_OFF 0x0000
#define _MM_DENORMALS_ZERO_ON 0x0040
#define _MM_DENORMALS_ZERO_MASK 0x0040
#define _MM_GET_DENORMALS_ZERO_MODE() (_mm_getcsr() & _MM_DENORMALS_ZERO_MASK)
#define _MM_SET_DENORMALS_ZERO_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_DENORMALS_ZERO_MASK) | (bits))

#pragma GCC pop_options

#endif
