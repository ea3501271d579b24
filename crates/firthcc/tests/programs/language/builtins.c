#include <math.h>
#include <stdatomic.h>
#include "check.h"

#define BOTH(function, argument, result) (CHECK(function(argument) == (result)), CHECK(function(OPAQUE(argument)) == (result)))
#define CHECKED(op, a, b, type, overflows, wrapped) do { \
    type result; \
    CHECK(__builtin_##op##_overflow(OPAQUE(a), OPAQUE(b), &result) == overflows && result == (wrapped)); \
} while (0)

static void atomics(void) {
    _Atomic unsigned char small = 250;
    _Atomic double real = 1;
    int cells[3], plain = 6;
    int *_Atomic pointer = cells;
    _Atomic struct pair { short a, b; } pair = (struct pair){ 1, 2 };
    CHECK((small += 10) == 4 && small-- == 4 && (small *= 5) == 15 && (real /= 4) == 0.25 && ++pointer == cells + 1);
    struct pair expected = { 1, 3 };
    CHECK(!atomic_compare_exchange_strong(&pair, &expected, expected) && expected.b == 2);
    CHECK(atomic_exchange(&small, 1) == 15 && atomic_fetch_or(&small, 6) == 1 && atomic_load(&small) == 7);
    CHECK(__sync_val_compare_and_swap(&plain, 5, 0) == 6 && __sync_nand_and_fetch(&plain, 3) == ~2);
    _Static_assert(__atomic_always_lock_free(8, 0) && !__atomic_always_lock_free(3, 0), "");
}

/* Each byte within the size is seen, and none beyond it. */
#define SEES(size) \
    for (int at = 0; at < 20; at++) { \
        char left[20] = "abcdefghijklmnopqrs", right[20] = "abcdefghijklmnopqrs"; \
        right[at] ^= 0x80; \
        CHECK(!__builtin_memcmp(OPAQUE(&left[0]), right, size) == (at >= size)); \
    }

static void comparisons(void) {
    SEES(1) SEES(2) SEES(3) SEES(5) SEES(7) SEES(8) SEES(9) SEES(15) SEES(16) SEES(17)
    const char *text = OPAQUE(&"a"[0]);
    CHECK(__builtin_strlen(text) && !__builtin_strlen(text + 1));
    CHECK(__builtin_strcmp(text++, "") != 0 && __builtin_strcmp(text, "") == 0);
}

int main(void) {
    BOTH(__builtin_clz, 1u, 31);
    BOTH(__builtin_ctzll, 1ull << 40, 40);
    BOTH(__builtin_clrsb, -1, 31);
    BOTH(__builtin_clrsbl, 5L, 60);
    BOTH(__builtin_ffs, 0, 0);
    BOTH(__builtin_ffsl, 8L, 4);
    BOTH(__builtin_parity, 7u, 1);
    BOTH(__builtin_bswap16, 0x1234, 0x3412);
    BOTH(__builtin_isinf_sign, -HUGE_VALL, -1);
    BOTH(!!signbit, -0.0L, 1);
    BOTH(fpclassify, 1e-40f, FP_SUBNORMAL);
    BOTH(fpclassify, NAN, FP_NAN);
    CHECK(isunordered(OPAQUE(NAN), 1) && !islessgreater(OPAQUE(1.0), 1) && __builtin_sqrt(OPAQUE(9.0)) == 3);
    CHECK(floor(OPAQUE(-16777215.0f / 2)) == -8388608 && sizeof floor(OPAQUE(1.0f)) == 8);
    CHECKED(add, 2147483647, 1, int, 1, -2147483647 - 1);
    CHECKED(add, -1, 1ul, unsigned char, 0, 0);
    CHECKED(sub, 0u, 128u, signed char, 0, -128);
    CHECKED(sub, 0, 1, unsigned long, 1, -1ul);
    CHECKED(mul, -1ul, -1ul, unsigned __int128, 0, ((unsigned __int128)-2 << 64) + 1);
    CHECKED(mul, 1ul << 63, -1, long, 0, -0x7fffffffffffffff - 1);
    CHECKED(mul, 0, -5, unsigned, 0, 0);
    struct { char first[4], second[6]; int last; } object;
    CHECK(__builtin_object_size(object.second + 1, 0) == 11 && __builtin_object_size(object.second + 1, 1) == 5);
    int unknown = OPAQUE(1);
    CHECK(__builtin_constant_p(unknown && 0) && __builtin_constant_p(unknown || 1 ? 3 : unknown));
    CHECK(__builtin_constant_p(1 + 2) && !__builtin_constant_p(OPAQUE(1)) && __builtin_choose_expr(0, "", 5) == 5);
    CHECK(!__builtin_memcmp(OPAQUE(&"abcd"[0]), "abcd", 4) && __builtin_memcmp(OPAQUE(&"abcd"[0]), "abdc", 4) < 0);
    comparisons();
    atomics();
}
