/* Library calls and complex operations that are constant, and padding. GCC passes this too. */
#include <complex.h>
#include <math.h>
#include <string.h>
#include "check.h"

static double roots[] = {sqrt(2.0), cbrt(-27), hypot(3, 4), pow(2, 0.5), pow(-2, 3), cabs(3 + 4 * I), sqrt(-0.0)};
static double logarithms[] = {log(2), exp(1), log2(8), log10(1000), exp2(10), log(1), expm1(1e-20), pow(10, -2)};
static double angles[] = {4 * atan(1), acos(-1), atan2(-0.0, -1), sin(1e22), cos(0), tanh(0.5), asin(1), sin(-0.0)};
static double special[] = {erf(1), erfc(5), tgamma(5), tgamma(-0.5)};
static double exact[] = {floor(-2.5), round(2.5), fmod(7, -4), remainder(7, 4), ldexp(3, 4), fma(2, 3, 4), fmax(1, 2)};
static long whole[] = {lround(-2.5), ilogb(10)};
static float single = sqrtf(2);
static long double extended = sqrtl(2);

static double complex product = CMPLX(INFINITY, NAN) * CMPLX(2, 3), by_zero = CMPLX(1, -1) / CMPLX(0, 0);
static double complex by_infinity = CMPLX(1, 1) / CMPLX(INFINITY, INFINITY);

struct gaps { char first; int bits : 3; long double last; };

int main(void) {
    CHECK(roots[0] == M_SQRT2 && roots[1] == -3 && roots[2] == 5 && roots[3] == M_SQRT2 && roots[4] == -8);
    CHECK(roots[5] == 5 && roots[6] == 0 && signbit(roots[6]));
    CHECK(logarithms[0] == M_LN2 && logarithms[1] == M_E && logarithms[2] == 3 && logarithms[3] == 3);
    CHECK(logarithms[4] == 1024 && logarithms[5] == 0 && logarithms[6] == 1e-20 && logarithms[7] == 0.01);
    CHECK(angles[0] == M_PI && angles[1] == M_PI && angles[2] == -M_PI && angles[3] == -0.8522008497671888);
    CHECK(angles[4] == 1 && angles[5] == 0.46211715726000974 && angles[6] == M_PI_2 && signbit(angles[7]));
    CHECK(special[0] == 0.8427007929497149 && special[1] == 1.537459794428035e-12);
    CHECK(special[2] == 24 && special[3] == -3.544907701811032);
    CHECK(exact[0] == -3 && exact[1] == 3 && exact[2] == 3 && exact[3] == -1 && exact[4] == 48 && exact[5] == 10);
    CHECK(exact[6] == 2 && whole[0] == -3 && whole[1] == 3);
    CHECK(single == 1.41421356237309504880f && extended == 1.41421356237309504880168872420969808L);

    CHECK(isinf(creal(product)) && isinf(cimag(product)));
    CHECK(creal(by_zero) == INFINITY && cimag(by_zero) == -INFINITY && by_infinity == 0);

    struct gaps many[3];
    memset(many, 0xff, sizeof many);
    __builtin_clear_padding(&many);
    const unsigned char wanted[32] = {255, 7, [16 ... 25] = 255};
    CHECK(!memcmp(&many[0], wanted, 32) && !memcmp(&many[2], wanted, 32));
    return 0;
}
