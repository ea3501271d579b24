#include "check.h"

enum { FIRST, SECOND };

static int scoped_enumeration(void) {
    if (sizeof(enum { SECOND, FIRST }) != sizeof(int)) return FIRST;
    return SECOND;
}

/* The attribute belongs to the function that the result points to. */
__attribute__((noinline)) static void (__attribute__((noreturn)) *handler(void))(int) { return 0; }

/* ISO C leaves this name to programs. */
int ffs(int value) { return value + 100; }

static struct pair { int a, b; } kept, given = { 1, 2 }, ranged[3] = { [0 ... 1] = 1, 2, 3 };
static struct { struct {} hollow; int after; } skipped = { 1 };
_Static_assert(sizeof(struct { char c; int (__attribute__((aligned(16))) *to_aligned); }) == 16, "");

static int spoil(void) { return kept.a = 9; }
static int first_of(struct pair pair, int ignored) { return pair.a; }

int main(void) {
    int *volatile null = 0, cell = 1, expected = 1, evaluated = 0;
    int *nothing = null;
    CHECK(scoped_enumeration() == 1 && handler() == 0 && ffs(1) == 101);
    CHECK(__atomic_compare_exchange_n(&cell, &expected, 2, (evaluated++, 0), __ATOMIC_RELEASE, __ATOMIC_ACQUIRE));
    CHECK(cell == 2 && evaluated == 1);
    CHECK(first_of(kept = given, spoil()) == 1);
    CHECK(ranged[0].a == 1 && ranged[0].b == 0 && ranged[1].b == 2 && ranged[2].a == 3 && skipped.after == 0);
    void *buffer[5];
    __builtin_setjmp(buffer);
    __builtin_unwind_init();
    CHECK(!__builtin_constant_p(*nothing));
    struct { int a; struct { int b; union { int c; struct { int d; }; }; }; } nested = { 1, { .d = 4, .b = 2 } };
    CHECK(nested.a == 1 && nested.b == 2 && nested.c == 4);
    CHECK((struct { struct { int last; } }){ 5 }.last == 5);
}
