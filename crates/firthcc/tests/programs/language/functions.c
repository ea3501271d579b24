#include <stdarg.h>
#include "check.h"

struct mixed { char c; double d; };
struct large { long values[5]; };

__attribute__((noinline)) static struct large rotate(struct large from) {
    struct large to;
    for (int i = 0; i < 5; i++) to.values[i] = from.values[(i + 1) % 5], from.values[(i + 1) % 5] = 0;
    return to;
}

__attribute__((noinline)) static struct large reversed(const struct large *from) {
    return (struct large){ { from->values[4], 0, 0, 0, from->values[0] } };
}

/* The second time, the initializer reads the very object that it sets. */
static long reinitialized(struct large *from) {
    int rounds = 0;
again:;
    struct large result = reversed(from);
    from = &result;
    if (++rounds < 2) goto again;
    return result.values[0] * 10 + result.values[4];
}

static double sum(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    double total = va_arg(copy, int);
    va_arg(list, int);
    while (count--) total += va_arg(list, struct mixed).d + va_arg(list, long double);
    va_end(list);
    return total;
}

double old_style(narrow, single) char narrow; float single; { return narrow + single; }

typedef union { int *integer; char *text; } __attribute__((transparent_union)) either;
static int first_byte(either pointer) { return *pointer.text; }

extern inline __attribute__((gnu_inline, always_inline)) int forward(char *to, ...) {
    return __builtin_sprintf(to, "%d:%s:%.1f", __builtin_va_arg_pack_len(), __builtin_va_arg_pack());
}

inline int doubled(int value) { return 2 * value; }
extern int doubled(int);

extern inline __attribute__((gnu_inline, always_inline)) long room(char *fixed, char *moved) {
    moved++;
    return __builtin_object_size(moved, 0) == -1ul ? __builtin_object_size(fixed + 1, 1) : 0;
}

typedef float real;
static double old_style_real(x) real x; { return x; }

static int started;
__attribute__((constructor(200))) static void second(void) { started = started * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { started = 1; }
int twin(int) __attribute__((alias("doubled")));
int absent(void) __attribute__((weak));
static inline int never_lowered(void) { extern int undefined(void); return undefined(); }

int main(void) {
    struct large large = { { 1, 2, 3, 4, 5 } }, same = large;
    large = rotate(rotate(large));
    CHECK(large.values[0] == 3 && rotate(same).values[4] == 1 && same.values[1] == 2);
    struct large fresh = reversed(&same);
    CHECK(fresh.values[4] == 1 && reinitialized(&fresh) == 51);
    CHECK((OPAQUE(0) ? large : same).values[0] == 1);
    CHECK(sum(2, (char)1, (struct mixed){ 0, 2 }, 3.0L, (struct mixed){ 0, 4 }, 5.0L) == 15);
    CHECK(old_style(257, 0.5) == 1.5 && first_byte("a") == 'a');
    char text[16];
    CHECK(forward(text, "x", 2.5f) == 7 && !__builtin_strcmp(text, "2:x:2.5"));
    CHECK(forward(text, "x", OPAQUE((real)3.5)) == 7 && !__builtin_strcmp(text, "2:x:3.5"));
    CHECK(old_style_real(1.5) == 1.5 && old_style_real((real)2.5) == 2.5);
    CHECK(room(text + 2, OPAQUE(&text[0])) == 13 && room(OPAQUE(&text[0]), OPAQUE(&text[0])) == -1);
    CHECK(OPAQUE(doubled)(2) == 4 && twin(3) == 6 && !absent && started == 12);
    CHECK(!__builtin_strcmp(__func__, "main") && (**doubled)(1) == 2);
}
