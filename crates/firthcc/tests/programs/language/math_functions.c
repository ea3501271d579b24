/* The functions that need no call give the values and raise the exceptions of the library's. */
#include <fenv.h>
#include <math.h>
#include "check.h"

static const double samples[] = {0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 7, 1e-30, 8388609.5, -1e18, 1e30, INFINITY, NAN};
enum { COUNT = sizeof samples / sizeof *samples };

#define AGREES(function, ...) \
    do { \
        feclearexcept(FE_ALL_EXCEPT); \
        volatile long double ours = function(__VA_ARGS__); \
        int raised = fetestexcept(FE_ALL_EXCEPT); \
        feclearexcept(FE_ALL_EXCEPT); \
        volatile long double theirs = OPAQUE(&function)(__VA_ARGS__); \
        CHECK(raised == fetestexcept(FE_ALL_EXCEPT)); \
        CHECK(isnan(ours) ? isnan(theirs) : ours == theirs && !signbit(ours) == !signbit(theirs)); \
    } while (0)

APART void compare(double x, double y, float u, float v) {
    AGREES(fmin, x, y);
    AGREES(fmax, x, y);
    AGREES(fminf, u, v);
    AGREES(fmaxf, u, 1);
    AGREES(lrint, x);
    AGREES(llrintf, u);
    AGREES(floor, x);
    AGREES(ceilf, u);
    AGREES(trunc, x);
}

APART void clamp_and_floor(float *restrict out, const float *restrict in, int count) {
    for (int i = 0; i < count; i++) out[i] = floorf(fminf(fmaxf(in[i], -2), 3));
}

APART long round_both_ways(double x) {
    fesetround(FE_UPWARD);
    long up = lrint(x);
    fesetround(FE_DOWNWARD);
    long down = lrint(x);
    fesetround(FE_TONEAREST);
    return 10 * up + down;
}

int main(void) {
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < COUNT; j++) compare(samples[i], samples[j], samples[i], samples[j]);
    CHECK(round_both_ways(2.5) == 32);

    float in[3 * COUNT], out[3 * COUNT];
    const float floors[COUNT] = {0, 0, 0, -1, 1, 2, -2, 3, 0, 3, -2, 3, 3, -2};
    for (int i = 0; i < 3 * COUNT; i++) in[i] = samples[i % COUNT];
    feclearexcept(FE_ALL_EXCEPT);
    clamp_and_floor(out, in, 3 * COUNT);
    CHECK(!fetestexcept(FE_INVALID));
    for (int i = 0; i < 3 * COUNT; i++) CHECK(out[i] == floors[i % COUNT]);
}
