/* The forms that the rows of the x86 intrinsic headers take.

   An intrinsic is a vector operator where C has one, and otherwise one instruction of the back end's table. One with an
   effect or several results is inline assembly, and one whose last operand must be a constant is a macro. The letters
   s, d and i stand for vectors of floats, doubles and integers; S, D and I for those of 256 bits. */

#ifndef __FIRTH_INTRINSICS_H
#define __FIRTH_INTRINSICS_H

#define __FIRTH_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

typedef int __m64 __attribute__((__vector_size__(8), __may_alias__));
typedef float __m128 __attribute__((__vector_size__(16), __may_alias__));
typedef float __m128_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef __m128 __vector_s;
typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef __m128d __vector_d;
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef __m128i __vector_i;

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

/* An instruction by its name without a `v`, with the operands in Intel's order. */
#define __firth_x86(type, instruction, ...) __builtin_firth_x86(instruction, (type *)0, __VA_ARGS__)

#define __firth_unary_with(result, source, instruction, a, n) \
    __firth_x86(__vector_##result, instruction, (__vector_##source)(a), (int)(n))

#define __firth_binary_with(kind, instruction, a, b, n) \
    __firth_x86(__vector_##kind, instruction, (__vector_##kind)(a), (__vector_##kind)(b), (int)(n))

#define __firth_insert(lanes, a, value, n) __extension__({ \
    lanes __result = (lanes)(a); \
    __result[(n) & (sizeof __result / sizeof __result[0] - 1)] = (value); \
    __result; })

#define __FIRTH_OPERATOR(kind, lanes, name, operator) \
    __FIRTH_INLINE __vector_##kind name(__vector_##kind __a, __vector_##kind __b) { \
        return (__vector_##kind)((lanes)__a operator (lanes)__b); \
    }

#define __FIRTH_UNARY(result, source, name, instruction) __FIRTH_TO(__vector_##result, source, name, instruction)

#define __FIRTH_TO(type, source, name, instruction) \
    __FIRTH_INLINE type name(__vector_##source __a) { return __builtin_firth_x86(instruction, (type *)0, __a); }

/* The forms that end in a list give the instruction's operands, made of __a, __b and __c. */
#define __FIRTH_MIXED(kind, second, name, instruction, ...) \
    __FIRTH_INLINE __vector_##kind name(__vector_##kind __a, __vector_##second __b) { \
        return __builtin_firth_x86(instruction, (__vector_##kind *)0, __VA_ARGS__); \
    }

#define __FIRTH_BINARY(kind, name, instruction) __FIRTH_MIXED(kind, kind, name, instruction, __a, __b)
#define __FIRTH_COMPARE(kind, name, instruction, n) __FIRTH_MIXED(kind, kind, name, instruction, __a, __b, n)

#define __FIRTH_TERNARY(kind, name, instruction, ...) \
    __FIRTH_INLINE __vector_##kind name(__vector_##kind __a, __vector_##kind __b, __vector_##kind __c) { \
        return __builtin_firth_x86(instruction, (__vector_##kind *)0, __VA_ARGS__); \
    }

/* The condition to read from the flags follows the instruction's name. */
#define __FIRTH_TEST(kind, name, instruction) \
    __FIRTH_INLINE int name(__vector_##kind __a, __vector_##kind __b) { \
        return __builtin_firth_x86(instruction, (unsigned char *)0, __a, __b); \
    }

/* A shift by a count in a vector, and by one in an integer. A constant becomes the instruction's immediate. */
#define __FIRTH_SHIFT(kind, by_vector, by_integer, instruction) \
    __FIRTH_MIXED(kind, i, by_vector, instruction, __a, __b) \
    __FIRTH_INLINE __vector_##kind by_integer(__vector_##kind __a, int __count) { \
        return __builtin_firth_x86(instruction, (__vector_##kind *)0, __a, (__v4si){__count}); \
    }

/* A store that bypasses the caches. */
#define __FIRTH_STREAM(kind, type, name, instruction) \
    __FIRTH_INLINE void name(type *__p, __vector_##kind __a) { \
        __asm__("%v" instruction " %1, %0" : "=m"(*(__vector_##kind *)__p) : "x"(__a)); \
    }

#endif
