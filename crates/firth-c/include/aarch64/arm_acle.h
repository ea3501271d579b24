/* Arm's intrinsics on general registers. They are built into the compiler, and this typedef turns them on. */

#ifndef __FIRTH_ARM_ACLE_H
#define __FIRTH_ARM_ACLE_H

#include <stdint.h>

typedef void __firth_aarch64;

#endif
