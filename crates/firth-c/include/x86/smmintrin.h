/* SSE4.1 and SSE4.2. */

#ifndef __FIRTH_SMMINTRIN_H
#define __FIRTH_SMMINTRIN_H

#include <tmmintrin.h>
#include <x86gprintrin.h>

#pragma GCC push_options
#pragma GCC target("sse4.2")

__FIRTH_OPERATOR(__m128i, __v2di, _mm_cmpeq_epi64, ==)
__FIRTH_OPERATOR(__m128i, __v2di, _mm_cmpgt_epi64, >)
__FIRTH_BINARY(__m128i, _mm_mul_epi32, "pmuldq")
__FIRTH_OPERATOR(__m128i, __v4su, _mm_mullo_epi32, *)
__FIRTH_BINARY(__m128i, _mm_packus_epi32, "packusdw")
__FIRTH_BINARY(__m128i, _mm_min_epi8, "pminsb")
__FIRTH_BINARY(__m128i, _mm_min_epi32, "pminsd")
__FIRTH_BINARY(__m128i, _mm_min_epu16, "pminuw")
__FIRTH_BINARY(__m128i, _mm_min_epu32, "pminud")
__FIRTH_BINARY(__m128i, _mm_max_epi8, "pmaxsb")
__FIRTH_BINARY(__m128i, _mm_max_epi32, "pmaxsd")
__FIRTH_BINARY(__m128i, _mm_max_epu16, "pmaxuw")
__FIRTH_BINARY(__m128i, _mm_max_epu32, "pmaxud")
__FIRTH_UNARY(__m128i, __m128i, _mm_minpos_epu16, "phminposuw")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepi8_epi16, "pmovsxbw")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepi8_epi32, "pmovsxbd")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepi8_epi64, "pmovsxbq")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepi16_epi32, "pmovsxwd")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepi16_epi64, "pmovsxwq")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepi32_epi64, "pmovsxdq")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepu8_epi16, "pmovzxbw")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepu8_epi32, "pmovzxbd")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepu8_epi64, "pmovzxbq")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepu16_epi32, "pmovzxwd")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepu16_epi64, "pmovzxwq")
__FIRTH_UNARY(__m128i, __m128i, _mm_cvtepu32_epi64, "pmovzxdq")
#define _mm_mpsadbw_epu8(a, b, n) __firth_binary_with(__m128i, "mpsadbw", a, b, n)
#define _mm_blend_epi16(a, b, n) __firth_binary_with(__m128i, "pblendw", a, b, n)
#define _mm_blend_ps(a, b, n) __firth_binary_with(__m128, "blendps", a, b, n)
#define _mm_dp_ps(a, b, n) __firth_binary_with(__m128, "dpps", a, b, n)
#define _mm_insert_ps(a, b, n) __firth_binary_with(__m128, "insertps", a, b, n)
#define _mm_blend_pd(a, b, n) __firth_binary_with(__m128d, "blendpd", a, b, n)
#define _mm_dp_pd(a, b, n) __firth_binary_with(__m128d, "dppd", a, b, n)
__FIRTH_TERNARY(__m128i, _mm_blendv_epi8, "pblendvb", __a, __b, __c)
__FIRTH_TERNARY(__m128, _mm_blendv_ps, "blendvps", __a, __b, __c)
__FIRTH_TERNARY(__m128d, _mm_blendv_pd, "blendvpd", __a, __b, __c)
#define _mm_stream_load_si128 _mm_load_si128

/* Lanes */
#define _mm_extract_epi8(a, n) ((int)((__v16qu)(a))[(n) & 15])
#define _mm_insert_epi8(a, value, n) ((__m128i)__firth_insert(__v16qu, a, value, n))
#define _mm_extract_epi32(a, n) ((int)((__v4si)(a))[(n) & 3])
#define _mm_insert_epi32(a, value, n) ((__m128i)__firth_insert(__v4si, a, value, n))
#define _mm_extract_epi64(a, n) ((long long)((__v2di)(a))[(n) & 1])
#define _mm_insert_epi64(a, value, n) ((__m128i)__firth_insert(__v2di, a, value, n))
#define _mm_extract_ps(a, n) ((int)((__v4si)(a))[(n) & 3])
#define _MM_EXTRACT_FLOAT(result, a, n) ((result) = ((__v4sf)(a))[(n) & 3])
#define _MM_MK_INSERTPS_NDX(from, to, cleared) ((from) << 6 | (to) << 4 | (cleared))
#define _MM_PICK_OUT_PS(a, n) _mm_insert_ps(_mm_setzero_ps(), a, _MM_MK_INSERTPS_NDX(n, 0, 0x0e))

/* Tests */
__FIRTH_TEST(__m128i, _mm_testz_si128, "ptest z")
__FIRTH_TEST(__m128i, _mm_testc_si128, "ptest c")
__FIRTH_TEST(__m128i, _mm_testnzc_si128, "ptest a")
#define _mm_test_all_zeros _mm_testz_si128
#define _mm_test_mix_ones_zeros _mm_testnzc_si128
#define _mm_test_all_ones(a) _mm_testc_si128(a, _mm_set1_epi32(-1))

