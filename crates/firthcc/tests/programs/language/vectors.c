#include "check.h"

/* Sizes below, at and above that of a register. */
#define EXERCISE(lane) do { \
    typedef lane vector __attribute__((vector_size(4 * sizeof(lane)))); \
    vector a = { 1, OPAQUE(2), 3, 4 }, b = { 8, 6 }; \
    b[OPAQUE(2)] = 3, b[3] = 2; \
    vector c = (a + b) * 2 - 1; \
    CHECK(c[0] == 17 && c[3] == 11 && (b / a)[1] == 3 && (-a)[OPAQUE(2)] == -3); \
    __auto_type less = a < b; \
    CHECK(less[0] == -1 && less[2] == 0 && (a += b)[1] == 8); \
    CHECK(__builtin_shuffle(a, b, less & 7)[0] == 2 && __builtin_shufflevector(a, b, 4, 0, 7, 1)[2] == 2); \
    typedef int integers __attribute__((vector_size(16))); \
    CHECK(__builtin_convertvector(b, integers)[1] == 6); \
} while (0)

typedef unsigned char bytes __attribute__((vector_size(8)));
static bytes fixed = { 1, 2, 255 };

int main(void) {
    EXERCISE(signed char);
    EXERCISE(short);
    EXERCISE(int);
    EXERCISE(float);
    EXERCISE(double);
    CHECK((long)fixed == 0xff0201 && (long)(fixed << 1) == 0xfe0402 && ((bytes)0x100L)[1] == 1 && (~fixed)[2] == 0);
}
