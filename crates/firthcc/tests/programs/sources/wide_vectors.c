/* Prints a hash of what operations on GNU C's vectors of 32 bytes give. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define VECTOR(lane, bytes) lane __attribute__((vector_size(bytes)))
typedef VECTOR(unsigned char, 32) bytes32;
typedef VECTOR(unsigned char, 16) bytes16;
typedef VECTOR(short, 32) shorts16;
typedef VECTOR(short, 16) shorts8;
typedef VECTOR(int, 32) ints8;
typedef VECTOR(unsigned, 32) unsigneds8;
typedef VECTOR(int, 16) ints4;
typedef VECTOR(unsigned long, 32) longs4;
typedef VECTOR(float, 32) floats8;
typedef VECTOR(float, 16) floats4;
typedef VECTOR(double, 32) doubles4;

static unsigned long state = 1;
static unsigned next(void) { return (state = state * 6364136223846793005 + 1442695040888963407) >> 33; }

__attribute__((noinline)) static void show(const char *what, const void *value, int size) {
    unsigned long hash = 0;
    for (int i = 0; i < size; i++) hash = hash * 1000003 + ((const unsigned char *)value)[i];
    printf("%s %lx\n", what, hash);
}
#define SHOW(...) ({ __auto_type value = (__VA_ARGS__); show(#__VA_ARGS__, &value, sizeof value); })

static const unsigneds8 table[2] = {{1, 2, 3, 4, 5, 6, 7, 8}, {9, 9, 9, 9, 0, 0, 0, 1}};

/* More values than registers live across a call, and round a loop. */
__attribute__((noinline)) static unsigneds8 stir(unsigneds8 x, int rounds, ...) {
    va_list list;
    va_start(list, rounds);
    unsigneds8 a = va_arg(list, unsigneds8), b = x + table[0], c = x ^ table[1];
    va_end(list);
    while (rounds--) {
        unsigneds8 first = a;
        a = b * c + next(), b = c << 3 | c >> 29, c = rounds & 1 ? first : ~first & b;
    }
    return a - b - c;
}

int main(void) {
    for (int round = 0; round < 4; round++) {
        bytes32 b, c;
        for (int i = 0; i < 32; i++) b[i] = next(), c[i] = next();
        shorts16 s = (shorts16)b;
        ints8 i = (ints8)b, j = (ints8)c;
        unsigneds8 u = (unsigneds8)b;
        floats8 f = __builtin_convertvector(i >> 9, floats8), g = __builtin_convertvector(u, floats8);
        ints4 low = __builtin_shufflevector(i, i, 0, 1, 2, 3), mixed = __builtin_shufflevector(i, j, 7, 8, 2, 13);
        doubles4 d = __builtin_convertvector(low, doubles4) / 3;

        SHOW(b + c), SHOW(b * c), SHOW(b < c), SHOW(b >> 3), SHOW(s >= (shorts16)c), SHOW(u / 7), SHOW(i % (j >> 20 | 1));
        SHOW(u << (u & 31)), SHOW((longs4)b * (longs4)c), SHOW(-f * g + 1.5f), SHOW(f < g - 1e9f), SHOW(d * d - d);
        SHOW(low), SHOW(mixed), SHOW(__builtin_shufflevector(low, mixed, 0, 1, 2, 3, 7, 2, 5, 0));
        SHOW(__builtin_shuffle(i, j)), SHOW(__builtin_shuffle(f, g, (ints8){0, 8, 1, 9, 2, 10, 3, 27}));
        SHOW(__builtin_shufflevector(s, (shorts16)c, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31));
        SHOW(__builtin_convertvector(s, bytes16)), SHOW(__builtin_convertvector(i, shorts8));
        SHOW(__builtin_convertvector((bytes16)low, shorts16)), SHOW(__builtin_convertvector((shorts8)low, ints8));
        SHOW(__builtin_convertvector(d, floats4)), SHOW(__builtin_convertvector(d, ints4));
        SHOW(__builtin_convertvector(f, ints8)), SHOW(__builtin_convertvector(u, ints8));
        SHOW((ints8){1, i[5], 3, 4, round, 6, j[round]}), SHOW((floats8){f[6], f[6], f[6], f[6], f[6], f[6], f[6], f[6]});
        SHOW(f[1] < f[4] ? g[0] : g[7]), SHOW(d[1] <= d[2] ? d[0] : d[3]);
        SHOW(stir(u, 5, (unsigneds8)c));
        union { ints8 whole; ints4 half[2]; int lane[8]; } both = {i};
        both.half[1] = low, both.lane[2]++;
        SHOW(both.whole);
    }
}
