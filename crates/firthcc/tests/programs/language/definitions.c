/* C23's named constants, and its rules for tags that are defined more than once. */
#include "check.h"

struct list { struct list *next; int value; } outer = {0, 7};
enum colour { RED, GREEN };
enum colour { GREEN = 1, RED = 0 };

int value_of(struct pair { int a, b; } pair);
int value_of(struct pair { int a, b; } pair) { return pair.a + pair.b; }

static int is_distinct(const int *earlier) {
    constexpr int own = 3, table[] = {4, 5};
    constexpr struct { int length; } sizes = {2};
    static int copy = own + sizes.length;
    int fixed[sizes.length] = {table[own - 3], copy};
    CHECK(fixed[0] == 4 && fixed[1] == 5 && table[fixed[0] - 3] == 5 && *&own == 3);
    return earlier ? earlier != &own : is_distinct(&own);
}

static int twice(_Atomic int value) { return value += value; }

int main(void) {
    struct list { struct list *next; int value; } inner = outer;
    inner.next = &outer;
    CHECK(_Generic(outer, struct list: 1, default: 0) && (GREEN ? inner : outer).next->value == 7);
    {
        struct list { struct list *next; long value; };
        CHECK(_Generic(outer, struct list: 0, default: 1));
    }
    struct pair { int a, b; } pair = {1, 2};
    CHECK(value_of(pair) == 3 && is_distinct(nullptr) && twice(4) == 8);
    return 0;
}
