/* The forms that the rows of the x86 intrinsic headers take.

   An intrinsic is a vector operator where C has one, and otherwise one instruction of the back end's table. One with an
   effect or several results is inline assembly, and one whose last operand must be a constant is a macro. Every
   name in a row is a reserved one, since a program's macros would replace any other. */

#ifndef __FIRTH_INTRINSICS_H
#define __FIRTH_INTRINSICS_H

#define __FIRTH_INLINE static __inline__ __attribute__((__always_inline__, __artificial__, __unused__))

typedef int __m64 __attribute__((__vector_size__(8), __may_alias__));
typedef float __m128 __attribute__((__vector_size__(16), __may_alias__));
typedef float __m128_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef double __m128d __attribute__((__vector_size__(16), __may_alias__));
typedef double __m128d_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));
typedef long long __m128i __attribute__((__vector_size__(16), __may_alias__));
typedef long long __m128i_u __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));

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

/* An intrinsic may access an object of any type, at any address. */
typedef short __unaligned_16 __attribute__((__may_alias__, __aligned__(1)));
typedef int __unaligned_32 __attribute__((__may_alias__, __aligned__(1)));
typedef long long __unaligned_64 __attribute__((__may_alias__, __aligned__(1)));
typedef float __unaligned_float __attribute__((__may_alias__, __aligned__(1)));
typedef double __unaligned_double __attribute__((__may_alias__, __aligned__(1)));

/* An instruction by its name without a `v`, with the operands in Intel's order. */
#define __firth_x86(type, instruction, ...) __builtin_firth_x86(instruction, (type *)0, __VA_ARGS__)

#define __firth_unary_with(result, source, instruction, a, n) __firth_x86(result, instruction, (source)(a), (int)(n))
#define __firth_binary_with(type, instruction, a, b, n) __firth_x86(type, instruction, (type)(a), (type)(b), (int)(n))

#define __firth_insert(lanes, a, value, n) __extension__({ \
    lanes __result = (lanes)(a); \
    __result[(n) & (sizeof __result / sizeof __result[0] - 1)] = (value); \
    __result; })

#define __FIRTH_OPERATOR(type, lanes, name, operator) \
    __FIRTH_INLINE type name(type __a, type __b) { return (type)((lanes)__a operator (lanes)__b); }

#define __FIRTH_UNARY(type, source, name, instruction) \
    __FIRTH_INLINE type name(source __a) { return __firth_x86(type, instruction, __a); }

/* The forms that end in a list give the instruction's operands, made of __a, __b and __c. */
#define __FIRTH_MIXED(type, second, name, instruction, ...) \
    __FIRTH_INLINE type name(type __a, second __b) { return __firth_x86(type, instruction, __VA_ARGS__); }

#define __FIRTH_BINARY(type, name, instruction) __FIRTH_MIXED(type, type, name, instruction, __a, __b)
#define __FIRTH_COMPARE(type, name, instruction, n) __FIRTH_MIXED(type, type, name, instruction, __a, __b, n)

#define __FIRTH_TERNARY(type, name, instruction, ...) \
    __FIRTH_INLINE type name(type __a, type __b, type __c) { return __firth_x86(type, instruction, __VA_ARGS__); }

/* The condition to read from the flags follows the instruction's name. */
#define __FIRTH_TEST(type, name, instruction) \
    __FIRTH_INLINE int name(type __a, type __b) { return __firth_x86(unsigned char, instruction, __a, __b); }

/* A shift by a count in a vector, and by one in an integer. A constant becomes the instruction's immediate. */
#define __FIRTH_SHIFT(type, by_vector, by_integer, instruction) \
    __FIRTH_MIXED(type, __m128i, by_vector, instruction, __a, __b) \
    __FIRTH_INLINE type by_integer(type __a, int __count) { \
        return __firth_x86(type, instruction, __a, (__v4si){__count}); \
    }

/* A store that bypasses the caches. */
#define __FIRTH_STREAM(type, pointee, name, instruction) \
    __FIRTH_INLINE void name(pointee *__p, type __a) { \
        __asm__("%v" instruction " %1, %0" : "=m"(*(type *)__p) : "x"(__a)); \
    }

#endif
