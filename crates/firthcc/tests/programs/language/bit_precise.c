/* `_BitInt`: no promotion, wrapping at its own width, and the bits that it leaves unused. */
#include "check.h"

typedef unsigned _BitInt(4) u4;
typedef _BitInt(7) s7;
typedef unsigned _BitInt(100) u100;

static const u4 table[] = {17, -1, (u4)9 + (u4)9};
static struct { u4 low : 3; s7 high : 5; } fields;
APART static u100 square(u100 value) { return value * value; }
APART static int name(u4 value) { switch (value) { case 3: return 1; case 15: return 2; } return 0; }

int main(void) {
    u4 nine = OPAQUE((u4)9);
    s7 small = OPAQUE((s7)-60);
    HAS_TYPE(u4, nine + nine);
    HAS_TYPE(s7, nine + small);
    HAS_TYPE(int, nine + (char)1);
    HAS_TYPE(unsigned, 1 + (unsigned _BitInt(32))1);
    HAS_TYPE(long, 1L + (_BitInt(64))1);
    HAS_TYPE(_BitInt(33), 1u + (_BitInt(33))1);
    HAS_TYPE(_BitInt(3), 3wb);
    HAS_TYPE(unsigned _BitInt(1), 0uwb);
    HAS_TYPE(unsigned _BitInt(65), 0x10000000000000000uwb);
    _Static_assert(_Generic(nine, u4: 1, unsigned char: 0) && !__builtin_types_compatible_p(_BitInt(32), int), "");
    _Static_assert(sizeof(s7) == 1 && sizeof(_BitInt(17)) == 4 && sizeof(u100) == 16 && _Alignof(u100) == 8, "");

    CHECK(table[0] == 1 && table[1] == 15 && table[2] == 2);
    CHECK(nine + nine == 2 && nine + 9 == 18 && -nine == 7 && ~nine == 6 && nine << 1 == 2 && nine * nine == 1);
    CHECK(small / (s7)7 == -8 && small % (s7)7 == -4 && small >> 2 == -15 && small < nine && (s7)OPAQUE(100) == -28);
    CHECK((double)small == -60 && (s7)OPAQUE(-3.5) == -3 && (float)nine == 9 && name(nine + nine + (u4)1) == 1);
    nine += 6;
    CHECK(name(nine) == 2 && ++nine == 0 && nine-- == 0 && nine == 15);
    fields.low = nine, fields.high = small;
    CHECK(fields.low == 7 && fields.high == 4 && fields.low + nine == 6);
    CHECK(square(((u100)1 << 50) + 1) == ((u100)1 << 51) + 1 && OPAQUE((u100)0) - 1 == 0xfffffffffffffffffffffffffuwb);
    CHECK(__builtin_add_overflow(OPAQUE(60), 4, &small) && small == -64 && !__builtin_mul_overflow(OPAQUE(3), 5, &nine));

#ifdef __FIRTH__
    _Atomic u4 shared = 15;
    shared += 2;
    CHECK(shared == 1);
    __builtin_memset(&nine, OPAQUE(0xf3), 1), __builtin_memset(&small, OPAQUE(0x7f), 1);
    CHECK(nine == 3 && small == -1);
#endif
}
