#include "check.h"

/* Each function reads bytes that it has written under another type, in a way that GNU C allows. */
union pun { float real; unsigned bits; unsigned short halves[2]; struct { short low, high; } parts; };
typedef unsigned __attribute__((may_alias)) any_word;
struct inner { int first, second; };
struct outer { int tag; struct inner inner; };

APART unsigned member(union pun *a, union pun *b) { a->bits = 0; b->real = 1; return a->bits; }
APART int element(union pun *a, union pun *b, int i) { a->halves[i] = 0; b->real = 1; return a->halves[i]; }
APART int nested(union pun *a, union pun *b) { a->parts.high = 0; b->real = 1; return a->parts.high; }
APART unsigned attribute(any_word *word, float *real) { *word = 0; *real = 1; return *word; }
APART int bytes(struct inner *inner, char *byte) { inner->first = 0; *byte = 1; return inner->first; }
APART int paths(struct outer *outer, struct inner *inner, int *plain) {
    outer->inner.second = 0;
    inner->second++;
    ++*plain;
    return outer->inner.second;
}

/* Structures share the members of their common initial sequence, and a member may be reached by a plain pointer. */
struct base { int kind; void *next; unsigned count; };
struct derived { unsigned kind; struct base *next; int count; double more; };
APART int prefix(struct base *base, struct derived *derived) {
    base->next = 0, base->count = 0;
    derived->next = base, derived->count = 3;
    return base->count + (base->next == base);
}
struct text { char *start; };
APART int plain_pointer(struct text *text, char **start) { text->start = 0; *start = "a"; return text->start != 0; }

/* A store may give allocated memory a new type, so it stays after the earlier accesses of any type. */
void *calloc(unsigned long, unsigned long);
APART void in_loop(int *ints, float *reals, int n) { for (int i = 0; i < n; i++) *ints = i, reals[i & 1] = 2; }
APART void in_vectors(int *ints, float *reals, int n) { for (int i = 0; i < n; i++) ints[i] = i, reals[i + 1] = 2; }
APART void between(int *ints, float *real) { ints[0] = 1, *real = 3, ints[1] = 2; }

#define LOAD_ALL(p) \
    a = p[0], b = p[1], c = p[2], d = p[3], e = p[4], f = p[5], g = p[6], h = p[7], i = p[8], j = p[9], k = p[10], \
    l = p[11], m = p[12], n = p[13], o = p[14], q = p[15]
#define USE_ALL (a * b + c * d + e * f + g * h + i * j + k * l + m * n + o * q)

APART long *count_up(long *cells) {
    for (int i = 0; i < 16; i++) cells[i] = i + 1;
    return cells;
}

APART long before_store(long *cells, double *real) {
    long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q;
    LOAD_ALL(cells);
    *real = 1.5;
    return USE_ALL;
}

/* Loads through any pointer stay within the life of the array that they read, whose space the next one takes. */
APART long within_life(int at) {
    long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q, last;
    { long first[16], *cells = count_up(first); LOAD_ALL(cells); }
    { long second[16]; second[at] = 1000, second[at + 1] = 2000, second[at + 2] = 77; last = second[at + (at & 1)]; }
    a *= last;
    return USE_ALL;
}

APART void use_stack(void) {
    volatile char bytes[1000];
    for (int i = 0; i < 1000; i++) bytes[i] = 77;
}

/* So do loads from an array of variable length that no callee can reach, whose space the next call takes. */
APART long within_scope(int length) {
    long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, q;
    {
        long cells[length];
        for (int index = 0; index < length; index++) cells[index] = index + 1;
        LOAD_ALL(cells);
    }
    use_stack();
    return USE_ALL;
}

static void check_reuse(void) {
    void *memory = calloc(100, 8);
    any_word *words = memory;
    in_loop(memory, memory, 9);
    CHECK(words[0] == 0x40000000);
    in_vectors(memory, memory, 36);
    CHECK(words[2] == 2);
    between(memory, memory);
    CHECK(words[0] == 0x40400000);
    CHECK(before_store(count_up(memory), memory) == 744 && within_life(2) == 2742);
    CHECK(within_scope(20) == 744);
}

int main(void) {
    check_reuse();
    void *shared = calloc(1, sizeof(struct derived));
    CHECK(prefix(shared, shared) == 4 && plain_pointer(shared, shared));
    union pun pun;
    struct outer outer;
    CHECK(member(&pun, &pun) == 0x3f800000 && element(&pun, &pun, 1) == 0x3f80 && nested(&pun, &pun) == 0x3f80);
    CHECK(attribute(&pun.bits, &pun.real) == 0x3f800000);
    CHECK(bytes(&outer.inner, (char *)&outer.inner) == 1 && paths(&outer, &outer.inner, &outer.inner.second) == 2);
}
