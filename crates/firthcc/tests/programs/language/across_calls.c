// What callers may assume of their callees, and checks at build time that rely on it.
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static int events;
static CALLED _Bool refuse(void) { events++; return 0; }
static CALLED int low_bits(int x) { events++; return x & 7; }
static inline _Bool has_one_bit(unsigned long v) { return v != 0 && (v & (v - 1)) == 0; }
int other_user(unsigned long v) { return has_one_bit(v); }

// Nothing defines this function.
void must_vanish(void);

static CALLED void without_optimization(int features) {
    enum { BUILT_WITH = 0, WITH_SIMD = 4 };
    if (features++ & (BUILT_WITH & WITH_SIMD)) must_vanish();
    CHECK(features == 8);
}

#ifdef __OPTIMIZE__
static CALLED __attribute__((cold)) void in_cold_code(void) {
    if (!has_one_bit(8)) must_vanish();
}

CALLED void with_facts(int n) {
    if (refuse()) must_vanish();
    if (low_bits(n) > 7) must_vanish();
    for (int i = 0; i < n; i++) {
        if (i < 0) must_vanish();
        events++;
    }
    in_cold_code();
}

#define FLAG (on ? 0x100u : 0)
CALLED unsigned guarded(void *on, unsigned f) {
    events += on ? 1 : 2;
    if (__builtin_constant_p(FLAG) && (FLAG & 0xffff0000)) must_vanish();
    if (__builtin_constant_p(FLAG) && (FLAG & ~0x100u)) must_vanish();
    return f | FLAG;
}
#endif

static CALLED void set_volatile(volatile int *p) { *p = 5; }
static CALLED int *same(int *p) { events++; return p; }
static CALLED double root(double x) { return sqrt(x); }

static void memory(void) {
    int x = 1;
    set_volatile(&x);
    CHECK(x == 5);
    int y = 1, *alias = same(&y);
    y = 2;
    *alias = 3;
    CHECK(y == 3);
    char text[8] = "ab";
    char *end = stpcpy(text, events < 0 ? "x" : "cd");
    text[2] = 'e';
    *end = 'f';
    CHECK(text[0] == 'c' && text[2] == 'f');
    errno = 0;
    CHECK(isnan(root(-1 - events)) && errno == EDOM);
}

static int sign(int x) { return (x > 0) - (x < 0); }

static void short_strings(void) {
    int (*volatile reference)(const char *, const char *) = strcmp;
    srand(1);
    for (int round = 0; round < 2000; round++) {
        char text[4] = {0};
        for (int i = 0; i < 3; i++) text[i] = "\0-v\xe9"[rand() % 4];
#define AGREES(constant) \
    CHECK(sign(strcmp(text, constant)) == sign(reference(text, constant))); \
    CHECK(sign(strcmp(constant, text)) == sign(reference(constant, text)))
        AGREES("");
        AGREES("-");
        AGREES("-v");
        AGREES("\xe9-");
    }
}

int main(void) {
    without_optimization(7);
#ifdef __OPTIMIZE__
    with_facts(3);
    CHECK(events == 5 && guarded(&events, 1) == 0x101);
#endif
    memory();
    short_strings();
}
