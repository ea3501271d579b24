/* Each loop gives what a copy of it does that a volatile counter keeps scalar. */
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 203 };
static float input[N + 8], table[2][2][N + 8], grid[2][16][16];
static int order[N];

#define SAME(name, ...) \
    __attribute__((noipa)) static float name(float *restrict a, float *restrict b, const float *c, unsigned n) { \
        float kept = c[0]; \
        unsigned where = 0; \
        for (unsigned i = 0; i < n; i++) { __VA_ARGS__; } \
        return where + copysignf(1, kept) / 4; \
    } \
    __attribute__((noipa)) static float name##_scalar(float *a, float *b, const float *c, unsigned n) { \
        float kept = c[0]; \
        unsigned where = 0; \
        for (volatile unsigned i = 0; i < n; i++) { __VA_ARGS__; } \
        return where + copysignf(1, kept) / 4; \
    }
#define LOOPS(X) \
    X(guarded, if (c[i] > 0) a[i] += b[i] / c[i]) \
    X(either, if (c[i] > 0) a[i] += b[i] * c[i]; else a[i] = b[i] * b[i] - c[i] / 3) \
    X(unsigned_index, a[i] = c[i + 3] + c[i + 1]) \
    X(delayed, a[i] = c[i] + kept; kept = c[i]) \
    X(reordered, a[i] *= c[i]; b[i] += a[i + 1ul]) \
    X(gathered, a[i] += c[order[i]] * b[i]) \
    X(scattered, a[order[i]] = b[i] * c[i] + c[i]) \
    X(greatest, if (c[i] > kept) { kept = c[i]; where = i; }) \
    X(least_zero, float x = c[i] * 0; if (x <= kept) { kept = x; where = i; }) \
    X(last, if (c[i] < -5) where = i)
LOOPS(SAME)

int main(void) {
    for (int i = 0; i < N; i++) input[i] = i == 70 ? NAN : (i * 37 + 9) % 13 - 6, order[i] = i * 7 % 50;
#define COMPARE(name, ...) \
    for (unsigned n = 0; n <= N; n += 29) { \
        for (int i = 0; i < 4 * N; i++) table[i & 1][i >> 1 & 1][i / 4] = i / 2 % 11; \
        float got = name(table[0][0], table[0][1], input, n); \
        if (got != name##_scalar(table[1][0], table[1][1], input, n) || memcmp(table[0], table[1], sizeof *table)) \
            printf(#name " differs at length %u\n", n); \
    }
    LOOPS(COMPARE)
    for (int i = 0; i < 16; i++)
        for (int j = 1; j < 16; j++) grid[0][j][i] = grid[0][j - 1][i] + i;
    for (int i = 0; i < 15; i++)
        for (int j = 1; j < 16; j++) grid[1][j][i] = grid[1][j - 1][i + 1] + 1;
    return grid[0][15][3] != 45 || grid[1][15][3] != 1;
}
