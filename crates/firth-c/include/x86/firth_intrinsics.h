/* The forms that the rows of the x86 intrinsic headers take.

   An intrinsic is a vector operator where C has one, and otherwise one instruction of inline assembly. One whose last
   operand must be a constant is a macro. The letters s, d and i stand for vectors of floats, doubles and integers. */

#ifndef __FIRTH_INTRINSICS_H
#define __FIRTH_INTRINSICS_H

#define __FIRTH_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

typedef int __m64 __attribute__((__vector_size__(8), __may_alias__));
typedef float __m128 __attribute__((__vector_size__(16), __may_alias__));
typedef float __m128_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef __m128 __xmm_s;
typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef __m128d __xmm_d;
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef __m128i __xmm_i;

typedef float __v4sf __attribute__((__vector_size__(16)));
typedef double __v2df __attribute__((__vector_size__(16)));
typedef long long __v2di __attribute__((__vector_size__(16)));
typedef unsigned long long __v2du __attribute__((__vector_size__(16)));
typedef int __v4si __attribute__((__vector_size__(16)));
typedef unsigned __v4su __attribute__((__vector_size__(16)));
typedef short __v8hi __attribute__((__vector_size__(16)));
typedef unsigned short __v8hu __attribute__((__vector_size__(16)));
typedef char __v16qi __attribute__((__vector_size__(16)));
typedef signed char __v16qs __attribute__((__vector_size__(16)));
typedef unsigned char __v16qu __attribute__((__vector_size__(16)));

typedef short __unaligned_16 __attribute__((__may_alias__, __aligned__(1)));
typedef int __unaligned_32 __attribute__((__may_alias__, __aligned__(1)));
typedef long long __unaligned_64 __attribute__((__may_alias__, __aligned__(1)));

#define __firth_unary_with(result, source, instruction, a, n) __extension__({ \
    __xmm_##result __result; \
    __asm__(instruction " %2, %1, %0" : "=x"(__result) : "x"((__xmm_##source)(a)), "i"((n) & 255)); \
    __result; })

#define __firth_binary_with(kind, instruction, a, b, n) __extension__({ \
    __xmm_##kind __result; \
    __asm__(instruction " %3, %2, %0" \
            : "=x"(__result) : "0"((__xmm_##kind)(a)), "x"((__xmm_##kind)(b)), "i"((n) & 255)); \
    __result; })

/* The same in the encoding of AVX, which names its result apart from its operands. */
#define __firth_vex_with(kind, instruction, a, b, n) __extension__({ \
    __xmm_##kind __result; \
    __asm__(instruction " %3, %2, %1, %0" \
            : "=x"(__result) : "x"((__xmm_##kind)(a)), "x"((__xmm_##kind)(b)), "i"((n) & 255)); \
    __result; })

#define __firth_insert(lanes, a, value, n) __extension__({ \
    lanes __result = (lanes)(a); \
    __result[(n) & (sizeof __result / sizeof __result[0] - 1)] = (value); \
    __result; })

#define __FIRTH_OPERATOR(kind, lanes, name, operator) \
    __FIRTH_INLINE __xmm_##kind _mm_##name(__xmm_##kind __a, __xmm_##kind __b) { \
        return (__xmm_##kind)((lanes)__a operator (lanes)__b); \
    }

#define __FIRTH_UNARY(result, source, name, instruction) \
    __FIRTH_INLINE __xmm_##result _mm_##name(__xmm_##source __a) { \
        __xmm_##result __result; \
        __asm__(instruction " %1, %0" : "=x"(__result) : "x"(__a)); \
        return __result; \
    }

#define __FIRTH_MIXED(kind, second, name, instruction) \
    __FIRTH_INLINE __xmm_##kind _mm_##name(__xmm_##kind __a, __xmm_##second __b) { \
        __asm__(instruction " %1, %0" : "+x"(__a) : "x"(__b)); \
        return __a; \
    }

#define __FIRTH_BINARY(kind, name, instruction) __FIRTH_MIXED(kind, kind, name, instruction)

#define __FIRTH_VEX(kind, second, name, instruction) \
    __FIRTH_INLINE __xmm_##kind _mm_##name(__xmm_##kind __a, __xmm_##second __b) { \
        __xmm_##kind __result; \
        __asm__(instruction " %2, %1, %0" : "=x"(__result) : "x"(__a), "x"(__b)); \
        return __result; \
    }

/* `place` is the constraint of the third operand. */
#define __FIRTH_TERNARY(kind, name, instruction, place) \
    __FIRTH_INLINE __xmm_##kind _mm_##name(__xmm_##kind __a, __xmm_##kind __b, __xmm_##kind __c) { \
        __asm__(instruction " %2, %1, %0" : "+x"(__a) : "x"(__b), place(__c)); \
        return __a; \
    }

#define __FIRTH_TO_INTEGER(type, source, name, instruction) \
    __FIRTH_INLINE type _mm_##name(__xmm_##source __a) { \
        type __result; \
        __asm__(instruction " %1, %0" : "=r"(__result) : "x"(__a)); \
        return __result; \
    }

#define __FIRTH_TEST(kind, name, instruction, condition) \
    __FIRTH_INLINE int _mm_##name(__xmm_##kind __a, __xmm_##kind __b) { \
        int __result; \
        __asm__(instruction " %2, %1" : "=@cc" condition(__result) : "x"(__a), "x"(__b)); \
        return __result; \
    }

/* A shift by a count in a vector, and by one that may be a constant. */
#define __FIRTH_SHIFT(direction, lanes, instruction) \
    __FIRTH_BINARY(i, direction##_##lanes, instruction) \
    __FIRTH_INLINE __m128i _mm_##direction##i_##lanes(__m128i __a, int __count) { \
        if (!__builtin_constant_p(__count) || (unsigned)__count > 255) \
            return _mm_##direction##_##lanes(__a, (__m128i)(__v4si){__count}); \
        __asm__(instruction " %1, %0" : "+x"(__a) : "i"(__count)); \
        return __a; \
    }

#endif
