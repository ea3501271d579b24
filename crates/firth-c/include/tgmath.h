/* Type-generic mathematics. */

#ifndef __FIRTH_TGMATH_H
#define __FIRTH_TGMATH_H

#include <complex.h>
#include <math.h>

/* A value of the type that an argument selects: the standard floating type of its format, or double for an integer. */
#define __tg_kind(x) _Generic((x), float: 0.0f, _Float32: 0.0f, long double: 0.0L, _Float64x: 0.0L, \
    _Float128: (_Float128)0, _Complex float: (_Complex float)0, _Complex _Float32: (_Complex float)0, \
    _Complex double: (_Complex double)0, _Complex _Float32x: (_Complex double)0, \
    _Complex _Float64: (_Complex double)0, _Complex long double: (_Complex long double)0, \
    _Complex _Float64x: (_Complex long double)0, _Complex _Float128: (_Complex _Float128)0, default: 0.0)

/* The C library declares the functions of _Float128 only on request, so those are named as builtins. */
#define __tg_real(kind, name) _Generic((kind), float: name##f, long double: name##l, \
    _Float128: __builtin_##name##f128, default: name)
#define __tg_complex(kind, name) _Generic((kind), float: name##f, _Complex float: name##f, \
    long double: name##l, _Complex long double: name##l, \
    _Float128: __builtin_##name##f128, _Complex _Float128: __builtin_##name##f128, default: name)
#define __tg_either(kind, name, complex_name) _Generic((kind), float: name##f, long double: name##l, default: name, \
    _Complex float: complex_name##f, _Complex double: complex_name, _Complex long double: complex_name##l, \
    _Float128: __builtin_##name##f128, _Complex _Float128: __builtin_##complex_name##f128)

#define acos(x) __tg_either(__tg_kind(x), acos, cacos)(x)
#define asin(x) __tg_either(__tg_kind(x), asin, casin)(x)
#define atan(x) __tg_either(__tg_kind(x), atan, catan)(x)
#define acosh(x) __tg_either(__tg_kind(x), acosh, cacosh)(x)
#define asinh(x) __tg_either(__tg_kind(x), asinh, casinh)(x)
#define atanh(x) __tg_either(__tg_kind(x), atanh, catanh)(x)
#define cos(x) __tg_either(__tg_kind(x), cos, ccos)(x)
#define sin(x) __tg_either(__tg_kind(x), sin, csin)(x)
#define tan(x) __tg_either(__tg_kind(x), tan, ctan)(x)
#define cosh(x) __tg_either(__tg_kind(x), cosh, ccosh)(x)
#define sinh(x) __tg_either(__tg_kind(x), sinh, csinh)(x)
#define tanh(x) __tg_either(__tg_kind(x), tanh, ctanh)(x)
#define exp(x) __tg_either(__tg_kind(x), exp, cexp)(x)
#define log(x) __tg_either(__tg_kind(x), log, clog)(x)
#define sqrt(x) __tg_either(__tg_kind(x), sqrt, csqrt)(x)
#define fabs(x) __tg_either(__tg_kind(x), fabs, cabs)(x)
#define pow(x, y) __tg_either(__tg_kind(x) + __tg_kind(y), pow, cpow)(x, y)

#define cbrt(x) __tg_real(__tg_kind(x), cbrt)(x)
#define ceil(x) __tg_real(__tg_kind(x), ceil)(x)
#define erf(x) __tg_real(__tg_kind(x), erf)(x)
#define erfc(x) __tg_real(__tg_kind(x), erfc)(x)
#define exp2(x) __tg_real(__tg_kind(x), exp2)(x)
#define expm1(x) __tg_real(__tg_kind(x), expm1)(x)
#define floor(x) __tg_real(__tg_kind(x), floor)(x)
#define ilogb(x) __tg_real(__tg_kind(x), ilogb)(x)
#define lgamma(x) __tg_real(__tg_kind(x), lgamma)(x)
#define llrint(x) __tg_real(__tg_kind(x), llrint)(x)
#define llround(x) __tg_real(__tg_kind(x), llround)(x)
#define log10(x) __tg_real(__tg_kind(x), log10)(x)
#define log1p(x) __tg_real(__tg_kind(x), log1p)(x)
#define log2(x) __tg_real(__tg_kind(x), log2)(x)
#define logb(x) __tg_real(__tg_kind(x), logb)(x)
#define lrint(x) __tg_real(__tg_kind(x), lrint)(x)
#define lround(x) __tg_real(__tg_kind(x), lround)(x)
#define nearbyint(x) __tg_real(__tg_kind(x), nearbyint)(x)
#define rint(x) __tg_real(__tg_kind(x), rint)(x)
#define round(x) __tg_real(__tg_kind(x), round)(x)
#define tgamma(x) __tg_real(__tg_kind(x), tgamma)(x)
#define trunc(x) __tg_real(__tg_kind(x), trunc)(x)
#define frexp(x, y) __tg_real(__tg_kind(x), frexp)(x, y)
#define ldexp(x, y) __tg_real(__tg_kind(x), ldexp)(x, y)
#define nexttoward(x, y) __tg_real(__tg_kind(x), nexttoward)(x, y)
#define scalbn(x, y) __tg_real(__tg_kind(x), scalbn)(x, y)
#define scalbln(x, y) __tg_real(__tg_kind(x), scalbln)(x, y)
#define atan2(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), atan2)(x, y)
#define copysign(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), copysign)(x, y)
#define fdim(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), fdim)(x, y)
#define fmax(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), fmax)(x, y)
#define fmin(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), fmin)(x, y)
#define fmod(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), fmod)(x, y)
#define hypot(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), hypot)(x, y)
#define nextafter(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), nextafter)(x, y)
#define remainder(x, y) __tg_real(__tg_kind(x) + __tg_kind(y), remainder)(x, y)
#define remquo(x, y, quotient) __tg_real(__tg_kind(x) + __tg_kind(y), remquo)(x, y, quotient)
#define fma(x, y, z) __tg_real(__tg_kind(x) + __tg_kind(y) + __tg_kind(z), fma)(x, y, z)

#define carg(x) __tg_complex(__tg_kind(x), carg)(x)
#define cimag(x) __tg_complex(__tg_kind(x), cimag)(x)
#define conj(x) __tg_complex(__tg_kind(x), conj)(x)
#define cproj(x) __tg_complex(__tg_kind(x), cproj)(x)
#define creal(x) __tg_complex(__tg_kind(x), creal)(x)

#endif
