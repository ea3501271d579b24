// What the random programs share. Floats are small, so that no NaN arises.
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#define APART __attribute__((noipa))
#define PAGE 4096
#define KEEP(value) do { __auto_type kept = (value); digest(&kept, sizeof kept); } while (0)

static unsigned long state = 1, sum;

APART static unsigned long word(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 29;
}

APART static int below(int limit) { return (word() >> 33) % limit; }

// An integer that is often near the end of some type's range.
APART static long edge(void) {
    unsigned long power = (unsigned long)below(2) << (32 * below(2) + 30 + below(2));
    return (below(2) ? power : -power) + below(5) - 2;
}

APART static void digest(const void *bytes, unsigned long length) {
    while (length--) sum = sum * 1000003 + ((const unsigned char *)bytes)[length];
}

APART static void show(int number) {
    printf("%d %lx\n", number, sum);
    sum = 0;
}

APART static void fill_float(float *to, int count) { while (count--) to[count] = (below(2001) - 1000.5) / 999; }
APART static void fill_double(double *to, int count) { while (count--) to[count] = (below(2001) - 1000.5) / 999; }
APART static void fill_unsigned(unsigned *to, int count) { while (count--) to[count] = word(); }

// The end of two pages that have no neighbours.
APART static char *fenced(void) {
    char *pages = mmap(0, 4 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + PAGE, 2 * PAGE, PROT_READ | PROT_WRITE);
    return pages + 3 * PAGE;
}
