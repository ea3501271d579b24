/* Functions with `...` in Microsoft's convention. One compiler makes the callees, and another may make the callers. */
#include <cross-stdarg.h>
#include <stdio.h>

#define MICROSOFT __attribute__((ms_abi))

struct pair { int first, second; };
struct large { long values[3]; };
MICROSOFT double sum(const char *kinds, ...);
MICROSOFT struct large last(double a, int b, int c, int d, int count, ...);

#ifdef CALLEES
static double add(const char *kinds, ms_va_list list) {
    double total = 0;
    for (; *kinds; kinds++) {
        if (*kinds == 'i') total += __builtin_va_arg(list, int);
        if (*kinds == 'd') total += __builtin_va_arg(list, double);
        if (*kinds == 'p') total += __builtin_va_arg(list, struct pair).second;
        if (*kinds == 'l') total += __builtin_va_arg(list, struct large).values[2];
    }
    return total;
}

MICROSOFT double sum(const char *kinds, ...) {
    ms_va_list list, copy;
    __ms_va_start(list, kinds);
    __ms_va_copy(copy, list);
    double first = __builtin_va_arg(list, int), total = add(kinds, copy);
    __ms_va_end(list);
    __ms_va_end(copy);
    return first * 1000 + total;
}

MICROSOFT struct large last(double a, int b, int c, int d, int count, ...) {
    struct large result = {{a + b + c + d}};
    ms_va_list list;
    __ms_va_start(list, count);
    while (count--) result.values[1] = __builtin_va_arg(list, long);
    return result;
}
#endif

#ifdef CALLERS
int main(void) {
    struct large large = last(1, 2, 3, 4, 2, 50L, 60L);
    printf("%g %ld %ld", sum("idplid", 1, 2.5, (struct pair){0, 4}, (struct large){{0, 0, 8}}, 16, 32.0),
           large.values[0], large.values[1]);
}
#endif
