/* Common ways of writing things, for which the compiler has a shortcut. A `volatile` keeps it from the reference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Recursion whose result is only added to, or multiplied. */
APART int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
APART unsigned factorial(unsigned n) { return n ? n * factorial(n - 1) : 1; }
APART int mixed(int n) { return n == 0 ? 3 : n % 3 == 0 ? mixed(n - 1) : n % 3 == 1 ? 2 * mixed(n - 1) : n + mixed(n - 1); }
APART int twice(int n) { int below = n ? twice(n - 1) : 1; return below + below; }
APART int alternating(int n) { return n ? n - alternating(n - 1) : 0; }

static int visits[8], visited;
static void visit(int depth) {
    if (depth == 0) return;
    visit(depth - 1), visits[visited++] = depth, visit(depth - 1);
}

static void recursion(void) {
    CHECK(fibonacci(20) == 6765 && factorial(13) == 1932053504u);
    CHECK(mixed(8) == 50 && twice(4) == 32 && alternating(5) == 3);
    visit(3);
    CHECK(visited == 7 && memcmp(visits, (int[]){1, 2, 1, 3, 1, 2, 1}, 7 * sizeof(int)) == 0);
}

APART int middle(int a, int b, int c) { return MAX(MIN(a, b), MIN(MAX(a, b), c)); }
APART double lesser(double a, double b) { return MIN(a, b); }
APART int lesser_and_step(int **at) { return MIN(*(*at)++, 5); }
APART int either_plus(int which, const int *p) { return which ? *p + 1 : *p * 3; }

static void extremes(void) {
    CHECK(middle(1, 2, 3) == 2 && middle(3, -1, 2) == 2 && middle(2, 3, 1) == 2);
    CHECK(lesser(NAN, 1) == 1 && isnan(lesser(1, NAN)) && signbit(lesser(0.0, -0.0)));
    int numbers[] = {1, 9}, *at = numbers;
    CHECK(lesser_and_step(&at) == 9 && at == numbers + 2);
    CHECK(either_plus(1, numbers + 1) == 10 && either_plus(0, numbers + 1) == 27);
}

/* A flag ends the loop. In the second, the test compares what one iteration read with what the next does. */
APART int find(const int *items, int count, int wanted) {
    int index = 0, found = 0;
    for (; index < count && !found; index++) if (items[index] == wanted) found = 1;
    return found ? index : -index;
}

APART int first_repeat(const int *items) {
    int index = 0, before = -1, now;
    while ((now = items[index]) != before) before = now, index++;
    return index;
}

APART int remainders(int count, int start) {
    int rising = 0, any = 0;
    for (int i = 0, j = start; i < count; i++, j++) rising += i % 8 + i / 7, any += j % 8 + j / 7;
    return rising * 1000 + any;
}

static void loops(void) {
    int items[] = {4, 5, 6, 6, 7};
    CHECK(find(items, 5, 6) == 3 && find(items, 5, 7) == 5 && find(items, 5, 8) == -5 && find(items, 0, 4) == 0);
    CHECK(first_repeat(items) == 3);
    CHECK(remainders(10, -9) == 32000 - 32);
}

/* Sums of narrow values, which are used after their loops. */
static unsigned char bytes[200];
static short words[200];

#define SUM(name, type, term)                                       \
    APART type name(int count) {                                    \
        type sum = 7;                                               \
        for (int i = 0; i < count; i++) sum += term;                \
        return sum * 3 + 1;                                         \
    }                                                               \
    static void check_##name(void) {                                \
        volatile type sum = 7;                                      \
        for (int i = 0; i < 100; sum += term, i++) CHECK(name(i) == sum * 3 + 1); \
    }

SUM(distances, int, abs(bytes[i] - bytes[i + 99]))
SUM(signed_distances, int, abs((signed char)bytes[i] - (signed char)bytes[i + 99]))
SUM(byte_sum, long, bytes[i])
SUM(matches, int, bytes[i] == 255)
SUM(products, unsigned, words[i] * words[i + 1])
SUM(unsigned_products, unsigned, (unsigned)(unsigned short)words[i] * bytes[i])
SUM(squares, int, (bytes[i] - bytes[i + 7]) * (bytes[i] - bytes[i + 7]))

/* The second loop starts from the first one's total, and takes it in. */
APART unsigned chained(int count) {
    unsigned first = 0;
    for (int i = 0; i < count; i++) first += bytes[i];
    unsigned second = first + 1;
    for (int i = 0; i < count; i++) second += words[i] ^ first;
    return second;
}

static void sums(void) {
    for (int i = 0; i < 200; i++) bytes[i] = i % 5 ? i * i * 7 : 255, words[i] = i % 9 < 3 ? -32768 : i * 977;
    check_distances(), check_signed_distances(), check_byte_sum(), check_matches();
    check_products(), check_unsigned_products(), check_squares();
    volatile unsigned first = 0, second;
    for (int i = 0; i < 64; i++) first += bytes[i];
    second = first + 1;
    for (int i = 0; i < 64; i++) second += words[i] ^ first;
    CHECK(chained(64) == second);
}

/* The fields share their word with other members, whose bytes a store must leave alone. */
struct shared { char before; unsigned low : 5, high : 9; char after; unsigned long wide : 20, wider : 37; int : 0, last : 3; };
APART void set_fields(struct shared *fields, int value) {
    fields->low = value, fields->high = value, fields->wide = value, fields->wider = value, fields->last = value;
}

typedef struct { float x, y, z; } point;
static point scaled(point p, float by) { return (point){p.x * by, p.y * by, p.z * by}; }
APART point turned(point p) { return (point){p.y, p.x, p.z}; }
APART point with_x(point p, float x) { p.x = x; return p; }
APART point with_y(point p, float y) { p.y = y; return p; }
APART float height(const point *p) { return turned(scaled(*p, 2)).x; }
APART double square(double x) { return pow(x, 2); }

static void records(void) {
    struct shared fields = {.before = 1, .after = 2};
    set_fields(&fields, -3);
    CHECK(fields.before == 1 && fields.after == 2 && fields.low == 29 && fields.high == 509 && fields.last == -3);
    CHECK(fields.wide == (1 << 20) - 3 && fields.wider == (1L << 37) - 3);
    point p = turned((point){1, 2, 3});
    CHECK(p.x == 2 && p.y == 1 && p.z == 3 && height(&p) == 2 && square(-1.5) == 2.25);
    CHECK(with_x(p, 7).x == 7 && with_x(p, 7).y == 1 && with_y(p, 8).x == 2 && with_y(p, 8).y == 8);
}

int main(void) { recursion(), extremes(), loops(), sums(), records(); }
