/* What the optimizer may and may not conclude about the effects of calls. */
#include <setjmp.h>
#include <stdlib.h>

#include "check.h"

struct big { long cells[5]; };

/* A const function still reads the aggregate that it takes, and writes the one that it returns. */
CALLED __attribute__((const)) long ends(struct big big) { return big.cells[0] + big.cells[4]; }
CALLED __attribute__((const)) struct big spread(long x) { return (struct big){{x, 0, 0, 0, x + 1}}; }

CALLED long pass(long x) {
    struct big big;
    big.cells[0] = x;
    big.cells[4] = 2 * x;
    return ends(big);
}

/* A call that never comes back sees the stores before it, and keeps what follows from trapping. */
static jmp_buf escape;
static int steps;

CALLED void leave_at(int limit) {
    if (steps == limit) longjmp(escape, 1);
}

CALLED int count(int limit, const int *nowhere) {
    int sum = 0;
    for (int i = 0; i < 100; i++) {
        steps++;
        leave_at(limit);
        sum += *nowhere;
    }
    return sum;
}

/* A static that no pointer reaches still changes in calls. */
static int hidden;
CALLED void bump(void) { hidden++; }

CALLED int around_call(int *other) {
    hidden = 1;
    *other = 5;
    bump();
    return hidden;
}

/* Each call of an allocator gives another object, but the same call in a loop may be read through an old pointer. */
CALLED int chain(int length) {
    int *previous = NULL, sum = 0;
    for (int i = 0; i < length; i++) {
        int *cell = malloc(sizeof *cell);
        *cell = i;
        if (previous) sum += *previous;
        free(previous);
        previous = cell;
    }
    free(previous);
    return sum;
}

int main(void) {
    int other;
    CHECK(pass(5) == 15 && spread(3).cells[4] == 4);
    if (!setjmp(escape)) count(1, NULL);
    CHECK(steps == 1);
    CHECK(around_call(&other) == 2);
    CHECK(chain(5) == 6);
}
