/* Rare ways to write things, each of which means what it does to GCC. */
#include <tgmath.h>
#include "check.h"

/* Within its list, a constant beyond `int` has the type in which it was computed. */
enum { WIDE = 0x80000000L, NEGATED = -WIDE };
enum { HIGH = 1ULL << 32, IS_SIGNED = HIGH > -1 };
_Static_assert(NEGATED < 0 && !IS_SIGNED, L"a message may be wide");

#pragma pack(push, 0x2)
struct packed_by_two { char c; int i; };
#pragma pack(pop, never_pushed)
struct unpacked { char c; int *__attribute__((packed)) p; __attribute__((aligned(32))) struct { int i; }; };
_Static_assert(sizeof(struct packed_by_two) == 6 && sizeof(struct unpacked) == 24, "");
_Static_assert(__builtin_offsetof(struct { struct packed_by_two all[2]; }, all->i) == 2, "");

/* Giving one member of a union a value discards the other's, however either is reached. */
union text { char first, all[8]; };
static union text elided[] = { [0].all = "1234567", [0] = 5 };
static union text same[] = { [0 ... 1].all = "1234567", [1].all[0] = 5 };
static union text other[] = { [0 ... 1].all = "1234567", [1].first = 5 };
static union text braced[] = { [0 ... 1] = { .all = "1234567" }, [1].all[0] = 5 };

static int *const changing = (int[]){ 1 };
static __int128 widened = (__int128)(char *)-1;
static double imaginary = __builtin_cimag(1.0 + 2.0i);
char *strchr();

int main(void) {
    CHECK(elided[0].all[2] == 0 && same[1].all[2] == '3' && other[1].all[2] == 0 && braced[1].all[2] == '3');
    CHECK(widened == -1 && imaginary == 2 && *strchr("ab", 'b') == 'b');

    int copy, effects = 0;
    *changing = 5;
    __asm__("" : "=r"(copy) : "0"(*changing));
    CHECK(copy == 5 && __atomic_load_4((void *)&copy, __ATOMIC_RELAXED) == 5);
    CHECK(__atomic_is_lock_free(4, (effects++, &copy)) && effects == 1);

    /* The prototype gives the type of the result, whatever the argument points to. */
    unsigned sum;
    CHECK(!__builtin_sadd_overflow(OPAQUE(-1), 0, &sum) && !__builtin_sadd_overflow(OPAQUE(1), 2, (void *)&sum));
    CHECK(sum == 3 && __builtin_isinff(OPAQUE(1e300)) && !__builtin_isinf(OPAQUE(1e300)));

    struct { unsigned few : 3; } bits = { 0 };
    CHECK(({ bits.few; }) - 1 < 0 && __builtin_add_overflow_p(7, 1, bits.few));
    CHECK(__builtin_powi(OPAQUE(2.0), OPAQUE(3)) == 8 && __builtin_clzimax(OPAQUE(1)) == 63);
    CHECK(__builtin_ia32_rdtsc() != 0);
    CHECK(sqrt(OPAQUE(2.0f128)) != sqrt(OPAQUE(2.0L)) && cimag(sqrt((_Complex _Float64)-4)) == 2);
    for (_Static_assert(1, "");;) break;
}
