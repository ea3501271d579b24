#include <fenv.h>
#include <math.h>
#include "check.h"

#define QUIET(type) { \
    volatile type nan = NAN, one = 1, two = 2; \
    feclearexcept(FE_ALL_EXCEPT); \
    CHECK(!isless(nan, one) && !islessequal(one, nan) && !isgreater(nan, one) && !isgreaterequal(nan, nan)); \
    CHECK(!islessgreater(nan, one) && isunordered(one, nan) && !isfinite(nan) && !isnormal(nan) && !isinf(nan)); \
    CHECK(fpclassify(nan) == FP_NAN && (isless(nan, one) ? one : two) == 2); \
    CHECK(!fetestexcept(FE_INVALID)); \
    CHECK(isless(one, two) && !isless(one, one) && islessequal(one, one) && isgreater(two, 1) && isfinite(one)); \
    CHECK(!(nan < one) && fetestexcept(FE_INVALID)); \
}

float left[64], right[64];
int is_less[64];

__attribute__((noinline)) void compare_all(void) {
    for (int i = 0; i < 64; i++) is_less[i] = isless(left[i], right[i]);
}

int main(void) {
    left[3] = NAN, right[4] = 1;
    feclearexcept(FE_ALL_EXCEPT);
    compare_all();
    CHECK(!fetestexcept(FE_INVALID) && !is_less[3] && is_less[4]);
    QUIET(float) QUIET(double) QUIET(long double) QUIET(_Float128)
    _Static_assert(isless(1.0, 2) && !isgreaterequal(NAN, 0.0f) && isfinite(1.0), "");
}
