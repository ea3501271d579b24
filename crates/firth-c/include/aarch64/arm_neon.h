/* The types of NEON. The intrinsics themselves are built into the compiler. */

#ifndef __FIRTH_ARM_NEON_H
#define __FIRTH_ARM_NEON_H

#include <arm_fp16.h>

typedef double float64_t;
typedef uint8_t poly8_t;
typedef uint16_t poly16_t;
typedef uint64_t poly64_t;
typedef __uint128_t poly128_t;

/* A vector, and the structures of two to four of them. */
#define __FIRTH_VECTOR(lane, name, bytes) \
    typedef lane name##_t __attribute__((__vector_size__(bytes))); \
    typedef struct name##x2_t { name##_t val[2]; } name##x2_t; \
    typedef struct name##x3_t { name##_t val[3]; } name##x3_t; \
    typedef struct name##x4_t { name##_t val[4]; } name##x4_t;
#define __FIRTH_VECTORS(lane, half, whole) \
    __FIRTH_VECTOR(lane##_t, lane##x##half, 8) __FIRTH_VECTOR(lane##_t, lane##x##whole, 16)

__FIRTH_VECTORS(int8, 8, 16) __FIRTH_VECTORS(uint8, 8, 16) __FIRTH_VECTORS(poly8, 8, 16)
__FIRTH_VECTORS(int16, 4, 8) __FIRTH_VECTORS(uint16, 4, 8) __FIRTH_VECTORS(poly16, 4, 8)
__FIRTH_VECTORS(int32, 2, 4) __FIRTH_VECTORS(uint32, 2, 4) __FIRTH_VECTORS(float32, 2, 4)
__FIRTH_VECTORS(int64, 1, 2) __FIRTH_VECTORS(uint64, 1, 2)
__FIRTH_VECTORS(float16, 4, 8) __FIRTH_VECTORS(bfloat16, 4, 8)
__FIRTH_VECTORS(poly64, 1, 2) __FIRTH_VECTORS(float64, 1, 2)

#endif
