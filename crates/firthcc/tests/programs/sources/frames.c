/* Frames of every shape. Each check returns zero. */
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define OPAQUE __attribute__((noipa))

struct pair { long first, second; };
struct large { _Alignas(64) long words[50]; };

OPAQUE static long sum_of_nine(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i;
}

/* Keeps an object in memory. */
OPAQUE static void keep(void *object) {}

OPAQUE static int misaligned(void *address, uintptr_t align) { return (uintptr_t)address % align != 0; }

OPAQUE static int aligned_and_dynamic(int size, long b, long c, long d, long e, long f, long on_stack)
{
    _Alignas(128) char aligned[40];
    char *dynamic = alloca(size);
    memset(dynamic, 1, size);
    memset(aligned, 2, sizeof aligned);
    long sum = sum_of_nine(b, c, d, e, f, on_stack, dynamic[0], dynamic[size - 1], aligned[39]);
    return misaligned(aligned, 128) || misaligned(dynamic, 16) || sum != 124 || dynamic[0] != 1;
}

OPAQUE static int many_pages(int index)
{
    volatile char pages[100000];
    char variable[index];
    pages[index] = 3;
    variable[index - 1] = 4;
    keep(variable);
    return pages[index] + variable[index - 1] - 7;
}

OPAQUE static int takes_large(int before, struct large large, int after)
{
    return misaligned(&large, 64) || before + large.words[49] + after != 6;
}

/* The pair does not fit the one register that is left, which goes to the argument after it. */
OPAQUE static long overflowing(int a, int b, int c, int d, int e, struct pair pair, int last, int on_stack)
{
    return a + b + c + d + e + 10 * pair.first + 100 * pair.second + 1000 * last + 10000 * on_stack;
}

OPAQUE static long count_down(long n, long b, long c, long d, long e, long f, long g, long h)
{
    if (n == 0)
        return g - h;
    __attribute__((musttail)) return count_down(n - 1, b, c, d, e, f, h, g);
}

OPAQUE static double sum_of_list(int count, ...)
{
    va_list list;
    double sum = 0;
    va_start(list, count);
    while (count--)
        sum += va_arg(list, double) * va_arg(list, struct pair).second;
    va_end(list);
    return sum;
}

static jmp_buf landing;

OPAQUE static void leap(long a) { longjmp(landing, sum_of_nine(a, 0, 0, 0, 0, 0, 0, 0, 0)); }

OPAQUE static int survives_a_leap(long kept)
{
    long derived = kept * 3;
    if (setjmp(landing) == 0)
        leap(1);
    return derived != 21 || kept != 7;
}

OPAQUE static int shares_slots(int which)
{
    char outer[64];
    memset(outer, 5, sizeof outer);
    for (int round = 0; round < 2; round++) {
        if (round == which) {
            char first[200];
            keep(memset(first, 6, sizeof first));
        } else {
            long second[20];
            keep(memset(second, 7, sizeof second));
        }
    }
    keep(outer);
    return outer[0] != 5 || outer[63] != 5;
}

int main(void)
{
    struct pair two = {1, 2};
    struct large large = {{[49] = 2}};
    printf("%d", aligned_and_dynamic(1000, 1, 2, 3, 4, 5, 6));
    printf("%d", many_pages(70000));
    printf("%d", takes_large(1, large, 3));
    printf("%d", overflowing(1, 1, 1, 1, 1, two, 3, 4) != 43215);
    printf("%d", count_down(10000001, 0, 0, 0, 0, 0, 1, 5) != 4);
    printf("%d", sum_of_list(4, 1.0, two, 2.0, two, 3.0, two, 4.0, two) != 20);
    printf("%d", survives_a_leap(7));
    printf("%d\n", shares_slots(1));
}
