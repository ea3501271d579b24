/* AVX2, as operations on each half. */

#ifndef __FIRTH_AVX2INTRIN_H
#define __FIRTH_AVX2INTRIN_H

#include <avxintrin.h>

__FIRTH_WIDE(i, add_epi8)
__FIRTH_WIDE(i, add_epi16)
__FIRTH_WIDE(i, add_epi32)
__FIRTH_WIDE(i, add_epi64)
__FIRTH_WIDE(i, sub_epi8)
__FIRTH_WIDE(i, sub_epi16)
__FIRTH_WIDE(i, sub_epi32)
__FIRTH_WIDE(i, sub_epi64)
__FIRTH_WIDE(i, adds_epi8)
__FIRTH_WIDE(i, adds_epi16)
__FIRTH_WIDE(i, adds_epu8)
__FIRTH_WIDE(i, adds_epu16)
__FIRTH_WIDE(i, subs_epi8)
__FIRTH_WIDE(i, subs_epi16)
__FIRTH_WIDE(i, subs_epu8)
__FIRTH_WIDE(i, subs_epu16)
__FIRTH_WIDE(i, avg_epu8)
__FIRTH_WIDE(i, avg_epu16)
__FIRTH_WIDE(i, madd_epi16)
__FIRTH_WIDE(i, mullo_epi16)
__FIRTH_WIDE(i, mulhi_epi16)
__FIRTH_WIDE(i, mulhi_epu16)
__FIRTH_WIDE(i, mul_epu32)
__FIRTH_WIDE(i, sad_epu8)
__FIRTH_WIDE(i, max_epi16)
__FIRTH_WIDE(i, max_epu8)
__FIRTH_WIDE(i, min_epi16)
__FIRTH_WIDE(i, min_epu8)
__FIRTH_WIDE(i, cmpeq_epi8)
__FIRTH_WIDE(i, cmpeq_epi16)
__FIRTH_WIDE(i, cmpeq_epi32)
__FIRTH_WIDE(i, cmpgt_epi8)
__FIRTH_WIDE(i, cmpgt_epi16)
__FIRTH_WIDE(i, cmpgt_epi32)
__FIRTH_WIDE(i, packs_epi16)
__FIRTH_WIDE(i, packs_epi32)
__FIRTH_WIDE(i, packus_epi16)
__FIRTH_WIDE(i, unpacklo_epi8)
__FIRTH_WIDE(i, unpacklo_epi16)
__FIRTH_WIDE(i, unpacklo_epi32)
__FIRTH_WIDE(i, unpacklo_epi64)
__FIRTH_WIDE(i, unpackhi_epi8)
__FIRTH_WIDE(i, unpackhi_epi16)
__FIRTH_WIDE(i, unpackhi_epi32)
__FIRTH_WIDE(i, unpackhi_epi64)
__FIRTH_WIDE(i, hadd_epi16)
__FIRTH_WIDE(i, hadd_epi32)
__FIRTH_WIDE(i, hadds_epi16)
__FIRTH_WIDE(i, hsub_epi16)
__FIRTH_WIDE(i, hsub_epi32)
__FIRTH_WIDE(i, hsubs_epi16)
__FIRTH_WIDE(i, maddubs_epi16)
__FIRTH_WIDE(i, mulhrs_epi16)
__FIRTH_WIDE(i, shuffle_epi8)
__FIRTH_WIDE(i, sign_epi8)
__FIRTH_WIDE(i, sign_epi16)
__FIRTH_WIDE(i, sign_epi32)
__FIRTH_WIDE(i, cmpeq_epi64)
__FIRTH_WIDE(i, cmpgt_epi64)
__FIRTH_WIDE(i, mul_epi32)
__FIRTH_WIDE(i, mullo_epi32)
__FIRTH_WIDE(i, packus_epi32)
__FIRTH_WIDE(i, min_epi8)
__FIRTH_WIDE(i, min_epi32)
__FIRTH_WIDE(i, min_epu16)
__FIRTH_WIDE(i, min_epu32)
__FIRTH_WIDE(i, max_epi8)
__FIRTH_WIDE(i, max_epi32)
__FIRTH_WIDE(i, max_epu16)
__FIRTH_WIDE(i, max_epu32)
__FIRTH_WIDE_AS(i, i, and_si256, and_si128)
__FIRTH_WIDE_AS(i, i, andnot_si256, andnot_si128)
__FIRTH_WIDE_AS(i, i, or_si256, or_si128)
__FIRTH_WIDE_AS(i, i, xor_si256, xor_si128)
__FIRTH_WIDE_UNARY(i, i, abs_epi8)
__FIRTH_WIDE_UNARY(i, i, abs_epi16)
__FIRTH_WIDE_UNARY(i, i, abs_epi32)
__FIRTH_WIDE_TERNARY(i, blendv_epi8)
__FIRTH_WIDENING(i, i, cvtepi8_epi16, 8)
__FIRTH_WIDENING(i, i, cvtepi8_epi32, 4)
__FIRTH_WIDENING(i, i, cvtepi8_epi64, 2)
__FIRTH_WIDENING(i, i, cvtepi16_epi32, 8)
__FIRTH_WIDENING(i, i, cvtepi16_epi64, 4)
__FIRTH_WIDENING(i, i, cvtepi32_epi64, 8)
__FIRTH_WIDENING(i, i, cvtepu8_epi16, 8)
__FIRTH_WIDENING(i, i, cvtepu8_epi32, 4)
__FIRTH_WIDENING(i, i, cvtepu8_epi64, 2)
__FIRTH_WIDENING(i, i, cvtepu16_epi32, 8)
__FIRTH_WIDENING(i, i, cvtepu16_epi64, 4)
__FIRTH_WIDENING(i, i, cvtepu32_epi64, 8)
__FIRTH_MASKED(i, epi32, int, "vpmaskmovd")
__FIRTH_MASKED(i, epi64, long long, "vpmaskmovq")
__FIRTH_INLINE int _mm256_movemask_epi8(__m256i __a) {
    return _mm_movemask_epi8(__half_i(__a, 0)) | (unsigned)_mm_movemask_epi8(__half_i(__a, 1)) << 16;
}
#define _mm_blend_epi32(a, b, n) __firth_vex_with(i, "vpblendd", a, b, n)
#define _mm256_alignr_epi8(a, b, n) __firth_wide_with(i, alignr_epi8, a, b, n, n)
#define _mm256_blend_epi16(a, b, n) __firth_wide_with(i, blend_epi16, a, b, n, n)
#define _mm256_blend_epi32(a, b, n) __firth_wide_with(i, blend_epi32, a, b, n, (n) >> 4)
#define _mm256_mpsadbw_epu8(a, b, n) __firth_wide_with(i, mpsadbw_epu8, a, b, n, (n) >> 3)
#define _mm256_shuffle_epi32(a, n) __firth_wide_unary_with(i, shuffle_epi32, a, n, n)
#define _mm256_shufflehi_epi16(a, n) __firth_wide_unary_with(i, shufflehi_epi16, a, n, n)
#define _mm256_shufflelo_epi16(a, n) __firth_wide_unary_with(i, shufflelo_epi16, a, n, n)
#define _mm256_extracti128_si256 _mm256_extractf128_si256
#define _mm256_inserti128_si256 _mm256_insertf128_si256
#define _mm256_permute2x128_si256 _mm256_permute2f128_si256
#define _mm256_stream_load_si256 _mm256_load_si256

