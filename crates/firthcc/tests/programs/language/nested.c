/* Nested functions. */
#include "check.h"

struct triple { long a, b, c; };
APART static int apply(int (*function)(int), int value) { return function(value); }
APART static struct triple make(struct triple (*function)(struct triple, double)) {
    return function((struct triple){1, 2, 3}, 4);
}

static int outer(int depth, struct triple given) {
    int total = 0, cells[depth + 2];
    typedef char row[depth + 5];
    auto int odd(int);
    int even(int n) { total++; return n == 0 || odd(n - 1); }
    int odd(int n) { return n != 0 && even(n - 1); }
    int middle(int step) {
        int inner(int n) { again: if (n--) { total += step; goto again; } return total + depth; }
        return apply(inner, 2) + sizeof(row);
    }
    void fill(void) { for (unsigned i = 0; i < sizeof cells / sizeof *cells; i++) cells[i] = given.c; }
    struct triple shifted(struct triple t, double by) { return (struct triple){t.a + by, t.b + depth, t.c}; }
    int plain(int n) { return n < 2 ? 1 : n * plain(n - 1); }
    int width(char (*table)[depth + 1]) { return sizeof *table; }
    static int (*const fixed)(int) = plain;

    CHECK(even(4) && total == 3 && fixed(4) == 24 && width(0) == depth + 1);
    CHECK(apply(middle, 10) == 23 + depth + depth + 5);
    fill();
    CHECK(cells[depth + 1] == given.c && make(shifted).a == 5 && make(shifted).b == 2 + depth);
    return total + (depth ? outer(depth - 1, given) : 0);
}

int main(void) { CHECK(outer(OPAQUE(2), (struct triple){7, 8, 9}) == 69); }