/* Rounding */
#define _MM_FROUND_TO_NEAREST_INT 0
#define _MM_FROUND_TO_NEG_INF 1
#define _MM_FROUND_TO_POS_INF 2
#define _MM_FROUND_TO_ZERO 3
#define _MM_FROUND_CUR_DIRECTION 4
#define _MM_FROUND_RAISE_EXC 0
#define _MM_FROUND_NO_EXC 8
#define _MM_FROUND_NINT 0
#define _MM_FROUND_FLOOR 1
#define _MM_FROUND_CEIL 2
#define _MM_FROUND_TRUNC 3
#define _MM_FROUND_RINT 4
#define _MM_FROUND_NEARBYINT 12
#define _mm_round_ps(a, n) __firth_unary_with(__m128, __m128, "roundps", a, n)
#define _mm_round_ss(a, b, n) __firth_binary_with(__m128, "roundss", a, b, n)
#define _mm_floor_ps(a) _mm_round_ps(a, _MM_FROUND_FLOOR)
#define _mm_floor_ss(a, b) _mm_round_ss(a, b, _MM_FROUND_FLOOR)
#define _mm_ceil_ps(a) _mm_round_ps(a, _MM_FROUND_CEIL)
#define _mm_ceil_ss(a, b) _mm_round_ss(a, b, _MM_FROUND_CEIL)
#define _mm_round_pd(a, n) __firth_unary_with(__m128d, __m128d, "roundpd", a, n)
#define _mm_round_sd(a, b, n) __firth_binary_with(__m128d, "roundsd", a, b, n)
#define _mm_floor_pd(a) _mm_round_pd(a, _MM_FROUND_FLOOR)
#define _mm_floor_sd(a, b) _mm_round_sd(a, b, _MM_FROUND_FLOOR)
#define _mm_ceil_pd(a) _mm_round_pd(a, _MM_FROUND_CEIL)
#define _mm_ceil_sd(a, b) _mm_round_sd(a, b, _MM_FROUND_CEIL)

/* Strings */
#define _SIDD_UBYTE_OPS 0x00
#define _SIDD_UWORD_OPS 0x01
#define _SIDD_SBYTE_OPS 0x02
#define _SIDD_SWORD_OPS 0x03
#define _SIDD_CMP_EQUAL_ANY 0x00
#define _SIDD_CMP_RANGES 0x04
#define _SIDD_CMP_EQUAL_EACH 0x08
#define _SIDD_CMP_EQUAL_ORDERED 0x0c
#define _SIDD_POSITIVE_POLARITY 0x00
#define _SIDD_NEGATIVE_POLARITY 0x10
#define _SIDD_MASKED_POSITIVE_POLARITY 0x20
#define _SIDD_MASKED_NEGATIVE_POLARITY 0x30
#define _SIDD_LEAST_SIGNIFICANT 0x00
#define _SIDD_MOST_SIGNIFICANT 0x40
#define _SIDD_BIT_MASK 0x00
#define _SIDD_UNIT_MASK 0x40

/* The instruction writes an index to %ecx or a mask to %xmm0, and the flags. `wanted` picks one of the three. */
#define __firth_strings(instruction, wanted, condition, a, a_length, b, b_length, n) __extension__({ \
    int __index, __flag; \
    __m128i __mask; \
    __asm__("%v" instruction " %5, %4, %3" : "=c"(__index), "=Yz"(__mask), "=@cc" condition(__flag) \
            : "x"((__m128i)(a)), "x"((__m128i)(b)), "i"((n) & 255), "a"((int)(a_length)), "d"((int)(b_length))); \
    wanted; })
#define _mm_cmpistri(a, b, n) __firth_strings("pcmpistri", __index, "c", a, 0, b, 0, n)
#define _mm_cmpistrm(a, b, n) __firth_strings("pcmpistrm", __mask, "c", a, 0, b, 0, n)
#define _mm_cmpistra(a, b, n) __firth_strings("pcmpistri", __flag, "a", a, 0, b, 0, n)
#define _mm_cmpistrc(a, b, n) __firth_strings("pcmpistri", __flag, "c", a, 0, b, 0, n)
#define _mm_cmpistro(a, b, n) __firth_strings("pcmpistri", __flag, "o", a, 0, b, 0, n)
#define _mm_cmpistrs(a, b, n) __firth_strings("pcmpistri", __flag, "s", a, 0, b, 0, n)
#define _mm_cmpistrz(a, b, n) __firth_strings("pcmpistri", __flag, "z", a, 0, b, 0, n)
#define _mm_cmpestri(a, la, b, lb, n) __firth_strings("pcmpestri", __index, "c", a, la, b, lb, n)
#define _mm_cmpestrm(a, la, b, lb, n) __firth_strings("pcmpestrm", __mask, "c", a, la, b, lb, n)
#define _mm_cmpestra(a, la, b, lb, n) __firth_strings("pcmpestri", __flag, "a", a, la, b, lb, n)
#define _mm_cmpestrc(a, la, b, lb, n) __firth_strings("pcmpestri", __flag, "c", a, la, b, lb, n)
#define _mm_cmpestro(a, la, b, lb, n) __firth_strings("pcmpestri", __flag, "o", a, la, b, lb, n)
#define _mm_cmpestrs(a, la, b, lb, n) __firth_strings("pcmpestri", __flag, "s", a, la, b, lb, n)
#define _mm_cmpestrz(a, la, b, lb, n) __firth_strings("pcmpestri", __flag, "z", a, la, b, lb, n)

#pragma GCC pop_options

#endif
