/* Calls of every shape within the scope of a cleanup. `maybe_throw` throws when its turn comes. */
#include <stdio.h>

struct pair { long first, second; };
struct large { long words[6]; };
int maybe_throw(void);

static void show(long *value) { printf("%ld ", *value); }
#define GUARD(name, value) __attribute__((cleanup(show))) long name = value
#define APART __attribute__((noipa)) static

APART struct pair pair(long n) { return (struct pair){n + maybe_throw(), 2}; }
APART struct large large(struct large given) { given.words[5] += maybe_throw(); return given; }
APART __int128 wide(long n) { return (__int128)(n + maybe_throw()) << 64; }
APART _Complex long double extended(long n) { return n + maybe_throw(); }
APART double many(int a, int b, int c, int d, int e, int f, int g, double h) { return a + g + h + maybe_throw(); }
static inline __attribute__((always_inline)) long inlined(long n) { GUARD(own, -n); return maybe_throw() + pair(n).first; }

long run(long seed, int (*indirect)(void)) {
    GUARD(total, seed);
    for (int round = 0; round < 2; round++) {
        char grown[seed + round];
        GUARD(step, total * 3);
        total += pair(step).second;
        step += large((struct large){{[5] = total}}).words[5];
        total += wide(step) >> 64;
        step += extended(total);
        total += many(1, 2, 3, 4, 5, 6, round, 0.5);
        step += inlined(total) + sizeof grown;
        total += indirect();
    }
    return total;
}
