/* All the x86 intrinsics. */

#ifndef __FIRTH_IMMINTRIN_H
#define __FIRTH_IMMINTRIN_H

#include <avx2intrin.h>
#include <fmaintrin.h>
#include <shaintrin.h>
#include <wmmintrin.h>

#endif
