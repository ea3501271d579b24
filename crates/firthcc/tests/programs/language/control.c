#include <setjmp.h>
#include "check.h"

static char trace[32], *end = trace;
static void leave(char *name) { *end++ = *name; }
#define SCOPED(name) __attribute__((cleanup(leave))) char name = #name[0]

static int cleanups(void) {
    SCOPED(a);
    for (int i = 0;; i++) {
        SCOPED(b);
        if (i == 0) continue;
        { SCOPED(c); if (i == 1) goto next; }
        break;
    next:;
    }
    SCOPED(d);
    return end - trace;
}

/* Returns from different scopes share the cleanups that they have in common, and no others. */
static _Complex double returns(int which) {
    end = trace;
    SCOPED(a);
    { SCOPED(b); if (which == 0) return 1; }
    if (which == 1) return 2i;
    SCOPED(c);
    for (int i = 0;; i++) { SCOPED(d); if (which == 2) return 3; if (i) return 4 + 5i; }
}

static int leaves(const char *names) { *end = 0; return !__builtin_strcmp(trace, names); }

static int classify(long value) {
    switch (value) {
        int skipped;
    case -3 ... 2: return 1;
    case 1L << 40: skipped = 2; if (0) default: skipped = 3;
        return skipped;
    }
}

static int interpret(const char *code) {
    static void *const operations[] = { &&stop, &&add, &&twice };
    static const int offsets[] = { 0, &&twice - &&add };
    int total = 0;
    goto *operations[*code++];
add: total += 3; goto *operations[*code++];
twice: total *= 2; CHECK(&&add + offsets[1] == &&twice); goto *operations[*code++];
stop: return total;
}

static long corner(int rows, int columns, long (*matrix)[columns++]) {
    typedef long row[columns - 1];
    columns = 100;
    return sizeof(row) == sizeof *matrix ? matrix[rows - 1][sizeof(row) / sizeof(long) - 1] : -1;
}

static jmp_buf escape;
static void *words[5];
__attribute__((noinline)) static void throw(int builtin) { if (builtin) __builtin_longjmp(words, 1); longjmp(escape, 7); }

int main(void) {
    CHECK(cleanups() == 5 && !__builtin_strcmp(trace, "bcbcbda"));
    CHECK(returns(0) == 1 && leaves("ba") && returns(1) == 2i && leaves("ba"));
    CHECK(returns(2) == 3 && leaves("bdca") && returns(3) == 4 + 5i && leaves("bddca"));
    CHECK(classify(-3) == 1 && classify(2) == 1 && classify(1L << 40) == 2 && classify(-4) == 3);
    switch (OPAQUE((__int128)1 << 90)) { case 0: default: CHECK(0); case (__int128)1 << 90:; }
    CHECK(interpret("\1\2\1\2") == 18);
    /* The stack would overflow if leaving an array's scope did not free it. */
    for (int round = 0; round < 5000; round++) {
        long matrix[OPAQUE(3)][OPAQUE(1000)];
        matrix[2][999] = round;
        CHECK(corner(3, 1000, matrix) == round && sizeof matrix == 24000 && &matrix[2] - matrix == 2);
        if (round % 2) continue;
    }
    CHECK(({ __label__ out; int n = 0; for (;;) if (++n == 4) goto out; out: n; }) == 4);
    volatile int progress = 0;
    if (setjmp(escape) == 0) { progress = 1; throw(0); }
    if (__builtin_setjmp(words) == 0) { progress++; throw(1); }
    CHECK(progress == 2);
}
