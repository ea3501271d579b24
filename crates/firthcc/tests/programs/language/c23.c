#define __STDC_WANT_IEC_60559_TYPES_EXT__
#include <float.h>
#include <stdckdint.h>
#include <stddef.h>
#include "check.h"

enum small : unsigned char { LAST = 255 };
constexpr int count = 1'0 + 0b11;
constexpr struct { int first; double second; } pair = { count, 0.5 };
struct point { int x, y; };
struct point { int x, y; };

static_assert(sizeof(enum small) == 1 && sizeof LAST == 1 && pair.first == 13);
HAS_TYPE(bool, true);
HAS_TYPE(nullptr_t, nullptr);
HAS_TYPE(unsigned char, u8'a');
static_assert(_Generic((typeof_unqual(const int) *)0, int *: 1, default: 0));

[[nodiscard]] static int third(int, int, [[maybe_unused]] int value) { return value; }

int main() {
    constexpr auto twice = 2 * count;
    int table[twice] = {}, varying[OPAQUE(3)] = {};
    auto text = "text";
    HAS_TYPE(char *, text);
    int *pointer = nullptr, sum;
    switch (third(0, 0, 26)) {
    case twice: int declared = 1; table[0] = declared; [[fallthrough]];
    default:
    }
    CHECK(sizeof table == 104 && table[0] == 1 && !table[25] && !varying[2] && pointer == nullptr && !(bool)nullptr);
    CHECK(ckd_add(&sum, 2147483647, 1) && (static struct point){ 1, 2 }.y == 2);
    static const union { float real; unsigned bits; } signalling = { FLT_SNAN };
    CHECK((signalling.bits & 0x7fc00000) == 0x7f800000 && __builtin_isnan(DBL_SNAN) && __builtin_isnan(LDBL_SNAN));
    CHECK(__builtin_isnan(FLT32_SNAN) && __builtin_isnan(FLT64X_SNAN) && sizeof FLT128_SNAN == 16);
}
