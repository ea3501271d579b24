/* An operation raises its floating-point exceptions where the source runs it, and nowhere else. */
#include <emmintrin.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#define OPAQUE __attribute__((noipa)) static
#define RAISES(expected, ...) \
    do { \
        feclearexcept(FE_ALL_EXCEPT); \
        __VA_ARGS__; \
        int raised = fetestexcept(FE_ALL_EXCEPT); \
        if (raised != (expected)) printf("line %d raises %#x\n", __LINE__, raised); \
    } while (0)

volatile double sink, zero, one = 1, large = 1e19, nan_value = NAN;
volatile long double extended = 1e19L;
volatile unsigned long whole = 1;
static const double folded[] = {1.0 / 0.0, DBL_MAX * 2, 0.0 / 0.0};

OPAQUE double pole(void) { return 1.0 / 0.0; }
OPAQUE double overflow(void) { return DBL_MAX * 2; }
OPAQUE double underflow(void) { return DBL_MIN * DBL_MIN; }
OPAQUE int is_below_itself(double x) { return x < x; }
OPAQUE int guarded_test(double x, double y) { return !isnan(x) && x < y; }
OPAQUE int guarded_conversion(double x) { return isless(fabs(x), 100) ? (int)x : 0; }
OPAQUE long double guarded_extended(long double x, long double y) { return y != 0 ? x / y : 0; }
OPAQUE double times_one(double x) { return x * 1.0; }

OPAQUE double guarded_invariant(const double *a, int n, double x, double y) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        if (a[i] > 100) sum += x / y;
    return sum;
}

OPAQUE void guarded_lanes(float *restrict out, const float *restrict in, int n) {
    for (int i = 0; i < n; i++) out[i] = in[i] != 0 ? 8 / in[i] : 0;
}

OPAQUE int rounded(float x, unsigned direction) {
    unsigned mode = _MM_GET_ROUNDING_MODE();
    _MM_SET_ROUNDING_MODE(direction);
    int result = _mm_cvtss_si32(_mm_set_ss(x));
    _MM_SET_ROUNDING_MODE(mode);
    return result;
}

__attribute__((noinline)) static double quotient(double x, double y) { return x / y; }

/* An invariant operation raises in each iteration, and so does one in a function that only computes. */
#define RAISED_IN_LOOP(name, operation) \
    OPAQUE int name(double x, double y, int n) { \
        int count = 0; \
        for (int i = 0; i < n; i++) { \
            sink = operation; \
            count += fetestexcept(FE_DIVBYZERO) != 0; \
            feclearexcept(FE_ALL_EXCEPT); \
        } \
        return count; \
    }
RAISED_IN_LOOP(raised_in_loop, x / y)
RAISED_IN_LOOP(raised_by_callee, quotient(x, y))

OPAQUE void rounded_in_turn(int *out, float x, int n) {
    for (int i = 0; i < n; i++) {
        out[i] = _mm_cvtss_si32(_mm_set_ss(x));
        _MM_SET_ROUNDING_MODE(i == 0 ? _MM_ROUND_UP : _MM_ROUND_NEAREST);
    }
}

__attribute__((noinline)) int raised_again(double *restrict out, const double *a, const double *b) {
    double a0 = a[0], a1 = a[1], b0 = b[0], b1 = b[1], first0 = a0 / b0 + b0, first1 = a1 / b1 + b1;
    feclearexcept(FE_ALL_EXCEPT);
    out[0] = a0 / b0 - first0, out[1] = a1 / b1 - first1;
    return fetestexcept(FE_DIVBYZERO);
}

__attribute__((noinline)) long index_of(const float *floats, long bound, float wanted) {
    long index = 0;
    while (index < bound && floats[index] != wanted) index++;
    return index;
}

int main(void) {
    static double few[8] = {1, 2, 3};
    static float in[64] = {1, 0, 2, 0, 4}, out[64];
    RAISES(FE_DIVBYZERO, pole());
    RAISES(FE_OVERFLOW | FE_INEXACT, overflow());
    RAISES(FE_UNDERFLOW | FE_INEXACT, underflow());
    RAISES(FE_INVALID, is_below_itself(NAN));
    RAISES(0, sink = folded[whole]);
    RAISES(0, guarded_test(NAN, 1));
    RAISES(0, guarded_conversion(1e30));
    RAISES(0, guarded_extended(1, 0));
    RAISES(0, guarded_invariant(few, 8, 1, 0));
    RAISES(0, guarded_lanes(out, in, 64));
    RAISES(0, extended = whole, whole = one, whole = large, whole = extended, extended = large, whole = extended);
    RAISES(0, sink = _mm_ucomilt_sd(_mm_set_sd(nan_value), _mm_set_sd(1)));
    RAISES(FE_INVALID, sink = _mm_comieq_sd(_mm_set_sd(nan_value), _mm_set_sd(1)));
    double x = one, y = zero;
    RAISES(FE_DIVBYZERO, sink = x / y);
    RAISES(FE_DIVBYZERO, sink = x / y);
    RAISES(FE_DIVBYZERO, sink = quotient(x, y));
    RAISES(FE_DIVBYZERO, sink = quotient(x, y));
    if (raised_in_loop(x, y, 3) != 3 || raised_by_callee(x, y, 3) != 3) puts("an operation has left its loop");
    double tops[2] = {1, 2}, bottoms[2] = {3, 0}, pair[2];
    if (!raised_again(pair, tops, bottoms)) puts("a pair of divisions has not been repeated");
    static _Alignas(256) struct { float floats[2]; int others[30]; } neighbours = {{1, 2}, {-5000000}};
    volatile long bound = 32;
    RAISES(0, sink = index_of(neighbours.floats, bound, 2));
    int turns[3];
    rounded_in_turn(turns, 1.25f, 3);
    if (turns[0] != 1 || turns[1] != 2 || turns[2] != 1) puts("a conversion has missed a change of mode");
#ifdef __SUPPORT_SNAN__
    RAISES(FE_INVALID, times_one(__builtin_nans("")));
#endif
    return out[2] != 4 || whole != 10000000000000000000ul || rounded(1.25f, _MM_ROUND_UP) != 2;
}