/* Shifts */
#define __FIRTH_WIDE_SHIFT(name, type) \
    __FIRTH_INLINE __m256i _mm256_##name(__m256i __a, type __count) { \
        return __join_i(_mm_##name(__half_i(__a, 0), __count), _mm_##name(__half_i(__a, 1), __count)); \
    }
__FIRTH_WIDE_SHIFT(sll_epi16, __m128i)
__FIRTH_WIDE_SHIFT(slli_epi16, int)
__FIRTH_WIDE_SHIFT(sll_epi32, __m128i)
__FIRTH_WIDE_SHIFT(slli_epi32, int)
__FIRTH_VEX(i, i, sllv_epi32, "vpsllvd")
__FIRTH_WIDE(i, sllv_epi32)
__FIRTH_WIDE_SHIFT(sll_epi64, __m128i)
__FIRTH_WIDE_SHIFT(slli_epi64, int)
__FIRTH_VEX(i, i, sllv_epi64, "vpsllvq")
__FIRTH_WIDE(i, sllv_epi64)
__FIRTH_WIDE_SHIFT(srl_epi16, __m128i)
__FIRTH_WIDE_SHIFT(srli_epi16, int)
__FIRTH_WIDE_SHIFT(srl_epi32, __m128i)
__FIRTH_WIDE_SHIFT(srli_epi32, int)
__FIRTH_VEX(i, i, srlv_epi32, "vpsrlvd")
__FIRTH_WIDE(i, srlv_epi32)
__FIRTH_WIDE_SHIFT(srl_epi64, __m128i)
__FIRTH_WIDE_SHIFT(srli_epi64, int)
__FIRTH_VEX(i, i, srlv_epi64, "vpsrlvq")
__FIRTH_WIDE(i, srlv_epi64)
__FIRTH_WIDE_SHIFT(sra_epi16, __m128i)
__FIRTH_WIDE_SHIFT(srai_epi16, int)
__FIRTH_WIDE_SHIFT(sra_epi32, __m128i)
__FIRTH_WIDE_SHIFT(srai_epi32, int)
__FIRTH_VEX(i, i, srav_epi32, "vpsravd")
__FIRTH_WIDE(i, srav_epi32)
#define _mm256_slli_si256(a, n) __firth_wide_unary_with(i, slli_si128, a, n, n)
#define _mm256_bslli_epi128 _mm256_slli_si256
#define _mm256_srli_si256(a, n) __firth_wide_unary_with(i, srli_si128, a, n, n)
#define _mm256_bsrli_epi128 _mm256_srli_si256

