#include "check.h"

/* The constant folder and the generated code must agree on each result. */
#define BOTH(a, op, b, result) (CHECK(((a) op (b)) == (result)), CHECK((OPAQUE(a) op OPAQUE(b)) == (result)))
#define CAST(type, a, result) (CHECK((type)(a) == (result)), CHECK((type)OPAQUE(a) == (result)))

HAS_TYPE(int, 2147483647);
HAS_TYPE(long, 2147483648);
HAS_TYPE(unsigned, 0x80000000);
HAS_TYPE(unsigned long long, 1uLL);
HAS_TYPE(long, 1u + 1L);
HAS_TYPE(unsigned long long, 1ul + 1LL);
HAS_TYPE(int, (char)1 << 1L);
HAS_TYPE(float, 1LL + 1.0f);
HAS_TYPE(_Float64, 1.0 + 1.0f64);
HAS_TYPE(int, 'a');

static int calls;
static int bump(int *target) { *target += 10; return ++calls; }

int main(void) {
    BOTH(-7, /, 2, -3);
    BOTH(-7, %, 2, -1);
    BOTH(-7, /, 2u, 2147483644u);
    BOTH(-1, <, 1u, 0);
    BOTH(-1L, <, 1u, 1);
    BOTH(-16, >>, 2, -4);
    BOTH((unsigned char)200, +, (unsigned char)100, 300);
    BOTH((__int128)1 << 100, /, (__int128)1 << 36, (__int128)1 << 64);
    BOTH((unsigned __int128)-1, >>, 127, 1);
    BOTH(1.0L, +, 0x1p-63L, 0x1.0000000000000002p0L);
    BOTH(1.0f128, +, 0x1p-112f128, 0x1.0000000000000000000000000001p0f128);
    BOTH(__builtin_nan(""), <=, 1.0, 0);
    BOTH(__builtin_nan(""), !=, __builtin_nan(""), 1);
    CAST(_Bool, 0.25, 1);
    CAST(_Bool, 256, 1);
    CAST(signed char, 200, -56);
    CAST(unsigned char, 200.9, 200);
    CAST(unsigned long, 1e19, 10000000000000000000ul);
    CAST(double, 18446744073709551615ul, 0x1p64);
    CAST(float, 16777217, 16777216.0f);
    CAST(long double, 4294967295u, 4294967295.0L);

    unsigned char small = 255;
    CHECK(small++ == 255 && small == 0 && --small == 255);
    _Bool flag = 0;
    CHECK(flag-- == 0 && flag == 1 && ++flag == 1);
    int whole = 7;
    CHECK((whole *= 0.5) == 3);
    whole += bump(&whole);
    CHECK(whole == 14);
    CHECK((bump(&whole) ?: 99) == 2 && calls == 2);
    CHECK((0 && bump(&whole)) + (1 || bump(&whole)) == 1 && calls == 2);

    struct { char bytes[12]; } rows[4], *row = rows + OPAQUE(3);
    CHECK(row - rows == 3 && (char *)(row - 2u) == (char *)rows + 12 && &2[rows] == row - 1);
    CHECK('\377' == -1 && 'ab' == 0x6162 && L'\xffff' == 65535 && u'é' == 233 && U'\U0001F600' == 0x1F600);
    CHECK(sizeof u"a\U0001F600" == 8 && sizeof "é" == 3 && ("a" L"é")[1] == 233 && "\1234"[1] == '4');
}
