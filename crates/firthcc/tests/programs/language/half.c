/* `_Float16`: its conversions, and the excess precision of its operations. */
#include "check.h"

static const _Float16 table[] = {1.5, -2, 0.1f16, 65504, 1e5, 0x1p-24};
static unsigned short bits(_Float16 value) { return ((union { _Float16 value; unsigned short bits; }){value}).bits; }
APART static _Float16 sum(_Float16 a, int b, _Float16 c) { return a + b + c; }

APART static double variadic(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    double total = 0;
    while (count--) total += __builtin_va_arg(list, _Float16);
    __builtin_va_end(list);
    return total;
}

int main(void) {
    _Float16 one = OPAQUE(1.0f16), tiny = OPAQUE(0x1p-11f16), stored = one + tiny;
    HAS_TYPE(_Float16, one + tiny);
    HAS_TYPE(_Float16, -one * 2L);
    HAS_TYPE(float, one + 1.0f);
    _Static_assert(sizeof one == 2 && _Alignof(_Float16) == 2 && sizeof(_Complex _Float16) == 4, "");
    CHECK(bits(table[0]) == 0x3e00 && bits(table[1]) == 0xc000 && bits(table[2]) == 0x2e66);
    CHECK(bits(table[3]) == 0x7bff && bits(table[4]) == 0x7c00 && bits(table[5]) == 1);
    CHECK(table[3] == __FLT16_MAX__ && table[5] == __FLT16_DENORM_MIN__);

    CHECK(stored == one && one + tiny != one && (_Float16)(one + tiny) == one && (float)0.1f16 == 0.1f);
    CHECK(bits(one + tiny + tiny) == 0x3c01 && (double)(OPAQUE(1) ? one + tiny : one) == 0x1.002p0);
    CHECK(bits(OPAQUE(0x1.0020000001p0)) == 0x3c01 && bits(OPAQUE(0x1.002000000000001p0L)) == 0x3c01);
    CHECK(bits(OPAQUE(2049)) == 0x6800 && bits(OPAQUE(-1L << 40)) == 0xfc00 && (int)(one * 2.5f16) == 2);
    stored += 2, stored++, stored *= tiny;
    CHECK(stored == 0x1p-9 && sum(one, 3, 0.5) == 4.5);
    CHECK(variadic(10, one, one, one, one, one, one, one, one, one, tiny) == 9 + 0x1p-11);

    _Float16 zero = -(one - one), infinity = OPAQUE(__builtin_inff16()), nan = OPAQUE(__builtin_nanf16(""));
    CHECK(!zero && !(_Bool)zero && __builtin_signbit(zero) && nan && nan != nan && __builtin_isnan(nan));
    CHECK(__builtin_isinf(infinity) && __builtin_isnormal(tiny) && !__builtin_isnormal(OPAQUE(table[5] + (_Float16)0)));
    CHECK(__builtin_isless(-one, tiny) && !__builtin_isgreater(nan, one));

    _Complex _Float16 z = __builtin_complex(one, tiny);
    z *= z;
    CHECK(__real__ z == 1 && __imag__ z == 0x1p-10 && z && ~z != z);
}