/* Moves across halves */
__FIRTH_UNARY(i, i, broadcastb_epi8, "vpbroadcastb")
__FIRTH_WIDENING(i, i, broadcastb_epi8, 0)
__FIRTH_UNARY(i, i, broadcastw_epi16, "vpbroadcastw")
__FIRTH_WIDENING(i, i, broadcastw_epi16, 0)
__FIRTH_UNARY(i, i, broadcastd_epi32, "vpbroadcastd")
__FIRTH_WIDENING(i, i, broadcastd_epi32, 0)
__FIRTH_UNARY(i, i, broadcastq_epi64, "vpbroadcastq")
__FIRTH_WIDENING(i, i, broadcastq_epi64, 0)
__FIRTH_UNARY(s, s, broadcastss_ps, "vbroadcastss")
__FIRTH_WIDENING(s, s, broadcastss_ps, 0)
__FIRTH_UNARY(d, d, broadcastsd_pd, "movddup")
__FIRTH_WIDENING(d, d, broadcastsd_pd, 0)
__FIRTH_INLINE __m256i _mm256_broadcastsi128_si256(__m128i __a) { return __join_i(__a, __a); }
#define _mm_broadcastsi128_si256 _mm256_broadcastsi128_si256
__FIRTH_INLINE __m256i _mm256_permute4x64_epi64(__m256i __a, int __n) {
    return (__m256i){__a[__n & 3], __a[__n >> 2 & 3], __a[__n >> 4 & 3], __a[__n >> 6 & 3]};
}
__FIRTH_INLINE __m256d _mm256_permute4x64_pd(__m256d __a, int __n) {
    return (__m256d){__a[__n & 3], __a[__n >> 2 & 3], __a[__n >> 4 & 3], __a[__n >> 6 & 3]};
}
__FIRTH_INLINE __m256 _mm256_permutevar8x32_ps(__m256 __a, __m256i __indices) {
    __m256 __low = _mm256_permutevar_ps(_mm256_permute2f128_ps(__a, __a, 0x00), __indices);
    __m256 __high = _mm256_permutevar_ps(_mm256_permute2f128_ps(__a, __a, 0x11), __indices);
    return _mm256_blendv_ps(__low, __high, (__m256)_mm256_slli_epi32(__indices, 29));
}
__FIRTH_INLINE __m256i _mm256_permutevar8x32_epi32(__m256i __a, __m256i __indices) {
    return (__m256i)_mm256_permutevar8x32_ps((__m256)__a, __indices);
}

