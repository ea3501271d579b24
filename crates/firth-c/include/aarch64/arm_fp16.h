/* The floats of 16 bits, also as <arm_bf16.h>. Their intrinsics are built into the compiler. */

#ifndef __FIRTH_ARM_FP16_H
#define __FIRTH_ARM_FP16_H

#include <arm_acle.h>

typedef __fp16 float16_t;
typedef __bf16 bfloat16_t;
typedef float float32_t;

#endif