/* Gathers. The lanes of `result` and of `index` are integers of the right widths. */
#define __FIRTH_GATHER(prefix, name, type, element, result, bits, index_type, index, count) \
    __FIRTH_INLINE type prefix##mask_##name(type __old, const element *__p, index_type __at, type __mask, int __scale) { \
        result __lanes = {0}; \
        int __lane; \
        for (__lane = 0; __lane < count; __lane++) { \
            const char *__address = (const char *)__p + (long)((index)__at)[__lane] * __scale; \
            int __is_wanted = ((result)__mask)[__lane] < 0; \
            __lanes[__lane] = __is_wanted ? *(const __unaligned_##bits *)__address : ((result)__old)[__lane]; \
        } \
        return (type)__lanes; \
    } \
    __FIRTH_INLINE type prefix##name(const element *__p, index_type __at, int __scale) { \
        return prefix##mask_##name((type){0}, __p, __at, (type)~(result){0}, __scale); \
    }
__FIRTH_GATHER(_mm_, i32gather_epi32, __m128i, int, __v4si, 32, __m128i, __v4si, 4)
__FIRTH_GATHER(_mm_, i32gather_epi64, __m128i, long long, __v2di, 64, __m128i, __v4si, 2)
__FIRTH_GATHER(_mm_, i32gather_ps, __m128, float, __v4si, 32, __m128i, __v4si, 4)
__FIRTH_GATHER(_mm_, i32gather_pd, __m128d, double, __v2di, 64, __m128i, __v4si, 2)
__FIRTH_GATHER(_mm_, i64gather_epi32, __m128i, int, __v4si, 32, __m128i, __v2di, 2)
__FIRTH_GATHER(_mm_, i64gather_epi64, __m128i, long long, __v2di, 64, __m128i, __v2di, 2)
__FIRTH_GATHER(_mm_, i64gather_ps, __m128, float, __v4si, 32, __m128i, __v2di, 2)
__FIRTH_GATHER(_mm_, i64gather_pd, __m128d, double, __v2di, 64, __m128i, __v2di, 2)
__FIRTH_GATHER(_mm256_, i32gather_epi32, __m256i, int, __v8si, 32, __m256i, __v8si, 8)
__FIRTH_GATHER(_mm256_, i32gather_epi64, __m256i, long long, __v4di, 64, __m128i, __v4si, 4)
__FIRTH_GATHER(_mm256_, i32gather_ps, __m256, float, __v8si, 32, __m256i, __v8si, 8)
__FIRTH_GATHER(_mm256_, i32gather_pd, __m256d, double, __v4di, 64, __m128i, __v4si, 4)
__FIRTH_GATHER(_mm256_, i64gather_epi32, __m128i, int, __v4si, 32, __m256i, __v4di, 4)
__FIRTH_GATHER(_mm256_, i64gather_epi64, __m256i, long long, __v4di, 64, __m256i, __v4di, 4)
__FIRTH_GATHER(_mm256_, i64gather_ps, __m128, float, __v4si, 32, __m256i, __v4di, 4)
__FIRTH_GATHER(_mm256_, i64gather_pd, __m256d, double, __v4di, 64, __m256i, __v4di, 4)

#endif
